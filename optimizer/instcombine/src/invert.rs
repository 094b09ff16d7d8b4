//! Bitwise negation that costs nothing: `~(x < y)` is `x >= y`, `~(~x + y)` is `x - y`.

use super::prelude::*;

const MAX_DEPTH: u32 = 6;

/// How to make the inverse of a value.
pub enum Inverse {
    /// The value is the `not` of this one.
    Operand(Value),
    Constant(Value),
    /// This operator, on inverses and on operands as they are.
    Apply(Operator, Vec<Inverse>),
    Same(Value),
    Cast(CastOp, Box<Inverse>, Type),
    Phi(Inst, Vec<Inverse>),
}

impl Inverse {
    /// Whether making it gets rid of a `not`.
    pub fn consumes_not(&self) -> bool {
        match self {
            Inverse::Operand(_) => true,
            Inverse::Constant(_) | Inverse::Same(_) => false,
            Inverse::Cast(_, inner, _) => inner.consumes_not(),
            Inverse::Apply(_, parts) | Inverse::Phi(_, parts) => parts.iter().any(Inverse::consumes_not),
        }
    }
}

impl Combiner<'_> {
    /// The free inverse of a value that is about to lose one use.
    pub fn inverse(&self, value: Value) -> Option<Inverse> {
        self.inverse_at(value, self.one_use(value), 0)
    }

    /// The free inverse of a value; `dies` promises that none of its uses will remain.
    pub fn inverse_if(&self, value: Value, dies: bool) -> Option<Inverse> {
        self.inverse_at(value, dies, 0)
    }

    /// Makes the free inverse of a value, if it has one.
    pub fn inverted(&mut self, value: Value) -> Option<Value> {
        let inverse = self.inverse(value)?;
        Some(self.invert(&inverse))
    }

    /// Makes the free inverses of two values, if both have one and a `not` goes away.
    pub fn both_inverted(&mut self, a: Value, b: Value) -> Option<(Value, Value)> {
        let (a, b) = (self.inverse(a)?, self.inverse(b)?);
        (a.consumes_not() || b.consumes_not()).then(|| (self.invert(&a), self.invert(&b)))
    }

    /// For a `ctpop` that is about to die, makes the count of the other bits, if a `not` goes away.
    pub fn count_of_zeros(&mut self, count: Value) -> Option<Value> {
        let [bits] = self.operands_as(count, Ctpop).filter(|_| self.one_use(count))?;
        let inverse = self.inverse(bits).filter(Inverse::consumes_not)?;
        let c = self;
        Some(build!(c, Ctpop({ c.invert(&inverse) })))
    }

    fn inverse_at(&self, value: Value, dies: bool, depth: u32) -> Option<Inverse> {
        use Inverse::Same;
        if let Some(operand) = self.as_not(value) {
            return Some(Inverse::Operand(operand));
        }
        if self.immediate(value).is_some() {
            return Some(Inverse::Constant(value));
        }
        let inst = value.as_inst().filter(|_| dies && depth < MAX_DEPTH)?;
        let inner = |operand: Value| self.inverse_at(operand, self.one_use(operand), depth + 1);
        let apply = |op: BinOp, left, right| Inverse::Apply(op.into(), vec![left, right]);
        let both = |op: Operator, a, b| Some(Inverse::Apply(op, vec![inner(a)?, inner(b)?]));
        if let Some((op, [a, b])) = self.operands_in(value, class::min_max) {
            return both(opposite(op).into(), a, b);
        }
        match (self.f.op(inst), self.f.operands(inst)) {
            (Op::ICmp(pred), &[a, b]) => Some(Inverse::Apply(pred.inverse().into(), vec![Same(a), Same(b)])),
            (Op::FCmp(pred), &[a, b]) => Some(Inverse::Apply(pred.inverse().into(), vec![Same(a), Same(b)])),
            (Op::Bin(Add), &[a, b]) => {
                inner(b).map(|b| apply(Sub, b, Same(a))).or_else(|| Some(apply(Sub, inner(a)?, Same(b))))
            }
            (Op::Bin(Xor), &[a, b]) => {
                inner(b).map(|b| apply(Xor, Same(a), b)).or_else(|| Some(apply(Xor, inner(a)?, Same(b))))
            }
            (Op::Bin(Sub), &[a, b]) => Some(apply(Add, inner(a)?, Same(b))),
            (Op::Bin(AShr), &[a, b]) => Some(apply(AShr, inner(a)?, Same(b))),
            (Op::Bin(op @ (And | Or)), &[a, b]) => both(dual(op).into(), a, b),
            (Op::Select, &[test, a, b]) => match self.operands_in(value, class::logical) {
                Some((op, [a, b])) => both(Operator::Lazy(dual(op)), a, b),
                None => Some(Inverse::Apply(Select.into(), vec![Same(test), inner(a)?, inner(b)?])),
            },
            (Op::Cast(Trunc), &[a]) => Some(Inverse::Cast(Trunc, inner(a)?.into(), self.ty(value))),
            (Op::Cast(_), &[a]) if self.operands_as::<1>(value, SExtLike).is_some() => {
                Some(Inverse::Cast(SExt, inner(a)?.into(), self.ty(value)))
            }
            (Op::Phi, incoming) => {
                let leaf =
                    |&operand| self.inverse_at(operand, false, depth).filter(|_| self.as_not(operand) != Some(value));
                Some(Inverse::Phi(inst, incoming.iter().map(leaf).collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    pub fn invert(&mut self, inverse: &Inverse) -> Value {
        let c = self;
        match inverse {
            Inverse::Operand(value) | Inverse::Same(value) => *value,
            Inverse::Constant(value) => build!(c, !{ *value }),
            Inverse::Apply(op, parts) => {
                let parts: Vec<Term> = parts.iter().map(|part| c.invert(part).into()).collect();
                let term = c.apply(*op, Flags::empty(), &parts);
                c.value(term)
            }
            Inverse::Cast(op, inner, ty) => {
                let inner = c.invert(inner);
                c.cast(*op, inner, *ty)
            }
            Inverse::Phi(phi, parts) => {
                let values: Vec<Value> = parts.iter().map(|part| c.invert(part)).collect();
                c.phi_like(*phi, &values).into()
            }
        }
    }

    /// Whether each user of a condition, but for `except`, can be adjusted to take its negation.
    pub fn users_can_invert(&self, value: Value, except: Option<Inst>) -> bool {
        let adjusts = |slot| {
            let user = self.f.user(slot);
            Some(user) == except
                || match self.f.op(user) {
                    Op::Select => {
                        self.f.operand_index(slot) == 0
                            && self.operands_in::<_, 2>(user.into(), class::logical).is_none()
                    }
                    Op::CondBr => true,
                    _ => self.as_not(user.into()).is_some(),
                }
        };
        self.few_users(value).is_some() && self.f.uses(value).all(adjusts)
    }

    /// Adjusts the users that [`Self::users_can_invert`] allows, once `value` has become its negation.
    pub fn invert_users(&mut self, value: Value, except: Option<Inst>) {
        let users: Vec<Inst> = self.f.users(value).filter(|&user| Some(user) != except).collect();
        for user in users {
            if matches!(self.f.op(user), Op::Select | Op::CondBr) {
                self.swap_arms(user);
            } else {
                self.replace_uses(user, value);
                self.revisit(user);
            }
        }
    }

    /// Turns a comparison into its negation, and adjusts its users but for `except`.
    pub fn invert_compare(&mut self, compare: Inst, except: Option<Inst>) -> Value {
        match self.f.op(compare) {
            Op::ICmp(pred) => self.f.set_op(compare, Op::ICmp(pred.inverse())),
            Op::FCmp(pred) => self.f.set_op(compare, Op::FCmp(pred.inverse())),
            _ => unreachable!("only a comparison has a predicate"),
        }
        self.invert_users(compare.into(), except);
        self.revisit(compare);
        compare.into()
    }

    /// Exchanges the arms of a select or the successors of a branch, and their weights.
    pub fn swap_arms(&mut self, inst: Inst) {
        self.f.swap_operands(inst, 1, 2);
        rir_transform::profile::swap_weights(self.ctx, self.f, inst);
    }
}
