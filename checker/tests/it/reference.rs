//! The fast matcher against one that follows the rule to the letter: the leftmost match, then the
//! longest, then for each element from left to right the longest that the rest allows.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{run, seeded};

#[derive(Clone, Debug)]
enum Regex {
    /// How it is written, and the bytes that it matches.
    Class(&'static str, &'static str),
    Choice(Vec<Vec<Regex>>),
    Repeat(Box<Regex>, char),
}

const CLASSES: [(&str, &str); 7] =
    [("a", "a"), ("a", "a"), ("b", "b"), (".", "abc;"), ("[ab]", "ab"), ("[^a]", "bc;"), ("[c[:space:]]", "c\n")];

impl fmt::Display for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(written, _) => f.write_str(written),
            Self::Choice(branches) => {
                let branch = |parts: &Vec<Self>| parts.iter().map(Self::to_string).collect::<String>();
                write!(f, "({})", branches.iter().map(branch).collect::<Vec<_>>().join("|"))
            }
            Self::Repeat(body, operator) => write!(f, "{body}{operator}"),
        }
    }
}

impl Regex {
    /// Where a match can end, given where it can start.
    fn ends(&self, text: &[u8], starts: &BTreeSet<usize>) -> BTreeSet<usize> {
        match self {
            Self::Class(_, members) => {
                let is_member = |at: &&usize| text.get(**at).is_some_and(|byte| members.as_bytes().contains(byte));
                starts.iter().filter(is_member).map(|at| at + 1).collect()
            }
            Self::Choice(branches) => branches.iter().flat_map(|parts| ends_of_all(parts, text, starts)).collect(),
            Self::Repeat(body, operator) => {
                let mut ends = body.ends(text, starts);
                while *operator != '?' && !body.ends(text, &ends).is_subset(&ends) {
                    ends.extend(body.ends(text, &ends));
                }
                if *operator == '+' { ends } else { &ends | starts }
            }
        }
    }
}

fn ends_of_all(parts: &[Regex], text: &[u8], starts: &BTreeSet<usize>) -> BTreeSet<usize> {
    parts.iter().fold(starts.clone(), |starts, part| part.ends(text, &starts))
}

/// The range that each element takes in the first match.
fn reference(elements: &[Regex], text: &[u8]) -> Option<Vec<Range<usize>>> {
    let ends = |parts: &[Regex], at: usize| ends_of_all(parts, text, &[at].into());
    let (mut at, end) = (0..=text.len()).find_map(|start| Some((start, *ends(elements, start).last()?)))?;
    let take = |index: usize| {
        let next = ends(&elements[index..=index], at)
            .into_iter()
            .rfind(|&at| ends(&elements[index + 1..], at).contains(&end))?;
        Some(std::mem::replace(&mut at, next)..next)
    };
    (0..elements.len()).map(take).collect()
}

fn element() -> impl Strategy<Value = Regex> {
    fn repeated(atom: impl Strategy<Value = Regex>) -> impl Strategy<Value = Regex> {
        (atom, select(&[' ', ' ', '*', '+', '?'][..]))
            .prop_map(|(atom, operator)| if operator == ' ' { atom } else { Regex::Repeat(Box::new(atom), operator) })
    }
    let class = || select(&CLASSES[..]).prop_map(|(written, members)| Regex::Class(written, members));
    repeated(class()).prop_recursive(2, 8, 2, move |inner| {
        // No branch is empty, since there LLVM's matches are not POSIX's.
        let branch = (vec(inner, 0..2), class()).prop_map(|(front, last)| [front, vec![last]].concat());
        repeated(vec(branch, 2..4).prop_map(Regex::Choice))
    })
}

/// Whether the tool captures what the reference does. With `warm_up`, it first has to give up on a
/// long line, which switches it to remembering what it has tried.
fn agrees(mut elements: Vec<Regex>, text: &str, warm_up: bool) -> Result<(), TestCaseError> {
    elements.push(Regex::Class("[;]", ";"));
    let pattern: String = elements.iter().enumerate().map(|(index, one)| format!("[[V{index}:{one}]]")).collect();
    let uses: String = (0..elements.len()).map(|index| format!("<[[V{index}]]>")).collect();
    let captured = reference(&elements, text.as_bytes());
    let shown: String = captured.iter().flatten().map(|range| format!("<{}>", &text[range.clone()])).collect();
    let (lead, long_line) = if warm_up { ("{{#*}}", "#".repeat(2100) + "\n") } else { ("", String::new()) };
    let checks = format!("CHECK: {lead}{pattern}\nCHECK-LABEL: =\nCHECK-SAME: {uses}{{{{$}}}}\n");
    let done = run(checks, format!("{long_line}{text}={shown}"), &["--dump-input=never"]);
    let first_failure = done.outcome.failures.first().map(|failure| failure.line);
    prop_assert_eq!(first_failure, captured.is_none().then_some(1), "{} on {:?}: {}", pattern, text, done.stderr);
    Ok(())
}

fn text() -> impl Strategy<Value = String> {
    vec(select(&['a', 'a', 'a', 'b', 'b', 'c', ';', '\n'][..]), 0..14)
        .prop_map(|letters| letters.into_iter().chain([';']).collect())
}

fn stays_on_its_line(elements: &[Regex]) -> bool {
    elements.iter().all(|element| !element.to_string().contains("space"))
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn captures_agree(elements in vec(element(), 1..5), text in text()) {
        agrees(elements, &text, false)?;
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn captures_agree_in_a_long_search(elements in vec(element(), 1..4), text in text()) {
        prop_assume!(stays_on_its_line(&elements));
        agrees(elements, &text, true)?;
    }
}
