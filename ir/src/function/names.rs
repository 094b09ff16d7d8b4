//! The names of arguments, blocks and instructions, kept unique in LLVM's way.

use rustc_hash::FxHashSet;

use super::Function;
use crate::{Context, Sym, Type, Value};

/// New names are cut to this length, as in LLVM: passes make them by appending to others, over and over.
const MAX_NAME: usize = 1024;

#[derive(Clone, Default)]
pub(super) struct NameTable {
    /// Built when a name is first given: a function that is only read and printed needs none.
    taken: Option<FxHashSet<Sym>>,
    /// The last number appended to any name.
    last_suffix: u32,
}

impl Function {
    /// [`Sym::EMPTY`] for a value that is printed with a number.
    pub fn name(&self, value: impl Into<Value>) -> Sym {
        match value.into() {
            Value::Const(_) => Sym::EMPTY,
            Value::Arg(index) => self.args[index as usize].name,
            Value::Inst(inst) => self.insts[inst].name,
            Value::Block(block) => self.blocks[block].name,
        }
    }

    /// Names a value, with a number appended if the name is taken. Constants and instructions
    /// without a result stay nameless.
    pub fn set_name(&mut self, ctx: &Context, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let (value, name) = (value.into(), name.as_ref());
        let name = &name[..name.len().min(MAX_NAME)];
        if !self.can_have_name(value) || ctx.bytes(self.name(value)) == name {
            return;
        }
        self.clear_name(value);
        if name.is_empty() {
            return;
        }
        let mut taken = self.names.taken.take().unwrap_or_else(|| self.names_in_use());
        let mut unique = ctx.sym(name);
        while !taken.insert(unique) {
            self.names.last_suffix += 1;
            let suffix = self.names.last_suffix.to_string();
            unique = ctx.sym([&name[..name.len().min(MAX_NAME - suffix.len())], suffix.as_bytes()].concat());
        }
        self.names.taken = Some(taken);
        self.swap_name(value, unique);
    }

    /// Names `value` as `model` with a suffix, such as `x.lcssa` for `x`; if `model` has no name, by the suffix alone.
    pub fn name_after(&mut self, ctx: &Context, value: impl Into<Value>, model: impl Into<Value>, suffix: &str) {
        self.set_name(ctx, value, [ctx.bytes(self.name(model)), suffix.as_bytes()].concat());
    }

    /// Moves the name of `from` to `value`.
    pub fn take_name(&mut self, value: impl Into<Value>, from: impl Into<Value>) {
        let (value, from) = (value.into(), from.into());
        if !self.can_have_name(value) {
            self.clear_name(from);
        } else if value != from {
            self.clear_name(value);
            let name = self.swap_name(from, Sym::EMPTY);
            self.swap_name(value, name);
        }
    }

    pub fn clear_name(&mut self, value: impl Into<Value>) {
        let old = self.swap_name(value.into(), Sym::EMPTY);
        if let Some(taken) = self.names.taken.as_mut().filter(|_| old != Sym::EMPTY) {
            taken.remove(&old);
        }
    }

    /// Sets a name that the caller knows to be unique, and returns the old one.
    pub(crate) fn swap_name(&mut self, value: Value, name: Sym) -> Sym {
        let slot = match value {
            Value::Const(_) => return Sym::EMPTY,
            Value::Arg(index) => &mut self.args[index as usize].name,
            Value::Inst(inst) => &mut self.insts[inst].name,
            Value::Block(block) => &mut self.blocks[block].name,
        };
        std::mem::replace(slot, name)
    }

    fn can_have_name(&self, value: Value) -> bool {
        !value.is_const() && value.as_inst().is_none_or(|inst| self.ty(inst) != Type::VOID)
    }

    fn names_in_use(&self) -> FxHashSet<Sym> {
        let args = self.args.iter().map(|arg| arg.name);
        let blocks = self.blocks.values().map(|block| block.name);
        args.chain(blocks).chain(self.insts.values().map(|inst| inst.name)).filter(|&name| name != Sym::EMPTY).collect()
    }
}
