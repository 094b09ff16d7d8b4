//! Gives intrinsics their attributes and their current names and signatures, and declares those that are only called.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::intrinsic::is_target_intrinsic;
use crate::intrinsic::table::Row;
use crate::{
    Attr, AttrKind, AttrPlace, Attrs, CastOp, Const, Context, Function, Global, GlobalKind, Inst, Intrinsic, Module,
    Op, RecordKind, Type, Value,
};

/// What the calls of an outdated declaration become.
#[derive(Clone, Copy)]
struct Replacement {
    callee: Global,
    change: Change,
}

/// How the arguments differ from the old ones.
#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    /// It has more `i1` flags at the end, which are false.
    MoreFlags,
    /// The alignment at this position is now an attribute of the pointers before it.
    AlignmentToAttribute(usize),
    /// A lifetime marker has no size any more, and applies only to an `alloca`.
    NoSize,
}

const RENAMED: [(&str, &str); 6] = [
    ("experimental.vector.reduce.v2.", "vector.reduce."),
    ("experimental.vector.splice", "vector.splice.left"),
    ("experimental.vector.", "vector."),
    ("experimental.stepvector", "stepvector"),
    ("invariant.group.barrier", "launder.invariant.group"),
    ("flt.rounds", "get.rounding"),
];

/// `undeclared` has the place of the first use of each `llvm.` name without a declaration. An error is a place and a message.
pub(in crate::parse) fn intrinsics(
    module: &mut Module,
    undeclared: &FxHashMap<Global, usize>,
) -> Result<(), (usize, String)> {
    let mut replacements = FxHashMap::default();
    for (global, signature) in undeclared_calls(module, undeclared)? {
        let name = module.ctx.text(module.ctx.global(global).name);
        let replacement =
            replacement(&module.ctx, global, signature).or_else(|| foreign_declaration(&module.ctx, global, signature));
        let error = || (undeclared[&global], format!("unknown intrinsic '{name}', or invalid signature for it"));
        replacements.insert((global, signature), replacement.ok_or_else(error)?);
    }
    let mut outdated = FxHashSet::default();
    for global in module.ctx.globals() {
        let data = module.ctx.global(global);
        let name = module.ctx.text(data.name).into_owned();
        if !name.starts_with("llvm.") || data.as_function().is_none_or(|info| info.has_body || info.intrinsic.is_some())
        {
            continue;
        }
        let signature = data.value_type;
        if name.strip_prefix("llvm.dbg.").is_some_and(|kind| RecordKind::for_intrinsic(kind.as_bytes()).is_some()) {
            outdated.insert(global);
        } else if let Some(new) = replacement(&module.ctx, global, signature).filter(|new| new.callee != global) {
            replacements.insert((global, signature), new);
            outdated.insert(global);
        } else {
            mark_as_intrinsic(&mut module.ctx, global, &name);
        }
    }
    if !replacements.is_empty() {
        module.functions.iter_mut().for_each(|f| redirect_calls(&module.ctx, f, &replacements));
    }
    module.ctx.remove_globals(|global| outdated.contains(&global));
    outdated.extend(undeclared.keys());
    still_used(module, &outdated).map_or(Ok(()), |global| {
        let at = undeclared.get(&global).copied().or(module.ctx.global(global).source_offset.map(|at| at as usize));
        Err((at.unwrap_or(0), "an intrinsic can only be called, and with its own signature".into()))
    })
}

/// One of `globals` that the module refers to.
fn still_used(module: &Module, globals: &FxHashSet<Global>) -> Option<Global> {
    let ctx = &module.ctx;
    let addresses: FxHashSet<Const> = globals.iter().map(|&global| ctx.global_address(global)).collect();
    if addresses.is_empty() {
        return None;
    }
    let operands = module.functions.iter().flat_map(|f| f.all_insts().flat_map(|inst| f.operands(inst)));
    let nested = (0..ctx.consts.len() as u32).flat_map(|id| ctx.const_operands(Const(id))).copied();
    let held = ctx.globals().into_iter().flat_map(|global| ctx.global(global).constants());
    let mut used = operands.filter_map(|operand| operand.as_const()).chain(nested).chain(held);
    ctx.as_global(used.find(|constant| addresses.contains(constant))?)
}

/// The undeclared names with the signatures that they are called with, sorted by name.
fn undeclared_calls(
    module: &Module,
    undeclared: &FxHashMap<Global, usize>,
) -> Result<Vec<(Global, Type)>, (usize, String)> {
    let ctx = &module.ctx;
    let mut calls = Vec::new();
    for f in module.functions.iter().filter(|_| !undeclared.is_empty()) {
        calls.extend(
            f.all_insts()
                .filter_map(|inst| direct_call(ctx, f, inst))
                .filter(|(global, _)| undeclared.contains_key(global)),
        );
    }
    let mut seen = FxHashSet::default();
    calls.reverse();
    calls.retain(|&call| seen.insert(call));
    calls.sort_by_key(|&(global, _)| ctx.global_name(global));
    let called: FxHashSet<Global> = calls.iter().map(|&(global, _)| global).collect();
    match undeclared.iter().filter(|(global, _)| !called.contains(global)).min_by_key(|(_, at)| **at) {
        Some((&global, &at)) => Err((at, format!("use of undefined value '@{}'", ctx.text(ctx.global(global).name)))),
        None => Ok(calls),
    }
}

fn direct_call(ctx: &Context, f: &Function, inst: Inst) -> Option<(Global, Type)> {
    let signature = f.call_data(ctx, inst)?.signature;
    Some((ctx.as_global(f.callee(inst).as_const()?)?, signature))
}

/// A target's own intrinsic is not in the table, so it is declared as it is called.
fn foreign_declaration(ctx: &Context, global: Global, signature: Type) -> Option<Replacement> {
    let name = ctx.global_name(global);
    is_target_intrinsic(name).then(|| Replacement {
        callee: ctx.declare_function(name, signature, Some(Intrinsic::Other), Attrs::default()),
        change: Change::None,
    })
}

fn mark_as_intrinsic(ctx: &mut Context, global: Global, name: &str) {
    let signature = ctx.global(global).value_type;
    let row = Row::for_function(name).filter(|row| row.accepts(ctx, signature));
    let attrs = row.map(|row| row.attrs(ctx, signature));
    let data = ctx.global_mut(global);
    if let Some(attrs) = attrs {
        data.attrs = attrs;
    }
    if let GlobalKind::Function(info) = &mut data.kind {
        info.intrinsic = Some(row.map_or(Intrinsic::Other, Row::intrinsic));
    }
}

/// The current declaration for a name and signature; `None` if they are not those of an intrinsic of any age.
fn replacement(ctx: &Context, global: Global, signature: Type) -> Option<Replacement> {
    let name = ctx.text(ctx.global(global).name);
    let renamed = || {
        RENAMED.iter().find_map(|(old, new)| Row::for_function(&format!("llvm.{new}{}", name[5..].strip_prefix(old)?)))
    };
    let row = Row::for_function(&name).or_else(renamed)?;
    let old = ctx.as_function(signature)?;
    let mut params = old.params.to_vec();
    let change = match (row.intrinsic(), params.len()) {
        (Intrinsic::Ctlz | Intrinsic::Cttz, 1) | (Intrinsic::ObjectSize, 2 | 3) => Change::MoreFlags,
        (Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset, 5) => Change::AlignmentToAttribute(3),
        (Intrinsic::MaskedLoad | Intrinsic::MaskedGather, 4) => Change::AlignmentToAttribute(1),
        (Intrinsic::MaskedStore | Intrinsic::MaskedScatter, 4) => Change::AlignmentToAttribute(2),
        (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, 2) => Change::NoSize,
        _ => Change::None,
    };
    match change {
        Change::None => {}
        Change::MoreFlags => params.resize(if row.intrinsic() == Intrinsic::ObjectSize { 4 } else { 2 }, Type::I1),
        Change::AlignmentToAttribute(position) => _ = params.remove(position),
        Change::NoSize => _ = params.remove(0),
    }
    let signature = ctx.function_type(old.ret, &params, old.variadic);
    let name = row.mangled_name(ctx, signature)?;
    // The new declaration may need the very name of the old one.
    if let Some(holder) = ctx.find_global(&name).filter(|&holder| ctx.global(holder).value_type != signature) {
        ctx.release_name(Some(holder).filter(|&holder| holder == global)?);
    }
    Some(Replacement {
        callee: ctx.declare_function(&name, signature, Some(row.intrinsic()), row.attrs(ctx, signature)),
        change,
    })
}

fn redirect_calls(ctx: &Context, f: &mut Function, replacements: &FxHashMap<(Global, Type), Replacement>) {
    let calls: Vec<_> =
        f.all_insts().filter_map(|inst| Some((inst, *replacements.get(&direct_call(ctx, f, inst)?)?))).collect();
    for (call, Replacement { mut callee, change }) in calls {
        // LLVM makes a new call, without the old one's hints, where the arguments change in these ways.
        if !matches!(change, Change::None | Change::AlignmentToAttribute(3)) {
            f.edit_call(ctx, call, |data| (data.tail, data.attrs) = Default::default());
        }
        let mut signature = ctx.global(callee).value_type;
        let count = f.call_args(ctx, call).len();
        let own = &f.call_data(ctx, call).expect("a call").attrs;
        let mut args: Vec<_> = (0..count).map(|index| (f.operand(call, index), own.param(index))).collect();
        match change {
            Change::None => {}
            Change::MoreFlags => {
                args.resize(ctx.subtypes(signature).count() - 1, (ctx.bool(false).into(), Default::default()));
            }
            Change::AlignmentToAttribute(position) => {
                let align = args.remove(position).0.as_const().and_then(|align| ctx.as_int(align)?.to_u64());
                let data = ctx
                    .as_function(signature)
                    .map(|data| if data.ret == Type::VOID { data.params[0] } else { data.ret });
                // For the masked intrinsics, zero meant the alignment of a lane.
                let natural = data.filter(|_| position < 3).map(|data| ctx.abi_align(ctx.scalar_type(data)).bytes());
                let first_pointer = if position < 3 { position - 1 } else { 0 };
                for (pointer, attrs) in &mut args[first_pointer..position] {
                    if let Some(align) = align.filter(|align| align.is_power_of_two()).or(natural)
                        && ctx.address_space(f.type_of(ctx, *pointer)).is_some()
                    {
                        *attrs = ctx.with_attr(*attrs, Attr::Int(AttrKind::Align, align));
                    }
                }
            }
            Change::NoSize => match alloca_behind(ctx, f, args[1].0) {
                Some(alloca) => {
                    args = vec![(alloca, Default::default())];
                    let marker = ctx.global(callee).intrinsic().expect("a lifetime marker");
                    callee = ctx.declare_intrinsic(marker, Type::VOID, &[f.type_of(ctx, alloca)]);
                    signature = ctx.global(callee).value_type;
                }
                None if f.op(call).is_terminator() => _ = args.remove(0),
                None => {
                    f.erase(ctx, call);
                    continue;
                }
            },
        }
        let rest = &f.operands(call)[count..f.operands(call).len() - 1];
        let operands: Vec<Value> = args
            .iter()
            .map(|arg| arg.0)
            .chain(rest.iter().copied())
            .chain([ctx.global_address(callee).into()])
            .collect();
        f.set_operands(call, &operands);
        f.edit_call(ctx, call, |data| {
            data.signature = signature;
            (0..count.max(args.len())).for_each(|index| {
                data.attrs.set(AttrPlace::Param(index), args.get(index).map_or(Default::default(), |arg| arg.1))
            });
        });
    }
}

/// The `alloca` that a pointer is, through casts that change nothing.
fn alloca_behind(ctx: &Context, f: &Function, pointer: Value) -> Option<Value> {
    let is_zero = |index: &Value| index.as_const().is_some_and(|index| ctx.is_zero(index));
    let uncast = |value: &Value| {
        let inst = value.as_inst()?;
        let (base, indices) = f.operands(inst).split_first()?;
        let is_cast = matches!(f.op(inst), Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Op::Gep(_))
            && indices.iter().all(is_zero);
        is_cast.then_some(*base)
    };
    // Bounded, since unreachable code may cast a value to itself.
    let last = std::iter::successors(Some(pointer), uncast).take(64).last()?;
    matches!(f.op(last.as_inst()?), Op::Alloca { .. }).then_some(last)
}
