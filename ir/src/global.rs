//! Functions (but for their bodies), global variables, aliases and ifuncs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use crate::intern::{Interner, lock};
use crate::keyword::keywords;
use crate::{Align, Attachments, Attrs, CallConv, Const, Context, Global, Intrinsic, Sym, Type};

keywords! {
    #[derive(Default)]
    Linkage {
        #[default] External = "external",
        Private = "private", Internal = "internal", AvailableExternally = "available_externally",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr", Common = "common",
        Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }

    /// Whether the linker may put something else in its place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }
}

keywords! {
    #[derive(Default)]
    Visibility { #[default] Default = "default", Hidden = "hidden", Protected = "protected" }
}

keywords! { DllStorage { Import = "dllimport", Export = "dllexport" } }

keywords! { UnnamedAddr { Local = "local_unnamed_addr", Global = "unnamed_addr" } }

keywords! {
    TlsModel { General = "", LocalDynamic = "localdynamic", InitialExec = "initialexec", LocalExec = "localexec" }
}

keywords! {
    Sanitizer {
        NoAddress = "no_sanitize_address", NoHwAddress = "no_sanitize_hwaddress", MemTag = "sanitize_memtag",
        AddressDynInit = "sanitize_address_dyninit",
    }
}

#[derive(Clone, Debug)]
pub struct GlobalData {
    /// Empty for a numbered global.
    pub name: Sym,
    /// The type of what the address points at; a function type for a function.
    pub value_type: Type,
    pub kind: GlobalKind,
    pub address_space: u32,
    pub linkage: Linkage,
    pub dso_local: bool,
    pub visibility: Visibility,
    pub dll_storage: Option<DllStorage>,
    pub thread_local: Option<TlsModel>,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub align: Option<Align>,
    pub section: Sym,
    pub partition: Sym,
    pub comdat: Option<Sym>,
    /// A variable has function attributes only.
    pub attrs: Attrs,
    pub metadata: Attachments,
    /// Where its name stands in the text that it was read from.
    pub source_offset: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function(FunctionInfo),
    Variable(VariableInfo),
    Alias(Const),
    IFunc(Const),
}

#[derive(Clone, Debug, Default)]
pub struct FunctionInfo {
    pub has_body: bool,
    pub intrinsic: Option<Intrinsic>,
    pub conv: CallConv,
    pub gc: Option<Sym>,
    pub prefix: Option<Const>,
    pub prologue: Option<Const>,
    pub personality: Option<Const>,
}

#[derive(Clone, Debug, Default)]
pub struct VariableInfo {
    pub initializer: Option<Const>,
    pub constant: bool,
    pub externally_initialized: bool,
    pub code_model: Option<Sym>,
    pub sanitizers: Vec<Sanitizer>,
}

impl GlobalData {
    /// An external global with no further properties.
    pub fn new(name: Sym, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            value_type,
            kind,
            address_space: 0,
            linkage: Linkage::External,
            dso_local: false,
            visibility: Visibility::Default,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            align: None,
            section: Sym::EMPTY,
            partition: Sym::EMPTY,
            comdat: None,
            attrs: Attrs::default(),
            metadata: Attachments::default(),
            source_offset: None,
        }
    }

    pub fn as_function(&self) -> Option<&FunctionInfo> {
        if let GlobalKind::Function(info) = &self.kind { Some(info) } else { None }
    }

    pub fn as_variable(&self) -> Option<&VariableInfo> {
        if let GlobalKind::Variable(info) = &self.kind { Some(info) } else { None }
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.as_function()?.intrinsic
    }

    /// Whether its linkage or visibility alone makes it `dso_local`.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(info) => !info.has_body,
            GlobalKind::Variable(info) => info.initializer.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// The value that a variable is certain to have when the program starts.
    pub fn definitive_initializer(&self) -> Option<Const> {
        let info = self.as_variable()?;
        let certain =
            !info.externally_initialized && !self.linkage.is_interposable() && self.linkage != Linkage::Appending;
        info.initializer.filter(|_| certain)
    }

    /// The constants that it holds: initializer, aliasee, resolver, prefix, prologue, personality.
    pub fn constants(&self) -> impl Iterator<Item = Const> + use<> {
        let constants = match &self.kind {
            GlobalKind::Function(info) => [info.personality, info.prefix, info.prologue],
            GlobalKind::Variable(info) => [info.initializer, None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        constants.into_iter().flatten()
    }
}

#[derive(Default)]
pub(crate) struct GlobalTable {
    pub data: Interner<GlobalData>,
    pub index: Mutex<GlobalIndex>,
    /// See [`Context::has_assumptions`].
    has_assumptions: AtomicBool,
}

impl GlobalTable {
    /// For when a module has been read. The parser fills in globals after it has made them.
    pub fn settle(&mut self) {
        self.data.settle();
        (0..self.data.len() as u32).for_each(|id| self.note(self.data.get(id)));
    }

    fn note(&self, global: &GlobalData) {
        if let Some(Intrinsic::Assume | Intrinsic::Guard) = global.intrinsic() {
            self.has_assumptions.store(true, Ordering::Relaxed);
        }
    }
}

#[derive(Default)]
pub(crate) struct GlobalIndex {
    order: Vec<Global>,
    by_name: FxHashMap<Sym, Global>,
}

impl GlobalIndex {
    pub fn add(&mut self, global: Global, name: Sym) {
        self.order.push(global);
        if name != Sym::EMPTY {
            self.by_name.insert(name, global);
        }
    }
}

impl Context {
    #[inline]
    pub fn global(&self, global: Global) -> &GlobalData {
        self.globals.data.get(global.0)
    }

    /// For anything but the name.
    pub fn global_mut(&mut self, global: Global) -> &mut GlobalData {
        self.globals.data.get_mut(global.0)
    }

    pub fn global_name(&self, global: Global) -> &[u8] {
        self.bytes(self.global(global).name)
    }

    /// The alignment that its address is certain to have.
    pub fn global_alignment(&self, global: Global) -> Align {
        let data = self.global(global);
        match (&data.kind, self.layout.function_pointer_align) {
            (GlobalKind::Function(_), Some((align, true))) => align.max(data.align.unwrap_or_default()),
            (GlobalKind::Function(_), pointer_align) => pointer_align.map_or(Align::ONE, |(align, _)| align),
            (GlobalKind::Variable(_), _) if data.align.is_none() && self.is_sized(data.value_type) => {
                let is_ours = !data.is_declaration() && (data.linkage == Linkage::External || data.linkage.is_local());
                // A large variable that is laid out here is aligned for vector accesses.
                let is_large = self.size_in_bits(data.value_type).is_some_and(|bits| bits.min > 128);
                let least = if is_large { Align::from_log2(4) } else { Align::ONE };
                if is_ours { self.preferred_align(data.value_type).max(least) } else { self.abi_align(data.value_type) }
            }
            _ => data.align.unwrap_or_default(),
        }
    }

    /// Whether `llvm.assume` or `llvm.experimental.guard` is declared. If not, no analysis need search for their calls.
    #[inline]
    pub fn has_assumptions(&self) -> bool {
        self.globals.has_assumptions.load(Ordering::Relaxed)
    }

    /// All globals, in the order of their definitions.
    pub fn globals(&self) -> Vec<Global> {
        lock(&self.globals.index).order.clone()
    }

    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        let name = self.sym(name);
        lock(&self.globals.index).by_name.get(&name).copied()
    }

    /// Adds a global at the end of the module. If its name is taken, that global is returned instead.
    pub fn add_global(&self, data: GlobalData) -> Global {
        let mut index = lock(&self.globals.index);
        if let Some(&existing) = index.by_name.get(&data.name) {
            return existing;
        }
        let name = data.name;
        self.globals.note(&data);
        let global = Global(self.globals.data.push_with(|_| data));
        index.add(global, name);
        global
    }

    /// The global of this name; if there is none, a function is declared.
    pub fn declare_function(&self, name: &[u8], signature: Type, intrinsic: Option<Intrinsic>, attrs: Attrs) -> Global {
        let kind = GlobalKind::Function(FunctionInfo { intrinsic, ..FunctionInfo::default() });
        let address_space = self.layout.program_space;
        self.add_global(GlobalData { attrs, address_space, ..GlobalData::new(self.sym(name), signature, kind) })
    }

    /// Lets another global take the name of one that is about to be removed.
    pub(crate) fn release_name(&self, global: Global) {
        lock(&self.globals.index).by_name.remove(&self.global(global).name);
    }

    /// Takes globals out of the module. Nothing may refer to them any more.
    pub fn remove_globals(&self, remove: impl Fn(Global) -> bool) {
        let mut index = lock(&self.globals.index);
        index.order.retain(|&global| !remove(global));
        index.by_name.retain(|_, global| !remove(*global));
    }
}
