//! What other threads may be doing to memory that no event orders.
//!
//! One arbitrary byte is *contested*. The target may store to it only if the source does. Where a function has `unordered`
//! accesses, another is being written atomically: a load of that gives any value if it is atomic too, and else poison.

use rir_ir::{Access, AtomicOrdering, Context, Function, Inst, Op};

use super::{OBJECT_BITS, Place};
use crate::semantics::{Approximation, Lane, Machine};
use crate::smt::term::{Domain, FALSE, TRUE, Term};

/// Whether an access is no event.
pub fn is_plain(access: Access) -> bool {
    !access.volatile && access.ordering <= AtomicOrdering::Unordered
}

/// For an `unordered` access: how many bytes at a time it is atomic for.
pub fn atomic_unit(ctx: &Context, f: &Function, inst: Inst) -> Option<u64> {
    let ty = match f.op(inst) {
        Op::Load(access) if is_plain(access) && !access.is_simple() => f.ty(inst),
        Op::Store(access) if is_plain(access) && !access.is_simple() => f.type_of(ctx, f.operand(inst, 0)),
        Op::Call(_) => {
            let name = ctx.global_name(f.called_function(ctx, inst)?).strip_prefix(b"llvm.mem")?;
            memchr::memmem::find(name, b".element.unordered.atomic")?;
            return ctx.as_int(f.call_args(ctx, inst).get(3)?.as_const()?)?.to_u64();
        }
        _ => return None,
    };
    Some(ctx.store_size(ty)?.min)
}

/// Whether a range holds the arbitrary byte with this number.
fn holds_byte(m: &Machine, number: u8, at: Place, len: Term) -> Term {
    let t = m.t;
    let object = t.input("object in use elsewhere", number, m.w.objects.domain(), OBJECT_BITS - 1, &[]);
    let offset = t.input("offset in use elsewhere", number, Domain::Offset, t.width(len), &[]);
    t.and(t.eq(at.object, t.concat(FALSE, object)), t.ult(t.sub(offset, at.offset), len))
}

/// Holds the current instruction's access to these rules. Returns whether it reads poison.
pub(super) fn check(m: &mut Machine, at: Place, len: Term, writes: bool) -> Term {
    let (t, len) = (m.t, m.w.widened(len));
    if m.w.is_local(at.object) == TRUE && !m.pair.has_unordered {
        return FALSE;
    }
    if writes {
        m.claim("no race", &[], t.not(holds_byte(m, 0, at, len)), || Approximation::DataRace);
    }
    if !m.pair.has_unordered {
        return FALSE;
    }
    m.doubt(TRUE, Approximation::Ordering);
    let is_racing = is_racing(m, at, len);
    match m.at.inst.and_then(|inst| Some((inst, atomic_unit(m.ctx(), m.f(), inst)?))) {
        // The target may neither tear an access nor narrow the threads that it is atomic for.
        Some((inst, unit)) => {
            let scope = m.f().op(inst).access().map_or(&b""[..], |access| m.ctx().bytes(access.scope));
            m.claim(("atomic", unit, scope), &[], t.not(is_racing), || Approximation::Ordering);
        }
        None if writes => m.undefined_if(is_racing, "a store races with another thread"),
        None => return is_racing,
    }
    FALSE
}

/// Whether another thread is writing to a range. That may be so of any object that others know of.
fn is_racing(m: &Machine, at: Place, len: Term) -> Term {
    let t = m.t;
    let is_shared = |&local: &u16| m.state.escaped.contains(&local);
    let local = t.and(m.w.is_local(at.object), t.truth(m.w.targets(at.object).locals().any(|local| is_shared(&local))));
    let outside = t.and_not(holds_byte(m, 1, at, len), m.w.is_constant_global(at.object));
    // An event may synchronise with that thread, so it writes only between two of them.
    let is_now = t.eq(m.state.last_event, t.input("start of the race", (), Domain::Integer, 64, &[]));
    t.and(is_now, t.or(outside, t.and(local, t.input("locals are in use elsewhere", (), Domain::Rare, 1, &[]))))
}

/// The value of an `unordered` load, for which memory holds `lane`.
pub(super) fn atomic_value(m: &mut Machine, at: Place, len: Term, lane: Lane) -> Lane {
    let (is_racing, held) = (is_racing(m, at, m.w.widened(len)), m.w.settled(lane).bits);
    Lane { bits: m.t.ite(is_racing, m.choose("racing value", at.offset, held), lane.bits), ..lane }
}
