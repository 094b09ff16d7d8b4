//! The HTML report (`--html`): one page that holds its style, its script and the results as JSON.
//!
//! What tests are called and what they print is only ever data, which the script puts into text nodes.

use std::env;
use std::io::{self, Write};
use std::time::Duration;

use rir_validator::Verdict;
use serde::Serialize;
use serde_json::json;

use super::github::ends;
use super::json::{FORMAT_VERSION, SpooledArray};
use super::{Event, Format};
use crate::files;
use crate::record::{Change, Code, Evidence, FunctionResult, Place, Record, RunResult, Standing, TO_REPRODUCE, Tally};

const PAGE: &str = include_str!("page.html");
/// They share one scope, and the last starts the page.
const SCRIPTS: [&str; 5] = [
    include_str!("model.js"),
    include_str!("summary.js"),
    include_str!("detail.js"),
    include_str!("timeline.js"),
    include_str!("list.js"),
];
/// Once the details of tests take this many bytes, a further failure gets only its first message, unless it is a
/// miscompile.
const DETAIL_BUDGET: usize = 32 << 20;
const OUTPUT_BYTES: usize = 128 << 10;
const REASON_BYTES: usize = 400;

#[derive(Default)]
pub struct HtmlReport {
    tools: String,
    /// Of all tests. The page counts for itself unless it `omits_tests`.
    tally: Tally,
    omits_tests: bool,
    rows: SpooledArray,
    detail_bytes: usize,
}

/// Name, result, whether that is a failure, start, seconds, worker, change and details.
type Row<'r> = (&'r str, &'r str, bool, f64, Option<f64>, usize, Option<&'r str>, Details<'r>);

#[derive(Default, Serialize)]
struct Details<'r> {
    #[serde(skip_serializing_if = "String::is_empty")]
    output: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    places: Vec<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<&'r Evidence>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refuted: Vec<(usize, &'r FunctionResult)>,
    /// The command that runs a failure again.
    #[serde(skip_serializing_if = "Option::is_none")]
    reproduce: Option<&'r str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<OptRun<'r>>,
}

/// What validation found in one `opt` run.
#[derive(Serialize)]
struct OptRun<'r> {
    line: usize,
    passes: &'r str,
    proved: usize,
    unchanged: usize,
    /// Each of the other functions, with its verdict and the reason.
    others: Vec<(String, Standing, &'r str)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_validated: Option<&'r str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stale_waivers: &'r [String],
}

impl<'r> OptRun<'r> {
    fn of(run: &'r RunResult) -> Self {
        let others = run.functions.iter().filter(|it| it.verdict != Verdict::Proved);
        let brief = |reason: &'r str| &reason[..reason.floor_char_boundary(REASON_BYTES)];
        let others: Vec<_> = others.map(|it| (it.subject(), it.verdict, brief(&it.reason))).collect();
        Self {
            line: run.line,
            passes: &run.passes,
            proved: run.functions.len() - others.len(),
            unchanged: run.unchanged,
            others,
            not_validated: run.not_validated.as_deref(),
            stale_waivers: &run.stale_waivers,
        }
    }
}

impl HtmlReport {
    fn details<'r>(&mut self, record: &'r Record) -> io::Result<Details<'r>> {
        let shortened = |place: &Place| Place { file: files::shortened(&place.file).to_owned(), ..place.clone() };
        let mut details = Details { places: record.places.iter().map(shortened).collect(), ..Details::default() };
        details.runs = record.validation.iter().map(OptRun::of).collect();
        let closing = record.output.rsplit_once(TO_REPRODUCE).filter(|_| record.code.is_failure());
        details.reproduce = closing.and_then(|(_, commands)| commands.lines().next());
        if matches!(record.code, Code::Pass | Code::XFail) {
            return Ok(details);
        }
        if self.detail_bytes > DETAIL_BUDGET && record.code.is_failure() && !record.is_miscompile() {
            details.places.truncate(1);
            details.output = "Left out to keep the page small.".to_owned();
            return Ok(details);
        }
        (details.output, details.evidence) = (ends(&record.output, OUTPUT_BYTES), record.evidence.as_deref());
        details.refuted = record.refuted().collect();
        self.detail_bytes += serde_json::to_vec(&details)?.len();
        Ok(details)
    }
}

impl Format for HtmlReport {
    fn observe(&mut self, event: Event<'_>) {
        match event {
            Event::Started { tools, .. } => self.tools = without_current_folder(tools),
            Event::Recorded(record) => record.validation.iter().for_each(|run| self.tally.add(run)),
            _ => {}
        }
    }

    fn add(&mut self, record: &Record) -> io::Result<()> {
        if record.code == Code::Excluded {
            return Ok(());
        }
        let rounded = |seconds: f64| (seconds * 1e5).round() / 1e5;
        let (start, elapsed) = (rounded(record.start), record.elapsed.map(rounded));
        let (is_failure, change) = (record.code.is_failure(), record.change.map(Change::label));
        let details = self.details(record)?;
        let row: Row<'_> = (&record.name, record.word(), is_failure, start, elapsed, record.worker, change, details);
        self.rows.push(&row)
    }

    fn omit(&mut self, _record: &Record) {
        self.omits_tests = true;
    }

    fn add_vanished(&mut self, record: &Record) -> io::Result<()> {
        let row: Row<'_> =
            (&record.name, "GONE", false, 0.0, None, 0, Some(Change::Vanished.label()), Details::default());
        self.rows.push(&row)
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        let page = PAGE.replace("{{style}}", include_str!("style.css")).replace("{{script}}", &SCRIPTS.concat());
        let (head, tail) = page.split_once("{{data}}").unwrap_or_default();
        let header = json!({
            "rir_format": FORMAT_VERSION,
            "version": env!("CARGO_PKG_VERSION"),
            "elapsed": elapsed.as_secs_f64(),
            "tools": self.tools,
            "validated": (self.omits_tests && !self.tally.is_empty()).then(|| self.tally.to_string()),
        });
        out.write_all(head.as_bytes())?;
        self.rows.write_object(&header, "rows", &mut InScript(out))?;
        out.write_all(tail.as_bytes())
    }
}

/// A page is read on other machines, where this one's folders mean nothing.
fn without_current_folder(text: &str) -> String {
    env::current_dir().map_or(text.to_owned(), |here| text.replace(&format!(" {}/", here.display()), " "))
}

/// Writes JSON that cannot end its `<script>` element. A `<` occurs only in strings, where an escape means the same.
struct InScript<'w>(&'w mut dyn Write);

impl Write for InScript<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(&bstr::ByteSlice::replace(bytes, "<", "\\u003c")).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
