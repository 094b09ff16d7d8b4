//! A counterexample as text: the inputs, both runs, and what went wrong.

use std::fmt::Write;

use rir_ir::print::Printer;
use rir_ir::{ApInt, Float, Inst, Op, Type, Value};

use super::obligations::{Failure, Observed};
use super::query::Query;
use crate::Counterexample;
use crate::semantics::{Lane, Pair, Place, Scalar, Side, Subject, is_local};
use crate::smt::term::{Chosen, Model, Term, Values};

/// Of a longer run, only the start and the end are shown.
const MAX_STEPS: usize = 120;

struct Renderer<'a, 't> {
    pair: &'a Pair<'a>,
    query: &'a Query<'t>,
    inputs: Model,
    choices: Values<'t>,
    /// The objects without a name, in the order of their mention, with the width of their offsets.
    anonymous: Vec<(u64, u32)>,
}

pub fn render(pair: &Pair, query: &Query, inputs: Model, choices: Model) -> Option<Counterexample> {
    let mut renderer = Renderer { pair, query, inputs, choices: Values::new(query.t, choices), anonymous: Vec::new() };
    let mut certain = query.violations.iter().filter(|violation| !matches!(violation.failure, Failure::Doubtful(_)));
    let failure = &certain.find(|violation| renderer.holds(violation.condition))?.failure;
    let mut inputs = renderer.arguments();
    let [source_run, target_run] = [Side::Source, Side::Target].map(|side| renderer.run(side));
    let summary = renderer.summary(failure);
    inputs.extend(renderer.objects());
    let [source, target] =
        pair.both().map(|subject| printer(subject).text(|printer| printer.definition(subject.f)).trim().to_owned());
    Some(Counterexample { summary, source, target, inputs, source_run, target_run })
}

fn printer<'m>(subject: &Subject<'m>) -> Printer<'m> {
    let mut printer = Printer::new(subject.ctx());
    printer.enter(subject.f);
    printer
}

fn number(value: &ApInt) -> String {
    match value.width() {
        1 => (!value.is_zero()).to_string(),
        _ if value.significant_bits() <= 11 => value.to_string(),
        _ => format!("{value} (0x{:x})", value.to_unsigned()),
    }
}

impl Renderer<'_, '_> {
    fn value(&mut self, term: Term) -> ApInt {
        self.choices.get(self.query.t.specialise(term, &mut self.inputs, Chosen::all()))
    }

    fn holds(&mut self, condition: Term) -> bool {
        !self.value(condition).is_zero()
    }

    fn place(&mut self, side: Side, place: Place) -> String {
        let (object, offset) = (self.value(place.object).low_u64(), self.value(place.offset));
        let objects = &self.query.world.objects;
        let name = match (objects.global(object), objects.local(side, object)) {
            (Some(global), _) => format!("@{}", global.name),
            (_, Some(local)) if local.kind == crate::semantics::LocalKind::Borrowed => {
                format!("the object of %{}", local.name)
            }
            (_, Some(local)) if !local.name.is_empty() => format!("local %{}", local.name),
            _ if object == 0 => "null".to_owned(),
            _ if is_local(object) => "a local object".to_owned(),
            _ => {
                let known = self.anonymous.iter().position(|&(own, _)| own == object);
                let index = known.unwrap_or(self.anonymous.len());
                self.anonymous.extend(known.is_none().then_some((object, offset.width())));
                format!("object{}", index + 1)
            }
        };
        if offset.is_zero() { name } else { format!("{name} + {offset}") }
    }

    fn lane(&mut self, side: Side, lane: Lane, scalar: Scalar) -> String {
        let t = self.query.t;
        if self.holds(lane.poison) {
            return "poison".to_owned();
        }
        let bits = self.value(lane.bits);
        let text = match scalar {
            Scalar::Int(_) => number(&bits),
            Scalar::Float(kind) => format!("{:?} (0x{:x})", Float::from_bits(kind, &bits).to_f64(), bits.to_unsigned()),
            Scalar::Ptr { .. } => self.place(side, lane.into()),
        };
        match t.chosen(lane.bits) {
            chosen if chosen == Chosen::EACH_USE => "undef".to_owned(),
            chosen if chosen.contains(Chosen::EACH_USE) => format!("{text} [from undef]"),
            _ => text,
        }
    }

    fn lanes(&mut self, side: Side, lanes: &[Lane], ty: Type) -> String {
        let ctx = self.pair.subject(side).ctx();
        let types = self.pair.subject(side).layout.scalars(ty).unwrap_or_default();
        let parts =
            lanes.iter().zip(types).map(|(&lane, scalar)| self.lane(side, lane, scalar)).collect::<Vec<_>>().join(", ");
        match (ctx.is_vector(ty), ctx.is_aggregate(ty)) {
            (true, _) => format!("<{parts}>"),
            (_, true) => format!("{{ {parts} }}"),
            _ => parts,
        }
    }

    fn arguments(&mut self) -> Vec<String> {
        let (subject, query) = (&self.pair.source, self.query);
        let mut printer = printer(subject);
        let line = |(arg, lanes): (Value, &crate::semantics::Val)| {
            let value = self.lanes(Side::Source, lanes, subject.f.type_of(subject.ctx(), arg));
            format!("{} = {value}", printer.text(|printer| printer.typed_value(arg)))
        };
        subject.f.args().zip(&query.behaviours[0].args).map(line).collect()
    }

    fn objects(&mut self) -> Vec<String> {
        let (t, world) = (self.query.t, &self.query.world);
        let anonymous = self.anonymous.clone();
        let line = |(index, (number, width)): (usize, (u64, u32))| {
            let object = world.number(number as u16);
            let size = self.value(world.size(Side::Source, object, width, false));
            let mut line = format!(
                "object{} has {size} bytes at 0x{:x}",
                index + 1,
                self.value(world.base(Side::Source, object, width)).to_unsigned()
            );
            for (holds, text) in [
                (world.is_read_only(object), "is read-only"),
                (world.is_dead(Side::Source, &crate::semantics::State::new(t), object), "is dead"),
            ] {
                if self.holds(holds) {
                    let _ = write!(line, ", and {text}");
                }
            }
            line
        };
        anonymous.into_iter().enumerate().map(line).collect()
    }

    /// Each instruction that runs, with its value, up to the first undefined behaviour.
    fn run(&mut self, side: Side) -> Vec<(String, String)> {
        let (subject, behaviour) = (self.pair.subject(side), &self.query.behaviours[side as usize]);
        let (f, mut printer) = (subject.f, printer(subject));
        let fault = behaviour.undefined.iter().find(|fault| self.holds(fault.guard) && self.holds(fault.condition));
        let mut steps = Vec::new();
        for (inst, guard, lanes) in &behaviour.trace[..fault.map_or(behaviour.trace.len(), |fault| fault.step)] {
            if self.holds(*guard) {
                let value = match (
                    f.op(*inst),
                    behaviour.exits.iter().find(|exit| exit.inst == Some(*inst) && exit.state.guard == *guard),
                ) {
                    (Op::Ret, Some(exit)) => self.lanes(side, &exit.value, f.return_type(subject.ctx())),
                    _ => self.lanes(side, lanes, f.ty(*inst)),
                };
                steps.push((first_line(&mut printer, *inst), value));
            }
        }
        if let Some(fault) = fault {
            let at = fault.inst.map_or("on entry".to_owned(), |inst| first_line(&mut printer, inst));
            steps.push((at, format!("undefined behaviour: {}", fault.what)));
        }
        if steps.len() > MAX_STEPS {
            let skipped = MAX_STEPS / 2..steps.len() - MAX_STEPS / 2;
            let note = (format!("... {} more ...", skipped.len()), String::new());
            steps.splice(skipped, [note]);
        }
        steps
    }

    fn instruction(&self, side: Side, inst: Inst) -> String {
        format!("`{}`", first_line(&mut printer(self.pair.subject(side)), inst))
    }

    fn observed(&mut self, observed: Observed) -> String {
        match observed {
            Observed::Result => "the target's result".to_owned(),
            Observed::Argument(call) => format!("an argument of {}", self.instruction(Side::Target, call)),
            Observed::Memory(place, call) => {
                let when =
                    call.map_or("on return".to_owned(), |call| format!("at {}", self.instruction(Side::Target, call)));
                format!("{when}, the memory at {}", self.place(Side::Source, place))
            }
        }
    }

    fn summary(&mut self, failure: &Failure) -> String {
        match failure {
            Failure::Undefined(inst, what) => {
                let at = inst.map(|inst| format!(" in {}", self.instruction(Side::Target, inst))).unwrap_or_default();
                format!("the target has undefined behaviour where the source has none: {what}{at}")
            }
            Failure::MorePoison(observed) => {
                format!("{} is poison where the source's is not", self.observed(*observed))
            }
            Failure::MoreUndef(observed) => {
                format!("{} is undef where the source's is one value", self.observed(*observed))
            }
            Failure::OtherValue(observed) => {
                format!("{} has a value that the source's cannot have", self.observed(*observed))
            }
            Failure::OtherCall { source, target } => {
                format!(
                    "the target runs {} where the source runs {}",
                    self.instruction(Side::Target, *target),
                    self.instruction(Side::Source, *source)
                )
            }
            Failure::ExtraCall(call) => {
                format!("the target runs {} and the source has no such call", self.instruction(Side::Target, *call))
            }
            Failure::MissingCall(call) => {
                format!("the source runs {} and the target has no such call", self.instruction(Side::Source, *call))
            }
            Failure::OtherEnding => "one of the functions returns and the other does not".to_owned(),
            Failure::Freed => "the target frees an object that the source keeps".to_owned(),
            Failure::Doubtful(reason) => reason.to_string(),
        }
    }
}

fn first_line(printer: &mut Printer, inst: Inst) -> String {
    printer.text(|printer| printer.instruction(inst)).lines().next().unwrap_or_default().trim().to_owned()
}
