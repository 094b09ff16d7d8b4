//! The ranges of expressions, and the constants that divide them.

use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::{base_alignment, dereferenceable_bytes, dereferenceable_unless_null};
use rir_analysis::{ConstantRange, KnownBits, Prefer, Query};
use rir_ir::{ApInt, BinOp, Flags, Inst, IntPred, Op, Value};

use super::expr::{Affine, Expr, Kind, NoWrap};
use super::fold::limit;
use super::prove::Claim;
use super::{Evolution, Task};

pub fn gcd(mut a: ApInt, mut b: ApInt) -> ApInt {
    while !b.is_zero() {
        (a, b) = (b.clone(), a.urem(&b));
    }
    a
}

/// All that a value from `start` passes in at most `count` steps of `step`.
fn swept(start: &ConstantRange, step: &ApInt, count: &ApInt, signed: bool) -> ConstantRange {
    if step.is_zero() || count.is_zero() || start.is_full() || start.is_empty() {
        return start.clone();
    }
    let descends = signed && step.is_negative();
    let (distance, overflows) = if descends { -step } else { step.clone() }.overflowing_umul(count);
    let (first, last) = (start.lower().clone(), start.upper().plus(-1));
    let end = if descends { &first - distance } else { &last + distance };
    match descends {
        _ if overflows || start.contains(&end) => ConstantRange::full(step.width()),
        true => ConstantRange::inclusive(end, last),
        false => ConstantRange::inclusive(first, end),
    }
}

impl<'a> Evolution<'a> {
    /// Both ranges hold all its values; each is chosen not to wrap in its own sense.
    pub fn range(&self, expr: Expr<'a>, signed: bool) -> ConstantRange {
        if let Some(value) = expr.constant() {
            return ConstantRange::single(value);
        }
        if let Some(known) = &expr.facts.borrow().ranges[usize::from(signed)] {
            return known.clone();
        }
        let mut range = self.range_of_multiples(expr, signed);
        self.bound(expr, signed, &mut |other| range = range.intersect_with(&other, Prefer::sign(signed)));
        expr.facts.borrow_mut().ranges[usize::from(signed)] = Some(range.clone());
        range
    }

    pub fn is_non_negative(&self, expr: Expr<'a>) -> bool {
        !self.range(expr, true).smin().is_negative()
    }

    pub fn is_positive(&self, expr: Expr<'a>) -> bool {
        self.range(expr, true).smin().is_positive()
    }

    pub fn is_negative(&self, expr: Expr<'a>) -> bool {
        self.range(expr, true).smax().is_negative()
    }

    pub fn is_non_positive(&self, expr: Expr<'a>) -> bool {
        !self.range(expr, true).smax().is_positive()
    }

    pub fn is_non_zero(&self, expr: Expr<'a>) -> bool {
        !self.range(expr.extended(true).unwrap_or(expr), false).umin().is_zero()
    }

    pub fn umax(&self, expr: Expr<'a>) -> ApInt {
        self.range(expr, false).umax()
    }

    fn range_of_multiples(&self, expr: Expr<'a>, signed: bool) -> ConstantRange {
        let (multiple, end) = (self.multiple(expr), limit(expr.width, signed, true));
        let last = match signed {
            _ if multiple.is_zero() => {
                if signed {
                    multiple
                } else {
                    end
                }
            }
            true => end & !ApInt::low_bits(expr.width, multiple.trailing_zeros()),
            false => &end - end.urem(&multiple),
        };
        ConstantRange::inclusive(limit(expr.width, signed, false), last)
    }

    /// Calls `within` on ranges that hold all values of the expression.
    fn bound(&self, expr: Expr<'a>, signed: bool, within: &mut dyn FnMut(ConstantRange)) {
        let first = || self.range(expr.operands[0], signed);
        let combined = |combine: &dyn Fn(&ConstantRange, &ConstantRange) -> ConstantRange| {
            expr.operands[1..].iter().fold(first(), |all, &next| combine(&all, &self.range(next, signed)))
        };
        match expr.kind {
            Kind::Constant(ref value) => within(ConstantRange::single(value)),
            Kind::VScale => within(self.q.vscale_range(expr.width)),
            Kind::Truncate => within(first().trunc(expr.width)),
            Kind::Extend { signed: false } => within(first().zext(expr.width)),
            Kind::Extend { signed: true } => within(first().sext(expr.width)),
            Kind::PtrToInt => within(first()),
            Kind::Add => {
                if !signed && let Some((dividend, divisor)) = self.as_remainder(expr) {
                    within(self.range(dividend, false).binary(
                        BinOp::URem,
                        Flags::empty(),
                        &self.range(divisor, false),
                    ));
                }
                within(combined(&|a, b| {
                    let senses = [true, false].into_iter().filter(|&sense| expr.never_wraps(sense));
                    senses.fold(a.add(b), |sum, sense| {
                        sum.intersect_with(&a.saturating(BinOp::Add, sense, b), Prefer::sign(signed))
                    })
                }))
            }
            Kind::Mul => within(combined(&ConstantRange::mul)),
            Kind::UDiv => within(combined(&ConstantRange::udiv)),
            Kind::Extreme(pred) => within(combined(&|a, b| a.extreme(pred, b))),
            Kind::SequentialMin => within(combined(&|a, b| a.extreme(IntPred::Ult, b))),
            Kind::Recurrence(_) => self.bound_recurrence(expr, signed, within),
            Kind::Unknown(value) => self.bound_value(value, expr.width, signed, within),
        }
    }

    fn bound_recurrence(&self, expr: Expr<'a>, signed: bool, within: &mut dyn FnMut(ConstantRange)) {
        let (start, steps, width) = (expr.operands[0], &expr.operands[1..], expr.width);
        if expr.never_wraps(false) {
            within(ConstantRange::inclusive(self.range(start, false).umin(), ApInt::all_ones(width)));
        }
        if expr.never_wraps(true) {
            if steps.iter().all(|&step| self.is_non_negative(step)) {
                within(ConstantRange::inclusive(self.range(start, true).smin(), ApInt::signed_max(width)));
            } else if steps.iter().all(|&step| self.is_non_positive(step)) {
                within(ConstantRange::inclusive(ApInt::signed_min(width), self.range(start, true).smax()));
            }
        }
        let Some(affine) = expr.affine() else { return };
        let count = self.loop_count(affine.of).constant_max.and_then(Expr::constant);
        if let Some(count) = count.filter(|count| count.active_bits() <= width).map(|count| count.zext(width)) {
            within(self.range_after_steps(start, affine.step, &count));
            if let Some(cases) = self.split_on_select(start, affine.step) {
                let [a, b] = cases.map(|(start, step)| self.range_after_steps(start, step, &count));
                within(a.union(&b));
            }
        }
        if self.limits.sharpens_ranges && expr.has(NoWrap::SELF) {
            self.range_between_ends(affine, signed).map(within);
        }
    }

    fn range_after_steps(&self, start: Expr<'a>, step: Expr<'a>, count: &ApInt) -> ConstantRange {
        let (from, (least, most)) = (self.range(start, true), self.range(step, true).bounds(true));
        let as_signed = swept(&from, &least, count, true).union(&swept(&from, &most, count, true));
        as_signed.intersect(&swept(&self.range(start, false), &self.umax(step), count, false))
    }

    /// The start and the step for each value of a condition that selects both from constants.
    fn split_on_select(&self, start: Expr<'a>, step: Expr<'a>) -> Option<[(Expr<'a>, Expr<'a>); 2]> {
        let cases = |expr: Expr<'a>| {
            let (offset, cast) =
                expr.pair(Kind::Add).filter(|pair| pair.0.is_constant()).unwrap_or((self.number(expr.width, 0), expr));
            let select =
                if matches!(cast.kind, Kind::Truncate | Kind::Extend { .. }) { cast.operands[0] } else { cast };
            let (condition, yes, no) = self.q.as_select(select.unknown()?)?;
            let case = |arm: Value| {
                let arm = self.constant(self.ctx.as_int(arm.as_const()?)?.clone());
                Some(self.add(offset, self.extend(arm, expr.width, cast.extended(true).is_some())))
            };
            Some((condition, case(yes)?, case(no)?))
        };
        let (start, step) = (cases(start)?, cases(step)?);
        (start.0 == step.0).then_some([(start.1, step.1), (start.2, step.2)])
    }

    /// A recurrence that does not come round lies between its first and its last value.
    fn range_between_ends(&self, Affine { expr, start, step, of }: Affine<'a>, signed: bool) -> Option<ConstantRange> {
        let stride = step.constant()?;
        let count = self.loop_count(of).symbolic_max(self).filter(|count| count.width <= expr.width)?;
        let count = self.extend(count, expr.width, false);
        if self.umax(count).ugt(&ApInt::all_ones(expr.width).udiv(&stride.abs())) {
            return None;
        }
        let (first, last) = (self.guards(of).apply(self, start), self.at_iteration(expr, count));
        let between = self.range(first, signed).union(&self.range(last, signed));
        let order = if stride.is_negative() { IntPred::Uge } else { IntPred::Ule };
        let in_order = self.is_known_by_ranges(Claim::new(if signed { order.signed() } else { order }, first, last));
        let wraps = if signed { between.is_sign_wrapped() } else { between.is_wrapped() };
        (in_order && !wraps).then_some(between)
    }

    fn query_at(&self, value: Value) -> Query<'_> {
        value.as_inst().map_or(self.q, |inst| self.q.at(inst)).remembering(&self.bits)
    }

    fn bound_value(&self, value: Value, width: u32, signed: bool, within: &mut dyn FnMut(ConstantRange)) {
        let phi = value.as_inst().filter(|&inst| self.f.op(inst) == Op::Phi);
        self.q.declared_range(value).filter(|range| range.width() == width).map(&mut *within);
        phi.and_then(|phi| self.range_of_shifting(phi)).map(&mut *within);
        let q = self.query_at(value);
        let mut bits = q.known_bits(value);
        let sign_bits = q.sign_bits(value).saturating_sub(bits.width().saturating_sub(width));
        bits = bits.zext(width);
        if sign_bits > 1 {
            let top = ApInt::high_bits(width, sign_bits);
            for known in [&mut bits.zero, &mut bits.one].into_iter().filter(|known| known.intersects(&top)) {
                *known = &*known | &top;
            }
        }
        if !bits.has_conflict() {
            within(ConstantRange::from_known_bits(&bits, false));
        }
        if sign_bits > 1 {
            let end = |greatest| limit(width, true, greatest).ashr(sign_bits - 1);
            within(ConstantRange::inclusive(end(false), end(true)));
        }
        if !signed && self.is_pointer(value) {
            self.range_of_object(value, width).map(&mut *within);
        }
        let merged = |phi| {
            let inputs = self.f.operands(phi).iter();
            inputs.fold(ConstantRange::empty(width), |all, &input| match all.is_full() {
                true => all,
                false => all.union(&self.range(self.of(input), signed)),
            })
        };
        phi.and_then(|phi| self.exclusively(Task::PhiRange(phi), || self.nested(|| merged(phi)))?).map(within);
    }

    /// An object does not reach the end of the address space.
    fn range_of_object(&self, pointer: Value, width: u32) -> Option<ConstantRange> {
        let size = dereferenceable_bytes(self.ctx, self.f, pointer)
            .max(dereferenceable_unless_null(self.ctx, self.f, pointer).unwrap_or(0));
        if size <= 1 || size.ilog2() >= width {
            return None;
        }
        let align = base_alignment(self.ctx, self.f, pointer).log2().min(width - 1);
        let last = !ApInt::new(width, size) & !ApInt::low_bits(width, align);
        let first = if self.q.is_non_zero(pointer) { ApInt::one_bit(width, align) } else { ApInt::zero(width) };
        Some(ConstantRange::inclusive(first, last))
    }

    /// The range of a phi that is shifted in each of a few iterations.
    fn range_of_shifting(&self, phi: Inst) -> Option<ConstantRange> {
        let of = self.headed_loop(phi).filter(|_| self.f.operands(phi).len() == 2)?;
        let (op, shifted, amount) = self.q.as_any_binary(self.input(phi, of, true)?)?;
        let start = self.input(phi, of, false).filter(|_| op.is_shift() && shifted == phi.into())?;
        let (start, amount) = (self.q.known_bits(start), self.q.known_bits(amount).umax());
        let width = start.width();
        let count =
            self.loop_count(of).constant_max?.constant()?.to_u64().filter(|&count| count < u64::from(width) - 1)?;
        let (total, false) = amount.overflowing_umul(&ApInt::new(width, count)) else { return None };
        let end = start.binary(op, Flags::empty(), &KnownBits::constant(&total));
        match op {
            BinOp::Shl if total.limited(width) >= start.min_leading_zeros() => None,
            BinOp::Shl => Some(ConstantRange::inclusive(start.umin(), end.umax())),
            BinOp::AShr if start.is_negative() && total.limited(width) < width => {
                Some(ConstantRange::inclusive(start.umin(), end.umax()))
            }
            BinOp::AShr if !start.is_non_negative() => None,
            _ => Some(ConstantRange::inclusive(start.umin().lshr(total.limited(width)), start.umax())),
        }
    }

    pub fn trailing_zeros(&self, expr: Expr<'a>) -> u32 {
        self.multiple(expr).trailing_zeros()
    }

    /// A constant that divides all its values, as unsigned numbers; zero if they are all zero.
    pub fn multiple(&self, expr: Expr<'a>) -> ApInt {
        if let Some(known) = &expr.facts.borrow().multiple {
            return known.clone();
        }
        let power = |zeros: u32| ApInt::one(expr.width).shl(zeros.min(expr.width));
        let multiples = || expr.operands.iter().map(|&operand| self.multiple(operand));
        let zeros = || multiples().map(|multiple| multiple.trailing_zeros());
        let multiple = match expr.kind {
            Kind::Constant(ref value) => value.clone(),
            Kind::VScale | Kind::UDiv => power(0),
            Kind::Extend { signed: false } | Kind::PtrToInt => self.multiple(expr.operands[0]).zext(expr.width),
            Kind::Mul if expr.never_wraps(false) => multiples().fold(power(0), |all, next| all * next),
            Kind::Mul | Kind::Truncate | Kind::Extend { signed: true } => power(zeros().sum()),
            Kind::Add | Kind::Recurrence(_) if !expr.never_wraps(false) => power(zeros().min().unwrap_or(0)),
            Kind::Unknown(value) => power(self.query_at(value).known_bits(value).min_trailing_zeros()),
            _ => multiples().fold(ApInt::zero(expr.width), gcd),
        };
        expr.facts.borrow_mut().multiple = Some(multiple.clone());
        multiple
    }
}
