//! What the targets for the updater share.

use rir_updater::{Flags, RunOutput, Stage, TestFile};

/// Updates the test `name`, whose one RUN line is `command`. `data` is the test and, after a NUL, what the command
/// printed; without a NUL it is both.
pub fn update(name: &str, command: &str, data: &str) {
    let (test, output) = data.split_once('\0').unwrap_or((data, data));
    let mut arguments: Vec<String> = command.split(' ').map(String::from).collect();
    let pipelines = [vec![Stage { program: arguments.remove(0), arguments }]];
    let Ok(file) = TestFile::parse(name, test.as_bytes(), &Flags::default()) else { return };
    let Ok(dialect) = file.dialect(&pipelines) else { return };
    let (prefixes, output) = (&["CHECK".to_owned()], output.as_bytes());
    let run = RunOutput { line: 1, prefixes, pipeline: &pipelines[0], output, survey: output, ..RunOutput::default() };
    let _update = file.update(dialect, &[run]);
}
