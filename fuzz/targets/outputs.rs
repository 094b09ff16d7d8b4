//! Any output of the updater's other tools gets checks, or a refusal. The first byte chooses the tool.
#![no_main]

mod common;

const TOOLS: [(&str, &str); 7] = [
    ("a.ll", "opt -S"),
    ("a.ll", "opt -disable-output -passes=print<scalar-evolution>"),
    ("a.c", "clang -emit-llvm"),
    ("a.mir", "llc -run-pass=none"),
    ("a.s", "llvm-mca"),
    ("a.mlir", "mlir-opt"),
    ("a.test", "cat"),
];

libfuzzer_sys::fuzz_target!(|data: &str| {
    let Some((choice, rest)) = data.split_at_checked(1) else { return };
    let (name, command) = TOOLS[usize::from(choice.as_bytes()[0]) % TOOLS.len()];
    common::update(name, command, rest);
});
