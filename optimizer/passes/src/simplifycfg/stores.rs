//! Two `if`s in a row that each store to one place: one store after both, so that they can be flattened.

use rir_analysis::effects::{always_continues, may_access_memory};
use rir_ir::{Block, Inst, MdKind, Op, Position, Value};
use rir_transform::blocks::TrivialPhis;
use rir_transform::builder::Builder;
use rir_transform::facts::{Kept, merge_metadata};
use rir_transform::split::{insert_if_then, split_predecessors};
use rir_transform::terminators::branch_targets;

use super::Simplifier;

/// An `if`, with or without `else`, of which one side has the only store.
struct Conditional {
    branch: Inst,
    sides: Vec<Block>,
    join: Block,
    store: Inst,
}

impl Simplifier<'_> {
    fn conditional(&self, branch: Inst) -> Option<Conditional> {
        let [a, b] = branch_targets(self.f, branch);
        let join = if self.jump_target(a) == Some(b) {
            b
        } else if self.jump_target(b) == Some(a) {
            a
        } else {
            self.jump_target(b)?
        };
        let sides: Vec<Block> = [a, b].into_iter().filter(|&side| side != join).collect();
        if !sides.iter().all(|&side| self.f.single_predecessor(side).is_some() && self.jump_target(side) == Some(join))
        {
            return None;
        }
        let mut stores =
            sides.iter().flat_map(|&side| self.f.insts(side)).filter(|&inst| matches!(self.f.op(inst), Op::Store(_)));
        let store = stores
            .next()
            .filter(|&store| self.f.op(store).access().is_some_and(|it| it.is_simple()) && stores.next().is_none())?;
        drop(stores);
        Some(Conditional { branch, sides, join, store })
    }

    pub(super) fn merge_conditional_stores(&mut self, branch: Inst) -> bool {
        let (ctx, middle) = (self.ctx, self.f.block_of(branch));
        let preds: Vec<Block> = self.f.predecessors(middle).take(3).collect();
        let head =
            preds.iter().find_map(|&pred| self.f.single_predecessor(pred).filter(|_| self.jump_target(pred).is_some()));
        let first = head
            .filter(|_| self.options.merge_stores && preds.len() == 2)
            .and_then(|head| self.conditional(self.branch_of(head)?));
        let Some((first, second)) =
            first.filter(|first| first.join == middle).and_then(|first| Some((first, self.conditional(branch)?)))
        else {
            return false;
        };
        if !self.can_merge_stores(&first, &second) {
            return false;
        }
        let mut end = second.join;
        if self.f.predecessors(end).nth(2).is_some() {
            let preds: Vec<Block> = branch_targets(self.f, branch)
                .into_iter()
                .rev()
                .map(|side| if side == end { middle } else { side })
                .collect();
            let Some(split) = split_predecessors(ctx, self.f, end, &preds, "condstore.split", TrivialPhis::Fold) else {
                return false;
            };
            end = split;
        }
        let earlier = self.stored_at(first.store, middle, None);
        let value = self.stored_at(second.store, end, Some(earlier));
        let Some(before) = self.f.first_insertion_point(end) else { return true };
        let [one, other] = [&first, &second].map(|it| {
            let (condition, is_then) =
                (self.f.operand(it.branch, 0), branch_targets(self.f, it.branch)[0] == self.f.block_of(it.store));
            if is_then { condition } else { self.before(before).not(condition) }
        });
        let either = self.before(before).or(one, other);
        let (then, _) = insert_if_then(ctx, self.f, either, before);
        let align =
            [first.store, second.store].iter().filter_map(|&it| self.f.op(it).access()).map(|it| it.align).min();
        let (pointer, jump) = (self.f.operand(first.store, 1), self.f.terminator(then));
        let store = self.before(jump).store(value, pointer, align.unwrap_or_default());
        self.f.copy_metadata(first.store, store, &[MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS]);
        merge_metadata(ctx, self.f, store, second.store, Kept::Moved);
        self.f.erase(ctx, first.store);
        self.f.erase(ctx, second.store);
        true
    }

    fn can_merge_stores(&self, first: &Conditional, second: &Conditional) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let stores = [first.store, second.store];
        let [a, b] = stores.map(|store| (f.type_of(ctx, f.operand(store, 0)), f.operand(store, 1)));
        let after_first = f.insts(f.block_of(first.store)).skip_while(|&inst| inst != first.store);
        let mut crossed =
            after_first.chain(f.insts(first.join)).chain(second.sides.iter().flat_map(|&side| f.insts(side)));
        let can_flatten = |&side: &Block| {
            let rest = self.body(side).filter(|inst| !stores.contains(inst));
            rest.clone().all(|inst| matches!(f.op(inst), Op::Bin(_) | Op::Gep(_)))
                && rest.map(|inst| self.cost(inst)).sum::<u32>() <= self.options.then_budget
        };
        a == b
            && second.join != f.block_of(first.branch)
            && second.join != first.join
            && (self.options.merge_stores_at_any_cost || first.sides.iter().chain(&second.sides).all(can_flatten))
            && crossed.all(|inst| {
                stores.contains(&inst) || (!may_access_memory(ctx, f, inst) && always_continues(ctx, f, inst))
            })
    }

    /// What `store` wrote if it ran, or else `otherwise`, at `join`.
    fn stored_at(&mut self, store: Inst, join: Block, otherwise: Option<Value>) -> Value {
        let (side, value) = (self.f.block_of(store), self.f.operand(store, 0));
        let ty = self.f.type_of(self.ctx, value);
        let others: Vec<Block> = self.f.predecessors(join).filter(|&pred| pred != side).collect();
        let fits = |&phi: &Inst| {
            self.incoming(phi, side) == value && otherwise.is_none_or(|it| self.incoming(phi, others[0]) == it)
        };
        let existing = self.f.phis(join).find(fits);
        if existing.is_some() || (otherwise.is_none() && !self.is_defined_in(value, side)) {
            return existing.map_or(value, Value::Inst);
        }
        let otherwise = otherwise.unwrap_or(self.ctx.poison(ty).into());
        let incoming = [(value, side)].into_iter().chain(others.into_iter().map(|pred| (otherwise, pred)));
        Builder::new(self.ctx, self.f, Position::Start(join)).name("simplifycfg.merge").phi(ty, incoming).into()
    }
}
