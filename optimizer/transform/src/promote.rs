//! Replacing the loads of one location by the values that were stored there.

use indexmap::IndexMap;
use rir_ir::{Block, Context, Function, Inst, Op, Value};
use rustc_hash::FxBuildHasher;

use super::dead::replace_and_erase;
use super::ssa::SsaUpdater;

/// The loads of a location, each with the value that it reads.
pub struct Forwarded(Vec<(Inst, Value)>);

impl Forwarded {
    /// `accesses` are all the loads and stores of the location, and have one type. `ssa` learns what the stores leave
    /// in each block, and can be asked for more values until [`Self::replace_loads`] is called.
    pub fn new(ctx: &Context, f: &mut Function, ssa: &mut SsaUpdater, accesses: &[Inst]) -> Self {
        let mut by_block = IndexMap::<Block, Vec<Inst>, FxBuildHasher>::default();
        accesses.iter().for_each(|&access| by_block.entry(f.block_of(access)).or_default().push(access));
        let (mut reads, mut exposed) = (Vec::new(), Vec::new());
        for (block, mut accesses) in by_block {
            accesses.sort_by(|&a, &b| f.comes_before(b, a).cmp(&f.comes_before(a, b)));
            let mut stored = None;
            for access in accesses {
                match (f.op(access), stored) {
                    (Op::Store(_), _) => stored = Some(f.operand(access, 0)),
                    (_, Some(value)) => reads.push((access, value)),
                    (_, None) => exposed.push(access),
                }
            }
            if let Some(value) = stored {
                ssa.define(block, value);
            }
        }
        reads.extend(exposed.into_iter().map(|load| (load, ssa.value_at_start(ctx, f, f.block_of(load)))));
        Self(reads)
    }

    pub fn replace_loads(self, ctx: &Context, f: &mut Function) {
        // One load may read another. As an operand, each value follows the replacements that come before its own.
        self.0.iter().for_each(|&(load, value)| f.set_operand(load, 0, value));
        for (load, _) in self.0 {
            let value = Some(f.operand(load, 0)).filter(|&value| value != load.into());
            replace_and_erase(ctx, f, load, value.unwrap_or_else(|| ctx.poison(f.ty(load)).into()));
        }
    }
}
