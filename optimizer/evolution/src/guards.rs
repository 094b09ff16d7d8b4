//! The conditions under which a loop is entered, as a substitution: `n < 8` turns `n` into `umin(7, n)`.

use indexmap::IndexMap;
use rir_analysis::ConstantRange;
use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, BinOp, Block, Inst, IntPred, Loop};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Evolution;
use super::expr::{Expr, Kind, NoWrap, Rewrite};
use super::flow::{Fact, unique};
use super::prove::Claim;

/// How many comparisons are taken into account, the nearest to the loop.
const MAX_CONDITIONS: usize = 64;
/// How many phis of a join before the loop are looked at, and how many inputs they may have.
const MAX_PHIS: usize = 8;

#[derive(Default)]
pub struct Guards<'a> {
    replacements: IndexMap<Expr<'a>, Expr<'a>, FxBuildHasher>,
    unequal: FxHashSet<(Expr<'a>, Expr<'a>)>,
    /// Set if the replacements only narrow the ranges in that sense, so that what did not wrap still does not.
    keeps: [bool; 2],
}

impl<'a> Guards<'a> {
    fn current(&self, expr: Expr<'a>) -> Expr<'a> {
        self.replacements.get(&expr).copied().unwrap_or(expr)
    }

    /// An expression that has the same value where the guards hold.
    pub fn apply(&self, se: &Evolution<'a>, expr: Expr<'a>) -> Expr<'a> {
        if self.replacements.is_empty() && self.unequal.is_empty() {
            return expr;
        }
        let keep = NoWrap::UNSIGNED.when(self.keeps[0]) | NoWrap::SIGNED.when(self.keeps[1]);
        let rule = |part: Expr<'a>| match self.replacement(se, part) {
            _ if part.own_loop().is_some() => Rewrite::To(part),
            Some(better) => Rewrite::To(better),
            None => Rewrite::Operands(keep),
        };
        se.rewrite(expr, &rule).filter(|&result| se.is_manageable(result)).unwrap_or(expr)
    }

    fn replacement(&self, se: &Evolution<'a>, expr: Expr<'a>) -> Option<Expr<'a>> {
        let listed = |expr| self.replacements.get(&expr).copied();
        let non_zero = |gap: Expr<'a>| {
            let (negation, other) = gap.pair(Kind::Add)?;
            let floor = || se.constant(round(ApInt::one(gap.width), &se.multiple(gap), true));
            self.unequal.contains(&(negation.negated()?, other)).then(|| se.extreme(IntPred::Ugt, &[gap, floor()]))
        };
        match expr.parts() {
            (Kind::Extend { signed: false }, &[source]) => listed(expr).or_else(|| {
                let halves = std::iter::successors(Some(expr.width / 2), |width| Some(width / 2));
                let mut narrower = halves.take_while(|&width| width % 8 == 0 && width > source.width);
                narrower
                    .find_map(|width| listed(se.extend(source, width, false)))
                    .map(|known| se.extend(known, expr.width, false))
            }),
            (Kind::Add, &[constant, a, b]) if constant.is_constant() => {
                let rest = se.add(a, b);
                Some(se.add(constant, non_zero(rest).or_else(|| listed(rest))?))
            }
            (Kind::Add, _) => non_zero(expr),
            (Kind::Unknown(_) | Kind::Extend { .. } | Kind::Extreme(IntPred::Ult | IntPred::Slt), _) => listed(expr),
            _ => None,
        }
    }
}

/// Rounds to a multiple of `divisor`, where that is safe in both senses.
fn round(value: ApInt, divisor: &ApInt, up: bool) -> ApInt {
    if value.is_negative() || !divisor.is_positive() || value.urem(divisor).is_zero() {
        return value;
    }
    let down = &value - value.urem(divisor);
    Some(if up { down + divisor } else { down }).filter(|rounded| !rounded.is_negative()).unwrap_or(value)
}

impl<'a> Evolution<'a> {
    pub fn guards(&self, of: Loop) -> Guards<'a> {
        let mut guards = Guards::default();
        let Some(entry) = self.shape(of).entering.map(|from| (from, self.loops.header(of))).filter(|_| self.spend())
        else {
            return guards;
        };
        // The way back ends at a join, whose phis may be bounded on each side.
        let join = self.edges_up_from(Some(entry)).last().map_or(entry.0, |(from, _)| from);
        let phis: Vec<Inst> = self.f.phis(join).filter(|&phi| self.is_analysable(phi.into())).take(MAX_PHIS).collect();
        if phis.first().is_some_and(|&phi| self.f.operands(phi).len() <= MAX_PHIS) {
            let sides: Vec<_> =
                self.f.predecessors(join).map(|from| (from, self.guards_on((from, join), Guards::default()))).collect();
            guards.replacements.extend(phis.into_iter().filter_map(|phi| self.bound_on_all_sides(phi, &sides)));
        }
        self.guards_on(entry, guards)
    }

    /// The phi with the weakest of the constant bounds of its inputs, if they are all of one kind.
    fn bound_on_all_sides(&self, phi: Inst, sides: &[(Block, Guards<'a>)]) -> Option<(Expr<'a>, Expr<'a>)> {
        let bound = |(from, guards): &(Block, Guards<'a>)| {
            let input = self.of(self.f.incoming_value(phi, *from)?);
            let (&Kind::Extreme(pred), &[bound, ..]) = guards.replacements.get(&input)?.parts() else { return None };
            bound.is_constant().then_some((pred, bound))
        };
        let (preds, bounds): (Vec<_>, Vec<_>) = sides.iter().map(bound).collect::<Option<_>>()?;
        let (pred, merged) = (unique(preds.into_iter())?, self.of(phi.into()));
        Some((merged, self.extreme(pred, &[self.extreme(pred.swapped(), &bounds), merged])))
    }

    /// Adds what holds when an edge is taken.
    fn guards_on(&self, edge: (Block, Block), mut guards: Guards<'a>) -> Guards<'a> {
        let claims = self.guarding_claims(edge);
        let mut multiples = Guards::default();
        let mut divisors = Vec::new();
        for (value, divisor) in claims.iter().filter_map(|&claim| self.as_divisibility(claim)) {
            multiples.replacements.insert(value, self.mul(self.udiv(multiples.current(value), divisor), divisor));
            divisors.push((value, divisor));
        }
        for &claim in claims.iter().filter(|&&claim| self.as_divisibility(claim).is_none()) {
            self.add_guard(&mut guards, claim, &multiples);
        }
        for (value, divisor) in divisors {
            guards.replacements.insert(value, self.mul(self.udiv(guards.current(value), divisor), divisor));
        }
        guards.keeps = [false, true].map(|signed| {
            guards
                .replacements
                .iter()
                .all(|(&from, &to)| self.range(from, signed).contains_range(&self.range(to, signed)))
        });
        // Let each replacement profit from the others.
        for from in guards.replacements.keys().copied().collect::<Vec<_>>() {
            let to = guards.replacements.swap_remove(&from).unwrap_or(from);
            let to = guards.apply(self, to);
            guards.replacements.insert(from, to);
        }
        guards
    }

    /// The comparisons that hold when an edge is taken, the earliest first.
    fn guarding_claims(&self, edge: (Block, Block)) -> Vec<Claim<'a>> {
        let branches = self.facts_up_from(Some(edge));
        let mut work: Vec<Fact> = self.assumed_before(edge.1).collect();
        work.reverse();
        work.extend(branches);
        work.truncate(MAX_CONDITIONS);
        let (mut claims, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(fact @ (condition, truth)) = work.pop().filter(|_| seen.len() < 4 * MAX_CONDITIONS) {
            if !seen.insert(fact) {
                continue;
            }
            claims.extend(self.as_claim(fact));
            if let Some((a, b)) = self.q.as_logical(condition, if truth { BinOp::And } else { BinOp::Or }) {
                work.extend([(a, truth), (b, truth)]);
            }
        }
        claims
    }

    /// `x % y == 0`
    fn as_divisibility(&self, Claim { pred, left, right }: Claim<'a>) -> Option<(Expr<'a>, Expr<'a>)> {
        let remainder = (pred == IntPred::Eq && right.is_zero()).then(|| self.as_remainder(left))?;
        remainder.filter(|(dividend, _)| dividend.unknown().is_some())
    }

    fn add_guard(&self, guards: &mut Guards<'a>, claim: Claim<'a>, multiples: &Guards<'a>) {
        let claim = if claim.left.is_constant() { claim.swapped() } else { claim };
        if self.add_range_check(guards, claim).is_some() || claim.left.is_constant() || claim.right.has_recurrence {
            return;
        }
        let Claim { pred, left, right } =
            if claim.left.unknown().is_none() && claim.right.unknown().is_some() { claim.swapped() } else { claim };
        let divisor = self.multiple(multiples.apply(self, left));
        let rounded = |bound: Expr<'a>, up| {
            bound.constant().map_or(bound, |value| self.constant(round(value.clone(), &divisor, up)))
        };
        let (pred, bound) = match pred {
            IntPred::Eq => return guards.replacements.extend(right.is_constant().then_some((left, right))),
            IntPred::Ne if right.is_zero() => (IntPred::Uge, self.number(left.width, 1)),
            IntPred::Ne => return self.add_inequality(guards, left, right),
            IntPred::Ult if right.is_pointer() => return,
            IntPred::Ult => (pred, self.plus(self.extreme(IntPred::Ugt, &[right, self.number(left.width, 1)]), -1)),
            _ if pred.is_strict() => (pred, self.plus(right, if pred.is_less() { -1 } else { 1 })),
            _ => (pred, right),
        };
        let bound = rounded(bound, pred.is_greater());
        // A bound on a maximum from above, or on a minimum from below, is one on each operand.
        let parts = left.operands_if(Kind::Extreme(pred.swapped().strict())).unwrap_or_default();
        for &part in [left].iter().chain(parts).filter(|part| !part.is_constant()) {
            guards.replacements.insert(part, self.extreme(pred, &[guards.current(part), bound]));
        }
    }

    fn add_inequality(&self, guards: &mut Guards<'a>, a: Expr<'a>, b: Expr<'a>) {
        if let Some((a, b)) = self.as_integer(a).zip(self.as_integer(b)) {
            guards.unequal.extend([(a, b), (b, a)]);
        }
    }

    /// `x + C1 < C2` puts `x` between two constants.
    fn add_range_check(&self, guards: &mut Guards<'a>, Claim { pred, left, right }: Claim<'a>) -> Option<()> {
        let (offset, value) =
            left.with_constant(Kind::Add).filter(|(_, value)| value.unknown().is_some() && !value.is_pointer())?;
        let region = ConstantRange::exact_icmp(pred, right.constant()?).offset(&-offset);
        if region.is_wrapped() || region.is_full() || region.is_empty() {
            return None;
        }
        let capped = self.extreme(IntPred::Ult, &[guards.current(value), self.constant(region.umax())]);
        guards.replacements.insert(value, self.extreme(IntPred::Ugt, &[self.constant(region.umin()), capped]));
        Some(())
    }
}
