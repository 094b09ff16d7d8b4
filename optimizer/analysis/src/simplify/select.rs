//! `select`.

use rir_ir::{FloatPred, FpClass, fold};

use super::prelude::*;
use super::substitute::replaced;
use crate::ConstantRange;

const LAND: Operator = Operator::Logical(And);
const LOR: Operator = Operator::Logical(Or);

pub fn select(s: Simplifier, test: Value, a: Value, b: Value) -> Option<Value> {
    let is_lanewise = s.ty(test) == s.result;
    rules! { s, test, a, b:
        c, _, _ if s.is_poison(c) => { s.poison() };
        c, x, y if s.is_free(c) => { if y.is_const() { y } else { x } };
        1, x, _ => x;
        0, _, y => y;
        try is_lanewise.then(|| booleans(s, test, a, b)).flatten();
        _, x, x => x;
        c, x, y if s.is_poison(x) || s.is_free(x) && s.implies_poison(y, c) => y;
        c, x, y if s.is_poison(y) || s.is_free(y) && s.implies_poison(x, c) => x;
        try merge_lanes(s, a, b);
        try on_icmp(s, test, a, b);
        try on_bit_test(s, test, a, b);
        try on_fcmp(s, test, a, b);
    }
    s.dominating_truth(test).map(|truth| if truth { a } else { b })
}

fn booleans(s: Simplifier, test: Value, a: Value, b: Value) -> Option<Value> {
    rules! { s, test, a, b:
        c, 1, 0 => c;
        c, c, 0 => c;
        c, 1, c => c;
        c, c, 1 => true;
        c, 0, c => false;
        LAND(x, y), x, y => y;
        !LOR(x, _), x, 0 => false;
        x, !LOR(x, _), 0 => false;
        LOR(x, _), x, 0 => x;
        x, LOR(x, _), 0 => x;
        LOR(x, y), LOR(x, !y), 0 => x;
        LOR(x, !y), LOR(x, y), 0 => x;
        !LAND(x, _), 1, x => true;
        x, 1, !LAND(x, _) => true;
        LAND(x, _), 1, x => x;
        x, 1, LAND(x, _) => x;
        c, x, 0 if let Some(truth) = s.implies(c, true, x) => { if truth { c } else { s.value(false) } };
        c, 1, y if let Some(truth) = s.implies(c, false, y) => { if truth { s.value(true) } else { c } };
    }
    None
}

/// Two constant vectors that differ only where one is undef or poison.
fn merge_lanes(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let pick = |_, lanes: &[rir_ir::Const]| {
        let gives_way =
            |lane: Value, kept: Value| lane == kept || s.is_poison(lane) || s.is_free(lane) && s.is_never_poison(kept);
        both(lanes[0], lanes[1])
            .into_iter()
            .find(|&(lane, kept)| gives_way(lane.into(), kept.into()))
            .map(|(_, kept)| kept)
    };
    fold::lanewise(s.ctx, s.result, &[a.as_const()?, b.as_const()?], &pick).map(Value::from)
}

fn on_icmp(s: Simplifier, test: Value, a: Value, b: Value) -> Option<Value> {
    let (pred, x, y) = s.as_icmp(test)?;
    let turns = [
        (pred, x, y, a, b),
        (pred.swapped(), y, x, a, b),
        (pred.inverse(), x, y, b, a),
        (pred.inverse().swapped(), y, x, b, a),
    ];
    if let Some(simpler) = turns.into_iter().find_map(|(pred, x, y, a, b)| beside_min_max(s, pred, [x, y], a, b)) {
        return Some(simpler);
    }
    let (equal, unequal) = match pred {
        Eq => (a, b),
        Ne => (b, a),
        _ => return None,
    };
    let is_rotate =
        |call| matches!(s.as_any_intrinsic(call), Some((Intrinsic::Fshl | Intrinsic::Fshr, &[x, y, _])) if x == y);
    rules! { s, x, y, equal, unequal:
        by, 0, { Intrinsic::Fshl }(v, _, by), v => v;
        by, 0, { Intrinsic::Fshr }(_, v, by), v => v;
        by, 0, v, _call:intrinsic(v, v, by) if is_rotate(unequal) => unequal;
        v, 0, { Intrinsic::Abs }(v), -{ Intrinsic::Abs }(v) if !s.adds_poison_lane(unequal) => unequal;
        v, 0, -{ Intrinsic::Abs }(v), { Intrinsic::Abs }(v) => unequal;
    }
    // Equal pointers may differ in what they can access.
    let may_replace = |new| !s.is_pointer(new) || s.is_zero(new) || s.is_bool(equal) || s.is_int(equal);
    let agree = |(old, new)| may_replace(new) && arms_agree(s, old, new, equal, unequal);
    // If `p | q` is zero, both are; and likewise if `p & q` is all ones.
    let parts =
        s.as_binary(x, Or).filter(|_| s.is_zero(y)).or_else(|| s.as_binary(x, And).filter(|_| s.is_all_ones(y)));
    let parts = parts.into_iter().flat_map(|(p, q)| [(p, y), (q, y)]);
    both(x, y).into_iter().chain(parts).any(agree).then_some(unequal)
}

/// Whether `unequal` can stand for `equal` when `old` is `new`.
fn arms_agree(s: Simplifier, old: Value, new: Value, equal: Value, unequal: Value) -> bool {
    let kept = replaced(s, unequal, old, new, false).unwrap_or(unequal);
    !s.lanes_of(new).any(|lane| s.ctx.is_undef_or_poison(lane))
        && (kept == equal || replaced(s, equal, old, new, true) == Some(kept))
}

/// `x pred y ? x : b`, where `b` is a min or max of the two, or `y` is a limit.
fn beside_min_max(s: Simplifier, pred: IntPred, [x, y]: [Value; 2], a: Value, b: Value) -> Option<Value> {
    if a != x {
        return None;
    }
    if b == y && pred.is_strict() {
        let region = ConstantRange::exact_icmp(pred, s.int_of(y)?);
        return region.inverse().as_single().map(|_| x);
    }
    let (intrinsic, &[p, q]) = s.as_any_intrinsic(b)? else { return None };
    let picks_x = min_max_predicate(intrinsic).filter(|_| other((p, q), x) == Some(y))?;
    match pred {
        _ if pred == Eq || pred.strict() == picks_x => Some(b),
        _ if pred == Ne || pred.strict() == picks_x.swapped() => Some(x),
        _ => None,
    }
}

/// The value whose bits a condition tests, the mask, and whether it is true when they are all clear.
fn bit_test(s: Simplifier, test: Value) -> Option<(Value, ApInt, bool)> {
    if let Some(x) = s.as_cast(test, Trunc) {
        return Some((x, ApInt::one(s.width(x)), false));
    }
    let (pred, x, bound) = s.as_icmp(test)?;
    let bound = s.loose_int_of(bound)?;
    if let Some((x, mask)) = s.binary_int(x, And).filter(|_| pred.is_equality() && bound.is_zero()) {
        return Some((x, mask.clone(), pred == Eq));
    }
    let region = ConstantRange::exact_icmp(pred, bound);
    let when_clear = region.contains(&ApInt::zero(bound.width()));
    let low = if when_clear { region } else { region.inverse() };
    let mask = Some(-low.upper()).filter(|_| low.lower().is_zero() && low.upper().is_power_of_two())?;
    let x = s.as_cast(x, Trunc).unwrap_or(x);
    Some((x, mask.zext(s.width(x)), when_clear))
}

fn on_bit_test(s: Simplifier, test: Value, a: Value, b: Value) -> Option<Value> {
    let (x, mask, when_clear) = bit_test(s, test)?;
    let (clear, set) = if when_clear { (a, b) } else { (b, a) };
    rules! { s, clear, set:
        v & C, v if v == x && *C == !&mask => set;
        v, v & C if v == x && *C == !&mask => set;
        v | C, v if v == x && *C == mask && mask.is_power_of_two() && !s.has(clear, Flags::DISJOINT) => clear;
        v, v | C if v == x && *C == mask && mask.is_power_of_two() => clear;
    }
    None
}

/// `x == y ? x : y`, unless they can be zeros of different signs.
fn on_fcmp(s: Simplifier, test: Value, a: Value, b: Value) -> Option<Value> {
    let (pred, x, y) = s.as_fcmp(test)?;
    let is_never_zero =
        |value: Value| value.is_const() && s.fp_class(value).is_never(FpClass::ZERO | FpClass::SUBNORMAL);
    if other((x, y), a) != Some(b) || !(s.promises(Flags::NSZ) || is_never_zero(a) || is_never_zero(b)) {
        return None;
    }
    match pred {
        FloatPred::Oeq => Some(b),
        FloatPred::Une => Some(a),
        _ => None,
    }
}
