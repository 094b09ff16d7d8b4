//! Attributes and attribute groups.

use rustc_hash::FxHashMap;

use super::constants::int_literal;
use super::{Name, Parser, Result, Token, Tokens, error};
use crate::{
    ALLOC_KINDS, Align, ApInt, Attr, AttrKind, AttrSet, CaptureParts, Captures, Context, FpClass, Global, Inst,
    MemoryEffects, MemoryLocation, ModRef, TypeData,
};

/// What names attribute groups: a global, or a call in the body with this index.
#[derive(Clone, Copy)]
pub(super) enum GroupUser {
    Global(Global),
    Call(usize, Inst),
}

/// Groups are defined at the end of a file, so their users are completed afterwards.
#[derive(Default)]
pub(super) struct Groups {
    defined: FxHashMap<u32, AttrSet>,
    uses: Vec<(GroupUser, u32)>,
    /// The groups that the last list of function attributes named.
    named: Vec<u32>,
}

impl Groups {
    /// Forgets the groups of the last list of function attributes.
    pub fn discard(&mut self) {
        self.named.clear();
    }

    /// Notes whose the last list of function attributes was.
    pub fn assign(&mut self, user: GroupUser) {
        self.uses.extend(self.named.drain(..).map(|group| (user, group)));
    }
}

/// Attributes without types or strings, as the table of intrinsics has them. A range comes last; it
/// is given `width` bits, and left out if that is too few.
pub(crate) fn parse_attr_set(ctx: &Context, text: &str, width: u32) -> AttrSet {
    let mut t = Tokens::new(text.as_bytes());
    ctx.attr_set(std::iter::from_fn(|| {
        let kind = t.eat_keyword(AttrKind::from_name)?;
        let attr =
            if kind == AttrKind::Range { t.in_parens(|t| (t.advance(), t.range(width)).1) } else { t.plain_attr(kind) };
        attr.ok()
    }))
}

impl Parser<'_> {
    /// The attributes of a parameter or a result.
    pub(super) fn value_attrs(&mut self) -> Result<AttrSet> {
        let mut attrs = Vec::new();
        while let Some(attr) = self.attr()? {
            attrs.push(attr);
        }
        Ok(if attrs.is_empty() { AttrSet::EMPTY } else { self.ctx().attr_set(attrs) })
    }

    /// Function attributes. The groups among them are remembered for [`Groups::assign`].
    pub(super) fn function_attrs(&mut self) -> Result<AttrSet> {
        let (mut attrs, mut memory) = (Vec::new(), None);
        loop {
            if let Token::AttrGroup(group) = self.t.token {
                self.groups.named.push(group);
                self.t.advance();
            } else if let Some(effects) = self.t.eat_keyword(old_memory_attr) {
                memory = Some(effects.intersect(memory.unwrap_or(MemoryEffects::ANY)));
            } else if let Some(attr) = self.attr()? {
                attrs.push(attr);
            } else {
                attrs.extend(memory.map(Attr::Memory));
                return Ok(if attrs.is_empty() { AttrSet::EMPTY } else { self.ctx().attr_set(attrs) });
            }
        }
    }

    fn attr(&mut self) -> Result<Option<Attr>> {
        if let Token::String(_) = self.t.token {
            let key = self.string()?;
            let value = if self.t.eat(b'=') { self.string()? } else { Default::default() };
            return Ok(Some(Attr::String(key, value)));
        }
        if self.t.eat_word("nocapture") {
            return Ok(Some(Attr::Captures(Captures::NONE)));
        }
        let Some(kind) = self.t.eat_keyword(AttrKind::from_name) else { return Ok(None) };
        if !kind.takes_type() && kind != AttrKind::Range {
            return match self.t.plain_attr(kind)? {
                Attr::Int(AttrKind::AllocKind, 0) => self.t.fail("expected allockind value"),
                attr => Ok(Some(attr)),
            };
        }
        self.t.expect(b'(')?;
        let (at, ty) = (self.t.at, self.ty()?);
        let attr = match self.ctx().type_data(ty) {
            _ if kind.takes_type() => Attr::Type(kind, ty),
            &TypeData::Int(width) => self.t.range(width)?,
            _ => return error(at, "the range must have integer type"),
        };
        self.t.expect(b')')?;
        Ok(Some(attr))
    }

    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.t.advance();
        let Token::AttrGroup(group) = self.t.token else { return self.t.fail("expected attribute group id") };
        self.t.advance();
        self.t.expect(b'=')?;
        self.t.expect(b'{')?;
        let (at, set) = (self.t.at, self.function_attrs()?);
        self.t.expect(b'}')?;
        if !self.groups.named.is_empty() {
            return error(at, "cannot have an attribute group reference in an attribute group");
        }
        let own = self.groups.defined.entry(group).or_default();
        *own = merge(&self.module.ctx, *own, set);
        if *own == AttrSet::EMPTY { error(at, "attribute group has no attributes") } else { Ok(()) }
    }

    pub(super) fn finish_attribute_groups(&mut self) {
        let mut merged = FxHashMap::default();
        let mut sites = FxHashMap::default();
        let ctx = &mut self.module.ctx;
        for &(user, group) in &self.groups.uses {
            let Some(&added) = self.groups.defined.get(&group) else { continue };
            let mut extend = |ctx: &Context, own| *merged.entry((own, added)).or_insert_with(|| merge(ctx, own, added));
            match user {
                GroupUser::Global(global) => {
                    ctx.global_mut(global).attrs.function = extend(ctx, ctx.global(global).attrs.function);
                }
                GroupUser::Call(body, call) => {
                    let f = &mut self.module.functions[body];
                    let op = *sites.entry((f.op(call), added)).or_insert_with(|| {
                        f.edit_call(ctx, call, |data| data.attrs.function = extend(ctx, data.attrs.function));
                        f.op(call)
                    });
                    f.set_op(call, op);
                }
            }
        }
    }
}

fn merge(ctx: &Context, first: AttrSet, second: AttrSet) -> AttrSet {
    ctx.attr_set(ctx.attrs(first).iter().chain(ctx.attrs(second)).cloned())
}

/// The function attributes that `memory` has replaced.
fn old_memory_attr(word: &str) -> Option<MemoryEffects> {
    let only = |location| MemoryEffects::NONE.with(location, ModRef::all());
    Some(match word {
        "readnone" => MemoryEffects::NONE,
        "readonly" => MemoryEffects::everywhere(ModRef::READ),
        "writeonly" => MemoryEffects::everywhere(ModRef::WRITE),
        "argmemonly" => only(MemoryLocation::Argument),
        "inaccessiblememonly" => only(MemoryLocation::Inaccessible),
        "inaccessiblemem_or_argmemonly" => only(MemoryLocation::Argument).union(only(MemoryLocation::Inaccessible)),
        _ => return None,
    })
}

impl Tokens<'_> {
    /// What follows the name of an attribute that has no type.
    fn plain_attr(&mut self, kind: AttrKind) -> Result<Attr> {
        use AttrKind::*;
        let second = |t: &mut Self| t.eat(b',').then(|| t.number::<u32>()).transpose();
        Ok(match kind {
            Align | AlignStack => {
                self.eat(b'=');
                Attr::Int(kind, self.alignment()?.bytes())
            }
            Dereferenceable | DereferenceableOrNull => {
                Attr::Int(kind, self.in_parens(Self::number::<std::num::NonZeroU64>)?.get())
            }
            UwTable if self.is(b'(') => {
                let lookup = |word: &str| ["sync", "async"].iter().position(|name| *name == word);
                Attr::Int(kind, self.in_parens(|t| t.keyword("unwind table kind", lookup))? as u64 + 1)
            }
            UwTable => Attr::Int(kind, 2),
            AllocKind => Attr::Int(kind, self.in_parens(Self::alloc_kind)?),
            AllocSize => self.in_parens(|t| Ok(Attr::AllocSize(t.number()?, second(t)?)))?,
            VScaleRange => self.in_parens(|t| {
                let least = t.number()?;
                Ok(Attr::VScaleRange(least, second(t)?.unwrap_or(least)))
            })?,
            Captures => Attr::Captures(self.in_parens(Self::captures)?),
            Memory => Attr::Memory(self.in_parens(Self::memory)?),
            NoFpClass => Attr::NoFpClass(self.in_parens(Self::fp_classes)?),
            Initializes => Attr::Initializes(self.in_parens(Self::byte_ranges)?.into()),
            _ => Attr::Flag(kind),
        })
    }

    /// A number of bytes, which may be in parentheses.
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let at = self.at;
        let bytes: u64 = if self.is(b'(') { self.in_parens(Self::number) } else { self.number() }?;
        let cause = if bytes.is_power_of_two() {
            "huge alignments are not supported yet"
        } else {
            "alignment is not a power of two"
        };
        Align::new(bytes).map_or_else(|| error(at, cause), Ok)
    }

    fn range(&mut self, width: u32) -> Result<Attr> {
        let at = self.at;
        let lower = self.range_bound(width)?;
        self.expect(b',')?;
        let upper = self.range_bound(width)?;
        if lower == upper && !lower.is_zero() {
            return error(at, "the range represents the empty set but its limits are not 0");
        }
        Ok(Attr::Range(lower, upper))
    }

    fn range_bound(&mut self, width: u32) -> Result<ApInt> {
        let Token::Int(text) = self.token else { return self.fail("expected integer") };
        let fits = |value: &ApInt| value.active_bits() <= width || value.significant_bits() <= width;
        let Some(value) = int_literal(text, width + 128).filter(fits) else {
            return self.fail("integer is too large for the bit width of specified type");
        };
        self.advance();
        Ok(value.trunc(width))
    }

    /// `start, end`, with the start below the end.
    pub(super) fn int_pair(&mut self) -> Result<(i64, i64)> {
        let (at, start) = (self.at, self.number()?);
        self.expect(b',')?;
        let end = self.number()?;
        if start < end {
            Ok((start, end))
        } else {
            error(at, "expected the end of the range to be larger than its start")
        }
    }

    fn byte_ranges(&mut self) -> Result<Vec<(i64, i64)>> {
        let (at, mut ranges) = (self.at, vec![self.in_parens(Self::int_pair)?]);
        while self.eat(b',') {
            ranges.push(self.in_parens(Self::int_pair)?);
        }
        if ranges.is_sorted_by(|a, b| a.1 < b.0) {
            Ok(ranges)
        } else {
            error(at, "invalid (unordered or overlapping) range list")
        }
    }

    fn alloc_kind(&mut self) -> Result<u64> {
        let (at, text) = (self.at, self.string()?);
        text.split(|&byte| byte == b',').try_fold(0, |bits, word| {
            match ALLOC_KINDS.iter().position(|kind| kind.as_bytes() == word) {
                Some(bit) => Ok(bits | 1 << bit),
                None => error(at, "unknown allockind"),
            }
        })
    }

    fn fp_classes(&mut self) -> Result<FpClass> {
        let classes = match self.token {
            Token::Int(_) => FpClass::from_bits(self.number()?).unwrap_or_default(),
            _ => {
                let lookup = |word: &str| FpClass::WORDS.iter().find(|entry| entry.0 == word).map(|entry| entry.1);
                std::iter::from_fn(|| self.eat_keyword(lookup)).collect()
            }
        };
        if classes.is_empty() { self.fail("expected nofpclass test mask") } else { Ok(classes) }
    }

    /// `name:`, which the lexer takes for a label unless there is a space in it.
    fn eat_qualifier(&mut self, name: &str) -> Result<bool> {
        if !name.is_empty() && self.eat_word(name) {
            return self.expect(b':').map(|()| true);
        }
        Ok(self.advance_if(self.token == Token::Label(Name::Text(name.as_bytes()))))
    }

    fn memory(&mut self) -> Result<MemoryEffects> {
        let (mut effects, mut qualified) = (MemoryEffects::NONE, false);
        loop {
            let mut location = None;
            for &candidate in MemoryLocation::ALL {
                if location.is_none() && self.eat_qualifier(candidate.name())? {
                    location = Some(candidate);
                }
            }
            if qualified && location.is_none() {
                return self.fail("default access kind must be specified first");
            }
            let access = self.keyword("access kind (none, read, write, readwrite)", |word| {
                (0..4).map(ModRef::from_bits_truncate).find(|access| access.name() == word)
            })?;
            effects = location.map_or(MemoryEffects::everywhere(access), |location| effects.with(location, access));
            qualified |= location.is_some();
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Result<Captures> {
        let (mut other, mut ret) = (CaptureParts::empty(), None);
        loop {
            if ret.is_none() && self.eat_qualifier("ret")? {
                ret = Some(CaptureParts::empty());
            }
            let lookup = |word: &str| CaptureParts::WORDS.iter().find(|entry| entry.0 == word).map(|entry| entry.1);
            let part = if self.eat_word("none") {
                CaptureParts::empty()
            } else {
                self.keyword("a capture component", lookup)?
            };
            *ret.as_mut().unwrap_or(&mut other) |= part;
            if !self.eat(b',') {
                return Ok(Captures { other, ret: ret.unwrap_or(other) });
            }
        }
    }
}
