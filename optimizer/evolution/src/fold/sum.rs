//! Sums.

use indexmap::IndexMap;
use rir_ir::ApInt;

use super::flatten;
use crate::Evolution;
use crate::expr::{Expr, Exprs, Kind, NoWrap, map, others};

/// A sum as a constant and a coefficient for each other term.
struct Linear<'a> {
    constant: ApInt,
    terms: IndexMap<Expr<'a>, ApInt, rustc_hash::FxBuildHasher>,
    /// Writing it out again would give something simpler.
    has_merged: bool,
}

impl<'a> Evolution<'a> {
    pub fn sum(&self, terms: &[Expr<'a>], flags: NoWrap) -> Expr<'a> {
        let terms = &self.gather(terms, ApInt::zero(terms[0].width), |a, b| a + b);
        self.arithmetic(Kind::Add, terms, flags, || {
            self.count_repeats(terms, flags)
                .or_else(|| self.add_before_truncating(terms))
                .or_else(|| self.sum_of_two(terms, flags))
                .or_else(|| self.inline_sums(terms, flags))
                .or_else(|| self.combine_coefficients(terms))
                .or_else(|| self.factor_out(terms))
                .or_else(|| self.add_to_recurrence(terms, flags))
        })
    }

    /// `x + x + y` is `2 * x + y`.
    fn count_repeats(&self, terms: &[Expr<'a>], flags: NoWrap) -> Option<Expr<'a>> {
        terms.windows(2).find(|pair| pair[0] == pair[1])?;
        let scaled = |run: &[Expr<'a>]| self.mul(self.number(run[0].width, run.len() as i64), run[0]);
        Some(self.sum(&terms.chunk_by(|a, b| a == b).map(scaled).collect::<Exprs>(), flags))
    }

    /// `trunc(x) + C * trunc(y)` is `trunc(x + C * y)`, which is taken if that sum vanishes.
    fn add_before_truncating(&self, terms: &[Expr<'a>]) -> Option<Expr<'a>> {
        let last_factor = |term: &Expr<'a>| term.operands_if(Kind::Mul)?.last()?.truncated();
        let width = terms.iter().find_map(|term| term.truncated().or_else(|| last_factor(term)))?.width;
        let widen = |part: &Expr<'a>| match part.constant() {
            Some(value) => Some(self.constant(value.zext(width))),
            None => part.truncated().filter(|source| source.width == width),
        };
        let widen_term = |term: &Expr<'a>| match term.operands_if(Kind::Mul) {
            Some(factors) => Some(self.product(&factors.iter().map(widen).collect::<Option<Exprs>>()?, NoWrap::NONE)),
            None => widen(term),
        };
        let wide = self.sum(&terms.iter().map(widen_term).collect::<Option<Exprs>>()?, NoWrap::NONE);
        matches!(wide.kind, Kind::Constant(_) | Kind::Unknown(_)).then(|| self.truncate(wide, terms[0].width))
    }

    fn sum_of_two(&self, terms: &[Expr<'a>], flags: NoWrap) -> Option<Expr<'a>> {
        let &[a, b] = terms else { return None };
        // A constant that moves towards zero cannot make a sum wrap.
        if let (Some(added), Some(inner)) = (a.constant(), b.operands_if(Kind::Add))
            && let Some(old) = inner[0].constant()
        {
            let new = old + added;
            let is_nearer = old.is_negative() == new.is_negative() && new.abs().ule(&old.abs());
            let kept = b.flags() & (NoWrap::UNSIGNED.when(new.ule(old)) | NoWrap::SIGNED.when(is_nearer));
            if !kept.is_empty() {
                let mut terms = Exprs::from(inner);
                terms[0] = self.constant(new);
                return Some(self.sum(&terms, kept | flags & b.flags() & NoWrap::UNSIGNED));
            }
        }
        // `a + zext(-a + x)` is `zext(x)` if the narrow sum does not wrap.
        if let Some(inner) = b.extended(false).filter(|inner| inner.kind == Kind::Add && !a.is_pointer()) {
            let narrow = self.truncate(a, inner.width);
            if narrow == self.negate(inner.operands[0])
                && self.extend(narrow, a.width, false) == a
                && self.strengthen(&Kind::Add, &[narrow, inner], NoWrap::NONE).contains(NoWrap::UNSIGNED)
            {
                return Some(self.extend(self.add(narrow, inner), a.width, false));
            }
        }
        // `x - x % y` is `y * (x / y)`.
        let (dividend, divisor) = self.as_remainder(a.negated()?)?;
        (dividend == b).then(|| self.mul(divisor, self.udiv(dividend, divisor)))
    }

    fn inline_sums(&self, terms: &[Expr<'a>], flags: NoWrap) -> Option<Expr<'a>> {
        let nested = || terms.iter().filter(|term| term.kind == Kind::Add);
        let limit = self.limits.inlined_terms as usize;
        if terms.len() > limit || nested().any(|inner| inner.operands.len() > limit) {
            return None;
        }
        let flags = nested().fold(flags & NoWrap::UNSIGNED, |flags, inner| flags & inner.flags());
        Some(self.sum(&flatten(terms, &Kind::Add)?, flags))
    }

    /// `2 * x + 3 * (1 + x + y)` is `3 + 5 * x + 3 * y`.
    fn combine_coefficients(&self, terms: &[Expr<'a>]) -> Option<Expr<'a>> {
        let width = terms.iter().find(|term| term.kind == Kind::Mul)?.width;
        let mut linear = Linear { constant: ApInt::zero(width), terms: IndexMap::default(), has_merged: false };
        self.collect_terms(terms, &ApInt::one(width), &mut linear);
        if !linear.has_merged {
            return None;
        }
        let mut scaled: Vec<_> = linear.terms.into_iter().filter(|(_, scale)| !scale.is_zero()).collect();
        scaled.sort_by(|a, b| a.1.ucmp(&b.1));
        let groups = scaled.chunk_by(|a, b| a.1 == b.1).map(|group| {
            let sum = self.sum(&group.iter().map(|&(term, _)| term).collect::<Exprs>(), NoWrap::NONE);
            self.mul(self.constant(group[0].1.clone()), sum)
        });
        Some(self.sum(&groups.chain([self.constant(linear.constant)]).collect::<Exprs>(), NoWrap::NONE))
    }

    fn collect_terms(&self, terms: &[Expr<'a>], scale: &ApInt, linear: &mut Linear<'a>) {
        for &term in terms {
            let (term, scale) = match term.parts() {
                (Kind::Constant(value), _) => {
                    linear.has_merged |= !scale.is_one() || !linear.constant.is_zero();
                    linear.constant = &linear.constant + scale * value;
                    continue;
                }
                (Kind::Mul, [first, rest @ ..]) if first.is_constant() => {
                    let scale = first.constant().map_or(scale.clone(), |factor| scale * factor);
                    if let [inner] = rest
                        && inner.kind == Kind::Add
                    {
                        self.collect_terms(&inner.operands, &scale, linear);
                        continue;
                    }
                    (self.product(rest, NoWrap::NONE), scale)
                }
                _ => (term, scale.clone()),
            };
            linear.has_merged |= linear.terms.contains_key(&term);
            linear.terms.entry(term).and_modify(|total| *total = &*total + &scale).or_insert(scale);
        }
    }

    /// `x + x * y + x * z` is `x * (1 + y + z)`.
    fn factor_out(&self, terms: &[Expr<'a>]) -> Option<Expr<'a>> {
        let mut factors = terms.iter().filter_map(|term| term.operands_if(Kind::Mul)).flatten().copied();
        let is_multiple =
            |term: Expr<'a>, factor| term == factor || term.kind == Kind::Mul && term.operands.contains(&factor);
        let is_shared = |factor| terms.iter().filter(|&&term| is_multiple(term, factor)).nth(1).is_some();
        let common = factors.find(|&factor| !factor.is_constant() && is_shared(factor))?;
        let (multiples, mut rest): (Exprs, Exprs) = terms.iter().copied().partition(|&term| is_multiple(term, common));
        let cofactors = map(&multiples, |term| match others(&term.operands, common) {
            Some(factors) => self.product(&factors, NoWrap::NONE),
            None => self.number(term.width, 1),
        });
        rest.push(self.mul(self.sum(&cofactors, NoWrap::NONE), common));
        Some(self.sum(&rest, NoWrap::NONE))
    }

    fn add_to_recurrence(&self, terms: &[Expr<'a>], flags: NoWrap) -> Option<Expr<'a>> {
        let absorb = |recurrence: Expr<'a>, mut fixed: Exprs<'a>| {
            let of = recurrence.own_loop().expect("a recurrence");
            // The promise is about the whole sum, and says nothing of a signed part of it.
            let promised = if fixed.len() + 1 == terms.len() { flags } else { flags & NoWrap::UNSIGNED };
            let flags = self.strengthen(&Kind::Add, &[&fixed[..], &[recurrence]].concat(), promised);
            fixed.push(recurrence.operands[0]);
            // The new start is also defined where the loop is not reached, and there nothing is promised.
            let header = self.f.first_inst(self.loops.header(of));
            let is_reached = !flags.is_empty() && header.is_some_and(|first| self.is_reached_with(&fixed, first));
            let mut operands = Exprs::from(&*recurrence.operands);
            operands[0] = self.sum(&fixed, flags.when(is_reached));
            self.recurrence(&operands, of, recurrence.flags() & (flags | NoWrap::SELF))
        };
        let merge = |a: Expr<'a>, b: Expr<'a>| {
            let column = |at| [a, b].iter().filter_map(|each| each.operands.get(at).copied()).collect::<Exprs>();
            let sums = (0..a.operands.len().max(b.operands.len())).map(|at| self.sum(&column(at), NoWrap::NONE));
            Some(self.recurrence(&sums.collect::<Exprs>(), a.own_loop()?, NoWrap::NONE))
        };
        Some(self.sum(&self.fold_into_recurrence(terms, absorb, merge)?, NoWrap::NONE))
    }
}
