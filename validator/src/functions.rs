//! Finding the functions to validate.

use rir_ir::print::Printer;
use rir_ir::{Attrs, Function, Module};
use rustc_hash::FxHashMap;

use crate::semantics::{global_label, outline};

/// A function before and after a transformation. The two may be in one module.
#[derive(Clone, Copy)]
pub struct FunctionPair<'m> {
    pub source: (&'m Module, &'m Function),
    pub target: (&'m Module, &'m Function),
}

pub(crate) fn name_of((module, f): (&Module, &Function)) -> String {
    global_label(&module.ctx, f.global)
}

impl FunctionPair<'_> {
    /// The source's name, without its `@`.
    pub fn name(&self) -> String {
        name_of(self.source)
    }

    /// Whether the two differ in their text, attributes or metadata, or in the attributes of what they call.
    /// Types and globals are compared by name, as is enough for the input and the output of a pass.
    pub fn is_changed(&self) -> bool {
        fingerprint(self.source) != fingerprint(self.target)
    }
}

fn fingerprint((module, f): (&Module, &Function)) -> Vec<u8> {
    let ctx = &module.ctx;
    let mut printer = Printer::new(ctx);
    printer.definition(f);
    let spell_out = |printer: &mut Printer, attrs: &Attrs| {
        for &set in [attrs.function, attrs.ret].iter().chain(attrs.params()) {
            printer.attr_set(set).put(",");
        }
    };
    spell_out(&mut printer, &ctx.global(f.global).attrs);
    for inst in f.all_insts() {
        let declared =
            f.called_function(ctx, inst).map(|callee| ctx.global(callee)).filter(|data| data.is_declaration());
        for attrs in f.call_data(ctx, inst).map(|data| &data.attrs).into_iter().chain(declared.map(|data| &data.attrs))
        {
            spell_out(&mut printer, attrs);
        }
        for (_, md) in f.metadata(inst).iter() {
            printer.put(outline(ctx, md).to_le_bytes());
        }
    }
    printer.out
}

/// Each function of `target` with its namesake in `source`, in the target's order; or its name if it has none.
pub(crate) fn match_up<'m>(source: &'m Module, target: &'m Module) -> Vec<Result<FunctionPair<'m>, String>> {
    let before: FxHashMap<String, &Function> = source.functions.iter().map(|f| (name_of((source, f)), f)).collect();
    let find = |f| {
        let name = name_of((target, f));
        before.get(&name).map(|&own| FunctionPair { source: (source, own), target: (target, f) }).ok_or(name)
    };
    target.functions.iter().map(find).collect()
}

/// The functions that both modules define, in the target's order.
pub fn namesakes<'m>(source: &'m Module, target: &'m Module) -> Vec<FunctionPair<'m>> {
    match_up(source, target).into_iter().flatten().collect()
}

/// The [`namesakes`] that differ.
pub fn changed_functions<'m>(source: &'m Module, target: &'m Module) -> Vec<FunctionPair<'m>> {
    namesakes(source, target).into_iter().filter(FunctionPair::is_changed).collect()
}

/// Each `@srcSUFFIX` of a module with its `@tgtSUFFIX`; or its name if it has none.
pub(crate) fn match_within(module: &Module) -> Vec<Result<FunctionPair<'_>, String>> {
    let by_name: FxHashMap<String, &Function> = module.functions.iter().map(|f| (name_of((module, f)), f)).collect();
    let find = |f| {
        let name = name_of((module, f));
        let twin = by_name.get(&format!("tgt{}", name.strip_prefix("src")?));
        Some(twin.map(|&twin| FunctionPair { source: (module, f), target: (module, twin) }).ok_or(name))
    };
    module.functions.iter().filter_map(find).collect()
}
