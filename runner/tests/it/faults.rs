//! Tests that hang, flood or flake, and runs that are interrupted or overlap.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use rir_lit::record::Code;
use rir_lit::report::json::SavedReport;
use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{FAILING, PASSING, Run, Sandbox};

/// Writes the id of a grandchild of the runner to `pid`, and hangs.
const HANGING: &str = "; RUN: sh -c 'sleep 600 & echo $! > %S/draft; mv %S/draft %S/pid; wait'\n";

pub fn eventually(what: &str, condition: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        condition() || {
            thread::sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(held, "never happened: {what}");
}

pub fn assert_ends(pid: &str) {
    let is_gone =
        || fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |stat| stat.contains(") Z "));
    eventually("the test's process ends", is_gone);
}

#[test]
fn a_timeout_is_not_excused_by_xfail_or_retried() {
    let test = "; XFAIL: *\n; ALLOW_RETRIES: 9\n; RUN: not sleep 600\n";
    let sandbox = Sandbox::with(&[("lit.yaml", "timeout: 0.1\n"), ("a.ll", test)]);
    sandbox
        .run(".")
        .exits(1)
        .gives(&[("a.ll", "TIMEOUT")])
        .says("a.ll:3: error: Reached timeout of 0.1")
        .omits("Attempt");
}

#[test]
fn the_timeout_flag_overrules_the_suite() {
    let sandbox = Sandbox::with(&[("lit.yaml", "timeout: 0.001\n"), ("a.ll", "; RUN: sleep 0.1\n")]);
    sandbox.run("--timeout 0 .").exits(0);
}

#[test]
fn a_slow_test_is_named_while_it_runs() {
    let sandbox = Sandbox::with(&[("a.ll", "; RUN: sh -c 'until grep -q Still %S/log; do sleep 0.02; done'\n")]);
    let log = fs::File::create(sandbox.path("log")).unwrap();
    Run::of(sandbox.command("--slow-after 0.1 --timeout 60 .").stdout(log)).exits(0);
    assert!(sandbox.read("log").contains("s: suite :: a.ll --"));
}

#[test]
fn an_interrupt_leaves_no_process_and_still_reports() {
    for (signal, status) in [(Signal::INT, 130), (Signal::QUIT, 131), (Signal::TERM, 143)] {
        let sandbox = Sandbox::with(&[("a.ll", PASSING), ("b.ll", HANGING), ("c.ll", PASSING)]);
        let runner =
            sandbox.command("-j1 -o report.json .").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the test starts", || sandbox.path("pid").exists());
        kill_process(Pid::from_child(&runner), signal).unwrap();
        Run::from(runner.wait_with_output().unwrap()).exits(status).says("interrupted").says("Skipped: 2");
        assert_ends(&sandbox.read("pid"));
        let report = SavedReport::read(&sandbox.path("report.json")).unwrap();
        assert_eq!(report.tests.iter().map(|test| test.code).collect::<Vec<_>>(), [Code::Pass]);
        assert_eq!(fs::read_dir(sandbox.outside("tmp")).unwrap().count(), 0);
    }
}

#[test]
fn a_retried_test_keeps_the_output_of_its_failed_attempt() {
    let test = "; RUN: sh -c 'test -e %t || { touch %t; echo first$((1+1)); false; }'\n";
    let run = Sandbox::with(&[("a.ll", test)]).run("-a --max-retries-per-test 2 .");
    run.exits(0).says("FLAKYPASS: suite :: a.ll (1 of 1, 2 of 3 attempts)").says("first2");
}

#[test]
fn flaky_tests_can_be_shown_with_the_failed_ones() {
    let flaky = "; ALLOW_RETRIES: 1\n; RUN: test -e %t || touch %t /no/such/folder\n";
    let sandbox = Sandbox::with(&[("flaky.ll", flaky), ("fails.ll", FAILING), ("passes.ll", PASSING)]);
    let run = sandbox.run("-q --test-output failed-or-flaky .");
    run.gives(&[("flaky.ll", "FLAKYPASS"), ("fails.ll", "FAIL")]).says("Attempt 1 of 2");
}

#[test]
fn a_flood_of_output_is_cut_in_the_middle() {
    let run = Sandbox::with(&[("a.ll", "; RUN: seq 2000000 && false\n")])
        .run(".")
        .exits(1)
        .says("\n1\n2\n")
        .says("\n2000000\n");
    assert!(run.stdout.len() < 100_000);
}

#[test]
fn runs_at_the_same_time_share_no_scratch_file_and_lose_no_history() {
    let test = "; RUN: sh -c 'mkdir %t && sleep 0.05'\n";
    let names = ["a.ll", "b.ll", "c.ll", "d.ll"];
    let sandbox = Sandbox::with(&[("lit.yaml", ""), ("shared.ll", test), ("z.ll", PASSING)]);
    names.iter().for_each(|name| sandbox.write(name, FAILING));
    thread::scope(|scope| {
        for name in names {
            let sandbox = &sandbox;
            scope.spawn(move || {
                sandbox.run(&format!("shared.ll {name}")).gives(&[("shared.ll", "PASS"), (name, "FAIL")])
            });
        }
    });
    sandbox.run("--filter-failed .").gives(&names.map(|name| (name, "FAIL")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_suite_of_100_000_tests_needs_little_memory() {
    let sandbox = Sandbox::with(&[("a.ll", "; RUN: sh -c 'grep VmHWM /proc/$PPID/status > %S/peak'\n")]);
    (0..1000).for_each(|number| sandbox.write(&format!("Inputs/{number}.ll"), PASSING));
    (0..100).for_each(|number| std::os::unix::fs::symlink("Inputs", sandbox.path(&format!("copy{number}"))).unwrap());
    sandbox.run("--max-tests 1 --xunit-xml-output report.xml .").exits(0).says("Total Discovered Tests: 100001");
    let kilobytes: usize = sandbox.read("peak").split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(kilobytes < 300_000, "{kilobytes} kB");
}

#[test]
fn a_signal_during_discovery_leaves_nothing_behind() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING)]);
    // Reading this config blocks for ever.
    Run::of(sandbox.isolated("mkfifo").arg("lit.yaml")).exits(0);
    let leftovers = || fs::read_dir(sandbox.outside("tmp")).unwrap().count();
    let mut runner = sandbox.command(".").spawn().unwrap();
    let _writer = fs::File::options().write(true).open(sandbox.path("lit.yaml")).unwrap();
    assert_eq!(leftovers(), 1);
    kill_process(Pid::from_child(&runner), Signal::INT).unwrap();
    assert_eq!((runner.wait().unwrap().code(), leftovers()), (Some(130), 0));
}

#[test]
fn a_runner_that_is_killed_leaves_no_process() {
    let server = "; RUN: sh -c 'sleep 600 >/dev/null 2>&1 & echo $! > %S/server'\n";
    let sandbox = Sandbox::with(&[("a.ll", &[server, HANGING].concat())]);
    let mut runner = sandbox.command(".").stdout(Stdio::null()).spawn().unwrap();
    eventually("the test starts", || sandbox.path("pid").exists());
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert_ends(&sandbox.read("pid"));
    assert_ends(&sandbox.read("server"));
}

#[test]
fn a_lack_of_descriptors_satisfies_neither_not_nor_xfail() {
    let files = [
        ("xfail.ll", "; XFAIL: *\n; RUN: /bin/echo a | sort | sort\n"),
        ("not.ll", "; RUN: /bin/echo a | not FileCheck %s\n; CHECK: a\n"),
    ];
    let sandbox = Sandbox::with(&files);
    let run_under = |limit: u32| {
        let script = format!("ulimit -n {limit} && exec \"$0\" -j8 .");
        Run::of(sandbox.isolated("sh").args(["-c", &script, env!("CARGO_BIN_EXE_rir-lit")]))
    };
    for limit in 6..30 {
        run_under(limit).omits("XFAIL: suite").omits("\nPASS: suite");
    }
    run_under(100).gives(&[("xfail.ll", "XPASS"), ("not.ll", "FAIL")]).says("using 2 of 8 workers");
}

#[test]
fn in_process_tools_neither_hang_on_a_named_pipe_nor_read_without_end() {
    let on_fifo = |command| format!("; RUN: rm -f %t && mkfifo %t && not {command}\n; CHECK: a\n");
    let sandbox = Sandbox::with(&[
        ("read.ll", &on_fifo("FileCheck %s --input-file %t")),
        ("opt-read.ll", &on_fifo("opt -S %t")),
        ("opt-write.ll", &on_fifo("opt -S %s -o %t")),
    ]);
    let hung = ["read.ll", "opt-read.ll", "opt-write.ll"].map(|name| (name, "TIMEOUT"));
    sandbox.run("--timeout 0.2 .").gives(&hung);
    sandbox.write("zero.ll", "; RUN: not opt -S /dev/zero\n");
    sandbox.run("zero.ll").exits(1).says("over 64 MiB");
    Run::of(sandbox.isolated("mkfifo").arg("fifo.ll")).exits(0);
    sandbox.run("fifo.ll").exits(1).says("not a regular file");
}

#[test]
fn standalone_tools_refuse_a_device_or_a_huge_file_early() {
    let sandbox = Sandbox::with(&[("checks", "CHECK: a\n")]);
    fs::File::create(sandbox.path("huge")).unwrap().set_len(1 << 40).unwrap();
    for (input, message) in [("/dev/zero", "over 64 MiB"), ("huge", "over 2048 MiB")] {
        let stdin = || fs::File::open(sandbox.path("").join(input)).unwrap();
        let [opt, filecheck] = [env!("CARGO_BIN_EXE_rir-opt"), env!("CARGO_BIN_EXE_rir-filecheck")];
        Run::of(sandbox.isolated(opt).args(["-S", input])).exits(1).says(message);
        Run::of(sandbox.isolated(opt).arg("-S").stdin(stdin())).exits(1).says(message);
        Run::of(sandbox.isolated(filecheck).args(["checks", "--input-file", input])).exits(2).says(message);
        Run::of(sandbox.isolated(filecheck).arg("checks").stdin(stdin())).exits(2).says(message);
    }
}
