//! Carries variable names over from a function's old checks to its new ones, so that diffs stay small.
//!
//! Each line is reduced to its fixed text and its variables. Old and new lines with the same fixed text are paired in
//! order, and each pair gives the old line's names to the new line's variables, unless that contradicts an earlier
//! pair. Settled names tell more lines apart, so the gaps between pairs are tried again. A variable whose own name has
//! gone to another gets a fresh one.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::matching::match_lines;
use crate::syntax::split_while;

/// A check line reduced to a hash of its fixed text and the variables in it.
pub struct Shape<'a> {
    text: FxHasher,
    names: SmallVec<[&'a str; 4]>,
}

impl<'a> Shape<'a> {
    pub fn new() -> Self {
        Self { text: FxHasher::default(), names: SmallVec::new() }
    }

    /// Adds the text up to the next variable or the end of the line.
    pub fn push_text(&mut self, text: &str) {
        text.hash(&mut self.text);
    }

    pub fn push_variable(&mut self, name: &'a str) {
        self.names.push(name);
    }

    /// Reads an old check. A definition with brackets in its pattern counts as fixed text.
    pub fn of_pattern(pattern: &'a str) -> Self {
        let mut shape = Self::new();
        let (mut done, mut at) = (0, 0);
        while let Some(found) = memchr::memchr(b'[', &pattern.as_bytes()[at..]) {
            let start = at + found;
            at = start + 1;
            if let Some((name, rest)) = leading_variable(&pattern[start..]) {
                shape.push_text(&pattern[done..start]);
                shape.push_variable(name);
                at = pattern.len() - rest.len();
                done = at;
            }
        }
        shape.push_text(&pattern[done..]);
        shape
    }
}

/// The name at each mention of a variable in a pattern.
pub fn variable_names(pattern: &str) -> impl Iterator<Item = &str> {
    let name = |text| split_while(text, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')).0;
    pattern.split("[[").skip(1).map(move |text| name(text.trim_start_matches('['))).filter(|name| !name.is_empty())
}

/// Splits `[[NAME]]rest` or `[[NAME:pattern]]rest`.
fn leading_variable(text: &str) -> Option<(&str, &str)> {
    let is_name = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    let (name, mut rest) = split_while(text.strip_prefix("[[")?, is_name);
    if rest.starts_with(':') {
        rest = &rest[rest.find(']').filter(|&end| end > 1)?..];
    }
    rest.strip_prefix("]]").filter(|_| !name.is_empty()).map(|rest| (name, rest))
}

/// How closely to follow LLVM 19's script.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Exactly as the script does, faults included: it may give two values of a line one name, and within a gap it
    /// counts lines from the top of the function.
    Llvm19,
    Sound,
}

/// Maps each name in `new` that should change to its replacement. Names in `fixed` stay, and are given to nothing else.
pub fn renamings<'a>(
    old: &[Shape<'a>],
    new: &[Shape<'a>],
    fixed: &[&'a str],
    style: Style,
) -> FxHashMap<String, String> {
    let mut names = Names::default();
    let new = names.intern_lines(new);
    let new_count = names.texts.len();
    let old = names.intern_lines(old);
    let fixed: Vec<usize> = fixed.iter().map(|name| names.intern(name)).collect();
    let count = names.texts.len();
    let mut state = Assignment { old, new, style, targets: (0..count).map(Some).collect(), taken: vec![false; count] };
    for name in fixed {
        state.taken[name] = true;
    }
    state.pair_all();

    let mut changes = FxHashMap::default();
    let targets = &state.targets[..new_count];
    if targets.iter().enumerate().all(|(name, target)| *target == Some(name)) {
        return changes;
    }
    let in_use = (0..count).filter(|&name| state.taken[name]).chain(targets.iter().flatten().copied());
    let mut fresh = FreshNames::new(in_use.map(|name| names.texts[name]));
    for (name, target) in names.texts.iter().zip(targets) {
        changes.insert(name.to_string(), target.map_or_else(|| fresh.like(name), |to| names.texts[to].to_string()));
    }
    changes
}

/// Makes names that are not in use.
pub struct FreshNames {
    in_use: FxHashSet<String>,
    /// For a name in use, a higher number up to which all are in use. Keeps many requests near-linear.
    skips: FxHashMap<String, u64>,
}

impl FreshNames {
    pub fn new<'a>(in_use: impl Iterator<Item = &'a str>) -> Self {
        Self { in_use: in_use.map(String::from).collect(), skips: FxHashMap::default() }
    }

    /// The first free name that counts up from the number at the end of `name`, or from 1.
    pub fn like(&mut self, name: &str) -> String {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut number = name[stem.len()..].parse::<u32>().map_or(1, u64::from);
        let mut passed = Vec::new();
        loop {
            let candidate = format!("{stem}{number}");
            if self.in_use.insert(candidate.clone()) {
                self.skips.extend(passed.into_iter().map(|name| (name, number + 1)));
                return candidate;
            }
            number = self.skips.get(&candidate).copied().unwrap_or(number + 1);
            passed.push(candidate);
        }
    }
}

#[derive(Default)]
struct Names<'a> {
    texts: Vec<&'a str>,
    ids: FxHashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    fn intern(&mut self, name: &'a str) -> usize {
        *self.ids.entry(name).or_insert_with(|| {
            self.texts.push(name);
            self.texts.len() - 1
        })
    }

    fn intern_lines(&mut self, shapes: &[Shape<'a>]) -> Vec<Line> {
        let mut line = |shape: &Shape<'a>| Line {
            text: shape.text.finish(),
            names: shape.names.iter().map(|name| self.intern(name)).collect(),
        };
        shapes.iter().map(&mut line).collect()
    }
}

struct Line {
    text: u64,
    names: SmallVec<[usize; 4]>,
}

struct Assignment {
    old: Vec<Line>,
    new: Vec<Line>,
    style: Style,
    /// What each new name becomes; `None` once another has got its name.
    targets: Vec<Option<usize>>,
    /// The names that are given out for good.
    taken: Vec<bool>,
}

impl Assignment {
    /// Pairs lines and settles their names. Settled names tell more lines apart, so the gaps are tried again.
    fn pair_all(&mut self) {
        // Far more than real functions need; it keeps contrived ones from taking quadratic time.
        let mut budget = 100_000 + 64 * (self.old.len() + self.new.len());
        let mut pending = vec![(0..self.old.len(), 0..self.new.len())];
        while let Some((old, new)) = pending.pop() {
            let Some(left) = budget.checked_sub(old.len() + new.len()) else { return };
            budget = left;
            pending.extend(self.pair(old, new).into_iter().rev());
        }
    }

    /// Returns the gaps that are worth another try.
    fn pair(&mut self, old: Range<usize>, new: Range<usize>) -> Vec<(Range<usize>, Range<usize>)> {
        let old_keys: Vec<u64> = self.old[old.clone()].iter().map(|line| self.key(line, Some)).collect();
        let new_keys: Vec<u64> = self.new[new.clone()].iter().map(|line| self.key(line, |n| self.targets[n])).collect();
        let origin = if self.style == Style::Sound { (old.start, new.start) } else { (0, 0) };
        let (mut gaps, mut gap_start, mut progressed) = (Vec::new(), origin, false);
        for (old_index, new_index) in match_lines(&old_keys, &new_keys) {
            let (old_index, new_index) = (origin.0 + old_index, origin.1 + new_index);
            let Some(settled) = self.proposal(&self.old[old_index], &self.new[new_index]) else { continue };
            progressed |= !settled.is_empty();
            for (name, target) in settled {
                self.targets[name] = Some(target);
                self.taken[target] = true;
                if name != target && self.targets[target] == Some(target) {
                    self.targets[target] = None;
                }
            }
            gaps.push((gap_start.0..old_index, gap_start.1..new_index));
            gap_start = (old_index + 1, new_index + 1);
        }
        gaps.push((gap_start.0..old.end, gap_start.1..new.end));
        gaps.retain(|(old, new)| progressed && !old.is_empty() && !new.is_empty());
        gaps
    }

    /// Equal for lines that differ only in names that are not settled.
    fn key(&self, line: &Line, target: impl Fn(usize) -> Option<usize>) -> u64 {
        let mut hasher = FxHasher::default();
        line.text.hash(&mut hasher);
        for &name in &line.names {
            target(name).filter(|&name| self.taken[name]).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The renamings that make `new` read like `old`, unless they contradict what is settled.
    fn proposal(&self, old: &Line, new: &Line) -> Option<SmallVec<[(usize, usize); 4]>> {
        let mut renamings: SmallVec<[(usize, usize); 4]> = SmallVec::new();
        let mut proposed = FxHashMap::default();
        let mut given = FxHashSet::default();
        for (&wanted, &name) in old.names.iter().zip(&new.names) {
            match self.targets[name].filter(|&target| self.taken[target]).or_else(|| proposed.get(&name).copied()) {
                Some(target) if target == wanted => {}
                Some(_) => return None,
                None if self.taken[wanted] || (self.style == Style::Sound && !given.insert(wanted)) => return None,
                None => {
                    proposed.insert(name, wanted);
                    renamings.push((name, wanted));
                }
            }
        }
        Some(renamings)
    }
}
