//! A function's body.
//!
//! Instructions and blocks are ids into tables, and are never reused. Their order (`layout`), who
//! uses them (`uses`), their names and their debug records are kept beside the instruction data,
//! and every editing method keeps all of these in step.

mod calls;
mod control;
mod debug;
mod layout;
mod names;
mod revision;
mod sources;
mod uses;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};

pub use debug::{DebugRecord, RecordKind, RecordOperand};
pub use layout::Position;
use revision::Counted;

use crate::{Attachments, Block, ConstData, Context, Flags, Global, Inst, Md, MdKind, Op, Sym, Type, Use, Value};

#[derive(Clone)]
pub struct Function {
    /// Has the name, the type and the attributes.
    pub global: Global,
    args: Counted<Vec<Arg>>,
    insts: Counted<PrimaryMap<Inst, InstNode>>,
    blocks: Counted<PrimaryMap<Block, BlockNode>>,
    first_block: PackedOption<Block>,
    last_block: PackedOption<Block>,
    /// All operands; each instruction owns a run of slots.
    operands: Counted<Vec<Value>>,
    /// Slot for slot beside `operands`.
    links: Vec<uses::UseLink>,
    phi_blocks: Counted<rustc_hash::FxHashMap<Inst, sources::Sources>>,
    metadata: Counted<SecondaryMap<Inst, Attachments>>,
    names: names::NameTable,
    debug: debug::RecordTable,
    /// Where each instruction starts in the text that it was read from; 0 for one that was not.
    source_offsets: SecondaryMap<Inst, u32>,
}

#[derive(Clone)]
struct Arg {
    ty: Type,
    name: Sym,
    first_use: PackedOption<Use>,
}

#[derive(Clone)]
struct InstNode {
    op: Op,
    flags: Flags,
    ty: Type,
    name: Sym,
    slots: uses::Slots,
    first_use: PackedOption<Use>,
    block: PackedOption<Block>,
    prev: PackedOption<Inst>,
    next: PackedOption<Inst>,
    /// Rises along the block, with gaps for insertions.
    rank: u64,
}

#[derive(Clone, Default)]
struct BlockNode {
    name: Sym,
    first_use: PackedOption<Use>,
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
    prev: PackedOption<Block>,
    next: PackedOption<Block>,
    placed: bool,
    address_taken: bool,
}

impl Function {
    /// An empty body for `global`.
    pub fn new(global: Global, params: &[Type]) -> Self {
        Self {
            global,
            args: params
                .iter()
                .map(|&ty| Arg { ty, name: Sym::EMPTY, first_use: None.into() })
                .collect::<Vec<_>>()
                .into(),
            insts: PrimaryMap::new().into(),
            blocks: PrimaryMap::new().into(),
            first_block: None.into(),
            last_block: None.into(),
            operands: Vec::new().into(),
            links: Vec::new(),
            phi_blocks: Default::default(),
            metadata: SecondaryMap::new().into(),
            names: Default::default(),
            debug: Default::default(),
            source_offsets: SecondaryMap::new(),
        }
    }

    pub fn args(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.args.len() as u32).map(Value::Arg)
    }

    /// Adds a last parameter. The caller changes the type of the global to match.
    pub fn push_arg(&mut self, ty: Type) -> Value {
        self.args.push(Arg { ty, name: Sym::EMPTY, first_use: None.into() });
        Value::Arg(self.args.len() as u32 - 1)
    }

    /// Removes a parameter that has no uses. The caller changes the type of the global to match.
    pub fn remove_arg(&mut self, index: u32) {
        self.clear_name(Value::Arg(index));
        for at in index..self.args.len() as u32 - 1 {
            self.args[at as usize].ty = self.args[at as usize + 1].ty;
            self.replace_all_uses(Value::Arg(at + 1), Value::Arg(at));
            self.take_name(Value::Arg(at), Value::Arg(at + 1));
        }
        self.args.pop();
    }

    pub fn return_type(&self, ctx: &Context) -> Type {
        ctx.as_function(ctx.global(self.global).value_type).expect("a function has a function type").ret
    }

    /// A bound on the index of any instruction, erased ones included.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// A bound on the index of any block, erased ones included.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn type_of(&self, ctx: &Context, value: impl Into<Value>) -> Type {
        match value.into() {
            Value::Const(constant) => ctx.const_type(constant),
            Value::Arg(index) => self.args[index as usize].ty,
            Value::Inst(inst) => self.insts[inst].ty,
            Value::Block(_) => Type::LABEL,
        }
    }

    /// The type of the result; `void` if there is none.
    #[inline]
    pub fn ty(&self, inst: Inst) -> Type {
        self.insts[inst].ty
    }

    pub fn set_ty(&mut self, inst: Inst, ty: Type) {
        self.insts[inst].ty = ty;
    }

    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// Also drops the flags that the new operation cannot carry.
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.insts[inst].op = op;
        self.set_flags(inst, self.flags(inst));
    }

    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst].flags
    }

    /// Flags that the operation cannot carry are dropped, and `INBOUNDS` brings `NUSW`.
    pub fn set_flags(&mut self, inst: Inst, mut flags: Flags) {
        if flags.contains(Flags::INBOUNDS) {
            flags |= Flags::NUSW;
        }
        let node = &mut self.insts[inst];
        node.flags = flags & node.op.allowed_flags();
    }

    /// A new instruction that is in no block yet; see [`Self::place`].
    pub fn create_inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.insts.push(InstNode {
            op,
            flags: Flags::empty(),
            ty,
            name: Sym::EMPTY,
            slots: uses::Slots::default(),
            first_use: None.into(),
            block: None.into(),
            prev: None.into(),
            next: None.into(),
            rank: 0,
        });
        self.set_operands(inst, operands);
        inst
    }

    /// Creates an instruction and places it.
    pub fn insert(&mut self, at: Position, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.create_inst(op, ty, operands);
        self.place(inst, at);
        inst
    }

    /// A copy with the same operands, flags and metadata, but with no name and in no block.
    pub fn clone_inst(&mut self, inst: Inst) -> Inst {
        let operands = smallvec::SmallVec::<[Value; 8]>::from_slice(self.operands(inst));
        let copy = self.create_inst(self.op(inst), self.ty(inst), &operands);
        self.set_flags(copy, self.flags(inst));
        if let Some(blocks) = self.phi_blocks.get(&inst).cloned() {
            self.phi_blocks.insert(copy, blocks);
        }
        if !self.metadata[inst].is_empty() {
            self.metadata[copy] = self.metadata[inst].clone();
        }
        copy
    }

    /// Deletes an instruction, which by the end of the pass must have no uses. Its name becomes
    /// free, and debug records that describe its value get poison.
    pub fn erase(&mut self, ctx: &Context, inst: Inst) {
        self.detach(inst);
        self.truncate_operands(inst, 0);
        if self.op(inst) == Op::Phi {
            self.phi_blocks.remove(&inst);
        }
        self.clear_name(inst);
        if self.debug.describes(inst.into()) {
            self.replace_in_records(inst.into(), ctx.poison(self.ty(inst)).into());
        }
    }

    /// Where an instruction starts in the text that it was read from.
    pub fn source_offset(&self, inst: Inst) -> Option<usize> {
        Some(self.source_offsets[inst] as usize).filter(|&offset| offset != 0)
    }

    pub(crate) fn set_source_offset(&mut self, inst: Inst, offset: usize) {
        self.source_offsets[inst] = offset as u32;
    }

    /// Gives back the room that the tables have reserved for growth.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.insts.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.operands.shrink_to_fit();
        self.links.shrink_to_fit();
    }

    /// This body's part of [`Module::map_metadata`](crate::Module::map_metadata).
    pub(crate) fn map_metadata(&mut self, ctx: &Context, map: &mut dyn FnMut(Option<MdKind>, Md) -> Option<Md>) {
        self.metadata.values_mut().for_each(|attachments| attachments.map(|kind, md| map(Some(kind), md)));
        self.debug.nodes_mut().for_each(|md| *md = map(None, *md).unwrap_or(*md));
        for operand in self.operands.iter_mut() {
            if let Value::Const(constant) = operand
                && let ConstData::Metadata(md) = *ctx.const_data(*constant)
            {
                *constant = ctx.intern_const(Type::METADATA, ConstData::Metadata(map(None, md).unwrap_or(md)));
            }
        }
    }

    #[inline]
    pub fn metadata(&self, inst: Inst) -> &Attachments {
        &self.metadata[inst]
    }

    pub fn metadata_mut(&mut self, inst: Inst) -> &mut Attachments {
        &mut self.metadata[inst]
    }

    /// Attaches `md`, or with `None` removes what is attached under `kind`.
    #[inline]
    pub fn set_metadata(&mut self, inst: Inst, kind: MdKind, md: Option<Md>) {
        if self.metadata[inst].get(kind) != md {
            self.metadata[inst].set(kind, md);
        }
    }

    /// Gives `to` what `from` has under each of `kinds`, or nothing where it has nothing.
    pub fn copy_metadata(&mut self, from: Inst, to: Inst, kinds: &[MdKind]) {
        for &kind in kinds {
            self.set_metadata(to, kind, self.metadata[from].get(kind));
        }
    }
}
