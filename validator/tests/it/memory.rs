//! Memory and calls.

use rir_validator::Verdict::*;

use crate::{expect, one_way, proved, proved_until_edited, report};

const CALLER: &str =
    "declare void @g(i8)\ndeclare i8 @pure(i8) memory(none) willreturn nounwind\ndefine i8 @f(ptr %p, i8 %x)";

#[test]
fn pointers_may_alias_unless_they_say_not() {
    let stores = "store i8 1, ptr %p; store i8 2, ptr %q";
    let [before, after] = [format!("{stores}; %v = load i8, ptr %p; ret i8 %v"), format!("{stores}; ret i8 1")];
    expect(Refuted, "result", "define i8 @f(ptr %p, ptr %q)", &before, &after);
    proved("define i8 @f(ptr noalias %p, ptr %q)", &before, &after);
}

#[test]
fn final_memory_counts_but_the_stack_does_not() {
    expect(Refuted, "memory", CALLER, "store i8 1, ptr %p; ret i8 0", "ret i8 0");
    proved(
        CALLER,
        "%a = alloca i8; store i8 %x, ptr %a; call void @g(i8 0); %v = load i8, ptr %a; ret i8 %v",
        "call void @g(i8 0); ret i8 %x",
    );
}

#[test]
fn alignment_and_bounds_are_promises() {
    one_way("misaligned", CALLER, "%v = load i8, ptr %p, align 4; ret i8 %v", "%v = load i8, ptr %p; ret i8 %v");
    let [inside, anywhere] =
        ["inbounds", ""].map(|flag| format!("%q = getelementptr {flag} i8, ptr %p, i64 4; ret ptr %q"));
    one_way("poison", "define ptr @f(ptr %p)", &inside, &anywhere);
}

#[test]
fn bytes_follow_the_data_layout() {
    let first_byte = "%a = alloca i16; store i16 258, ptr %a; %v = load i8, ptr %a; ret i8 %v";
    proved("define i8 @f()", first_byte, "ret i8 2");
    proved("target datalayout = \"E\"\ndefine i8 @f()", first_byte, "ret i8 1");
}

#[test]
fn a_fill_is_its_stores() {
    let fill = |len| format!("call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 {len}, i1 false); ret i8 0");
    proved(CALLER, &fill(2), "store i16 257, ptr %p, align 1; ret i8 0");
    expect(Refuted, "memory", CALLER, &fill(1000), &fill(999));
}

#[test]
fn calls_are_seen_in_order_with_memory() {
    expect(
        Refuted,
        "argument",
        CALLER,
        "call void @g(i8 1); call void @g(i8 2); ret i8 0",
        "call void @g(i8 2); call void @g(i8 1); ret i8 0",
    );
    expect(Refuted, "no such call", CALLER, "call void @g(i8 1); ret i8 0", "ret i8 0");
    expect(
        Refuted,
        "",
        CALLER,
        "store i8 1, ptr %p; call void @g(i8 0); store i8 2, ptr %p; ret i8 0",
        "call void @g(i8 0); store i8 2, ptr %p; ret i8 0",
    );
}

#[test]
fn a_call_may_not_return() {
    expect(
        Refuted,
        "division",
        CALLER,
        "call void @g(i8 0); %r = udiv i8 1, %x; ret i8 %r",
        "%r = udiv i8 1, %x; call void @g(i8 0); ret i8 %r",
    );
}

#[test]
fn a_pure_call_is_a_function_of_its_arguments() {
    proved(CALLER, "%a = call i8 @pure(i8 1); %b = call i8 @pure(i8 1); %r = sub i8 %a, %b; ret i8 %r", "ret i8 0");
    expect(
        Refuted,
        "result",
        CALLER,
        "%a = call i8 @pure(i8 1); %b = call i8 @pure(i8 2); %r = sub i8 %a, %b; ret i8 %r",
        "ret i8 0",
    );
}

#[test]
fn a_caller_may_use_what_was_learnt_of_its_callee() {
    let module = |range, flag| {
        format!(
            "define {range} i8 @g() {{\n ret i8 1\n}}\ndefine i8 @f() {{\n %v = call i8 @g()\n %r = add {flag} i8 %v, 1\n ret i8 %r\n}}"
        )
    };
    let [before, after] = [module("", ""), module("range(i8 0, 2)", "nuw")];
    let reports =
        rir_validator::validate_texts(before.as_bytes(), after.as_bytes(), &Default::default(), &Default::default());
    assert_eq!(reports.unwrap().iter().map(|report| report.verdict).collect::<Vec<_>>(), [Proved, Proved]);
}

#[test]
fn library_calls_are_modelled_or_no_alarm() {
    let header = "@s = constant [3 x i8] c\"ab\\00\"\ndeclare i64 @strlen(ptr)\ndeclare i32 @puts(ptr)\ndeclare i32 @printf(ptr, ...)\ndefine i64 @f()";
    proved(header, "%n = call i64 @strlen(ptr @s); ret i64 %n", "ret i64 2");
    expect(Refuted, "result", header, "%n = call i64 @strlen(ptr @s); ret i64 %n", "ret i64 3");
    expect(
        Unknown,
        "library function",
        header,
        "call i32 (ptr, ...) @printf(ptr @s); ret i64 0",
        "call i32 @puts(ptr @s); ret i64 0",
    );
}

#[test]
fn an_allocation_may_be_dropped_but_not_assumed_to_fail() {
    let (header, used) = (
        "declare ptr @malloc(i64)\ndefine i8 @f()",
        "%p = call ptr @malloc(i64 1); store i8 7, ptr %p; %v = load i8, ptr %p; ret i8 %v",
    );
    proved(header, used, "ret i8 7");
    expect(Refuted, "result", header, used, "ret i8 8");
}

#[test]
fn the_size_of_an_object_is_a_bound() {
    let call = |is_lower| {
        format!(
            "%a = alloca [10 x i8]; %p = getelementptr i8, ptr %a, i64 3
             %r = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 {is_lower}, i1 false, i1 false); ret i64 %r"
        )
    };
    proved_until_edited("define i64 @f()", &call(false), "ret i64 7", &[("7", "6")]);
    proved_until_edited("define i64 @f()", &call(true), "ret i64 7", &[("7", "8")]);
}

#[test]
fn of_fences_in_a_row_the_strongest_will_do() {
    proved_until_edited(
        "define void @f()",
        "fence release; fence seq_cst; fence acquire; fence seq_cst; ret void",
        "fence seq_cst; ret void",
        &[("seq_cst", "acq_rel"), ("fence seq_cst; ", ""), ("fence ", "fence syncscope(\"singlethread\") ")],
    );
    let weaker = report("define void @f()", "fence release; fence acquire; ret void", "fence release; ret void");
    assert_ne!(weaker.verdict, Proved);
}

#[test]
fn a_store_through_a_readonly_parameter_is_undefined() {
    let store = "store i8 0, ptr %p; ret void";
    proved("define void @f(ptr readonly %p)", store, "unreachable");
    let own_copy = report("define void @f(ptr byval(i8) readonly %p)", store, "unreachable");
    assert_ne!(own_copy.verdict, Proved);
}

#[test]
fn memory_is_accessed_through_pointers_of_two_widths() {
    proved_until_edited(
        "target datalayout = \"p1:16:16\"\ndefine void @f(ptr addrspace(1) noundef align 4 %p, i32 %x, i32 %y)",
        "%a = alloca [2 x i32]; store i32 %x, ptr %a; %b = getelementptr i8, ptr %a, i64 4; store i32 %y, ptr %b
         call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %p, ptr %a, i64 8, i1 false); ret void",
        "store i32 %x, ptr addrspace(1) %p; %q = getelementptr inbounds i8, ptr addrspace(1) %p, i16 4
         store i32 %y, ptr addrspace(1) %q; ret void",
        &[("i16 4", "i16 8"), ("store i32 %y", "store i32 %x"), ("store i32 %x, ptr addrspace(1) %p; ", "")],
    );
}
