//! Taking conditions apart, and testing their invariant parts before the loop.

use rir_analysis::pattern::Matcher;
use rir_ir::{BinOp, Block, Inst, Loop, MdKind, Op, Position, Value};
use rir_transform::builder::Builder;
use rir_transform::profile::two_weights;
use rustc_hash::FxHashSet;

use super::{LoopEditor, Options, PASS};

/// How many blocks above the preheader are searched for a branch that shows a value to be defined.
const MAX_SEARCHED: usize = 128;

impl LoopEditor<'_> {
    /// The condition of a branch, a switch, a select or a guard, without `select c, true, false` around it.
    pub(super) fn condition(&self, test: Inst) -> Value {
        self.skip_identities(self.f.operand(test, 0))
    }

    fn skip_identities(&self, mut value: Value) -> Value {
        let truths = [true, false].map(|truth| Value::from(self.ctx.bool(truth)));
        while let Some(select) = value.as_inst().filter(|&it| self.f.op(it) == Op::Select)
            && self.f.operands(select)[1..] == truths
        {
            value = self.f.operand(select, 0);
        }
        value
    }

    /// The truth that a single operand can force on a condition: true for an `or`, false for an `and`.
    pub(super) fn forced_truth(&self, condition: Value) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.is_forced_by_operand(condition, truth))
    }

    fn is_forced_by_operand(&self, condition: Value, truth: bool) -> bool {
        self.query().as_logical(condition, if truth { BinOp::Or } else { BinOp::And }).is_some()
    }

    /// The invariant leaves of a tree of `and`s, or of `or`s.
    pub(super) fn invariant_parts(&self, own: Loop, condition: Value) -> Vec<Value> {
        let (Some(root), Some(truth)) = (condition.as_inst(), self.forced_truth(condition)) else { return Vec::new() };
        let (mut parts, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![root]);
        while let Some(inst) = pending.pop() {
            for &operand in self.f.operands(inst).iter().filter(|operand| !operand.is_const()) {
                let inner = self.skip_identities(operand);
                if self.loops.is_invariant(self.f, own, operand) {
                    parts.push(operand);
                } else if self.is_forced_by_operand(inner, truth) && seen.insert(inner) {
                    pending.extend(inner.as_inst());
                }
            }
        }
        parts
    }

    /// Whether a value can be branched on at the end of `block`.
    pub(super) fn is_defined_at(&self, value: Value, block: Block) -> bool {
        let dom = self.loops.dominators_above(self.f, [block], |_, count| count > MAX_SEARCHED);
        self.query().with_dom(&dom).at(self.f.terminator(block)).is_well_defined(value)
    }

    pub(super) fn freeze_before(&mut self, value: Value, before: Inst) -> Value {
        Builder::new(self.ctx, self.f, Position::Before(before)).name_after(value, ".fr").freeze(value)
    }

    /// Before `end`, computes the `or` of `parts` if they can force `truth` to be true, or else the `and`.
    /// Those that `is_defined` does not vouch for are frozen: the loop might not have looked at them.
    pub(super) fn combine_parts(
        &mut self,
        parts: &[Value],
        truth: bool,
        end: Inst,
        is_defined: impl Fn(&Self, Value) -> bool,
    ) -> Value {
        let frozen: Vec<Value> =
            parts.iter().map(|&it| if is_defined(self, it) { it } else { self.freeze_before(it, end) }).collect();
        let mut builder = Builder::new(self.ctx, self.f, Position::Before(end));
        let op = if truth { BinOp::Or } else { BinOp::And };
        frozen.into_iter().reduce(|all, part| builder.binary(op, all, part)).expect("there is an invariant part")
    }

    /// Replaces the jump `end` by a branch that goes to `forced` if `condition` is `truth`, and else
    /// where the jump went.
    pub(super) fn branch_if(&mut self, end: Inst, condition: Value, truth: bool, forced: Block) -> Inst {
        let usual = self.f.operand(end, 0).as_block().expect("a jump has a target");
        let [if_true, if_false] = if truth { [forced, usual] } else { [usual, forced] };
        let branch = Builder::new(self.ctx, self.f, Position::Before(end)).cond_br(condition, if_true, if_false);
        self.f.erase(self.ctx, end);
        branch
    }

    /// Gives a new branch the weights of `model`. Without any, says so if the function has a profile.
    pub(super) fn weigh_as(&mut self, branch: Inst, model: Option<Inst>) {
        let ctx = self.ctx;
        let count = ctx.global(self.f.global).metadata.get(MdKind::PROF).and_then(|md| ctx.md_int_at(md, 1));
        let unknown = || ctx.md_tuple(["unknown", PASS.name].map(|word| ctx.md_string(word)));
        let weights = model.and_then(|model| self.f.metadata(model).get(MdKind::PROF));
        self.f.set_metadata(
            branch,
            MdKind::PROF,
            weights.or_else(|| count.filter(|it| !it.is_zero()).map(|_| unknown())),
        );
    }

    /// A part of a condition forces `truth` no more often than the `whole` is that, which is worth
    /// saying only if that is seldom.
    pub(super) fn weigh_part(&mut self, branch: Inst, whole: Inst, truth: bool, options: &Options) {
        let is_seldom =
            two_weights(self.ctx, self.f, whole).is_some_and(|it| it[usize::from(!truth)] <= it[usize::from(truth)]);
        self.weigh_as(branch, (is_seldom && options.estimate_profile).then_some(whole));
    }

    /// Makes the instructions of `blocks` use a constant in place of `value`.
    pub(super) fn assume_in(&mut self, blocks: &[Block], value: Value, truth: bool) {
        for inst in blocks.iter().flat_map(|&block| self.f.insts(block)).collect::<Vec<_>>() {
            self.f.replace_operand(inst, value, self.ctx.bool(truth));
        }
    }

    /// [`Self::assume_in`] for a loop, by its blocks or by the value's uses, whichever are fewer.
    pub(super) fn assume_in_loop(&mut self, own: Loop, value: Value, truth: bool) {
        if self.f.uses(value).nth(self.loops.size(own)).is_some() {
            return self.assume_in(&self.loops.blocks(own).collect::<Vec<_>>(), value, truth);
        }
        let is_inside = |&slot: &_| self.loops.contains(own, self.f.block_of(self.f.user(slot)));
        for slot in self.f.uses(value).filter(is_inside).collect::<Vec<_>>() {
            self.f.set_use(slot, self.ctx.bool(truth));
        }
    }

    /// Splits the preheader's jump off. Returns the old preheader, in which a test can now take the
    /// place of the jump, and the new one.
    pub(super) fn split_preheader(&mut self, own: Loop) -> (Block, Block) {
        let gate = self.loops.preheader(self.f, own).expect("the loop is simplified");
        (gate, self.split_before(self.f.terminator(gate)))
    }
}
