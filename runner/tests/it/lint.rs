//! `rir-lit lint` and `--strict`: how RUN lines are made out.

use crate::sandbox::Sandbox;

const MISSING_COLON: &str = "; RUN: echo ret | FileCheck %s\n; CHECK: ret\n; CHECK-NOT ret void\n";

#[test]
fn a_finding_has_its_place_and_makes_lint_red() {
    let sandbox = Sandbox::with(&[("a.ll", MISSING_COLON), ("b.ll", "; RUN: false | FileCheck %s\n; CHECK: ret\n")]);
    sandbox.run("lint .").exits(1).says("a.ll:3:3: error:").says("1 finding(s) in 1 of 2 test(s)");
    sandbox.run("lint b.ll").exits(0);
}

#[test]
fn a_finding_fails_a_native_test_even_under_xfail() {
    let sandbox =
        Sandbox::with(&[("a.ll", MISSING_COLON), ("b.ll", &format!("{MISSING_COLON}; RUN: false\n; XFAIL: *\n"))]);
    sandbox.run(".").gives(&[("a.ll", "FAIL"), ("b.ll", "FAIL")]).says("a.ll:3:3");
    sandbox.run("--no-strict .").gives(&[("a.ll", "PASS"), ("b.ll", "XFAIL")]);
    sandbox.write("lit.yaml", "strict: false\n");
    sandbox.run("a.ll").exits(0);
    sandbox.run("--strict a.ll").exits(1);
}

#[test]
fn a_prefix_is_unused_only_if_no_run_line_can_be_using_it() {
    let checks = "; CHECK-LABEL: f\n; OTHER-LABEL: f\n; OTHER-NEXT: ret\n";
    for (run, status) in [
        ("opt %s | FileCheck %s", 1),
        ("opt %s", 1),
        ("opt %s | FileCheck %s && opt %s | FileCheck %S/elsewhere --check-prefix=OTHER", 1),
        ("opt %s | env A=b not FileCheck %s --check-prefixes=CHECK,OTHER", 0),
        ("opt %s | %check", 0),
        ("opt %s | FileCheck %s %if plum %{ --check-prefix=OTHER %}", 0),
        ("opt %s | FileCheck %s %unknown_flags", 0),
        ("sed s/a/b/ %s > %t && opt %s | FileCheck %t --check-prefix=OTHER", 0),
        ("sh -c 'opt %s | FileCheck %s --check-prefixes=CHECK,OTHER'", 0),
    ] {
        let config = "substitutions: {'%check': 'FileCheck %s --check-prefixes=CHECK,OTHER'}\n";
        let run = Sandbox::with(&[("lit.yaml", config), ("a.ll", &format!("; RUN: {run}\n{checks}"))]).run("lint .");
        run.exits(status);
    }
}

#[test]
fn lines_that_only_look_alive_fail_their_tests_and_are_fixed() {
    let sandbox = Sandbox::with(&[
        ("cr.ll", "# RUN: echo a\r# RUN: false\n"),
        ("dash.ll", "; RUN: echo a b | FileCheck %s\n; CHECK: a\n; CHECK\u{2013}NOT: b\n"),
        ("space.ll", "; RUN: echo ab | FileCheck %s\n; CHECK: a\n; CHECK-NOT:\u{a0}b\n"),
    ]);
    let all = |code| [("cr.ll", code), ("dash.ll", code), ("space.ll", code)];
    sandbox.run("--no-strict .").gives(&all("PASS"));
    sandbox.run(".").gives(&all("FAIL")).says("[hidden-run]").says("U+2013").says("U+00A0");
    sandbox.run("lint --fix .").exits(0).says("fixed 3 finding(s) in 3 test(s)");
    sandbox.run("--no-strict .").gives(&all("FAIL"));
}

#[test]
fn fix_follows_a_mended_run_line_and_reports_what_is_left() {
    let text = "; RUN: true\n; RUN opt %s | FileCheck %s --check-prefix=A\n; A-NOT ret\n; A-NEXR: b\n";
    let open_ended = "; RUN: true\n; RUN opt %s \\\n";
    let sandbox = Sandbox::with(&[("a.ll", text), ("b.ll", open_ended)]);
    sandbox.run("lint .").exits(1);
    assert_eq!(sandbox.read("a.ll"), text);
    sandbox.run("lint --fix .").exits(1).says("a.ll: fixed 2 finding(s)").says("A-NEXR").says("b.ll:2:3");
    assert_eq!(sandbox.read("a.ll"), text.replace("RUN opt", "RUN: opt").replace("NOT ret", "NOT: ret"));
    assert_eq!(sandbox.read("b.ll"), open_ended);
}
