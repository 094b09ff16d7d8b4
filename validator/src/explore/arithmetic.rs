//! Operations on integers and pointers.
//!
//! A refutation must hold whatever the source chooses, and for some choice of the target. So where a value is up to
//! the program (undef, `freeze`, the address of a local), the source's becomes unknown and the target just picks one.

use rir_ir::{BinOp, CastOp, Flags, IntPred};

use super::inputs::Kind;
use super::lane::{Lane, Scalar, State, mask, signed};
use super::machine::{Lanes, Machine};
use super::objects::{ObjectId, Provenance};
use super::program::{Offset, Step};

use super::random::mix;
use super::tape::Operation;
use super::world::World;
use super::{Side, Stop};

/// `None` is poison. A divisor is not zero.
#[inline]
fn compute(op: BinOp, flags: Flags, width: u32, a: u128, b: u128) -> Option<u128> {
    let (all, x, y) = (mask(width), signed(a, width), signed(b, width));
    let (nuw, nsw, exact) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW), flags.contains(Flags::EXACT));
    let fits = |value: Option<u128>| value.is_some_and(|value| value <= all);
    let fits_signed = |value: Option<i128>| value.is_some_and(|value| signed(value as u128, width) == value);
    let (value, is_broken) = match op {
        BinOp::Add => (a.wrapping_add(b), nuw && !fits(a.checked_add(b)) || nsw && !fits_signed(x.checked_add(y))),
        BinOp::Sub => (a.wrapping_sub(b), nuw && a < b || nsw && !fits_signed(x.checked_sub(y))),
        BinOp::Mul => (a.wrapping_mul(b), nuw && !fits(a.checked_mul(b)) || nsw && !fits_signed(x.checked_mul(y))),
        BinOp::UDiv => (a / b, exact && !a.is_multiple_of(b)),
        BinOp::SDiv => (x.wrapping_div(y) as u128, exact && x.wrapping_rem(y) != 0),
        BinOp::URem => (a % b, false),
        BinOp::SRem => (x.wrapping_rem(y) as u128, false),
        BinOp::Shl | BinOp::LShr | BinOp::AShr if b >= width.into() => return None,
        BinOp::Shl => (a << b, nuw && (a << b & all) >> b != a || nsw && signed(a << b, width) >> b != x),
        BinOp::LShr => (a >> b, exact && a >> b << b != a),
        BinOp::AShr => ((x >> b) as u128, exact && a >> b << b != a),
        BinOp::And => (a & b, false),
        BinOp::Or => (a | b, flags.contains(Flags::DISJOINT) && a & b != 0),
        BinOp::Xor => (a ^ b, false),
        BinOp::FAdd | BinOp::FSub | BinOp::FMul | BinOp::FDiv | BinOp::FRem => unreachable!("not an integer operation"),
    };
    (!is_broken).then_some(value & all)
}

/// Masks and shifts that move whole bytes keep undef bytes apart from known ones, as code from SROA needs.
fn on_undef_bytes(op: BinOp, width: u32, a: Lane, b: Lane) -> Option<Lane> {
    let (x, y) = (a.undef_bits(), b.undef_bits());
    let (known_a, known_b) = (a.bits & !x, b.bits & !y);
    let (bits, undef) = match op {
        BinOp::And => (known_a & known_b, x & (y | known_b) | y & known_a),
        BinOp::Or => (known_a | known_b, x & !known_b | y & !known_a),
        BinOp::Shl if y == 0 && b.bits < width.into() => (known_a << b.bits, x << b.bits),
        BinOp::LShr if y == 0 && b.bits < width.into() => (known_a >> b.bits, x >> b.bits),
        _ => return None,
    };
    let bytes = (undef & mask(width)).to_le_bytes();
    let undef = bytes.iter().enumerate().fold(0, |undef, (index, &byte)| undef | u16::from(byte != 0) << index);
    let state = if undef == 0 { State::Known } else { State::Undef };
    let is_exact = width.is_multiple_of(8) && bytes.iter().all(|&byte| byte == 0 || byte == 0xff);
    is_exact.then(|| Lane { undef, state, ..Lane::known(bits & mask(width)).from(a.origin.or(b.origin)) })
}

/// The result of an operation on operands of which the worst is in `state`.
pub fn spread(state: State, can_be_poison: bool) -> Lane {
    match state {
        State::Poison => Lane::POISON,
        State::Known | State::Nan | State::Unknown if !can_be_poison => Lane::UNKNOWN,
        _ => Lane::UNSURE,
    }
}

impl<'m> Machine<'m> {
    /// An operand as a bare number: not undef, and with no provenance.
    #[inline]
    pub fn settle(&mut self, w: &mut World<'m>, lane: Lane, scalar: Scalar, salt: usize) -> Result<Lane, Stop> {
        Ok(match (lane.state, self.side) {
            _ if lane.is_plain() => lane,
            (State::Known, Side::Source) if w.objects.floats(lane.provenance) => Lane::UNKNOWN,
            (State::Known, _) => Lane { provenance: Provenance::NONE, ..lane },
            (State::Undef, Side::Source) => lane.vague(),
            (State::Undef, Side::Target) => self.pick(w, lane, scalar, salt)?,
            _ => lane,
        })
    }

    /// The target's choice for the undef bytes of a value.
    fn pick(&mut self, w: &mut World<'m>, lane: Lane, scalar: Scalar, salt: usize) -> Result<Lane, Stop> {
        let choice = w.answer(mix(self.site(), salt as u64), self.site(), Kind::Value(Scalar::Int(scalar.width())))?;
        let open = lane.undef_bits();
        Ok(Lane::known(lane.bits & !open | choice.bits & open).from(choice.origin))
    }

    pub fn freeze(&mut self, w: &mut World<'m>, lane: Lane, scalar: Scalar, salt: usize) -> Result<Lane, Stop> {
        match (lane.state, self.side) {
            (State::Known | State::Nan | State::Unknown, _) => Ok(lane),
            (State::Undef, Side::Target) => self.pick(w, lane, scalar, salt),
            (State::Poison, Side::Target) => self.pick(w, Lane::undef(scalar), scalar, salt),
            _ => Ok(Lane::UNKNOWN.from(lane.origin)),
        }
    }

    #[inline]
    pub fn binary(
        &mut self,
        w: &mut World<'m>,
        op: BinOp,
        flags: Flags,
        width: u32,
        a: Lane,
        b: Lane,
    ) -> Result<Lane, Stop> {
        if !(a.is_plain() && b.is_plain()) {
            return self.odd_binary(w, op, flags, width, a, b);
        }
        if op.is_division() {
            if b.bits == 0 {
                self.coverage.remedy = Some((b.origin, 1 + w.inputs.random.below(8) as u64));
                return Err(Stop::Undefined("a division by zero", b.origin));
            } else if matches!(op, BinOp::SDiv | BinOp::SRem) && b.bits == mask(width) && a.bits == 1 << (width - 1) {
                return Err(Stop::Undefined("a signed division that overflows", a.origin.or(b.origin)));
            }
        }
        let result = compute(op, flags, width, a.bits, b.bits).map_or(Lane::POISON, Lane::known);
        Ok(result.from(w.tape.record(Operation::Binary(op), width, a, b)))
    }

    fn odd_binary(
        &mut self,
        w: &mut World<'m>,
        op: BinOp,
        flags: Flags,
        width: u32,
        a: Lane,
        b: Lane,
    ) -> Result<Lane, Stop> {
        let bare = |lane: Lane| Lane { provenance: Provenance::NONE, ..lane };
        let objects = [a, b].map(|lane| w.objects.of(lane.provenance));
        if a.is_known() && b.is_known() {
            match (op, objects) {
                (BinOp::Sub, [Some(x), Some(y)]) if x == y => {
                    return self.binary(w, op, flags, width, bare(a), bare(b));
                }
                (BinOp::Add | BinOp::Sub, [Some(id), None]) | (BinOp::Add, [None, Some(id)]) => {
                    let sum = self.binary(w, op, flags, width, bare(a), bare(b))?;
                    if sum.is_known() && w.objects.near(sum.address()) == Some(id) {
                        return Ok(Lane {
                            provenance: if objects[0].is_some() { a.provenance } else { b.provenance },
                            ..sum
                        });
                    }
                }
                (BinOp::And, [Some(id), None]) if b.bits < w.objects[id].on(self.side).align.into() => {
                    return self.binary(w, op, flags, width, bare(a), b);
                }
                _ => {}
            }
        }
        let is_bytewise = |lane: Lane| lane.is_plain() || lane.state == State::Undef;
        if flags.is_empty()
            && is_bytewise(a)
            && is_bytewise(b)
            && let Some(lane) = on_undef_bytes(op, width, a, b)
        {
            return Ok(lane);
        }
        let (a, b) = (self.settle(w, a, Scalar::Int(width), 0)?, self.settle(w, b, Scalar::Int(width), 1)?);
        if a.is_known() && b.is_known() {
            return self.binary(w, op, flags, width, a, b);
        }
        if op.is_division() {
            self.defined(b, "a division by poison", "a division by undef")?;
            if b.bits == 0 {
                return Err(Stop::Undefined("a division by zero", b.origin));
            } else if matches!(op, BinOp::SDiv | BinOp::SRem) && b.bits == mask(width) {
                return Err(Stop::Unclear(a.origin));
            }
        }
        let can_be_poison = !flags.is_empty() || op.is_shift() && !(b.is_known() && b.bits < width.into());
        Ok(spread(a.state.max(b.state), can_be_poison).from(if a.state >= b.state { a.origin } else { b.origin }))
    }

    #[inline]
    pub fn compare(
        &mut self,
        w: &mut World<'m>,
        pred: IntPred,
        flags: Flags,
        scalar: Scalar,
        mut a: Lane,
        mut b: Lane,
    ) -> Result<Lane, Stop> {
        let is_exact =
            a.is_plain() && b.is_plain() || a.is_known() && b.is_known() && self.has_fixed_order(w, pred, flags, a, b);
        if !is_exact {
            (a, b) = (self.settle(w, a, scalar, 0)?, self.settle(w, b, scalar, 1)?);
            if !(a.is_known() && b.is_known()) {
                return Ok(spread(a.state.max(b.state), !flags.is_empty()).from(if a.state >= b.state {
                    a.origin
                } else {
                    b.origin
                }));
            }
        }
        let (x, y) = (signed(a.bits, scalar.width()), signed(b.bits, scalar.width()));
        let order = if pred.is_signed() { x.cmp(&y) } else { { a.bits }.cmp(&{ b.bits }) };
        let holds = pred.outcomes() & [4, 1, 2][(order as i8 + 1) as usize] != 0;
        let is_broken = flags.contains(Flags::SAMESIGN) && (x < 0) != (y < 0);
        let result = if is_broken { Lane::POISON } else { Lane::known(holds.into()) };
        Ok(result.from(w.tape.record(Operation::Compare(pred), scalar.width(), a, b)))
    }

    /// Whether a comparison of two addresses is the same wherever the program puts its objects.
    fn has_fixed_order(&self, w: &World, pred: IntPred, flags: Flags, a: Lane, b: Lane) -> bool {
        let instance = |id: ObjectId| w.objects[id].on(self.side);
        let is_within = |id, lane: Lane, past_end: i64| {
            (instance(id).bounds.start..instance(id).bounds.end + past_end)
                .contains(&w.objects.offset(id, lane.address()))
        };
        match [a, b].map(|lane| w.objects.of(lane.provenance)) {
            _ if pred.is_signed() || !flags.is_empty() => false,
            [Some(x), Some(y)] if x == y => pred.is_equality() || is_within(x, a, 1) && is_within(y, b, 1),
            [Some(x), Some(y)] => {
                let is_apart = |id, lane| is_within(id, lane, 0) && instance(id).alive;
                pred.is_equality()
                    && is_apart(x, a)
                    && is_apart(y, b)
                    && !(instance(x).constant && instance(y).constant)
            }
            [Some(id), None] => b.bits == 0 && is_within(id, a, 1),
            [None, Some(id)] => a.bits == 0 && is_within(id, b, 1),
            [None, None] => true,
        }
    }

    #[inline]
    pub fn select(&mut self, w: &mut World<'m>, condition: Lane, yes: Lane, no: Lane) -> Result<Lane, Stop> {
        let condition = self.settle(w, condition, Scalar::Int(1), 0)?;
        if !condition.is_known() {
            let state = condition.state.max(yes.state.max(no.state).min(State::Unsure));
            return Ok(spread(state, false).from(condition.origin));
        }
        let (chosen, other) = if condition.bits == 1 { (yes, no) } else { (no, yes) };
        if !condition.origin.is_some() {
            return Ok(chosen);
        }
        Ok(chosen.from(w.tape.record(Operation::Select, 64, condition, Lane { bits: other.bits, ..chosen })))
    }

    #[inline]
    pub fn cast(
        &mut self,
        w: &mut World<'m>,
        op: CastOp,
        flags: Flags,
        from: Scalar,
        to: Scalar,
        lane: Lane,
    ) -> Result<Lane, Stop> {
        let (old, new) = (from.width(), to.width());
        match op {
            CastOp::PtrToInt | CastOp::PtrToAddr if old == new => return Ok(lane),
            CastOp::IntToPtr if old == new => return Ok(self.pointer_from(w, lane)),
            CastOp::AddrSpaceCast => return Err(Stop::Unsupported),
            CastOp::Trunc | CastOp::ZExt
                if lane.state == State::Undef && flags.is_empty() && (old | new).is_multiple_of(8) =>
            {
                let undef = lane.undef & mask(new / 8) as u16;
                let state = if undef == 0 { State::Known } else { State::Undef };
                return Ok(Lane { bits: lane.bits & mask(new), undef, state, ..lane });
            }
            _ => {}
        }
        let lane = self.settle(w, lane, from, 0)?;
        if matches!(from, Scalar::Float(_)) || matches!(to, Scalar::Float(_)) {
            return Ok(self.float_cast(w, op, flags, from, to, lane));
        } else if !lane.is_known() {
            return Ok(spread(lane.state, !flags.is_empty()).from(lane.origin));
        }
        let value = signed(lane.bits, old);
        let bits = if op == CastOp::SExt { value as u128 } else { lane.bits } & mask(new);
        let is_broken = flags.contains(Flags::NNEG) && value < 0
            || flags.contains(Flags::NUW) && bits != lane.bits
            || flags.contains(Flags::NSW) && signed(bits, new) != value;
        let origin = if new < old { w.tape.record(Operation::Extract, new, lane, Lane::known(0)) } else { lane.origin };
        let result = if is_broken { Lane::POISON } else { Lane::known(bits) }.from(origin);
        Ok(if op == CastOp::IntToPtr { self.pointer_from(w, result) } else { result })
    }

    /// A pointer made from an integer is to the object that lies at that address.
    pub fn pointer_from(&mut self, w: &World, lane: Lane) -> Lane {
        match w.objects.near(lane.address()).filter(|_| lane.is_plain()) {
            None => lane,
            Some(id) if w.objects[id].floats && self.side == Side::Source => Lane::UNKNOWN,
            Some(id) => {
                self.watch.has_guessed_provenance = true;
                Lane { provenance: id.into(), ..lane }
            }
        }
    }

    /// The same bits as lanes of another type.
    pub fn reinterpret(
        &mut self,
        w: &mut World<'m>,
        mut lanes: Lanes,
        from: Scalar,
        to: Scalar,
    ) -> Result<Lanes, Stop> {
        let (old, new) = (from.width() as usize, to.width() as usize);
        for (index, lane) in lanes.iter_mut().enumerate() {
            if lane.state == State::Nan && from != to {
                *lane = Lane::UNKNOWN;
            } else if old != new || matches!(to, Scalar::Float(_)) && lane.is_known() {
                *lane = self.settle(w, *lane, from, index)?;
            }
        }
        if old == new {
            return Ok(lanes);
        } else if self.program.big_endian {
            lanes.reverse();
        }
        let mut results = Lanes::new();
        for index in 0..lanes.len() * old / new {
            let (start, mut result) = (index * new, Lane::known(0));
            for (position, lane) in lanes.iter().enumerate().take((start + new - 1) / old + 1).skip(start / old) {
                let at = position * old;
                result.bits |=
                    if at >= start { lane.bits << (at - start) } else { lane.bits >> (start - at) } & mask(new as u32);
                (result.state, result.origin) = (result.state.max(lane.state), result.origin.or(lane.origin));
            }
            // LLVM takes a vector apart by way of an integer, and does not mean a poison lane to spoil the others.
            if self.side == Side::Target && result.is_poison() && new > old {
                result.state = State::Unsure;
            }
            let result = if result.is_known() { result } else { Lane::in_state(result.state).from(result.origin) };
            results.push(result);
        }
        if self.program.big_endian {
            results.reverse();
        }
        Ok(results)
    }

    /// One lane of a `getelementptr`.
    #[inline]
    pub fn offset(
        &mut self,
        w: &mut World<'m>,
        step: &Step,
        offset: &Offset,
        lane: usize,
        null_is_valid: bool,
    ) -> Result<Lane, Stop> {
        let (width, flags) = (step.scalar.width(), step.flags);
        let base = self.get(step.operands[0] + if offset.base_is_vector { lane } else { 0 });
        let (id, mut pointer, mut total, mut is_broken) = (w.objects.of(base.provenance), base, 0, false);
        let mut is_unsure = false;
        for (position, term) in offset.terms.iter().enumerate() {
            let index = self.get(term.index + if term.is_vector { lane } else { 0 });
            let index = self.settle(w, index, Scalar::Int(term.width), position)?;
            if !(index.is_known() && pointer.is_known()) {
                let origin = if index.state > pointer.state { index.origin } else { pointer.origin };
                pointer = spread(index.state.max(pointer.state), !flags.is_empty()).from(origin);
                continue;
            }
            let wide = signed(index.bits, term.width);
            let count = signed(wide as u128, width);
            let bytes = count * signed(term.stride.into(), width);
            let address = pointer.bits as i128 + bytes;
            let fits = |value: i128| signed(value as u128, width) == value;
            total = signed((total + bytes) as u128, 127);
            let wraps_signed = wide != count || !fits(bytes) || !fits(total) || address as u128 > mask(width);
            let wraps_unsigned = || {
                let bytes = (count as u128 & mask(width)) * u128::from(term.stride);
                term.width > width && index.bits > mask(width) || bytes > mask(width) - pointer.bits
            };
            is_broken |= flags.contains(Flags::NUSW) && wraps_signed || flags.contains(Flags::NUW) && wraps_unsigned();
            let origin = w.tape.record(
                Operation::Offset(term.stride as u32),
                width,
                pointer,
                Lane { bits: count as u128, ..index },
            );
            let next = Lane { bits: address as u128 & mask(width), origin, ..pointer };
            if !flags.is_empty() && bytes != 0 {
                let is_inbounds = flags.contains(Flags::INBOUNDS);
                if let Some(id) = id {
                    let ends = [pointer, next].map(|lane| w.objects.offset(id, lane.address()));
                    let (low, high, object) = (ends[0].min(ends[1]), ends[0].max(ends[1]), &mut w.objects[id]);
                    let is_outside = low < object.on(self.side).bounds.start || high > object.on(self.side).bounds.end;
                    is_broken |= is_inbounds && is_outside;
                    is_unsure |= is_outside && object.floats && self.side == Side::Source;
                    if is_inbounds && !is_outside && self.side == Side::Source {
                        object.needed = object.needed.start.min(low)..object.needed.end.max(high);
                    }
                } else if is_inbounds {
                    is_broken |= (pointer.bits == 0 || next.bits == 0) && !null_is_valid && !offset.null_is_valid;
                    is_unsure |= self.side == Side::Source;
                    self.coverage.wants_object = true;
                }
            }
            pointer = next;
        }
        Ok(if is_broken {
            Lane::POISON.from(pointer.origin)
        } else if is_unsure && !pointer.is_poison() {
            Lane::UNSURE.from(pointer.origin)
        } else {
            pointer
        })
    }
}

#[cfg(test)]
mod tests {
    use rir_ir::eval::{Fault, int_binary};

    use super::super::random::Random;
    use super::*;

    #[test]
    fn integer_operations_agree_with_those_of_the_ir_crate() {
        let mut random = Random::seeded(1);
        for _ in 0..20_000 {
            let width = random.among([1, 3, 8, 32, 33, 64, 65, 127, 128]);
            let [a, b] = [(); 2].map(|()| {
                let any = u128::from(random.bits()) << 64 | u128::from(random.bits());
                let near = random.among([0, 1 << (width - 1), any, any >> (any % 128), width.into()]);
                near.wrapping_add(random.below(5) as u128).wrapping_sub(2) & mask(width)
            });
            let op = BinOp::ALL[random.below(BinOp::FAdd as usize)];
            let flags = Flags::from_bits_truncate(random.bits() as u16) & rir_ir::Op::Bin(op).allowed_flags();
            let expected = int_binary(op, flags, &Lane::known(a).to_int(width), &Lane::known(b).to_int(width));
            if expected != Err(Fault::Undefined) {
                let expected = expected.ok().and_then(|value| value.to_u128());
                assert_eq!(compute(op, flags, width, a, b), expected, "{op:?} {flags:?} i{width} {a}, {b}");
            }
        }
    }
}
