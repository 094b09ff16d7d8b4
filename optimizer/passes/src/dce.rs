//! `dce`: deletes instructions that have no use and no effect.

use rir_ir::{Function, Inst};
use rir_transform::dead::erase_if_dead;
use rir_transform::pass::{Env, Pass, PassResult};

pub const PASS: Pass = Pass::new("dce", "Deletes instructions that have no use and no effect", run);

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    for inst in f.all_insts().collect::<Vec<Inst>>() {
        erase_if_dead(env.ctx, f, inst);
    }
    Ok(env.cancel.check()?)
}
