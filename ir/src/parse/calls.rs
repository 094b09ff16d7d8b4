//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::instructions::Draft;
use super::{Name, Parser, Result, Token};
use crate::{AttrPlace, Attrs, Bundle, CallData, CallSite, ConstData, Op, TailKind, Type, Value};

impl Parser<'_> {
    /// After the first word. `None` for a call of a debug intrinsic, which becomes a record.
    pub(super) fn call(&mut self, opcode: &str, d: &mut Draft) -> Result<Option<Op>> {
        let tail = TailKind::from_name(opcode).map(|tail| self.t.expect_word("call").map(|()| tail)).transpose()?;
        let make: fn(CallSite) -> Op = match opcode {
            "invoke" => Op::Invoke,
            "callbr" => Op::CallBr,
            _ => Op::Call,
        };
        d.flags = self.flags(make(CallSite(0)));
        let conv = self.calling_convention()?;
        let mut attrs = Attrs::default();
        attrs.ret = self.value_attrs()?;
        let space = self.address_space()?.unwrap_or(self.ctx().layout.program_space);
        let (ty_at, ty) = (self.t.at, self.type_or_void()?);
        if let Token::Global(Name::Text(name)) = self.t.token
            && let Some(kind) = name.strip_prefix(b"llvm.dbg.")
            && self.debug_intrinsic(kind)?
        {
            return Ok(None);
        }
        let callee = self.value(if self.t.word() == "asm" { Type::PTR } else { self.ctx().ptr_type(space) })?;
        let types = self.arguments(tail == Some(TailKind::MustTail), &mut attrs, d)?;
        let signature = match self.ctx().as_function(ty) {
            Some(_) => ty,
            None => self.check_return_type(ty, ty_at).map(|()| self.ctx().function_type(ty, &types, false))?,
        };
        attrs.function = self.function_attrs()?;
        let bundles = if self.t.eat(b'[') { self.list(b']', |parser| parser.bundle(d))? } else { Vec::new() };
        if matches!(opcode, "invoke" | "callbr") {
            self.t.expect_word("to")?;
            d.operands.push(self.label()?);
            if opcode == "invoke" {
                self.t.expect_word("unwind")?;
                d.operands.push(self.label()?);
            } else {
                d.operands.extend(self.labels()?);
            }
        }
        d.operands.push(callee);
        let data = CallData { signature, conv, tail: tail.unwrap_or_default(), attrs, bundles: bundles.into() };
        Ok(Some(make(self.ctx().call_site(data))))
    }

    /// Adds the arguments to `d` and their attributes to `attrs`, and returns their types as written.
    fn arguments(&mut self, may_forward: bool, attrs: &mut Attrs, d: &mut Draft) -> Result<SmallVec<[Type; 8]>> {
        self.t.expect(b'(')?;
        let (mut types, mut forwards) = (SmallVec::new(), false);
        while self.next_parameter(types.is_empty(), &mut forwards)? {
            let ty = self.first_class_type()?;
            attrs.set(AttrPlace::Param(types.len()), self.value_attrs()?);
            d.operands.push(self.argument(ty)?);
            types.push(ty);
        }
        if forwards && !may_forward {
            self.t.fail("unexpected ellipsis in argument list for non-musttail call")
        } else {
            Ok(types)
        }
    }

    pub(super) fn argument(&mut self, ty: Type) -> Result<Value> {
        if ty != Type::METADATA {
            return self.value(ty);
        }
        let md = match self.starts_metadata() {
            true => self.metadata()?,
            false => match self.typed_value()? {
                Value::Const(constant) => self.ctx().md_value(constant),
                local => return Ok(local),
            },
        };
        Ok(self.ctx().intern_const(Type::METADATA, ConstData::Metadata(md)).into())
    }

    fn bundle(&mut self, d: &mut Draft) -> Result<Bundle> {
        let tag = self.string()?;
        self.t.expect(b'(')?;
        let operands = self.list(b')', |parser| parser.first_class_type().and_then(|ty| parser.argument(ty)))?;
        d.operands.extend_from_slice(&operands);
        Ok(Bundle { tag, len: operands.len() as u32 })
    }
}
