//! Poison, undef, undefined behaviour and floats.

use rir_validator::Verdict::*;

use crate::{expect, one_way, proved, proved_until_edited, report};

const TWO: &str = "define i32 @f(i32 %x, i32 %y)";

#[test]
fn a_flag_may_be_dropped_but_not_added() {
    one_way("poison", TWO, "%r = add nsw i32 %x, %y; ret i32 %r", "%r = add i32 %y, %x; ret i32 %r");
}

#[test]
fn wide_products_are_equal_by_algebra() {
    proved(
        "define i128 @f(i128 %x, i128 %y, i128 %z)",
        "%a = mul i128 %x, %y; %b = mul i128 %z, %x; %r = add i128 %a, %b; ret i128 %r",
        "%s = add i128 %z, %y; %r = mul i128 %s, %x; ret i128 %r",
    );
}

#[test]
fn each_use_of_undef_may_differ() {
    let (once, twice) = ("%r = mul i32 %x, 2; ret i32 %r", "%r = add i32 %x, %x; ret i32 %r");
    one_way("value", TWO, twice, once);
    proved("define i32 @f(i32 noundef %x)", once, twice);
}

#[test]
fn a_frozen_value_is_one_value() {
    one_way("undef", TWO, "ret i32 undef", "%r = freeze i32 undef; ret i32 %r");
    proved(TWO, "%r = add i32 %x, undef; ret i32 %r", "ret i32 undef");
}

#[test]
fn select_stops_poison() {
    one_way(
        "poison",
        "define i1 @f(i1 %a, i1 %b)",
        "%r = and i1 %a, %b; ret i1 %r",
        "%r = select i1 %a, i1 %b, i1 false; ret i1 %r",
    );
}

#[test]
fn undefined_behaviour_may_not_be_introduced() {
    one_way("division by zero", TWO, "%d = udiv i32 1, %y; ret i32 %x", "ret i32 %x");
    one_way("branch", "define void @f(i1 %c)", "br i1 %c, label %a, label %a; a: ret void", "ret void");
}

#[test]
fn a_needle_in_a_haystack_is_found() {
    let needle = "%m = mul i32 %x, 12345; %c = icmp eq i32 %m, 987654321; %r = zext i1 %c to i32; ret i32 %r";
    expect(Refuted, "value", TWO, needle, "ret i32 0");
}

#[test]
fn lanes_are_poison_one_by_one() {
    let first = "%r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 0, i32 poison>; ret <2 x i8> %r";
    one_way("poison", "define <2 x i8> @f(<2 x i8> %v)", first, "ret <2 x i8> %v");
}

#[test]
fn floats_have_signed_zeros_and_nans() {
    let header = "define float @f(float %x, float %y)";
    proved(header, "%r = fadd float %x, -0.0; ret float %r", "ret float %x");
    expect(Refuted, "value", header, "%r = fadd float %x, 0.0; ret float %r", "ret float %x");
    proved(header, "%r = fadd nsz float %x, 0.0; ret float %r", "ret float %x");
    proved(
        header,
        "%n = fneg float %x; %r = fdiv float %n, %y; ret float %r",
        "%n = fneg float %y; %r = fdiv float %x, %n; ret float %r",
    );
}

#[test]
fn a_rewrite_that_flags_allow_is_no_alarm() {
    let [before, after] = [
        "%s = fadd reassoc float %x, 0.5; %r = fadd reassoc float %s, 0.5; ret float %r",
        "%r = fadd reassoc float %x, 1.0; ret float %r",
    ];
    expect(Unknown, "fast-math", "define float @f(float %x)", before, after);
}

#[test]
fn what_is_not_modelled_is_named() {
    let body = "call void @g(); ret void";
    expect(Unsupported, "returns_twice", "declare void @g() returns_twice\ndefine void @f()", body, body);
    expect(Unsupported, "opaque types", "define void @f(target(\"t\") %v)", "ret void", "ret void");
}

#[test]
fn a_proof_for_some_values_of_vscale_is_bounded() {
    let header = "define <vscale x 2 x i8> @f(<vscale x 2 x i8> %v)";
    let reverse = |to, from| format!("{to} = call <vscale x 2 x i8> @llvm.vector.reverse(<vscale x 2 x i8> {from})");
    let before = format!("{}; {}; ret <vscale x 2 x i8> %r", reverse("%a", "%v"), reverse("%r", "%a"));
    let after = "ret <vscale x 2 x i8> %v";
    expect(Bounded, "vscale of up to 4", header, &before, after);
    proved(&format!("{header} vscale_range(1, 4)"), &before, after);
}

#[test]
fn a_proof_for_lanes_that_are_treated_alike_holds_for_any_vscale() {
    let header = "define <vscale x 2 x i8> @f(<vscale x 2 x i8> %v)";
    let after = "ret <vscale x 2 x i8> %v";
    proved(header, "%r = add <vscale x 2 x i8> %v, zeroinitializer; ret <vscale x 2 x i8> %r", after);
    // This lane is not there for a small vscale.
    let far = "%r = insertelement <vscale x 2 x i8> %v, i8 0, i64 100; ret <vscale x 2 x i8> %r";
    assert_ne!(report(header, far, after).verdict, Proved);
}

#[test]
fn a_counterexample_has_small_inputs_and_both_runs() {
    let found =
        report(TWO, "%r = add i32 %x, %y; ret i32 %r", "%r = or i32 %x, %y; ret i32 %r").counterexample.unwrap();
    assert_eq!(found.inputs, ["i32 %x = 1", "i32 %y = 1"]);
    assert_eq!(found.source_run[0], ("%r = add i32 %x, %y".to_owned(), "2".to_owned()));
    assert_eq!(found.target_run[1], ("ret i32 %r".to_owned(), "1".to_owned()));
}

#[test]
fn a_widened_sum_is_the_narrow_one() {
    proved_until_edited(
        "define float @f(float noundef %x, float noundef %y)",
        "%a = fpext float %x to double; %b = fpext float %y to double; %s = fadd double %a, %b
         %r = fptrunc double %s to float; ret float %r",
        "%r = fadd float %x, %y; ret float %r",
        &[("fadd", "fsub"), ("fadd", "fadd nnan")],
    );
}
