//! `--update-tests` on a failed `diff`.

use crate::sandbox::Sandbox;

#[test]
fn the_expected_file_gets_the_output() {
    let sandbox = Sandbox::with(&[
        ("a.ll", "; RUN: echo new > %t\n; RUN: diff -U 1 %S/Inputs/a.txt %t\n"),
        ("Inputs/a.txt", "old\n"),
        ("b.ll", "; RUN: cd %S/Inputs && echo new > b.out\n; RUN: diff b.out b.expected\n"),
    ]);
    sandbox.run(".").exits(1);
    assert_eq!(sandbox.read("Inputs/a.txt"), "old\n");
    sandbox.run("--update-tests .").exits(1).says("updated what is expected in Inputs/a.txt");
    assert_eq!([sandbox.read("Inputs/a.txt"), sandbox.read("Inputs/b.expected")], ["new\n", "new\n"]);
    sandbox.run(".").exits(0);
}

#[test]
fn parts_of_the_test_are_rewritten_one_on_each_retry() {
    let test = |a: &str, b: &str| {
        format!(
            "; RUN: split-file %s %t && cd %t && seq 2 > out\r\n; RUN: diff a out\r\n; RUN: diff out ./d/b\r\n\
             ;--- a\r\n{a};--- d/b\r\n{b};--- c\r\nkept\r\n"
        )
    };
    let sandbox = Sandbox::with(&[("a.ll", &test("old\r\n", ""))]);
    let run = sandbox.run("--update-tests --max-retries-per-test 2 --show-fixed .");
    run.exits(0).gives(&[("a.ll", "FIXED")]).says("Passed After Update Tests (1)");
    assert_eq!(sandbox.read("a.ll"), test("1\n2\n", "1\n2\n"));
}

#[test]
fn what_is_in_doubt_is_left_alone() {
    let part = |output| format!("; RUN: split-file %s %t && {output} > %t/out && diff %t/a %t/out\n;--- a\n;--- b\n");
    let (unended, scripted) = (part("echo -n x"), part("echo R''UN: false"));
    let files = [
        ("both.ll", "; RUN: diff %S/x %S/y\n"),
        ("xfail.ll", "; XFAIL: *\n; RUN: echo new > %t && diff %S/x %t\n"),
        ("not.ll", "; RUN: cp %S/x %t && not diff %S/x %t\n"),
        ("no-output.ll", "; RUN: diff %S/x %t.missing\n"),
        ("itself.ll", "; RUN: echo new > %t && diff %s %t\n"),
        ("unended.ll", &unended),
        ("scripted.ll", &scripted),
        (
            "miscompile.ll",
            "; RUN: opt -S -passes=dce < %s > %t\n; RUN: diff %S/x %t\n\
             define i8 @f(i8 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r\n}\n",
        ),
        ("wrong", "#!/bin/sh\nsed 's/= add i8/= add nsw i8/'\n"),
        ("x", "x\n"),
        ("y", "y\n"),
    ];
    let sandbox = Sandbox::with(&files);
    sandbox.run("--update-tests --opt ./wrong .").exits(1).says("not updated: cannot tell which").says("MISCOMPILE");
    files.iter().for_each(|(name, contents)| assert_eq!(sandbox.read(name), *contents));
}
