//! Metadata. Nodes refer to later ones, so equal nodes are merged only once all have been read.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Parser, Result, Symbol, Token, error, first_undefined, unescape};
use crate::{Context, Md, MdData, MdKind, Type};

#[derive(Default)]
pub(super) struct NodeTable {
    numbered: FxHashMap<u32, Symbol<Md>>,
    /// The nodes that are not interned yet.
    drafts: Vec<Md>,
    /// The position of each name in the module's named metadata.
    named: FxHashMap<crate::Sym, usize>,
}

impl Parser<'_> {
    pub(super) fn starts_metadata(&self) -> bool {
        matches!(self.t.token, Token::Punct(b'!') | Token::MdName(_))
    }

    /// A node, a string or a constant.
    pub(super) fn metadata(&mut self) -> Result<Md> {
        if !self.starts_metadata() {
            let (at, ty) = (self.t.at, self.first_class_type()?);
            if ty == Type::METADATA {
                return error(at, "invalid metadata-value-metadata roundtrip");
            }
            return self.constant(ty).map(|constant| self.ctx().md_value(constant));
        }
        let at = self.t.at;
        if self.t.eat(b'!') {
            match self.t.token {
                Token::String(_) => return self.string().map(|text| self.ctx().intern_md(MdData::String(text))),
                Token::Int(_) => return self.t.number().map(|number| self.numbered_node(number, at).item),
                _ => {}
            }
        }
        let data = self.nested(|parser| parser.node_data(false))?;
        if data.references().next().is_none() {
            return Ok(self.ctx().intern_md(data));
        }
        Ok(self.draft(data))
    }

    pub(super) fn metadata_or_null(&mut self) -> Result<Option<Md>> {
        (!self.t.eat_word("null")).then(|| self.metadata()).transpose()
    }

    pub(super) fn node(&mut self) -> Result<Md> {
        let (at, md) = (self.t.at, self.metadata()?);
        if matches!(self.ctx().md_data(md), MdData::String(_) | MdData::Value(_)) {
            error(at, "expected metadata node")
        } else {
            Ok(md)
        }
    }

    /// `{...}` after its `!`, or `!DIKind(...)`.
    fn node_data(&mut self, distinct: bool) -> Result<MdData> {
        if let Token::MdName(kind) = self.t.token {
            return self.debug_node(kind, distinct);
        }
        self.t.expect(b'{')?;
        Ok(MdData::Tuple { distinct, items: self.list(b'}', Self::metadata_or_null)?.into() })
    }

    fn draft(&mut self, data: MdData) -> Md {
        let md = Md(self.ctx().metadata.push_with(|_| data));
        self.nodes.drafts.push(md);
        md
    }

    fn numbered_node(&mut self, number: u32, at: usize) -> Symbol<Md> {
        if let Some(&known) = self.nodes.numbered.get(&number) {
            return known;
        }
        let symbol =
            Symbol { item: self.draft(MdData::Tuple { distinct: false, items: Box::default() }), pending: Some(at) };
        self.nodes.numbered.insert(number, symbol);
        symbol
    }

    /// `!kind !node`
    pub(super) fn attachment(&mut self) -> Result<(MdKind, Md)> {
        let Token::MdName(name) = self.t.token else { return self.t.fail("expected metadata after comma") };
        self.t.advance();
        Ok((self.ctx().md_kind(&unescape(name)), self.node()?))
    }

    pub(super) fn numbered_metadata(&mut self) -> Result<()> {
        let at = self.t.at;
        self.t.advance();
        let number = self.t.number()?;
        self.t.expect(b'=')?;
        let distinct = self.t.eat_word("distinct");
        if !matches!(self.t.token, Token::MdName(_)) {
            self.t.expect(b'!')?;
        }
        let mut data = self.node_data(distinct)?;
        let Symbol { item: md, pending: Some(_) } = self.numbered_node(number, at) else {
            return error(at, "metadata id is already used");
        };
        if data.references().any(|target| target == md) {
            data.make_distinct();
        }
        *self.module.ctx.metadata.get_mut(md.0) = data;
        self.nodes.numbered.insert(number, Symbol { item: md, pending: None });
        Ok(())
    }

    pub(super) fn named_metadata(&mut self, name: &[u8]) -> Result<()> {
        let name = self.ctx().sym(unescape(name));
        self.module.named_metadata_offset.get_or_insert(self.t.at);
        self.t.advance();
        [b'=', b'!', b'{'].into_iter().try_for_each(|punct| self.t.expect(punct))?;
        let items = self.list(b'}', Self::node)?;
        let named = &mut self.module.named_metadata;
        let index = *self.nodes.named.entry(name).or_insert_with(|| (named.len(), named.push((name, Vec::new()))).0);
        named[index].1.extend(items);
        Ok(())
    }

    pub(super) fn finish_metadata(&mut self) -> Result<()> {
        if let Some((at, number)) = first_undefined(&self.nodes.numbered) {
            return error(at, format!("use of undefined metadata '!{number}'"));
        }
        let merged = merge_equal_nodes(&mut self.module.ctx, &self.nodes.drafts);
        if !merged.is_empty() {
            self.module.map_metadata(|_, _, md| Some(merged.get(&md).copied().unwrap_or(md)));
        }
        Ok(())
    }
}

/// Interns the drafts, each after those that it refers to, and returns those that had an equal.
fn merge_equal_nodes(ctx: &mut Context, drafts: &[Md]) -> FxHashMap<Md, Md> {
    let mut merged = FxHashMap::default();
    let mut waiting = SecondaryMap::<Md, bool>::new();
    let (distinct, uniqued): (Vec<Md>, Vec<Md>) = drafts.iter().partition(|&&md| ctx.md_data(md).is_distinct());
    uniqued.iter().for_each(|&md| waiting[md] = true);
    let redirect = |ctx: &mut Context, md: Md, merged: &FxHashMap<Md, Md>| {
        let references = ctx.metadata.get_mut(md.0).references_mut();
        references.for_each(|target| *target = merged.get(target).copied().unwrap_or(*target));
    };
    let mut stack: Vec<(Md, bool)> = uniqued.iter().rev().map(|&md| (md, false)).collect();
    while let Some((md, targets_done)) = stack.pop() {
        if targets_done {
            redirect(ctx, md, &merged);
            let equal = Md(ctx.metadata.adopt(md.0));
            if equal != md {
                merged.insert(md, equal);
            }
        } else if std::mem::take(&mut waiting[md]) {
            stack.push((md, true));
            stack.extend(ctx.md_data(md).references().filter(|&target| waiting[target]).map(|target| (target, false)));
        }
    }
    distinct.into_iter().for_each(|md| redirect(ctx, md, &merged));
    merged
}
