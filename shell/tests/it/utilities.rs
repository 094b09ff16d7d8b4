//! `cat`, `diff`, `count` and `split-file`, none of which may spawn anything.

use rir_shell::{Outcome, Session, StartCounts};

use crate::sandbox::{Sandbox, run, stderr, stdout};

fn before_lit_23(sandbox: &Sandbox) -> Session<'_> {
    Session { cat_unifies_line_ends: true, ..sandbox.session() }
}

#[test]
fn cat() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "a\r\nb\rc");
    sandbox.write("binary", b"\x00\t\r\n\x7f\x89\xe9");
    assert_eq!(sandbox.output("cat text text"), "a\r\nb\rca\r\nb\rc");
    assert_eq!(stdout(&run(&before_lit_23(&sandbox), "cat text text")), "a\nb\nca\nb\nc");
    assert_eq!(sandbox.output("cat -v < text"), "a^M\nb^Mc");
    assert_eq!(sandbox.output("cat < text"), "a\r\nb\rc");
    assert_eq!(sandbox.output("cat -v binary"), "^@\t^M\n^?M-^IM-i");
    assert_eq!(sandbox.output("echo x | cat /dev/stdin"), "x\n");
    assert_eq!([sandbox.status("cat missing"), sandbox.status("cat -n text")], [1, 1]);
    assert_eq!(sandbox.launcher.counts(), StartCounts::default());
}

#[test]
fn cat_joins_what_its_buffer_splits() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "é\r\na".repeat(100_000));
    sandbox.write("expected", "é\na".repeat(100_000));
    assert_eq!(run(&before_lit_23(&sandbox), "cat text | diff - expected").outcome, Outcome::Passed);
}

#[test]
fn diff_options() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "x y\n");
    let cases: [(&[u8], _, _); 9] = [
        (b"x y\n", "", 0),
        (b"x y", "", 1),
        (b"x y\r\n", "", 1),
        (b"x y\r\n", "--strip-trailing-cr", 0),
        (b" x  y", "-b", 0),
        (b"xy\n", "-b", 1),
        (b"xy\n", "-w", 0),
        (b"# c\nx y\n", "-I '#'", 0),
        (b" # c\nx y\n", "-I '#'", 1),
    ];
    for (contents, options, status) in cases {
        sandbox.write("b", contents);
        assert_eq!(sandbox.status(&format!("diff {options} a b")), status, "{options} {}", contents.escape_ascii());
    }
    for line in ["diff a", "diff a missing", "diff -q a a", "diff -U x a a", "diff -r a a"] {
        assert_eq!(sandbox.status(line), 1, "{line}");
    }
}

#[test]
fn diff_formats() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "1\n2\n3\n4\n");
    sandbox.write("b", "1\n2\nx\n4\n");
    let diff = |line| sandbox.output(line).replace(&format!("{}/", sandbox.dir.display()), "");
    assert_eq!(diff("not diff -U1 a b"), "--- a\n+++ b\n@@ -2,3 +2,3 @@\n 2\n-3\n+x\n 4\n");
    assert_eq!(
        diff("cat b | not diff a -"),
        "*** a\n--- -\n***************\n*** 1,4 ****\n  1\n  2\n! 3\n  4\n--- 1,4 ----\n  1\n  2\n! x\n  4\n"
    );
}

#[test]
fn diff_folders() {
    let sandbox = Sandbox::new();
    for name in ["l/same/f", "r/same/f", "l/only", "l/kind/f", "r/kind"] {
        sandbox.write(name, "");
    }
    assert_eq!(sandbox.status("diff -r l/same r/same"), 0);
    assert_eq!(
        sandbox.output("not diff -r l r").replace(&format!("{}/", sandbox.dir.display()), ""),
        "File l/kind is a directory while file r/kind is a regular empty file\nOnly in l: only\n"
    );
}

#[test]
fn count() {
    let sandbox = Sandbox::new();
    sandbox.write("f", "a\nb\nunfinished");
    assert_eq!(["count 2 < f", "count 0", "count", "count 0x"].map(|line| sandbox.status(line)), [0, 0, 2, 2]);
    assert_eq!(stderr(&sandbox.run("count 3 < f")), "Expected 3 lines, got 2.\n");
}

#[test]
fn split_file() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "ignored\n;--- a\none\r\n//--- sub/b\r\ntwo\n#--- empty\n");
    sandbox.output("echo > out\nsplit-file in out\nsplit-file --leading-lines - lined < in");
    assert_eq!(["out/a", "out/sub/b", "out/empty"].map(|name| sandbox.read(name)), ["one\r\n", "two\n", ""]);
    assert_eq!(sandbox.read("lined/a"), "\r\n\r\none\r\n");
    assert_eq!(sandbox.launcher.counts(), StartCounts::default());
}

#[test]
fn split_file_rejects_bad_separators() {
    let sandbox = Sandbox::new();
    let cases = [
        ("plain\n", "in: no part separator was found"),
        (";--- a\n;--- a\n", "in:2: ';--- a' occurs more than once"),
        (";--- a \n", "in:1: part name cannot have leading or trailing space"),
        (";--- \n", "in:1: empty part name"),
    ];
    for (text, message) in cases {
        sandbox.write("in", text);
        assert!(stdout(&sandbox.run("not split-file in out 2>&1")).contains(message), "{text}");
        assert_eq!(sandbox.status("split-file in out"), 1);
    }
}
