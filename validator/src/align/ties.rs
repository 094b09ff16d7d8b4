//! How each variable of a loop of the source goes with those of the target.
//!
//! A tie is first guessed from how the variables start. One that an iteration does not keep is replaced by the next
//! likeliest, going by how they move, and at last by none.

use rir_ir::{BinOp, Block, Intrinsic, Op, Value};

use super::induct::Inductor;
use super::judge::allows;
use super::lead::Lead;
use super::plan::{Fold, Mark, Plan, Tie};
use super::trail::overlapping;
use super::variables::{Frame, Part, Variable, step};
use crate::semantics::{Lane, Machine, Result, Scalar};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Terms};

/// The value that a tie gives a variable of the source, at the time for which `at` gives those of the target.
pub fn tied_value(t: &Terms, lead: &Lead, tie: Tie, own: &Variable, at: impl Fn(&Variable) -> Lane) -> Option<Lane> {
    let other = partner(lead, tie)?;
    let (start, now) = (other.entry, at(other));
    Some(match tie {
        Tie::Linear(_, factor) => {
            let width = own.scalar.width();
            let is_signed = own.entry.bits == t.sext(start.bits, width) || own.entry.bits != t.zext(start.bits, width);
            let moved = t.sub(t.extend(is_signed, now.bits, width), t.extend(is_signed, start.bits, width));
            Lane {
                bits: t.add(own.entry.bits, t.mul(moved, t.signed_int(width, factor))),
                poison: t.or(now.poison, own.entry.poison),
                draws: t.or(own.entry.draws, now.draws),
                ..own.entry
            }
        }
        Tie::Folded(first, count, fold) => {
            let group = lead.variables.iter().skip_while(|variable| variable.slot != first).take(count as usize);
            let lanes: Vec<Lane> = group.map(at).collect();
            // The target draws on an undef value anew for each lane, which these terms do not show.
            overlapping(t, &lanes).is_empty().then_some(())?;
            lanes.into_iter().reduce(|a, b| Lane {
                draws: t.or(a.draws, b.draws),
                ..Lane::new(fold.apply(t, a.bits, b.bits), t.or(a.poison, b.poison))
            })?
        }
        Tie::Same(_) | Tie::None => now,
    })
}

/// The ties that a variable may have if it is a sum, or the like, that the target keeps in the lanes of vectors.
fn reductions(m: &Machine, lead: &Lead, own: &Variable, stride: u32) -> Vec<Tie> {
    let (f, Part::Value(phi)) = (m.f(), own.slot.0) else { return Vec::new() };
    let fold = f.users(Value::Inst(phi)).find_map(|user| match (f.op(user), f.intrinsic(m.ctx(), user)) {
        (Op::Bin(BinOp::Add | BinOp::Sub), _) => Some(Fold::Sum),
        (Op::Bin(BinOp::Mul), _) => Some(Fold::Product),
        (Op::Bin(BinOp::And), _) => Some(Fold::And),
        (Op::Bin(BinOp::Or), _) => Some(Fold::Or),
        (Op::Bin(BinOp::Xor), _) => Some(Fold::Xor),
        (_, Some(name @ (Intrinsic::SMin | Intrinsic::UMin))) => Some(Fold::Least { signed: name == Intrinsic::SMin }),
        (_, Some(name @ (Intrinsic::SMax | Intrinsic::UMax))) => {
            Some(Fold::Greatest { signed: name == Intrinsic::SMax })
        }
        _ => None,
    });
    let Some(fold) = fold.filter(|_| stride > 1 && matches!(own.scalar, Scalar::Int(_))) else { return Vec::new() };
    let is_part = |other: &Variable| other.scalar == own.scalar && step(m.t, other).is_none();
    let groups =
        lead.variables.windows(stride as usize).filter(|group| group[0].slot.1 == 0 && group.iter().all(is_part));
    groups.map(|group| Tie::Folded(group[0].slot, stride, fold)).collect()
}

impl Inductor<'_> {
    /// A tie for each variable. Those that are left over on both sides likely stand for each other in another form.
    pub(super) fn ties(
        &mut self,
        m: &mut Machine,
        header: Block,
        lead: &Lead,
        variables: &[Variable],
    ) -> Result<Vec<Tie>> {
        let ties = variables.iter().enumerate().map(|(position, own)| self.tie(m, header, lead, own, position));
        let mut ties: Vec<Tie> = ties.collect::<Result<_>>()?;
        for (position, own) in variables.iter().enumerate().filter(|(_, own)| matches!(own.slot.0, Part::Value(_))) {
            if ties[position] != Tie::None || self.plan.ties.contains_key(&(header, lead.header, own.slot)) {
                continue;
            }
            let is_free = |other: &&Variable| {
                ties.iter().all(|&tie| partner(lead, tie).is_none_or(|tied| tied.head != other.head))
            };
            let is_number = |variable: &Variable| !matches!(variable.scalar, Scalar::Float(_) | Scalar::Int(1));
            let free = lead.variables.iter().filter(is_free).find(|other| is_number(own) && is_number(other));
            if let Some(tie) = free.map(|other| Tie::Linear(other.slot, 1))
                && holds_on_entry(m, lead, own, tie)?
            {
                ties[position] = tie;
            }
        }
        Ok(ties)
    }

    /// The tie that the plan has for a variable, or else the likeliest, provided that it holds on entry.
    fn tie(&mut self, m: &mut Machine, header: Block, lead: &Lead, own: &Variable, position: usize) -> Result<Tie> {
        let (t, guard) = (m.t, m.state.guard);
        if let Some(&tie) = self.plan.ties.get(&(header, lead.header, own.slot)) {
            return Ok(if holds_on_entry(m, lead, own, tie)? { tie } else { Tie::None });
        }
        for tie in reductions(m, lead, own, self.shape.stride(lead.header)) {
            let is_taken =
                self.plan.ties.iter().any(|(key, &other)| (key.0, key.1, other) == (header, lead.header, tie));
            if !is_taken && holds_on_entry(m, lead, own, tie)? {
                self.plan.ties.insert((header, lead.header, own.slot), tie);
                return Ok(tie);
            }
        }
        let mut others: Vec<(usize, &Variable)> =
            lead.variables.iter().enumerate().filter(|(_, other)| other.scalar == own.scalar).collect();
        let is_undef = t.is_undef_part(own.entry.bits);
        let is_same = |other: &Variable| {
            if is_undef {
                t.is_undef_part(other.entry.bits)
            } else {
                (other.entry.bits, other.entry.object) == (own.entry.bits, own.entry.object)
            }
        };
        let is_in_place = |index: usize| index == position && !self.plan.merges_variables;
        others.retain(|&(index, other)| {
            is_same(other)
                || is_in_place(index)
                || !is_undef
                    && !t.is_const(own.entry.bits)
                    && m.w.lemmas.signature(other.entry.bits) == m.w.lemmas.signature(own.entry.bits)
                || !is_undef && t.view(own.entry.bits).0 == crate::smt::term::Op::Ite
        });
        others.sort_by_key(|&(index, other)| {
            (!is_in_place(index), !is_same(other), other.entry.poison != own.entry.poison, index.abs_diff(position))
        });
        for (rank, (_, other)) in others.into_iter().enumerate() {
            if allows(m.w, guard, own.entry, other.entry, if rank < 2 { Effort::Guess } else { Effort::Glance })? {
                return Ok(Tie::Same(other.slot));
            }
        }
        Ok(Tie::None)
    }

    /// Revises the plan unless the tie holds after an iteration too, and is the best.
    pub(super) fn check_tie(
        &mut self,
        m: &mut Machine,
        frame: &Frame,
        lead: &Lead,
        own: &Variable,
        tie: Tie,
    ) -> Result<()> {
        let (t, guard, key) = (m.t, m.state.guard, frame.key);
        let is_untried = |plan: &Plan, tie| !plan.has(key, Mark::Tried(lead.header, own.slot, tie));
        let starts_alike = |other: &&Variable| {
            partner(lead, tie).is_some_and(|old| old.head == other.head)
                || t.is_undef_part(own.entry.bits)
                || other.entry.bits == own.entry.bits
        };
        let ends_alike = |other: &&Variable| {
            other.scalar == own.scalar && (other.next.bits, other.next.object) == (own.next.bits, own.next.object)
        };
        let mut better = lead
            .variables
            .iter()
            .filter(starts_alike)
            .find(|other| ends_alike(other) && is_untried(self.plan, Tie::Same(other.slot)))
            .map(|other| Tie::Same(other.slot));
        if let Some(old) = partner(lead, tie) {
            let class = lead
                .variables
                .iter()
                .filter(|other| other.head == old.head && other.slot != old.slot && matches!(tie, Tie::Same(_)));
            let mut options: Vec<(Tie, Lane)> = tied_value(t, lead, tie, own, |other| other.next)
                .map(|next| (tie, next))
                .into_iter()
                .chain(class.map(|other| (Tie::Same(other.slot), other.next)))
                .collect();
            options.sort_by_key(|&(_, next)| {
                (next.bits != own.next.bits, m.w.lemmas.signature(next.bits) != m.w.lemmas.signature(own.next.bits))
            });
            for (option, next) in options {
                if allows(m.w, guard, own.next, next, Effort::Guess)? {
                    // If this is not the one that it was tied to, their class is being split.
                    self.plan.ties.insert((key.1, lead.header, own.slot), option);
                    self.plan.is_revised |= option != tie;
                    return Ok(());
                }
            }
            self.plan.foresee(key, Mark::Tried(lead.header, own.slot, tie));
            better = better.filter(|&better| better != tie);
        } else {
            let is_covered = frame.check_value(m, self.plan, own)?;
            self.has_failed |= !is_covered;
            if own.head != own.entry && (own.next == own.head || own.next.terms()[..4] == own.entry.terms()[..4]) {
                self.plan.revise(key, Mark::Stays(own.slot));
            }
        }
        let step = |variable: &Variable| {
            t.distance(variable.next.bits, variable.head.bits)?
                .to_i64()
                .filter(|&step| step != 0 && !matches!(variable.scalar, Scalar::Float(_)))
        };
        let linear = |other: &Variable| {
            let (own_step, other_step) = (step(own)?, step(other)?);
            (own_step.checked_rem(other_step)? == 0).then(|| Tie::Linear(other.slot, own_step / other_step))
        };
        let mut linear: Vec<Tie> =
            lead.variables.iter().filter_map(linear).filter(|&tie| is_untried(self.plan, tie)).collect();
        linear.sort_by_key(|tie| !matches!(tie, Tie::Linear(_, 1)));
        let is_twin = |other: &&Variable| other.scalar == own.scalar && other.entry.bits == own.entry.bits;
        let twin = lead
            .variables
            .iter()
            .filter(is_twin)
            .map(|other| Tie::Same(other.slot))
            .find(|&tie| is_untried(self.plan, tie));
        let new =
            better.or(linear.first().copied()).or(twin.filter(|_| self.plan.guesses_invariants)).unwrap_or(Tie::None);
        if new != tie {
            self.plan.ties.insert((key.1, lead.header, own.slot), new);
            self.plan.foresee(key, Mark::Tried(lead.header, own.slot, new));
            self.plan.is_revised = true;
            self.plan.has_retied |= matches!(new, Tie::Linear(..));
            self.plan.has_mistied |= matches!(tie, Tie::Same(_));
        }
        Ok(())
    }
}

fn holds_on_entry(m: &mut Machine, lead: &Lead, own: &Variable, tie: Tie) -> Result<bool> {
    let (t, guard) = (m.t, m.state.guard);
    let other = partner(lead, tie).filter(|other| other.scalar == own.scalar || matches!(tie, Tie::Linear(..)));
    let Some((other, value)) = other.zip(tied_value(t, lead, tie, own, |other| other.entry)) else { return Ok(false) };
    // The distance between the two must be one number, and not undef.
    if matches!(tie, Tie::Linear(..))
        && other.head.draws != FALSE
        && let Some(at_zero) = tied_value(t, lead, tie, own, |other| Lane::new(t.zero(other.scalar.width()), FALSE))
        && !m.w.lemmas.never(guard, t.varies(at_zero.bits), Effort::Guess)?
    {
        return Ok(false);
    }
    allows(m.w, guard, own.entry, value, Effort::Guess)
}

pub fn partner(lead: &Lead, tie: Tie) -> Option<&Variable> {
    let (Tie::Same(slot) | Tie::Linear(slot, _) | Tie::Folded(slot, ..)) = tie else { return None };
    lead.variables.iter().find(|variable| variable.slot == slot)
}
