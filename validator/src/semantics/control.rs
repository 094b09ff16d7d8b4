//! Entering and leaving the function, branches, and unrolled loops.

use rir_ir::{Attr, AttrKind, Block, Inst, Loop, Op, Value};

use super::memory::Change;
use super::objects::VIA_BITS;
use super::pair::{Looping, REWRITING};
use super::value::{self, Lane, Val, scalars};
use super::world::Side;
use super::{Behaviour, Executor, Result, State, unsupported};

use crate::smt::term::{FALSE, TRUE, Term, Terms, hash_of};

/// A way into a block, with the values that its phis take; or out of the function, with the result.
pub struct Edge {
    pub state: State,
    pub values: Vec<Val>,
}

impl State {
    pub(super) fn assume(&mut self, t: &Terms, condition: Term) {
        if condition != TRUE {
            self.path.push(condition);
            self.guard = t.and(self.guard, condition);
        }
    }

    pub(super) fn escape(&mut self, locals: impl IntoIterator<Item = u16>) {
        self.escaped.extend(locals);
        self.escaped.sort_unstable();
        self.escaped.dedup();
    }
}

impl Executor<'_, '_> {
    pub(super) fn run(mut self) -> Result<Behaviour> {
        self.load_constants()?;
        self.enter()?;
        self.pending.insert(self.f.entry(), vec![Edge { state: self.state.clone(), values: Vec::new() }]);
        self.run_blocks(&self.f.reverse_post_order(), None)?;
        let returns = std::mem::take(&mut self.returns);
        self.out.returned = self.merge(returns).map(|mut edge| (edge.state, edge.values.remove(0)));
        self.check_noalias()?;
        Ok(self.out)
    }

    fn enter(&mut self) -> Result<()> {
        let (t, contract) = (self.t, &self.subject.contract);
        if self.side == Side::Source {
            if self.subject.flags.intersects(REWRITING) {
                self.doubt(TRUE, "rewrites that fast-math flags allow");
            }
            let own = self.ctx.global(self.f.global);
            let is_loose = |attr: &Attr| matches!(attr, Attr::String(key, value) if self.ctx.bytes(*key).ends_with(b"-fp-math") && self.ctx.bytes(*value) == b"true");
            let has_floats = || {
                self.f.all_insts().any(|inst| {
                    self.f
                        .operands(inst)
                        .iter()
                        .any(|&value| self.ctx.float_kind(self.f.type_of(self.ctx, value)).is_some())
                })
            };
            if self.ctx.attrs(own.attrs.function).iter().any(is_loose) && has_floats() {
                self.doubt(TRUE, "the function's attributes for fast math");
            }
            if self.is_library_function(&self.ctx.text(own.name)) {
                self.doubt(TRUE, "what is known of the library function of this name");
            }
            if let Some(kind) = contract.opaque(&[AttrKind::StructRet, AttrKind::ByRef]) {
                self.doubt(TRUE, format!("the attribute {}", kind.name()));
            }
        }
        for (index, facts) in contract.params.iter().enumerate() {
            let ty = self.f.type_of(self.ctx, Value::Arg(index as u32));
            let original = &self.pair.source.contract.params[index];
            let mut lanes = Val::new();
            for (position, scalar) in scalars(self.ctx, ty)?.into_iter().enumerate() {
                let mut lane = self.w.unknown("argument", (index, position), scalar, &[], &[]);
                if let Some(size) = facts.number(AttrKind::ByVal) {
                    lane = self.copied_argument(index, size, facts.number(AttrKind::Align), scalar)?;
                } else if original.requires_defined() {
                    lane.poison = FALSE;
                } else if self.with_undef {
                    lane = self.w.or_undef(lane, scalar, ("argument", index, position));
                }
                if lane.is_pointer() && self.w.tracks_parameters {
                    if index + 1 >= 1 << VIA_BITS {
                        return unsupported("restricted pointers among very many parameters");
                    }
                    lane.via = t.int(VIA_BITS, index as u64 + 1);
                }
                if lane.is_pointer() && original.is_dereferenceable() && self.side == Side::Target {
                    self.w.memory.kept_alive.push(lane.object);
                }
                lanes.push(lane);
            }
            self.out.args.push(lanes.clone());
            self.constrain(&mut lanes, ty, facts)?;
            self.args.push(lanes);
        }
        Ok(())
    }

    /// Runs the blocks, which are in reverse post-order, of the function or of one loop.
    pub(super) fn run_blocks(&mut self, blocks: &[Block], within: Option<Loop>) -> Result<()> {
        let loops = &self.subject.loops;
        for &block in blocks {
            match loops.loop_of(block) {
                own if own == within => self.run_block(block)?,
                Some(inner) if loops.header(inner) == block && loops.parent(inner) == within => match self.looping {
                    Looping::Unroll(count) => self.unroll(inner, count)?,
                    Looping::Induct => self.induct(inner)?,
                },
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn take_edges(&mut self, block: Block) -> Option<Edge> {
        let edges = self.pending.remove(&block)?;
        self.merge(edges)
    }

    /// One edge that stands for all. Each is told from the others by what its path does not share with them.
    fn merge(&mut self, mut edges: Vec<Edge>) -> Option<Edge> {
        let t = self.t;
        let mut merged = edges.pop()?;
        while let Some(edge) = edges.pop() {
            let (own, other) = (&mut merged.state, edge.state);
            let shared = own.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count();
            let [rest, condition] = [&own.path, &other.path].map(|path| t.all(path[shared..].iter().copied()));
            own.path.truncate(shared);
            own.guard = t.all(own.path.iter().copied());
            own.assume(t, t.or(rest, condition));
            if own.memory != other.memory {
                own.memory = self.w.memory.after(own.memory, Change::Merge { condition, other: other.memory });
            }
            own.events = t.ite(condition, other.events, own.events);
            own.event_range = (own.event_range.0.min(other.event_range.0), own.event_range.1.max(other.event_range.1));
            own.escape(other.escaped);
            for (own, other) in merged.values.iter_mut().zip(edge.values) {
                *own = value::select(t, condition, &other, own);
            }
        }
        Some(merged)
    }

    fn run_block(&mut self, block: Block) -> Result<()> {
        let Some(edge) = self.take_edges(block) else { return Ok(()) };
        self.state = edge.state;
        let mut incoming = edge.values.into_iter();
        for inst in self.f.insts(block) {
            self.w.pay(if matches!(self.f.op(inst), Op::Call(_) | Op::Load(_) | Op::Store(_)) { 24 } else { 6 })?;
            if self.state.guard == FALSE {
                break;
            }
            self.begin(inst);
            let guard = self.state.guard;
            let mut result = match self.f.op(inst) {
                Op::Phi => self.float_flags_on_choice(inst, incoming.next().expect("a value for each phi"))?,
                op if op.is_terminator() => self.terminate(block, inst)?,
                _ => self.instruction(inst)?,
            };
            self.apply_metadata(inst, &mut result)?;
            self.define(inst, guard, result);
        }
        Ok(())
    }

    fn begin(&mut self, inst: Inst) {
        let (ctx, f) = (self.ctx, self.f);
        let (op, name) = (f.op(inst), ctx.bytes(f.name(inst)));
        let context = match f.called_function(ctx, inst) {
            _ if !name.is_empty() => name,
            Some(callee) => ctx.global_name(callee),
            None if op.is_terminator() && op != Op::Ret => ctx.bytes(f.name(f.block_of(inst))),
            None => op.name().as_bytes(),
        };
        (self.inst, self.mark) = (Some(inst), hash_of(context));
    }

    fn define(&mut self, inst: Inst, guard: Term, mut result: Val) {
        let (f, loops) = (self.f, &self.subject.loops);
        if self.t.is_interpreting() {
            self.out.trace.push((inst, guard, result.clone()));
        }
        // After the loop it has the value of the last iteration that ran.
        if let Some(earlier) = self.values.get(&inst)
            && let Some(own) = loops.loop_of(f.block_of(inst))
            && f.uses(inst).any(|slot| !loops.contains(own, f.use_block(slot)))
        {
            result = value::select(self.t, guard, &result, earlier);
        }
        self.values.insert(inst, result);
    }

    fn terminate(&mut self, block: Block, inst: Inst) -> Result<Val> {
        let (t, f) = (self.t, self.f);
        let mut targets: Vec<(Block, Term)> = Vec::new();
        match f.op(inst) {
            Op::Ret => self.leave(inst)?,
            Op::Unreachable => self.undefined_if(TRUE, "`unreachable` is reached"),
            Op::Br => targets.extend(f.successors(block).map(|next| (next, TRUE))),
            Op::CondBr => {
                let condition = self.defined_operand(f.operand(inst, 0), "a branch depends on poison or undef")?.bits;
                targets.extend(f.successors(block).zip([condition, t.not(condition)]));
            }
            Op::Switch => {
                let chosen = self.defined_operand(f.operand(inst, 0), "a switch depends on poison or undef")?.bits;
                for (case, next) in f.switch_cases(inst) {
                    targets.push((next, t.eq(chosen, self.constant(case)?[0].bits)));
                }
                targets.push((f.switch_default(inst), t.not(t.any(targets.iter().map(|&(_, taken)| taken)))));
            }
            op => return unsupported(format!("the instruction {}", op.name())),
        }
        targets.into_iter().try_for_each(|(next, condition)| self.jump(block, next, condition))?;
        Ok(Val::new())
    }

    fn jump(&mut self, from: Block, to: Block, condition: Term) -> Result<()> {
        let mut state = self.state.clone();
        state.assume(self.t, condition);
        if state.guard == FALSE {
            return Ok(());
        }
        let (f, loops) = (self.f, &self.subject.loops);
        let incoming =
            f.phis(to).map(|phi| self.unobserved(f.incoming_value(phi, from).expect("a value for each edge")));
        let values = incoming.collect::<Result<_>>()?;
        self.pending.entry(to).or_default().push(Edge { state, values });
        for left in
            loops.loop_of(from).into_iter().flat_map(|own| loops.ancestors(own)).filter(|&own| !loops.contains(own, to))
        {
            self.exits[loops.depth(left) as usize] += 1;
        }
        Ok(())
    }

    fn leave(&mut self, ret: Inst) -> Result<()> {
        let (t, contract) = (self.t, &self.subject.contract);
        self.undefined_if(t.truth(contract.function.has(AttrKind::NoReturn)), "a noreturn function returns");
        let mut result =
            self.f.operands(ret).first().map(|&value| self.operand(value)).transpose()?.unwrap_or_default();
        for lane in result.clone().into_iter().filter(|lane| lane.is_pointer()) {
            self.capture(lane);
            if contract.ret.is_dereferenceable() {
                self.undefined_if(
                    self.w.is_on_stack(self.side, lane.object),
                    "a pointer to the stack is returned as dereferenceable",
                );
            }
        }
        if let Some(index) = contract.params.iter().position(|facts| facts.has(AttrKind::Returned)) {
            let differs =
                |(a, b): (&Lane, &Lane)| match t.width(a.bits) == t.width(b.bits) && a.is_pointer() == b.is_pointer() {
                    true => t.any([t.ne(a.bits, b.bits), t.ne(a.object, b.object), t.ne(a.poison, b.poison)]),
                    false => TRUE,
                };
            self.breach_if(t.any(result.iter().zip(&self.args[index]).map(differs)), "the attribute returned");
        }
        self.constrain(&mut result, self.f.return_type(self.ctx), &contract.ret)?;
        self.returns.push(Edge { state: self.state.clone(), values: vec![result] });
        Ok(())
    }

    /// An iteration that cannot leave the loop does not count, so a loop of constant length runs in full.
    fn unroll(&mut self, own: Loop, bound: u32) -> Result<()> {
        let loops = &self.subject.loops;
        let (header, depth) = (loops.header(own), loops.depth(own) as usize);
        let mut counted = 0;
        while let Some(edge) = self.take_edges(header) {
            if counted > bound {
                self.out.unfinished.push(edge.state.guard);
                break;
            }
            let (exits, terms) = (self.exits[depth], self.t.count());
            self.pending.insert(header, vec![edge]);
            self.run_blocks(loops.blocks(own), Some(own))?;
            let cost = 1 + (self.t.count() - terms) as u32 / if self.t.is_interpreting() { 64 } else { 8 };
            if self.exits[depth] == exits && self.fuel >= cost {
                self.fuel -= cost;
            } else {
                counted += 1;
            }
        }
        Ok(())
    }
}
