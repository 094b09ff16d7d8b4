//! Whether a value has just one bit set.

use rir_ir::{ApInt, AttrKind, BinOp, CastOp, Flags, Inst, IntPred, Intrinsic, Op, Value};

use super::Query;
use super::effects::function_is;
use crate::pattern::{Matcher, both};

impl Query<'_> {
    pub fn is_power_of_two(self, value: Value, or_zero: bool) -> bool {
        if value.is_const() {
            return self.all_ints(value, |int| int.is_power_of_two() || or_zero && int.is_zero());
        }
        or_zero && self.is_bool(value)
            || self.conditions_on(value).into_iter().any(|fact| self.counts_one_bit(value, fact, or_zero))
            || self.deeper().is_some_and(|inner| inner.is_power_by_definition(value, or_zero) == Some(true))
    }

    fn counts_one_bit(self, value: Value, (condition, truth): (Value, bool), or_zero: bool) -> bool {
        self.as_fact(condition, truth).is_some_and(|(pred, count, bound)| {
            self.as_unary(count, Intrinsic::Ctpop) == Some(value)
                && (pred == IntPred::Eq && self.is_one(bound) || or_zero && pred == IntPred::Ult && self.is(bound, 2))
        })
    }

    fn is_power_by_definition(self, value: Value, or_zero: bool) -> Option<bool> {
        use BinOp::*;
        let is = |operand| self.is_power_of_two(operand, or_zero);
        let keeps_bit = or_zero || !self.flags(value).is_empty();
        Some(match self.parts(value)? {
            (Op::Bin(Shl), &[x, _]) if self.is_one(x) => true,
            (Op::Bin(LShr), &[x, _]) if self.all_ints(x, ApInt::is_signed_min) => true,
            (Op::Cast(CastOp::ZExt), &[x]) => is(x),
            (Op::Cast(CastOp::Trunc), &[x]) | (Op::Bin(Shl | LShr), &[x, _]) => keeps_bit && is(x),
            (Op::Bin(UDiv), &[x, _]) => self.has(value, Flags::EXACT) && is(x),
            (Op::Bin(Mul), &[x, y]) => is(y) && is(x) && (or_zero || self.is_non_zero(value)),
            (Op::Bin(And), &[x, y]) => both(x, y).into_iter().any(|(x, y)| {
                or_zero && is(y) || self.as_neg(y) == Some(x) && self.uses_agree(x) && (or_zero || self.is_non_zero(x))
            }),
            (Op::Bin(Add), &[x, y]) => {
                let is_mask = self.as_binary(x, LShr).is_some_and(|(ones, _)| self.is_all_ones(ones));
                let doubles = |(x, y)| self.binary_with(y, And, x).is_some() && self.uses_agree(x) && is(x);
                is_mask && self.is_one(y) && (or_zero || self.has(value, Flags::NUW))
                    || keeps_bit && both(x, y).into_iter().any(doubles)
            }
            (Op::Select, &[_, x, y]) => is(x) && is(y),
            (Op::Phi, _) => self.is_phi_power(value.as_inst()?, or_zero)?,
            _ => match self.as_any_intrinsic(value)? {
                (Intrinsic::UMax | Intrinsic::UMin | Intrinsic::SMax | Intrinsic::SMin, &[x, y]) => is(y) && is(x),
                (Intrinsic::BitReverse | Intrinsic::Bswap, &[x]) => is(x),
                (Intrinsic::Fshl | Intrinsic::Fshr, &[x, y, _]) => x == y && self.uses_agree(x) && is(x),
                (Intrinsic::VScale, _) => function_is(self.ctx, self.f, AttrKind::VScaleRange),
                _ => false,
            },
        })
    }

    fn is_phi_power(self, phi: Inst, or_zero: bool) -> Option<bool> {
        use BinOp::*;
        if let Some(it) = self.recurrence(phi).filter(|it| it.phi_is_left || it.op == Mul)
            && (or_zero || !self.flags(it.next).is_empty())
            && self.on_edge(it.start_block).is_power_of_two(it.start, or_zero)
        {
            let is_step_power =
                |or_zero| Self { place: it.next.as_inst(), given: None, ..self }.is_power_of_two(it.step, or_zero);
            let is_positive = self.all_ints(it.start, ApInt::is_positive);
            let stays = match it.op {
                Mul => is_step_power(or_zero),
                UDiv => is_step_power(false),
                SDiv => is_positive && self.all_ints(it.step, |step| step.is_power_of_two() && step.is_positive()),
                Shl | LShr => true,
                AShr => is_positive,
                _ => false,
            };
            if stays {
                return Some(true);
            }
        }
        Some(self.inputs(phi)?.all(|(value, from)| self.on_edge(from).is_power_of_two(value, or_zero)))
    }
}
