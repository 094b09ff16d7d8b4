//! `instcombine`: rewrites instructions into fewer, or into canonical, ones.
//!
//! [`driver`] feeds instructions from a worklist to [`visit`], which hands each to the rules of its
//! family. A rule works through a [`combiner::Combiner`], and returns the value that replaces the
//! instruction, or the instruction itself if it has changed something in place.

#![forbid(unsafe_code)]

mod algebra;
mod arithmetic;
mod call;
mod cast;
mod combiner;
mod compare;
mod control;
mod demanded;
mod distribute;
mod driver;
mod emit;
mod facts;
mod float;
mod freeze;
mod hoist;
mod invert;
mod logic;
mod memory;
mod phi;
mod prelude;
mod select;
mod shift;
mod sink;
mod vector;
mod worklist;

use rir_transform::pass::Pass;

use self::prelude::*;

pub const PASS: Pass = Pass {
    parameters: &["max-iterations=", "verify-fixpoint"],
    options: &["instcombine-code-sinking"],
    ..Pass::new("instcombine", "Rewrites instructions into fewer, or into canonical, ones", driver::run)
};

fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        try c.f.has_uses(inst).then(|| c.query().simplify_inst(inst)).flatten();
    }
    own_rules(c, inst).or_else(|| shared_rules(c, inst))
}

fn own_rules(c: &mut Combiner, inst: Inst) -> Option<Value> {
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
        Op::Bin(op) => float::visit_binary(c, inst, op),
        Op::FNeg => float::sum::negate(c, inst),
        Op::FCmp(pred) => float::compare::visit(c, inst, pred),
        Op::Cast(op @ (FPTrunc | FPExt | FPToUI | FPToSI | UIToFP | SIToFP)) => float::convert::visit(c, inst, op),
        Op::Cast(BitCast) => vector::bitcast::visit(c, inst),
        Op::Cast(_) => cast::visit(c, inst),
        Op::ExtractElement => vector::element::extract(c, inst),
        Op::InsertElement => vector::element::insert(c, inst),
        Op::ShuffleVector(mask) => vector::shuffle::visit(c, inst, c.ctx.indices(mask)),
        Op::ExtractValue(path) => vector::aggregate::extract(c, inst, c.ctx.indices(path)),
        Op::InsertValue(_) => vector::aggregate::insert(c, inst),
        Op::Gep(source) => memory::address::visit(c, inst, source),
        Op::Load(access) => memory::access::load(c, inst, access),
        Op::Store(access) => memory::access::store(c, inst, access),
        Op::Fence { .. } => memory::atomic::fence(c, inst),
        Op::Alloca { .. } => memory::slot::visit(c, inst),
        Op::AtomicRmw(op, access) => memory::atomic::visit(c, inst, op, access),
        Op::Call(_) => call::visit(c, inst),
        Op::Phi => phi::visit(c, inst),
        Op::Freeze => freeze::visit(c, inst),
        op if op.is_terminator() => control::visit(c, inst),
        _ => None,
    }
}

/// What one family does with the operations of another.
fn shared_rules(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let op = c.f.op(inst);
    let (is_logic, is_icmp) = (matches!(op, Op::Bin(And | Or | Xor)), matches!(op, Op::ICmp(_)));
    rules! { c, inst:
        _ if matches!(op, Op::Call(_)) && let Some(value) = arithmetic::clamp_to_saturation(c, inst) => value;
        _ if (is_logic || op == Select) && let Some(value) = float::class::combine(c, inst) => value;
        _ if is_logic && let Some(value) = float::bits::sign(c, inst) => value;
        _ if is_icmp && let Some(value) = float::bits::compare(c, inst) => value;
        _ if is_icmp && let Some(value) = float::bits::sign_of_resized(c, inst) => value;
        _ if (is_icmp || matches!(op, Op::Bin(_))) && let Some(value) = vector::binary::hoist_shuffles(c, inst) => value;
        Select(_) if let Some(value) = float::compare::select(c, inst) => value;
        Select(_) if let Some(value) = vector::binary::select(c, inst) => value;
    }
    None
}
