//! Suites that ask for bash: which scripts get a real one, and what the others gain.

use crate::python::PythonSuite;

const BASH: &str = "config.test_format.execute_external = True\n";

#[test]
#[ignore = "needs LLVM 22"]
fn a_plain_script_keeps_bashs_meaning_and_gets_the_rich_diagnostic() {
    let files = [
        ("meaning.ll", "; RUN: A=1 printenv A 1> %t && echo a >&2 && cd %S && test *.txt = b.txt\n"),
        ("b.txt", ""),
        ("fails.ll", "; RUN: true\n; RUN: echo one | FileCheck %s\n; CHECK: two\n"),
        ("needs-bash.ll", "; RUN: for word in a b; do echo $word; done > %t\n"),
    ];
    let suite = PythonSuite::with(BASH, &files);
    let results = [("meaning.ll", "PASS"), ("fails.ll", "FAIL"), ("needs-bash.ll", "PASS")];
    let run = suite.run("-v --time-tests .").gives(&results).says("FileCheck: built in");
    let run = run.says("× CHECK: expected string not found").says("fails.ll:3:10: error");
    run.says("Tests that needed bash: 1 of 3 (33.3%)\n    1 for a shell variable")
        .says("1 cold: not named with --warm");

    let run = suite.run(&format!("-v --time-tests --external bash --path {} .", suite.1.bin.display()));
    run.gives(&results).omits("×").says("3 for --external bash");
}

#[test]
#[ignore = "needs LLVM 22"]
fn opt_is_seen_wherever_a_plain_script_feeds_it() {
    let test =
        "; RUN: cat %s | env A=1 opt -S -passes=dce\ndefine i8 @f(i8 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r\n}\n";
    let suite = PythonSuite::with(BASH, &[("a.ll", test), ("wrong", "#!/bin/sh\nsed 's/= add i8/= add nsw i8/'\n")]);
    suite.run("--opt ./wrong --validate .").exits(1).says("dce broke @f");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_chosen_opt_is_also_the_one_that_another_program_starts() {
    let files = [("a.ll", "; RUN: timeout 60 opt\n"), ("bin/opt", "#!/bin/sh\n"), ("chosen", "#!/bin/sh\nexit 1\n")];
    let suite = PythonSuite::with(BASH, &files);
    suite.run("--path bin --time-tests .").exits(0).says("needed bash: 0");
    suite.run("--path bin --time-tests --opt ./chosen .").exits(1).says("1 for an opt that another program starts");
}

#[test]
#[ignore = "needs LLVM 22"]
fn another_shell_runs_its_own_scripts() {
    let files = [("a.ll", "; RUN: true\n"), ("zsh", "#!/bin/sh\nexit 1\n")];
    let suite = PythonSuite::with(&format!("{BASH}lit_config.bashPath = os.path.abspath('zsh')\n"), &files);
    suite.run("--time-tests .").exits(1).says("1 for a shell other than bash");
}
