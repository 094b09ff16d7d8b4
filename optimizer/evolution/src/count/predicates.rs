//! Assumptions that a check before the loop could verify, and under which more loops have a count.

use std::cell::RefCell;

use super::Exit;
use crate::Evolution;
use crate::expr::{Expr, Kind, NoWrap, Rewrite};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Predicate<'a> {
    /// Adding its signed step takes the recurrence out of neither the signed nor, if `!signed`, the unsigned numbers.
    NoWrap {
        recurrence: Expr<'a>,
        signed: bool,
    },
    IsZero(Expr<'a>),
}

impl<'a> Evolution<'a> {
    /// The expression as a recurrence of the loop; if the exit allows, by assuming that narrow ones do not wrap.
    pub(super) fn as_recurrence(
        &self,
        expr: Expr<'a>,
        exit: Exit,
        predicates: &mut Vec<Predicate<'a>>,
    ) -> Option<Expr<'a>> {
        let assumed = RefCell::new(Vec::new());
        let needs_more = expr.own_loop().is_none() && exit.allows_predicates;
        let result = if needs_more { self.widen_assuming(expr, exit, &assumed)? } else { expr };
        predicates.extend(assumed.into_inner());
        (result.own_loop() == Some(exit.of)).then_some(result)
    }

    fn widen_assuming(&self, expr: Expr<'a>, exit: Exit, assumed: &RefCell<Vec<Predicate<'a>>>) -> Option<Expr<'a>> {
        self.rewrite(expr, &|part| {
            let Kind::Extend { signed } = part.kind else { return Rewrite::Operands(NoWrap::NONE) };
            let Some(source) = self.widen_assuming(part.operands[0], exit, assumed) else { return Rewrite::Fail };
            Rewrite::To(source.affine_in(exit.of).map_or_else(
                || self.extend(source, part.width, signed),
                |narrow| {
                    assumed.borrow_mut().push(Predicate::NoWrap { recurrence: source, signed });
                    let operands =
                        [self.extend(narrow.start, part.width, signed), self.extend(narrow.step, part.width, true)];
                    self.recurrence(&operands, exit.of, source.flags() & NoWrap::SELF)
                },
            ))
        })
    }
}
