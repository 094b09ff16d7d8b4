//! A function before and after a transformation.

use rir_ir::{Function, Module};
use rustc_hash::FxHashMap;

use super::Comparison;
use super::symbols::labels;

/// A function before and after a transformation. The two may be in one module.
#[derive(Clone, Copy)]
pub struct FunctionPair<'m> {
    pub source: (&'m Module, &'m Function),
    pub target: (&'m Module, &'m Function),
}

impl FunctionPair<'_> {
    /// The source's name, without its `@`.
    pub fn name(&self) -> String {
        let (module, f) = self.source;
        match std::str::from_utf8(module.ctx.global_name(f.global)) {
            Ok(name) if !name.bytes().all(|byte| byte.is_ascii_digit()) => name.to_owned(),
            _ => {
                labels(&module.ctx).find(|&(global, _)| global == f.global).map(|(_, label)| label).unwrap_or_default()
            }
        }
    }
}

/// The functions that both modules define, in the target's order.
pub fn namesakes<'m>(source: &'m Module, target: &'m Module) -> Vec<FunctionPair<'m>> {
    Comparison::new(source, target).functions()
}

/// The [`namesakes`] that differ, or that refer to something that does.
pub fn changed_functions<'m>(source: &'m Module, target: &'m Module) -> Vec<FunctionPair<'m>> {
    let comparison = Comparison::new(source, target);
    comparison.functions().into_iter().filter(|pair| comparison.is_changed(&pair.name())).collect()
}

/// Each `@srcSUFFIX` of a module with its `@tgtSUFFIX`; or its name if it has none.
pub(crate) fn match_within(module: &Module) -> Vec<Result<FunctionPair<'_>, String>> {
    let name_of = |f: &Function| String::from_utf8_lossy(module.ctx.global_name(f.global)).into_owned();
    let by_name: FxHashMap<String, &Function> = module.functions.iter().map(|f| (name_of(f), f)).collect();
    let find = |f| {
        let name = name_of(f);
        let twin = by_name.get(&format!("tgt{}", name.strip_prefix("src")?));
        Some(twin.map(|&twin| FunctionPair { source: (module, f), target: (module, twin) }).ok_or(name))
    };
    module.functions.iter().filter_map(find).collect()
}
