//! Scalar evolution: integers and pointers as closed forms in the iteration numbers of loops.
//!
//! [`values`] turns instructions into [`expr`]essions, which [`fold`] keeps canonical, so that equal
//! forms are the same node. [`range`] bounds them, [`prove`] compares them, and [`count`] solves exit
//! conditions for trip counts. All are lazy and call each other; a question that comes back to itself
//! gets the answer "unknown".

#![forbid(unsafe_code)]

mod count;
mod expr;
mod flow;
mod fold;
mod guards;
mod order;
mod prove;
mod range;
mod scope;
mod values;
mod wrap;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

pub use count::{ExitCount, LoopCount, Predicate};
pub use expr::{Affine, Expr, Kind, NoWrap};
use expr::{Key, Node};
pub use prove::Claim;
use rir_analysis::{BitsMemo, Query};
use rir_ir::{ApInt, Const, Context, DomTree, Function, Inst, Loop, Loops, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use typed_arena::Arena;

/// How deep values, phis and trip counts may wait for each other.
const MAX_NESTING: u32 = 96;
/// The steps that a function gets at first, and for each instruction or loop. With none left the answers
/// become weaker, which keeps the time linear however the expressions grow.
const FUEL: u32 = 1_000_000;
const FUEL_PER_LINE: u32 = 200;

/// The analysis of one function, which must not change meanwhile.
pub struct Evolution<'a> {
    pub ctx: &'a Context,
    pub f: &'a Function,
    pub dom: &'a DomTree,
    pub loops: &'a Loops,
    pub q: Query<'a>,
    limits: Limits,
    assumptions: flow::Assumptions,

    arena: &'a Arena<Node<'a>>,
    nodes: Memo<Key<'a>, Expr<'a>>,
    /// Most nodes that are looked up are constants, which need no long key.
    constants: Memo<ApInt, Expr<'a>>,
    values: Memo<Value, Expr<'a>>,
    recurrences: RefCell<FxHashMap<Loop, Vec<Expr<'a>>>>,
    /// By loop, and by whether run-time predicates may be assumed.
    counts: Memo<(Loop, bool), Rc<count::LoopCount<'a>>>,
    shapes: Memo<Loop, Rc<flow::Shape>>,
    final_values: Memo<Inst, Option<Const>>,
    bits: BitsMemo,

    arithmetic_depth: Cell<u32>,
    cast_depth: Cell<u32>,
    nesting: Cell<u32>,
    fuel: Cell<u32>,
    pending: RefCell<FxHashSet<Task>>,
}

/// How hard the analysis tries.
pub struct Limits {
    arithmetic_depth: u32,
    cast_depth: u32,
    /// An expression of this many nodes is not simplified.
    huge_size: u32,
    recurrence_size: u32,
    inlined_terms: u32,
    inlined_factors: u32,
    /// How many iterations of a loop are executed to find its trip count.
    iterations: u32,
    /// How far up the dominator tree conditions are looked for.
    climb: usize,
    /// Whether it concludes two things that LLVM does, though they do not follow: that a recurrence has the flags of its
    /// phi's step, and that a loop which must end does so as soon as one of two needed conditions holds.
    takes_liberties: bool,
    sharpens_ranges: bool,
    uses_finiteness: bool,
}

impl Limits {
    /// For a pass that changes the function: it asks far more often than the printer, and acts on the answers.
    pub fn for_transformation(option: impl Fn(&str) -> Option<i64>) -> Self {
        Self { climb: 16, takes_liberties: false, ..Self::new(option) }
    }

    /// As LLVM's printer has them. `option` gives the value of a command-line option, by its name.
    pub fn new(option: impl Fn(&str) -> Option<i64>) -> Self {
        let switch = |name, default| option(name).map_or(default, |value| value != 0);
        let number = |name, default| option(name).map_or(default, |n| n.clamp(0, u32::MAX.into()) as u32);
        Self {
            arithmetic_depth: number("scalar-evolution-max-arith-depth", 32),
            cast_depth: number("scalar-evolution-max-cast-depth", 8),
            huge_size: number("scalar-evolution-huge-expr-threshold", 4096),
            recurrence_size: number("scalar-evolution-max-add-rec-size", 8),
            inlined_terms: number("scev-addops-inline-threshold", 500),
            inlined_factors: number("scev-mulops-inline-threshold", 32),
            iterations: number("scalar-evolution-max-iterations", 100),
            climb: 128,
            takes_liberties: true,
            sharpens_ranges: switch("scalar-evolution-use-expensive-range-sharpening", false),
            uses_finiteness: switch("scalar-evolution-finite-loop", true),
        }
    }
}

/// Work that must not be started again while it is under way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    PhiRange(Inst),
    PhiProof(Inst),
    Condition(Value),
    BackedgeConditions,
    SignSplit,
}

impl<'a> Evolution<'a> {
    pub fn new(q: Query<'a>, dom: &'a DomTree, loops: &'a Loops, arena: &'a Arena<Node<'a>>, limits: Limits) -> Self {
        Self {
            ctx: q.ctx,
            f: q.f,
            dom,
            loops,
            q: q.with_dom(dom),
            limits,
            assumptions: flow::Assumptions::new(q.ctx, q.f),
            arena,
            nodes: Memo::default(),
            constants: Memo::default(),
            values: Memo::default(),
            recurrences: RefCell::default(),
            counts: Memo::default(),
            shapes: Memo::default(),
            final_values: Memo::default(),
            bits: BitsMemo::default(),
            arithmetic_depth: Cell::new(0),
            cast_depth: Cell::new(0),
            nesting: Cell::new(0),
            fuel: Cell::new(FUEL),
            pending: RefCell::default(),
        }
    }

    /// Does the work, unless the same task is under way.
    fn exclusively<T>(&self, task: Task, work: impl FnOnce() -> T) -> Option<T> {
        if !self.pending.borrow_mut().insert(task) {
            return None;
        }
        let result = work();
        self.pending.borrow_mut().remove(&task);
        Some(result)
    }

    /// Starts on a question of its own, with the full depth of folding; `None` if too many are open.
    fn nested<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depths = (self.arithmetic_depth.take(), self.cast_depth.take());
        let result = deeper(&self.nesting, |depth| (depth < MAX_NESTING).then(work));
        self.arithmetic_depth.set(depths.0);
        self.cast_depth.set(depths.1);
        result
    }

    /// Grants the steps for one more instruction or loop.
    pub fn refuel(&self) {
        self.fuel.set((self.fuel.get() + FUEL_PER_LINE).min(FUEL));
    }

    /// Pays for a step on these expressions; false if they must be left as they are.
    fn spend_on(&self, exprs: &[Expr<'a>]) -> bool {
        let cost = exprs.iter().fold(1u32, |cost, expr| cost.saturating_add(expr.size / 4));
        self.fuel.replace(self.fuel.get().saturating_sub(cost)) > 0
    }

    /// Pays for a step of a proof, which gives up while there is still fuel for building expressions.
    fn spend(&self) -> bool {
        self.fuel.get() > FUEL / 2 && self.spend_on(&[])
    }
}

/// Counts one more level while `work` runs, which is told how many there were before.
fn deeper<T>(counter: &Cell<u32>, work: impl FnOnce(u32) -> T) -> T {
    let depth = counter.replace(counter.get() + 1);
    let result = work(depth);
    counter.set(depth);
    result
}

/// A table that is never borrowed while an entry is computed.
struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn get(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned()
    }

    fn set(&self, key: K, value: V) -> V {
        self.0.borrow_mut().insert(key, value.clone());
        value
    }

    fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| self.set(key, compute()))
    }

    fn remove(&self, key: &K) {
        self.0.borrow_mut().remove(key);
    }
}
