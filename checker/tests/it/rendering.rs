//! The classic and the rich diagnostics.

use crate::run;

#[test]
fn classic_has_places_values_a_guess_and_a_dump() {
    let done = run("CHECK: [[X:.+]] = 1\nCHECK: ret [[X]]\n", "%a = 1\nret %b\n", &[]);
    let expected = [
        "t:2:8: error: CHECK: expected string not found in input",
        "CHECK: ret [[X]]",
        "       ^",
        "<stdin>:1:7: note: scanning from here",
        "%a = 1",
        "      ^",
        "<stdin>:1:7: note: with \"X\" equal to \"%a\"",
        "%a = 1",
        "      ^",
        "<stdin>:2:1: note: possible intended match here",
        "ret %b",
        "^",
        "",
        "Input file: <stdin>",
        "Check file: t",
        "",
        "-dump-input=help explains the following input dump.",
        "",
        "Input was:",
        "<<<<<<",
        "           1: %a = 1 ",
        "check:2'0           X error: no match found",
        "check:2'1             with \"X\" equal to \"%a\"",
        "           2: ret %b ",
        "check:2'0     ~~~~~~~",
        "check:2'2     ?       possible intended match",
        ">>>>>>",
    ];
    assert_eq!(done.stderr.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_dump_leaves_out_what_is_far_from_an_error() {
    let done = run("CHECK-NOT: x\n", "1\n2\n3\n4\n5\nx\n7\n8\n", &["--dump-input-context=1"]);
    let dump = done.stderr.split_once("<<<<<<\n").unwrap().1;
    let rows: Vec<_> = dump.lines().map(|row| row.split_whitespace().next().unwrap()).collect();
    assert_eq!(rows, [".", ".", ".", "5:", "6:", "not:1", "7:", "8:", ">>>>>>"]);
}

#[test]
fn verbose_traces_matches_and_discards() {
    let done = run("CHECK-DAG: a\nCHECK-DAG: a\n", "a a", &["-vv", "--dump-input=never"]);
    assert_eq!(done.stderr.matches("remark: CHECK-DAG: expected string found in input").count(), 3);
    assert!(done.stderr.contains("<stdin>:1:1: note: match discarded, overlaps earlier DAG match here"));
}

#[track_caller]
fn assert_rich(checks: &str, input: impl AsRef<[u8]>, parts: &[&str]) {
    let stderr = run(checks, input, &["--diagnostics=rich"]).stderr;
    let mut rest = stderr.as_str();
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in\n{stderr}")).1;
    }
}

const RUN_OF_NEXTS: &str = "\
; CHECK-LABEL: define {{[^@]+}}@f(
; CHECK-NEXT:    [[A:%.*]] = add i8 %x, 1
; CHECK-NEXT:    [[B:%.*]] = mul nsw i8 [[A]], 3
; CHECK-NEXT:    ret i8 [[B]]
";

#[test]
fn an_inserted_instruction_is_one_inserted_line() {
    let input = "define i8 @f(\n %a = add i8 %x, 1\n %new = freeze i8 %a\n %b = mul nsw i8 %a, 3\n ret i8 %b\n";
    let diff = "
       2       2 │   %a = add i8 %x, 1
               3 │ + %new = freeze i8 %a
       3       4 │   %b = mul nsw i8 %a, 3
       4       5 │   ret i8 %b
  with A = \"%a\", from line 2 of the output
";
    assert_rich(RUN_OF_NEXTS, input, &["In @f:", "[t:3:18]", "expected on line 3 of the output", diff]);
}

#[test]
fn a_changed_instruction_has_its_difference_marked() {
    let diff = "
       3         │ - [[B:%.*]] = mul nsw i8 %a, 3
                 │                   ^^^
               3 │ + %b = mul nuw i8 %a, 3
                 │            ^^^
       4       4 │   ret i8 %b
";
    assert_rich(RUN_OF_NEXTS, "define i8 @f(\n %a = add i8 %x, 1\n %b = mul nuw i8 %a, 3\n ret i8 %b\n", &[diff]);
}

#[test]
fn a_missing_check_shows_the_nearest_line() {
    let parts =
        ["sought in lines 1 to 3", "[<stdin>:2:1]", "nearest line", "- store i64 {{.*}}, 4", "+ store i32 0, 4"];
    assert_rich("CHECK: store i64 {{.*}}, 4\n", "load i32\nstore i32 0, 4\nret\n", &parts);
    assert_rich("CHECK: second\nCHECK: first\n", "first\nsecond\n", &["it matches on line 1 of the output, before"]);
}

#[test]
fn rich_shows_any_bytes_safely_and_briefly() {
    let input = [&b"\x1b[2J\xff"[..], &[b'.'; 100_000], b" bad ", &[b'.'; 100_000]].concat();
    for checks in ["CHECK-NOT: bad\n", "CHECK: good\n"] {
        let stderr = run(checks, &input, &["--diagnostics=rich"]).stderr;
        assert!(stderr.contains('…') && stderr.len() < 3000 && !stderr.contains('\x1b'), "{stderr}");
    }
}

#[test]
fn many_failures_are_all_listed() {
    assert_rich(&"CHECK-LABEL: @f\nCHECK: x\n".repeat(30), "@f\n".repeat(30), &["More failures:", "t:60:8: CHECK:"]);
}

const PLAIN_CHECKS: &str = "\
// CHECK-LABEL: func @f
// CHECK: %[[A:.*]] = arith.constant 1 : i32
// CHECK: %[[B:.*]] = arith.addi %[[A]], %[[A]]
// CHECK: %[[C:.*]] = arith.muli %[[B]], %[[A]]
// CHECK: return %[[C]]
";

#[test]
fn plain_checks_are_lined_up_with_the_output_past_the_first_failure() {
    let input =
        "func @f\n%0 = arith.constant 1 : i32\nnoise\n%1 = arith.subi %0, %0\n%2 = arith.muli %1, %0\nyield %2\n";
    let diff = "
       2       2 │   %0 = arith.constant 1 : i32
               3 │   noise
       3         │ - %[[B:.*]] = arith.addi %0, %0
                 │               ^^^^^^^^^^
               4 │ + %1 = arith.subi %0, %0
                 │        ^^^^^^^^^^
       4       5 │   %2 = arith.muli %1, %0
       5         │ - return %2
               6 │   yield %2
";
    assert_rich(PLAIN_CHECKS, input, &[diff]);
}

#[test]
fn a_line_that_is_gone_is_not_paired_with_the_line_of_the_next_check() {
    let input = "func @f\n%0 = arith.constant 1 : i32\n%2 = arith.muli %0, %0\nreturn %2\n";
    let diff = "
       3         │ - %[[B:.*]] = arith.addi %0, %0
       4       3 │   %2 = arith.muli %0, %0
       5       4 │   return %2
";
    assert_rich(PLAIN_CHECKS, input, &[diff]);
}

#[test]
fn a_plain_check_that_resembles_no_line_is_shown_with_what_is_in_its_place() {
    let diff = "
       2         │ - something else
               2 │ + two
       3       3 │   three
";
    assert_rich("CHECK: one\nCHECK: something else\nCHECK: three\n", "one\ntwo\nthree\n", &[diff]);
}

#[test]
fn a_failure_does_not_cascade_into_undefined_variables() {
    let checks =
        "CHECK-LABEL: f:\nCHECK: x\nCHECK: [[V:v.]]\nCHECK-LABEL: g:\nCHECK: [[V]]\nCHECK-LABEL: h:\nCHECK: [[W]]\n";
    let input = "f:\nv1\ng:\nv1\nh:\n";
    let done = run(checks, input, &["--diagnostics=rich"]);
    assert_eq!(Vec::from_iter(done.outcome.failures.iter().map(|failure| failure.line)), [2, 7]);
    assert!(!done.stderr.contains("undefined variable: V") && done.stderr.contains("undefined variable: W"));
    assert_rich(checks, input, &["In f:\n", "In h:\n", "1 later block(s), from line 5 on"]);
    // LLVM's format keeps LLVM's errors, and a variable that a label removes is a fault of its own.
    assert!(run(checks, input, &[]).stderr.contains("t:5:10: error: undefined variable: V"));
    assert_eq!(run(checks, input, &["--enable-var-scope"]).outcome.failures.len(), 3);
}

#[test]
fn an_escape_of_perl_gets_a_hint() {
    assert_rich("CHECK: r{{\\d+}}\n", "r12\n", &["\\d is not POSIX", "write [0-9]"]);
    assert_rich("CHECK: a\nCHECK-NEXT: [[X:\\S+]] = 1\n", "a\n%x = 1\n", &["\\S is not POSIX"]);
    for checks in ["CHECK: {{\\\\d}}\n", "CHECK: \\d\n"] {
        assert!(!run(checks, "1\n", &["--diagnostics=rich"]).stderr.contains("POSIX"));
    }
}
