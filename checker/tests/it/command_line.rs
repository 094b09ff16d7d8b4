//! Flags, files, the environment and cancelling.

use std::io::sink;

use rir_checker::{CommandLine, FileCheck, Style};
use rir_tool::{Cancel, Cancelled, Invocation, MemoryHost};

use crate::{ends_with, passes, rejects, run, run_on, words};

#[test]
fn a_command_line_can_be_read_without_running_it() {
    let flags = ["-check-prefix", "A", "my checks", "--check-prefixes=B,C", "--input-file", "out", "-ignore-case=0"];
    let command = CommandLine::parse(&words(&flags), &MemoryHost::default()).unwrap();
    assert_eq!((command.check_file, command.input_file), (Some("my checks".into()), Some("out".into())));
    assert_eq!(command.options.check_prefixes(), ["A", "B", "C"]);
    assert_eq!(command.options.comment_prefixes(), ["COM", "RUN"]);
    assert!(!command.options.ignore_case);
}

#[test]
fn flags_come_from_the_environment_and_from_files_too() {
    let mut host = MemoryHost::default().with_file("t", "P: [[X]]\n").with_file("flags", "--input-file in");
    host.vars.insert("FILECHECK_OPTS".into(), "--check-prefix=P '-DX=a b'".into());
    assert_eq!(run_on(&host.with_file("in", "a b"), &["t", "@flags"], b"other").outcome.code, 0);
}

#[test]
fn defines() {
    passes("CHECK: [[S]] [[#M]]\n", "x=y ff", &["-DS=x=y", "-D#N=250", "-D#%x,M=N+5"]);
    rejects("CHECK: a\n", &["-DS"], "0:0: Missing equal sign in command-line definition '-DS'");
    rejects("CHECK: a\n", &["-D#N=M"], "1:41: undefined variable: M");
}

#[test]
fn a_mistyped_flag_gets_a_suggestion() {
    let done = run("CHECK: a\n", "a", &["--check-prefx=A"]);
    assert_eq!(done.outcome.code, 1);
    assert!(done.stderr.ends_with("FileCheck: Did you mean '--check-prefix=A'?\n"), "{}", done.stderr);
}

#[test]
fn what_cannot_be_checked_exits_with_2() {
    ends_with(2, "CHECK-NOT: a\n", "", &[], &["0:0: FileCheck error: '<stdin>' is empty."]);
    passes("CHECK-NOT: a\n", "", &["--allow-empty"]);
    rejects("CHECK: a\n", &["--input-file=gone"], "0:0: Could not open input file 'gone'");
    rejects("CHECK: a\n", &["--check-prefix=RUN"], "0:0: supplied check prefix must be unique");
    assert!(run(b"\xff\xfeC\0H\0", "a", &[]).stderr.contains("UTF-16"));
}

#[test]
fn help_goes_to_standard_output() {
    let done = run_on(&MemoryHost::default(), &["--help"], b"");
    assert!(done.outcome.code == 0 && done.stdout.contains("--implicit-check-not"));
}

#[test]
fn a_cancelled_check_has_no_verdict() {
    let (host, cancel) = (&MemoryHost::default().with_file("t", "CHECK: a\n"), &Cancel::new());
    cancel.cancel();
    let (args, stdin) = (&words(&["t"]), &mut &b"a"[..]);
    let invocation = Invocation { args, host, stdin, stdout: &mut sink(), stderr: &mut sink(), cancel };
    assert_eq!(rir_checker::run(invocation, Style::default()), Err(Cancelled));
}

#[test]
fn the_library_tells_a_mismatch_from_a_broken_check() {
    assert!(FileCheck::new("CHECK: a\n").run("b").unwrap_err().is_mismatch());
    assert!(!FileCheck::new("CHECK: a\n").run("").unwrap_err().is_mismatch());
    let error = FileCheck::new("CHECK: {{(}}\n").name("f.ll").run("a").unwrap_err();
    assert_eq!(error.failures()[0].to_string(), "f.ll:1:10: invalid regex: parentheses not balanced");
}
