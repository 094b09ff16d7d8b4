//! The JUnit report (`--xunit-xml-output`), element for element as lit writes it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use super::Format;
use crate::record::{Code, MISSING_FEATURES, Record};

#[derive(Default)]
pub struct JunitReport {
    suites: BTreeMap<String, Vec<Case>>,
}

struct Case {
    path: String,
    seconds: f64,
    ending: Ending,
}

enum Ending {
    Passed,
    Failed(String),
    Skipped(String),
}

impl Format for JunitReport {
    fn add(&mut self, record: &Record) -> io::Result<()> {
        let ending = match record.code {
            code if code.is_failure() => Ending::Failed(record.output.clone()),
            Code::Excluded => Ending::Skipped("Test not selected (--filter, --max-tests)".to_owned()),
            Code::Skipped => Ending::Skipped("User interrupt".to_owned()),
            Code::Unsupported => Ending::Skipped(match record.output.strip_prefix(MISSING_FEATURES) {
                Some(features) => format!("Missing required feature(s): {features}"),
                None => "Unsupported configuration".to_owned(),
            }),
            _ => Ending::Passed,
        };
        let (suite, path) = record.suite_and_path();
        let case = Case { path: path.to_owned(), seconds: record.elapsed.unwrap_or_default(), ending };
        self.suites.entry(suite.replace('.', "-")).or_default().push(case);
        Ok(())
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<testsuites time="{:.2}">"#, elapsed.as_secs_f64())?;
        for (suite, cases) in &mut self.suites {
            cases.sort_by(|a, b| a.path.split('/').cmp(b.path.split('/')));
            let failures = cases.iter().filter(|case| matches!(case.ending, Ending::Failed(_))).count();
            let skipped = cases.iter().filter(|case| matches!(case.ending, Ending::Skipped(_))).count();
            let (name, tests, time) =
                (attribute(suite), cases.len(), cases.iter().map(|case| case.seconds).sum::<f64>());
            writeln!(
                out,
                r#"<testsuite name="{name}" tests="{tests}" failures="{failures}" skipped="{skipped}" time="{time:.2}">"#
            )?;
            cases.iter().try_for_each(|case| case.write(suite, out))?;
            writeln!(out, "</testsuite>")?;
        }
        writeln!(out, "</testsuites>")
    }
}

impl Case {
    fn write(&self, suite: &str, out: &mut dyn Write) -> io::Result<()> {
        let (folder, name) = self.path.rsplit_once('/').unwrap_or((suite, &self.path));
        let class = attribute(&format!("{suite}.{}", folder.replace('.', "_")));
        write!(out, r#"<testcase classname="{class}" name="{}" time="{:.2}""#, attribute(name), self.seconds)?;
        match &self.ending {
            Ending::Passed => writeln!(out, "/>"),
            Ending::Skipped(reason) => writeln!(out, ">\n  <skipped message=\"{}\"/>\n</testcase>", attribute(reason)),
            Ending::Failed(output) => {
                // Forbidden characters are dropped before `]]>` is escaped, since dropping one could form a new `]]>`.
                let text = output.replace(is_forbidden, "").replace("]]>", "]]]]><![CDATA[>");
                writeln!(out, ">\n  <failure><![CDATA[{text}]]></failure>\n</testcase>")
            }
        }
    }
}

/// Whether XML 1.0 has no way to hold the character.
fn is_forbidden(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

fn attribute(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars().filter(|&character| !is_forbidden(character)) {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\t' | '\n' | '\r' => escaped.push_str(&format!("&#{};", u32::from(character))),
            _ => escaped.push(character),
        }
    }
    escaped
}
