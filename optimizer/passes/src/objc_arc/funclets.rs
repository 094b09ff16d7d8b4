//! Which Windows exception handler each block is part of. A call there must name it.

use rir_ir::{Block, Bundle, Context, Function, Inst, Op};
use rustc_hash::FxHashMap;

pub struct Funclets(FxHashMap<Block, Option<Inst>>);

impl Funclets {
    pub fn new(f: &Function) -> Self {
        let mut pads = FxHashMap::default();
        let mut pending = vec![(f.entry(), None)];
        while let Some((block, inherited)) = pending.pop() {
            let own = f.first_non_phi(block).filter(|&inst| matches!(f.op(inst), Op::CatchPad | Op::CleanupPad));
            let pad = own.or(inherited);
            if pads.contains_key(&block) {
                continue;
            }
            pads.insert(block, pad);
            let terminator = f.terminator(block);
            let parent = |inst: Inst| f.operand(inst, 0).as_inst();
            // `catchret` leaves the pad and its `catchswitch`.
            let next = if f.op(terminator) == Op::CatchRet {
                parent(terminator).and_then(parent).and_then(parent)
            } else {
                pad
            };
            pending.extend(f.successors(block).map(|successor| (successor, next)));
        }
        Self(pads)
    }

    /// Gives a new call, which has no bundles, the `funclet` bundle that it needs.
    pub fn enclose(&self, ctx: &Context, f: &mut Function, call: Inst) {
        if let Some(&Some(pad)) = self.0.get(&f.block_of(call)) {
            let callee = f.callee(call);
            f.set_operand(call, f.operands(call).len() - 1, pad);
            f.push_operand(call, callee);
            f.edit_call(ctx, call, |data| data.bundles = [Bundle { tag: ctx.sym("funclet"), len: 1 }].into());
        }
    }
}
