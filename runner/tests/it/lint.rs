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
