//! Walking the blocks of a function: branches, phis, and the merging of paths.

mod boundary;
mod schedule;
mod unroll;

use rir_ir::{Block, Inst, Op, Value};
use rustc_hash::FxHashMap;
use schedule::Item;
pub use schedule::{Cycle, CycleId, Schedule};
pub use unroll::Unroll;

use super::value::{self, Lane, Val};
use super::{Behaviour, Ending, Exit, Machine, Result, State, World, calls, metadata, ops, unsupported};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

/// A way into a block, with the values that its phis take.
#[derive(Clone)]
pub struct Edge {
    pub state: State,
    pub values: Vec<Val>,
}

impl Edge {
    /// One edge that stands for all.
    pub fn merge(w: &mut World, mut edges: Vec<Edge>) -> Option<Edge> {
        // The same order on both sides, however their blocks are laid out.
        edges.sort_by_key(|edge| edge.state.guard);
        let mut merged = edges.pop()?;
        while let Some(edge) = edges.pop() {
            let condition = merged.state.merge(w, edge.state);
            for (own, other) in merged.values.iter_mut().zip(edge.values) {
                *own = value::select(w.t, condition, &other, own);
            }
        }
        Some(merged)
    }
}

/// What is done about a loop.
pub trait Looping {
    /// `entry` leads into the cycle's cut. [`Walker::go_round`] runs an iteration.
    fn run(&mut self, walker: &mut Walker, cycle: CycleId, entry: Edge) -> Result<()>;
}

pub struct Walker<'w, 't> {
    pub m: Machine<'w, 't>,
    pub schedule: &'w Schedule,
    pending: FxHashMap<Block, Vec<Edge>>,
    /// How many edges have left each cycle.
    exits: Vec<u32>,
}

impl<'w, 't> Walker<'w, 't> {
    /// Runs the whole function.
    pub fn run(m: Machine<'w, 't>, schedule: &'w Schedule, looping: &mut dyn Looping) -> Result<Behaviour> {
        let exits = vec![0; schedule.cycles.len()];
        let mut walker = Self { m, schedule, pending: FxHashMap::default(), exits };
        boundary::enter(&mut walker.m)?;
        walker.pending.insert(walker.m.f().entry(), vec![Edge { state: walker.m.state.clone(), values: Vec::new() }]);
        walker.run_items(looping, &schedule.items)?;
        Ok(walker.m.out)
    }

    pub fn exits(&self, cycle: CycleId) -> u32 {
        self.exits[cycle]
    }

    /// Runs a cycle from its cut, and returns the edge that leads there again.
    pub fn go_round(
        &mut self,
        looping: &mut dyn Looping,
        cycle: CycleId,
        edge: Edge,
        iteration: u32,
    ) -> Result<Option<Edge>> {
        let (Cycle { cut, body, .. }, outer) = (&self.schedule.cycles[cycle], self.m.at.iteration);
        self.m.at.iteration = hash_of((outer, cycle, iteration));
        self.pending.insert(*cut, vec![edge]);
        self.run_items(looping, body)?;
        self.m.at.iteration = outer;
        Ok(self.take_edges(*cut))
    }

    fn run_items(&mut self, looping: &mut dyn Looping, items: &[Item]) -> Result<()> {
        for &item in items {
            match item {
                Item::Block(block) => self.run_block(block)?,
                Item::Cycle(id) => {
                    // What enters the cycle elsewhere first runs as far as the cut.
                    let cycle = &self.schedule.cycles[id];
                    self.run_items(looping, &cycle.body[1..])?;
                    if let Some(entry) = self.take_edges(cycle.cut) {
                        looping.run(self, id, entry)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn take_edges(&mut self, block: Block) -> Option<Edge> {
        Edge::merge(self.m.w, self.pending.remove(&block)?)
    }

    fn run_block(&mut self, block: Block) -> Result<()> {
        let is_join = self.pending.get(&block).is_some_and(|edges| edges.len() > 1);
        let Some(Edge { state, mut values }) = self.take_edges(block) else { return Ok(()) };
        let f = self.m.f();
        self.m.state = state;
        self.m.consult(|guide, m| guide.enter(m, is_join, &mut values))?;
        let mut incoming = values.into_iter();
        for inst in f.insts(block) {
            let m = &mut self.m;
            m.w.pay(if matches!(f.op(inst), Op::Call(_) | Op::Load(_) | Op::Store(_)) { 24 } else { 6 })?;
            if m.state.guard == FALSE {
                break;
            }
            (m.at.inst, m.at.mark) = (Some(inst), mark(m, inst));
            let guard = m.state.guard;
            metadata::check(m, inst)?;
            let result = match f.op(inst) {
                Op::Phi => ops::float_flags_on_choice(m, inst, incoming.next().expect("a value for each phi"))?,
                Op::Invoke(_) => return self.invoke(block, inst),
                Op::CallBr(_) => return self.call_and_branch(block, inst),
                op if op.is_terminator() => self.terminate(block, inst)?,
                _ => ops::instruction(m, inst)?,
            };
            self.define(inst, guard, result)?;
        }
        Ok(())
    }

    fn define(&mut self, inst: Inst, guard: Term, mut result: Val) -> Result<()> {
        let m = &mut self.m;
        if !result.is_empty() {
            m.consult(|guide, m| guide.result(m, &mut result))?;
        }
        metadata::constrain_result(m, inst, &mut result)?;
        if m.t.is_interpreting() {
            m.out.trace.push((inst, guard, result.clone()));
        }
        if self.schedule.is_carried(inst) {
            m.state.carry(inst, result);
        } else if !result.is_empty() || m.f().has_uses(inst) {
            m.values.insert(Value::Inst(inst), result);
        }
        Ok(())
    }

    fn invoke(&mut self, block: Block, inst: Inst) -> Result<()> {
        let (guard, mut successors) = (self.m.state.guard, self.m.f().successors(block));
        let (Some(normal), Some(pad)) = (successors.next(), successors.next()) else {
            unreachable!("an invoke has two successors")
        };
        let (result, unwinding) = calls::call(&mut self.m, inst, Some(pad))?;
        self.define(inst, guard, result)?;
        self.jump(block, normal, TRUE)?;
        let Some(state) = unwinding else { return Ok(()) };
        self.m.state = state;
        self.jump(block, pad, TRUE)
    }

    /// `callbr` is an event, and part of the response is where it goes on.
    fn call_and_branch(&mut self, block: Block, inst: Inst) -> Result<()> {
        let (t, guard, mut others) = (self.m.t, self.m.state.guard, TRUE);
        let (result, _) = calls::call(&mut self.m, inst, None)?;
        self.define(inst, guard, result)?;
        for (position, next) in self.m.f().successors(block).enumerate().collect::<Vec<_>>().into_iter().rev() {
            let is_named = t.input("goes to the label", position, Domain::Integer, 1, &[self.m.state.last_event]);
            self.m.w.lemmas.note_branch(is_named);
            self.jump(block, next, if position == 0 { others } else { t.and(others, is_named) })?;
            others = t.and_not(others, is_named);
        }
        Ok(())
    }

    fn terminate(&mut self, block: Block, inst: Inst) -> Result<Val> {
        let (m, mut targets) = (&mut self.m, Vec::<(Block, Term)>::new());
        let (t, f) = (m.t, m.f());
        match f.op(inst) {
            Op::Ret => {
                let result = boundary::leave(m, inst)?;
                m.out.exits.push(Exit {
                    state: m.state.clone(),
                    ending: Ending::Return,
                    value: result,
                    inst: Some(inst),
                });
            }
            Op::Resume => {
                let exception = m.operand(f.operand(inst, 0))?;
                calls::unwind(m, m.state.clone(), exception);
            }
            Op::Unreachable => m.undefined_if(TRUE, "`unreachable` is reached"),
            Op::Br => targets.extend(f.successors(block).map(|next| (next, TRUE))),
            Op::CondBr => {
                let condition = m.unobserved(f.operand(inst, 0))?[0];
                let condition = branch_on(m, condition, "a branch depends on poison or undef")?;
                targets.extend(f.successors(block).zip([condition, t.not(condition)]));
                // A branch to `unreachable` is an assumption, and passes turn one into the other.
                let is_dead_end =
                    |&(next, _): &(Block, Term)| f.first_inst(next).is_some_and(|first| f.op(first) == Op::Unreachable);
                if let Some(position) = targets.iter().position(is_dead_end).filter(|_| !m.w.is_exact()) {
                    m.undefined_if(targets.remove(position).1, "`unreachable` is reached");
                    targets[0].1 = t.truth(!is_dead_end(&targets[0]));
                    m.undefined_if(t.not(targets[0].1), "`unreachable` is reached");
                }
            }
            Op::IndirectBr => {
                let what = "a branch depends on poison or undef";
                let address = m.defined_operand(f.operand(inst, 0), what)?.bits;
                let rank = t.extract(address, 0, 16);
                for next in f.successors(block) {
                    let own = ops::block_address(m, next, t.width(address))?;
                    let is_taken = branch_on(m, Lane::new(t.eq(rank, t.extract(own, 0, 16)), FALSE), what)?;
                    targets.extend(targets.iter().all(|&(other, _)| other != next).then_some((next, is_taken)));
                }
                m.undefined_if(t.not(t.any(targets.iter().map(|&(_, taken)| taken))), "an indirect branch goes astray");
            }
            Op::Switch => {
                // As a chain of comparisons would be, it is undefined only if undef decides where it goes.
                let (what, chosen) = ("a switch depends on poison or undef", m.unobserved(f.operand(inst, 0))?[0]);
                let is_poison = m.w.settled(chosen).poison;
                m.undefined_if(is_poison, what);
                for (case, next) in f.switch_cases(inst) {
                    let is_case = t.eq(chosen.bits, ops::constant(m, case)?[0].bits);
                    targets.push((next, branch_on(m, Lane { bits: is_case, ..chosen }, what)?));
                }
                targets.push((f.switch_default(inst), t.not(t.any(targets.iter().map(|&(_, taken)| taken)))));
            }
            op => return unsupported(format!("the instruction {}", op.name())),
        }
        targets.into_iter().try_for_each(|(next, condition)| self.jump(block, next, condition))?;
        Ok(Val::new())
    }

    fn jump(&mut self, from: Block, to: Block, condition: Term) -> Result<()> {
        let (f, state) = (self.m.f(), self.m.state.assuming(self.m.t, condition));
        if state.guard == FALSE {
            return Ok(());
        }
        let incoming =
            f.phis(to).map(|phi| self.m.unobserved(f.incoming_value(phi, from).expect("a value for each edge")));
        let values = incoming.collect::<Result<_>>()?;
        self.pending.entry(to).or_default().push(Edge { state, values });
        for left in self.schedule.around(from).take_while(|&id| !self.schedule.cycles[id].contains(to)) {
            self.exits[left] += 1;
        }
        Ok(())
    }
}

pub fn branch_on(m: &mut Machine, condition: Lane, what: &'static str) -> Result<Term> {
    let defined = m.require_defined(condition, what).bits;
    let mut bits = defined;
    m.consult(|guide, m| guide.condition(m, &mut bits))?;
    if bits != defined {
        m.undefined_if(m.t.varies(bits), what);
    }
    m.w.lemmas.note_branch(bits);
    let settled = if m.w.is_exact() || m.t.is_const(bits) { None } else { m.w.lemmas.settles(m.state.guard, bits) };
    Ok(settled.map_or(bits, |holds| m.t.truth(holds)))
}

fn mark(m: &Machine, inst: Inst) -> u64 {
    let (ctx, f) = (m.ctx(), m.f());
    let (op, name) = (f.op(inst), ctx.bytes(f.name(inst)));
    hash_of(match f.called_function(ctx, inst) {
        _ if !name.is_empty() => name,
        Some(callee) => ctx.global_name(callee),
        None if op.is_terminator() && op != Op::Ret => ctx.bytes(f.name(f.block_of(inst))),
        None => op.name().as_bytes(),
    })
}
