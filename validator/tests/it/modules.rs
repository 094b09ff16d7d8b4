//! The verdict on a whole module.

use rir_tool::Cancel;
use rir_validator::{Options, Verdict, validate_texts};

/// A line for each report on `source` against itself with each of `edits` made. In both, `;` ends a line.
fn reports_with(options: Options, source: &str, edits: &[(&str, &str)]) -> (Verdict, String) {
    let target = edits.iter().fold(source.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "no {old} in {text}");
        text.replace(old, new)
    });
    let [source, target] = [source, &target].map(|text| text.replace(';', "\n"));
    let reports = validate_texts(source.as_bytes(), target.as_bytes(), &options, &Cancel::new());
    let reports = reports.unwrap_or_else(|error| panic!("{error}"));
    let worst = reports.iter().map(|report| report.verdict).max_by_key(|verdict| verdict.severity());
    let lines = reports.iter().map(|report| format!("{}\n", report.to_string().lines().next().unwrap()));
    (worst.unwrap_or(Verdict::Proved), lines.collect())
}

#[track_caller]
fn expect(verdict: Verdict, text: &str, source: &str, edits: &[(&str, &str)]) {
    let (worst, lines) = reports_with(Options::default(), source, edits);
    assert!(worst == verdict && lines.contains(text), "expected {verdict} and {text:?}, but:\n{lines}");
}

const READER: &str = "@g = global i32 1, align 8; define i32 @f() {; %r = load i32, ptr @g; ret i32 %r; }";

#[test]
fn no_change_outside_a_body_is_proved_by_default() {
    let source = r#"target datalayout = "e"; target triple = "x86_64-unknown-linux-gnu"; module asm "nop"
        $c = comdat any
        @v = global i32 1, comdat($c), align 8; @w = global i32 2; @e = external global i32
        @a = alias i32, ptr @v
        @i = ifunc void (), ptr @pick
        declare void @d(i8)
        define ptr @pick() {; ret ptr @d; }
        define ptr @other() {; ret ptr @e; }
        define void @f() {; call void @d(i8 0); ret void; }
        !llvm.module.flags = !{!0}; !0 = !{i32 1, !"wchar_size", i32 4}; !1 = !{i64 0, !"t"}"#;
    let variable =
        ["weak", "internal", "hidden", "protected", "dso_local", "dllexport", "thread_local", "unnamed_addr"];
    let variable = variable.iter().chain(&["externally_initialized"]).map(|word| ("@w = ", format!("@w = {word} ")));
    let trailing = [r#"section "s""#, r#"partition "p""#, r#"code_model "large""#, "no_sanitize_address", "!type !1"];
    let trailing = trailing.iter().chain(&["comdat($c)"]).map(|word| ("i32 2", format!("i32 2, {word}")));
    let function = [r#"section "s""#, r#"gc "g""#, "prefix i8 0", "prologue i8 0", "unnamed_addr", "!type !1"];
    let function = function.iter().map(|word| ("@f() ", format!("@f() {word} ")));
    let others = [
        (r#""e""#, r#""E""#),
        ("x86_64", "riscv64"),
        ("nop", "ud2"),
        ("comdat any", "comdat largest"),
        ("align 8", "align 4"),
        ("global i32 2", "constant i32 2"),
        ("global i32 2", "global i32 3"),
        ("global i32 2", "global i64 2"),
        ("global i32 2", "addrspace(1) global i32 2"),
        ("global i32 2", "external global i32"),
        ("external global i32", "external constant i32"),
        ("external global i32", "external global i64"),
        ("external global i32", "extern_weak global i32"),
        ("external global i32", "global i32 0"),
        ("@w =", "@x ="),
        ("ptr @v", "ptr @w"),
        ("(), ptr @pick", "(), ptr @other"),
        ("declare void @d(i8)", "declare void @d(i8 signext)"),
        ("declare void @d(i8)", "declare void @d(i8) nounwind"),
        ("declare void @d(i8)", r#"declare void @d(i8) "key""#),
        ("declare void @d(i8)", "declare fastcc void @d(i8)"),
        ("define void @f", "define fastcc void @f"),
        ("define void @f", "define linkonce_odr void @f"),
        ("i32 4}", "i32 2}"),
        ("!0 =", "!named = !{!1}; !0 ="),
    ];
    expect(Verdict::Proved, "@f: proved: unchanged", source, &[]);
    for (old, new) in variable.chain(trailing).chain(function).chain(others.map(|(old, new)| (old, new.to_owned()))) {
        let (worst, lines) = reports_with(Options::default(), source, &[(old, &new)]);
        assert!(!worst.holds(), "{old} to {new}:\n{lines}");
    }
}

#[test]
fn a_wrong_change_of_a_variable_is_refuted_for_its_reason() {
    for (old, new, reason) in [
        ("i32 1", "i32 257", "@g: refuted: byte 1 of its initializer is 1 in the target and 0 in the source"),
        ("i32 1", "i32 undef", "is not defined in the target"),
        ("global i32 1", "global i16 1", "its size changes from 4 to 2 bytes"),
        ("global", "constant", "other modules may write it"),
        ("global", "internal global", "its linkage changes from external to internal"),
        ("align 8", "align 4", "its alignment is lowered from 8 to 4"),
    ] {
        expect(Verdict::Refuted, reason, READER, &[(old, new)]);
    }
}

#[test]
fn right_changes_of_a_variable_are_proved() {
    expect(Verdict::Proved, "same bytes", READER, &[("i32 1,", r#"[4 x i8] c"\01\00\00\00","#)]);
    expect(Verdict::Proved, "@f: proved: unchanged", READER, &[("align 8", "align 16")]);
    let internal = READER.replace("global", "internal global");
    expect(Verdict::Proved, "@f: proved (rests on @g)", &internal, &[("global", "unnamed_addr constant")]);
}

#[test]
fn a_function_may_be_lost_only_if_no_other_module_can_need_it() {
    let (lost, source) = ("define void @g() {; ret void; }", "define void @g() {; ret void; }; @v = global i8 0");
    expect(Verdict::Refuted, "@g: refuted: the target does not define it", source, &[(lost, "")]);
    expect(Verdict::Refuted, "@g: refuted", source, &[(lost, "declare void @g()")]);
    for linkage in ["internal", "linkonce_odr"] {
        let [lost, source] = [lost, source].map(|text| text.replace("define", &format!("define {linkage}")));
        expect(Verdict::Proved, "@g: proved: it is removed", &source, &[(&lost, "")]);
    }
}

#[test]
fn unchanged_covers_what_the_names_stand_for() {
    let source = "%T = type { i8, i32 }
        define ptr @f(ptr %p) {; %q = getelementptr %T, ptr %p, i32 1; ret ptr %q; }";
    expect(Verdict::Refuted, "@f: refuted", source, &[("{ i8,", "{ i64,")]);
    expect(Verdict::Proved, "unchanged", source, &[("%T", "%U"), ("%q", "%other")]);
    let source = "@leaf = constant i8 1; @root = constant ptr @leaf; define ptr @f() {; ret ptr @root; }";
    let (_, lines) = reports_with(Options::default(), source, &[("i8 1", "i8 2")]);
    assert!(lines.contains("@leaf: refuted") && !lines.contains("@f: proved"), "{lines}");
}

#[test]
fn constants_may_be_merged_and_renumbered() {
    let source = "@a = private unnamed_addr constant i8 1; @b = private unnamed_addr constant i8 1
        define ptr @f() {; ret ptr @b; }";
    let edits = [("@b = private unnamed_addr constant i8 1", ""), ("ptr @b", "ptr @a")];
    expect(Verdict::Proved, "@b: proved", source, &edits);
    let (worst, _) = reports_with(Options::default(), &source.replacen("i8 1", "i8 2", 1), &edits);
    assert!(!worst.holds());
    let source = "@0 = private constant i8 1; @1 = private constant i8 2; define ptr @f() {; ret ptr @1; }";
    expect(Verdict::Proved, "@f: proved", source, &[("@0 = private constant i8 1", ""), ("@1", "@0")]);
}

#[test]
fn a_caller_is_no_better_than_the_attribute_that_it_rests_on() {
    let source = "define i8 @g(i8 %x) {; %r = and i8 %x, 3; ret i8 %r; }
        define i8 @f(i8 %x) {; %r = call i8 @g(i8 %x); ret i8 %r; }";
    expect(Verdict::Proved, "@f: proved (rests on @g)", source, &[("define i8 @g", "define range(i8 0, 4) i8 @g")]);
    let edit = [("define i8 @g", "define range(i8 0, 2) i8 @g")];
    expect(Verdict::Refuted, "@f: unknown: it rests on @g, which is refuted", source, &edit);
    let edit = [("weak i8 @g", "weak range(i8 0, 4) i8 @g")];
    expect(
        Verdict::Refuted,
        "the definition that the linker picks",
        &source.replace("define i8 @g", "define weak i8 @g"),
        &edit,
    );
}

#[test]
fn termination_is_not_assumed_to_prove_itself() {
    let source = "define void @f() {; call void @f(); ret void; }";
    let (worst, _) = reports_with(Options::default(), source, &[("define void @f()", "define void @f() willreturn")]);
    assert!(!worst.holds());
}

#[test]
fn a_declaration_gains_only_what_holds_for_a_library_function() {
    let source = "declare i64 @strlen(ptr); define i64 @f(ptr %p) {; %r = call i64 @strlen(ptr %p); ret i64 %r; }";
    let edit = [("@strlen(ptr)", "@strlen(ptr captures(none)) nounwind memory(argmem: read)")];
    expect(Verdict::Proved, "@strlen: proved", source, &edit);
    expect(Verdict::Unsupported, "memory(none)", source, &[("@strlen(ptr)", "@strlen(ptr) memory(none)")]);
    let edit = [("@mine(ptr)", "@mine(ptr) nounwind")];
    expect(
        Verdict::Refuted,
        "@mine: refuted: its declaration gains nounwind",
        &source.replace("strlen", "mine"),
        &edit,
    );
}

const CALLER: &str = "define internal i8 @g(i8 noundef %x, i8 %unused) nounwind {; %r = mul i8 %x, 3; ret i8 %r; }
    define i8 @f() {; %r = call i8 @g(i8 2, i8 0); ret i8 %r; }";

#[test]
fn an_internal_function_is_judged_through_its_callers() {
    expect(Verdict::Proved, "@g: proved: as part of its callers", CALLER, &[("mul i8 %x, 3", "add i8 6, 0")]);
    expect(Verdict::Refuted, "@g: refuted", CALLER, &[("mul i8 %x, 3", "add i8 7, 0")]);
    expect(Verdict::Proved, "as part of its callers", CALLER, &[(", i8 %unused", ""), (", i8 0", "")]);
    expect(Verdict::Proved, "@f: proved", CALLER, &[("i8 @g", "fastcc i8 @g")]);
    let local = Options { interprocedural: false, ..Options::default() };
    assert_eq!(reports_with(local, CALLER, &[("mul i8 %x, 3", "add i8 6, 0")]).0, Verdict::Refuted);
    let taken = format!("{CALLER}; @table = global ptr @g");
    expect(Verdict::Refuted, "@g: refuted", &taken, &[("mul i8 %x, 3", "add i8 6, 0")]);
}

#[test]
fn an_internal_caller_that_passes_an_argument_on_is_not_to_blame() {
    let middle = "define internal i8 @h(i8 noundef %x) {; %r = call i8 @g(i8 %x, i8 0); ret i8 %r; }";
    let source = format!("{};{middle}", CALLER.replace("@g(i8 2, i8 0)", "@h(i8 2)"));
    expect(Verdict::Proved, "@h: proved: as part of its callers", &source, &[("mul i8 %x, 3", "add i8 6, 0")]);
    expect(Verdict::Refuted, "@g: refuted", &source, &[("mul i8 %x, 3", "add i8 7, 0")]);
}

#[test]
fn inlining_is_undone() {
    expect(Verdict::Proved, "@f: proved", CALLER, &[("call i8 @g(i8 2, i8 0)", "mul i8 2, 3")]);
    expect(Verdict::Refuted, "@f: refuted", CALLER, &[("call i8 @g(i8 2, i8 0)", "mul i8 2, 4")]);
    let weak = CALLER.replace("internal", "weak");
    assert!(!reports_with(Options::default(), &weak, &[("call i8 @g(i8 2, i8 0)", "mul i8 2, 3")]).0.holds());
}
