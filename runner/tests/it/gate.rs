//! `ci/gate`, and the baseline.

use std::fs;
use std::process::Command;

use crate::sandbox::{FAILING, PASSING, Run, Sandbox, in_repository};

/// A test that is waiting for its checks.
pub const GENERATED: &str = "\
; RUN: opt -S -passes=dce %s | FileCheck %s
define i32 @sum(i32 %x, i32 %y) {
  %unused = mul i32 %x, %x
  %sum = add i32 %x, %y
  ret i32 %sum
}
";

/// An optimizer that turns additions into subtractions.
pub const WRONG_OPT: &str =
    concat!("#!/bin/sh\n'", env!("CARGO_BIN_EXE_rir-opt"), "' \"$@\" | sed 's/= add /= sub /'\n");

pub fn generate(sandbox: &Sandbox, name: &str) {
    sandbox.run(&format!("update {name}")).exits(0);
}

fn green_suite() -> Sandbox {
    let by_hand = format!("{GENERATED}; CHECK-NOT: mul\n; CHECK: ret i32\n");
    let sandbox = Sandbox::with(&[("t/lit.yaml", ""), ("t/generated.ll", GENERATED), ("t/by-hand.ll", &by_hand)]);
    generate(&sandbox, "t/generated.ll");
    sandbox
}

pub fn gate_command(sandbox: &Sandbox, args: &str) -> Command {
    let mut command = sandbox.isolated(in_repository("../ci/gate"));
    command.env("RIR_LIT", env!("CARGO_BIN_EXE_rir-lit")).args(shlex::split(args).unwrap());
    command
}

fn gate(sandbox: &Sandbox, args: &str) -> Run {
    Run::of(&mut gate_command(sandbox, args))
}

fn edit(sandbox: &Sandbox, name: &str, from: &str, to: &str) {
    assert!(sandbox.read(name).contains(from));
    sandbox.write(name, sandbox.read(name).replace(from, to));
}

#[test]
fn a_sound_suite_is_green_and_gets_its_reports() {
    let sandbox = green_suite();
    gate(&sandbox, "--reports 'my reports' t").exits(0).says("tests=green lint=green update=green");
    for report in ["report.json", "junit.xml", "report.html"] {
        assert!(sandbox.read(&format!("my reports/{report}")).contains("generated.ll"));
    }
    gate(&sandbox, "--steps test t").exits(2);
    gate(&sandbox, "missing").exits(2);
}

#[test]
fn a_broken_check_is_red() {
    let sandbox = green_suite();
    edit(&sandbox, "t/by-hand.ll", "CHECK: ret i32", "CHECK: ret i64");
    gate(&sandbox, "t").exits(1).says("tests=RED lint=green update=green");
}

#[test]
fn a_miscompile_is_red_although_its_checks_pass() {
    let sandbox = green_suite();
    sandbox.write("wrong", WRONG_OPT);
    sandbox.run("update --no-validate --opt ./wrong t/generated.ll").exits(0);
    sandbox.run("--no-validate --opt ./wrong t").exits(0);
    gate(&sandbox, "--opt ./wrong t").exits(1).says("MISCOMPILE").says("tests=RED lint=green update=green");
}

#[test]
fn a_stale_test_is_red_although_it_passes() {
    let sandbox = green_suite();
    sandbox.write("t/generated.ll", sandbox.read("t/generated.ll") + "\ndefine void @unchecked() {\n  ret void\n}\n");
    gate(&sandbox, "t").exits(1).says("tests=green lint=green update=RED");
}

#[test]
fn a_check_that_can_never_fail_is_red() {
    let sandbox = green_suite();
    edit(&sandbox, "t/by-hand.ll", "CHECK-NOT:", "CHECK-NOT");
    gate(&sandbox, "t -- --no-strict").exits(1).says("tests=green lint=RED");
}

#[test]
fn the_gate_keeps_a_suites_own_choice_of_validation() {
    let sandbox = green_suite();
    sandbox.write("wrong", WRONG_OPT);
    sandbox.write("t/lit.yaml", "validate: false\n");
    gate(&sandbox, "--steps tests --opt ./wrong t/by-hand.ll").exits(0);
}

#[test]
fn a_gate_that_does_not_run_every_test_is_red() {
    let (expected, unsupported) = ("; XFAIL: *\n; RUN: false\n", "; REQUIRES: nothing\n; RUN: false\n");
    let sandbox = Sandbox::with(&[("a.ll", PASSING), ("b.ll", PASSING), ("x.ll", expected), ("y.ll", unsupported)]);
    let tests = |flags: &str| gate_command(&sandbox, &format!("--steps tests . -- {flags}"));
    for flags in ["", "--max-time 600", "--num-shards 2 --run-shard 1", "--num-shards 9 --run-shard 9"] {
        Run::of(&mut tests(flags)).exits(0);
    }
    for flags in [
        "--filter a.ll",
        "--filter-out a.ll --num-shards 2 --run-shard 2",
        "--filter none --allow-empty-runs",
        "--max-tests 1 --ignore-fail",
        "--exclude-xfail",
        "--unsupported a.ll",
        "--no-execute --xfail-not x.ll",
    ] {
        Run::of(&mut tests(flags)).exits(1).says("not every test ran").says("tests=RED");
    }
    for (name, value) in [("LIT_FILTER", "a.ll"), ("LIT_OPTS", "--max-tests 1"), ("LIT_UNSUPPORTED", "a.ll")] {
        Run::of(tests("").env(name, value)).exits(1).says("not every test ran");
    }
    for flags in ["--show-tests", "--show-suites", "--help", "--version"] {
        Run::of(&mut tests(flags)).exits(2);
    }
    sandbox.write("a.ll", "; RUN: sleep 600\n");
    Run::of(&mut tests("--max-time 0.1")).exits(1).says("skipped when the run was stopped");
    sandbox.run("--max-time 0.1 .").exits(0);
}

fn with_baseline() -> Sandbox {
    let sandbox = Sandbox::with(&[("good.ll", PASSING), ("bad.ll", FAILING), ("other.ll", PASSING)]);
    sandbox.run("-o main.json .").exits(1);
    sandbox
}

#[test]
fn a_baseline_excuses_only_the_failures_that_it_has() {
    let sandbox = with_baseline();
    sandbox.run("--baseline main.json .").exits(0).says("Still failing: 1");
    sandbox.write("bad.ll", PASSING);
    sandbox.run("--baseline main.json .").exits(0).says("Fixed: 1\n    suite :: bad.ll");
    sandbox.write("good.ll", FAILING);
    sandbox.write("new.ll", FAILING);
    let run = sandbox.run("--baseline main.json --allow-lost-tests .");
    run.exits(1).says("Newly failing: 2\n    suite :: good.ll\n    suite :: new.ll");
    sandbox.run("--baseline good.ll .").exits(2).says("not a JSON report");
}

#[test]
fn a_passing_test_that_is_lost_is_red_unless_allowed() {
    let sandbox = with_baseline();
    for disabled in ["; REQUIRES: nothing\n; RUN: true\n", "; XFAIL: *\n; RUN: false\n"] {
        sandbox.write("good.ll", disabled);
        sandbox.run("--baseline main.json .").exits(1).says("Newly disabled: 1");
    }
    fs::remove_file(sandbox.path("good.ll")).unwrap();
    sandbox.run("--baseline main.json .").exits(1).says("Vanished: 1\n    suite :: good.ll");
    sandbox.run("--baseline main.json --allow-lost-tests .").exits(0).says("Vanished: 1");
}

#[test]
fn a_test_left_out_has_not_vanished_but_one_skipped_is_red() {
    let sandbox = with_baseline();
    sandbox.run("--baseline main.json --filter good .").exits(0);
    sandbox.run("--baseline main.json --num-shards 2 --run-shard 2 .").exits(0);
    sandbox.run("--baseline main.json -j1 --max-failures 1 .").exits(1).says("2 test(s) were skipped");
}

#[test]
fn a_failure_in_the_baseline_does_not_excuse_a_new_miscompile() {
    let sandbox = Sandbox::with(&[("wrong", WRONG_OPT), ("a.ll", &format!("{GENERATED}; CHECK: never\n"))]);
    sandbox.run("-o main.json .").exits(1);
    sandbox.run("--baseline main.json -o next.json --opt ./wrong .").exits(1).says("Newly failing: 1");
    sandbox.run("--baseline next.json --opt ./wrong .").exits(0);
}

#[test]
fn a_baseline_may_have_all_that_lit_writes() {
    let sandbox = Sandbox::with(&[("fixed.ll", PASSING), ("NaN.ll", PASSING)]);
    let report = r#"{"__version__": [22, 1, 0], "elapsed": 1.5, "tests": [
        {"name": "suite :: fixed.ll", "code": "FIXED", "elapsed": null, "output": "\udcff \ud83d\ude00 \\ud8"},
        {"name": "suite :: NaN.ll", "code": "NOEXE", "elapsed": 1, "metrics": {"a": NaN, "b": [-Infinity]}}]}"#;
    sandbox.write("main.json", report);
    sandbox.run("--baseline main.json .").exits(0).says("Nothing has changed");
    sandbox.run("--shard-times main.json --num-shards 1 --run-shard 1 .").exits(0);
    // A code that we do not know excuses nothing.
    sandbox.write("NaN.ll", FAILING);
    fs::remove_file(sandbox.path("fixed.ll")).unwrap();
    sandbox.run("--baseline main.json .").exits(1).says("Newly failing: 1").says("Vanished: 1");
    sandbox.write("main.json", report.replace("\"elapsed\": 1.5", "\"rir_format\": 1, \"elapsed\": 1.5"));
    sandbox.run("--baseline main.json .").exits(2).says("has the unknown code");
}
