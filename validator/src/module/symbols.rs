//! The globals of one module: what each refers to, and how each is used.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use rir_ir::{Const, ConstData, Context, Function, Global, GlobalData, Inst, Intrinsic, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fingerprint::Fingerprint;

bitflags::bitflags! {
    /// What the module does with the address of a global.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Usage: u8 {
        const CALLED = 1;
        const READ = 2;
        const WRITTEN = 4;
        const COMPARED = 8;
        /// It goes where its uses cannot be followed.
        const ESCAPES = 16;
    }
}

pub(crate) struct Symbol<'m> {
    pub data: &'m GlobalData,
    pub body: Option<&'m Function>,
    /// Its name, or its number if it has none.
    pub label: String,
    /// What stands for it in fingerprints: the label of its counterpart in the target.
    pub identity: String,
    pub usage: Usage,
    /// The globals that its body or its constants name.
    pub refers_to: Vec<Global>,
    pub users: Vec<Global>,
    /// Its part of the cache's keys, once that is needed.
    pub record: OnceLock<Fingerprint>,
}

impl Symbol<'_> {
    /// Whether no other module can name it.
    pub fn is_local(&self) -> bool {
        self.data.linkage.is_local() || self.data.name == rir_ir::Sym::EMPTY && !self.data.is_declaration()
    }

    /// Whether it is a function whose callers are all in sight.
    pub fn is_closed(&self) -> bool {
        self.is_local() && self.body.is_some() && Usage::CALLED.contains(self.usage)
    }

    /// Whether the module may leave it out if nothing here uses it.
    pub fn is_discardable(&self) -> bool {
        use rir_ir::Linkage::*;
        self.is_local() || matches!(self.data.linkage, LinkOnce | LinkOnceOdr | AvailableExternally)
    }

    /// Whether it has a body of nothing but `unreachable`.
    pub fn is_emptied(&self) -> bool {
        self.body.is_some_and(|f| f.all_insts().all(|inst| f.op(inst) == Op::Unreachable))
    }

    pub fn is_mutable(&self) -> bool {
        self.data.as_variable().is_some_and(|info| !info.constant)
    }
}

pub(crate) struct Symbols<'m> {
    pub module: &'m Module,
    /// In the order of their definitions.
    pub order: Vec<Global>,
    table: FxHashMap<Global, Symbol<'m>>,
}

impl<'m> Index<Global> for Symbols<'m> {
    type Output = Symbol<'m>;

    fn index(&self, global: Global) -> &Symbol<'m> {
        &self.table[&global]
    }
}

impl IndexMut<Global> for Symbols<'_> {
    fn index_mut(&mut self, global: Global) -> &mut Self::Output {
        self.table.get_mut(&global).expect("a global of this module")
    }
}

/// Each global with its name, or with its rank among those that have none.
pub(crate) fn labels(ctx: &Context) -> impl Iterator<Item = (Global, String)> {
    let mut numbers = 0_u32..;
    ctx.globals().into_iter().map(move |global| match std::str::from_utf8(ctx.global_name(global)) {
        Ok("") => (global, numbers.next().unwrap_or_default().to_string()),
        // `@"1"` is not `@1`.
        Ok(name) if name.bytes().all(|byte| byte.is_ascii_digit()) => (global, format!("\"{name}\"")),
        Ok(name) => (global, name.to_owned()),
        Err(_) => (global, ctx.global_name(global).escape_ascii().to_string()),
    })
}

impl<'m> Symbols<'m> {
    pub fn new(module: &'m Module) -> Self {
        let ctx = &module.ctx;
        let symbol = |(global, label): (Global, String)| {
            let (body, usage, refers_to, users, record) = Default::default();
            (
                global,
                Symbol {
                    data: ctx.global(global),
                    body,
                    identity: label.clone(),
                    label,
                    usage,
                    refers_to,
                    users,
                    record,
                },
            )
        };
        let mut symbols = Self { module, order: ctx.globals(), table: labels(ctx).map(symbol).collect() };
        for global in ctx.globals() {
            for constant in ctx.global(global).constants() {
                symbols.note(global, constant, Usage::ESCAPES);
            }
        }
        for f in &module.functions {
            symbols[f.global].body = Some(f);
            let mut derived = FxHashMap::default();
            for inst in f.all_insts() {
                for (index, operand) in f.operands(inst).iter().enumerate() {
                    let Some(constant) = operand.as_const().filter(|&it| may_name_global(ctx, it)) else { continue };
                    let usage = usage_at(ctx, f, inst, index)
                        .unwrap_or_else(|| *derived.entry(inst).or_insert_with(|| usage_of_result(ctx, f, inst)));
                    symbols.note(f.global, constant, usage);
                }
            }
        }
        for global in ctx.globals() {
            let mut named = std::mem::take(&mut symbols[global].refers_to);
            named.sort_unstable();
            named.dedup();
            named.iter().for_each(|&other| symbols[other].users.push(global));
            symbols[global].refers_to = named;
        }
        symbols
    }

    pub fn ctx(&self) -> &'m Context {
        &self.module.ctx
    }

    fn note(&mut self, user: Global, constant: Const, usage: Usage) {
        let (ctx, mut work, mut seen) = (self.ctx(), vec![(constant, usage)], FxHashSet::default());
        while let Some((constant, usage)) = work.pop() {
            let (named, usage) = match *ctx.const_data(constant) {
                ConstData::Global(global) => (Some(global), usage),
                // The address of a block gives no way to call its function.
                ConstData::BlockAddress(global, _) => (Some(global), Usage::empty()),
                ConstData::DsoLocalEquivalent(global) | ConstData::NoCfi(global) => (Some(global), Usage::ESCAPES),
                ConstData::Expr(ref expr) if derives_address(expr.op) => (None, usage),
                _ => (None, Usage::ESCAPES),
            };
            if let Some(global) = named {
                self[global].usage |= usage;
                self[user].refers_to.push(global);
            }
            let parts = ctx.const_operands(constant).iter().filter(|&&part| may_name_global(ctx, part));
            work.extend(parts.map(|&part| (part, usage)).filter(|&(part, usage)| seen.insert((part, usage.bits()))));
        }
    }

    /// The functions that name `global`, in their bodies or by way of initializers and aliases.
    pub fn functions_reaching(&self, global: Global) -> Vec<Global> {
        let users =
            closure([global], |own| if own == global || self[own].body.is_none() { &self[own].users } else { &[] });
        let names_itself = self[global].refers_to.contains(&global);
        users.into_iter().filter(|&user| self[user].body.is_some() && (user != global || names_itself)).collect()
    }
}

/// `roots`, and all that `next` leads to from them, nearest first.
pub(crate) fn closure<'a, T: Copy + Eq + std::hash::Hash + 'a>(
    roots: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> &'a [T],
) -> Vec<T> {
    let mut seen = FxHashSet::default();
    let mut found: Vec<T> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    let mut done = 0;
    while let Some(&item) = found.get(done) {
        found.extend(next(item).iter().filter(|&&other| seen.insert(other)));
        done += 1;
    }
    found
}

fn may_name_global(ctx: &Context, constant: Const) -> bool {
    use ConstData::*;
    !matches!(ctx.const_data(constant), Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_))
}

fn derives_address(op: Op) -> bool {
    use rir_ir::CastOp::{AddrSpaceCast, BitCast};
    matches!(op, Op::Gep(_) | Op::Select | Op::Phi | Op::Cast(BitCast | AddrSpaceCast))
}

/// What `inst` does with an address as this operand; `None` if it only makes another address of it.
fn usage_at(ctx: &Context, f: &Function, inst: Inst, index: usize) -> Option<Usage> {
    use Intrinsic::*;
    let op = f.op(inst);
    let is_callee = op.call_site().is_some() && index + 1 == f.operands(inst).len();
    Some(match (op, f.intrinsic(ctx, inst), index) {
        _ if is_callee => Usage::CALLED,
        (_, Some(ThreadLocalAddress), _) => return None,
        _ if derives_address(op) => return None,
        (Op::Load(access), ..) if access.volatile => Usage::READ | Usage::WRITTEN,
        (Op::Load(_), ..) | (_, Some(Memcpy | MemcpyInline | Memmove), 1) => Usage::READ,
        (Op::Store(_), _, 1) | (_, Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline), 0) => Usage::WRITTEN,
        (Op::AtomicRmw(..) | Op::CmpXchg { .. }, _, 0) => Usage::READ | Usage::WRITTEN,
        (Op::ICmp(_), ..) => Usage::COMPARED,
        _ => Usage::ESCAPES,
    })
}

fn usage_of_result(ctx: &Context, f: &Function, inst: Inst) -> Usage {
    let (mut usage, mut work, mut seen) = (Usage::empty(), vec![inst], FxHashSet::default());
    while let Some(inst) = work.pop() {
        for slot in f.uses(Value::Inst(inst)) {
            let user = f.user(slot);
            match usage_at(ctx, f, user, f.operand_index(slot)) {
                // An indirect call is no caller in sight.
                Some(Usage::CALLED) => usage |= Usage::ESCAPES,
                Some(own) => usage |= own,
                None => work.extend(seen.insert(user).then_some(user)),
            }
        }
    }
    usage
}
