//! Debug-information nodes and debug records.

use std::borrow::Cow;

use super::{Name, Parser, Result, Token, error};
use crate::debug_schema::{FLAG_WORDS, Field, Holds, SUBPROGRAM_FLAG_WORDS, Schema, Shown, schema};
use crate::{DebugRecord, MdData, MdField, MdKind, RecordKind, RecordOperand, Sym, Type};

/// The words for one kind of flags: their common prefix, and the rest with its bits.
type FlagWords = (&'static str, &'static [(&'static str, u32)]);

const SUBPROGRAM_FLAGS: FlagWords = ("DISPFlag", SUBPROGRAM_FLAG_WORDS);
const DEFINITION: u32 = 1 << 3;

fn flags_text((prefix, words): FlagWords, mut bits: u32) -> String {
    let mut parts = Vec::new();
    for (word, own) in words {
        if bits & own == *own {
            parts.push(format!("{prefix}{word}"));
            bits &= !own;
        }
    }
    if bits != 0 || parts.is_empty() {
        parts.push(bits.to_string());
    }
    parts.join(" | ")
}

impl Parser<'_> {
    /// `!DIKind(...)`
    pub(super) fn debug_node(&mut self, kind: &[u8], distinct: bool) -> Result<MdData> {
        let at = self.t.at;
        let Some(schema) = schema(kind) else { return self.t.fail("expected metadata type") };
        self.t.advance();
        self.t.expect(b'(')?;
        let fields = match schema.kind {
            "DIExpression" => self.list(b')', |parser| Ok(("", MdField::Word(parser.constant_word()?))))?,
            _ => self.named_fields(schema, at)?,
        };
        let is_definition = |(name, field): &(&str, MdField)| matches!(field, MdField::Word(flags) if *name == "spFlags" && self.ctx().text(*flags).contains("Definition"));
        if !distinct && (matches!(schema.kind, "DICompileUnit" | "DIAssignID") || fields.iter().any(is_definition)) {
            return error(at, format!("missing 'distinct', required for this !{}", schema.kind));
        }
        // A type with an identifier is the one definition of that type, so `opt` makes it distinct.
        let distinct = distinct || fields.iter().any(|(name, _)| *name == "identifier");
        Ok(MdData::Node { distinct, kind: schema.kind, fields: fields.into() })
    }

    fn named_fields(&mut self, schema: &Schema, node_at: usize) -> Result<Vec<(&'static str, MdField)>> {
        let mut given: smallvec::SmallVec<[Option<MdField>; 8]> = schema.fields.iter().map(|_| None).collect();
        let (mut first, mut old_flags) = (true, DEFINITION);
        while self.t.next_item(std::mem::take(&mut first), b')')? {
            let (Token::Label(Name::Text(name)), at) = (self.t.token, self.t.at) else {
                return self.t.fail("expected field label here");
            };
            self.t.advance();
            let shown = || String::from_utf8_lossy(name);
            match schema.fields.iter().position(|field| field.name.as_bytes() == name) {
                Some(index) if given[index].is_some() => {
                    return error(at, format!("field '{}' cannot be specified more than once", shown()));
                }
                Some(index) if name == b"emissionKind" => given[index] = Some(self.emission_kind()?),
                Some(index) => given[index] = Some(self.field_value(schema.fields[index].holds)?),
                None if schema.kind == "DISubprogram" && self.old_subprogram_field(name, &mut old_flags)? => {}
                None => return error(at, format!("invalid field '{}'", shown())),
            }
        }
        let mut fields = Vec::with_capacity(given.iter().flatten().count());
        for (field, value) in schema.fields.iter().zip(given) {
            let value = match value {
                None if field.required => return error(node_at, format!("missing required field '{}'", field.name)),
                None if field.holds == Holds::SubprogramFlags => {
                    MdField::Word(self.ctx().sym(flags_text(SUBPROGRAM_FLAGS, old_flags)))
                }
                None if field.shown == Shown::Always => self.default_value(field),
                Some(value) if field.shown != Shown::UnlessDefault || !self.is_default(field, &value) => value,
                _ => continue,
            };
            fields.push((field.name, value));
        }
        Ok(fields)
    }

    fn default_value(&self, field: &Field) -> MdField {
        match field.holds {
            Holds::Ref => MdField::Ref(None),
            Holds::String => MdField::String(Sym::EMPTY),
            _ => MdField::Word(self.ctx().sym(field.default)),
        }
    }

    fn is_default(&self, field: &Field, value: &MdField) -> bool {
        match value {
            MdField::Ref(target) => target.is_none(),
            MdField::List(items) => items.is_empty(),
            MdField::String(text) | MdField::Word(text) => self.ctx().bytes(*text) == field.default.as_bytes(),
        }
    }

    fn field_value(&mut self, holds: Holds) -> Result<MdField> {
        Ok(match holds {
            Holds::String => MdField::String(self.string()?),
            Holds::Bool => {
                self.truth().map(|truth| MdField::Word(self.ctx().sym(if truth { "true" } else { "false" })))?
            }
            Holds::Number => MdField::Word(self.constant_word()?),
            Holds::NumberOrRef if matches!(self.t.token, Token::Int(_)) => MdField::Word(self.constant_word()?),
            Holds::NumberOrRef | Holds::Ref => MdField::Ref(self.metadata_or_null()?),
            Holds::List => {
                MdField::List(self.t.expect(b'{').and_then(|()| self.list(b'}', Self::metadata_or_null))?.into())
            }
            Holds::Flags => MdField::Word(self.debug_flags(("DIFlag", FLAG_WORDS))?),
            Holds::SubprogramFlags => MdField::Word(self.debug_flags(SUBPROGRAM_FLAGS)?),
        })
    }

    /// Older files give it as a number.
    fn emission_kind(&mut self) -> Result<MdField> {
        const KINDS: [&str; 4] = ["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"];
        let lookup = |word: &str| KINDS.iter().position(|kind| *kind == word);
        let (at, index) = (self.t.at, self.t.eat_keyword(lookup).map_or_else(|| self.t.number(), Ok)?);
        KINDS
            .get(index)
            .map_or_else(|| error(at, "invalid emission kind"), |kind| Ok(MdField::Word(self.ctx().sym(kind))))
    }

    fn truth(&mut self) -> Result<bool> {
        self.t.keyword("'true' or 'false'", |word| word.parse().ok())
    }

    /// An integer or the name of a constant, which is kept as it is written.
    fn constant_word(&mut self) -> Result<Sym> {
        let text: Cow<'_, str> = match self.t.token {
            Token::Int(text) if text.starts_with('u') => self.t.number::<u64>()?.to_string().into(),
            Token::Int(text) => (self.t.advance(), text.into()).1,
            Token::Word(word) if word.starts_with(|first: char| first.is_ascii_uppercase()) => {
                (self.t.advance(), word.into()).1
            }
            _ => return self.t.fail("expected an integer or a named constant"),
        };
        Ok(self.ctx().sym(&*text))
    }

    fn debug_flags(&mut self, words: FlagWords) -> Result<Sym> {
        let lookup = |word: &str| match word.strip_prefix(words.0)? {
            "Zero" => Some(0),
            rest => words.1.iter().find(|entry| entry.0 == rest).map(|entry| entry.1),
        };
        let mut bits = 0;
        loop {
            bits |= if let Token::Int(_) = self.t.token {
                self.t.number()?
            } else {
                self.t.keyword("debug info flag", lookup)?
            };
            if !self.t.eat(b'|') {
                return Ok(self.ctx().sym(flags_text(words, bits)));
            }
        }
    }

    /// The fields that `spFlags` has replaced; false if `name` is none of them.
    fn old_subprogram_field(&mut self, name: &[u8], flags: &mut u32) -> Result<bool> {
        let bit = match name {
            b"isLocal" => 1 << 2,
            b"isDefinition" => DEFINITION,
            b"isOptimized" => 1 << 4,
            b"virtuality" => {
                let word = self.constant_word()?;
                *flags |= match self.ctx().bytes(word) {
                    b"DW_VIRTUALITY_virtual" | b"1" => 1,
                    b"DW_VIRTUALITY_pure_virtual" | b"2" => 2,
                    _ => 0,
                };
                return Ok(true);
            }
            _ => return Ok(false),
        };
        *flags = if self.truth()? { *flags | bit } else { *flags & !bit };
        Ok(true)
    }

    fn record_operand(&mut self) -> Result<RecordOperand> {
        if self.t.advance_if(self.t.token == Token::MdName(b"DIArgList")) {
            self.t.expect(b'(')?;
            return self.list(b')', Self::typed_value).map(RecordOperand::List);
        }
        if self.starts_metadata() {
            self.metadata().map(RecordOperand::Md)
        } else {
            self.typed_value().map(RecordOperand::Value)
        }
    }

    /// `#dbg_value(...)` and its kin.
    pub(super) fn debug_record(&mut self, kind: &str) -> Result<()> {
        let at = self.t.at;
        let Some(kind) = RecordKind::from_name(kind) else { return self.t.fail("expected debug record type here") };
        self.t.advance();
        self.t.expect(b'(')?;
        let operands = self.list(b')', Self::record_operand)?;
        self.queue_record(DebugRecord { kind, operands }, at)
    }

    fn queue_record(&mut self, record: DebugRecord, at: usize) -> Result<()> {
        let expected = match record.kind {
            RecordKind::Label => 2,
            RecordKind::Assign => 7,
            _ => 4,
        };
        if record.operands.len() != expected {
            return error(at, format!("#{} takes {expected} operands", record.kind.name()));
        }
        self.body().records.push(record);
        Ok(())
    }

    /// Reads the rest of a call of `@llvm.dbg.KIND` as a record; false if there is no such record.
    pub(super) fn debug_intrinsic(&mut self, name: &[u8]) -> Result<bool> {
        let at = self.t.at;
        let Some(kind) = RecordKind::for_intrinsic(name) else { return Ok(false) };
        self.t.advance();
        self.t.expect(b'(')?;
        // `llvm.dbg.value` once had an offset, the one argument that is not metadata.
        let arguments = self.list(b')', |parser| match parser.ty()? {
            Type::METADATA => parser.record_operand().map(Some),
            ty => parser.value(ty).map(|_| None),
        })?;
        let mut operands: Vec<RecordOperand> = arguments.into_iter().flatten().collect();
        self.function_attrs()?;
        self.groups.discard();
        let mut location = None;
        while self.t.eat(b',') {
            location = Some(self.attachment()?).filter(|(kind, _)| *kind == MdKind::DBG).or(location);
        }
        // Without a location it is not valid debug information, which LLVM drops.
        if let Some((_, location)) = location {
            operands.push(RecordOperand::Md(location));
            self.queue_record(DebugRecord { kind, operands }, at)?;
        }
        Ok(true)
    }
}
