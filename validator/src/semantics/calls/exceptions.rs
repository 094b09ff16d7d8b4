//! Unwinding. An exception is known by the event that threw it.

use rir_ir::{AttrKind, Block, Inst, Op};

use crate::semantics::world::Input;
use crate::semantics::{
    Approximation, Ending, Exit, Lane, Machine, Result, Scalar, State, Val, World, global_label, unsupported,
};
use crate::smt::term::{Domain, TRUE, Term, hash_of};

impl World<'_> {
    /// What a landing pad gives. The first part is the exception, and the rest depend on the pad's `clauses` too.
    pub fn exception(&mut self, thrown_at: Term, types: impl IntoIterator<Item = Scalar>, clauses: u64) -> Val {
        let lane = |(index, scalar)| {
            let input = Input {
                label: "exception",
                id: (index, if index == 0 { 0 } else { clauses }),
                args: &[thrown_at],
                may_be_undef: false,
            };
            Lane { poison: crate::smt::term::FALSE, ..self.unknown(input, scalar, None) }
        };
        types.into_iter().enumerate().map(lane).collect()
    }
}

/// A hash of what a pad catches; 0 for nothing.
fn clauses(m: &Machine, pad: Inst) -> u64 {
    let ctx = m.ctx();
    let (mut hash, mut work): (u64, Vec<_>) =
        (0, m.f().operands(pad).iter().filter_map(|clause| clause.as_const()).collect());
    while let Some(constant) = work.pop() {
        let name = ctx.as_global(constant).map(|global| global_label(ctx, global));
        hash = hash_of((hash, name, ctx.as_int(constant), ctx.member_count(ctx.const_type(constant))));
        work.extend(ctx.const_operands(constant));
    }
    hash
}

pub fn landing_pad(m: &mut Machine, inst: Inst) -> Result<Val> {
    let (types, clauses) = (m.layout().scalars(m.f().ty(inst))?, clauses(m, inst));
    m.doubt(TRUE, Approximation::Exceptions);
    Ok(m.w.exception(m.state.last_event, types, clauses))
}

/// Sends an exception out of the function, or to `pad`. Returns the state in which it gets there.
pub(super) fn throw(m: &mut Machine, mut state: State, pad: Option<Block>) -> Result<Option<State>> {
    let Some(pad) = pad.and_then(|pad| m.f().first_non_phi(pad)) else {
        unwind(m, state, Val::new());
        return Ok(None);
    };
    let Op::LandingPad { cleanup } = m.f().op(pad) else {
        return unsupported(format!("the instruction {}", m.f().op(pad).name()));
    };
    let catches_all =
        m.f().operands(pad).iter().filter_map(|clause| clause.as_const()).any(|clause| m.ctx().is_zero(clause));
    if !cleanup && !catches_all {
        let is_caught = m.t.input("is caught", clauses(m, pad), Domain::Usual, 1, &[state.last_event]);
        m.w.doubt(m.t.and_not(state.guard, is_caught), Approximation::Exceptions);
        unwind(m, state.assuming(m.t, m.t.not(is_caught)), Val::new());
        state.assume(m.t, is_caught);
    }
    Ok(Some(state))
}

/// Leaves the function by unwinding. An empty `value` is the exception as it was thrown.
pub fn unwind(m: &mut Machine, state: State, value: Val) {
    if m.subject.contract.function.has(AttrKind::NoUnwind) {
        let returning = std::mem::replace(&mut m.state, state);
        m.undefined_if(TRUE, "a nounwind function unwinds");
        m.state = returning;
    } else {
        m.out.exits.push(Exit { state, ending: Ending::Unwind, value, inst: m.at.inst });
    }
}
