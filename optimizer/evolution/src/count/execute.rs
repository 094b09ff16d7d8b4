//! Loops that have no closed form but start from constants, and so can be run.

use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, BinOp, Const, Flags, Float, Inst, Loop, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ExitCount;
use crate::Evolution;
use crate::flow::{Fact, unique};

/// How deep the operands of an instruction are followed back to the phis.
const MAX_DEPTH: u32 = 32;
/// How many instructions an exit condition may be computed from.
const MAX_INSTRUCTIONS: usize = 1024;

/// The values in one iteration; `None` for those that cannot be computed.
type State = FxHashMap<Inst, Option<Const>>;

impl<'a> Evolution<'a> {
    pub fn is_foldable(&self, inst: Inst) -> bool {
        match self.f.op(inst) {
            Op::Bin(_)
            | Op::FNeg
            | Op::ICmp(_)
            | Op::FCmp(_)
            | Op::Select
            | Op::Cast(_)
            | Op::Gep(_)
            | Op::ExtractValue(_) => true,
            Op::Load(access) => !access.volatile,
            // What a float function gives depends on the library that the program runs with.
            _ => self.f.intrinsic(self.ctx, inst).is_some() && self.ctx.float_kind(self.f.ty(inst)).is_none(),
        }
    }

    pub fn fold_instruction(&self, inst: Inst, operands: &[Const]) -> Option<Const> {
        let operands: Vec<Value> = operands.iter().map(|&operand| operand.into()).collect();
        let result = self.q.simplify_with_operands(inst, &operands)?.as_const()?;
        // The program may get another NaN, or with these flags another number.
        let is_free = |float: Float| {
            float.is_nan()
                || self
                    .f
                    .flags(inst)
                    .intersects(Flags::NSZ | Flags::REASSOC | Flags::CONTRACT | Flags::ARCP | Flags::AFN)
        };
        (!self.ctx.as_float(result).is_some_and(is_free)).then_some(result)
    }

    fn evaluate(&self, value: Value, of: Loop, state: &mut State, depth: u32) -> Option<Const> {
        let Some(inst) = value.as_inst() else { return value.as_const() };
        if let Some(&known) = state.get(&inst) {
            return known;
        }
        let can_run = depth <= MAX_DEPTH && self.is_inside(value, of) && self.is_foldable(inst);
        let operands = self.f.operands(inst).iter().map(|&operand| self.evaluate(operand, of, state, depth + 1));
        let result = can_run.then(|| operands.collect::<Option<Vec<_>>>()).flatten();
        *state.entry(inst).or_insert(result.and_then(|operands| self.fold_instruction(inst, &operands)))
    }

    /// The phis of the header that have a constant value, in one iteration after the other.
    fn iterations(&self, of: Loop) -> impl Iterator<Item = State> {
        let first =
            self.f.phis(self.loops.header(of)).map(|phi| (phi, self.input(phi, of, false).and_then(Value::as_const)));
        let first: State = first.filter(|(_, start)| start.is_some()).collect();
        std::iter::successors(Some(first), move |phis| {
            let mut state = phis.clone();
            let mut next = |phi| Some((phi, Some(self.evaluate(self.input(phi, of, true)?, of, &mut state, 0)?)));
            Some(phis.keys().filter_map(|&phi| next(phi)).collect())
        })
    }

    /// The phi that a value is computed from, if there is nothing else but constants.
    fn only_phi_behind(&self, value: Value, of: Loop) -> Option<Inst> {
        let (mut seen, mut work, mut phis) = (FxHashSet::default(), vec![value], Vec::new());
        while let Some(value) = work.pop() {
            let inst = value.as_inst().filter(|_| self.is_inside(value, of) && seen.len() < MAX_INSTRUCTIONS)?;
            if self.headed_loop(inst) == Some(of) {
                phis.push(inst);
            } else {
                work.extend(
                    self.f.operands(inst).iter().filter(|&&operand| !operand.is_const() && seen.insert(operand)),
                );
            }
        }
        unique(phis.into_iter())
    }

    pub(super) fn count_by_execution(&self, (condition, truth): Fact, of: Loop) -> Option<ExitCount<'a>> {
        self.only_phi_behind(condition, of)?;
        for (count, mut state) in (0..self.limits.iterations).zip(self.iterations(of)) {
            let is_true = self.ctx.as_int(self.evaluate(condition, of, &mut state, 0)?)?.is_one();
            if is_true == truth {
                return Some(ExitCount::constant(self.constant(ApInt::new(32, count.into()))));
            }
        }
        None
    }

    /// The value of a phi in the header after so many back edges.
    pub fn final_value(&self, phi: Inst, of: Loop, count: &ApInt) -> Option<Const> {
        let count = count.to_u64().filter(|&count| count <= self.limits.iterations.into())?;
        self.final_values
            .get_or(phi, || self.iterations(of).take_while(|state| state.contains_key(&phi)).nth(count as usize)?[&phi])
    }

    /// A value that is shifted in each iteration soon settles at 0 or -1, which may end the loop.
    pub(super) fn count_shifts(&self, (condition, stays_on): Fact, of: Loop) -> Option<ExitCount<'a>> {
        let (pred, tested, bound) = self.q.as_icmp(condition)?;
        let (pred, bound) = (if stays_on { pred } else { pred.inverse() }, self.number_of(bound)?);
        let as_shift = |value| {
            let (op, source, amount) = self.q.as_any_binary(value)?;
            (op.is_shift() && self.number_of(amount)?.is_positive()).then_some((op, source))
        };
        let outer = as_shift(tested);
        let phi =
            outer.map_or(tested, |(_, source)| source).as_inst().filter(|&phi| self.headed_loop(phi) == Some(of))?;
        let (op, _) = as_shift(self.input(phi, of, true)?)
            .filter(|&(op, source)| source == phi.into() && outer.is_none_or(|outer| outer.0 == op))?;
        let start = self.q.at(self.f.terminator(self.shape(of).entering?)).known_bits(self.input(phi, of, false)?);
        let settled = match op {
            BinOp::AShr if start.is_negative() => ApInt::all_ones(bound.width()),
            BinOp::AShr if !start.is_non_negative() => return None,
            _ => ApInt::zero(bound.width()),
        };
        let max = ApInt::new(bound.width(), bound.width().into());
        (!pred.holds(&settled, bound)).then(|| ExitCount::new(None, Some(self.constant(max))))
    }
}
