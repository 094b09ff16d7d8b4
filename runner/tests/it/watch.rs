//! `--watch`.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};

use crate::faults::eventually;
use crate::gate::{GENERATED, generate};
use crate::sandbox::{PASSING, Run, Sandbox};
use crate::terminal::pseudo_terminal;

struct Watching<'s> {
    sandbox: &'s Sandbox,
    runner: Child,
    /// How much of the log has been looked at.
    read: usize,
}

impl<'s> Watching<'s> {
    fn start(sandbox: &'s Sandbox, args: &str) -> Self {
        Self::reading(sandbox, args, Stdio::null())
    }

    fn reading(sandbox: &'s Sandbox, args: &str, keys: Stdio) -> Self {
        let log = File::create(sandbox.outside("log")).unwrap();
        let runner = sandbox.command(args).stdin(keys).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Self { sandbox, runner, read: 0 }
    }

    /// What is printed next, up to and with `end`.
    fn until(&mut self, end: &str) -> Run {
        let rest = || fs::read_to_string(self.sandbox.outside("log")).unwrap().split_off(self.read);
        eventually(end, || rest().contains(end));
        let stdout = rest().split_inclusive(end).next().unwrap().to_owned();
        self.read += stdout.len();
        Run { status: 0, stdout, stderr: String::new() }
    }

    /// Replaces a file in one step, as an editor does.
    fn save(&mut self, name: &str, contents: &str) -> &mut Self {
        self.sandbox.write("../draft", contents);
        fs::rename(self.sandbox.outside("draft"), self.sandbox.path(name)).unwrap();
        self
    }

    fn round(&mut self) -> Run {
        self.until("-- Watching")
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        let _ = self.runner.kill();
        let _ = self.runner.wait();
    }
}

#[test]
fn reruns_what_a_change_affects() {
    let sandbox = Sandbox::with(&[
        ("lit.yaml", "tools: {opt: ./my-opt}\n"),
        ("my-opt", "#!/bin/sh\n"),
        ("bin/tool", "#!/bin/sh\n"),
        ("Inputs/data", "one\n"),
        ("opt.ll", "; RUN: opt --version\n"),
        ("tool.ll", "; RUN: tool > %t\n"),
        ("data.ll", "; RUN: FileCheck --input-file=%S/Inputs/data %s\n; CHECK: one\n"),
        ("sub/plain.ll", PASSING),
    ]);
    let mut watching = Watching::start(&sandbox, "--watch --path bin --filter-out ignored .");
    assert_eq!(watching.round().results().len(), 4);
    watching
        .save("sub/plain.ll", "; RUN: false\n")
        .round()
        .says("Changed: sub/plain.ll")
        .gives(&[("sub/plain.ll", "FAIL")]);
    watching.save("my-opt", "#!/bin/sh\nexit 1\n").round().gives(&[("opt.ll", "FAIL")]);
    watching.save("bin/tool", "#!/bin/sh\nexit 1\n").round().gives(&[("tool.ll", "FAIL")]);
    watching.save("Inputs/data", "two\n").round().gives(&[("data.ll", "FAIL")]);
    watching.save("ignored.ll", PASSING).save("sub/new.ll", PASSING).round().gives(&[("sub/new.ll", "PASS")]);
    watching.save("sub/lit.local.yaml", "timeout: [\n").until("lit.local.yaml");
    let round = watching.save("sub/lit.local.yaml", "timeout: 60\n").round();
    round.gives(&[("sub/new.ll", "PASS"), ("sub/plain.ll", "FAIL")]);

    kill_process(Pid::from_child(&watching.runner), Signal::INT).unwrap();
    assert_eq!(watching.runner.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_dir(sandbox.outside("tmp")).unwrap().count(), 0);
}

#[test]
fn a_test_that_writes_its_own_input_comes_to_rest() {
    let sandbox = Sandbox::with(&[("a.ll", "; RUN: echo x >> %S/grown\n"), ("b.ll", PASSING)]);
    let mut watching = Watching::start(&sandbox, "--watch .");
    watching.round();
    watching.round().gives(&[("a.ll", "PASS")]);
    watching.save("b.ll", "; RUN: false\n").round().gives(&[("b.ll", "FAIL")]);
}

#[test]
fn keys_rerun_update_and_repair() {
    let by_hand = format!("{GENERATED}; CHECK: %sum = add nsw i32 %x, %y\n");
    let sandbox =
        Sandbox::with(&[("lit.yaml", ""), ("generated.ll", GENERATED), ("hand.ll", &by_hand), ("ok.ll", PASSING)]);
    generate(&sandbox, "generated.ll");
    sandbox.write("generated.ll", sandbox.read("generated.ll").replace("%sum = add", "%sum = xor"));
    let (mut keyboard, terminal) = pseudo_terminal();
    let mut watching = Watching::reading(&sandbox, "--watch .", terminal.try_clone().unwrap().into());
    watching.until("2 failing; a: run all");
    let mut press = |key: &[u8]| {
        keyboard.write_all(key).unwrap();
        watching.until("q: quit --")
    };
    press(b"");
    press(b"f").gives(&[("generated.ll", "FAIL"), ("hand.ll", "FAIL")]);
    press(b"u").says("updated: generated.ll").gives(&[("generated.ll", "PASS")]).says("1 failing");
    press(b"r").says("repaired: hand.ll").gives(&[("hand.ll", "PASS")]).says("0 failing");
    assert_eq!(press(b"xa").results().len(), 3);
    keyboard.write_all(b"q").unwrap();
    assert_eq!(watching.runner.wait().unwrap().code(), Some(0));
    assert!(tcgetattr(&terminal).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO));
}
