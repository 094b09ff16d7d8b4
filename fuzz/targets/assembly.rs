//! Any assembly gets checks, or a refusal. The first line is `llc`'s triple.
#![no_main]

mod common;

libfuzzer_sys::fuzz_target!(|data: &str| {
    let (triple, rest) = data.split_once('\n').unwrap_or_default();
    common::update("a.ll", &format!("llc -mtriple={triple}"), rest);
});
