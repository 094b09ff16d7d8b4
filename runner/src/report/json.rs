//! The JSON report (`-o`): lit's format, with the further fields of [`Record`].

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Format;
use crate::error::{Error, Result};
use crate::record::Record;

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
    pub tests: Vec<Record>,
}

impl SavedReport {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        let report: Self = serde_json::from_slice(&bytes)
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
            none => none.insert(BufWriter::with_capacity(1 << 16, tempfile::tempfile()?)),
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

#[derive(Default)]
pub struct JsonReport {
    tests: SpooledArray,
}

impl Format for JsonReport {
    fn add(&mut self, record: &Record) -> io::Result<()> {
        if !record.code.had_turn() {
            return Ok(());
        }
        record.micro.iter().chain([record]).try_for_each(|record| self.tests.push(record))
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        let header = serde_json::json!({
            "__version__": LIT_VERSION,
            "rir_format": FORMAT_VERSION,
            "elapsed": elapsed.as_secs_f64(),
        });
        self.tests.write_object(&header, "tests", out)
    }
}
