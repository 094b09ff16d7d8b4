//! The report for LUCI's ResultDB (`--resultdb-output`).

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use base64::Engine;
use serde_json::json;

use super::Format;
use super::json::{LIT_VERSION, SpooledArray};
use crate::record::{Code, Record};

pub struct ResultDbReport {
    began: SystemTime,
    tests: SpooledArray,
}

impl ResultDbReport {
    /// A report of a run that begins now.
    pub fn beginning_now() -> Self {
        Self { began: SystemTime::now(), tests: SpooledArray::default() }
    }
}

impl Format for ResultDbReport {
    fn add(&mut self, record: &Record) -> io::Result<()> {
        let status = match record.code {
            Code::Excluded | Code::Skipped => return Ok(()),
            Code::Unsupported => "SKIP",
            Code::Pass | Code::FlakyPass | Code::Fixed | Code::XPass => "PASS",
            Code::Unresolved | Code::Timeout => "ABORT",
            _ => "FAIL",
        };
        let start = self.began + Duration::try_from_secs_f64(record.start).unwrap_or_default();
        let contents = base64::engine::general_purpose::STANDARD.encode(&record.output);
        self.tests.push(&json!({
            "testId": record.name,
            "status": status,
            "expected": !record.code.is_failure(),
            "start_time": humantime::format_rfc3339_micros(start).to_string(),
            "duration": format!("{:.9}s", record.elapsed.unwrap_or_default()),
            "summary_html": r#"<p><text-artifact artifact-id="artifact-content-in-request"></p>"#,
            "artifacts": {"artifact-content-in-request": {"contents": contents}},
        }))?;
        record.micro.iter().try_for_each(|micro| self.add(micro))
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        self.tests.write_object(&json!({"__version__": LIT_VERSION, "elapsed": elapsed.as_secs_f64()}), "tests", out)
    }
}
