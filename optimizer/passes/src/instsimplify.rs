//! `instsimplify`: replaces each instruction that equals a constant, or a value that exists already.

use std::collections::VecDeque;

use cranelift_entity::EntitySet;
use rir_analysis::Query;
use rir_analysis::rule_log::{Rewrite, RuleLog};
use rir_ir::{Context, DomTree, Function, Inst};
use rir_transform::dead::erase_if_dead;
use rir_transform::pass::{Env, Pass, PassResult};

pub const PASS: Pass = Pass::new("instsimplify", "Folds instructions without making new ones", run);

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let dom = DomTree::new(f);
    let is_reachable = |f: &Function, inst| f.is_placed(inst) && dom.is_reachable(f.block_of(inst));
    let mut pending: VecDeque<Inst> = f.all_insts().filter(|&inst| is_reachable(f, inst)).collect();
    let mut is_pending: EntitySet<Inst> = EntitySet::with_capacity(f.inst_capacity());
    pending.iter().for_each(|&inst| _ = is_pending.insert(inst));
    // What dies is kept to the end of its block: a dead load, say, still shows that its pointer is not null.
    let mut dying = Vec::new();
    while let Some(inst) = pending.pop_front() {
        env.cancel.check()?;
        is_pending.remove(inst);
        if !f.is_placed(inst) {
            continue;
        }
        let log = env.observer.map(|_| RuleLog::default());
        if f.has_uses(inst)
            && let Some(simpler) = Query::new(env.ctx, f).with_dom(&dom).logging(log.as_ref()).simplify_inst(inst)
        {
            pending.extend(f.users(inst).filter(|&user| is_reachable(f, user) && is_pending.insert(user)));
            f.replace_all_uses(inst, simpler);
            if let Some((observer, log)) = env.observer.zip(log) {
                observer
                    .rewritten(env.ctx, Rewrite { subject: (f.op(inst), f.name(inst)), rules: log.take(), result: f });
            }
        }
        if !f.has_uses(inst) {
            dying.push(inst);
        }
        if f.op(inst).is_terminator() {
            erase_dead(env.ctx, f, &mut dying);
        }
    }
    erase_dead(env.ctx, f, &mut dying);
    Ok(())
}

fn erase_dead(ctx: &Context, f: &mut Function, unused: &mut Vec<Inst>) {
    for inst in unused.drain(..) {
        if f.is_placed(inst) {
            erase_if_dead(ctx, f, inst);
        }
    }
}
