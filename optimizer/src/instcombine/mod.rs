//! `instcombine`: rewrites instructions into fewer, or into canonical, ones.
//!
//! [`driver`] feeds instructions from a worklist to [`visit`], which hands each to the rules of its
//! family. A rule works through a [`combiner::Combiner`], and returns the value that replaces the
//! instruction, or the instruction itself if it has changed something in place.

mod algebra;
mod arithmetic;
mod cast;
mod combiner;
mod compare;
mod control;
mod demanded;
mod distribute;
mod driver;
mod emit;
mod facts;
mod freeze;
mod hoist;
mod invert;
mod logic;
mod phi;
mod prelude;
mod select;
mod shift;
mod sink;
mod worklist;

use self::prelude::*;
use crate::pass::Pass;

pub const PASS: Pass = Pass {
    parameters: &["max-iterations=", "verify-fixpoint"],
    options: &["instcombine-code-sinking"],
    ..Pass::new("instcombine", "Rewrites instructions into fewer, or into canonical, ones", driver::run)
};

fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    if c.f.has_uses(inst)
        && let Some(simpler) = c.query().simplify_inst(inst)
    {
        return Some(simpler);
    }
    match c.f.op(inst) {
        Op::Bin(Add) => arithmetic::add::visit(c, inst),
        Op::Bin(Sub) => arithmetic::sub::visit(c, inst),
        Op::Bin(Mul) => arithmetic::mul::visit(c, inst),
        Op::Bin(UDiv | SDiv) => arithmetic::divide::visit(c, inst),
        Op::Bin(URem | SRem) => arithmetic::remainder::visit(c, inst),
        Op::Bin(Shl | LShr | AShr) => shift::visit(c, inst),
        Op::Bin(And) => logic::and::visit(c, inst),
        Op::Bin(Or) => logic::or::visit(c, inst),
        Op::Bin(Xor) => logic::xor::visit(c, inst),
        Op::ICmp(_) => compare::visit(c, inst),
        Op::Select => select::visit(c, inst),
        Op::Cast(_) => cast::visit(c, inst),
        Op::Phi => phi::visit(c, inst),
        Op::Freeze => freeze::visit(c, inst),
        op if op.is_terminator() => control::visit(c, inst),
        _ => None,
    }
}
