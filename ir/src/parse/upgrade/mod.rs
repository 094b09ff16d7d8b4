//! Rewrites what older versions of LLVM wrote into today's form.

mod intrinsics;

use rustc_hash::FxHashSet;

pub(super) use intrinsics::intrinsics;

use crate::{Const, Context, Function, Inst, MAX_NESTING, Md, MdData, MdKind, Module, Op, Position, Type, Value};

/// The "Debug Info Version" of the debug information that is understood.
const DEBUG_VERSION: u64 = 3;

pub(super) fn module(module: &mut Module) {
    let ctx = &module.ctx;
    let version = module.flag("Debug Info Version").and_then(|md| ctx.as_int(ctx.md_as_const(md)?)?.to_u64());
    if ctx.metadata.len() == 0 {
        return;
    }
    if version != Some(DEBUG_VERSION) {
        if !module.named("llvm.dbg.cu").is_empty() || module.functions.iter().any(Function::has_records) {
            let (version, name) = (version.unwrap_or(0), ctx.text(module.id));
            module.warnings.push(format!("ignoring debug info with an invalid version ({version}) in {name}"));
        }
        module.strip_debug_info();
    } else if module.functions.iter().any(|f| retains_foreign_nodes(ctx, f)) {
        module.warnings.push(format!("ignoring invalid debug info in {}", ctx.text(module.id)));
        module.strip_debug_info();
    }
    module.map_metadata(|ctx, kind, md| Some(if kind == Some(MdKind::TBAA) { access_tag(ctx, md) } else { md }));
    for (name, flags) in &mut module.named_metadata {
        if module.ctx.bytes(*name) == b"llvm.module.flags" {
            flags.iter_mut().for_each(|flag| *flag = module_flag(&module.ctx, *flag).unwrap_or(*flag));
        }
    }
}

/// Whether the function's subprogram lists a variable or label of another, as LLVM once allowed.
fn retains_foreign_nodes(ctx: &Context, f: &Function) -> bool {
    let linked = |node: Md, field| *ctx.md_field(node, field)?.references().first()?;
    let is_subprogram = |&node: &Md| matches!(ctx.md_data(node), MdData::Node { kind: "DISubprogram", .. });
    let Some(own) = ctx.global(f.global).metadata.get(MdKind::DBG) else { return false };
    let retained = linked(own, "retainedNodes").map_or(&[][..], |list| ctx.md_items(list));
    retained.iter().flatten().any(|&node| {
        let scopes = std::iter::successors(linked(node, "scope"), |&scope| linked(scope, "scope"));
        scopes.take(MAX_NESTING as usize).find(is_subprogram).is_some_and(|owner| owner != own)
    })
}

/// A scalar TBAA type that is attached directly becomes an access to it at offset zero.
fn access_tag(ctx: &Context, md: Md) -> Md {
    let zero = || ctx.md_value(ctx.zero(Type::I64));
    match *ctx.md_items(md) {
        [] => md,
        [Some(first), _, _, ..] if ctx.md_as_bytes(first).is_none() => md,
        [Some(name), Some(parent), Some(immutable)] => {
            let scalar = ctx.md_tuple([name, parent]);
            ctx.md_tuple([scalar, scalar, zero(), immutable])
        }
        _ => ctx.md_tuple([md, md, zero()]),
    }
}

/// Some flags have changed the way in which they merge when modules are linked.
fn module_flag(ctx: &Context, flag: Md) -> Option<Md> {
    const ERROR: u64 = 1;
    const MAX: u64 = 7;
    const MIN: u64 = 8;
    let [_, Some(key), Some(value)] = *ctx.md_items(flag) else { return None };
    let behaviour = match (ctx.md_as_bytes(key)?, ctx.md_int_at(flag, 0)?.to_u64()?) {
        (b"PIC Level", ERROR | MAX) | (b"branch-target-enforcement", ERROR) => MIN,
        (name, ERROR) if name.starts_with(b"sign-return-address") => MIN,
        (b"PIE Level", ERROR) => MAX,
        _ => return None,
    };
    let items = [ctx.md_value(ctx.small_int(Type::I32, behaviour as i64)), key, value];
    Some(ctx.intern_md(MdData::Tuple { distinct: false, items: items.map(Some).into() }))
}

/// Turns the constant expressions that LLVM no longer has into instructions before their users.
pub(super) fn expand_obsolete_constants(ctx: &Context, f: &mut Function, obsolete: &FxHashSet<Const>) {
    if obsolete.is_empty() {
        return;
    }
    for inst in f.all_insts().collect::<Vec<_>>() {
        for index in 0..f.operands(inst).len() {
            let Some(constant) = f.operand(inst, index).as_const().filter(|constant| obsolete.contains(constant))
            else {
                continue;
            };
            let value = match f.phi_blocks(inst).get(index).copied() {
                // Entries for one block must agree, so the first is reused.
                Some(from) if f.incoming_index(inst, from) != Some(index) => {
                    f.incoming_value(inst, from).expect("an entry")
                }
                Some(from) => expand(ctx, f, constant, f.terminator(from), obsolete),
                None if f.op(inst) == Op::Switch && index > 0 => continue,
                None => expand(ctx, f, constant, inst, obsolete),
            };
            f.set_operand(inst, index, value);
        }
    }
}

fn expand(ctx: &Context, f: &mut Function, constant: Const, before: Inst, obsolete: &FxHashSet<Const>) -> Value {
    let Some(expr) = ctx.as_expr(constant).filter(|_| obsolete.contains(&constant)) else { return constant.into() };
    let operands: Vec<Value> = expr.operands.iter().map(|&operand| expand(ctx, f, operand, before, obsolete)).collect();
    let inst = f.insert(Position::Before(before), expr.op, ctx.const_type(constant), &operands);
    f.set_flags(inst, expr.flags);
    inst.into()
}
