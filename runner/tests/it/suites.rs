//! The project's own `suites/`.

use crate::sandbox::{Llvm, Run, Sandbox, in_repository};

#[test]
fn pass_on_the_bundled_optimizer() {
    let sandbox = Sandbox::with(&[]);
    Run::of(sandbox.command("-s").arg(in_repository("../suites"))).exits(0).says("opt: bundled").says("Passed");
}

#[test]
fn have_the_checks_that_an_update_writes() {
    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command("update --check --update-only --no-validate");
    Run::of(command.arg(in_repository("../suites"))).exits(0).says(" unchanged");
}

#[test]
#[ignore = "needs LLVM 22"]
fn pass_on_llvms_optimizer() {
    let llvm = Llvm::installed();
    let sandbox = Sandbox::with(&[]);
    Run::of(sandbox.command("-s --opt").arg(llvm.bin.join("opt")).arg(in_repository("../suites")))
        .exits(0)
        .says("Passed");
}

#[test]
fn the_starter_suite_passes_and_is_never_overwritten() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("init new").exits(0);
    sandbox.run("new").exits(0).gives(&[("first.ll", "PASS")]);
    sandbox.write("new/lit.yaml", "name: mine\n");
    sandbox.run("init new").exits(2).says("exists already");
    assert_eq!(sandbox.read("new/lit.yaml"), "name: mine\n");
}
