//! `indvars`: simplifies induction variables, what uses them, and the exits of their loops.
//!
//! For each loop, from the inner to the outer: the users of each variable are simplified ([`users`]), a variable that is
//! extended is replaced by a wide one ([`widen`]), what the loop computes for the code after it is computed without it
//! ([`values`]), exits whose outcome is known are decided ([`exits`]), and the others compare a counter with its last
//! value ([`counter`]). [`expand`] turns expressions back into instructions.
//!
//! Scalar evolution looks at a copy of the function from before the pass. The edits keep the graph, and the value of each
//! instruction that stays, so its answers remain true and nothing must be computed twice. What the pass adds has its
//! expression in a table.

mod counter;
mod exits;
mod expand;
mod users;
mod values;
mod widen;

use cranelift_entity::EntityRef;
use rir_analysis::Query;
use rir_evolution::{Evolution, Expr, Limits};
use rir_ir::{BinOp, Block, CastOp, Context, DomTree, Flags, Function, Inst, Loop, Loops, Op, Value};
use rir_transform::blocks::phi_list;
use rir_transform::builder::Builder;
use rir_transform::dead::{erase_dead_phis, erase_if_dead, erase_if_dead_phi};
use rir_transform::pass::{Env, Kind, Pass, PassResult};
use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::LoopEditor;

pub const PASS: Pass = Pass {
    kind: Kind::Loop,
    options: &["indvars-widen-indvars", "indvars-predicate-loops", "disable-lftr", "scev-cheap-expansion-budget="],
    ..Pass::new("indvars", "Simplifies and widens induction variables, and computes exits from trip counts", run)
};

/// The work on one loop.
struct Indvars<'w, 'a> {
    ctx: &'a Context,
    f: &'w mut Function,
    se: &'w Evolution<'a>,
    loops: &'a Loops,
    dom: &'a DomTree,
    history: &'w mut History<'a>,
    own: Loop,
    header: Block,
    preheader: Block,
    latch: Block,
    /// What an expression may cost that is computed to save work in the loop.
    budget: u32,
    /// What has been made for an expression before an instruction.
    expansions: FxHashMap<(Expr<'a>, Inst), Value>,
    /// What to delete at the end, if nothing uses it then.
    maybe_dead: Vec<Value>,
}

/// How the function has come to differ from the copy.
#[derive(Default)]
struct History<'a> {
    /// The expression of each new instruction that has one, and the other way round.
    expressions: FxHashMap<Inst, Expr<'a>>,
    instructions: FxHashMap<Expr<'a>, Vec<Inst>>,
    replacements: FxHashMap<Value, Value>,
}

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let (ctx, is_on) = (env.ctx, |name, default| env.options.switch(name).unwrap_or(default));
    let budget = env.options.number("scev-cheap-expansion-budget").map_or(4, |it| it.clamp(0, 1000) as u32);
    let mut editor = LoopEditor::canonical(f, env)?;
    let order = editor.innermost_first();
    if order.is_empty() {
        return Ok(());
    }
    let (before, loops, dom, arena) = (editor.f.clone(), editor.loops.clone(), DomTree::new(editor.f), Arena::new());
    let limits = Limits::for_transformation(|name| env.options.number(name));
    let se = Evolution::new(Query::new(ctx, &before), &dom, &loops, &arena, limits);
    let mut history = History::default();
    for own in order {
        env.cancel.check()?;
        let (f, header) = (&mut *editor.f, loops.header(own));
        let ends = loops.preheader(f, own).zip(loops.latch(f, own)).filter(|_| loops.is_simplified(f, own));
        let Some((preheader, latch)) = ends else { continue };
        let (se, loops, dom, history, (expansions, maybe_dead)) = (&se, &loops, &dom, &mut history, Default::default());
        let mut pass =
            Indvars { ctx, f, se, loops, dom, history, own, header, preheader, latch, budget, expansions, maybe_dead };
        pass.simplify_and_widen(is_on("indvars-widen-indvars", true));
        pass.rewrite_exit_values();
        pass.merge_congruent_variables();
        pass.narrow_exit_tests();
        pass.decide_exits();
        if is_on("indvars-predicate-loops", true) {
            pass.predicate_exits();
        }
        if !is_on("disable-lftr", false) {
            pass.replace_exit_tests();
        }
        pass.delete_dead();
        pass.sink_unused_invariants();
        pass.rewrite_first_iteration_values();
        erase_dead_phis(ctx, pass.f, header);
    }
    Ok(editor.close_all()?)
}

impl<'a> Indvars<'_, 'a> {
    fn simplify_and_widen(&mut self, may_widen: bool) {
        let mut phis = phi_list(self.f, self.header).into_vec();
        while !phis.is_empty() {
            let wishes: Vec<_> =
                phis.into_iter().rev().filter_map(|phi| Some((phi, self.simplify_users(phi)?))).collect();
            phis = wishes
                .into_iter()
                .rev()
                .filter(|_| may_widen)
                .filter_map(|(phi, wish)| self.widen(phi, wish))
                .collect();
        }
    }

    fn delete_dead(&mut self) {
        while let Some(value) = self.maybe_dead.pop() {
            match value.as_inst().filter(|&inst| self.f.is_placed(inst)) {
                Some(phi) if self.f.op(phi) == Op::Phi => erase_if_dead_phi(self.ctx, self.f, phi),
                _ => erase_if_dead(self.ctx, self.f, value),
            };
        }
    }

    fn query(&self) -> Query<'_> {
        Query::new(self.ctx, self.f).with_dom(self.dom)
    }

    fn before(&mut self, inst: Inst) -> Builder<'_> {
        Builder::before(self.ctx, self.f, inst)
    }

    /// The last instruction before the loop.
    fn entry(&self) -> Inst {
        self.f.terminator(self.preheader)
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.f, self.own, value)
    }

    fn loop_of(&self, inst: Inst) -> Option<Loop> {
        self.loops.loop_of(self.f.block_of(inst))
    }

    /// What a phi of the header gets for the next iteration.
    fn next_value(&self, phi: Inst) -> Option<Inst> {
        self.f.incoming_value(phi, self.latch)?.as_inst()
    }

    /// Whether the copy has it too.
    fn is_old(&self, inst: Inst) -> bool {
        inst.index() < self.se.f.inst_capacity()
    }

    fn expr(&self, value: impl Into<Value>) -> Option<Expr<'a>> {
        match value.into() {
            Value::Inst(inst) if !self.is_old(inst) => self.history.expressions.get(&inst).copied(),
            value => self.se.try_of(value),
        }
    }

    /// The expression of a value as `user` sees it, after the loops that have ended by then.
    fn expr_at(&self, value: Value, user: Inst) -> Option<Expr<'a>> {
        Some(self.se.at_scope(self.expr(value)?, self.loop_of(user)))
    }

    fn is_recurrence(&self, expr: Expr<'a>) -> bool {
        expr.own_loop() == Some(self.own)
    }

    fn combine(&self, op: BinOp, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
        match op {
            BinOp::Shl => {
                let amount = b.constant()?.limited(a.width);
                (amount < a.width).then(|| self.se.mul(a, self.se.constant(rir_ir::ApInt::one_bit(a.width, amount))))
            }
            _ => self.se.binary(op, a, b),
        }
    }

    /// Enters a value that may be a new instruction, with its expression.
    fn note(&mut self, value: Value, expr: Option<Expr<'a>>) -> Value {
        if let Some((inst, expr)) = value.as_inst().filter(|&inst| !self.is_old(inst)).zip(expr)
            && self.history.expressions.insert(inst, expr).is_none()
        {
            self.history.instructions.entry(expr).or_default().push(inst);
        }
        value
    }

    /// Truncates or extends an integer before `place`.
    fn resize(&mut self, value: Value, width: u32, signed: bool, flags: Flags, place: Inst) -> Value {
        let (expr, ty) = (self.expr(value).map(|expr| self.se.extend(expr, width, signed)), self.ctx.int_type(width));
        let resized = self.before(place).flags(flags).resize(value, ty, signed);
        self.note(resized, expr)
    }

    /// [`Self::resize`], outside of as many loops as the value allows.
    fn extend_early(&mut self, value: Value, width: u32, signed: bool, place: Inst) -> Value {
        self.resize(value, width, signed, Flags::empty(), self.hoisted(place, &[value]))
    }

    fn replace(&mut self, old: Inst, new: Value) {
        if new != old.into() {
            self.note(new, self.expr(old));
            self.f.replace_all_uses(old, new);
            self.history.replacements.insert(old.into(), new);
            self.maybe_dead.push(old.into());
        }
    }

    fn as_extension(&self, inst: Inst) -> Option<bool> {
        match self.f.op(inst) {
            Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)) if !self.ctx.is_vector(self.f.ty(inst)) => {
                Some(op == CastOp::SExt)
            }
            _ => None,
        }
    }

    /// The flags that can be proved of an addition, a subtraction or a multiplication.
    fn provable_flags(&self, inst: Inst) -> Flags {
        let (Op::Bin(op), &[a, b]) = (self.f.op(inst), self.f.operands(inst)) else { return Flags::empty() };
        let Some((a, b)) = self.expr(a).zip(self.expr(b)) else { return Flags::empty() };
        let holds = |&(flag, signed): &(Flags, bool)| {
            self.f.flags(inst).contains(flag) || self.se.never_overflows(op, signed, a, b, Some(self.f.block_of(inst)))
        };
        [(Flags::NUW, false), (Flags::NSW, true)].into_iter().filter(holds).map(|(flag, _)| flag).collect()
    }

    /// For an instruction that gets users which did not rely on its flags.
    fn keep_provable_flags(&mut self, inst: Inst) {
        self.f.set_flags(inst, Flags::empty());
        self.f.set_flags(inst, self.provable_flags(inst));
    }

    /// Makes the step of a variable come before `place`, moving it up if need be.
    fn step_before(&mut self, step: Inst, place: Inst) -> Option<()> {
        if !self.dom.value_dominates(self.f, step.into(), place) {
            let is_above = self.dom.dominates(self.f.block_of(place), self.f.block_of(step))
                && self.loop_of(place) == self.loop_of(step);
            let is_simple =
                matches!(self.f.op(step), Op::Bin(BinOp::Add | BinOp::Sub) | Op::Gep(_)) && self.f.op(place) != Op::Phi;
            let is_ready =
                self.f.operands(step).iter().all(|&operand| self.dom.value_dominates(self.f, operand, place));
            (is_above && is_simple && is_ready).then(|| self.f.place(step, rir_ir::Position::Before(place)))?;
        }
        Some(())
    }
}
