//! Any line is refused with a place in it, or parses; and any quoted word reads back as itself.
#![no_main]

libfuzzer_sys::fuzz_target!(|line: &str| {
    if let Err(error) = rir_shell::parse(line) {
        assert!(error.offset <= line.len());
    }
    let list = rir_shell::parse(&format!("echo {}", rir_shell::quote(line))).expect("a quoted word parses");
    assert_eq!(list.first.commands[0].words[1].text, line);
});
