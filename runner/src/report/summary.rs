//! lit's closing summary: the names of the tests that failed, and a count for each result.

use std::collections::BTreeMap;
use std::time::Duration;

use super::terminal::paint;
use super::usage::UsageTable;
use super::{Event, Reporter, histogram, print};
use crate::error::Result;
use crate::files;
use crate::record::Code;

#[derive(Clone, Debug, Default)]
pub struct SummaryOptions {
    /// The results whose tests are listed, besides failures.
    pub listed: Vec<Code>,
    /// Leave out the time, and the counts of what did not fail.
    pub terse: bool,
    /// List files in place of test names.
    pub relative_paths: bool,
    /// Show this many of the slowest tests, a histogram of times, and where the time went.
    pub slowest: Option<usize>,
    pub color: bool,
}

pub struct Summary {
    options: SummaryOptions,
    groups: BTreeMap<Code, Group>,
    times: Vec<(f64, String)>,
    usage: UsageTable,
}

#[derive(Default)]
struct Group {
    count: usize,
    names: Vec<String>,
}

impl Summary {
    pub fn new(options: SummaryOptions) -> Self {
        Self { options, groups: BTreeMap::new(), times: Vec::new(), usage: UsageTable::default() }
    }

    /// Counts tests that get no record of their own: those of other shards.
    pub fn count_excluded(&mut self, count: usize) {
        if count > 0 {
            self.groups.entry(Code::Excluded).or_default().count += count;
        }
    }

    fn lists(&mut self) -> String {
        let mut text = String::new();
        for (code, group) in self.groups.iter_mut().filter(|(_, group)| !group.names.is_empty()) {
            group.names.sort();
            text += &format!("{}\n{} Tests ({}):\n", "*".repeat(20), code.label(), group.names.len());
            text.extend(group.names.iter().flat_map(|name| ["  ", name, "\n"]));
            text.push('\n');
        }
        text
    }

    fn counts(&self) -> String {
        let total: usize = self.groups.values().map(|group| group.count).sum();
        let shown = || self.groups.iter().filter(|(code, _)| code.is_failure() || !self.options.terse);
        let label_width = shown().map(|(code, _)| code.label().len()).max().unwrap_or(0);
        let count_width = shown().map(|(_, group)| group.count.to_string().len()).max().unwrap_or(0);
        let rows = shown().map(|(&code, &Group { count, .. })| {
            let label = paint(code, &format!("{:label_width$}", code.label()), self.options.color);
            format!("  {label}: {count:count_width$} ({:.2}%)\n", 100.0 * count as f64 / total as f64)
        });
        format!("\nTotal Discovered Tests: {total}\n{}", rows.collect::<String>())
    }
}

impl Reporter for Summary {
    fn event(&mut self, event: Event<'_>) {
        if let (Event::Finished { record, .. }, Some(_)) = (event, self.options.slowest) {
            self.usage.add(&record.usage);
        }
        let Event::Recorded(record) = event else { return };
        let group = self.groups.entry(record.code).or_default();
        group.count += 1;
        if record.code.is_failure() || self.options.listed.contains(&record.code) {
            let path = || files::shortened(&record.file).display().to_string();
            group.names.push(if self.options.relative_paths { path() } else { record.name.clone() });
        }
        if let Some(seconds) = record.elapsed.filter(|&seconds| self.options.slowest.is_some() && seconds > 0.0) {
            self.times.push((seconds, record.name.clone()));
        }
    }

    fn finish(&mut self, elapsed: Duration) -> Result<()> {
        let time =
            if self.options.terse { String::new() } else { format!("\nTesting Time: {:.2}s\n", elapsed.as_secs_f64()) };
        let histogram = histogram::render(&mut self.times, self.options.slowest.unwrap_or(0));
        print(&[histogram, self.usage.render(), self.lists(), time, self.counts()].concat());
        Ok(())
    }
}
