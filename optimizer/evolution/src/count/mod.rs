//! How often the back edge of a loop is taken.

mod condition;
mod execute;
mod inequality;
mod predicates;
mod zero;

use std::rc::Rc;

use rir_ir::{ApInt, Block, Loop, Op};

use super::Evolution;
use super::expr::{Expr, Exprs};
use super::range::gcd;
pub use predicates::Predicate;

/// How often one exit is passed before it is taken, if no other is taken first.
#[derive(Clone, Default)]
pub struct ExitCount<'a> {
    pub exact: Option<Expr<'a>>,
    pub constant_max: Option<Expr<'a>>,
    pub symbolic_max: Option<Expr<'a>>,
    /// The count is either `constant_max` or zero.
    max_or_zero: bool,
    /// What would have to be checked at run time for the counts to hold.
    pub predicates: Vec<Predicate<'a>>,
}

impl<'a> ExitCount<'a> {
    fn new(exact: Option<Expr<'a>>, constant_max: Option<Expr<'a>>) -> Self {
        let exact = constant_max.filter(|max| max.is_zero()).or(exact);
        Self { exact, constant_max, symbolic_max: exact.or(constant_max), ..Self::default() }
    }

    fn constant(count: Expr<'a>) -> Self {
        Self::new(Some(count), Some(count))
    }

    fn assuming(mut self, predicates: Vec<Predicate<'a>>) -> Self {
        for predicate in predicates {
            if !self.predicates.contains(&predicate) {
                self.predicates.push(predicate);
            }
        }
        self
    }
}

#[derive(Default)]
pub struct LoopCount<'a> {
    /// The exits about which something is known.
    pub exits: Vec<(Block, ExitCount<'a>)>,
    is_complete: bool,
    pub constant_max: Option<Expr<'a>>,
    pub max_or_zero: bool,
}

impl<'a> LoopCount<'a> {
    pub fn exact(&self, se: &Evolution<'a>) -> Option<Expr<'a>> {
        let counts = self.exits.iter().map(|(_, exit)| exit.exact.filter(|_| self.is_complete));
        se.least(&counts.collect::<Option<Exprs>>()?, true)
    }

    pub fn symbolic_max(&self, se: &Evolution<'a>) -> Option<Expr<'a>> {
        se.least(&self.exits.iter().filter_map(|(_, exit)| exit.symbolic_max).collect::<Exprs>(), true)
    }

    pub fn exit(&self, exiting: Block) -> Option<&ExitCount<'a>> {
        self.exits.iter().find(|(block, _)| *block == exiting).map(|(_, exit)| exit)
    }

    pub fn of_exit(&self, exiting: Block) -> Option<Expr<'a>> {
        self.exit(exiting)?.exact
    }
}

/// The exit whose count is sought.
#[derive(Clone, Copy)]
struct Exit {
    of: Loop,
    /// The condition at hand is the loop's only way out.
    is_only: bool,
    allows_predicates: bool,
}

/// A loop with more exits than this is not counted.
const MAX_EXITS: usize = 512;

impl<'a> Evolution<'a> {
    pub fn loop_count(&self, of: Loop) -> Rc<LoopCount<'a>> {
        self.count_with(of, false)
    }

    pub fn count_with(&self, of: Loop, allows_predicates: bool) -> Rc<LoopCount<'a>> {
        let key = (of, allows_predicates);
        if let Some(known) = self.counts.get(&key) {
            return known;
        }
        self.counts.set(key, Rc::default());
        let count = self.nested(|| self.count_exits(of, allows_predicates)).unwrap_or_default();
        if !allows_predicates && !count.exits.is_empty() {
            // What was derived without the count can now be done better.
            let recurrences = self.recurrences.borrow().get(&of).cloned();
            self.forget(recurrences.unwrap_or_default());
            self.f.phis(self.loops.header(of)).for_each(|phi| self.final_values.remove(&phi));
        }
        for expr in count.exits.iter().flat_map(|(_, exit)| [exit.exact, exit.symbolic_max]).flatten() {
            expr.facts.borrow_mut().counted_loops.push(key);
        }
        self.counts.set(key, Rc::new(count))
    }

    fn count_exits(&self, of: Loop, allows_predicates: bool) -> LoopCount<'a> {
        let shape = self.shape(of);
        let Some(latch) = shape.latch.filter(|_| shape.exiting.len() <= MAX_EXITS && self.spend_on(&[])) else {
            return LoopCount::default();
        };
        let exit = Exit { of, is_only: shape.exiting.len() == 1, allows_predicates };
        let mut count = LoopCount { is_complete: true, ..LoopCount::default() };
        for &block in shape.exiting.iter().filter(|&&block| !self.never_leaves(block, of)) {
            // An exit that some iterations skip may be passed over at just the moment when it would be taken.
            let known = self.dom.dominates(block, latch).then(|| self.count_terminator(block, exit)).flatten();
            count.is_complete &= known.as_ref().is_some_and(|known| known.exact.is_some());
            count.exits.extend(known.filter(|known| known.symbolic_max.is_some()).map(|known| (block, known)));
        }
        count.constant_max =
            self.least(&count.exits.iter().filter_map(|(_, exit)| exit.constant_max).collect::<Exprs>(), false);
        count.max_or_zero = exit.is_only && count.exits.iter().any(|(_, exit)| exit.max_or_zero);
        count
    }

    /// The condition of a block's branch, with the value on which it leaves the loop.
    fn exit_fact(&self, block: Block, of: Loop) -> Option<super::flow::Fact> {
        self.edge_fact(block, self.f.successors(block).find(|&to| !self.loops.contains(of, to))?)
    }

    fn never_leaves(&self, block: Block, of: Loop) -> bool {
        self.exit_fact(block, of)
            .is_some_and(|(condition, truth)| self.number_of(condition).is_some_and(|fixed| fixed.is_one() != truth))
    }

    fn count_terminator(&self, block: Block, exit: Exit) -> Option<ExitCount<'a>> {
        let (f, terminator) = (self.f, self.f.terminator(block));
        if f.op(terminator) != Op::Switch {
            return self.count_condition(self.exit_fact(block, exit.of)?, exit, &Default::default());
        }
        let mut leaving = f.switch_cases(terminator).filter(|&(_, to)| !self.loops.contains(exit.of, to));
        let (case, _) = leaving
            .next()
            .filter(|_| leaving.next().is_none() && self.loops.contains(exit.of, f.switch_default(terminator)))?;
        let tested = self.at_scope(self.of(f.operand(terminator, 0)), Some(exit.of));
        self.steps_to_zero(self.sub(tested, self.of(case.into())), Exit { allows_predicates: false, ..exit })
    }

    /// How often at most the loop goes round, if it does so only while a condition has this value.
    pub fn most_while(&self, (condition, truth): super::flow::Fact, of: Loop) -> Option<Expr<'a>> {
        let exit = Exit { of, is_only: false, allows_predicates: false };
        self.count_condition((condition, !truth), exit, &Default::default())?.symbolic_max
    }

    /// A number that divides how often the header runs, whichever exit is taken.
    pub fn trip_multiple(&self, of: Loop) -> u64 {
        let (count, guards) = (self.loop_count(of), self.guards(of));
        let multiple = |&block: &Block| {
            let Some(back_edges) = count.of_exit(block).map(|count| guards.apply(self, count)) else {
                return ApInt::one(32);
            };
            let (width, all_ones) = (back_edges.width, ApInt::all_ones(back_edges.width));
            let trips = match self.range(back_edges, false).contains(&all_ones) {
                true => self.plus(self.extend(back_edges, width + 1, false), 1),
                false => self.extend(self.plus(back_edges, 1), width + 1, false),
            };
            match self.multiple(trips) {
                multiple if multiple.is_zero() => ApInt::one(32),
                multiple if multiple.active_bits() > 32 => ApInt::one_bit(32, multiple.trailing_zeros().min(31)),
                multiple => multiple.zext(32),
            }
        };
        self.shape(of).exiting.iter().map(multiple).reduce(gcd).map_or(1, |multiple| multiple.low_u64())
    }
}
