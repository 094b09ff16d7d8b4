//! Commands that hang, linger or flood.

use std::time::{Duration, Instant};

use rir_shell::{Captured, Outcome, Session};

use crate::hooks::Tools;
use crate::sandbox::{Sandbox, run, stderr, stdout};

fn hurried(session: Session<'_>) -> Session<'_> {
    Session { cancel: session.cancel.with_deadline(Instant::now() + Duration::from_millis(100)), ..session }
}

#[test]
fn a_time_limit_stops_whatever_runs() {
    let sandbox = Sandbox::new();
    sandbox.output("mkfifo fifo lonely");
    sandbox.write("parts", ";--- lonely\n");
    let lines = [
        "not diff lonely /dev/null",
        "not split-file lonely out",
        "not split-file parts .",
        "echo %{readfile:lonely}",
        "not sleep 1000 || true",
        "spin",
        "sleep 1000 | not copy",
        "cat /dev/zero | sleep 1000",
        "cat /dev/zero > /dev/null",
        "env OBSERVE=1 sleep 1000",
        "cat fifo",
        "copy < fifo",
    ];
    for line in lines {
        assert_eq!(
            Tools::default().run(hurried(sandbox.session()), line).outcome,
            Outcome::TimedOut { line: 1 },
            "{line}"
        );
    }
    assert_eq!(run(&hurried(crate::external::bash(&sandbox)), "sleep 1000").outcome, Outcome::TimedOut { line: 1 });
}

#[test]
fn a_flood_keeps_its_two_ends() {
    let transcript = Sandbox::new().run("sh -c 'echo first; head -c 1000000000 /dev/zero; echo last'");
    let output = &transcript.commands[0].stdout;
    assert!(output.bytes().starts_with(b"first\n") && output.bytes().ends_with(b"last\n"));
    assert!(output.bytes().len() < 4 * Captured::KEPT && output.omitted() > 999_000_000);
}

#[test]
fn an_endless_writer_that_nobody_reads_gets_a_broken_pipe() {
    let transcript = Sandbox::new().run("yes | head -n 1");
    assert_eq!((stdout(&transcript).as_str(), transcript.outcome), ("y\n", Outcome::Failed { line: 1, status: -13 }));
}

#[test]
fn an_endless_input_fails_the_test_and_spares_the_run() {
    let outcome = Sandbox::new().run("yes | not diff - /dev/null").outcome;
    assert!(matches!(outcome, Outcome::HardFailure { message, .. } if message.contains("over 1536 MiB")));
}

#[test]
fn a_device_or_a_huge_file_is_refused_early() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.dir.join("huge")).unwrap().set_len(1 << 40).unwrap();
    for (input, limit) in [("/dev/zero", 64), ("- < /dev/zero", 64), ("huge", 2048), ("- < huge", 2048)] {
        let outcome = sandbox.run(&format!("not diff /dev/null {input}")).outcome;
        let limit = format!("over {limit} MiB");
        assert!(matches!(outcome, Outcome::HardFailure { message, .. } if message.contains(&limit)), "{input}");
    }
}

#[test]
fn an_in_process_command_meets_a_process_at_a_named_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write("parts", ";--- fifo\nhi\n");
    sandbox.output("mkfifo fifo\nseq 50000 > numbers\nsh -c 'sleep 0.1; seq 50000 > fifo' | diff fifo numbers");
    assert_eq!(sandbox.output("split-file parts . | sh -c 'sleep 0.1; cat fifo'"), "hi\n");
}

/// Whether this is the test's second run, in a process with the `limit`. If not, it makes that run.
fn is_limited(limit: &str, test: &str) -> bool {
    let is_limited = std::env::var_os("RIR_SHELL_TEST_LIMITED").is_some();
    if !is_limited {
        let program = std::env::current_exe().unwrap();
        let program = rir_shell::quote(program.to_str().unwrap());
        let limited = format!("ulimit {limit} && exec \"$0\" --exact faults::{test}");
        let output = Sandbox::new().output(&format!("env RIR_SHELL_TEST_LIMITED=1 sh -c '{limited}' {program}"));
        assert!(output.contains("1 passed"));
    }
    is_limited
}

#[test]
fn a_lack_of_descriptors_is_never_the_failure_of_a_command() {
    if !is_limited("-n 40", "a_lack_of_descriptors_is_never_the_failure_of_a_command") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("parts", ";--- f\n");
    let lines = ["true | sort", "cat parts", "diff parts parts", "diff -r . .", "split-file parts out", "cat p*"];
    for line in lines.into_iter().chain(["mkdir -p a/b/c && rm -r a"]) {
        let mut hoard: Vec<_> = std::iter::from_fn(|| std::fs::File::open("/dev/null").ok()).collect();
        let mut unresolved = 0;
        while let Outcome::Unresolved { .. } = sandbox.run(line).outcome {
            unresolved += 1;
            hoard.pop().unwrap();
        }
        assert_eq!((sandbox.run(line).outcome, unresolved > 0), (Outcome::Passed, true), "{line}");
    }
    assert_eq!(rir_shell::reserve_descriptors(8), 1);
}

#[test]
fn many_sessions_do_not_run_out_of_descriptors() {
    if !is_limited("-Sn 32", "many_sessions_do_not_run_out_of_descriptors") {
        return;
    }
    let sandbox = Sandbox::new();
    assert_eq!(rir_shell::reserve_descriptors(30), 30);
    std::thread::scope(|scope| {
        for _ in 0..30 {
            scope.spawn(|| sandbox.output("sleep 0.2 | sort | count 0"));
        }
    });
}

#[test]
fn late_output_of_a_child_is_awaited() {
    assert_eq!(Sandbox::new().output("sh -c '(sleep 0.1; echo late) &' | cat"), "late\n");
}

#[cfg(target_os = "linux")]
mod trees {
    use super::*;
    use crate::sandbox::assert_dies;

    /// Leaves a child, one in a session of its own, and an orphan in another.
    const FAMILY: &str = "sh -c 'echo before; sleep 1000 & echo $! > a; setsid sleep 1000 >/dev/null 2>&1 & echo $! > b; \
                          (setsid sleep 1000 & echo $! > c); wait'";

    fn stop_family(stop: impl FnOnce(&Sandbox, &rir_tool::Cancel) + Send) {
        let sandbox = Sandbox::new();
        let session = sandbox.session();
        let cancel = session.cancel.clone();
        let transcript = std::thread::scope(|scope| {
            scope.spawn(|| {
                sandbox.await_pid("c");
                stop(&sandbox, &cancel);
            });
            run(&session, &format!("not {FAMILY} || true"))
        });
        assert_eq!((stdout(&transcript).as_str(), transcript.outcome), ("before\n", Outcome::Interrupted { line: 1 }));
        for name in ["a", "b", "c"] {
            assert_dies(&sandbox.await_pid(name));
        }
    }

    #[test]
    fn stopping_a_test_kills_its_whole_tree() {
        stop_family(|_, cancel| cancel.cancel());
    }

    #[test]
    fn kill_all_leaves_no_process() {
        stop_family(|sandbox, _| sandbox.launcher.kill_all());
    }

    #[test]
    fn a_child_that_holds_a_pipe_hangs_nothing() {
        std::thread::scope(|scope| {
            for (prefix, reader) in [("", ""), ("", "| cat"), ("", "| sort"), ("setsid", "| sort")] {
                scope.spawn(move || {
                    let sandbox = Sandbox::new();
                    let transcript =
                        sandbox.run(&format!("sh -c '{prefix} sleep 1000 & echo $! > pid; echo hi' {reader}"));
                    assert_eq!((stdout(&transcript).as_str(), &transcript.outcome), ("hi\n", &Outcome::Passed));
                    assert_eq!(stderr(&transcript).contains("note: killed"), !reader.is_empty());
                    assert_dies(&sandbox.await_pid("pid"));
                });
            }
        });
    }

    #[test]
    fn a_server_lives_as_long_as_its_test() {
        let sandbox = Sandbox::new();
        sandbox.output("sh -c 'sleep 1000 >/dev/null 2>&1 & echo $! > pid'\nsh -c 'kill -0 $(cat pid)'");
        assert_dies(&sandbox.await_pid("pid"));
    }
}
