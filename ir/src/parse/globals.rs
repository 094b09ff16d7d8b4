//! Global variables, aliases, ifuncs and the headers of functions.

use rustc_hash::FxHashMap;

use super::attributes::GroupUser;
use super::{Key, Name, Numbering, Parser, Result, Symbol, Token, error, first_undefined, upgrade};
use crate::intern::lock;
use crate::{
    Align, Attachments, AttrKind, AttrPlace, CallConv, DllStorage, FunctionInfo, Global, GlobalData, GlobalKind,
    Linkage, Sanitizer, Sym, TlsModel, Type, TypeData, UnnamedAddr, VariableInfo, Visibility,
};

#[derive(Default)]
pub(super) struct GlobalSymbols {
    table: FxHashMap<Key, Symbol<Global>>,
    numbering: Numbering,
}

/// A parameter as its function's header writes it.
pub(super) struct Parameter {
    pub ty: Type,
    pub key: Option<Key>,
    pub at: usize,
}

fn blank(name: Sym) -> GlobalData {
    GlobalData::new(name, Type::I8, GlobalKind::Variable(VariableInfo::default()))
}

impl Parser<'_> {
    /// `@name`, used as a value of type `ty`.
    pub(super) fn global_reference(&mut self, ty: Type) -> Result<Global> {
        let (Token::Global(name), at) = (self.t.token, self.t.at) else { return self.t.fail("expected a global") };
        let &TypeData::Ptr(space) = self.ctx().type_data(ty) else {
            return error(at, "global variable reference must have pointer type");
        };
        self.t.advance();
        let global = self.global_symbol(self.key(name), space, at).item;
        self.expect_type(self.ctx().ptr_type(self.ctx().global(global).address_space), ty, at)?;
        Ok(global)
    }

    /// A global that is not defined yet gets a blank entry, which its definition overwrites.
    fn global_symbol(&mut self, key: Key, address_space: u32, at: usize) -> Symbol<Global> {
        *self.globals.table.entry(key).or_insert_with(|| {
            let id = self.module.ctx.globals.data.push_with(|_| GlobalData { address_space, ..blank(key.sym()) });
            Symbol { item: Global(id), pending: Some(at) }
        })
    }

    /// Claims a name. The rest of the definition may refer to it, so its data is filled in later.
    fn define_global(&mut self, name: Name<'_>, address_space: u32, at: usize) -> Result<Global> {
        let key = self.globals.numbering.key(Some(self.key(name)), at, "global")?;
        let Symbol { item: global, pending } = self.global_symbol(key, address_space, at);
        let Some(first_use) = pending else {
            return error(at, format!("redefinition of global {}", self.show_key('@', key)));
        };
        let used_as = self.ctx().ptr_type(self.ctx().global(global).address_space);
        self.expect_type(self.ctx().ptr_type(address_space), used_as, first_use)?;
        self.globals.table.insert(key, Symbol { item: global, pending: None });
        lock(&self.ctx().globals.index).add(global, key.sym());
        Ok(global)
    }

    fn complete_global(&mut self, global: Global, data: GlobalData, at: usize) {
        let slot = self.module.ctx.global_mut(global);
        *slot = GlobalData { name: slot.name, source_offset: Some(at as u32), ..data };
        self.groups.assign(GroupUser::Global(global));
    }

    /// Linkage, preemption, visibility and DLL storage; also whether the linkage was written.
    fn global_prefix(&mut self) -> Result<(GlobalData, bool)> {
        let mut data = blank(Sym::EMPTY);
        let at = self.t.at;
        let linkage = self.t.eat_keyword(Linkage::from_name);
        data.linkage = linkage.unwrap_or_default();
        data.dso_local = !self.t.eat_word("dso_preemptable") && self.t.eat_word("dso_local");
        data.visibility = self.t.eat_keyword(Visibility::from_name).unwrap_or_default();
        data.dll_storage = self.t.eat_keyword(DllStorage::from_name);
        if data.linkage.is_local() && (data.visibility != Visibility::Default || data.dll_storage.is_some()) {
            return error(at, "symbol with local linkage must have default visibility and no DLL storage class");
        }
        if data.dso_local && data.dll_storage == Some(DllStorage::Import) {
            return error(at, "dso_location and DLL-StorageClass mismatch");
        }
        data.dso_local |= data.is_implicitly_dso_local();
        Ok((data, linkage.is_some()))
    }

    pub(super) fn global(&mut self, name: Name<'_>) -> Result<()> {
        let at = self.t.at;
        self.t.advance();
        self.t.expect(b'=')?;
        let (mut data, has_linkage) = self.global_prefix()?;
        if self.t.eat_word("thread_local") {
            let model = self.t.is(b'(').then(|| self.t.in_parens(|t| t.keyword("a TLS model", TlsModel::from_name)));
            data.thread_local = Some(model.transpose()?.unwrap_or(TlsModel::General));
        }
        data.unnamed_addr = self.t.eat_keyword(UnnamedAddr::from_name);
        let global = if matches!(self.t.word(), "alias" | "ifunc") {
            self.indirect_symbol(&mut data)?;
            self.define_global(name, data.address_space, at)?
        } else {
            data.address_space = self.address_space()?.unwrap_or(0);
            let global = self.define_global(name, data.address_space, at)?;
            self.variable(&mut data, has_linkage)?;
            global
        };
        while self.t.eat(b',') {
            if !self.variable_property(&mut data)? && !self.object_property(&mut data, global)? {
                return self.t.fail("unknown global variable property");
            }
        }
        data.attrs.function = self.function_attrs()?;
        self.complete_global(global, data, at);
        Ok(())
    }

    fn variable(&mut self, data: &mut GlobalData, has_linkage: bool) -> Result<()> {
        let externally_initialized = self.t.eat_word("externally_initialized");
        let constant = self.t.eat_word("constant");
        if !constant && !self.t.eat_word("global") {
            return self.t.fail("expected 'global' or 'constant'");
        }
        let at = self.t.at;
        data.value_type = self.first_class_type()?;
        if matches!(data.value_type, Type::LABEL | Type::METADATA | Type::TOKEN) {
            return error(at, "invalid type for global variable");
        }
        let declared = has_linkage && matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        let initializer = (!declared).then(|| self.constant(data.value_type)).transpose()?;
        data.kind =
            GlobalKind::Variable(VariableInfo { initializer, constant, externally_initialized, ..Default::default() });
        Ok(())
    }

    fn indirect_symbol(&mut self, data: &mut GlobalData) -> Result<()> {
        let kind = if self.t.advance() == Token::Word("alias") { GlobalKind::Alias } else { GlobalKind::IFunc };
        data.value_type = self.ty()?;
        self.t.expect(b',')?;
        let at = self.t.at;
        let target = match self.t.word() {
            "bitcast" | "getelementptr" | "addrspacecast" | "inttoptr" => self.untyped_expression()?,
            _ => self.typed_constant()?,
        };
        let &TypeData::Ptr(space) = self.ctx().type_data(self.ctx().const_type(target)) else {
            return error(at, "an alias or ifunc must have pointer type");
        };
        (data.kind, data.address_space) = (kind(target), space);
        Ok(())
    }

    fn variable_property(&mut self, data: &mut GlobalData) -> Result<bool> {
        if let Token::MdName(_) = self.t.token {
            let (kind, md) = self.attachment()?;
            data.metadata.add(kind, md);
            return Ok(true);
        }
        let GlobalKind::Variable(info) = &mut data.kind else { return Ok(false) };
        if self.t.eat_word("code_model") {
            if !matches!(self.t.token, Token::String(b"tiny" | b"small" | b"kernel" | b"medium" | b"large")) {
                return self.t.fail("expected global code model string");
            }
            info.code_model = Some(self.string()?);
        } else if let Some(sanitizer) = self.t.eat_keyword(Sanitizer::from_name) {
            info.sanitizers.push(sanitizer);
            info.sanitizers.sort_unstable();
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// A property that variables and functions both have; false if none is next.
    fn object_property(&mut self, data: &mut GlobalData, global: Global) -> Result<bool> {
        if self.t.eat_word("section") {
            data.section = self.string()?;
        } else if self.t.eat_word("partition") {
            data.partition = self.string()?;
        } else if self.t.eat_word("align") {
            data.align = Some(self.t.alignment()?);
        } else if self.t.eat_word("comdat") {
            let mut name = self.ctx().global(global).name;
            if self.t.eat(b'(') {
                let Token::Comdat(written) = self.t.token else { return self.t.fail("expected comdat variable") };
                name = self.key(written).sym();
                self.t.advance();
                self.t.expect(b')')?;
            }
            data.comdat = Some(name);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn calling_convention(&mut self) -> Result<CallConv> {
        if self.t.eat_word("cc") {
            return self.t.number().map(CallConv);
        }
        if self.t.eat_word("riscv_vls_cc") {
            let length: u32 = if self.t.is(b'(') { self.t.in_parens(|t| t.number())? } else { 128 };
            return CallConv::riscv_vls(length).map_or_else(|| self.t.fail("unknown RISC-V ABI VLEN"), Ok);
        }
        Ok(self.t.eat_keyword(CallConv::from_name).unwrap_or_default())
    }

    pub(super) fn function(&mut self, has_body: bool) -> Result<()> {
        self.t.advance();
        let mut metadata = Attachments::default();
        self.function_attachments(&mut metadata)?;
        let linkage_at = self.t.at;
        let (mut data, _) = self.global_prefix()?;
        match data.linkage {
            Linkage::Appending | Linkage::Common => return error(linkage_at, "invalid function linkage type"),
            Linkage::External => {}
            linkage if (linkage == Linkage::ExternWeak) != has_body => {}
            _ => {
                return error(
                    linkage_at,
                    format!("invalid linkage for function {}", if has_body { "definition" } else { "declaration" }),
                );
            }
        }
        let mut info = FunctionInfo { has_body, conv: self.calling_convention()?, ..FunctionInfo::default() };
        data.attrs.ret = self.value_attrs()?;
        let (ret_at, ret) = (self.t.at, self.type_or_void()?);
        self.check_return_type(ret, ret_at)?;
        let (Token::Global(name), at) = (self.t.token, self.t.at) else { return self.t.fail("expected function name") };
        self.t.advance();
        let parameters = self.parameters(&mut data, ret)?;
        data.unnamed_addr = self.t.eat_keyword(UnnamedAddr::from_name);
        data.address_space = self.address_space()?.unwrap_or(self.ctx().layout.program_space);
        let global = self.define_global(name, data.address_space, at)?;
        data.attrs.function = self.function_attrs()?;
        while self.object_property(&mut data, global)? {}
        info.gc = self.t.eat_word("gc").then(|| self.string()).transpose()?;
        for (word, slot) in
            [("prefix", &mut info.prefix), ("prologue", &mut info.prologue), ("personality", &mut info.personality)]
        {
            *slot = self.t.eat_word(word).then(|| self.typed_constant()).transpose()?;
        }
        if has_body {
            self.function_attachments(&mut metadata)?;
        }
        self.complete_global(global, GlobalData { kind: GlobalKind::Function(info), metadata, ..data }, at);
        if has_body { self.function_body(global, &parameters) } else { Ok(()) }
    }

    fn function_attachments(&mut self, metadata: &mut Attachments) -> Result<()> {
        while let Token::MdName(_) = self.t.token {
            let (kind, md) = self.attachment()?;
            metadata.add(kind, md);
        }
        Ok(())
    }

    /// Reads the parameter list, and gives `data` its type and their attributes.
    fn parameters(&mut self, data: &mut GlobalData, ret: Type) -> Result<Vec<Parameter>> {
        self.t.expect(b'(')?;
        let (mut parameters, mut variadic) = (Vec::new(), false);
        while self.next_parameter(parameters.is_empty(), &mut variadic)? {
            let (at, ty) = (self.t.at, self.first_class_type()?);
            data.attrs.set(AttrPlace::Param(parameters.len()), self.value_attrs()?);
            let key = if let Token::Local(name) = self.t.token { Some(self.key(name)) } else { None };
            self.t.advance_if(key.is_some());
            parameters.push(Parameter { ty, key, at });
        }
        let types: Vec<Type> = parameters.iter().map(|parameter| parameter.ty).collect();
        data.value_type = self.ctx().function_type(ret, &types, variadic);
        Ok(parameters)
    }

    pub(super) fn finish_globals(&mut self) -> Result<()> {
        // Intrinsics need no declaration.
        let ctx = &self.module.ctx;
        let undeclared: FxHashMap<Global, usize> = (self.globals.table)
            .extract_if(|key, symbol| symbol.pending.is_some() && ctx.bytes(key.sym()).starts_with(b"llvm."))
            .filter_map(|(_, symbol)| Some((symbol.item, symbol.pending?)))
            .collect();
        if let Some((at, key)) = first_undefined(&self.globals.table) {
            return error(at, format!("use of undefined value {}", self.show_key('@', key)));
        }
        for global in self.ctx().globals() {
            self.finish_global(global)?;
        }
        upgrade::intrinsics(&mut self.module, &undeclared).or_else(|(at, message)| error(at, message))
    }

    fn finish_global(&mut self, global: Global) -> Result<()> {
        let ctx = &mut self.module.ctx;
        let data = ctx.global(global);
        if let Some(comdat) = data.comdat.filter(|comdat| !self.module.comdats.contains_key(comdat)) {
            return error(
                data.source_offset.unwrap_or(0) as usize,
                format!("use of undefined comdat '${}'", ctx.text(comdat)),
            );
        }
        // A function's alignment may be written among its attributes, but is not one.
        if let Some(bytes) = ctx.int_attr(data.attrs.function, AttrKind::Align) {
            let rest = ctx.without_attrs(data.attrs.function, |attr| attr.kind() == Some(AttrKind::Align));
            let data = ctx.global_mut(global);
            (data.align, data.attrs.function) = (Align::new(bytes), rest);
        }
        Ok(())
    }
}
