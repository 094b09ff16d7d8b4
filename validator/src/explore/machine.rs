//! The interpreter of one side. It runs from one event to the next.

use std::rc::Rc;

use rir_ir::{AtomicOrdering, BinOp, Flags, Function, IntPred, Intrinsic, ModRef, RmwOp};
use smallvec::SmallVec;

use super::aliasing::Tag;
use super::calls::{Frame, Request};
use super::control::{Coverage, Cycle};
use super::inputs::Kind;
use super::lane::{Lane, Scalar, State, mask};
use super::memory::{Byte, Memory, Place};
use super::objects::{Class, Fill, Instance, Object, ObjectId};
use super::program::{Action, Body, Program, Slot, Step, Transfer};
use super::promises::Watch;
use super::random::mix;
use super::tape::{Operation, Origin};
use super::trace::Trace;
use super::world::{Root, World};
use super::{Side, Stop};

pub type Lanes = SmallVec<[Lane; 4]>;

/// What the surroundings see of a run.
pub enum Event<'m> {
    Call(Box<Request<'m>>),
    Access(Box<Observed>),
    Return(Lanes),
    Unwind,
    /// The run goes on for ever, and nothing more is seen.
    Hang,
}

/// A volatile access, or an atomic write, which has been carried out.
pub struct Observed {
    pub pointer: Lane,
    pub size: usize,
    pub written: Option<(Lanes, Scalar)>,
    pub is_volatile: bool,
    pub ordering: AtomicOrdering,
}

/// How to go on after a step.
pub enum Flow<'m> {
    Next,
    /// The frame or the position has changed.
    Moved,
    Event(Event<'m>),
}

pub struct Machine<'m> {
    pub side: Side,
    /// The two functions that are being validated.
    pub subjects: [&'m Function; 2],
    pub program: Program<'m>,
    pub memory: Memory,
    pub frames: Vec<Frame<'m>>,
    /// The step that the newest frame is at.
    pub pc: usize,
    pub activations: u32,
    pub watch: Watch,
    /// Whether it has called `llvm.sideeffect`.
    pub has_had_side_effect: bool,
    pub cycle: Cycle,
    pub coverage: Coverage<'m>,
    pub trace: Option<Trace<'m>>,
}

impl<'m> Machine<'m> {
    pub fn new(program: Program<'m>, subjects: [&'m Function; 2]) -> Self {
        Self {
            side: program.side,
            subjects,
            program,
            memory: Memory::default(),
            frames: Vec::new(),
            pc: 0,
            activations: 0,
            watch: Watch::default(),
            has_had_side_effect: false,
            cycle: Cycle::default(),
            coverage: Coverage::default(),
            trace: None,
        }
    }

    pub fn reset(&mut self) {
        self.memory.reset();
        self.watch.reset();
        self.frames.clear();
        self.coverage.reset();
        (self.pc, self.activations, self.has_had_side_effect) = (0, 0, false);
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Lane {
        self.program.registers[slot]
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, lane: Lane) {
        self.program.registers[slot] = lane;
    }

    pub fn lanes(&self, slot: Slot, count: usize) -> Lanes {
        Lanes::from_slice(&self.program.registers[slot..slot + count])
    }

    pub fn set_lanes(&mut self, slot: Slot, lanes: &[Lane]) {
        self.program.registers[slot..slot + lanes.len()].copy_from_slice(lanes);
    }

    pub fn body(&self) -> Rc<Body<'m>> {
        self.frames.last().expect("a function is running").body.clone()
    }

    /// Runs up to the next event.
    pub fn run(&mut self, w: &mut World<'m>) -> Result<Event<'m>, Stop> {
        self.cycle.reset();
        loop {
            let body = self.body();
            loop {
                let step = &body.steps[self.pc];
                w.work += step.lanes.max(1) as u64;
                if let Some(trace) = &mut self.trace {
                    trace.begin(&body, self.pc, &self.program.registers);
                }
                if step.is_changed {
                    self.coverage.probe(
                        step.operands
                            .map(|slot| self.program.registers.get(slot).map_or(Origin::NONE, |lane| lane.origin)),
                        w,
                    );
                }
                match self.step(w, &body, step)? {
                    Flow::Next => self.pc += 1,
                    Flow::Moved if w.work > w.deadline => return Err(Stop::TooLong),
                    Flow::Moved if self.frames.last().is_some_and(|frame| Rc::ptr_eq(&frame.body, &body)) => {}
                    Flow::Moved => break,
                    Flow::Event(event) => return Ok(event),
                }
            }
        }
    }

    /// Sets each lane of the result from the same lane of the first two operands.
    #[inline]
    fn each_lane(
        &mut self,
        step: &Step,
        mut compute: impl FnMut(&mut Self, Lane, Lane) -> Result<Lane, Stop>,
    ) -> Result<(), Stop> {
        let [a, b, _] = step.operands;
        for lane in 0..step.lanes {
            let result = compute(self, self.get(a + lane), self.get(if b == 0 { 0 } else { b + lane }))?;
            self.set(step.result + lane, result);
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, w: &mut World<'m>, body: &Rc<Body<'m>>, step: &Step) -> Result<Flow<'m>, Stop> {
        let ([a, b, c], scalar, flags) = (step.operands, step.scalar, step.flags);
        let float_flags = if body.has_loose_floats { flags | Flags::AFN } else { flags };
        match &step.action {
            &Action::Binary(op) => self.each_lane(step, |m, a, b| m.binary(w, op, flags, scalar.width(), a, b))?,
            &Action::Compare(pred) => self.each_lane(step, |m, a, b| m.compare(w, pred, flags, scalar, a, b))?,
            &Action::FloatBinary(op) => {
                self.each_lane(step, |m, a, b| m.float_binary(w, op, float_flags, scalar, a, b))?
            }
            &Action::FloatCompare(pred) => {
                self.each_lane(step, |m, a, b| m.float_compare(w, pred, float_flags, scalar, a, b))?
            }
            Action::Negate => self.each_lane(step, |m, a, _| m.negate(w, float_flags, scalar, a))?,
            &Action::Cast(op, to) => {
                let flags = if matches!(scalar, Scalar::Float(_)) { float_flags } else { flags };
                self.each_lane(step, |m, a, _| m.cast(w, op, flags, scalar, to, a))?;
            }
            &Action::Reinterpret(count, to) => {
                let lanes = self.reinterpret(w, self.lanes(a, count), scalar, to)?;
                self.set_lanes(step.result, &lanes);
            }
            &Action::Select(to, by_lane) => {
                for lane in 0..step.lanes {
                    let condition = self.get(if by_lane { a + lane } else { a });
                    let chosen = self.select(w, condition, self.get(b + lane), self.get(c + lane))?;
                    self.set(step.result + lane, self.pass_float(flags, to, chosen));
                }
            }
            Action::Freeze(shape) => {
                for (lane, part) in shape.parts.iter().enumerate() {
                    let frozen = self.freeze(w, self.get(a + lane), part.scalar, lane)?;
                    self.set(step.result + lane, frozen);
                }
            }
            Action::Gather(slots) => {
                slots.iter().enumerate().for_each(|(lane, &slot)| self.set(step.result + lane, self.get(slot)))
            }
            &Action::Extract(count) => {
                let lane = self.lane_index(w, b, count)?.map_or_else(|bad| bad, |index| self.get(a + index));
                self.set(step.result, lane);
            }
            Action::Insert => {
                let index = self.lane_index(w, c, step.lanes)?;
                for lane in 0..step.lanes {
                    let value =
                        index.map_or_else(|bad| bad, |index| self.get(if lane == index { b } else { a + lane }));
                    self.set(step.result + lane, value);
                }
            }
            Action::Offset(offset) => {
                for lane in 0..step.lanes {
                    let pointer = self.offset(w, step, offset, lane, body.null_is_valid)?;
                    self.set(step.result + lane, pointer);
                }
            }
            &Action::Alloca { size, align, starts_dead } => {
                let count = self.number(w, self.get(a))?;
                let size = size.saturating_mul(count.address());
                let id = self.allocate(w, Class::Stack, Lane { bits: size.into(), ..count }, align, Fill::Undef)?;
                w.objects[id].on_mut(self.side).alive = !starts_dead;
                self.set(step.result, Lane::pointer(w.objects.base(id), id.into()));
            }
            Action::Load(transfer) => return self.load(w, step, transfer),
            Action::Store(transfer) => return self.store(w, step, transfer),
            Action::Modify(_, transfer) | Action::Exchange(transfer) => return self.modify(w, step, transfer),
            Action::Call(call) => return self.call(w, body, step, call),
            Action::LandingPad(shape) => {
                for (lane, part) in shape.parts.iter().enumerate() {
                    let value =
                        w.answer(Root::Response.key(mix(u64::MAX, lane as u64)), 0, Kind::Value(part.scalar))?;
                    self.set(step.result + lane, if value.is_known() { value } else { Lane::UNSURE });
                }
            }
            Action::Fence => {}
            &Action::NextArgument(scalar) => {
                // The first byte of the list stands for its position.
                let place = self.access(w, self.get(a), 1, 1, ModRef::all(), Tag::default())?;
                let position = self.read_scalar(w, place, Scalar::Int(8))?;
                let position = self.number(w, position)?.bits;
                self.write_scalar(w, place, Scalar::Int(8), Lane::known((position + 1) & 0xff));
                let key = Root::Argument.key(mix(mix(u64::MAX, position as u64), scalar.width().into()));
                let value = w.answer(key, self.site(), Kind::Value(scalar))?;
                self.set(step.result, value);
            }
            &Action::Jump(edge) => return self.follow(w, body, edge),
            &Action::Branch(first) => {
                let condition = self.defined(self.get(a), "a branch on poison", "a branch on undef")?;
                return self.fork(w, body, first + usize::from(condition.bits == 0), condition.origin);
            }
            Action::Switch(first, cases) => {
                self.defined(self.get(a), "a switch on poison", "a switch on undef")?;
                let value = self.number(w, self.get(a))?;
                let case = cases.iter().position(|&case| case == value.bits);
                return self.fork(w, body, first + case.map_or(0, |case| case + 1), value.origin);
            }
            &Action::Return(count) => return self.leave(w, self.lanes(a, count)),
            Action::Resume => return self.unwind_frame(w),
            Action::Unreachable => return Err(Stop::Undefined("`unreachable` is reached", Origin::NONE)),
            Action::Unsupported => return Err(Stop::Unsupported),
        }
        Ok(Flow::Next)
    }

    /// The lane that an index names, or else what the result is made of.
    fn lane_index(&mut self, w: &mut World<'m>, slot: Slot, count: usize) -> Result<Result<usize, Lane>, Stop> {
        let index = self.get(slot);
        Ok(match index.state {
            State::Known if w.objects.floats(index.provenance) => Err(Lane::UNSURE),
            State::Known if index.bits < count as u128 => Ok(index.bits as usize),
            State::Known | State::Poison => Err(Lane::POISON.from(index.origin)),
            _ => Err(Lane::UNSURE),
        })
    }

    /// A size or a count, which the run cannot go on without.
    pub fn number(&self, w: &World, lane: Lane) -> Result<Lane, Stop> {
        if lane.is_known() && !w.objects.floats(lane.provenance) { Ok(lane) } else { Err(Stop::Unclear(lane.origin)) }
    }

    pub fn allocate(
        &mut self,
        w: &mut World,
        class: Class,
        size: Lane,
        align: u64,
        fill: Fill,
    ) -> Result<ObjectId, Stop> {
        if size.bits > w.objects.max_size() as u128 {
            return Err(Stop::TooLarge(size.origin));
        }
        w.work += 4;
        let id = w.objects.add(Object {
            owner: self.side,
            ..Object::new(class, 0, Instance::new(0..size.bits as i64, align, fill))
        })?;
        if let Some(frame) = self.frames.last_mut().filter(|_| class == Class::Stack) {
            frame.locals.push(id);
        }
        Ok(id)
    }

    #[inline]
    fn load(&mut self, w: &mut World<'m>, step: &Step, transfer: &Transfer) -> Result<Flow<'m>, Stop> {
        let (pointer, shape) = (self.get(step.operands[0]), &transfer.shape);
        if shape.size == 0 {
            return Err(Stop::Unsupported);
        }
        let place =
            self.access(w, pointer, shape.size as u64, transfer.access.align.bytes(), ModRef::READ, transfer.tag)?;
        if transfer.is_invariant {
            self.assume_invariant(w, place)?;
        }
        let mut unpacked = None;
        if let Some(packed) = transfer.packed {
            let whole = self.read_scalar(w, place, packed)?;
            // Which of the lanes were poison when it was stored is lost.
            let whole = if whole.is_known() { whole } else { Lane::UNSURE };
            unpacked = Some(self.reinterpret(w, Lanes::from_slice(&[whole]), packed, shape.parts[0].scalar)?);
        }
        for (index, part) in shape.parts.iter().enumerate() {
            let mut lane = match &unpacked {
                Some(lanes) => lanes[index],
                None => self.read_scalar(w, place.plus(part.offset), part.scalar)?,
            };
            if !lane.origin.is_some() {
                lane.origin = w.tape.opaque(pointer, Lane::known(0));
            }
            if let Some(promises) = &transfer.promises {
                lane = self.hold(w, lane, part.scalar, promises)?;
            }
            self.set(step.result + index, lane);
        }
        Ok(if transfer.access.volatile { self.observe(w, transfer, pointer, None) } else { Flow::Next })
    }

    /// From now on the source may not write the object, and must not have done so.
    pub fn assume_invariant(&mut self, w: &mut World, place: Place) -> Result<(), Stop> {
        if self.side == Side::Target || w.objects[place.object].invariant {
            return Ok(());
        }
        w.work += self.memory.words.len() as u64 / 8;
        let is_written = self.memory.words.iter().any(|word| word.place.object == place.object && word.written != 0);
        w.objects[place.object].invariant = true;
        if is_written || w.objects[place.object].on(self.side).version != 0 {
            Err(Stop::Unclear(Origin::NONE))
        } else {
            Ok(())
        }
    }

    #[inline]
    fn store(&mut self, w: &mut World<'m>, step: &Step, transfer: &Transfer) -> Result<Flow<'m>, Stop> {
        let ([value, pointer, _], shape) = (step.operands, &transfer.shape);
        let pointer = self.get(pointer);
        if shape.size == 0 || transfer.is_invariant {
            return Err(Stop::Unsupported);
        }
        let place =
            self.access(w, pointer, shape.size as u64, transfer.access.align.bytes(), ModRef::WRITE, transfer.tag)?;
        if let Some(packed) = transfer.packed {
            let whole = self.reinterpret(w, self.lanes(value, shape.parts.len()), step.scalar, packed)?[0];
            self.write_scalar(w, place, packed, if whole.is_known() { whole } else { Lane::UNSURE });
        } else if shape.parts.len() > 1
            && shape.parts.iter().map(|part| part.scalar.bytes()).sum::<usize>() < shape.size
        {
            self.write(w, place, &vec![Byte::in_state(State::Undef); shape.size]);
        }
        for (index, part) in shape.parts.iter().enumerate().filter(|_| transfer.packed.is_none()) {
            let lane = self.get(value + index);
            if lane.provenance.view().is_some() && part.scalar.is_pointer() {
                self.check_capture(w, lane, place)?;
            }
            self.write_scalar(w, place.plus(part.offset), part.scalar, lane);
        }
        if transfer.access.is_unordered() {
            return Ok(Flow::Next);
        }
        Ok(self.observe(w, transfer, pointer, Some((self.lanes(value, shape.parts.len()), step.scalar))))
    }

    /// `atomicrmw` and `cmpxchg`.
    fn modify(&mut self, w: &mut World<'m>, step: &Step, transfer: &Transfer) -> Result<Flow<'m>, Stop> {
        let ([pointer, operand, replacement], scalar) =
            (step.operands.map(|slot| self.get(slot)), transfer.shape.parts[0].scalar);
        let place =
            self.access(w, pointer, scalar.bytes() as u64, transfer.access.align.bytes(), ModRef::all(), transfer.tag)?;
        let (old, none) = (self.read_scalar(w, place, scalar)?, Flags::empty());
        let mut binary = |op| self.binary(w, op, none, scalar.width(), old, operand);
        let new = match step.action {
            Action::Modify(RmwOp::Xchg, _) => operand,
            Action::Modify(RmwOp::Add, _) => binary(BinOp::Add)?,
            Action::Modify(RmwOp::Sub, _) => binary(BinOp::Sub)?,
            Action::Modify(RmwOp::And, _) => binary(BinOp::And)?,
            Action::Modify(RmwOp::Or, _) => binary(BinOp::Or)?,
            Action::Modify(RmwOp::Xor, _) => binary(BinOp::Xor)?,
            Action::Modify(RmwOp::Nand, _) => {
                let both = binary(BinOp::And)?;
                self.binary(w, BinOp::Xor, none, scalar.width(), both, Lane::known(mask(scalar.width())))?
            }
            Action::Modify(op @ (RmwOp::Max | RmwOp::Min | RmwOp::UMax | RmwOp::UMin), _) => {
                let kinds = [Intrinsic::SMax, Intrinsic::SMin, Intrinsic::UMax, Intrinsic::UMin];
                self.on_integers(
                    w,
                    kinds[op as usize - RmwOp::Max as usize],
                    &[(old, scalar), (operand, scalar)],
                    scalar,
                )?
            }
            Action::Modify(..) => Lane::UNSURE,
            _ => {
                let is_equal = self.compare(w, IntPred::Eq, none, scalar, old, operand)?;
                self.set(step.result + 1, self.number(w, is_equal)?);
                let origin = w.tape.record(Operation::Select, 64, is_equal, replacement);
                if is_equal.bits == 1 { replacement.from(origin) } else { old }
            }
        };
        // What a poison operand does to the old value is not settled.
        self.number(w, Lane::in_state(old.state.max(operand.state)))?;
        self.set(step.result, old);
        self.write_scalar(w, place, scalar, new);
        Ok(self.observe(w, transfer, pointer, Some((Lanes::from_slice(&[new]), scalar))))
    }

    fn observe(&mut self, w: &World, transfer: &Transfer, pointer: Lane, written: Option<(Lanes, Scalar)>) -> Flow<'m> {
        let is_seen =
            w.objects.of(pointer.provenance).is_some_and(|id| w.objects[id].is_shared() && !w.objects[id].floats);
        let is_event = if transfer.access.volatile { !w.ignores_volatile } else { is_seen };
        if !is_event {
            return Flow::Next;
        }
        self.pc += 1;
        let (size, is_volatile, ordering) = (transfer.shape.size, transfer.access.volatile, transfer.access.ordering);
        Flow::Event(Event::Access(Box::new(Observed { pointer, size, written, is_volatile, ordering })))
    }
}
