//! What a call, another thread or an exception can see, and what promises about memory allow.

use super::*;

#[track_caller]
fn not_proved(header: &str, before: &str, after: &str) {
    assert_ne!(report(header, before, after).verdict, Verdict::Proved);
}

#[test]
fn a_store_is_not_dead_before_a_call_that_may_unwind() {
    let header = |attrs| format!("declare void @g() memory(none) {attrs}\ndefine void @f(ptr %p)");
    let (before, after) = (
        "store i8 1, ptr %p; call void @g(); store i8 2, ptr %p; ret void",
        "call void @g(); store i8 2, ptr %p; ret void",
    );
    proved(&header("nounwind"), before, after);
    not_proved(&header("willreturn"), before, after);
}

#[test]
fn a_landing_pad_sees_what_was_stored() {
    let header = "declare void @g(ptr)\ndeclare i32 @p(...)\ndefine void @f(ptr %p) personality ptr @p";
    let invoke = |cleanup| {
        format!(
            "invoke void @g(ptr %p) to label %on unwind label %pad; on: ret void; pad: %e = landingpad {{ptr, i32}} cleanup; {cleanup} resume {{ptr, i32}} %e"
        )
    };
    let call = "call void @g(ptr %p); ret void";
    proved(header, &invoke(""), call);
    not_proved(header, &invoke("store i8 0, ptr %p;"), call);
}

#[test]
fn a_store_that_the_source_does_not_make_may_race() {
    let before =
        "%x = load i8, ptr @v; br i1 %c, label %set, label %end; set: store i8 1, ptr @v; br label %end; end: ret void";
    let after = "%x = load i8, ptr @v; %y = select i1 %c, i8 1, i8 %x; store i8 %y, ptr @v; ret void";
    let header = "@v = global i8 0\ndefine void @f(i1 noundef %c)";
    not_proved(header, before, after);
    proved(header, &format!("store i8 2, ptr @v; {before}"), &format!("store i8 2, ptr @v; {after}"));
}

#[test]
fn volatile_and_atomic_accesses_stay_as_they_are() {
    let body = "store volatile i8 1, ptr %p; fence release; %x = atomicrmw add ptr %p, i8 1 monotonic; %y = load atomic i8, ptr %p acquire, align 1";
    let edits = [
        ("volatile ", ""),
        ("release", "acquire"),
        ("add", "sub"),
        ("acquire,", "monotonic,"),
        ("i8 1 mono", "i8 2 mono"),
    ];
    proved_until_edited(
        "define i8 @f(ptr %p)",
        &format!("{body}; %r = mul i8 %y, 2; ret i8 %r"),
        &format!("{body}; %r = shl i8 %y, 1; ret i8 %r"),
        &edits,
    );
}

#[test]
fn a_tail_call_cannot_use_the_stack() {
    let header = "declare void @g(ptr)\ndefine void @f(ptr %p)";
    let body = |[first, second]: [&str; 2]| {
        format!(
            "%a = alloca i8; {first} call void @g(ptr %p); call void @g(ptr %a); {second} call void @g(ptr %p); ret void"
        )
    };
    proved(header, &body(["", ""]), &body(["tail", ""]));
    not_proved(header, &body(["", ""]), &body(["", "tail"]));
}

const TAGS: &str =
    "!0 = !{!\"root\"}\n!1 = !{!\"byte\", !0, i64 0}\n!2 = !{!\"int\", !1, i64 0}\n!3 = !{!\"float\", !1, i64 0}
    !10 = !{!1, !1, i64 0}\n!20 = !{!2, !2, i64 0}\n!30 = !{!3, !3, i64 0}
    !4 = distinct !{!4}\n!5 = distinct !{!5, !4}\n!50 = !{!5}\ndefine i32 @f(ptr %p, ptr %q)";

#[test]
fn a_load_passes_a_store_that_its_tags_keep_apart() {
    let body = |first, second, result| {
        format!(
            "store i32 1, ptr %p, {first}; store i32 2, ptr %q, {second}; %x = load i32, ptr %p, {first}; ret i32 {result}"
        )
    };
    for (first, second, are_apart) in [
        ("!tbaa !20", "!tbaa !30", true),
        ("!tbaa !20", "!tbaa !10", false),
        ("!alias.scope !50", "!noalias !50", true),
        ("!alias.scope !50", "!alias.scope !50", false),
    ] {
        assert_eq!(
            report(TAGS, &body(first, second, "%x"), &body(first, second, "1")).verdict == Verdict::Proved,
            are_apart,
            "{first}, {second}"
        );
    }
}

#[test]
fn a_tag_may_only_become_more_general() {
    let body = |tag| format!("%x = load i32, ptr %p, !tbaa {tag}; ret i32 %x");
    proved(TAGS, &body("!20"), &body("!10"));
    not_proved(TAGS, &body("!10"), &body("!20"));
    not_proved(TAGS, &body("!20"), &body("!30"));
}

#[test]
fn memory_and_results_may_be_undef() {
    for value in ["load i8, ptr %p", "call i8 @g()"] {
        let body = |twice| format!("%x = {value}; %r = {twice}; ret i8 %r");
        not_proved("declare i8 @g()\ndefine i8 @f(ptr %p)", &body("mul i8 %x, 2"), &body("add i8 %x, %x"));
    }
}

#[test]
fn a_refutation_says_that_it_needs_undef() {
    expect(
        Verdict::Refuted,
        "if an input is undef",
        "define i8 @f(i8 %x)",
        "%r = mul i8 %x, 2; ret i8 %r",
        "%r = add i8 %x, %x; ret i8 %r",
    );
}

#[test]
fn a_freeze_moves_up_to_an_operand() {
    let before = "%s = call float @llvm.sin.f32(float %x); %r = freeze float %s; ret float %r";
    let after = "%y = freeze float %x; %r = call float @llvm.sin.f32(float %y); ret float %r";
    proved_until_edited(
        "define float @f(float %x)",
        before,
        after,
        &[("sin", "cos"), ("call float", "call nnan float")],
    );
    let before = "%s = udiv i64 %x, 10; %r = freeze i64 %s; ret i64 %r";
    proved_until_edited(
        "define i64 @f(i64 %x)",
        before,
        "%y = freeze i64 %x; %r = udiv i64 %y, 10; ret i64 %r",
        &[("udiv", "udiv exact")],
    );
}

#[test]
fn a_fast_math_flag_does_not_spread() {
    let body = |flag| format!("%s = fadd reassoc float %x, 1.0; %r = fmul {flag} float %s, %x; ret float %r");
    proved("define float @f(float noundef %x)", &body("reassoc"), &body(""));
    not_proved("define float @f(float noundef %x)", &body(""), &body("reassoc"));
}

#[test]
fn what_llvm_takes_for_granted_of_undef_is_not_refuted() {
    let stays_open = |header, before, after| assert_ne!(report(header, before, after).verdict, Verdict::Refuted);
    stays_open(
        "define void @f(ptr noundef %p, i8 noundef %x)",
        "call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 2, i1 false); ret void",
        "store i16 undef, ptr %p, align 1; ret void",
    );
    stays_open("define float @f()", "%r = fadd float undef, undef; ret float %r", "ret float undef");
}

#[test]
fn an_unknown_callee_keeps_its_promise_of_alignment() {
    let call = |align| format!("%r = call {align} ptr %g(i64 allocalign 8); ret ptr %r");
    assert_ne!(report("define ptr @f(ptr %g)", &call(""), &call("align 8")).verdict, Verdict::Refuted);
}

#[test]
fn a_local_that_is_called_is_the_same_on_both_sides() {
    let call = |attr| format!("%a = alloca i8; call void %a(ptr {attr} @f); ret void");
    assert_ne!(report("define void @f()", &call(""), &call("nonnull")).verdict, Verdict::Refuted);
}

#[test]
fn a_call_that_only_reads_sees_a_store_to_a_local() {
    let header = "declare i8 @peek(ptr) memory(read) nounwind willreturn\ndefine i8 @f(i8 noundef %v)";
    let body = |store| {
        format!(
            "%a = alloca i8; store i8 0, ptr %a; %x = call i8 @peek(ptr %a); {store}
             %y = call i8 @peek(ptr %a); %r = sub i8 %x, %y; ret i8 %r"
        )
    };
    not_proved(header, &body("store i8 %v, ptr %a"), "ret i8 0");
}

#[test]
fn an_unordered_load_may_be_merged_but_stays_atomic() {
    let load = |name| format!("{name} = load atomic i32, ptr %p unordered, align 4");
    proved_until_edited(
        "define i32 @f(ptr noundef %p)",
        &format!("{}; {}; %r = or i32 %x, %y; ret i32 %r", load("%x"), load("%y")),
        &format!("{}; ret i32 %x", load("%x")),
        &[("atomic i32, ptr %p unordered", "i32, ptr %p")],
    );
    let store = "store atomic i32 0, ptr %p unordered, align 4; ret void";
    let halves = "store atomic i16 0, ptr %p unordered, align 2; %q = getelementptr i8, ptr %p, i64 2
                  store atomic i16 0, ptr %q unordered, align 2; ret void";
    not_proved("define void @f(ptr noundef %p)", store, halves);
    not_proved("define void @f(ptr noundef %p)", store, "store i32 0, ptr %p; ret void");
}

#[test]
fn callbr_goes_on_at_the_same_label() {
    let body = |labels: &str, on_error: &str| {
        format!("callbr void asm sideeffect \"jmp\", \"!i\"() to {labels}; on: ret i8 1; error: {on_error}")
    };
    proved_until_edited(
        "define i8 @f(i8 noundef %x)",
        &body("label %on [label %error]", "%r = add i8 %x, %x; ret i8 %r"),
        &body("label %on [label %error]", "%r = shl i8 %x, 1; ret i8 %r"),
        &[("label %on [label %error]", "label %error [label %on]"), ("[label %error]", "[label %on]"), ("jmp", "nop")],
    );
}

#[test]
fn a_callee_that_only_writes_does_not_see_a_store() {
    let header = "declare void @g() nounwind memory(write)\ndefine i8 @f(ptr noundef %p)";
    let (first, last) = ("store i8 1, ptr %p; call void @g()", "store i8 2, ptr %p; ret i8 0");
    proved(header, &format!("{first}; {last}"), &format!("call void @g(); {last}"));
    // It need not write over it.
    let read = "%r = load i8, ptr %p; store i8 2, ptr %p; ret i8 %r";
    not_proved(header, &format!("{first}; {read}"), &format!("call void @g(); {read}"));
    let unwinding = header.replace("nounwind ", "");
    not_proved(&unwinding, &format!("{first}; {last}"), &format!("call void @g(); {last}"));
}

#[test]
fn a_dropped_call_hides_no_later_fault() {
    let header = "declare void @g(ptr) nounwind willreturn memory(argmem: readwrite)\ndefine void @f(ptr noundef %p)";
    let before = "call void @g(ptr writeonly captures(none) %p); store i8 0, ptr %p; ret void";
    expect(Verdict::Refuted, "memory", header, before, "ret void");
}
