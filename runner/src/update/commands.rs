//! The commands that an update runs.

use crate::script::Command;

/// The commands to run, and which of them may fail.
#[derive(Default)]
pub(super) struct Commands {
    pub commands: Vec<Command>,
    /// The RUN lines that give checks. None of their commands may fail.
    pub feeding: Vec<usize>,
    /// The lines that may fail.
    pub optional: Vec<usize>,
}

impl Commands {
    /// These commands, of which none may fail.
    pub fn all(commands: Vec<Command>) -> Self {
        Self { feeding: commands.iter().filter_map(|command| command.line).collect(), commands, optional: Vec::new() }
    }

    /// These commands, which fail or pass just as they would in a run of the test.
    pub fn as_in_a_run(commands: Vec<Command>) -> Self {
        Self { commands, ..Self::default() }
    }

    /// These commands, of which any may fail.
    pub fn each_optional(commands: Vec<Command>) -> Self {
        Self { optional: commands.iter().filter_map(|command| command.line).collect(), commands, feeding: Vec::new() }
    }

    pub fn is_optional(&self, line: usize) -> bool {
        self.optional.contains(&line)
    }

    /// Leaves out `line` if it may fail, and says so. A missing program ends a script, whatever `||` follows it.
    pub fn give_up(&mut self, line: usize) -> bool {
        let is_optional = self.is_optional(line);
        self.commands.retain(|command| !is_optional || command.line != Some(line));
        is_optional
    }
}
