//! Bringing the source into line with the target as it runs.
//!
//! Most of a changed function is as it was, and comes out as the same terms on both sides. Where the source makes a term
//! that the target did not, the target's terms that could be equal to it are tried, and one that is proved so takes its
//! place. What follows is then the same again. So the solver sees each change once, and little else. A proof here may
//! use only the facts of the run so far, and a wrong or missing guess costs no more than the proof of the whole.

use rir_ir::{BinOp, CastOp, Flags, Inst, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::judge::{allows, allows_memory, has_bits_of};
use super::trail::{Trail, drawn_again, overlapping, sorted};
use crate::semantics::{Change, Guide, Lane, Machine, MemoryId, Place, Result, Side, Val, World};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Op, TRUE, Term, hash_of};

/// How many of the target's terms are tried for one of the source's.
const MAX_TRIED: usize = 3;
/// The phis of how many of the target's latest joins are.
const MAX_RECENT: usize = 4;
/// Through how many operations an extension is moved.
const MAX_WIDENED: u32 = 3;
/// How far below the top of a loaded value the choice of a store may lie.
const NEARBY: u32 = 6;

pub struct Follower<'a> {
    trail: &'a Trail,
    /// The terms from this one on were made by the source.
    watermark: usize,
    /// The target's results by [`likeness`], its joins and its branches by their paths; each made when first needed.
    results: Option<FxHashMap<u64, Vec<usize>>>,
    joins: Option<FxHashMap<u64, Vec<usize>>>,
    branches: Option<FxHashMap<u64, Vec<usize>>>,
    conditions: FxHashSet<Term>,
    join_guards: FxHashSet<Term>,
    /// The last memory that the target made.
    last_memory: MemoryId,
    /// The target's joins that the source has left behind, and those with phis that it has come to, in order.
    passed: FxHashSet<usize>,
    recent: Vec<usize>,
    /// What a value has come to on a path, after so many of those.
    used: FxHashMap<(Lane, Term, usize), Lane>,
    /// The target's results that the source has come to as well.
    matched: FxHashSet<Term>,
}

/// A number that equal values likely share. Samples say little of a truth value, so there it goes by the inputs.
fn likeness(w: &mut World, lane: Lane) -> u64 {
    if w.t.width(lane.bits) == 1 { hash_of(w.lemmas.support(lane.bits)) } else { w.lemmas.signature(lane.bits) }
}

fn index_by(keys: impl Iterator<Item = u64>) -> FxHashMap<u64, Vec<usize>> {
    let mut index = FxHashMap::<u64, Vec<usize>>::default();
    keys.enumerate().for_each(|(position, key)| index.entry(key).or_default().push(position));
    index
}

fn same_place(w: &mut World, guard: Term, a: Place, b: Place) -> Result<bool> {
    Ok(w.lemmas.equal(guard, a.object, b.object, Effort::Guess)?
        && w.lemmas.equal(guard, a.offset, b.offset, Effort::Guess)?)
}

/// Whether the target goes straight on into the next iteration, so that it has no counterpart to a branch.
fn is_mid_stride(m: &Machine) -> bool {
    m.at.rest_of_stride.is_some_and(|rest| rest > 0)
}

/// A vector loop loads for all its iterations before it stores for any, having checked that the two are apart. This takes
/// out of a loaded value the stores that it cannot have met.
fn without_missed_stores(m: &mut Machine, mut lane: Lane) -> Result<Lane> {
    while let (Op::Ite, [meets, ..]) = m.t.view(lane.bits)
        && m.w.lemmas.never(m.state.guard, meets, Effort::Guess)?
    {
        lane = Lane::from_terms(lane.terms().map(|term| m.t.given(term, meets, FALSE, NEARBY)));
    }
    Ok(lane)
}

fn is_only_branched_on(m: &Machine, inst: Inst) -> bool {
    m.f().users(inst).all(|user| m.f().op(user) == rir_ir::Op::CondBr)
}

impl<'a> Follower<'a> {
    pub fn new(trail: &'a Trail, w: &mut World) -> Self {
        let (watermark, conditions) =
            (w.t.count(), trail.branches.iter().flat_map(|&(_, condition)| w.t.atoms(condition)).collect());
        w.lemmas.watermark = Some(watermark);
        let (join_guards, last_memory) =
            (trail.joins.iter().map(|(state, _)| state.guard).collect(), w.memory.newest());
        let (results, joins, branches, passed, recent, used, matched) = Default::default();
        Self {
            trail,
            watermark,
            results,
            joins,
            branches,
            conditions,
            join_guards,
            last_memory,
            passed,
            recent,
            used,
            matched,
        }
    }

    fn is_new(&self, lane: Lane) -> bool {
        lane.bits.max(lane.object).index() >= self.watermark
    }

    /// Gives `lane` the bits of `other`, if it can have them.
    fn adopt(&mut self, m: &mut Machine, lane: &mut Lane, other: Lane, effort: Effort) -> Result<bool> {
        // Undef is worth more to the source than any one value.
        let is_equal = m.t.where_undef(lane.bits) == m.t.where_undef(other.bits)
            || m.t.where_undef(other.bits) != FALSE
            || effort == Effort::Glance;
        if !is_equal || !has_bits_of(m.w, m.state.guard, *lane, other, effort)? {
            return Ok(false);
        }
        *lane = Lane { bits: other.bits, object: other.object, draws: other.draws, ..*lane };
        self.matched.insert(other.bits);
        Ok(true)
    }

    fn follow_value(&mut self, m: &mut Machine, lane: &mut Lane) -> Result<()> {
        let (t, trail) = (m.t, self.trail);
        let index =
            self.results.get_or_insert_with(|| index_by(trail.results.iter().map(|&(_, lane)| likeness(m.w, lane))));
        let mut alike: Vec<(Term, Lane)> =
            index.get(&likeness(m.w, *lane)).into_iter().flatten().map(|&position| trail.results[position]).collect();
        alike
            .retain(|&(_, other)| t.width(other.bits) == t.width(lane.bits) && other.is_pointer() == lane.is_pointer());
        m.w.pay(alike.len() as u64 / 2)?;
        alike.sort_by_key(|&(guard, other)| {
            (other.bits != lane.bits, self.matched.contains(&other.bits), guard != m.state.guard)
        });
        let mut tried = Vec::new();
        for (guard, mut other) in alike {
            if t.width(lane.bits) == 1 && m.w.lemmas.signature(other.bits) != m.w.lemmas.signature(lane.bits) {
                other.bits = t.not(other.bits);
            }
            let is_alike = m.w.lemmas.signature(other.bits) == m.w.lemmas.signature(lane.bits)
                && m.w.lemmas.signature(other.object) == m.w.lemmas.signature(lane.object);
            if !is_alike || tried.contains(&(other.bits, other.object)) || !m.w.lemmas.may_meet(guard, m.state.guard) {
                continue;
            }
            tried.push((other.bits, other.object));
            if self.adopt(m, lane, other, Effort::Guess)? || tried.len() == MAX_TRIED {
                break;
            }
        }
        Ok(())
    }

    /// Where the source extends arithmetic that does not wrap, the target may compute in the wide type.
    fn follow_extension(&mut self, m: &mut Machine, lane: &mut Lane) -> Result<()> {
        let Some(inst) = m.at.inst else { return Ok(()) };
        let rir_ir::Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)) = m.f().op(inst) else { return Ok(()) };
        let operand = m.f().operand(inst, 0);
        if operand.as_inst().is_some_and(|inner| m.f().op(inner) == rir_ir::Op::Bin(BinOp::Mul)) {
            let bits = self.widened(m, operand, op == CastOp::SExt, *lane, MAX_WIDENED)?;
            lane.bits = if bits.index() < self.watermark { bits } else { lane.bits };
        }
        Ok(())
    }

    /// Where the range of its operands is known, the target may divide without regard to signs, or not at all.
    fn follow_division(&mut self, m: &mut Machine, lane: &mut Lane) -> Result<()> {
        let (t, (op @ (Op::SDiv | Op::SRem | Op::URem), [a, b, _])) = (m.t, m.t.view(lane.bits)) else { return Ok(()) };
        let negative = if op == Op::URem { FALSE } else { t.or(t.sign(a), t.sign(b)) };
        let unsigned = t.divide(if op == Op::SDiv { Op::UDiv } else { Op::URem }, a, b);
        // Each form, with the condition under which it is wrong.
        let mut forms = vec![(unsigned, negative)];
        if op != Op::SDiv {
            forms.push((t.ite(t.eq(a, b), t.zero(t.width(a)), a), t.or(negative, t.ult(b, a))));
            forms.push((a, t.or(negative, t.ule(b, a))));
        }
        for (bits, is_wrong) in forms.into_iter().filter(|&(bits, _)| bits.index() < self.watermark) {
            if m.w.lemmas.never(t.and_not(m.state.guard, lane.poison), is_wrong, Effort::Guess)? {
                lane.bits = bits;
                break;
            }
        }
        Ok(())
    }

    /// The extension of a value that goes into `whole`, wherever that is not poison.
    fn widened(&mut self, m: &mut Machine, value: Value, signed: bool, whole: Lane, depth: u32) -> Result<Term> {
        let (t, f, own) = (m.t, m.f(), m.unobserved(value)?[0]);
        let mut lane = Lane { bits: t.extend(signed, own.bits, t.width(whole.bits)), poison: whole.poison, ..own };
        if let Some(inst) =
            value.as_inst().filter(|&inst| depth > 0 && m.f().block_of(inst) == f.block_of(m.at.inst.unwrap_or(inst)))
            && let rir_ir::Op::Bin(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul)) = f.op(inst)
            && f.flags(inst).contains(if signed { Flags::NSW } else { Flags::NUW })
        {
            let a = self.widened(m, f.operand(inst, 0), signed, whole, depth - 1)?;
            let b = self.widened(m, f.operand(inst, 1), signed, whole, depth - 1)?;
            return Ok(match op {
                BinOp::Add => t.add(a, b),
                BinOp::Sub => t.sub(a, b),
                _ => t.mul(a, b),
            });
        }
        if self.is_new(lane) && !t.is_const(lane.bits) {
            self.follow_value(m, &mut lane)?;
        }
        // The target's counter may be wider than the source's, and is no result of an instruction.
        if let (true, (Op::Extract(0), [wide, ..])) = (self.is_new(lane), t.view(own.bits))
            && t.width(wide) == t.width(lane.bits)
            && has_bits_of(m.w, m.state.guard, lane, Lane { bits: wide, ..lane }, Effort::Guess)?
        {
            lane.bits = wide;
        }
        Ok(lane.bits)
    }

    /// Whether a change of the target does what one of the source allows.
    fn allows_change(m: &mut Machine, own: &Change, other: &Change) -> Result<bool> {
        let (w, guard) = (&mut *m.w, m.state.guard);
        Ok(match (own, other) {
            (Change::Store(a), Change::Store(b))
                if w.tags.follows_from(b.tag, a.tag) && a.pointer.is_some() == b.pointer.is_some() =>
            {
                let misaligned = if b.align > a.align {
                    w.is_misaligned(Side::Source, w.pointer(a.at.object, a.at.offset), b.align)
                } else {
                    FALSE
                };
                w.t.width(a.data.bits) == w.t.width(b.data.bits)
                    && same_place(w, guard, a.at, b.at)?
                    && allows(w, guard, a.pointer.unwrap_or(a.data), b.pointer.unwrap_or(b.data), Effort::Guess)?
                    && w.lemmas.never(guard, misaligned, Effort::Guess)?
            }
            (&Change::Fill { at, len, byte }, &Change::Fill { at: other, len: length, byte: value }) => {
                same_place(w, guard, at, other)?
                    && w.lemmas.equal(guard, len, length, Effort::Guess)?
                    && allows(w, guard, byte, value, Effort::Guess)?
            }
            (
                &Change::Copy { at, len, from, source },
                &Change::Copy { at: other, len: length, from: origin, source: memory },
            ) => {
                let is_private = source != m.state.memory;
                same_place(w, guard, at, other)?
                    && same_place(w, guard, from, origin)?
                    && w.lemmas.equal(guard, len, length, Effort::Guess)?
                    && (source == memory
                        || is_private && allows_memory(w, guard, &m.state, [source, memory], Effort::Guess)?)
            }
            _ => false,
        })
    }
}

impl Guide for Follower<'_> {
    fn enter(&mut self, m: &mut Machine, is_join: bool, phis: &mut [Val]) -> Result<()> {
        let (t, trail, guard) = (m.t, self.trail, m.state.guard);
        let is_new_state =
            |m: &Machine| m.state.memory > self.last_memory || m.state.last_event.index() >= self.watermark;
        if !is_join && guard.index() < self.watermark && !is_new_state(m) && !self.join_guards.contains(&guard) {
            return Ok(());
        }
        // Where the target has threaded a jump, it has not merged what the source has.
        if is_new_state(m) && !is_join {
            [m.state.last_event, m.state.epoch] =
                [m.state.last_event, m.state.epoch].map(|term| m.w.lemmas.pruned(guard, term));
            while let Some(&(before, Change::Merge { condition, other })) =
                m.w.memory.last_change(m.state.memory).filter(|_| m.state.memory > self.last_memory)
                && let Some(holds) = m.w.lemmas.decides(guard, condition)
            {
                m.state.memory = if holds { other } else { before };
            }
        }
        let index = self
            .joins
            .get_or_insert_with(|| index_by(trail.joins.iter().map(|(state, _)| m.w.lemmas.path_key(state.guard))));
        let mut alike = index.get(&m.w.lemmas.path_key(guard)).cloned().unwrap_or_default();
        m.w.pay(alike.len() as u64)?;
        if let Some(&first) = alike.first().filter(|_| guard.index() >= self.watermark) {
            m.state.take_path_of(&trail.joins[first].0);
        }
        alike.retain(|&join| {
            let same = m.w.lemmas.same_case(m.state.last_event, trail.joins[join].0.last_event);
            !self.passed.contains(&join) && (same == TRUE || same != FALSE && !m.w.lemmas.may_meet(guard, t.not(same)))
        });
        // Of several joins on one path, the first that the source has not passed is the likeliest.
        let exact = alike.iter().position(|&join| trail.joins[join].0.memory == m.state.memory);
        let mut is_in_step = false;
        for &join in alike.iter().skip(exact.unwrap_or(0)).take(MAX_TRIED) {
            let (state, values) = &trail.joins[join];
            (m.state.last_event, m.state.epoch) = (state.last_event, state.epoch);
            if !is_in_step
                && (is_join || m.state.memory > self.last_memory || exact.is_some())
                && self.allows_memory(m, guard, state.memory)?
            {
                m.state.take_path_of(state);
                (m.state.memory, is_in_step) = (state.memory, true);
                self.passed.extend(is_join.then_some(join));
            }
            if !values.is_empty() && !self.recent.contains(&join) {
                self.recent.push(join);
            }
        }
        phis.iter_mut().try_for_each(|lanes| self.operand(m, lanes))
    }

    fn operand(&mut self, m: &mut Machine, lanes: &mut Val) -> Result<()> {
        let (t, guard) = (m.t, m.state.guard);
        let is_use = m.at.inst.is_some_and(|inst| !matches!(m.f().op(inst), rir_ir::Op::Freeze));
        for lane in lanes.iter_mut() {
            if is_use {
                *lane = m.w.choices.as_frozen(*lane);
            }
            if !self.is_new(*lane) || t.is_const(lane.bits.max(lane.object)) {
                continue;
            }
            if let Some(&known) = self.used.get(&(*lane, guard, self.recent.len())) {
                *lane = known;
                continue;
            }
            let key = (*lane, guard, self.recent.len());
            [lane.bits, lane.object, lane.poison] =
                [lane.bits, lane.object, lane.poison].map(|term| m.w.lemmas.pruned(guard, term));
            for position in (0..self.recent.len()).rev().take(MAX_RECENT) {
                let (state, phis) = &self.trail.joins[self.recent[position]];
                for &other in phis {
                    let is_plausible =
                        t.width(other.bits) == t.width(lane.bits) && t.view(other.bits.max(other.object)).0 == Op::Ite;
                    if self.is_new(*lane) && is_plausible && m.w.lemmas.decides(guard, state.guard) == Some(true) {
                        self.adopt(m, lane, other, Effort::Glance)?;
                    }
                }
            }
            self.used.insert(key, *lane);
        }
        Ok(())
    }

    fn combine(&mut self, m: &mut Machine, lanes: &mut [Lane]) {
        if self.trail.redraws.is_empty() {
            return;
        }
        for [earlier, later] in overlapping(m.t, lanes) {
            let (a, b) = (lanes[earlier], lanes[later]);
            let redraw = self.trail.redraws.get(&sorted(a.bits, b.bits));
            match redraw.filter(|&&(_, paths)| m.w.lemmas.may_meet(paths, m.state.guard)) {
                Some(&(drawn, _)) if drawn == b.bits => lanes[later] = drawn_again(m.t, b, a),
                Some(_) => lanes[earlier] = drawn_again(m.t, a, b),
                None => {}
            }
        }
    }

    fn result(&mut self, m: &mut Machine, result: &mut Val) -> Result<()> {
        if is_mid_stride(m) && m.at.inst.is_some_and(|inst| is_only_branched_on(m, inst)) {
            return Ok(());
        }
        if let [lane] = &mut result[..]
            && self.is_new(*lane)
        {
            self.follow_extension(m, lane)?;
            self.follow_division(m, lane)?;
        }
        let is_load = m.at.inst.is_some_and(|inst| matches!(m.f().op(inst), rir_ir::Op::Load(_)));
        for lane in result {
            if is_load && m.at.rest_of_stride.is_some() && self.is_new(*lane) {
                *lane = without_missed_stores(m, *lane)?;
            }
            let atom = Lane { bits: m.t.strip_not(lane.bits).0, ..*lane };
            if self.is_new(if m.t.width(lane.bits) == 1 { atom } else { *lane })
                && !m.t.is_const(lane.bits.max(lane.object))
            {
                self.follow_value(m, lane)?;
            } else {
                self.matched.insert(lane.bits);
            }
        }
        Ok(())
    }

    fn condition(&mut self, m: &mut Machine, condition: &mut Term) -> Result<()> {
        let (t, trail, guard) = (m.t, self.trail, m.state.guard);
        let atoms = t.atoms(*condition);
        if atoms.iter().all(|atom| self.conditions.contains(atom)) {
            self.matched.extend(atoms);
            return Ok(());
        }
        let index = self
            .branches
            .get_or_insert_with(|| index_by(trail.branches.iter().map(|&(guard, _)| m.w.lemmas.path_key(guard))));
        let on_this_path =
            index.get(&m.w.lemmas.path_key(guard)).into_iter().flatten().map(|&position| trail.branches[position].1);
        // Conditions of the target that the source has not come to yet, here or on a wider path.
        let support = m.w.lemmas.support(*condition);
        let mut others: Vec<Term> = on_this_path
            .filter(|&other| {
                !t.atoms(other).iter().all(|atom| {
                    self.matched.contains(atom) && self.conditions.contains(atom) && !m.w.lemmas.is_open(guard, *atom)
                })
            })
            .collect();
        others
            .sort_by_key(|&other| (self.matched.contains(&t.strip_not(other).0), m.w.lemmas.support(other) != support));
        for other in others.into_iter().take(if is_mid_stride(m) { 0 } else { MAX_TRIED }) {
            let is_opposite = m.w.lemmas.signature(other) != m.w.lemmas.signature(*condition);
            for other in [t.not_if(is_opposite, other), t.not_if(!is_opposite, other)] {
                if m.w.lemmas.equal(guard, *condition, other, Effort::Guess)? {
                    *condition = other;
                    self.matched.extend(t.atoms(other));
                    return Ok(());
                }
            }
        }
        for holds in [false, true] {
            if m.w.lemmas.never(guard, t.not_if(holds, *condition), Effort::Guess)? {
                *condition = t.truth(holds);
                break;
            }
        }
        Ok(())
    }

    fn write(&mut self, m: &mut Machine, change: &mut Change) -> Result<()> {
        let Some(others) =
            self.trail.writes.get(&m.state.memory).filter(|others| others.iter().all(|(_, other)| other != change))
        else {
            return Ok(());
        };
        let others: Vec<_> =
            others.iter().filter(|(guard, _)| m.w.lemmas.may_meet(*guard, m.state.guard)).take(MAX_TRIED).collect();
        for (_, other) in others {
            if Self::allows_change(m, change, other)? {
                *change = other.clone();
                break;
            }
        }
        Ok(())
    }

    fn silent_call(&mut self, m: &mut Machine, callee: u64, args: &[Lane], key: &mut Term) -> Result<()> {
        let Some(others) =
            self.trail.silent_calls.get(&callee).filter(|others| others.iter().all(|(_, other)| other != key))
        else {
            return Ok(());
        };
        let is_alike = |(others, _): &&(Vec<Lane>, Term)| {
            args.iter().zip(others).all(|(a, b)| m.w.lemmas.signature(a.bits) == m.w.lemmas.signature(b.bits))
        };
        let alike: Vec<_> = if others.len() == 1 {
            others.iter().collect()
        } else {
            others.iter().filter(is_alike).take(MAX_TRIED).collect()
        };
        'calls: for (others, other_key) in alike {
            for (&own, &other) in args.iter().zip(others) {
                if !allows(m.w, m.state.guard, own, other, Effort::Guess)? {
                    continue 'calls;
                }
            }
            *key = *other_key;
            break;
        }
        Ok(())
    }

    fn allows_memory(&mut self, m: &mut Machine, guard: Term, other: MemoryId) -> Result<bool> {
        allows_memory(m.w, guard, &m.state, [m.state.memory, other], Effort::Guess)
    }
}
