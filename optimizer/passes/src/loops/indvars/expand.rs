//! Turns an expression into instructions, outside of as many loops as it allows, and reusing those that exist.

use rir_analysis::pattern::min_max_for;
use rir_evolution::{Affine, Expr, Kind, NoWrap};
use rir_ir::{BinOp, CastOp, Flags, Inst, Intrinsic, Loop, Op, Position, Type, Value};
use rir_transform::builder::Builder;
use rustc_hash::FxHashSet;

use super::Indvars;

/// How many instructions are tried for one that computes an expression already.
const MAX_TRIED: usize = 16;
/// A larger expression is never expanded.
const MAX_SIZE: u32 = 256;

fn flags_of(expr: Expr) -> Flags {
    let flag = |no_wrap: NoWrap, flag: Flags| if expr.has(no_wrap) { flag } else { Flags::empty() };
    flag(NoWrap::UNSIGNED, Flags::NUW) | flag(NoWrap::SIGNED, Flags::NSW)
}

/// Whether it is better subtracted than added.
fn is_negated(expr: Expr) -> bool {
    expr.operands_if(Kind::Mul).and_then(|factors| factors[0].constant()).is_some_and(|factor| factor.is_negative())
}

impl<'a> Indvars<'_, 'a> {
    /// What stands for a value of the function as it was.
    fn current(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |old| self.history.replacements.get(old).copied())
            .take(MAX_TRIED)
            .last()
            .unwrap_or(value)
    }

    fn is_available(&self, value: Value, place: Inst) -> bool {
        value.as_inst().is_none_or(|inst| self.f.is_placed(inst) && self.dom.value_dominates(self.f, value, place))
    }

    pub(super) fn can_expand(&self, expr: Expr<'a>, place: Inst) -> bool {
        let is_obstacle = |part: Expr<'a>| match part.parts() {
            (&Kind::Unknown(value), _) => !self.is_available(self.current(value), place),
            (Kind::UDiv, &[_, divisor]) => {
                !divisor.is_constant() && !self.is_safe_divisor(divisor) || divisor.is_zero()
            }
            (&Kind::Recurrence(of), operands) => {
                let is_simple = self.loops.preheader(self.f, of).is_some() && self.loops.latch(self.f, of).is_some();
                let entry = || self.loops.preheader(self.f, of).map(|block| self.f.terminator(block));
                !(is_simple && operands.len() == 2 && self.dom.dominates(self.loops.header(of), self.f.block_of(place)))
                    || operands.iter().any(|&operand| entry().is_none_or(|entry| !self.can_expand(operand, entry)))
            }
            _ => false,
        };
        expr.size <= MAX_SIZE && !expr.contains(is_obstacle)
    }

    fn is_safe_divisor(&self, divisor: Expr<'a>) -> bool {
        let may_be_poison = |part: Expr<'a>| part.unknown().is_some_and(|value| !self.se.q.is_well_defined(value));
        self.se.is_non_zero(divisor) && !divisor.contains(may_be_poison)
    }

    /// Whether computing all of these before `place` costs at most `budget` simple instructions.
    pub(super) fn is_cheap(&self, exprs: &[Expr<'a>], budget: u32, place: Inst) -> bool {
        let (mut cost, mut seen) = (0, FxHashSet::default());
        let mut count = |part: Expr<'a>| {
            let is_tested = || {
                self.is_in_exit_test(part, place)
                    || (part.kind == Kind::UDiv && self.existing(self.se.plus(part, 1), place).is_some())
            };
            if cost > budget
                || !seen.insert(part)
                || part.operands.is_empty()
                || self.existing(part, place).is_some()
                || is_tested()
            {
                return false;
            }
            let (steps, is_native) = (part.operands.len() as u32 - 1, self.ctx.layout.is_native_width(part.width));
            cost += match part.kind {
                Kind::Truncate | Kind::PtrToInt => u32::from(!is_native),
                Kind::UDiv if !part.operands[1].constant().is_some_and(|it| it.is_power_of_two()) => 4,
                Kind::Extreme(_) | Kind::Recurrence(_) => 2 * steps,
                Kind::SequentialMin => 4 * steps,
                _ => steps.max(1),
            };
            true
        };
        exprs.iter().for_each(|expr| expr.walk(&mut count));
        cost <= budget
    }

    fn is_in_exit_test(&self, expr: Expr<'a>, place: Inst) -> bool {
        let shape = self.se.shape(self.own);
        let tests = shape.exiting.iter().take(MAX_TRIED).filter_map(|&block| self.exit_test(block));
        let mut operands = tests.flat_map(|test| self.f.operands(test)).filter(|operand| operand.as_inst().is_some());
        operands.any(|&operand| self.expr(operand) == Some(expr) && self.is_available(operand, place))
    }

    /// An instruction that computes `expr` by `place`, with those whose flags must go for that.
    fn existing(&self, expr: Expr<'a>, place: Inst) -> Option<(Inst, Vec<Inst>)> {
        let old: Vec<Inst> =
            expr.facts.borrow().values.iter().take(MAX_TRIED).filter_map(|value| value.as_inst()).collect();
        let new = self.history.instructions.get(&expr).into_iter().flatten().rev().take(MAX_TRIED).copied();
        let is_usable = |&inst: &Inst| {
            self.is_available(inst.into(), place)
                && !self.history.replacements.contains_key(&inst.into())
                && self.loop_of(inst).is_none_or(|home| self.loops.contains(home, self.f.block_of(place)))
        };
        old.into_iter().chain(new).filter(is_usable).find_map(|inst| Some((inst, self.flags_in_the_way(inst, expr)?)))
    }

    /// The instructions whose flags can make `inst` poison where `expr` is not; `None` if more than flags can.
    pub(super) fn flags_in_the_way(&self, inst: Inst, expr: Expr<'a>) -> Option<Vec<Inst>> {
        let (q, mut flagged) = (self.query(), Vec::new());
        let sources: Vec<Value> =
            self.se.poison_sources(expr, true).iter().filter_map(|it| Some(self.current(it.unknown()?))).collect();
        let (mut seen, mut pending) = (Vec::new(), vec![Value::Inst(inst)]);
        pending.retain(|&value| !q.is_soon_required(value, true));
        while let Some(value) = pending.pop() {
            if seen.contains(&value) || sources.contains(&value) || q.is_never_poison(value) {
                continue;
            }
            seen.push(value);
            let inst = value.as_inst().filter(|&it| seen.len() <= MAX_TRIED && !q.can_create_poison(it, false))?;
            // Without its flag, such an `or` is no sum.
            if self.f.flags(inst).contains(Flags::DISJOINT)
                || (q.has_poisoning_annotations(inst) && self.f.flags(inst).is_empty())
            {
                return None;
            }
            flagged.extend(q.has_poisoning_annotations(inst).then_some(inst));
            pending.extend(self.f.operands(inst));
        }
        Some(flagged)
    }

    /// The end of the preheader of the outermost loop around `place` in which `values` do not change, or else `place`.
    pub(super) fn hoisted(&self, place: Inst, values: &[Value]) -> Inst {
        self.hoisted_while(place, |own| values.iter().all(|&value| self.loops.is_invariant(self.f, own, value)))
    }

    fn hoisted_while(&self, place: Inst, is_invariant: impl Fn(Loop) -> bool) -> Inst {
        let loops = self.loops.ancestors(self.loop_of(place));
        let preheaders = loops.map_while(|own| self.loops.preheader(self.f, own).filter(|_| is_invariant(own)));
        preheaders.last().map_or(place, |block| self.f.terminator(block))
    }

    /// [`Self::can_expand`] must hold.
    pub(super) fn expand(&mut self, expr: Expr<'a>, place: Inst) -> Value {
        let is_invariant = |own: Loop| {
            let is_inside = |part: Expr<'a>| {
                part.unknown().is_some_and(|it| !self.loops.is_invariant(self.f, own, self.current(it)))
            };
            self.se.is_invariant(expr, own) && !expr.contains(is_inside)
        };
        let place = self.hoisted_while(place, is_invariant);
        if let Some(&known) = self.expansions.get(&(expr, place)) {
            return known;
        }
        let value = match self.existing(expr, place).filter(|_| !expr.operands.is_empty()) {
            Some((inst, flagged)) => {
                flagged.into_iter().for_each(|inst| self.keep_provable_flags(inst));
                inst.into()
            }
            None => self.build(expr, place),
        };
        self.expansions.insert((expr, place), value);
        self.note(value, Some(expr))
    }

    fn build(&mut self, expr: Expr<'a>, place: Inst) -> Value {
        let (ctx, ty) = (self.ctx, expr.pointer.unwrap_or(self.ctx.int_type(expr.width)));
        let (kind, operands) = expr.parts();
        let mut cast = |op: CastOp, flags: Flags| {
            let source = self.expand(operands[0], place);
            self.before(place).flags(flags).cast(op, source, ty)
        };
        match *kind {
            Kind::Constant(ref number) => ctx.int(ty, number.clone()).into(),
            Kind::Unknown(value) => self.current(value),
            Kind::VScale => self.before(place).intrinsic(Intrinsic::VScale, ty, &[]).into(),
            Kind::Truncate => cast(CastOp::Trunc, Flags::empty()),
            Kind::Extend { signed: true } => cast(CastOp::SExt, Flags::empty()),
            Kind::Extend { signed: false } => {
                let (source, is_positive) = (self.expand(operands[0], place), self.se.is_non_negative(operands[0]));
                self.before(place).flags(if is_positive { Flags::NNEG } else { Flags::empty() }).cast(
                    CastOp::ZExt,
                    source,
                    ty,
                )
            }
            Kind::PtrToInt => {
                let pointer = self.expand(operands[0], place);
                let home = pointer.as_inst().map_or(self.f.entry(), |inst| self.f.block_of(inst));
                let after = pointer.as_inst().filter(|&it| self.f.op(it) != Op::Phi).map(|inst| self.f.next_inst(inst));
                let early = after.unwrap_or(self.f.first_insertion_point(home));
                self.before(early.unwrap_or(place)).cast(CastOp::PtrToInt, pointer, ty)
            }
            Kind::Add => self.build_sum(expr, place),
            Kind::Mul => self.build_product(expr, place),
            Kind::UDiv => {
                match (self.expand(operands[0], place), operands[1].constant().and_then(|it| it.exact_log2())) {
                    (dividend, Some(shift)) => self.binary(
                        BinOp::LShr,
                        Flags::empty(),
                        dividend,
                        ctx.small_int(ty, shift.into()).into(),
                        place,
                    ),
                    (dividend, None) => {
                        let divisor = self.expand(operands[1], place);
                        self.binary(BinOp::UDiv, Flags::empty(), dividend, divisor, place)
                    }
                }
            }
            Kind::Extreme(_) | Kind::SequentialMin => self.build_extreme(expr, ty, place),
            Kind::Recurrence(_) => self.build_recurrence(expr.affine().expect("only these can be expanded"), ty).into(),
        }
    }

    fn binary(&mut self, op: BinOp, flags: Flags, left: Value, right: Value, place: Inst) -> Value {
        self.operation(Op::Bin(op), flags, [left, right], place)
    }

    fn operation(&mut self, op: Op, flags: Flags, operands: [Value; 2], place: Inst) -> Value {
        const MAX_DISTANCE: usize = 6;
        let f = &*self.f;
        let mut earlier = std::iter::successors(f.prev_inst(place), |&inst| f.prev_inst(inst)).take(MAX_DISTANCE);
        if let Some(same) =
            earlier.find(|&inst| (f.op(inst), f.flags(inst), f.operands(inst)) == (op, flags, &operands[..]))
        {
            return same.into();
        }
        let (ty, home) = (f.type_of(self.ctx, operands[0]), self.hoisted(place, &operands));
        self.before(home).located_as(place).flags(flags).operation(op, ty, &operands)
    }

    /// The operands in the order in which they are combined: any pointer, then from the least varying to the most.
    fn in_order(&self, expr: Expr<'a>) -> Vec<(u32, Expr<'a>)> {
        let variation = |operand: Expr<'a>| {
            let mut latest = 0;
            operand.walk(|part| {
                let home = part.own_loop().or_else(|| self.se.loop_of(part.instruction()?));
                latest = latest.max(home.map_or(0, |own| self.dom.depth(self.loops.header(own))));
                true
            });
            (latest, operand)
        };
        let mut operands: Vec<_> = expr.operands.iter().rev().copied().map(variation).collect();
        operands.sort_by_key(|&(variation, operand)| (!operand.is_pointer(), variation, is_negated(operand)));
        operands
    }

    fn build_sum(&mut self, expr: Expr<'a>, place: Inst) -> Value {
        if let Some((dividend, divisor)) = self.se.as_remainder(expr) {
            let [dividend, divisor] = [dividend, divisor].map(|operand| self.expand(operand, place));
            return self.before(place).binary(BinOp::URem, dividend, divisor);
        }
        let terms = self.in_order(expr);
        let mut sum = self.expand(terms[0].1, place);
        if expr.is_pointer() {
            for group in terms[1..].chunk_by(|a, b| a.0 == b.0) {
                let offset = self.se.sum(&group.iter().map(|term| term.1).collect::<Vec<_>>(), NoWrap::NONE);
                let offset = self.expand(offset, place);
                sum = self.operation(Op::Gep(Type::I8), flags_of(expr) & Flags::NUW, [sum, offset], place);
            }
            return sum;
        }
        for &(_, term) in &terms[1..] {
            let value = self.expand(if is_negated(term) { self.se.negate(term) } else { term }, place);
            sum = match is_negated(term) {
                true => self.binary(BinOp::Sub, Flags::empty(), sum, value, place),
                false if sum.is_const() => self.binary(BinOp::Add, flags_of(expr), value, sum, place),
                false => self.binary(BinOp::Add, flags_of(expr), sum, value, place),
            };
        }
        sum
    }

    fn build_product(&mut self, expr: Expr<'a>, place: Inst) -> Value {
        let (ctx, factors, flags) = (self.ctx, self.in_order(expr), flags_of(expr));
        let (mut product, ty) = (self.expand(factors[0].1, place), ctx.int_type(expr.width));
        for &(_, factor) in &factors[1..] {
            let value = self.expand(factor, place);
            let (left, right) = if product.is_const() { (value, product) } else { (product, value) };
            product = match right.as_const().and_then(|it| ctx.as_int(it)).and_then(|it| it.exact_log2()) {
                _ if factor.is_all_ones() => {
                    self.binary(BinOp::Sub, Flags::empty(), ctx.zero(ty).into(), product, place)
                }
                Some(shift) => {
                    let flags = if shift + 1 == expr.width { flags - Flags::NSW } else { flags };
                    self.binary(BinOp::Shl, flags, left, ctx.small_int(ty, shift.into()).into(), place)
                }
                None => self.binary(BinOp::Mul, flags, left, right, place),
            };
        }
        product
    }

    fn build_extreme(&mut self, expr: Expr<'a>, ty: Type, place: Inst) -> Value {
        let pred = if let Kind::Extreme(pred) = expr.kind { pred } else { rir_ir::IntPred::Ult };
        let mut result = None;
        for (index, &operand) in expr.operands.iter().enumerate().rev() {
            let value = self.expand(operand, place);
            let mut builder = self.before(place);
            let value = if expr.kind == Kind::SequentialMin && index > 0 { builder.freeze(value) } else { value };
            result = Some(match (result, min_max_for(pred).filter(|_| !expr.is_pointer())) {
                (None, _) => value,
                (Some(so_far), Some(intrinsic)) => builder.intrinsic(intrinsic, ty, &[so_far, value]).into(),
                (Some(so_far), None) => {
                    let test = builder.icmp(pred, so_far, value);
                    builder.select(test, so_far, value)
                }
            });
        }
        result.expect("an extreme has operands")
    }

    fn build_recurrence(&mut self, Affine { expr, start, step, of }: Affine<'a>, ty: Type) -> Inst {
        let (ctx, se, header) = (self.ctx, self.se, self.loops.header(of));
        let ends = self.loops.preheader(self.f, of).zip(self.loops.latch(self.f, of));
        let [entry, end] = <[_; 2]>::from(ends.expect("the loop is simplified")).map(|block| self.f.terminator(block));
        let subtracts = is_negated(step) && !expr.is_pointer();
        let [first, amount] = [start, if subtracts { se.negate(step) } else { step }].map(|it| self.expand(it, entry));
        let phi = Builder::new(ctx, self.f, Position::Start(header)).name("indvars.iv").phi(ty, []);
        let is_exact = |&(_, signed): &(Flags, bool)| {
            !subtracts && !expr.is_pointer() && se.never_overflows(BinOp::Add, signed, expr, step, None)
        };
        let flags =
            [(Flags::NUW, false), (Flags::NSW, true)].into_iter().filter(is_exact).map(|(flag, _)| flag).collect();
        let op = if expr.is_pointer() {
            Op::Gep(Type::I8)
        } else {
            Op::Bin(if subtracts { BinOp::Sub } else { BinOp::Add })
        };
        let next = self.before(end).name("indvars.iv.next").flags(flags).operation(op, ty, &[phi.into(), amount]);
        for from in self.f.predecessors(header).collect::<Vec<_>>() {
            self.f.add_incoming(phi, if self.loops.contains(of, from) { next } else { first }, from);
        }
        self.note(next, Some(se.advanced(expr, of)));
        phi
    }
}
