//! `lcssa`: a value that a loop defines is used outside it only through phis in its exits.

use std::rc::Rc;

use rir_analysis::effects::is_lifetime_marker;
use rir_ir::{Block, DomTree, Function, Inst, Loop, Position, RecordOperand, Type, Use, Value};
use rir_tool::Cancelled;
use rir_transform::builder::Builder;
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::ssa::SsaUpdater;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LoopEditor;

pub const PASS: Pass = Pass::new("lcssa", "Passes the values that leave a loop through phis in its exits", run);

/// A value gets a phi in each exit and loses the unused ones later, which gives LLVM's names. But
/// once a loop has more exits and more phis than these, it gets them only on the way to its uses.
const FEW_EXITS: usize = 8;
const FEW_PHIS: usize = 4096;

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    Ok(LoopEditor::new(f, env)?.close_all()?)
}

/// What is known of the graph, which does not change here.
#[derive(Default)]
struct Shapes {
    /// Without it, each loop gets a tree of its own.
    whole: Option<Rc<DomTree>>,
    loops: FxHashMap<Loop, Rc<Shape>>,
}

struct Shape {
    exits: Vec<Block>,
    dom: Rc<DomTree>,
}

impl Shapes {
    fn of(&mut self, editor: &LoopEditor, own: Loop) -> Rc<Shape> {
        let shape = self.loops.entry(own).or_insert_with(|| {
            let dom = self.whole.clone().unwrap_or_else(|| Rc::new(editor.loops.dominators(editor.f, own)));
            Rc::new(Shape { exits: editor.loops.exits(editor.f, own), dom })
        });
        shape.clone()
    }
}

impl LoopEditor<'_> {
    pub fn close_all(&mut self) -> Result<(), Cancelled> {
        let roots: Vec<Loop> = self.loops.children(None).iter().rev().copied().collect();
        let mut shapes =
            Shapes { whole: (!roots.is_empty()).then(|| DomTree::new(self.f).into()), ..Shapes::default() };
        self.loops.nests(&roots).into_iter().rev().try_for_each(|own| self.close_with(own, &mut shapes))
    }

    /// Puts one loop in LCSSA form, given that those inside it are.
    pub fn close(&mut self, own: Loop) -> Result<(), Cancelled> {
        self.close_with(own, &mut Shapes::default())
    }

    fn close_with(&mut self, own: Loop, shapes: &mut Shapes) -> Result<(), Cancelled> {
        let blocks = self.blocks_above_exits(own, &shapes.of(self, own));
        let mut pending: Vec<Inst> = blocks.into_iter().flat_map(|block| self.f.insts(block)).collect();
        let mut made = Vec::new();
        while let Some(inst) = pending.pop() {
            let Some(home) = self.loops.loop_of(self.f.block_of(inst)) else { continue };
            let uses = self.uses_outside(inst, home);
            if uses.is_empty() {
                continue;
            }
            self.cancel.check()?;
            let shape = shapes.of(self, home);
            let exits = match shape.exits.len() <= FEW_EXITS || made.len() + shape.exits.len() <= FEW_PHIS {
                true => self.exits_below(inst, &shape),
                false => self.exits_above(home, &uses),
            };
            let phis = self.close_value(inst, home, exits, uses);
            // A new phi that is in another loop may have uses outside that.
            pending.extend(phis.iter().filter(|&&phi| self.f.has_uses(phi)));
            made.extend(phis);
        }
        for phi in made {
            if !self.f.has_uses(phi) {
                self.f.erase(self.ctx, phi);
            }
        }
        Ok(())
    }

    /// The loop's own blocks that dominate an exit: only their values can be used outside.
    fn blocks_above_exits(&self, own: Loop, shape: &Shape) -> Vec<Block> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        for &exit in shape.exits.iter().rev() {
            let above = std::iter::successors(shape.dom.idom(exit), |&block| shape.dom.idom(block));
            found.extend(above.take_while(|&block| self.loops.contains(own, block) && seen.insert(block)));
        }
        found.retain(|&block| self.loops.loop_of(block) == Some(own));
        found
    }

    /// The uses that need a phi. Those that can have none are done away with.
    fn uses_outside(&mut self, inst: Inst, own: Loop) -> Vec<Use> {
        let (ctx, ty) = (self.ctx, self.f.ty(inst));
        if ty == Type::TOKEN {
            return Vec::new();
        }
        let is_outside = |&slot: &Use| !self.loops.contains(own, self.f.use_block(slot));
        let mut uses: Vec<Use> = self.f.uses(inst).filter(is_outside).collect();
        // A lifetime marker must name the alloca itself. Without markers it is always alive.
        if uses.iter().any(|&slot| is_lifetime_marker(ctx, self.f, self.f.user(slot))) {
            let markers: Vec<Inst> = self.f.users(inst).filter(|&user| is_lifetime_marker(ctx, self.f, user)).collect();
            markers.into_iter().for_each(|marker| self.f.erase(ctx, marker));
            uses.retain(|&slot| self.f.is_placed(self.f.user(slot)));
        }
        uses.retain(|&slot| {
            let is_live = self.loops.is_reachable(self.f.block_of(self.f.user(slot)));
            if !is_live {
                self.f.set_use(slot, ctx.poison(ty));
            }
            is_live
        });
        uses
    }

    /// Returns the phis that it has made.
    fn close_value(&mut self, inst: Inst, own: Loop, exits: Vec<Block>, mut uses: Vec<Use>) -> Vec<Inst> {
        let (ctx, ty) = (self.ctx, self.f.ty(inst));
        let mut updater = SsaUpdater::new(ty, ctx.bytes(self.f.name(inst)));
        let mut phis = Vec::new();
        for exit in exits {
            let incoming: Vec<_> = self.f.predecessors(exit).map(|from| (inst.into(), from)).collect();
            let mut builder = Builder::new(ctx, self.f, Position::Start(exit)).located_as(inst);
            let phi = builder.name_after(inst, ".lcssa").phi(ty, incoming);
            let slots = (0..self.f.operands(phi).len()).map(|index| self.f.operand_use(phi, index));
            uses.extend(slots.filter(|&slot| !self.loops.contains(own, self.f.use_block(slot))));
            updater.define(exit, phi);
            phis.push(phi);
        }
        let only = if let [only] = phis[..] { Some(Value::Inst(only)) } else { None };
        let in_exit: FxHashMap<Block, Value> = phis.iter().map(|&phi| (self.f.block_of(phi), phi.into())).collect();
        for slot in uses {
            match only.or(in_exit.get(&self.f.use_block(slot)).copied()) {
                Some(phi) => self.f.set_use(slot, phi),
                None => updater.rewrite_use(ctx, self.f, slot),
            }
        }
        self.close_records(inst, own, |block| only.or(updater.known(block)));
        phis.extend(updater.phis);
        phis
    }

    /// The exits that `inst` dominates.
    fn exits_below(&self, inst: Inst, shape: &Shape) -> Vec<Block> {
        let is_defined_in = |&exit: &Block| {
            let start = self.f.first_inst(exit).expect("a block has a terminator");
            shape.dom.value_dominates(self.f, inst.into(), start)
        };
        shape.exits.iter().copied().filter(is_defined_in).collect()
    }

    /// The exits that lead to any of `uses`.
    fn exits_above(&self, own: Loop, uses: &[Use]) -> Vec<Block> {
        let (mut seen, mut exits) = (FxHashSet::default(), Vec::new());
        let mut pending: Vec<Block> = uses.iter().map(|&slot| self.f.use_block(slot)).collect();
        while let Some(block) = pending.pop() {
            if !self.loops.contains(own, block) && self.loops.is_reachable(block) && seen.insert(block) {
                exits.extend(self.f.predecessors(block).any(|from| self.loops.contains(own, from)).then_some(block));
                pending.extend(self.f.predecessors(block));
            }
        }
        exits
    }

    /// Points the debug records outside the loop at the value that `at_end` gives for their block.
    fn close_records(&mut self, inst: Inst, own: Loop, at_end: impl Fn(Block) -> Option<Value>) {
        for id in self.f.records_of(inst) {
            let block = self.f.record_block(id).filter(|&block| !self.loops.contains(own, block));
            let Some(closed) = block.and_then(&at_end) else { continue };
            let mut record = self.f.record(id).clone();
            let values = record.operands.iter_mut().flat_map(RecordOperand::values_mut);
            values.filter(|value| **value == inst.into()).for_each(|value| *value = closed);
            self.f.set_record(id, record);
        }
    }
}
