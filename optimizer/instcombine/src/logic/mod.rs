//! `and`, `or` and `xor`: the rules that more than one of them has.

pub mod and;
pub mod conditions;
mod masks;
pub mod or;
mod permutation;
pub mod xor;

pub use masks::BitTest;

use super::prelude::*;
use super::{algebra, demanded, distribute, hoist};

/// The rules that come first for all three.
fn opening(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        try algebra::reassociate(c, inst);
        try hoist::binary_of_phis(c, inst);
        try demanded::simplify(c, inst);
    }
    None
}

fn distributing(c: &mut Combiner, inst: Inst) -> Option<Value> {
    distribute::apply(c, inst).or_else(|| distribute::shifts(c, inst))
}

/// The rules that come last for all three.
fn closing(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    rules! { c, inst:
        try of_casts(c, inst, op);
        op(one(x + C1), C2) if let reach = ApInt::high_bits(C1.width(), C1.width() - C1.trailing_zeros())
            && if op == And { reach.is_subset_of(C2) } else { !reach.intersects(C2) } && let [sum] = c.operands(inst) => op(x, C2) +[c.flags(sum)] C1;
        op(shift:shift(K1, n), shift(K2, AddLike(n, K3))) if c.all_ints(K3, |k| shift_amount(k).is_some()) => shift(op(K1, shift(K2, K3)), n);
        ordered(op(one(f:intrinsic(x)), one(f(y)))) if matches!(f, Bswap | BitReverse) => f(op(x, y));
        op(one(Bswap(x)), C) => Bswap(op(x, { C.swap_bytes() }));
        op(one(BitReverse(x)), C) => BitReverse(op(x, { C.reverse_bits() }));
        ordered(op(one(f:intrinsic(a, b, n)), one(f(x, y, n)))) if matches!(f, Fshl | Fshr) => f(op(a, x), op(b, y), n);
    }
    None
}

/// Does the operation before the casts of its operands.
fn of_casts(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let (flags, one_dies) = (c.flags(inst) & DISJOINT, c.one_use(left) || c.one_use(right));
    let worth = |c: &Combiner, x| !matches!(c.op(x), Some(Op::Cast(_)));
    rules! { c, inst:
        op(one(LShr(x, TOP)), one(ZExt(t @ _p:icmp(_, _)))) => ZExt(op(Slt(x, 0), t));
        op(one(ZExt(x)), K) if let Some(k) = c.shrunk(K, ZExt, c.ty(x)) => ZExt(op(x, k));
        op(one(SExtLike(x)), K) if let Some(k) = c.shrunk(K, SExt, c.ty(x)) => SExt(op(x, k));
        op(one(cast:extension(x)), one(cast(y))) if c.width(x) < c.width(y) => cast(op[flags](cast(x, y), y));
        ordered(op(cast:cast(x), cast(y))) if c.is_int(x) && c.ty(x) == c.ty(y) && cast != Trunc && one_dies && worth(c, x) && worth(c, y)
            => cast(op[when(cast != BitCast, flags)](x, y));
    }
    None
}

/// For `and` and `or`: gathering `not`s, and the identities that hold for both.
fn of_nots(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let flip = dual(op);
    let costly = |c: &Combiner, x| c.inverse(x).is_none();
    rules! { c, inst:
        ordered(op(one(!x), one(!y))) if costly(c, x) && costly(c, y) => !flip(x, y);
        op(one(op(x, !y)), !z) => op(x, !flip(y, z));
        op(flip(!op(a, b), z), one(flip(one(!op(a, z)), b))) if op == Or => (b ^ z) & !a;
        op(flip(!op(a, b), z), one(flip(one(!op(a, z)), b))) => !((b ^ z) & a);
        op(flip(!op(a, b), z), one(!one(op(a, z)))) => !op(flip(b, z), a);
        op(one(flip(flip(b, z), n @ !a)), one(!op(op(a, b), z))) if op == Or => !((b ^ z) | a);
        op(one(flip(flip(z, n @ !a), b)), one(!op(op(a, b), z))) if op == Or => !((b ^ z) | a);
        op(one(flip(flip(b, z), n @ !a)), one(!one(op(a, b)))) => flip(op(z, !b), n);
        op(one(flip(flip(z, n @ !a), b)), one(!one(op(a, b)))) => flip(op(z, !b), n);
        op(one(flip(flip(b, n @ !a), z)), one(!one(op(a, b)))) => flip(op(z, !b), n);
        // Each operand may take the other to be the one value for which it matters.
        op(x, y) if !y.is_const() && let Some(x) = with_replaced(c, x, y, if op == And { -1 } else { 0 }, 0) => op(x, y);
    }
    None
}

/// A tree of bitwise operations with `old` replaced by a constant, if that changes it.
fn with_replaced(c: &mut Combiner, value: Value, old: Value, new: i32, depth: u32) -> Option<Value> {
    if value == old {
        return Some(c.int_like(old, new));
    }
    let (op, [x, y]) = c.operands_in(value, class::logic).filter(|_| depth < 3)?;
    let may_build = c.one_use(value);
    let part = |c: &mut Combiner, side| {
        let mark = c.f.inst_capacity();
        c.attempt(|c| with_replaced(c, side, old, new, depth + 1).filter(|&made| may_build || !c.is_newer(made, mark)))
    };
    let (left, right) = (part(c, x), part(c, y));
    left.or(right)?;
    let (x, y) = (left.unwrap_or(x), right.unwrap_or(y));
    c.simplify_bin(op, x, y).or_else(|| may_build.then(|| build!(c, op(x, y))))
}

/// `!x op y` is `!(x dual !y)`, which is better if `y` and all the users invert for free.
pub fn sink_not(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) = c.operands_in(inst.into(), class::logical).filter(|_| c.is_bool(inst))?;
    let (bare, other, first) =
        c.as_not(left).map(|x| (x, right, true)).or_else(|| Some((c.as_not(right)?, left, false)))?;
    if bare == other
        || !matches!(c.op(other), Some(Op::ICmp(_) | Op::FCmp(_)))
        || !c.users_can_invert(other, Some(inst))
        || !c.users_can_invert(inst.into(), None)
    {
        return None;
    }
    c.invert_compare(other.as_inst()?, Some(inst));
    let (x, y) = if first { (bare, other) } else { (other, bare) };
    let flipped = build!(c, { c.logic_like(inst, dual(op)) }(x, y));
    c.named_after(flipped, inst, ".not");
    c.replace_uses(inst, flipped);
    c.invert_users(flipped, None);
    Some(inst.into())
}

impl Combiner<'_> {
    /// `op` as a select if `model` is one, else as an instruction.
    pub fn logic_like(&self, model: impl Into<Value>, op: BinOp) -> Operator {
        if self.op(model.into()) == Some(Select) { Operator::Lazy(op) } else { op.into() }
    }
}
