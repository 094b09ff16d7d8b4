//! Refutation by running both functions on concrete inputs, which are made on demand and steered to what has changed.
//!
//! It needs no solver, so the size of a function and the count of its iterations hardly matter; and it shares no
//! semantics with the prover. It never reports a difference that the source's own choices could explain.
//!
//! - `program` and `types` compile a function; `machine` runs one side up to its next event, with `arithmetic`,
//!   `floats`, `memory`, `control`, `calls`, `intrinsics`, `library` and `strings`.
//! - `contract`, `promises` and `aliasing` hold a run to its attributes and metadata.
//! - `world` has what the sides share: `inputs`, `objects` and `globals`.
//! - `lockstep` makes one run of both sides, and `compare` judges each event.
//! - `search` and `mutate` choose the next inputs, from the `tape` of earlier runs and the `changes`.
//! - `trace` and `render` repeat a refuting run for a reader.

mod aliasing;
mod arithmetic;
mod calls;
mod changes;
mod compare;
mod contract;
mod control;
mod floats;
mod globals;
mod inputs;
mod intrinsics;
mod lane;
mod library;
mod lockstep;
mod machine;
mod memory;
mod mutate;
mod objects;
mod program;
mod promises;
mod random;
mod render;
mod search;
mod strings;
mod tape;
mod trace;
mod types;
mod world;

use std::rc::Rc;

use rir_ir::{Attr, AttrKind, AttrPlace, Inst};
use rustc_hash::FxHashSet;

use self::contract::Contract;
use self::globals::Globals;
use self::inputs::{Choice, Kind, Plan};
use self::lane::Scalar;
use self::lockstep::{Entry, Lockstep, Outcome};
use self::machine::Machine;
use self::program::Program;
use self::random::Random;
use self::search::Search;
use self::tape::Origin;
use self::trace::Trace;
use self::world::World;
use crate::budget::Budget;
use crate::{Counterexample, FunctionPair, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Side {
    Source,
    Target,
}

impl Side {
    const BOTH: [Side; 2] = [Side::Source, Side::Target];

    fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }
}

/// Why one side cannot go on. An [`Origin`] is that of the value to blame.
#[derive(Clone, Copy, Debug)]
enum Stop {
    /// Undefined behaviour, and what it is.
    Undefined(&'static str, Origin),
    /// What happens next depends on a value that is not known.
    Unclear(Origin),
    /// A size is beyond what a run can afford.
    TooLarge(Origin),
    TooLong,
    Unsupported,
}

/// A search for a counterexample, which can be taken up again with more budget.
pub struct Explorer<'m> {
    pair: FunctionPair<'m>,
    options: Options,
    changed: [FxHashSet<Inst>; 2],
    /// One for each value of `vscale` that is tried; none if the pair cannot be run.
    searches: Vec<Search<'m>>,
    /// The values of `vscale` to try once it turns out to matter.
    vscales: Vec<u32>,
}

impl<'m> Explorer<'m> {
    pub fn new(pair: FunctionPair<'m>, options: &Options) -> Self {
        let (ctx, f) = (&pair.source.0.ctx, pair.source.1);
        let (least, most) = match ctx.attr(f.attrs(ctx, AttrPlace::Function), AttrKind::VScaleRange) {
            Some(&Attr::VScaleRange(least, most)) => (least.max(1), if most == 0 { u32::MAX } else { most }),
            _ => (1, u32::MAX),
        };
        let vscales =
            [4, 2].into_iter().filter_map(|times| least.checked_mul(times)).filter(|&vscale| vscale <= most).collect();
        let changed = changes::changed([pair.source, pair.target].map(|(module, f)| (&module.ctx, f)));
        let mut explorer = Self { pair, options: *options, changed, searches: Vec::new(), vscales };
        explorer.searches.extend(explorer.prepare(least));
        explorer
    }

    fn prepare(&self, vscale: u32) -> Option<Search<'m>> {
        let (modules, subjects) = ([self.pair.source.0, self.pair.target.0], [self.pair.source.1, self.pair.target.1]);
        let globals = Globals::new(modules, self.options.interprocedural);
        let (pointer_bits, layouts) = (globals.pointer_bits, modules.map(|module| module.ctx.layout.text()));
        if !matches!(pointer_bits, 32 | 64) || layouts[0] != layouts[1] {
            return None;
        }
        let mut w = World::new(globals, pointer_bits);
        w.inputs.random = Random::seeded(vscale.into());
        let memory =
            |side: usize| modules[side].ctx.memory_attr(subjects[side].attrs(&modules[side].ctx, AttrPlace::Function));
        w.has_same_memory_attribute = memory(0) == memory(1);
        let mut machines =
            Side::BOTH.map(|side| Machine::new(Program::new(side, w.globals.ctx(side), vscale), subjects));
        let [source, target] = [0, 1].map(|side| {
            machines[side].program.compile(&mut w, subjects[side], &|inst| self.changed[side].contains(&inst))
        });
        let mut entries = Vec::new();
        for functions in w.globals.entries(subjects) {
            let [ours, theirs] = [0, 1].map(|side| {
                let (program, f) = (&mut machines[side].program, functions[side]);
                let types = f
                    .args()
                    .map(|arg| f.type_of(program.ctx, arg))
                    .chain([f.return_type(program.ctx)])
                    .collect::<Vec<_>>();
                types.into_iter().map(|ty| program.shape(ty)).collect::<Option<Vec<_>>>()
            });
            if ours.is_some() && ours == theirs {
                let contracts = [0, 1]
                    .map(|side| Rc::new(Contract::of_entry(&modules[side].ctx, Side::BOTH[side], functions[side])));
                entries.push(Rc::new(Entry { functions, contracts }));
            }
        }
        (!entries.is_empty()).then_some(())?;
        Some(Search::new(Lockstep::new(w, machines, entries, self.options.undef), [source?, target?], &self.changed))
    }

    /// Makes runs until one refutes, the budget is spent, or runs have long stopped reaching anything new.
    pub fn search(&mut self, budget: &Budget) -> Option<Counterexample> {
        loop {
            let uses_vscale =
                |search: &Search| search.lockstep.machines.iter().any(|machine| machine.program.uses_vscale);
            if self.searches.iter().any(uses_vscale)
                && let Some(vscale) = self.vscales.pop()
            {
                self.searches.extend(self.prepare(vscale));
            }
            let search = self
                .searches
                .iter_mut()
                .filter(|search| !search.is_exhausted())
                .min_by_key(|search| search.lockstep.w.work)?;
            let before = search.lockstep.w.work;
            let found = search.step(budget.left());
            let cost = search.lockstep.w.work - before;
            if let Some(counterexample) =
                found.and_then(|plan| repeat(&mut search.lockstep, plan, cost, self.options.trace))
            {
                return Some(counterexample);
            }
            budget.spend(cost).ok()?;
        }
    }

    /// What the runs have shown, for a verdict that stays open.
    pub fn summary(&self) -> String {
        let agreed: u64 = self.searches.iter().map(|search| search.agreed).sum();
        let Some((changed, missing)) = self.searches.iter().map(Search::changed_blocks).min() else {
            return "the functions could not be run".to_owned();
        };
        let runs = if agreed == 1 { "1 run".to_owned() } else { format!("{agreed} runs") };
        match (agreed, missing) {
            (0, _) if self.searches.iter().any(|search| search.met_unsupported) => {
                "no run got past an instruction that cannot be run".to_owned()
            }
            (0, _) => "no run came to its end".to_owned(),
            (_, 0) => format!("{runs} agreed, and reached every changed instruction"),
            _ => format!("{runs} agreed, but missed {missing} of the {changed} blocks with a changed instruction"),
        }
    }
}

/// Replaces the inputs of the refuting run that has just ended by simpler ones, as far as it still refutes.
fn shrink(lockstep: &mut Lockstep, mut plan: Plan, limit: u64) -> Plan {
    const TICKS: u64 = 100_000;
    let end = lockstep.w.work + TICKS;
    let inputs = lockstep.w.inputs.drawn.clone();
    for value in [0, 1] {
        let mut candidate = plan.clone();
        let integers = inputs
            .iter()
            .filter(|input| matches!((input.kind, input.choice), (Kind::Value(Scalar::Int(_)), Choice::Bits(_))));
        candidate.changes.extend(integers.take(16).map(|input| (input.key, Choice::Bits(value))));
        if matches!(lockstep.run(candidate, limit), Outcome::Refuted(_)) {
            plan = lockstep.w.inputs.replay();
            break;
        }
    }
    // One input may get simpler only once another has.
    for input in inputs.iter().chain(&inputs) {
        let Some(&current) = plan.base.get(&input.key) else { continue };
        let simpler = match input.kind {
            Kind::Value(Scalar::Pointer(_)) => &[Choice::Fresh][..],
            Kind::Value(Scalar::Float(_)) | Kind::Extent | Kind::Decision { .. } => &[Choice::Bits(0)],
            _ => &[Choice::Bits(0), Choice::Bits(1), Choice::Bits(2)],
        };
        for &choice in simpler.iter().take_while(|&&choice| choice != current) {
            let mut candidate = plan.clone();
            candidate.changes.push((input.key, choice));
            if lockstep.w.work < end && matches!(lockstep.run(candidate, limit), Outcome::Refuted(_)) {
                plan = lockstep.w.inputs.replay();
                break;
            }
        }
    }
    plan
}

/// Makes a refuting run again, with simpler inputs and with traces. It took `cost` ticks.
fn repeat(lockstep: &mut Lockstep, plan: Plan, cost: u64, is_whole: bool) -> Option<Counterexample> {
    let limit = 2 * cost + 1000;
    let plan = shrink(lockstep, plan, limit);
    lockstep.machines.iter_mut().for_each(|machine| machine.trace = Some(Trace::default()));
    lockstep.w.labels = Some(Vec::new());

    let counterexample = match lockstep.run(plan, 4 * limit) {
        Outcome::Refuted(fault) => Some(render::render(lockstep, fault, is_whole)),
        _ => None,
    };
    lockstep.machines.iter_mut().for_each(|machine| machine.trace = None);
    lockstep.w.labels = None;
    counterexample
}
