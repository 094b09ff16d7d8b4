//! Pairs equal lines of two texts without crossings, in O(n log n).
//!
//! The pairs of equal lines are sorted by their old index. The longest chain whose new indices also ascend is then a
//! longest increasing subsequence, which binary search finds. Lines that occur very often would give too many pairs,
//! and are left out.

use rustc_hash::FxHashMap;

/// The index pairs of a longest ascending chain of equal items, out of a linear number of candidates.
pub fn match_lines(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let mut pairs = candidates(old, new);
    // Descending within one old line, so that a chain can use that line only once.
    pairs.sort_unstable_by_key(|&(old, new)| (old, std::cmp::Reverse(new)));
    // `tails[n]` is the pair that ends the best chain of n + 1 pairs.
    let mut tails: Vec<usize> = Vec::new();
    let mut predecessors = Vec::with_capacity(pairs.len());
    for (index, &(_, new)) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].1 < new);
        predecessors.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let backwards = std::iter::successors(tails.last().copied(), |&index| predecessors[index]);
    let mut chain: Vec<_> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

/// Pairs of equal items, the rarest items first, until there are twice as many pairs as items.
fn candidates(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    type Places = smallvec::SmallVec<[usize; 2]>;
    let mut group_of = FxHashMap::with_capacity_and_hasher(old.len(), Default::default());
    let mut groups: Vec<(Places, Places)> = Vec::with_capacity(old.len());
    for (index, item) in old.iter().enumerate() {
        let group = *group_of.entry(item).or_insert(groups.len());
        if group == groups.len() {
            groups.push(Default::default());
        }
        groups[group].0.push(index);
    }
    for (index, item) in new.iter().enumerate() {
        if let Some(&group) = group_of.get(item) {
            groups[group].1.push(index);
        }
    }
    groups.sort_by_key(|(olds, news)| olds.len() * news.len());
    let mut pairs = Vec::with_capacity(old.len());
    for (olds, news) in &groups {
        if pairs.len() + olds.len() * news.len() > 2 * (old.len() + new.len()) {
            break;
        }
        pairs.extend(olds.iter().flat_map(|&old| news.iter().map(move |&new| (old, new))));
    }
    pairs
}
