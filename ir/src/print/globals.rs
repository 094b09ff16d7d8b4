//! A module's header and globals, and the frame of each function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, used_types, write_name, write_quoted};
use crate::intrinsic::is_target_intrinsic;
use crate::intrinsic::table::Row;
use crate::{
    AttrSet, Block, CallConv, Context, Function, Global, GlobalData, GlobalKind, Intrinsic, Linkage, Md, Module, Sym,
    TlsModel, Value, VariableInfo, Visibility,
};

pub(super) type Bodies<'a> = FxHashMap<Global, &'a Function>;

/// The column of the comment that lists a block's predecessors.
const COMMENT_COLUMN: usize = 50;

/// Variables, aliases, ifuncs and functions are each printed together.
fn section(data: &GlobalData) -> u8 {
    match data.kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) => 1,
        GlobalKind::IFunc(_) => 2,
        GlobalKind::Function(_) => 3,
    }
}

pub(super) fn in_print_order(ctx: &Context) -> Vec<Global> {
    let mut globals = ctx.globals();
    globals.sort_by_key(|&global| section(ctx.global(global)));
    globals
}

/// A defined function as another module would declare it.
fn declaration_of(data: &GlobalData) -> GlobalData {
    let info = crate::FunctionInfo {
        conv: data.as_function().map(|info| info.conv).unwrap_or_default(),
        ..Default::default()
    };
    let (kind, metadata) = (GlobalKind::Function(info), Default::default());
    GlobalData { kind, metadata, linkage: Linkage::External, dll_storage: None, comdat: None, ..data.clone() }
}

impl<'a> Printer<'a> {
    /// Numbers what comes first though it is printed late.
    pub(super) fn number_module(&mut self, module: &Module) {
        for data in in_print_order(self.ctx).into_iter().map(|global| self.ctx.global(global)) {
            if data.attrs.function != AttrSet::EMPTY {
                self.groups.number(data.attrs.function);
            }
            if data.as_function().is_none() {
                data.metadata.iter().for_each(|(_, md)| self.number_node(md));
            }
        }
        module.named_metadata.iter().flat_map(|(_, items)| items).for_each(|&md| self.number_node(md));
    }

    pub(super) fn module(&mut self, module: &'a Module) {
        self.header(module);
        let bodies = module.functions.iter().map(|f| (f.global, f)).collect();
        self.contents(module, &in_print_order(self.ctx), &bodies, &module.named_metadata);
    }

    /// A module of `globals` and the module's flags alone, which must refer to no other global. A function that is not
    /// among `bodies` is declared.
    pub fn excerpt(&mut self, module: &'a Module, globals: &[Global], bodies: &[&'a Function]) {
        let (ctx, mut globals) = (self.ctx, globals.to_vec());
        globals.sort_by_key(|&global| (section(ctx.global(global)), global));
        let nameless = globals.iter().copied().filter(|&global| ctx.global(global).name == Sym::EMPTY);
        (self.bodies, self.globals) = (&module.functions, Some(nameless.zip(0..).collect()));
        let flags = module.named_metadata.iter().filter(|(name, _)| ctx.bytes(*name) == b"llvm.module.flags");
        let flags: Vec<_> = flags.cloned().collect();
        self.header(module);
        self.contents(module, &globals, &bodies.iter().map(|&f| (f.global, f)).collect(), &flags);
    }

    fn contents(&mut self, module: &Module, globals: &[Global], bodies: &Bodies<'a>, named: &[(Sym, Vec<Md>)]) {
        let ctx = self.ctx;
        self.type_definitions(used_types::identified_structs(ctx, globals, bodies, named));
        self.comdats(module, globals);
        let mut previous = None;
        for &global in globals {
            let data = ctx.global(global);
            if previous.replace(section(data)) != Some(section(data)) || data.as_function().is_some() {
                self.put("\n");
            }
            match (&data.kind, bodies.get(&global)) {
                (_, Some(f)) => self.definition(f),
                (GlobalKind::Function(_), None) => self.function_header(global, false).put("\n").done(),
                _ => self.data_symbol(global),
            }
        }
        self.attribute_groups();
        self.metadata_definitions(named);
    }

    fn header(&mut self, module: &Module) {
        let ctx = self.ctx;
        if module.id != Sym::EMPTY && !ctx.bytes(module.id).contains(&b'\n') {
            self.put("; ModuleID = '").put(ctx.bytes(module.id)).put("'\n");
        }
        if module.source_filename != Sym::EMPTY {
            self.put("source_filename = ").quoted(module.source_filename).put("\n");
        }
        if !ctx.layout.text().is_empty() {
            self.put("target datalayout = \"").put(ctx.layout.text()).put("\"\n");
        }
        if ctx.triple != Sym::EMPTY {
            self.put("target triple = ").quoted(ctx.triple).put("\n");
        }
        if let Some(lines) = module.asm.strip_suffix(b"\n") {
            for line in lines.split(|&byte| byte == b'\n') {
                write_quoted(&mut self.put("\nmodule asm ").out, line);
            }
            self.put("\n");
        }
    }

    fn type_definitions(&mut self, mut structs: Vec<crate::Type>) {
        let ctx = self.ctx;
        let is_named = |&ty: &crate::Type| ctx.as_struct(ty).is_some_and(|data| data.name != Some(Sym::EMPTY));
        structs.sort_by_key(is_named);
        for &ty in structs.iter().filter(|ty| !is_named(ty)) {
            self.types.number(ty);
        }
        self.put(if structs.is_empty() { "" } else { "\n" });
        for ty in structs {
            self.ty(ty);
            self.put(" = type ").struct_body(ty).put("\n");
        }
    }

    /// Those that are used, by functions first.
    fn comdats(&mut self, module: &Module, globals: &[Global]) {
        let ctx = self.ctx;
        let (others, functions) =
            globals.split_at(globals.partition_point(|&global| ctx.global(global).as_function().is_none()));
        let mut seen = FxHashSet::default();
        for comdat in functions
            .iter()
            .chain(others)
            .filter_map(|&global| ctx.global(global).comdat)
            .filter(|&name| seen.insert(name))
        {
            write_name(&mut self.put("\n$").out, ctx.bytes(comdat));
            self.put(" = comdat ").put(module.comdats.get(&comdat).map_or("any", |kind| kind.name())).put("\n");
        }
    }

    /// Linkage, preemption, visibility and DLL storage, each with a space after it.
    fn linkage(&mut self, data: &GlobalData) -> &mut Self {
        self.word_if(data.linkage != Linkage::External, data.linkage.name());
        self.word_if(data.dso_local && !data.is_implicitly_dso_local(), "dso_local");
        self.word_if(data.visibility != Visibility::Default, data.visibility.name());
        self.word_if(data.dll_storage.is_some(), data.dll_storage.map_or("", |storage| storage.name()))
    }

    /// A variable, an alias or an ifunc.
    fn data_symbol(&mut self, global: Global) {
        let data = self.ctx.global(global);
        self.global_name(global);
        self.put(" = ").word_if(data.is_declaration() && data.linkage == Linkage::External, "external").linkage(data);
        match data.thread_local {
            None => &mut *self,
            Some(TlsModel::General) => self.put("thread_local "),
            Some(model) => self.put("thread_local(").put(model.name()).put(") "),
        };
        self.word_if(data.unnamed_addr.is_some(), data.unnamed_addr.map_or("", |kind| kind.name()));
        match &data.kind {
            GlobalKind::Variable(info) => self.variable(data, info),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                self.put(if matches!(data.kind, GlobalKind::Alias(_)) { "alias " } else { "ifunc " })
                    .ty(data.value_type);
                self.put(", ");
                if self.ctx.as_expr(*target).is_some() { self.value(*target) } else { self.typed_value(*target) }
            }
            GlobalKind::Function(_) => {}
        }
        self.object_properties(data, ", ");
        self.attachments(&data.metadata, ", ");
        self.group_reference(data.attrs.function);
        self.put("\n");
    }

    fn variable(&mut self, data: &GlobalData, info: &VariableInfo) {
        if data.address_space != 0 {
            self.put("addrspace(").number(data.address_space).put(") ");
        }
        self.word_if(info.externally_initialized, "externally_initialized");
        self.put(if info.constant { "constant " } else { "global " }).ty(data.value_type);
        if let Some(initializer) = info.initializer {
            self.put(" ").value(initializer);
        }
    }

    /// Section, partition, comdat, alignment and the like, each after `separator`.
    fn object_properties(&mut self, data: &GlobalData, separator: &str) {
        let variable = data.as_variable();
        let code_model = variable.and_then(|info| info.code_model).unwrap_or_default();
        for (word, text) in [("section ", data.section), ("partition ", data.partition), ("code_model ", code_model)] {
            if text != Sym::EMPTY {
                self.put(separator).put(word).quoted(text);
            }
        }
        for sanitizer in variable.iter().flat_map(|info| &info.sanitizers) {
            self.put(separator).put(sanitizer.name());
        }
        if let Some(comdat) = data.comdat {
            self.put(separator).put("comdat");
            if comdat != data.name {
                let name = self.ctx.bytes(comdat);
                write_name(&mut self.put("($").out, name);
                self.put(")");
            }
        }
        if let Some(align) = data.align {
            self.put(separator).put("align ").number(align.bytes());
        }
    }

    /// The convention and the result's attributes, each after a space.
    pub(super) fn convention_and_result(&mut self, conv: CallConv, ret: AttrSet) -> &mut Self {
        if conv != CallConv::default() {
            self.put(format!(" {conv}"));
        }
        self.attr_set(ret)
    }

    /// ` addrspace(N)` for a function or a callee, unless it goes without saying.
    pub(super) fn code_address_space(&mut self, space: u32) {
        if space != 0 || self.ctx.layout.program_space != 0 {
            self.put(" addrspace(").number(space).put(")");
        }
    }

    fn function_header(&mut self, global: Global, has_body: bool) -> &mut Self {
        let ctx = self.ctx;
        let declaration =
            (!has_body && !ctx.global(global).is_declaration()).then(|| declaration_of(ctx.global(global)));
        let data = declaration.as_ref().unwrap_or(ctx.global(global));
        let (info, signature) = data.as_function().zip(ctx.as_function(data.value_type)).expect("a function");
        if info.intrinsic == Some(Intrinsic::Other)
            && !is_target_intrinsic(ctx.bytes(data.name))
            && Row::for_function(&ctx.text(data.name)).is_none()
        {
            self.put("; Unknown intrinsic\n");
        }
        let listed: Vec<_> = ctx.attrs(data.attrs.function).iter().filter(|attr| attr.kind().is_some()).collect();
        if !listed.is_empty() {
            self.put("; Function Attrs: ").separated(" ", listed, |printer, attr| printer.attr(attr, false)).put("\n");
        }
        self.put(if has_body { "define" } else { "declare" });
        if !has_body {
            self.attachments(&data.metadata, " ");
        }
        self.put(" ").linkage(data).out.pop();
        self.convention_and_result(info.conv, data.attrs.ret).put(" ").ty(signature.ret);
        self.put(" ").global_name(global);
        let parameter = |printer: &mut Self, (index, &ty)| {
            printer.ty(ty);
            printer.attr_set(data.attrs.param(index));
            if has_body {
                printer.put(" ").value(Value::Arg(index as u32));
            }
        };
        self.put("(").separated(", ", signature.params.iter().enumerate(), parameter);
        self.ellipsis(signature.variadic, signature.params.len()).put(")");
        if let Some(kind) = data.unnamed_addr {
            self.put(" ").put(kind.name());
        }
        self.code_address_space(data.address_space);
        self.group_reference(data.attrs.function);
        self.object_properties(data, " ");
        if let Some(gc) = info.gc {
            self.put(" gc ").quoted(gc);
        }
        for (word, constant) in
            [(" prefix ", info.prefix), (" prologue ", info.prologue), (" personality ", info.personality)]
        {
            constant.into_iter().for_each(|constant| self.put(word).typed_value(constant));
        }
        self
    }

    /// A function with its body, which is also entered.
    pub fn definition(&mut self, f: &'a Function) {
        self.enter(f);
        self.function_header(f.global, true);
        self.attachments(&self.ctx.global(f.global).metadata, " ");
        self.put(" {");
        f.blocks().for_each(|block| self.block(block));
        self.put("}\n");
    }

    /// A block of the entered function, after the end of the line before it.
    pub fn block(&mut self, block: Block) {
        let f = self.function();
        if block != f.entry() || f.name(block) != Sym::EMPTY {
            let start = self.put("\n").out.len();
            self.locals.as_ref().expect("a function has been entered").write(self.ctx, block.into(), &mut self.out);
            self.put(":");
            if block != f.entry() {
                self.out.resize((start + COMMENT_COLUMN).max(self.out.len() + 1), b' ');
                let any = f.predecessors(block).next().is_some();
                self.put(if any { "; preds = " } else { "; No predecessors!" }).separated(
                    ", ",
                    f.predecessors(block),
                    Self::value,
                );
            }
        }
        self.put("\n");
        for inst in f.insts(block) {
            f.records_before(inst).into_iter().for_each(|record| self.record(f.record(record)));
            self.instruction(inst);
            self.put("\n");
        }
    }
}
