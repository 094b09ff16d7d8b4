//! The two work lists: blocks that have become reachable, and instructions whose operands have changed.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rir_analysis::effects::function_is;
use rir_ir::{ApInt, AttrKind, Block, ConstData, Context, Function, Inst, Linkage, Op, Type, Value};
use rir_tool::{Cancel, Cancelled};
use rir_transform::terminators::{branch_targets, case_target};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::lattice::Lattice;
use super::predicates::Predicates;

/// A phi with more operands is overdefined.
const MAX_PHI_OPERANDS: usize = 64;
/// How often the range of a recursive call may grow.
const MAX_CALL_STEPS: u32 = 10;
/// How often any other range may grow, which keeps long chains near-linear.
const MAX_STEPS: u32 = 100;

#[derive(Clone, Default)]
pub struct Cell {
    pub state: Lattice,
    /// How often its range has grown.
    steps: u32,
}

/// One cell for each field of a struct, or one for any other value.
type Cells = SmallVec<[Cell; 1]>;

#[derive(Default)]
pub struct Solution {
    /// Those of one instruction follow each other.
    cells: Vec<Cell>,
    places: SecondaryMap<Inst, Range<u32>>,
    args: Vec<Lattice>,
    pub returned: Cells,
    pub reached: EntitySet<Block>,
    pub edges: FxHashSet<(Block, Block)>,
}

impl Solution {
    /// Of a field of a struct; any other value has only field 0.
    pub fn field(&self, ctx: &Context, value: Value, field: usize) -> Lattice {
        match value {
            Value::Inst(inst) => self.cells(inst).get(field).map(|cell| cell.state.clone()).unwrap_or_default(),
            Value::Arg(index) => self.args[index as usize].clone(),
            Value::Const(whole) if ctx.as_struct(ctx.const_type(whole)).is_some() => {
                ctx.member(whole, field as u64).map_or(Lattice::Overdefined, |it| Lattice::of_constant(ctx, it))
            }
            Value::Const(constant) => Lattice::of_constant(ctx, constant),
            Value::Block(_) => Lattice::Overdefined,
        }
    }

    /// For an instruction that is made after solving.
    pub fn set(&mut self, inst: Inst, state: Lattice) {
        self.add_cells(inst, 1)[0].state = state;
    }

    fn add_cells(&mut self, inst: Inst, count: usize) -> &mut [Cell] {
        let start = self.cells.len();
        self.cells.resize_with(start + count, Cell::default);
        self.places[inst] = start as u32..self.cells.len() as u32;
        &mut self.cells[start..]
    }

    fn cells(&self, inst: Inst) -> &[Cell] {
        &self.cells[self.places[inst].start as usize..self.places[inst].end as usize]
    }

    fn cell_mut(&mut self, inst: Inst, field: usize) -> &mut Cell {
        &mut self.cells[self.places[inst].start as usize + field]
    }
}

pub fn field_count(ctx: &Context, ty: Type) -> usize {
    ctx.as_struct(ty).map_or(usize::from(ty != Type::VOID), |it| it.fields.len())
}

/// Whether every call of the function runs this very body.
pub fn is_exact(ctx: &Context, f: &Function) -> bool {
    let linkage = ctx.global(f.global).linkage;
    (linkage == Linkage::External || linkage.is_local()) && !function_is(ctx, f, AttrKind::Naked)
}

pub struct Solver<'a> {
    pub ctx: &'a Context,
    pub f: &'a Function,
    pub predicates: &'a Predicates,
    pub solution: Solution,
    new_blocks: Vec<Block>,
    visited: EntitySet<Block>,
    /// The blocks visited since values were last given up on.
    unsettled: Vec<Block>,
    stale: Vec<Inst>,
    is_stale: SecondaryMap<Inst, bool>,
    /// The place of the first visit of a block, which will see all that follows anyway.
    cursor: Option<Inst>,
    /// Those that read an instruction's state without having it as an operand.
    readers: FxHashMap<Inst, Vec<Inst>>,
    recursive_calls: Vec<Inst>,
}

impl<'a> Solver<'a> {
    pub fn solve(
        ctx: &'a Context,
        f: &'a Function,
        predicates: &'a Predicates,
        cancel: &Cancel,
    ) -> Result<Solution, Cancelled> {
        let mut solver = Self {
            ctx,
            f,
            predicates,
            solution: Solution::default(),
            new_blocks: vec![f.entry()],
            visited: EntitySet::new(),
            unsettled: Vec::new(),
            stale: Vec::new(),
            is_stale: SecondaryMap::new(),
            cursor: None,
            readers: FxHashMap::default(),
            recursive_calls: Vec::new(),
        };
        solver.solution.reached.insert(f.entry());
        solver.solution.args = f.args().map(|arg| solver.declared(arg)).collect();
        solver.solution.returned.resize(field_count(ctx, f.return_type(ctx)), Cell::default());
        solver.solution.places.resize(f.inst_capacity());
        for inst in f.all_insts() {
            solver.solution.add_cells(inst, field_count(ctx, f.ty(inst)));
            for read in solver.hidden_operands(inst).into_iter().filter_map(Value::as_inst) {
                solver.readers.entry(read).or_default().push(inst);
            }
            if solver.is_recursive_call(inst) {
                solver.recursive_calls.push(inst);
            }
        }
        while !solver.new_blocks.is_empty() || !solver.stale.is_empty() {
            solver.propagate(cancel)?;
            solver.give_up_on_unknown();
        }
        Ok(solver.solution)
    }

    pub fn state(&self, value: Value) -> Lattice {
        self.solution.field(self.ctx, value, 0)
    }

    pub fn is_recursive_call(&self, inst: Inst) -> bool {
        self.f.called_function(self.ctx, inst) == Some(self.f.global) && is_exact(self.ctx, self.f)
    }

    fn propagate(&mut self, cancel: &Cancel) -> Result<(), Cancelled> {
        while !self.new_blocks.is_empty() || !self.stale.is_empty() {
            while let Some(inst) = self.stale.pop() {
                cancel.check()?;
                self.is_stale[inst] = false;
                self.visit(inst);
            }
            while let Some(block) = self.new_blocks.pop() {
                self.visited.insert(block);
                self.unsettled.push(block);
                for inst in self.f.insts(block) {
                    self.cursor = Some(inst);
                    self.visit(inst);
                }
                self.cursor = None;
            }
        }
        Ok(())
    }

    /// What is still unknown waits for an undef operand, so its result may be anything. But an unknown load is of
    /// undef or is undefined, and an unknown recursive call never returns.
    fn give_up_on_unknown(&mut self) {
        let f = self.f;
        for inst in std::mem::take(&mut self.unsettled).into_iter().flat_map(|block| f.insts(block)) {
            let is_struct = self.ctx.as_struct(f.ty(inst)).is_some();
            let may_stay = match f.op(inst) {
                Op::Load(_) => true,
                Op::InsertValue(_) | Op::ExtractValue(_) => is_struct,
                _ => self.is_recursive_call(inst),
            };
            for field in 0..self.solution.cells(inst).len() {
                if !may_stay && self.solution.cells(inst)[field].state == Lattice::Unknown {
                    self.raise(inst, field, &Lattice::Overdefined, MAX_STEPS);
                }
            }
        }
    }

    fn mark_stale(&mut self, inst: Inst) {
        let (f, block) = (self.f, self.f.block_of(inst));
        let is_ahead = self.cursor.is_some_and(|at| f.block_of(at) == block && f.comes_before(at, inst));
        if self.visited.contains(block) && !is_ahead && !std::mem::replace(&mut self.is_stale[inst], true) {
            self.stale.push(inst);
        }
    }

    fn raise(&mut self, inst: Inst, field: usize, state: &Lattice, max_steps: u32) {
        if self.solution.cell_mut(inst, field).raise(self.ctx, state, max_steps) {
            let readers = self.readers.get(&inst).cloned().unwrap_or_default();
            self.f.users(inst).chain(readers).for_each(|user| self.mark_stale(user));
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (ctx, f) = (self.ctx, self.f);
        for field in 0..self.solution.cells(inst).len() {
            if self.solution.cells(inst)[field].state == Lattice::Overdefined {
                continue;
            }
            if f.op(inst) == Op::Phi {
                self.visit_phi(inst, field);
            } else if self.is_recursive_call(inst) {
                self.raise(inst, field, &self.solution.returned[field].state.clone(), MAX_CALL_STEPS);
            } else {
                self.raise(inst, field, &self.transfer(inst, field), MAX_STEPS);
            }
        }
        if let (Op::Ret, &[value]) = (f.op(inst), f.operands(inst)) {
            for field in 0..self.solution.returned.len() {
                let state = self.solution.field(ctx, value, field);
                if self.solution.returned[field].raise(ctx, &state, MAX_STEPS) {
                    self.recursive_calls.clone().into_iter().for_each(|call| self.mark_stale(call));
                }
            }
        } else if f.op(inst).is_terminator() {
            self.feasible_targets(inst).into_iter().for_each(|to| self.take_edge(f.block_of(inst), to));
        }
    }

    /// The range of a phi may grow once for each of its edges and once more, so that a loop is not counted through.
    fn visit_phi(&mut self, phi: Inst, field: usize) {
        let (ctx, f) = (self.ctx, self.f);
        if f.operands(phi).len() > MAX_PHI_OPERANDS {
            return self.raise(phi, field, &Lattice::Overdefined, MAX_STEPS);
        }
        let (mut state, mut edges) = (self.solution.cells(phi)[field].state.clone(), 0);
        for (value, _) in f.incoming(phi).filter(|&(_, from)| self.solution.edges.contains(&(from, f.block_of(phi)))) {
            state = state.join(ctx, &self.solution.field(ctx, value, field));
            edges += 1;
        }
        self.raise(phi, field, &state, edges + 1);
        let cell = self.solution.cell_mut(phi, field);
        cell.steps = cell.steps.max(edges);
    }

    fn take_edge(&mut self, from: Block, to: Block) {
        if !self.solution.edges.insert((from, to)) {
            return;
        }
        if self.solution.reached.insert(to) {
            self.new_blocks.push(to);
        } else {
            self.f.phis(to).for_each(|phi| self.mark_stale(phi));
        }
    }

    /// To branch on undef or poison is undefined, so such a branch goes nowhere.
    fn feasible_targets(&self, end: Inst) -> Vec<Block> {
        let (ctx, f) = (self.ctx, self.f);
        let all = || f.successors(f.block_of(end)).collect();
        if !matches!(f.op(end), Op::CondBr | Op::Switch | Op::IndirectBr) {
            return all();
        }
        let state = self.state(f.operand(end, 0));
        let constant = state.constant(ctx, f.type_of(ctx, f.operand(end, 0)));
        match (f.op(end), constant.map(|it| (it, ctx.const_data(it))), &state) {
            (Op::Switch, ..) if f.switch_cases(end).len() == 0 => all(),
            _ if state.is_open() => Vec::new(),
            (Op::CondBr, Some((_, ConstData::Int(truth))), _) => {
                vec![branch_targets(f, end)[usize::from(truth.is_zero())]]
            }
            (Op::Switch, Some((value, ConstData::Int(_))), _) => vec![case_target(f, end, value)],
            (Op::Switch, _, Lattice::Range { range, or_undef: false }) => {
                let cases = f.switch_cases(end).filter(|case| ctx.as_int(case.0).is_some_and(|it| range.contains(it)));
                let mut targets: Vec<Block> = cases.map(|(_, to)| to).collect();
                if (range.upper() - range.lower()).ugt(&ApInt::new(range.width(), targets.len() as u64)) {
                    targets.insert(0, f.switch_default(end));
                }
                targets
            }
            (Op::IndirectBr, Some((_, &ConstData::BlockAddress(owner, target))), _) if owner == f.global => {
                f.successors(f.block_of(end)).find(|&to| to == target).into_iter().collect()
            }
            _ => all(),
        }
    }
}

impl Cell {
    /// Tells whether that changed it.
    fn raise(&mut self, ctx: &Context, state: &Lattice, max_steps: u32) -> bool {
        let joined = self.state.join(ctx, state);
        if joined == self.state {
            return false;
        }
        match (self.state.as_range(), joined.as_range()) {
            (Some(old), Some(new)) => self.steps += u32::from(old != new),
            _ => self.steps = 0,
        }
        self.state = if self.steps > max_steps { Lattice::Overdefined } else { joined };
        true
    }
}
