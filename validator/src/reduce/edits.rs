//! Ways to make a module smaller. They need not keep its meaning, only leave it valid.

use std::ops::Range;

use rir_ir::{
    Attr, AttrKind, AttrPlace, Attrs, Block, Context, Flags, Function, Global, GlobalKind, Inst, Linkage, Module, Op,
    Position, Sym, Type, Value,
};
use rustc_hash::FxHashSet;

use crate::module::{Symbols, closure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edit {
    /// Drops debug information, named metadata and the file's name.
    Strip,
    /// Drops what the refuted symbol does not refer to, and keeps none of its users.
    Isolate,
    /// Makes a declaration of another function or of a variable.
    Declare,
    /// Ends a block with a `ret`.
    Return,
    /// Makes a branch always take its first or its last successor.
    TakeFirst,
    TakeLast,
    /// Deletes an instruction. Its value comes from a new parameter.
    Parameter,
    /// Replaces an instruction by one of its operands.
    Bypass,
    Zero,
    /// Joins a block to its only predecessor.
    Merge,
    /// Drops the metadata, flags and call attributes of an instruction.
    Bare,
    /// Drops the attributes of a function.
    Unattributed,
    DropParameter,
}

#[derive(Clone, Copy)]
enum Place {
    Module,
    Global(Global),
    /// With the index of the function.
    Inst(usize, Inst),
    Parameter(usize, u32),
}

impl Edit {
    /// Those that remove most come first.
    pub const ALL: [Self; 13] = [
        Self::Strip,
        Self::Isolate,
        Self::Declare,
        Self::Return,
        Self::TakeFirst,
        Self::TakeLast,
        Self::Parameter,
        Self::Bypass,
        Self::Zero,
        Self::Merge,
        Self::Bare,
        Self::Unattributed,
        Self::DropParameter,
    ];

    pub fn count(self, module: &Module, name: &str) -> usize {
        self.places(module, name).len()
    }

    fn places(self, module: &Module, name: &str) -> Vec<Place> {
        let (ctx, functions) = (&module.ctx, module.functions.iter().enumerate());
        let globals = |fits: &dyn Fn(Global) -> bool| {
            ctx.globals().into_iter().filter(|&it| fits(it)).map(Place::Global).collect()
        };
        match self {
            Self::Strip | Self::Isolate => vec![Place::Module],
            Self::Declare => globals(&|it| !ctx.global(it).is_declaration() && ctx.global_name(it) != name.as_bytes()),
            Self::Unattributed => {
                globals(&|it| ctx.global(it).attrs != Attrs::default() && ctx.global(it).intrinsic().is_none())
            }
            Self::DropParameter => {
                let unused = |(at, f): (usize, &Function)| {
                    let indices = (0..f.args().len() as u32).filter(|&index| !f.has_uses(Value::Arg(index)));
                    indices.map(|index| Place::Parameter(at, index)).collect::<Vec<_>>()
                };
                functions.flat_map(unused).collect()
            }
            _ => {
                let insts = functions.flat_map(|(at, f)| f.all_insts().map(move |inst| (at, f, inst)));
                insts
                    .filter(|&(_, f, inst)| self.fits(ctx, f, inst))
                    .map(|(at, _, inst)| Place::Inst(at, inst))
                    .collect()
            }
        }
    }

    fn fits(self, ctx: &Context, f: &Function, inst: Inst) -> bool {
        let (op, block) = (f.op(inst), f.block_of(inst));
        let is_removable = !op.is_terminator() && !op.is_exception_pad() && f.ty(inst) != Type::TOKEN;
        match self {
            Self::Return => op.is_terminator() && !matches!(op, Op::Ret | Op::Unreachable),
            Self::TakeFirst => matches!(op, Op::CondBr | Op::Switch | Op::IndirectBr | Op::Invoke(_)),
            Self::TakeLast => matches!(op, Op::CondBr | Op::Switch | Op::IndirectBr),
            Self::Parameter => is_removable,
            Self::Bypass => is_removable && stand_in(ctx, f, inst).is_some(),
            Self::Zero => is_removable && f.has_uses(inst),
            Self::Merge => {
                op == Op::Br && f.successors(block).all(|next| next != block && f.single_predecessor(next).is_some())
            }
            Self::Bare => {
                let has_attrs = f.call_data(ctx, inst).is_some_and(|data| data.attrs != Attrs::default());
                has_attrs || !f.flags(inst).is_empty() || !f.metadata(inst).is_empty()
            }
            Self::Strip | Self::Isolate | Self::Declare | Self::Unattributed | Self::DropParameter => false,
        }
    }

    /// The text of `module` with this edit made at a run of its places; `None` if that is not valid.
    pub fn apply(self, mut module: Module, name: &str, run: Range<usize>) -> Option<Vec<u8>> {
        let places = self.places(&module, name);
        let symbols = Symbols::new(&module);
        let has_users: Vec<bool> = module.functions.iter().map(|f| !symbols[f.global].users.is_empty()).collect();
        for &place in places.get(run)?.iter().rev() {
            match place {
                Place::Module if self == Self::Strip => {
                    module.strip_debug_info();
                    module.named_metadata.clear();
                    (module.id, module.source_filename) = Default::default();
                }
                Place::Module => {}
                Place::Global(global) if self == Self::Declare => declare(&mut module, global),
                Place::Global(global) => unattribute(&mut module.ctx, global),
                Place::Inst(at, inst) => self.edit(&mut module.ctx, &mut module.functions[at], inst, has_users[at]),
                Place::Parameter(at, index) if !has_users[at] => {
                    drop_parameter(&mut module.ctx, &mut module.functions[at], index)
                }
                Place::Parameter(..) => {}
            }
        }
        module.functions.iter_mut().for_each(|f| drop_unreachable(&module.ctx, f));
        collect_garbage(&mut module, name, self == Self::Isolate);
        let mut text = Vec::new();
        rir_ir::verify(&module).ok()?;
        rir_ir::print::module(&module, &mut text);
        Some(text)
    }

    fn edit(self, ctx: &mut Context, f: &mut Function, inst: Inst, has_users: bool) {
        let (block, ty) = (f.block_of(inst), f.ty(inst));
        match self {
            Self::Return => end_with(ctx, f, block, None),
            Self::TakeFirst | Self::TakeLast => {
                let next =
                    if self == Self::TakeFirst { f.successors(block).next() } else { f.successors(block).next_back() };
                end_with(ctx, f, block, next);
            }
            Self::Parameter if f.has_uses(inst) && !has_users => {
                let (parameter, place) = (f.push_arg(ty), AttrPlace::Param(f.args().len() - 1));
                // So that the fault does not turn into one that needs undef.
                let defined = ctx.attr_set([Attr::Flag(AttrKind::NoUndef)]);
                ctx.global_mut(f.global).attrs.set(place, defined);
                retype(ctx, f);
                f.take_name(parameter, inst);
                replace(ctx, f, inst, Some(parameter));
            }
            Self::Parameter | Self::Zero => replace(ctx, f, inst, None),
            Self::Bypass => replace(ctx, f, inst, stand_in(ctx, f, inst)),
            Self::Merge => merge(ctx, f, block),
            Self::Bare => {
                f.set_flags(inst, Flags::empty());
                *f.metadata_mut(inst) = Default::default();
                if f.op(inst).call_site().is_some() {
                    f.edit_call(ctx, inst, |data| data.attrs = Attrs::default());
                }
            }
            Self::Strip | Self::Isolate | Self::Declare | Self::Unattributed | Self::DropParameter => {}
        }
    }
}

/// An operand of the instruction's own type, if possible no constant.
fn stand_in(ctx: &Context, f: &Function, inst: Inst) -> Option<Value> {
    let fits = |value: &Value| *value != inst.into() && f.type_of(ctx, *value) == f.ty(inst);
    f.operands(inst).iter().copied().filter(fits).min_by_key(|value| value.is_const())
}

/// Erases `inst`. Its users get `value`, or else zero.
fn replace(ctx: &Context, f: &mut Function, inst: Inst, value: Option<Value>) {
    if f.has_uses(inst) {
        f.replace_all_uses(inst, value.unwrap_or_else(|| ctx.zero(f.ty(inst)).into()));
    }
    f.erase(ctx, inst);
}

/// Lets the phis of `block` keep `count` of their edges from `from`.
fn keep_edges(f: &mut Function, block: Block, from: Block, count: usize) {
    for phi in f.phis(block).collect::<Vec<_>>() {
        let mut seen = 0;
        f.retain_incoming(phi, |_, _, own| {
            seen += usize::from(own == from);
            own != from || seen <= count
        });
    }
}

/// Ends `block` with a branch to `next`, or else with a `ret`.
fn end_with(ctx: &Context, f: &mut Function, block: Block, next: Option<Block>) {
    for successor in f.successors(block).collect::<Vec<_>>() {
        keep_edges(f, successor, block, usize::from(Some(successor) == next));
    }
    replace(ctx, f, f.terminator(block), None);
    let ty = f.return_type(ctx);
    // The last value of the right type keeps what leads to it in sight.
    let last = f.insts_reversed(block).find(|&inst| f.ty(inst) == ty).map(Value::from);
    let (op, operand) = match next {
        Some(next) => (Op::Br, Some(next.into())),
        None => (Op::Ret, (ty != Type::VOID).then(|| last.unwrap_or_else(|| ctx.zero(ty).into()))),
    };
    f.insert(Position::End(block), op, Type::VOID, operand.as_slice());
}

fn merge(ctx: &Context, f: &mut Function, block: Block) {
    let Some(next) = f.single_successor(block).filter(|&next| next != block && !f.is_address_taken(next)) else {
        return;
    };
    for phi in f.phis(next).collect::<Vec<_>>() {
        replace(ctx, f, phi, stand_in(ctx, f, phi));
    }
    f.erase(ctx, f.terminator(block));
    f.first_inst(next).into_iter().for_each(|first| f.move_tail(first, Position::End(block)));
    for successor in f.successors(block).collect::<Vec<_>>() {
        f.replace_incoming_block(successor, next, block);
    }
    f.erase_block(ctx, next);
}

fn drop_unreachable(ctx: &Context, f: &mut Function) {
    let reachable: FxHashSet<Block> = f.post_order().into_iter().collect();
    let dead: Vec<Block> =
        f.blocks().filter(|block| !reachable.contains(block) && !f.is_address_taken(*block)).collect();
    dead.iter().for_each(|&block| end_with(ctx, f, block, None));
    for &block in &dead {
        for inst in f.insts_reversed(block).collect::<Vec<_>>() {
            replace(ctx, f, inst, None);
        }
    }
    dead.into_iter().for_each(|block| f.erase_block(ctx, block));
}

/// Gives the function's global the type that its parameters now make.
fn retype(ctx: &mut Context, f: &Function) {
    let params: Vec<Type> = f.args().map(|arg| f.type_of(ctx, arg)).collect();
    let variadic = ctx.as_function(ctx.global(f.global).value_type).is_some_and(|ty| ty.variadic);
    ctx.global_mut(f.global).value_type = ctx.function_type(f.return_type(ctx), &params, variadic);
}

fn drop_parameter(ctx: &mut Context, f: &mut Function, index: u32) {
    let attrs = &mut ctx.global_mut(f.global).attrs;
    (index as usize..f.args().len()).for_each(|at| attrs.set(AttrPlace::Param(at), attrs.param(at + 1)));
    f.remove_arg(index);
    retype(ctx, f);
}

/// `noundef` stays on parameters, for the reason that new ones get it.
fn unattribute(ctx: &mut Context, global: Global) {
    let mut attrs = Attrs::default();
    for (index, &set) in ctx.global(global).attrs.params().iter().enumerate() {
        attrs.set(AttrPlace::Param(index), ctx.without_attrs(set, |attr| attr.kind() != Some(AttrKind::NoUndef)));
    }
    ctx.global_mut(global).attrs = attrs;
}

fn declare(module: &mut Module, global: Global) {
    let data = module.ctx.global_mut(global);
    match &mut data.kind {
        GlobalKind::Function(info) => {
            (info.has_body, info.personality, info.prefix, info.prologue) = Default::default()
        }
        GlobalKind::Variable(info) => info.initializer = None,
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => return,
    }
    (data.linkage, data.comdat, data.metadata) = (Linkage::External, None, Default::default());
    module.functions.retain(|f| f.global != global);
}

/// Removes the globals that neither `name` nor, unless `isolates`, any definition refers to.
fn collect_garbage(module: &mut Module, name: &str, isolates: bool) {
    let symbols = Symbols::new(module);
    let is_root = |global: &Global| {
        let symbol = &symbols[*global];
        symbol.label == name
            || symbol.data.name == Sym::EMPTY && name.parse::<u32>().is_ok()
            || !isolates && !symbol.data.is_declaration()
    };
    let live = closure(symbols.order.iter().copied().filter(is_root), |global| &symbols[global].refers_to);
    let live: FxHashSet<Global> = live.into_iter().collect();
    module.ctx.remove_globals(|global| !live.contains(&global));
    module.functions.retain(|f| live.contains(&f.global));
}
