//! The smallest change to a pattern's literal text that makes it match a line.
//!
//! This is an edit distance over words, in which the pattern may match any part of the line. Its blocks (regular
//! expressions and variables) must each match a stretch of the line, and are never changed. If the first or last words
//! of the pattern have changed, nothing shows how much of the line should replace them. The pattern is then extended to
//! the end of the clause: the next comma, semicolon or closing bracket.

use std::ops::Range;

use bstr::ByteSlice;
use rir_tool::Cancelled;

use super::scene::Scene;
use super::words::{Bag, ERROR_MARKER, SIGILS, in_name, in_word, is_boundary, names, tokens};
use crate::matching::Matcher;
use crate::parse::{Directive, Piece};
use crate::text::{is_blank, offset_in};

/// A pattern and a line are not compared if the product of their lengths is above this.
const MOST_CELLS: usize = 4_000_000;

/// So few tokens at the end of a pattern may match too early in the line.
const SHORT_END: usize = 8;

type Cost = u32;
/// Dropping a word costs more than adding one, so that as much as possible stays.
const DROP: [Cost; 2] = [4, 40];
const ADD: [Cost; 2] = [2, 5];
const NEW_HUNK: Cost = 3;
const PART_OF_WORD: Cost = 6;

/// A stretch of the pattern, and the stretch of the output that takes its place. Either may be empty.
pub struct Hunk<'a> {
    pub old: &'a [u8],
    pub new: Range<usize>,
    /// The pattern must say that the line ends here, or it would match the old line as well.
    pub ends_line: bool,
}

pub struct Rewrite<'a> {
    pub old: &'a [u8],
    pub hunks: Vec<Hunk<'a>>,
    /// What the new pattern matches in the output.
    pub matched: Range<usize>,
    /// [`Bag::likeness`] of the old and the new pattern.
    pub likeness: f64,
    /// Whether text is dropped at an end or next to `{{.*}}`, where the new pattern would also match the old line.
    pub loosens: bool,
}

/// A token of literal text, or the blocks between two of those.
struct Element<'a> {
    written: &'a [u8],
    /// Empty for literal text.
    blocks: &'a [Piece<'a>],
}

impl Element<'_> {
    fn is_block(&self) -> bool {
        !self.blocks.is_empty()
    }

    fn is_open_ended(&self) -> bool {
        self.is_block() && [".*", ".+"].iter().any(|any| self.written.contains_str(any))
    }

    /// Whether it stands for any text, and not for a name.
    fn is_wildcard(&self) -> bool {
        self.is_open_ended() && self.written.starts_with(b"{{")
    }
}

/// `None` if no change of the literal text helps.
pub fn for_line<'a>(scene: &Scene<'a>, index: usize, line: Range<usize>) -> Result<Option<Rewrite<'a>>, Cancelled> {
    let (directive, options, input) = (scene.directive(index), scene.script.options, &scene.input.text[..]);
    let is_full = options.match_full_lines && !directive.form.literal;
    let text = &input[line];
    let text = if is_full && options.strict_whitespace { text } else { text.trim_ascii() };
    let elements = elements(directive.pattern, scene.script.written_pieces(directive));
    if (elements.len() + 1) * (text.len() + 1) > MOST_CELLS {
        return Ok(None);
    }
    let (start, ignore_case) = (offset_in(input, text), options.ignore_case);
    let mut search =
        Search { directive, elements: &elements, input, text, start, is_full, ignore_case, matcher: scene.matcher() };
    let kept = search.cheapest()?;
    Ok(kept.map(|kept| search.rewrite(&kept)).filter(|rewrite| !rewrite.hunks.is_empty()))
}

/// The rewrite that puts `text` of the output after the block which defines `variable`.
pub fn after_definition<'a>(
    scene: &Scene<'a>,
    index: usize,
    variable: &[u8],
    text: Range<usize>,
) -> Option<Rewrite<'a>> {
    let directive = scene.directive(index);
    let defines = |element: &&Element| matches!(element.blocks, [.., Piece::Open { name, .. }, Piece::Regex { .. }, Piece::Close] if *name == variable);
    let block = elements(directive.pattern, scene.script.written_pieces(directive)).iter().rfind(defines)?.written;
    let hunks = vec![Hunk { old: &block[block.len()..], new: text.clone(), ends_line: false }];
    Some(Rewrite { old: directive.pattern, hunks, matched: text, likeness: 1.0, loosens: false })
}

fn elements<'a>(pattern: &'a [u8], pieces: &'a [Piece<'a>]) -> Vec<Element<'a>> {
    let is_text = |piece: &Piece| matches!(piece, Piece::Text(_));
    let (mut elements, mut done, mut blocks) = (Vec::new(), 0, &[][..]);
    for run in pieces.chunk_by(|one, next| !is_text(one) && !is_text(next)) {
        let [Piece::Text(text)] = run else {
            blocks = run;
            continue;
        };
        let start = offset_in(pattern, text);
        elements.extend((start > done).then(|| Element { written: &pattern[done..start], blocks }));
        elements.extend(tokens(text).map(|written| Element { written, blocks: &[] }));
        done = start + text.len();
    }
    elements.extend((done < pattern.len()).then(|| Element { written: &pattern[done..], blocks }));
    elements
}

struct Search<'s, 'a> {
    directive: &'a Directive<'a>,
    elements: &'s [Element<'a>],
    input: &'a [u8],
    /// The line, and where it starts in `input`. Places are in the line.
    text: &'a [u8],
    start: usize,
    is_full: bool,
    ignore_case: bool,
    matcher: Matcher<'a>,
}

/// The index of an element that stays, with what it matches.
type Kept = (usize, Range<usize>);

/// Elements that go, and the part of the line that replaces them.
type Gap = (Range<usize>, Range<usize>);

impl<'a> Search<'_, 'a> {
    /// The elements that stay in the cheapest rewrite.
    fn cheapest(&mut self) -> Result<Option<Vec<Kept>>, Cancelled> {
        let (text, count) = (self.text, self.elements.len());
        // A state is how many elements and bytes are used up, and whether a hunk is open. Steps lead to higher ones.
        let state =
            |element: usize, at: usize, in_hunk: bool| 2 * (element * (text.len() + 1) + at) + usize::from(in_hunk);
        let parts = |state: usize| (state / 2 / (text.len() + 1), state / 2 % (text.len() + 1), state % 2 == 1);
        let mut best: Vec<Option<(Cost, usize)>> = vec![None; state(count + 1, 0, false)];
        for at in 0..=if self.is_full { 0 } else { text.len() } {
            best[state(0, at, false)] = Some((if is_boundary(text, at) { 0 } else { PART_OF_WORD }, usize::MAX));
        }
        for here in 0..best.len() {
            let Some((cost, _)) = best[here] else { continue };
            let (index, at, in_hunk) = parts(here);
            // Of two ways that cost the same the later wins, which puts a hunk after the author's blanks.
            let mut reach = |next: usize, more: Cost| {
                if best[next].is_none_or(|(least, _)| cost + more <= least) {
                    best[next] = Some((cost + more, here));
                }
            };
            let opening = if in_hunk { 0 } else { NEW_HUNK };
            // A hunk starts and ends between tokens.
            let can_edit = is_boundary(text, at) || index > 0 && self.elements[index - 1].is_block();
            if let Some(token) = tokens(&text[at..]).next().filter(|_| can_edit) {
                reach(state(index, at + token.len(), true), opening + ADD[usize::from(in_word(token[0]))]);
            }
            let Some(element) = self.elements.get(index) else { continue };
            // A sigil belongs to the block after it.
            let is_sigil =
                SIGILS.contains(&element.written[0]) && self.elements.get(index + 1).is_some_and(Element::is_block);
            if can_edit && !element.is_block() && !is_sigil {
                reach(state(index + 1, at, true), opening + DROP[usize::from(in_word(element.written[0]))]);
            }
            for (end, more) in self.ends(index, at)? {
                reach(state(index + 1, end, false), more);
            }
        }
        let ends = (if self.is_full { text.len() } else { 0 }..=text.len()).flat_map(|at| [(at, false), (at, true)]);
        let ends = ends.map(|(at, in_hunk)| state(count, at, in_hunk));
        let Some((_, mut here)) = ends.filter_map(|end| Some((best[end]?.0, end))).min() else { return Ok(None) };
        let mut kept = Vec::new();
        while let Some((_, from)) = best[here].filter(|(_, from)| *from != usize::MAX) {
            let ((index, start, _), (_, end, in_hunk)) = (parts(from), parts(here));
            kept.extend((!in_hunk).then_some((index, start..end)));
            here = from;
        }
        kept.reverse();
        self.give_up_stray_end(&mut kept);
        Ok(Some(kept).filter(|kept| !kept.is_empty()))
    }

    /// Punctuation between a hunk and a lost end has matched by chance.
    fn give_up_stray_end(&self, kept: &mut Vec<Kept>) {
        let is_solid =
            |(index, _): &Kept| self.elements[*index].is_block() || in_word(self.elements[*index].written[0]);
        let Some(last_word) = kept.iter().rposition(is_solid) else { return };
        let has_hunk = kept[last_word..].windows(2).any(|it| it[0].0 + 1 != it[1].0 || it[0].1.end != it[1].1.start);
        if has_hunk && self.elements[kept[kept.len() - 1].0 + 1..].iter().any(|it| in_word(it.written[0])) {
            kept.truncate(last_word + 1);
        }
    }

    /// Where an element can end if it matches from `at`, with the cost.
    fn ends(&mut self, index: usize, at: usize) -> Result<Vec<(usize, Cost)>, Cancelled> {
        let (text, element, next) = (self.text, &self.elements[index], self.elements.get(index + 1));
        let starts_with = |at: usize, token: &[u8]| crate::text::starts_with(&text[at..], token, self.ignore_case);
        if !element.is_block() {
            let end = at + element.written.len();
            return Ok(match next {
                _ if !starts_with(at, element.written) => vec![],
                _ if is_boundary(text, end) || next.is_some_and(Element::is_block) => vec![(end, 0)],
                // The author may have left off the end of a word, but not of a number.
                None if !text[end - 1].is_ascii_digit() => vec![(end, PART_OF_WORD)],
                _ => vec![],
            });
        }
        // The matcher takes the ends of any range for those of a line.
        let has = |anchor: &str| element.written.contains_str(anchor);
        if (has("{{^") || has(":^")) && at > 0 {
            return Ok(vec![]);
        }
        let first_end = if (has("$}}") || has("$]]")) && !has("\\$") && !has("|") { text.len() } else { at };
        self.matcher.prepare_pieces(element.blocks, self.directive.line);
        let (input, start) = (self.input, self.start + at);
        let longest = self.matcher.find(input, start..self.start + text.len())?.filter(|found| found.start == start);
        let Some(last_end) = longest.map(|found| at + found.len()) else { return Ok(vec![]) };
        let mut ends = Vec::new();
        for end in first_end..=last_end {
            let can_end = is_boundary(text, end) || next.is_none_or(|next| starts_with(end, next.written));
            if can_end && self.matcher.find(input, start..self.start + end)? == Some(start..self.start + end) {
                // In a variable that is for a name, further words are more likely new text.
                let words = text[at..end].iter().filter(|&&byte| is_blank(byte)).count() as Cost;
                let is_name = element.written.starts_with(b"[[")
                    && text[at.saturating_sub(1)..end].iter().take(2).any(|byte| SIGILS.contains(byte));
                let each = if is_name { 2 * ADD[1] } else { 1 };
                let cuts_name = text.get(end).is_some_and(|&byte| in_name(byte));
                if !cuts_name || next.is_some_and(|next| starts_with(end, next.written)) || end == last_end {
                    ends.push((end, words * each));
                }
            }
        }
        Ok(ends)
    }

    fn rewrite(&self, kept: &[Kept]) -> Rewrite<'a> {
        let (text, pattern, elements) = (self.text, self.directive.pattern, self.elements);
        let start_of = |index: usize| elements.get(index).map_or(pattern.len(), |it| offset_in(pattern, it.written));
        let (first, last) = (&kept[0], &kept[kept.len() - 1]);
        // There is one in front of each element that stays, and one after the last.
        let mut gaps: Vec<Gap> = vec![(0..first.0, first.1.start..first.1.start)];
        gaps.extend(kept.windows(2).map(|pair| (pair[0].0 + 1..pair[1].0, pair[0].1.end..pair[1].1.start)));
        let old_text = |old: &Range<usize>| &pattern[start_of(old.start)..start_of(old.end)];
        let rest = last.0 + 1..elements.len();
        let opened = gaps.iter().map(|(old, new)| depth(&text[new.clone()]) - depth(old_text(old))).sum::<isize>();
        let (lost, owed) = (old_text(&rest), opened - depth(old_text(&rest)));
        // After a change near its end, the pattern goes on if it is for a message, or if a dropped word comes later.
        let goes_on = gaps.iter().rfind(|(old, _)| !old.is_empty()).is_some_and(|(old, _)| {
            elements.len() - old.end <= SHORT_END
                && (text.contains_str(ERROR_MARKER)
                    || Bag::of(old_text(old)).shared_with(&Bag::of(&text[last.1.end..])) > 0)
        });
        let ends_in_owed = owed > 0 && lost.last().is_some_and(|last| b")]}>".contains(last));
        let clauses = match () {
            () if goes_on && text.contains_str(ERROR_MARKER) => usize::MAX,
            () if !lost.is_empty() && !ends_in_owed => 1 + separators(lost).count(),
            () => usize::from(goes_on),
        };
        let (start, end) = match self.is_full {
            true => (0, text.len()),
            false => (
                if first.0 > 0 { clause_start(text, first.1.start) } else { first.1.start },
                clause_end(text, last.1.end, owed, clauses),
            ),
        };
        gaps[0].1.start = start;
        gaps.push((rest, last.1.end..end));
        gaps.retain(|(old, new)| !old.is_empty() || !new.is_empty());

        let is_solid = |element: &&Element| !element.written.trim_ascii().is_empty();
        let only_drops = |(old, new): &Gap| !old.is_empty() && text[new.clone()].trim_ascii().is_empty();
        let can_anchor = !self.is_full && !self.directive.form.literal && end == text.len();
        let ends_line = |gap: &Gap| can_anchor && only_drops(gap) && gap.0.end == elements.len();
        let loosens = gaps.iter().filter(|gap| only_drops(gap)).any(|gap| {
            let before = elements[..gap.0.start].iter().rfind(is_solid);
            let after = elements[gap.0.end..].iter().find(is_solid);
            // Before an anchor, a variable such as `[[X:%.*]]` would take what has been dropped.
            let is_greedy = |element: &Element| element.is_wildcard() || after.is_none() && element.is_open_ended();
            before.map_or(!self.is_full, is_greedy)
                || after.map_or(!self.is_full && !ends_line(gap), Element::is_wildcard)
        });
        let (mut old_words, mut new_words) = (Bag::default(), Bag::default());
        for (index, found) in kept {
            let is_known = |piece: &Piece| matches!(piece, Piece::Use { .. } | Piece::Number(_));
            if elements[*index].blocks.iter().all(is_known) {
                old_words.add(&text[found.clone()]);
                new_words.add(&text[found.clone()]);
            }
        }
        for (old, new) in &gaps {
            old_words.add(old_text(old));
            new_words.add(&text[new.clone()]);
        }
        let keeps_more_than_numbers =
            kept.iter().any(|(_, found)| text[found.clone()].iter().any(|&it| in_word(it) && !it.is_ascii_digit()));
        let in_input = |range: Range<usize>| self.start + range.start..self.start + range.end;
        Rewrite {
            old: pattern,
            hunks: gaps
                .iter()
                .map(|gap| Hunk { old: old_text(&gap.0), new: in_input(gap.1.clone()), ends_line: ends_line(gap) })
                .collect(),
            matched: in_input(start..end),
            likeness: if keeps_more_than_numbers { old_words.likeness(&new_words) } else { 0.0 },
            loosens,
        }
    }
}

impl Rewrite<'_> {
    /// The new pattern, with the output's text as it is.
    pub fn pattern(&self, input: &[u8]) -> Vec<u8> {
        let mut pattern = self.old.to_vec();
        for hunk in self.hunks.iter().rev() {
            let start = offset_in(self.old, hunk.old);
            pattern.splice(start..start + hunk.old.len(), input[hunk.new.clone()].iter().copied());
        }
        pattern
    }

    /// Whether the pattern has another `@symbol` for one of its own, other than that one with more parts between dots.
    pub fn replaces_symbol(&self, input: &[u8]) -> bool {
        let new = self.pattern(input);
        let extends = |old: &[u8], new: &[u8]| {
            let mut parts = new.split_str(".");
            old.split_str(".").all(|part| parts.any(|own| own == part))
        };
        let is_kin = |old: &Range<usize>, name: &Range<usize>| extends(&self.old[old.clone()], &new[name.clone()]);
        names(self.old, b"@").any(|old| !names(&new, b"@").any(|name| is_kin(&old, &name)))
            && names(&new, b"@").any(|name| !names(self.old, b"@").any(|old| is_kin(&old, &name)))
    }

    /// Whether a label's name is no longer in it: its symbols or, if it has none, its longest word.
    pub fn changes_name(&self, input: &[u8]) -> bool {
        fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
            text.split(|&byte| !in_word(byte) && !b"@_.$-".contains(&byte))
        }
        let new = self.pattern(input);
        let mut own: Vec<&[u8]> = words(self.old).filter(|word| word.contains(&b'@')).collect();
        if own.is_empty() {
            own.extend(words(self.old).max_by_key(|word| word.len()));
        }
        own.iter().any(|name| words(&new).all(|word| word != *name))
    }
}

/// How many more brackets a text opens than it closes. `<` and `>` are too often something else.
fn depth(text: &[u8]) -> isize {
    text.iter().map(|byte| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte))).sum()
}

/// The places after the start of a text at which a comma or a semicolon stands outside any brackets.
fn separators(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut nesting = 0usize;
    (0..text.len()).filter(move |&at| {
        nesting = (nesting + usize::from(b"([{<".contains(&text[at])))
            .saturating_sub(usize::from(b")]}>".contains(&text[at])));
        at > 0 && nesting == 0 && b",;".contains(&text[at])
    })
}

/// Where a pattern ends that matches up to `end`. It takes the `owed` closing brackets, and as many `clauses` as it has
/// lost, but none beyond the brackets that it is in.
fn clause_end(text: &[u8], end: usize, owed: isize, clauses: usize) -> usize {
    let rest = &text[end..];
    // The length of the shortest start of the rest that closes so many more brackets than it opens.
    let closing = |count: isize| {
        let mut open = 0;
        rest.iter()
            .position(|byte| {
                open += depth(&[*byte]);
                open == -count
            })
            .map(|at| at + 1)
    };
    let paid = if owed > 0 { closing(owed).unwrap_or(0) } else { 0 };
    let Some(passed) = clauses.checked_sub(1) else { return end + paid };
    let limit = closing(owed.max(0) + 1).map_or(rest.len(), |length| length - 1);
    let length = separators(&rest[..limit]).filter(|&at| at >= paid).nth(passed).unwrap_or(limit);
    end + rest[..length].trim_ascii_end().len()
}

/// Where a pattern starts that has lost what came before `start`. It takes a word, and more up to a separator.
fn clause_start(text: &[u8], start: usize) -> usize {
    let word_before = |end: usize| text[..end].trim_ascii_end().rfind_byteset(" \t").map_or(0, |blank| blank + 1);
    let follows_separator = |at: usize| text[..at].trim_ascii_end().last().is_none_or(|last| b":,;=".contains(last));
    let mut at = word_before(start);
    while !follows_separator(at) && !follows_separator(start) {
        at = word_before(at);
    }
    at
}
