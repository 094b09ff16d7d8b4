//! Any text is refused, or prints as text that can be read again.
#![no_main]

use rir_ir::{ParseOptions, print, read};
use rir_tool::Cancel;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let read = |text: &[u8]| read(text, &ParseOptions::default(), &Cancel::new());
    if let Ok(module) = read(text) {
        let mut printed = Vec::new();
        print::module(&module, &mut printed);
        if let Err(error) = read(&printed) {
            panic!("{error}");
        }
    }
});
