//! The constructors of expressions, which fold each to its canonical form.

mod cast;
mod extend;
mod extreme;
mod product;
mod quotient;
mod recurrence;
mod sum;

pub use extreme::limit;
pub use recurrence::inverse;

use rir_ir::{ApInt, BinOp};

use super::expr::{Expr, Exprs, Kind, NoWrap};
use super::{Evolution, deeper};

impl<'a> Evolution<'a> {
    pub fn add(&self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        self.sum(&[a, b], NoWrap::NONE)
    }

    pub fn mul(&self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        self.product(&[a, b], NoWrap::NONE)
    }

    pub fn plus(&self, a: Expr<'a>, amount: i64) -> Expr<'a> {
        self.add(a, self.number(a.width, amount))
    }

    pub fn negate(&self, a: Expr<'a>) -> Expr<'a> {
        self.mul(a, self.number(a.width, -1))
    }

    /// `a - b`, where `b` is no pointer.
    pub fn sub(&self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        self.sub_with(a, b, NoWrap::NONE)
    }

    pub fn sub_with(&self, a: Expr<'a>, b: Expr<'a>, flags: NoWrap) -> Expr<'a> {
        if a == b {
            return self.number(a.width, 0);
        }
        // `a + -b` overflows as `a - b` does, unless the negation itself does.
        let negates = !self.range(b, true).smin().is_signed_min();
        let keeps_sign = flags.contains(NoWrap::SIGNED) && (negates || self.is_non_negative(a));
        let negation = self.product(&[b, self.number(b.width, -1)], NoWrap::SIGNED.when(negates));
        self.sum(&[a, negation], NoWrap::SIGNED.when(keeps_sign))
    }

    /// `a - b`; two pointers have a difference only if they have the same base.
    pub fn difference(&self, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
        if !b.is_pointer() {
            return Some(self.sub(a, b));
        }
        (pointer_base(a) == pointer_base(b)).then(|| self.sub(self.pointer_offset(a), self.pointer_offset(b)))
    }

    fn pointer_offset(&self, pointer: Expr<'a>) -> Expr<'a> {
        let Some(at) = base_operand(pointer) else { return self.number(pointer.width, 0) };
        let mut operands = Exprs::from(&*pointer.operands);
        operands[at] = self.pointer_offset(operands[at]);
        self.rebuild(pointer, &operands, NoWrap::NONE).expect("only a cast of a pointer can fail")
    }

    /// `None` for another operation than `add`, `sub`, `mul` and `udiv`.
    pub fn binary(&self, op: BinOp, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
        Some(match op {
            BinOp::Add => self.add(a, b),
            BinOp::Sub => self.sub(a, b),
            BinOp::Mul => self.mul(a, b),
            BinOp::UDiv => self.udiv(a, b),
            _ => return None,
        })
    }

    /// `-1 - a`
    pub fn not(&self, a: Expr<'a>) -> Expr<'a> {
        let complemented = |operand: &Expr<'a>| {
            operand.with_constant(Kind::Add).filter(|(term, _)| term.is_all_ones()).and_then(|(_, rest)| rest.negated())
        };
        if let Kind::Extreme(pred) = a.kind
            && let Some(operands) = a.operands.iter().map(complemented).collect::<Option<Exprs>>()
        {
            return self.extreme(pred.swapped(), &operands);
        }
        self.sub(self.number(a.width, -1), a)
    }

    /// The operands in order, with their constants combined into at most one, which is not `identity`.
    fn gather(&self, operands: &[Expr<'a>], identity: ApInt, combine: impl Fn(&ApInt, &ApInt) -> ApInt) -> Exprs<'a> {
        let constants = operands.iter().filter_map(|operand| operand.constant());
        let constant = constants.fold(identity.clone(), |all, next| combine(&all, next));
        let mut rest: Exprs = operands.iter().copied().filter(|operand| !operand.is_constant()).collect();
        self.sort(&mut rest);
        if rest.is_empty() || constant != identity {
            rest.insert(0, self.constant(constant));
        }
        rest
    }

    /// A sum or a product of gathered operands: what `simplify` makes of it, or else the plain node.
    fn arithmetic(
        &self,
        kind: Kind,
        operands: &[Expr<'a>],
        flags: NoWrap,
        simplify: impl FnOnce() -> Option<Expr<'a>>,
    ) -> Expr<'a> {
        let width = operands[0].width;
        if let &[only] = operands {
            return only;
        }
        let is_huge = !self.spend_on(operands) || operands.iter().any(|operand| operand.size >= self.limits.huge_size);
        let simpler = match self.existing(kind.clone(), width, operands) {
            Some(known) if known.has(flags) => Some(known),
            Some(_) => None,
            None => deeper(&self.arithmetic_depth, |depth| {
                if depth > self.limits.arithmetic_depth || is_huge { None } else { simplify() }
            }),
        };
        simpler.unwrap_or_else(|| {
            let flags = self.strengthen(&kind, operands, flags);
            self.intern(kind, width, operands).learn(flags)
        })
    }

    /// Takes out the first recurrence that `absorb` or `merge` can combine with other operands.
    /// `absorb` gets all those that are fixed before its loop starts; `merge` gets a recurrence of the same loop.
    fn fold_into_recurrence(
        &self,
        operands: &[Expr<'a>],
        absorb: impl Fn(Expr<'a>, Exprs<'a>) -> Expr<'a>,
        merge: impl Fn(Expr<'a>, Expr<'a>) -> Option<Expr<'a>>,
    ) -> Option<Exprs<'a>> {
        operands.iter().enumerate().find_map(|(at, &recurrence)| {
            let of = recurrence.own_loop()?;
            let (fixed, mut rest): (Exprs, Exprs) =
                operands.iter().copied().partition(|&part| self.is_ready_for(part, of));
            if !fixed.is_empty() {
                let place = rest.iter().position(|&part| part == recurrence)?;
                rest[place] = absorb(recurrence, fixed);
                return Some(rest);
            }
            let mut peers = (at + 1..rest.len()).filter(|&other| rest[other].own_loop() == Some(of));
            let (other, merged) = peers.find_map(|other| Some((other, merge(recurrence, rest[other])?)))?;
            rest[at] = merged;
            rest.remove(other);
            Some(rest)
        })
    }
}

/// The operands with those of this kind replaced by their own; `None` if there are none.
fn flatten<'a>(operands: &[Expr<'a>], kind: &Kind) -> Option<Exprs<'a>> {
    let (nested, mut flat): (Exprs, Exprs) = operands.iter().copied().partition(|operand| operand.kind == *kind);
    flat.extend(nested.iter().flat_map(|inner| inner.parts().1).copied());
    (!nested.is_empty()).then_some(flat)
}

fn base_operand(pointer: Expr) -> Option<usize> {
    let is_offset = matches!(pointer.kind, Kind::Add | Kind::Recurrence(_));
    pointer.operands.iter().position(|operand| is_offset && operand.is_pointer())
}

fn pointer_base(pointer: Expr) -> Expr {
    base_operand(pointer).map_or(pointer, |at| pointer_base(pointer.operands[at]))
}
