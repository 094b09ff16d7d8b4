//! A whole file of IR.

use crate::keyword::keywords;
use crate::{Context, Function, Global, Md, Sym};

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

    /// The value of a module flag.
    pub fn flag(&self, key: &str) -> Option<Md> {
        self.named("llvm.module.flags").iter().find_map(|&flag| match *self.ctx.md_items(flag) {
            [_, Some(name), value] if self.ctx.md_as_bytes(name) == Some(key.as_bytes()) => value,
            _ => None,
        })
    }
}
