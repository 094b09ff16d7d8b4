//! `licm`: loop-invariant code motion.
//!
//! From the inner loops to the outer, in three steps. What only the code after a loop needs moves to its exits
//! ([`sink`]). What is the same in each iteration moves to the preheader ([`hoist`]), after [`reassociate`] has gathered
//! the invariant parts of expressions. A location that only the loop's own loads and stores touch is kept in a value
//! while the loop runs ([`promote`]). [`memory`] says which accesses may move.

mod hoist;
mod memory;
mod promote;
mod reassociate;
mod sink;

use rir_analysis::Query;
use rir_analysis::effects::is_safe_to_speculate_at;
use rir_analysis::tags::TypeMemo;
use rir_ir::{Block, DomTree, Function, Inst, Loop, Op};
use rir_transform::pass::{Env, Kind, Pass, PassResult};

use super::LoopEditor;
use memory::Accesses;

pub const PASS: Pass = Pass {
    kind: Kind::Loop,
    parameters: &["allowspeculation"],
    options: &["disable-licm-promotion"],
    ..Pass::new("licm", "Moves what does not change in a loop before it or after it, and keeps memory in values", run)
};

/// The work on one loop.
struct Motion<'m, 'a> {
    editor: &'m mut LoopEditor<'a>,
    own: Loop,
    /// The tree as it was at the start. The pass adds only blocks on exit edges, about which it is not asked.
    dom: &'m DomTree,
    accesses: Accesses,
    types: &'m TypeMemo,
    may_speculate: bool,
}

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let may_speculate = env.parameters.switch("allowspeculation") != Some(false);
    let mut editor = LoopEditor::canonical(f, env)?;
    let loops = editor.innermost_first();
    if loops.is_empty() {
        return Ok(());
    }
    let (dom, types) = (DomTree::new(editor.f), TypeMemo::default());
    for own in loops {
        env.cancel.check()?;
        if editor.is_disabled(own, "llvm.licm") {
            continue;
        }
        let (f, loops) = (&*editor.f, &editor.loops);
        let preheader = loops.preheader(f, own);
        let has_own_exits = loops.exits(f, own).into_iter().all(|exit| loops.is_dedicated(f, own, exit));
        let (order, accesses) = (editor.reverse_post_order(own), Accesses::of(&editor, own));
        let mut motion = Motion { editor: &mut editor, own, dom: &dom, accesses, types: &types, may_speculate };
        if has_own_exits {
            motion.sink_all();
        }
        let Some(preheader) = preheader else { continue };
        motion.hoist_all(&order, preheader)?;
        if has_own_exits && env.options.switch("disable-licm-promotion") != Some(true) {
            motion.promote_all(&order, preheader)?;
        }
    }
    Ok(())
}

impl Motion<'_, '_> {
    fn query_at(&self, place: Inst) -> Query<'_> {
        self.editor.query().with_dom(self.dom).at(place)
    }

    /// Whether `inst` may run at the end of the preheader, even if the loop would not have come to it.
    fn can_speculate(&self, inst: Inst, preheader: Block) -> bool {
        self.may_speculate && is_safe_to_speculate_at(self.query_at(self.editor.f.terminator(preheader)), inst)
    }

    /// Whether `inst` gives the same, and leaves memory the same, when it runs just once, `before` or after the loop.
    fn can_move(&self, inst: Inst, before: bool) -> bool {
        match self.editor.f.op(inst) {
            Op::Load(_) | Op::Store(_) | Op::Call(_) | Op::Fence { .. } => self.can_move_access(inst, before),
            op => op.is_computation(),
        }
    }
}
