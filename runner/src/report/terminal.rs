//! What is shown while tests run: lit's result lines, the output of tests, and a progress bar.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Event, Reporter, print};
use crate::error::Result;
use crate::record::{Code, Record};

/// For which tests something is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Detail {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

impl Detail {
    fn covers(self, record: &Record) -> bool {
        let was_retried = record.attempts.is_some() || record.code == Code::Fixed;
        self == Self::All
            || self >= Self::Failed && record.code.is_failure()
            || self == Self::FailedOrFlaky && was_retried
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TerminalOptions {
    /// Which tests get a `PASS: suite :: path` line.
    pub results: Detail,
    /// Which tests' output follows that line. If unset, that of failures that explain themselves.
    pub output: Option<Detail>,
    pub progress_bar: bool,
    pub color: bool,
}

pub struct Terminal {
    options: TerminalOptions,
    bar: Option<ProgressBar>,
    /// Text for the next tick: tests can end faster than a write for each is worth.
    pending: String,
    selected: usize,
    finished: usize,
    failed: usize,
}

impl Terminal {
    pub fn new(options: TerminalOptions) -> Self {
        Self { options, bar: None, pending: String::new(), selected: 0, finished: 0, failed: 0 }
    }

    fn start(&mut self, selected: usize, discovered: usize, workers: usize, tools: &str) {
        self.selected = selected;
        if self.options.results != Detail::Off || self.options.progress_bar {
            let of_all = if selected == discovered { String::new() } else { format!(" of {discovered}") };
            self.line(format_args!("-- {tools} --\n-- Testing: {selected}{of_all} tests, {workers} workers --"));
            self.flush();
        }
        if self.options.progress_bar {
            self.bar = Some(ProgressBar::with_draw_target(Some(selected as u64), ProgressDrawTarget::stdout()));
            self.style_bar("green");
        }
    }

    fn style_bar(&self, color: &str) {
        let color = if self.options.color { format!(".{color}") } else { String::new() };
        let template = format!("[{{bar:40{color}}}] {{pos}}/{{len}} {{elapsed}}, {{eta}} left {{wide_msg}}");
        if let (Some(bar), Ok(style)) = (&self.bar, ProgressStyle::with_template(&template)) {
            bar.set_style(style.progress_chars("=> "));
        }
    }

    fn show(&mut self, record: &Record) {
        self.finished += 1;
        if record.code.is_failure() {
            self.failed += 1;
            self.style_bar("red");
        }
        if !self.options.results.covers(record) {
            return;
        }
        let Record { name, code, .. } = record;
        let attempts = record.attempts.map(|attempts| format!(", {} of {} attempts", attempts.made, attempts.allowed));
        let (word, done, all) = (paint(*code, record.word(), self.options.color), self.finished, self.selected);
        self.line(format_args!("{word}: {name} ({done} of {all}{})", attempts.unwrap_or_default()));
        let default = if record.explains_itself { Detail::Failed } else { Detail::Off };
        if self.options.output.unwrap_or(default).covers(record) {
            let stars = "*".repeat(20);
            if code.is_failure() {
                self.line(format_args!("{stars} TEST '{name}' FAILED {stars}"));
            }
            self.line(format_args!("{}\n{stars}", record.colored_output.as_ref().unwrap_or(&record.output).trim_end()));
        }
        self.show_metrics(record);
    }

    fn show_metrics(&mut self, record: &Record) {
        if !record.metrics.is_empty() {
            let stars = "*".repeat(10);
            self.line(format_args!("{stars} TEST '{}' RESULTS {stars}", record.name));
            record.metrics.iter().for_each(|(name, value)| self.line(format_args!("{name}: {value} ")));
            self.line(format_args!("{stars}"));
        }
        for micro in &record.micro {
            let name = micro.name.get(record.name.len() + 1..).unwrap_or(&micro.name);
            self.line(format_args!("*** MICRO-TEST: {name}"));
            micro.metrics.iter().for_each(|(name, value)| self.line(format_args!("    {name}:  {value} ")));
        }
    }

    fn line(&mut self, text: std::fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.pending, "{text}");
    }

    fn flush(&mut self) {
        let text = std::mem::take(&mut self.pending);
        match &self.bar {
            _ if text.is_empty() => {}
            Some(bar) => bar.suspend(|| print(&text)),
            None => print(&text),
        }
    }
}

impl Reporter for Terminal {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Started { selected, discovered, workers, tools } => self.start(selected, discovered, workers, tools),
            Event::Finished { record, .. } => self.show(record),
            Event::Recorded(_) | Event::Vanished(_) => {}
            Event::Slow { test, running_for } => {
                self.line(format_args!("-- Still running after {}s: {} --", running_for.as_secs(), test.name()));
            }
            Event::Tick => {
                if let Some(bar) = &self.bar {
                    bar.set_position(self.finished as u64);
                    bar.set_message(if self.failed > 0 { format!("({} failed)", self.failed) } else { String::new() });
                }
                self.flush();
            }
            Event::Ended { stopped_by } => {
                if let Some(bar) = self.bar.take() {
                    bar.finish_and_clear();
                }
                self.flush();
                if let Some(reason) = stopped_by {
                    let _ = writeln!(io::stderr(), "{reason}, skipping remaining tests");
                }
            }
        }
    }

    fn finish(&mut self, _elapsed: Duration) -> Result<()> {
        Ok(())
    }
}

/// `text` in the colour of `code`.
pub(super) fn paint(code: Code, text: &str, color: bool) -> String {
    let style = match code {
        _ if !color => return text.to_owned(),
        Code::Pass | Code::XFail => "32",
        code if code.is_failure() => "1;31",
        _ => "33",
    };
    format!("\x1b[{style}m{text}\x1b[0m")
}
