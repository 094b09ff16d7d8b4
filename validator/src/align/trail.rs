//! The record of the target's run, which the source then follows.

use rir_ir::Inst;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::semantics::{Change, Guide, Lane, Machine, MemoryId, Result, State, Val, World};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Term, Terms};

/// An operation on two values that draw on one input. If that is undef, they need not see it alike.
struct Repeat {
    inst: Option<Inst>,
    guard: Term,
    lanes: [Lane; 2],
}

#[derive(Default)]
pub struct Trail {
    /// The instructions at which a repeat gets a second draw.
    redrawn: FxHashSet<Option<Inst>>,
    repeats: Vec<Repeat>,
    /// For two terms, in order: the one that was drawn again, and on which paths.
    pub redraws: FxHashMap<[Term; 2], (Term, Term)>,
    pub results: Vec<(Term, Lane)>,
    pub branches: Vec<(Term, Term)>,
    pub joins: Vec<(State, Vec<Lane>)>,
    pub writes: FxHashMap<MemoryId, Vec<(Term, Change)>>,
    pub silent_calls: FxHashMap<u64, Vec<(Vec<Lane>, Term)>>,
}

pub fn sorted(a: Term, b: Term) -> [Term; 2] {
    [a.min(b), a.max(b)]
}

/// Another draw of `lane`, for use beside `other`.
pub fn drawn_again(t: &Terms, lane: Lane, other: Lane) -> Lane {
    let [(bits, flag), (object, other_flag)] = [lane.bits, lane.object].map(|term| t.second_draw(term, other.bits));
    Lane { bits, object, draws: t.any([lane.draws, flag, other_flag]), ..lane }
}

/// The positions of the lanes that share an input with an earlier one, and that earlier one.
pub fn overlapping(t: &Terms, lanes: &[Lane]) -> Vec<[usize; 2]> {
    let pairs = (1..lanes.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
    pairs.filter(|&[earlier, later]| t.shares_draws(lanes[earlier].draws, lanes[later].draws)).collect()
}

impl Trail {
    pub fn new(redrawn: &FxHashSet<Option<Inst>>) -> Self {
        Self { redrawn: redrawn.clone(), ..Self::default() }
    }

    /// The instructions with a repeat that the facts do not show to be harmless.
    pub fn harmful_repeats(&self, w: &mut World) -> Result<Vec<Option<Inst>>> {
        let (t, mut found) = (w.t, Vec::new());
        for &Repeat { inst, guard, lanes: [a, b] } in &self.repeats {
            let own = t.atoms(a.draws);
            let shared = t.any(t.atoms(b.draws).into_iter().filter(|flag| own.binary_search(flag).is_ok()));
            let mut is_harmless = false;
            for varies in [shared, w.varies(a), w.varies(b)] {
                is_harmless = is_harmless || w.lemmas.never(guard, varies, Effort::Glance)?;
            }
            found.extend((!is_harmless).then_some(inst));
        }
        Ok(found)
    }
}

impl Guide for Trail {
    fn enter(&mut self, m: &mut Machine, is_join: bool, phis: &mut [Val]) -> Result<()> {
        self.joins.extend(is_join.then(|| (m.state.clone(), phis.iter().flatten().copied().collect())));
        Ok(())
    }

    fn operand(&mut self, _: &mut Machine, _: &mut Val) -> Result<()> {
        Ok(())
    }

    fn combine(&mut self, m: &mut Machine, lanes: &mut [Lane]) {
        for [earlier, later] in overlapping(m.t, lanes) {
            let (a, b) = (lanes[earlier], lanes[later]);
            if m.w.varies(a) == FALSE || m.w.varies(b) == FALSE {
                continue;
            }
            if !self.redrawn.contains(&m.at.inst) {
                self.repeats.push(Repeat { inst: m.at.inst, guard: m.state.guard, lanes: [a, b] });
                continue;
            }
            // The same one as before, so that the source knows which to take.
            let (drawn, paths) = self.redraws.entry(sorted(a.bits, b.bits)).or_insert((b.bits, FALSE));
            *paths = m.t.or(*paths, m.state.guard);
            if *drawn != b.bits {
                lanes[earlier] = drawn_again(m.t, a, b)
            } else {
                lanes[later] = drawn_again(m.t, b, a)
            }
        }
    }

    fn result(&mut self, m: &mut Machine, result: &mut Val) -> Result<()> {
        self.results.extend(result.iter().map(|&lane| (m.state.guard, lane)));
        Ok(())
    }

    fn condition(&mut self, m: &mut Machine, condition: &mut Term) -> Result<()> {
        self.branches.push((m.state.guard, *condition));
        Ok(())
    }

    fn write(&mut self, m: &mut Machine, change: &mut Change) -> Result<()> {
        self.writes.entry(m.state.memory).or_default().push((m.state.guard, change.clone()));
        Ok(())
    }

    fn silent_call(&mut self, _: &mut Machine, callee: u64, args: &[Lane], key: &mut Term) -> Result<()> {
        self.silent_calls.entry(callee).or_default().push((args.to_vec(), *key));
        Ok(())
    }

    fn allows_memory(&mut self, _: &mut Machine, _: Term, _: MemoryId) -> Result<bool> {
        Ok(false)
    }
}
