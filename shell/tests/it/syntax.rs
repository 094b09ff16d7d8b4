//! The grammar.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rir_shell::syntax::{Connector, RedirectOperator};
use rir_shell::{parse, quote};

fn words(line: &str) -> Vec<String> {
    parse(line).unwrap().first.commands.remove(0).words.into_iter().map(|word| word.text).collect()
}

#[test]
fn quotes_and_escapes() {
    assert_eq!(words(r#"a 'b c' "d e" f\ g h'i'"j" ''"#), ["a", "b c", "d e", "f g", "hij", ""]);
    assert_eq!(words(r#"a '\n' "\n" "\"" "\\" "\$x" $y #z"#), ["a", r"\n", r"\n", "\"", r"\", "$x", "$y", "#z"]);
}

#[test]
fn a_leading_backslash_is_literal() {
    assert_eq!(words(r"a \b c\d"), ["a", r"\b", "cd"]);
}

#[test]
fn only_unquoted_wildcards_make_a_glob() {
    let list = parse(r"a *.ll '*' b\* 'c'? [d]").unwrap();
    let globs: Vec<bool> = list.first.commands[0].words.iter().map(|word| word.is_glob).collect();
    assert_eq!(globs, [false, true, false, false, true, false]);
}

#[test]
fn operators_need_no_spaces() {
    let list = parse("a<i 2>&1|b>>o&&c||d;e&f").unwrap();
    let redirects = list.first.commands.iter().flat_map(|command| &command.redirects);
    let redirects: Vec<_> = redirects.map(|it| (it.descriptor, it.operator, it.target.text.as_str())).collect();
    use RedirectOperator::{Append, Duplicate, Read};
    assert_eq!(redirects, [(None, Read, "i"), (Some(2), Duplicate, "1"), (None, Append, "o")]);
    let connectors: Vec<_> = list.rest.iter().map(|(connector, _)| *connector).collect();
    assert_eq!(connectors, [Connector::And, Connector::Or, Connector::Then, Connector::Background]);
}

#[test]
fn errors_point_at_their_cause() {
    let cases =
        [("a |", 3), ("| a", 0), ("a;", 2), ("a > | b", 4), ("a 'b", 2), ("a b\\", 3), ("> f a", 0), ("a b*'*'", 2)];
    for (line, offset) in cases {
        assert_eq!(parse(line).unwrap_err().offset, offset, "{line}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_line_parses_or_is_refused(line in r#"[ab2é \t|&;<>'"\\*?$]{0,24}"#) {
        match parse(&line) {
            Err(error) => prop_assert!(line.is_char_boundary(error.offset)),
            // The span of a word is enough to get the word back.
            Ok(list) => for word in list.pipelines().flat_map(|it| &it.commands).flat_map(|it| &it.words) {
                prop_assert_eq!(&words(&format!("x {}", &line[word.span.clone()]))[1], &word.text);
            }
        }
    }

    #[test]
    fn quoted_words_come_back_unchanged(given in prop::collection::vec(r#"[a2é \t\n|&;<>'"\\*?$]{0,8}"#, 0..5)) {
        let line: String = given.iter().map(|word| format!(" {}", quote(word))).collect();
        let list = parse(&format!("x{line}")).unwrap();
        prop_assert!(list.first.commands[0].words.iter().all(|word| !word.is_glob));
        prop_assert_eq!(&words(&format!("x{line}"))[1..], given);
    }
}
