//! What running an instruction needlessly costs.

use rir_analysis::cost::cost;
use rir_analysis::effects::has_side_effects;
use rir_ir::{Inst, Intrinsic, MdKind};
use rir_transform::profile::two_weights;
use rustc_hash::FxHashSet;

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn cost(&self, inst: Inst) -> u32 {
        cost(self.ctx, self.f, inst)
    }

    /// Whether the profile says that a branch nearly always takes one way: 0 if true, 1 if false.
    /// A predicted branch is cheaper than doing both.
    pub(super) fn is_predicted(&self, branch: Inst, way: usize) -> bool {
        let weights =
            two_weights(self.ctx, self.f, branch).filter(|_| !self.f.metadata(branch).has(MdKind::UNPREDICTABLE));
        weights.is_some_and(|weights| weights[way] > 0 && u128::from(weights[way]) >= 99 * u128::from(weights[1 - way]))
    }

    /// For instructions taken from last to first: whether one only serves an `llvm.assume`.
    pub(super) fn is_ephemeral(&self, inst: Inst, known: &mut FxHashSet<Inst>) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let feeds_known = !has_side_effects(ctx, f, inst)
            && !f.op(inst).is_terminator()
            && f.users(inst).all(|it| known.contains(&it));
        (feeds_known || f.intrinsic(ctx, inst) == Some(Intrinsic::Assume)) && known.insert(inst)
    }
}
