//! The differences between two lists of lines.
//!
//! Myers's algorithm, from `imara-diff`, can take quadratic time. So after the equal lines at both ends are set aside,
//! the rest is compared a window at a time, and only the changes in the first half of each window are kept. The next
//! window starts after the last of them.

use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// A stretch of lines that both sides have, or of old lines that new ones replace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub is_equal: bool,
}

impl Piece {
    /// Its lines, each with the sign that a unified diff gives it.
    pub fn signed<'l, T>(&self, old: &'l [T], new: &'l [T]) -> impl Iterator<Item = (char, &'l T)> + use<'l, T> {
        let (sign, added) = if self.is_equal { (' ', &new[..0]) } else { ('-', &new[self.new.clone()]) };
        old[self.old.clone()].iter().map(move |line| (sign, line)).chain(added.iter().map(|line| ('+', line)))
    }
}

/// How many lines of each side are compared at once. The time for that can grow with the square of their number.
const WINDOW: usize = 8192;
/// After so many windows with changes, all that still differs is one change.
const MOST_WINDOWS: usize = 32;

/// Cuts both sides into pieces, which are equal and changed in turn. The changes of a large input need not be the
/// fewest, so that it takes little time.
pub fn pieces<T: AsRef<[u8]>>(old: &[T], new: &[T]) -> Vec<Piece> {
    let is_same = |(old, new): &(&T, &T)| old.as_ref() == new.as_ref();
    let (mut pieces, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    for window in 0..=MOST_WINDOWS {
        let same = old[old_at..].iter().zip(&new[new_at..]).take_while(is_same).count();
        extend(&mut pieces, same, same, true);
        let (old_rest, new_rest) = (&old[old_at + same..], &new[new_at + same..]);
        let tail = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(is_same).count();
        let [old_rest, new_rest] = [old_rest, new_rest].map(|rest| &rest[..rest.len() - tail]);
        if window == MOST_WINDOWS || old_rest.is_empty() || new_rest.is_empty() {
            extend(&mut pieces, old_rest.len(), new_rest.len(), false);
            extend(&mut pieces, tail, tail, true);
            break;
        }
        let is_whole = old_rest.len().max(new_rest.len()) <= WINDOW;
        let [old_rest, new_rest] = [old_rest, new_rest].map(|rest| &rest[..rest.len().min(WINDOW)]);
        let mut input = InternedInput::default();
        input.update_before(old_rest.iter().map(T::as_ref));
        input.update_after(new_rest.iter().map(T::as_ref));
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        let mut done = 0;
        // Near the end of a window, a line may seem changed because its counterpart lies beyond. The next window has
        // both.
        for change in
            diff.hunks().take_while(|it| is_whole || (it.before.start.max(it.after.start) as usize) < WINDOW / 2)
        {
            let same = change.before.start as usize - done;
            extend(&mut pieces, same, same, true);
            extend(&mut pieces, change.before.len(), change.after.len(), false);
            done = change.before.end as usize;
        }
        (old_at, new_at) = pieces.last().map_or((0, 0), |last| (last.old.end, last.new.end));
    }
    pieces
}

/// Adds so many lines of each side to the end of `pieces`.
fn extend(pieces: &mut Vec<Piece>, old: usize, new: usize, is_equal: bool) {
    match pieces.last_mut() {
        _ if old + new == 0 => {}
        Some(last) if last.is_equal == is_equal => {
            (last.old.end, last.new.end) = (last.old.end + old, last.new.end + new)
        }
        last => {
            let (old_at, new_at) = last.map_or((0, 0), |last| (last.old.end, last.new.end));
            pieces.push(Piece { old: old_at..old_at + old, new: new_at..new_at + new, is_equal });
        }
    }
}

/// Changes that lie close together, with the equal lines around them.
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub pieces: Vec<Piece>,
}

impl Hunk {
    /// The `@@` line of a unified diff.
    pub fn heading(&self) -> String {
        let [old, new] = [&self.old, &self.new].map(|lines| match lines.len() {
            0 => format!("{},0", lines.start),
            1 => lines.end.to_string(),
            length => format!("{},{length}", lines.start + 1),
        });
        format!("@@ -{old} +{new} @@\n")
    }
}

/// Each change has up to `context` equal lines on either side. Changes whose contexts meet share a hunk.
pub fn hunks(pieces: &[Piece], context: usize) -> Vec<Hunk> {
    let is_gap = |piece: &Piece| piece.is_equal && piece.old.len() > context.saturating_mul(2);
    let mut hunks: Vec<Hunk> = Vec::new();
    for (at, change) in pieces.iter().enumerate().filter(|(_, piece)| !piece.is_equal) {
        let before = at.checked_sub(1).map(|before| &pieces[before]);
        if hunks.is_empty() || before.is_some_and(is_gap) {
            let lead = before.map_or(0, |equal| equal.old.len().min(context));
            let [old, new] = [&change.old, &change.new].map(|lines| lines.start - lead..lines.start);
            hunks.push(Hunk { old: old.clone(), new: new.clone(), pieces: vec![Piece { old, new, is_equal: true }] });
        }
        let is_followed = at + 2 < pieces.len();
        let shown =
            |equal: &Piece| if is_followed && !is_gap(equal) { usize::MAX } else { context }.min(equal.old.len());
        let trail = pieces.get(at + 1).map_or(0, shown);
        let [old, new] = [&change.old, &change.new].map(|lines| lines.end..lines.end + trail);
        let hunk = hunks.last_mut().expect("one has been started");
        (hunk.old.end, hunk.new.end) = (old.end, new.end);
        hunk.pieces.extend([change.clone(), Piece { old, new, is_equal: true }]);
    }
    hunks
}

/// The hunks of a unified diff, which is empty if the texts are the same.
///
/// ```
/// let diff = |new| rir_tool::diff::unified("a\nb\nc\nd\ne\n", new, 1);
/// assert_eq!(diff("a\nb\nc\nd\ne\n"), "");
/// assert_eq!(diff("b\nc\nD\ne\n"), "@@ -1,5 +1,4 @@\n-a\n b\n c\n-d\n+D\n e\n");
/// assert_eq!(diff("b\nc\nd\ne"), "@@ -1,2 +1 @@\n-a\n b\n@@ -4,2 +3,2 @@\n d\n-e\n+e\n\\ No newline at end of file\n");
/// ```
pub fn unified(old: &str, new: &str, context: usize) -> String {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut text = String::new();
    for hunk in hunks(&pieces(&old, &new), context) {
        text += &hunk.heading();
        for (sign, line) in hunk.pieces.iter().flat_map(|piece| piece.signed(&old, &new)) {
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(text, "{sign}{line}{end}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many lines the pieces change, once it is checked that they make up both sides.
    fn changed(old: &[String], new: &[String]) -> usize {
        let pieces = pieces(old, new);
        let lines = || pieces.iter().flat_map(|piece| piece.signed(old, new));
        assert!(lines().filter(|line| line.0 != '+').map(|line| line.1).eq(old));
        assert!(lines().filter(|line| line.0 != '-').map(|line| line.1).eq(new));
        lines().filter(|line| line.0 != ' ').count()
    }

    #[test]
    fn inputs_of_many_windows_keep_their_common_lines() {
        let lines = |count: usize, gap: usize| (1..=count).filter(|n| n % gap != 0).map(|n| n.to_string()).collect();
        let [all, sparse]: [Vec<String>; 2] = [usize::MAX, 1000].map(|gap| lines(5 * WINDOW, gap));
        assert_eq!([changed(&all, &sparse), changed(&sparse, &all)], [5 * WINDOW / 1000; 2]);
        assert_eq!([changed(&all, &all), changed(&all, &[]), changed(&[], &[])], [0, all.len(), 0]);
        // Past the last window the result is coarse, and still right.
        let [all, sparse]: [Vec<String>; 2] = [usize::MAX, 1000].map(|gap| lines(MOST_WINDOWS * WINDOW, gap));
        assert!(changed(&all, &sparse) > all.len() - sparse.len());
    }
}
