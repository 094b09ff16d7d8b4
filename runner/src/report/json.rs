//! The JSON report (`-o`): lit's format, with the further fields of [`Record`].

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Event, Format};
use crate::bazel;
use crate::error::{Error, Result};
use crate::record::Record;
use crate::schedule::Shard;

/// Goes up when a field changes its meaning or goes away, not when one is added.
pub const FORMAT_VERSION: u32 = 1;
/// The lit whose formats we write.
pub(super) const LIT_VERSION: [u32; 3] = [22, 1, 0];

/// A report as read back. One that lit wrote has `rir_format` 0.
#[derive(Debug, Deserialize)]
pub struct SavedReport {
    #[serde(default)]
    pub rir_format: u32,
    pub elapsed: f64,
    pub shard: Option<Shard>,
    pub tests: Vec<Record>,
}

impl SavedReport {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&fs::read(path).map_err(Error::io("read", path))?, path)
    }

    /// `path` is for messages.
    pub(crate) fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let report: Self = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
            .map_err(|cause| Error::new(format!("{} is not a JSON report: {cause}", path.display())))?;
        if report.rir_format > FORMAT_VERSION {
            return Err(Error::new(format!("{} was written by a newer rir-lit", path.display())));
        }
        Ok(report)
    }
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
    shard: Option<Shard>,
}

impl JsonReport {
    /// The report of `shard`, or else of a whole run.
    pub fn of(shard: Option<Shard>) -> Self {
        Self { tests: SpooledArray::default(), shard }
    }
}

impl Format for JsonReport {
    fn observe(&mut self, event: Event<'_>) {
        if let (Some(shard), Event::Finished { test, .. }) = (&mut self.shard, event) {
            shard.unlisted.push(test.name());
        }
    }

    fn add(&mut self, record: &Record) -> io::Result<()> {
        if !record.code.had_turn() {
            return Ok(());
        }
        if let Some(shard) = &mut self.shard {
            shard.unlisted.pop_if(|name| *name == record.name);
        }
        record.micro.iter().chain([record]).try_for_each(|record| self.tests.push(record))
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
