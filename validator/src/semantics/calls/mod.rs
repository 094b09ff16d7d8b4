//! Calls. A few callees are modelled; of any other only the attributes are known.
//!
//! A call that may write is an *event*, and both sides must have the same events in the same order. A call that only
//! reads is *silent*: an unknown function of its arguments and of memory, which passes may drop or repeat.

mod allocators;
mod constrained;
mod copies;
mod event;
mod exceptions;
mod intrinsic;
mod library;
mod masked;
mod numbers;
mod output;
mod promises;
mod requirements;
mod silent;
mod strings;

pub use event::ordered_access;
pub use exceptions::{landing_pad, unwind};
use library::{library_call, may_know};
pub use output::output_functions;
use rir_ir::{
    Align, Attr, AttrKind, Block, Captures, ConstData, Context, Flags, Function, Global, Inst, Intrinsic, Linkage,
    MemoryEffects, MemoryLocation, ModRef, TailKind, Type,
};
use smallvec::smallvec;

use super::attributes::{Contract, Facts, constrain, constrain_later};
use super::memory::access::{self, Site};
use super::memory::{Reach, is_plain};
use super::ops::{self, Mixing, with_draws};
use super::{Approximation, Machine, Result, Scalar, Side, State, Val, global_label, metadata};
use crate::smt::term::{FALSE, TRUE, Term, hash_of};

struct Call {
    inst: Inst,
    /// Empty for an indirect call, whose callee is its last argument.
    name: String,
    args: Vec<Val>,
    returns: Type,
    signature: u64,
    contract: Contract,
}

/// What a call comes to: its result where it returns, and the state in which it unwinds.
struct Outcome {
    result: Val,
    unwinding: Option<State>,
}

/// Whether an instruction may change memory that it does not name.
pub fn may_be_event(ctx: &Context, f: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    match (f.call_data(ctx, inst), f.intrinsic(ctx, inst)) {
        (_, Some(Assume | NoAliasScopeDecl | LifetimeStart | LifetimeEnd | Memcpy | Memmove | Memset)) => false,
        (Some(_), _) => {
            let [own, declared] =
                f.call_attr_sets(ctx, inst, rir_ir::AttrPlace::Function).map(|set| ctx.memory_attr(set));
            own.intersect(declared).overall().contains(ModRef::WRITE)
        }
        (None, _) => {
            matches!(f.op(inst), rir_ir::Op::Fence { .. } | rir_ir::Op::VaArg)
                || f.op(inst).access().is_some_and(|access| !is_plain(access))
        }
    }
}

/// A `call`, or with `pad` an `invoke`. Returns its result, and the state in which the pad is reached.
pub fn call(m: &mut Machine, inst: Inst, pad: Option<Block>) -> Result<(Val, Option<State>)> {
    let (t, ctx, f) = (m.t, m.ctx(), m.f());
    let (data, intrinsic) = (f.call_data(ctx, inst).expect("a call"), f.intrinsic(ctx, inst));
    let callee = f.called_function(ctx, inst).map_or_else(|| known_callee(m, inst), |callee| Ok(Some(callee)))?;
    let name = callee.map(|callee| global_label(ctx, callee)).unwrap_or_default();
    if name.starts_with("llvm.dbg.") {
        return Ok((Val::new(), None));
    }
    let bundles = if intrinsic == Some(Intrinsic::Assume) { &[][..] } else { &data.bundles };
    let mut call = Call {
        inst,
        name,
        args: Vec::new(),
        returns: f.ty(inst),
        signature: 0,
        contract: contract(m, inst, callee, pad.is_some())?,
    };
    for bundle in bundles {
        add_bundle(m, &mut call.contract, ctx.bytes(bundle.tag), bundle.len as usize);
    }
    let mut shape = vec![hash_of(m.layout().scalars(f.ty(inst))?)];
    for (&value, facts) in f.operands(inst).iter().zip(&call.contract.params) {
        let (mut lanes, ty) = (m.operand(value)?, m.type_of(value));
        constrain(m, &mut lanes, ty, facts)?;
        call.args.push(lanes);
        shape.push(match value.as_const().map(|constant| ctx.const_data(constant)) {
            Some(ConstData::Metadata(md)) => metadata::outline(ctx, *md),
            _ => hash_of(m.layout().scalars(ty)?),
        });
    }
    let variadic = ctx.as_function(data.signature).map(|ty| (ty.variadic, ty.params.len()));
    let tags: Vec<_> = bundles.iter().map(|bundle| (ctx.bytes(bundle.tag), bundle.len)).collect();
    let is_forced = matches!(data.tail, TailKind::MustTail).then_some(data.tail);
    call.signature =
        hash_of((shape, variadic, data.conv, tags, is_forced, call.contract.function.has(AttrKind::Convergent)));
    let is_foreign =
        callee.and_then(|callee| ctx.global(callee).as_function()).is_some_and(|info| info.conv != data.conv);
    m.breach_if(t.truth(is_foreign), Approximation::Convention);
    if matches!(data.tail, TailKind::Tail | TailKind::MustTail) {
        check_tail(m, &call);
    }
    let is_bare = bundles.is_empty() && pad.is_none();
    let is_known = is_bare
        && f.called_function(ctx, inst).is_some_and(|callee| ctx.global(callee).is_declaration())
        && intrinsic.is_none()
        && may_know(m, &call.contract, &call.name);
    if is_known && let Some(output) = output::plain_form(m, &call) {
        promises::check_declaration(m, &call, true)?;
        m.doubt(TRUE, Approximation::Library(call.name));
        output.map(|output| unknown_call(m, output)).transpose()?;
        return Ok((m.layout().scalars(f.ty(inst))?.into_iter().map(|scalar| m.w.zero(scalar)).collect(), None));
    } else if intrinsic == Some(Intrinsic::Guard) && pad.is_none() {
        return guard(m, call);
    }
    let modelled = match intrinsic {
        _ if !is_bare => None,
        Some(intrinsic) => intrinsic::intrinsic(m, inst, intrinsic, &call.name, &call.args, &call.contract)?,
        None if is_known => library_call(m, &call)?,
        None => None,
    };
    promises::check_declaration(m, &call, modelled.is_some())?;
    let facts = call.contract.ret.clone();
    let Outcome { mut result, unwinding } = match modelled {
        Some(result) => Outcome { result, unwinding: None },
        None => unknown_call(m, call)?,
    };
    constrain_later(m, &mut result, f.ty(inst), &facts)?;
    Ok((result, unwinding.map(|state| exceptions::throw(m, state, pad)).transpose()?.flatten()))
}

/// The function that an indirect call of the source is certain to be to, if the target has made such calls direct.
fn known_callee(m: &mut Machine, inst: Inst) -> Result<Option<Global>> {
    let (t, ctx, f) = (m.t, m.ctx(), m.f());
    if m.side == Side::Target || !m.pair.resolves_calls || f.callee(inst).is_const() {
        return Ok(None);
    }
    let pointer = m.unobserved(f.callee(inst))?[0];
    let number = t.small_value(pointer.object).filter(|&number| m.w.objects.global(number).is_some());
    let global =
        number.filter(|_| t.is_zero(pointer.bits) == TRUE).and_then(|number| m.pair.global(m.side, number as u16));
    let signature = f.call_data(ctx, inst).expect("a call").signature;
    let global = global
        .filter(|&global| ctx.global(global).as_function().is_some() && ctx.global(global).value_type == signature);
    if global.is_some() {
        m.doubt(TRUE, Approximation::IndirectCall);
        m.require_defined(pointer, "the callee is poison or undef");
    }
    Ok(global)
}

/// If the condition fails, the function is left for good. That it may also fail for no reason is not modelled.
fn guard(m: &mut Machine, mut call: Call) -> Result<(Val, Option<State>)> {
    let t = m.t;
    m.doubt(TRUE, Approximation::Intrinsic(call.name.clone()));
    let holds = super::control::branch_on(m, call.args[0][0], "a guard depends on poison or undef")?;
    call.args[0][0] = super::Lane::new(FALSE, FALSE);
    leave_if(m, t.not(holds), call).map(|()| (Val::new(), None))
}

/// Where `condition` holds, makes a call that does not return.
fn leave_if(m: &mut Machine, condition: Term, mut call: Call) -> Result<()> {
    let passing = m.state.assuming(m.t, m.t.not(condition));
    m.state.assume(m.t, condition);
    if m.state.guard != FALSE {
        call.contract.function.insert(Attr::Flag(AttrKind::NoReturn));
        if let Some(state) = unknown_call(m, call)?.unwinding {
            exceptions::throw(m, state, None)?;
        }
    }
    m.state = passing;
    Ok(())
}

/// Whether the body that runs is the one in the module, and not merely one that is as good.
fn has_exact_body(ctx: &Context, global: Global) -> bool {
    let data = ctx.global(global);
    !data.is_declaration() && matches!(data.linkage, Linkage::External | Linkage::Internal | Linkage::Private)
}

/// The attributes of a call and of its callee. What a pass learns from a callee's body is checked with that callee, so
/// both sides may count on it.
fn contract(m: &Machine, inst: Inst, callee: Option<Global>, is_invoke: bool) -> Result<Contract> {
    let (ctx, f) = (m.ctx(), m.f());
    let mut contract =
        Contract::new(f.call_args(ctx, inst).len()).with(ctx, &f.call_data(ctx, inst).expect("a call").attrs)?;
    if let Some(callee) = callee {
        contract = contract.with_callee(ctx, &ctx.global(callee).attrs)?;
        // It is declared to write only so that passes do not move stores across it.
        if ctx.global_name(callee).starts_with(b"llvm.invariant.start.") {
            contract.params.iter_mut().for_each(|facts| facts.insert(Attr::Flag(AttrKind::ReadOnly)));
        }
        let target = m.pair.target.ctx();
        let twin = target
            .find_global(ctx.global_name(callee))
            .filter(|_| m.side == Side::Source && has_exact_body(ctx, callee));
        if let Some(twin) = twin.filter(|&twin| has_exact_body(target, twin)) {
            contract = contract.with_callee(target, &target.global(twin).attrs)?;
        }
        if ctx.global(callee).is_declaration() && may_know(m, &contract, &ctx.text(ctx.global(callee).name)) {
            requirements::add_requirements(ctx, f, inst, m.side, &mut contract);
        }
    }
    if !is_invoke && m.pair.both().iter().all(|subject| subject.contract.function.has(AttrKind::NoUnwind)) {
        contract.function.insert(Attr::Flag(AttrKind::NoUnwind));
    }
    Ok(contract)
}

/// The operands of a bundle count as arguments. Those of `deopt` are only read, and so may all memory be.
fn add_bundle(m: &mut Machine, contract: &mut Contract, tag: &[u8], operands: usize) {
    let mut facts = Facts::default();
    if tag == b"deopt" {
        facts.attrs = vec![Attr::Flag(AttrKind::ReadOnly), Attr::Captures(Captures::NONE)];
    } else {
        m.doubt(TRUE, Approximation::Bundle);
    }
    contract.params.extend(std::iter::repeat_n(facts, operands));
    for attr in &mut contract.function.attrs {
        if let Attr::Memory(effects) = attr {
            *effects =
                effects.union(MemoryEffects::everywhere(if tag == b"deopt" { ModRef::READ } else { ModRef::all() }));
            m.doubt(TRUE, Approximation::Bundle);
        }
    }
}

/// A tail call uses no object on the caller's stack.
fn check_tail(m: &mut Machine, call: &Call) {
    let (t, side) = (m.t, m.side);
    let passed = call
        .args
        .iter()
        .zip(&call.contract.params)
        .filter(|(_, facts)| !facts.has(AttrKind::ByVal))
        .flat_map(|(arg, _)| arg);
    let mut objects: Vec<Term> = passed.filter(|lane| lane.is_pointer()).map(|lane| lane.object).collect();
    if !call.contract.function.memory().at(MemoryLocation::Other).is_empty() {
        objects.extend(m.state.escaped.iter().map(|&local| m.w.number(local)));
    }
    let is_used = |object| {
        let hidden =
            m.w.targets(object)
                .hidden
                .iter()
                .any(|&local| m.w.is_on_stack(side, m.w.number(local)) == TRUE && m.state.local(local).alive != FALSE);
        let named = m.w.is_on_stack(side, object);
        t.or(
            t.and(t.truth(hidden), t.sign(object)),
            if named == FALSE { FALSE } else { t.and_not(named, m.w.is_dead(side, &m.state, object)) },
        )
    };
    let uses_stack = t.any(objects.into_iter().map(is_used));
    if uses_stack != FALSE {
        m.doubt(t.and(t.truth(side == Side::Source), uses_stack), Approximation::TailCall);
        m.claim(("tail", &call.name), &[], t.not(uses_stack), || Approximation::TailCall);
    }
}

fn unknown_call(m: &mut Machine, mut call: Call) -> Result<Outcome> {
    let (t, ctx, inst) = (m.t, m.ctx(), call.inst);
    let mut has_effects =
        call.contract.function.has(AttrKind::Convergent) || matches!(m.f().op(inst), rir_ir::Op::CallBr(_));
    if let Some(ConstData::InlineAsm(asm)) = m.f().callee(inst).as_const().map(|callee| ctx.const_data(callee)) {
        call.name = format!("asm \"{}\", \"{}\"", ctx.text(asm.text), ctx.text(asm.constraints));
        call.signature = hash_of((call.signature, asm.side_effects, asm.align_stack, asm.intel_dialect, asm.unwinds));
        call.contract.function.attrs.extend((!asm.unwinds).then_some(Attr::Flag(AttrKind::NoUnwind)));
        has_effects |= asm.side_effects && !call.contract.function.has(AttrKind::Memory);
        m.doubt(TRUE, Approximation::Operation("inline assembly".to_owned()));
    } else if call.name.is_empty() {
        let callee = m.defined_operand(m.f().callee(inst), "the callee is poison or undef")?;
        let is_null = m.w.is_null(m.side, callee);
        m.undefined_if(t.and_not(is_null, t.truth(m.w.objects.null_is_valid)), "the callee is null");
        // A call that only the target makes is a fault, whichever function it is to.
        if m.side == Side::Source {
            m.doubt(
                t.or(m.w.is_constant_global(callee.object), m.w.is_local(callee.object)),
                Approximation::IndirectCall,
            );
        }
        call.args.push(smallvec![callee]);
    }
    if m.w.is_exact() {
        note_doubts(m, &call);
    }
    promises::check_call(m, &call);
    let facts = &call.contract.function;
    has_effects |= facts.memory().overall().contains(ModRef::WRITE) && !facts.has(AttrKind::Speculatable);
    for (index, facts) in call.contract.params.iter().enumerate() {
        if let (Some(size), [pointer]) = (facts.number(AttrKind::ByVal), &call.args[index][..]) {
            let pointer = m.require_defined(*pointer, "a byval argument is poison or undef");
            let align = facts.number(AttrKind::Align).and_then(Align::new).unwrap_or_default();
            let misaligned = access::misalignment(m, pointer, align);
            m.breach_if(misaligned, Approximation::ByvalAlignment);
            let site = Site::untagged(pointer, access::space_of(m, inst, index), Align::ONE);
            access::check(m, site, t.int(t.width(pointer.bits), size), ModRef::READ)?;
        } else if !facts.captures_nothing() && has_effects {
            call.args[index].iter().for_each(|&lane| ops::capture(m, lane, ops::Capture::Privately));
        }
    }
    let float_poison = float_arguments_break_flags(m, &call);
    let returned = call
        .contract
        .params
        .iter()
        .position(|facts| facts.has(AttrKind::Returned))
        .map(|index| call.args[index].clone());
    let Outcome { result, unwinding } =
        if has_effects { event::event(m, call)? } else { silent::silent_call(m, call)? };
    let shape = |lanes: &Val| lanes.iter().map(|lane| (t.width(lane.bits), lane.is_pointer())).collect::<Vec<_>>();
    let result = match returned {
        Some(arg) if shape(&arg) == shape(&result) => arg,
        Some(arg) if ctx.primitive_bits(m.f().ty(inst)).is_some() && !arg[0].is_pointer() => {
            with_draws(m, Mixing::All, vec![arg], |m, args| Ok(ops::regroup(m, &args[0], t.width(result[0].bits))))?
        }
        _ => result,
    };
    let result = result.into_iter().map(|lane| lane.poisoned_if(t, float_poison)).collect();
    let result = ops::float_flags_on_choice(m, inst, result)?;
    Ok(Outcome { result, unwinding })
}

fn note_doubts(m: &mut Machine, Call { inst, name, contract, .. }: &Call) {
    let callee = m.f().called_function(m.ctx(), *inst);
    if name.starts_with("llvm.") && !matches!(name.as_str(), "llvm.trap" | "llvm.sideeffect") {
        m.doubt(TRUE, Approximation::Intrinsic(name.clone()));
    } else if may_know(m, contract, name) {
        m.doubt(TRUE, Approximation::Library(name.clone()));
    }
    if callee.is_some_and(|callee| {
        callee == m.f().global || m.pair.is_interprocedural && !m.ctx().global(callee).is_declaration()
    }) {
        m.doubt(TRUE, Approximation::CalleeBody);
    }
    if let Some(kind) = contract.opaque(&[AttrKind::NoAlias, AttrKind::ByVal]) {
        m.doubt(TRUE, Approximation::Attribute(kind.name().to_owned()));
    }
}

/// On a vector it is not known which lanes of the result depend on an argument's, so only scalars count.
fn float_arguments_break_flags(m: &mut Machine, call: &Call) -> Term {
    // A call that stands for a side effect, such as setting `errno`, has other arguments than its instruction.
    let (t, flags) = (m.t, if call.returns == Type::VOID { Flags::empty() } else { m.f().flags(call.inst) });
    let mut broken = FALSE;
    for (&value, lanes) in m.f().call_args(m.ctx(), call.inst).iter().zip(&call.args).filter(|_| !flags.is_empty()) {
        if let Ok(Scalar::Float(kind)) = m.layout().scalar(m.type_of(value)) {
            let breaks = t.any(lanes.iter().map(|lane| ops::breaks_flags(m, flags, kind, lane.bits)));
            if lanes.len() == 1 {
                broken = t.or(broken, breaks);
            } else {
                m.breach_if(breaks, Approximation::FastMathOnVectorCall);
            }
        }
    }
    broken
}

/// What the callee may read, or what it may write.
fn reach(m: &mut Machine, call: &Call, mode: ModRef) -> Reach {
    let effects = call.contract.function.memory();
    let mut reach = Reach::default();
    if (effects.at(MemoryLocation::Other) | effects.at(MemoryLocation::Errno)).intersects(mode) {
        reach.non_locals = true;
        reach.objects.extend(m.state.escaped.iter().map(|&local| m.w.number(local)));
    }
    for (arg, facts) in call.args.iter().zip(&call.contract.params) {
        let is_copied = facts.has(AttrKind::ByVal);
        let may = mode.contains(ModRef::READ) && facts.may_read()
            || mode.contains(ModRef::WRITE) && facts.may_write() && !is_copied;
        if may && effects.at(MemoryLocation::Argument).intersects(mode) || is_copied && mode.contains(ModRef::READ) {
            for &pointer in arg.iter().filter(|lane| lane.is_pointer()) {
                let object = m.w.settled(pointer).object;
                if m.w.reaches(&reach, object) != TRUE {
                    reach.objects.push(object);
                }
            }
        }
    }
    reach
}
