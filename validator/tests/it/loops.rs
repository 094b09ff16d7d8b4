//! Induction, unrolling and long runs.

use rir_validator::Verdict::*;

use crate::{expect, proved, proved_until_edited};

const HEADER: &str = "define i32 @f(i32 noundef %n)";

/// A loop that counts `%i` up to `limit` and returns the last value of `%t`, which `step` makes from `%s`.
fn counting(limit: &str, step: &str) -> String {
    format!(
        "e: br label %l; l: %i = phi i32 [0, %e], [%j, %l]; %s = phi i32 [0, %e], [%t, %l]; {step}; \
         %j = add i32 %i, 1; %c = icmp ult i32 %j, {limit}; br i1 %c, label %l, label %x; x: ret i32 %t"
    )
}

#[test]
fn loops_in_step_are_proved_by_induction() {
    proved(
        HEADER,
        &counting("%n", "%d = mul i32 %i, 2; %t = add i32 %s, %d"),
        &counting("%n", "%d = shl i32 %i, 1; %t = add i32 %d, %s"),
    );
}

#[test]
fn a_loop_of_constant_length_is_proved_by_running_it() {
    proved(HEADER, &counting("10", "%t = add i32 %s, %n"), "%r = mul i32 %n, 10; ret i32 %r");
}

#[test]
fn counters_that_keep_pace_end_together() {
    proved_until_edited(
        HEADER,
        &counting("%n", "%t = add i32 %s, 3"),
        "%m = call i32 @llvm.umax.i32(i32 %n, i32 1); %r = mul i32 %m, 3; ret i32 %r",
        &[("i32 1)", "i32 0)"), ("%m, 3", "%m, 2")],
    );
}

#[test]
fn a_loop_that_gives_way_to_a_formula_is_only_bounded() {
    let formula = "%m = call i32 @llvm.umax.i32(i32 %n, i32 1); %r = and i32 %m, 1; ret i32 %r";
    expect(Bounded, "3 iterations", HEADER, &counting("%n", "%t = xor i32 %s, 1"), formula);
}

#[test]
fn an_error_past_the_bound_is_found_by_a_long_run() {
    expect(
        Refuted,
        "result",
        HEADER,
        &counting("%n", "%t = add i32 %s, %i"),
        &counting("%n", "%d = and i32 %i, 7; %t = add i32 %s, %d"),
    );
}

#[test]
fn a_freeze_may_not_move_into_a_loop() {
    let (frozen, used) = ("%v = freeze i32 poison", "call void @use(i32 %v); %t = add i32 %s, 1");
    let [outside, inside] =
        [counting("%n", used).replace("e: ", &format!("e: {frozen}; ")), counting("%n", &format!("{frozen}; {used}"))];
    let header = format!("declare void @use(i32)\n{HEADER}");
    proved(&header, &outside, &outside);
    expect(Refuted, "argument", &header, &outside, &inside);
}

#[test]
fn a_loop_that_no_longer_ends_is_not_accepted() {
    expect(Refuted, "loops for ever", HEADER, "ret i32 0", "br label %l; l: br label %l");
}

#[test]
fn a_load_that_the_first_iteration_makes_may_be_made_before_the_loop() {
    let header = "define i32 @f(i32 noundef %n, ptr noundef %p)";
    let load = "%v = load i32, ptr %p, !noundef !{}";
    let hoisted = counting("%n", "%t = add i32 %s, %v").replace("e: ", &format!("e: {load}; "));
    proved(header, &counting("%n", &format!("{load}; %t = add i32 %s, %v")), &hoisted);
    // Not if the first iteration may skip it.
    let guarded = format!(
        "e: br label %l; l: %i = phi i32 [0, %e], [%j, %b]; %s = phi i32 [0, %e], [%t, %b]; %c = icmp ult i32 %i, %n; \
         br i1 %c, label %b, label %x; b: {load}; %t = add i32 %s, %v; %j = add i32 %i, 1; br label %l; x: ret i32 %s"
    );
    let hoisted = guarded.replace(&format!("{load}; "), "").replace("e: ", &format!("e: {load}; "));
    expect(Refuted, "undefined", header, &guarded, &hoisted);
}

#[test]
fn what_a_deleted_loop_leaves_is_known() {
    let counter = "e: br label %l; l: %i = phi i32 [0, %e], [%j, %b]; %c = icmp ult i32 %i, %n; br i1 %c, label %b, label %x; \
                   b: %j = add nuw i32 %i, 1; br label %l; x: ret i32 %i";
    proved_until_edited(
        HEADER,
        counter,
        "ret i32 %n",
        &[("%n", "0"), ("ret i32 %n", "%r = and i32 %n, 65535; ret i32 %r")],
    );
}

#[test]
fn a_counter_keeps_the_low_bits_that_its_step_leaves_alone() {
    let body = |align| {
        format!(
            "e: br label %l; l: %i = phi i64 [0, %e], [%j, %l]; %q = getelementptr i8, ptr %p, i64 %i; store i8 1, ptr %q, align {align}; \
             %j = add i64 %i, 8; %c = icmp ult i64 %j, %n; br i1 %c, label %l, label %x; x: ret void"
        )
    };
    proved_until_edited(
        "define void @f(ptr noundef align 16 %p, i64 noundef %n)",
        &body(1),
        &body(8),
        &[("align 8", "align 16")],
    );
}

#[test]
fn a_counter_stays_in_its_range() {
    let body = |pred| counting("300", &format!("%b = icmp {pred} i32 %i, 100; %t = select i1 %b, i32 %n, i32 %s"));
    proved_until_edited(
        HEADER,
        &body("slt"),
        &body("samesign ult"),
        &[("icmp samesign ult i32 %i, 100", "icmp slt i32 %i, 0")],
    );
}

#[test]
fn what_earlier_iterations_tested_is_known() {
    let header = "define i32 @f(i32 noundef %first, i32 noundef %n)";
    let body = |result: &str| {
        format!(
            "e: %second = add i32 %first, 1; br label %l; l: %i = phi i32 [%first, %e], [%j, %l]; call void @g(); \
             %j = add i32 %i, 1; %c = icmp slt i32 %j, %n; br i1 %c, label %l, label %x; x: {result}"
        )
    };
    proved_until_edited(
        &format!("declare void @g()\n{header}"),
        &body("ret i32 %j"),
        &body("%r = call i32 @llvm.smax.i32(i32 %n, i32 %second); ret i32 %r"),
        &[("smax", "umax"), ("i32 %second)", "i32 %first)"), ("ret i32 %r", "ret i32 %n")],
    );
}

#[test]
fn a_remainder_of_a_small_counter_needs_no_division() {
    let body = |step: &str| {
        let guard = "e: %any = icmp sgt i32 %n, 0; br i1 %any, label %l, label %none; none: ret i32 0; ";
        counting("%n", &format!("%k = add i32 %i, 1; {step}; %t = mul i32 %s, %r")).replace("e: br label %l; ", guard)
    };
    proved_until_edited(
        HEADER,
        &body("%r = srem i32 %k, %n").replace("[0, %e], [%t", "[1, %e], [%t"),
        &body("%z = icmp eq i32 %k, %n; %r = select i1 %z, i32 0, i32 %k").replace("[0, %e], [%t", "[1, %e], [%t"),
        &[("i32 0, i32 %k", "i32 %k, i32 %k")],
    );
}
