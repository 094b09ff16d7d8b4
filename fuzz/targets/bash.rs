//! Any script is left to bash, or is read as the subset; and a word that the subset takes reads back from its quoted form.
#![no_main]

use rir_shell::syntax::{Dialect, parse_as};
use rir_shell::{Environment, Line, obstacle, quote};

libfuzzer_sys::fuzz_target!(|script: &str| {
    let env: Environment = [("PATH", "/bin")].into_iter().collect();
    let lines: Vec<Line> = (1..).zip(script.lines()).map(|(number, text)| Line { number, text }).collect();
    let _obstacle = obstacle(&lines, &env);
    let list = match parse_as(Dialect::Bash, script) {
        Ok(list) => list,
        Err(error) => return assert!(error.offset <= script.len()),
    };
    for word in list.pipelines().flat_map(|pipeline| &pipeline.commands).flat_map(|command| &command.words) {
        assert!(script.get(word.span.clone()).is_some());
        let again = parse_as(Dialect::Bash, &format!("echo {}", quote(&word.text))).expect("a quoted word parses");
        assert_eq!(again.first.commands[0].words[1].text, word.text);
    }
});
