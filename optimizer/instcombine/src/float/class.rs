//! Tests of a float's class, and `and` and `or` of float comparisons.

use rir_analysis::effects::function_is;
use rir_ir::AttrKind;
use rir_ir::FloatPred::{Oeq, Ord, Uno};
use rir_ir::Intrinsic::IsFpClass;

use super::prelude::*;

pub fn class_call(c: &mut Combiner, x: Value, classes: FpClass) -> Value {
    let mask = c.ctx.small_int(Type::I32, classes.bits().into());
    c.intrinsic(IsFpClass, NO_FLAGS, c.bool_type(x), &[x, mask.into()])
}

/// The float that a condition tests, if it is true for just these classes of it.
fn exact_test(c: &Combiner, condition: Value) -> Option<(Value, FpClass)> {
    let (x, yes, no) = c.query().class_test(condition)?;
    (!yes.intersects(no)).then_some((x, yes))
}

/// `llvm.is.fpclass`
pub fn visit(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [x, mask] = c.operands(call);
    let classes = FpClass::from_bits_truncate(c.int_of(mask)?.low_u64() as u16);
    let possible = c.query().fp_class(x).classes;
    let retest = |c: &mut Combiner, x, classes: FpClass| {
        c.set_operand(call, 1, c.int_like(mask, u32::from(classes.bits())));
        c.set_operand(call, 0, x)
    };
    rules! { c, x:
        FNeg(y) => { retest(c, y, classes.negated()) };
        FAbs(y) => { retest(c, y, (classes - FpClass::NEGATIVE) | (classes & FpClass::POSITIVE).negated()) };
        try as_comparison(c, x, classes);
        _ if !possible.contains(classes) => { retest(c, x, classes & possible) };
        _ if classes == possible => true;
    }
    None
}

/// The `fcmp` that is true for just these classes, which is the canonical form where there is one.
fn as_comparison(c: &mut Combiner, x: Value, classes: FpClass) -> Option<Value> {
    use FpClass as C;
    if function_is(c.ctx, c.f, AttrKind::StrictFp) || classes.intersects(C::NAN) && !classes.contains(C::NAN) {
        return None;
    }
    let query = c.query();
    let zeros = match query.denormal_mode(c.ty(x)).1 {
        b"ieee" => Some(C::ZERO),
        b"dynamic" => None,
        _ => Some(C::ZERO | C::SUBNORMAL),
    };
    let mut forms = vec![
        (C::INF, Oeq, f64::INFINITY),
        (C::POS_INF, Oeq, f64::INFINITY),
        (C::NEG_INF, Oeq, f64::NEG_INFINITY),
        (!C::NAN, Ord, 0.0),
    ];
    if let Some(zeros) = zeros {
        forms.extend([
            (zeros, Oeq, 0.0),
            (C::POSITIVE - zeros, FloatPred::Ogt, 0.0),
            (C::NEGATIVE - zeros, FloatPred::Olt, 0.0),
        ]);
    }
    let numbers = classes - C::NAN;
    let (own, pred, bound) = forms.into_iter().find(|form| form.0 == numbers || form.0 == !numbers - C::NAN)?;
    let pred = if own == numbers { pred } else { pred.inverse() }.ordered();
    let pred = if classes.contains(C::NAN) { pred.unordered() } else { pred };
    let subject = if own == C::INF { build!(c, FAbs(x)) } else { x };
    Some(build!(c, pred(subject, { c.float_like(x, bound) })))
}

/// `and`, `or` or `xor` of two float conditions, also as a select.
pub fn combine(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) =
        c.operands_in(inst.into(), class::logic).or_else(|| c.operands_in(inst.into(), class::logical))?;
    let is_lazy = c.f.op(inst) == Select;
    let join = |a: u16, b: u16| {
        if op == And {
            a & b
        } else if op == Or {
            a | b
        } else {
            a ^ b
        }
    };
    let f = c.flags(left) & c.flags(right) & Flags::FAST;
    let nan_test = if op == And { Ord } else { Uno };
    let outcomes =
        |p: FloatPred, q: FloatPred| FloatPred::from_outcomes(join(p.outcomes().into(), q.outcomes().into()) as u8);
    let has_class_call = [left, right].iter().any(|&side| c.as_intrinsic(side, IsFpClass).is_some());
    rules! { c, left, right:
        ordered(p:fcmp(x, y)), q:fcmp(x, y) => { outcomes(p, q) }[f](x, y);
        nan_test(x, K1), nan_test(y, K2) if op != Xor && !is_lazy && c.is_float(K1, 0.0) && K1 == K2
            => nan_test[f](x, y);
        Ord(x, K1), q:fcmp(y, K2)
            if op == And && !is_lazy && c.is_float_zero(K1) && c.all_floats(K2, Float::is_infinite)
            && c.as_unary(y, FAbs).unwrap_or(y) == x => { q.ordered() }[f](y, K2);
        q:fcmp(y, K2), Ord(x, K1)
            if op == And && !is_lazy && c.is_float_zero(K1) && c.all_floats(K2, Float::is_infinite)
            && c.as_unary(y, FAbs).unwrap_or(y) == x => { q.ordered() }[f](y, K2);
        one(_), one(_)
            if (op != Xor || has_class_call) && let Some((x, first)) = exact_test(c, left)
            && let Some((y, second)) = exact_test(c, right) && x == y
            => { class_call(c, x, FpClass::from_bits_truncate(join(first.bits(), second.bits()))) };
        one(_), true if op == Xor && has_class_call && let Some((x, classes)) = exact_test(c, left)
            => { class_call(c, x, !classes) };
    }
    // `x < k && x > -k` is `|x| < k`.
    let is_below =
        |p: FloatPred| matches!(p.ordered(), FloatPred::Olt | FloatPred::Ole) == (op == And) && !p.is_equality();
    let are_opposite = |c: &Combiner, a, b| c.float_of(a).is_some_and(|a| c.float_of(b) == Some(-a));
    for (left, right) in both(left, right) {
        rules! { c, left, right:
            one(p:fcmp(x, K1)), one(q:fcmp(x, K2))
                if op != Xor && p == q.swapped() && p != q && is_below(p) && are_opposite(c, K1, K2)
                => p[f](FAbs[f](x), K1);
        }
    }
    None
}
