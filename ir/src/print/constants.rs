//! Constants.

use std::io::Write;

use num_bigint::BigUint;

use super::{Locals, Printer, write_quoted};
use crate::{
    ApInt, Block, Const, ConstData, ConstExpr, Flags, Float, FloatKind, Global, Op, POISON_LANE, Type, TypeData,
};

impl Printer<'_> {
    pub(super) fn constant(&mut self, constant: Const) {
        let ctx = self.ctx;
        let ty = ctx.const_type(constant);
        match ctx.const_data(constant) {
            ConstData::Int(value) if ty == Type::I1 => self.put(if value.is_one() { "true" } else { "false" }).done(),
            ConstData::Int(value) => self.signed(value),
            ConstData::Float(value) => self.float(*value),
            ConstData::Global(global) => self.global_name(*global),
            ConstData::Undef => self.put("undef").done(),
            ConstData::Poison => self.put("poison").done(),
            ConstData::Zero if ty == Type::TOKEN => self.put("none").done(),
            ConstData::Zero if ctx.address_space(ty).is_some() => self.put("null").done(),
            ConstData::Zero => self.put("zeroinitializer").done(),
            ConstData::Splat(lane) => self.splat(ty, *lane),
            ConstData::Aggregate(members) => self.aggregate(ty, members),
            ConstData::Bytes(bytes) => write_quoted(&mut self.put("c").out, bytes),
            ConstData::Expr(expr) => self.expression(ty, expr),
            ConstData::BlockAddress(function, block) => self.block_address(ty, *function, *block),
            ConstData::DsoLocalEquivalent(global) => self.put("dso_local_equivalent ").global_name(*global),
            ConstData::NoCfi(global) => self.put("no_cfi ").global_name(*global),
            ConstData::PtrAuth(parts) => {
                let count = parts.iter().rposition(|&part| !ctx.is_zero(part)).map_or(2, |last| last.max(1) + 1);
                self.put("ptrauth (").constants(&parts[..count]).put(")");
            }
            ConstData::InlineAsm(asm) => {
                self.put("asm ").word_if(asm.side_effects, "sideeffect").word_if(asm.align_stack, "alignstack");
                self.word_if(asm.intel_dialect, "inteldialect").word_if(asm.unwinds, "unwind");
                self.quoted(asm.text).put(", ").quoted(asm.constraints);
            }
            ConstData::Metadata(md) => self.metadata(*md),
        }
    }

    pub(super) fn signed(&mut self, value: &ApInt) {
        match value.to_i64() {
            Some(small) => self.put(if small < 0 { "-" } else { "" }).number(small.unsigned_abs()).done(),
            None => self.put(value.to_string()).done(),
        }
    }

    fn float(&mut self, value: Float) {
        let bits = value.raw();
        let written = match value.kind() {
            FloatKind::Half => write!(self.out, "0xH{bits:04X}"),
            FloatKind::BFloat => write!(self.out, "0xR{bits:04X}"),
            FloatKind::X87 => write!(self.out, "0xK{bits:020X}"),
            FloatKind::Quad => write!(self.out, "0xL{:032X}", bits.rotate_left(64)),
            FloatKind::PpcDoubleDouble => write!(self.out, "0xM{:032X}", bits.rotate_left(64)),
            FloatKind::Single | FloatKind::Double => {
                let bits = value.double_bits();
                // Decimal is used if six significant digits are enough to read it back.
                let decimal = format!("{:.5e}", f64::from_bits(bits));
                let reads_back = decimal.parse().map(f64::to_bits) == Ok(bits);
                match decimal.split_once('e').filter(|(digits, _)| reads_back && !is_cut_short(bits, digits)) {
                    Some((digits, exponent)) => write!(self.out, "{digits}0e{:+03}", exponent.parse().unwrap_or(0)),
                    None => write!(self.out, "0x{bits:X}"),
                }
            }
        };
        written.expect("writing to memory");
    }

    fn constants(&mut self, constants: &[Const]) -> &mut Self {
        self.separated(", ", constants.iter().copied(), Self::typed_value)
    }

    fn splat(&mut self, ty: Type, lane: Const) {
        let ctx = self.ctx;
        if ctx.is_zero(lane) {
            self.put("zeroinitializer");
        } else if ctx.as_int(lane).is_some() || ctx.as_float(lane).is_some() {
            self.put("splat (").constants(&[lane]).put(")");
        } else if let Some(count) = ctx.fixed_lanes(ty) {
            self.put("<").separated(", ", (0..count).map(|_| lane), Self::typed_value).put(">");
        } else {
            let poison = ctx.poison(ty);
            self.put("shufflevector (").ty(ty);
            self.put(" insertelement (").constants(&[poison, lane, ctx.zero(Type::I64)]).put("), ");
            self.constants(&[poison]).shuffle_mask(ty, &[0]);
            self.put(")");
        }
    }

    fn aggregate(&mut self, ty: Type, members: &[Const]) {
        match self.ctx.type_data(ty) {
            TypeData::Struct(data) => self.braces(data.packed, members, Self::typed_value),
            TypeData::Array { .. } => self.put("[").constants(members).put("]"),
            _ => self.put("<").constants(members).put(">"),
        };
    }

    /// Each flag after a space.
    pub(super) fn flags(&mut self, mut flags: Flags) -> &mut Self {
        for (word, own) in Flags::WORDS {
            if flags.is_empty() {
                break;
            } else if flags.contains(own) {
                self.put(" ").put(word);
                flags -= own;
            }
        }
        self
    }

    fn expression(&mut self, ty: Type, expr: &ConstExpr) {
        self.put(expr.op.name()).flags(expr.flags);
        if let Some((start, end)) = expr.in_range.as_deref() {
            self.put(format!(" inrange({start}, {end})"));
        }
        self.put(" (");
        if let Op::Gep(source) = expr.op {
            self.ty(source);
            self.put(", ");
        }
        self.constants(&expr.operands);
        match expr.op {
            Op::Cast(_) => self.put(" to ").ty(ty),
            Op::ShuffleVector(mask) => self.shuffle_mask(ty, self.ctx.indices(mask)),
            _ => {}
        }
        self.put(")");
    }

    /// With the comma before it; `ty` is the type of the result.
    pub(super) fn shuffle_mask(&mut self, ty: Type, mask: &[u32]) {
        let mask_type = self.ctx.with_scalar(ty, Type::I32);
        self.put(", ").ty(mask_type);
        if mask.iter().all(|&index| index == 0) {
            self.put(" zeroinitializer");
        } else if mask.iter().all(|&index| index == POISON_LANE) {
            self.put(" poison");
        } else {
            let lane = |printer: &mut Self, &index: &u32| match index {
                POISON_LANE => printer.put("i32 poison").done(),
                _ => printer.put("i32 ").number(index).done(),
            };
            self.put(" <").separated(", ", mask, lane).put(">");
        }
    }

    fn block_address(&mut self, ty: Type, function: Global, block: Block) {
        let bodies = self.bodies;
        let own = self.locals.as_ref().filter(|locals| locals.f.global == function);
        let find = || bodies.iter().find(|f| f.global == function).map(Locals::new);
        let mut label = Vec::new();
        match own.or_else(|| self.foreign.entry(function).or_insert_with(find).as_ref()) {
            // The address of a block that a pass has deleted is still not null.
            Some(locals) if !locals.f.is_block_placed(block) => {
                self.put("inttoptr (i32 1 to ").ty(ty);
                return self.put(")").done();
            }
            Some(locals) => locals.write(self.ctx, block.into(), &mut label),
            None => label.extend(block.to_string().as_bytes()),
        }
        self.put("blockaddress(").global_name(function);
        self.put(", %").put(label).put(")");
    }
}

/// LLVM cuts the exact decimal digits of a double down to about 20 bits before it rounds them.
/// Where that leaves only six, as for 0.7, nothing rounds them up to `rounded`, and it prints hex.
fn is_cut_short(bits: u64, rounded: &str) -> bool {
    let (fraction, biased) = (bits & ((1 << 52) - 1), (bits >> 52 & 0x7ff) as i32);
    let significand = if biased == 0 { fraction } else { fraction | 1 << 52 };
    if significand == 0 {
        return false;
    }
    let exponent = biased.max(1) - 1075 + significand.trailing_zeros() as i32;
    let odd = BigUint::from(significand >> significand.trailing_zeros());
    let exact = if exponent < 0 { odd * BigUint::from(5u8).pow(exponent.unsigned_abs()) } else { odd << exponent };
    let dropped = exact.bits().saturating_sub(20) * 59 / 196;
    let kept = (exact / BigUint::from(10u8).pow(dropped as u32)).to_string();
    kept.len() <= 6 && !rounded.replace(['-', '.'], "").starts_with(&kept)
}
