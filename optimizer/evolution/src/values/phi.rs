//! Phis: recurrences in the header of a loop, and selects elsewhere.

use rir_analysis::pattern::{Matcher, other};
use rir_ir::{BinOp, Block, Flags, Inst, Loop, Op, Value};
use rustc_hash::FxHashSet;

use crate::Evolution;
use crate::expr::Kind;
use crate::expr::{Expr, NoWrap, Rewrite, map, others};
use crate::flow::unique;

/// A phi in the header of a loop, with the value that it gets on entry and on the back edge.
#[derive(Clone, Copy)]
struct Induction {
    phi: Value,
    of: Loop,
    start: Value,
    next: Value,
}

impl<'a> Evolution<'a> {
    pub(super) fn build_phi(&self, phi: Inst) -> Option<Expr<'a>> {
        let induction = self.headed_loop(phi).and_then(|of| {
            Some(Induction {
                phi: phi.into(),
                of,
                start: self.input(phi, of, false)?,
                next: self.input(phi, of, true)?,
            })
        });
        induction
            .and_then(|induction| self.simple_recurrence(induction).or_else(|| self.solve_recurrence(induction)))
            .or_else(|| self.common_input(phi))
            .or_else(|| self.phi_as_select(phi))
    }

    /// `next = phi + step`, with a step from outside the loop.
    fn simple_recurrence(&self, induction: Induction) -> Option<Expr<'a>> {
        let sum = self.as_arithmetic(induction.next).filter(|sum| sum.op == BinOp::Add)?;
        let step = other((sum.left, sum.right), induction.phi).filter(|&step| !self.is_inside(step, induction.of))?;
        Some(self.establish(induction, self.of(step), sum.flags))
    }

    /// Expresses the next value in terms of the phi itself, and looks at how it depends on that.
    fn solve_recurrence(&self, induction: Induction) -> Option<Expr<'a>> {
        let Induction { phi, of, .. } = induction;
        let symbol = self.bind(phi, self.unknown(phi));
        let next = self.of(induction.next);
        let step = next.operands_if(Kind::Add).and_then(|terms| others(terms, symbol)).and_then(|rest| {
            let step = self.sum(&map(&rest, |term| self.on_back_edge(term, of)), NoWrap::NONE);
            (self.is_invariant(step, of) || step.own_loop() == Some(of)).then_some(step)
        });
        let lagging = if step.is_none() { self.one_behind(next, induction) } else { None };
        self.values.remove(&phi);
        if step.is_some() || lagging.is_some() {
            self.forget(vec![symbol]);
        }
        lagging.or_else(|| step.map(|step| self.establish(induction, step, self.flags_of_increment(induction, step))))
    }

    fn flags_of_increment(&self, Induction { phi, next, .. }: Induction, step: Expr<'a>) -> NoWrap {
        if let Some(sum) = self.as_arithmetic(next) {
            return sum.flags.when(sum.op == BinOp::Add && sum.left == phi);
        }
        let is_offset = |&inst: &Inst| matches!(self.f.op(inst), Op::Gep(_)) && self.f.operand(inst, 0) == phi;
        let flags = next.as_inst().filter(is_offset).map_or(Flags::empty(), |inst| self.f.flags(inst));
        let moves_up = flags.contains(Flags::NUW) || flags.contains(Flags::NUSW) && self.is_non_negative(step);
        NoWrap::SELF.when(!flags.is_empty()) | NoWrap::UNSIGNED.when(moves_up)
    }

    /// Whether the flags of a step hold for all values that are its recurrence. Another variable may be that too, and go
    /// on wrapping while this one is poison.
    fn are_flags_shared(&self, Induction { phi, of, next, .. }: Induction) -> bool {
        let (f, header) = (self.f, self.loops.header(of));
        let is_before_latch =
            |user: Inst| self.shape(of).latch.is_some_and(|latch| self.dom.dominates(f.block_of(user), latch));
        self.limits.takes_liberties
            || f.phis(header).all(|other| phi == other.into() || !self.is_analysable(other.into()))
            || self.poison_is_noticed(next, of, is_before_latch)
            || self.poison_is_noticed(phi, of, |user| f.block_of(user) == header)
    }

    fn establish(&self, induction: Induction, step: Expr<'a>, flags: NoWrap) -> Expr<'a> {
        let Induction { phi, of, start, next } = induction;
        let (start, flags) = (self.of(start), flags.when(flags.is_empty() || self.are_flags_shared(induction)));
        let expr = self.recurrence(&[start, step], of, flags);
        self.bind(phi, expr);
        if let Some(affine) = expr.affine() {
            self.prove_by_ranges(affine);
        }
        // The flags hold for the next value too, if even its last overflow would be undefined behaviour.
        if self.is_invariant(step, of) && !flags.is_empty() && self.is_never_poison_in(next, of, flags) {
            self.recurrence(&[self.add(start, step), step], of, flags);
        }
        expr
    }

    /// Whether poison in a value would reach an instruction that needs it before the loop's only exit.
    fn is_never_poison_in(&self, value: Value, of: Loop, flags: NoWrap) -> bool {
        let shape = self.shape(of);
        if !self.trusted(value, flags).is_empty() {
            return true;
        }
        let (&[exiting], true) = (&shape.exiting[..], shape.exits_normally) else { return false };
        self.poison_is_noticed(value, of, |user| self.dom.dominates(self.f.block_of(user), exiting))
    }

    /// Whether poison in a value would spread through the loop to an instruction that needs it and that `counts`.
    fn poison_is_noticed(&self, value: Value, of: Loop, counts: impl Fn(Inst) -> bool) -> bool {
        let f = self.f;
        let (mut poisoned, mut work) = (FxHashSet::default(), vec![value]);
        while let Some(poison) = work.pop().filter(|_| self.spend()) {
            for slot in f.uses(poison) {
                let user = f.user(slot);
                if self.q.requires_defined(user, poison, true) && counts(user) {
                    return true;
                }
                let spreads =
                    self.q.propagates_poison(user, f.operand_index(slot)) || matches!(f.op(user), Op::ExtractValue(_));
                if spreads && self.is_inside(user.into(), of) && poisoned.insert(user) {
                    work.push(user.into());
                }
            }
        }
        false
    }

    /// Puts in the value that the condition of the latch has when the loop goes on.
    fn on_back_edge(&self, expr: Expr<'a>, of: Loop) -> Expr<'a> {
        let fact = self.shape(of).latch.and_then(|latch| self.edge_fact(latch, self.loops.header(of)));
        let Some((condition, truth)) = fact else { return expr };
        let rule = |part: Expr<'a>| match part.unknown().filter(|&value| self.is_inside(value, of)) {
            Some(value) if value == condition => Rewrite::To(self.number(1, truth.into())),
            Some(value) => match self.q.as_select(value) {
                Some((tested, yes, no)) if tested == condition => Rewrite::To(self.of(if truth { yes } else { no })),
                _ => Rewrite::To(part),
            },
            None => Rewrite::Operands(NoWrap::NONE),
        };
        self.rewrite(expr, &rule).unwrap_or(expr)
    }

    /// In `i = 0; for (j = 1; ..; j++) i = j`, `i` is `j` one iteration earlier, and that fits its start.
    fn one_behind(&self, next: Expr<'a>, Induction { of, start, .. }: Induction) -> Option<Expr<'a>> {
        let earlier = self.rewrite(next, &|part| match part.affine_in(of) {
            Some(affine) => Rewrite::To(self.sub(part, affine.step)),
            None if part.own_loop().is_some() || part.unknown().is_some_and(|value| self.is_inside(value, of)) => {
                Rewrite::Fail
            }
            None => Rewrite::Operands(NoWrap::NONE),
        })?;
        let first = self.on_entry(earlier, of)?;
        (first == self.of(start) && !self.may_divide_by_zero(earlier) && self.poison_spreads(earlier, first))
            .then_some(earlier)
    }

    /// The value in the first iteration, if it varies only through recurrences.
    pub fn on_entry(&self, expr: Expr<'a>, of: Loop) -> Option<Expr<'a>> {
        self.rewrite_recurrences(expr, of, &|recurrence| recurrence.operands[0])
    }

    pub fn rewrite_recurrences(
        &self,
        expr: Expr<'a>,
        of: Loop,
        replace: &dyn Fn(Expr<'a>) -> Expr<'a>,
    ) -> Option<Expr<'a>> {
        self.rewrite(expr, &|part| match part.kind {
            Kind::Recurrence(own) => Rewrite::To(if own == of { replace(part) } else { part }),
            Kind::Unknown(value) if self.is_inside(value, of) => Rewrite::Fail,
            _ => Rewrite::Operands(NoWrap::NONE),
        })
    }

    /// The expression of all the inputs, if they are one value or the same operation.
    fn common_input(&self, phi: Inst) -> Option<Expr<'a>> {
        let f = self.f;
        let inputs = || f.operands(phi).iter().copied().filter(|&input| input != phi.into());
        if let Some(only) = unique(inputs().filter(|&input| !self.q.is_poison(input))) {
            let is_everywhere =
                !inputs().any(|input| self.q.is_poison(input)) || self.dom.value_dominates(f, only, phi);
            return is_everywhere.then(|| self.of(only));
        }
        unique(inputs().map(|input| self.q.as_any_binary(input)))??;
        let is_carried = |(_, from): (Value, Block)| self.dom.dominates(f.block_of(phi), from);
        if f.incoming(phi).any(is_carried) { None } else { unique(inputs().map(|input| self.of(input))) }
    }

    /// A phi that joins the two sides of one branch.
    fn phi_as_select(&self, phi: Inst) -> Option<Expr<'a>> {
        let (f, block) = (self.f, self.f.block_of(phi));
        let fork = self.dom.idom(block).filter(|_| f.operands(phi).len() == 2)?;
        let branch = f.terminator(fork);
        let (Op::CondBr, &[condition, Value::Block(yes), Value::Block(no)]) = (f.op(branch), f.operands(branch)) else {
            return None;
        };
        let input_behind = |side: Block| {
            let comes_through = |from| (from, block) == (fork, side) || self.dom.edge_dominates(f, (fork, side), from);
            let (value, _) = f.incoming(phi).find(|&(_, from)| self.dom.is_reachable(from) && comes_through(from))?;
            Some(value)
        };
        let is_carried = f.phi_blocks(phi).iter().any(|&from| self.dom.dominates(block, from));
        let arms = [input_behind(yes)?, input_behind(no).filter(|_| yes != no && !is_carried)?];
        let are_available = arms.iter().all(|&arm| self.is_defined_before(self.of(arm), block));
        are_available.then(|| self.build_select(condition, arms[0], arms[1]))?
    }
}
