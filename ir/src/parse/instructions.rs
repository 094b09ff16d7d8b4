//! The syntax of each instruction but the calls. Whether the types fit is left to [`typing`].

use smallvec::SmallVec;

use super::{Parser, Result, Token, error};
use crate::{
    Access, Align, AtomicOrdering, BinOp, Block, CastOp, Flags, FloatPred, Indices, Inst, IntPred, Op, POISON_LANE,
    RmwOp, Sym, Type, Value, typing,
};

/// An instruction while it is being read.
pub(super) struct Draft {
    pub operands: SmallVec<[Value; 8]>,
    pub flags: Flags,
    /// The type of the result, where the text gives it.
    pub ty: Type,
    incoming: SmallVec<[Block; 4]>,
}

impl Parser<'_> {
    /// `None` for a call of a debug intrinsic, which becomes a record.
    pub(super) fn instruction(&mut self) -> Result<Option<Inst>> {
        let (Token::Word(opcode), at) = (self.t.token, self.t.at) else {
            return self.t.fail("expected instruction opcode");
        };
        self.t.advance();
        let mut d =
            Draft { operands: SmallVec::new(), flags: Flags::empty(), ty: Type::VOID, incoming: SmallVec::new() };
        let op = match opcode {
            "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr" => match self.call(opcode, &mut d)? {
                Some(op) => op,
                None => return Ok(None),
            },
            "load" | "store" | "alloca" | "cmpxchg" | "atomicrmw" | "fence" => {
                self.memory_instruction(opcode, &mut d)?
            }
            "br" | "ret" | "switch" | "indirectbr" | "unreachable" => self.branch(opcode, &mut d)?,
            "resume" | "landingpad" | "catchswitch" | "catchpad" | "cleanuppad" | "catchret" | "cleanupret" => {
                self.exception_instruction(opcode, &mut d)?
            }
            _ => self.value_instruction(opcode, at, &mut d)?,
        };
        let (ctx, f) = (&self.module.ctx, &mut self.body.as_mut().expect("inside a function").f);
        let ty = typing::result_type(ctx, op, d.ty, &d.operands, &|value| f.type_of(ctx, value))
            .or_else(|cause| error(at, cause))?;
        if !d.flags.is_empty() && matches!(op, Op::Select | Op::Phi | Op::Call(_)) && !ctx.takes_fast_math(ty) {
            return error(
                at,
                format!(
                    "fast-math-flags specified for {} without floating-point scalar or vector return type",
                    op.name()
                ),
            );
        }
        let inst = f.create_inst(op, ty, &d.operands);
        f.set_flags(inst, d.flags);
        if op == Op::Phi {
            f.set_phi_blocks(inst, d.incoming.into_vec());
        }
        Ok(Some(inst))
    }

    /// `count` typed values with commas between them.
    fn operands(&mut self, count: usize, d: &mut Draft) -> Result<()> {
        for index in 0..count {
            if index > 0 {
                self.t.expect(b',')?;
            }
            d.operands.push(self.typed_value()?);
        }
        Ok(())
    }

    /// `TYPE A, B`
    fn operand_pair(&mut self, d: &mut Draft) -> Result<()> {
        let ty = self.first_class_type()?;
        d.operands.push(self.value(ty)?);
        self.t.expect(b',')?;
        d.operands.push(self.value(ty)?);
        Ok(())
    }

    pub(super) fn label(&mut self) -> Result<Value> {
        if self.t.eat_word("label") { self.value(Type::LABEL) } else { self.t.fail("expected a basic block") }
    }

    /// `[label %a, label %b]`
    pub(super) fn labels(&mut self) -> Result<Vec<Value>> {
        self.t.expect(b'[')?;
        self.list(b']', Self::label)
    }

    fn value_instruction(&mut self, opcode: &str, at: usize, d: &mut Draft) -> Result<Op> {
        let (mut op, count) = match opcode {
            "getelementptr" => (Op::Gep(Type::VOID), 0),
            "icmp" => (Op::ICmp(IntPred::Eq), 0),
            "fcmp" => (Op::FCmp(FloatPred::Oeq), 0),
            "phi" => (Op::Phi, 0),
            "select" => (Op::Select, 3),
            "fneg" => (Op::FNeg, 1),
            "freeze" => (Op::Freeze, 1),
            "va_arg" => (Op::VaArg, 1),
            "extractelement" => (Op::ExtractElement, 2),
            "insertelement" => (Op::InsertElement, 3),
            "shufflevector" => (Op::ShuffleVector(Indices(0)), 3),
            "extractvalue" => (Op::ExtractValue(Indices(0)), 1),
            "insertvalue" => (Op::InsertValue(Indices(0)), 2),
            _ => match (BinOp::from_name(opcode), CastOp::from_name(opcode)) {
                (Some(op), _) => (Op::Bin(op), 0),
                (_, Some(op)) => (Op::Cast(op), 1),
                _ => return error(at, "expected instruction opcode"),
            },
        };
        d.flags = self.flags(op);
        self.operands(count, d)?;
        match &mut op {
            Op::Bin(_) => self.operand_pair(d)?,
            Op::ICmp(pred) => {
                *pred = self.t.keyword("icmp predicate (e.g. 'eq')", IntPred::from_name)?;
                self.operand_pair(d)?;
            }
            Op::FCmp(pred) => {
                *pred = self.t.keyword("fcmp predicate (e.g. 'oeq')", FloatPred::from_name)?;
                self.operand_pair(d)?;
            }
            Op::Cast(_) => d.ty = self.t.expect_word("to").and_then(|()| self.first_class_type())?,
            Op::VaArg => d.ty = self.t.expect(b',').and_then(|()| self.first_class_type())?,
            Op::Phi => self.phi(d)?,
            Op::Gep(source) => {
                *source = self.ty()?;
                while self.t.eat_operand_comma() {
                    d.operands.push(self.typed_value()?);
                }
            }
            Op::ShuffleVector(mask) => *mask = self.shuffle_mask(d.operands.remove(2), at)?,
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                let mut indices = SmallVec::<[u32; 4]>::new();
                while self.t.eat_operand_comma() {
                    indices.push(self.t.number()?);
                }
                *path = self.ctx().index_list(&indices);
            }
            _ => {}
        }
        Ok(op)
    }

    fn phi(&mut self, d: &mut Draft) -> Result<()> {
        d.ty = self.first_class_type()?;
        while if d.operands.is_empty() { self.t.is(b'[') } else { self.t.eat_operand_comma() } {
            self.t.expect(b'[')?;
            d.operands.push(self.value(d.ty)?);
            self.t.expect(b',')?;
            d.incoming.extend(self.value(Type::LABEL)?.as_block());
            self.t.expect(b']')?;
        }
        Ok(())
    }

    pub(super) fn shuffle_mask(&self, mask: Value, at: usize) -> Result<Indices> {
        let ctx = self.ctx();
        let lane = |mask, index| match ctx.member(mask, index)? {
            lane if ctx.is_undef_or_poison(lane) => Some(POISON_LANE),
            lane => Some(ctx.as_int(lane)?.limited(POISON_LANE - 1)),
        };
        let indices = mask.as_const().and_then(|mask| {
            let ty = ctx.const_type(mask);
            let count = u64::from(ctx.lanes(ty).filter(|_| ctx.scalar_type(ty) == Type::I32)?.count);
            (count <= 1 << 24).then(|| (0..count).map(|index| lane(mask, index)).collect::<Option<Vec<u32>>>())?
        });
        indices.map_or_else(
            || error(at, "the mask must be a constant vector of at most 2^24 i32s"),
            |indices| Ok(ctx.index_list(&indices)),
        )
    }

    fn branch(&mut self, opcode: &str, d: &mut Draft) -> Result<Op> {
        match opcode {
            "unreachable" => return Ok(Op::Unreachable),
            "ret" => {
                let (at, ty) = (self.t.at, self.type_or_void()?);
                d.operands.extend((ty != Type::VOID).then(|| self.value(ty)).transpose()?);
                let expected = self.body.as_ref().expect("inside a function").f.return_type(self.ctx());
                if ty != expected {
                    return error(at, format!("value doesn't match function result type {}", self.show_type(expected)));
                }
                return Ok(Op::Ret);
            }
            _ => self.operands(1, d)?,
        }
        if opcode == "br" && d.operands[0].as_block().is_some() {
            return Ok(Op::Br);
        }
        self.t.expect(b',')?;
        match opcode {
            "br" => self.operands(2, d).map(|()| Op::CondBr),
            "indirectbr" => {
                d.operands.extend(self.labels()?);
                Ok(Op::IndirectBr)
            }
            _ => {
                d.operands.push(self.label()?);
                self.t.expect(b'[')?;
                while !self.t.eat(b']') {
                    self.operands(2, d)?;
                }
                Ok(Op::Switch)
            }
        }
    }

    fn exception_instruction(&mut self, opcode: &str, d: &mut Draft) -> Result<Op> {
        if opcode == "resume" {
            return self.operands(1, d).map(|()| Op::Resume);
        }
        if opcode == "landingpad" {
            d.ty = self.first_class_type()?;
            let cleanup = self.t.eat_word("cleanup");
            while let clause @ ("catch" | "filter") = self.t.word() {
                self.t.advance();
                let (at, constant) = (self.t.at, self.typed_constant()?);
                let is_array =
                    matches!(self.ctx().type_data(self.ctx().const_type(constant)), crate::TypeData::Array { .. });
                if is_array != (clause == "filter") {
                    return error(at, format!("'{clause}' clause has an invalid type"));
                }
                d.operands.push(constant.into());
            }
            return Ok(Op::LandingPad { cleanup });
        }
        self.t.expect_word(if opcode.ends_with("ret") { "from" } else { "within" })?;
        d.operands.push(self.value(Type::TOKEN)?);
        match opcode {
            "catchret" => {
                self.t.expect_word("to")?;
                d.operands.push(self.label()?);
                Ok(Op::CatchRet)
            }
            "cleanupret" => self.unwind_destination(d).map(|_| Op::CleanupRet),
            "catchswitch" => {
                let handlers = self.labels()?;
                let unwinds = self.unwind_destination(d)?;
                d.operands.extend(handlers);
                Ok(Op::CatchSwitch { unwinds })
            }
            _ => {
                self.t.expect(b'[')?;
                d.operands
                    .extend(self.list(b']', |parser| parser.first_class_type().and_then(|ty| parser.argument(ty)))?);
                Ok(if opcode == "catchpad" { Op::CatchPad } else { Op::CleanupPad })
            }
        }
    }

    /// `unwind to caller`, or `unwind label %block`, which is added to the operands.
    fn unwind_destination(&mut self, d: &mut Draft) -> Result<bool> {
        self.t.expect_word("unwind")?;
        if self.t.eat_word("to") {
            return self.t.expect_word("caller").map(|()| false);
        }
        d.operands.push(self.label()?);
        Ok(true)
    }

    fn memory_instruction(&mut self, opcode: &str, d: &mut Draft) -> Result<Op> {
        match opcode {
            "alloca" => self.alloca(d),
            "fence" => self.scope_and_ordering().map(|(scope, ordering)| Op::Fence { ordering, scope }),
            "load" | "store" => {
                let [atomic, volatile] = ["atomic", "volatile"].map(|word| self.t.eat_word(word));
                let (at, is_load) = (self.t.at, opcode == "load");
                if is_load {
                    d.ty = self.first_class_type()?;
                    self.t.expect(b',')?;
                }
                self.operands(if is_load { 1 } else { 2 }, d)?;
                let (scope, ordering) = if atomic { self.scope_and_ordering()? } else { Default::default() };
                let align = match self.trailing_alignment()? {
                    None if atomic => {
                        return error(at, format!("atomic {opcode} must have explicit non-zero alignment"));
                    }
                    None => self.ctx().abi_align(if is_load { d.ty } else { self.type_of(d.operands[0]) }),
                    Some(align) => align,
                };
                Ok(if is_load { Op::Load } else { Op::Store }(Access { align, volatile, ordering, scope }))
            }
            _ => self.atomic_update(opcode == "cmpxchg", d),
        }
    }

    fn atomic_update(&mut self, compares: bool, d: &mut Draft) -> Result<Op> {
        let weak = compares && self.t.eat_word("weak");
        let volatile = self.t.eat_word("volatile");
        let update =
            (!compares).then(|| self.t.keyword("binary operation in atomicrmw", RmwOp::from_name)).transpose()?;
        self.operands(if compares { 3 } else { 2 }, d)?;
        let (scope, ordering) = self.scope_and_ordering()?;
        let failure = if compares { self.ordering()? } else { ordering };
        let size = self.ctx().store_size(self.type_of(d.operands[1])).map_or(1, |size| size.min);
        let align = self.trailing_alignment()?.or(Align::new(size)).unwrap_or_default();
        let access = Access { align, volatile, ordering, scope };
        Ok(update.map_or(Op::CmpXchg { access, failure, weak }, |update| Op::AtomicRmw(update, access)))
    }

    fn alloca(&mut self, d: &mut Draft) -> Result<Op> {
        let [inalloca, swifterror] = ["inalloca", "swifterror"].map(|word| self.t.eat_word(word));
        let ty = self.first_class_type()?;
        let (mut count, mut align, mut space) = (None, None, None);
        while self.t.eat_operand_comma() {
            match self.t.word() {
                "align" if align.is_none() && space.is_none() => {
                    align = Some((self.t.advance(), self.t.alignment()?).1)
                }
                "addrspace" if space.is_none() => space = self.address_space()?,
                _ if (count, align, space) == (None, None, None) => count = Some(self.typed_value()?),
                _ => return self.t.fail("expected metadata or 'addrspace'"),
            }
        }
        let ctx = self.ctx();
        d.operands.push(count.unwrap_or_else(|| ctx.small_int(Type::I32, 1).into()));
        d.ty = ctx.ptr_type(space.unwrap_or(0));
        Ok(Op::Alloca { ty, align: align.unwrap_or_else(|| ctx.preferred_align(ty)), inalloca, swifterror })
    }

    fn trailing_alignment(&mut self) -> Result<Option<Align>> {
        self.t.eat_operand_comma().then(|| self.t.expect_word("align").and_then(|()| self.t.alignment())).transpose()
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.t.keyword("ordering on atomic instruction", AtomicOrdering::from_name)
    }

    fn scope_and_ordering(&mut self) -> Result<(Sym, AtomicOrdering)> {
        let mut scope = Sym::EMPTY;
        if self.t.eat_word("syncscope") {
            scope = self.module.ctx.sym(self.t.in_parens(|t| t.string())?);
        } else if self.t.eat_word("singlethread") {
            scope = self.ctx().sym("singlethread");
        }
        Ok((scope, self.ordering()?))
    }
}
