//! Printing differences in the unified and context formats.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// After this long, settle for a correct difference that is not the shortest.
const EFFORT: Duration = Duration::from_secs(1);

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
    let deadline = Some(Instant::now() + EFFORT);
    let changes = similar::capture_diff_slices_deadline(Algorithm::Myers, &old.lines, &new.lines, deadline);
    let (old_name, new_name) = (old.name.display(), new.name.display());
    let mut out = match format {
        Format::Unified => format!("--- {old_name}\n+++ {new_name}\n").into_bytes(),
        Format::Context => format!("*** {old_name}\n--- {new_name}\n").into_bytes(),
    };
    for hunk in similar::group_diff_ops(changes, context.min(old.lines.len() + new.lines.len())) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let old_range = first.old_range().start..last.old_range().end;
        let new_range = first.new_range().start..last.new_range().end;
        match format {
            Format::Unified => {
                out.extend(format!("@@ -{} +{} @@\n", label(old_range, format), label(new_range, format)).bytes());
                unified(&mut out, &hunk, old, new);
            }
            Format::Context => {
                out.extend(format!("***************\n*** {} ****\n", label(old_range, format)).bytes());
                one_side(&mut out, &hunk, old, DiffTag::Insert, DiffOp::old_range);
                out.extend(format!("--- {} ----\n", label(new_range, format)).bytes());
                one_side(&mut out, &hunk, new, DiffTag::Delete, DiffOp::new_range);
            }
        }
    }
    out
}

fn label(lines: Range<usize>, format: Format) -> String {
    match (lines.len(), format) {
        (1, _) | (0, Format::Context) => lines.end.to_string(),
        (0, Format::Unified) => format!("{},0", lines.start),
        (length, Format::Unified) => format!("{},{length}", lines.start + 1),
        (_, Format::Context) => format!("{},{}", lines.start + 1, lines.end),
    }
}

fn unified(out: &mut Vec<u8>, hunk: &[DiffOp], old: &Side<'_>, new: &Side<'_>) {
    for change in hunk {
        if change.tag() == DiffTag::Equal {
            print(out, " ", &old.lines[change.old_range()]);
        } else {
            print(out, "-", &old.lines[change.old_range()]);
            print(out, "+", &new.lines[change.new_range()]);
        }
    }
}

/// Half of a context hunk. It is left out if all changes are of the `foreign` kind.
fn one_side(out: &mut Vec<u8>, hunk: &[DiffOp], side: &Side<'_>, foreign: DiffTag, range: fn(&DiffOp) -> Range<usize>) {
    if hunk.iter().all(|change| change.tag() == DiffTag::Equal || change.tag() == foreign) {
        return;
    }
    for change in hunk {
        let mark = match change.tag() {
            DiffTag::Equal => "  ",
            DiffTag::Delete => "- ",
            DiffTag::Insert => "+ ",
            DiffTag::Replace => "! ",
        };
        print(out, mark, &side.lines[range(change)]);
    }
}

fn print(out: &mut Vec<u8>, mark: &str, lines: &[Cow<'_, [u8]>]) {
    for line in lines {
        out.extend(mark.bytes());
        for chunk in line.utf8_chunks() {
            out.extend(chunk.valid().bytes());
            out.extend(chunk.invalid().escape_ascii());
        }
    }
}
