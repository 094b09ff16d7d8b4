//! The conditions that are certain at a place: those of assumptions and of dominating branches.
//!
//! They are found through the use lists of the value in question, so no table has to be kept up to
//! date while a pass edits the function.

use rir_ir::{ApInt, BinOp, CastOp, Function, Inst, IntPred, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::Query;
use super::effects::{always_continues, has_side_effects};
use crate::pattern::Matcher;

/// How many users of one value are looked at.
pub(super) const MAX_USERS: usize = 32;
/// How many instructions may stand between a place and a later assumption.
const MAX_DISTANCE: usize = 15;

/// Conditions, each with its value.
pub(super) type Conditions = SmallVec<[(Value, bool); 4]>;

impl Query<'_> {
    /// The known conditions that test `value`, or the result of one operation on it.
    pub(super) fn conditions_on(&self, value: Value) -> Conditions {
        let (f, mut found) = (self.f, Conditions::new());
        if let Some((condition, truth)) = self.given {
            self.split_condition(condition, truth, &mut found);
        }
        let has_sources = self.uses_branches && self.dom.is_some() || self.ctx.has_assumptions();
        let Some(place) = self.place_for(value).filter(|_| has_sources) else { return found };
        let mut note = |test: Value| {
            if let Some(truth) = self.truth_at(test, place, 0) {
                found.push((test, truth));
            }
        };
        if self.is_bool(value) {
            note(value);
        }
        // There are many more values far from the question, and each matters less.
        for user in f.users(value).take(MAX_USERS >> (self.depth / 2)) {
            if is_test(f, user) {
                note(user.into());
            } else if matches!(f.op(user), Op::Bin(_) | Op::Cast(_) | Op::FNeg | Op::Call(_)) {
                for test in f.users(user).take(4) {
                    if is_test(f, test) {
                        note(test.into());
                    }
                }
            }
        }
        found
    }

    pub(super) fn place_for(&self, value: Value) -> Option<Inst> {
        self.place.or_else(|| value.as_inst().filter(|&inst| self.f.is_placed(inst)))
    }

    /// Adds the parts of a condition whose values follow from its own.
    pub(super) fn split_condition(self, condition: Value, truth: bool, parts: &mut Conditions) {
        let Some(inner) = self.deeper() else { return };
        if let Some(negated) = self.as_not(condition) {
            inner.split_condition(negated, !truth, parts);
        } else if let Some((a, b)) = self.as_logical(condition, if truth { BinOp::And } else { BinOp::Or }) {
            inner.split_condition(a, truth, parts);
            inner.split_condition(b, truth, parts);
        } else {
            parts.push((condition, truth));
        }
    }

    /// The value that a condition has at `place`, by what it is used for.
    pub(super) fn truth_at(&self, condition: Value, place: Inst, level: u8) -> Option<bool> {
        self.f.users(condition).take(MAX_USERS >> (2 * level)).filter(|&user| self.f.is_placed(user)).find_map(|user| {
            let outer = || if level < 2 { self.truth_at(user.into(), place, level + 1) } else { None };
            match self.f.op(user) {
                Op::CondBr if self.uses_branches => self.taken_side(user, place),
                Op::Call(_) if self.f.operand(user, 0) == condition => match self.f.intrinsic(self.ctx, user)? {
                    Intrinsic::Assume => self.assumption_holds(user, place).then_some(true),
                    Intrinsic::Guard => self.runs_before(user, place).then_some(true),
                    _ => None,
                },
                Op::Bin(BinOp::Xor) => self.as_not(user.into()).and_then(|_| outer()).map(|truth| !truth),
                Op::Bin(_) | Op::Select => {
                    let is = |op| self.as_logical(user.into(), op).is_some();
                    // A true `and` and a false `or` give their value to both operands.
                    let telling = if is(BinOp::And) { true } else { is(BinOp::Or).then_some(false)? };
                    outer().filter(|&truth| truth == telling)
                }
                _ => None,
            }
        })
    }

    fn taken_side(&self, branch: Inst, place: Inst) -> Option<bool> {
        let (dom, from, block) = (self.dom?, self.f.block_of(branch), self.f.block_of(place));
        // The tree may be older than the block.
        if !dom.is_reachable(block) || !dom.strictly_dominates(from, block) {
            return None;
        }
        [true, false].into_iter().find(|&truth| {
            let to = self.f.operand(branch, if truth { 1 } else { 2 }).as_block();
            to.is_some_and(|to| dom.edge_dominates(self.f, (from, to), block))
        })
    }

    /// Whether `first` has always run when `place` is reached.
    pub(super) fn runs_before(&self, first: Inst, place: Inst) -> bool {
        let (above, below) = (self.f.block_of(first), self.f.block_of(place));
        match self.dom {
            _ if above == below => self.f.comes_before(first, place),
            Some(dom) if dom.is_reachable(below) => dom.dominates(above, below),
            _ => above == self.f.entry() || self.f.single_predecessor(below) == Some(above),
        }
    }

    /// Whether what an `llvm.assume` states may be relied on at `place`.
    pub fn assumption_holds(self, assume: Inst, place: Inst) -> bool {
        if self.runs_before(assume, place) {
            return true;
        }
        let onward = std::iter::successors(Some(place), |&inst| {
            self.f.next_inst(inst).filter(|_| always_continues(self.ctx, self.f, inst))
        });
        // An assumption must not be used to fold its own condition away.
        onward.skip(1).take(MAX_DISTANCE).any(|inst| inst == assume)
            && !self.f.operands(assume).contains(&place.into())
            && !self.only_feeds(place, assume)
    }

    fn only_feeds(self, inst: Inst, assume: Inst) -> bool {
        let Some(inner) = self.deeper() else { return true };
        self.f.has_uses(inst)
            && !has_side_effects(self.ctx, self.f, inst)
            && self.f.users(inst).take(4).all(|user| user == assume || inner.only_feeds(user, assume))
    }

    /// The other operands of each bundle `tag(value, ...)` of an assumption that holds here.
    pub(super) fn assumed_bundles(&self, value: Value, tag: &str, mut visit: impl FnMut(&[Value])) {
        let Some(place) = self.place_for(value).filter(|_| self.ctx.has_assumptions()) else { return };
        for user in self.f.users(value).take(MAX_USERS) {
            if self.f.intrinsic(self.ctx, user) == Some(Intrinsic::Assume) && self.f.is_placed(user) {
                for (own, operands) in self.f.bundles(self.ctx, user) {
                    if let Some((&first, rest)) = operands.split_first()
                        && first == value
                        && self.ctx.bytes(own) == tag.as_bytes()
                        && self.assumption_holds(user, place)
                    {
                        visit(rest);
                    }
                }
            }
        }
    }

    /// A condition with this value as a comparison that holds, with any constant on the right.
    pub(super) fn as_fact(self, condition: Value, truth: bool) -> Option<(IntPred, Value, Value)> {
        let (pred, a, b) = self.as_icmp(condition)?;
        let pred = if truth { pred } else { pred.inverse() };
        Some(if a.is_const() { (pred.swapped(), b, a) } else { (pred, a, b) })
    }

    /// A condition with this value as `value pred other`.
    pub(super) fn fact_about(self, value: Value, (condition, truth): (Value, bool)) -> Option<(IntPred, Value)> {
        self.icmp_with(condition, value).map(|(pred, other)| (if truth { pred } else { pred.inverse() }, other))
    }

    /// An integer constant, or zero for a null pointer.
    #[inline]
    pub(super) fn number(&self, value: Value) -> Option<ApInt> {
        let lane = self.loose_splat(value)?;
        self.ctx.as_int(lane).cloned().or_else(|| self.ctx.is_zero(lane).then(|| ApInt::zero(self.width(value))))
    }

    /// The condition of the branch that is the only way into the block of the place, with its value.
    fn entry_condition(self) -> Option<(Value, bool)> {
        let block = self.f.block_of(self.place?);
        self.edge_condition(self.f.single_predecessor(block).filter(|&from| from != block)?, block)
    }

    /// The value of a condition, if the branch into this block decides it.
    pub fn dominating_truth(self, condition: Value) -> Option<bool> {
        let (known, truth) = self.entry_condition()?;
        self.implies(known, truth, condition)
    }

    /// The value of `a pred b`, if the branch into this block decides it.
    pub fn icmp_on_entry(self, pred: IntPred, a: Value, b: Value) -> Option<bool> {
        let (known, truth) = self.entry_condition()?;
        self.implies_icmp(known, truth, pred, a, b)
    }

    /// The value of `a pred b`, if the branch into this block, or a known condition on `a`, decides it.
    pub fn dominating_icmp(self, pred: IntPred, a: Value, b: Value) -> Option<bool> {
        let known = self.entry_condition().into_iter().chain(self.conditions_on(a)).chain(self.conditions_on(b));
        known.into_iter().find_map(|(condition, truth)| self.implies_icmp(condition, truth, pred, a, b))
    }
}

#[inline]
fn is_test(f: &Function, inst: Inst) -> bool {
    f.ty(inst) == Type::I1 && matches!(f.op(inst), Op::ICmp(_) | Op::FCmp(_) | Op::Cast(CastOp::Trunc) | Op::Call(_))
}
