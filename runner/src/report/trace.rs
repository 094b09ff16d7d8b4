//! The time trace (`--time-trace-output`), for chrome://tracing and Perfetto: a row for each worker.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::json;

use super::Format;
use super::json::SpooledArray;
use crate::record::{Code, Record};

#[derive(Default)]
pub struct TimeTrace {
    events: SpooledArray,
}

impl Format for TimeTrace {
    fn add(&mut self, record: &Record) -> io::Result<()> {
        if !record.code.had_turn() || record.code == Code::Unsupported {
            return Ok(());
        }
        let microseconds = |seconds: f64| (seconds * 1e6) as u64;
        self.events.push(&json!({
            "name": record.name,
            "ph": "X",
            "pid": record.worker + 1,
            "tid": 1,
            "ts": microseconds(record.start),
            "dur": microseconds(record.elapsed.unwrap_or_default()),
        }))
    }

    fn write(&mut self, _elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        self.events.write_object(&json!({}), "traceEvents", out)
    }
}
