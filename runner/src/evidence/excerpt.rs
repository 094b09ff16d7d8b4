//! Cutting out of a test or of a tool's output the lines that bear on a failure.

use std::borrow::Cow;

use crate::focus::global_in;
use crate::record::Excerpt;

const MOST_LINES: usize = 300;
const LINE_BYTES: usize = 400;
/// How many lines of a test are shown on each side of the failing one.
const REACH: usize = 25;
const LABEL: &str = "-LABEL:";

fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines())
}

impl Excerpt {
    fn new<'t>(mut lines: impl Iterator<Item = (usize, &'t str)>) -> Self {
        let clipped = |(number, line): (usize, &str)| match line.len() > LINE_BYTES {
            true => (number, format!("{} [...]", &line[..line.floor_char_boundary(LINE_BYTES)])),
            false => (number, line.to_owned()),
        };
        Self { lines: lines.by_ref().take(MOST_LINES).map(clipped).collect(), is_cut: lines.next().is_some() }
    }

    /// The lines of a test near `line`, within its function or its label's block.
    pub(super) fn around(test: &str, line: usize) -> Self {
        let near = numbered(test).skip(line.saturating_sub(REACH + 1)).take_while(|(at, _)| *at <= line + REACH);
        let near: Vec<_> = near.collect();
        let start = near.iter().rposition(|(at, text)| *at < line && *text == "}").map_or(0, |end| end + 1);
        let end = near.iter().position(|(at, text)| *at >= line && *text == "}").map_or(near.len(), |end| end + 1);
        Self::new(near[start..end].iter().copied().skip_while(|(_, text)| text.is_empty()))
    }

    /// The part of FileCheck's `input` that the checks under `label` are about, or else that around `mismatch`.
    pub(super) fn under_label(input: &str, label: Option<&str>, mismatch: Option<usize>) -> Self {
        let literal = label.and_then(|label| label.split(['{', '[']).next());
        let start = literal.and_then(|literal| input.lines().position(|line| line.contains(literal)));
        let excerpt = match label.and_then(global_in).and_then(|name| definition(input, name)) {
            Some(lines) => Self::new(lines),
            None => Self::new(numbered(input).skip(start.unwrap_or(0))),
        };
        let shown = &excerpt.lines[..excerpt.lines.len() - if excerpt.is_cut { REACH } else { 0 }];
        match mismatch.filter(|line| shown.iter().all(|(number, _)| number != line)) {
            Some(line) => Self::new(numbered(input).skip(line.saturating_sub(MOST_LINES / 2))),
            None => excerpt,
        }
    }

    /// `function`, or else the whole module, without the lines that are comments.
    pub(super) fn of_ir(module: &str, function: Option<&str>) -> Self {
        let is_code = |(_, line): &(usize, &str)| !line.trim_start().starts_with(';') && !line.trim().is_empty();
        match function.and_then(|name| definition(module, name)) {
            Some(lines) => Self::new(lines.filter(is_code)),
            None => Self::new(numbered(module).filter(is_code)),
        }
    }
}

/// `None` for what is not text, as bitcode is not.
pub(super) fn text_of(bytes: &[u8]) -> Option<Cow<'_, str>> {
    (!rir_ir::is_bitcode(bytes)).then(|| String::from_utf8_lossy(bytes))
}

/// The pattern of the last label at or above `line`.
pub(super) fn label_above(test: &str, line: usize) -> Option<&str> {
    test.lines().take(line).filter_map(|line| Some(line.split_once(LABEL)?.1.trim())).last()
}

fn definition<'t>(module: &'t str, name: &str) -> Option<impl Iterator<Item = (usize, &'t str)> + use<'t>> {
    let is_start = |line: &str| line.starts_with("define") && global_in(line) == Some(name.trim_matches('"'));
    let lines = numbered(module).skip(module.lines().position(is_start)?);
    let length = lines.clone().position(|(_, line)| line.starts_with('}')).map_or(usize::MAX, |end| end + 1);
    Some(lines.take(length))
}
