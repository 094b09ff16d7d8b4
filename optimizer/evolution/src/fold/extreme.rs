//! Minima and maxima, and what may be poison in them.

use rir_ir::{ApInt, IntPred};
use rustc_hash::FxHashSet;

use super::flatten;
use crate::Evolution;
use crate::expr::{Expr, Exprs, Kind};
use crate::prove::Claim;

/// The greatest or the least number of a width.
pub fn limit(width: u32, signed: bool, greatest: bool) -> ApInt {
    match (signed, greatest) {
        (false, false) => ApInt::zero(width),
        (false, true) => ApInt::all_ones(width),
        (true, false) => ApInt::signed_min(width),
        (true, true) => ApInt::signed_max(width),
    }
}

impl<'a> Evolution<'a> {
    /// The operand that is `pred` all others.
    pub fn extreme(&self, pred: IntPred, operands: &[Expr<'a>]) -> Expr<'a> {
        let (pred, width) = (pred.strict(), operands[0].width);
        let end = |winning| limit(width, pred.is_signed(), pred.is_greater() == winning);
        let mut operands = self.gather(operands, end(false), |a, b| if pred.holds(a, b) { a } else { b }.clone());
        if operands[0].constant() == Some(&end(true)) {
            return operands[0];
        }
        if let Some(known) = self.existing(Kind::Extreme(pred), width, &operands) {
            return known;
        }
        if let Some(flat) = flatten(&operands, &Kind::Extreme(pred)) {
            return self.extreme(pred, &flat);
        }
        let beats = |a, b| a == b || self.is_evident(Claim::new(pred.non_strict(), a, b));
        let mut at = 0;
        while let Some(&[a, b]) = operands.get(at..at + 2) {
            if beats(a, b) {
                operands.remove(at + 1);
            } else if beats(b, a) {
                operands.remove(at);
            } else {
                at += 1;
            }
        }
        if let [only] = operands[..] { only } else { self.intern(Kind::Extreme(pred), width, &operands) }
    }

    /// The unsigned minimum of counts that may differ in width.
    pub fn least(&self, counts: &[Expr<'a>], sequential: bool) -> Option<Expr<'a>> {
        let width = counts.iter().map(|count| count.width).max()?;
        let counts: Exprs = counts.iter().map(|&count| self.extend(count, width, false)).collect();
        Some(if sequential { self.sequential_min(&counts) } else { self.extreme(IntPred::Ult, &counts) })
    }

    pub fn sequential_min(&self, operands: &[Expr<'a>]) -> Expr<'a> {
        let width = operands[0].width;
        if let Some(known) = self.existing(Kind::SequentialMin, width, operands) {
            return known;
        }
        let mut kept = Exprs::new();
        for next in self.first_mentions(operands, &mut FxHashSet::default()) {
            next.operands_if(Kind::SequentialMin)
                .unwrap_or(&[next])
                .iter()
                .for_each(|&part| self.push_min(&mut kept, part));
        }
        if let [only] = kept[..] { only } else { self.intern(Kind::SequentialMin, width, &kept) }
    }

    /// Appends to a sequential minimum, with a plain minimum where the order makes no difference.
    fn push_min(&self, kept: &mut Exprs<'a>, next: Expr<'a>) {
        let Some(&last) = kept.last().filter(|_| !self.may_divide_by_zero(next)) else { return kept.push(next) };
        let is_never_zero = || self.is_evident(Claim::new(IntPred::Ne, last, self.number(last.width, 0)));
        if self.poison_spreads(next, last) || is_never_zero() {
            kept.pop();
            self.push_min(kept, self.extreme(IntPred::Ult, &[last, next]));
        } else if !self.is_evident(Claim::new(IntPred::Ule, last, next)) {
            kept.push(next);
        }
    }

    /// Drops from nested unsigned minima what has been seen before.
    #[expect(clippy::mutable_key_type, reason = "an expression is hashed by its address")]
    fn first_mentions(&self, operands: &[Expr<'a>], seen: &mut FxHashSet<Expr<'a>>) -> Exprs<'a> {
        let keep = |&operand: &Expr<'a>| match operand.kind {
            _ if !seen.insert(operand) => None,
            Kind::SequentialMin | Kind::Extreme(IntPred::Ult) => {
                let rest = Some(self.first_mentions(&operand.operands, seen)).filter(|rest| !rest.is_empty())?;
                self.rebuild(operand, &rest, operand.flags())
            }
            _ => Some(operand),
        };
        operands.iter().filter_map(keep).collect()
    }

    /// The values in it that may be poison; with `certain`, only those whose poison always reaches the top.
    pub fn poison_sources(&self, expr: Expr<'a>, certain: bool) -> Exprs<'a> {
        let mut sources = Exprs::new();
        expr.walk(|part| {
            sources.extend(part.unknown().filter(|&value| !self.q.is_never_poison(value)).map(|_| part));
            !certain || part.kind != Kind::SequentialMin
        });
        sources
    }

    /// Whether `to` is poison whenever `from` is.
    pub fn poison_spreads(&self, from: Expr<'a>, to: Expr<'a>) -> bool {
        let reaching = self.poison_sources(to, true);
        self.poison_sources(from, false).iter().all(|source| reaching.contains(source))
    }

    pub fn may_divide_by_zero(&self, expr: Expr<'a>) -> bool {
        let is_safe = |divisor| self.is_non_zero(divisor) && self.poison_sources(divisor, false).is_empty();
        expr.contains(|part| part.pair(Kind::UDiv).is_some_and(|(_, divisor)| !is_safe(divisor)))
    }
}
