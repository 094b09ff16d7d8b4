//! Refutation by running. The budget is that of a suite, at which the solver settles few of these.

use proptest::prelude::*;
use rir_tool::Cancel;
use rir_validator::{Options, Report, Verdict, namesakes};

/// Validates `@f` of `module` against that of a copy in which the first `old` is `new`. `;` ends a line.
fn edited(module: &str, old: &str, new: &str, options: &Options) -> Report {
    assert!(module.contains(old), "no {old}");
    let read = |text: &str| rir_ir::read(text.replace(';', "\n").as_bytes(), &Default::default(), &Cancel::new());
    let modules = [module, &module.replacen(old, new, 1)].map(|text| read(text).unwrap_or_else(|e| panic!("{e}")));
    let pair = namesakes(&modules[0], &modules[1]).into_iter().find(|pair| pair.name() == "f");
    pair.expect("both have @f").validate(options, &Cancel::new())
}

#[track_caller]
fn wrong(reason: &str, module: &str, old: &str, new: &str) {
    let report = edited(module, old, new, &Options::QUICK);
    assert!(report.verdict == Verdict::Refuted && report.reason.contains(reason), "expected {reason}, but {report}");
}

#[track_caller]
fn no_alarm(module: &str, old: &str, new: &str) {
    let report = edited(module, old, new, &Options::QUICK);
    assert_ne!(report.verdict, Verdict::Refuted, "{report}");
}

const TYPES: &str = r#"!0 = !{!"root"}; !1 = !{!"int", !0}; !2 = !{!"float", !0}
    !3 = !{!1, !1, i64 0}; !4 = !{!2, !2, i64 0}"#;

/// Sums a list up to a node whose key has a rare tag in its upper half.
const LIST: &str = "define i32 @f(ptr %list) { entry: br label %loop
    loop: %node = phi ptr [%list, %entry], [%next, %on]; %sum = phi i32 [0, %entry], [%more, %on]
      %end = icmp eq ptr %node, null; br i1 %end, label %out, label %body
    body: %at = getelementptr inbounds i8, ptr %node, i64 8; %key = load i32, ptr %at; %tag = lshr i32 %key, 16
      %rare = icmp eq i32 %tag, 31337; %late = icmp ugt i32 %sum, 1000000; %both = and i1 %rare, %late
      br i1 %both, label %found, label %on
    on: %more = add i32 %sum, %key; %next = load ptr, ptr %node; br label %loop
    found: ret i32 7
    out: ret i32 %sum }";

#[test]
fn inputs_are_steered_to_a_rare_branch() {
    wrong("8, not 7", LIST, "ret i32 7", "ret i32 8");
}

#[test]
fn a_fault_after_thousands_of_iterations_is_found() {
    let module = "define void @f(ptr %p) { entry: br label %loop
        loop: %i = phi i32 [0, %entry], [%j, %loop]; %at = getelementptr i8, ptr %p, i32 %i; store i8 1, ptr %at
          %j = add i32 %i, 1; %go = icmp ult i32 %j, 3000; br i1 %go, label %loop, label %out
        out: ret void }";
    wrong("the memory at object1 + 2999", module, "3000", "2999");
}

#[test]
fn type_tags_hide_no_fault_and_excuse_a_reordering() {
    let module = format!(
        "define i32 @f(ptr %p, ptr %q) {{ store i32 1, ptr %p, !tbaa !3; store float 2.0, ptr %q, !tbaa !4
         %x = load i32, ptr %p, !tbaa !3; %r = add i32 %x, 1; ret i32 %r }}; {TYPES}"
    );
    wrong("3, not 2", &module, "%x, 1", "%x, 2");
    no_alarm(&module, "ret i32 %r", "ret i32 2");
    wrong("result", &module.replace("!tbaa !4", "!tbaa !3"), "ret i32 %r", "ret i32 2");
}

#[test]
fn noalias_follows_a_pointer_through_memory() {
    let module = "define i8 @f(ptr %p, ptr %q) { %slot = alloca ptr; store ptr %p, ptr %slot
        %copy = load ptr, ptr %slot; store i8 1, ptr %copy; store i8 2, ptr %q; %r = load i8, ptr %p; ret i8 %r }";
    wrong("noalias", module, "(ptr %p", "(ptr noalias %p");
    no_alarm(&module.replace("(ptr %p", "(ptr noalias %p"), "ret i8 %r", "ret i8 1");
}

#[test]
fn output_may_change_its_function_but_not_vanish() {
    let module = r#"@line = constant [4 x i8] c"hi\0A\00"; @word = constant [3 x i8] c"hi\00"
        declare i32 @printf(ptr, ...); declare i32 @puts(ptr)
        define i32 @f(i32 %x) { call i32 (ptr, ...) @printf(ptr @line); ret i32 %x }"#;
    let call = "call i32 (ptr, ...) @printf(ptr @line);";
    no_alarm(module, call, "call i32 @puts(ptr @word);");
    wrong("no such call", module, call, "");
    wrong("result", module, &format!("{call} ret i32 %x"), "call i32 @puts(ptr @word); ret i32 0");
}

#[test]
fn volatile_accesses_are_seen() {
    let module = "define void @f(ptr %p) { store volatile i8 1, ptr %p; store volatile i8 2, ptr %p; ret void }";
    wrong("store volatile i8 2", module, "store volatile i8 1, ptr %p;", "");
}

#[test]
fn memory_counts_when_a_callee_unwinds() {
    let module = "declare void @check() memory(none) willreturn
        define void @f(ptr %p) { store i8 1, ptr %p; call void @check(); store i8 2, ptr %p; ret void }";
    wrong("on unwinding", module, "store i8 1, ptr %p;", "");
    no_alarm(&module.replace("willreturn", "willreturn nounwind"), "store i8 1, ptr %p;", "");
}

#[test]
fn a_difference_counts_only_if_the_source_stays_defined() {
    let module = "declare void @g(i8); define void @f() { call void @g(i8 1); unreachable }";
    wrong("argument 1", module, "i8 1", "i8 2");
    no_alarm(&module.replace("@g(i8);", "@g(i8) willreturn nounwind;"), "i8 1", "i8 2");
}

#[test]
fn a_callee_sees_a_local_once_it_has_escaped() {
    let module = "declare void @keep(ptr); declare void @g()
        define void @f() { %a = alloca i8; call void @keep(ptr %a); store i8 5, ptr %a; call void @g(); ret void }";
    wrong("local %a", module, "store i8 5", "store i8 6");
    no_alarm(&module.replace("@keep(ptr);", "@keep(ptr captures(none));"), "store i8 5", "store i8 6");
}

#[test]
fn the_choices_of_the_source_are_no_alarm() {
    let frozen = "define i8 @f(ptr %p) { %x = freeze i8 poison; store i8 3, ptr %p; fence seq_cst; ret i8 %x }";
    no_alarm(frozen, "ret i8 %x", "ret i8 77");
    wrong("memory", frozen, "store i8 3", "store i8 4");
    let address = "define i64 @f() { %a = alloca i8; %b = alloca i8; %x = ptrtoint ptr %a to i64; %y = lshr i64 %x, 30
        fence seq_cst; ret i64 %y }";
    no_alarm(address, "%a = alloca i8; %b = alloca i8", "%b = alloca i8; %a = alloca i8");
}

#[test]
fn a_store_that_the_source_does_not_make_may_race() {
    let module = "define void @f(ptr %p) { %x = load i8, ptr %p, !noundef !{}; fence seq_cst; ret void }";
    wrong("data race", module, "ret void", "store i8 %x, ptr %p; ret void");
}

#[test]
fn the_body_of_a_callee_is_run_unless_it_can_be_replaced() {
    let module = "@count = internal global i8 4
        define internal i8 @next() { %x = load i8, ptr @count; %y = add i8 %x, 1; ret i8 %y }
        define i8 @f() { fence seq_cst; %r = call i8 @next(); ret i8 %r }";
    let call = "%r = call i8 @next(); ret i8 %r";
    no_alarm(module, call, "ret i8 5");
    wrong("6, not 5", module, call, "ret i8 6");
    wrong("no such call", &module.replace("define internal", "define weak"), call, "ret i8 5");
}

#[test]
fn several_values_of_vscale_are_tried() {
    let module =
        "define i32 @f() { %r = call i32 @llvm.vector.reduce.add(<vscale x 2 x i32> splat (i32 1)); ret i32 %r }";
    wrong("2, not 4", module, "ret i32 %r", "ret i32 2");
    no_alarm(&module.replace("@f()", "@f() vscale_range(1, 1)"), "ret i32 %r", "ret i32 2");
}

#[test]
fn an_open_verdict_says_what_the_runs_reached() {
    let module = "define i8 @f(i8 %x) { callbr void asm \"\", \"\"() to label %on []; on: ret i8 %x }";
    let report = edited(module, "ret i8 %x", "ret i8 0", &Options::QUICK);
    assert!(report.reason.ends_with("no run got past an instruction that cannot be run"), "{report}");
    let rare = LIST.replace("found: ret", "found: callbr void asm \"\", \"\"() to label %last []; last: ret");
    let report = edited(&rare, "ret i32 7", "ret i32 8", &Options::QUICK);
    assert!(report.reason.contains("runs agreed, but missed"), "{report}");
}

#[test]
fn a_long_run_is_cut_to_what_leads_to_the_difference() {
    let module = "define i32 @f() { entry: br label %loop
        loop: %i = phi i32 [0, %entry], [%j, %loop]; %j = add i32 %i, 1; %go = icmp ult i32 %j, 100
          br i1 %go, label %loop, label %out
        out: ret i32 %j }";
    let run =
        |trace| edited(module, "100", "101", &Options { trace, ..Options::QUICK }).counterexample.unwrap().target_run;
    let (short, whole) = (run(false), run(true));
    assert!(short.len() <= 11 && whole.len() > 400, "{short:?}");
    assert_eq!(short.last(), Some(&("ret i32 %j".to_owned(), "101".to_owned())));
}

/// Lines that use and redefine nothing but `%x` and memory, with what each leaves open to the program.
const LINES: [&str; 12] = [
    "%N = add nsw i32 %X, 2147483600",
    "%N = select i1 undef, i32 %X, i32 1",
    "%N = freeze i32 %X",
    "store i32 %X, ptr %local; %N = load i32, ptr %p",
    "store i32 %X, ptr %p; %N = load i32, ptr %local",
    "%N = ptrtoint ptr %local to i32",
    "%N = call i32 @g(ptr %local, i32 %X)",
    "%N = call i32 @pure(i32 %X)",
    "%fN = bitcast i32 %X to float; %sN = fdiv reassoc float %fN, %fN; %N = bitcast float %sN to i32",
    "%N = udiv i32 100, %X",
    "%N = atomicrmw add ptr %p, i32 %X seq_cst",
    "call void @llvm.memcpy.p0.p0.i32(ptr %local, ptr %p, i32 3, i1 false); %N = and i32 %X, 65535",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_function_is_refuted_against_itself(lines in prop::collection::vec(prop::sample::select(&LINES[..]), 1..8)) {
        let line = |(index, line): (usize, &&str)| line.replace('X', &format!("v{index}")).replace("%N", "%vN").replace('N', &(index + 1).to_string());
        let body: Vec<String> = lines.iter().enumerate().map(line).collect();
        let module = format!(
            "declare i32 @g(ptr, i32); declare i32 @pure(i32) memory(none)
             define i32 @f(i32 %v0, ptr %p) {{ %local = alloca i32; {}; ret i32 %v{} }}",
            body.join(";"),
            body.len()
        );
        // An extra local moves the addresses of all others.
        let report = edited(&module, "%local = alloca", "%spare = alloca i64; %local = alloca", &Options { budget: 100_000, ..Options::QUICK });
        prop_assert_ne!(report.verdict, Verdict::Refuted, "{}", report);
    }
}

#[test]
fn only_a_source_that_allows_it_may_have_its_product_fused() {
    let (apart, either) =
        ("fadd double %product, %c", "call double @llvm.fmuladd.f64(double %a, double %b, double %c)");
    let fused = either.replace("fmuladd", "fma");
    let module = |sum: &str| {
        format!(
            "define double @f(double %a, double %b, double %c) {{ %product = fmul double %a, %b; %r = {sum}; ret double %r }}"
        )
    };
    wrong("the target's result", &module(apart), apart, either);
    no_alarm(&module(either), either, apart);
    no_alarm(&module(either), either, &fused);
    no_alarm(&module(either), "fmuladd.f64(double %a, double %b", "fmuladd.f64(double %b, double %a");
}
