//! The order in which the blocks of a function are run.
//!
//! Blocks that can reach each other form a cycle. One of them is its cut: without the edges into the cut, the rest can
//! be put in order again, with further cycles inside. Any block of a cycle can be its cut. So irreducible loops need no
//! special case, and a loop can be cut where its rotated counterpart has its header.

use rir_ir::{Block, Function, Inst, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::semantics::{Result, unsupported};

const MAX_DEPTH: usize = 32;

pub type CycleId = usize;

#[derive(Clone, Copy)]
pub enum Item {
    Block(Block),
    Cycle(CycleId),
}

pub struct Cycle {
    /// Where it is first entered.
    pub header: Block,
    pub cut: Block,
    pub blocks: Vec<Block>,
    members: FxHashSet<Block>,
    /// Starts with the cut.
    pub body: Vec<Item>,
    pub parent: Option<CycleId>,
    /// Its values that are in use on entry to the cut, other than the cut's phis.
    pub live: Vec<Inst>,
}

impl Cycle {
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    pub fn insts<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|&block| f.insts(block))
    }
}

#[derive(Default)]
pub struct Schedule {
    pub items: Vec<Item>,
    /// Each before those inside it.
    pub cycles: Vec<Cycle>,
    innermost: FxHashMap<Block, CycleId>,
    carried: FxHashSet<Inst>,
}

impl Schedule {
    /// `cuts` names, by its header, the cut of each cycle that is not to be cut there.
    pub fn new(f: &Function, cuts: &FxHashMap<Block, Block>) -> Result<Self> {
        let mut schedule = Self::default();
        schedule.items = schedule.order(f, f.entry(), None, cuts, 0)?;
        for id in 0..schedule.cycles.len() {
            let cycle = &schedule.cycles[id];
            let leaves = |&inst: &Inst| f.uses(inst).any(|slot| !cycle.contains(f.use_block(slot)));
            let live = live_at_cut(f, cycle);
            schedule.carried.extend(cycle.insts(f).filter(leaves).chain(live.iter().copied()));
            schedule.cycles[id].live = live;
        }
        Ok(schedule)
    }

    /// Whether paths that meet may have this value from different iterations.
    pub fn is_carried(&self, inst: Inst) -> bool {
        self.carried.contains(&inst)
    }

    /// The cycles around a block, the innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = CycleId> {
        std::iter::successors(self.innermost.get(&block).copied(), |&id| self.cycles[id].parent)
    }

    fn order(
        &mut self,
        f: &Function,
        start: Block,
        within: Option<CycleId>,
        cuts: &FxHashMap<Block, Block>,
        depth: usize,
    ) -> Result<Vec<Item>> {
        if depth > MAX_DEPTH {
            return unsupported(format!("loops nested more than {MAX_DEPTH} deep"));
        }
        let groups =
            components(f, start, |block| block != start && within.is_none_or(|id| self.cycles[id].contains(block)));
        let mut items = Vec::new();
        for blocks in groups {
            let header = blocks[0];
            if blocks.len() == 1 && (header == start || f.successors(header).all(|next| next != header)) {
                items.push(Item::Block(header));
                continue;
            }
            let (id, cut) =
                (self.cycles.len(), cuts.get(&header).copied().filter(|cut| blocks.contains(cut)).unwrap_or(header));
            self.innermost.extend(blocks.iter().map(|&block| (block, id)));
            let members = blocks.iter().copied().collect();
            self.cycles.push(Cycle {
                header,
                cut,
                blocks,
                members,
                body: Vec::new(),
                parent: within,
                live: Vec::new(),
            });
            self.cycles[id].body = self.order(f, cut, Some(id), cuts, depth + 1)?;
            items.push(Item::Cycle(id));
        }
        Ok(items)
    }
}

/// The strongly connected components of what can be reached from `start` through blocks that `may_enter` accepts, in
/// topological order. Each starts with the block that a depth-first walk comes to first (Kosaraju's algorithm).
fn components(f: &Function, start: Block, may_enter: impl Fn(Block) -> bool) -> Vec<Vec<Block>> {
    let (mut seen, mut finished) = (FxHashSet::from_iter([start]), Vec::new());
    let mut stack = vec![(start, f.successors(start).rev())];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.find(|&next| may_enter(next) && seen.insert(next)) {
            Some(next) => stack.push((next, f.successors(next).rev())),
            None => {
                finished.push(*block);
                stack.pop();
            }
        }
    }
    let mut groups = Vec::new();
    for &first in finished.iter().rev() {
        let mut group = Vec::from_iter(seen.take(&first));
        let mut next = usize::from(first == start);
        while let Some(&block) = group.get(next) {
            group.extend(f.predecessors(block).filter_map(|before| seen.take(&before)));
            next += 1;
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}

/// The values of a cycle that can be used after its cut without being computed again.
fn live_at_cut(f: &Function, cycle: &Cycle) -> Vec<Inst> {
    let is_only_entry =
        |&block: &Block| block == cycle.cut || f.predecessors(block).all(|before| cycle.contains(before));
    if cycle.blocks.iter().all(is_only_entry) {
        return Vec::new();
    }
    let mut live = Vec::new();
    for &home in cycle.blocks.iter().filter(|&&block| block != cycle.cut) {
        let (mut reached, mut work) = (FxHashSet::from_iter([cycle.cut]), vec![cycle.cut]);
        while let Some(block) = work.pop() {
            work.extend(f.successors(block).filter(|&next| next != home && reached.insert(next)));
        }
        live.extend(
            f.insts(home).filter(|&inst| f.uses(Value::Inst(inst)).any(|slot| reached.contains(&f.use_block(slot)))),
        );
    }
    live
}
