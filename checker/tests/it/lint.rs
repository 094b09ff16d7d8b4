//! The lint finds dead checks, and leaves prose alone.

use rir_checker::lint::{Finding, Kind, Use, Uses, apply_edits, lint, render};
use rir_checker::{FileCheck, Format, Options, Style};

/// A use for each comma-separated list of prefixes.
pub fn uses(runs: &[&str]) -> Uses {
    let options = |list: &str| Options { prefixes: list.split(',').map(String::from).collect(), ..Options::default() };
    Uses { known: runs.iter().zip(1..).map(|(list, line)| Use::new(line, &options(list))).collect(), complete: true }
}

fn findings(text: &str, runs: &[&str]) -> Vec<Finding> {
    lint(text.as_bytes(), &uses(runs))
}

fn kinds(text: &str, runs: &[&str]) -> Vec<(usize, Kind)> {
    findings(text, runs).iter().map(|finding| (finding.line, finding.kind)).collect()
}

#[test]
fn near_misses_come_with_their_fix() {
    for (line, kind, fix) in [
        ("; CHECK-NOT ret", Kind::MissingColon, "CHECK-NOT:"),
        ("; CHECK ret void", Kind::MissingColon, "CHECK:"),
        ("// CHECK-NEXT; ret", Kind::MissingColon, "CHECK-NEXT:"),
        ("  ret void ; AVX2 vaddps %ymm0", Kind::MissingColon, "AVX2:"),
        ("; CHECK-EMPTY", Kind::MissingColon, "CHECK-EMPTY:"),
        ("CHECK-NOT call", Kind::MissingColon, "CHECK-NOT:"),
        ("# CHECK-SAME : ret", Kind::SpaceBeforeColon, "CHECK-SAME:"),
        ("; CHECk: ret", Kind::WrongCase, "CHECK:"),
        ("; check-next: ret", Kind::WrongCase, "CHECK-NEXT:"),
        ("; CHEKC: ret", Kind::Typo, "CHECK:"),
        ("; CHCK-LABEL: @f", Kind::Typo, "CHECK-LABEL:"),
        ("; CHECK-NEXR: ret", Kind::Typo, "CHECK-NEXT:"),
        ("; CHECK NEXT: ret", Kind::Typo, "CHECK-NEXT:"),
        ("; CHECK_NEXT: ret", Kind::Typo, "CHECK-NEXT:"),
        ("; CHECK_NOT ret", Kind::Typo, "CHECK-NOT:"),
        ("CHECK_LABEL: f", Kind::Typo, "CHECK-LABEL:"),
        ("--CHECK: ret", Kind::Typo, "CHECK:"),
        ("; CHECK\u{2013}NOT: ret", Kind::Lookalike, "CHECK-NOT:"),
        ("  call void @g(ptr @\"a;b\") #0 ; CHECK-NOT ret", Kind::MissingColon, "CHECK-NOT:"),
        ("; AVX2NEXT: ret", Kind::Typo, "AVX2-NEXT:"),
        ("; CHECK-COUNT2: ret", Kind::Typo, "CHECK-COUNT-2:"),
        ("; CHECK{LITERL}: [[a]]", Kind::Typo, "CHECK{LITERAL}:"),
        ("; CHECK-NEXT-COUNT-3: ret", Kind::ImpossibleCombination, "CHECK-NEXT:"),
        ("; CHECK-DAG-SAME: ret", Kind::ImpossibleCombination, "CHECK-DAG:"),
        ("; RUN opt -S %s | FileCheck %s", Kind::MistypedRun, "RUN:"),
        ("; RUN opt -S", Kind::MistypedRun, "RUN:"),
        ("; RUN : opt %s", Kind::MistypedRun, "RUN:"),
        ("; RNU: opt %s", Kind::MistypedRun, "RUN:"),
        ("; run: opt %s", Kind::MistypedRun, "RUN:"),
    ] {
        let found = findings(&format!("define void @f() {{\r\n{line}\r\n}}"), &["CHECK,AVX2"]);
        assert!(matches!(&found[..], [one] if (one.line, one.kind) == (2, kind)), "{line}: {found:?}");
        assert!(found[0].fix.contains(&format!("`{fix}`")), "{line}: {found:?}");
    }
}

#[test]
fn prose_and_code_are_left_alone() {
    for line in [
        "; CHECK that the load is gone",
        "; Check: the store must stay.",
        "; Check that %x is not folded.",
        "; CHECK-NEXT lines below are generated",
        "; CHECK-NOT and CHECK-DAG do not mix",
        "; AVX2 has no such instruction",
        "; Run with -debug to see why",
        "; run: twice, for good measure",
        "; NOTE: see [[X]] above",
        "; TODO-CHECK-NEXT: ret i32 0",
        "; COM: CHECK-NOT ret",
        "; PR1234: fold %x",
        "; POSIX: May set errno.",
        "; RUNX: opt %s",
        "; XUN: llc -O0 < %s | FileCheck %s",
        "; OFF: opt -S %s",
        "; XCHECK-NEXT: ret void",
        ";; AVX2 Lowering Table",
        "  call void asm \"# REG: $0\", \"r\"(i32 %x)",
        "  puts(\"\\\"; CHECK-NOT %s\");",
        "  INT::Missing() {} // expected-error {{no}}",
        "CHECK(x);",
        "; CHECK: 1\u{a0}000 \u{2013} 2",
        "; CHECK-NOT: \u{a0}",
        "; CHECK \u{2013} this is the hard part: a loop",
        "check:",
        "ENTRY:",
        "  br label %check ; preds = %check",
    ] {
        assert_eq!(findings(&format!("; CHECK: a\n{line}\n; CHECK: b\n"), &["CHECK,AVX2"]), [], "{line}");
    }
}

#[test]
fn text_in_a_string_of_several_lines_is_no_directive() {
    let forms = [
        ("s = R\"(", ")\";"),
        ("s = R\"x(\n)\"", ")x\";"),
        ("s = r#\"", "\"#;"),
        ("s = \"\"\"", "\"\"\""),
        ("'''", "'''"),
    ];
    for (open, close) in forms {
        let around = |lines: &str| format!("// CHECK: a\n{open}\n{lines}\n{close}\n");
        let text = "# REG: {{x}}\nRUN make -j4\n; CHECK %x";
        assert_eq!(kinds(&around(text), &["CHECK"]), [], "{open}");
        assert_eq!(kinds(&(around("") + text), &["CHECK"]).len(), 3, "after {open}");
        assert_eq!(kinds(&format!("// {open}\n{text}\n// {close}\n"), &["CHECK"]).len(), 3, "{open} in a comment");
        assert_eq!(kinds(&around(&format!("// CHECK: b\n{text}")), &["CHECK"]).len(), 3, "checks in {open}");
        for dead in ["// CHECK-NOT ret", "// CHEKC: ret", "// CHECK-OLD: ret"] {
            assert_eq!(kinds(&around(dead), &["CHECK"]).len(), 1, "{dead} in {open}");
        }
    }
    assert_eq!(kinds("// CHECK: a\nasm(\"nop \\\r\n# REG: {{x}} \\\n\");\n", &["CHECK"]), []);
    assert_eq!(kinds("// CHECK: a\nc = '\"';\n# REG: {{x}}\n\"\n", &["CHECK"]), [(3, Kind::UnusedPrefix)]);
}

#[test]
fn a_heading_that_names_a_directive_is_left_alone() {
    for heading in ["CHECK-NEXT.", "CHECK-DAG (overlapping matches)"] {
        assert_eq!(findings(&format!("; CHECK: a\n\n;----\n; {heading}\n;----\n"), &["CHECK"]), [], "{heading}");
    }
}

#[test]
fn a_title_may_start_with_a_prefix_but_a_line_among_directives_may_not() {
    assert_eq!(kinds("; AVX: a\n\n; AVX cost model\n; AVX: b\n", &["AVX"]), []);
    assert_eq!(kinds("AVX: a\n\nAVX COSTS\nAVX: b\n", &["AVX"]), []);
    assert_eq!(kinds("; AVX: a\n; AVX vzeroupper\n; AVX: b\n", &["AVX"]), [(2, Kind::MissingColon)]);
}

#[test]
fn a_prefix_may_start_with_a_hyphen() {
    assert_eq!(kinds("; -O0-LABEL: f:\n; -O0: ret\n; -O1-LABEL: f:\n", &["-O0"]), [(3, Kind::UnusedPrefix)]);
}

#[test]
fn the_prefixes_of_a_run_line_that_is_switched_off_are_left_alone() {
    let text = "; XUN: llc %s | FileCheck %s --check-prefixes=NEW,ALL\n; NEW-NEXT: a\n; OLD-NEXT: b\n";
    assert_eq!(kinds(text, &["ALL"]), [(3, Kind::UnusedPrefix)]);
}

fn fixed(text: &[u8]) -> Vec<u8> {
    apply_edits(text, &lint(text, &uses(&["CHECK,AVX2"])))
}

#[test]
fn a_certain_fix_changes_nothing_else_and_leaves_no_finding() {
    for (before, after) in [
        ("; CHECK-NOT  ret", "; CHECK-NOT:  ret"),
        ("; CHECK ret void", "; CHECK: ret void"),
        ("; CHECK-NEXT; ret", "; CHECK-NEXT: ret"),
        ("; CHECK-EMPTY", "; CHECK-EMPTY:"),
        ("; CHECK-SAME \t: ret", "; CHECK-SAME: ret"),
        ("; CHECk-next{LITERAL}: [[a]]", "; CHECK-NEXT{LITERAL}: [[a]]"),
        ("; CHECK_LABEL: f", "; CHECK-LABEL: f"),
        ("; AVX2_COUNT_2: a", "; AVX2-COUNT-2: a"),
        ("; CHECK NEXT: a", "; CHECK-NEXT: a"),
        ("; CHECK\u{2013}NOT: a \u{2013} b", "; CHECK-NOT: a \u{2013} b"),
        ("CHECK-NOT:\u{a0}b", "CHECK-NOT: b"),
        ("; CHECK-NOT: \u{200b}b", "; CHECK-NOT: b"),
        ("; CHECK\u{a0}: b", "; CHECK: b"),
        ("; \u{421}HECK\u{ff1a} b", "; CHECK: b"),
        (";\u{a0}CHECK-NOT b", ";\u{a0}CHECK-NOT: b"),
        ("; RUN\u{ff1a} false", "; RUN: false"),
        ("; RUN opt -S %s", "; RUN: opt -S %s"),
        ("; RUN: a\r; RUN: b\r\r; RUN: c", "; RUN: a\r\n; RUN: b\r\n\r; RUN: c"),
        ("; a remark\r; CHECK-NOT b", "; a remark\r; CHECK-NOT: b"),
    ] {
        let file = |line: &str| [b"\xef\xbb\xbf; \xff\r\n", line.as_bytes(), b"\r\n\tend"].concat();
        assert_eq!(fixed(&file(before)), file(after), "{before}");
        assert_eq!(lint(&file(after), &uses(&["CHECK,AVX2"])), [], "{after}");
    }
    assert_eq!(fixed(b"CHECK\x96NOT:\xa0b"), b"CHECK-NOT: b");
}

#[test]
fn a_guess_is_not_applied() {
    for line in [
        "; CHEKC: ret",
        "; CHECK-NO: ret",
        "; CHECK-: ret",
        "; AVX2DAG: ret",
        "; CHECK-DAG-SAME: ret",
        "; CHECK-COUNT: ret",
        "; CHECK-NEXT",
        "; CHECK loop body",
        "; Check: %x",
        "; CHECK-NOT: a\u{a0}b",
        "; RNU: opt %s",
        "; OTHER-NEXT: ret",
    ] {
        let found = findings(&format!("; CHECK: a\n{line}\n"), &["CHECK,AVX2"]);
        assert!(matches!(&found[..], [one] if one.edit.is_none()), "{line}: {found:?}");
    }
}

#[test]
fn the_library_fails_on_a_finding() {
    for dead in ["O2-NEXT ret", "O2 ret", "o2-next: ret", "; O2\u{2013}NOT: add"] {
        let check = FileCheck::new(format!("O2: add\n{dead}\nO0: call\nO0-NEXT: ret\n")).prefix("O2");
        let error = check.run("add\n").expect_err(dead);
        assert!(!error.is_mismatch() && matches!(error.failures(), [one] if one.line == 2), "{error}");
        check.strict(false).assert("add\n");
    }
}

#[test]
#[should_panic(expected = "it has no colon")]
fn the_librarys_assert_shows_the_finding() {
    FileCheck::new("CHECK: add\nCHECK-NEXT ret\n").assert("add\n");
}

#[test]
fn an_unused_prefix_is_reported_once() {
    let text = "; USED: a\n; OLD: b\n; OLD-NEXT: c\n; CHECK: d\n\n; OTHER: ret void\n";
    assert_eq!(kinds(text, &["USED"]), [2, 4, 6].map(|line| (line, Kind::UnusedPrefix)));
    assert_eq!(kinds("; CHECK: a\n; CHECK-NEXT: b\n", &[]), [(1, Kind::NeverChecked)]);
    assert_eq!(kinds("; RUN: sed s/.CASE_A:// %s\n;CASE_A: define void @f()\n", &["CHECK"]), []);
}

#[test]
fn unknown_uses_leave_only_the_spelling_to_judge() {
    let found = lint(b"; OTHER-NEXT: a\n; CHECK-NOT ret\n", &Uses::default());
    assert!(matches!(&found[..], [one] if one.kind == Kind::MissingColon));
}

#[test]
fn a_generated_function_needs_checks_for_every_run_line() {
    let text = "; NOTE: Assertions have been autogenerated by utils/update_test_checks.py
define void @same() {
; CHECK-LABEL: @same(
}
define void @differs() {
; FAST-LABEL: define {{[^@]+}}@differs(
}
define internal void @deleted() {
}
";
    assert_eq!(kinds(text, &["CHECK", "CHECK,FAST"]), [(5, Kind::UncheckedFunction)]);
    assert_eq!(kinds(text, &["CHECK,SLOW", "CHECK,FAST"]), []);
}

#[test]
fn a_comment_waives_one_finding() {
    let text = "; rir-lint: allow\n; CHEKC: a\n; CHEKC: b\n; rir-lint: allow typo\n; CHEKC: c\n\
                ; rir-lint: allow wrong-case\n; CHEKC: d\n";
    assert_eq!(kinds(text, &["CHECK"]), [(3, Kind::Typo), (7, Kind::Typo)]);
}

#[test]
fn both_renderings_have_the_place_and_the_fix() {
    let text = "; CHECK-NOT ret\n";
    let rendered =
        |format| render("t.ll", text.as_bytes(), &findings(text, &["CHECK"]), Style { format, ..Style::default() });
    let classic = "t.ll:1:3: error: FileCheck ignores `CHECK-NOT`: it has no colon [missing-colon]\n\
                   ; CHECK-NOT ret\n  ^~~~~~~~~\nt.ll:1:3: note: write `CHECK-NOT:`\n";
    assert_eq!(rendered(Format::Classic), classic);
    let rich = rendered(Format::Rich);
    assert!(rich.contains("[t.ll:1:3]") && rich.contains("╰── write `CHECK-NOT:`"), "{rich}");
}
