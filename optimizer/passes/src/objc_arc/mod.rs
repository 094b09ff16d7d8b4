//! `objc-arc-contract`: fuses calls of Objective-C's reference counting into the runtime's larger ones.

mod classify;
mod funclets;
mod provenance;
mod returned;
mod store_strong;

use rir_analysis::effects::call_is;
use rir_ir::{
    Align, Attr, AttrKind, CallData, ConstData, Context, DomTree, Function, InlineAsm, Inst, Intrinsic, Op, Position,
    Sym, TailKind, Type, Value,
};
use rir_transform::builder::Builder;
use rir_transform::dead::{erase_if_dead, replace_and_erase};
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::split::insert_on_edge;
use rir_transform::terminators::invoke_targets;
use rustc_hash::FxHashSet;

use classify::{Class, argument_root, classify, identity_root, is_no_op};
use funclets::Funclets;

pub const PASS: Pass = Pass::new(
    "objc-arc-contract",
    "Fuses Objective-C reference counting into objc_storeStrong and objc_retainAutorelease",
    run,
);

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let ctx = env.ctx;
    if !f.all_insts().any(|inst| classify(ctx, f, inst).is_runtime() || has_attached_call(ctx, f, inst)) {
        return Ok(());
    }
    prepare_attached_calls(ctx, f);
    let marker =
        env.module.flag("clang.arc.retainAutoreleasedReturnValueMarker").and_then(|marker| ctx.md_as_bytes(marker));
    let (dom, funclets) = (DomTree::new(f), Funclets::new(f));
    let mut contractor =
        Contractor { ctx, f, dom, funclets, marker: marker.map(|text| ctx.sym(text)), strong_stores: Vec::new() };
    for inst in contractor.f.all_insts().collect::<Vec<_>>() {
        if contractor.f.is_placed(inst) && matches!(contractor.f.op(inst), Op::Call(_)) {
            env.cancel.check()?;
            contractor.visit(inst);
        }
    }
    contractor.mark_tail_calls();
    Ok(())
}

fn has_attached_call(ctx: &Context, f: &Function, inst: Inst) -> bool {
    f.ty(inst) != Type::VOID && f.bundles(ctx, inst).any(|(tag, _)| ctx.bytes(tag) == b"clang.arc.attachedcall")
}

/// The back end puts the attached call right after the call that carries it, and needs room there.
fn prepare_attached_calls(ctx: &Context, f: &mut Function) {
    for call in f.all_insts().filter(|&inst| has_attached_call(ctx, f, inst)).collect::<Vec<_>>() {
        if let Op::Call(_) = f.op(call) {
            f.edit_call(ctx, call, |data| data.tail = TailKind::NoTail);
        } else if matches!(f.op(call), Op::Invoke(_)) && f.single_predecessor(invoke_targets(f, call)[0]).is_none() {
            insert_on_edge(ctx, f, call, f.operands(call).len() - 3);
        }
    }
}

struct Contractor<'a> {
    ctx: &'a Context,
    f: &'a mut Function,
    dom: DomTree,
    funclets: Funclets,
    /// The assembly that the runtime looks for after a call whose result is retained at once.
    marker: Option<Sym>,
    strong_stores: Vec<Inst>,
}

impl Contractor<'_> {
    fn visit(&mut self, call: Inst) {
        let ctx = self.ctx;
        match classify(ctx, self.f, call) {
            Class::Autorelease | Class::AutoreleaseResult if self.fuse_autorelease(call) => return,
            Class::Autorelease | Class::AutoreleaseResult | Class::RetainAutorelease => {}
            Class::Retain if self.follows_its_producer(call) => {
                self.redirect(call, Intrinsic::ObjcRetainAutoreleasedReturnValue);
                self.insert_marker(call);
            }
            Class::Retain => {}
            Class::RetainResult | Class::ClaimResult => self.insert_marker(call),
            Class::Release => return self.form_strong_store(call),
            Class::InitWeak => return self.initialize_weak_to_null(call),
            Class::KeepAlive => return self.f.erase(ctx, call),
            _ => return,
        }
        returned::use_result_for_argument(ctx, self.f, &self.dom, call);
    }

    fn redirect(&mut self, call: Inst, intrinsic: Intrinsic) {
        let callee = self.ctx.global_address(self.ctx.declare_intrinsic(intrinsic, Type::PTR, &[Type::PTR]));
        self.f.set_operand(call, self.f.operands(call).len() - 1, callee);
    }

    /// Deletes a call that returns its argument.
    fn erase_forwarding(&mut self, call: Inst) {
        let argument = self.f.operand(call, 0);
        replace_and_erase(self.ctx, self.f, call, argument);
        erase_if_dead(self.ctx, self.f, argument);
    }

    /// The instruction before `inst` in its block that does something.
    fn previous_action(&self, inst: Inst) -> Option<Inst> {
        std::iter::successors(self.f.prev_inst(inst), |&it| self.f.prev_inst(it))
            .find(|&it| !is_no_op(self.ctx, self.f, it))
    }

    fn follows_its_producer(&self, retain: Inst) -> bool {
        let is_producer =
            |it: Inst| self.f.op(it).call_site().is_some() && argument_root(self.ctx, self.f, retain) == it.into();
        self.previous_action(retain).is_some_and(is_producer)
    }

    fn insert_marker(&mut self, call: Inst) {
        let (ctx, f) = (self.ctx, &*self.f);
        let before_block = || f.single_predecessor(f.block_of(call)).map(|pred| f.terminator(pred));
        let (Some(text), Some(previous)) = (self.marker, self.previous_action(call).or_else(before_block)) else {
            return;
        };
        if identity_root(ctx, f, previous.into()) == argument_root(ctx, f, call) {
            let asm = InlineAsm {
                text,
                constraints: Sym::EMPTY,
                side_effects: true,
                align_stack: false,
                intel_dialect: false,
                unwinds: false,
            };
            let callee = ctx.intern_const(Type::PTR, ConstData::InlineAsm(asm));
            let op = Op::Call(ctx.call_site(CallData::plain(ctx.function_type(Type::VOID, &[], false))));
            let marker = self.f.insert(Position::Before(call), op, Type::VOID, &[callee.into()]);
            self.funclets.enclose(ctx, self.f, marker);
        }
    }

    fn initialize_weak_to_null(&mut self, call: Inst) {
        let (ctx, &[slot, object, ..]) = (self.ctx, self.f.operands(call)) else { return };
        if object.as_const().is_some_and(|object| ctx.is_zero(object) || ctx.is_undef_or_poison(object)) {
            let (null, align): (Value, Align) = (ctx.zero(Type::PTR).into(), ctx.abi_align(Type::PTR));
            Builder::new(ctx, self.f, Position::Before(call)).store(null, slot, align);
            replace_and_erase(ctx, self.f, call, null);
        }
    }

    fn fuse_autorelease(&mut self, autorelease: Inst) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let is_result = classify(ctx, f, autorelease) == Class::AutoreleaseResult;
        let object = argument_root(ctx, f, autorelease);
        let matters = |inst: Inst| match classify(ctx, f, inst) {
            Class::Retain | Class::RetainResult => argument_root(ctx, f, inst) == object,
            class if is_result => class.may_autorelease(),
            class => matches!(class, Class::PoolPush | Class::PoolPop),
        };
        let retain = only_one_before(f, autorelease, matters).filter(|&inst| classify(ctx, f, inst) == Class::Retain);
        let Some(retain) = retain else { return false };
        self.redirect(
            retain,
            if is_result { Intrinsic::ObjcRetainAutoreleaseReturnValue } else { Intrinsic::ObjcRetainAutorelease },
        );
        self.erase_forwarding(autorelease);
        true
    }

    fn form_strong_store(&mut self, release: Inst) {
        let ctx = self.ctx;
        let Some(found) = store_strong::find(ctx, self.f, release) else { return };
        let arguments = [self.f.operand(found.load, 0), found.new];
        let call =
            Builder::before(ctx, self.f, found.store).intrinsic(Intrinsic::ObjcStoreStrong, Type::VOID, &arguments);
        self.f.edit_call(ctx, call, |data| data.attrs.function = ctx.attr_set([Attr::Flag(AttrKind::NoUnwind)]));
        self.funclets.enclose(ctx, self.f, call);
        self.strong_stores.push(call);
        self.f.erase(ctx, found.store);
        self.f.erase(ctx, release);
        let argument = self.f.operand(found.retain, 0);
        replace_and_erase(ctx, self.f, found.retain, argument);
        if !self.f.has_uses(found.load) {
            self.f.erase(ctx, found.load);
        }
    }

    /// `objc_storeStrong` may be a tail call only if it cannot be given a pointer into this frame.
    fn mark_tail_calls(&mut self) {
        let (ctx, f) = (self.ctx, &mut *self.f);
        let is_variadic = ctx.as_function(ctx.global(f.global).value_type).is_some_and(|signature| signature.variadic);
        let needs_frame =
            |inst: Inst| matches!(f.op(inst), Op::Alloca { .. }) || call_is(ctx, f, inst, AttrKind::ReturnsTwice);
        if !self.strong_stores.is_empty() && !is_variadic && !f.all_insts().any(needs_frame) {
            self.strong_stores.iter().for_each(|&call| f.edit_call(ctx, call, |data| data.tail = TailKind::Tail));
        }
    }
}

/// The one instruction that `matters` and is the last to on every path to `start`, if all paths
/// from it lead to `start`.
fn only_one_before(f: &Function, start: Inst, matters: impl Fn(Inst) -> bool) -> Option<Inst> {
    const MAX_SCANNED: usize = 2000;
    let (mut found, mut scanned) = (None, 0);
    let mut visited = FxHashSet::default();
    let mut pending = vec![(f.block_of(start), f.prev_inst(start))];
    while let Some((block, last)) = pending.pop() {
        let backwards = std::iter::successors(last, |&inst| f.prev_inst(inst));
        let hit = backwards.take(MAX_SCANNED).inspect(|_| scanned += 1).find(|&inst| matters(inst));
        match hit {
            _ if scanned >= MAX_SCANNED => return None,
            Some(inst) if *found.get_or_insert(inst) != inst => return None,
            Some(_) => {}
            None if f.predecessors(block).next().is_none() => return None,
            None => pending.extend(
                f.predecessors(block).filter(|&pred| visited.insert(pred)).map(|pred| (pred, f.last_inst(pred))),
            ),
        }
    }
    let goal = f.block_of(start);
    let stays = |&block| block == goal || f.successors(block).all(|next| next == goal || visited.contains(&next));
    found.filter(|_| visited.iter().all(stays))
}
