//! Phi translation: what an address that a block computes would be at the end of one of its predecessors.

use rir_analysis::pattern::Matcher;
use rir_ir::{BinOp, Block, Flags, Inst, Op, Position, Value};
use smallvec::SmallVec;

use super::Gvn;

/// How many operations deep an address is followed.
const MAX_DEPTH: u32 = 5;
/// How many users of an operand are searched for an instruction that computes the address already.
const MAX_USERS: usize = 64;

type Operands = SmallVec<[Value; 4]>;

impl Gvn<'_> {
    /// Whether the value is there before `block` starts, and so the same in all its predecessors.
    pub(super) fn is_from_above(&self, value: Value, block: Block) -> bool {
        value.as_inst().is_none_or(|inst| self.dom.strictly_dominates(self.f.block_of(inst), block))
    }

    fn is_address_arithmetic(&self, inst: Inst) -> bool {
        match self.f.op(inst) {
            Op::Bin(BinOp::Add) => self.f.operand(inst, 1).is_const(),
            op => matches!(op, Op::Gep(_) | Op::Cast(_)),
        }
    }

    /// Whether [`Self::translate`] could fail only for want of an instruction.
    pub(super) fn is_translatable(&self, value: Value, block: Block) -> bool {
        let inst = value.as_inst().filter(|&inst| self.f.block_of(inst) == block);
        inst.is_none_or(|inst| self.f.op(inst) == Op::Phi || self.is_address_arithmetic(inst))
    }

    /// A value that says which address it is. That need not have been computed on the way through `pred`.
    pub(super) fn translate(&self, value: Value, block: Block, pred: Block) -> Option<Value> {
        self.translate_within(value, block, pred, MAX_DEPTH)
    }

    fn translate_within(&self, value: Value, block: Block, pred: Block, depth: u32) -> Option<Value> {
        let Some(inst) = value.as_inst().filter(|_| !self.is_from_above(value, block)) else { return Some(value) };
        if self.f.op(inst) == Op::Phi {
            return self.f.incoming_value(inst, pred).filter(|_| self.f.block_of(inst) == block);
        }
        let depth = depth.checked_sub(1).filter(|_| self.is_address_arithmetic(inst))?;
        let mut operands = Operands::from_slice(self.f.operands(inst));
        for operand in &mut operands {
            *operand = self.translate_within(*operand, block, pred, depth)?;
        }
        if operands[..] == *self.f.operands(inst) { Some(value) } else { self.existing(inst, operands, pred) }
    }

    /// What `model` gives for other operands, if that is at hand in `block`.
    fn existing(&self, model: Inst, mut operands: Operands, block: Block) -> Option<Value> {
        let (f, q, op) = (&*self.f, self.query(), self.f.op(model));
        // `(x + a) + b` is looked for as `x + (a + b)`.
        if op == Op::Bin(BinOp::Add)
            && let Some((inner, first)) = q.as_binary(operands[0], BinOp::Add).filter(|(_, first)| first.is_const())
        {
            (operands[0], operands[1]) = (inner, q.simplify_bin(BinOp::Add, Flags::empty(), first, operands[1])?);
        }
        let is_alike = |&other: &Inst| {
            (f.op(other), f.ty(other), f.operands(other)) == (op, f.ty(model), &operands[..])
                && self.dom.dominates(f.block_of(other), block)
        };
        let search = || f.users(*operands.iter().find(|operand| !operand.is_const())?).take(MAX_USERS).find(is_alike);
        q.simplify(op, f.flags(model), f.ty(model), &operands).or_else(|| search().map(Value::Inst))
    }

    /// [`Self::translate`], with what is lacking computed at the end of `pred` and listed in `made`.
    pub(super) fn materialize_address(
        &mut self,
        value: Value,
        block: Block,
        pred: Block,
        made: &mut Vec<Inst>,
    ) -> Option<Value> {
        self.materialize_within(value, (block, pred), made, MAX_DEPTH)
    }

    fn materialize_within(
        &mut self,
        value: Value,
        edge: (Block, Block),
        made: &mut Vec<Inst>,
        depth: u32,
    ) -> Option<Value> {
        let ((block, pred), end) = (edge, self.f.terminator(edge.1));
        let flags = |value: Value| value.as_inst().map_or(Flags::empty(), |inst| self.f.flags(inst));
        let is_phi = self.query().op(value) == Some(Op::Phi);
        let is_usable = |&found: &Value| {
            self.dom.value_dominates(self.f, found, end) && (is_phi || flags(value).contains(flags(found)))
        };
        if let Some(found) = self.translate(value, block, pred).filter(is_usable) {
            return Some(found);
        }
        let (model, depth) = (
            value.as_inst().filter(|&inst| matches!(self.f.op(inst), Op::Gep(_) | Op::Cast(_)))?,
            depth.checked_sub(1)?,
        );
        let operands = Operands::from(self.f.operands(model)).into_iter();
        let operands: Operands =
            operands.map(|it| self.materialize_within(it, edge, made, depth)).collect::<Option<_>>()?;
        let copy = self.f.clone_inst(model);
        self.f.set_operands(copy, &operands);
        self.f.place(copy, Position::Before(end));
        self.f.name_after(self.ctx, copy, model, ".phi.trans.insert");
        made.push(copy);
        Some(copy.into())
    }
}
