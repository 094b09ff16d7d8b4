//! A whole file of IR.

use crate::keyword::keywords;
use crate::{Context, Function, Global, Md, MdData, MdKind, Sym};

keywords! {
    ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest", NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

/// The bodies are apart from the context, so that a pass can change one while it reads the other.
#[derive(Default)]
pub struct Module {
    pub ctx: Context,
    /// The functions that have a body, in order.
    pub functions: Vec<Function>,
    /// What the `; ModuleID` comment shows.
    pub id: Sym,
    pub source_filename: Sym,
    /// The lines of `module asm`, each ending in a newline.
    pub asm: Vec<u8>,
    pub comdats: rustc_hash::FxHashMap<Sym, ComdatKind>,
    pub named_metadata: Vec<(Sym, Vec<Md>)>,
    /// Where the named metadata starts in the text that the module was read from.
    pub named_metadata_offset: Option<usize>,
    /// What the reader has dropped, for the user to know.
    pub warnings: Vec<String>,
}

impl Module {
    pub fn body(&self, global: Global) -> Option<&Function> {
        self.functions.iter().find(|function| function.global == global)
    }

    /// The operands of `!name = !{...}`.
    pub fn named(&self, name: &str) -> &[Md] {
        let found = self.named_metadata.iter().find(|(own, _)| self.ctx.bytes(*own) == name.as_bytes());
        found.map_or(&[], |(_, items)| items)
    }

    /// Replaces the metadata that the module refers to directly. `map` is told the kind of an
    /// attachment, and may drop it with `None`; other references stay in that case.
    pub(crate) fn map_metadata(&mut self, mut map: impl FnMut(&Context, Option<MdKind>, Md) -> Option<Md>) {
        for global in self.ctx.globals() {
            let mut attachments = std::mem::take(&mut self.ctx.global_mut(global).metadata);
            attachments.map(|kind, md| map(&self.ctx, Some(kind), md));
            self.ctx.global_mut(global).metadata = attachments;
        }
        let ctx = &self.ctx;
        for md in self.named_metadata.iter_mut().flat_map(|(_, items)| items) {
            *md = map(ctx, None, *md).unwrap_or(*md);
        }
        self.functions.iter_mut().for_each(|f| f.map_metadata(ctx, &mut |kind, md| map(ctx, kind, md)));
    }

    /// Removes all debug information.
    pub fn strip_debug_info(&mut self) {
        let ctx = &self.ctx;
        self.named_metadata
            .retain(|(name, _)| !ctx.bytes(*name).starts_with(b"llvm.dbg.") && ctx.bytes(*name) != b"llvm.gcov");
        self.functions.iter_mut().for_each(Function::drop_all_records);
        let mut loop_ids = rustc_hash::FxHashMap::default();
        self.map_metadata(|ctx, kind, md| match kind? {
            MdKind::DBG | MdKind::DI_ASSIGN_ID => None,
            MdKind::LOOP => *loop_ids.entry(md).or_insert_with(|| without_locations(ctx, md)),
            kind => (ctx.md_kind_name(kind) != b"heapallocsite").then_some(md),
        });
    }

    /// The value of a module flag.
    pub fn flag(&self, key: &str) -> Option<Md> {
        self.named("llvm.module.flags").iter().find_map(|&flag| match *self.ctx.md_items(flag) {
            [_, Some(name), value] if self.ctx.md_as_bytes(name) == Some(key.as_bytes()) => value,
            _ => None,
        })
    }
}

/// A loop's id without its source locations; `None` if it has nothing else.
fn without_locations(ctx: &Context, id: Md) -> Option<Md> {
    let properties = ctx.md_items(id).iter().skip(1).flatten().copied();
    let kept: Vec<Md> = properties.clone().filter(|&md| !matches!(ctx.md_data(md), MdData::Node { .. })).collect();
    if kept.len() == properties.count() { Some(id) } else { (!kept.is_empty()).then(|| ctx.md_self_tuple(&kept)) }
}
