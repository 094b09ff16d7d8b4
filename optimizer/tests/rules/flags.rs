//! Tries an example with other flags.
//!
//! A flag makes the input poison more often, which only eases the proof. So of the sets of flags that lead to one
//! output, only the least are worth proving, and the many others cost just a run of the pass.

use rir_ir::{Flags, Function, Inst, Module, Op, Value};

use crate::mutate::Original;
use crate::run::Run;

/// How many flags are switched at once.
const MAX_SWITCHES: usize = 3;

/// How many sets are tried for one example, those with the fewest switches first.
const MAX_SETS: usize = 24;

type Flag = (Inst, Flags);

/// The runs in which the example's rule fires with the least flags for each output.
pub fn variants(original: &Original) -> Vec<Run> {
    let read = || original.example.read(&original.example.function).unwrap();
    let mut module = read();
    let (all, f) = (possible(&module), module.functions[0].clone());
    let is_on =
        |&(inst, flag): &Flag, switched: &[Flag]| f.flags(inst).contains(flag) != switched.contains(&(inst, flag));
    let on = |switched: Vec<Flag>| all.iter().copied().filter(|flag| is_on(flag, &switched)).collect();
    let mut sets: Vec<Vec<Flag>> = small_subsets(&all).into_iter().map(on).collect();
    let own = sets[0].clone();
    sets.sort_by_key(Vec::len);

    let mut least: Vec<(Vec<Flag>, Outline)> = Vec::new();
    let flagged = |set: &[Flag]| {
        let mut f = f.clone();
        all.iter().for_each(|&(inst, flag)| f.set_flags(inst, f.flags(inst) - flag));
        set.iter().for_each(|&(inst, flag)| f.set_flags(inst, f.flags(inst) | flag));
        f
    };
    for set in sets {
        module.functions[0] = flagged(&set);
        let run = Run::new(original.example.pass, module);
        let (fires, output) = (original.fires_its_rule(&run), outline(run.result()));
        if fires && !least.iter().any(|(less, same)| *same == output && less.iter().all(|flag| set.contains(flag))) {
            least.push((set, output));
        }
        module = run.module;
    }
    let run = |(set, _): (Vec<Flag>, Outline)| {
        let mut module = read();
        module.functions[0] = flagged(&set);
        Run::new(original.example.pass, module)
    };
    least.into_iter().filter(|(set, _)| *set != own).map(run).collect()
}

/// Each flag that an instruction could have, but for those that only let a result be inexact.
fn possible(module: &Module) -> Vec<Flag> {
    let (ctx, f) = (&module.ctx, &module.functions[0]);
    let of_inst = |inst| crate::mutate::exact_flags(ctx, f, inst).iter().map(move |flag| (inst, flag));
    f.all_insts().flat_map(of_inst).collect()
}

fn small_subsets(all: &[Flag]) -> Vec<Vec<Flag>> {
    let (mut subsets, mut next) = (vec![Vec::new()], 0);
    while let Some(set) = subsets.get(next).filter(|set| set.len() < MAX_SWITCHES && subsets.len() < MAX_SETS).cloned()
    {
        let later = all.iter().rev().take_while(|&flag| Some(flag) != set.last());
        subsets.extend(later.map(|&flag| [&set[..], &[flag]].concat()));
        next += 1;
    }
    subsets
}

type Outline = Vec<(Op, Flags, Vec<Value>)>;

fn outline(f: &Function) -> Outline {
    f.all_insts().map(|inst| (f.op(inst), f.flags(inst), f.operands(inst).to_vec())).collect()
}
