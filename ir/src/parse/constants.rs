//! Operands: local values, and constants of every form.

use num_bigint::{BigInt, BigUint};

use super::{Parser, Result, Token, error};
use crate::{
    ApInt, BinOp, CastOp, Const, ConstData, ConstExpr, Flags, Float, FloatKind, FloatPred, InlineAsm, IntPred, Op,
    Type, TypeData, Value, fold, typing,
};

/// Reading decimal digits takes quadratic time, so their number is limited.
const MAX_DIGITS: usize = 1 << 17;

fn is_too_long(literal: &str) -> bool {
    literal.trim_start_matches('-').len() > MAX_DIGITS && !literal.contains("0x")
}

/// The value of an integer token, as `width` bits.
pub(super) fn int_literal(text: &str, width: u32) -> Option<ApInt> {
    if let Ok(small) = text.parse() {
        return Some(ApInt::from_i64(width, small));
    }
    let Some((sign, hex)) = text.split_once("0x") else {
        return Some(ApInt::from_signed(width, (!is_too_long(text)).then(|| text.parse::<BigInt>().ok())??));
    };
    let value = BigUint::parse_bytes(hex.as_bytes(), 16)?;
    let own = ApInt::from_unsigned((value.bits() as u32).max(1), value);
    Some(if sign == "s" { own.sext(width) } else { own.zext(width) })
}

fn float_literal(text: &str, kind: FloatKind) -> Option<Float> {
    let hex = |digits| {
        u128::from_str_radix(digits, 16).ok().filter(|bits: &u128| 128 - bits.leading_zeros() <= kind.width().max(64))
    };
    let double = match text.strip_prefix("0x") {
        None => text.parse::<f64>().ok()?.to_bits(),
        Some(digits) => match (digits.split_at_checked(1)?, kind) {
            (("H", digits), FloatKind::Half) | (("R", digits), FloatKind::BFloat) => {
                return Some(Float::from_raw(kind, hex(digits)? & 0xffff));
            }
            (("K", digits), FloatKind::X87) => return Some(Float::from_raw(kind, hex(digits)?)),
            // The low word is written first.
            (("L", digits), FloatKind::Quad) | (("M", digits), FloatKind::PpcDoubleDouble) => {
                let (low, high) = digits.split_at_checked(16).unwrap_or(("0", digits));
                return Some(Float::from_raw(kind, hex(high).unwrap_or(0) << 64 | hex(low)?));
            }
            _ => u64::from_str_radix(digits, 16).ok()?,
        },
    };
    Float::from_double_bits(kind, double)
}

impl Parser<'_> {
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.first_class_type()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        match self.t.token {
            Token::Local(name) if self.body.is_some() => self.local(name, ty),
            _ => self.any_constant(ty).map(Value::Const),
        }
    }

    pub(super) fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.first_class_type()?;
        self.constant(ty)
    }

    /// A constant that stays one: not an operand of an instruction.
    pub(super) fn constant(&mut self, ty: Type) -> Result<Const> {
        let (at, constant) = (self.t.at, self.any_constant(ty)?);
        if self.obsolete.contains(&constant) {
            return error(
                at,
                "this constant expression is no longer supported, and can be upgraded only as an instruction's operand",
            );
        }
        Ok(constant)
    }

    fn any_constant(&mut self, ty: Type) -> Result<Const> {
        let at = self.t.at;
        let ctx = &self.module.ctx;
        let constant = match self.t.token {
            Token::Int(text) => match ctx.type_data(ty) {
                TypeData::Int(_) if is_too_long(text) => Err("integer constant has more than 131072 digits"),
                TypeData::Int(width) => {
                    int_literal(text, *width).map(|value| ctx.int(ty, value)).ok_or("invalid integer constant")
                }
                _ => Err("integer constant must have integer type"),
            },
            Token::Float(text) => match ctx.type_data(ty) {
                TypeData::Float(kind) => float_literal(text, *kind).map(|value| ctx.float(ty, value)),
                _ => None,
            }
            .ok_or("floating point constant invalid for type"),
            Token::Word("null") if matches!(ctx.type_data(ty), TypeData::Ptr(_)) => Ok(ctx.zero(ty)),
            Token::Word("null") => Err("null must be a pointer type"),
            Token::Word("none") if ty == Type::TOKEN => Ok(ctx.zero(ty)),
            Token::Word("none") => Err("invalid type for none constant"),
            Token::Word("undef" | "poison" | "zeroinitializer") if matches!(ty, Type::LABEL | Type::METADATA) => {
                Err("invalid type for this constant")
            }
            Token::Word("undef") => Ok(ctx.undef(ty)),
            Token::Word("poison") => Ok(ctx.poison(ty)),
            Token::Word("zeroinitializer") => Ok(ctx.zero(ty)),
            Token::Local(_) => Err("invalid use of function-local name"),
            _ => {
                let constant = self.nested(|parser| parser.compound_constant(ty))?;
                return self.expect_type(self.ctx().const_type(constant), ty, at).map(|()| constant);
            }
        };
        let constant = constant.or_else(|message| error(at, message))?;
        self.t.advance();
        Ok(constant)
    }

    pub(super) fn expect_type(&self, found: Type, expected: Type, at: usize) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        error(at, format!("value has type {} but expected {}", self.show_type(found), self.show_type(expected)))
    }

    /// A constant whose own text tells its type, more or less; the caller compares that with `ty`.
    fn compound_constant(&mut self, ty: Type) -> Result<Const> {
        let at = self.t.at;
        let data = match self.t.token {
            Token::Global(_) => ConstData::Global(self.global_reference(ty)?),
            Token::Punct(b'[' | b'{' | b'<') => return self.aggregate(ty),
            Token::Word(word) => {
                self.t.advance();
                match word {
                    "true" | "false" => return Ok(self.ctx().bool(word == "true")),
                    "c" => return Ok(self.module.ctx.byte_array(&self.t.string()?)),
                    "splat" => return self.splat(ty, at),
                    "dso_local_equivalent" => ConstData::DsoLocalEquivalent(self.global_reference(ty)?),
                    "no_cfi" => ConstData::NoCfi(self.global_reference(ty)?),
                    "blockaddress" => self.block_address(ty)?,
                    "ptrauth" => self.ptr_auth(ty, at)?,
                    "asm" if ty == Type::PTR => ConstData::InlineAsm(self.inline_asm()?),
                    _ => return self.expression(word, ty, at),
                }
            }
            _ => return self.t.fail("expected value token"),
        };
        Ok(self.ctx().intern_const(ty, data))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Const> {
        let at = self.t.at;
        let open = self.t.advance();
        let packed = open == Token::Punct(b'<') && self.t.eat(b'{');
        let close = match (open, self.ctx().type_data(ty)) {
            (Token::Punct(b'['), TypeData::Array { .. }) => b']',
            (Token::Punct(b'<'), TypeData::Vector { .. }) if !packed => b'>',
            (_, TypeData::Struct(data)) if data.packed == packed && (packed || open == Token::Punct(b'{')) => b'}',
            _ => return error(at, format!("this is not a constant of type {}", self.show_type(ty))),
        };
        let mut index = 0;
        let members = self.list(close, |parser| {
            let (at, member) = (parser.t.at, parser.typed_constant()?);
            if let Some(expected) = parser.ctx().member_type(ty, index) {
                parser.expect_type(parser.ctx().const_type(member), expected, at)?;
            }
            index += 1;
            Ok(member)
        })?;
        if packed {
            self.t.expect(b'>')?;
        }
        if self.ctx().member_count(ty) != Some(index) {
            return error(at, format!("wrong number of elements for type {}", self.show_type(ty)));
        }
        // LLVM reads `[]` as poison.
        Ok(if members.is_empty() && close == b']' { self.ctx().poison(ty) } else { self.ctx().aggregate(ty, &members) })
    }

    fn splat(&mut self, ty: Type, at: usize) -> Result<Const> {
        self.t.expect(b'(')?;
        let lane = self.typed_constant()?;
        self.t.expect(b')')?;
        if !self.ctx().is_vector(ty) {
            return error(at, "vector constant must have vector type");
        }
        self.expect_type(self.ctx().const_type(lane), self.ctx().scalar_type(ty), at)?;
        Ok(self.ctx().splat(ty, lane))
    }

    fn ptr_auth(&mut self, ty: Type, at: usize) -> Result<ConstData> {
        self.t.expect(b'(')?;
        let given = self.list(b')', Self::typed_constant)?;
        let ctx = self.ctx();
        let types = [ty, Type::I32, Type::I64, Type::PTR, Type::PTR];
        let parts: [Const; 5] =
            std::array::from_fn(|index| given.get(index).copied().unwrap_or_else(|| ctx.zero(types[index])));
        let is_pointer = |index: usize| ctx.address_space(ctx.const_type(parts[index])).is_some();
        let typed = parts.map(|part| ctx.const_type(part))[..3] == types[..3] && [0, 3, 4].into_iter().all(is_pointer);
        if !(2..=5).contains(&given.len()) || !typed || parts[1..3].iter().any(|&part| ctx.as_int(part).is_none()) {
            return error(
                at,
                "ptrauth takes a pointer, an i32 key, and optionally an i64 discriminator and two pointers",
            );
        }
        Ok(ConstData::PtrAuth(parts))
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.t.eat_word(word));
        let text = self.string()?;
        self.t.expect(b',')?;
        Ok(InlineAsm { text, constraints: self.string()?, side_effects, align_stack, intel_dialect, unwinds })
    }

    /// An expression with no type before it, as an alias may have.
    pub(super) fn untyped_expression(&mut self) -> Result<Const> {
        let (word, at) = (self.t.word(), self.t.at);
        self.t.advance();
        self.expression(word, Type::PTR, at)
    }

    /// After the opcode.
    fn expression(&mut self, word: &str, ty: Type, at: usize) -> Result<Const> {
        let Some(mut op) = self.expression_op(word)? else { return error(at, "expected value token") };
        let flags = self.flags(op);
        let in_range = (matches!(op, Op::Gep(_)) && self.t.eat_word("inrange"))
            .then(|| self.t.in_parens(|t| t.int_pair()))
            .transpose()?;
        self.t.expect(b'(')?;
        if let Op::Gep(source) = &mut op {
            *source = self.ty()?;
            self.t.expect(b',')?;
        }
        let mut operands = Vec::new();
        let mut given = ty;
        while self.t.next_item(operands.is_empty(), b')')? {
            self.t.eat_word("inrange");
            let operand_type = self.first_class_type()?;
            operands.push(self.any_constant(operand_type)?);
            if matches!(op, Op::Cast(_)) {
                self.t.expect_word("to")?;
                given = self.ty()?;
            }
        }
        if let (Op::ShuffleVector(mask), 3) = (&mut op, operands.len()) {
            *mask = self.shuffle_mask(operands[2].into(), at)?;
            operands.pop();
        }
        let ctx = &self.module.ctx;
        let values: Vec<Value> = operands.iter().map(|&operand| operand.into()).collect();
        let type_of = |value: Value| value.as_const().map_or(Type::VOID, |constant| ctx.const_type(constant));
        let ty = typing::result_type(ctx, op, given, &values, &type_of).or_else(|message| error(at, message))?;
        let expr = ConstExpr { op, flags, operands: operands.into(), in_range: in_range.map(Box::new) };
        let constant = fold::expression(ctx, ty, expr);
        if let Some(expr) = ctx.as_expr(constant)
            && (!fold::can_be_expression(expr.op)
                || expr.operands.iter().any(|operand| self.obsolete.contains(operand)))
        {
            self.obsolete.insert(constant);
        }
        Ok(constant)
    }

    fn expression_op(&mut self, word: &str) -> Result<Option<Op>> {
        Ok(match word {
            "getelementptr" => Some(Op::Gep(Type::VOID)),
            "icmp" => Some(Op::ICmp(self.t.keyword("icmp predicate", IntPred::from_name)?)),
            "fcmp" => Some(Op::FCmp(self.t.keyword("fcmp predicate", FloatPred::from_name)?)),
            "select" => Some(Op::Select),
            "fneg" => Some(Op::FNeg),
            "extractelement" => Some(Op::ExtractElement),
            "insertelement" => Some(Op::InsertElement),
            "shufflevector" => Some(Op::ShuffleVector(self.ctx().index_list(&[]))),
            _ => BinOp::from_name(word).map(Op::Bin).or_else(|| CastOp::from_name(word).map(Op::Cast)),
        })
    }

    /// Any of the flags that `op` may carry, in any order.
    pub(super) fn flags(&mut self, op: Op) -> Flags {
        let allowed = op.allowed_flags();
        let lookup = |word: &str| {
            Flags::WORDS.iter().find(|(name, flags)| allowed.contains(*flags) && *name == word).map(|entry| entry.1)
        };
        std::iter::from_fn(|| self.t.eat_keyword(lookup)).collect()
    }
}
