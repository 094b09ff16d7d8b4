//! Putting the bodies of callees in place of their calls, so that a change that spans functions shows in one.
//!
//! The result is only ever given to the prover. Attributes that constrain a value become a load with the matching
//! metadata, and `nounwind` moves to the inner calls. Any other promise is dropped, which leaves the function defined
//! for more inputs than it was: harmless to a proof if that is the source, and to a refutation if it is the target.

use rir_ir::{
    Access, Attr, AttrKind, AttrPlace, Block, ConstData, Context, Function, Global, Inst, Intrinsic, MdKind, Op,
    Position, TailKind, Type, Value,
};
use rustc_hash::FxHashMap;

use super::promises::{Header, Role};
use super::symbols::Symbols;

/// How many instructions inlining may add to a function.
const MAX_GROWTH: usize = 4000;

pub(super) struct Inliner<'a> {
    symbols: &'a Symbols<'a>,
    pub f: Function,
    /// Whether no promise has been dropped.
    pub is_exact: bool,
    limit: usize,
}

impl<'a> Inliner<'a> {
    pub fn new(symbols: &'a Symbols<'a>, f: &Function) -> Self {
        Self { symbols, f: f.clone(), is_exact: true, limit: f.inst_capacity() + MAX_GROWTH }
    }

    /// The direct calls of functions that have a body.
    pub fn calls(&self) -> Vec<(Inst, Global)> {
        let call = |inst| Some((inst, self.f.called_function(self.symbols.ctx(), inst)?));
        self.f.all_insts().filter_map(call).filter(|&(_, callee)| self.symbols[callee].body.is_some()).collect()
    }

    /// Inlines each present call of a function that `is_chosen`. `None` if one of them cannot be.
    pub fn inline_all(&mut self, is_chosen: impl Fn(Global) -> bool) -> Option<usize> {
        let calls: Vec<_> = self.calls().into_iter().filter(|&(_, callee)| is_chosen(callee)).collect();
        calls.iter().all(|&(call, callee)| self.inline(call, callee)).then_some(calls.len())
    }

    /// Returns whether it could.
    pub fn inline(&mut self, call: Inst, callee: Global) -> bool {
        let ctx = self.symbols.ctx();
        let Some(body) = self.symbols[callee].body.filter(|body| self.can_inline(call, body)) else { return false };
        let site = self.f.call_data(ctx, call).expect("a call");
        let headers = [&site.attrs, &ctx.global(callee).attrs].map(|attrs| Header { ctx, attrs });
        let has = |kind| headers.iter().any(|header| ctx.has_attr(header.attrs.function, kind));
        let promises = headers.iter().flat_map(|header| header.with_role(Role::Promise));
        let is_kept = |(place, attr): (AttrPlace, &Attr)| match (place, attr) {
            (AttrPlace::Function, Attr::Flag(AttrKind::NoUnwind)) => {
                body.all_insts().all(|it| body.op(it) != Op::Resume)
            }
            (AttrPlace::Function, Attr::Flag(AttrKind::MustProgress)) => must_progress(ctx, &self.f),
            (AttrPlace::Function, _) => false,
            (AttrPlace::Return | AttrPlace::Param(_), _) => as_metadata(ctx, attr).is_some(),
        };
        let is_plain =
            self.f.flags(call).is_empty() && self.f.metadata(call).iter().all(|(kind, _)| kind == MdKind::DBG);
        self.is_exact &= promises.into_iter().all(is_kept) && is_plain && site.tail != TailKind::Tail;

        let mut args = self.f.call_args(ctx, call).to_vec();
        for (index, arg) in args.iter_mut().enumerate() {
            *arg = self.constrain(*arg, headers, AttrPlace::Param(index), call);
        }
        let (before, after) = (self.f.block_of(call), self.f.create_block());
        self.f.place_block_after(after, before);
        self.f.move_tail(call, Position::End(after));
        for successor in self.f.successors(after).collect::<Vec<_>>() {
            self.f.replace_incoming_block(successor, before, after);
        }
        let (entry, results) = self.copy(body, &args, after, has(AttrKind::NoUnwind));
        self.f.insert(Position::End(before), Op::Br, Type::VOID, &[Value::Block(entry)]);
        let ty = self.f.ty(call);
        if ty != Type::VOID {
            let result = match results[..] {
                [] => ctx.poison(ty).into(),
                [(only, _)] => only,
                _ => {
                    let phi = self.f.insert(Position::Start(after), Op::Phi, ty, &[]);
                    results.iter().for_each(|&(value, from)| self.f.add_incoming(phi, value, from));
                    phi.into()
                }
            };
            let result = self.constrain(result, headers, AttrPlace::Return, call);
            self.f.replace_all_uses(call, result);
        }
        self.f.erase(ctx, call);
        true
    }

    fn can_inline(&self, call: Inst, body: &Function) -> bool {
        use AttrKind::*;
        let (ctx, f) = (self.symbols.ctx(), &self.f);
        let (site, callee, caller) =
            (f.call_data(ctx, call).expect("a call"), ctx.global(body.global), ctx.global(f.global));
        let [info, own] = [callee, caller].map(|data| data.as_function().expect("a function"));
        // What changes the meaning of a whole body.
        let modes = |f: &Function| -> Vec<&Attr> {
            let is_mode = |attr: &&Attr| match attr {
                Attr::String(key, _) => ["fp-math", "no-builtin"].iter().any(|part| ctx.text(*key).contains(part)),
                _ => {
                    matches!(attr.kind(), Some(NullPointerIsValid | StrictFp | VScaleRange | PresplitCoroutine | Naked))
                }
            };
            ctx.attrs(f.attrs(ctx, AttrPlace::Function)).iter().filter(is_mode).collect()
        };
        let is_passed_in_memory =
            |(_, attr): (_, &Attr)| matches!(attr.kind(), Some(ByVal | InAlloca | Preallocated | SwiftError));
        let is_movable = |inst| {
            let is_own_frame = body.called_function(ctx, inst).is_some_and(|callee| {
                let name = ctx.text(ctx.global(callee).name);
                name.starts_with("llvm.")
                    && ["address", "frame", "sponentry", "localescape", "deoptimize"].iter().any(|it| name.contains(it))
                    && ctx.global(callee).intrinsic() != Some(Intrinsic::ThreadLocalAddress)
            });
            let is_tied = body.call_data(ctx, inst).is_some_and(|data| {
                data.tail == TailKind::MustTail || body.call_has_attr(ctx, inst, AttrPlace::Function, ReturnsTwice)
            });
            !is_own_frame && !is_tied && (!body.op(inst).is_exception_pad() || own.personality == info.personality)
        };
        matches!(f.op(call), Op::Call(_))
            && body.global != f.global
            && f.inst_capacity() + body.inst_capacity() <= self.limit
            && !callee.linkage.is_interposable()
            && (site.conv, site.bundles.len()) == (info.conv, 0)
            && site.tail != TailKind::MustTail
            && info.prologue.is_none()
            && ctx.as_function(callee.value_type).is_some_and(|ty| !ty.variadic)
            && modes(f) == modes(body)
            && (must_progress(ctx, body) || !must_progress(ctx, f) || body.blocks().nth(1).is_none())
            && ![&site.attrs, &callee.attrs]
                .into_iter()
                .any(|attrs| Header { ctx, attrs }.all().any(is_passed_in_memory))
            && body.blocks().all(|block| !body.is_address_taken(block))
            && body.all_insts().all(is_movable)
    }

    /// `value`, made poison or undefined where it breaks the attributes at `place`.
    fn constrain(&mut self, mut value: Value, headers: [Header<'_>; 2], place: AttrPlace, at: Inst) -> Value {
        let ctx = self.symbols.ctx();
        let mut attached: Vec<_> = headers
            .iter()
            .flat_map(|header| ctx.attrs(header.attrs.at(place)))
            .filter_map(|attr| as_metadata(ctx, attr))
            .collect();
        // `noundef` comes last, since it also forbids the poison that the others make.
        attached.sort_by_key(|&(kind, md)| (kind == MdKind::NOUNDEF, kind, md));
        attached.dedup();
        let ty = self.f.type_of(ctx, value);
        for (kind, md) in attached {
            if !ctx.is_sized(ty) || ctx.is_vector(ty) && kind != MdKind::RANGE && kind != MdKind::NOUNDEF {
                self.is_exact = false;
                continue;
            }
            let (align, entry) = (ctx.abi_align(ty), Position::Start(self.f.entry()));
            let slot = Op::Alloca { ty, align, inalloca: false, swifterror: false };
            let slot = self.f.insert(
                entry,
                slot,
                ctx.ptr_type(ctx.layout.alloca_space),
                &[ctx.small_int(Type::I32, 1).into()],
            );
            self.f.insert(Position::Before(at), Op::Store(Access::plain(align)), Type::VOID, &[value, slot.into()]);
            let load = self.f.insert(Position::Before(at), Op::Load(Access::plain(align)), ty, &[slot.into()]);
            self.f.set_metadata(load, kind, Some(md));
            value = load.into();
        }
        value
    }

    /// Copies `body` in front of `after`, where it returns to. Gives its entry, and what it returns from where.
    fn copy(&mut self, body: &Function, args: &[Value], after: Block, no_unwind: bool) -> (Block, Vec<(Value, Block)>) {
        let (ctx, f) = (self.symbols.ctx(), &mut self.f);
        let mut copies: FxHashMap<Value, Value> = body.args().zip(args.iter().copied()).collect();
        let mut insts = Vec::new();
        for block in body.blocks() {
            let copy = f.create_block();
            f.place_block(copy, Some(after));
            copies.insert(block.into(), copy.into());
            for inst in body.insts(block) {
                // Scopes belong to one call, and would be shared by all copies.
                if body.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl) {
                    continue;
                }
                let is_slot = matches!(body.op(inst), Op::Alloca { .. });
                let is_static = is_slot && block == body.entry() && body.operand(inst, 0).is_const();
                // A local now outlives the call.
                self.is_exact &= !is_slot;
                let at = if is_static { Position::Start(f.entry()) } else { Position::End(copy) };
                let (op, ty) =
                    if body.op(inst) == Op::Ret { (Op::Br, Type::VOID) } else { (body.op(inst), body.ty(inst)) };
                let own = f.insert(at, op, ty, &[]);
                copies.insert(inst.into(), own.into());
                insts.push((inst, own));
            }
        }
        let copy_of = |value: Value| copies.get(&value).copied().unwrap_or(value);
        let block_of = |block: Block| copy_of(block.into()).as_block().expect("a block");
        let mut results = Vec::new();
        for (inst, own) in insts {
            let operands: Vec<Value> = body.operands(inst).iter().copied().map(copy_of).collect();
            match body.op(inst) {
                Op::Ret => {
                    results.extend(operands.first().map(|&value| (value, f.block_of(own))));
                    f.set_operands(own, &[after.into()]);
                    continue;
                }
                Op::Phi => {
                    let incoming = operands.iter().zip(body.phi_blocks(inst));
                    incoming.for_each(|(&value, &from)| f.add_incoming(own, value, block_of(from)));
                }
                _ => f.set_operands(own, &operands),
            }
            f.set_flags(own, body.flags(inst));
            f.set_name(ctx, own, ctx.bytes(body.name(inst)));
            let mut attached = body.metadata(inst).clone();
            self.is_exact &= !attached.has(MdKind::NOALIAS);
            attached.retain(|kind| ![MdKind::NOALIAS, MdKind::ALIAS_SCOPE, MdKind::DBG].contains(&kind));
            *f.metadata_mut(own) = attached;
            if matches!(body.op(inst), Op::Call(_)) {
                let is_asm = body
                    .callee(inst)
                    .as_const()
                    .is_some_and(|it| matches!(ctx.const_data(it), ConstData::InlineAsm(_)));
                let gains =
                    no_unwind && !is_asm && !body.call_has_attr(ctx, inst, AttrPlace::Function, AttrKind::NoUnwind);
                f.edit_call(ctx, own, |data| {
                    // `tail` spoke of the callee's locals, not of the caller's.
                    data.tail = TailKind::None;
                    if gains {
                        data.attrs.function = ctx.with_attr(data.attrs.function, Attr::Flag(AttrKind::NoUnwind));
                    }
                });
            }
        }
        (block_of(body.entry()), results)
    }
}

fn must_progress(ctx: &Context, f: &Function) -> bool {
    ctx.has_attr(f.attrs(ctx, AttrPlace::Function), AttrKind::MustProgress)
}

/// The metadata that says of a loaded value what `attr` says of a passed one.
fn as_metadata(ctx: &Context, attr: &Attr) -> Option<(MdKind, rir_ir::Md)> {
    let number = |value: &rir_ir::ApInt| ctx.md_value(ctx.int(ctx.int_type(value.width()), value.clone()));
    Some(match attr {
        Attr::Flag(AttrKind::NoUndef) => (MdKind::NOUNDEF, ctx.md_tuple([])),
        Attr::Flag(AttrKind::NonNull) => (MdKind::NONNULL, ctx.md_tuple([])),
        Attr::Int(AttrKind::Align, bytes) => (MdKind::ALIGN, ctx.md_tuple([number(&rir_ir::ApInt::new(64, *bytes))])),
        Attr::Range(low, high) if low != high => (MdKind::RANGE, ctx.md_tuple([number(low), number(high)])),
        _ => return None,
    })
}
