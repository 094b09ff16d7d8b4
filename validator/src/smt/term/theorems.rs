//! Facts about the operations whose circuits are too hard for the solver: products, quotients and float arithmetic.
//!
//! Most rewrites of such an operation rest on one plain fact, such as that a remainder is less than its divisor. So the
//! solver is told the facts that its last solution broke, and gets the circuit only when none is left.

use rir_ir::{ApInt, Float, FloatKind};

use super::{Arith, FALSE, Op, Term, Terms};

impl Terms {
    /// Truth values that hold for all inputs. They speak of `term`, alone or beside one of the `others`.
    pub fn theorems(&self, term: Term, others: &[Term]) -> Vec<Term> {
        let (op, [a, b, c]) = self.view(term);
        let mut found = match op {
            Op::Mul => self.of_product(term, a, b),
            Op::UDiv | Op::URem => self.of_unsigned_division(op, term, a, b),
            Op::SDiv | Op::SRem => self.of_signed_division(op, term, a, b),
            Op::UMulOverflow | Op::SMulOverflow => self.of_overflow(op == Op::SMulOverflow, term, a, b),
            Op::Float(arith, kind) => return self.of_float(arith, kind, term, [a, b, c]),
            _ => return Vec::new(),
        };
        for &other in others.iter().filter(|&&other| other != term) {
            self.relate(term, other, &mut found);
            self.relate(other, term, &mut found);
        }
        found
    }

    fn of_product(&self, product: Term, a: Term, b: Term) -> Vec<Term> {
        let (t, width) = (self, self.width(a));
        let lowest = |term| t.extract(term, 0, 1);
        let mut found = vec![t.eq(lowest(product), t.and(lowest(a), lowest(b)))];
        for (x, y) in [(a, b), (b, a)] {
            found.extend([
                t.implies(t.is_zero(x), t.is_zero(product)),
                t.implies(t.is(x, 1), t.eq(product, y)),
                t.implies(t.eq(x, t.ones(width)), t.eq(product, t.neg(y))),
                t.implies(t.and(lowest(x), t.is_zero(product)), t.is_zero(y)),
            ]);
        }
        found
    }

    fn of_overflow(&self, signed: bool, overflows: Term, a: Term, b: Term) -> Vec<Term> {
        let (t, width) = (self, self.width(a));
        let mut fits = vec![t.any([a, b].map(|factor| t.or(t.is_zero(factor), t.is(factor, 1))))];
        // A factor that is known to be narrow leaves so many bits to the other.
        for (narrow, other) in [(a, b), (b, a)] {
            let left = match t.spare_bits(narrow) {
                0 if signed => width - t.signed_bits(narrow),
                spare => spare,
            };
            fits.extend((1..width).contains(&left).then(|| t.not(t.loses_bits(signed, other, left))));
        }
        fits.into_iter().map(|fits| t.implies(fits, t.not(overflows))).collect()
    }

    /// If `dividend` is a product with the factor `divisor`: the other factor.
    fn cofactor(&self, dividend: Term, divisor: Term) -> Option<Term> {
        match self.view(dividend) {
            (Op::Mul, [x, y, _]) if y == divisor => Some(x),
            (Op::Mul, [x, y, _]) if x == divisor => Some(y),
            _ => None,
        }
    }

    /// That a product gives back its other factor just when it has not overflowed.
    fn of_exact_division(&self, op: Op, result: Term, a: Term, b: Term) -> Option<Term> {
        let (t, factor, signed) = (self, self.cofactor(a, b)?, matches!(op, Op::SDiv | Op::SRem));
        let fits = t.not(t.mul_overflows(signed, factor, b));
        let is_plain = t.and_not(t.not(t.is_zero(b)), t.and(t.truth(signed), t.eq(b, t.ones(t.width(b)))));
        Some(match op {
            Op::UDiv | Op::SDiv => t.implies(is_plain, t.eq(fits, t.eq(result, factor))),
            _ => t.implies(fits, t.is_zero(result)),
        })
    }

    fn of_unsigned_division(&self, op: Op, result: Term, a: Term, b: Term) -> Vec<Term> {
        let (t, width) = (self, self.width(a));
        let (divides, is_small, below) = (t.not(t.is_zero(b)), t.ult(a, b), t.add(b, t.ones(width)));
        let mut found = match op {
            Op::UDiv => vec![
                t.implies(divides, t.ule(result, a)),
                t.implies(divides, t.eq(is_small, t.is_zero(result))),
                t.implies(t.is(b, 1), t.eq(result, a)),
                t.implies(t.ult(t.int(width, 1), b), t.ule(result, t.shift_by(Op::LShr, a, 1))),
                t.implies(t.and_not(t.ult(t.sub(a, b), b), is_small), t.is(result, 1)),
            ],
            _ => vec![
                t.implies(divides, t.ult(result, b)),
                t.ule(result, a),
                t.implies(is_small, t.eq(result, a)),
                t.implies(t.and_not(t.ult(t.sub(a, b), b), is_small), t.eq(result, t.sub(a, b))),
                t.implies(t.is_zero(t.and(b, below)), t.eq(result, t.and(a, below))),
            ],
        };
        if let (Op::UDiv, (Op::Shl, [base, amount, _])) = (op, t.view(b))
            && let Some(log) = t.value(base).and_then(|base| base.exact_log2())
        {
            found.push(t.implies(divides, t.eq(result, t.shift(Op::LShr, t.shift_by(Op::LShr, a, log), amount))));
        }
        found.extend(t.of_exact_division(op, result, a, b));
        found
    }

    fn of_signed_division(&self, op: Op, result: Term, a: Term, b: Term) -> Vec<Term> {
        let (t, width) = (self, self.width(a));
        let (divides, [size, x, y]) = (t.not(t.is_zero(b)), [result, a, b].map(|term| t.abs(term)));
        let mut found = match op {
            Op::SDiv => vec![
                t.implies(divides, t.ule(size, x)),
                t.implies(divides, t.eq(t.ult(x, y), t.is_zero(result))),
                t.implies(t.is(b, 1), t.eq(result, a)),
                t.implies(t.eq(b, t.ones(width)), t.eq(result, t.neg(a))),
                t.implies(t.and(divides, t.eq(a, b)), t.is(result, 1)),
                t.implies(t.and(t.ne(a, b), t.eq(a, t.neg(b))), t.eq(result, t.ones(width))),
                t.implies(t.and_not(divides, t.or(t.sign(a), t.sign(b))), t.not(t.sign(result))),
            ],
            _ => vec![
                t.implies(divides, t.ult(size, y)),
                t.ule(size, x),
                t.implies(t.ult(x, y), t.eq(result, a)),
                t.implies(t.eq(x, y), t.is_zero(result)),
                t.or(t.is_zero(result), t.eq(t.sign(result), t.sign(a))),
            ],
        };
        found.extend(t.of_exact_division(op, result, a, b));
        found
    }

    /// Adds what links two operations, taken in this order.
    fn relate(&self, first: Term, second: Term, found: &mut Vec<Term>) {
        let t = self;
        let ((op, [a, b, _]), (other, [x, y, _])) = (t.view(first), t.view(second));
        let (narrow, wide) = (t.width(a), t.width(x));
        let is_integral = |op| !matches!(op, Op::Symbol(_) | Op::Float(..));
        if narrow > wide || !is_integral(op) || !is_integral(other) {
            return;
        }
        // Whether the second has the operands of the first, extended.
        let extends = |signed| {
            let [a, b] = [a, b].map(|operand| t.extend(signed, operand, wide));
            let swapped = t.and(t.truth(other == Op::Mul), t.and(t.eq(a, y), t.eq(b, x)));
            t.or(t.and(t.eq(a, x), t.eq(b, y)), swapped)
        };
        let divides = t.not(t.is_zero(b));
        match (op, other) {
            (Op::UDiv, Op::UDiv) | (Op::URem, Op::URem) if narrow < wide => {
                found.push(t.implies(t.and(divides, extends(false)), t.eq(second, t.zext(first, wide))));
            }
            (Op::SDiv, Op::SDiv) | (Op::SRem, Op::SRem) if narrow < wide => {
                let wraps = t.and(t.eq(a, t.constant(ApInt::signed_min(narrow))), t.eq(b, t.ones(narrow)));
                found.push(t.implies(t.all([divides, t.not(wraps), extends(true)]), t.eq(second, t.sext(first, wide))));
            }
            (Op::SDiv, Op::SDiv) | (Op::SRem, Op::SRem) => {
                // Both round towards zero, so the sign of the dividend passes through.
                let is_opposite = t.all([divides, t.eq(a, t.neg(x)), t.eq(b, y), t.ne(a, x)]);
                found.push(t.implies(is_opposite, t.eq(first, t.neg(second))));
            }
            (Op::UDiv, Op::SDiv) | (Op::URem, Op::SRem) => {
                // A signed division is an unsigned one of the sizes.
                let has_sizes = t.and(t.eq(t.zext(a, wide), t.abs(x)), t.eq(t.zext(b, wide), t.abs(y)));
                let is_negative = if op == Op::UDiv { t.xor(t.sign(x), t.sign(y)) } else { t.sign(x) };
                let size = t.zext(first, wide);
                found.push(t.implies(t.and(divides, has_sizes), t.eq(second, t.ite(is_negative, t.neg(size), size))));
            }
            (Op::UMulOverflow | Op::SMulOverflow, Op::Mul) => {
                let signed = op == Op::SMulOverflow;
                let fits = t.not(t.loses_bits(signed, second, narrow));
                let holds = if wide >= 2 * narrow { t.eq(fits, t.not(first)) } else { t.or(first, fits) };
                found.push(t.implies(extends(signed), holds));
                if narrow == wide {
                    let is_exact = t.and_not(extends(signed), t.any([first, t.is_zero(a), t.is_zero(b)]));
                    let grows = match signed {
                        true => t.and_not(t.eq(t.sign(second), t.xor(t.sign(a), t.sign(b))), t.is_zero(second)),
                        false => t.and(t.ule(a, second), t.ule(b, second)),
                    };
                    found.push(t.implies(is_exact, grows));
                }
            }
            (Op::UMulOverflow, Op::UDiv) if narrow == wide && x == t.ones(wide) => {
                for (own, rest) in [(a, b), (b, a)] {
                    found.push(t.implies(t.and_not(t.eq(own, y), t.is_zero(y)), t.eq(first, t.ult(second, rest))));
                }
            }
            (Op::Mul, Op::Mul) if narrow < wide => {
                let [x, y] = [x, y].map(|operand| t.extract(operand, 0, narrow));
                let agree = t.or(t.and(t.eq(a, x), t.eq(b, y)), t.and(t.eq(a, y), t.eq(b, x)));
                found.push(t.implies(agree, t.eq(first, t.extract(second, 0, narrow))));
            }
            (Op::Mul, Op::Mul) if first < second => {
                for (a, b, x, y) in [(a, b, x, y), (a, b, y, x), (b, a, x, y), (b, a, y, x)] {
                    let (is_opposite, is_shared) = (t.eq(a, t.neg(x)), t.eq(b, y));
                    found.push(t.implies(t.and(t.eq(a, x), is_shared), t.eq(first, second)));
                    found.push(t.implies(t.and(is_opposite, is_shared), t.eq(first, t.neg(second))));
                    found.push(t.implies(t.and(is_opposite, t.eq(b, t.neg(y))), t.eq(first, second)));
                    if b == y {
                        found
                            .extend([false, true].map(|signed| t.of_common_factor(signed, [first, second], [a, x], b)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Products that do not overflow are in the order of their other factors, or in the opposite one.
    fn of_common_factor(&self, signed: bool, [p, q]: [Term; 2], [a, b]: [Term; 2], common: Term) -> Term {
        let t = self;
        let is_lossy =
            t.any([t.is_zero(common), t.mul_overflows(signed, a, common), t.mul_overflows(signed, b, common)]);
        let is_less = t.ite(t.and(t.truth(signed), t.sign(common)), t.less(signed, b, a), t.less(signed, a, b));
        t.or(is_lossy, t.and(t.eq(t.eq(p, q), t.eq(a, b)), t.eq(t.less(signed, p, q), is_less)))
    }

    fn of_float(&self, arith: Arith, kind: FloatKind, result: Term, [a, b, subtracts]: [Term; 3]) -> Vec<Term> {
        let t = self;
        let from = match arith {
            Arith::Fma | Arith::FromUnsigned | Arith::ToUnsigned => return Vec::new(),
            Arith::Convert(from) => from,
            _ => kind,
        };
        let (infinity, one) = (t.infinity(kind), t.magnitude_of(Float::from_f64(kind, 1.0)));
        let (zero, infinite) = (|x| t.is_zero(x), |x| t.eq(x, t.infinity(from)));
        let (is_zero, is_infinite) = (zero(result), t.eq(result, infinity));
        // When the result is a NaN though no operand is, and what holds where it is none.
        let (invalid, facts) = match arith {
            Arith::Add => (
                t.all([infinite(a), infinite(b), subtracts]),
                vec![
                    t.eq(is_zero, t.and(t.eq(a, b), t.or(subtracts, zero(a)))),
                    t.implies(zero(a), t.eq(result, b)),
                    t.implies(zero(b), t.eq(result, a)),
                    t.implies(t.or(infinite(a), infinite(b)), is_infinite),
                    t.or(subtracts, t.and(t.ule(a, result), t.ule(b, result))),
                    t.implies(subtracts, t.or(t.ule(result, a), t.ule(result, b))),
                ],
            ),
            Arith::Mul => (
                t.or(t.and(infinite(a), zero(b)), t.and(zero(a), infinite(b))),
                vec![
                    t.implies(t.or(zero(a), zero(b)), is_zero),
                    t.implies(t.or(infinite(a), infinite(b)), is_infinite),
                    t.implies(t.eq(a, one), t.eq(result, b)),
                    t.implies(t.eq(b, one), t.eq(result, a)),
                ],
            ),
            Arith::Div => (
                t.or(t.and(infinite(a), infinite(b)), t.and(zero(a), zero(b))),
                vec![
                    t.implies(t.or(zero(a), infinite(b)), is_zero),
                    t.implies(t.or(infinite(a), zero(b)), is_infinite),
                    t.implies(t.eq(b, one), t.eq(result, a)),
                    t.implies(t.eq(a, b), t.eq(result, one)),
                ],
            ),
            Arith::Rem => (t.or(infinite(a), zero(b)), vec![t.ult(result, b), t.implies(t.ult(a, b), t.eq(result, a))]),
            Arith::Sqrt => (FALSE, vec![t.eq(is_zero, zero(a)), t.eq(is_infinite, infinite(a))]),
            Arith::Round(_) => (FALSE, vec![t.implies(zero(a), is_zero), t.eq(is_infinite, infinite(a))]),
            _ => (FALSE, vec![t.implies(zero(a), is_zero), t.implies(infinite(a), is_infinite)]),
        };
        let is_binary = matches!(arith, Arith::Add | Arith::Mul | Arith::Div | Arith::Rem);
        let nan = t.any([t.is_nan(from, a), if is_binary { t.is_nan(kind, b) } else { FALSE }, invalid]);
        let class = t.ite(nan, t.eq(result, t.magnitude_of(Float::nan(kind))), t.ule(result, infinity));
        facts.into_iter().map(|fact| t.or(nan, fact)).chain([class]).collect()
    }
}
