//! Running cheap conditional code always, and choosing its result with a `select`.

use rir_analysis::alias::Aliasing;
use rir_analysis::effects::{has_side_effects, is_safe_to_speculate, may_write};
use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::{is_alloca, underlying_object, value_attr};
use rir_ir::{AttrKind, Block, Inst, Intrinsic, MdKind, Op, Position, Type, Value};
use rir_transform::blocks::phi_list;
use rir_transform::dead::replace_and_erase;
use rir_transform::debug::merge_locations;
use rir_transform::facts::drop_undefined_behaviour;
use rir_transform::terminators::{branch_targets, discard};
use rustc_hash::FxHashSet;

use super::Simplifier;

const MAX_SELECTS: usize = 3;
const MAX_DEPTH: u32 = 10;

/// The instructions chosen to run always, and what they cost.
#[derive(Default)]
struct Speculated {
    insts: FxHashSet<Inst>,
    cost: u32,
}

impl Simplifier<'_> {
    /// Inserts a `select` on the condition of `branch` before it, with its profile.
    pub(super) fn select_as(&mut self, branch: Inst, if_true: Value, if_false: Value, name: &str) -> Inst {
        let (condition, ty) = (self.f.operand(branch, 0), self.f.type_of(self.ctx, if_true));
        let select = self.before(branch).name(name).insert(Op::Select, ty, &[condition, if_true, if_false]);
        self.f.copy_metadata(branch, select, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
        select
    }

    fn move_body_before(&mut self, block: Block, branch: Inst) {
        for inst in self.body(block).collect::<Vec<_>>() {
            self.f.drop_records(inst);
            drop_undefined_behaviour(self.ctx, self.f, inst);
            self.f.place(inst, Position::Before(branch));
        }
    }

    /// If `join` ends an `if`, with or without `else`: its branch, and where `join` is entered from
    /// when that is true and when it is false.
    fn enclosing_if(&self, join: Block, preds: [Block; 2]) -> Option<(Inst, [Block; 2])> {
        let head_of =
            |pred: Block| if self.jump_target(pred).is_some() { self.f.single_predecessor(pred) } else { Some(pred) };
        let head = head_of(preds[0])
            .filter(|&head| Some(head) == head_of(preds[1]) && preds[0] != preds[1] && head != join)?;
        let branch = self.branch_of(head)?;
        let arms = branch_targets(self.f, branch).map(|target| if target == join { head } else { target });
        arms.iter().all(|arm| preds.contains(arm)).then_some((branch, arms))
    }

    /// Turns a whole `if` that ends at `join` into straight code.
    pub(super) fn flatten_if(&mut self, join: Block) -> bool {
        let preds = self.f.phis(join).next().and_then(|phi| self.f.phi_blocks(phi).try_into().ok());
        let Some((branch, arms)) = preds.filter(|_| self.options.speculate).and_then(|it| self.enclosing_if(join, it))
        else {
            return false;
        };
        let (head, condition) = (self.f.block_of(branch), self.f.operand(branch, 0));
        let is_wasteful = (0..2).any(|way| arms[1 - way] != head && self.is_predicted(branch, way));
        if self.view().int_of(condition).is_some()
            || self.is_defined_in(condition, join)
            || is_wasteful
            || self.f.phis(join).nth(MAX_SELECTS).is_some()
        {
            return false;
        }
        let (mut changed, mut chosen) = (false, Speculated::default());
        for phi in phi_list(self.f, join) {
            if let Some(value) = self.query(phi).simplify_inst(phi) {
                replace_and_erase(self.ctx, self.f, phi, value);
                changed = true;
            } else if !self.f.operands(phi).iter().all(|&value| self.make_available(value, join, &mut chosen, 0)) {
                return changed;
            }
        }
        let Some(first) = self.f.phis(join).next() else { return true };
        let sides: Vec<Block> = self.f.phi_blocks(first).iter().copied().filter(|&side| side != head).collect();
        let can_empty = |&side: &Block| {
            !self.f.is_address_taken(side)
                && self.body(side).all(|inst| chosen.insts.contains(&inst) || self.is_probe(inst))
        };
        if self.is_better_as_branches(first, condition) || !sides.iter().all(can_empty) {
            return changed;
        }
        sides.into_iter().for_each(|side| self.move_body_before(side, branch));
        for phi in phi_list(self.f, join) {
            let select = self.select_as(branch, self.incoming(phi, arms[0]), self.incoming(phi, arms[1]), "");
            self.f.set_flags(select, self.f.flags(phi));
            self.f.take_name(select, phi);
            replace_and_erase(self.ctx, self.f, phi, select);
        }
        self.before(branch).br(join);
        self.f.erase(self.ctx, branch);
        true
    }

    fn is_probe(&self, inst: Inst) -> bool {
        self.f.intrinsic(self.ctx, inst) == Some(Intrinsic::PseudoProbe)
    }

    /// Logic on conditions may yet become a switch, unless flattening lets a `not` move out of it.
    fn is_better_as_branches(&self, phi: Inst, condition: Value) -> bool {
        let (view, a, b) = (self.view(), self.f.operand(phi, 0), self.f.operand(phi, 1));
        let is_logic = |value: Value| {
            view.as_any_binary(value).is_some()
                || view.as_select(value).is_some_and(|(_, x, y)| view.immediate(x).or(view.immediate(y)).is_some())
        };
        let both_invert =
            |x: Value, y: Value| view.as_not(x).is_some() && (view.as_not(y).is_some() || view.int_of(y).is_some());
        self.f.ty(phi) == Type::I1
            && [a, b, condition].into_iter().any(is_logic)
            && !both_invert(a, b)
            && !both_invert(b, a)
    }

    /// Chooses what must run always for `value` to be there before the branch, if that is cheap and safe.
    fn make_available(&self, value: Value, join: Block, chosen: &mut Speculated, depth: u32) -> bool {
        let Some(inst) = value.as_inst() else { return depth < MAX_DEPTH };
        let block = self.f.block_of(inst);
        if block == join || depth == MAX_DEPTH {
            return false;
        }
        if self.jump_target(block) != Some(join) || chosen.insts.contains(&inst) {
            return true;
        }
        chosen.cost += self.cost(inst);
        let is_the_one = self.options.speculate_one_expensive && chosen.insts.is_empty() && depth == 0;
        is_safe_to_speculate(self.ctx, self.f, inst)
            && (chosen.cost <= self.options.if_budget || is_the_one)
            && self.f.operands(inst).iter().all(|&operand| self.make_available(operand, join, chosen, depth + 1))
            && chosen.insts.insert(inst)
    }

    /// For an `if` without `else` whose end has other predecessors too: empties a `then` of one instruction.
    pub(super) fn speculate_then_block(&mut self, branch: Inst) -> bool {
        let (head, targets) = (self.f.block_of(branch), branch_targets(self.f, branch));
        let is_private = |way: usize| self.f.single_predecessor(targets[way]).is_some();
        let way = (0..2).find(|&way| {
            is_private(way) && !is_private(1 - way) && self.jump_target(targets[way]) == Some(targets[1 - way])
        });
        let Some(way) = way.filter(|&way| self.options.speculate && !self.is_predicted(branch, 1 - way)) else {
            return false;
        };
        // Selecting on a comparison of floats is slow on many machines.
        if self.view().as_fcmp(self.f.operand(branch, 0)).is_some() {
            return false;
        }
        let (then, end) = (targets[way], targets[1 - way]);
        let mut ephemeral = FxHashSet::default();
        let real = self
            .f
            .insts_reversed(then)
            .skip(1)
            .filter(|&inst| !self.is_probe(inst) && !self.is_ephemeral(inst, &mut ephemeral));
        let real: Vec<Inst> = real.take(2).collect();
        let stored_before = real.first().and_then(|&store| self.value_before_store(store, head));
        let differing: Vec<Inst> =
            self.f.phis(end).filter(|&phi| self.incoming(phi, head) != self.incoming(phi, then)).collect();
        let is_misused = |&phi: &Inst| [head, then].iter().any(|&from| self.is_misused(self.incoming(phi, from), phi));
        if real.len() > 1
            || real.first().is_some_and(|&inst| !self.is_worth_speculating(inst, head, stored_before.is_some()))
            || (differing.is_empty() && stored_before.is_none())
            || differing.len() > self.options.then_budget as usize
            || differing.iter().any(is_misused)
        {
            return false;
        }
        for inst in self.body(then).filter(|inst| !real.contains(inst)).collect::<Vec<_>>() {
            discard(self.ctx, self.f, inst);
        }
        let arms = |new: Value, old: Value| if way == 0 { (new, old) } else { (old, new) };
        if let Some(old) = stored_before {
            let (if_true, if_false) = arms(self.f.operand(real[0], 0), old);
            let select = self.select_as(branch, if_true, if_false, "spec.store.select");
            self.f.set_operand(real[0], 0, select);
            merge_locations(self.ctx, self.f, real[0], branch);
        } else if let Some(&inst) = real.first().filter(|&&inst| self.f.op(inst).call_site().is_none()) {
            self.f.set_metadata(inst, MdKind::DBG, None);
        }
        self.move_body_before(then, branch);
        for phi in differing {
            let (if_true, if_false) = arms(self.incoming(phi, then), self.incoming(phi, head));
            let select = self.select_as(branch, if_true, if_false, "spec.select");
            for from in [head, then] {
                self.f.set_operand(phi, self.f.incoming_index(phi, from).expect("a phi has each predecessor"), select);
            }
        }
        true
    }

    fn is_worth_speculating(&self, inst: Inst, head: Block, is_safe_store: bool) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        // What only it uses could have been moved into the `then`, so that is speculated too.
        let could_sink = |&operand: &Value| {
            self.is_defined_in(operand, head)
                && operand
                    .as_inst()
                    .is_some_and(|it| !has_side_effects(ctx, f, it) && f.users(it).all(|user| user == inst))
        };
        (is_safe_store || (is_safe_to_speculate(ctx, f, inst) && self.cost(inst) <= self.options.then_budget))
            && !f.operands(inst).iter().any(could_sink)
    }

    /// What the place of a conditional store holds at the end of `head`, if writing that again is harmless.
    fn value_before_store(&self, store: Inst, head: Block) -> Option<Value> {
        const MAX_SCANNED: usize = 9;
        let (ctx, f) = (self.ctx, &*self.f);
        let (Op::Store(own), &[value, pointer]) = (f.op(store), f.operands(store)) else { return None };
        let is_same_place = |inst: Inst, moved: Value| {
            f.op(inst).access().is_some_and(|access| access.is_simple() && access.align >= own.align)
                && f.operands(inst).last() == Some(&pointer)
                && f.type_of(ctx, moved) == f.type_of(ctx, value)
        };
        let is_private = || {
            let object = underlying_object(ctx, f, pointer);
            let is_fresh = object.as_inst().is_some() && value_attr(ctx, f, object, AttrKind::NoAlias).is_some();
            (is_alloca(f, object) || is_fresh || value_attr(ctx, f, object, AttrKind::ByVal).is_some())
                && !Aliasing::new(ctx, f).may_escape(object)
        };
        let is_own_load =
            |inst: Inst| matches!(f.op(inst), Op::Load(_)) && is_same_place(inst, inst.into()) && is_private();
        let last = f.insts_reversed(head).take(MAX_SCANNED).find(|&inst| may_write(ctx, f, inst) || is_own_load(inst));
        match (last.filter(|_| own.is_simple() && self.options.speculate_stores)?, last.map(|it| f.op(it))?) {
            (last, Op::Store(_)) => Some(f.operand(last, 0)).filter(|&old| is_same_place(last, old)),
            (last, _) => is_own_load(last).then_some(last.into()),
        }
    }
}
