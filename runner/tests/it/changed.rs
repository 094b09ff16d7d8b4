//! `--changed`.

use std::fs;

use crate::sandbox::{PASSING, Run, Sandbox};

fn git(sandbox: &Sandbox, args: &str) {
    let mut command = sandbox.isolated("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(args.split(' '));
    Run::of(&mut command).exits(0);
}

fn committed_suite() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("README.md", ""),
        (".gitignore", "ignored.ll\n"),
        ("t/lit.yaml", ""),
        ("t/plain.ll", PASSING),
        ("t/reads.ll", "; RUN: cat %S/sub/../Inputs/data\n"),
        ("t/lists.ll", "; RUN: ls %S/Inputs/tree\n"),
        ("t/Inputs/data", "1"),
        ("t/Inputs/tree/one", ""),
        ("t/Inputs/tree/two", ""),
        ("t/sub/a b.ll", PASSING),
        ("t/sub/other.ll", PASSING),
        ("t/sub/Inputs/header.h", ""),
    ]);
    for args in ["init -q", "add .", "commit -qm first"] {
        git(&sandbox, args);
    }
    sandbox
}

#[test]
fn selects_the_tests_that_a_change_can_reach() {
    let sandbox = committed_suite();
    let below = &["sub/a b.ll", "sub/other.ll"][..];
    for (file, contents, expected) in [
        ("t/sub/a b.ll", Some("; RUN: true \n"), &["sub/a b.ll"][..]),
        ("t/new.ll", Some(PASSING), &["new.ll"]),
        ("t/ignored.ll", Some(PASSING), &["ignored.ll"]),
        ("t/Inputs/data", Some("2"), &["reads.ll"]),
        ("t/sub/lit.local.yaml", Some("timeout: 60\n"), below),
        ("t/sub/Inputs/header.h", Some("int x;"), below),
        ("t/Inputs/tree/two", None, &["lists.ll"]),
        ("t/plain.ll", None, &[]),
        ("README.md", Some("words"), &[]),
    ] {
        contents.map_or_else(|| fs::remove_file(sandbox.path(file)).unwrap(), |text| sandbox.write(file, text));
        assert_eq!(
            sandbox.run("--changed HEAD --allow-empty-runs -j1 --order lexical t").exits(0).order(),
            expected,
            "{file}"
        );
        git(&sandbox, "checkout -q .");
        git(&sandbox, "clean -qfx");
    }
    sandbox.write("t/plain.ll", "; RUN: false\n");
    git(&sandbox, "commit -qam second");
    sandbox.run("--changed HEAD~1 t").exits(1).gives(&[("plain.ll", "FAIL")]);
}

#[test]
fn a_selection_is_never_taken_for_the_suite() {
    let sandbox = committed_suite();
    sandbox.run("--changed HEAD t").exits(2).says("that changed since HEAD");
    for revision in ["absent", "--output=x"] {
        sandbox.run(&format!("--changed={revision} --allow-empty-runs t")).exits(2).says("has no revision");
    }
    sandbox.run("-o all.json t").exits(0);
    sandbox.write("t/plain.ll", "; RUN: true \n");
    sandbox.run("--changed HEAD --require-all t").exits(1).says("4 left out");
    sandbox.run("--changed HEAD --baseline all.json t").exits(0).says("Excluded: 4");
    fs::remove_dir_all(sandbox.path(".git")).unwrap();
    Run::of(sandbox.command("--changed HEAD t").env("GIT_CEILING_DIRECTORIES", sandbox.outside("")))
        .exits(2)
        .says("git failed");
}
