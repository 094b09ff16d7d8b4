//! Judging all that a module says outside its function bodies.
//!
//! The world is closed: each record is taken apart field by field, so a property that the IR gains does not compile
//! until it is judged here. A difference is either a known right change, or refuted, or left open.

use rir_ir::{
    Attr, AttrKind, Const, FunctionInfo, Global, GlobalData, GlobalKind, Linkage, MdKind, Module, Sym, UnnamedAddr,
    VariableInfo, Visibility,
};

use super::contents::{self, Contents};
use super::fingerprint::{Fingerprint, Fingerprinter};
use super::library;
use super::promises::{Header, Role};
use super::symbols::{Symbol, Symbols, Usage};
use crate::Verdict;

/// What is known of one difference. It is `Proved` if the change is right.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub verdict: Verdict,
    pub reason: String,
}

fn right(reason: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Proved, reason: reason.into() }
}

fn wrong(reason: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Refuted, reason: reason.into() }
}

fn open(reason: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Unsupported, reason: reason.into() }
}

fn wrong_if(is_certain: bool, reason: impl Into<String>) -> Finding {
    if is_certain { wrong(reason) } else { open(reason) }
}

/// Whether code outside the module can get at it.
fn is_visible(symbol: &Symbol<'_>) -> bool {
    !symbol.is_local() || symbol.usage.contains(Usage::ESCAPES)
}

pub(super) struct Judge<'a> {
    sides: [&'a Symbols<'a>; 2],
    prints: [Fingerprinter<'a>; 2],
    /// Whether constructors may have been run at compile time, which rightly changes initializers.
    constructors_differ: bool,
    findings: Vec<Finding>,
}

impl<'a> Judge<'a> {
    pub fn new(sides: [&'a Symbols<'a>; 2]) -> Self {
        let mut prints = sides.map(Fingerprinter::of);
        let [before, after] = [0, 1].map(|side| {
            let list = sides[side].ctx().find_global("llvm.global_ctors")?;
            Some(prints[side].constant(sides[side][list].data.as_variable()?.initializer?))
        });
        Self { sides, prints, constructors_differ: before != after, findings: Vec::new() }
    }

    /// The worst of the findings since the last call.
    fn conclude(&mut self) -> Option<Finding> {
        self.findings.drain(..).rev().max_by_key(|finding| finding.verdict.severity())
    }

    fn must_stay(&mut self, is_same: bool, what: &str) {
        self.findings.extend((!is_same).then(|| open(format!("a change of {what}"))));
    }

    fn same_text(&self, texts: [Option<Sym>; 2]) -> bool {
        let [before, after] = [0, 1].map(|side| texts[side].map(|text| self.sides[side].ctx().bytes(text)));
        before == after
    }

    fn same_constant(&mut self, constants: [Option<Const>; 2]) -> bool {
        let [before, after] = [0, 1].map(|side| constants[side].map(|it| self.prints[side].constant(it)));
        before == after
    }

    /// What belongs to no global. `None` if nothing that has a meaning differs.
    pub fn module(&mut self) -> Option<Finding> {
        let [before, after] = [0, 1].map(|side| {
            // Comdats are judged with their members. The rest only says where the text came from.
            let Module {
                ctx,
                asm,
                named_metadata: _,
                functions: _,
                comdats: _,
                id: _,
                source_filename: _,
                named_metadata_offset: _,
                warnings: _,
            } = self.sides[side].module;
            (ctx.layout.text(), ctx.bytes(ctx.triple), asm, self.named_metadata(side))
        });
        self.must_stay(before.0 == after.0, "the data layout");
        self.must_stay(before.1 == after.1 || before.1.is_empty(), "the target triple");
        self.must_stay(before.2 == after.2, "the module's assembly");
        let only_in = |own: &[(String, Fingerprint)], other: &[_]| own.iter().find(|it| !other.contains(*it)).cloned();
        if let Some((name, _)) = only_in(&before.3, &after.3).or_else(|| only_in(&after.3, &before.3)) {
            self.must_stay(false, &name);
        }
        self.conclude()
    }

    /// Each module flag, and each other list of named metadata, but for debug information and profiles.
    fn named_metadata(&mut self, side: usize) -> Vec<(String, Fingerprint)> {
        const NOTES: [&str; 4] = ["llvm.ident", "llvm.debugify", "llvm.gcov", "llvm.pseudo_probe_desc"];
        const NOTE_FLAGS: [&str; 4] =
            ["Debug Info Version", "debug-info-assignment-tracking", "CG Profile", "ProfileSummary"];
        let (module, prints, mut found) = (self.sides[side].module, &mut self.prints[side], Vec::new());
        for (name, items) in &module.named_metadata {
            let name = module.ctx.text(*name);
            if name == "llvm.module.flags" {
                // The first item says how the linker merges the flag, and is upgraded as old modules are read.
                for &flag in items {
                    let [_, Some(key), Some(value)] = *module.ctx.md_items(flag) else { continue };
                    let key = String::from_utf8_lossy(module.ctx.md_as_bytes(key).unwrap_or_default());
                    if !NOTE_FLAGS.contains(&&*key) {
                        found.push((format!("the module flag \"{key}\""), prints.metadata(value)));
                    }
                }
            } else if !name.starts_with("llvm.dbg.") && !NOTES.contains(&&*name) {
                let each: Vec<_> = items.iter().map(|&md| prints.metadata(md)).collect();
                found.push((format!("!{name}"), Fingerprint::of(each)));
            }
        }
        found
    }

    /// A global that only the source has.
    pub fn lost(&mut self, global: Global) -> Option<Finding> {
        let [source, target] = self.sides;
        let symbol = &source[global];
        let stays = |name| {
            let mut comdats = target.order.iter().map(|&other| target[other].data.comdat);
            comdats.any(|other| self.same_text([Some(name), other]))
        };
        Some(match symbol.data.linkage {
            _ if symbol.data.is_declaration() => return None,
            Linkage::Appending if source.ctx().member_count(symbol.data.value_type) == Some(0) => right("it was empty"),
            Linkage::Appending => open("the removal of a list that the linker reads"),
            _ if !symbol.is_discardable() => wrong("the target does not define it, and other modules may use it"),
            _ if !symbol.is_local() && symbol.data.comdat.is_some_and(stays) => open("the removal of part of a comdat"),
            _ => right("it is removed, and nothing refers to it"),
        })
    }

    /// A global that only the target has. The functions that use it are judged with what it is there.
    pub fn added(&mut self, global: Global) -> Option<Finding> {
        let symbol = &self.sides[1][global];
        let is_harmless = symbol.is_local() || symbol.data.is_declaration();
        match &symbol.data.kind {
            _ if is_harmless && symbol.users.is_empty() => None,
            GlobalKind::Function(info) if !info.has_body => {
                if info.intrinsic.is_none() {
                    let is_known = library::is_reserved(&symbol.label);
                    self.findings.extend((!is_known).then(|| open("the source does not declare it")));
                    self.declared_promises(global, Header { ctx: self.sides[1].ctx(), attrs: &Default::default() });
                }
                self.conclude().filter(|finding| finding.verdict != Verdict::Proved).map(|it| open(it.reason))
            }
            GlobalKind::Variable(info) if symbol.is_local() && info.constant => None,
            GlobalKind::Function(_) | GlobalKind::Variable(_) | GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {
                Some(open("it has no counterpart"))
            }
        }
    }

    /// A global that both have. Of a function with two bodies, the type and the attributes are left to the prover.
    pub fn kept(&mut self, globals: [Global; 2]) -> Option<Finding> {
        let [old, new] = [0, 1].map(|side| &self.sides[side][globals[side]]);
        let GlobalData {
            name: _,
            source_offset: _,
            value_type: _,
            attrs: _,
            align: _,
            kind,
            address_space,
            linkage: _,
            dso_local,
            visibility,
            dll_storage,
            thread_local,
            unnamed_addr,
            section,
            partition,
            comdat,
            metadata: _,
        } = old.data;
        if old.data.is_declaration() != new.data.is_declaration() {
            return Some(match (new.data.is_declaration(), old.data.linkage) {
                (false, _) => open("the source only declares it"),
                (true, Linkage::AvailableExternally) => right("another module defines it"),
                (true, _) if old.is_discardable() && new.users.is_empty() => right("nothing refers to it"),
                (true, _) => wrong("the target does not define it, and it may be used"),
            });
        }
        self.linkage(old, new);
        self.must_stay(*address_space == new.data.address_space, "its address space");
        self.must_stay(*dso_local || !new.data.dso_local || new.is_local(), "whether it is dso_local");
        if *visibility != new.data.visibility && !old.is_local() {
            let is_hidden = new.data.visibility == Visibility::Hidden && !new.data.is_declaration();
            let reason = format!("its visibility changes from {} to {}", visibility.name(), new.data.visibility.name());
            self.findings.push(wrong_if(is_hidden, reason));
        }
        self.must_stay(*dll_storage == new.data.dll_storage, "its DLL storage class");
        if thread_local.is_some() != new.data.thread_local.is_some() {
            let is_shared = old.is_mutable() && (is_visible(old) || old.usage.contains(Usage::READ | Usage::WRITTEN));
            self.findings.push(wrong_if(is_shared, "it is thread-local on one side only"));
        }
        self.must_stay(*thread_local == new.data.thread_local, "its thread-local model");
        if new.data.unnamed_addr > *unnamed_addr {
            self.loses_its_address(new);
        }
        self.must_stay(self.same_text([Some(*section), Some(new.data.section)]), "its section");
        self.must_stay(self.same_text([Some(*partition), Some(new.data.partition)]), "its partition");
        let [before, after] = [(0, *comdat), (1, new.data.comdat)]
            .map(|(side, name)| name.and_then(|name| self.sides[side].module.comdats.get(&name)));
        self.must_stay(before == after && self.same_text([*comdat, new.data.comdat]), "its comdat");
        let has_meaning = |kind| kind != MdKind::PROF && kind != MdKind::SECTION_PREFIX;
        let [before, after] =
            [(0, old), (1, new)].map(|(side, it)| self.prints[side].attachments(&it.data.metadata, has_meaning));
        self.must_stay(before == after, "its metadata");
        self.alignment(globals);
        match (kind, &new.data.kind) {
            (GlobalKind::Function(before), GlobalKind::Function(after)) => self.function(globals, before, after),
            (GlobalKind::Variable(before), GlobalKind::Variable(after)) => self.variable(globals, before, after),
            (GlobalKind::Alias(before), GlobalKind::Alias(after)) => self.alias(globals, [*before, *after]),
            (GlobalKind::IFunc(before), GlobalKind::IFunc(after)) => {
                let is_same = self.same_constant([Some(*before), Some(*after)]) && self.same_type(globals);
                self.must_stay(is_same, "its resolver");
            }
            (GlobalKind::Function(_) | GlobalKind::Variable(_) | GlobalKind::Alias(_) | GlobalKind::IFunc(_), _) => {
                self.findings = vec![open("a change of what kind of symbol it is")];
            }
        }
        self.conclude()
    }

    fn same_type(&mut self, globals: [Global; 2]) -> bool {
        let [before, after] = [0, 1].map(|side| self.prints[side].ty(self.sides[side][globals[side]].data.value_type));
        before == after
    }

    fn header(&self, side: usize, global: Global) -> Header<'a> {
        Header { ctx: self.sides[side].ctx(), attrs: &self.sides[side][global].data.attrs }
    }

    fn linkage(&mut self, old: &Symbol<'_>, new: &Symbol<'_>) {
        let (before, after) = (old.data.linkage, new.data.linkage);
        if before != after && !(old.is_local() && new.is_local()) {
            let reason = format!("its linkage changes from {} to {}", before.name(), after.name());
            self.findings.push(wrong_if(!old.is_discardable() && new.is_discardable(), reason));
        }
    }

    fn loses_its_address(&mut self, new: &Symbol<'_>) {
        let is_everywhere = new.data.unnamed_addr == Some(UnnamedAddr::Global);
        self.findings.push(if is_everywhere && !new.is_local() {
            open("unnamed_addr on a symbol whose address other modules may compare")
        } else if new.usage.intersects(Usage::COMPARED | Usage::ESCAPES) {
            open("unnamed_addr on a symbol whose address may be compared")
        } else {
            return;
        });
    }

    fn alignment(&mut self, globals: [Global; 2]) {
        let [old, new] = [0, 1].map(|side| &self.sides[side][globals[side]]);
        let [before, after] = [0, 1].map(|side| {
            let symbol = &self.sides[side][globals[side]];
            let certain = self.sides[side].ctx().global_alignment(globals[side]);
            certain.max(symbol.data.align.unwrap_or_default()).bytes()
        });
        // Where the linker may pick another definition, or there is none here, an alignment is a claim.
        let is_ours = !old.data.is_declaration() && (old.is_local() || old.data.linkage == Linkage::External);
        if old.data.align == new.data.align {
        } else if after > before && !is_ours {
            let reason =
                format!("the target takes it to be aligned to {after}, but another module may align it to {before}");
            self.findings.push(wrong_if(!new.users.is_empty() && old.data.as_variable().is_some(), reason));
        } else if after < before && !old.data.is_declaration() {
            let is_stated = old.data.align.is_some() && old.data.as_variable().is_some();
            let reason = format!("its alignment is lowered from {before} to {after}");
            self.findings.push(wrong_if(is_stated && is_visible(new), reason));
        }
    }

    fn variable(&mut self, globals: [Global; 2], before: &VariableInfo, after: &VariableInfo) {
        let [old, new] = [0, 1].map(|side| &self.sides[side][globals[side]]);
        let VariableInfo { initializer, constant, externally_initialized, code_model, sanitizers } = before;
        self.must_stay(*externally_initialized == after.externally_initialized, "whether it is externally initialized");
        self.must_stay(self.same_text([*code_model, after.code_model]), "its code model");
        self.must_stay(*sanitizers == after.sanitizers, "its sanitizer attributes");
        let is_same = self.prints[0].attrs(&old.data.attrs) == self.prints[1].attrs(&new.data.attrs);
        self.must_stay(is_same, "its attributes");
        if !constant && after.constant {
            self.findings.push(if !old.is_local() {
                wrong_if(!self.constructors_differ, "it becomes constant, though other modules may write it")
            } else if new.usage.intersects(Usage::WRITTEN | Usage::ESCAPES) {
                open("it becomes constant, though it may be written")
            } else {
                right("it becomes constant, and nothing writes it")
            });
        }
        let (Some(first), Some(second)) = (*initializer, after.initializer) else {
            let is_same = self.same_type(globals);
            return self.must_stay(is_same, "its type");
        };
        if self.same_constant([Some(first), Some(second)]) {
            return;
        }
        if old.data.linkage == Linkage::Appending {
            return self.must_stay(false, "a list that the linker reads");
        }
        // Where every access is in sight, the accesses may have changed with it.
        let is_observed = is_visible(old) && is_visible(new);
        let [size, new_size] =
            [(0, old), (1, new)].map(|(side, it)| self.sides[side].ctx().alloc_size(it.data.value_type));
        if size != new_size {
            let [size, new_size] = [size, new_size].map(|size| size.map_or(0, |size| size.min));
            let is_certain = new_size < size && is_observed;
            return self
                .findings
                .push(wrong_if(is_certain, format!("its size changes from {size} to {new_size} bytes")));
        }
        let is_only_read = old.usage == Usage::READ && new.usage == Usage::READ && self.same_type(globals);
        self.findings.push(match contents::compare(self.sides, [first, second]) {
            Contents::Refined => right("its initializer gives the same bytes, or more defined ones"),
            Contents::Differ(offset, how) => {
                let is_certain = (is_observed || is_only_read) && !self.constructors_differ;
                wrong_if(is_certain, format!("byte {offset} of its initializer {how}"))
            }
            Contents::Undecided => open("a change of its initializer"),
        });
    }

    fn alias(&mut self, globals: [Global; 2], aliasees: [Const; 2]) {
        let is_same = self.same_type(globals);
        self.must_stay(is_same, "its type");
        // Each side's aliasee, past the aliases that the linker cannot replace.
        let ends = [0, 1].map(|side| {
            let symbols = self.sides[side];
            let next = |&constant: &Const| {
                let data = symbols[symbols.ctx().as_global(constant)?].data;
                let GlobalKind::Alias(next) = data.kind else { return None };
                (!data.linkage.is_interposable()).then_some(next)
            };
            std::iter::successors(Some(aliasees[side]), next).take(symbols.order.len()).last()
        });
        if self.same_constant(aliasees.map(Some)) {
        } else if self.same_constant(ends) {
            self.findings.push(right("it stands for the same address"));
        } else if let [Some(before), Some(after)] = [0, 1].map(|side| {
            let global = self.sides[side].ctx().as_global(ends[side]?)?;
            contents::has_own_address(self.sides[side], global).then(|| &self.sides[side][global].label)
        }) {
            self.findings.push(wrong(format!("it stands for @{after} in the target, and for @{before} in the source")));
        } else {
            self.must_stay(false, "what it stands for");
        }
    }

    fn function(&mut self, globals: [Global; 2], before: &FunctionInfo, after: &FunctionInfo) {
        let [old, new] = [0, 1].map(|side| &self.sides[side][globals[side]]);
        let FunctionInfo { has_body, intrinsic, conv, gc, prefix, prologue, personality } = before;
        if *conv != after.conv && !(old.is_closed() && new.is_closed()) {
            let reason = format!("its calling convention changes from {conv} to {}", after.conv);
            self.findings.push(wrong_if(*has_body && !old.is_local(), reason));
        }
        self.must_stay(self.same_text([*gc, after.gc]), "its garbage collector");
        let is_same = self.same_constant([*prefix, after.prefix]) && self.same_constant([*prologue, after.prologue]);
        self.must_stay(is_same, "its prefix or prologue data");
        let has_pads =
            |symbol: &Symbol<'_>| symbol.body.is_some_and(|f| f.all_insts().any(|it| f.op(it).is_exception_pad()));
        if !self.same_constant([*personality, after.personality]) && has_pads(new) {
            // Inlining brings the callee's.
            let source = self.sides[0];
            let mut inherited =
                old.refers_to.iter().filter_map(|&callee| source[callee].data.as_function()?.personality);
            let is_inherited =
                !has_pads(old) && inherited.any(|own| self.same_constant([Some(own), after.personality]));
            self.must_stay(is_inherited, "its personality");
        }
        let [header, new_header] = [0, 1].map(|side| self.header(side, globals[side]));
        if *has_body {
            // The prover checks a new promise against this body, which is not the one that is certain to run.
            let is_replaceable = !old.is_local() && old.data.linkage != Linkage::External;
            if let Some(promise) = new_header.promises_beyond(header).next().filter(|_| is_replaceable) {
                let promise = new_header.describe(promise);
                let reason =
                    format!("it gains {promise}, which need not hold for the definition that the linker picks");
                self.findings.push(wrong_if(old.data.linkage.is_interposable() && !old.users.is_empty(), reason));
            }
        } else if !new.users.is_empty() {
            let is_same = self.same_type(globals);
            self.must_stay(is_same, "its type");
            // What an intrinsic does is fixed by its name, and versions of LLVM describe it differently.
            if intrinsic.is_none() {
                self.declared_promises(globals[1], header);
                self.declared_bindings(globals);
            }
        }
    }

    fn declared_promises(&mut self, global: Global, before: Header<'_>) {
        let (name, header) = (&self.sides[1][global].label, self.header(1, global));
        let is_builtin = !before.ctx.has_attr(before.attrs.function, AttrKind::NoBuiltin);
        for (place, attr) in header.with_role(Role::Promise).filter(|&(place, attr)| !before.implies(place, attr)) {
            let promise = header.describe((place, attr));
            self.findings.push(if is_builtin && library::grants(name, place, attr) {
                right("it gains attributes that hold for this library function")
            } else if library::is_reserved(name) {
                open(format!("whether {promise} holds for this library function"))
            } else {
                wrong(format!("its declaration gains {promise}, which need not hold for its definition"))
            });
        }
    }

    fn declared_bindings(&mut self, globals: [Global; 2]) {
        let is_library = library::is_reserved(&self.sides[1][globals[1]].label);
        let [before, after] = [0, 1].map(|side| {
            let header = self.header(side, globals[side]);
            // Which allocator a library function belongs to is given by its name.
            let is_family =
                |attr: &Attr| matches!(attr, Attr::String(key, _) if header.ctx.bytes(*key) == b"alloc-family");
            let bindings = header.with_role(Role::Binding).filter(|(_, attr)| !(is_library && is_family(attr)));
            bindings.map(|(place, attr)| (place, self.prints[side].attr(attr))).collect::<Vec<_>>()
        });
        self.must_stay(before == after, "the attributes that say how it is called");
    }
}
