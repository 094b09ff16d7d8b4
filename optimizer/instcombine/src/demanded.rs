//! Simplifying a value when its user looks at only some of its bits.

use super::prelude::*;

const MAX_DEPTH: u32 = 6;

/// Simplifies an instruction by what is known of its operands, and by what it needs of them.
pub fn simplify(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let width = c.ctx.int_width(c.ty(inst))?;
    Demand { bits: ApInt::all_ones(width), depth: 0 }.owned(c, inst)
}

/// Simplifies an operand of which only these bits matter.
pub fn operand(c: &mut Combiner, inst: Inst, index: usize, bits: ApInt) -> Option<Value> {
    Demand { bits: bits.clone(), depth: 0 }.operand(c, inst, index, bits)
}

struct Demand {
    bits: ApInt,
    depth: u32,
}

impl Demand {
    /// Returns `inst` if anything changed.
    fn operand(&self, c: &mut Combiner, inst: Inst, index: usize, bits: ApInt) -> Option<Value> {
        let value = Some(c.f.operand(inst, index)).filter(|&value| !value.is_const() && c.is_int(value))?;
        if bits.is_zero() {
            return Some(c.set_operand(inst, index, c.ctx.undef(c.ty(value))));
        }
        let source = value.as_inst().filter(|_| self.depth < MAX_DEPTH)?;
        let demand = Demand { bits, depth: self.depth + 1 };
        let simpler = if c.one_use(source) {
            c.before(source, |c| demand.owned(c, source))?
        } else {
            demand.shared(c, source)?
        };
        Some(c.set_operand(inst, index, simpler))
    }

    /// [`Self::operand`], for an instruction whose flags rest on the bits that are not demanded.
    fn unflagged(&self, c: &mut Combiner, inst: Inst, index: usize, bits: ApInt) -> Option<Value> {
        self.operand(c, inst, index, bits).inspect(|_| c.drop_poison_flags(inst))
    }

    fn constant(&self, c: &Combiner, inst: Inst) -> Option<Value> {
        let known = c.known(inst.into());
        self.bits.is_subset_of(&(&known.zero | &known.one)).then(|| c.int_like(inst, known.one))
    }

    /// For an instruction with other users: an existing value that has the same demanded bits.
    fn shared(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let (bits, width) = (&self.bits, self.bits.width());
        let reach = || ApInt::low_bits(width, bits.active_bits());
        rules! { c, inst:
            try self.constant(c, inst);
            try self.logic_operand(c, inst);
            x + y if c.masked_zero(y, &reach()) => x;
            x - y if c.masked_zero(y, &reach()) => x;
            AShr(x << C, C) if shift_amount(C).is_some_and(|n| bits.active_bits() <= width - n) => x;
        }
        None
    }

    /// The operand of a bitwise operation that decides all the demanded bits.
    fn logic_operand(&self, c: &Combiner, inst: Inst) -> Option<Value> {
        let (op, [x, y]) = c.operands_in(inst.into(), class::logic)?;
        let (left, right) = (c.known(x), c.known(y));
        let decides = |own: &KnownBits, other: &KnownBits| match op {
            And => self.bits.is_subset_of(&(&own.zero | &other.one)),
            Or => self.bits.is_subset_of(&(&own.one | &other.zero)),
            _ => self.bits.is_subset_of(&other.zero),
        };
        if decides(&left, &right) { Some(x) } else { decides(&right, &left).then_some(y) }
    }

    /// For an instruction that may be changed: its replacement, or itself if it was.
    fn owned(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let simpler = match c.f.op(inst) {
            Op::Bin(And) => self.and(c, inst),
            Op::Bin(Or) => self.or(c, inst),
            Op::Bin(Xor) => self.xor(c, inst),
            Op::Bin(Add | Sub) => self.sum(c, inst),
            Op::Bin(Mul) => self.product(c, inst),
            Op::Bin(Shl) => self.left_shift(c, inst),
            Op::Bin(LShr | AShr) => self.right_shift(c, inst),
            Op::Bin(UDiv | SRem) => self.division(c, inst),
            Op::Cast(Trunc | ZExt | SExt) => self.cast(c, inst),
            Select => self.select(c, inst),
            Op::Call(_) => self.call(c, inst),
            _ => None,
        };
        if simpler == Some(inst.into()) {
            c.revisit(inst);
        }
        simpler.or_else(|| self.constant(c, inst))
    }

    fn and(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x, y], bits) = (c.operands(inst), &self.bits);
        rules! { c, inst:
            try self.operand(c, inst, 1, bits.clone());
            try self.operand(c, inst, 0, bits & !c.known(y).zero);
            try self.constant(c, inst);
            try self.logic_operand(c, inst);
            try y.as_const().and_then(|_| shrink_constant(c, inst, 1, &(bits & !c.known(x).zero)));
        }
        None
    }

    fn or(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x, y], bits) = (c.operands(inst), &self.bits);
        rules! { c, inst:
            try self.unflagged(c, inst, 1, bits.clone());
            try self.unflagged(c, inst, 0, bits & !c.known(y).one);
            try self.constant(c, inst);
            try self.logic_operand(c, inst);
            try shrink_constant(c, inst, 1, bits);
            _ if !c.has(inst, DISJOINT) && c.no_common_bits(x, y) && let Some(same) = c.add_flags(inst, DISJOINT) => same;
        }
        None
    }

    fn xor(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x, y], bits) = (c.operands(inst), &self.bits);
        rules! { c, inst:
            try self.operand(c, inst, 1, bits.clone());
            try self.operand(c, inst, 0, bits.clone());
            ordered(Ctpop(a) ^ Ctpop(b)) if bits.is_one() && c.one_use(x) && c.one_use(y) => Ctpop(a ^ b);
            try self.constant(c, inst);
            try self.logic_operand(c, inst);
        }
        let (left, right) = (c.known(x), c.known(y));
        rules! { c, inst:
            _ if bits.is_subset_of(&(&left.zero | &right.zero)) => x |[when(bits.is_all_ones(), DISJOINT)] y;
            _ if bits.is_subset_of(&(&right.zero | &right.one)) && right.one.is_subset_of(&left.one) => x & { !&right.one & bits };
            _ ^ C if !C.is_all_ones() && bits.is_subset_of(C) => { c.set_operand(inst, 1, c.int_like(x, -1)) };
            _ ^ C if !C.is_all_ones() && let Some(same) = shrink_constant(c, inst, 1, bits) => same;
            one(a & C1) ^ C2 if let both = &left.one & C2 & bits && !both.is_zero() => (a & { C1 & !&both }) ^ { C2 & !&both };
        }
        None
    }

    fn select(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let [test] = c.operands(inst);
        let compared =
            c.operands_in(test, class::icmp).filter(|(_, [x, _])| !x.is_const()).and_then(|(_, [_, y])| c.int_of(y));
        let arms = [2, 1].into_iter().find_map(|arm| self.operand(c, inst, arm, self.bits.clone()));
        // An arm that equals the compared constant may be part of a minimum or a maximum.
        arms.or_else(|| {
            [1, 2].into_iter().find_map(|arm| match (c.int_of(c.f.operand(inst, arm))?, compared) {
                (own, Some(compared)) if own == compared => None,
                (own, Some(compared))
                    if own.width() == compared.width() && own & &self.bits == compared & &self.bits =>
                {
                    Some(c.set_operand(inst, arm, c.int_like(inst, compared)))
                }
                _ => shrink_constant(c, inst, arm, &self.bits),
            })
        })
    }

    fn cast(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x], bits, ty) = (c.operands(inst), &self.bits, c.ty(inst));
        let narrow = c.width(x);
        let sign_is_demanded = bits.active_bits() > narrow;
        rules! { c, inst:
            Trunc(one(LShr(y, C))) if C.limited(narrow) < bits.width() && C.limited(narrow) <= bits.leading_zeros()
                => LShr(Trunc(y, ty), { C.trunc(bits.width()) });
            SExt(_) if let Some(same) = self.operand(c, inst, 0, bits.trunc(narrow) | when_bit(sign_is_demanded, narrow)) => same;
            SExt(_) if !sign_is_demanded || c.non_negative(x) => ZExt(x, ty);
        }
        (c.f.op(inst) != Op::Cast(SExt)).then(|| self.unflagged(c, inst, 0, bits.zext(narrow)))?
    }

    fn sum(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x, y], bits) = (c.operands(inst), &self.bits);
        let (width, is_add, ty) = (bits.width(), c.f.op(inst) == Op::Bin(Add), c.ty(inst));
        if !bits.bit(0) {
            rules! { c, inst:
                one(ZExt(a)) + one(SExt(b)) if c.is_bool(a) && c.is_bool(b) => SExt(!a & b, ty);
                ordered(SExt(a) + SExt(b)) if c.is_bool(a) && c.is_bool(b) && (c.one_use(x) || c.one_use(y)) => SExt(a | b, ty);
            }
        }
        let reach = ApInt::low_bits(width, bits.active_bits());
        // Where the right operand's lowest bits are zero, those of the left cause no carry.
        let idle = ApInt::low_bits(
            width,
            bits.trailing_zeros().min(if bits.bit(0) { 0 } else { c.known(y).zero.trailing_ones() }),
        );
        let changed = [(1, reach.clone()), (0, &reach & !idle)].into_iter().find_map(|(index, needed)| {
            shrink_constant(c, inst, index, &needed).or_else(|| self.operand(c, inst, index, needed))
        });
        if changed.is_some() {
            c.remove_flags(inst, when(!bits.is_negative(), NUW | NSW));
            return changed;
        }
        rules! { c, inst:
            _ if c.masked_zero(y, &reach) => x;
            _ if (is_add || reach.is_one()) && c.masked_zero(x, &reach) => y;
            _ + C if C.is_power_of_two() && C == bits => x ^ C;
        }
        None
    }

    fn product(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let bits = &self.bits;
        let reach = ApInt::low_bits(bits.width(), bits.active_bits());
        let changed = [0, 1].into_iter().find_map(|index| {
            shrink_constant(c, inst, index, &reach).or_else(|| self.operand(c, inst, index, reach.clone()))
        });
        if changed.is_some() {
            c.remove_flags(inst, when(!bits.is_negative(), NUW | NSW));
            return changed;
        }
        rules! { c, inst:
            x * x if bits.to_u64() == Some(3) => x & 1;
        }
        None
    }

    fn left_shift(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x, amount], bits, flags) = (c.operands(inst), &self.bits, c.flags(inst));
        let width = bits.width();
        let Some(n) = c.int_of(amount).and_then(shift_amount) else {
            return (!bits.is_negative())
                .then(|| self.unflagged(c, inst, 0, ApInt::low_bits(width, bits.active_bits())))?;
        };
        if is_half_of_rotation(c, inst) {
            return None;
        }
        rules! { c, x:
            _ if bits.trailing_zeros() >= n && flags.contains(NSW) && c.sign_bits(x) > n && c.sign_bits(x) - n >= width - bits.trailing_zeros() => x;
            LShr(K, y) if bits.trailing_zeros() >= n && c.all_ints(K, |k| k.leading_zeros() >= n) => LShr(K << amount, y);
        }
        let watched = if flags.contains(NSW) {
            n + 1
        } else if flags.contains(NUW) {
            n
        } else {
            0
        };
        self.operand(c, inst, 0, bits.lshr(n) | ApInt::high_bits(width, watched))
    }

    fn right_shift(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let ([x, amount], bits, flags) = (c.operands(inst), &self.bits, c.flags(inst));
        let (width, signed) = (bits.width(), c.f.op(inst) == Op::Bin(AShr));
        let only_sign_copies = |c: &Combiner| c.sign_bits(x) >= width - bits.trailing_zeros();
        rules! { c, inst:
            _ if signed && only_sign_copies(c) => x;
            _ if signed && bits.is_one() => LShr(x, amount);
        }
        let n = c.int_of(amount).and_then(shift_amount).filter(|_| signed || !is_half_of_rotation(c, inst))?;
        let sees_fill = bits.leading_zeros() < n;
        if !signed && !sees_fill {
            rules! { c, x:
                _ if only_sign_copies(c) => x;
                K << y if c.all_ints(K, |k| k.trailing_zeros() >= n) => LShr(K, amount) << y;
                y * C if C.trailing_zeros() >= n && n > 0 => y * { C.lshr(n) };
            }
        }
        rules! { c, inst:
            try self.unflagged(c, inst, 0, bits.shl(n) | when_bit(signed && sees_fill, width));
            _ if signed && (!sees_fill || c.non_negative(x)) => LShr[flags](x, amount);
        }
        None
    }

    fn division(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let (bits, width) = (&self.bits, self.bits.width());
        rules! { c, inst:
            UDiv(_, C) if let Some(same) = self.unflagged(c, inst, 0, ApInt::high_bits(width, width - C.trailing_zeros())) => same;
            SRem(x, C) if C.is_power_of_two() && bits.ult(C) => x;
            SRem(_, C) if C.is_power_of_two() && let Some(same) = self.operand(c, inst, 0, C.plus(-1) | ApInt::signed_min(width)) => same;
        }
        None
    }

    fn call(&self, c: &mut Combiner, inst: Inst) -> Option<Value> {
        let (bits, width) = (&self.bits, self.bits.width());
        let (high, low) = (bits.leading_zeros() & !7, bits.trailing_zeros() & !7);
        rules! { c, inst:
            Abs(x) if bits.is_one() => x;
            Ctpop(!x) if bits.is_one() && width.is_multiple_of(2) => Ctpop(x);
            Bswap(x) if high + low + 8 == width && high > low => LShr(x, { high - low });
            Bswap(x) if high + low + 8 == width => x << { low - high };
            UMax(x, C) if bits.trailing_zeros() >= C.active_bits() => x;
            UMin(x, C) if bits.trailing_zeros() >= (!C).active_bits() => x;
            Fshl(x, y, C) if let Some(simpler) = self.funnel(c, inst, C) => simpler;
        }
        None
    }

    fn funnel(&self, c: &mut Combiner, inst: Inst, amount: &ApInt) -> Option<Value> {
        let ([x, y], n) = (c.operands(inst), shift_amount(amount).filter(|&n| n > 0)?);
        let rest = amount.width() - n;
        let (high, low) = (self.bits.lshr(n), self.bits.shl(rest));
        if x != y {
            return self.unflagged(c, inst, 0, high).or_else(|| self.unflagged(c, inst, 1, low));
        }
        // A rotation stays one unless a whole half of it is known.
        let known = c.known(x);
        let index = [high, low].iter().position(|half| half.is_subset_of(&(&known.zero | &known.one)))?;
        c.drop_result_promises(inst);
        (!x.is_const()).then(|| c.set_operand(inst, index, c.int_like(x, known.one)))
    }
}

/// The sign bit if it is wanted, else no bit.
fn when_bit(wanted: bool, width: u32) -> ApInt {
    ApInt::high_bits(width, wanted.into())
}

/// Clears the bits of a constant operand that do not matter.
fn shrink_constant(c: &mut Combiner, inst: Inst, index: usize, bits: &ApInt) -> Option<Value> {
    let int = c.int_of(c.f.operand(inst, index)).filter(|int| !int.is_subset_of(bits))?;
    Some(c.set_operand(inst, index, c.int_like(inst, int & bits)))
}

/// Whether a shift is or-ed with the complementary one, which is about to become a funnel shift.
fn is_half_of_rotation(c: &Combiner, shift: Inst) -> bool {
    let halves = c.f.users(shift).next().filter(|_| c.one_use(shift)).and_then(|user| c.operands_as(user.into(), Or));
    halves.is_some_and(|[x, y]| match (c.with_int(x), c.with_int(y)) {
        (Some((a @ (Shl | LShr), _, n)), Some((b @ (Shl | LShr), _, m))) => {
            a != b && c.one_use(x) && c.one_use(y) && c.equals(&(n + m), n.width())
        }
        _ => false,
    })
}
