//! Writes IR text as LLVM 22 does, with its numbering and its comments.

mod attributes;
mod constants;
mod globals;
mod instructions;
mod metadata;
mod used_types;

use std::hash::Hash;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{AttrSet, Block, Const, Context, Function, Global, Inst, Md, Module, Sym, Type, TypeData, Value};

/// Appends a whole module to `out`.
pub fn module(module: &Module, out: &mut Vec<u8>) {
    let mut printer = Printer::for_module(module);
    printer.out = std::mem::take(out);
    printer.module(module);
    *out = printer.out;
}

/// Appends one function of a module to `out`.
pub fn function(module: &Module, f: &Function, out: &mut Vec<u8>) {
    let mut printer = Printer::for_module(module);
    printer.definition(f);
    out.append(&mut printer.out);
}

pub fn type_text(ctx: &Context, ty: Type) -> String {
    Printer::new(ctx).text(|printer| printer.ty(ty))
}

/// Prints parts of a module into a buffer. Whatever has no name is numbered when it is first printed.
pub struct Printer<'a> {
    pub out: Vec<u8>,
    ctx: &'a Context,
    /// The bodies that a `blockaddress` may name.
    bodies: &'a [Function],
    locals: Option<Locals<'a>>,
    /// The numbering of other bodies, for `blockaddress`.
    foreign: FxHashMap<Global, Option<Locals<'a>>>,
    globals: Option<FxHashMap<Global, u32>>,
    types: Numbers<Type>,
    groups: Numbers<AttrSet>,
    nodes: Numbers<Md>,
}

/// The numbers that attribute groups and metadata have before any body is printed. Finding them takes a
/// walk over the whole module, so they are handed from one function's printer to the next.
pub struct ModuleNumbers {
    groups: Numbers<AttrSet>,
    nodes: Numbers<Md>,
}

impl ModuleNumbers {
    pub fn new(module: &Module) -> Self {
        let Printer { groups, nodes, .. } = Printer::for_module(module);
        Self { groups, nodes }
    }

    /// Lends them to a printer, and drops what that has numbered besides.
    pub fn print_with<'a, T>(&mut self, module: &'a Module, print: impl FnOnce(&mut Printer<'a>) -> T) -> T {
        let (groups, nodes) = (std::mem::take(&mut self.groups), std::mem::take(&mut self.nodes));
        let counts = (groups.order.len(), nodes.order.len());
        let mut printer = Printer { bodies: &module.functions, groups, nodes, ..Printer::new(&module.ctx) };
        let result = print(&mut printer);
        *self = Self { groups: printer.groups.truncated(counts.0), nodes: printer.nodes.truncated(counts.1) };
        result
    }
}

struct Numbers<T> {
    of: FxHashMap<T, u32>,
    order: Vec<T>,
}

impl<T> Default for Numbers<T> {
    fn default() -> Self {
        Self { of: FxHashMap::default(), order: Vec::new() }
    }
}

impl<T: Copy + Eq + Hash> Numbers<T> {
    fn truncated(mut self, count: usize) -> Self {
        for item in self.order.drain(count..) {
            self.of.remove(&item);
        }
        self
    }

    fn number(&mut self, item: T) -> u32 {
        *self.of.entry(item).or_insert_with(|| {
            self.order.push(item);
            self.order.len() as u32 - 1
        })
    }
}

/// A function with the numbers of its nameless values.
struct Locals<'a> {
    f: &'a Function,
    args: Vec<Option<u32>>,
    blocks: SecondaryMap<Block, Option<u32>>,
    insts: SecondaryMap<Inst, Option<u32>>,
}

impl<'a> Locals<'a> {
    fn new(f: &'a Function) -> Self {
        let mut next = 0..;
        let mut number = |value: Value| if f.name(value) == Sym::EMPTY { next.next() } else { None };
        let args = f.args().map(&mut number).collect();
        let mut locals =
            Self { f, args, blocks: SecondaryMap::new(), insts: SecondaryMap::with_capacity(f.inst_capacity()) };
        for block in f.blocks() {
            locals.blocks[block] = number(block.into());
            for inst in f.insts(block).filter(|&inst| f.ty(inst) != Type::VOID) {
                locals.insts[inst] = number(inst.into());
            }
        }
        locals
    }

    /// Without the `%`.
    fn write(&self, ctx: &Context, value: Value, out: &mut Vec<u8>) {
        let number = match value {
            Value::Arg(index) => self.args[index as usize],
            Value::Block(block) => self.blocks[block],
            Value::Inst(inst) => self.insts[inst],
            Value::Const(_) => None,
        };
        match (number, self.f.name(value)) {
            (Some(number), _) => write_number(out, number.into()),
            (None, Sym::EMPTY) => out.extend(b"<badref>"),
            (None, name) => write_name(out, ctx.bytes(name)),
        }
    }
}

fn write_number(out: &mut Vec<u8>, mut number: u64) {
    let (mut digits, mut start) = ([0; 20], 20);
    while number != 0 || start == 20 {
        start -= 1;
        digits[start] = b'0' + (number % 10) as u8;
        number /= 10;
    }
    out.extend_from_slice(&digits[start..]);
}

fn write_hex_escape(out: &mut Vec<u8>, byte: u8) {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    out.extend([b'\\', digit(byte >> 4), digit(byte & 15)]);
}

fn write_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    let needs_escape = |byte: &u8| !matches!(byte, b' '..=b'~') || matches!(byte, b'"' | b'\\');
    for run in text.split_inclusive(needs_escape) {
        match run.split_last() {
            Some((b'\\', _)) => out.extend(run.iter().chain(b"\\")),
            Some((last, before)) if needs_escape(last) => {
                out.extend_from_slice(before);
                write_hex_escape(out, *last);
            }
            _ => out.extend_from_slice(run),
        }
    }
    out.push(b'"');
}

fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    // Without an early exit, the test compiles to vector instructions.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() | matches!(byte, b'-' | b'.' | b'_');
    let plain = name.iter().fold(true, |plain, byte| plain & is_plain(byte));
    if plain && !name.first().is_none_or(u8::is_ascii_digit) {
        out.extend_from_slice(name)
    } else {
        write_quoted(out, name)
    }
}

impl<'a> Printer<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            out: Vec::new(),
            ctx,
            bodies: &[],
            locals: None,
            foreign: FxHashMap::default(),
            globals: None,
            types: Numbers::default(),
            groups: Numbers::default(),
            nodes: Numbers::default(),
        }
    }

    /// A printer that numbers attribute groups and metadata as the text of the whole module begins to.
    pub fn for_module(module: &'a Module) -> Self {
        let mut printer = Self { bodies: &module.functions, ..Self::new(&module.ctx) };
        printer.number_module(module);
        printer
    }

    /// Makes `f` the function whose values and instructions are printed.
    pub fn enter(&mut self, f: &'a Function) {
        self.locals = Some(Locals::new(f));
    }

    /// What `print` writes, as text; the buffer is left as it was.
    pub fn text(&mut self, print: impl FnOnce(&mut Self)) -> String {
        let before = std::mem::take(&mut self.out);
        print(self);
        String::from_utf8_lossy(&std::mem::replace(&mut self.out, before)).into_owned()
    }

    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.extend_from_slice(text.as_ref());
        self
    }

    /// Ends a chain of calls where no value is wanted.
    fn done(&mut self) {}

    fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        write_number(&mut self.out, number.into());
        self
    }

    fn quoted(&mut self, text: Sym) -> &mut Self {
        write_quoted(&mut self.out, self.ctx.bytes(text));
        self
    }

    /// `word` and a space, if `condition` holds.
    fn word_if(&mut self, condition: bool, word: &str) -> &mut Self {
        if condition { self.put(word).put(" ") } else { self }
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(separator);
            }
            print(self, item);
        }
        self
    }

    fn function(&self) -> &'a Function {
        self.locals.as_ref().expect("a function has been entered").f
    }

    fn type_of(&self, value: Value) -> Type {
        value
            .as_const()
            .map_or_else(|| self.function().type_of(self.ctx, value), |constant: Const| self.ctx.const_type(constant))
    }

    /// An operand without its type: `%x`, `@g`, `7`.
    pub fn value(&mut self, value: impl Into<Value>) {
        match value.into() {
            Value::Const(constant) => self.constant(constant),
            local => {
                self.put("%");
                self.locals.as_ref().expect("a function has been entered").write(self.ctx, local, &mut self.out);
            }
        }
    }

    pub fn typed_value(&mut self, value: impl Into<Value>) {
        let value = value.into();
        self.ty(self.type_of(value));
        self.put(" ").value(value);
    }

    pub fn global_name(&mut self, global: Global) {
        let ctx = self.ctx;
        self.put("@");
        match ctx.global_name(global) {
            [] => {
                let nameless =
                    || globals::in_print_order(ctx).into_iter().filter(|&global| ctx.global(global).name == Sym::EMPTY);
                let number = self.globals.get_or_insert_with(|| nameless().zip(0..).collect()).get(&global).copied();
                self.number(number.unwrap_or(u32::MAX));
            }
            name => write_name(&mut self.out, name),
        }
    }

    pub fn ty(&mut self, ty: Type) {
        match self.ctx.type_data(ty) {
            TypeData::Int(width) => self.put("i").number(*width),
            TypeData::Ptr(0) => self.put("ptr"),
            TypeData::Ptr(space) => self.put("ptr addrspace(").number(*space).put(")"),
            TypeData::Void => self.put("void"),
            TypeData::Label => self.put("label"),
            TypeData::Metadata => self.put("metadata"),
            TypeData::Token => self.put("token"),
            TypeData::X86Amx => self.put("x86_amx"),
            TypeData::Float(kind) => self.put(kind.name()),
            TypeData::Vector { element, lanes } => {
                self.put("<").word_if(lanes.scalable, "vscale x").number(lanes.count).put(" x ").ty(*element);
                self.put(">")
            }
            TypeData::Array { element, len } => {
                self.put("[").number(*len).put(" x ").ty(*element);
                self.put("]")
            }
            TypeData::Struct(data) => match data.name {
                None => self.struct_body(ty),
                Some(Sym::EMPTY) => {
                    let number = self.types.number(ty);
                    self.put("%").number(number)
                }
                Some(name) => {
                    self.put("%");
                    write_name(&mut self.out, self.ctx.bytes(name));
                    self
                }
            },
            TypeData::Function(data) => {
                self.ty(data.ret);
                self.put(" (")
                    .separated(", ", data.params.iter().copied(), Self::ty)
                    .ellipsis(data.variadic, data.params.len())
                    .put(")")
            }
            TypeData::Target { name, types, ints } => {
                self.put("target(").quoted(*name);
                types.iter().for_each(|&parameter| self.put(", ").ty(parameter));
                ints.iter().fold(self, |printer, &int| printer.put(", ").number(int)).put(")")
            }
        };
    }

    fn ellipsis(&mut self, variadic: bool, after: usize) -> &mut Self {
        match (variadic, after) {
            (false, _) => self,
            (true, 0) => self.put("..."),
            (true, _) => self.put(", ..."),
        }
    }

    fn struct_body(&mut self, ty: Type) -> &mut Self {
        let data = self.ctx.as_struct(ty).expect("a struct");
        if data.opaque { self.put("opaque") } else { self.braces(data.packed, &data.fields, Self::ty) }
    }

    /// The fields of a struct type or constant.
    fn braces<T: Copy>(&mut self, packed: bool, items: &[T], print: impl FnMut(&mut Self, T)) -> &mut Self {
        let space = if items.is_empty() { "" } else { " " };
        self.put(if packed { "<{" } else { "{" }).put(space).separated(", ", items.iter().copied(), print);
        self.put(space).put(if packed { "}>" } else { "}" })
    }
}
