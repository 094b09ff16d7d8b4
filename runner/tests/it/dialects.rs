//! `rir-lit update` on tests that are not IR, where new checks can change what the tool does.

use crate::sandbox::{Llvm, Sandbox};

const CONFIG: (&str, &str) = ("lit.yaml", "suffixes: [.toy]");

#[test]
fn a_snapshot_follows_the_line_numbers_that_it_moves() {
    let sandbox = Sandbox::with(&[CONFIG, ("a.toy", "-- RUN: grep -n ^main %s | FileCheck %s\nmain = 1\n")]);
    sandbox.run("update .").exits(0);
    assert!(sandbox.read("a.toy").contains("{{^}}3:main = 1{{$}}"));
    sandbox.run(".").exits(0);
    sandbox.run("update --check --update-only .").exits(0).says("1 unchanged");
    sandbox.write("a.toy", sandbox.read("a.toy").replacen("main = 1", "main = 2", 1));
    sandbox.run("update --check --update-only .").exits(1).says("stale: a.toy");
}

#[test]
fn hand_written_checks_become_a_snapshot_only_on_request() {
    let sandbox = Sandbox::with(&[CONFIG, ("a.toy", "# RUN: echo new | FileCheck %s\n# CHECK: old\n")]);
    sandbox.run("update a.toy").exits(1).says("--repair mends them");
    sandbox.run("update --dialect text a.toy").exits(0).says("replaced 1 hand-written");
    sandbox.write("a.toy", "# RUN: echo new | FileCheck %s --implicit-check-not=old\n");
    sandbox.run("update .").exits(0).says("1 skipped");
}

#[test]
fn checks_that_do_not_hold_once_they_are_written_are_taken_back() {
    let cases = [
        ("# RUN: sh -c 'echo $$' | FileCheck %s\n", "its output changes every time"),
        ("# RUN: head -1 %s | cut -c1-6 | FileCheck %s\n", "does not take them for comments"),
        ("# RUN: not grep -q 'NOT[E]' %s && echo a | FileCheck %s\n", "with the new checks in the file"),
        (
            "# RUN: echo a | FileCheck %s\n# RUN: grep -n ^code %s | grep ^3:\ncode\n",
            "a.toy:2: this RUN line gives no checks",
        ),
    ];
    for (test, reason) in cases {
        let sandbox = Sandbox::with(&[CONFIG, ("a.toy", test)]);
        sandbox.run("update a.toy").exits(1).says(reason);
        assert_eq!(sandbox.read("a.toy"), test);
    }
}

#[test]
fn a_run_line_that_failed_before_does_not_hold_up_an_update() {
    let sandbox = Sandbox::with(&[CONFIG, ("a.toy", "# RUN: echo a | FileCheck %s\n# RUN: absent-tool\n")]);
    sandbox.run("update a.toy").exits(0);
    assert!(sandbox.read("a.toy").contains("{{^}}a{{$}}"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn fresh_checks_hold_for_the_real_tools() {
    let function = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 77\n  ret i32 %y\n}\n";
    let triples = "x86_64 i686-apple-darwin x86_64-windows aarch64 arm64-apple-ios armv7 thumbv7-apple-ios riscv64 \
                   loongarch64 mips powerpc64le powerpc-ibm-aix s390x sparc hexagon wasm32 nvptx64 amdgcn bpf avr msp430";
    let llc = |flags: String| format!("; RUN: llc {flags} < %s | FileCheck %s\n{function}");
    let mut tests: Vec<_> = triples.split(' ').map(|it| (format!("{it}.ll"), llc(format!("-mtriple={it}")))).collect();
    tests.push(("mir.ll".into(), llc("-mtriple=aarch64 -stop-after=finalize-isel".into())));
    tests.push((
        "a.s".into(),
        "# RUN: llvm-mca -mtriple=x86_64 -mcpu=znver2 %s | FileCheck %s\nimul $77, %eax\n".into(),
    ));
    let config = format!("suffixes: [.ll, .s]\npath: ['{}']\n", Llvm::installed().bin.display());
    let sandbox = Sandbox::with(&[("lit.yaml", &config)]);
    tests.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox.run("update .").exits(0).says(&format!("{} updated", tests.len()));
    sandbox.run(".").exits(0);
    sandbox.run("update --check .").exits(0);
    for (name, _) in &tests {
        sandbox.write(name, sandbox.read(name).replace("%x, 77\n", "%x, 1234567\n").replace("\nimul $77", "\nadd $7"));
        sandbox.run(name).exits(1);
    }
}
