//! The classic rendering's "possible intended match".
//!
//! Each place near the start of the searched text is scored by its edit distance from the pattern and by the number of
//! lines before it. The place with the lowest score is the guess.

use super::Report;
use super::distance::Distance;
use crate::matching::{Finding, Verdict};
use crate::parse::directive::Kind;
use crate::parse::{Capture, Directive, Piece, Script};
use crate::text::is_blank;

/// How far into the searched text to look.
const REACH: usize = 4096;
/// A guess costs 100 for each edit and 1 for each line skipped, and must cost less than this.
const MAX_COST: usize = 5000;

/// Where in the input a missing pattern was most likely meant to match.
pub fn intended_match(report: &Report, finding: &Finding) -> Option<usize> {
    if !matches!(finding.verdict, Verdict::Missing | Verdict::Invalid(_)) || finding.directive.form.kind == Kind::Not {
        return None;
    }
    let text = &report.input.text[finding.range.clone()];
    let example = example(report.script, finding.directive);
    if text.len().min(REACH) * example.len() > REACH * 2048 {
        return None;
    }
    let mut distance = Distance::from(&example);
    let window = &text[..text.len().min(REACH + example.len())];
    let (mut best, mut best_cost, mut line_start) = (0, MAX_COST, 0);
    for (skipped, line) in window.split(|&byte| byte == b'\n').enumerate() {
        // The newline itself is a candidate too, with nothing to compare.
        let mut offset = 0;
        while offset <= line.len() && line_start + offset < text.len().min(REACH) {
            let candidate = &line[offset..line.len().min(offset + example.len())];
            let lines = skipped + usize::from(offset == line.len());
            let cost_of = |edits: usize| 100 * edits + lines;
            let mut step = 1;
            if !is_blank(text[line_start + offset]) && cost_of(example.len() - candidate.len()) < best_cost {
                let cost = cost_of(distance.to(candidate));
                if cost < best_cost {
                    (best, best_cost) = (line_start + offset, cost);
                }
                // Moving on by a byte saves at most two edits.
                step = ((cost - best_cost) / 200).clamp(1, (line.len() - offset).max(1));
            }
            offset += step;
        }
        line_start += line.len() + 1;
    }
    (best > 0).then_some(finding.range.start + best)
}

/// What LLVM compares with: the pattern as one regular expression, with no values filled in.
fn example(script: &Script, directive: &Directive) -> Vec<u8> {
    if script.is_plain_text(directive) {
        return directive.pattern.to_vec();
    }
    let (mut example, mut groups, mut defined) = (Vec::new(), 0, Vec::new());
    for piece in script.pieces(directive) {
        match *piece {
            Piece::Text(text) => {
                for &byte in text {
                    example.extend(b"()^$|*+?.[]\\{}".contains(&byte).then_some(b'\\'));
                    example.push(byte);
                }
            }
            Piece::Regex { index, parenthesized } => {
                let regex = &script.patterns.regexes[index];
                example.extend(parenthesized.then_some(b'('));
                example.extend_from_slice(&regex.source);
                example.extend(parenthesized.then_some(b')'));
                groups += usize::from(parenthesized) + regex.fragment.groups;
            }
            Piece::Repeat { slot, .. } => {
                let group = defined.iter().rev().find(|(capture, _)| *capture == Capture::String(slot));
                example.extend(group.iter().flat_map(|(_, group)| format!("\\{group}").into_bytes()));
            }
            Piece::Open { capture, .. } => {
                groups += 1;
                defined.push((capture, groups));
                example.push(b'(');
            }
            Piece::Close => example.push(b')'),
            Piece::Use { .. } | Piece::Number(_) => {}
        }
    }
    example
}
