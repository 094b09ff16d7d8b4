//! The tables that the functions of a module share.

use std::borrow::Cow;
use std::sync::Mutex;

use crate::attributes::AttrList;
use crate::global::GlobalTable;
use crate::intern::Interner;
use crate::metadata::MdKinds;
use crate::{CallData, CallSite, ConstData, DataLayout, Indices, MdData, Sym, Type, TypeData};

/// Types, constants, attributes, metadata and globals.
///
/// The tables only grow, and do so through `&self`: a pass can hold a `&ConstData` while it makes
/// another constant, and several threads can work on one module.
pub struct Context {
    pub layout: DataLayout,
    pub triple: Sym,
    syms: Interner<Box<[u8]>>,
    indices: Interner<Box<[u32]>>,
    calls: Interner<CallData>,
    pub(crate) types: Interner<TypeData>,
    pub(crate) consts: Interner<(Type, ConstData)>,
    pub(crate) attr_sets: Interner<AttrList>,
    pub(crate) metadata: Interner<MdData>,
    pub(crate) md_kinds: Mutex<MdKinds>,
    pub(crate) globals: GlobalTable,
}

impl Default for Context {
    fn default() -> Self {
        let mut ctx = Self {
            layout: DataLayout::default(),
            triple: Sym::EMPTY,
            syms: Interner::default(),
            indices: Interner::default(),
            calls: Interner::default(),
            types: Interner::default(),
            consts: Interner::default(),
            attr_sets: Interner::default(),
            metadata: Interner::default(),
            md_kinds: Mutex::default(),
            globals: GlobalTable::default(),
        };
        // These get the ids that `Sym::EMPTY`, `AttrSet::EMPTY`, `Type::I1` and the like promise.
        ctx.sym("");
        ctx.attr_set([]);
        ctx.intern_common_types();
        ctx.types.settle();
        ctx
    }
}

impl Context {
    /// For when a module has been read, which makes nearly all that passes will look up.
    pub(crate) fn settle(&mut self) {
        self.syms.settle();
        self.calls.settle();
        self.types.settle();
        self.consts.settle();
        self.attr_sets.settle();
        self.metadata.settle();
        self.globals.settle();
    }

    pub fn sym(&self, text: impl AsRef<[u8]>) -> Sym {
        Sym(self.syms.intern_as::<[u8], _>(text.as_ref(), Box::from))
    }

    #[inline]
    pub fn bytes(&self, sym: Sym) -> &[u8] {
        self.syms.get(sym.0)
    }

    /// For messages: bytes that are not UTF-8 are replaced.
    pub fn text(&self, sym: Sym) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(sym))
    }

    pub fn index_list(&self, indices: &[u32]) -> Indices {
        Indices(self.indices.intern_as::<[u32], _>(indices, Box::from))
    }

    pub fn indices(&self, list: Indices) -> &[u32] {
        self.indices.get(list.0)
    }

    pub fn call_site(&self, data: CallData) -> CallSite {
        CallSite(self.calls.intern(data))
    }

    #[inline]
    pub fn call_data(&self, site: CallSite) -> &CallData {
        self.calls.get(site.0)
    }
}
