//! The verdict on some blocks of a check file.

use rir_checker::{Block, Options, Style};
use rir_tool::{Cancel, Invocation, MemoryHost};

const CHECKS: &str = "\
CHECK-LABEL: f:
CHECK: [[X:x.]]
CHECK-LABEL: g:
CHECK: use [[X]]
CHECK-LABEL: h:
CHECK: [[X:y.]]
CHECK: [[X]]
";

/// The lines that fail if only the block with this index counts.
fn failures(block: usize, input: &str) -> Vec<usize> {
    let (args, host) = (&crate::words(&["t"]), &MemoryHost::default().with_file("t", CHECKS));
    let (stdin, stdout, stderr) = (&mut input.as_bytes(), &mut Vec::new(), &mut Vec::new());
    let invocation = Invocation { args, host, stdin, stdout, stderr, cancel: &Cancel::new() };
    let chosen = [0, 1, 2, 3].map(|index| index == block);
    let outcome = rir_checker::run_blocks(invocation, Style::default(), &chosen).unwrap();
    assert_eq!(outcome.code == 0, outcome.failures.is_empty());
    outcome.failures.iter().map(|failure| failure.line).collect()
}

#[test]
fn blocks_know_their_lines_and_what_they_inherit() {
    let blocks = Block::all(CHECKS.as_bytes(), &Options::default());
    let facts =
        blocks.iter().map(|it| (it.label.as_ref().map(|label| label.line), it.checks.len(), it.inherits_variables));
    assert_eq!(Vec::from_iter(facts), [(None, 0, false), (Some(1), 1, false), (Some(3), 1, true), (Some(5), 2, false)]);
}

#[test]
fn a_chosen_block_has_the_variables_and_the_bounds_of_a_whole_run() {
    assert_eq!(failures(2, "f: x1\ng: use x1\nh:\n"), [0; 0]);
    assert_eq!(failures(2, "f: x1\ng: use x2\nh: use x1\n"), [4]);
    // Neither a missing variable nor a missing bound may pass for a match.
    assert_eq!(failures(2, "f:\ng: use x1\nh:\n"), [4]);
    assert_eq!(failures(2, "f: x1\ng: use x1\n"), [5]);
}

#[test]
fn only_the_labels_around_a_chosen_block_must_be_found() {
    assert_eq!(failures(3, "h: y1 y1\n"), [0; 0]);
    assert_eq!(failures(3, "f:\ng: y1 y1\n"), [5]);
}
