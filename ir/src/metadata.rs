//! Metadata, and its attachment to instructions and globals.

use smallvec::SmallVec;

use crate::intern::lock;
use crate::{ApInt, Const, Context, Md, Sym};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MdData {
    String(Sym),
    Value(Const),
    /// `!{...}`; `None` is `null`.
    Tuple {
        distinct: bool,
        items: Box<[Option<Md>]>,
    },
    /// A debug-information node such as `!DILocation(...)`, with the fields that are printed, in that order.
    Node {
        distinct: bool,
        kind: &'static str,
        fields: Box<[(&'static str, MdField)]>,
    },
}

/// A field of a debug-information node. Those of a `DIExpression` have no names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MdField {
    Ref(Option<Md>),
    /// `{!1, !2}`
    List(Box<[Option<Md>]>),
    String(Sym),
    /// A number, a truth value, a DWARF constant or flags, as printed.
    Word(Sym),
}

impl MdData {
    pub fn is_distinct(&self) -> bool {
        matches!(self, MdData::Tuple { distinct: true, .. } | MdData::Node { distinct: true, .. })
    }

    /// The metadata that this refers to, in the order of printing.
    pub fn references(&self) -> impl DoubleEndedIterator<Item = Md> + '_ {
        let (items, fields): (&[Option<Md>], &[(&str, MdField)]) = match self {
            MdData::Tuple { items, .. } => (items, &[]),
            MdData::Node { fields, .. } => (&[], fields),
            _ => (&[], &[]),
        };
        items.iter().chain(fields.iter().flat_map(|(_, field)| field.references())).flatten().copied()
    }

    pub(crate) fn make_distinct(&mut self) {
        if let MdData::Tuple { distinct, .. } | MdData::Node { distinct, .. } = self {
            *distinct = true;
        }
    }

    pub(crate) fn references_mut(&mut self) -> impl Iterator<Item = &mut Md> {
        let (items, fields): (&mut [Option<Md>], &mut [(&str, MdField)]) = match self {
            MdData::Tuple { items, .. } => (items, &mut []),
            MdData::Node { fields, .. } => (&mut [], fields),
            _ => (&mut [], &mut []),
        };
        let in_fields = fields.iter_mut().flat_map(|(_, field)| match field {
            MdField::Ref(target) => std::slice::from_mut(target),
            MdField::List(items) => items,
            _ => &mut [],
        });
        items.iter_mut().chain(in_fields).flatten()
    }
}

impl MdField {
    pub fn references(&self) -> &[Option<Md>] {
        match self {
            MdField::Ref(target) => std::slice::from_ref(target),
            MdField::List(items) => items,
            _ => &[],
        }
    }
}

/// The name of an attachment, such as `!range`. Attachments are printed in the order of their kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MdKind(u32);

impl MdKind {
    /// The names of the kinds that every module has.
    pub const FIXED: &[&str] = FIXED_KINDS;
}

macro_rules! fixed_kinds {
    ($($constant:ident $name:literal)*) => {
        const FIXED_KINDS: &[&str] = &[$($name),*];
        fixed_kinds!(@constants 0, $($constant)*);
    };
    (@constants $index:expr, $first:ident $($rest:ident)*) => {
        impl MdKind { pub const $first: MdKind = MdKind($index); }
        fixed_kinds!(@constants $index + 1, $($rest)*);
    };
    (@constants $index:expr,) => {};
}

fixed_kinds! {
    DBG "dbg" TBAA "tbaa" PROF "prof" FPMATH "fpmath" RANGE "range" TBAA_STRUCT "tbaa.struct"
    INVARIANT_LOAD "invariant.load" ALIAS_SCOPE "alias.scope" NOALIAS "noalias" NONTEMPORAL "nontemporal"
    PARALLEL_LOOP_ACCESS "llvm.mem.parallel_loop_access" NONNULL "nonnull" DEREFERENCEABLE "dereferenceable"
    DEREFERENCEABLE_OR_NULL "dereferenceable_or_null" MAKE_IMPLICIT "make.implicit" UNPREDICTABLE "unpredictable"
    INVARIANT_GROUP "invariant.group" ALIGN "align" LOOP "llvm.loop" TYPE "type" SECTION_PREFIX "section_prefix"
    ABSOLUTE_SYMBOL "absolute_symbol" ASSOCIATED "associated" CALLEES "callees" IRR_LOOP "irr_loop"
    ACCESS_GROUP "llvm.access.group" CALLBACK "callback" PRESERVE_ACCESS_INDEX "llvm.preserve.access.index"
    VCALL_VISIBILITY "vcall_visibility" NOUNDEF "noundef" ANNOTATION "annotation" NOSANITIZE "nosanitize"
    FUNC_SANITIZE "func_sanitize" EXCLUDE "exclude" MEMPROF "memprof" CALLSITE "callsite" KCFI_TYPE "kcfi_type"
    PCSECTIONS "pcsections" DI_ASSIGN_ID "DIAssignID" CORO_OUTSIDE_FRAME "coro.outside.frame" MMRA "mmra"
    NOALIAS_ADDRSPACE "noalias.addrspace" CALLEE_TYPE "callee_type" NOFREE "nofree" CAPTURES "captures"
    ALLOC_TOKEN "alloc_token" IMPLICIT_REF "implicit.ref"
}

/// The kinds that a module adds to the fixed ones, in the order of their first use.
#[derive(Default)]
pub(crate) struct MdKinds {
    names: Vec<Sym>,
    kinds: rustc_hash::FxHashMap<Sym, MdKind>,
}

/// What is attached to one instruction or global, sorted by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachments(SmallVec<[(MdKind, Md); 2]>);

impl Attachments {
    #[inline]
    pub fn get(&self, kind: MdKind) -> Option<Md> {
        self.iter().find(|&(own, _)| own == kind).map(|(_, md)| md)
    }

    pub fn has(&self, kind: MdKind) -> bool {
        self.get(kind).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (MdKind, Md)> + '_ {
        self.0.iter().copied()
    }

    /// Replaces what is attached under `kind`; `None` removes it.
    pub fn set(&mut self, kind: MdKind, md: Option<Md>) {
        self.retain(|own| own != kind);
        if let Some(md) = md {
            self.add(kind, md);
        }
    }

    /// Adds one more: a global may have several of a kind.
    pub fn add(&mut self, kind: MdKind, md: Md) {
        self.0.insert(self.0.partition_point(|&(own, _)| own <= kind), (kind, md));
    }

    /// Replaces each node by what `map` makes of it, and drops it for `None`.
    pub fn map(&mut self, mut map: impl FnMut(MdKind, Md) -> Option<Md>) {
        self.0.retain(|(kind, md)| map(*kind, *md).map(|new| *md = new).is_some());
    }

    pub fn retain(&mut self, keep: impl Fn(MdKind) -> bool) {
        self.0.retain(|&mut (kind, _)| keep(kind));
    }
}

impl Context {
    #[inline]
    pub fn md_data(&self, md: Md) -> &MdData {
        self.metadata.get(md.0)
    }

    /// Distinct data gets a new id each time.
    pub fn intern_md(&self, data: MdData) -> Md {
        Md(if data.is_distinct() { self.metadata.push_with(|_| data) } else { self.metadata.intern(data) })
    }

    pub fn md_string(&self, text: impl AsRef<[u8]>) -> Md {
        self.intern_md(MdData::String(self.sym(text)))
    }

    pub fn md_value(&self, constant: Const) -> Md {
        self.intern_md(MdData::Value(constant))
    }

    pub fn md_tuple(&self, items: impl IntoIterator<Item = Md>) -> Md {
        self.intern_md(MdData::Tuple { distinct: false, items: items.into_iter().map(Some).collect() })
    }

    /// A distinct tuple of itself and then `items`: the form of a loop's id.
    pub fn md_self_tuple(&self, items: &[Md]) -> Md {
        let items = |own| [Md(own)].iter().chain(items).copied().map(Some).collect();
        Md(self.metadata.push_with(|own| MdData::Tuple { distinct: true, items: items(own) }))
    }

    /// The items of a tuple; none for anything else.
    #[inline]
    pub fn md_items(&self, md: Md) -> &[Option<Md>] {
        if let MdData::Tuple { items, .. } = self.md_data(md) { items } else { &[] }
    }

    pub fn md_as_bytes(&self, md: Md) -> Option<&[u8]> {
        if let MdData::String(text) = self.md_data(md) { Some(self.bytes(*text)) } else { None }
    }

    #[inline]
    pub fn md_as_const(&self, md: Md) -> Option<Const> {
        if let MdData::Value(constant) = self.md_data(md) { Some(*constant) } else { None }
    }

    /// The integer at `index` of a tuple.
    pub fn md_int_at(&self, tuple: Md, index: usize) -> Option<&ApInt> {
        self.as_int(self.md_as_const((*self.md_items(tuple).get(index)?)?)?)
    }

    /// The field `name` of a debug-information node.
    pub fn md_field(&self, node: Md, name: &str) -> Option<&MdField> {
        let MdData::Node { fields, .. } = self.md_data(node) else { return None };
        fields.iter().find(|(own, _)| *own == name).map(|(_, field)| field)
    }

    pub fn md_kind(&self, name: &[u8]) -> MdKind {
        if let Some(index) = FIXED_KINDS.iter().position(|fixed| fixed.as_bytes() == name) {
            return MdKind(index as u32);
        }
        let name = self.sym(name);
        let MdKinds { names, kinds } = &mut *lock(&self.md_kinds);
        *kinds.entry(name).or_insert_with(|| {
            names.push(name);
            MdKind((FIXED_KINDS.len() + names.len() - 1) as u32)
        })
    }

    pub fn md_kind_name(&self, kind: MdKind) -> &[u8] {
        match FIXED_KINDS.get(kind.0 as usize) {
            Some(name) => name.as_bytes(),
            None => self.bytes(lock(&self.md_kinds).names[kind.0 as usize - FIXED_KINDS.len()]),
        }
    }
}
