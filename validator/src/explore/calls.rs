//! Calls, returns and unwinding.
//!
//! A callee whose body is run gets a frame. Any other call that may write is an event, and the surroundings answer it.
//! One that cannot write may be merged or dropped, so it is no event: its answer is a function of its arguments.

use std::rc::Rc;

use rir_ir::{Function, MemoryEffects, MemoryLocation, ModRef};
use smallvec::SmallVec;

use super::contract::{Callee, Contract, Has};
use super::inputs::{Key, Kind};
use super::lane::{Lane, Scalar, State};
use super::library::Library;
use super::machine::{Event, Flow, Lanes, Machine};
use super::objects::{Class, Fill, ObjectId, Provenance};
use super::program::{Action, Body, Call, Step};
use super::promises::views_of;
use super::random::mix;
use super::tape::Origin;
use super::world::{Root, World};
use super::{Side, Stop};

const MAX_DEPTH: usize = 48;

pub struct Frame<'m> {
    pub body: Rc<Body<'m>>,
    pub contract: Rc<Contract<'m>>,
    /// The step of the caller that made it.
    call_pc: usize,
    /// Tells it from all other frames of the run.
    pub activation: u32,
    /// [`Objects::clock`](super::objects::Objects::clock) on entry.
    pub clock: u16,
    /// Whether it has a `memory` attribute.
    pub is_restricted: bool,
    pub views: SmallVec<[usize; 4]>,
    pub locals: SmallVec<[ObjectId; 8]>,
    /// The registers of an outer activation of the same function.
    saved: Vec<Lane>,
    inherited_tags: usize,
}

/// One lane of an argument.
#[derive(Clone, Copy)]
pub struct Argument {
    pub lane: Lane,
    pub scalar: Scalar,
    pub position: usize,
    /// What the callee may do through it.
    pub access: ModRef,
    /// Whether the callee may keep it for later use.
    pub escapes: bool,
}

pub type Arguments = SmallVec<[Argument; 6]>;

/// A call that waits for the surroundings.
pub struct Request<'m> {
    pub contract: Rc<Contract<'m>>,
    pub callee: Lane,
    pub args: Arguments,
    /// What the callee may do to memory that it is not given, and to memory that the module cannot reach.
    pub other: ModRef,
    pub hidden: ModRef,
    /// With what the running functions promise for all that they call.
    pub has: Has,
    /// Whether aliasing metadata or `tail` keeps the callee from some of that memory.
    pub is_scoped: bool,
}

impl Request<'_> {
    fn writes(&self) -> bool {
        self.args.iter().fold(self.other | self.hidden, |all, arg| all | arg.access).contains(ModRef::WRITE)
    }

    /// Whether it is certain to come back, by returning or unwinding.
    pub fn comes_back(&self) -> bool {
        self.has.contains(Has::WILLRETURN)
    }
}

impl<'m> Machine<'m> {
    /// What the running functions promise for all that happens while they run.
    pub fn frames_have(&self) -> Has {
        let all = self.frames.iter().fold(Has::empty(), |has, frame| has | frame.contract.has);
        all & (Has::WILLRETURN | Has::MUSTPROGRESS | Has::NOFREE)
    }

    /// Whether it points to a local of the newest frame.
    pub fn is_local(&self, w: &World, pointer: Lane) -> bool {
        self.frames.last().zip(w.objects.of(pointer.provenance)).is_some_and(|(frame, id)| frame.locals.contains(&id))
    }

    /// Starts a function.
    pub fn enter(
        &mut self,
        w: &mut World<'m>,
        f: &'m Function,
        contract: Rc<Contract<'m>>,
        args: &[Argument],
    ) -> Result<(), Stop> {
        let body = self.program.body(w, f).filter(|_| !contract.is_exotic()).ok_or(Stop::Unsupported)?;
        if self.frames.len() == MAX_DEPTH {
            return Err(Stop::TooLong);
        }
        let mut saved = Vec::new();
        if self.frames.iter().any(|frame| frame.body.id == body.id) {
            if contract.has.contains(Has::NORECURSE) {
                return Err(Stop::Undefined("a function that is norecurse is called again", Origin::NONE));
            }
            saved.extend(&self.program.registers[body.registers.clone()]);
        }
        w.work += 10 + saved.len() as u64 / 8;
        self.coverage.ran_subject |= f.global == self.subjects[self.side as usize].global;
        let (clock, inherited_tags, mut copies) = (w.objects.clock(), self.watch.inherited_tags.len(), SmallVec::new());
        let mut values: Lanes = args.iter().map(|arg| arg.lane).collect();
        for (value, arg) in values.iter_mut().zip(args) {
            let promises = &contract.params[arg.position];
            if let Some(size) = promises.byval {
                let copy =
                    self.allocate(w, Class::Heap, Lane::known(size.into()), promises.align.max(16), Fill::Undef)?;
                w.objects[copy].class = Class::Stack;
                *value = Lane::pointer(w.objects.base(copy), copy.into());
                self.copy(w, *value, arg.lane, Lane::known(size.into()), Default::default(), true)?;
                copies.push(copy);
            }
        }
        if let Some(caller) = self.frames.last()
            && let Action::Call(call) = &caller.body.steps[self.pc].action
            && call.tag.is_some()
        {
            self.watch.inherited_tags.push((call.tag, caller.activation));
        }
        self.activations += 1;
        let is_restricted = contract.memory != MemoryEffects::ANY;
        self.watch.restricted_frames += usize::from(is_restricted);
        let (call_pc, activation, views) = (std::mem::take(&mut self.pc), self.activations, SmallVec::new());
        self.frames.push(Frame {
            body: body.clone(),
            contract: contract.clone(),
            call_pc,
            activation,
            clock,
            is_restricted,
            views,
            locals: copies,
            saved,
            inherited_tags,
        });
        let slots = body.params.iter().flat_map(|(slot, shape)| *slot..slot + shape.parts.len());
        for ((slot, value), arg) in slots.zip(values).zip(args) {
            let promises = &contract.params[arg.position];
            // On a call, `readonly` of a `byval` argument is about the caller's memory.
            let is_watched = arg.scalar.is_pointer() && (promises.byval.is_none() || self.frames.len() == 1);
            let value = if is_watched { self.open_view(w, value, promises)? } else { value };
            self.set(slot, value);
        }
        Ok(())
    }

    fn pop(&mut self, w: &mut World<'m>, returns: bool) -> Result<Frame<'m>, Stop> {
        let views = self.frames.last().expect("a function is running").views.clone();
        views.into_iter().try_for_each(|view| self.close_view(w, view, returns))?;
        let frame = self.frames.pop().expect("a function is running");
        frame.locals.iter().for_each(|&local| w.objects[local].on_mut(self.side).alive = false);
        self.set_lanes(frame.body.registers.start, &frame.saved);
        self.watch.restricted_frames -= usize::from(frame.is_restricted);
        self.watch.inherited_tags.truncate(frame.inherited_tags);
        self.pc = frame.call_pc;
        Ok(frame)
    }

    /// Returns from the newest frame.
    pub fn leave(&mut self, w: &mut World<'m>, mut result: Lanes) -> Result<Flow<'m>, Stop> {
        let (body, index) = (self.body(), self.frames.len() - 1);
        let contract = self.frames[index].contract.clone();
        let is_kept = |view: usize| {
            w.objects.views[view].frame == Some(index) && w.objects.views[view].has.contains(Has::NOT_RETURNED)
        };
        let shape = self.program.shape(body.f.return_type(self.program.ctx)).ok_or(Stop::Unsupported)?;
        if contract.has.contains(Has::NORETURN) {
            return Err(Stop::Undefined("a function that is noreturn returns", Origin::NONE));
        } else if result
            .iter()
            .zip(&shape.parts)
            .any(|(lane, part)| part.scalar.is_pointer() && views_of(w, lane.provenance).any(is_kept))
        {
            return Err(Stop::Undefined("a pointer that is promised not to be captured is returned", Origin::NONE));
        }
        if let Some(position) = contract.params.iter().position(|param| param.has.contains(Has::RETURNED))
            && let (Some(&(slot, _)), Some(&lane)) = (body.params.get(position), result.first())
            && !(self.get(slot).is_known() && lane.is_known() && self.get(slot).bits == lane.bits)
            && (self.side == Side::Source || self.get(slot).is_known() && lane.is_known())
        {
            return Err(Stop::Undefined("the result is not the parameter that is marked returned", lane.origin));
        }
        for (lane, part) in result.iter_mut().zip(&shape.parts) {
            *lane = self.hold(w, *lane, part.scalar, &contract.result)?;
        }
        if contract.result.restricts_value() && result.iter().any(|&lane| self.is_local(w, lane)) {
            return Err(Stop::Unclear(Origin::NONE));
        }
        let is_fresh = |id| w.objects.is_newer(id, self.frames[index].clock);
        if contract.result.has.contains(Has::NOALIAS)
            && self.side == Side::Source
            && result.iter().filter_map(|lane| w.objects.of(lane.provenance)).any(|id| !is_fresh(id))
        {
            return Err(Stop::Unclear(Origin::NONE));
        }
        self.pop(w, true)?;
        if self.frames.is_empty() { Ok(Flow::Event(Event::Return(result))) } else { self.finish(w, &result) }
    }

    /// Goes on after the call that the newest frame is at.
    pub fn finish(&mut self, w: &mut World<'m>, result: &[Lane]) -> Result<Flow<'m>, Stop> {
        let body = self.body();
        let step = &body.steps[self.pc];
        let Action::Call(call) = &step.action else { unreachable!("the frame is at a call") };
        for (index, (&lane, part)) in result.iter().zip(&call.result.parts).enumerate() {
            self.set(step.result + index, self.pass_float(step.flags, part.scalar, lane));
        }
        if let Some(trace) = &mut self.trace {
            trace.note_result(&body, self.pc, &self.program.registers);
        }
        match call.edges {
            Some(normal) => self.follow(w, &body, normal),
            None => {
                self.pc += 1;
                Ok(Flow::Moved)
            }
        }
    }

    /// [`Self::finish`] for a callee that has no frame.
    pub fn answer(&mut self, w: &mut World<'m>, contract: &Contract, mut result: Lanes) -> Result<Flow<'m>, Stop> {
        if contract.has.contains(Has::NORETURN) {
            return Err(Stop::Undefined("a call that is noreturn returns", Origin::NONE));
        } else if contract.result.restricts_value() {
            for (lane, scalar) in result.iter_mut().zip(self.result_scalars()) {
                *lane = self.hold(w, *lane, scalar, &contract.result)?;
            }
        }
        self.finish(w, &result)
    }

    /// The types of the result of the call that the newest frame is at.
    pub fn result_scalars(&self) -> SmallVec<[Scalar; 4]> {
        match self.frames.last().map(|frame| &frame.body.steps[self.pc].action) {
            Some(Action::Call(call)) => call.result.parts.iter().map(|part| part.scalar).collect(),
            _ => SmallVec::new(),
        }
    }

    /// An exception comes out of the call that the newest frame is at.
    pub fn unwind_call(&mut self, w: &mut World<'m>, contract: &Contract) -> Result<Flow<'m>, Stop> {
        if contract.has.contains(Has::NOUNWIND) {
            return Err(Stop::Undefined("an exception leaves a function that is nounwind", Origin::NONE));
        }
        let body = self.body();
        match &body.steps[self.pc].action {
            Action::Call(call) if let Some(normal) = call.edges => self.follow(w, &body, normal + 1),
            _ => self.unwind_frame(w),
        }
    }

    pub fn unwind_frame(&mut self, w: &mut World<'m>) -> Result<Flow<'m>, Stop> {
        let frame = self.pop(w, false)?;
        if self.frames.is_empty() && !frame.contract.has.contains(Has::NOUNWIND) {
            return Ok(Flow::Event(Event::Unwind));
        }
        self.unwind_call(w, &frame.contract)
    }

    /// Whether an exception from the present call may go on without breaking a promise.
    pub fn may_unwind(&self, contract: &Contract) -> bool {
        let mut pc = self.pc;
        for frame in self.frames.iter().rev().take_while(|_| !contract.has.contains(Has::NOUNWIND)) {
            if matches!(&frame.body.steps[pc].action, Action::Call(call) if call.edges.is_some()) {
                return true;
            } else if frame.contract.has.contains(Has::NOUNWIND) {
                return false;
            }
            pc = frame.call_pc;
        }
        !contract.has.contains(Has::NOUNWIND)
    }

    pub fn call(&mut self, w: &mut World<'m>, body: &Rc<Body<'m>>, step: &Step, call: &Call) -> Result<Flow<'m>, Stop> {
        w.work += 6;
        let callee = self.get(call.callee);
        let function = w.objects.of(callee.provenance).filter(|&id| callee.address() == w.objects.base(id));
        let contract = self.contract(w, body, step.inst, function.and_then(|id| w.globals.of(id, self.side)));
        let mut args = Arguments::new();
        for (position, ((slot, shape), promises)) in call.args.iter().zip(&contract.params).enumerate() {
            for (index, part) in shape.parts.iter().enumerate() {
                let (mut lane, scalar) = (self.get(slot + index), part.scalar);
                if promises.restricts_value() {
                    lane = self.hold(w, lane, scalar, promises)?;
                }
                if step.is_changed {
                    self.coverage.probe([lane.origin, Origin::NONE, Origin::NONE], w);
                }
                args.push(Argument { lane, scalar, position, access: ModRef::empty(), escapes: false });
            }
        }
        let callee = match contract.callee {
            Callee::Unsupported => return Err(Stop::Unsupported),
            Callee::Intrinsic(intrinsic) => return self.intrinsic(w, body, step, call, intrinsic, &contract, &args),
            Callee::Assembly(hash) => Lane::known(hash.into()),
            _ => self.defined(callee, "a call through poison", "a call through undef")?,
        };
        if contract.is_mismatched {
            // What a call with another type does depends on the target, and instcombine makes it a direct call.
            let conv =
                contract.global.and_then(|global| self.program.ctx.global(global).as_function()).map(|info| info.conv);
            return Err(if conv.is_some_and(|conv| conv != contract.conv) {
                Stop::Undefined("a call with the wrong calling convention", callee.origin)
            } else {
                Stop::Unclear(callee.origin)
            });
        } else if self.is_local(w, callee) {
            // It may be a trampoline, and each side has its own address for it.
            return Err(Stop::Unclear(callee.origin));
        } else if callee.is_null() {
            self.coverage.wants_object = true;
            return Err(if body.null_is_valid {
                Stop::Unclear(callee.origin)
            } else {
                Stop::Undefined("a call through null", callee.origin)
            });
        }
        let mut request = self.request(w, contract.clone(), callee, args, call)?;
        match contract.callee {
            Callee::Body(f) => return self.enter(w, f, contract, &request.args).map(|()| Flow::Moved),
            Callee::Library(library) if let Some(flow) = self.library_call(w, library, step, call, &mut request)? => {
                return Ok(flow);
            }
            // Only for the allocators that are carried out does the result get the alignment that is asked for.
            _ if contract.params.iter().any(|param| param.has.contains(Has::ALIGNMENT)) => {
                return Err(Stop::Unsupported);
            }
            _ => {}
        }
        let is_quiet = match self.side {
            Side::Source => !request.writes(),
            Side::Target => {
                w.quiet_callees.contains(&callee.address())
                    || !request.writes() && w.awaited_callee != Some(callee.address())
            }
        };
        if is_quiet { self.quiet_call(w, &request) } else { Ok(Flow::Event(Event::Call(Box::new(request)))) }
    }

    /// Works out what a callee may do.
    fn request(
        &mut self,
        w: &mut World<'m>,
        contract: Rc<Contract<'m>>,
        callee: Lane,
        mut args: Arguments,
        call: &Call,
    ) -> Result<Request<'m>, Stop> {
        let hidden = |memory: MemoryEffects| {
            memory
                .with(MemoryLocation::Argument, ModRef::empty())
                .with(MemoryLocation::Other, ModRef::empty())
                .overall()
        };
        let other = contract.other_memory() & self.allowed_by_frames(w, Provenance::NONE);
        let hidden = self.frames.iter().fold(hidden(contract.memory), |all, frame| all & hidden(frame.contract.memory));
        let is_body = matches!(contract.callee, Callee::Body(_));
        for arg in &mut args {
            let promises = &contract.params[arg.position];
            let inherited =
                views_of(w, arg.lane.provenance).fold(promises.has, |has, view| has | w.objects.views[view].has);
            arg.escapes = other.contains(ModRef::WRITE)
                && !inherited.intersects(Has::LIMITED_CAPTURE | Has::NO_READ | Has::NO_WRITE);
            if let Some(size) = promises.byval {
                if !is_body && size != 0 {
                    self.access(w, arg.lane, size, 1, ModRef::READ, call.tag)?;
                }
                (arg.access, arg.escapes) = (ModRef::READ, false);
            } else if arg.scalar.is_pointer() {
                arg.access = contract.memory.at(MemoryLocation::Argument)
                    & inherited.allows()
                    & self.allowed_by_frames(w, arg.lane.provenance);
                let object = w.objects.of(arg.lane.provenance);
                if object.is_some_and(|id| w.objects[id].on(self.side).constant) {
                    arg.access &= ModRef::READ;
                }

                if contract.is_tail && !arg.access.is_empty() && self.is_local(w, arg.lane) {
                    // Whether a body that is run accesses it is not followed.
                    return Err(if is_body {
                        Stop::Unclear(Origin::NONE)
                    } else {
                        Stop::Undefined("a tail call is given a local", Origin::NONE)
                    });
                }
            }
        }
        let mut has = contract.has | self.frames_have();
        has.set(Has::NOUNWIND, !self.may_unwind(&contract));
        Ok(Request {
            is_scoped: call.tag.is_some() || !self.watch.inherited_tags.is_empty(),
            contract,
            callee,
            args,
            other,
            hidden,
            has,
        })
    }

    /// A call that writes nothing. It is answered as by a callee that does not look at memory either.
    fn quiet_call(&mut self, w: &mut World<'m>, request: &Request<'m>) -> Result<Flow<'m>, Stop> {
        let callee = request.callee;
        if self.side == Side::Source {
            w.quiet_callees.insert(callee.address());
        }
        let (mut key, mut is_sure) = (
            Root::Response.key(callee.address()),
            !w.objects.floats(callee.provenance) || request.contract.global.is_some(),
        );
        for arg in &request.args {
            is_sure &= arg.lane.is_known() || self.side == Side::Target && arg.lane.is_poison();
            // A pointer may be replaced by one to a copy.
            key = mix(key, (request.contract.params[arg.position].has & (Has::ZEROEXT | Has::SIGNEXT)).bits().into());
            if !arg.scalar.is_pointer() {
                is_sure &= !w.objects.floats(arg.lane.provenance);
                key = mix(mix(key, arg.lane.address()), (arg.lane.bits >> 64) as u64 ^ arg.lane.state as u64);
            } else {
                is_sure &= arg.lane.is_known();
                let is_plain = !w.objects.floats(arg.lane.provenance) && arg.access.is_empty();
                key = mix(
                    key,
                    if is_plain && request.contract.memory == MemoryEffects::NONE { arg.lane.address() } else { 0 },
                );
            }
        }
        let is_library = matches!(request.contract.callee, Callee::Library(_));
        // The vectorizer may call another function in its place.
        is_sure &= !request.contract.has_variants;
        w.has_unsure_call |= !is_sure;
        if !is_library && (self.side == Side::Source || !request.contract.has.contains(Has::SPECULATABLE)) {
            w.risky_calls[self.side as usize].insert(key);
        }
        let may_stop = !request.has.intersects(Has::WILLRETURN | Has::MUSTPROGRESS);
        let is_total = request.has.contains(Has::NOUNWIND) && !may_stop;
        if !is_sure && !is_total && !is_library {
            return Err(Stop::Unclear(Origin::NONE));
        }
        if !is_total && !is_library || request.has.contains(Has::NORETURN) {
            // The source decides, as the target's promises may be what is wrong.
            let ending = match self.side {
                Side::Source => w.decide(
                    mix(key, u64::MAX),
                    self.site(),
                    3,
                    if request.has.contains(Has::NORETURN) { 2 } else { 0 },
                )?,
                Side::Target => w.endings.get(&key).copied().unwrap_or(0),
            };
            let allowed = [true, !request.has.contains(Has::NOUNWIND), may_stop][usize::from(ending)];
            if ending != 0 && (allowed || self.side == Side::Target) {
                w.endings.insert(key, ending);
                return match ending {
                    1 => self.unwind_call(w, &request.contract),
                    _ if request.comes_back() => {
                        Err(Stop::Undefined("a call that is promised to return does not", Origin::NONE))
                    }
                    _ => Ok(Flow::Event(Event::Hang)),
                };
            }
        }
        let result = if is_sure { self.result(w, request, key)? } else { self.unsure_result() };
        self.answer(w, &request.contract, result)
    }

    pub fn unsure_result(&self) -> Lanes {
        self.result_scalars().iter().map(|_| Lane::UNSURE).collect()
    }

    /// The pointer argument that the callee returns, if it returns one of them.
    fn passed_back(&mut self, w: &mut World<'m>, request: &Request<'m>, key: Key) -> Result<Option<Lane>, Stop> {
        let (key, contract) = (mix(key, u64::MAX - 2), &request.contract);
        let is_open = |arg: &Argument| {
            let promises = &contract.params[arg.position];
            let is_kept = |view: usize| w.objects.views[view].has.intersects(Has::LIMITED_CAPTURE | Has::NOALIAS);
            arg.scalar.is_pointer()
                && promises.byval.is_none()
                && !promises.has.contains(Has::LIMITED_CAPTURE)
                && !views_of(w, arg.lane.provenance).any(is_kept)
        };
        let is_possible =
            matches!(contract.callee, Callee::Unknown) && matches!(self.result_scalars()[..], [Scalar::Pointer(_)]);
        if let Some(index) = request.args.iter().position(is_open).filter(|_| is_possible && self.side == Side::Source)
            && w.decide(key, self.site() + (1 << 30), 2, 0)? == 1
        {
            w.endings.insert(key, index as u8);
        }
        Ok(w.endings
            .get(&key)
            .and_then(|&index| request.args.get(usize::from(index)))
            .map(|arg| arg.lane)
            .filter(|_| is_possible))
    }

    /// What the surroundings return from a call.
    pub fn result(&mut self, w: &mut World<'m>, request: &Request<'m>, key: Key) -> Result<Lanes, Stop> {
        let scalars = self.result_scalars();
        let returned =
            request.args.iter().filter(|arg| request.contract.params[arg.position].has.contains(Has::RETURNED));
        if returned.clone().map(|arg| arg.scalar).eq(scalars.iter().copied()) {
            return Ok(returned.map(|arg| arg.lane).collect());
        } else if returned.count() != 0 || matches!(request.contract.callee, Callee::Library(Library::Math)) {
            return Ok(self.unsure_result());
        }
        if let Some(arg) = self.passed_back(w, request, key)? {
            return Ok(Lanes::from_slice(&[arg]));
        }
        let mut result = Lanes::new();
        for (index, scalar) in scalars.into_iter().enumerate() {
            let lane = w.answer(mix(key, index as u64), self.site(), Kind::Value(scalar))?;
            // opt knows that a library function returns no poison, and what the pointers from some of them point into.
            let is_impossible = match request.contract.callee {
                Callee::Library(library) => {
                    lane.state == State::Poison || library == Library::Foldable && scalar.is_pointer()
                }
                _ => false,
            };
            result.push(if is_impossible { Lane::UNSURE } else { lane });
        }
        Ok(result)
    }
}
