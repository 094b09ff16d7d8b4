//! The intrinsics of x86 that passes turn into plain IR, as Intel's manual describes their instructions.

use rir_ir::ApInt;

use super::vector::{observe_each, regroup};
use crate::semantics::value::any_poison;
use crate::semantics::{Approximation, Lane, Machine, Val};
use crate::smt::term::{FALSE, Op, Term, Terms};

/// How the lanes of the result come from those of the operands.
#[derive(Clone, Copy)]
enum Form {
    /// From those at the same position. A scalar operand counts for each.
    Each(usize, fn(&Terms, &[Term]) -> Term),
    /// From two neighbours in each operand.
    Pairs(fn(&Terms, [Term; 2], [Term; 2]) -> Term),
    /// Within each 128 bits: from this many neighbours in the first operand, and then in the second.
    Halves(usize, fn(&Terms, &[Term]) -> Term),
    /// The second operand picks among the lanes of the others: of all, or of those in the same 128 bits.
    Permute { is_local: bool },
    /// The first or the second operand, by the sign of the third.
    Blend,
    /// The signs, as the bits of an integer.
    Signs,
    /// The product without carries of one lane of each operand, in each 128 bits. The third operand says of which.
    CarrylessProduct,
    /// By the low 64 bits of the second operand, by that scalar, or lane by lane.
    Shift(Op, Count),
}

#[derive(Clone, Copy)]
enum Count {
    Low,
    Scalar,
    Each,
}

/// How each name goes on after that of its extension, such as `sse2.` or `avx512.`. The first that fits is taken.
const TABLE: &[(&str, Form)] = &[
    ("psll.", Form::Shift(Op::Shl, Count::Low)),
    ("pslli.", Form::Shift(Op::Shl, Count::Scalar)),
    ("psllv.", Form::Shift(Op::Shl, Count::Each)),
    ("psrl.", Form::Shift(Op::LShr, Count::Low)),
    ("psrli.", Form::Shift(Op::LShr, Count::Scalar)),
    ("psrlv.", Form::Shift(Op::LShr, Count::Each)),
    ("psra.", Form::Shift(Op::AShr, Count::Low)),
    ("psrai.", Form::Shift(Op::AShr, Count::Scalar)),
    ("psrav.", Form::Shift(Op::AShr, Count::Each)),
    (
        "pavg.",
        Form::Each(2, |t, x| t.extract(t.plus(t.add(wide(t, false, x[0]), wide(t, false, x[1])), 1), 1, t.width(x[0]))),
    ),
    ("pmulh.w", Form::Each(2, |t, x| t.extract(product(t, [true; 2], x[0], x[1]), 16, 16))),
    ("pmulhu.w", Form::Each(2, |t, x| t.extract(product(t, [false; 2], x[0], x[1]), 16, 16))),
    ("pmul.hr.sw", Form::Each(2, |t, x| t.extract(t.plus(product(t, [true; 2], x[0], x[1]), 1 << 14), 15, 16))),
    ("psign.", Form::Each(2, |t, x| t.ite(t.is_zero(x[1]), x[1], t.ite(t.sign(x[1]), t.neg(x[0]), x[0])))),
    ("pternlog.", Form::Each(4, by_truth_table)),
    (
        "pmadd.wd pmaddw.d",
        Form::Pairs(|t, a, b| t.add(product(t, [true; 2], a[0], b[0]), product(t, [true; 2], a[1], b[1]))),
    ),
    (
        "pmadd.ub.sw pmaddubs.w",
        Form::Pairs(|t, a, b| {
            let [low, high] = [0, 1].map(|index| wide(t, true, product(t, [false, true], a[index], b[index])));
            saturated(t, true, t.add(low, high))
        }),
    ),
    ("pmuldq pmul.dq", Form::Pairs(|t, a, b| product(t, [true; 2], a[0], b[0]))),
    ("pmulu.dq", Form::Pairs(|t, a, b| product(t, [false; 2], a[0], b[0]))),
    ("phadd.sw", Form::Halves(2, |t, x| saturated(t, true, t.add(wide(t, true, x[0]), wide(t, true, x[1]))))),
    ("phsub.sw", Form::Halves(2, |t, x| saturated(t, true, t.sub(wide(t, true, x[0]), wide(t, true, x[1]))))),
    ("phadd.", Form::Halves(2, |t, x| t.add(x[0], x[1]))),
    ("phsub.", Form::Halves(2, |t, x| t.sub(x[0], x[1]))),
    ("packss", Form::Halves(1, |t, x| saturated(t, true, x[0]))),
    ("packus", Form::Halves(1, |t, x| saturated(t, false, x[0]))),
    ("pshuf.b vpermilvar.", Form::Permute { is_local: true }),
    ("permd permps permvar. vpermi2var.", Form::Permute { is_local: false }),
    ("blendv pblendvb", Form::Blend),
    ("movmsk. pmovmskb", Form::Signs),
    ("pclmulqdq", Form::CarrylessProduct),
];

fn wide(t: &Terms, signed: bool, x: Term) -> Term {
    t.extend(signed, x, 2 * t.width(x))
}

fn product(t: &Terms, signed: [bool; 2], a: Term, b: Term) -> Term {
    t.mul(wide(t, signed[0], a), wide(t, signed[1], b))
}

fn carryless_product(t: &Terms, a: Term, b: Term) -> Term {
    let (a, zero) = (wide(t, false, a), t.zero(2 * t.width(a)));
    (0..t.width(b)).fold(zero, |sum, bit| t.xor(sum, t.ite(t.extract(b, bit, 1), t.shift_by(Op::Shl, a, bit), zero)))
}

/// The number of half the width that is nearest to a signed one.
fn saturated(t: &Terms, signed: bool, x: Term) -> Term {
    let (width, half) = (t.width(x), t.width(x) / 2);
    let (least, greatest) = match signed {
        true => (ApInt::signed_min(half).sext(width), ApInt::signed_max(half).zext(width)),
        false => (ApInt::zero(width), ApInt::low_bits(width, half)),
    };
    t.trunc(t.min(true, t.max(true, x, t.constant(least)), t.constant(greatest)), half)
}

/// Each bit is that of the fourth operand which the bits of the first three number.
fn by_truth_table(t: &Terms, x: &[Term]) -> Term {
    let mut rows: Vec<Term> = (0..8).map(|row| t.sext(t.extract(x[3], row, 1), t.width(x[0]))).collect();
    for &bits in x[..3].iter().rev() {
        let pick = |row: &[Term]| {
            if row[0] == row[1] { row[0] } else { t.or(t.and(bits, row[1]), t.and(t.not(bits), row[0])) }
        };
        rows = rows.chunks(2).map(pick).collect();
    }
    rows[0]
}

/// The intrinsic with this name after `llvm.x86.`; `None` if it is not in the table, or has other types than there.
pub fn x86_intrinsic(m: &mut Machine, name: &str, args: &[Val], (count, width): (usize, u32)) -> Option<Val> {
    let (t, (extension, name)) =
        (m.t, if name.starts_with("pclmulqdq") { ("sse", name) } else { name.split_once('.')? });
    let &(_, form) = TABLE.iter().find(|(starts, _)| starts.split(' ').any(|start| name.starts_with(start)))?;
    let (len, bits) = (args.first()?.len(), t.width(args.first()?.first()?.bits));
    let shape = |arg: &Val| (arg.len(), arg.first().filter(|lane| !lane.is_pointer()).map(|lane| t.width(lane.bits)));
    let alike = args.iter().take_while(|arg| shape(arg) == (len, Some(bits))).count();
    let is_vector = matches!(bits, 8 | 16 | 32 | 64) && matches!(len as u32 * bits, 128 | 256 | 512);
    if !is_vector || alike == 0 || !["sse", "ssse", "avx"].iter().any(|start| extension.starts_with(start)) {
        return None;
    }
    let (local, made_of) = (128 / bits as usize, |bits, lanes: &[Lane]| Lane::new(bits, any_poison(t, lanes)));
    let terms = |lanes: &[Lane]| lanes.iter().map(|lane| lane.bits).collect::<Vec<Term>>();
    let mut result: Val = match (form, args.len(), alike) {
        (Form::Each(2, operation), 2, 2) | (Form::Each(4, operation), 4, 3..)
            if bits == 16 || !name.starts_with("pmul") =>
        {
            args.last()?.first().filter(|last| t.width(last.bits) >= 8)?;
            let lane = |position: usize| {
                let lanes: Val = args.iter().map(|arg| arg[position % arg.len()]).collect();
                made_of(operation(t, &terms(&lanes)), &lanes)
            };
            (0..len).map(lane).collect()
        }
        (Form::Pairs(operation), 2, 2) => {
            let lane = |(a, b): (&[Lane], &[Lane])| {
                made_of(operation(t, [a[0].bits, a[1].bits], [b[0].bits, b[1].bits]), &[a, b].concat())
            };
            args[0].chunks(2).zip(args[1].chunks(2)).map(lane).collect()
        }
        (Form::Halves(neighbours, operation), 2, 2) => {
            let parts = args[0].chunks(local).zip(args[1].chunks(local)).flat_map(|(a, b)| [a, b]);
            parts
                .flat_map(|part| part.chunks(neighbours))
                .map(|lanes| made_of(operation(t, &terms(lanes)), lanes))
                .collect()
        }
        (Form::Permute { is_local }, 2, 2) | (Form::Permute { is_local: is_local @ false }, 3, 3) => {
            let all: Val = args.iter().step_by(2).flatten().copied().collect();
            let lane = |(position, index): (usize, &Lane)| {
                let among = if is_local { &all[position / local * local..][..local] } else { &all };
                // Of two doubles, the second bit picks one.
                let number = t.extract(index.bits, u32::from(is_local && bits == 64), among.len().ilog2());
                let picked = (1..among.len())
                    .fold(among[0], |rest, at| Lane::select(t, t.is(number, at as u64), among[at], rest));
                let is_cleared = if is_local && bits == 8 { t.sign(index.bits) } else { FALSE };
                Lane::select(t, is_cleared, Lane::new(t.zero(bits), FALSE), picked).poisoned_if(t, index.poison)
            };
            args[1].iter().enumerate().map(lane).collect()
        }
        (Form::Blend, 3, 3) => {
            let lane = |at: usize| {
                Lane::select(t, t.sign(args[2][at].bits), args[1][at], args[0][at]).poisoned_if(t, args[2][at].poison)
            };
            (0..len).map(lane).collect()
        }
        (Form::Signs, 1, 1) => {
            [made_of(t.zext(t.join(args[0].iter().map(|lane| t.sign(lane.bits))), 32), &args[0])].into()
        }
        (Form::CarrylessProduct, 3, 2) if bits == 64 => {
            let choice = t.small_value(args[2].first()?.bits)? as usize;
            let halves = |(a, b): (&[Lane], &[Lane])| {
                let factors = [a[choice & 1], b[choice >> 4 & 1]];
                let product = carryless_product(t, factors[0].bits, factors[1].bits);
                [0, 64].map(|low| made_of(t.extract(product, low, 64), &factors))
            };
            args[0].chunks(2).zip(args[1].chunks(2)).flat_map(halves).collect()
        }
        (Form::Shift(op, by), 2, _) => {
            let lane = |(position, &value): (usize, &Lane)| {
                let amount = match by {
                    Count::Low => *regroup(m, args[1].get(..).filter(|lanes| !lanes.is_empty())?, 64).first()?,
                    Count::Scalar => *args[1].first()?,
                    Count::Each => *args[1].get(position)?,
                };
                let clamped = t.zext(t.min(false, amount.bits, t.int(t.width(amount.bits), bits.into())), bits);
                Some(made_of(t.shift(op, value.bits, clamped), &[value, amount]))
            };
            args[0].iter().enumerate().map(lane).collect::<Option<_>>()?
        }
        _ => return None,
    };
    if shape(&result) != (count, Some(width)) {
        return None;
    }
    if !matches!(form, Form::Shift(..)) {
        // No manual says what these make of poison and undef.
        let is_odd = |lane: &Lane| t.or(lane.poison, t.truth(m.w.has_undef(lane)));
        m.doubt(
            t.any(args.iter().flatten().map(is_odd)),
            Approximation::Operation("poison or undef in an x86 intrinsic".to_owned()),
        );
        observe_each(m, &mut result);
    }
    Some(result)
}
