//! Never proving the same thing twice.
//!
//! A verdict is kept under a fingerprint of all that the prover can look at: the two bodies, each global that they can
//! reach, the target, and the options. A refutation is not kept, since its counterexample is wanted.

use rir_ir::{Function, FunctionInfo, Global, GlobalData, GlobalKind, VariableInfo};

use super::fingerprint::{Fingerprint, Fingerprinter};
use super::symbols::{Symbols, closure};
use crate::{Options, Verdict};

/// Where verdicts are kept between runs. It must keep those of different builds of the validator apart, and may forget
/// any.
pub trait VerdictStore: Sync {
    /// The verdict, and its reason.
    fn get(&self, key: u128) -> Option<(Verdict, String)>;
    fn put(&self, key: u128, verdict: Verdict, reason: &str);
}

/// A body may be that of its global with callees inlined.
pub(super) fn key(sides: [&Symbols<'_>; 2], bodies: [&Function; 2], options: &Options) -> Fingerprint {
    let side = |side: usize| {
        let (symbols, f) = (sides[side], bodies[side]);
        let reached = closure([f.global], |global| &symbols[global].refers_to);
        // What a local function is given, or a local variable holds, depends on the rest of the module.
        let is_private =
            |&global: &Global| symbols[global].is_local() && (global == f.global || symbols[global].is_mutable());
        let globals = if options.interprocedural && reached.iter().any(is_private) { &symbols.order } else { &reached };
        let mut prints = Fingerprinter::of(symbols);
        let mut records: Vec<_> =
            globals.iter().map(|&it| *symbols[it].record.get_or_init(|| record(&mut prints, symbols, it))).collect();
        records.sort_unstable();
        let (ctx, flags) = (symbols.ctx(), symbols.module.named("llvm.module.flags"));
        let flags: Vec<_> = flags.iter().map(|&flag| prints.metadata(flag)).collect();
        Fingerprint::of((
            prints.body(f),
            &symbols[f.global].label,
            records,
            flags,
            ctx.layout.text(),
            ctx.bytes(ctx.triple),
        ))
    };
    Fingerprint::of((side(0), side(1), format!("{options:?}")))
}

/// All that the module says of one global.
fn record(prints: &mut Fingerprinter<'_>, symbols: &Symbols<'_>, global: Global) -> Fingerprint {
    let (ctx, symbol) = (symbols.ctx(), &symbols[global]);
    let text = |sym: &rir_ir::Sym| ctx.bytes(*sym);
    let GlobalData {
        name: _,
        source_offset: _,
        value_type,
        kind,
        address_space,
        linkage,
        dso_local,
        visibility,
        dll_storage,
        thread_local,
        unnamed_addr,
        align,
        section,
        partition,
        comdat,
        attrs,
        metadata,
    } = symbol.data;
    let own = match kind {
        GlobalKind::Function(FunctionInfo { has_body: _, intrinsic: _, conv, gc, prefix, prologue, personality }) => {
            let constants = [prefix, prologue, personality].map(|it| it.map(|constant| prints.constant(constant)));
            Fingerprint::of((conv, gc.as_ref().map(text), constants, symbol.body.map(|f| prints.body(f))))
        }
        GlobalKind::Variable(VariableInfo {
            initializer,
            constant,
            externally_initialized,
            code_model,
            sanitizers,
        }) => {
            let initializer = initializer.map(|it| prints.constant(it));
            Fingerprint::of((initializer, constant, externally_initialized, code_model.as_ref().map(text), sanitizers))
        }
        GlobalKind::Alias(constant) | GlobalKind::IFunc(constant) => prints.constant(*constant),
    };
    Fingerprint::of((
        (&symbol.label, &symbol.identity, symbol.usage.bits(), std::mem::discriminant(kind), own),
        (prints.ty(*value_type), prints.attrs(attrs), prints.attachments(metadata, |_| true)),
        (address_space, linkage, dso_local, visibility, dll_storage, thread_local, unnamed_addr, align),
        (text(section), text(partition), comdat.as_ref().map(text)),
    ))
}
