//! Placing the phis that a variable with several definitions needs.
//!
//! A query walks back to the definitions, supposes a phi at each join on the way, and then drops
//! those that merge a single value (Braun et al., 2013), all without recursion.

use rir_ir::{Block, Context, Function, Inst, Op, Position, Type, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub struct SsaUpdater {
    ty: Type,
    name: Vec<u8>,
    /// The value at the end of each block that defines one, or that a query has passed through.
    at_end: FxHashMap<Block, Value>,
    /// The phis made so far, in order.
    pub phis: Vec<Inst>,
}

/// A block on the way back from a query.
struct Node {
    block: Block,
    /// Set for a block whose value is known, where the walk ends.
    value: Option<Value>,
    preds: SmallVec<[(usize, Block); 2]>,
    /// The node whose value this one has; itself for a definition or a phi.
    source: usize,
}

impl SsaUpdater {
    /// New phis get this type and name.
    pub fn new(ty: Type, name: impl AsRef<[u8]>) -> Self {
        Self { ty, name: name.as_ref().to_vec(), at_end: FxHashMap::default(), phis: Vec::new() }
    }

    /// Says what the variable is at the end of `block`. All definitions come before any query.
    pub fn define(&mut self, block: Block, value: impl Into<Value>) {
        self.at_end.insert(block, value.into());
    }

    /// The value at the end of `block`, if it is defined there or has been worked out.
    pub fn known(&self, block: Block) -> Option<Value> {
        self.at_end.get(&block).copied()
    }

    /// Makes an operand the variable's value there. A use in a defining block comes before the definition.
    pub fn rewrite_use(&mut self, ctx: &Context, f: &mut Function, slot: Use) {
        let (user, index, block) = (f.user(slot), f.operand_index(slot), f.use_block(slot));
        let value =
            if f.op(user) == Op::Phi { self.value_at_end(ctx, f, block) } else { self.value_at_start(ctx, f, block) };
        f.set_operand(user, index, value);
    }

    /// The value on entry to `block`, before any definition in it. Where none reaches, it is poison.
    pub fn value_at_start(&mut self, ctx: &Context, f: &mut Function, block: Block) -> Value {
        if !self.at_end.contains_key(&block) {
            return self.value_at_end(ctx, f, block);
        }
        let incoming: Vec<_> =
            edges(f, block).into_iter().map(|pred| (self.value_at_end(ctx, f, pred), pred)).collect();
        match incoming.first() {
            None => ctx.poison(self.ty).into(),
            Some(&(first, _)) if incoming.iter().all(|entry| entry.0 == first) => first,
            Some(_) => existing_phi(f, block, &incoming).unwrap_or_else(|| {
                let phi = self.new_phi(ctx, f, block);
                incoming.into_iter().for_each(|(value, from)| f.add_incoming(phi, value, from));
                phi.into()
            }),
        }
    }

    pub fn value_at_end(&mut self, ctx: &Context, f: &mut Function, block: Block) -> Value {
        if let Some(value) = self.known(block) {
            return value;
        }
        let mut nodes = self.walk_back(f, block);
        drop_needless_phis(&mut nodes);
        let mut made = Vec::new();
        for index in 0..nodes.len() {
            if nodes[index].source != index || nodes[index].value.is_some() {
                continue;
            }
            let Node { block, ref preds, .. } = nodes[index];
            let known: Option<Vec<_>> =
                preds.iter().map(|&(pred, from)| Some((nodes[nodes[pred].source].value?, from))).collect();
            nodes[index].value = Some(if preds.iter().all(|&(pred, _)| nodes[pred].source == index) {
                ctx.poison(self.ty).into()
            } else if let Some(phi) = known.and_then(|incoming| existing_phi(f, block, &incoming)) {
                phi
            } else {
                let phi = self.new_phi(ctx, f, block);
                made.push((index, phi));
                phi.into()
            });
        }
        let value_of = |index: usize| nodes[nodes[index].source].value.expect("every source has a value");
        for (index, phi) in made {
            nodes[index].preds.iter().for_each(|&(pred, from)| f.add_incoming(phi, value_of(pred), from));
        }
        self.at_end.extend(nodes.iter().enumerate().map(|(index, node)| (node.block, value_of(index))));
        value_of(0)
    }

    fn walk_back(&self, f: &Function, start: Block) -> Vec<Node> {
        let mut nodes = vec![Node { block: start, value: None, preds: SmallVec::new(), source: 0 }];
        let mut of_block = FxHashMap::from_iter([(start, 0)]);
        let mut of_value = FxHashMap::default();
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            for pred in if node.value.is_none() { edges(f, node.block) } else { SmallVec::new() } {
                let index = *of_block.entry(pred).or_insert_with(|| {
                    let (index, value) = (nodes.len(), self.known(pred));
                    let source = value.map_or(index, |value| *of_value.entry(value).or_insert(index));
                    nodes.push(Node { block: pred, value, preds: SmallVec::new(), source });
                    index
                });
                nodes[next].preds.push((index, pred));
            }
            next += 1;
        }
        nodes
    }

    fn new_phi(&mut self, ctx: &Context, f: &mut Function, block: Block) -> Inst {
        let phi = f.insert(Position::Start(block), Op::Phi, self.ty, &[]);
        f.set_name(ctx, phi, &self.name);
        self.phis.push(phi);
        phi
    }
}

/// The source of each edge into `block`, in the order of the phis that it has.
fn edges(f: &Function, block: Block) -> SmallVec<[Block; 4]> {
    f.phis(block).next().map_or_else(|| f.predecessors(block).collect(), |phi| f.phi_blocks(phi).into())
}

fn existing_phi(f: &Function, block: Block, incoming: &[(Value, Block)]) -> Option<Value> {
    const MAX_TRIED: usize = 80;
    let brings = |phi: Inst, index: usize, (value, from): (Value, Block)| {
        let in_place = f.phi_blocks(phi).get(index) == Some(&from);
        if in_place { f.operand(phi, index) == value } else { f.incoming_value(phi, from) == Some(value) }
    };
    let is_equal = |&phi: &Inst| incoming.iter().enumerate().all(|(index, &entry)| brings(phi, index, entry));
    f.phis(block).take(MAX_TRIED).find(is_equal).map(Value::Inst)
}

/// Leaves each `source` pointing straight at a definition or at a phi that is needed.
fn drop_needless_phis(nodes: &mut [Node]) {
    // Who must be looked at again when a node turns out to be another.
    let mut users = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.preds.iter().for_each(|&(pred, _)| users[pred].push(index));
    }
    let mut pending: Vec<usize> = (0..nodes.len()).collect();
    while let Some(index) = pending.pop() {
        if nodes[index].source != index {
            continue;
        }
        let Some(only) = only_source(nodes, index) else { continue };
        nodes[index].source = only;
        // Only a phi that uses both can become needless, and that is in the shorter list too.
        let mut moved = std::mem::take(&mut users[index]);
        if moved.len() > users[only].len() {
            std::mem::swap(&mut moved, &mut users[only]);
        }
        pending.extend(moved.iter().chain([&only]));
        users[only].append(&mut moved);
    }
    for index in 0..nodes.len() {
        nodes[index].source = root(nodes, index);
    }
}

fn only_source(nodes: &mut [Node], index: usize) -> Option<usize> {
    let mut only = None;
    for position in 0..nodes[index].preds.len() {
        let source = root(nodes, nodes[index].preds[position].0);
        if source != index && *only.get_or_insert(source) != source {
            return None;
        }
    }
    only
}

fn root(nodes: &mut [Node], mut index: usize) -> usize {
    while nodes[index].source != index {
        nodes[index].source = nodes[nodes[index].source].source;
        index = nodes[index].source;
    }
    index
}
