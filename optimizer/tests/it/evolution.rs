//! What `print<scalar-evolution>` says of a counting loop, against running the loop.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rir_ir::{ApInt, IntPred};

use crate::command_line::opt;

/// `i = start; do i += step; while (i pred bound)` on `i8`, for any `start` from `first` to `first + spread`.
#[derive(Debug)]
struct Counter {
    first: u8,
    spread: u8,
    step: u8,
    pred: IntPred,
    bound: u8,
}

impl Counter {
    fn report(&self) -> String {
        let Self { first, spread, step, pred, bound } = self;
        let (past, pred) = (spread + 1, pred.name());
        let text = format!(
            "define void @f(i8 range(i8 0, {past}) %offset) {{
             entry:
               %start = add i8 %offset, {first}
               br label %loop
             loop:
               %i = phi i8 [ %start, %entry ], [ %next, %loop ]
               %next = add i8 %i, {step}
               %more = icmp {pred} i8 %next, {bound}
               br i1 %more, label %loop, label %exit
             exit:
               ret void
             }}"
        );
        opt("-disable-output -passes=print<scalar-evolution>", text).unwrap().2
    }

    /// The values of `i`; one more than there are bytes if the loop never ends.
    fn run(&self, start: u8) -> Vec<u8> {
        let goes_on = |next: &u8| self.pred.holds(&ApInt::new(8, (*next).into()), &ApInt::new(8, self.bound.into()));
        std::iter::successors(Some(start), |i| Some(i.wrapping_add(self.step)).filter(goes_on)).take(257).collect()
    }
}

/// The word that follows `marker`.
fn word_after<'t>(text: &'t str, marker: &str) -> Option<&'t str> {
    text.split_once(marker)?.1.split_whitespace().next()
}

fn byte(text: &str) -> u8 {
    text.trim_end_matches(',').parse::<i32>().unwrap() as u8
}

fn range_has(range: &str, value: u8) -> bool {
    let bounds = range.trim_matches(['[', ')']).split_once(',').map(|(lower, upper)| (byte(lower), byte(upper)));
    bounds.map_or(range == "full-set", |(lower, upper)| value.wrapping_sub(lower) < upper.wrapping_sub(lower))
}

fn check(counter: &Counter) {
    let report = counter.report();
    let phi = report.lines().skip_while(|line| !line.contains("%i = phi")).nth(1).unwrap();
    let flags = phi.rsplit_once(",+,").and_then(|(_, rest)| rest.split_once('}')).map_or("", |(_, rest)| rest);
    let flags = flags.split(' ').next().unwrap();
    let count = |kind| word_after(&report, &format!("%loop: {kind}backedge-taken count is i8 ")).map(byte);
    for offset in 0..=counter.spread {
        let values = counter.run(counter.first.wrapping_add(offset));
        let taken = values.len() - 1;
        assert!(count("").is_none_or(|exact| taken == exact.into()), "{taken}\n{report}");
        assert!(count("constant max ").is_none_or(|max| taken <= max.into()), "{taken}\n{report}");
        let multiple = word_after(&report, "Trip multiple is ").map_or(1, |word| word.parse().unwrap());
        assert!(values.len().is_multiple_of(multiple), "{taken}\n{report}");
        for range in [" U: ", " S: "].map(|marker| word_after(phi, marker).unwrap()) {
            assert!(values.iter().all(|&value| range_has(range, value)), "{values:?}\n{report}");
        }
        for &value in &values[..taken] {
            assert!(!flags.contains("<nuw>") || value.checked_add(counter.step).is_some(), "{value}\n{report}");
            assert!(
                !flags.contains("<nsw>") || (value as i8).checked_add(counter.step as i8).is_some(),
                "{value}\n{report}"
            );
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn counts_ranges_and_flags_hold_in_every_run(
        first: u8,
        spread in prop_oneof![Just(0), 1..100u8],
        step in prop_oneof![any::<u8>(), (-4..=4i8).prop_map(|step| step as u8)],
        pred in prop::sample::select(IntPred::ALL),
        bound: u8,
    ) {
        check(&Counter { first, spread, step, pred, bound });
    }
}

#[test]
fn expressions_that_double_in_size_are_cut_off() {
    let squares = (0..64).map(|at| format!("%w{at} = add i32 %v{at}, 3\n%v{} = mul i32 %v{at}, %w{at}\n", at + 1));
    let text = format!("define i32 @f(i32 %v0) {{\n{}ret i32 %v64\n}}", squares.collect::<String>());
    let (code, _, report) = opt("-disable-output -passes=print<scalar-evolution>", text).unwrap();
    assert!(code == 0 && report.len() < 10_000_000 && report.contains("%v64 = mul"));
}
