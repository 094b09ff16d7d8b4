//! Facts about the variables of a loop that hold in every iteration.
//!
//! Likely ones are guessed from how each counter moves and what it is compared with. Those that hold on entry are
//! assumed. Any that an iteration does not keep is dropped, until the rest keep each other (the Houdini algorithm).

use rir_ir::{Block, IntPred};

use super::plan::{Mark, Plan};
use super::variables::{Slot, Variable, step};
use crate::semantics::{Lane, Machine, Result, Scalar, Side, World};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Op, Term};

/// How many of the terms that a counter is compared with are tried as bounds.
const MAX_BOUNDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    NotPoison,
    NotUndef,
    NotNegative,
    NotNull,
    /// It is the extension of its low bits.
    Fits {
        width: u32,
        signed: bool,
    },
    /// So many of its low bits stay as they start.
    KeepsLowBits(u32),
    /// It compares so with its start, or with the bound at this position.
    Compares(IntPred, Option<usize>),
}

impl Property {
    /// Every variable is given the plainer ones, so the solver is asked about those only for counters.
    fn effort(self, is_counter: bool) -> Effort {
        match self {
            Self::NotUndef | Self::NotNull => Effort::Glance,
            Self::NotPoison if !is_counter => Effort::Glance,
            _ => Effort::Guess,
        }
    }

    /// The one that it says more than.
    fn weaker(self) -> Option<Self> {
        use IntPred::*;
        let Self::Compares(strict, bound) = self else { return None };
        let pred = [(Slt, Sle), (Ult, Ule), (Sgt, Sge), (Ugt, Uge)].into_iter().find(|&(own, _)| own == strict)?.1;
        Some(Self::Compares(pred, bound))
    }
}

/// One arbitrary iteration of a loop.
pub struct Iteration<'a> {
    pub variables: &'a [Variable],
    /// The terms from this one on may differ between iterations.
    pub first_term: usize,
    /// When another follows.
    pub back: Term,
    /// Whether the target does several iterations at a time. A run is dear then, so only counters get guesses.
    pub has_strides: bool,
}

pub type Guess = (Slot, Property);

/// The guesses that were assumed for a loop, each with the condition under which an iteration breaks it.
pub struct Invariants {
    headers: [Block; 2],
    assumed: Vec<(Guess, Term, Effort)>,
}

/// The terms from before the loop that the way back compares with something computed from the variable.
fn bounds(w: &mut World, first_term: usize, back: Term, variable: &Variable) -> Vec<Term> {
    let (t, mut found) = (w.t, Vec::new());
    // A counter that keeps pace with another is computed from that one.
    let counter = w.lemmas.support(variable.head.bits).last().copied().unwrap_or(variable.head.bits);
    for atom in t.atoms(back).into_iter().rev().filter(|atom| atom.index() >= first_term) {
        let (Op::Ult | Op::Slt | Op::Eq, [a, b, _]) = t.view(atom) else { continue };
        for (own, bound) in [(a, b), (b, a)] {
            let is_fixed = w.lemmas.support(bound).iter().all(|symbol| symbol.index() < first_term);
            if is_fixed && w.lemmas.support(own).contains(&counter) {
                found.extend([false, true].map(|signed| t.extend(signed, bound, variable.scalar.width())));
            }
        }
    }
    found.dedup();
    found.truncate(2 * MAX_BOUNDS);
    found
}

/// The condition under which a value lacks a property.
fn lacks(w: &mut World, property: Property, lane: Lane, start: Lane, bounds: &[Term]) -> Term {
    let t = w.t;
    let wrong = match property {
        Property::NotPoison => return lane.poison,
        Property::NotUndef => return w.varies(lane),
        Property::NotNegative => t.sign(lane.bits),
        Property::NotNull => w.is_null(Side::Target, lane),
        Property::Fits { width, signed } => t.loses_bits(signed, lane.bits, width),
        Property::KeepsLowBits(count) => t.ne(t.trunc(lane.bits, count), t.trunc(start.bits, count)),
        Property::Compares(pred, bound) => {
            t.not(t.compare(pred, lane.bits, bound.map_or(start.bits, |position| bounds[position])))
        }
    };
    t.and_not(wrong, lane.poison)
}

impl Invariants {
    /// `m` is at the entry of the source's loop. Where the target has one too, the facts are about its variables, and
    /// `narrower` gives the widths of the source's that are tied to one.
    pub fn assume(
        m: &mut Machine,
        plan: &Plan,
        headers: [Block; 2],
        iteration: &Iteration,
        narrower: impl Fn(&Variable) -> Vec<u32>,
    ) -> Result<Self> {
        let (t, guard, mut assumed) = (m.t, m.state.guard, Vec::<(Guess, Term, Term, Effort)>::new());
        for variable in
            iteration.variables.iter().filter(|variable| plan.guesses_invariants && variable.head != variable.entry)
        {
            if iteration.has_strides && step(t, variable).is_none() {
                continue;
            }
            let mut properties = vec![Property::NotPoison, Property::NotUndef];
            properties.extend(match variable.scalar {
                Scalar::Int(2..) => Some(Property::NotNegative),
                Scalar::Ptr { .. } => Some(Property::NotNull),
                _ => None,
            });
            for width in narrower(variable).into_iter().filter(|&width| width < variable.scalar.width()) {
                properties.extend([true, false].map(|signed| Property::Fits { width, signed }));
            }
            let (mut limits, mut implied, step) = (Vec::new(), Vec::new(), step(t, variable));
            if let Some(step) = step.filter(|_| iteration.back != FALSE) {
                use IntPred::*;
                limits = bounds(m.w, iteration.first_term, iteration.back, variable);
                let (from_start, to_bound) =
                    if step > 0 { ([Sge, Uge], [Slt, Ult, Sle, Ule]) } else { ([Sle, Ule], [Sgt, Ugt, Sge, Uge]) };
                let kept = step.trailing_zeros();
                properties
                    .extend((1..t.width(variable.head.bits)).contains(&kept).then_some(Property::KeepsLowBits(kept)));
                properties.extend(from_start.map(|pred| Property::Compares(pred, None)));
                properties.extend(
                    (0..limits.len())
                        .flat_map(|position| to_bound.map(|pred| Property::Compares(pred, Some(position)))),
                );
            }
            // A bound that may be undef is not one bound.
            let is_steady = |bound: Term| t.varies(bound);
            for property in properties.into_iter().filter(|&property| {
                !plan.has((Side::Source, headers[0]), Mark::Fails(headers[1], (variable.slot, property)))
            }) {
                if implied.contains(&property) {
                    continue;
                }
                let [at_entry, at_head, at_next] = [variable.entry, variable.head, variable.next]
                    .map(|lane| lacks(m.w, property, lane, variable.entry, &limits));
                let bound = match property {
                    Property::Compares(_, Some(position)) => limits[position],
                    Property::Compares(_, None) | Property::KeepsLowBits(_) => variable.entry.bits,
                    _ => FALSE,
                };
                let is_sound =
                    variable.head.draws == FALSE || m.w.lemmas.never(guard, is_steady(bound), Effort::Glance)?;
                let effort = property.effort(step.is_some());
                if at_head != FALSE && is_sound && m.w.lemmas.never(guard, at_entry, effort)? {
                    // The solver finds a fact more easily if it has no "unless poison".
                    let is_clean = assumed.iter().any(|&(guess, ..)| guess == (variable.slot, Property::NotPoison));
                    let head = Lane { poison: if is_clean { FALSE } else { variable.head.poison }, ..variable.head };
                    let at_head = lacks(m.w, property, head, variable.entry, &limits);
                    assumed.push(((variable.slot, property), at_head, at_next, effort));
                    implied.extend(property.weaker());
                }
            }
        }
        assumed.iter().for_each(|&(_, at_head, ..)| m.w.lemmas.rule_out(guard, at_head));
        Ok(Self {
            headers,
            assumed: assumed.into_iter().map(|(guess, _, at_next, effort)| (guess, at_next, effort)).collect(),
        })
    }

    /// `m` is on the way back.
    pub fn check(&self, m: &mut Machine, plan: &mut Plan) -> Result<()> {
        for &(guess, is_broken, effort) in &self.assumed {
            if !m.w.lemmas.never(m.state.guard, is_broken, effort)? {
                plan.revise((Side::Source, self.headers[0]), Mark::Fails(self.headers[1], guess));
            }
        }
        Ok(())
    }
}

/// Whether a loop cannot go round for ever: some counter moves one way and never wraps, or takes every value in turn
/// and one of them ends the loop.
pub fn counts_to_an_end(m: &mut Machine, variables: &[Variable], [head, back]: [Term; 2]) -> Result<bool> {
    let t = m.t;
    for variable in variables.iter().filter(|variable| variable.head.draws == FALSE) {
        let (Some(step), Variable { head: now, next, .. }) = (step(t, variable).filter(|&step| step != 0), *variable)
        else {
            continue;
        };
        if !m.w.lemmas.never(back, now.poison, Effort::Guess)? {
            continue;
        }
        let (lower, upper) = if step > 0 { (now.bits, next.bits) } else { (next.bits, now.bits) };
        let mut endings: Vec<Term> =
            [true, false].map(|signed| t.and_not(t.not(t.less(signed, lower, upper)), next.poison)).into();
        if step % 2 != 0 && t.and(head, back) != FALSE {
            let limits = bounds(m.w, now.bits.index(), back, variable);
            endings.extend(limits.into_iter().flat_map(|bound| [now.bits, next.bits].map(|own| t.eq(own, bound))));
        }
        for ending in endings {
            if m.w.lemmas.never(back, ending, Effort::Guess)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
