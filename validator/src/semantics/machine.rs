//! One side's run, at one instruction: its operands, its state, and the record of what it does.

use std::hash::Hash;

use rir_ir::{Context, Function, Inst, Value};
use rustc_hash::FxHashMap;

use super::memory::{Change, MemoryId};
use super::{
    Approximation, Behaviour, Fault, Lane, Layout, Pair, Result, Side, State, Subject, Val, World, ops, unsupported,
};
use crate::smt::term::{Domain, FALSE, TRUE, Term, Terms};

/// Watches a run, and may put equal terms in place of those that it makes.
pub trait Guide {
    /// A block has begun. `phis` are the values of its phis.
    fn enter(&mut self, m: &mut Machine, is_join: bool, phis: &mut [Val]) -> Result<()>;
    /// The current instruction uses the value of another.
    fn operand(&mut self, m: &mut Machine, lanes: &mut Val) -> Result<()>;
    /// The current instruction combines these lanes into one.
    fn combine(&mut self, m: &mut Machine, lanes: &mut [Lane]);
    /// The current instruction has a value.
    fn result(&mut self, m: &mut Machine, result: &mut Val) -> Result<()>;
    /// The run branches on this condition, which is not poison.
    fn condition(&mut self, m: &mut Machine, condition: &mut Term) -> Result<()>;
    /// This change is about to be made to the shared memory.
    fn write(&mut self, m: &mut Machine, change: &mut Change) -> Result<()>;
    /// A call that is no event has these arguments, which `key` stands for.
    fn silent_call(&mut self, m: &mut Machine, callee: u64, args: &[Lane], key: &mut Term) -> Result<()>;
    /// Whether the memory now allows `other`, wherever `guard` holds.
    fn allows_memory(&mut self, m: &mut Machine, guard: Term, other: MemoryId) -> Result<bool>;
}

/// Which instruction is being run.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub inst: Option<Inst>,
    /// A hash that its counterpart on the other side likely shares.
    pub mark: u64,
    /// A hash of the iterations of the loops around it.
    pub iteration: u64,
    /// Where the target does several iterations as one: how many of those follow this.
    pub rest_of_stride: Option<u32>,
    /// The store of the current loop, if all its iterations have been done on entering.
    pub summarised: Option<Inst>,
}

pub struct Machine<'w, 't> {
    pub t: &'t Terms,
    pub w: &'w mut World<'t>,
    pub pair: &'w Pair<'w>,
    pub side: Side,
    pub subject: &'w Subject<'w>,
    /// In the source's run: what the target did.
    pub leader: Option<&'w Behaviour>,
    pub guide: Option<&'w mut dyn Guide>,
    pub state: State,
    pub at: Position,
    /// The arguments, and the results that no loop carries.
    pub values: FxHashMap<Value, Val>,
    /// How many objects have been made under each key.
    pub occurrences: FxHashMap<u64, u32>,
    pub out: Behaviour,
}

impl<'w, 't> Machine<'w, 't> {
    /// The target's if there is no `leader`, else the source's.
    pub fn new(
        w: &'w mut World<'t>,
        pair: &'w Pair<'w>,
        leader: Option<&'w Behaviour>,
        guide: Option<&'w mut dyn Guide>,
    ) -> Self {
        let (t, side) = (w.t, if leader.is_some() { Side::Source } else { Side::Target });
        let (at, values, occurrences, out) = Default::default();
        Self {
            t,
            w,
            pair,
            side,
            subject: pair.subject(side),
            leader,
            guide,
            state: State::new(t),
            at,
            values,
            occurrences,
            out,
        }
    }

    pub fn ctx(&self) -> &'w Context {
        self.subject.ctx()
    }

    pub fn f(&self) -> &'w Function {
        self.subject.f
    }

    pub fn layout(&self) -> Layout<'w> {
        self.subject.layout
    }

    pub fn type_of(&self, value: Value) -> rir_ir::Type {
        self.f().type_of(self.ctx(), value)
    }

    /// Calls the guide, if there is one.
    pub fn consult<T: Default>(&mut self, ask: impl FnOnce(&mut dyn Guide, &mut Self) -> Result<T>) -> Result<T> {
        let Some(guide) = self.guide.take() else { return Ok(T::default()) };
        let answer = ask(guide, self);
        self.guide = Some(guide);
        answer
    }

    /// One use of a value.
    pub fn operand(&mut self, value: Value) -> Result<Val> {
        let mut lanes = self.unobserved(value)?;
        self.w.observe(self.side, &mut lanes, self.at.mark);
        Ok(lanes)
    }

    /// A scalar for which poison and undef are undefined behaviour.
    pub fn defined_operand(&mut self, value: Value, what: &'static str) -> Result<Lane> {
        let lane = self.unobserved(value)?[0];
        Ok(self.require_defined(lane, what))
    }

    /// A value whose undef parts the caller will pick itself.
    pub fn unobserved(&mut self, value: Value) -> Result<Val> {
        let known = match value {
            Value::Const(constant) => return ops::constant(self, constant),
            Value::Inst(inst) => self.values.get(&value).or_else(|| self.state.carried(inst)),
            Value::Arg(_) | Value::Block(_) => self.values.get(&value),
        };
        let Some(mut lanes) = known.cloned() else { return unsupported("a use before its definition") };
        self.consult(|guide, m| guide.operand(m, &mut lanes))?;
        Ok(lanes)
    }

    pub fn definedness(&mut self, lane: Lane) -> (Term, Lane) {
        self.w.definedness(self.side, lane, self.at.mark)
    }

    /// The value, which from here on is neither poison nor undef.
    pub fn require_defined(&mut self, lane: Lane, what: &'static str) -> Lane {
        let (undefined, lane) = self.definedness(lane);
        self.undefined_if(undefined, what);
        lane
    }

    /// A value that this side picks; `about` is a term that identifies the operation.
    pub fn choose(&mut self, label: &'static str, about: Term, fallback: Term) -> Term {
        self.w.choose(self.side, label, &[self.at.mark, about.index() as u64], fallback)
    }

    /// What lanes that are combined into one draw on.
    pub fn combine(&mut self, lanes: &mut [Lane]) -> Term {
        if lanes.iter().filter(|lane| lane.draws != FALSE).nth(1).is_some()
            && let Some(guide) = self.guide.take()
        {
            guide.combine(self, lanes);
            self.guide = Some(guide);
        }
        self.t.any(lanes.iter().map(|lane| lane.draws))
    }

    pub fn undefined_if(&mut self, condition: Term, what: &'static str) {
        let guard = self.state.guard;
        if condition == FALSE || guard == FALSE {
            return;
        }
        if self.side == Side::Source && !self.w.is_exact() {
            self.w.lemmas.rule_out(guard, condition);
        }
        self.out.undefined.push(Fault { guard, condition, inst: self.at.inst, what, step: self.out.trace.len() });
    }

    /// A promise is broken, and the model does not know what follows. It may be undefined behaviour or nothing, so the
    /// target may break it only where the source does.
    pub fn breach_if(&mut self, condition: Term, what: Approximation) {
        if condition == FALSE {
            return;
        }
        let t = self.t;
        let matters = t.input("a breach is undefined", &what, Domain::Rare, 1, &[]);
        self.w.lemmas.note_branch(matters);
        self.undefined_if(t.and(matters, condition), "a promise is broken");
        self.doubt(if self.side == Side::Source { condition } else { t.and(matters, condition) }, what);
    }

    /// Whether a promise about `args`, which the model cannot check, is false. A proof must allow for that, so the target
    /// can make the promise only where the source makes one with the same `key`.
    pub fn broken_promise(&mut self, key: impl Hash, args: &[Term], what: impl FnOnce() -> Approximation) -> Term {
        let is_false = self.t.input("a promise is false", key, Domain::Rare, 1, args);
        if self.w.is_exact() {
            self.w.doubt(is_false, what());
        }
        is_false
    }

    /// Makes such a promise, unless `excused` holds. If it is false, the behaviour is undefined.
    pub fn claim(&mut self, key: impl Hash, args: &[Term], excused: Term, what: impl FnOnce() -> Approximation) {
        if excused != TRUE {
            let is_false = self.broken_promise(key, args, what);
            if args.is_empty() {
                self.w.lemmas.note_branch(is_false);
            }
            self.undefined_if(self.t.and_not(is_false, excused), "a promise is broken");
        }
    }

    /// Where this holds, the model has nothing to say.
    pub fn gap(&mut self, condition: Term, what: Approximation) {
        let condition = self.t.and(self.state.guard, condition);
        self.out.gaps.extend((condition != FALSE).then_some((condition, what)));
    }

    pub fn doubt(&mut self, condition: Term, reason: Approximation) {
        if self.w.is_exact() {
            self.w.doubt(self.t.and(self.state.guard, condition), reason);
        }
    }

    /// Runs `work` only where `condition` holds.
    pub fn only_if<T>(&mut self, condition: Term, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if condition == FALSE || condition == TRUE {
            return (condition == TRUE).then(|| work(self)).transpose();
        }
        let skipped = self.state.assuming(self.t, self.t.not(condition));
        self.state.assume(self.t, condition);
        let result = work(self)?;
        let after = std::mem::replace(&mut self.state, skipped);
        self.state.merge(self.w, after);
        Ok(Some(result))
    }
}
