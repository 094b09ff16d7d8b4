//! Mending checks.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rir_checker::repair::{Cause, Obstacle, Repair};
use rir_checker::{FileCheck, Options};
use rir_tool::Cancel;

fn try_mend(options: &Options, checks: &[u8], output: &str) -> Result<Vec<u8>, Obstacle> {
    let mut repair = Repair::new(checks);
    repair.mend(options, output.as_bytes(), &|text| text.replace("[[", r"{{\[\[}}"), &Cancel::new())?;
    FileCheck::with_options(repair.text(), options.clone()).assert(output);
    Ok(repair.text().to_vec())
}

#[track_caller]
fn mended(checks: &str, output: &str) -> String {
    String::from_utf8(try_mend(&Options::default(), checks.as_bytes(), output).unwrap()).unwrap()
}

#[track_caller]
fn obstacle(checks: &str, output: &str) -> (usize, Cause) {
    let Obstacle { line, cause } =
        try_mend(&Options::default(), checks.as_bytes(), output).map(String::from_utf8).unwrap_err();
    (line.unwrap_or(0), cause)
}

#[test]
fn only_the_literal_text_that_differs_changes() {
    let cases = [
        ("add  i32\t[[A:%.*]], {{[0-9]+}}", "%s = add nsw i32 %a, 1, !dbg !4", "add  nsw i32\t[[A:%.*]], {{[0-9]+}}"),
        ("call @start(i64 8, ptr %{{.*}})", "call @start(ptr %p) #1", "call @start(ptr %{{.*}})"),
        ("declare @f(ptr byref)", "declare @f(ptr takes(none)) #0", "declare @f(ptr takes(none))"),
        ("ret <2 x i8> <i8 6, i8 6>", "  ret <2 x i8> splat (i8 6)", "ret <2 x i8> splat (i8 6)"),
        ("store i8 0, ptr %old", "store i8 0, ptr %new, align 1", "store i8 0, ptr %new"),
        ("%old = load i8, ptr %p", "%new = load i8, ptr %p", "%new = load i8, ptr %p"),
        ("call i8 @llvm.abs(i8 1)", "call i8 @llvm.abs.i8(i8 1)", "call i8 @llvm.abs.i8(i8 1)"),
        ("shape of x: (1, 2) flat", "shape of x: [[1, 2]] flat", r"shape of x: {{\[\[}}1, 2]] flat"),
        ("load i8, ptr %p, align 1, !fast", "load i8, ptr %p, align 1", "load i8, ptr %p, align 1{{$}}"),
        ("put <2 x i8> <i8 6, i8 6>", "put <2 x i8> splat (i8 6), ptr %p", "put <2 x i8> splat (i8 6)"),
        ("void @f(ptr a) {{[^#]*}}#0", "void @f(ptr b) c d #0", "void @f(ptr b) {{[^#]*}}#0"),
        ("[[T:.*]] = type old", "a b c = type new", "[[T:.*]] = type new"),
        ("1: error: no field 'a'", "2: error: no key 'a' or 'b'", "2: error: no key 'a' or 'b'"),
        ("line [[@LINE]]: a bad name", "line 1: a poor name", "line [[@LINE]]: a poor name"),
    ];
    for (old, output, new) in cases {
        assert_eq!(
            mended(&format!("x ; CHECK:   {old}  \n"), &format!("{output}\n")),
            format!("x ; CHECK:   {new}  \n")
        );
    }
}

#[test]
fn every_kind_of_positive_directive_is_mended() {
    let checks = "CHECK-LABEL: define i8 @f(\nCHECK-SAME: i8 %x, i8 %y)\nCHECK-DAG: sub i8 %x, 2\nCHECK-DAG: mul i8 %y, 3\n\
                  CHECK-COUNT-2: call void @g(i8 0)\nCHECK-NEXT{LITERAL}: ret i8 [[0]]\n";
    let output = "define fast i8 @f(i8 %x, i8 zeroext %y)\nmul nsw i8 %y, 3\nsub nuw i8 %x, 2\ncall void @g(i8 1)\n\
                  call void @g(i8 1)\nret i8 [[1]]\n";
    let expected = "CHECK-LABEL: define fast i8 @f(\nCHECK-SAME: i8 %x, i8 zeroext %y)\nCHECK-DAG: sub nuw i8 %x, 2\n\
                    CHECK-DAG: mul nsw i8 %y, 3\nCHECK-COUNT-2: call void @g(i8 1)\nCHECK-NEXT{LITERAL}: ret i8 [[1]]\n";
    assert_eq!(mended(checks, output), expected);
}

#[test]
fn an_inserted_line_gets_a_check_in_the_authors_style() {
    let checks = "  // CHECK: %[[A:.*]] = one\r\n  two() // CHECK-NEXT:   two\r\n";
    let expected = "  // CHECK: %[[A:.*]] = one\r\n  // CHECK-NEXT:   use %[[A]], %ab\r\n  // CHECK-EMPTY:\r\n  two() // CHECK-NEXT:   two\r\n";
    assert_eq!(mended(checks, "%a = one\n   use %a, %ab\n\ntwo\n"), expected);
}

#[test]
fn the_directive_that_matched_too_late_is_the_one_to_change() {
    let checks = "CHECK: result is none\nCHECK: step two\nCHECK: step three\nCHECK: result is none\n";
    let output = "result is some\nstep two\nstep three\nresult is none\n";
    assert_eq!(mended(checks, output), checks.replacen("none", "some", 1));
}

#[test]
fn a_variable_that_took_in_new_text_is_cut_back() {
    let checks = "CHECK: br label [[TO:%.*]]\nCHECK: phi [ 0, [[TO]] ]\n";
    assert_eq!(mended(checks, "br label %a, !hot\nphi [ 0, %a ]\n"), checks.replace(".*]]", ".*]], !hot"));
}

#[test]
fn the_only_error_may_be_reworded_but_not_be_another() {
    let checks = "; CHECK: error: Pointer of no size\nline one\nline two\n";
    let output = |message| format!("tool: a.ll:2:1: error: {message}\nline one\n^\n");
    let expected = checks.replace("Pointer of no size", "a pointer needs one bit or more");
    assert_eq!(mended(checks, &output("a pointer needs one bit or more")), expected);
    for other in ["unknown keyword", "expected pointer"] {
        assert!(matches!(obstacle(checks, &output(other)), (1, Cause::Gone | Cause::Unlike(_))), "{other}");
    }
}

#[test]
fn what_would_delete_loosen_or_guess_is_refused() {
    use Cause::*;
    let run = "CHECK: a one\nCHECK-NEXT: b two\nCHECK-NEXT: c three\n";
    assert!(matches!(obstacle(run, "a one\nc three\n"), (2, Gone)));
    assert!(matches!(obstacle("CHECK: add i8 %a, %b, %c, %d\n", "mul i8 %a, %x, %y, %z, %w\n"), (1, Unlike(_))));
    assert!(matches!(obstacle("CHECK: call {{.*}} fast void @f()\n", "call x void @f()\n"), (1, Loosens(_))));
    assert!(matches!(obstacle("CHECK: tail call void @f()\n", "call void @f()\n"), (1, Loosens(_))));
    assert!(matches!(obstacle("CHECK: [[A:%.]] = one\nCHECK: use it [[A]]\n", "%a = one\nuse it %b\n"), (2, Block(_))));
    assert!(matches!(obstacle("CHECK: add i8 %x, 1\n", "add i8 %x, 2\nadd i8 %x, 3\n"), (1, Ambiguous(..))));
    assert!(matches!(obstacle("CHECK-LABEL: define void @f_a(\n", "define void @f_b(\n"), (1, Unlike(_))));
    assert!(matches!(obstacle("CHECK: define void @f_a(\n", "define void @f_b(\n"), (1, Unlike(_))));
    assert!(matches!(obstacle("CHECK-COUNT-3: x y\n", "x y\nx y\nx z\n"), (1, Count(2))));
    assert!(matches!(obstacle("CHECK: [[NEVER]]\n", "a\n"), (1, Malformed(_))));
    assert!(matches!(obstacle("CHECK: swap.16\n", "shift #16\n"), (1, Unlike(_))));
    assert_eq!(obstacle("CHECK: a\n", ""), (0, NoOutput));
}

#[test]
fn nothing_is_made_to_hide_what_a_not_forbids() {
    let is_forbidden =
        |checks, output, line| matches!(obstacle(checks, output), (own, Cause::Forbidden(_)) if own == line);
    assert!(is_forbidden("CHECK: a\nCHECK-NOT: b\nCHECK: c\n", "a\nb\nc\n", 2));
    assert!(is_forbidden("CHECK-NOT: nsw\nCHECK: add i8 %a, %b\n", "add nsw i8 %a, %b\n", 1));
    assert!(is_forbidden("CHECK: a one\nCHECK-NOT: bad\nCHECK-NEXT: c three\n", "a one\nbad\nc three\n", 2));
    let options = Options { implicit_check_not: vec![b"call".to_vec()], ..Options::default() };
    let refusal = try_mend(&options, b"CHECK: a one\nCHECK-NEXT: c three\n", "a one\ncall f\nc three\n").unwrap_err();
    assert!(matches!(refusal.cause, Cause::Forbidden(_)));
}

#[test]
fn an_obstacle_has_the_line_that_it_had_before_any_edit() {
    let checks = "CHECK: a one\nCHECK-NEXT: b two\nCHECK: lost for good\n";
    assert_eq!(obstacle(checks, "a one\nnew\nb two\n"), (3, Cause::Gone));
}

#[test]
fn flags_and_odd_bytes_are_heeded() {
    let exact = Options { match_full_lines: true, strict_whitespace: true, ..Options::default() };
    let text = try_mend(&exact, b"\xef\xbb\xbf\xff\nCHECK:  a b c\nCHECK-NEXT:end", "  a  b c d\n new\nend\n").unwrap();
    assert_eq!(text, b"\xef\xbb\xbf\xff\nCHECK:  a  b c d\nCHECK-NEXT: new\nCHECK-NEXT:end");
}

const HEADS: &[&str] = &["CHECK: ", "CHECK-NEXT: ", "CHECK-SAME: ", "CHECK-DAG: ", "CHECK-NOT: ", "CHECK-LABEL: "];
const WORDS: &[&str] = &["a", "bb", "c1", " ", " ", " ", ",", "(", ")", "%x", "@f", "é", "\t", "\r", "error: "];
const BLOCKS: &[&str] = &["", "", "", "{{.*}}", "{{[a-c]+}}", "[[V:%.]]", "[[V]]", "{{$}}", "{{^}}", "[[#]]", "{{x*}}"];

fn phrase() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(WORDS), 0..9).prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() })]

    /// `try_mend` asserts that the result passes.
    #[test]
    fn a_repair_keeps_every_directive_every_block_and_every_not(
        lines in prop::collection::vec((prop::sample::select(HEADS), phrase(), prop::sample::select(BLOCKS), phrase(), phrase()), 1..4),
        is_full in any::<bool>(),
    ) {
        let checks: String = lines.iter().map(|(head, front, block, back, _)| format!("; {head}a{front}{block}{back}\n")).collect();
        let checks = format!("; CHECK: top\n{}", checks.replace('\r', ""));
        let output: String = lines.iter().map(|(_, front, _, back, new)| format!("a{front}{new}{back}\n")).collect();
        let options = Options { match_full_lines: is_full, ..Options::default() };
        if let Ok(text) = try_mend(&options, checks.as_bytes(), &format!("top\n{output}")) {
            let text = String::from_utf8(text).unwrap();
            let mut new = text.lines();
            for (old, (head, _, block, ..)) in checks.lines().skip(1).zip(&lines) {
                let is_kept = |line: &str| line.contains(head) && line.contains(block) && (*head != "CHECK-NOT: " || line == old);
                prop_assert!(new.any(is_kept), "{old} in {text}");
            }
        }
    }
}
