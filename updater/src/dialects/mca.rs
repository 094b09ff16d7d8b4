//! Reports of `llvm-mca`, checked at the end of the test as `update_mca_test_checks.py` does.
//!
//! A report is a series of paragraphs. The reports of all RUN lines are laid side by side, so that equal paragraphs
//! share a row. Each text in a row is checked under a prefix that only the RUN lines which print it have. Tables
//! that differ in a few lines are merged line by line, with the rest under the prefix that all RUN lines share.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Rules;
use crate::escape::escape;
use crate::merge::Merged;
use crate::output::{Function, Module};
use crate::reading::Reading;
use crate::syntax::Directive;
use crate::writer::Writer;
use crate::{Options, Refusal, Stage, TestFile};

pub struct Mca;

/// Lines of output, each with the name of the prefix that checks it. All but the first are `-NEXT` checks.
type Block<'a> = Vec<(&'a str, &'a str)>;

impl Rules for Mca {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        (test.extension == "s").then(|| test.leader.filter(|leader| !leader.starts_with('#')).unwrap_or("#"))
    }

    fn takes(&self, pipeline: &[Stage], _: &Options) -> bool {
        pipeline.last().is_some_and(|stage| stage.is("llvm-mca"))
    }

    fn recorded_flags(&self, _: &Options) -> String {
        String::new()
    }

    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        let body: String = escape(reading.output).lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
        Ok((!body.trim().is_empty()).then(|| Function { body, ..Function::default() }).into_iter().collect())
    }

    fn labelled<'a>(&self, _: &'a str) -> Option<&'a str> {
        None
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        let by_hand = copy_code(writer);
        let merged = writer.merged;
        let width = merged.prefixes.iter().map(|prefix| prefix.name.len()).max().unwrap_or(0);
        let in_all = (0..merged.prefixes.len()).filter(|it| merged.runs.iter().all(|run| run.prefixes.contains(it)));
        let shared = in_all.map(|prefix| merged.prefixes[prefix].name).min();
        let columns = side_by_side(merged);
        for row in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let texts: Vec<&str> = columns.iter().map(|column| column.get(row).copied().unwrap_or("")).collect();
            for mut block in blocks_of_row(&texts, merged, shared)? {
                block.retain(|(prefix, _)| !by_hand.contains(prefix));
                write_block(writer, &block, shared, width);
            }
        }
        writer.text.truncate(writer.text.trim_end().len() + 1);
        Ok(())
    }
}

/// Copies the test with even indentation and single blank lines. Returns the prefixes that have a `-NOT` check: that
/// check and those after it are hand-written, and are kept.
fn copy_code<'a>(writer: &mut Writer<'a>) -> BTreeSet<&'a str> {
    let mut by_hand = BTreeSet::new();
    while let Some(line) = writer.next_line() {
        let check = Directive::parse(line).filter(|_| writer.is_check(line));
        by_hand.extend(check.filter(|check| check.kind == "NOT").map(|check| check.prefix));
        let code = line.trim_start();
        if check.is_some_and(|check| !by_hand.contains(check.prefix)) {
            writer.drop_line(None);
        } else if line.is_empty() {
            writer.blank_line();
        } else {
            writer.line(&[if code.len() < line.len() { "  " } else { "" }, code]);
        }
    }
    by_hand
}

/// The paragraphs of each RUN line, with empty ones put in to move a paragraph down to where another has it.
fn side_by_side<'a>(merged: &Merged<'a>) -> Vec<Vec<&'a str>> {
    let mut columns: Vec<Vec<&str>> = Vec::new();
    let mut lowest: FxHashMap<&str, usize> = FxHashMap::default();
    for run in &merged.runs {
        let report = run.module.functions.first().map_or("", |report| &report.body);
        columns.push(report.split("\n\n").map(|paragraph| paragraph.trim_matches('\n')).collect());
        // Each move puts a gap before a paragraph that had none, so this ends.
        loop {
            for column in &columns {
                let first_rows: FxHashMap<&str, usize> = column.iter().copied().zip(0..column.len()).rev().collect();
                for (text, row) in first_rows {
                    lowest.entry(text).and_modify(|lowest| *lowest = row.max(*lowest)).or_insert(row);
                }
            }
            let is_early = |column: &[&str], row: usize| {
                !column[row].is_empty() && !column[row - 1].is_empty() && row < lowest[column[row]]
            };
            let early = columns.iter_mut().find_map(|it| Some(((1..it.len()).find(|&row| is_early(it, row))?, it)));
            let Some((row, column)) = early else { break };
            column.splice(row..row, std::iter::repeat_n("", lowest[column[row]] - row));
        }
    }
    columns
}

/// `texts` has a paragraph for each RUN line.
fn blocks_of_row<'a>(
    texts: &[&'a str],
    merged: &Merged<'a>,
    shared: Option<&'a str>,
) -> Result<Vec<Block<'a>>, Refusal> {
    let mut variants: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (&text, run) in texts.iter().zip(&merged.runs) {
        let runs = |same: bool| merged.runs.iter().zip(texts).filter(move |(_, other)| (**other == text) == same);
        let own = run.prefixes.iter().filter(|prefix| !runs(false).any(|(other, _)| other.prefixes.contains(prefix)));
        // One that all these RUN lines have is best.
        let is_partial = |prefix: &usize| !runs(true).all(|(other, _)| other.prefixes.contains(prefix));
        let best = own.map(|prefix| (is_partial(prefix), merged.prefixes[*prefix].name)).min();
        if best.is_none() && !text.is_empty() {
            return Err(Refusal::Disagreement { line: run.line });
        }
        variants.entry(text).or_default().extend(best.map(|(_, name)| name));
    }
    if let Some(block) = shared.and_then(|shared| line_by_line(&variants, shared)) {
        return Ok(vec![block]);
    }
    let whole = |(text, prefixes): (&&'a str, &BTreeSet<&'a str>)| {
        prefixes.iter().map(|prefix| text.lines().map(|line| (*prefix, line)).collect()).collect::<Vec<Block>>()
    };
    let mut blocks: Vec<Block> = variants.iter().flat_map(whole).collect();
    blocks.sort_by_key(|block| block.first().map(|(prefix, _)| *prefix));
    Ok(blocks)
}

/// Merges paragraphs that have the same heading and length.
fn line_by_line<'a>(variants: &BTreeMap<&'a str, BTreeSet<&'a str>>, shared: &'a str) -> Option<Block<'a>> {
    let tables: Vec<Vec<&str>> = variants.keys().map(|text| text.lines().collect()).collect();
    let [first, others @ ..] = &tables[..] else { return None };
    if others.is_empty() || others.iter().any(|other| other.len() != first.len() || other.first() != first.first()) {
        return None;
    }
    let is_common = |at: &usize| others.iter().all(|other| other[*at] == first[*at]);
    let mut block = Block::new();
    for stretch in (0..first.len()).collect::<Vec<_>>().chunk_by(|a, b| is_common(a) == is_common(b)) {
        let start = block.len();
        for (table, prefixes) in tables.iter().zip(variants.values()).filter(|_| !is_common(&stretch[0])) {
            block.extend(prefixes.iter().flat_map(|prefix| stretch.iter().map(|&at| (*prefix, table[at]))));
        }
        block[start..].sort_by_key(|(prefix, _)| *prefix);
        block.extend(stretch.iter().filter(|at| is_common(at)).map(|&at| (shared, first[at])));
    }
    Some(block)
}

/// Patterns start in one column. A blank line sets off the lines of each prefix, unless it is one line among others.
fn write_block(writer: &mut Writer<'_>, block: &[(&str, &str)], shared: Option<&str>, width: usize) {
    let mut previous: Option<&[(&str, &str)]> = None;
    for lines in block.chunk_by(|one, next| one.0 == next.0) {
        let name = lines[0].0;
        let Some(prefix) = writer.merged.find(name) else { continue };
        if previous.is_none_or(|before| before.len() > 1 || [name, before[0].0].map(Some).contains(&shared)) {
            writer.blank_line();
        }
        for (at, (_, line)) in lines.iter().enumerate() {
            let kind = if previous.is_none() && at == 0 { ":     " } else { "-NEXT:" };
            writer.check(prefix, &[kind, &" ".repeat(width - name.len() + 1), line]);
        }
        previous = Some(lines);
    }
}
