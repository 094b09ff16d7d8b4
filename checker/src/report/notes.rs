//! What LLVM says of a directive's variables, in its messages and in its dump of the input.

use std::ops::Range;

use bstr::ByteSlice;

use super::Report;
use crate::matching::{Finding, Value};
use crate::text::offset_in;

/// A note, with its range in the input, for each value used and each variable captured.
pub fn variable_notes(report: &Report, finding: &Finding) -> Vec<(Range<usize>, String)> {
    let start = finding.range.start;
    let uses = finding.uses.iter().map(|(name, value)| {
        let value = match value {
            Value::Number(text) => format!("\"{text}\""),
            Value::String(text) if text.iter().all(|byte| matches!(byte, b' ' | b'!' | b'#'..=b'~')) => {
                format!("\"{}\"", text.as_bstr())
            }
            Value::String(text) => format!("\"{}\" (escaped value)", escaped(text)),
        };
        (start..start, format!("with \"{}\" equal to {value}", escaped(name)))
    });
    let captures = finding.captures.iter().map(|(name, text)| {
        let start = offset_in(&report.input.text, text);
        (start..start + text.len(), format!("captured var \"{}\"", name.as_bstr()))
    });
    uses.chain(captures).collect()
}

fn escaped(text: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\\' | b'"' => format!("\\{}", char::from(byte)),
        b'\t' => "\\t".to_owned(),
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.iter().map(escape).collect()
}
