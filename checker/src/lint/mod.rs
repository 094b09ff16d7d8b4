//! Finds checks that FileCheck passes over in silence, and that therefore can never fail.
//!
//! `comment` gives the first word of each comment that is no working directive, and `spelling` sorts those words into
//! near misses, directives under a prefix that is not in use, and harmless text. `unused` decides which of the second
//! kind to report, and `prose` helps both to leave sentences alone. `lookalike`, `run_line` and `generated` each look
//! for one other kind of mistake.
//!
//! ```
//! use rir_checker::Options;
//! use rir_checker::lint::{Kind, Use, Uses, lint};
//!
//! let test = b"; RUN: opt -S %s | FileCheck %s\n; CHECK: define\n; CHECK-NOT ret void\n";
//! let uses = Uses { known: vec![Use::new(1, &Options::default())], complete: true };
//! let findings = lint(test, &uses);
//! assert_eq!((findings[0].line, findings[0].kind), (3, Kind::MissingColon));
//! ```

mod comment;
mod edit;
mod generated;
mod lookalike;
mod names;
mod prose;
mod run_line;
mod spelling;
mod strings;
mod unused;

use std::cell::LazyCell;
use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;

use self::edit::Replacement;
pub use self::edit::{Edit, apply_edits};
use self::spelling::Reading;
use crate::options::Options;
use crate::report::classic::{self, Level};
use crate::report::paint::Painter;
use crate::report::snippet::Snippet;
use crate::report::{Format, Style};
use crate::source::Source;
use crate::text::{Consume, is_word_byte, offset_in};

/// A comment with this, on the line before a finding, waives it. A kind may follow.
const WAIVER: &str = "rir-lint: allow";

/// One run of FileCheck that takes its directives from the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    /// The number of its RUN line.
    pub line: usize,
    /// Its check prefixes, with the default filled in.
    pub prefixes: Vec<String>,
    /// Its comment prefixes, with the defaults filled in.
    pub comment_prefixes: Vec<String>,
}

impl Use {
    /// The use on RUN line `line`, whose flags came to `options`.
    pub fn new(line: usize, options: &Options) -> Self {
        let owned = |names: Vec<&str>| names.into_iter().map(str::to_owned).collect();
        Self { line, prefixes: owned(options.check_prefixes()), comment_prefixes: owned(options.comment_prefixes()) }
    }
}

/// What the caller knows of how FileCheck is run on a test.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// The runs that it could make out.
    pub known: Vec<Use>,
    /// Whether those are all. If not, no prefix is reported as unused.
    pub complete: bool,
}

/// The kinds of finding. `Display` gives the name that a waiver uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `CHECK-NOT ret`
    MissingColon,
    /// `CHECK : ret`
    SpaceBeforeColon,
    /// `CHECk: ret`
    WrongCase,
    /// `CHEKC: ret`, `CHECK-NEXR: ret`, `CHECK_NEXT: ret`
    Typo,
    /// An en dash for the hyphen, a no-break space after the colon.
    Lookalike,
    /// `CHECK-DAG-SAME: ret`
    ImpossibleCombination,
    /// Directives under a prefix that no RUN line uses.
    UnusedPrefix,
    /// Directives in a file on which nothing runs FileCheck.
    NeverChecked,
    /// `RUN opt ...`
    MistypedRun,
    /// A RUN line that only a lone CR separates from the one before.
    HiddenRun,
    /// A function of a generated test that one RUN line does not check.
    UncheckedFunction,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MissingColon => "missing-colon",
            Self::SpaceBeforeColon => "space-before-colon",
            Self::WrongCase => "wrong-case",
            Self::Typo => "typo",
            Self::Lookalike => "lookalike",
            Self::ImpossibleCombination => "impossible-combination",
            Self::UnusedPrefix => "unused-prefix",
            Self::NeverChecked => "never-checked",
            Self::MistypedRun => "mistyped-run",
            Self::HiddenRun => "hidden-run",
            Self::UncheckedFunction => "unchecked-function",
        })
    }
}

/// A check that can never fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// From 1.
    pub line: usize,
    /// In bytes, from 1.
    pub column: usize,
    /// The bytes of the test that are at fault.
    pub span: Range<usize>,
    /// Which mistake it is.
    pub kind: Kind,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// The fix as a change to the text, if it is certain. See [`apply_edits`].
    pub edit: Option<Edit>,
}

/// A finding whose place is still a slice of the test.
struct Mistake<'a> {
    at: &'a [u8],
    kind: Kind,
    message: String,
    fix: String,
    edit: Option<Replacement<'a>>,
}

/// The findings in the text of a test, in order, less those that it waives.
pub fn lint(text: &[u8], uses: &Uses) -> Vec<Finding> {
    let names = names::Names::new(uses);
    let (mut mistakes, mut strangers) = (run_line::hidden(text), Vec::new());
    if !text.is_ascii() {
        mistakes.extend(comment::lines(text).filter_map(|line| lookalike::check(line.text, &names)));
    }
    // Some tests do keep their checks in a string, such as a docstring or the IR that a script parses.
    let plain_strings = LazyCell::new(|| {
        let has_checks = |string: &[u8]| comment::lines(string).any(|line| names.starts_directive(line.text));
        strings::spanning_lines(text).into_iter().filter(|span| !has_checks(&text[span.clone()])).collect::<Vec<_>>()
    });
    let is_in_string = |word: &[u8]| {
        let at = offset_in(text, word);
        plain_strings.get(plain_strings.partition_point(|span| span.end <= at)).is_some_and(|span| span.contains(&at))
    };
    for comment in comment::comments(text, &names).filter(|it| lookalike::check(it.text, &names).is_none()) {
        match run_line::check(&comment).map_or_else(|| names.read(&comment), Reading::Mistake) {
            Reading::Harmless => {}
            // With a colon or a suffix, a near miss is too like a directive to be anything else.
            Reading::Mistake(mistake) if comment.after_colon().is_some() || names.resembles(comment.word) => {
                mistakes.push(mistake);
            }
            Reading::Stranger(stranger) if comment.word.starts_with(b"CHECK") => strangers.push(stranger),
            _ if is_in_string(comment.word) => {}
            Reading::Mistake(mistake) => mistakes.push(mistake),
            Reading::Stranger(stranger) => strangers.push(stranger),
        }
    }
    if uses.complete {
        mistakes.extend(unused::check(text, &strangers, uses));
    }
    mistakes.extend(generated::check(text, uses));
    if mistakes.is_empty() {
        return Vec::new();
    }
    let source = Source::new("", text.to_vec());
    let span_of = |part: &[u8]| offset_in(text, part)..offset_in(text, part) + part.len();
    let place = |Mistake { at, kind, message, fix, edit }| {
        let span = span_of(at);
        let (line, column) = (source.line_of(span.start), source.column_of(span.start));
        let edit = edit.map(|(old, text)| Edit { span: span_of(old), text });
        Finding { line, column, span, kind, message, fix, edit }
    };
    let mut findings: Vec<_> = mistakes.into_iter().map(place).filter(|finding| !is_waived(&source, finding)).collect();
    findings.sort_by_key(|finding| finding.span.start);
    findings
}

fn is_waived(source: &Source, finding: &Finding) -> bool {
    let above = &source.text[source.start_of_line(finding.line - 1)..source.start_of_line(finding.line)];
    above.split_once_str(WAIVER).is_some_and(|(_, mut rest)| {
        rest.skip_blanks();
        let kind = rest.take_while(is_word_byte);
        kind.is_empty() || kind == finding.kind.to_string().as_bytes()
    })
}

/// Renders the findings that [`lint`] gave for `text`, the contents of the file `name`.
pub fn render(name: &str, text: &[u8], findings: &[Finding], style: Style) -> String {
    let source = Source::new(name, text.to_vec());
    let mut rendered = Vec::new();
    let mut painter = Painter::new(&mut rendered, style.color);
    let out = &mut painter;
    for Finding { span, kind, message, fix, .. } in findings {
        let message = format!("{message} [{kind}]");
        match style.format {
            Format::Classic => {
                classic::message(out, &source, span.clone(), Level::Error, &message);
                classic::heading(out, &source, span.start, Level::Note, fix);
            }
            Format::Rich => out.plain(Snippet::error(message, &source, span.clone(), fix).render(style)),
        }
    }
    drop(painter);
    String::from_utf8_lossy(&rendered).into_owned()
}
