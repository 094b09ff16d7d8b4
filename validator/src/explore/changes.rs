//! Which instructions differ between two functions, for steering runs to them.
//!
//! Each instruction gets a hash of what it does and of what its operands do. It counts as changed if the other
//! function has fewer with that hash. This needs no matching of names or blocks, and takes linear time.

use std::collections::VecDeque;

use rir_ir::{Block, Const, ConstData, Context, Function, Inst, Op, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

use super::random::{mix, mix_bytes};

fn constant_hash(ctx: &Context, constant: Const, depth: u32) -> u64 {
    let own = match ctx.const_data(constant) {
        ConstData::Int(value) => value.low_u64(),
        ConstData::Float(value) => value.raw() as u64,
        ConstData::Global(global) => mix_bytes(ctx.global_name(*global)),
        other => FxBuildHasher.hash_one(std::mem::discriminant(other)),
    };
    let parts = if depth < 2 { ctx.const_operands(constant) } else { &[] };
    parts.iter().take(16).fold(own, |hash, &part| mix(hash, constant_hash(ctx, part, depth + 1)))
}

fn hashes(ctx: &Context, f: &Function) -> FxHashMap<Inst, u64> {
    let local = |inst: Inst| {
        let op = match f.op(inst) {
            op @ (Op::ICmp(_) | Op::FCmp(_)) => FxBuildHasher.hash_one(op),
            Op::Gep(ty) => ctx.alloc_size(ty).map_or(0, |size| size.min),
            op => FxBuildHasher.hash_one((op.name(), op.access().map(|access| (access.volatile, access.align)))),
        };
        let own = mix(mix(op, f.flags(inst).bits().into()), ctx.scalar_bits(f.ty(inst)).into());
        f.operands(inst).iter().fold(own, |hash, operand| match *operand {
            Value::Const(constant) => mix(hash, constant_hash(ctx, constant, 0)),
            Value::Arg(index) => mix(hash, index.into()),
            Value::Inst(_) | Value::Block(_) => hash,
        })
    };
    let mut hashes: FxHashMap<Inst, u64> = f.all_insts().map(|inst| (inst, local(inst))).collect();
    for _ in 0..2 {
        let of = |operand: &Value| match *operand {
            Value::Inst(inst) => hashes.get(&inst).copied(),
            Value::Block(block) => hashes.get(&f.first_non_phi(block)?).copied(),
            Value::Const(_) | Value::Arg(_) => None,
        };
        hashes =
            f.all_insts().map(|inst| (inst, f.operands(inst).iter().filter_map(of).fold(hashes[&inst], mix))).collect();
    }
    hashes
}

/// The changed instructions of each function.
pub fn changed(functions: [(&Context, &Function); 2]) -> [FxHashSet<Inst>; 2] {
    let hashes = functions.map(|(ctx, f)| hashes(ctx, f));
    let mut surplus: FxHashMap<u64, i32> = FxHashMap::default();
    for (hashes, sign) in hashes.iter().zip([1, -1]) {
        hashes.values().for_each(|&hash| *surplus.entry(hash).or_default() += sign);
    }
    let pick = |side: usize, sign: i32| {
        hashes[side].iter().filter(|(_, hash)| surplus[hash] * sign > 0).map(|(&inst, _)| inst).collect()
    };
    [pick(0, 1), pick(1, -1)]
}

/// How many edges lead from each block to the nearest of `goals`, for the blocks that lead to one.
pub fn distances(f: &Function, goals: impl Iterator<Item = Block>) -> FxHashMap<Block, u32> {
    let mut work: VecDeque<Block> = goals.collect();
    let mut distances: FxHashMap<Block, u32> = work.iter().map(|&block| (block, 0)).collect();
    while let Some(block) = work.pop_front() {
        let next = distances[&block] + 1;
        for earlier in f.predecessors(block) {
            distances.entry(earlier).or_insert_with(|| {
                work.push_back(earlier);
                next
            });
        }
    }
    distances
}
