//! Any expression, the first line, is refused or matched against the rest.
#![no_main]

use rir_checker::{FileCheck, Style};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (regex, input) = data.split_at(data.iter().position(|&byte| byte == b'\n').unwrap_or(data.len()));
    for checks in [[b"CHECK: {{", regex, b"}}"], [b"CHECK: [[X:", regex, b"]]{{.*}}[[X]]"]] {
        let _verdict = FileCheck::new(checks.concat()).style(Style::default()).run(input);
    }
});
