//! Hashes of content, by which parts of different modules are compared.
//!
//! Ids mean nothing outside their module, and text hides what its names stand for: `%T`, `#0`, `!7`. A fingerprint
//! covers the structure behind them, and leaves out what has no meaning: the names of values and types, and debug
//! information. A global enters by its label alone. At 128 bits, equal fingerprints are taken for equal content.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rir_ir::{
    Access, Attachments, Attr, AttrSet, Attrs, CallData, Const, ConstData, ConstExpr, Context, Function, FunctionType,
    Global, InlineAsm, Md, MdData, MdKind, Op, StructType, Sym, Type, TypeData, Value,
};
use rustc_hash::FxHashMap;

use super::symbols::Symbols;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint(pub u128);

impl Fingerprint {
    /// `value` must hold no ids.
    pub fn of(value: impl Hash) -> Self {
        let mut digest = Digest::default();
        digest.add(value);
        digest.fingerprint()
    }
}

#[derive(Default)]
struct Digest(Vec<u8>);

impl Digest {
    fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint(xxhash_rust::xxh3::xxh3_128(&self.0))
    }
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.fingerprint().0 as u64
    }
}

/// The metadata met so far, in order. A node that comes up again enters by its rank, which keeps distinct nodes of
/// equal content apart.
type Ranks = FxHashMap<Md, usize>;

/// Takes the fingerprints of one module's parts, each once.
pub struct Fingerprinter<'a> {
    ctx: &'a Context,
    /// Without it, globals go by their names.
    symbols: Option<&'a Symbols<'a>>,
    types: FxHashMap<Type, Fingerprint>,
    constants: FxHashMap<Const, Fingerprint>,
    sets: FxHashMap<AttrSet, Fingerprint>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        let (types, constants, sets) = Default::default();
        Self { ctx, symbols: None, types, constants, sets }
    }

    pub(super) fn of(symbols: &'a Symbols<'a>) -> Self {
        Self { symbols: Some(symbols), ..Self::new(symbols.ctx()) }
    }

    fn text(&self, sym: Sym) -> &'a [u8] {
        self.ctx.bytes(sym)
    }

    fn label(&self, global: Global) -> &'a [u8] {
        self.symbols.map_or_else(|| self.ctx.global_name(global), |symbols| symbols[global].identity.as_bytes())
    }

    pub fn ty(&mut self, ty: Type) -> Fingerprint {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let (ctx, mut digest) = (self.ctx, Digest::default());
        let data = ctx.type_data(ty);
        digest.add(discriminant(data));
        match data {
            TypeData::Void | TypeData::Label | TypeData::Metadata | TypeData::Token | TypeData::X86Amx => {}
            TypeData::Int(number) | TypeData::Ptr(number) => digest.add(number),
            TypeData::Float(kind) => digest.add(kind),
            TypeData::Vector { element: _, lanes } => digest.add(lanes),
            TypeData::Array { element: _, len } => digest.add(len),
            TypeData::Struct(StructType { name: _, fields: _, packed, opaque }) => digest.add((packed, opaque)),
            TypeData::Function(FunctionType { ret: _, params: _, variadic }) => digest.add(variadic),
            TypeData::Target { name, types: _, ints } => digest.add((self.text(*name), ints)),
        }
        ctx.subtypes(ty).for_each(|part| digest.add(self.ty(part)));
        *self.types.entry(ty).or_insert(digest.fingerprint())
    }

    pub fn constant(&mut self, constant: Const) -> Fingerprint {
        if let Some(&known) = self.constants.get(&constant) {
            return known;
        }
        let (ctx, mut digest) = (self.ctx, Digest::default());
        let data = ctx.const_data(constant);
        digest.add((discriminant(data), self.ty(ctx.const_type(constant))));
        match data {
            ConstData::Int(value) => digest.add(value),
            ConstData::Float(value) => digest.add(value.raw()),
            ConstData::Zero | ConstData::Undef | ConstData::Poison => {}
            ConstData::Splat(_) | ConstData::Aggregate(_) | ConstData::PtrAuth(_) => {}
            ConstData::Bytes(bytes) => digest.add(bytes),
            ConstData::Global(global) | ConstData::DsoLocalEquivalent(global) | ConstData::NoCfi(global) => {
                digest.add(self.label(*global));
            }
            ConstData::Expr(ConstExpr { op, flags, operands: _, in_range }) => {
                self.op(*op, &mut digest);
                digest.add((flags, in_range));
            }
            ConstData::BlockAddress(global, block) => {
                let f = self.symbols.and_then(|symbols| symbols[*global].body);
                let name = f.map(|f| self.text(f.name(*block))).filter(|name| !name.is_empty());
                let position = f.filter(|_| name.is_none()).map(|f| f.blocks().position(|own| own == *block));
                digest.add((self.label(*global), name, position, f.is_none().then_some(block)));
            }
            ConstData::InlineAsm(InlineAsm {
                text,
                constraints,
                side_effects,
                align_stack,
                intel_dialect,
                unwinds,
            }) => {
                digest.add((self.text(*text), self.text(*constraints)));
                digest.add((side_effects, align_stack, intel_dialect, unwinds));
            }
            ConstData::Metadata(md) => digest.add(self.metadata(*md)),
        }
        ctx.const_operands(constant).iter().for_each(|&part| digest.add(self.constant(part)));
        *self.constants.entry(constant).or_insert(digest.fingerprint())
    }

    pub fn attr(&mut self, attr: &Attr) -> Fingerprint {
        match attr {
            Attr::Type(kind, ty) => Fingerprint::of((kind, self.ty(*ty))),
            Attr::String(key, value) => Fingerprint::of((self.text(*key), self.text(*value))),
            Attr::Flag(_)
            | Attr::Int(..)
            | Attr::AllocSize(..)
            | Attr::Captures(_)
            | Attr::Memory(_)
            | Attr::NoFpClass(_)
            | Attr::VScaleRange(..)
            | Attr::Range(..)
            | Attr::Initializes(_) => Fingerprint::of(attr),
        }
    }

    fn attr_set(&mut self, set: AttrSet) -> Fingerprint {
        if let Some(&known) = self.sets.get(&set) {
            return known;
        }
        let ctx = self.ctx;
        let each: Vec<_> = ctx.attrs(set).iter().map(|attr| self.attr(attr)).collect();
        *self.sets.entry(set).or_insert(Fingerprint::of(each))
    }

    pub fn attrs(&mut self, attrs: &Attrs) -> Fingerprint {
        let sets = [attrs.function, attrs.ret].into_iter().chain(attrs.params().iter().copied());
        Fingerprint::of(sets.map(|set| self.attr_set(set)).collect::<Vec<_>>())
    }

    /// One node with all that it refers to.
    pub fn metadata(&mut self, root: Md) -> Fingerprint {
        let mut digest = Digest::default();
        self.walk(root, &mut Ranks::default(), &mut digest);
        digest.fingerprint()
    }

    /// The attachments that have a meaning and that `keep` accepts.
    pub(super) fn attachments(&mut self, attached: &Attachments, keep: impl Fn(MdKind) -> bool) -> Fingerprint {
        let (mut digest, mut kept) = (Digest::default(), attached.clone());
        kept.retain(keep);
        self.attached(&kept, &mut Ranks::default(), &mut digest);
        digest.fingerprint()
    }

    fn attached(&mut self, attached: &Attachments, ranks: &mut Ranks, digest: &mut Digest) {
        for (kind, md) in attached.iter().filter(|&(kind, _)| kind != MdKind::DBG && kind != MdKind::DI_ASSIGN_ID) {
            digest.add((true, self.ctx.md_kind_name(kind)));
            self.walk(md, ranks, digest);
        }
        digest.add(false);
    }

    fn walk(&mut self, root: Md, ranks: &mut Ranks, digest: &mut Digest) {
        let (ctx, mut work) = (self.ctx, vec![Some(root)]);
        while let Some(item) = work.pop() {
            let data = item.map(|md| ctx.md_data(md));
            digest.add(data.map(discriminant));
            match item.zip(data) {
                None | Some((_, MdData::Node { .. })) => {}
                Some((_, MdData::String(text))) => digest.add(self.text(*text)),
                Some((_, MdData::Value(constant))) => digest.add(self.constant(*constant)),
                Some((md, MdData::Tuple { distinct, items })) => {
                    let next = ranks.len();
                    let rank = *ranks.entry(md).or_insert(next);
                    digest.add((rank, distinct, items.len()));
                    work.extend(items.iter().filter(|_| rank == next));
                }
            }
        }
    }

    fn access(&self, Access { align, volatile, ordering, scope }: Access) -> impl Hash + use<'a> {
        (align, volatile, ordering, self.text(scope))
    }

    /// All but a call's convention, which [`Self::body`] adds.
    fn op(&mut self, op: Op, digest: &mut Digest) {
        let ctx = self.ctx;
        digest.add(op.name());
        match op {
            Op::Gep(ty) => digest.add(self.ty(ty)),
            Op::ShuffleVector(list) | Op::ExtractValue(list) | Op::InsertValue(list) => digest.add(ctx.indices(list)),
            Op::Alloca { ty, align, inalloca, swifterror } => digest.add((self.ty(ty), align, inalloca, swifterror)),
            Op::Load(access) | Op::Store(access) => digest.add(self.access(access)),
            Op::Fence { ordering, scope } => digest.add((ordering, self.text(scope))),
            Op::CmpXchg { access, failure, weak } => digest.add((self.access(access), failure, weak)),
            Op::AtomicRmw(operation, access) => digest.add((operation, self.access(access))),
            Op::Call(site) | Op::Invoke(site) | Op::CallBr(site) => {
                let CallData { signature, conv: _, tail, attrs, bundles } = ctx.call_data(site);
                digest.add((self.ty(*signature), tail, self.attrs(attrs), bundles.len()));
                bundles.iter().for_each(|bundle| digest.add((self.text(bundle.tag), bundle.len)));
            }
            Op::Bin(_) | Op::Cast(_) | Op::FNeg | Op::Select | Op::Freeze | Op::Phi | Op::VaArg => {}
            Op::ExtractElement | Op::InsertElement | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet => {}
            Op::Ret | Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr | Op::Resume | Op::Unreachable => {}
            Op::ICmp(predicate) => digest.add(predicate),
            Op::FCmp(predicate) => digest.add(predicate),
            Op::LandingPad { cleanup: flag } | Op::CatchSwitch { unwinds: flag } => digest.add(flag),
        }
    }

    /// A function's type, attributes and instructions.
    pub fn body(&mut self, f: &Function) -> Fingerprint {
        let (ctx, mut digest, mut ranks) = (self.ctx, Digest::default(), Ranks::default());
        let (mut blocks, mut insts) = (vec![0; f.block_capacity()], vec![0; f.inst_capacity()]);
        f.blocks().zip(0_u32..).for_each(|(block, position)| blocks[block.as_u32() as usize] = position);
        f.all_insts().zip(0_u32..).for_each(|(inst, position)| insts[inst.as_u32() as usize] = position);
        let header = ctx.global(f.global);
        digest.add((self.ty(header.value_type), self.attrs(&header.attrs)));
        for block in f.blocks() {
            digest.add((f.insts(block).count(), f.is_address_taken(block).then(|| self.text(f.name(block)))));
            for inst in f.insts(block) {
                self.op(f.op(inst), &mut digest);
                digest.add((f.flags(inst), self.ty(f.ty(inst)), f.operands(inst).len()));
                for &operand in f.operands(inst) {
                    digest.add(discriminant(&operand));
                    match operand {
                        Value::Const(constant) => match ctx.const_data(constant) {
                            ConstData::Metadata(md) => self.walk(*md, &mut ranks, &mut digest),
                            _ => digest.add(self.constant(constant)),
                        },
                        Value::Arg(index) => digest.add(index),
                        Value::Inst(other) => digest.add(insts[other.as_u32() as usize]),
                        Value::Block(other) => digest.add(blocks[other.as_u32() as usize]),
                    }
                }
                if f.op(inst) == Op::Phi {
                    f.phi_blocks(inst).iter().for_each(|from| digest.add(blocks[from.as_u32() as usize]));
                }
                if let Some(call) = f.call_data(ctx, inst) {
                    // Which convention a call and its callee agree on makes no difference to the caller.
                    let callee = f.called_function(ctx, inst).and_then(|callee| ctx.global(callee).as_function());
                    digest.add(callee.is_none_or(|callee| callee.conv != call.conv).then_some(call.conv));
                }
                self.attached(f.metadata(inst), &mut ranks, &mut digest);
            }
        }
        digest.fingerprint()
    }
}
