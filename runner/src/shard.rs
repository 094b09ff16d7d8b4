//! Splitting the tests among machines, and checking afterwards that the parts make the whole.
//!
//! A split depends on the tests' names and on the times file, and on nothing of the machine.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::suite::Test;

/// What the report of a shard says about the whole run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
    /// A hash of the names of the tests of all shards.
    pub fingerprint: String,
    /// This shard's share of the list of all names: every `of`th, whichever shard runs that test. Together the shards'
    /// lists name each test once, so `merge` can name a test that never ran.
    pub roll: Vec<String>,
    /// The tests that had their turn here but have no entry under their own name, as a GoogleTest program has none.
    pub unlisted: Vec<String>,
}

impl Shard {
    /// `tests` are those of all shards, by name.
    pub(crate) fn new(number: usize, of: usize, tests: &[&Test]) -> Self {
        let names: Vec<String> = tests.iter().map(|test| test.name()).collect();
        // FNV-1a, since the hashers at hand may differ between machines and versions.
        let bytes = names.iter().flat_map(|name| name.bytes().chain([0]));
        let hash =
            bytes.fold(0xcbf29ce484222325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3));
        let roll = names.into_iter().skip(number - 1).step_by(of).collect();
        Self { number, of, fingerprint: format!("{hash:016x}"), roll, unlisted: Vec::new() }
    }

    /// Whether each of `tests` is this shard's. With `times`, the slowest test left goes to the lightest shard.
    pub(crate) fn owns(&self, tests: &[&Test], times: Option<&Times>) -> Vec<bool> {
        let mut owned: Vec<bool> = (0..tests.len()).map(|at| at % self.of == self.number - 1).collect();
        let Some(times) = times else { return owned };
        let mut costs: Vec<_> = times.costs(tests).into_iter().map(Reverse).zip(0..).collect();
        costs.sort_unstable();
        let mut loads: BinaryHeap<_> = (1..=self.of.min(tests.len())).map(|number| Reverse((0_u64, number))).collect();
        for (Reverse(cost), at) in costs {
            if let Some(mut lightest) = loads.peek_mut() {
                let Reverse((load, number)) = &mut *lightest;
                *load = load.saturating_add(cost);
                owned[at] = *number == self.number;
            }
        }
        owned
    }
}

/// Seconds by a test's name, or by its path in the suite.
pub(crate) struct Times(pub FxHashMap<String, f64>);

impl Times {
    /// In microseconds. A test that the file lacks costs the median.
    fn costs(&self, tests: &[&Test]) -> Vec<u64> {
        let seconds = |test: &Test| self.0.get(&test.name()).or_else(|| self.0.get(&test.path));
        let costs: Vec<_> = tests.iter().map(|test| Some(((seconds(test)?.abs() * 1e6) as u64).max(1))).collect();
        let mut known: Vec<u64> = costs.iter().flatten().copied().collect();
        known.sort_unstable();
        let median = known.get(known.len() / 2).copied().unwrap_or(1);
        costs.into_iter().map(|cost| cost.unwrap_or(median)).collect()
    }
}

/// A way in which the reports of shards fail to make a whole run.
pub struct Flaw {
    /// The test, or else the shard.
    pub name: String,
    pub message: String,
}

/// Each of `shards` comes with the names in its report.
pub fn audit(shards: &[(&Shard, Vec<&str>)]) -> Vec<Flaw> {
    let flaws = audit_shards(&shards.iter().map(|(shard, _)| *shard).collect::<Vec<_>>());
    if !flaws.is_empty() {
        return flaws;
    }
    // How often each test is to run, and where it did.
    let mut tests: BTreeMap<&str, (usize, Vec<usize>)> = BTreeMap::new();
    for (shard, listed) in shards {
        shard.roll.iter().for_each(|name| tests.entry(name).or_default().0 += 1);
        for name in listed.iter().copied().chain(shard.unlisted.iter().map(String::as_str)) {
            tests.entry(name).or_default().1.push(shard.number);
        }
    }
    let flaw = |(name, (expected, ran)): (&str, (usize, Vec<usize>))| {
        let message = match ran.len() {
            count if count < expected => format!("{name} never ran"),
            count if count > expected.max(1) => format!("{name} ran {count} times, in the shards {ran:?}"),
            _ => return None,
        };
        Some(Flaw { name: name.to_owned(), message })
    };
    tests.into_iter().filter_map(flaw).collect()
}

fn audit_shards(shards: &[&Shard]) -> Vec<Flaw> {
    /// Of a run with a great many shards, no more are named.
    const MOST_MISSING: usize = 1000;
    let Some(first) = shards.first() else { return Vec::new() };
    let flaw = |number: usize, of: usize, what: &str| Flaw {
        name: format!("shards :: {number} of {of}"),
        message: format!("shard {number} of {of} {what}"),
    };
    let (mut flaws, mut given) = (Vec::new(), BTreeSet::new());
    for shard in shards {
        let problem = if shard.of != first.of || !(1..=first.of).contains(&shard.number) {
            format!("is not part of a run with {} shards", first.of)
        } else if !given.insert(shard.number) {
            "is given twice, so its tests ran twice".to_owned()
        } else if shard.fingerprint != first.fingerprint {
            format!("found other tests than shard {} did", first.number)
        } else {
            continue;
        };
        flaws.push(flaw(shard.number, shard.of, &problem));
    }
    let missing = (1..=first.of).filter(|number| !given.contains(number)).take(MOST_MISSING);
    flaws.extend(missing.map(|number| flaw(number, first.of, "is missing")));
    flaws
}
