//! GitHub Actions: annotations on the failing lines, and a step summary.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Event, Reporter};
use crate::error::{Error, Result};
use crate::files;
use crate::log::{defused, is_github, print_verbatim};
use crate::record::{Change, Code, Place, Record, TO_REPRODUCE};

/// GitHub keeps this many errors of a step, and as many warnings. `ci/gate` shares them among its commands.
const MOST_ANNOTATIONS: usize = 10;
/// GitHub cuts a message at 4,096 characters and a title at 255. These leave room for the mark of a cut.
const MESSAGE_BYTES: usize = 4000;
const TITLE_BYTES: usize = 240;
/// How many problems the step summary lists.
const MOST_PROBLEMS: usize = 50;
/// With [`MOST_PROBLEMS`], this keeps the three commands of a gate below the 1 MiB that a step's summary may have.
const DETAIL_BYTES: usize = 4 << 10;
const LINE_BYTES: usize = 500;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct GitHubOptions {
    /// Under GitHub Actions, write no annotations and no step summary
    #[arg(long, help_heading = "Reports")]
    no_annotations: bool,
    /// Write the annotations to this file, for a script that prints those of several commands
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    annotations_to: Option<PathBuf>,
}

impl GitHubOptions {
    pub fn is_on(&self) -> bool {
        is_github() && !self.no_annotations
    }

    /// Annotates the first of `problems`, and adds a section with the heading `command: outcome` to the step summary.
    pub fn publish(&self, command: &str, outcome: &str, problems: &[Problem], left_out: usize) -> Result<()> {
        let first = |is_error| problems.iter().filter(move |it| it.is_error == is_error).take(MOST_ANNOTATIONS);
        let annotations: String = first(true).chain(first(false)).map(Problem::annotation).collect();
        match &self.annotations_to {
            Some(path) => fs::write(path, annotations).map_err(Error::io("write the annotations", path))?,
            None => print_verbatim(&annotations),
        }
        summarize(command, outcome, problems, left_out)
    }
}

/// Something that a change must put right.
pub struct Problem {
    /// A word or two, such as `FAIL`.
    pub kind: &'static str,
    /// The test or the file.
    pub subject: String,
    pub place: Place,
    /// The commands that reproduce or cure it, which are shown whole before the detail.
    pub advice: String,
    pub detail: String,
    pub is_error: bool,
}

impl Problem {
    /// An error in a file, outside a run of tests.
    pub fn in_file(kind: &'static str, place: Place, detail: &str) -> Self {
        let (subject, detail) = (in_workspace(&place.file), ends(detail, DETAIL_BYTES));
        Self { kind, subject, place, advice: String::new(), detail, is_error: true }
    }

    fn annotation(&self) -> String {
        let shown = |text: &str| visible(&defused(text));
        let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let Place { file, line, column, message } = &self.place;
        let mut place = String::new();
        if !file.as_os_str().is_empty() {
            let column = column.map(|column| format!("col={column},")).unwrap_or_default();
            place = format!("file={},line={line},{column}", property(&shown(&in_workspace(file))));
        }
        let level = if self.is_error { "error" } else { "warning" };
        let title = property(&ends(&shown(&format!("{}: {}", self.kind, self.subject)), TITLE_BYTES));
        // If the message is too long, the middle of the detail is cut first.
        let head = format!("{}\n{}\n", ends(&shown(message), LINE_BYTES), shown(&self.advice));
        let detail = ends(&shown(&self.detail), MESSAGE_BYTES.saturating_sub(head.len()));
        let text = ends(&head, MESSAGE_BYTES) + &detail;
        format!("::{level} {place}title={title}::{}\n", data(text.trim_end()))
    }

    /// One line of HTML, in which Markdown means nothing.
    fn summary(&self) -> String {
        let line = |text: &str| ends(&html(text), LINE_BYTES);
        let (kind, subject, message) = (self.kind, line(&self.subject), line(&self.place.message));
        let detail = ends(&html(&[&*self.detail, &self.advice].concat()), DETAIL_BYTES * 5 / 4);
        let head = format!("<b>{kind}</b> <code>{subject}</code> line {}: <code>{message}</code>", self.place.line);
        format!("<details><summary>{head}</summary><pre>{detail}</pre></details>\n\n")
    }
}

fn summarize(command: &str, outcome: &str, problems: &[Problem], left_out: usize) -> Result<()> {
    let shown = &problems[..problems.len().min(MOST_PROBLEMS)];
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return Ok(());
    };
    let mut text = format!("<h3>{command}: {}</h3>\n\n", html(outcome));
    text.extend(shown.iter().map(Problem::summary));
    match left_out + problems.len() - shown.len() {
        0 => {}
        more => text += &format!("The log has {more} more.\n\n"),
    }
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(Error::io("write the step summary", &path))
}

/// Publishes the failures of a run of tests.
#[derive(Default)]
pub struct GitHubReport {
    options: GitHubOptions,
    /// Whether a test that no longer runs is only worth a warning.
    allows_loss: bool,
    counts: BTreeMap<Code, usize>,
    changes: BTreeMap<Change, usize>,
    problems: Vec<Problem>,
    left_out: usize,
}

impl GitHubReport {
    pub fn new(options: GitHubOptions, allows_loss: bool) -> Self {
        Self { options, allows_loss, ..Self::default() }
    }

    fn add(&mut self, record: &Record) {
        record.change.into_iter().for_each(|change| *self.changes.entry(change).or_default() += 1);
        let whole = |message: &str| Place { file: record.file.clone(), line: 1, column: None, message: message.into() };
        let (kind, place, is_error) = match record.change {
            Some(change @ (Change::Disabled | Change::Vanished)) => {
                (change.label(), whole("this test passed in the baseline"), !self.allows_loss)
            }
            None | Some(Change::NewFailure) if record.code.is_failure() => {
                (record.word(), record.places.first().cloned().unwrap_or_else(|| whole(record.code.label())), true)
            }
            _ => return,
        };
        let (log, advice) = record.output.split_at(record.output.rfind(TO_REPRODUCE).unwrap_or(record.output.len()));
        let (detail, advice) = (ends(log, DETAIL_BYTES), ends(advice, DETAIL_BYTES));
        self.problems.push(Problem { kind, subject: record.name.clone(), place, advice, detail, is_error });
        // A miscompile must not be crowded out.
        let rank = |it: &Problem| (it.kind != "MISCOMPILE", !it.is_error);
        self.problems.sort_by(|a, b| (rank(a), &a.subject).cmp(&(rank(b), &b.subject)));
        self.left_out += self.problems.drain(self.problems.len().min(MOST_PROBLEMS)..).len();
    }
}

impl Reporter for GitHubReport {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Recorded(record) => {
                *self.counts.entry(record.code).or_default() += 1;
                self.add(record);
            }
            Event::Vanished(record) => self.add(record),
            _ => {}
        }
    }

    fn finish(&mut self, _elapsed: Duration) -> Result<()> {
        let counts = self.counts.iter().rev().map(|(code, count)| (count, code.label()));
        let counts = counts.chain(self.changes.iter().map(|(change, count)| (count, change.label())));
        let counts: Vec<String> = counts.map(|(count, label)| format!("{count} {}", label.to_lowercase())).collect();
        let outcome = if counts.is_empty() { "no tests".to_owned() } else { counts.join(", ") };
        self.options.publish("rir-lit", &outcome, &self.problems, self.left_out)
    }
}

/// GitHub finds a file by its path in the repository.
fn in_workspace(file: &Path) -> String {
    let root = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
    let inside = root.and_then(|root| file.strip_prefix(&root).or_else(|_| file.strip_prefix(files::real(&root))).ok());
    inside.unwrap_or_else(|| files::shortened(file)).display().to_string()
}

/// `text`, without its middle if it is longer than `most` bytes.
pub(super) fn ends(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    [&text[..head], " [...] ", &text[tail..]].concat()
}

/// Shows each control character but the tab and the line feed as its Unicode picture.
fn visible(text: &str) -> String {
    let picture = |character: char| match character {
        '\0'..='\x08' | '\x0b'..='\x1f' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(character),
        other => other,
    };
    text.chars().map(picture).collect()
}

fn html(text: &str) -> String {
    visible(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', "&#10;")
}
