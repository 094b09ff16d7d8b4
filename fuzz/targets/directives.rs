//! Any check file gets a verdict and a lint report. The input follows the first NUL.
#![no_main]

use rir_checker::lint::{Use, Uses, lint, render};
use rir_checker::{FileCheck, Format, Options, Style};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (checks, input) = data.split_at(data.iter().position(|&byte| byte == 0).unwrap_or(data.len() / 2));
    let findings = lint(checks, &Uses { known: vec![Use::new(1, &Options::default())], complete: true });
    let [classic, rich] = [Format::Classic, Format::Rich].map(|format| {
        let style = Style { format, ..Style::default() };
        render("checks", checks, &findings, style);
        FileCheck::new(checks).style(style).run(input).is_ok()
    });
    assert_eq!(classic, rich);
});
