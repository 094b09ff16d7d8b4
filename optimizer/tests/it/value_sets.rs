//! Known bits and constant ranges hold every value that `eval` gives: for all sets of three bits, and
//! for sets around random values at the widths of real code.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rir_analysis::pattern::min_max_predicate;
use rir_analysis::{ConstantRange, KnownBits, Overflow};
use rir_ir::{ApInt, BinOp, Flags, IntPred, Intrinsic, Op, eval};

const WIDTH: u32 = 3;
const MIN_MAX: [Intrinsic; 4] = [Intrinsic::SMax, Intrinsic::SMin, Intrinsic::UMax, Intrinsic::UMin];
const SATURATING: [Intrinsic; 4] = [Intrinsic::SAddSat, Intrinsic::UAddSat, Intrinsic::SSubSat, Intrinsic::USubSat];

fn numbers() -> impl Iterator<Item = ApInt> + Clone {
    (0..1 << WIDTH).map(|number| ApInt::new(WIDTH, number))
}

fn pairs<T: Clone>(a: &[T], b: &[T]) -> Vec<(T, T)> {
    a.iter().flat_map(|x| b.iter().map(move |y| (x.clone(), y.clone()))).collect()
}

/// Each integer operation with each set of its flags.
fn operations() -> impl Iterator<Item = (BinOp, Flags)> {
    BinOp::ALL.iter().filter(|op| !op.is_float()).flat_map(|&op| {
        let flags = (0..16).map(Flags::from_bits_truncate);
        flags.filter(move |&flags| Op::Bin(op).allowed_flags().contains(flags)).map(move |flags| (op, flags))
    })
}

fn all_known_bits() -> Vec<(KnownBits, Vec<ApInt>)> {
    let all = numbers().flat_map(|zero| numbers().map(move |one| KnownBits { zero: zero.clone(), one }));
    all.filter(|bits| !bits.has_conflict())
        .map(|bits| (bits.clone(), numbers().filter(|x| bits.contains(x)).collect()))
        .collect()
}

fn all_ranges() -> Vec<(ConstantRange, Vec<ApInt>)> {
    let proper = numbers().flat_map(|lower| (1..1 << WIDTH).map(move |count| (lower.clone(), count)));
    let listed = proper.map(|(lower, count)| {
        (ConstantRange::new(lower.clone(), lower.plus(count)), (0..count).map(|step| lower.plus(step)).collect())
    });
    listed
        .chain([(ConstantRange::full(WIDTH), numbers().collect()), (ConstantRange::empty(WIDTH), Vec::new())])
        .collect()
}

fn check_known_bits(a: &KnownBits, b: &KnownBits, values: &[(ApInt, ApInt)]) {
    for (op, flags) in operations() {
        let result = a.binary(op, flags, b);
        for value in values.iter().filter_map(|(x, y)| eval::int_binary(op, flags, x, y).ok()) {
            assert!(result.contains(&value), "{op:?} {flags:?} of {a:?} and {b:?} gives {value:?}, not {result:?}");
        }
    }
    for pred in MIN_MAX.into_iter().filter_map(min_max_predicate) {
        let result = a.extreme(pred, b);
        assert!(
            values.iter().all(|(x, y)| result.contains(if pred.holds(x, y) { x } else { y })),
            "{pred:?} {a:?} {b:?}"
        );
    }
    for &pred in IntPred::ALL {
        let decided = a.compare(pred, b);
        assert!(values.iter().all(|(x, y)| decided != Some(!pred.holds(x, y))), "{pred:?} {a:?} {b:?}");
    }
    let magnitudes = [a.abs(false), a.abs(true)];
    assert!(
        values
            .iter()
            .all(|(x, _)| magnitudes[0].contains(&x.abs()) && (x.is_signed_min() || magnitudes[1].contains(&x.abs()))),
        "{a:?}"
    );
}

fn check_ranges(a: &ConstantRange, b: &ConstantRange, values: &[(ApInt, ApInt)]) {
    for (op, flags) in operations() {
        let result = a.binary(op, flags, b);
        for value in values.iter().filter_map(|(x, y)| eval::int_binary(op, flags, x, y).ok()) {
            assert!(result.contains(&value), "{op:?} {flags:?} of {a} and {b} gives {value:?}, not in {result}");
        }
    }
    for intrinsic in MIN_MAX.into_iter().chain(SATURATING) {
        let result = a.intrinsic(intrinsic, b).expect("it is known");
        let value = |(x, y): &(ApInt, ApInt)| eval::int_intrinsic(intrinsic, &[x, y], x.width()).unwrap().unwrap();
        assert!(values.iter().all(|pair| result.contains(&value(pair))), "{intrinsic:?} {a} {b}");
    }
    for op in [BinOp::Add, BinOp::Sub, BinOp::Mul] {
        for (signed, flag) in [(true, Flags::NSW), (false, Flags::NUW)] {
            let (verdict, region) = (a.overflow(op, signed, b), ConstantRange::no_wrap_region(op, signed, b));
            for (x, y) in values {
                let wraps = eval::int_binary(op, flag, x, y).is_err();
                assert!(verdict == Overflow::Maybe || wraps == (verdict != Overflow::Never), "{op:?} {flag:?} {a} {b}");
                assert!(!wraps || !region.contains(x), "{op:?} {flag:?} {b} has the region {region}");
            }
        }
    }
}

#[test]
fn known_bits_of_every_small_operation() {
    let all = all_known_bits();
    for ((a, xs), (b, ys)) in pairs(&all, &all) {
        check_known_bits(&a, &b, &pairs(&xs, &ys));
    }
}

#[test]
fn ranges_of_every_small_operation() {
    let all = all_ranges();
    for ((a, xs), (b, ys)) in pairs(&all, &all) {
        check_ranges(&a, &b, &pairs(&xs, &ys));
    }
}

#[test]
fn ranges_as_sets() {
    let all = all_ranges();
    for ((a, xs), (b, ys)) in pairs(&all, &all) {
        assert_eq!(a.contains_range(&b), ys.iter().all(|y| xs.contains(y)), "{a} {b}");
        for x in numbers() {
            let (in_both, in_either) = (xs.contains(&x) && ys.contains(&x), xs.contains(&x) || ys.contains(&x));
            assert!(a.intersect(&b).contains(&x) >= in_both && a.union(&b).contains(&x) >= in_either, "{a} {b}");
            assert!(a.exact_intersect(&b).is_none_or(|exact| exact.contains(&x) == in_both), "{a} {b}");
            assert!(a.exact_union(&b).is_none_or(|exact| exact.contains(&x) == in_either), "{a} {b}");
        }
    }
}

#[test]
fn ranges_as_comparisons_and_at_other_widths() {
    for (range, members) in all_ranges() {
        let (pred, bound, offset) = range.as_icmp();
        for x in numbers() {
            assert_eq!(pred.holds(&(&x + &offset), &bound), members.contains(&x), "{range}");
            for &pred in IntPred::ALL {
                let allowed = members.iter().any(|y| pred.holds(&x, y));
                assert_eq!(ConstantRange::allowed_icmp(pred, &range).contains(&x), allowed, "{pred:?} {range}");
            }
        }
        for x in &members {
            assert!(range.zext(5).contains(&x.zext(5)) && range.sext(5).contains(&x.sext(5)), "{range}");
            assert!(range.trunc(2).contains(&x.trunc(2)) && range.to_known_bits().contains(x), "{range}");
            assert!(range.abs(x != &ApInt::signed_min(WIDTH)).contains(&x.abs()), "{range}");
        }
    }
}

/// Small numbers and those near the limits are as likely as the others.
fn number() -> impl Strategy<Value = i64> {
    (any::<i64>(), 0..64).prop_map(|(bits, shift)| bits >> shift)
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn wide_sets(width in prop::sample::select(vec![1, 8, 32, 64, 100]), seeds in prop::array::uniform6(number())) {
        let [x, y, p, q, r, s] = seeds.map(|seed| ApInt::from_i64(width, seed));
        let bits = |value: &ApInt, known: &ApInt| KnownBits { zero: !value & known, one: value & known };
        let range = |value: &ApInt, a: &ApInt, b: &ApInt| ConstantRange::inclusive(value - a.lshr(1), value + b.lshr(1));
        let values = [(x.clone(), y.clone())];
        check_known_bits(&bits(&x, &p), &bits(&y, &q), &values);
        check_ranges(&range(&x, &p, &r), &range(&y, &q, &s), &values);
    }
}
