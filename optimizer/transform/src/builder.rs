//! Making instructions: typed helpers that work out the result's type, and fold constants.

use std::cmp::Ordering;

use rir_ir::{
    Access, Align, BinOp, Block, CallData, CastOp, Const, Context, Flags, FloatPred, Function, Global, Inst, IntPred,
    Intrinsic, Lanes, Md, MdKind, Op, Position, Type, Value,
};
use smallvec::SmallVec;

/// Inserts instructions, in order, at one place.
///
/// The helpers that return a [`Value`] return a constant, and insert nothing, if all operands are
/// constants that fold. `builder.name("sum").flags(Flags::NSW).add(a, b)` gives `%sum = add nsw`.
pub struct Builder<'a> {
    pub ctx: &'a Context,
    pub f: &'a mut Function,
    pub at: Position,
    /// The `!dbg` of what is made.
    pub location: Option<Md>,
    /// All that has been inserted, in order.
    pub created: SmallVec<[Inst; 4]>,
    name: SmallVec<[u8; 24]>,
    flags: Flags,
}

macro_rules! binary_helpers {
    ($($name:ident $op:ident)*) => {$(
        pub fn $name(&mut self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
            self.binary(BinOp::$op, left, right)
        }
    )*};
}

impl<'a> Builder<'a> {
    pub fn new(ctx: &'a Context, f: &'a mut Function, at: Position) -> Self {
        Self { ctx, f, at, location: None, created: SmallVec::new(), name: SmallVec::new(), flags: Flags::empty() }
    }

    /// Inserts before `inst`, with its debug location.
    pub fn before(ctx: &'a Context, f: &'a mut Function, inst: Inst) -> Self {
        Self::new(ctx, f, Position::Before(inst)).located_as(inst)
    }

    pub fn at_end(ctx: &'a Context, f: &'a mut Function, block: Block) -> Self {
        Self::new(ctx, f, Position::End(block))
    }

    pub fn located_as(mut self, model: Inst) -> Self {
        self.location = self.f.metadata(model).get(MdKind::DBG);
        self
    }

    /// Names the next result.
    pub fn name(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        self.name = SmallVec::from_slice(name.as_ref());
        self
    }

    /// Names the next result as `model`, with a suffix.
    pub fn name_after(&mut self, model: impl Into<Value>, suffix: &str) -> &mut Self {
        self.name([self.ctx.bytes(self.f.name(model)), suffix.as_bytes()].concat())
    }

    /// Gives the next result those of `flags` that it can carry.
    pub fn flags(&mut self, flags: Flags) -> &mut Self {
        self.flags = flags;
        self
    }

    pub fn type_of(&self, value: impl Into<Value>) -> Type {
        self.f.type_of(self.ctx, value)
    }

    /// Inserts an instruction as it is, without folding.
    pub fn insert(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.f.insert(self.at, op, ty, operands);
        if let Position::After(_) | Position::Start(_) = self.at {
            self.at = Position::After(inst);
        }
        if !matches!(op, Op::Select | Op::Phi | Op::Call(_)) || self.ctx.takes_fast_math(ty) {
            self.f.set_flags(inst, self.flags);
        }
        if !self.name.is_empty() {
            self.f.set_name(self.ctx, inst, &self.name);
        }
        self.f.set_metadata(inst, MdKind::DBG, self.location);
        self.created.push(inst);
        self.finish(inst)
    }

    /// Any operation: folded if it can be, or else inserted.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let constants: Option<SmallVec<[Const; 4]>> = operands.iter().map(|operand| operand.as_const()).collect();
        match constants.and_then(|constants| rir_ir::fold::constant(self.ctx, op, self.flags, ty, &constants)) {
            Some(folded) => self.finish(folded.into()),
            None => self.insert(op, ty, operands).into(),
        }
    }

    /// The name and the flags are for one result only, even one that needed no instruction.
    fn finish<T>(&mut self, result: T) -> T {
        self.name.clear();
        self.flags = Flags::empty();
        result
    }

    pub fn binary(&mut self, op: BinOp, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        let left = left.into();
        self.operation(Op::Bin(op), self.type_of(left), &[left, right.into()])
    }

    binary_helpers!(add Add sub Sub mul Mul shl Shl lshr LShr ashr AShr and And or Or xor Xor);

    pub fn not(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.xor(value, self.ctx.all_ones(self.type_of(value)))
    }

    pub fn neg(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.sub(self.ctx.zero(self.type_of(value)), value)
    }

    pub fn fneg(&mut self, value: Value) -> Value {
        self.operation(Op::FNeg, self.type_of(value), &[value])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.insert(Op::Freeze, self.type_of(value), &[value]).into()
    }

    /// `value` itself if it has the type already.
    pub fn cast(&mut self, op: CastOp, value: impl Into<Value>, ty: Type) -> Value {
        let value = value.into();
        if self.type_of(value) == ty { self.finish(value) } else { self.operation(Op::Cast(op), ty, &[value]) }
    }

    /// Truncates or extends an integer, as the widths require.
    pub fn resize(&mut self, value: impl Into<Value>, ty: Type, signed: bool) -> Value {
        let value = value.into();
        let op = match self.ctx.scalar_bits(ty).cmp(&self.ctx.scalar_bits(self.type_of(value))) {
            Ordering::Less => CastOp::Trunc,
            _ if signed => CastOp::SExt,
            _ => CastOp::ZExt,
        };
        self.cast(op, value, ty)
    }

    fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.operation(op, self.ctx.with_scalar(self.type_of(left), Type::I1), &[left, right])
    }

    pub fn icmp(&mut self, pred: IntPred, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compare(Op::ICmp(pred), left.into(), right.into())
    }

    pub fn fcmp(&mut self, pred: FloatPred, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        self.compare(Op::FCmp(pred), left.into(), right.into())
    }

    pub fn select(&mut self, condition: Value, if_true: impl Into<Value>, if_false: impl Into<Value>) -> Value {
        let if_true = if_true.into();
        self.operation(Op::Select, self.type_of(if_true), &[condition, if_true, if_false.into()])
    }

    /// `select left, right, false`: unlike `and`, it hides poison in `right` when `left` is false.
    pub fn logical_and(&mut self, left: Value, right: Value) -> Value {
        self.select(left, right, self.ctx.zero(self.type_of(right)))
    }

    /// `select left, true, right`
    pub fn logical_or(&mut self, left: Value, right: Value) -> Value {
        self.select(left, self.ctx.all_ones(self.type_of(right)), right)
    }

    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Value {
        let operands: SmallVec<[Value; 4]> = [base].iter().chain(indices).copied().collect();
        let pointer = self.ctx.scalar_type(self.type_of(base));
        let lanes = operands.iter().find_map(|&operand| self.ctx.lanes(self.type_of(operand)));
        self.operation(Op::Gep(source), lanes.map_or(pointer, |lanes| self.ctx.vector_type(pointer, lanes)), &operands)
    }

    pub fn extract_element(&mut self, vector: Value, index: impl Into<Value>) -> Value {
        self.operation(Op::ExtractElement, self.ctx.scalar_type(self.type_of(vector)), &[vector, index.into()])
    }

    pub fn insert_element(&mut self, vector: impl Into<Value>, element: Value, index: impl Into<Value>) -> Value {
        let vector = vector.into();
        self.operation(Op::InsertElement, self.type_of(vector), &[vector, element, index.into()])
    }

    pub fn shuffle(&mut self, left: Value, right: impl Into<Value>, mask: &[u32]) -> Value {
        let source = self.type_of(left);
        let scalable = self.ctx.lanes(source).is_some_and(|lanes| lanes.scalable);
        let ty = self.ctx.vector_type(self.ctx.scalar_type(source), Lanes { count: mask.len() as u32, scalable });
        self.operation(Op::ShuffleVector(self.ctx.index_list(mask)), ty, &[left, right.into()])
    }

    pub fn extract_value(&mut self, aggregate: Value, indices: &[u32]) -> Value {
        let ty = self.ctx.extracted_type(self.type_of(aggregate), indices).expect("the indices fit the aggregate");
        self.operation(Op::ExtractValue(self.ctx.index_list(indices)), ty, &[aggregate])
    }

    pub fn insert_value(&mut self, aggregate: impl Into<Value>, member: impl Into<Value>, indices: &[u32]) -> Value {
        let aggregate = aggregate.into();
        let op = Op::InsertValue(self.ctx.index_list(indices));
        self.operation(op, self.type_of(aggregate), &[aggregate, member.into()])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Inst {
        self.insert(Op::Load(Access::plain(align)), ty, &[pointer])
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        self.insert(Op::Store(Access::plain(align)), Type::VOID, &[value, pointer])
    }

    pub fn call(&mut self, callee: Global, args: &[Value]) -> Inst {
        let signature = self.ctx.global(callee).value_type;
        let ret = self.ctx.as_function(signature).expect("the callee is a function").ret;
        let callee = Value::Const(self.ctx.global_address(callee));
        let operands: SmallVec<[Value; 4]> = args.iter().copied().chain([callee]).collect();
        self.insert(Op::Call(self.ctx.call_site(CallData::plain(signature))), ret, &operands)
    }

    /// Calls an intrinsic, which is declared if need be.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ret: Type, args: &[Value]) -> Inst {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        self.call(self.ctx.declare_intrinsic(intrinsic, ret, &params), args)
    }

    pub fn phi(&mut self, ty: Type, incoming: impl IntoIterator<Item = (Value, Block)>) -> Inst {
        let phi = self.insert(Op::Phi, ty, &[]);
        for (value, from) in incoming {
            self.f.add_incoming(phi, value, from);
        }
        phi
    }

    pub fn br(&mut self, destination: Block) -> Inst {
        self.insert(Op::Br, Type::VOID, &[destination.into()])
    }

    pub fn cond_br(&mut self, condition: impl Into<Value>, if_true: Block, if_false: Block) -> Inst {
        self.insert(Op::CondBr, Type::VOID, &[condition.into(), if_true.into(), if_false.into()])
    }

    /// A switch without cases; see [`Function::add_case`].
    pub fn switch(&mut self, value: Value, default: Block) -> Inst {
        self.insert(Op::Switch, Type::VOID, &[value, default.into()])
    }

    pub fn unreachable(&mut self) -> Inst {
        self.insert(Op::Unreachable, Type::VOID, &[])
    }
}
