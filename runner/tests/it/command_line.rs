//! lit's flags and variables for selection, order, limits and output.

use crate::sandbox::{FAILING, PASSING, Run, Sandbox};

fn four_tests() -> Sandbox {
    Sandbox::with(&[("a.ll", PASSING), ("b.ll", PASSING), ("c.ll", FAILING), ("d.ll", "; REQUIRES: no\n; RUN: true\n")])
}

#[test]
fn plain_output_is_lits() {
    let run = four_tests().run("-j1 --test-output=off --show-unsupported .").exits(1);
    let lines: Vec<&str> = run.stdout.lines().filter(|line| !line.starts_with("Testing Time: ")).collect();
    let expected = "\
-- opt: bundled; FileCheck: built in --
-- Testing: 4 tests, 1 workers --
PASS: suite :: a.ll (1 of 4)
PASS: suite :: b.ll (2 of 4)
FAIL: suite :: c.ll (3 of 4)
UNSUPPORTED: suite :: d.ll (4 of 4)
********************
Unsupported Tests (1):
  suite :: d.ll

********************
Failed Tests (1):
  suite :: c.ll



Total Discovered Tests: 4
  Unsupported: 1 (25.00%)
  Passed     : 2 (50.00%)
  Failed     : 1 (25.00%)";
    assert_eq!(lines.join("\n"), expected);
}

#[test]
fn the_last_output_flag_wins() {
    let sandbox = four_tests();
    sandbox.run("-v -q .").gives(&[("c.ll", "FAIL")]).omits("To reproduce").omits("Passed");
    sandbox.run("-q -vv .").gives(&[("c.ll", "FAIL")]).says("To reproduce");
    sandbox.run("-sv .").gives(&[("c.ll", "FAIL")]).says("To reproduce").says("Passed");
    sandbox.run("-sa a.ll").says("# RUN: at line 1\ntrue");
    sandbox.run("--time-tests=1 .").says("Slowest Tests:").says("Tests Times:");
}

#[test]
fn filters() {
    let sandbox = four_tests();
    sandbox.run("--filter '[AB].ll' --filter-out 'b(?=.ll)' .").exits(0).gives(&[("a.ll", "PASS")]).says("Excluded: 3");
    Run::of(sandbox.command(".").env("LIT_FILTER", "b.ll")).gives(&[("b.ll", "PASS")]);
    sandbox.run("--filter none .").exits(2).says("filter did not match");
    sandbox.run("--filter none --allow-empty-runs .").exits(0);
    sandbox.run("--filter '(' .").exits(2).says("invalid regular expression");
}

#[test]
fn failed_and_slow_tests_go_first_next_time() {
    let sandbox = Sandbox::with(&[("a.ll", "; RUN: :\n"), ("b.ll", FAILING), ("c.ll", "; RUN: :\n")]);
    sandbox.write(".lit_test_times.txt", b"1.0 a.ll\ndamaged \xff\nNaN b.ll\n\n2e0 c.ll\n");
    assert_eq!(sandbox.run("-j1 .").order(), ["c.ll", "a.ll", "b.ll"]);
    assert_eq!(sandbox.run("-j1 .").order()[0], "b.ll");
    assert_eq!(sandbox.run("-j1 --order lexical --max-tests 2 .").order(), ["a.ll", "b.ll"]);
    sandbox.run("--filter-failed .").gives(&[("b.ll", "FAIL")]);
    assert_eq!(sandbox.run("--shuffle .").order().len(), 3);
}

#[test]
fn shards_do_not_depend_on_the_history() {
    let sandbox = four_tests();
    sandbox.run(".").exits(1);
    sandbox.run("--num-shards 2 --run-shard 1 .").gives(&[("a.ll", "PASS"), ("c.ll", "FAIL")]);
    let second = Run::of(sandbox.command(".").envs([("LIT_NUM_SHARDS", "2"), ("LIT_RUN_SHARD", "2")]));
    second.gives(&[("b.ll", "PASS"), ("d.ll", "UNSUPPORTED")]);
    sandbox.run("--num-shards 2 .").exits(2);
    sandbox.run("--num-shards 2 --run-shard 3 .").exits(2);
}

#[test]
fn lists_overrule_what_tests_say() {
    let sandbox = Sandbox::with(&[
        ("a.ll", FAILING),
        ("b.ll", "; XFAIL: *\n; RUN: true\n"),
        ("c.ll", "; UNSUPPORTED: true\n; RUN: true\n"),
    ]);
    sandbox.run("b.ll").exits(1).says("b.ll:1: error: the test is expected to fail");
    let run = sandbox.run("--xfail 'x;a.ll' --xfail-not 'suite :: b.ll' --unsupported-not c.ll .");
    run.exits(0).gives(&[("a.ll", "XFAIL"), ("b.ll", "PASS"), ("c.ll", "PASS")]);
    let run = sandbox.run("--exclude-xfail --unsupported a.ll a.ll b.ll");
    run.exits(0).gives(&[("a.ll", "UNSUPPORTED"), ("b.ll", "EXCLUDED")]);
}

#[test]
fn limits_skip_the_rest() {
    let sandbox = Sandbox::with(&[("a.ll", FAILING), ("b.ll", "; RUN: sleep 600\n"), ("c.ll", PASSING)]);
    sandbox.run("-j2 --order lexical --max-failures 1 .").exits(1).gives(&[("a.ll", "FAIL")]).says("Skipped: 2");
    sandbox.run("-j1 --order lexical --max-time 0.1 b.ll c.ll").says("reached timeout").says("Skipped: 2");
}

#[test]
fn flags_also_come_from_lit_opts_and_from_files() {
    let sandbox = four_tests();
    Run::of(sandbox.command("--filter a.ll .").env("LIT_OPTS", "--filter 'b.ll'")).gives(&[("b.ll", "PASS")]);
    sandbox.write("args", "--ignore-fail\r\nc.ll\r\n");
    sandbox.run("@args").exits(0).gives(&[("c.ll", "FAIL")]);
    sandbox.write("loop", "@loop\n");
    sandbox.run("@loop").exits(2).says("nest more than");
}

#[test]
fn an_unknown_flag_is_an_error() {
    four_tests().run("--no-such-flag .").exits(2).gives(&[]);
    four_tests().run("--vg .").exits(2).says("needs a Python config");
}

#[test]
fn listing_runs_nothing() {
    let sandbox = four_tests();
    sandbox.run("--show-tests .").exits(0).says("-- Available Tests --\n  suite :: a.ll\n").gives(&[]);
    sandbox.run("--show-suites .").exits(0).says("suite - 4 tests").says("builtin-opt");
    assert_eq!(sandbox.run("--show-used-features .").stdout, "no\n");
    sandbox.run("--no-execute c.ll").exits(0).gives(&[("c.ll", "PASS")]);
}

#[test]
fn each_command_has_examples_and_completions() {
    let sandbox = Sandbox::with(&[]);
    for command in ["", "update", "lint", "init", "merge", "completions"] {
        sandbox.run(&format!("{command} --help")).exits(0).says(&format!("Examples:\n  rir-lit {command}"));
    }
    for shell in ["bash", "zsh", "fish"] {
        sandbox.run(&format!("completions {shell}")).exits(0).says("shard-times").says("merge");
    }
}
