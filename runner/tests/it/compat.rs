//! The suites in `lit-compat/`, under rir-lit and under LLVM's lit.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use crate::sandbox::{Llvm, Run, Sandbox, in_repository};

fn suite(name: &str) -> PathBuf {
    in_repository("tests/lit-compat").join(name)
}

/// Checks that each test ended as its folder says, and returns the results.
fn results(command: &mut Command) -> BTreeMap<String, String> {
    let run = Run::of(command);
    assert!(run.results().len() > 5, "{}{}", run.stdout, run.stderr);
    for (path, code) in run.results() {
        assert_eq!(code.to_lowercase(), path.split('/').next().unwrap(), "{path}\n{}", run.stdout);
    }
    run.results().into_iter().map(|(path, code)| (path.to_owned(), code.to_owned())).collect()
}

fn compare(llvm: &Llvm, lit: PathBuf, our_flags: &[PathBuf], tests: &str) {
    let [theirs, ours] = [(lit, &[][..]), (env!("CARGO_BIN_EXE_rir-lit").into(), our_flags)].map(|(program, flags)| {
        let sandbox = Sandbox::with(&[]);
        let params = [format!("-Dtools={}", llvm.bin.display()), format!("-Dout={}", sandbox.outside("out").display())];
        let mut command = sandbox.isolated(program);
        results(command.env("LIT_PACKAGE", &llvm.lit_package).arg("-vj2").args(params).args(flags).arg(suite(tests)))
    });
    assert_eq!(ours, theirs);
}

fn compare_with_plain_lit(tests: &str) {
    let llvm = Llvm::installed();
    compare(&llvm, llvm.bin.join("lit"), &["--lit".into(), llvm.bin.join("lit")], tests);
}

#[test]
fn scripts_in_a_native_suite() {
    let sandbox = Sandbox::with(&[]);
    assert!(results(sandbox.command("--config-prefix native").arg(suite("scripts"))).len() > 40);
}

#[test]
#[ignore = "needs LLVM 22"]
fn scripts() {
    compare_with_plain_lit("scripts");
}

#[test]
#[ignore = "needs LLVM 22"]
fn shell() {
    compare_with_plain_lit("shell");
    compare_with_plain_lit("shell-errors");
}

#[test]
#[ignore = "needs LLVM 22"]
fn python_only_settings() {
    compare_with_plain_lit("python");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_build_by_source_paths() {
    let llvm = Llvm::installed();
    compare(&llvm, suite("llvm/build/bin/llvm-lit"), &["--build".into(), suite("llvm/build")], "llvm/source");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_build_by_its_site_config() {
    let llvm = Llvm::installed();
    compare(&llvm, suite("llvm/build/bin/llvm-lit"), &[], "llvm/build/test");
}
