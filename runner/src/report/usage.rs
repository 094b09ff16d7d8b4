//! `--time-tests`: the time of each tool and how its commands started, and the tests that needed bash or Python.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::time::Duration;

use rir_shell::{ColdReason, Started};

use super::histogram::rule;
use crate::record::{Helper, Usage};

/// The slowest tools get a row each, and the rest share one.
const TOOLS_SHOWN: usize = 20;
const REASONS_SHOWN: usize = 5;

#[derive(Default)]
pub(super) struct UsageTable {
    tools: BTreeMap<OsString, Tool>,
    /// How many tests ran anything.
    tests: usize,
    /// How many tests needed each, by their first reason.
    bash: BTreeMap<String, usize>,
    python: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Tool {
    time: Duration,
    in_process: usize,
    warm: usize,
    cold: BTreeMap<ColdReason, usize>,
}

impl UsageTable {
    pub fn add(&mut self, usage: &Usage) {
        self.tests += usize::from(!usage.commands.is_empty() || !usage.helpers.is_empty());
        let bash = usage.helpers.iter().find_map(|it| if let Helper::Bash(why) = it { Some(why) } else { None });
        let python = usage.helpers.iter().find_map(|it| if let Helper::Python(why) = it { Some(why) } else { None });
        bash.into_iter().for_each(|why| *self.bash.entry(why.to_string()).or_default() += 1);
        python.into_iter().for_each(|why| *self.python.entry(why.clone()).or_default() += 1);
        for (program, started, elapsed) in &usage.commands {
            let tool = self.tools.entry(program.clone()).or_default();
            tool.time += *elapsed;
            *match started {
                Started::InProcess => &mut tool.in_process,
                Started::Warm => &mut tool.warm,
                Started::Cold(why) => tool.cold.entry(*why).or_default(),
            } += 1;
        }
    }

    /// Nothing if no test ran anything.
    pub fn render(&self) -> String {
        if self.tests == 0 {
            return String::new();
        }
        let mut tools: Vec<_> = self.tools.iter().map(|(name, tool)| (name.to_string_lossy(), tool)).collect();
        tools.sort_by_key(|(_, tool)| Reverse(tool.time));
        let others = tools.split_off(tools.len().min(TOOLS_SHOWN));
        let rest = others.iter().fold(Tool::default(), |sum, (_, tool)| sum.plus(tool));
        tools.extend((!others.is_empty()).then(|| (format!("{} others", others.len()).into(), &rest)));

        let width = tools.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).max("Tool".len());
        let row = |[name, time, all, own, warm, cold]: [&dyn Display; 6]| {
            format!("{name:width$} {time:>9} {all:>9} {own:>11} {warm:>7} {cold:>7}\n")
        };
        let mut text = format!("\nTime by Tool:\n{}\n", rule());
        text += &row([&"Tool", &"Time", &"Commands", &"In-process", &"Warm", &"Cold"]);
        for (name, Tool { time, in_process, warm, cold: reasons }) in &tools {
            let (time, cold) = (format!("{:.2}s", time.as_secs_f64()), reasons.values().sum::<usize>());
            text += &row([name, &time, &(in_process + warm + cold), in_process, warm, &cold]);
            text.extend(commonest(reasons).map(|(why, count)| format!("    {count} cold: {why}\n")));
        }
        text += &format!("{}\n", rule());
        for (helper, reasons) in [("bash", &self.bash), ("Python", &self.python)] {
            let count: usize = reasons.values().sum();
            let share = 100.0 * count as f64 / self.tests as f64;
            text += &format!("Tests that needed {helper}: {count} of {} ({share:.1}%)\n", self.tests);
            text.extend(commonest(reasons).map(|(why, count)| format!("    {count} for {why}\n")));
        }
        text
    }
}

impl Tool {
    fn plus(mut self, other: &Self) -> Self {
        self.time += other.time;
        self.in_process += other.in_process;
        self.warm += other.warm;
        other.cold.iter().for_each(|(why, count)| *self.cold.entry(*why).or_default() += count);
        self
    }
}

fn commonest<R>(counts: &BTreeMap<R, usize>) -> impl Iterator<Item = (&R, &usize)> {
    let mut reasons: Vec<_> = counts.iter().collect();
    reasons.sort_by_key(|(_, count)| Reverse(**count));
    reasons.into_iter().take(REASONS_SHOWN)
}
