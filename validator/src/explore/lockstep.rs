//! One run: both sides go from event to event, the source first, and the surroundings give both the same answers.
//!
//! Where the sides part, the target is at fault only if the source is defined. The source has then run up to its own
//! event; if that is certain to come back, it must go on alone up to one that may not, or to its end.

use std::rc::Rc;

use rir_ir::{AtomicOrdering, Context, Function, ModRef};

use super::calls::{Argument, Arguments, Request};
use super::compare::{Agreement, Fault, Handover, How, Loan, Parting, Subject, Viewer};
use super::contract::{Callee, Contract, Has, Promises};
use super::inputs::{Key, Kind, Plan};
use super::lane::{Lane, Scalar};
use super::library::Library;
use super::machine::{Event, Flow, Lanes, Machine, Observed};
use super::objects::{Class, Fill, ObjectId};
use super::promises::views_of;
use super::random::mix;
use super::world::{Root, World};
use super::{Side, Stop};

/// How a run ends.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    Agreed,
    /// The source could not go on, so the run shows nothing beyond its last event.
    Void(Stop),
    /// The target could not be followed, or differs in a way that may be right.
    Unclear,
    Refuted(Fault),
}

/// A pair of functions to start from.
pub struct Entry<'m> {
    pub functions: [&'m Function; 2],
    pub contracts: [Rc<Contract<'m>>; 2],
}

pub struct Lockstep<'m> {
    pub w: World<'m>,
    pub machines: [Machine<'m>; 2],
    pub entries: Vec<Rc<Entry<'m>>>,
    /// The entry of the run, and its arguments.
    pub entry: usize,
    pub arguments: Arguments,
    /// How many events the sides have agreed on.
    pub events: u64,
    /// The locals and heap blocks of the two sides that are exposed.
    pub pairs: Vec<[ObjectId; 2]>,
    /// The objects that the present call is given.
    pub loans: Vec<Loan>,
    /// The objects whose contents do not count at the present event.
    pub unseen: Vec<ObjectId>,
    pub is_tail_call: bool,
    /// Whether a refutation may rest on undef.
    pub counts_undef: bool,
    pub has_exposed: bool,
}

/// Where a side is: at an event, or ready to run.
type Position<'m> = Result<Flow<'m>, Stop>;

/// How much a callee writes of what it may.
const WRITES: [Writes; 4] = [Writes::Nothing, Writes::Locals, Writes::Arguments, Writes::All];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Writes {
    Nothing,
    /// The locals and heap blocks that it is given, which are often there to be filled.
    Locals,
    Arguments,
    All,
}

impl<'m> Lockstep<'m> {
    pub fn new(w: World<'m>, machines: [Machine<'m>; 2], entries: Vec<Rc<Entry<'m>>>, counts_undef: bool) -> Self {
        let (arguments, pairs, loans, unseen) = Default::default();
        Self {
            w,
            machines,
            entries,
            entry: 0,
            arguments,
            events: 0,
            pairs,
            loans,
            unseen,
            is_tail_call: false,
            counts_undef,
            has_exposed: false,
        }
    }

    /// Runs on the inputs of `plan`, allowing the source about `limit` ticks.
    pub fn run(&mut self, plan: Plan, limit: u64) -> Outcome {
        let start = self.w.work;
        self.machines[0].coverage.patience = plan.patience;
        self.machines[1].coverage.patience = u32::MAX;
        self.w.reset(plan);
        self.machines.iter_mut().for_each(Machine::reset);
        self.events = 0;
        self.pairs.clear();
        self.w.deadline = self.w.work + limit;
        let mut positions = match self.start() {
            Ok(positions) => positions,
            Err(stop) => return Outcome::Void(stop),
        };
        loop {
            let [source, target] = positions;
            let source = match self.advance(Side::Source, source) {
                Ok(event) => event,
                Err(stop) => return Outcome::Void(stop),
            };
            self.w.awaited_callee =
                if let Event::Call(request) = &source { Some(request.callee.address()) } else { None };
            // The target has a limit of its own, so that it does not fail for what the source has used.
            let (before, deadline) = (self.w.work, self.w.deadline);
            self.w.deadline =
                before + if self.w.labels.is_some() { limit } else { limit.min(20_000) + 3 * (before - start) };
            let target = self.advance(Side::Target, target);
            self.loans.clear();
            self.unseen.clear();
            let source =
                match if matches!(target, Ok(Event::Return(_))) { self.past_dropped_calls(source) } else { Ok(source) }
                {
                    Ok(event) => event,
                    Err(stop) => return Outcome::Void(stop),
                };
            let agreement = match &target {
                Ok(target) => self.compare_events(&source, target),
                Err(Stop::Undefined(what, _)) if !self.w.source_may_be_undefined => {
                    Err(Parting::Fault(Fault::Undefined(what)))
                }
                Err(_) => Err(Parting::Unclear),
            };
            self.w.deadline = deadline + (self.w.work - before);
            positions = match (agreement, source, target) {
                (Err(Parting::Fault(fault)), source, _) if self.machines[0].coverage.ran_subject => {
                    return self.confirm(source, fault);
                }
                (Err(_), ..) => return Outcome::Unclear,
                (Ok(()), Event::Call(source), Ok(Event::Call(target))) => match self.respond(&source, Some(&target)) {
                    Ok(Some(positions)) => positions,
                    Ok(None) => return Outcome::Agreed,
                    Err(stop) => return Outcome::Void(stop),
                },
                (Ok(()), Event::Access(_), _) => [Ok(Flow::Moved), Ok(Flow::Moved)],
                (Ok(()), ..) => return Outcome::Agreed,
            };
            self.events += 1;
            if self.w.work > self.w.deadline {
                return Outcome::Void(Stop::TooLong);
            }
        }
    }

    fn advance(&mut self, side: Side, position: Position<'m>) -> Result<Event<'m>, Stop> {
        match position? {
            Flow::Event(event) => Ok(event),
            Flow::Next | Flow::Moved => self.machines[side as usize].run(&mut self.w),
        }
    }

    /// The target has returned. Where the source still calls a function that could be dropped, that function does nothing,
    /// so that the rest can be compared.
    fn past_dropped_calls(&mut self, mut event: Event<'m>) -> Result<Event<'m>, Stop> {
        while let Event::Call(request) = &event
            && request.is_movable()
            && request.may_do_nothing(self.machines[0].program.ctx)
            && self.machines[0].result_scalars().is_empty()
        {
            let position = self.machines[0].answer(&mut self.w, &request.contract, Lanes::new());
            event = self.advance(Side::Source, position)?;
        }
        Ok(event)
    }

    fn start(&mut self) -> Result<[Position<'m>; 2], Stop> {
        let count = self.entries.len() as u8;
        let usual = self.w.inputs.random.below(count.into()) as u8;
        self.entry = if count == 1 { 0 } else { self.w.decide(Root::Entry.key(0), 0, count, usual)?.into() };
        let entry = self.entries[self.entry].clone();
        let body = self.machines[0].program.body(&mut self.w, entry.functions[0]).ok_or(Stop::Unsupported)?;
        self.arguments.clear();
        for (position, (_, shape)) in body.params.iter().enumerate() {
            for (index, part) in shape.parts.iter().enumerate() {
                let key = Root::Argument.key(mix(position as u64, index as u64));
                let (lane, scalar) = (self.w.answer(key, key, Kind::Value(part.scalar))?, part.scalar);
                self.arguments.push(Argument { lane, scalar, position, access: ModRef::all(), escapes: true });
            }
        }
        let [source, target] = [0, 1].map(|side| {
            let (machine, contract, mut args) =
                (&mut self.machines[side], &entry.contracts[side], self.arguments.clone());
            for arg in &mut args {
                arg.lane = machine.hold(&mut self.w, arg.lane, arg.scalar, &contract.params[arg.position])?;
            }
            machine.enter(&mut self.w, entry.functions[side], contract.clone(), &args).map(|()| Flow::Moved)
        });
        Ok([Ok(source?), target])
    }

    /// Runs the source alone until it is certain to be defined.
    fn confirm(&mut self, mut event: Event<'m>, fault: Fault) -> Outcome {
        // The trace is to end where the sides part.
        let trace = self.machines[0].trace.take();
        self.loans.clear();
        let outcome = loop {
            let position = match event {
                Event::Call(request) if request.comes_back() => match self.respond(&request, None) {
                    Ok(Some([position, _])) => position,
                    Ok(None) => break Outcome::Unclear,
                    Err(stop) => Err(stop),
                },
                Event::Access(_) => Ok(Flow::Moved),
                _ => break Outcome::Refuted(fault),
            };
            self.events += 1;
            event = match self.advance(Side::Source, position) {
                Ok(event) if self.w.work <= self.w.deadline => event,
                Ok(_) => break Outcome::Void(Stop::TooLong),
                Err(stop) => break Outcome::Void(stop),
            };
        };
        self.machines[0].trace = trace;
        // A call that was made on the way may have been undefined.
        if self.w.source_may_be_undefined && matches!(fault, Fault::Undefined(_)) { Outcome::Unclear } else { outcome }
    }

    fn compare_events(&mut self, source: &Event<'m>, target: &Event<'m>) -> Agreement {
        self.is_tail_call = false;
        match (source, target) {
            (Event::Call(source), Event::Call(target)) => self.compare_calls([source, target]),
            // An atomic operation may be expanded into others.
            (_, Event::Access(target))
                if !target.is_volatile
                    && self.machines[1].body().expansions
                        > self.machines[0].frames.last().map_or(0, |frame| frame.body.expansions) =>
            {
                Err(Parting::Unclear)
            }
            (Event::Access(source), Event::Access(target)) => self.compare_accesses([source, target]),
            (Event::Return(source), Event::Return(target)) => {
                let f = self.entries[self.entry].functions[0];
                let program = &mut self.machines[0].program;
                let shape = program.shape(f.return_type(program.ctx)).ok_or(Parting::Unclear)?;
                for (index, part) in shape.parts.iter().enumerate() {
                    self.compare([source[index], target[index]], part.scalar, Handover::for_good(Subject::Result))?;
                }
                self.compare_at_exit(Has::DEAD_ON_RETURN)?;
                let [ours, theirs] = &self.w.risky_calls;
                if self.w.has_unsure_call || theirs.is_subset(ours) {
                    Ok(())
                } else {
                    Err(Parting::Fault(Fault::Speculated))
                }
            }
            (Event::Unwind, Event::Unwind) => self.compare_at_exit(Has::DEAD_ON_UNWIND),
            (Event::Hang, Event::Hang) => Ok(()),
            _ if is_movable(source) || is_movable(target) => Err(Parting::Unclear),
            // A call that cannot read what it writes does nothing new the second time.
            (Event::Call(call), _)
                if self.events != 0
                    && !call.other.is_all()
                    && !call.hidden.is_all()
                    && !call.has.contains(Has::NORETURN) =>
            {
                Err(Parting::Unclear)
            }
            (Event::Access(_), Event::Call(call)) | (Event::Call(call), Event::Access(_)) if !call.other.is_all() => {
                Err(Parting::Unclear)
            }
            _ => Err(Parting::Fault(Fault::OtherEvent)),
        }
    }

    fn compare_at_exit(&mut self, dead: Has) -> Agreement {
        let entry = self.entries[self.entry].clone();
        let given = |has: Has| {
            let args = self.arguments.iter().filter(|arg| entry.contracts[0].params[arg.position].has.intersects(has));
            args.filter_map(|arg| self.w.objects.of(arg.lane.provenance)).collect::<Vec<_>>()
        };
        let (unseen, private) = (given(dead), given(Has::WRITABLE | Has::NOALIAS));
        self.unseen = unseen;
        self.compare_memory(Viewer::Caller)?;
        let objects = &self.w.objects;
        let is_freed = |&id: &ObjectId| {
            let (object, twin) = (&objects[id], objects[id].partner.unwrap_or(id));
            object.exposed
                && object.owner == Side::Source
                && object.class != Class::Stack
                && object.on(Side::Source).alive
                && !objects[twin].on(Side::Target).alive
        };
        if let Some(id) = objects.ids().find(is_freed).filter(|_| !self.w.source_may_be_undefined) {
            return Err(Parting::Fault(Fault::Freed(id)));
        }
        let is_kept = |&id: &ObjectId| {
            objects[id].class == Class::Outside && objects[id].sides.each_ref().map(|side| side.alive) == [false, true]
        };
        if let Some(id) = objects.ids().find(is_kept) {
            return Err(Parting::Fault(Fault::Kept(id)));
        } else if self.machines[0].has_had_side_effect && !self.machines[1].has_had_side_effect {
            return Err(Parting::Fault(Fault::NoSideEffect));
        }
        self.check_races(&private)
    }

    /// A store to memory that other threads can reach, where the source has none, may race with them.
    fn check_races(&mut self, private: &[ObjectId]) -> Agreement {
        let [source, target] = &mut self.machines;
        for word in target.memory.words.iter().filter(|word| word.written != 0) {
            let (id, object) = (word.place.object, &self.w.objects[word.place.object]);
            let is_thread_local = self.w.globals.data(id, Side::Source).is_some_and(|data| data.thread_local.is_some());
            let is_current = object.sides.iter().all(|side| side.alive && side.fill == Fill::Inputs(object.home));
            if object.is_shared() && object.exposed && is_current && !is_thread_local && !private.contains(&id) {
                let index = source.memory.word(&mut self.w, Side::Source, word.place);
                let extra = word.written & !source.memory.words[index].written;
                if extra != 0 {
                    return Err(Parting::Fault(Fault::Race(word.place.plus(extra.trailing_zeros() as usize))));
                }
            }
        }
        Ok(())
    }

    fn compare_accesses(&mut self, [source, target]: [&Observed; 2]) -> Agreement {
        let kind = |access: &Observed| (access.is_volatile, access.written.is_some());
        if kind(source) != kind(target) || target.ordering < source.ordering {
            return Err(Parting::Fault(Fault::OtherEvent));
        } else if source.size != target.size {
            return Err(if self.w.objects.floats(source.pointer.provenance) {
                Parting::Unclear
            } else {
                Parting::Fault(Fault::OtherEvent)
            });
        }
        let glance = |subject| Handover { subject, access: ModRef::empty(), escapes: false };
        self.compare(
            [source.pointer, target.pointer],
            Scalar::Pointer(self.w.globals.pointer_bits),
            glance(Subject::Address),
        )?;
        if let (Some((ours, scalar)), Some((theirs, other))) = (&source.written, &target.written)
            && scalar == other
            && ours.len() == 1
        {
            self.compare([ours[0], theirs[0]], *scalar, glance(Subject::Stored))?;
        }
        // Another thread may now read all that was written before.
        if source.ordering >= AtomicOrdering::Release { self.compare_memory(Viewer::Callee(true)) } else { Ok(()) }
    }

    fn compare_calls(&mut self, [source, target]: [&Request<'m>; 2]) -> Agreement {
        let library = [source, target]
            .map(|call| if let Callee::Library(library) = call.contract.callee { Some(library) } else { None });
        let is_rewritable = source.is_movable() || target.is_movable();
        let lenient = |parting| if is_rewritable { Parting::Unclear } else { parting };
        if source.callee.bits != target.callee.bits {
            let is_indirect =
                source.contract.global.is_none() && !matches!(source.contract.callee, Callee::Assembly(_));
            let scalar = Scalar::Pointer(self.w.globals.pointer_bits);
            return match library {
                [Some(Library::Output), Some(Library::Output)] => Ok(()),
                _ if is_indirect => Err(lenient(Parting::Fault(Fault::Differs(
                    Subject::Callee,
                    How::Other([source.callee, target.callee], scalar),
                )))),
                _ => Err(lenient(Parting::Fault(Fault::OtherEvent))),
            };
        }
        let shape =
            |call: &Request| call.args.iter().map(|arg| arg.scalar).collect::<smallvec::SmallVec<[Scalar; 8]>>();
        if shape(source) != shape(target) || self.machines[0].result_scalars() != self.machines[1].result_scalars() {
            return Err(Parting::Unclear);
        }
        self.is_tail_call = source.contract.is_tail;
        let mut outcome = Ok(());
        for (ours, theirs) in source.args.iter().zip(&target.args) {
            // A fault in any argument counts for more than a doubt about another.
            match self.compare_arguments([source, target], [ours, theirs]) {
                Err(Parting::Unclear) => outcome = Err(Parting::Unclear),
                agreement => agreement.map_err(|fault| {
                    if is_rewritable && self.has_other_sites([source, target]) { Parting::Unclear } else { fault }
                })?,
            }
        }
        outcome?;
        if library[0].is_none()
            && let Some(what) = added_promise([source, target])
        {
            return Err(Parting::Fault(Fault::Promise(what)));
        }
        if source.is_scoped {
            Ok(())
        } else {
            self.compare_memory(Viewer::Callee(source.other.contains(ModRef::READ))).map_err(lenient)
        }
    }

    /// Whether the two calls may not be each other's counterparts, as one like them was dropped or moved.
    fn has_other_sites(&self, calls: [&Request<'m>; 2]) -> bool {
        let sites = [0, 1].map(|side| {
            let (body, ctx) = (self.machines[side].body(), self.machines[side].program.ctx);
            let callee = calls[side].contract.global;
            (body.f.all_insts().filter(|&inst| body.f.called_function(ctx, inst) == callee).count(), body.has_loop)
        });
        sites != [(1, false); 2] || matches!(calls[0].contract.callee, Callee::Library(_))
    }

    fn compare_arguments(&mut self, calls: [&Request<'m>; 2], args: [&Argument; 2]) -> Agreement {
        let (lanes, position) = (args.map(|arg| arg.lane), args[0].position);
        let promises = calls.map(|call| &call.contract.params[position]);
        if let Some(size) = promises[0].byval {
            let place = |lane: Lane| {
                let object = self.w.objects.of(lane.provenance)?;
                Some(super::memory::Place { object, offset: self.w.objects.offset(object, lane.address()) })
            };
            let places = place(lanes[0]).zip(place(lanes[1])).filter(|_| promises[1].byval == Some(size));
            return self.compare_range(places.ok_or(Parting::Unclear)?.into(), size.min(1024) as usize);
        }
        let (subject, mut access) = (Subject::Argument(position), args[0].access);
        let object = self.w.objects.of(lanes[0].provenance);
        let is_shared = |other: &Argument| {
            let is_exclusive = |arg: &Argument| calls[0].contract.params[arg.position].has.contains(Has::NOALIAS);
            other.position != position
                && self.w.objects.of(other.lane.provenance) == object
                && (is_exclusive(other) || is_exclusive(args[0]))
        };
        let is_overwritten =
            promises[0].initializes.is_some() || promises[0].has.intersects(Has::DEAD_ON_RETURN | Has::DEAD_ON_UNWIND);
        if object.is_some() && (calls[0].args.iter().any(is_shared) || is_overwritten && calls[0].is_scoped) {
            return Err(Parting::Unclear);
        } else if promises[0].initializes.is_some() {
            self.unseen.extend(object);
            access &= ModRef::WRITE;
        }
        let loans = self.loans.len();
        self.compare(lanes, args[0].scalar, Handover { subject, access, escapes: args[0].escapes })?;
        // Such an object must be written, and for that it must be known on both sides.
        let is_lent = self.loans.len() > loans && access.contains(ModRef::WRITE);
        if is_overwritten && !is_lent { Err(Parting::Unclear) } else { Ok(()) }
    }

    /// Lets the callee act, on one side or on both. `None` if it never comes back.
    fn respond(
        &mut self,
        source: &Request<'m>,
        target: Option<&Request<'m>>,
    ) -> Result<Option<[Position<'m>; 2]>, Stop> {
        let (key, site) = (Root::Response.key(self.events), self.machines[0].site());
        let may_unwind = target.is_some()
            && !source.has.contains(Has::NOUNWIND)
            && !matches!(source.contract.callee, Callee::Library(_));
        let is_disputed =
            target.is_some_and(|target| target.has.contains(Has::NOUNWIND)) && self.w.inputs.random.one_in(2);
        let unwinds = may_unwind
            && self.w.decide(
                mix(key, u64::MAX),
                site,
                2,
                (is_disputed || source.has.contains(Has::NORETURN)).into(),
            )? == 1;
        if !unwinds && source.has.contains(Has::NORETURN) {
            return Ok(None);
        }
        let must_write = source.contract.params.iter().any(|param| {
            param.initializes.is_some() || param.has.intersects(Has::DEAD_ON_RETURN | Has::DEAD_ON_UNWIND)
        });
        if !source.is_scoped && (!self.loans.is_empty() || source.other.contains(ModRef::WRITE)) {
            let usual = self.w.inputs.random.among([1, 1, 1, 1, 1, 1, 2, 3]);
            let writes = WRITES[usize::from(self.w.decide(mix(key, u64::MAX - 1), site + (1 << 31), 4, usual)?)];
            self.rewrite(source, key, if must_write { writes.max(Writes::Arguments) } else { writes });
        }
        let size = match source.contract.size {
            Some((size, count)) => {
                let factor = |position: u32| {
                    self.machines[0]
                        .number(&self.w, source.args.get(position as usize).map_or(Lane::UNSURE, |arg| arg.lane))
                };
                let (size, count) = (factor(size)?, count.map_or(Ok(Lane::known(1)), factor)?);
                Some(Lane { bits: size.bits.saturating_mul(count.bits), ..size })
            }
            None => source
                .contract
                .result
                .has
                .contains(Has::NOALIAS)
                .then(|| Lane::known(self.w.objects.max_size() as u128)),
        };
        let mut positions = [Ok(Flow::Moved), Ok(Flow::Moved)];

        for (side, request) in [Some(source), target].into_iter().flatten().enumerate() {
            let (machine, w) = (&mut self.machines[side], &mut self.w);
            for arg in &request.args {
                let based: Vec<usize> = views_of(w, arg.lane.provenance).collect();
                based.into_iter().for_each(|view| w.objects.views[view].uninitialized = 0);
            }
            let result = if unwinds {
                Lanes::new()
            } else if target.is_some_and(|target| target.callee.bits != source.callee.bits) {
                machine.unsure_result()
            } else if let Some(size) =
                size.filter(|_| machine.result_scalars().iter().any(|scalar| scalar.is_pointer()))
            {
                // Like `malloc`, so other callees cannot reach the block until they are given it.

                let id = machine.allocate(w, Class::Heap, size, 1 << 12, Fill::Inputs(key))?;
                Lanes::from_slice(&[Lane::pointer(w.objects.base(id), id.into())])
            } else {
                machine.result(w, request, key)?
            };
            positions[side] = if unwinds {
                machine.unwind_call(w, &request.contract)
            } else {
                machine.answer(w, &request.contract, result)
            };
        }
        Ok(Some(positions))
    }

    /// The callee replaces the contents of objects by new inputs.
    fn rewrite(&mut self, call: &Request, key: Key, writes: Writes) {
        let objects = &self.w.objects;
        let is_wanted = |loan: &&Loan| {
            writes >= if objects[loan.objects[0]].is_shared() { Writes::Arguments } else { Writes::Locals }
        };
        let lent = self.loans.iter().filter(|loan| loan.access.contains(ModRef::WRITE)).filter(is_wanted);
        let mut pairs: Vec<[ObjectId; 2]> = lent.map(|loan| loan.objects).collect();
        if writes == Writes::All && call.other.contains(ModRef::WRITE) {
            for id in objects.ids() {
                self.w.work += 1;
                let object = &objects[id];
                let pair = match object.partner {
                    None if object.is_shared() => [id, id],
                    Some(partner)
                        if object.owner == Side::Source && !(self.is_tail_call && object.class == Class::Stack) =>
                    {
                        [id, partner]
                    }
                    _ => continue,
                };
                if object.exposed && object.on(Side::Source).exclusive == 0 && !pairs.contains(&pair) {
                    pairs.push(pair);
                }
            }
        }
        for (number, pair) in pairs.into_iter().enumerate() {
            let object = &self.w.objects[pair[0]];
            if !object.invariant && !object.on(Side::Source).constant {
                let fill = Fill::Inputs(mix(key, if object.is_shared() { object.home } else { number as u64 }));
                Side::BOTH.into_iter().for_each(|side| self.w.refill(pair[side as usize], side, fill));
            }
        }
    }
}

impl Request<'_> {
    /// Whether the callee could be one that returns at once.
    fn may_do_nothing(&self, ctx: &Context) -> bool {
        let must_write = |param: &Promises| param.initializes.is_some();
        let is_unknown = matches!(self.contract.callee, Callee::Unknown)
            && self.contract.global.is_some_and(|callee| ctx.global(callee).is_declaration());
        is_unknown && !self.has.contains(Has::NORETURN) && !self.contract.params.iter().any(must_write)
    }

    /// Whether opt may drop, move or replace it: it knows the callee, or the effects of the call are limited.
    fn is_movable(&self) -> bool {
        let is_limited = self.has.contains(Has::WILLRETURN) && !(self.other.is_all() && self.hidden.is_all());
        matches!(self.contract.callee, Callee::Library(Library::Foldable))
            || is_limited && !matches!(self.contract.callee, Callee::Library(Library::Output))
    }
}

fn is_movable(event: &Event) -> bool {
    matches!(event, Event::Call(call) if call.is_movable())
}

/// What the target's call rules out that the source's allows.
fn added_promise([source, target]: [&Request; 2]) -> Option<&'static str> {
    let gained = target.has - source.has;
    let extension =
        |call: &Request, arg: &Argument| call.contract.params[arg.position].has & (Has::ZEROEXT | Has::SIGNEXT);
    let mut args = source.args.iter().zip(&target.args);
    if gained.contains(Has::WILLRETURN) && !(source.has.contains(Has::MUSTPROGRESS) && source.other != ModRef::all()) {
        Some("that the callee returns")
    } else if gained.contains(Has::NOFREE) && source.other.contains(ModRef::WRITE) {
        Some("that the callee frees nothing")
    } else if !target.other.contains(source.other) || !target.hidden.contains(source.hidden) {
        Some("that the callee accesses less memory")
    } else if args.clone().any(|(ours, theirs)| {
        !theirs.access.contains(ours.access)
            && ours.access.contains(ModRef::WRITE)
            && ours.lane.is_known()
            && !ours.lane.is_null()
    }) {
        Some("that the callee does less through an argument")
    } else if args.any(|(ours, theirs)| !extension(target, theirs).contains(extension(source, ours))) {
        Some("that the callee needs no extension of an argument")
    } else if source
        .contract
        .params
        .iter()
        .zip(&target.contract.params)
        .any(|(ours, theirs)| ours.byval.is_some() && ours.align != 0 && ours.align != theirs.align)
    {
        Some("another alignment of a byval copy")
    } else {
        None
    }
}
