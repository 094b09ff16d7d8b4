//! Copying instructions and blocks.

use rir_ir::{Block, Context, Function, Inst, Position, RecordOperand, Sym, Value};
use rustc_hash::FxHashMap;

/// From originals, blocks too, to what stands for them in a copy.
#[derive(Clone, Debug, Default)]
pub struct ValueMap(FxHashMap<Value, Value>);

impl ValueMap {
    pub fn insert(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        self.0.insert(original.into(), copy.into());
    }

    pub fn get(&self, original: impl Into<Value>) -> Option<Value> {
        self.0.get(&original.into()).copied()
    }

    pub fn block(&self, original: Block) -> Option<Block> {
        self.get(original)?.as_block()
    }

    /// The copy, or the original if it has none.
    pub fn apply(&self, original: Value) -> Value {
        self.get(original).unwrap_or(original)
    }

    /// Rewrites an instruction's operands, a phi's blocks, and the debug records before it.
    pub fn remap(&self, f: &mut Function, inst: Inst) {
        for index in 0..f.operands(inst).len() {
            if let Some(copy) = self.get(f.operand(inst, index)) {
                f.set_operand(inst, index, copy);
            }
        }
        for index in 0..f.phi_blocks(inst).len() {
            if let Some(copy) = self.block(f.phi_blocks(inst)[index]) {
                f.set_incoming_block(inst, index, copy);
            }
        }
        for id in f.records_before(inst) {
            let mut record = f.record(id).clone();
            for value in record.operands.iter_mut().flat_map(RecordOperand::values_mut) {
                *value = self.apply(*value);
            }
            f.set_record(id, record);
        }
    }

    pub fn remap_block(&self, f: &mut Function, block: Block) {
        for inst in f.insts(block).collect::<Vec<_>>() {
            self.remap(f, inst);
        }
    }
}

/// Adds copies of the debug records that stand before `from` to those before `to`.
pub fn clone_records(f: &mut Function, from: Inst, to: Inst) {
    for id in f.records_before(from) {
        f.add_record(to, f.record(id).clone());
    }
}

/// Copies a block to before `before`, or to the end, and notes the copies in `map`. They still use
/// the originals: call [`ValueMap::remap_block`] once all blocks are copied.
pub fn clone_block(
    ctx: &Context,
    f: &mut Function,
    block: Block,
    suffix: &str,
    before: Option<Block>,
    map: &mut ValueMap,
) -> Block {
    let mut note = |f: &mut Function, original: Value, copy: Value| {
        if f.name(original) != Sym::EMPTY {
            f.name_after(ctx, copy, original, suffix);
        }
        map.insert(original, copy);
    };
    let copy = f.insert_block(ctx, "", before);
    note(f, block.into(), copy.into());
    for inst in f.insts(block).collect::<Vec<_>>() {
        let twin = f.clone_inst(inst);
        f.place(twin, Position::End(copy));
        clone_records(f, inst, twin);
        note(f, inst.into(), twin.into());
    }
    copy
}
