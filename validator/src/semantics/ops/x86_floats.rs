//! x86's float intrinsics. Passes turn some into plain IR, and of the rest use only which lanes they read.

use rir_ir::{BinOp, Flags, FloatKind};

use super::{float_binary, opaque};
use crate::semantics::{Approximation, Lane, Machine, Scalar, Val};
use crate::smt::term::{FALSE, TRUE};

/// The rounding operand that asks for the usual way.
const CURRENT_ROUNDING: u64 = 4;

/// Which lanes are computed, and where the others come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Each, from those at the same position.
    Each,
    /// The same, subtracting at even positions and adding at odd ones.
    Alternating,
    /// The lowest, from the lowest of each vector from this operand on. The others are those of the first operand.
    Lowest(usize),
    /// The same for two operands. The lowest bit of the fourth picks that lane, or else the third's.
    Masked,
    /// The lowest, and the others are zero.
    Cleared,
    /// No vector, but one number from the lowest lanes.
    Number,
}

/// How each name goes on after that of its extension. `*` stands for `add`, `sub`, `mul` or `div`.
const TABLE: &[(&str, Form)] = &[
    ("*.ps.512 *.pd.512", Form::Each),
    ("addsub.", Form::Alternating),
    ("*.ss *.sd min.s max.s cmp.s rcp.ss rsqrt.ss", Form::Lowest(0)),
    ("round.s", Form::Lowest(1)),
    ("mask.*.s mask.min.s mask.max.s", Form::Masked),
    ("vfrcz.s", Form::Cleared),
    ("mask.cmp.s comi ucomi vcomi.s cvtss2si cvtsd2si cvttss2 cvttsd2 vcvtss2 vcvtsd2", Form::Number),
];

const OPERATIONS: [(&str, BinOp); 4] =
    [("add", BinOp::FAdd), ("sub", BinOp::FSub), ("mul", BinOp::FMul), ("div", BinOp::FDiv)];

/// The intrinsic with this name after `llvm.x86.`, whose first operand is a vector of this kind. `None` if it is not in the
/// table, or has other types than there.
pub fn x86_float_intrinsic(m: &mut Machine, name: &str, kind: FloatKind, args: &[Val], to: &[Scalar]) -> Option<Val> {
    let (t, (_, rest)) = (m.t, name.split_once('.')?);
    let named = OPERATIONS.into_iter().find(|(word, _)| rest.split('.').any(|part| part == *word));
    let pattern = named.map_or_else(|| rest.to_owned(), |(word, _)| rest.replacen(word, "*", 1));
    let &(_, form) = TABLE.iter().find(|(starts, _)| starts.split(' ').any(|start| pattern.starts_with(start)))?;
    let (len, is_float) = (args[0].len(), |lane: &Lane| !lane.is_pointer() && t.width(lane.bits) == kind.width());
    let (vectors, settings) =
        args.split_at(args.iter().take_while(|arg| arg.len() == len && arg.iter().all(is_float)).count());
    let settings: Val = settings.iter().map(|arg| (arg.len() == 1).then(|| arg[0])).collect::<Option<_>>()?;
    let has_type = if form == Form::Number { to.len() == 1 } else { to == vec![Scalar::Float(kind); len] };
    if len == 1 || !has_type {
        return None;
    }
    let what = || Approximation::Intrinsic(format!("llvm.x86.{name}"));
    let compute = |m: &mut Machine, op: Option<BinOp>, inputs: &[Val], at: usize, settings: &[Lane]| {
        let is_usual = settings.iter().all(|it| it.poison == FALSE && t.small_value(it.bits) == Some(CURRENT_ROUNDING));
        match (op.filter(|_| is_usual), inputs) {
            (Some(op), [a, b]) => float_binary(m, op, Flags::empty(), kind, a[at], b[at]),
            _ => {
                let lanes: Val = inputs.iter().map(|input| input[at]).chain(settings.iter().copied()).collect();
                opaque(m, name, &lanes, to[0], what())
            }
        }
    };
    let (op, mut result) = (named.map(|(_, op)| op), args[0].clone());
    match (form, vectors.len(), &settings[..]) {
        (Form::Each, 2, _) => result = (0..len).map(|at| compute(m, op, vectors, at, &settings)).collect(),
        (Form::Alternating, 2, []) => {
            result =
                (0..len).map(|at| compute(m, Some([BinOp::FSub, BinOp::FAdd][at % 2]), vectors, at, &[])).collect();
        }
        (Form::Lowest(first), count, _) if first < count => result[0] = compute(m, op, &vectors[first..], 0, &settings),
        (Form::Masked, 3, [mask, rounding @ ..]) => {
            let computed = compute(m, op, &vectors[..2], 0, rounding);
            result[0] =
                Lane::select(t, t.extract(mask.bits, 0, 1), computed, vectors[2][0]).poisoned_if(t, mask.poison);
        }
        (Form::Cleared, 1, []) => {
            result.fill(m.w.zero(to[0]));
            result[0] = compute(m, None, vectors, 0, &[]);
        }
        (Form::Number, ..) => result = [compute(m, None, vectors, 0, &settings)].into(),
        _ => return None,
    }
    // No manual says what these make of poison and undef.
    m.doubt(TRUE, what());
    Some(result)
}
