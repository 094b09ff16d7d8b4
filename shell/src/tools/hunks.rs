//! Printing differences in the unified and context formats.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use rir_tool::diff::{Piece, hunks, pieces};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Unified,
    Context,
}

pub(super) struct Side<'a> {
    pub name: &'a Path,
    /// With their line ends.
    pub lines: Vec<Cow<'a, [u8]>>,
}

pub(super) fn render(old: &Side<'_>, new: &Side<'_>, format: Format, context: usize) -> Vec<u8> {
    let (old_name, new_name) = (old.name.display(), new.name.display());
    let mut out = match format {
        Format::Unified => format!("--- {old_name}\n+++ {new_name}\n").into_bytes(),
        Format::Context => format!("*** {old_name}\n--- {new_name}\n").into_bytes(),
    };
    for hunk in hunks(&pieces(&old.lines, &new.lines), context) {
        match format {
            Format::Unified => {
                out.extend(hunk.heading().bytes());
                for (sign, line) in hunk.pieces.iter().flat_map(|piece| piece.signed(&old.lines, &new.lines)) {
                    print(&mut out, &[sign as u8], line);
                }
            }
            Format::Context => {
                out.extend(format!("***************\n*** {} ****\n", label(hunk.old)).bytes());
                one_side(&mut out, &hunk.pieces, old, b"- ", |piece| piece.old.clone());
                out.extend(format!("--- {} ----\n", label(hunk.new)).bytes());
                one_side(&mut out, &hunk.pieces, new, b"+ ", |piece| piece.new.clone());
            }
        }
    }
    out
}

fn label(lines: Range<usize>) -> String {
    if lines.len() > 1 { format!("{},{}", lines.start + 1, lines.end) } else { lines.end.to_string() }
}

/// Half of a context hunk, which is left out if no line of this side has changed. `own` marks the lines that have no
/// counterpart on the other side.
fn one_side(out: &mut Vec<u8>, hunk: &[Piece], side: &Side<'_>, own: &[u8], range: fn(&Piece) -> Range<usize>) {
    if hunk.iter().all(|piece| piece.is_equal || range(piece).is_empty()) {
        return;
    }
    for piece in hunk {
        let mark = match piece.is_equal {
            true => b"  ",
            false if piece.old.is_empty() || piece.new.is_empty() => own,
            false => b"! ",
        };
        side.lines[range(piece)].iter().for_each(|line| print(out, mark, line));
    }
}

fn print(out: &mut Vec<u8>, mark: &[u8], line: &[u8]) {
    out.extend(mark);
    for chunk in line.utf8_chunks() {
        out.extend(chunk.valid().bytes());
        out.extend(chunk.invalid().escape_ascii());
    }
}
