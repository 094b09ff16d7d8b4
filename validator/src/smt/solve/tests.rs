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
