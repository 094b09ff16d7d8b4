//! Cutting a large module into small ones that a pipeline can run on.
//!
//! `opt` prints a whole module for each pass on each function, which is quadratic. A part *owns* a few functions, whose
//! steps are validated there, and *borrows* the callees that are likely to be inlined into them. All else is declared.

use rir_ir::print::Printer;
use rir_ir::{Function, Global, GlobalKind, Module};
use rustc_hash::FxHashSet;

use crate::module::{Symbols, closure};

/// In instructions: how much a part owns at least, unless it is the last, and how much it borrows at most.
const OWNED: usize = 150;
const BORROWED: usize = 1500;
/// A larger callee is inlined only into its one caller.
const INLINABLE: usize = 200;

pub(super) struct Part {
    pub text: Vec<u8>,
    pub owned: Vec<String>,
    pub borrowed: Vec<String>,
}

pub(super) struct Splitter<'m> {
    symbols: Symbols<'m>,
    /// What each part owns.
    pub groups: Vec<Vec<Global>>,
}

impl<'m> Splitter<'m> {
    /// `module` must have no debug information. Only the functions in `only` are owned, unless that is empty.
    pub fn new(module: &'m Module, only: &[String]) -> Self {
        let (symbols, mut groups, mut size) = (Symbols::new(module), Vec::<Vec<Global>>::new(), OWNED);
        for f in module.functions.iter().filter(|f| only.is_empty() || only.contains(&symbols[f.global].label)) {
            if size >= OWNED || f.inst_capacity() >= OWNED {
                groups.push(Vec::new());
                size = 0;
            }
            groups.last_mut().into_iter().for_each(|group| group.push(f.global));
            size += f.inst_capacity();
        }
        Self { symbols, groups }
    }

    /// `owned`, and then the callees that they borrow, nearest first.
    fn with_callees(&self, owned: &[Global]) -> Vec<Global> {
        let (mut defined, mut room, mut done) = (owned.to_vec(), BORROWED, 0);
        while let Some(&caller) = defined.get(done) {
            for &callee in &self.symbols[caller].refers_to {
                let symbol = &self.symbols[callee];
                let Some(size) = symbol.body.map(Function::inst_capacity) else { continue };
                let is_likely = size <= INLINABLE || symbol.is_local() && symbol.users.len() == 1;
                if is_likely && size <= room && !defined.contains(&callee) {
                    defined.push(callee);
                    room -= size;
                }
            }
            done += 1;
        }
        defined
    }

    pub fn part(&self, index: usize) -> Part {
        let (symbols, owned) = (&self.symbols, &self.groups[index]);
        let ctx = symbols.ctx();
        let mut defined = self.with_callees(owned);
        let globals = loop {
            let is_whole = |global| symbols[global].body.is_none() || defined.contains(&global);
            let roots =
                defined.iter().copied().chain(defined.iter().flat_map(|&global| self.named_in_metadata(global)));
            let globals = closure(roots, |global| if is_whole(global) { &symbols[global].refers_to } else { &[] });
            // An alias needs a definition to stand for, and so does the address of a block.
            let is_alias =
                |user: &Global| matches!(symbols[*user].data.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_));
            let needs_body = |&global: &Global| {
                symbols[global].users.iter().filter(|user| is_alias(user)).any(|user| globals.contains(user))
                    || symbols[global].body.is_some_and(|f| f.blocks().any(|block| f.is_address_taken(block)))
            };
            let missing: Vec<Global> = globals.iter().copied().filter(|&it| !is_whole(it)).filter(needs_body).collect();
            if missing.is_empty() {
                break globals;
            }
            defined.extend(missing);
        };
        // What the rest of the module uses must not look unused, or as if all its uses were in sight.
        let whole: FxHashSet<Global> =
            globals.iter().copied().filter(|&it| symbols[it].body.is_none() || defined.contains(&it)).collect();
        let is_shared = |global: &&Global| {
            let symbol = &symbols[**global];
            whole.contains(global)
                && !symbol.data.is_declaration()
                && symbol.data.linkage != rir_ir::Linkage::External
                && (symbol.body.is_some() || symbol.is_mutable())
                && symbol.users.iter().any(|user| !whole.contains(user))
        };
        let bodies: Vec<&Function> = defined.iter().filter_map(|&global| symbols[global].body).collect();
        let mut printer = Printer::new(ctx);
        printer.excerpt(symbols.module, &globals, &bodies);
        for (number, &global) in globals.iter().filter(is_shared).enumerate() {
            printer.put(format!("@\"used elsewhere {number}\" = global ")).typed_value(ctx.global_address(global));
            printer.put("\n");
        }
        let labels = |globals: &[Global]| globals.iter().map(|&global| symbols[global].label.clone()).collect();
        Part { text: printer.out, owned: labels(owned), borrowed: labels(&defined[owned.len()..]) }
    }

    /// Such as the functions in a `!callees`.
    fn named_in_metadata(&self, global: Global) -> Vec<Global> {
        let (ctx, symbol) = (self.symbols.ctx(), &self.symbols[global]);
        let inner = symbol.body.into_iter().flat_map(|f| f.all_insts().flat_map(|inst| f.metadata(inst).iter()));
        let items = symbol.data.metadata.iter().chain(inner).flat_map(|(_, md)| ctx.md_items(md)).flatten();
        items.filter_map(|&item| ctx.as_global(ctx.md_as_const(item)?)).collect()
    }
}
