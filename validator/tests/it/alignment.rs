//! Loops for every iteration, and functions of any size.

use std::fmt::Write;

use super::*;

const SUM: &str = "define i32 @f(ptr noundef %a, i32 noundef %n)";

/// The sum of an array, with the test at the top of the loop.
const TESTS_FIRST: &str = "entry: br label %head
    head: %i = phi i32 [0, %entry], [%next, %body]; %s = phi i32 [0, %entry], [%sum, %body]
    %more = icmp slt i32 %i, %n; br i1 %more, label %body, label %end
    body: %w = sext i32 %i to i64; %p = getelementptr inbounds i32, ptr %a, i64 %w; %x = load i32, ptr %p
    %sum = add i32 %s, %x; %next = add nsw i32 %i, 1; br label %head
    end: ret i32 %s";

#[test]
fn slots_become_phis() {
    let before = "entry: %is = alloca i32; %ss = alloca i32; store i32 0, ptr %is; store i32 0, ptr %ss; br label %head
        head: %i = load i32, ptr %is; %more = icmp slt i32 %i, %n; br i1 %more, label %body, label %end
        body: %w = sext i32 %i to i64; %p = getelementptr inbounds i32, ptr %a, i64 %w; %x = load i32, ptr %p
        %s = load i32, ptr %ss; %sum = add i32 %s, %x; store i32 %sum, ptr %ss
        %next = add nsw i32 %i, 1; store i32 %next, ptr %is; br label %head
        end: %r = load i32, ptr %ss; ret i32 %r";
    proved_until_edited(
        SUM,
        before,
        TESTS_FIRST,
        &[
            ("%i, 1", "%i, 2"),
            ("ret i32 %s", "ret i32 %i"),
            ("add i32 %s", "add nsw i32 %s"),
            ("[0, %entry], [%sum", "[1, %entry], [%sum"),
        ],
    );
}

#[test]
fn a_loop_is_rotated() {
    let after = "entry: %any = icmp sgt i32 %n, 0; br i1 %any, label %body, label %end
        body: %i = phi i32 [0, %entry], [%next, %body]; %s = phi i32 [0, %entry], [%sum, %body]
        %w = sext i32 %i to i64; %p = getelementptr inbounds i32, ptr %a, i64 %w; %x = load i32, ptr %p
        %sum = add i32 %s, %x; %next = add nsw i32 %i, 1; %more = icmp slt i32 %next, %n; br i1 %more, label %body, label %end
        end: %r = phi i32 [0, %entry], [%sum, %body]; ret i32 %r";
    proved_until_edited(
        SUM,
        TESTS_FIRST,
        after,
        &[("sgt", "sge"), ("slt i32 %next", "slt i32 %i"), ("[%sum, %body]; ret", "[%s, %body]; ret")],
    );
}

#[test]
fn a_counter_is_widened() {
    let after =
        "entry: %least = call i32 @llvm.smax.i32(i32 %n, i32 0); %count = zext i32 %least to i64; br label %head
        head: %i = phi i64 [0, %entry], [%next, %body]; %s = phi i32 [0, %entry], [%sum, %body]
        %more = icmp ne i64 %i, %count; br i1 %more, label %body, label %end
        body: %p = getelementptr inbounds i32, ptr %a, i64 %i; %x = load i32, ptr %p
        %sum = add i32 %s, %x; %next = add nuw nsw i64 %i, 1; br label %head
        end: ret i32 %s";
    proved_until_edited(SUM, TESTS_FIRST, after, &[("zext i32 %least", "zext i32 %n"), ("%i, 1", "%i, 2")]);
}

#[test]
fn an_iteration_is_peeled() {
    let header = "declare i1 @g(i32)\ndefine void @f()";
    let round = |from: &str, start| {
        format!(
            "head: %i = phi i32 [{start}, %{from}], [%next, %head]; %next = add i32 %i, 1; %more = call i1 @g(i32 %i); br i1 %more, label %head, label %end; end: ret void"
        )
    };
    let after = format!(
        "entry: br label %first; first: %go = call i1 @g(i32 0); br i1 %go, label %on, label %end; on: br label %head; {}",
        round("on", 1)
    );
    proved_until_edited(
        header,
        &format!("entry: br label %head; {}", round("entry", 0)),
        &after,
        &[("[1, %on]", "[0, %on]"), ("@g(i32 0)", "@g(i32 1)")],
    );
}

#[test]
fn a_loop_is_unswitched() {
    let header = "declare i1 @g(i32)\ndefine void @f(i1 noundef %c)";
    let before = "entry: br label %head; head: br i1 %c, label %a, label %b; a: call i1 @g(i32 1); br label %b
        b: %more = call i1 @g(i32 2); br i1 %more, label %head, label %end; end: ret void";
    let after = "entry: br i1 %c, label %a, label %b
        a: call i1 @g(i32 1); %again = call i1 @g(i32 2); br i1 %again, label %a, label %end
        b: %more = call i1 @g(i32 2); br i1 %more, label %b, label %end; end: ret void";
    proved_until_edited(
        header,
        before,
        after,
        &[("%c, label %a, label %b", "%c, label %b, label %a"), ("%again, label %a", "%again, label %b")],
    );
}

#[test]
fn a_condition_is_frozen_before_it_leaves_a_loop() {
    let header = "declare i1 @g(i32)\ndefine void @f(i1 %c)";
    let before = "entry: br label %head; head: %more = call i1 @g(i32 1); br i1 %more, label %test, label %end
        test: br i1 %c, label %head, label %end; end: ret void";
    let after = "entry: %frozen = freeze i1 %c; br i1 %frozen, label %head, label %once; once: %go = call i1 @g(i32 1); br i1 %go, label %end, label %end
        head: %more = call i1 @g(i32 1); br i1 %more, label %head, label %end; end: ret void";
    proved_until_edited(
        header,
        before,
        after,
        &[("br i1 %frozen", "br i1 %c"), ("%go, label %end", "%go, label %head")],
    );
}

#[test]
fn a_store_sinks_out_of_a_loop() {
    let header = "define void @f(ptr noundef %p, i32 noundef %n)";
    let before = "entry: br label %body; body: %i = phi i32 [0, %entry], [%next, %body]
        %x = load i32, ptr %p; %y = add i32 %x, %i; store i32 %y, ptr %p
        %next = add i32 %i, 1; %more = icmp ult i32 %next, %n; br i1 %more, label %body, label %end; end: ret void";
    let after = "entry: %first = load i32, ptr %p; br label %body
        body: %x = phi i32 [%first, %entry], [%y, %body]; %i = phi i32 [0, %entry], [%next, %body]; %y = add i32 %x, %i
        %next = add i32 %i, 1; %more = icmp ult i32 %next, %n; br i1 %more, label %body, label %end
        end: store i32 %y, ptr %p; ret void";
    proved_until_edited(header, before, after, &[("store i32 %y", "store i32 %x"), ("[%first,", "[0,")]);
}

#[test]
fn a_load_is_hoisted_only_over_stores_that_miss_it() {
    let header = |params| format!("define void @f({params}, i64 noundef %n)");
    let round = |outside: &str, inside: &str| {
        format!(
            "entry: {outside} br label %body; body: %i = phi i64 [0, %entry], [%next, %body]; {inside}
            %at = getelementptr inbounds i32, ptr %q, i64 %i; store i32 %x, ptr %at
            %next = add i64 %i, 1; %more = icmp ult i64 %next, %n; br i1 %more, label %body, label %end; end: ret void"
        )
    };
    let load = "%v = load i32, ptr %p; %x = add i32 %v, 1;";
    proved(&header("ptr noalias %p, ptr %q"), &round("", load), &round(load, ""));
    assert_ne!(report(&header("ptr %p, ptr %q"), &round("", load), &round(load, "")).verdict, Verdict::Proved);
}

#[test]
fn only_a_loop_that_ends_is_deleted() {
    let round = |step, test| {
        format!(
            "entry: br label %body; body: %i = phi i32 [0, %entry], [%next, %body]; %next = add i32 %i, {step}; %more = icmp {test} i32 %next, %n; br i1 %more, label %body, label %end; end: ret void"
        )
    };
    let header = "define void @f(i32 noundef %n)";
    proved(header, &round(1, "ne"), "ret void");
    proved(&format!("{header} mustprogress"), &round(2, "ne"), "ret void");
    assert_ne!(report(header, &round(2, "ne"), "ret void").verdict, Verdict::Proved);
}

#[test]
fn a_loop_with_two_entries_keeps_in_step() {
    let header = "declare i1 @g(i32)\ndefine void @f(i1 noundef %c, i32 noundef %x)";
    let body = |twice| {
        format!("entry: br i1 %c, label %a, label %b
            a: %i = phi i32 [%x, %entry], [%k, %b]; %j = {twice}; %more = call i1 @g(i32 %j); br i1 %more, label %b, label %end
            b: %k = phi i32 [1, %entry], [%j, %a]; call i1 @g(i32 %k); br label %a; end: ret void")
    };
    proved_until_edited(
        header,
        &body("mul i32 %i, 2"),
        &body("shl i32 %i, 1"),
        &[("%i, 1", "%i, 2"), ("[1, %entry]", "[2, %entry]")],
    );
}

#[test]
fn undef_can_come_round_a_loop() {
    let header = "declare i1 @g(i32)\ndefine void @f(ptr %p)";
    let body = |twice| {
        format!(
            "entry: br label %head; head: %i = phi i32 [0, %entry], [%x, %head]; %j = {twice}; %more = call i1 @g(i32 %j); %x = load i32, ptr %p; br i1 %more, label %head, label %end; end: ret void"
        )
    };
    let (once, twice) = (body("mul i32 %i, 2"), body("add i32 %i, %i"));
    proved(header, &twice, &once);
    assert_ne!(report(header, &once, &twice).verdict, Verdict::Proved);
}

#[test]
fn one_change_in_a_large_function_is_proved() {
    let body = |changed: &str| {
        let mut text = "b0: %v0 = load i32, ptr %p, !noundef !{}; br label %b1".to_owned();
        for n in 1..400 {
            let (last, next, product) =
                (n - 1, n + 1, if n == 200 { changed } else { "mul i32 %s, 8" }.replace("%s", &format!("%s{n}")));
            write!(text, "; b{n}: %s{n} = udiv i32 %v{last}, 7; %m{n} = {product}; store i32 %m{n}, ptr %p
                %v{n} = call noundef i32 @g(i32 %m{n}); %c{n} = icmp eq i32 %v{n}, {n}; br i1 %c{n}, label %b400, label %b{next}").unwrap();
        }
        text + "; b400: ret void"
    };
    proved_until_edited(
        "declare i32 @g(i32)\ndefine void @f(ptr %p)",
        &body("mul i32 %s, 8"),
        &body("shl i32 %s, 3"),
        &[("%s200, 3", "%s200, 4")],
    );
}
