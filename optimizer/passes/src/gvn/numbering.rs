//! Gives equal numbers to values that are the same operation on operands of equal numbers.

use rir_analysis::effects::{call_is, function_is, may_access_memory, may_write};
use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::decompose_once;
use rir_ir::{ApInt, AttrKind, Attrs, CallData, Flags, Function, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Gvn;

/// A lower number was met earlier.
pub type Number = u32;

/// An operation without its flags and attributes. The operands are values, or their numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expression<T> {
    op: Op,
    ty: Type,
    operands: SmallVec<[T; 3]>,
}

impl Expression<Value> {
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        Self { op, ty, operands: SmallVec::from_slice(operands) }
    }

    /// With the first two operands in order, where they may be exchanged.
    pub fn numbered(
        &self,
        commutes: bool,
        mut number: impl FnMut(Value) -> Option<Number>,
    ) -> Option<Expression<Number>> {
        let mut operands = SmallVec::<[Number; 3]>::new();
        for &operand in &self.operands {
            operands.push(number(operand)?);
        }
        let swapped = match self.op {
            Op::ICmp(pred) => Some(Op::ICmp(pred.swapped())),
            Op::FCmp(pred) => Some(Op::FCmp(pred.swapped())),
            Op::Bin(op) => op.is_commutative().then_some(self.op),
            op => commutes.then_some(op),
        };
        let op = swapped.filter(|_| operands[0] > operands[1]).inspect(|_| operands.swap(0, 1));
        Some(Expression { op: op.unwrap_or(self.op), ty: self.ty, operands })
    }
}

#[derive(Default)]
pub struct Numbering {
    values: FxHashMap<Value, Number>,
    expressions: FxHashMap<Expression<Number>, Number>,
    count: Number,
    /// For a phi that has the number of the instructions that it merges: the flags that they may have.
    merging: FxHashMap<Inst, Flags>,
}

impl Numbering {
    /// With room for this many instructions.
    pub fn with_capacity(count: usize) -> Self {
        let (mut values, mut expressions) = (FxHashMap::default(), FxHashMap::default());
        values.reserve(count);
        expressions.reserve(count / 2);
        Self { values, expressions, ..Self::default() }
    }

    pub fn known(&self, value: Value) -> Option<Number> {
        self.values.get(&value).copied()
    }

    /// A value that has not been visited gets a number of its own.
    pub fn of(&mut self, value: Value) -> Number {
        *self.values.entry(value).or_insert_with(|| {
            self.count += 1;
            self.count
        })
    }

    pub fn known_expression(&self, expression: &Expression<Number>) -> Option<Number> {
        self.expressions.get(expression).copied()
    }

    pub fn of_expression(&mut self, expression: &Expression<Value>, commutes: bool) -> Number {
        let key = expression.numbered(commutes, |operand| Some(self.of(operand))).expect("each operand gets a number");
        *self.expressions.entry(key).or_insert_with(|| {
            self.count += 1;
            self.count
        })
    }

    pub fn set_merging(&mut self, phi: Inst, number: Number, flags: Flags) {
        self.values.insert(phi.into(), number);
        self.merging.insert(phi, flags);
    }

    /// Leaves only `flags` on the instructions that a phi stands for.
    pub fn weaken_merged(&mut self, f: &mut Function, phi: Inst, flags: Flags) {
        let mut pending = vec![phi];
        while let Some(inst) = pending.pop() {
            f.set_flags(inst, f.flags(inst) & flags);
            if let Some(allowed) = self.merging.get_mut(&inst).filter(|allowed| !flags.contains(**allowed)) {
                *allowed &= flags;
                pending.extend(f.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            }
        }
    }
}

impl Gvn<'_> {
    pub(super) fn number_inst(&mut self, inst: Inst) -> Number {
        let number = match self.expression(inst) {
            _ if self.numbering.known(inst.into()).is_some() => None,
            Some(expression) => Some(self.numbering.of_expression(&expression, self.commutes(inst))),
            None => self.repeated_call(inst).map(|earlier| self.numbering.of(earlier.into())),
        };
        self.numbering.values.extend(number.map(|number| (Value::Inst(inst), number)));
        self.numbering.of(inst.into())
    }

    pub(super) fn commutes(&self, inst: Inst) -> bool {
        self.f.intrinsic(self.ctx, inst).is_some_and(|intrinsic| intrinsic.is_commutative())
    }

    /// `None` unless the result depends on the operands alone.
    pub(super) fn expression(&self, inst: Inst) -> Option<Expression<Value>> {
        let (ctx, f) = (self.ctx, &*self.f);
        let (op, ty, operands) = (f.op(inst), f.ty(inst), f.operands(inst));
        if let Some((checked, left, right)) = self.query().overflow_result(inst.into(), 0) {
            return Some(Expression::new(Op::Bin(checked.overflow_operation()?.0), ty, &[left, right]));
        }
        match op {
            Op::Gep(_) => Some(self.address_expression(inst).unwrap_or_else(|| Expression::new(op, ty, operands))),
            Op::Call(_) => self.call_expression(inst).filter(|_| !may_access_memory(ctx, f, inst)),
            _ => op.is_computation().then(|| Expression::new(op, ty, operands)),
        }
    }

    /// A `getelementptr` as the bytes that it adds, whatever type it steps over.
    fn address_expression(&self, gep: Inst) -> Option<Expression<Value>> {
        let (ctx, base) = (self.ctx, self.f.operand(gep, 0));
        let parts = decompose_once(ctx, self.f, gep.into())?;
        let constant = |number: &ApInt| Value::Const(ctx.int(ctx.int_type(number.width()), number.clone()));
        let mut operands = smallvec![base, constant(&parts.offset)];
        operands.extend(parts.terms.iter().flat_map(|(index, scale)| [*index, constant(scale)]));
        Some(Expression { op: Op::Gep(Type::VOID), ty: self.f.ty(gep), operands })
    }

    /// A convergent call depends on the threads that reach it, and a coroutine can go on in another thread.
    fn call_expression(&self, call: Inst) -> Option<Expression<Value>> {
        let (ctx, f) = (self.ctx, &*self.f);
        let is_tied = call_is(ctx, f, call, AttrKind::Convergent) || function_is(ctx, f, AttrKind::PresplitCoroutine);
        let data = f.call_data(ctx, call).filter(|_| !is_tied && matches!(f.op(call), Op::Call(_)))?;
        let site = ctx.call_site(CallData { attrs: Attrs::default(), tail: Default::default(), ..data.clone() });
        Some(Expression::new(Op::Call(site), f.ty(call), f.operands(call)))
    }

    /// For a call that only reads: an earlier one with the same arguments that saw the same memory.
    fn repeated_call(&self, call: Inst) -> Option<Inst> {
        let own = self.call_expression(call).filter(|_| self.options.loads && !may_write(self.ctx, self.f, call))?;
        self.undisturbed_since(call, |other| {
            self.f.operands(other) == &own.operands[..] && self.call_expression(other).as_ref() == Some(&own)
        })
    }
}
