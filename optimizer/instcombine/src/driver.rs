//! The loop that applies rules until none applies.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rir_analysis::effects::is_trivially_dead;
use rir_analysis::rule_log::{Rewrite, RuleLog};
use rir_analysis::simplify::constant;
use rir_ir::{DomTree, Function};
use rir_transform::pass::{Env, PassResult};

use super::prelude::*;
use super::{control, sink};

/// How often the function is swept when the pipeline asks for a fixed point.
const FIXPOINT_SWEEPS: i64 = 4;

/// How many rewrites may descend from one instruction. More means that rules undo each other.
const MAX_GENERATION: u16 = 128;

/// How often one instruction sinks in a sweep. A chain that spans many blocks would else take quadratic time.
const MAX_DESCENTS: u8 = 3;

/// The rewrites of one sweep, for each instruction that it starts with.
const REWRITES_PER_INST: usize = 256;

pub fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let exempt = env.ctx.string_attr(f.attrs(env.ctx, rir_ir::AttrPlace::Function), "instcombine-no-verify-fixpoint");
    let to_fixpoint = env.parameters.switch("verify-fixpoint").unwrap_or(true) && exempt.is_none();
    let sweeps =
        env.parameters.number("max-iterations").unwrap_or(1).max(if to_fixpoint { FIXPOINT_SWEEPS } else { 0 });
    let sinks = env.options.switch("instcombine-code-sinking").unwrap_or(true);
    // No rule changes the graph of blocks.
    let (dominators, order) = (DomTree::new(f), f.reverse_post_order());
    let log = env.observer.map(|_| RuleLog::default());
    for _ in 0..sweeps {
        let mut sweep = Sweep {
            c: Combiner::new(env.ctx, f, &dominators, log.as_ref()),
            generations: SecondaryMap::new(),
            descents: SecondaryMap::new(),
            sinks,
            cycled: false,
        };
        sweep.fill(&order);
        sweep.drain(env)?;
        if sweep.cycled {
            let name = env.ctx.text(env.ctx.global(f.global).name);
            writeln!(env.log, "warning: instcombine stopped early in @{name}: its rules undo each other there")?;
            break;
        }
        if !sweep.c.changed {
            break;
        }
    }
    Ok(())
}

struct Sweep<'a> {
    c: Combiner<'a>,
    generations: SecondaryMap<Inst, u16>,
    descents: SecondaryMap<Inst, u8>,
    sinks: bool,
    cycled: bool,
}

impl Sweep<'_> {
    /// Folds constants, empties the blocks that cannot run, and lists the rest from the top down.
    fn fill(&mut self, order: &[Block]) {
        let c = &mut self.c;
        let mut live = EntitySet::new();
        let mut insts = Vec::new();
        for &block in order {
            if block != c.f.entry() && control::has_only_dead_edges(c, block) {
                control::kill_edges(c, block, None);
                continue;
            }
            live.insert(block);
            let start = insts.len();
            insts.extend(c.f.insts(block));
            insts[start..].iter().for_each(|&inst| fold_constants(c, inst));
            if let Some(taken) = control::known_successor(c, c.f.terminator(block)) {
                control::kill_edges(c, block, taken);
            }
        }
        if !c.dead_edges.is_empty() {
            order.iter().for_each(|&block| control::poison_dead_inputs(c, block));
        }
        for block in c.f.blocks().filter(|&block| !live.contains(block)).collect::<Vec<_>>() {
            control::clear_from(c, c.f.first_inst(block).expect("a block has a terminator"));
        }
        for &inst in insts.iter().rev() {
            erase_if_dead(c, inst);
        }
        c.worklist = Default::default();
        insts.into_iter().rev().for_each(|inst| c.worklist.waiting.push(inst));
    }

    fn drain(&mut self, env: &Env) -> PassResult {
        let mut budget = REWRITES_PER_INST * (self.c.f.inst_capacity() + 1);
        for step in 0_usize.. {
            if step.is_multiple_of(256) {
                env.cancel.check()?;
            }
            let Some(inst) = self.next() else { break };
            if self.generations[inst] > MAX_GENERATION || budget == 0 {
                self.cycled = true;
                continue;
            }
            if self.sinks && self.descents[inst] < MAX_DESCENTS {
                self.descents[inst] += u8::from(sink::toward_users(&mut self.c, inst));
            }
            budget -= usize::from(self.observed_rewrite(inst, env));
        }
        Ok(())
    }

    fn next(&mut self) -> Option<Inst> {
        let c = &mut self.c;
        loop {
            while let Some(inst) = c.worklist.deferred.pop() {
                if !erase_if_dead(c, inst) {
                    c.worklist.waiting.push(inst);
                }
            }
            let inst = c.worklist.waiting.pop()?;
            if !erase_if_dead(c, inst) && c.dominators().is_reachable(c.f.block_of(inst)) {
                return Some(inst);
            }
        }
    }

    fn observed_rewrite(&mut self, inst: Inst, env: &Env) -> bool {
        let Some((observer, log)) = env.observer.zip(self.c.rule_log()) else { return self.rewrite(inst) };
        // What is there now comes from folding constants.
        log.take();
        let subject = (self.c.f.op(inst), self.c.f.name(inst));
        let applied = self.rewrite(inst);
        if applied {
            observer.rewritten(env.ctx, Rewrite { subject, rules: log.take(), result: self.c.f });
        }
        applied
    }

    /// Tells whether a rule applied.
    fn rewrite(&mut self, inst: Inst) -> bool {
        let c = &mut self.c;
        let first_new = c.f.inst_capacity();
        c.focus(inst);
        let Some(result) = c.attempt(|c| super::visit(c, inst)) else { return false };
        c.changed = true;
        let generation = self.generations[inst] + 1;
        for made in (first_new..c.f.inst_capacity()).map(Inst::new).chain([inst]) {
            self.generations[made] = generation;
        }
        match result {
            _ if !c.f.is_placed(inst) => {}
            Value::Inst(same) if same == inst => {
                if !erase_if_dead(c, inst) {
                    c.revisit_with_users(inst);
                }
            }
            Value::Inst(new) if new.index() >= first_new => {
                if c.f.name(new) == Sym::EMPTY {
                    c.f.take_name(new, inst);
                }
                c.f.copy_metadata(inst, new, &[MdKind::ANNOTATION]);
                c.f.replace_all_uses(inst, new);
                c.worklist.deferred.remove(new);
                c.revisit_with_users(new);
                c.erase(inst);
            }
            _ => {
                c.replace_uses(inst, result);
                erase_if_dead(c, inst);
            }
        }
        true
    }
}

/// Tells whether the instruction is gone.
fn erase_if_dead(c: &mut Combiner, inst: Inst) -> bool {
    if c.f.is_placed(inst) && is_trivially_dead(c.ctx, c.f, inst) {
        c.erase(inst);
    }
    !c.f.is_placed(inst)
}

fn fold_constants(c: &mut Combiner, inst: Inst) {
    for index in 0..c.f.operands(inst).len() {
        if let Value::Const(operand) = c.f.operand(inst, index)
            && let folded = constant::refold(c.ctx, operand)
            && folded != operand
        {
            c.f.set_operand(inst, index, folded);
        }
    }
    if c.f.has_uses(inst)
        && c.f.operands(inst).iter().all(|operand| operand.is_const())
        && let Some(folded @ Value::Const(_)) = c.query().at(inst).simplify_inst(inst)
    {
        c.replace_uses(inst, folded);
    }
}
