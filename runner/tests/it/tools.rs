//! Which programs run in-process, and the standalone programs.

use std::os::unix::fs::symlink;

use crate::sandbox::{Run, Sandbox};

const BROKEN: &str = "#!/bin/sh\necho \"the suite's own $0\"; exit 1\n";

#[test]
fn the_opt_flag_overrules_the_config_and_sets_the_feature() {
    let sandbox = Sandbox::with(&[
        ("lit.yaml", "tools: {opt: ./configured}\n"),
        ("configured", "#!/bin/sh\necho configured\n"),
        ("chosen", "#!/bin/sh\necho chosen\n"),
        ("a.ll", "; UNSUPPORTED: builtin-opt\n; RUN: opt | FileCheck %s\n; CHECK: configured\n"),
    ]);
    sandbox.run(".").exits(0).says("configured; FileCheck: built in").gives(&[("a.ll", "PASS")]);
    sandbox.run("--opt ./chosen .").gives(&[("a.ll", "FAIL")]);
    sandbox.run("--opt builtin .").gives(&[("a.ll", "UNSUPPORTED")]);
    sandbox.run("--opt ./missing .").exits(2).says("there is no program");
}

#[test]
fn what_the_bundled_optimizer_lacks_fails_whatever_not_and_xfail_say() {
    let test = "; XFAIL: *\n; RUN: not opt -passes=inline -S %s || true\n";
    Sandbox::with(&[("a.ll", test)]).run(".").gives(&[("a.ll", "FAIL")]).says("--opt");
}

#[test]
fn external_spawns_the_suites_own_tool() {
    let sandbox = Sandbox::with(&[
        ("bin/FileCheck", BROKEN),
        ("bin/count", BROKEN),
        ("a.ll", "; RUN: echo x | FileCheck %s\n; CHECK: x\n"),
        ("b.ll", "; RUN: echo x | count 1\n"),
    ]);
    sandbox.run("--path bin .").exits(0);
    sandbox
        .run("--path bin --external FileCheck .")
        .gives(&[("a.ll", "FAIL"), ("b.ll", "PASS")])
        .says("bin/FileCheck --");
    sandbox.run("--path bin --external count .").gives(&[("a.ll", "PASS"), ("b.ll", "FAIL")]);
}

#[test]
fn a_wrapper_a_missing_path_and_a_program_that_the_test_made_are_not_stood_in_for() {
    let sandbox = Sandbox::with(&[
        ("FileCheck", BROKEN),
        ("wrapper.ll", "; RUN: echo x | %S/FileCheck %s\n; CHECK: x\n"),
        ("missing.ll", "; RUN: echo x | %S/gone/FileCheck %s\n; CHECK: x\n"),
        ("made.ll", "; RUN: mkdir %t && cp /bin/true %t/opt && %t/opt --no-such-flag\n"),
    ]);
    sandbox.run(".").gives(&[("wrapper.ll", "FAIL"), ("missing.ll", "FAIL"), ("made.ll", "PASS")]);
}

#[test]
fn a_run_line_that_reads_filechecks_errors_gets_llvms_format() {
    let test =
        "; RUN: echo a | not FileCheck %s --check-prefix=X 2>&1 | FileCheck %s\n; X: b\n; CHECK: a.ll:2:6: error: X:\n";
    Sandbox::with(&[("a.ll", test)]).run("--color always .").exits(0);
}

#[test]
fn filecheck_is_a_program_too_under_either_name() {
    let sandbox = Sandbox::with(&[("checks", "CHECK: one\n"), ("good", "one\n"), ("bad", "two\n")]);
    symlink(env!("CARGO_BIN_EXE_rir-filecheck"), sandbox.path("FileCheck")).unwrap();
    let run =
        |input: &str| Run::of(sandbox.isolated(sandbox.path("FileCheck")).args(["checks", "--input-file", input]));
    run("good").exits(0);
    run("bad").exits(1).says("checks:1:8: error: CHECK: expected string not found in input");
    run("absent").exits(2);
}

/// Their speed on a small file is their start-up time.
#[test]
fn filecheck_and_opt_do_not_load_the_solvers_library() {
    for program in [env!("CARGO_BIN_EXE_rir-filecheck"), env!("CARGO_BIN_EXE_rir-opt")] {
        let image = std::fs::read(program).unwrap();
        assert!(memchr::memmem::find(&image, b"libstdc++.so").is_none(), "{program}");
    }
}

/// Under a hard limit the main thread's stack cannot grow, so the work moves to a thread.
#[test]
fn a_small_stack_limit_does_not_stop_the_optimizer_on_deep_input() {
    let depth = 200;
    let nested = format!("@g = global {}i8{} zeroinitializer\n", "[1 x ".repeat(depth), "]".repeat(depth));
    let sandbox = Sandbox::with(&[("deep.ll", &nested)]);
    let script = "ulimit -s 128 && exec \"$0\" -S deep.ll";
    Run::of(sandbox.isolated("sh").args(["-c", script, env!("CARGO_BIN_EXE_rir-opt")])).exits(0).says(&nested);
}
