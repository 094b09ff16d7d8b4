//! Linear arithmetic, held against plain evaluation.

use fastrand::Rng;
use rir_ir::ApInt;
use rir_tool::Cancel;

use super::is_contradictory;
use crate::smt::solve::Budget;
use crate::smt::term::{Domain, Model, Op, Term, Terms, Values};

fn is_refuted(t: &Terms, claim: Term) -> bool {
    is_contradictory(t, claim, &Budget::new(200_000, &Cancel::new())).is_ok_and(|found| found)
}

/// Mostly one at which something wraps.
fn number(rng: &mut Rng, width: u32) -> ApInt {
    let base = [0, 0, 1 << (width - 1), 1 << rng.u32(..width), rng.u64(..)][rng.usize(..5)];
    ApInt::new(width, base.wrapping_add_signed(rng.i64(-3..=3)))
}

fn comparison(t: &Terms, rng: &mut Rng, pool: &[Term]) -> Term {
    let [a, b] = [(); 2].map(|()| pool[rng.usize(..pool.len())]);
    let b = if rng.u8(..4) == 0 { t.constant(number(rng, t.width(a))) } else { b };
    t.build([Op::Eq, Op::Ult, Op::Slt][rng.usize(..3)], 1, &[a, b])
}

/// The inputs, and terms of their width that are made of them.
fn grow(t: &Terms, rng: &mut Rng, inputs: &[Term]) -> Vec<Term> {
    let (mut pool, width) = (inputs.to_vec(), t.width(inputs[0]));
    for _ in 0..rng.usize(2..8) {
        let [a, b] = [(); 2].map(|()| pool[rng.usize(..pool.len())]);
        let (constant, low) = (t.constant(number(rng, width)), rng.u32(..width - 1));
        let other = if rng.bool() { b } else { constant };
        let ops = [Op::Add, Op::Add, Op::Sub, Op::Sub, Op::Mul, Op::UDiv, Op::URem, Op::And, Op::Or, Op::LShr, Op::Shl];
        pool.push(match rng.usize(..ops.len() + 4).checked_sub(4) {
            Some(op) => t.build(ops[op], width, &[a, other]),
            None if rng.u8(..4) == 0 => t.not(a),
            None if rng.bool() => t.ite(comparison(t, rng, &pool), a, other),
            None => t.extend(rng.bool(), t.extract(a, low, rng.u32(1..width - low)), width),
        });
    }
    pool
}

fn values<'t>(t: &'t Terms, inputs: &[Term], numbers: &[ApInt]) -> Values<'t> {
    let mut values = Values::new(t, Model::default());
    inputs.iter().zip(numbers).for_each(|(&input, number)| values.assume(input, number.clone()));
    values
}

#[test]
fn what_holds_for_some_wide_numbers_is_never_refuted() {
    let mut refuted = 0;
    for seed in 0..1500 {
        let (t, rng) = (&Terms::new(None), &mut Rng::with_seed(seed));
        let width = [8, 16, 32, 64][rng.usize(..4)];
        let inputs = [0, 1, 2].map(|id| t.input("int", id, Domain::Integer, width, &[]));
        let (pool, numbers) = (grow(t, rng, &inputs), inputs.map(|_| number(rng, width)));
        let mut values = values(t, &inputs, &numbers);
        let tests = [(); 5].map(|()| comparison(t, rng, &pool)).map(|test| t.not_if(!values.holds(test), test));
        // With the inputs fixed, a wrong bound has no other solution to hide behind.
        let fixed = t.all(inputs.iter().zip(numbers).map(|(&input, number)| t.eq(input, t.constant(number))));
        assert!(!is_refuted(t, t.all(tests)) && !is_refuted(t, t.and(fixed, t.all(tests))), "with seed {seed}");
        refuted += usize::from(is_refuted(t, t.and_not(fixed, t.all(tests))));
    }
    assert!(refuted > 750, "only {refuted} of the false claims were refuted");
}

#[test]
fn what_is_refuted_holds_for_no_narrow_numbers() {
    const WIDTH: u32 = 5;
    let mut refuted = 0;
    for seed in 0..400 {
        let (t, rng) = (&Terms::new(None), &mut Rng::with_seed(seed));
        let inputs = [0, 1].map(|id| t.input("int", id, Domain::Integer, WIDTH, &[]));
        let pool = grow(t, rng, &inputs);
        let claim = t.all([(); 3].map(|()| t.not_if(rng.bool(), comparison(t, rng, &pool))));
        if !t.is_const(claim) && is_refuted(t, claim) {
            refuted += 1;
            for row in 0..1 << (2 * WIDTH) {
                let numbers = [row, row >> WIDTH].map(|number| ApInt::new(WIDTH, number));
                assert!(!values(t, &inputs, &numbers).holds(claim), "with seed {seed}, for {numbers:?}");
            }
        }
    }
    assert!(refuted > 20, "only {refuted} claims were refuted");
}
