//! Whether one condition decides another.

use rir_ir::{ApInt, BinOp, CastOp, Flags, FloatPred, IntPred, Intrinsic, Value};

use super::{ConstantRange, Query};
use crate::pattern::{Matcher, Operator, both, other};

/// `left pred right`, and whether it is poison for operands of different signs.
#[derive(Clone, Copy)]
struct Comparison {
    pred: IntPred,
    same_sign: bool,
    left: Value,
    right: Value,
}

impl Comparison {
    fn swapped(self) -> Self {
        Self { pred: self.pred.swapped(), left: self.right, right: self.left, ..self }
    }

    fn with_other_sign(self) -> Self {
        Self { pred: if self.pred.is_signed() { self.pred.unsigned() } else { self.pred.signed() }, ..self }
    }
}

/// What `a known b` says of `a wanted b`.
pub fn predicate_implies(known: IntPred, wanted: IntPred) -> Option<bool> {
    if known.is_equality() || wanted.is_equality() || known.is_signed() == wanted.is_signed() {
        outcomes_imply(known.outcomes(), wanted.outcomes())
    } else {
        None
    }
}

fn outcomes_imply(known: u8, wanted: u8) -> Option<bool> {
    if known & !wanted == 0 { Some(true) } else { (known & wanted == 0).then_some(false) }
}

impl Query<'_> {
    /// The value that `wanted` has, unless it is poison, whenever `known` has the value `truth`.
    pub fn implies(self, known: Value, truth: bool, wanted: Value) -> Option<bool> {
        if known == wanted {
            return Some(truth);
        }
        let inner = self.deeper().filter(|_| self.ty(known) == self.ty(wanted))?;
        if let Some(negated) = self.as_not(wanted) {
            return inner.implies(known, truth, negated).map(|value| !value);
        }
        if let Some(wanted) = self.comparison(wanted) {
            return self.through_parts(known, truth, &|q, known, truth| q.implies_comparison(known, truth, wanted));
        }
        if let Some(wanted) = self.as_fcmp(wanted) {
            return self.through_parts(known, truth, &|q, known, truth| q.implies_fcmp(known, truth, wanted));
        }
        [(BinOp::Or, true), (BinOp::And, false)].into_iter().find_map(|(op, decisive)| {
            let (a, b) = self.as_logical(wanted, op)?;
            [a, b].into_iter().any(|part| inner.implies(known, truth, part) == Some(decisive)).then_some(decisive)
        })
    }

    /// [`Self::implies`] for a comparison that need not exist.
    pub fn implies_icmp(self, known: Value, truth: bool, pred: IntPred, left: Value, right: Value) -> Option<bool> {
        let wanted = Comparison { pred, same_sign: false, left, right };
        if self.is_vector(known) != self.is_vector(left) {
            return None;
        }
        self.through_parts(known, truth, &|q, known, truth| q.implies_comparison(known, truth, wanted))
    }

    fn through_parts(self, known: Value, truth: bool, ask: &dyn Fn(Self, Value, bool) -> Option<bool>) -> Option<bool> {
        let mut parts = Default::default();
        self.split_condition(known, truth, &mut parts);
        parts.into_iter().find_map(|(part, truth)| ask(self, part, truth))
    }

    fn comparison(self, condition: Value) -> Option<Comparison> {
        if let Some(left) = self.as_cast(condition, CastOp::Trunc).filter(|_| self.has(condition, Flags::NUW)) {
            let right = self.ctx.zero(self.ty(left)).into();
            return Some(Comparison { pred: IntPred::Ne, same_sign: false, left, right });
        }
        let (pred, left, right) = self.as_icmp(condition)?;
        Some(Comparison { pred, same_sign: self.has(condition, Flags::SAMESIGN), left, right })
    }

    fn implies_fcmp(self, known: Value, truth: bool, (wanted, a, b): (FloatPred, Value, Value)) -> Option<bool> {
        let (pred, x, y) = self.as_fcmp(known)?;
        let pred = if truth { pred } else { pred.inverse() };
        if (x, y) == (a, b) || (y, x) == (a, b) {
            return outcomes_imply(if x == a { pred } else { pred.swapped() }.outcomes(), wanted.outcomes());
        }
        // Against two constants: the outcomes with the second that each outcome with the first allows.
        let order = self.float_of(y).filter(|_| x == a)?.compare(self.float_of(b)?)?;
        let (near, far) =
            if order.is_lt() { (FloatPred::Ole, FloatPred::Olt) } else { (FloatPred::Oge, FloatPred::Ogt) };
        let stays_near = order.is_ne() && pred.ordered().outcomes() & !near.outcomes() == 0;
        let allowed = if stays_near { far } else { FloatPred::Ord };
        outcomes_imply(allowed.outcomes() | pred.outcomes() & FloatPred::Uno.outcomes(), wanted.outcomes())
    }

    fn implies_comparison(self, known: Value, truth: bool, mut wanted: Comparison) -> Option<bool> {
        let mut known = self.comparison(known).filter(|known| self.ty(known.left) == self.ty(wanted.left))?;
        if !truth {
            known.pred = known.pred.inverse();
        }
        // Bring a common operand to the left of both.
        let shared =
            [known.left, known.right].into_iter().find(|&x| !x.is_const() && (x == wanted.left || x == wanted.right));
        if let Some(shared) = shared {
            known = if known.left == shared { known } else { known.swapped() };
            wanted = if wanted.left == shared { wanted } else { wanted.swapped() };
        }
        self.decide(known, wanted)
            .or_else(|| known.same_sign.then(|| self.decide(known.with_other_sign(), wanted))?)
            .or_else(|| wanted.same_sign.then(|| self.decide(known, wanted.with_other_sign()))?)
    }

    fn decide(self, known: Comparison, wanted: Comparison) -> Option<bool> {
        if known.left == wanted.left && known.right == wanted.right {
            return predicate_implies(known.pred, wanted.pred);
        }
        if known.left == wanted.left && self.is_int(known.left) && (known.right.is_const() || wanted.right.is_const()) {
            let range = |side: Comparison| self.range(side.right, side.pred.is_signed());
            let decided = ConstantRange::allowed_icmp(known.pred, &range(known)).compare(wanted.pred, &range(wanted));
            if decided.is_some() || known.right.is_const() && wanted.right.is_const() {
                return decided;
            }
        }
        if known.pred.is_equality() {
            return None;
        }
        self.decide_by_difference(known, wanted).or_else(|| self.decide_by_order(known, wanted))
    }

    /// `a > b` says that `a - b` is positive, if that does not wrap.
    fn decide_by_difference(self, known: Comparison, wanted: Comparison) -> Option<bool> {
        let operands = self.as_binary(wanted.left, BinOp::Sub)?;
        let zero = ApInt::zero(self.width(wanted.left));
        if operands != (known.left, known.right) || !known.pred.is_signed() || !self.has(wanted.left, Flags::NSW) {
            return None;
        }
        ConstantRange::exact_icmp(known.pred, &zero)
            .compare(wanted.pred, &ConstantRange::single(self.int_of(wanted.right)?))
    }

    /// `a < b` gives `c < d` if `c <= a` and `b <= d`.
    fn decide_by_order(self, known: Comparison, wanted: Comparison) -> Option<bool> {
        let rising = |side: Comparison| if side.pred.is_less() { side } else { side.swapped() };
        let (known, wanted) = (rising(known), rising(wanted));
        // A sum that is below one addend has wrapped, and so is below the other.
        if known.pred == IntPred::Ult
            && let Some(addend) = self.binary_with(known.left, BinOp::Add, known.right)
            && let Some((wanted, _)) = both(wanted, wanted.swapped()).into_iter().find(|(it, _)| it.left == known.left)
            && wanted.right == addend
        {
            return predicate_implies(known.pred, wanted.pred);
        }
        let signed = known.pred.is_signed();
        (known.pred == wanted.pred
            && self.is_at_most(signed, wanted.left, known.left)
            && self.is_at_most(signed, known.right, wanted.right))
        .then_some(true)
    }

    /// Whether `low <= high` follows from how one is made of the other.
    fn is_at_most(self, signed: bool, low: Value, high: Value) -> bool {
        let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
        let sum = |value| self.operands_as::<2>(value, Operator::AddLike).filter(|_| self.has(value, no_wrap));
        let picks = |value, intrinsic, operand| {
            self.as_min_max(value).is_some_and(|(own, a, b)| own == intrinsic && other((a, b), operand).is_some())
        };
        let (min, max) = if signed { (Intrinsic::SMin, Intrinsic::SMax) } else { (Intrinsic::UMin, Intrinsic::UMax) };
        let raises = |amount| !signed || self.int_of(amount).is_some_and(|amount| !amount.is_negative());
        let lowers = |op| !signed && self.binary_with(low, op, high).is_some();
        let offsets_rise = || {
            let ([x, first], [y, second]) = (sum(low)?, sum(high)?);
            let pred = if signed { IntPred::Sle } else { IntPred::Ule };
            Some(x == y && pred.holds(self.int_of(first)?, self.int_of(second)?))
        };
        low == high
            || sum(high).and_then(|[a, b]| other((a, b), low)).is_some_and(raises)
            || self.binary_with(high, BinOp::Or, low).is_some_and(raises)
            || picks(high, max, low)
            || picks(low, min, high)
            || [BinOp::LShr, BinOp::And, BinOp::UDiv].into_iter().any(lowers)
            || offsets_rise() == Some(true)
    }
}
