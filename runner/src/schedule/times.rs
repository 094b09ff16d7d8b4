//! Reading the file of `--shard-times`.

use std::path::Path;

use super::history::parse_line;
use crate::error::{Error, Result};
use crate::files;
use crate::report::json::SavedReport;
use crate::shard::Times;

/// Reads a JSON report, or lines of `SECONDS NAME` as in lit's `.lit_test_times.txt`.
pub(super) fn read(path: &Path) -> Result<Times> {
    let bytes = files::read(path).map_err(Error::io("read", path))?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') {
        let tests = SavedReport::parse(text.as_bytes(), path)?.tests.into_iter();
        return Ok(Times(tests.filter_map(|test| Some((test.name, test.elapsed?))).collect()));
    }
    let entry = |(line, number): (&str, usize)| {
        parse_line(line).ok_or_else(|| Error::new(format!("{}:{number}: expected `SECONDS NAME`", path.display())))
    };
    text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).map(entry).collect::<Result<_>>().map(Times)
}
