//! The HTML report (`--html`): one page that holds its style, its script and the results as JSON.
//!
//! What tests are called and what they print is only ever data, which the script puts into text nodes.

use std::env;
use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::github::ends;
use super::json::{FORMAT_VERSION, SpooledArray};
use super::{Event, Format};
use crate::evidence::Evidence;
use crate::files;
use crate::record::{Change, Code, Place, Record};
use crate::validate::{FunctionResult, RunResult, Tally};

const PAGE: &str = include_str!("page.html");
/// Once the details of tests take this much, further failures, but for miscompiles, get their first place and no more.
const DETAIL_BUDGET: usize = 32 << 20;
const OUTPUT_BYTES: usize = 128 << 10;

#[derive(Default)]
pub struct HtmlReport {
    tools: String,
    tally: Tally,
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
    refuted: Vec<&'r FunctionResult>,
    /// What validation found in a test that has no log to say so.
    #[serde(skip_serializing_if = "String::is_empty")]
    verdicts: String,
}

impl HtmlReport {
    fn details<'r>(&mut self, record: &'r Record) -> io::Result<Details<'r>> {
        let shortened = |place: &Place| Place { file: files::shortened(&place.file).to_owned(), ..place.clone() };
        let mut details = Details { places: record.places.iter().map(shortened).collect(), ..Details::default() };
        if matches!(record.code, Code::Pass | Code::XFail) {
            details.verdicts = record.validation.iter().flat_map(RunResult::describe).collect::<Vec<_>>().join("\n");
            return Ok(details);
        }
        if self.detail_bytes > DETAIL_BUDGET && record.code.is_failure() && !record.is_miscompile() {
            details.places.truncate(1);
            details.output = "Left out to keep the page small.".to_owned();
            return Ok(details);
        }
        (details.output, details.evidence) = (ends(&record.output, OUTPUT_BYTES), record.evidence.as_deref());
        details.refuted = record.refuted().map(|(_, function)| function).collect();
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

    fn add_vanished(&mut self, record: &Record) -> io::Result<()> {
        let row: Row<'_> =
            (&record.name, "GONE", false, 0.0, None, 0, Some(Change::Vanished.label()), Details::default());
        self.rows.push(&row)
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        let page =
            PAGE.replace("{{style}}", include_str!("style.css")).replace("{{script}}", include_str!("script.js"));
        let (head, tail) = page.split_once("{{data}}").unwrap_or_default();
        let header = json!({
            "rir_format": FORMAT_VERSION,
            "version": env!("CARGO_PKG_VERSION"),
            "elapsed": elapsed.as_secs_f64(),
            "tools": self.tools,
            "validated": (!self.tally.is_empty()).then(|| self.tally.to_string()),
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
