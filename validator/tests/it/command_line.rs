//! `rir-tv`.

use std::ffi::OsString;
use std::path::Path;

use rir_tool::{Cancel, Host, Invocation, MemoryHost};
use rir_validator::pipeline::Error;
use rir_validator::{Command, System};

const PLAIN: &str = "define i8 @f(i8 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r\n}\ndefine void @g() {\n  ret void\n}\n";

fn host() -> MemoryHost {
    MemoryHost::default()
        .with_file("plain.ll", PLAIN)
        .with_file("nsw.ll", PLAIN.replace("add", "add nsw"))
        .with_file("bad.ll", "\ndefine i8 @f(")
}

struct AddsNsw;

impl System for AddsNsw {
    fn execute(&self, command: Command<'_>) -> Result<Vec<u8>, Error> {
        Ok(String::from_utf8_lossy(command.input).replace("add", "add nsw").into())
    }
}

/// The exit code, and both streams. The optimizer adds an `nsw`.
fn run(host: &MemoryHost, cancel: &Cancel, line: &str) -> (u8, String) {
    let args: Vec<OsString> = format!("rir-tv {line}").split(' ').map(Into::into).collect();
    let (mut out, mut errors) = (Vec::new(), Vec::new());
    let invocation =
        Invocation { args: &args, host, stdin: &mut PLAIN.as_bytes(), stdout: &mut out, stderr: &mut errors, cancel };
    let code = rir_validator::run(invocation, &AddsNsw);
    (code, String::from_utf8([out, errors].concat()).unwrap())
}

#[track_caller]
fn expect(line: &str, code: u8, text: &str) {
    let found = run(&host(), &Cancel::new(), line);
    assert!(found.0 == code && found.1.contains(text), "{found:?}");
}

#[test]
fn the_exit_code_tells_the_verdict() {
    expect("nsw.ll -", 0, "2 functions: 2 proved");
    expect("plain.ll nsw.ll", 1, "i8 %x = 127");
    expect("--function g plain.ll nsw.ll", 0, "@g: proved");
    let cancel = Cancel::new();
    cancel.cancel();
    assert_ne!(run(&host(), &cancel, "nsw.ll plain.ll").0, 0);
}

#[test]
fn json_has_a_line_for_each_function() {
    expect(
        "--json nsw.ll plain.ll",
        0,
        "{\"function\":\"f\",\"verdict\":\"proved\",\"reason\":\"\"}\n{\"function\":\"g\"",
    );
}

#[test]
fn passes_are_run_and_only_changes_are_checked() {
    expect("--passes p plain.ll", 1, "p: @f: refuted");
    expect("--passes p plain.ll", 1, "total       0       0        1");
    expect("--passes p --function g plain.ll", 0, "no pass has changed anything");
    expect("--passes p --exempt p plain.ll", 3, "the pass is exempt");
}

#[test]
fn one_file_holds_src_and_tgt() {
    let host =
        MemoryHost::default().with_file("a.ll", "define i1 @src() {\n ret i1 0\n}\ndefine i1 @tgt() {\n ret i1 1\n}\n");
    assert_eq!(run(&host, &Cancel::new(), "a.ll").0, 1);
}

#[test]
fn bad_input_is_explained() {
    expect("bad.ll plain.ll", 2, "bad.ll:2:");
    expect("plain.ll gone.ll", 2, "cannot read gone.ll");
    expect("plain.ll", 2, "@src and @tgt");
    expect("--function h plain.ll nsw.ll", 2, "no function @h");
    expect("--timeout soon plain.ll nsw.ll", 2, "seconds");
}

#[test]
fn queries_are_written_as_smt_lib() {
    let host = host();
    run(&host, &Cancel::new(), "--emit-smt q.smt2 plain.ll nsw.ll");
    let script = String::from_utf8(host.read(Path::new("q.smt2")).unwrap()).unwrap();
    assert_eq!(script.matches("(check-sat)").count(), 2);
    assert!(script.contains("bvadd") && script.matches('(').count() == script.matches(')').count(), "{script}");
}
