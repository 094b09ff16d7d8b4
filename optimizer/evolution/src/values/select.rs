//! Selects that are a minimum or a maximum.

use rir_analysis::pattern::Matcher;
use rir_ir::{IntPred, Value};

use crate::Evolution;
use crate::expr::{Expr, Kind};

impl<'a> Evolution<'a> {
    pub(super) fn build_select(&self, condition: Value, yes: Value, no: Value) -> Option<Expr<'a>> {
        if let Some(known) = self.number_of(condition) {
            return Some(self.of(if known.is_one() { yes } else { no }));
        }
        let by_comparison = |(pred, a, b)| match pred {
            _ if self.width_of(self.f.type_of(self.ctx, a)) > self.of(yes).width => None,
            IntPred::Eq => self.select_on_zero(a, b, self.of(yes), self.of(no)),
            IntPred::Ne => self.select_on_zero(a, b, self.of(no), self.of(yes)),
            _ if pred.is_less() => self.select_greater(pred.swapped(), [b, a], self.of(yes), self.of(no)),
            _ => self.select_greater(pred, [a, b], self.of(yes), self.of(no)),
        };
        self.q.as_icmp(condition).and_then(by_comparison).or_else(|| self.select_boolean(condition, yes, no))
    }

    /// `a > b ? a + x : b + x` is `max(a, b) + x`, and with the arms exchanged it is the minimum.
    fn select_greater(&self, pred: IntPred, compared: [Value; 2], yes: Expr<'a>, no: Expr<'a>) -> Option<Expr<'a>> {
        let [a, b] = compared.map(|value| self.of(value));
        if yes.is_pointer() && [(a, b), (b, a)].contains(&(yes, no)) {
            return Some(self.extreme(if yes == a { pred } else { pred.swapped() }, &[a, b]));
        }
        let widen = |side| Some(self.extend(self.as_integer(side)?, yes.width, pred.is_signed()));
        let (a, b) = (widen(a)?, widen(b)?);
        [(pred, a, b), (pred.swapped(), b, a)].into_iter().find_map(|(pred, if_yes, if_no)| {
            let offset = self.sub(yes, if_yes);
            (offset == self.sub(no, if_no)).then(|| self.add(self.extreme(pred, &[a, b]), offset))
        })
    }

    fn select_on_zero(&self, tested: Value, zero: Value, if_zero: Expr<'a>, otherwise: Expr<'a>) -> Option<Expr<'a>> {
        self.number_of(zero).filter(|zero| zero.is_zero())?;
        // `x == 0 ? C + y : x + y` is `umax(x, C) + y` if `C` is at most one.
        let wide = self.extend(self.of(tested), if_zero.width, false);
        let offset = self.sub(otherwise, wide);
        if let Some(floor) = self.difference(if_zero, offset).filter(|floor| floor.is_zero() || floor.is_one()) {
            return Some(self.add(self.extreme(IntPred::Ugt, &[wide, floor]), offset));
        }
        // `x == 0 ? 0 : umin(x, y)` shields from poison in `y`.
        let narrow = wide.extended(false).unwrap_or(wide);
        let mut is_operand = false;
        otherwise.walk(|part| {
            is_operand |= part == narrow;
            matches!(part.kind, Kind::SequentialMin | Kind::Extreme(IntPred::Ult) | Kind::Extend { signed: false })
        });
        (if_zero.is_zero() && is_operand).then(|| self.sequential_min(&[wide, otherwise]))
    }

    /// `c ? x : C` on booleans is `C + umin_seq(c, x - C)`.
    fn select_boolean(&self, condition: Value, yes: Value, no: Value) -> Option<Expr<'a>> {
        let fixed = self.number_of(yes).or(self.number_of(no)).filter(|fixed| fixed.width() == 1)?;
        let (fixed, condition) = (self.constant(fixed.clone()), self.of(condition));
        let (condition, other) =
            if self.number_of(yes).is_some() { (self.not(condition), no) } else { (condition, yes) };
        Some(self.add(fixed, self.sequential_min(&[condition, self.sub(self.of(other), fixed)])))
    }
}
