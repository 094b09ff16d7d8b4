//! The differences between two lists of lines.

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

/// Cuts both sides into pieces, which are equal and changed in turn. As in Git, the changes of a large input are few,
/// but need not be the fewest.
pub fn pieces<T: AsRef<[u8]>>(old: &[T], new: &[T]) -> Vec<Piece> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(T::as_ref));
    input.update_after(new.iter().map(T::as_ref));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let (mut pieces, mut done) = (Vec::new(), (0, 0));
    for hunk in diff.hunks() {
        let [old, new] = [hunk.before, hunk.after].map(|lines| lines.start as usize..lines.end as usize);
        pieces.push(Piece { old: done.0..old.start, new: done.1..new.start, is_equal: true });
        done = (old.end, new.end);
        pieces.push(Piece { old, new, is_equal: false });
    }
    pieces.push(Piece { old: done.0..old.len(), new: done.1..new.len(), is_equal: true });
    pieces.retain(|piece| !(piece.is_equal && piece.old.is_empty()));
    pieces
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
