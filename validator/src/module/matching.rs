//! Which global of the target is which of the source.
//!
//! Named globals go by name. Numbered ones are renumbered when one of them is removed, so they go by content if their
//! count has changed. A constant whose address has no meaning may have been merged into an equal one.

use rir_ir::{Global, Sym, UnnamedAddr};
use rustc_hash::FxHashMap;

use super::fingerprint::{Fingerprint, Fingerprinter};
use super::symbols::{Symbol, Symbols};

/// A global of the source and its counterpart in the target. At least one is there.
pub(super) type Match = [Option<Global>; 2];

/// The globals of the target in order, then those that it has lost. Gives those of `source` their identities.
pub(super) fn match_up(source: &mut Symbols<'_>, target: &Symbols<'_>) -> Vec<Match> {
    let numbered = |side: &Symbols<'_>| -> Vec<Global> {
        side.order.iter().copied().filter(|&global| side[global].data.name == Sym::EMPTY).collect()
    };
    let (before, after) = (numbered(source), numbered(target));
    let mut origins: FxHashMap<Global, Global> = match before.len() == after.len() {
        true => after.into_iter().zip(before).collect(),
        false => by_content(source, &before, target, &after),
    };
    for &global in target.order.iter().filter(|&&global| target[global].data.name != Sym::EMPTY) {
        origins.extend(source.ctx().find_global(target.ctx().global_name(global)).map(|origin| (global, origin)));
    }
    let fates: FxHashMap<Global, Global> = origins.iter().map(|(&after, &before)| (before, after)).collect();
    let lost: Vec<Global> = source.order.iter().copied().filter(|global| !fates.contains_key(global)).collect();
    fates.iter().for_each(|(&before, &after)| source[before].identity.clone_from(&target[after].label));
    lost.iter().for_each(|&global| source[global].identity.insert(0, '\0'));
    // Merging some constants can make those that point to them equal.
    while follow_merges(source, &lost, target) {}
    let kept = target.order.iter().map(|&global| [origins.get(&global).copied(), Some(global)]);
    kept.chain(lost.into_iter().map(|global| [Some(global), None])).collect()
}

/// Pairs each of `after` with the first of `before` that is left and looks the same.
fn by_content(
    source: &Symbols<'_>,
    before: &[Global],
    target: &Symbols<'_>,
    after: &[Global],
) -> FxHashMap<Global, Global> {
    let look = |prints: &mut Fingerprinter<'_>, symbol: &Symbol<'_>| {
        let constants: Vec<_> = symbol.data.constants().map(|constant| prints.constant(constant)).collect();
        Fingerprint::of((prints.ty(symbol.data.value_type), constants))
    };
    let (mut old, mut new) = (Fingerprinter::new(source.ctx()), Fingerprinter::new(target.ctx()));
    let mut left: FxHashMap<Fingerprint, Vec<Global>> = FxHashMap::default();
    for &global in before.iter().rev() {
        left.entry(look(&mut old, &source[global])).or_default().push(global);
    }
    after.iter().filter_map(|&global| Some((global, left.get_mut(&look(&mut new, &target[global]))?.pop()?))).collect()
}

/// Identifies lost constants with equal ones of the target. Returns whether it found any.
fn follow_merges(source: &mut Symbols<'_>, lost: &[Global], target: &Symbols<'_>) -> bool {
    let contents = |prints: &mut Fingerprinter<'_>, side: &Symbols<'_>, global: Global| {
        let data = side[global].data;
        let is_plain = !side[global].is_mutable() && data.thread_local.is_none() && data.section == Sym::EMPTY;
        Some((prints.constant(data.definitive_initializer().filter(|_| is_plain)?), data.address_space))
    };
    let has_no_address = |symbol: &Symbol<'_>| symbol.data.unnamed_addr == Some(UnnamedAddr::Global);
    let mut old = Fingerprinter::of(source);
    let candidates =
        lost.iter().filter(|&&global| source[global].is_local() && source[global].identity.starts_with('\0'));
    let candidates: Vec<_> = candidates.filter_map(|&it| Some((it, contents(&mut old, source, it)?))).collect();
    if candidates.is_empty() {
        return false;
    }
    let (mut new, mut equals) = (Fingerprinter::of(target), FxHashMap::<_, Vec<Global>>::default());
    for &global in &target.order {
        contents(&mut new, target, global).into_iter().for_each(|key| equals.entry(key).or_default().push(global));
    }
    let mut found = false;
    for (global, key) in candidates {
        let fits = |&other: &Global| {
            // If the lost one's address had a meaning, the other's had none, and no third has taken it over.
            let gave_way = || {
                let own = source.ctx().find_global(target.ctx().global_name(other));
                let heirs = lost.iter().filter(|&&it| source[it].identity == target[other].label);
                own.is_some_and(|own| has_no_address(&source[own]))
                    && target[other].data.unnamed_addr.is_none()
                    && heirs.copied().all(|it| has_no_address(&source[it]))
            };
            target.ctx().global_alignment(other) >= source.ctx().global_alignment(global)
                && (has_no_address(&source[global]) || gave_way())
        };
        let others = equals.get(&key).into_iter().flatten().copied();
        if let Some(other) = others.filter(fits).min_by_key(|&other| target[other].is_local()) {
            source[global].identity.clone_from(&target[other].label);
            found = true;
        }
    }
    found
}
