//! Whatever the files hold, the tool ends with a verdict that agrees with its failures.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use rir_checker::lint::{apply_edits, lint, render};
use rir_checker::{Format, Style};

use crate::{run, seeded};

const HEADS: &str = "CHECK:~CHECK:~CHECK-NEXT:~CHECK-SAME:~CHECK-NOT:~CHECK-DAG:~CHECK-LABEL:~CHECK-COUNT-2:";
const SOUND: &str =
    "a~b~ ~\t~é~{{.*}}~{{a|b*}}~{{(a*|b)}}~{{$}}~{{[[:space:]]}}~[[X:.]]~[[X]]~[[#N:]]~[[#M+1]]~[[@LINE]]";
const PATTERN: &str = "{{~}}~[[~]]~[[#~(~)~[~]~[:alpha:]~[.a.]~|~*~+~?~{2}~{1,~^~$~\\~\\1~.~-~,~:~%x~%.2d~#~==~@LINE~X~\
    add(~0x~1~a~ ";
const DIRECTIVE: &str = "CHECK~CHEKC~check~RUN~COM~-NEXT~-NOT~-EMPTY~-LABEL~-COUNT-~_DAG~{LITERAL}~{~}~:~-~; ~ ~\n~\n; ~\r~2~\
    a~%s~@f~define ~é~\u{feff}~\u{a0}~\u{2013}~rir-lint: allow";
const INPUT: &str = "a~a~b~ ~\t~\n~\n~\r~1~é~\0";
const FLAGS: [&str; 8] = [
    "-vv",
    "--color",
    "--dump-input=always",
    "--ignore-case",
    "--match-full-lines",
    "--strict-whitespace",
    "--enable-var-scope",
    "--implicit-check-not=1",
];

/// Up to `most` of the `~`-separated tokens, with now and then any byte.
fn soup(tokens: &'static str, most: usize) -> impl Strategy<Value = Vec<u8>> {
    let token = select(tokens.split('~').collect::<Vec<_>>()).prop_map(|token| token.as_bytes().to_vec());
    vec(prop_oneof![30 => token, 1 => vec(any::<u8>(), 1)], 0..=most).prop_map(|tokens| tokens.concat())
}

fn directives(tokens: &'static str, lines: usize) -> impl Strategy<Value = Vec<u8>> {
    let line = (select(HEADS.split('~').collect::<Vec<_>>()), soup(tokens, 5));
    vec(line.prop_map(|(head, body)| [head.as_bytes(), &body, b"\n"].concat()), 1..=lines).prop_map(|all| all.concat())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn both_renderings_report_the_same(
        checks in prop_oneof![directives(SOUND, 4), directives(PATTERN, 1), soup(DIRECTIVE, 10)],
        input in soup(INPUT, 16),
        flags in subsequence(&FLAGS[..], 0..4),
    ) {
        let [classic, rich] = ["--diagnostics=classic", "--diagnostics=rich"]
            .map(|format| run(&checks, &input, &[&flags[..], &[format, "-D#M=0", "--allow-empty"]].concat()));
        prop_assert_eq!((classic.outcome.code, &classic.outcome.failures), (rich.outcome.code, &rich.outcome.failures));
        prop_assert_eq!(classic.outcome.code == 0, classic.outcome.failures.is_empty());
        prop_assert_eq!(rich.outcome.code == 0, rich.stderr.is_empty());
    }

    #[test]
    fn lint_findings_lie_in_the_text(text in soup(DIRECTIVE, 20)) {
        let findings = lint(&text, &crate::lint::uses(&["CHECK", "CHECK"]));
        prop_assert!(findings.iter().all(|one| text.get(one.span.clone()).is_some_and(|word| !word.is_empty())));
        let letters = |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
        prop_assert_eq!(letters(&apply_edits(&text, &findings)), letters(&text));
        for format in [Format::Classic, Format::Rich] {
            let rendered = render("t", &text, &findings, Style { format, ..Style::default() });
            prop_assert_eq!(rendered.is_empty(), findings.is_empty());
        }
    }
}
