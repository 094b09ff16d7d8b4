//! Normalisation and circuits, held against plain evaluation.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rir_ir::{ApInt, FloatKind};
use rir_tool::Cancel;

use super::gates::{Gates, ONE, ZERO};
use super::{Budget, satisfy};
use crate::smt::term::{Arith, Domain, Model, Op, Rounding, Term, Terms, Values, operation};

const SAME_WIDTH: [Op; 13] = [
    Op::And,
    Op::Or,
    Op::Xor,
    Op::Add,
    Op::Sub,
    Op::Mul,
    Op::UDiv,
    Op::URem,
    Op::SDiv,
    Op::SRem,
    Op::Shl,
    Op::LShr,
    Op::AShr,
];
const TESTS: [Op; 5] = [Op::Eq, Op::Ult, Op::Slt, Op::UMulOverflow, Op::SMulOverflow];

#[test]
fn circuits_compute_every_small_case() {
    let mut gates = Gates::new(&Cancel::new());
    let word =
        |value: &ApInt| (0..value.width()).map(|bit| if value.bit(bit) { ONE } else { ZERO }).collect::<Vec<_>>();
    for width in 1..=5 {
        for (a, b) in (0..1 << width).flat_map(|a| (0..1 << width).map(move |b| (a, b))) {
            let args = [a, b].map(|value| ApInt::new(width, value));
            for (op, result) in SAME_WIDTH.map(|op| (op, width)).into_iter().chain(TESTS.map(|op| (op, 1))) {
                let found = gates.circuit(op, result as usize, [&word(&args[0]), &word(&args[1]), &[]]);
                assert_eq!(found, word(&operation(op, result, &args)), "{op:?} {args:?}");
            }
        }
    }
}

#[test]
fn float_circuits_round_as_ieee_does() {
    use FloatKind::*;
    let roundings = [Rounding::Down, Rounding::Up, Rounding::HalfUp, Rounding::HalfEven].map(Arith::Round);
    for kind in [Half, BFloat, Single, Double] {
        let t = &Terms::new(None);
        let float = |id, kind: FloatKind| t.magnitude(t.input("float", id, Domain::Float(kind), kind.width(), &[]));
        let int = |width| t.input("int", (), Domain::Integer, width, &[]);
        let (x, y, width) = (float(0, kind), float(1, kind), kind.width() - 1);
        let mut cases = vec![t.arith(Arith::Add, kind, width, &[x, y, int(1)])];
        cases.extend([Arith::Mul, Arith::Div].map(|arith| t.arith(arith, kind, width, &[x, y])));
        cases.extend(roundings.map(|arith| t.arith(arith, kind, width, &[x])));
        cases.extend([Half, Single, Double].map(|from| t.arith(Arith::Convert(from), kind, width, &[float(2, from)])));
        cases.extend([1, 9, 64].map(|bits| t.arith(Arith::FromUnsigned, kind, width, &[int(bits)])));
        cases.extend([2, 17, 65].map(|bits| t.arith(Arith::ToUnsigned, kind, bits, &[x])));
        let circuits: Vec<Term> = cases.iter().map(|&case| t.float_circuit(case).expect("a circuit")).collect();
        for seed in 1..150 {
            let mut values = Values::new(t, Model::random(seed, &[].into()));
            for (&case, &circuit) in cases.iter().zip(&circuits) {
                assert_eq!(values.get(circuit), values.get(case), "{:?} with seed {seed}", t.node(case).op);
            }
        }
    }
}

#[test]
fn theorems_about_integers_hold_for_every_small_case() {
    let t = &Terms::new(None);
    let inputs = [0, 1, 2].map(|id| t.input("int", id, Domain::Integer, 3, &[]));
    let [a, b, c] = inputs;
    let ops = [Op::Mul, Op::UDiv, Op::URem, Op::SDiv, Op::SRem, Op::UMulOverflow, Op::SMulOverflow];
    let mut operands = vec![[a, b], [c, b], [t.mul(a, b), b], [t.ones(3), a], [a, t.shift(Op::Shl, t.int(3, 2), b)]];
    operands.extend([4, 6].map(|width| [t.concat(t.extract(c, 0, width - 3), a), t.sext(b, width)]));
    operands.push([t.concat(c, a), t.zext(b, 6)]);
    let build =
        |(op, args): (Op, &[Term; 2])| t.build(op, if TESTS.contains(&op) { 1 } else { t.width(args[0]) }, args);
    let hard: Vec<Term> = ops.iter().flat_map(|&op| operands.iter().map(move |args| (op, args))).map(build).collect();
    let hard: Vec<Term> = hard.into_iter().filter(|&term| ops.contains(&t.view(term).0)).collect();
    let theorems: Vec<(Term, Term)> =
        hard.iter().flat_map(|&term| t.theorems(term, &hard).into_iter().map(move |theorem| (term, theorem))).collect();
    assert!(theorems.len() > 500);
    for row in 0..1 << 9 {
        let mut values = Values::new(t, Model::default());
        inputs.iter().zip([0, 3, 6]).for_each(|(&input, shift)| values.assume(input, ApInt::new(3, row >> shift)));
        for &(term, theorem) in &theorems {
            assert!(values.holds(theorem), "{:?} in row {row:o}", t.node(term));
        }
    }
}

#[test]
fn theorems_and_rewrites_of_floats_hold() {
    use FloatKind::*;
    let t = &Terms::new(None);
    let float = |id, kind: FloatKind| t.magnitude(t.input("float", id, Domain::Float(kind), kind.width(), &[]));
    let (flag, int) = (t.input("int", (), Domain::Integer, 1, &[]), t.input("int", (), Domain::Integer, 32, &[]));
    // Each operation is held against its value on the values of its operands, whatever it was rewritten to.
    let mut cases: Vec<(Op, Vec<Term>, Term)> = Vec::new();
    let mut apply = |arith, kind: FloatKind, args: &[Term]| {
        let term = t.arith(arith, kind, if arith == Arith::ToUnsigned { 9 } else { kind.width() - 1 }, args);
        cases.push((Op::Float(arith, kind), args.to_vec(), term));
        term
    };
    let mut compared = Vec::new();
    for (narrow, wide) in [(Half, Single), (BFloat, Single), (Single, Double)] {
        let [x, y] = [0, 1].map(|id| apply(Arith::Convert(narrow), wide, &[float(id, narrow)]));
        let [one, third] = [1.0, 1.0 / 3.0].map(|value| t.magnitude_of(rir_ir::Float::from_f64(wide, value)));
        let mut results = vec![x, t.ite(flag, x, one), apply(Arith::Add, wide, &[x, y, flag])];
        for [a, b] in [[x, y], [x, x], [x, one], [third, y]] {
            results.extend([Arith::Mul, Arith::Div, Arith::Rem].map(|arith| apply(arith, wide, &[a, b])));
            compared.push([a, b]);
        }
        let whole = apply(Arith::FromUnsigned, wide, &[t.extract(int, 0, 8)]);
        apply(Arith::ToUnsigned, wide, &[whole]);
        for arith in [Arith::Sqrt, Arith::Round(Rounding::Up), Arith::Round(Rounding::HalfEven)] {
            results.extend([x, whole].map(|operand| apply(arith, wide, &[operand])));
        }
        results.extend([int, t.int(32, 5), t.ones(32), t.int(32, 2000)].map(|by| apply(Arith::Scale, wide, &[x, by])));
        results.into_iter().for_each(|result| _ = apply(Arith::Convert(wide), narrow, &[result]));
    }
    cases.extend(
        compared.iter().flat_map(|&[a, b]| [Op::Eq, Op::Ult].map(|op| (op, vec![a, b], t.build(op, 1, &[a, b])))),
    );
    let theorems: Vec<Term> = cases.iter().flat_map(|case| t.theorems(case.2, &[])).collect();
    for seed in 1..400 {
        let mut values = Values::new(t, Model::random(seed, &[].into()));
        for (op, args, term) in &cases {
            let args: Vec<ApInt> = args.iter().map(|&arg| values.get(arg)).collect();
            assert_eq!(values.get(*term), operation(*op, t.width(*term), &args), "{op:?} of {args:?}");
        }
        assert!(theorems.iter().all(|&theorem| values.holds(theorem)), "with seed {seed}");
    }
}

#[test]
fn the_order_of_wide_numbers_is_that_of_narrow_ones() {
    // Four numbers can be in any order at three bits too, where no clauses about order are added.
    for seed in 0..150u64 {
        let pick = |position: u64, count: u64| (crate::smt::term::hash_of((seed, position)) % count) as usize;
        let [narrow, wide] = [3, 16].map(|width| {
            let t = &Terms::new(None);
            let mut pool: Vec<Term> = (0..4).map(|id| t.input("int", id, Domain::Integer, width, &[])).collect();
            pool.extend([t.min(seed % 2 == 0, pool[0], pool[1]), t.max(seed % 3 == 0, pool[1], pool[2])]);
            let literal = |at: u64| {
                let test = t.build(TESTS[pick(at, 3)], 1, &[pool[pick(at + 1, 6)], pool[pick(at + 2, 6)]]);
                t.not_if(pick(at + 3, 2) == 0, test)
            };
            let claim = t.all((0..6).map(|index| literal(4 * index)));
            satisfy(t, claim, &[], &Budget::new(u64::MAX, &Cancel::new())).unwrap().is_some()
        });
        assert_eq!(narrow, wide, "with seed {seed}");
    }
}

const WIDTH: u32 = 3;

/// A term with its value for each pair of inputs, computed without any normalisation.
type Tabled = (Term, Vec<ApInt>);

fn apply(t: &Terms, op: Op, width: u32, args: &[&Tabled]) -> Tabled {
    let at = |row: usize| operation(op, width, &args.iter().map(|arg| arg.1[row].clone()).collect::<Vec<_>>());
    (t.build(op, width, &args.iter().map(|arg| arg.0).collect::<Vec<_>>()), (0..1 << (2 * WIDTH)).map(at).collect())
}

fn fitted(t: &Terms, value: &Tabled, width: u32, signed: bool) -> Tabled {
    let fit = |value: &ApInt| if signed { value.sext(width) } else { value.zext(width) };
    (t.extend(signed, value.0, width), value.1.iter().map(fit).collect())
}

/// Each step combines earlier terms, as its numbers say.
fn grow(t: &Terms, inputs: [Term; 2], steps: &[[usize; 4]]) -> Vec<Tabled> {
    let rows = || 0..1 << (2 * WIDTH);
    let mut pool: Vec<Tabled> = [0, 1]
        .map(|index| (inputs[index], rows().map(|row| ApInt::new(WIDTH, row >> (index as u32 * WIDTH))).collect()))
        .into();
    for &[kind, first, second, detail] in steps {
        let (a, other) = (&pool[first % pool.len()], &pool[second % pool.len()]);
        let width = t.width(a.0);
        let number = ApInt::new(width, second as u64);
        let b = if detail % 3 == 0 {
            (t.constant(number.clone()), rows().map(|_| number.clone()).collect())
        } else {
            fitted(t, other, width, detail % 2 == 0)
        };
        let new = match kind % 26 {
            op @ ..13 => apply(t, SAME_WIDTH[op], width, &[a, &b]),
            op @ 13..18 => apply(t, TESTS[op - 13], 1, &[a, &b]),
            18 => apply(t, Op::Not, width, &[a]),
            19 | 20 => apply(t, Op::Ite, width, &[&fitted(t, &pool[detail % pool.len()], 1, false), a, &b]),
            21 if width < 12 => apply(
                t,
                Op::Concat,
                width + t.width(other.0).min(3),
                &[a, &fitted(t, other, t.width(other.0).min(3), false)],
            ),
            22 => {
                apply(t, Op::Extract(detail as u32 % width), 1 + second as u32 % (width - detail as u32 % width), &[a])
            }
            _ => fitted(t, a, 1 + detail as u32 % 7, kind % 2 == 0),
        };
        pool.push(new);
    }
    pool
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn normalised_terms_keep_their_values_and_the_solver_finds_them(steps in prop::collection::vec([0..1000usize, 0..1000, 0..1000, 0..1000], 1..24)) {
        let t = &Terms::new(None);
        let inputs = [0, 1].map(|id| t.input("int", id, Domain::Integer, WIDTH, &[]));
        let pool = grow(t, inputs, &steps);
        for row in 0..1 << (2 * WIDTH) {
            let mut model = Model::default();
            inputs.iter().zip(&pool).for_each(|(&input, (_, table))| model.set(&t.symbol(input).unwrap(), &[], table[row].clone()));
            let mut values = Values::new(t, model);
            for (term, table) in &pool {
                prop_assert_eq!(&values.get(*term), &table[row]);
            }
        }
        // The last terms are asked to take values from different rows, which some inputs may give them all at once.
        let wishes: Vec<(&Tabled, &ApInt)> = pool.iter().rev().zip(&steps).take(3).map(|(own, step)| (own, &own.1[step[3] % own.1.len()])).collect();
        let is_possible = (0..1 << (2 * WIDTH)).any(|row| wishes.iter().all(|(own, wish)| own.1[row] == **wish));
        let claim = t.all(wishes.iter().map(|&(own, wish)| t.eq(own.0, t.constant(wish.clone()))));
        let found = satisfy(t, claim, &[], &Budget::new(u64::MAX, &Cancel::new())).unwrap();
        prop_assert_eq!(found.map(|model| Values::new(t, model).holds(claim)), is_possible.then_some(true));
    }
}
