//! Calls to functions whose bodies are not looked at.
//!
//! A call that may write is an event. Both sides must have the same events in the same order, so
//! what the nth one does can be an unknown function of n. A call that only reads is an unknown
//! function of its arguments and of memory.

use rir_ir::{Align, Attr, AttrKind, Captures, Inst, Intrinsic, MemoryEffects, MemoryLocation, ModRef, TailKind};
use smallvec::smallvec;

use super::attributes::{Contract, Facts};
use super::memory::{Change, Clobber, Reach};
use super::objects::{OBJECT_BITS, possible_locals};
use super::pair::global_label;
use super::value::{Lane, Scalar, Val, scalars};
use super::world::Side;
use super::{Event, Executor, Result, unsupported};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

struct Call {
    inst: Inst,
    /// Empty for an indirect call, whose callee is its last argument.
    name: String,
    args: Vec<Val>,
    signature: u64,
    contract: Contract,
}

impl Executor<'_, '_> {
    pub(super) fn call(&mut self, inst: Inst) -> Result<Val> {
        let (t, ctx, f) = (self.t, self.ctx, self.f);
        let (data, callee) = (f.call_data(ctx, inst).expect("a call"), f.called_function(ctx, inst));
        let name = callee.map(|callee| global_label(ctx, callee)).unwrap_or_default();
        let intrinsic = f.intrinsic(ctx, inst);
        if name.starts_with("llvm.dbg.") || intrinsic == Some(Intrinsic::NoAliasScopeDecl) {
            return Ok(Val::new());
        }
        let bundles = if intrinsic == Some(Intrinsic::Assume) { &[][..] } else { &data.bundles };
        if let Some(bundle) = bundles.iter().find(|bundle| ctx.bytes(bundle.tag) != b"deopt") {
            return unsupported(format!("the operand bundle \"{}\"", ctx.text(bundle.tag)));
        }
        let mut contract = self.call_contract(inst)?;
        if let Some(state) = bundles.first() {
            self.add_deoptimization(&mut contract, state.len as usize);
        }
        let (mut args, mut types) = (Vec::new(), vec![scalars(ctx, f.ty(inst))?]);
        for (&value, facts) in f.operands(inst).iter().zip(&contract.params) {
            let (mut lanes, ty) = (self.operand(value)?, f.type_of(ctx, value));
            self.constrain(&mut lanes, ty, facts)?;
            if data.tail == TailKind::Tail && !facts.has(AttrKind::ByVal) {
                let on_stack = lanes
                    .iter()
                    .filter(|lane| lane.is_pointer())
                    .map(|lane| self.w.is_on_stack(self.side, lane.object));
                self.breach_if(t.any(on_stack), "a tail call that is passed a pointer to the stack");
            }
            args.push(lanes);
            types.push(scalars(ctx, ty)?);
        }
        let is_foreign =
            callee.and_then(|callee| ctx.global(callee).as_function()).is_some_and(|info| info.conv != data.conv);
        self.breach_if(t.truth(is_foreign), "a call with the wrong calling convention");
        let modelled = match intrinsic {
            _ if !bundles.is_empty() => None,
            Some(intrinsic) => self.intrinsic(inst, intrinsic, &name, &args, &contract)?,
            None if callee.is_some_and(|callee| ctx.global(callee).is_declaration()) => {
                self.library_call(inst, &name, &args, &contract)?
            }
            None => None,
        };
        let ret = contract.ret.clone();
        let variadic = ctx.as_function(data.signature).map(|ty| (ty.variadic, ty.params.len()));
        let mut result = match modelled {
            Some(result) => result,
            None => self.unknown_call(Call {
                inst,
                name,
                args,
                signature: hash_of((types, variadic, data.conv, f.call_args(ctx, inst).len(), bundles.len())),
                contract,
            })?,
        };
        self.constrain_result(&mut result, f.ty(inst), &ret)?;
        Ok(result)
    }

    /// The operands of a `deopt` bundle count as arguments that are only read, and so may all memory be.
    fn add_deoptimization(&mut self, contract: &mut Contract, operands: usize) {
        let facts = Facts(vec![Attr::Flag(AttrKind::ReadOnly), Attr::Captures(Captures::NONE)]);
        contract.params.extend(std::iter::repeat_n(facts, operands));
        for attr in &mut contract.function.0 {
            if let Attr::Memory(effects) = attr {
                *effects = effects.union(MemoryEffects::everywhere(ModRef::READ));
                self.doubt(TRUE, "what a call with a deopt bundle and limited effects reads");
            }
        }
    }

    /// What a pass learns about a callee's own body is checked with that callee, so both sides may count on it.
    fn call_contract(&self, inst: Inst) -> Result<Contract> {
        let (ctx, f) = (self.ctx, self.f);
        let contract =
            Contract::new(f.call_args(ctx, inst).len()).with(ctx, &f.call_data(ctx, inst).expect("a call").attrs)?;
        let Some(callee) = f.called_function(ctx, inst) else { return Ok(contract) };
        let contract = contract.with(ctx, &ctx.global(callee).attrs)?;
        if ctx.global(callee).is_declaration() {
            return Ok(contract);
        }
        let twins = self
            .pair
            .both()
            .into_iter()
            .map(|subject| subject.ctx())
            .filter_map(|own| Some((own, own.global(own.find_global(ctx.global_name(callee))?))));
        twins
            .filter(|(_, twin)| !twin.is_declaration())
            .try_fold(contract, |contract, (own, twin)| contract.with(own, &twin.attrs))
    }

    fn unknown_call(&mut self, mut call: Call) -> Result<Val> {
        let (t, inst) = (self.t, call.inst);
        self.out.calls_out = true;
        self.note_doubts(&call);
        if self.f.call_data(self.ctx, inst).is_some_and(|data| data.tail == TailKind::Tail) {
            let known =
                self.state.escaped.iter().map(|&local| self.w.is_on_stack(self.side, t.int(OBJECT_BITS, local.into())));
            self.breach_if(t.any(known), "a tail call after a pointer to the stack has escaped");
        }
        if call.name.is_empty() {
            let callee = self.defined_operand(self.f.callee(inst), "the callee is poison or undef")?;
            let is_null = self.w.is_null(self.side, callee);
            self.undefined_if(t.and_not(is_null, t.truth(self.w.objects.null_is_valid)), "the callee is null");
            let is_known = t.or(self.w.is_constant_global(callee.object), self.w.is_local(callee.object));
            self.doubt(is_known, "an indirect call to a known object");
            call.args.push(smallvec![callee]);
        }
        for (index, facts) in call.contract.params.iter().enumerate() {
            if let (Some(size), [pointer]) = (facts.number(AttrKind::ByVal), &call.args[index][..]) {
                let pointer = self.require_defined(*pointer, "a byval argument is poison or undef");
                self.check_access(
                    pointer,
                    self.space_of(inst, index),
                    t.int(t.width(pointer.bits), size),
                    Align::ONE,
                    ModRef::READ,
                )?;
            } else if !facts.captures_nothing() {
                let pointers = call.args[index].iter().filter(|lane| lane.is_pointer());
                self.state.escape(pointers.clone().flat_map(|lane| possible_locals(t, lane.object)));
                let forbidden =
                    t.any(pointers.map(|&lane| self.is_based_on(lane, |facts| facts.has(AttrKind::Captures))));
                self.doubt(forbidden, "whether a callee captures a parameter that must not be");
            }
        }
        let float_poison = self.float_arguments_break_flags(&call);
        let returned = call
            .contract
            .params
            .iter()
            .position(|facts| facts.has(AttrKind::Returned))
            .map(|index| call.args[index].clone());
        let facts = &call.contract.function;
        let writes = facts.memory().overall().contains(ModRef::WRITE) && !facts.has(AttrKind::Speculatable);
        let result = if writes { self.event(call)? } else { self.reading_call(call)? };
        let shape = |lanes: &Val| lanes.iter().map(|lane| (t.width(lane.bits), lane.is_pointer())).collect::<Vec<_>>();
        let result = match returned {
            Some(arg) if shape(&arg) == shape(&result) => arg,
            Some(arg) if self.ctx.primitive_bits(self.f.ty(inst)).is_some() && !arg[0].is_pointer() => {
                self.regroup(&arg, t.width(result[0].bits))
            }
            _ => result,
        };
        self.float_flags_on_choice(inst, result.into_iter().map(|lane| lane.poisoned_if(t, float_poison)).collect())
    }

    fn note_doubts(&mut self, call: &Call) {
        let (name, contract) = (&call.name, &call.contract);
        if name.starts_with("llvm.") && !matches!(name.as_str(), "llvm.trap" | "llvm.sideeffect") {
            self.doubt(TRUE, format!("the intrinsic @{name}, which is not modelled"));
        } else if self.is_library_function(name) {
            self.doubt(TRUE, format!("the library function @{name}, which is not modelled"));
        }
        if self.f.called_function(self.ctx, call.inst) == Some(self.f.global) {
            self.doubt(TRUE, "what a pass knows of a recursive call");
        }
        if let Some(kind) = contract.opaque(&[AttrKind::NoAlias, AttrKind::ByVal]) {
            self.doubt(TRUE, format!("the attribute {} of a call", kind.name()));
        }
    }

    /// On a vector it is not known which lanes of the result depend on an argument's, so only scalars count.
    fn float_arguments_break_flags(&mut self, call: &Call) -> Term {
        let (t, flags) = (self.t, self.f.flags(call.inst));
        let mut broken = FALSE;
        for (&value, lanes) in
            self.f.call_args(self.ctx, call.inst).iter().zip(&call.args).filter(|_| !flags.is_empty())
        {
            if let Ok(Scalar::Float(kind)) = Scalar::of(self.ctx, self.f.type_of(self.ctx, value)) {
                let breaks = t.any(lanes.iter().map(|lane| self.breaks_flags(flags, kind, lane.bits)));
                if lanes.len() == 1 {
                    broken = t.or(broken, breaks);
                } else {
                    self.breach_if(breaks, "fast-math flags on a call with vector arguments");
                }
            }
        }
        broken
    }

    /// What the callee may read, or what it may write.
    fn reach(&mut self, call: &Call, mode: ModRef) -> Reach {
        let effects = call.contract.function.memory();
        let mut reach = Reach::default();
        if (effects.at(MemoryLocation::Other) | effects.at(MemoryLocation::Errno)).intersects(mode) {
            reach.non_locals = true;
            reach.objects.extend(self.state.escaped.iter().map(|&local| self.t.int(OBJECT_BITS, local.into())));
        }
        for (arg, facts) in call.args.iter().zip(&call.contract.params) {
            let is_copied = facts.has(AttrKind::ByVal);
            let may = if mode == ModRef::READ { facts.may_read() } else { facts.may_write() && !is_copied };
            if may && effects.at(MemoryLocation::Argument).intersects(mode) || is_copied && mode == ModRef::READ {
                for &pointer in arg.iter().filter(|lane| lane.is_pointer()) {
                    let object = self.w.settled(pointer).object;
                    if self.w.reaches(&reach, object) != TRUE {
                        reach.objects.push(object);
                    }
                }
            }
        }
        reach
    }

    /// Ends the paths on which the call does not come back. `id` and `key` identify the call.
    fn await_return(&mut self, contract: &Contract, id: u64, key: &[Term], is_event: bool) {
        let (t, facts, own) = (self.t, &contract.function, &self.subject.contract.function);
        let returns =
            match (facts.has(AttrKind::WillReturn), facts.has(AttrKind::NoUnwind) || own.has(AttrKind::NoUnwind)) {
                _ if facts.has(AttrKind::NoReturn) => FALSE,
                _ if facts.has(AttrKind::Speculatable) => TRUE,
                (true, true) => TRUE,
                _ => t.input("returns", id, Domain::Usual, 1, key),
            };
        if facts.has(AttrKind::WillReturn) || own.has(AttrKind::WillReturn) || !is_event && returns != FALSE {
            self.doubt(t.not(returns), "whether a call returns");
        }
        self.state.assume(t, returns);
    }

    fn results(&mut self, inst: Inst, id: u64, key: &[Term]) -> Result<Val> {
        let types = scalars(self.ctx, self.f.ty(inst))?.into_iter().enumerate();
        Ok(types
            .map(|(index, scalar)| self.w.unknown("result", (id, index), scalar, key, &self.state.escaped))
            .collect())
    }

    /// Whether the attributes of this function, or a callee's right to `errno` alone, may rule out a callee's writes.
    fn has_doubtful_writes(&self, effects: MemoryEffects) -> bool {
        let own = &self.subject.contract;
        own.function.memory() != MemoryEffects::ANY
            || own.has_anywhere(AttrKind::NoFree)
            || own.params.iter().any(|facts| !facts.may_write())
            || (effects.at(MemoryLocation::Errno) - effects.at(MemoryLocation::Other)).contains(ModRef::WRITE)
    }

    fn event(&mut self, mut call: Call) -> Result<Val> {
        let (t, index) = (self.t, self.state.events);
        let (reads, writes) = (self.reach(&call, ModRef::READ), self.reach(&call, ModRef::WRITE));
        if self.subject.contract.function.has(AttrKind::NoUnwind) {
            call.contract.function.0.push(Attr::Flag(AttrKind::NoUnwind));
        }
        let (facts, effects) = (&call.contract.function, call.contract.function.memory());
        let touches = Reach { non_locals: writes.non_locals || !facts.has(AttrKind::NoUnwind), ..writes.clone() };
        // A call that may not return stays where it is, though it may be merged with a repeat if it reads nothing that it writes.
        let feeds_back = MemoryLocation::ALL.iter().any(|&location| effects.at(location) == ModRef::all());
        let is_movable = effects != MemoryEffects::ANY
            && !facts.has(AttrKind::NoReturn)
            && (facts.has(AttrKind::WillReturn) || !feeds_back);
        let (frees, is_doubtful) = (!facts.has(AttrKind::NoFree), self.has_doubtful_writes(effects));
        let state = self.state.clone();
        self.change(Change::Clobber(Clobber {
            index,
            reach: writes,
            locals: state.escaped.clone(),
            frees,
            is_doubtful,
        }));
        self.state.events = t.plus(index, 1);
        self.state.event_range = (state.event_range.0 + 1, state.event_range.1 + 1);
        let Call { inst, name, args, signature, contract } = call;
        self.await_return(&contract, 0, &[index], true);
        let args = args.into_iter().flatten().collect();
        self.out.events.push(Event { state, inst, name, args, signature, contract, reads, touches, is_movable });
        self.results(inst, 0, &[index])
    }

    /// An event that may do anything to the object that it accesses.
    pub(super) fn volatile_access(&mut self, inst: Inst, pointer: Lane, stored: &[Lane], align: Align) -> Result<Val> {
        self.doubt(TRUE, "volatile accesses");
        self.out.calls_out = true;
        stored.iter().for_each(|&lane| self.capture(lane));
        let mut contract = Contract::new(1);
        let effects = [MemoryLocation::Argument, MemoryLocation::Inaccessible].into_iter();
        let effects = effects.fold(MemoryEffects::NONE, |effects, location| effects.with(location, ModRef::all()));
        contract.function.0 = vec![Attr::Memory(effects), Attr::Flag(AttrKind::NoUnwind), Attr::Flag(AttrKind::NoFree)];
        let loaded = scalars(self.ctx, self.f.ty(inst))?;
        if !loaded.is_empty() {
            contract.function.0.push(Attr::Flag(AttrKind::WillReturn));
        }
        let misaligned = self.misalignment(pointer, align);
        self.undefined_if(misaligned, "an access is misaligned");
        let shape: Vec<(u32, bool)> = stored.iter().map(|lane| (self.t.width(lane.bits), lane.is_pointer())).collect();
        let signature = hash_of((loaded, shape, self.t.width(pointer.bits)));
        let args = vec![smallvec![pointer], stored.into()];
        self.event(Call { inst, name: format!("volatile {}", self.f.op(inst).name()), args, signature, contract })
    }

    fn reading_call(&mut self, call: Call) -> Result<Val> {
        let t = self.t;
        let id = hash_of((&call.name, call.signature));
        self.out.silent_callees.push(call.name.clone());
        let mut parts = vec![FALSE];
        for (position, lane) in call.args.iter().flatten().enumerate() {
            parts.extend(self.argument_key(*lane, hash_of((id, position))));
        }
        let hidden = call.contract.function.memory().at(MemoryLocation::Inaccessible).contains(ModRef::READ);
        let reach = self.reach(&call, ModRef::READ);
        let mut version = t.zero(64);
        if hidden || reach != Reach::default() {
            let is_sensitive = t.input("calls depend on memory", (), Domain::Rare, 1, &[]);
            self.doubt(is_sensitive, "what memory a call reads");
            version = t.ite(is_sensitive, self.w.version(self.state.memory, &reach, hidden), version);
        }
        // A result is never undef, so the call sees one choice of whatever is.
        let mut joined = [Lane::new(t.join(parts), FALSE)];
        self.w.fix(self.side, &mut joined, self.mark);
        let key = [joined[0].bits, version];
        // The target may make the call, with its promises, only where the source does.
        if !call.contract.function.has(AttrKind::Speculatable) {
            let undefined = t.input("call is undefined", (id, call.contract.promises()), Domain::Rare, 1, &key);
            self.doubt(undefined, "whether a call may be made with these arguments");
            self.undefined_if(undefined, "a call is undefined");
        }
        if call.args.iter().flatten().any(|lane| self.w.has_undef(lane)) {
            self.doubt(TRUE, "what a call that only reads makes of undef");
        }
        self.await_return(&call.contract, id, &key, false);
        self.results(call.inst, id, &key)
    }

    /// The terms that a callee can tell an argument by. For poison, the source may pass anything.
    fn argument_key(&mut self, lane: Lane, mark: u64) -> Vec<Term> {
        let t = self.t;
        let key = |(field, term): (usize, Term)| {
            let marks = [self.mark, hash_of((mark, field))];
            let (if_poison, otherwise) = if field == 0 { (TRUE, FALSE) } else { (t.zero(t.width(term)), term) };
            if self.side == Side::Source && lane.poison != FALSE {
                return t.ite(lane.poison, self.w.choose(self.side, "argument", &marks, if_poison), otherwise);
            }
            let plain = t.ite(lane.poison, if_poison, otherwise);
            if self.side == Side::Target {
                let settled = self.w.settled(Lane::new(plain, FALSE)).bits;
                self.w.offer("argument", &marks, settled);
            }
            plain
        };
        [lane.poison, lane.bits, lane.object]
            .into_iter()
            .take(if lane.is_pointer() { 3 } else { 2 })
            .enumerate()
            .map(key)
            .collect()
    }
}
