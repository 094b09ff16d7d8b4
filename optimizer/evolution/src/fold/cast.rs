//! Truncation, and pointers as integers.

use crate::expr::{Expr, Kind, NoWrap, Rewrite, map};
use crate::{Evolution, deeper};

impl<'a> Evolution<'a> {
    pub fn truncate(&self, expr: Expr<'a>, width: u32) -> Expr<'a> {
        match expr.parts() {
            _ if expr.width == width => expr,
            (Kind::Constant(value), _) => self.constant(value.trunc(width)),
            (Kind::Truncate, &[source]) => self.truncate(source, width),
            (&Kind::Extend { signed }, &[source]) => self.extend(source, width, signed),
            _ => self.cast(Kind::Truncate, expr, width, || self.truncate_operands(expr, width)),
        }
    }

    /// What `simplify` makes of a cast, or else the plain node.
    pub(super) fn cast(
        &self,
        kind: Kind,
        source: Expr<'a>,
        width: u32,
        simplify: impl FnOnce() -> Option<Expr<'a>>,
    ) -> Expr<'a> {
        self.existing(kind.clone(), width, &[source])
            .or_else(|| {
                deeper(&self.cast_depth, |depth| {
                    if depth > self.limits.cast_depth || !self.spend_on(&[source]) { None } else { simplify() }
                })
            })
            .unwrap_or_else(|| self.intern(kind, width, &[source]))
    }

    fn truncate_operands(&self, expr: Expr<'a>, width: u32) -> Option<Expr<'a>> {
        if matches!(expr.kind, Kind::Add | Kind::Mul | Kind::Recurrence(_)) {
            let narrow = map(&expr.operands, |operand| self.truncate(operand, width));
            let is_new_cast = |(old, new): &(&Expr, &Expr)| {
                new.kind == Kind::Truncate && !matches!(old.kind, Kind::Truncate | Kind::Extend { .. })
            };
            if expr.own_loop().is_some() || expr.operands.iter().zip(&narrow).filter(is_new_cast).count() < 2 {
                return self.rebuild(expr, &narrow, NoWrap::NONE);
            }
        }
        (self.trailing_zeros(expr) >= width).then(|| self.number(width, 0))
    }

    /// An integer as it is, or the address of a pointer if its arithmetic is that of integers.
    pub fn as_integer(&self, expr: Expr<'a>) -> Option<Expr<'a>> {
        let Some(space) = expr.pointer.and_then(|ty| self.ctx.address_space(ty)) else { return Some(expr) };
        if self.ctx.layout.is_non_integral(space) || self.ctx.layout.pointer_bits(space) != expr.width {
            return None;
        }
        self.rewrite(expr, &|part| match part.unknown() {
            _ if !part.is_pointer() => Rewrite::To(part),
            Some(value) if value.as_const().is_some_and(|null| self.ctx.is_zero(null)) => {
                Rewrite::To(self.number(part.width, 0))
            }
            Some(_) => Rewrite::To(self.intern(Kind::PtrToInt, part.width, &[part])),
            None => Rewrite::Operands(NoWrap::all()),
        })
    }
}
