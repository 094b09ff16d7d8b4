//! `lit.yaml`, `lit.local.yaml`, and discovery.

use std::fs;
use std::os::unix::fs::symlink;

use crate::sandbox::{FAILING, PASSING, Run, Sandbox};

#[test]
fn a_folder_or_a_file_needs_no_config() {
    let sandbox =
        Sandbox::with(&[("a.ll", PASSING), ("b/c.test", FAILING), ("Inputs/d.ll", FAILING), ("e.txt", PASSING)]);
    sandbox.run(".").exits(1).gives(&[("a.ll", "PASS"), ("b/c.test", "FAIL")]);
    sandbox.run("e.txt a.ll ./a.ll").exits(0).says("Total Discovered Tests: 2");
}

#[test]
fn finding_nothing_is_not_green() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING), ("empty/notes.md", "")]);
    sandbox.run("empty").exits(2).says("did not discover any tests");
    sandbox.run("a.ll typo.ll").exits(2).says("there is no file or folder").says("typo.ll");
}

#[test]
fn local_configs_build_on_their_parents() {
    let sandbox = Sandbox::with(&[
        (
            "lit.yaml",
            "name: top\nfeatures: [a]\nenvironment: {X: 1, Y: y}\nsubstitutions: {'%v': outer, '%w-long': long}\n",
        ),
        ("one.ll", "; RUN: test %v = outer\n; UNSUPPORTED: b\n"),
        (
            "in/lit.local.yaml",
            "suffixes: [.t]\nfeatures: [b]\nenvironment: {Y: ~}\nsubstitutions: {'%v': inner, '%w': '%v!'}\n",
        ),
        ("in/two.t", "; REQUIRES: a, b\n; RUN: sh -c 'test %v-%w-%w-long-$X-$Y = inner-inner!-long-1-'\n"),
        ("in/ignored.ll", FAILING),
    ]);
    sandbox.run(".").gives(&[("one.ll", "PASS"), ("in/two.t", "PASS")]);
    sandbox.run("in/two.t").says("PASS: top :: in/two.t");
}

#[test]
fn a_short_name_does_not_eat_a_longer_one() {
    let config = "substitutions: {'%cc': short, '%cc1': long}\n";
    Sandbox::with(&[("lit.yaml", config), ("a.ll", "; RUN: test %cc-%cc1 = short-long\n")]).run(".").exits(0);
}

#[test]
fn a_nested_suite_has_its_own_name_and_settings() {
    let files = [
        ("lit.yaml", "features: [a]\n"),
        ("in/lit.yaml", "name: inner\n"),
        ("in/a.ll", "; REQUIRES: !a\n; RUN: true\n"),
    ];
    Sandbox::with(&files).run(".").exits(0).says("PASS: inner :: a.ll");
}

#[test]
fn parameters_paths_and_tools() {
    let sandbox = Sandbox::with(&[
        (
            "lit.yaml",
            "params: {who: nobody}\npath: [bin]\ntools: {hi: '${here}/bin/greet'}\nenvironment: {WHO: '${who}'}\n",
        ),
        ("bin/greet", "#!/bin/sh\necho \"hello $WHO\"\n"),
        ("a.ll", "; RUN: greet | FileCheck %s\n; RUN: hi | FileCheck %s\n; CHECK: hello you\n"),
    ]);
    sandbox.run("-Dwho=you .").exits(0);
    sandbox.run(".").exits(1).says("hello nobody");
}

#[test]
fn only_chosen_variables_reach_a_test() {
    let sandbox =
        Sandbox::with(&[("lit.yaml", "pass_environment: [A]\n"), ("a.ll", "; RUN: sh -c 'test $A-$B = a-'\n")]);
    Run::of(sandbox.command(".").envs([("A", "a"), ("B", "b")])).exits(0);
}

#[test]
fn a_bad_config_is_pointed_at() {
    for (config, expected) in [
        ("name: x\nsufixes: [.ll]\n", ["lit.yaml:2:1", "did you mean `suffixes`?"]),
        ("# é\ntimeout: soon\n", ["lit.yaml:2:10", "invalid type"]),
        ("timeout: -1\n", ["lit.yaml:1:1", "0 or more seconds"]),
        ("tools:\n  llc: ./missing\n", ["lit.yaml:2:3", "there is no program"]),
        ("substitutions:\n  %a: b\n", ["lit.yaml:2:3", "needs quotes"]),
        ("environment: {A: a, A: b}\n", ["lit.yaml:1:", "given twice"]),
    ] {
        Sandbox::with(&[("lit.yaml", config), ("a.ll", PASSING)]).run(".").exits(2).says(expected[0]).says(expected[1]);
    }
}

#[test]
fn an_empty_config_or_one_from_windows_is_fine() {
    for config in ["", "# nothing\n", "\u{feff}name: x\r\ntimeout: 5\r\n"] {
        Sandbox::with(&[("lit.yaml", config), ("a.ll", PASSING)]).run(".").exits(0);
    }
}

#[test]
fn scratch_files_stay_out_of_the_sources_and_are_removed() {
    let sandbox = Sandbox::with(&[("a.ll", "; RUN: not test -e %t\n; RUN: echo x > %t\n; RUN: echo x > relative\n")]);
    sandbox.run(".").exits(0);
    sandbox.run(".").exits(0);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    assert_eq!(fs::read_dir(sandbox.outside("tmp")).unwrap().count(), 0);
    sandbox.run("--output-dir ../kept .").exits(0);
    assert!(sandbox.outside("kept/suite/Output/a.ll.tmp").exists());
}

#[test]
fn a_limit_on_parallelism_keeps_tests_apart() {
    let test = "; RUN: sh -c 'mkdir lock && sleep 0.05 && rmdir lock'\n";
    let sandbox = Sandbox::with(&[("lit.yaml", "parallelism: 1\n"), ("a.ll", test), ("b.ll", test), ("c.ll", test)]);
    sandbox.run("-j3 .").exits(0).says("Passed: 3");
}

#[test]
fn links_are_followed_and_a_broken_one_is_red() {
    let sandbox = Sandbox::with(&[("real/a.ll", PASSING)]);
    symlink("real", sandbox.path("linked")).unwrap();
    symlink("..", sandbox.path("real/loop")).unwrap();
    symlink("nowhere", sandbox.path("broken.ll")).unwrap();
    sandbox.run(".").gives(&[("real/a.ll", "PASS"), ("linked/a.ll", "PASS"), ("broken.ll", "UNRESOLVED")]);
}
