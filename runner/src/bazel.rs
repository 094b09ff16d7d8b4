//! Bazel's test protocol: what the environment of a test action says about shards, files and filters.

use std::env;
use std::fs::File;
use std::path::PathBuf;

use crate::error::{Error, Result};

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Whether this is a test action, which keeps nothing from one run to the next.
pub fn is_active() -> bool {
    variable("TEST_TMPDIR").is_some()
}

/// The folder for temporary files, in or outside Bazel.
pub fn temp_folder() -> PathBuf {
    variable("TEST_TMPDIR").and_then(|folder| std::path::absolute(folder).ok()).unwrap_or_else(env::temp_dir)
}

pub fn junit_file() -> Option<PathBuf> {
    variable("XML_OUTPUT_FILE")
}

/// The value of `--test_filter`.
pub fn filter() -> Option<String> {
    env::var("TESTBRIDGE_TEST_ONLY").ok().filter(|text| !text.is_empty())
}

/// This shard's number, from 1, and the number of shards. Also creates the file by which Bazel knows that we shard.
pub fn accept_shard() -> Result<Option<(usize, usize)>> {
    let Some(total) = variable("TEST_TOTAL_SHARDS").filter(|total| total.as_os_str() != "0") else { return Ok(None) };
    let number = |text: PathBuf| text.to_str()?.parse::<usize>().ok();
    let shard = variable("TEST_SHARD_INDEX").and_then(number).zip(number(total)).filter(|(index, total)| index < total);
    let (index, total) =
        shard.ok_or_else(|| Error::new("TEST_SHARD_INDEX must be a number from 0 and below TEST_TOTAL_SHARDS"))?;
    if let Some(status) = variable("TEST_SHARD_STATUS_FILE") {
        File::create(&status).map_err(Error::io("create", &status))?;
    }
    Ok(Some((index + 1, total)))
}
