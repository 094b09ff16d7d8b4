//! The place from which values are asked about, and the limit on how far an answer looks.

use rir_ir::{BinOp, Block, Context, DomTree, Function, Inst, Op, Value};

use crate::BitsMemo;
use crate::pattern::{Matcher, other};
use crate::rule_log::RuleLog;

/// How many operations deep a question follows operands.
const MAX_DEPTH: u8 = 6;

/// Answers questions about values. It is made anew for each question, as the function may change in between.
///
/// An answer holds whenever the value is not poison. For a vector it holds for every lane.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub ctx: &'a Context,
    pub f: &'a Function,
    pub dom: Option<&'a DomTree>,
    /// Answers need hold only just before this instruction.
    pub place: Option<Inst>,
    /// Where the folds of [`crate::simplify`] say that they have applied.
    pub rule_log: Option<&'a RuleLog>,
    pub(super) memo: Option<&'a BitsMemo>,
    pub(super) uses_branches: bool,
    /// A condition that is taken to have this value: that of a select, within one of its arms.
    pub(super) given: Option<(Value, bool)>,
    /// Whether all uses of a value that may be undef are taken to see the same.
    pub(super) ties_undef: bool,
    pub(super) depth: u8,
}

impl<'a> Matcher<'a> for Query<'a> {
    fn context(&self) -> &'a Context {
        self.ctx
    }

    fn function(&self) -> &Function {
        self.f
    }
}

/// A phi that starts at `start`, and then becomes `phi op step` or `step op phi`.
pub(super) struct Recurrence {
    pub op: BinOp,
    pub next: Value,
    pub start: Value,
    pub start_block: Block,
    pub step: Value,
    pub phi_is_left: bool,
}

impl<'a> Query<'a> {
    pub fn new(ctx: &'a Context, f: &'a Function) -> Self {
        Self {
            ctx,
            f,
            dom: None,
            place: None,
            rule_log: None,
            memo: None,
            uses_branches: false,
            given: None,
            ties_undef: false,
            depth: 0,
        }
    }

    pub fn with_dom(self, dom: &'a DomTree) -> Self {
        Self { dom: Some(dom), ..self }
    }

    pub fn logging(self, rule_log: Option<&'a RuleLog>) -> Self {
        Self { rule_log, ..self }
    }

    /// Makes repeated questions cheap. The memo must not be used for another function.
    pub fn remembering(self, memo: &'a BitsMemo) -> Self {
        Self { memo: Some(memo), ..self }
    }

    /// Lets answers rely on what is certain when `inst` is reached.
    pub fn at(self, inst: Inst) -> Self {
        Self { place: Some(inst).filter(|&inst| self.f.is_placed(inst)), ..self }
    }

    /// Lets answers rely on the conditions of all dominating branches, which needs the dominator tree.
    pub fn with_branches(self) -> Self {
        Self { uses_branches: true, ..self }
    }

    /// Lets answers rely on a scalar condition having this value.
    pub fn given(self, condition: Value, truth: bool) -> Self {
        Self { given: Some((condition, truth)), ..self }
    }

    /// Lets answers hold only for the runs in which all uses of an undef see the same value. That is enough to
    /// replace an instruction by a constant, which one such run gives, but not to keep or flag what uses the undef.
    pub fn tying_undef(self) -> Self {
        Self { ties_undef: true, ..self }
    }

    /// The query for operands; `None` at the limit.
    pub(super) fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }

    /// The query for an incoming value of a phi, which sees one operation more, so that webs of phis
    /// stay cheap. What holds here need not hold in an earlier iteration.
    pub(super) fn on_edge(self, from: Block) -> Self {
        Self { place: self.f.last_inst(from), given: None, depth: self.depth.max(MAX_DEPTH - 1), ..self }
    }

    /// The incoming values of a phi but the phi itself; `None` if they are too many to ask about.
    pub(super) fn inputs(self, phi: Inst) -> Option<impl Iterator<Item = (Value, Block)> + 'a> {
        let incoming = self.f.incoming(phi);
        (1..=64).contains(&incoming.len()).then(|| incoming.filter(move |&(value, _)| value != phi.into()))
    }

    pub(super) fn recurrence(self, phi: Inst) -> Option<Recurrence> {
        let (&[first, second], blocks) = (self.f.operands(phi), self.f.phi_blocks(phi)) else { return None };
        [(first, second, blocks[1]), (second, first, blocks[0])].into_iter().find_map(|(next, start, start_block)| {
            let (op, left, right) = self.as_any_binary(next)?;
            let step = other((left, right), phi.into())?;
            Some(Recurrence { op, next, start, start_block, step, phi_is_left: left == phi.into() })
        })
    }

    /// The condition that is known on the edge between two blocks, with its value there.
    pub(super) fn edge_condition(self, from: Block, to: Block) -> Option<(Value, bool)> {
        let (Op::CondBr, &[condition, yes, no]) = self.parts(self.f.last_inst(from)?.into())? else { return None };
        (yes != no).then_some((condition, yes == to.into()))
    }
}
