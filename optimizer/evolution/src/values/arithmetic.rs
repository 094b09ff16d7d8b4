//! Binary operations, and the instructions that are one in disguise.

use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::operation;
use rir_ir::{ApInt, BinOp, Flags, Inst, Op, Value};

use crate::Evolution;
use crate::expr::{Expr, Exprs, NoWrap};

/// A longer chain of additions or multiplications is folded in pieces.
const MAX_CHAIN: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub op: BinOp,
    pub left: Value,
    pub right: Value,
    pub flags: NoWrap,
    /// The value, if it is written as this very operation.
    pub origin: Option<Value>,
}

impl Binary {
    /// Whether `other` continues a chain of additions or of multiplications.
    fn chains_with(self, other: Self) -> bool {
        matches!((self.op, other.op), (BinOp::Add | BinOp::Sub, BinOp::Add | BinOp::Sub) | (BinOp::Mul, BinOp::Mul))
    }
}

impl<'a> Evolution<'a> {
    pub(super) fn as_arithmetic(&self, value: Value) -> Option<Binary> {
        let disguised = |op, left, right, flags| Some(Binary { op, left, right, flags, origin: None });
        if let Some((intrinsic, left, right)) = self.q.overflow_result(value, 0) {
            let (op, signed) = intrinsic.overflow_operation()?;
            let is_checked = op != BinOp::Mul && self.is_overflow_checked(self.f.operand(value.as_inst()?, 0));
            return disguised(op, left, right, NoWrap::of_sign(signed).when(is_checked));
        }
        let (Op::Bin(op), flags, operands) = operation(self.ctx, self.f, value)? else { return None };
        let (left, right, ty) = (operands[0], operands[1], self.f.type_of(self.ctx, value));
        let (width, constant) = (self.width_of(ty), self.number_of(right));
        match (op, constant) {
            (BinOp::Or, _) if flags.contains(Flags::DISJOINT) => disguised(BinOp::Add, left, right, NoWrap::BOTH),
            (BinOp::Xor, _) if width == 1 || constant.is_some_and(ApInt::is_signed_min) => {
                disguised(BinOp::Add, left, right, NoWrap::NONE)
            }
            (BinOp::LShr, Some(amount)) if amount.limited(width) < width => {
                let divisor = self.ctx.int(ty, ApInt::one_bit(width, amount.limited(width)));
                disguised(BinOp::UDiv, left, divisor.into(), NoWrap::NONE)
            }
            (BinOp::SDiv | BinOp::SRem, _) => None,
            _ => {
                let flags =
                    NoWrap::UNSIGNED.when(flags.contains(Flags::NUW)) | NoWrap::SIGNED.when(flags.contains(Flags::NSW));
                Some(Binary { op, left, right, flags, origin: Some(value) })
            }
        }
    }

    pub fn number_of(&self, value: Value) -> Option<&'a ApInt> {
        self.ctx.as_int(value.as_const()?)
    }

    /// Whether the result of a `with.overflow` is used only after a branch has seen that it did not overflow.
    fn is_overflow_checked(&self, pair: Value) -> bool {
        let f = self.f;
        let members = |index| f.users(pair).filter(move |&user| self.q.overflow_result(user.into(), index).is_some());
        let guards_all = |branch: Inst| {
            let &[_, overflowed, Value::Block(fine)] = f.operands(branch) else { return false };
            let is_guarded = |block| self.dom.edge_dominates(f, (f.block_of(branch), fine), block);
            let is_use_guarded = |slot| {
                is_guarded(f.use_block(slot)) || {
                    f.op(f.user(slot)) == Op::Phi
                        && (f.use_block(slot), f.block_of(f.user(slot))) == (f.block_of(branch), fine)
                }
            };
            overflowed != fine.into()
                && members(0).all(|result| is_guarded(f.block_of(result)) || f.uses(result).all(is_use_guarded))
        };
        members(0).count() + members(1).count() == f.users(pair).count()
            && members(1).flat_map(|flag| f.users(flag)).any(|user| f.op(user) == Op::CondBr && guards_all(user))
    }

    /// The next link of a chain, unless that has an expression already.
    fn next_link(&self, link: Binary) -> Option<Binary> {
        self.as_arithmetic(link.left).filter(|&next| link.chains_with(next) && self.values.get(&link.left).is_none())
    }

    /// A chain is folded as a whole, so its inner links need no expression of their own.
    pub(super) fn arithmetic_prerequisites(&self, mut link: Binary) -> Vec<Value> {
        let mut operands = vec![link.right];
        let may_be_trusted = |link: Binary| {
            !link.flags.is_empty() && link.origin.is_some_and(|value| self.q.is_soon_required(value, true))
        };
        while let Some(next) = self
            .next_link(link)
            .filter(|&next| operands.len() < MAX_CHAIN && !may_be_trusted(link) && !may_be_trusted(next))
        {
            link = next;
            operands.push(link.right);
        }
        operands.push(link.left);
        operands
    }

    pub(super) fn trusted_flags(&self, binary: Binary) -> NoWrap {
        binary.origin.map_or(NoWrap::NONE, |value| self.trusted(value, binary.flags))
    }

    pub(super) fn build_arithmetic(&self, binary: Binary) -> Option<Expr<'a>> {
        let (left, right) = (|| self.of(binary.left), || self.of(binary.right));
        match binary.op {
            BinOp::Add => Some(self.sum(&self.chain(binary), NoWrap::NONE)),
            BinOp::Mul => Some(self.product(&self.chain(binary), NoWrap::NONE)),
            BinOp::Sub => Some(self.apply(binary, self.trusted_flags(binary))),
            BinOp::UDiv => Some(self.udiv(left(), right())),
            BinOp::URem => Some(self.urem(left(), right())),
            _ => self.build_bitwise(binary),
        }
    }

    fn apply(&self, binary: Binary, flags: NoWrap) -> Expr<'a> {
        let (left, right) = (self.of(binary.left), self.of(binary.right));
        match binary.op {
            BinOp::Add => self.sum(&[left, right], flags),
            BinOp::Sub => self.sub_with(left, right, flags),
            _ => self.product(&[left, right], flags),
        }
    }

    /// The terms or the factors of `((a op b) op c) op d`. A link whose flags hold stays whole.
    fn chain(&self, mut link: Binary) -> Exprs<'a> {
        let mut parts = Exprs::new();
        loop {
            let (right, flags) = (self.of(link.right), self.trusted_flags(link));
            if !flags.is_empty() {
                parts.push(self.apply(link, flags));
                return parts;
            }
            parts.push(if link.op == BinOp::Sub { self.negate(right) } else { right });
            let Some(next) = self.next_link(link) else {
                parts.push(self.of(link.left));
                return parts;
            };
            link = next;
        }
    }
}
