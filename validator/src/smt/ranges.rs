//! Comparisons of one number with constants, as most questions about a loop's counter are.
//!
//! Each holds on a range of the number's values. The ends of all those ranges cut the values into a few pieces, and on a
//! piece each comparison is simply true or false. That needs no solver.

use rir_ir::ApInt;
use rustc_hash::FxHashSet;

use super::logic::{Logic, NEVER};
use super::solve::Facts;
use super::term::{Op, TRUE, Term, Terms};

/// How many numbers are looked at, and for each how many facts and comparisons.
const MAX_SUBJECTS: usize = 2;
const MAX_FACTS: usize = 48;
const MAX_RANGES: usize = 24;

pub enum Finding {
    Impossible,
    /// The ranges allow it, and nothing relates their numbers to any other.
    Likely,
    Open,
}

/// Whether `claim` can hold, going by the constants that the numbers in `focus` are compared with.
pub fn decide(t: &Terms, logic: &mut Logic, facts: &mut Facts, mut claim: Term, focus: &[Term]) -> Finding {
    let mut subjects: Vec<Term> = focus.iter().filter_map(|&atom| Some(Range::of(t, atom)?.subject)).collect();
    subjects.sort_unstable();
    subjects.dedup();
    if !(1..=MAX_SUBJECTS).contains(&subjects.len()) {
        return Finding::Open;
    }
    let own = t.atoms(claim);
    let mut related: Vec<Term> = own.iter().rev().take(MAX_FACTS).flat_map(|&atom| [atom, t.not(atom)]).collect();
    related.retain(|&fact| !facts.guards_of(fact).is_empty());
    let is_flag = |atom: Term| t.symbol(atom).is_some() && t.node(atom).args().is_empty();
    let mut is_closed = focus.iter().all(|&atom| is_flag(atom) || Range::of(t, atom).is_some());
    for subject in subjects {
        let Some(&symbol) = facts.support(t, subject).last() else { return Finding::Open };
        let range = |atom: &Term| Range::of(t, *atom).filter(|range| range.subject == subject);
        let mut atoms: Vec<Term> = own.iter().rev().copied().collect();
        for &fact in facts.with_symbol(t, symbol).iter().rev().take(MAX_FACTS) {
            let more = t.atoms(fact);
            related.extend(more.iter().find_map(range).map(|_| fact));
            atoms.extend(more);
        }
        let mut seen = FxHashSet::default();
        atoms.retain(|&atom| seen.insert(atom));
        let mut ranges: Vec<Range> = atoms.iter().filter_map(range).take(MAX_RANGES).collect();
        ranges.sort_unstable_by_key(|range| range.atom);
        claim = t.and(claim, combinations(t, &ranges));
        let relates = |atom: &Term| {
            let support = facts.support(t, *atom);
            support.len() > 1 && support.contains(&symbol)
        };
        is_closed = is_closed && subject == symbol && ranges.len() < MAX_RANGES && !atoms.iter().any(relates);
    }
    let mut rest = logic.of(t, claim);
    for fact in related {
        let ruled_out = logic.of(t, facts.ruled_out(t, fact));
        rest = logic.ite(ruled_out, NEVER, rest).unwrap_or(rest);
    }
    match rest {
        NEVER => Finding::Impossible,
        _ if is_closed => Finding::Likely,
        _ => Finding::Open,
    }
}

/// An atom that holds just if `subject - start`, which may wrap, is less than `len`. If those two are narrower than the
/// subject, that is said of its low bits.
struct Range {
    atom: Term,
    subject: Term,
    start: ApInt,
    len: ApInt,
}

impl Range {
    fn of(t: &Terms, atom: Term) -> Option<Self> {
        let (op, [a, b, _]) = t.view(atom);
        let least = ApInt::signed_min(t.width(a));
        let (mut subject, mut start, len) = match op {
            Op::Extract(bit) if bit + 1 == t.width(a) => (a, least.clone(), least),
            Op::Ult => (a, ApInt::zero(t.width(a)), t.value(b)?),
            Op::Slt => (a, least.clone(), &t.value(b)? - &least),
            Op::Eq => equation(t, a, b).or_else(|| equation(t, b, a))?,
            _ => return None,
        };
        loop {
            subject = match t.view(subject) {
                (Op::Add, [inner, offset, _]) if let Some(offset) = t.value(offset) => {
                    start = &start - &offset.trunc(start.width());
                    inner
                }
                (Op::Extract(0), [whole, ..]) => whole,
                _ => return Some(Self { atom, subject, start, len }),
            };
        }
    }

    /// `None` for a value that has more bits than are compared.
    fn contains(&self, value: &ApInt) -> Option<bool> {
        let width = self.start.width();
        (value.active_bits() <= width).then(|| (&value.trunc(width) - &self.start).ucmp(&self.len).is_lt())
    }

    /// The values at which [`Self::contains`] may change.
    fn ends(&self, width: u32) -> [ApInt; 4] {
        let past = ApInt::low_bits(width, self.start.width()).plus(1);
        [self.start.zext(width), (&self.start + &self.len).zext(width), ApInt::zero(width), past]
    }
}

/// The number that `a == b` limits, and the start and length of its range.
fn equation(t: &Terms, a: Term, b: Term) -> Option<(Term, ApInt, ApInt)> {
    let width = t.width(a);
    let is_low_part = |part: Term| t.trunc(a, t.width(part)) == part;
    let is_zero = |term: Term| term == t.zero(t.width(term));
    Some(match (t.view(a), t.view(b)) {
        ((Op::Extract(low), [whole, ..]), (Op::Const(_), _)) if low + width == t.width(whole) => {
            (whole, t.value(b)?.concat(&ApInt::zero(low)), ApInt::one_bit(low + width, low))
        }
        (_, (Op::Const(_), _)) => (a, t.value(b)?, ApInt::one(width)),
        // The two extensions agree, or one of them loses nothing.
        ((Op::SExt, [x, ..]), (Op::Concat, [high, low, _])) | ((Op::Concat, [high, low, _]), (Op::SExt, [x, ..]))
            if is_zero(high) && low == x =>
        {
            (x, ApInt::zero(t.width(x)), ApInt::signed_min(t.width(x)))
        }
        (_, (Op::Concat, [high, low, _])) if is_zero(high) && is_low_part(low) => {
            (a, ApInt::zero(width), ApInt::one_bit(width, t.width(low)))
        }
        (_, (Op::SExt, [low, ..])) if is_low_part(low) => {
            (a, ApInt::signed_min(t.width(low)).sext(width), ApInt::one_bit(width, t.width(low)))
        }
        _ => return None,
    })
}

/// What the atoms of these ranges, which have one subject, can be together. It holds for all inputs.
fn combinations(t: &Terms, ranges: &[Range]) -> Term {
    let mut ends: Vec<ApInt> = ranges.iter().flat_map(|range| range.ends(t.width(range.subject))).collect();
    ends.sort_by(ApInt::ucmp);
    ends.dedup();
    let piece = |end| t.all(ranges.iter().filter_map(|range| Some(t.not_if(!range.contains(end)?, range.atom))));
    if ends.is_empty() { TRUE } else { t.any(ends.iter().map(piece)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::term::{Domain, Model, Values};

    #[test]
    fn every_value_is_among_the_combinations() {
        let t = &Terms::new(None);
        let x = t.input("x", 0, Domain::Integer, 6, &[]);
        let mut atoms = Vec::new();
        for (offset, bound) in [(0, 5), (1, 16), (61, 40), (32, 63), (9, 2)] {
            let whole = t.plus(x, offset);
            for number in [whole, t.trunc(whole, 4), t.extract(whole, 2, 4)] {
                let (bound, low) = (t.trunc(t.int(6, bound), t.width(number)), t.trunc(number, 3));
                atoms.extend([t.ult(number, bound), t.slt(number, bound), t.eq(number, bound), t.sign(number)]);
                atoms.extend([true, false].map(|signed| t.eq(number, t.extend(signed, low, t.width(number)))));
                atoms.push(t.eq(t.sext(number, 9), t.zext(number, 9)));
            }
        }
        let ranges = atoms.into_iter().flat_map(|atom| t.atoms(atom)).filter_map(|atom| Range::of(t, atom));
        let ranges: Vec<Range> = ranges.filter(|range| range.subject == x).collect();
        assert!(ranges.len() > 50, "{}", ranges.len());
        for value in 0..64 {
            let mut values = Values::new(t, Model::default());
            values.assume(x, ApInt::new(6, value));
            for some in ranges.windows(5).chain([&ranges[..], &[]]) {
                assert!(values.holds(combinations(t, some)), "{value}");
            }
        }
    }
}
