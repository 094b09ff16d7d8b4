//! Pointer arithmetic, comparison and casts.

use rir_ir::{ApInt, AttrKind, CastOp, Flags, GepStep, IntPred, Op, Type, Value};

use super::attributes::Facts;
use super::objects::{OBJECT_BITS, possible_locals, possible_numbers};
use super::value::{Lane, Scalar, Val, any_poison, scalars};
use super::world::Side;
use super::{Executor, Result, unsupported};
use crate::smt::term::{FALSE, TRUE, Term};

const INTTOPTR: &str = "the provenance that inttoptr gives";

impl Executor<'_, '_> {
    pub(super) fn null_is_valid(&self, space: u32) -> bool {
        space != 0 || self.w.objects.null_is_valid
    }

    pub(super) fn gep(
        &mut self,
        source: Type,
        flags: Flags,
        ty: Type,
        operands: &[Value],
        args: &[Val],
    ) -> Result<Val> {
        let Some(steps) = self.ctx.gep_steps(source, &operands[1..]) else {
            return unsupported("an ill-typed getelementptr");
        };
        let space = self.ctx.address_space(ty).unwrap_or(0);
        let lanes = |position: usize| args.iter().map(|arg| arg[position % arg.len()]).collect::<Vec<Lane>>();
        let each =
            (0..scalars(self.ctx, ty)?.len()).map(|position| self.gep_lane(&steps, flags, space, &lanes(position)));
        let mut result: Val = each.collect::<Result<_>>()?;
        if result.len() > 1 {
            self.observe_each(&mut result);
        }
        Ok(result)
    }

    fn gep_lane(&mut self, steps: &[GepStep], flags: Flags, space: u32, lanes: &[Lane]) -> Result<Lane> {
        let (t, base) = (self.t, lanes[0]);
        let width = t.width(base.bits);
        let in_bounds = flags.contains(Flags::INBOUNDS);
        let size = in_bounds.then(|| self.w.size(self.side, base.object, width, self.null_is_valid(space)));
        let outside = |offset| size.map_or(FALSE, |size| t.ult(size, offset));
        let promised = [(Flags::NUSW, true), (Flags::NUW, false)].into_iter().filter(|&(flag, _)| flags.contains(flag));
        let (mut pointer, mut total, mut moves) = (base, t.zero(width), FALSE);
        let (mut poison, mut strays) = (any_poison(t, lanes), outside(base.bits));
        for (step, index) in steps.iter().zip(&lanes[1..]) {
            let (count, stride) = match *step {
                GepStep::Field { offset, .. } => (t.int(width, 1), offset),
                GepStep::Element { stride, .. } => (index.bits, stride),
            };
            let Some(stride) = stride.fixed().map(|stride| t.int(width, stride)) else {
                return unsupported("scalable vectors");
            };
            let narrow = t.sext(count, width);
            let amount = t.mul(narrow, stride);
            for (_, signed) in promised.clone() {
                // Staying inside an object, which is smaller than half of all addresses, implies most of the rest.
                let wraps = match (in_bounds, signed) {
                    (true, true) => FALSE,
                    (true, false) => t.sign(amount),
                    (false, _) => {
                        t.or(t.add_overflows(signed, total, amount), self.address_wraps(pointer, amount, signed))
                    }
                };
                poison =
                    t.any([poison, t.loses_bits(signed, count, width), t.mul_overflows(signed, narrow, stride), wraps]);
            }
            (pointer.bits, total) = (t.add(pointer.bits, amount), t.add(total, amount));
            moves = t.or(moves, t.not(t.is_zero(index.bits)));
            strays = t.or(strays, outside(pointer.bits));
        }
        if self.w.casts_addresses[1] {
            self.doubt(t.is_zero(base.object), INTTOPTR);
        }
        if self.side == Side::Target && in_bounds {
            self.doubt(t.all([t.is_zero(total), moves, strays]), "an inbounds offset of zero from a stray pointer");
        }
        Ok(Lane { poison: t.or(poison, t.and(moves, strays)), ..pointer })
    }

    fn address_wraps(&mut self, pointer: Lane, amount: Term, signed: bool) -> Term {
        let t = self.t;
        let carries = t.add_overflows(false, self.w.address(self.side, pointer), amount);
        if signed { t.xor(carries, t.sign(amount)) } else { carries }
    }

    pub(super) fn pointer_compare(&mut self, pred: IntPred, flags: Flags, a: Lane, b: Lane) -> Lane {
        let t = self.t;
        let is_null = |pointer: Lane| t.is_zero(pointer.object) == TRUE && t.is_zero(pointer.bits) == TRUE;
        let (same_object, poison) = (t.eq(a.object, b.object), t.or(a.poison, b.poison));
        let is_equality = pred.is_equality() && flags.is_empty();
        let (equal, result) = if is_equality && (same_object == TRUE || is_null(a) || is_null(b)) {
            let equal = if same_object == TRUE {
                t.eq(a.bits, b.bits)
            } else {
                self.w.is_null(self.side, if is_null(a) { b } else { a })
            };
            (equal, Lane::new(t.not_if(pred == IntPred::Ne, equal), poison))
        } else {
            let [x, y] = [a, b].map(|pointer| Lane::new(self.w.placed_address(self.side, pointer), pointer.poison));
            if !is_equality {
                let is_local = t.or(self.w.is_local(a.object), self.w.is_local(b.object));
                self.doubt(is_local, "the address of a local object");
            }
            (t.eq(x.bits, y.bits), self.int_compare(pred, flags, x, y))
        };
        self.doubt(t.and_not(equal, same_object), "equal addresses in different objects");
        result
    }

    pub(super) fn pointer_cast(&mut self, op: CastOp, from: Scalar, to: Scalar, a: Lane) -> Result<Lane> {
        let t = self.t;
        match (from, to) {
            (Scalar::Ptr { space, .. }, _) | (_, Scalar::Ptr { space, .. })
                if self.ctx.layout.is_non_integral(space) =>
            {
                unsupported("casts of non-integral pointers")
            }
            (Scalar::Ptr { .. }, Scalar::Int(width)) => {
                self.note_address_cast(0);
                if op == CastOp::PtrToInt {
                    self.capture(a);
                }
                let is_function =
                    |number: u16| self.w.objects.global(number.into()).is_some_and(|global| global.is_function);
                if possible_numbers(t, a.object).0.into_iter().any(is_function) {
                    self.doubt(TRUE, "the alignment of a function");
                }
                if !self.is_only_tested_for_zero() {
                    self.doubt(self.w.is_local(a.object), "the address of a local object");
                }
                Ok(Lane::new(t.zext(self.w.placed_address(self.side, a), width), a.poison))
            }
            (Scalar::Int(_), _) => Ok(self.pointer_at(t.zext(a.bits, to.width())).poisoned_if(t, a.poison)),
            _ => unsupported("addrspacecast"),
        }
    }

    /// Whether nothing is asked of the current instruction's value but if it is zero.
    fn is_only_tested_for_zero(&self) -> bool {
        let is_test = |user| {
            matches!(self.f.op(user), Op::ICmp(pred) if pred.is_equality())
                && self
                    .f
                    .operand(user, 1)
                    .as_const()
                    .and_then(|constant| self.ctx.as_int(constant))
                    .is_some_and(ApInt::is_zero)
        };
        self.inst.is_some_and(|inst| matches!(self.f.op(inst), Op::Cast(_)) && self.f.users(inst).all(is_test))
    }

    /// `inttoptr`: the object is some function of the address.
    fn pointer_at(&mut self, address: Term) -> Lane {
        let t = self.t;
        let (object, via) = self.w.unknown_provenance(1, &[address], &self.state.escaped);
        let object = t.ite(t.is_zero(address), t.zero(OBJECT_BITS), object);
        let offset = t.sub(address, self.w.base(self.side, object, t.width(address)));
        self.note_address_cast(1);
        self.doubt(t.not(t.is_zero(object)), INTTOPTR);
        Lane { bits: offset, poison: FALSE, object, via }
    }

    /// A counterexample may use a pointer made from an integer as a bare address, unless it can be a round trip.
    fn note_address_cast(&mut self, direction: usize) {
        self.w.casts_addresses[direction] = true;
        self.w.doubt(self.t.truth(self.w.casts_addresses == [true; 2]), INTTOPTR);
    }

    /// Notes that other code may learn of a pointer.
    pub(super) fn capture(&mut self, pointer: Lane) {
        if pointer.is_pointer() {
            self.state.escape(possible_locals(self.t, pointer.object));
            let forbidden = self.is_based_on(pointer, |facts| facts.has(AttrKind::Captures));
            self.breach_if(forbidden, "capturing a parameter that must not be");
        }
    }

    /// Whether the pointer is based on a parameter whose attributes pass `test`.
    pub(super) fn is_based_on(&self, pointer: Lane, test: impl Fn(&Facts) -> bool) -> Term {
        let params = self.subject.contract.params.iter().zip(1..);
        self.t.any(params.filter(|(facts, _)| test(facts)).map(|(_, via)| self.t.is(pointer.via, via)))
    }
}
