//! A refuting run as text.

use rir_ir::print::Printer;
use rir_ir::{Float, Function, Inst, Op, Type};

use super::Side;
use super::compare::{Fault, How, Subject};
use super::inputs::{Choice, Kind};
use super::lane::{Lane, Scalar, State, signed};
use super::lockstep::Lockstep;
use super::memory::Place;
use super::objects::{Class, ObjectId};
use super::trace::{Line, Trace};
use super::world::Label;
use crate::Counterexample;

/// Without `--trace`: the lines of each run, the lines of a function that is printed whole, and the inputs in memory.
const MAX_STEPS: usize = 10;
const MAX_FUNCTION: usize = 30;
const MAX_INPUTS: usize = 8;

struct Renderer<'a, 'm> {
    lockstep: &'a mut Lockstep<'m>,
    traces: [Trace<'m>; 2],
    /// The objects of the surroundings, in the order of their mention.
    mentioned: Vec<ObjectId>,
}

/// `lockstep` has just made the run, with traces.
pub fn render(lockstep: &mut Lockstep, fault: Fault, is_whole: bool) -> Counterexample {
    let traces = lockstep.machines.each_mut().map(|machine| machine.trace.take().unwrap_or_default());
    let mut renderer = Renderer { lockstep, traces, mentioned: Vec::new() };
    let mut inputs = renderer.arguments();
    let summary = renderer.summary(fault);
    let places = match fault {
        Fault::Differs(Subject::Memory(places), _) => places.map(Some),
        Fault::Race(place) => [None, Some(place)],
        _ => [None; 2],
    };
    let [source_run, target_run] = Side::BOTH.map(|side| renderer.run(side, fault, places[side as usize], is_whole));
    inputs.extend(renderer.surroundings(is_whole));
    let [source, target] = Side::BOTH.map(|side| renderer.function(side, is_whole));
    Counterexample { summary, source, target, inputs, source_run, target_run }
}

impl<'m> Renderer<'_, 'm> {
    fn printer(&self, side: Side, f: &'m Function) -> Printer<'m> {
        let mut printer = Printer::new(self.lockstep.w.globals.ctx(side));
        printer.enter(f);
        printer
    }

    fn function(&self, side: Side, is_whole: bool) -> String {
        let f = self.lockstep.machines[0].subjects[side as usize];
        let text = self.printer(side, f).text(|printer| printer.definition(f));
        let count = text.trim().lines().count();
        match text.lines().find(|line| line.starts_with("define")) {
            Some(header) if count > MAX_FUNCTION && !is_whole => format!("{header} ... }}  ; {count} lines"),
            _ => text.trim().to_owned(),
        }
    }

    fn object(&mut self, id: ObjectId) -> String {
        let w = &self.lockstep.w;
        match w.objects[id].class {
            Class::Global => {
                let (side, global) = Side::BOTH
                    .into_iter()
                    .find_map(|side| Some((side, w.globals.of(id, side)?)))
                    .expect("a side has it");
                Printer::for_module(w.globals.modules[side as usize]).text(|printer| printer.global_name(global))
            }
            Class::Stack | Class::Heap => {
                let side = w.objects[id].owner;
                let makes = |line: &&Line| {
                    line.value
                        .as_ref()
                        .is_some_and(|(_, lanes)| lanes.first().is_some_and(|lane| lane.provenance == id.into()))
                };
                match self.traces[side as usize].lines.iter().find(makes) {
                    Some(line) => {
                        format!("local {}", self.printer(side, line.body.f).text(|printer| printer.value(line.inst)))
                    }
                    None => "a local object".to_owned(),
                }
            }
            Class::Outside => {
                let index = self.mentioned.iter().position(|&own| own == id).unwrap_or_else(|| {
                    self.mentioned.push(id);
                    self.mentioned.len() - 1
                });
                format!("object{}", index + 1)
            }
        }
    }

    fn place(&mut self, place: Place) -> String {
        let name = self.object(place.object);
        match place.offset.wrapping_sub(self.lockstep.w.objects.anchor(place.object)) {
            0 => name,
            offset @ ..0 => format!("{name} - {}", offset.unsigned_abs()),
            offset => format!("{name} + {offset}"),
        }
    }

    fn lane(&mut self, lane: Lane, scalar: Scalar) -> String {
        let (objects, bits) = (&self.lockstep.w.objects, lane.bits);
        match (lane.state, scalar, objects.of(lane.provenance)) {
            (State::Poison, ..) => "poison".to_owned(),
            (State::Undef, ..) if lane.undef == Lane::undef(scalar).undef => "undef".to_owned(),
            (State::Undef, ..) => "partly undef".to_owned(),
            (State::Nan, ..) => "NaN".to_owned(),
            (State::Unknown | State::Unsure, ..) => "not known".to_owned(),
            (_, _, Some(object)) => self.place(Place { object, offset: objects.offset(object, lane.address()) }),
            (_, Scalar::Pointer(_), _) if bits == 0 => "null".to_owned(),
            (_, Scalar::Pointer(_), _) => format!("0x{bits:x}"),
            (_, Scalar::Float(kind), _) => format!("{:?} (0x{bits:x})", Float::from_raw(kind, bits).to_f64()),
            (_, Scalar::Int(1), _) => (bits == 1).to_string(),
            (_, Scalar::Int(width), _) if (-1024..1024).contains(&signed(bits, width)) => {
                signed(bits, width).to_string()
            }
            (_, Scalar::Int(width), _) => format!("{} (0x{bits:x})", signed(bits, width)),
        }
    }

    fn lanes(&mut self, side: Side, lanes: &[Lane], ty: Type) -> String {
        let program = &mut self.lockstep.machines[side as usize].program;
        let (ctx, shape) = (program.ctx, program.shape(ty).unwrap_or_default());
        let parts = lanes
            .iter()
            .zip(&shape.parts)
            .map(|(&lane, part)| self.lane(lane, part.scalar))
            .collect::<Vec<_>>()
            .join(", ");
        match (ctx.is_vector(ty), ctx.is_aggregate(ty)) {
            (true, _) => format!("<{parts}>"),
            (_, true) => format!("{{ {parts} }}"),
            _ => parts,
        }
    }

    fn arguments(&mut self) -> Vec<String> {
        let f = self.lockstep.entries[self.lockstep.entry].functions[0];
        let (ctx, mut printer) = (self.lockstep.w.globals.ctx(Side::Source), self.printer(Side::Source, f));
        let mut lines = Vec::new();
        if !std::ptr::eq(f, self.lockstep.machines[0].subjects[0]) {
            lines.push(format!(
                "the run starts in its caller {}",
                printer.text(|printer| printer.global_name(f.global))
            ));
        }
        for (position, arg) in f.args().enumerate() {
            let lanes: Vec<Lane> =
                self.lockstep.arguments.iter().filter(|arg| arg.position == position).map(|arg| arg.lane).collect();
            let value = self.lanes(Side::Source, &lanes, f.type_of(ctx, arg));
            lines.push(format!("{} = {value}", printer.text(|printer| printer.typed_value(arg))));
        }
        let program = &self.lockstep.machines[0].program;
        lines.extend(program.uses_vscale.then(|| format!("vscale = {}", program.vscale)));
        lines
    }

    /// The sizes of objects, and what was read from them.
    fn surroundings(&mut self, is_whole: bool) -> Vec<String> {
        let labels = self.lockstep.w.labels.take().unwrap_or_default();
        let (mut lines, mut hidden) = (Vec::new(), 0);
        for (index, label, lane) in labels {
            let Label::Memory { object, offset, is_rewritten } = label else { continue };
            let input = self.lockstep.w.inputs.drawn[index];
            let scalar = match input.kind {
                Kind::Value(scalar) => scalar,
                Kind::Raw(width) if input.choice != Choice::Poison => Scalar::Int(width),
                _ => Scalar::Int(8),
            };
            if lines.len() >= MAX_INPUTS && !is_whole {
                hidden += 1;
                continue;
            }
            let (place, value) = (self.place(Place { object, offset }), self.lane(lane, scalar));
            let when = if is_rewritten { ", as a callee leaves it" } else { "" };
            lines.push(format!("[{place}] = {value}{when}"));
        }
        lines.extend((hidden != 0).then(|| format!("... and {hidden} more values in memory")));
        let objects = &self.lockstep.w.objects;
        for (index, &id) in self.mentioned.iter().enumerate() {
            let bounds = &objects[id].on(Side::Source).bounds;
            if objects.anchor(id) != 0 {
                lines.push(format!(
                    "object{} is the end of an object, and has the address of the global that follows it",
                    index + 1
                ));
            } else if bounds.end != objects.max_size() {
                lines.push(format!("object{} spans the offsets from {} up to {}", index + 1, bounds.start, bounds.end));
            }
        }
        lines
    }

    fn run(&mut self, side: Side, fault: Fault, place: Option<Place>, is_whole: bool) -> Vec<(String, String)> {
        let trace = &self.traces[side as usize];
        let (count, dropped) = (trace.lines.len(), trace.dropped);
        let shown = if is_whole || count <= MAX_STEPS { (0..count).collect() } else { trace.slice(place, MAX_STEPS) };
        let (mut steps, mut printer) = (Vec::new(), None::<(u32, Printer)>);
        if shown.len() < count + dropped {
            steps.push((
                format!("... {} of {} steps; --trace shows more ...", shown.len(), count + dropped),
                String::new(),
            ));
        }
        for index in shown {
            let line = &self.traces[side as usize].lines[index];
            let (body, inst, value) = (line.body.clone(), line.inst, line.value.clone());
            let ctx = self.lockstep.w.globals.ctx(side);
            if printer.as_ref().is_none_or(|(id, _)| *id != body.id) {
                let mut next = self.printer(side, body.f);
                if printer.is_some() || !std::ptr::eq(body.f, self.lockstep.machines[0].subjects[side as usize]) {
                    steps.push((
                        format!("; in {}", next.text(|printer| printer.global_name(body.f.global))),
                        String::new(),
                    ));
                }
                printer = Some((body.id, next));
            }
            let text = printer.as_mut().map_or(String::new(), |(_, printer)| first_line(printer, inst));
            steps.push((
                text,
                value.map_or(String::new(), |(of, lanes)| self.lanes(side, &lanes, body.f.type_of(ctx, of))),
            ));
        }
        if let (Fault::Undefined(what), Side::Target) = (fault, side) {
            if steps.is_empty() {
                steps.push(("on entry".to_owned(), String::new()));
            }
            steps.last_mut().expect("a step").1 = format!("undefined behaviour: {what}");
        }
        steps
    }

    /// The last instruction of a side, and whether it is a call.
    fn last(&self, side: Side) -> Option<(String, Op)> {
        let line = self.traces[side as usize].lines.back()?;
        Some((format!("`{}`", first_line(&mut self.printer(side, line.body.f), line.inst)), line.body.f.op(line.inst)))
    }

    /// What a side does at its event.
    fn doing(&self, side: Side) -> String {
        let machine = &self.lockstep.machines[side as usize];
        match self.last(side) {
            Some((_, Op::Ret)) if machine.frames.is_empty() => "returns".to_owned(),
            _ if machine.frames.is_empty() && side == Side::Target => "unwinds".to_owned(),
            Some((_, Op::Br | Op::CondBr | Op::Switch | Op::Phi)) | None => "loops for ever".to_owned(),
            Some((_, Op::Ret)) => "returns".to_owned(),
            Some((text, _)) => format!("runs {text}"),
        }
    }

    fn summary(&mut self, fault: Fault) -> String {
        let (at, op) = self.last(Side::Target).unzip();
        let (subject, how) = match fault {
            Fault::Undefined(what) => {
                let at = at.map(|at| format!(" in {at}")).unwrap_or_default();
                return format!("the target has undefined behaviour where the source has none: {what}{at}");
            }
            Fault::OtherEvent
                if op == Some(Op::Ret)
                    && let Some((call, op)) = self.last(Side::Source)
                    && op.call_site().is_some() =>
            {
                return format!("the source runs {call} and the target has no such call");
            }
            Fault::OtherEvent
                if op.is_some_and(|op| op.call_site().is_some())
                    && self.last(Side::Source).is_some_and(|(_, op)| op == Op::Ret)
                    && !self.lockstep.machines[1].frames.is_empty() =>
            {
                return format!("the target runs {} and the source has no such call", at.unwrap_or_default());
            }
            Fault::OtherEvent => {
                return format!(
                    "the target {} where the source {}",
                    self.doing(Side::Target),
                    self.doing(Side::Source)
                );
            }
            Fault::Promise(what) => {
                return format!("at {}, the target promises {what}, and the source does not", at.unwrap_or_default());
            }
            Fault::Freed(id) => {
                return format!(
                    "the target frees an object that the source keeps, or ends its lifetime: {}",
                    self.object(id)
                );
            }
            Fault::Kept(id) => return format!("the source frees {} and the target does not", self.object(id)),
            Fault::NoSideEffect => {
                return "the source calls @llvm.sideeffect and the target has no such call".to_owned();
            }
            Fault::Speculated => {
                return "the target makes a call that the source does not, of a function that is not speculatable"
                    .to_owned();
            }
            Fault::Race(place) => {
                return format!(
                    "the target stores to {} and the source does not, which may be a data race",
                    self.place(place)
                );
            }
            Fault::Differs(subject, how) => (subject, how),
        };
        let at = at.unwrap_or_default();
        let subject = match subject {
            Subject::Result => "the target's result".to_owned(),
            Subject::Argument(position) => format!("argument {} of {at}", position + 1),
            Subject::Callee => format!("the callee of {at}"),
            Subject::Address => format!("the address of {at}"),
            Subject::Stored => format!("what {at} stores"),
            Subject::Memory([place, _]) => {
                let when = match op {
                    Some(Op::Ret) => "on return".to_owned(),
                    _ if self.lockstep.machines[1].frames.is_empty() => "on unwinding".to_owned(),
                    _ => format!("at {at}"),
                };
                format!("{when}, the memory at {}", self.place(place))
            }
        };
        match how {
            How::Poison => format!("{subject} is poison where the source's is not"),
            How::Undef => format!("{subject} is undef where the source's is one value"),
            How::Worse => format!("{subject} is poison where the source's is undef"),
            How::Nan => format!("{subject} is a NaN whose bits may differ from those that the source passes on"),
            How::Object(what) => format!("{subject} points to an object that {what}"),
            How::Other([source, target], scalar) => {
                format!(
                    "{subject} has a value that the source's cannot have: {}, not {}",
                    self.lane(target, scalar),
                    self.lane(source, scalar)
                )
            }
        }
    }
}

fn first_line(printer: &mut Printer, inst: Inst) -> String {
    printer.text(|printer| printer.instruction(inst)).lines().next().unwrap_or_default().trim().to_owned()
}
