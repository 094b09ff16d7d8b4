//! Types and their definitions.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Key, MAX_NESTING, Name, Parser, Result, Symbol, Token, error, first_undefined};
use crate::{Context, FloatKind, Lanes, StructType, Type, TypeData};

const MAX_INT_WIDTH: u32 = 1 << 23;

#[derive(Default)]
pub(super) struct TypeTable {
    named: FxHashMap<Key, Symbol<Type>>,
    /// Each identified struct with the place of its definition. The first `checked` are known not to nest too deep.
    defined: Vec<(Type, usize)>,
    checked: usize,
    /// 0 if not yet known.
    depths: SecondaryMap<Type, u32>,
}

impl TypeTable {
    /// `None` if it is more than `limit`, as that of a type that contains itself is.
    fn depth(&mut self, ctx: &Context, ty: Type, limit: u32) -> Option<u32> {
        if self.depths[ty] == 0 {
            let limit = limit.checked_sub(1)?;
            self.depths[ty] =
                1 + ctx.subtypes(ty).try_fold(0, |deepest, part| Some(self.depth(ctx, part, limit)?.max(deepest)))?;
        }
        Some(self.depths[ty]).filter(|&depth| depth <= limit)
    }
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let at = self.t.at;
        match self.type_or_void()? {
            Type::VOID => error(at, "void type only allowed for function results"),
            ty => Ok(ty),
        }
    }

    pub(super) fn type_or_void(&mut self) -> Result<Type> {
        let mut ty = self.base_type()?;
        loop {
            ty = match self.t.token {
                Token::Punct(b'(') => self.nested(|parser| parser.function_type(ty))?,
                Token::Punct(b'*') | Token::Word("addrspace") => {
                    if matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) {
                        return self.t.fail("pointers to this type are invalid; use ptr instead");
                    }
                    let space = self.address_space()?.unwrap_or(0);
                    self.t.expect(b'*')?;
                    self.ctx().ptr_type(space)
                }
                _ => return Ok(ty),
            };
        }
    }

    fn base_type(&mut self) -> Result<Type> {
        let at = self.t.at;
        match self.t.token {
            Token::Word(word) => self.word_type(word),
            Token::Local(name) => {
                self.t.advance();
                Ok(self.named_type(self.key(name), at).item)
            }
            Token::Punct(open @ (b'[' | b'{' | b'<')) => {
                self.t.advance();
                self.nested(|parser| parser.compound_type(open))
            }
            _ => self.t.fail("expected type"),
        }
    }

    fn word_type(&mut self, word: &str) -> Result<Type> {
        let ty = match word {
            "i32" => Type::I32,
            "i64" => Type::I64,
            "void" => Type::VOID,
            "label" => Type::LABEL,
            "metadata" => Type::METADATA,
            "token" => Type::TOKEN,
            "x86_amx" => self.ctx().intern_type(TypeData::X86Amx),
            "x86_mmx" => self.ctx().vector_type(Type::I64, Lanes::fixed(1)),
            "target" => return self.nested(Self::target_type),
            "ptr" => {
                self.t.advance();
                let space = self.address_space()?.unwrap_or(0);
                return if self.t.is(b'*') {
                    self.t.fail("ptr* is invalid - use ptr instead")
                } else {
                    Ok(self.ctx().ptr_type(space))
                };
            }
            _ => match (word.strip_prefix('i').and_then(|width| width.parse::<u64>().ok()), FloatKind::from_name(word))
            {
                (Some(width), _) if (1..=MAX_INT_WIDTH.into()).contains(&width) => self.ctx().int_type(width as u32),
                (Some(_), _) => return self.t.fail("bitwidth for integer type out of range"),
                (_, Some(kind)) => self.ctx().float_type(kind),
                _ => return self.t.fail("expected type"),
            },
        };
        self.t.advance();
        Ok(ty)
    }

    /// After the opening bracket.
    fn compound_type(&mut self, open: u8) -> Result<Type> {
        if let Some((fields, packed)) = self.struct_fields(open)? {
            return Ok(self.ctx().struct_type(&fields, packed));
        }
        let scalable = open == b'<' && self.t.eat_word("vscale");
        if scalable {
            self.t.expect_word("x")?;
        }
        let at = self.t.at;
        let len: u64 = self.t.number()?;
        self.t.expect_word("x")?;
        let (element_at, element) = (self.t.at, self.member_type()?);
        if open == b'[' {
            self.t.expect(b']')?;
            return Ok(self.ctx().array_type(element, len));
        }
        self.t.expect(b'>')?;
        match (u32::try_from(len), self.ctx().type_data(element)) {
            (Ok(0), _) => error(at, "zero element vector is illegal"),
            (Err(_), _) => error(at, "size too large for vector"),
            (Ok(count), TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_) | TypeData::Target { .. }) => {
                Ok(self.ctx().vector_type(element, Lanes { count, scalable }))
            }
            _ => error(element_at, "invalid vector element type"),
        }
    }

    /// After the opening bracket; `None` if that does not open a struct.
    fn struct_fields(&mut self, open: u8) -> Result<Option<(Vec<Type>, bool)>> {
        let packed = open == b'<' && self.t.eat(b'{');
        if !packed && open != b'{' {
            return Ok(None);
        }
        let fields = self.list(b'}', Self::member_type)?;
        if packed {
            self.t.expect(b'>')?;
        }
        Ok(Some((fields, packed)))
    }

    fn member_type(&mut self) -> Result<Type> {
        let (at, ty) = (self.t.at, self.ty()?);
        match self.ctx().type_data(ty) {
            TypeData::Label | TypeData::Metadata | TypeData::Token | TypeData::X86Amx | TypeData::Function(_) => {
                error(at, "invalid element type")
            }
            _ => Ok(ty),
        }
    }

    fn function_type(&mut self, ret: Type) -> Result<Type> {
        self.check_return_type(ret, self.t.at)?;
        self.t.advance();
        let (mut params, mut variadic) = (Vec::new(), false);
        while self.next_parameter(params.is_empty(), &mut variadic)? {
            params.push(self.first_class_type()?);
        }
        Ok(self.ctx().function_type(ret, &params, variadic))
    }

    /// Whether another parameter follows; if not, takes any `...` and the closing parenthesis.
    pub(super) fn next_parameter(&mut self, first: bool, variadic: &mut bool) -> Result<bool> {
        let more = self.t.next_item(first, b')')?;
        *variadic = more && self.t.advance_if(self.t.token == Token::Ellipsis);
        if *variadic {
            self.t.expect(b')')?;
        }
        Ok(more && !*variadic)
    }

    /// The type of a value.
    pub(super) fn first_class_type(&mut self) -> Result<Type> {
        let (at, ty) = (self.t.at, self.ty()?);
        if self.ctx().as_function(ty).is_some() {
            error(at, "functions are not values, refer to them as pointers")
        } else {
            Ok(ty)
        }
    }

    pub(super) fn check_return_type(&self, ret: Type, at: usize) -> Result<()> {
        match self.ctx().type_data(ret) {
            TypeData::Label | TypeData::Metadata | TypeData::Function(_) => error(at, "invalid function return type"),
            _ => Ok(()),
        }
    }

    fn target_type(&mut self) -> Result<Type> {
        self.t.advance();
        self.t.expect(b'(')?;
        let name = self.string()?;
        let (mut types, mut ints) = (Vec::new(), Vec::new());
        while self.t.next_item(false, b')')? {
            if ints.is_empty() && !matches!(self.t.token, Token::Int(_)) {
                types.push(self.type_or_void()?);
            } else {
                ints.push(self.t.number()?);
            }
        }
        Ok(self.ctx().intern_type(TypeData::Target { name, types: types.into(), ints: ints.into() }))
    }

    /// `addrspace(N)`, if it is there.
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.t.eat_word("addrspace") {
            return Ok(None);
        }
        let layout = &self.module.ctx.layout;
        self.t.in_parens(|t| {
            let space = match t.token {
                Token::String(b"A") => layout.alloca_space,
                Token::String(b"G") => layout.globals_space,
                Token::String(b"P") => layout.program_space,
                _ => {
                    let (at, space) = (t.at, t.number()?);
                    return if space < 1 << 24 {
                        Ok(Some(space))
                    } else {
                        error(at, "invalid address space, must be a 24-bit integer")
                    };
                }
            };
            t.advance();
            Ok(Some(space))
        })
    }

    /// A name that is not defined yet stands for an opaque struct, which its definition fills in.
    fn named_type(&mut self, key: Key, at: usize) -> Symbol<Type> {
        *self.types.named.entry(key).or_insert_with(|| {
            let opaque = StructType { name: Some(key.sym()), fields: Box::default(), packed: false, opaque: true };
            Symbol { item: Type(self.module.ctx.types.push_with(|_| TypeData::Struct(opaque))), pending: Some(at) }
        })
    }

    pub(super) fn type_definition(&mut self, name: Name<'_>) -> Result<()> {
        let (key, at) = (self.key(name), self.t.at);
        self.t.advance();
        self.t.expect(b'=')?;
        self.t.expect_word("type")?;
        if self.types.named.get(&key).is_some_and(|known| known.pending.is_none()) {
            return error(at, format!("redefinition of type {}", self.show_key('%', key)));
        }
        let body = if self.t.eat_word("opaque") {
            None
        } else if let Token::Punct(open @ (b'{' | b'<')) = self.t.token {
            self.t.advance();
            match self.struct_fields(open)? {
                None => return self.compound_type(open).and_then(|ty| self.define_alias(key, ty, at)),
                fields => fields,
            }
        } else {
            return self.ty().and_then(|ty| self.define_alias(key, ty, at));
        };
        if self.types.named.contains_key(&key) {
            // What was worked out while it was opaque no longer holds.
            self.types.checked = 0;
            self.types.depths.clear();
        }
        let ty = self.named_type(key, at).item;
        self.types.named.insert(key, Symbol { item: ty, pending: None });
        self.types.defined.push((ty, at));
        if let Some((fields, packed)) = body {
            let filled = StructType { name: Some(key.sym()), fields: fields.into(), packed, opaque: false };
            *self.module.ctx.types.get_mut(ty.0) = TypeData::Struct(filled);
        }
        Ok(())
    }

    fn define_alias(&mut self, key: Key, ty: Type, at: usize) -> Result<()> {
        self.types.defined.push((ty, at));
        match self.types.named.insert(key, Symbol { item: ty, pending: None }) {
            Some(_) => error(at, "only struct types may be used before their definition"),
            None => Ok(()),
        }
    }

    /// Named types nest without nesting in the text. What walks them later recurses, so they are bounded too.
    pub(super) fn check_type_nesting(&mut self) -> Result<()> {
        while let Some(&(ty, at)) = self.types.defined.get(self.types.checked) {
            if self.types.depth(&self.module.ctx, ty, MAX_NESTING).is_none() {
                return error(at, format!("the type is recursive, or nests deeper than the limit of {MAX_NESTING}"));
            }
            self.types.checked += 1;
        }
        Ok(())
    }

    pub(super) fn finish_types(&mut self) -> Result<()> {
        match first_undefined(&self.types.named) {
            Some((at, key)) => error(at, format!("use of undefined type {}", self.show_key('%', key))),
            None => self.check_type_nesting(),
        }
    }

    pub(super) fn show_type(&self, ty: Type) -> String {
        format!("'{}'", crate::print::type_text(self.ctx(), ty))
    }
}
