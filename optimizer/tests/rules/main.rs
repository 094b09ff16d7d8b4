//! Holds the rules of `instcombine` and `instsimplify` against the validator.
//!
//! `examples/` has a file of small functions for each file of rules. The functions of the two passes' suites count
//! as examples too. Every rule must fire in some example, in a rewrite that the validator proves; `unproved.txt` lists
//! the exceptions. Each example is then tried with other flags, and as random mutants. docs/instcombine.md says how to add examples and how to run for longer.

mod examples;
mod flags;
mod generate;
mod instance;
mod mutate;
mod operators;
// The macro's own parser, so that both read a rule alike.
#[allow(dead_code)]
#[path = "../../rules/src/parse.rs"]
mod parse;
mod run;
mod shape;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rir_validator::{Options, Verdict};

use crate::mutate::Original;
use crate::run::Run;

/// What the validator may spend on one rewrite of an example.
const BUDGET: u64 = 4 * Options::QUICK.budget;

/// And on one of a variant, where a refutation is what matters and comes sooner than a proof.
const VARIANT_BUDGET: u64 = Options::QUICK.budget / 4;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn every_rule_fires_in_a_rewrite_that_is_proved() {
    let rules = source::rules();
    if let Some(tries) = setting("RIR_GENERATE") {
        generate::missing_examples(&rules, tries);
    }
    let (mut fired, mut proved, mut faults) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for example in examples::all() {
        let run = example.run();
        fired.extend(run.rules());
        for judged in run.judge(BUDGET) {
            match judged.verdict {
                Verdict::Refuted => faults.push(format!("{}: {}", example.origin, judged.account)),
                Verdict::Proved => proved.extend(judged.rules),
                _ => println!("{}: {}", example.origin, judged.account),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));

    let known: BTreeSet<_> = rules.iter().map(|rule| rule.place.clone()).collect();
    assert!(fired.is_subset(&known), "fired, but not found in the source: {:?}", fired.difference(&known));
    let mut gaps = String::new();
    for rule in rules.iter().filter(|rule| !proved.contains(&rule.place)) {
        let state = if fired.contains(&rule.place) { "undecided" } else { "unfired" };
        gaps += &format!("{state} {}: {}\n", rule.place.file, rule.text);
    }
    println!("{} rules, {} proved", rules.len(), proved.len());
    let list = std::fs::read_to_string(in_crate("tests/rules/unproved.txt")).unwrap();
    let listed: String = list.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    let difference = similar::TextDiff::from_lines(&listed, &gaps);
    assert!(
        listed == gaps,
        "Give each rule marked + an example, and take each line marked - out of unproved.txt:\n{}",
        difference.unified_diff().context_radius(0)
    );
}

#[test]
fn no_other_flags_are_miscompiled() {
    let originals = mutate::originals();
    let of_original = |original: &Original| {
        let origin = original.example.origin.clone();
        flags::variants(original).into_iter().map(move |run| (origin.clone(), run))
    };
    assert_none_refuted(originals.iter().flat_map(of_original));
}

#[test]
fn no_mutant_is_miscompiled() {
    let originals = mutate::originals();
    let first = setting("RIR_FIRST_SEED").unwrap_or(0);
    let seeds = first..first + setting("RIR_MUTANTS").unwrap_or(1);
    let pairs = seeds.flat_map(|seed| originals.iter().map(move |original| (seed, original)));
    assert_none_refuted(pairs.map(|(seed, it)| (format!("seed {seed}, from {}", it.example.origin), it.mutant(seed))));
}

/// Each run comes with where it is from.
fn assert_none_refuted(runs: impl Iterator<Item = (String, Run)>) {
    let (mut count, mut proofs, mut faults) = (0, 0, 0);
    for (origin, run) in runs {
        count += 1;
        for judged in run.judge(VARIANT_BUDGET) {
            proofs += usize::from(judged.verdict.holds());
            if judged.verdict == Verdict::Refuted {
                faults += 1;
                println!("{origin}: {}\n", judged.account);
            }
        }
    }
    println!("{count} functions: {proofs} rewrites proved, {faults} refuted");
    assert_eq!(faults, 0);
    assert!(proofs > count / 2, "most functions should be rewritten, and proved");
}
