//! The RUN lines that give no checks, which new checks can break all the same.
//!
//! Such a line may expect a diagnostic at a line number, or so many lines below a comment. Once an update has moved
//! lines, they are run on the file, and none may fail that passes with the old text.

use rir_tool::Cancel;

use super::commands::Commands;
use super::{Change, Step, Updater};
use crate::prepared::Prepared;
use crate::script::Command;
use crate::suite::Test;

/// Commands are known by their index in the script, which stays when lines move.
pub(super) struct Bystanders {
    /// Each with the number of its line in the old text.
    own: Vec<(usize, Option<usize>)>,
    /// Those that give checks, and run because they may leave files for the others.
    helpers: Vec<usize>,
}

impl Bystanders {
    /// `None` if every RUN line is among the `feeding`. `scratch` is what the paths of `%t` start with.
    pub fn among(commands: &[Command], feeding: &[usize], scratch: &str) -> Option<Self> {
        let runs = || commands.iter().enumerate().filter(|(_, it)| it.line.is_some() && !it.text.is_empty());
        let feeds = |command: &Command| command.line.is_some_and(|line| feeding.contains(&line));
        let own: Vec<_> = runs().filter(|(_, it)| !feeds(it)).map(|(index, it)| (index, it.line)).collect();
        let helpers = runs().filter(|(_, it)| feeds(it) && it.text.contains(scratch)).map(|(index, _)| index).collect();
        (!own.is_empty()).then_some(Self { own, helpers })
    }

    pub fn line_of(&self, index: usize) -> Option<usize> {
        self.own.iter().find(|(own, _)| *own == index)?.1
    }
}

impl Updater<'_> {
    /// The indices of the bystanders that fail on the file as it is now.
    pub(super) fn failing(&self, test: &Test, bystanders: &Bystanders, cancel: &Cancel) -> Step<Vec<usize>> {
        let prepared = Prepared::read(test)?;
        let commands = prepared.expand()?;
        let is_run = |(index, command): &(usize, &Command)| {
            command.line.is_none() || bystanders.line_of(*index).is_some() || bystanders.helpers.contains(index)
        };
        let mut script =
            Commands::each_optional(commands.iter().enumerate().filter(is_run).map(|(_, it)| it.clone()).collect());
        let mut failed = Vec::new();
        match self.capture(&prepared, &mut script, &|_| false, &self.executor.tools(test), cancel) {
            Ok(calls) => {
                for call in calls {
                    failed.extend(call.complaint(&prepared.source, self.executor.style(), cancel)?.map(|_| call.line));
                }
            }
            Err(Change::Refused { line: Some(line), .. }) => failed.push(line),
            Err(other) => return Err(other),
        }
        let has_failed = |line: usize| failed.contains(&line) || script.commands.iter().all(|it| it.line != Some(line));
        let own = bystanders.own.iter().map(|(index, _)| *index);
        Ok(own.filter(|&index| commands.get(index).and_then(|command| command.line).is_some_and(has_failed)).collect())
    }
}
