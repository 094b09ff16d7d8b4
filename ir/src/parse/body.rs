//! A function's body: its blocks, and the table of its local names.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::attributes::GroupUser;
use super::globals::Parameter;
use super::{Key, Name, Numbering, Parser, Result, Symbol, Token, error, first_undefined, upgrade};
use crate::{Block, ConstData, DebugRecord, Function, Global, Inst, Op, Position, Type, Value};

/// Most bodies have fewer names, so that their table need not grow.
const USUAL_LOCALS: usize = 100;

pub(super) struct Body {
    pub f: Function,
    locals: FxHashMap<Key, Symbol<Value>>,
    numbering: Numbering,
    /// The debug records that wait for the next instruction.
    pub records: Vec<DebugRecord>,
}

#[derive(Default)]
pub(super) struct BlockAddresses {
    /// The labels named in functions that are still to come. They become its first blocks, in this order.
    promised: FxHashMap<Global, Promises>,
    /// The index of each body that has been read.
    bodies: FxHashMap<Global, usize>,
    /// The named blocks of those, gathered when an address is first taken afterwards.
    labels: FxHashMap<Global, FxHashMap<Key, Block>>,
}

/// For each label, its block and the place of its first use.
type Promises = FxHashMap<Key, (Block, usize)>;

impl Parser<'_> {
    pub(super) fn body(&mut self) -> &mut Body {
        self.body.as_mut().expect("inside a function")
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        match (value, &self.body) {
            (Value::Const(constant), _) => self.ctx().const_type(constant),
            (_, body) => body.as_ref().expect("inside a function").f.type_of(self.ctx(), value),
        }
    }

    pub(super) fn function_body(&mut self, global: Global, parameters: &[Parameter]) -> Result<()> {
        let types: Vec<Type> = parameters.iter().map(|parameter| parameter.ty).collect();
        let mut body = Body {
            f: Function::new(global, &types),
            locals: FxHashMap::with_capacity_and_hasher(USUAL_LOCALS, Default::default()),
            numbering: Numbering::default(),
            records: Vec::new(),
        };
        for (key, (block, at)) in self.block_addresses.promised.remove(&global).unwrap_or_default() {
            while body.f.block_capacity() <= block.0 as usize {
                body.f.create_block();
            }
            body.f.mark_address_taken(block);
            body.locals.insert(key, Symbol { item: block.into(), pending: Some(at) });
        }
        self.body = Some(body);
        for (index, parameter) in parameters.iter().enumerate() {
            self.define_local(parameter.key, Value::Arg(index as u32), parameter.at)?;
        }
        self.t.expect(b'{')?;
        if self.t.is(b'}') {
            return self.t.fail("function body requires at least one basic block");
        }
        self.block()?;
        while !self.t.eat(b'}') {
            if self.t.word() == "uselistorder" { self.use_list_order() } else { self.block() }?;
        }
        let Body { mut f, locals, .. } = self.body.take().expect("inside a function");
        if let Some((at, key)) = first_undefined(&locals) {
            return error(at, format!("use of undefined value {}", self.show_key('%', key)));
        }
        upgrade::expand_obsolete_constants(self.ctx(), &mut f, &self.obsolete);
        f.shrink_to_fit();
        self.block_addresses.bodies.insert(global, self.module.functions.len());
        self.module.functions.push(f);
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        self.poll()?;
        let at = self.t.at;
        let written = if let Token::Label(name) = self.t.token { Some(self.key(name)) } else { None };
        self.t.advance_if(written.is_some());
        let key = self.body().numbering.key(written, at, "label")?;
        let block = self.local_symbol(key, Type::LABEL, at)?.as_block().expect("a label is a block");
        let body = self.body();
        if body.f.is_block_placed(block) {
            return error(at, format!("redefinition of label {}", self.show_key('%', key)));
        }
        body.locals.insert(key, Symbol { item: block.into(), pending: None });
        body.f.swap_name(block.into(), key.sym());
        body.f.place_block(block, None);
        while self.statement(block)?.is_none_or(|inst| !self.body().f.op(inst).is_terminator()) {}
        Ok(())
    }

    /// An instruction with its name and attachments, or else a debug record.
    fn statement(&mut self, block: Block) -> Result<Option<Inst>> {
        let at = self.t.at;
        let mut written = None;
        match self.t.token {
            Token::Record(kind) => return self.debug_record(kind).map(|()| None),
            Token::Local(name) => {
                written = Some(self.key(name));
                self.t.advance();
                self.t.expect(b'=')?;
            }
            _ => {}
        }
        let Some(inst) = self.instruction()? else { return Ok(None) };
        self.groups.assign(GroupUser::Call(self.module.functions.len(), inst));
        while self.t.eat(b',') {
            let (kind, md) = self.attachment()?;
            self.body().f.set_metadata(inst, kind, Some(md));
        }
        let Body { f, records, .. } = self.body();
        f.place(inst, Position::End(block));
        f.set_source_offset(inst, at);
        if !records.is_empty() {
            records.drain(..).for_each(|record| _ = f.add_record(inst, record));
        }
        match (f.ty(inst), written) {
            (Type::VOID, Some(_)) => return error(at, "instructions returning void cannot have a name"),
            (Type::VOID, None) => {}
            _ => self.define_local(written, inst.into(), at)?,
        }
        Ok(Some(inst))
    }

    fn define_local(&mut self, written: Option<Key>, value: Value, at: usize) -> Result<()> {
        let body = self.body();
        let key = body.numbering.key(written, at, "value")?;
        body.f.swap_name(value, key.sym());
        match body.locals.insert(key, Symbol { item: value, pending: None }) {
            None => Ok(()),
            Some(Symbol { item: stand_in, pending: Some(first_use) }) => {
                self.check_local_type(key, value, self.type_of(stand_in), first_use)?;
                self.body().f.replace_all_uses(stand_in, value);
                Ok(())
            }
            Some(_) => error(at, format!("multiple definition of local value named {}", self.show_key('%', key))),
        }
    }

    /// `%name`, used as a value of type `ty`.
    pub(super) fn local(&mut self, name: Name<'_>, ty: Type) -> Result<Value> {
        let at = self.t.at;
        self.t.advance();
        self.local_symbol(self.key(name), ty, at)
    }

    /// A value that is not defined yet gets a stand-in; a block is simply made early.
    fn local_symbol(&mut self, key: Key, ty: Type, at: usize) -> Result<Value> {
        let Body { f, locals, .. } = self.body();
        let value = match locals.entry(key) {
            Entry::Occupied(known) => known.get().item,
            Entry::Vacant(slot) => {
                let item =
                    if ty == Type::LABEL { f.create_block().into() } else { f.create_inst(Op::Freeze, ty, &[]).into() };
                slot.insert(Symbol { item, pending: Some(at) }).item
            }
        };
        self.check_local_type(key, value, ty, at)?;
        Ok(value)
    }

    fn check_local_type(&self, key: Key, value: Value, expected: Type, at: usize) -> Result<()> {
        let found = self.type_of(value);
        if found != expected {
            let (name, found, expected) = (self.show_key('%', key), self.show_type(found), self.show_type(expected));
            return error(at, format!("{name} defined with type {found} but expected {expected}"));
        }
        if expected == Type::LABEL && value.as_block().is_none() { error(at, "expected a basic block") } else { Ok(()) }
    }

    /// After the word `blockaddress`.
    pub(super) fn block_address(&mut self, ty: Type) -> Result<ConstData> {
        self.t.expect(b'(')?;
        let function = self.global_reference(ty)?;
        self.t.expect(b',')?;
        let (Token::Local(name), at) = (self.t.token, self.t.at) else {
            return self.t.fail("expected basic block name");
        };
        let key = self.key(name);
        self.t.advance();
        self.t.expect(b')')?;
        let block = if self.body.as_ref().is_some_and(|body| body.f.global == function) {
            let block = self.local_symbol(key, Type::LABEL, at)?.as_block().expect("a label is a block");
            self.body().f.mark_address_taken(block);
            block
        } else if let Some(&index) = self.block_addresses.bodies.get(&function) {
            let f = &mut self.module.functions[index];
            let named = || f.blocks().map(|block| (Key::Name(f.name(block)), block)).collect();
            let Some(&block) = self.block_addresses.labels.entry(function).or_insert_with(named).get(&key) else {
                return error(
                    at,
                    "the function has no block of this name; after its definition only named blocks can be addressed",
                );
            };
            f.mark_address_taken(block);
            block
        } else {
            let promised = self.block_addresses.promised.entry(function).or_default();
            let next = Block(promised.len() as u32);
            promised.entry(key).or_insert((next, at)).0
        };
        Ok(ConstData::BlockAddress(function, block))
    }

    pub(super) fn finish_block_addresses(&self) -> Result<()> {
        match self.block_addresses.promised.values().flat_map(Promises::values).map(|&(_, at)| at).min() {
            Some(at) => error(at, "blockaddress of something that is not a function with a body"),
            None => Ok(()),
        }
    }
}
