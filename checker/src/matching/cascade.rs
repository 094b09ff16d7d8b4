//! Telling the failures that only follow from an earlier one.
//!
//! A failure ends its block, so the rest of that block defines no variable. Each later block that uses such a variable
//! then fails with "undefined variable", which says nothing new.

use rustc_hash::FxHashSet;

use super::finding::{Finding, Verdict};
use crate::parse::Script;
use crate::parse::directive::Kind;

/// Sets [`Finding::is_consequence`].
pub fn mark<'a>(script: &Script<'a>, findings: &mut [Finding<'a>]) {
    let mut never_defined: FxHashSet<&[u8]> = FxHashSet::default();
    for finding in findings.iter_mut().filter(|finding| finding.is_failure()) {
        if let Verdict::Invalid(faults) = &finding.verdict {
            finding.is_consequence = faults.iter().all(|fault| never_defined.contains(fault.at));
        }
        // An `--implicit-check-not` has no place among the directives.
        let Some(index) = script.directives.element_offset(finding.directive) else { continue };
        let skipped = script.directives[index..].iter().take_while(|directive| directive.form.kind != Kind::Label);
        let names = skipped.flat_map(|directive| script.variables_defined(directive));
        // With `--enable-var-scope` the next label would have removed the others in any case.
        never_defined.extend(names.filter(|name| !script.options.enable_var_scope || name.starts_with(b"$")));
    }
}
