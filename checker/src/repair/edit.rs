//! The one edit that a failure calls for, or the reason why there is none.
//!
//! The alignment says which line of the output each directive stands for. The first directive that does not match its
//! line is rewritten for it; if it matches, but lines have come before it that `NEXT` does not allow, those get
//! directives of their own. An edit is refused if the line is too unlike the pattern, or another line would do as well.

use std::ops::Range;

use bstr::ByteSlice;
use rir_tool::Cancelled;
use rustc_hash::FxHashMap;

use super::align::{Alignment, Cost, Table};
use super::rewrite::{self, Rewrite};
use super::scene::Scene;
use super::words::{SIGILS, in_word, names};
use super::{Cause, Mended, Obstacle, message};
use crate::matching::Verdict;
use crate::parse::directive::Kind;
use crate::parse::{Capture, Piece};
use crate::text::{line_around, offset_in};

/// Another line that costs less than this much more is as good a guess.
const MARGIN: Cost = 8;
/// How many of those are tried.
const MOST_RIVALS: usize = 6;
/// With no more lines than this between its neighbours, a directive's place says which line it is for.
const NARROW_GAP: usize = 3;
/// The least [`Rewrite::likeness`] that a line needs: first where its place already identifies it, then where only its
/// text does.
const LEAST_LIKENESS: [f64; 2] = [0.4, 0.6];

pub struct Edit {
    /// Ranges of the check file as it is written, in order, with their new text.
    pub splices: Vec<(Range<usize>, Vec<u8>)>,
    /// How many lines that puts in front of the directive. With none, it is the directive that changes.
    pub new_lines: usize,
    pub mended: Mended,
}

impl<'a> Scene<'a> {
    pub fn edit(&self) -> Result<Edit, Obstacle> {
        let failure = self.failure;
        match &failure.verdict {
            Verdict::Invalid(faults) => return Err(Obstacle::of_faults(self.sources, faults)),
            Verdict::Missing if failure.repetition > 1 => {
                return Err(self.at(self.stop, Cause::Count(failure.repetition - 1)));
            }
            _ => {}
        }
        if let Some(rewrite) = message::reworded(self) {
            return self.apply(self.stop, &rewrite);
        } else if let Some((index, rewrite)) = self.overgrown_capture()? {
            return self.apply(index, &rewrite);
        }
        let mut table = Table::around_failure(self)?;
        let alignment = table.align();
        // The first directive that is not on a line which it matches, or not on the next.
        for row in (0..table.rows.len()).take_while(|&row| table.rows[row].index <= self.stop) {
            let index = table.rows[row].index;
            let Some(line) = alignment.lines[row] else {
                if self.match_of(index).is_some() {
                    continue;
                }
                return Err(self.at(index, self.why_unplaced(index)));
            };
            let previous = table.line_at(self.search_start(index));
            if matches!(self.kind(index), Kind::Next | Kind::Empty)
                && self.match_of(index).is_none()
                && line > previous + 1
            {
                let is_anchored = row == 0 || alignment.lines[row - 1] == Some(previous);
                return match is_anchored {
                    true => self.insert(index, &table.lines[previous + 1..line]),
                    false => Err(self.at(index, Cause::Misplaced)),
                };
            } else if table.rows[row].costs[line] > 0 {
                return self.rewrite_row(&mut table, &alignment, row, line);
            }
        }
        match (failure.directive.form.kind, &failure.verdict) {
            (_, Verdict::Forbidden) => {
                Err(Obstacle { line: failure.directive.line, cause: Cause::Forbidden(self.shown(failure.range.start)) })
            }
            (Kind::Dag, _) => self.rewrite_dag(&table, &alignment),
            _ => Err(self.at(self.stop, Cause::Misplaced)),
        }
    }

    pub fn at(&self, index: usize, cause: Cause) -> Obstacle {
        Obstacle { line: self.directive(index).line, cause }
    }

    /// A definition such as `[[X:%.*]]` takes in what is new after the name, and then it is a use that fails. If the
    /// use would match with just the name, this gives the defining directive and its rewrite.
    fn overgrown_capture(&self) -> Result<Option<(usize, Rewrite<'a>)>, Cancelled> {
        let (text, directive) = (&self.input.text[..], self.failure.directive);
        for piece in self.script.pieces(directive).iter().filter(|_| !self.failure.was_found()) {
            let Piece::Use { name, slot } = *piece else { continue };
            let mut captures =
                self.matches.iter().rev().flat_map(|(index, it)| it.captures.iter().map(move |it| (index, it)));
            let Some((&index, &(_, value))) = captures.find(|(_, (own, _))| *own == name) else { continue };
            let Some(cut) = value.find_byteset(", ").filter(|&cut| cut > 0) else { continue };
            let mut matcher = self.matcher();
            matcher.variables.assign(name, Capture::String(slot), Some(&value[..cut]));
            matcher.prepare(directive);
            if matcher.find(text, self.failure.range.clone())?.is_some() {
                let grown = offset_in(text, value) + cut..offset_in(text, value) + value.len();
                return Ok(rewrite::after_definition(self, index, name, grown).map(|rewrite| (index, rewrite)));
            }
        }
        Ok(None)
    }

    fn why_unplaced(&self, index: usize) -> Cause {
        let is_found = index == self.stop && self.failure.was_found() && self.kind(index) == Kind::Same;
        if is_found { Cause::Misplaced } else { Cause::Gone }
    }

    /// Rewrites a directive for the line that it is aligned with, unless another would do as well.
    fn rewrite_row(&self, table: &mut Table, best: &Alignment, row: usize, line: usize) -> Result<Edit, Obstacle> {
        let index = table.rows[row].index;
        let start = self.search_start(index);
        let is_adjacent = self.kind(index).is_adjacent();
        let wanted = table.line_at(start) + usize::from(self.kind(index) != Kind::Same);
        if table.lines[line].end < start || is_adjacent && line != wanted {
            return Err(self.at(index, Cause::Misplaced));
        }
        let after = best.lines[row + 1..].iter().flatten().find(|&&next| next > line);
        let gap = &table.lines[table.line_at(start)..after.copied().unwrap_or(table.lines.len())];
        let is_placed =
            is_adjacent || gap.iter().filter(|it| it.start >= start && !it.is_empty()).count() <= NARROW_GAP;
        let from_start = |line: &Range<usize>| line.start.max(start).min(line.end)..line.end;
        let rewrite = self.plain_rewrite(index, from_start(&table.lines[line]), is_placed)?;
        let mut tried = line;
        for _ in (0..MOST_RIVALS).take_while(|_| !is_adjacent) {
            table.rows[row].rule_out(tried);
            let other = table.align();
            let Some(rival) = other.lines[row].filter(|_| other.cost < best.cost + MARGIN) else { break };
            self.ensure_no_rival(index, &rewrite, from_start(&table.lines[rival]))?;
            tried = rival;
        }
        self.apply(index, &rewrite)
    }

    /// A `DAG` may be for any line between the directives around its group that no other in the group matches.
    fn rewrite_dag(&self, table: &Table, alignment: &Alignment) -> Result<Edit, Obstacle> {
        let is_dag = |index: &usize| self.kind(*index) == Kind::Dag;
        let first = (0..self.stop).rev().take_while(is_dag).last().unwrap_or(self.stop);
        let later = table.rows.iter().zip(&alignment.lines).filter(|(row, _)| row.index > self.stop);
        let end = later.filter_map(|(_, line)| *line).next().unwrap_or(table.lines.len());
        let start = self.search_start(first);
        let mut matcher = self.matcher();
        let mut row = table.row(self, &mut matcher, self.stop)?;
        for other in (first..self.script.directives.len()).take_while(is_dag) {
            let taken = match self.match_of(other) {
                Some(found) => Some(found),
                None if other == self.stop => None,
                None => {
                    matcher.prepare(self.directive(other));
                    matcher.find(&self.input.text, start..self.context.block.end)?
                }
            };
            taken.into_iter().for_each(|found| row.rule_out(table.line_at(found.start)));
        }
        let is_free =
            |line: &usize| table.lines[*line].start >= start && row.is_possible(*line) && row.costs[*line] > 0;
        let mut lines: Vec<usize> = (0..end).filter(is_free).collect();
        lines.sort_by_key(|&line| row.costs[line]);
        let (&best, others) = lines.split_first().ok_or_else(|| self.at(self.stop, Cause::Gone))?;
        let rewrite = self.plain_rewrite(self.stop, table.lines[best].clone(), false)?;
        for &rival in others.iter().take(MOST_RIVALS).filter(|&&line| row.costs[line] < row.costs[best] + MARGIN) {
            self.ensure_no_rival(self.stop, &rewrite, table.lines[rival].clone())?;
        }
        self.apply(self.stop, &rewrite)
    }

    /// The rewrite for a line, if that line clearly belongs to the directive. `is_placed` says that its place
    /// identifies it, so that its text may differ more.
    fn plain_rewrite(&self, index: usize, line: Range<usize>, is_placed: bool) -> Result<Rewrite<'a>, Obstacle> {
        let refuse = |cause: fn(String) -> Cause| self.at(index, cause(self.shown(line.start)));
        let rewrite = rewrite::for_line(self, index, line.clone())?.ok_or_else(|| refuse(Cause::Block))?;
        // A symbol is what tells one function from the next. It may only gain parts, as `@llvm.abs` gains `.i8`.
        let is_renamed = match self.kind(index) {
            Kind::Label => rewrite.changes_name(&self.input.text),
            kind => !kind.is_adjacent() && rewrite.replaces_symbol(&self.input.text),
        };
        let is_other_error = message::is_new_syntax_error(rewrite.old, &self.input.text[line.clone()]);
        if is_renamed || is_other_error || rewrite.likeness < LEAST_LIKENESS[usize::from(!is_placed)] {
            Err(refuse(Cause::Unlike))
        } else if rewrite.loosens {
            Err(refuse(Cause::Loosens))
        } else {
            Ok(rewrite)
        }
    }

    fn ensure_no_rival(&self, index: usize, best: &Rewrite<'a>, line: Range<usize>) -> Result<(), Obstacle> {
        let text = &self.input.text;
        match self.plain_rewrite(index, line.clone(), true) {
            Ok(rival) if rival.likeness >= best.likeness && rival.pattern(text) != best.pattern(text) => {
                Err(self.at(index, Cause::Ambiguous(self.shown(best.matched.start), self.shown(line.start))))
            }
            Err(cancelled @ Obstacle { cause: Cause::Cancelled, .. }) => Err(cancelled),
            _ => Ok(()),
        }
    }

    fn apply(&self, index: usize, rewrite: &Rewrite<'a>) -> Result<Edit, Obstacle> {
        let mut splices = Vec::new();
        for hunk in &rewrite.hunks {
            self.ensure_allowed(index, hunk.new.clone())?;
            let new = match self.directive(index).form.literal {
                true => self.input.text[hunk.new.clone()].to_vec(),
                false if hunk.ends_line => b"{{$}}".to_vec(),
                false => self.pattern_for(index, hunk.new.clone()).into_bytes(),
            };
            splices.push((self.sources.locate_as_written(hunk.old).1, new));
        }
        let mut edit = self.finish(index, splices, 0, rewrite.matched.start);
        edit.mended.is_doubtful = rewrite.likeness < LEAST_LIKENESS[1];
        Ok(edit)
    }

    /// Puts a directive for each of `lines` in front of the one at `index`, in the same style.
    fn insert(&self, index: usize, lines: &[Range<usize>]) -> Result<Edit, Obstacle> {
        let directive = self.directive(index);
        let (file, pattern) = self.sources.locate_as_written(directive.pattern);
        let (line, prefix) =
            (line_around(&file.text, pattern.start), self.sources.locate_as_written(directive.prefix).1);
        let head = [&comment_start(&file.text[line.start..prefix.start]), directive.prefix].concat();
        let spacing = file.text[prefix.end..pattern.start].split_once_str(":").map_or(&b""[..], |(_, rest)| rest);
        let is_exact = self.script.options.strict_whitespace && self.script.options.match_full_lines;
        let spacing = if spacing.is_empty() && !is_exact { b" " } else { spacing };
        let ending = if file.text[..line.start].ends_with(b"\r\n") { "\r\n" } else { "\n" };
        let mut text = Vec::new();
        for line in lines {
            self.ensure_allowed(index, line.clone())?;
            let code = &self.input.text[line.clone()];
            let code = if is_exact { code } else { code.trim_ascii() };
            let start = offset_in(&self.input.text, code);
            let pattern = self.pattern_for(index, start..start + code.len());
            let parts: [&[u8]; 3] = match () {
                () if line.is_empty() => [b"-EMPTY:", b"", b""],
                () if code.is_empty() => [b"-NEXT:", spacing, b"{{^[[:blank:]]+$}}"],
                () => [b"-NEXT:", spacing, pattern.as_bytes()],
            };
            text.extend([&head, &parts.concat(), ending.as_bytes()].concat());
        }
        Ok(self.finish(index, vec![(line.start..line.start, text)], lines.len(), lines[0].start))
    }

    fn finish(&self, index: usize, splices: Vec<(Range<usize>, Vec<u8>)>, new_lines: usize, at: usize) -> Edit {
        let directive = self.directive(index);
        let mended = Mended {
            line: directive.line.unwrap_or(1),
            prefix: directive.prefix.to_str_lossy().into(),
            output_line: self.input.line_of(at),
            is_doubtful: false,
        };
        Edit { splices, new_lines, mended }
    }

    /// A `NOT` does not look inside matches, so a directive next to one must not grow over what it forbids.
    fn ensure_allowed(&self, index: usize, new: Range<usize>) -> Result<(), Obstacle> {
        let is_not = |index: &usize| self.kind(*index) == Kind::Not;
        let before = (0..index).rev().take_while(is_not);
        let after = (index + 1..self.script.directives.len()).take_while(is_not);
        let (mut matcher, text) = (self.matcher(), &self.input.text);
        for not in before.chain(after).map(|index| self.directive(index)).chain(&self.script.implicit) {
            matcher.prepare(not);
            let mut rest = line_around(text, new.start);
            while let Some(found) = matcher.find(text, rest.clone())?.filter(|found| found.start < new.end) {
                if found.end > new.start {
                    let line = not.line.or(self.directive(index).line);
                    return Err(Obstacle { line, cause: Cause::Forbidden(self.shown(new.start)) });
                }
                rest.start = found.start + 1;
                if rest.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A pattern for new text, in which the names that the author has captured are variables.
    fn pattern_for(&self, index: usize, new: Range<usize>) -> String {
        let text = &self.input.text[new];
        let (variables, mut pattern, mut done) = (self.variables_before(index), String::new(), 0);
        for name in names(text, SIGILS) {
            if let Some(variable) = variables.get(&text[name.clone()]) {
                pattern += &(self.quote)(&text[done..name.start].to_str_lossy());
                pattern += variable;
                done = name.end;
            }
        }
        pattern + &(self.quote)(&text[done..].to_str_lossy())
    }

    /// How to write each name that a variable of this block holds, with or without its sigil.
    fn variables_before(&self, index: usize) -> FxHashMap<&'a [u8], String> {
        let text = &self.input.text[..];
        let mut values = FxHashMap::default();
        for (_, finding) in self.matches.iter().filter(|(own, _)| *own < index && self.kind(index) != Kind::Label) {
            let is_string = |name: &[u8]| {
                let mut pieces = self.script.pieces(finding.directive).iter();
                pieces.any(|it| matches!(it, Piece::Open { name: own, capture: Capture::String(_) } if *own == name))
            };
            values
                .extend(finding.captures.iter().copied().filter(|(name, value)| is_string(name) && !value.is_empty()));
        }
        let spelling = |(name, value): (&[u8], &'a [u8])| {
            let start = offset_in(text, value);
            let sigil = start.checked_sub(usize::from(!SIGILS.contains(&value[0])))?;
            Some((&text[sigil..start + value.len()], format!("{}[[{}]]", text[sigil..start].as_bstr(), name.as_bstr())))
        };
        values.into_iter().filter_map(spelling).collect()
    }
}

/// What a line needs in front of a directive, from what another has. That may follow code, which is left out.
fn comment_start(front: &[u8]) -> Vec<u8> {
    let (indent, rest) = front.split_at(front.len() - front.trim_ascii_start().len());
    let code = rest.trim_ascii_end();
    let is_leader = |byte: &&u8| !byte.is_ascii_whitespace() && !in_word(**byte) && !b")]}\"".contains(byte);
    let leader = code.iter().rev().take_while(is_leader).count();
    let is_all = leader == 0 || !code.iter().any(|&byte| in_word(byte) || byte == b'}');
    [indent, if is_all { rest } else { &rest[code.len() - leader..] }].concat()
}
