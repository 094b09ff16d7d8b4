//! The JSON report (`-o`): lit's format, with the further fields of [`Record`].

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::time::Duration;

use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::{Event, Format, LeftOut};
use crate::error::{Error, Result};
use crate::record::{CUSTOM_CODE, Code, Record};
use crate::shard::Shard;
use crate::{bazel, files};

/// Goes up when a field changes its meaning or goes away, not when one is added.
pub const FORMAT_VERSION: u32 = 1;
/// The lit whose formats we write.
pub(super) const LIT_VERSION: [u32; 3] = [22, 1, 0];

/// A report as read back.
#[derive(Debug)]
pub struct SavedReport {
    /// 0 if lit wrote it.
    pub rir_format: u32,
    pub elapsed: f64,
    pub shard: Option<SavedShard>,
    pub tests: Vec<Record>,
}

/// The text of a report, which may be lit's.
#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    rir_format: u32,
    elapsed: f64,
    shard: Option<SavedShard>,
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    /// A test format may define further codes, and lit writes them as they are.
    code: String,
    #[serde(flatten)]
    record: Record,
}

/// What the report of a shard tells `merge`, besides its entries.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedShard {
    #[serde(flatten)]
    pub shard: Shard,
    /// The tests that its filters left out.
    #[serde(default)]
    pub excluded: LeftOut,
    /// The names of the results that `--report-failures-only` left out.
    #[serde(default)]
    omitted: BTreeMap<Code, Vec<String>>,
}

impl SavedShard {
    pub fn new(shard: Shard, excluded: LeftOut) -> Self {
        Self { shard, excluded, omitted: BTreeMap::new() }
    }

    pub fn omitted_records(&self) -> impl Iterator<Item = Record> {
        let record = |code, name: &String| Record { name: name.clone(), code, ..Record::default() };
        self.omitted.iter().flat_map(move |(&code, names)| names.iter().map(move |name| record(code, name)))
    }
}

impl SavedReport {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read(path).map_err(Error::io("read", path))?, path)
    }

    /// `path` is for messages.
    pub(crate) fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let refusal = |cause: String| Error::new(format!("{} is not a JSON report: {cause}", path.display()));
        let text = standard_json(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        let Document { rir_format, elapsed, shard, tests } =
            serde_json::from_slice(&text).map_err(|cause| refusal(cause.to_string()))?;
        if rir_format > FORMAT_VERSION {
            return Err(Error::new(format!("{} was written by a newer rir-lit", path.display())));
        }
        let record = |Entry { code, record }| match serde_json::from_value(code.as_str().into()) {
            Ok(code) => Ok(Record { code, ..record }),
            // An unknown code counts as a pass, so that as a baseline it excuses no failure.
            Err(_) if rir_format == 0 => {
                Ok(Record { code: Code::Pass, output: format!("{CUSTOM_CODE}{code}\n{}", record.output), ..record })
            }
            Err(_) => Err(refusal(format!("{} has the unknown code {code}", record.name))),
        };
        Ok(Self { rir_format, elapsed, shard, tests: tests.into_iter().map(record).collect::<Result<_>>()? })
    }
}

/// `text` without what Python writes although JSON lacks it: `NaN` and `Infinity` become null, and half of a
/// surrogate pair, which stands for a byte that was not UTF-8, becomes U+FFFD.
fn standard_json(text: &[u8]) -> Cow<'_, [u8]> {
    let regex = |pattern| Regex::new(pattern).expect("a valid regex");
    if !regex(r"NaN|Infinity|\\ud").is_match(text) {
        return Cow::Borrowed(text);
    }
    let escapes = regex(r"(?-u)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.");
    let mend = |escape: &Captures<'_>| if escape.get(1).is_some() { br"\ufffd".to_vec() } else { escape[0].to_vec() };
    regex(r#"(?-u)"(?:[^"\\]|\\.)*"|NaN|-?Infinity"#).replace_all(text, |token: &Captures<'_>| match &token[0] {
        string @ [b'"', ..] => escapes.replace_all(string, mend).into_owned(),
        _ => b"null".to_vec(),
    })
}

/// The items of a JSON array, kept in a temporary file so that a run's memory does not grow with its output.
#[derive(Default)]
pub(super) struct SpooledArray {
    items: Option<BufWriter<File>>,
}

impl SpooledArray {
    pub fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        let items = match &mut self.items {
            Some(items) => {
                items.write_all(b",\n")?;
                items
            }
            none => none.insert(BufWriter::with_capacity(1 << 16, tempfile::tempfile_in(bazel::temp_folder())?)),
        };
        Ok(serde_json::to_writer(items, item)?)
    }

    /// Writes an object with the members of `header`, and the array as its member `name`.
    pub fn write_object(&mut self, header: &serde_json::Value, name: &str, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(b"{\n")?;
        for (key, value) in header.as_object().into_iter().flatten() {
            writeln!(out, "\"{key}\": {value},")?;
        }
        writeln!(out, "\"{name}\": [")?;
        if let Some(items) = &mut self.items {
            items.rewind()?;
            io::copy(items.get_mut(), out)?;
        }
        out.write_all(b"\n]\n}\n")
    }
}

pub struct JsonReport {
    tests: SpooledArray,
    shard: Option<SavedShard>,
}

impl JsonReport {
    /// The report of `shard`, or else of a whole run.
    pub fn of(shard: Option<SavedShard>) -> Self {
        Self { tests: SpooledArray::default(), shard }
    }
}

impl Format for JsonReport {
    fn observe(&mut self, event: Event<'_>) {
        let Some(SavedShard { shard, .. }) = &mut self.shard else { return };
        match event {
            Event::Finished { test, .. } => shard.unlisted.push(test.name()),
            Event::Recorded(record) if record.code.had_turn() => drop(shard.unlisted.pop_if(|it| *it == record.name)),
            _ => {}
        }
    }

    fn add(&mut self, record: &Record) -> io::Result<()> {
        entries(record).try_for_each(|entry| self.tests.push(entry))
    }

    fn omit(&mut self, record: &Record) {
        if let Some(shard) = &mut self.shard {
            entries(record).for_each(|entry| shard.omitted.entry(entry.code).or_default().push(entry.name.clone()));
        }
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        let mut header = serde_json::json!({
            "__version__": LIT_VERSION,
            "rir_format": FORMAT_VERSION,
            "elapsed": elapsed.as_secs_f64(),
        });
        if let Some(shard) = &self.shard {
            header["shard"] = serde_json::to_value(shard)?;
        }
        self.tests.write_object(&header, "tests", out)
    }
}

/// The entries that a result has in the report.
fn entries(record: &Record) -> impl Iterator<Item = &Record> {
    record.micro.iter().chain([record]).filter(|_| record.code.had_turn())
}
