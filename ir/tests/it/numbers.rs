//! Integers against unbounded arithmetic, and floats against the machine's.

use num_bigint::BigInt;
use proptest::prelude::*;
use rir_ir::eval::{self, Fault};
use rir_ir::{ApInt, BinOp, Flags, Float, FloatKind};

use crate::seeded;

/// Two integers of one width, often near a boundary.
fn pairs() -> impl Strategy<Value = (ApInt, ApInt)> {
    let value = |width: u32| {
        let near_power = (0..width, -2..3i64).prop_map(move |(bit, offset)| ApInt::one_bit(width, bit).plus(offset));
        prop_oneof![near_power, any::<i128>().prop_map(move |value| ApInt::from_signed(width, value.into()))]
    };
    prop::sample::select(vec![1, 3, 8, 63, 64, 65, 128, 200]).prop_flat_map(move |width| (value(width), value(width)))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn wrap_flags_poison_exactly_the_inexact_results((a, b) in pairs()) {
        let unsigned = |value: &ApInt| BigInt::from(value.to_unsigned());
        for (flag, widen) in [(Flags::NSW, &ApInt::to_signed as &dyn Fn(&ApInt) -> BigInt), (Flags::NUW, &unsigned)] {
            let (x, y) = (widen(&a), widen(&b));
            for (op, exact) in [(BinOp::Add, &x + &y), (BinOp::Sub, &x - &y), (BinOp::Mul, &x * &y)] {
                let wrapped = ApInt::from_signed(a.width(), exact.clone());
                let expected = if widen(&wrapped) == exact { Ok(wrapped) } else { Err(Fault::Poison) };
                prop_assert_eq!(eval::int_binary(op, flag, &a, &b), expected);
            }
        }
    }

    #[test]
    fn division_shifts_and_order((a, b) in pairs(), amount in 0..210u32) {
        let (x, y, width) = (a.to_signed(), b.to_signed(), a.width());
        prop_assert_eq!(a.scmp(&b), x.cmp(&y));
        prop_assert_eq!(a.ashr(amount).to_signed(), &x >> amount);
        prop_assert_eq!(a.sext(width + 70).to_signed(), x.clone());
        prop_assert_eq!(a.reverse_bits().bit(amount % width), a.bit(width - 1 - amount % width));
        if !b.is_zero() {
            prop_assert_eq!(a.sdiv(&b), ApInt::from_signed(width, &x / &y));
            prop_assert_eq!(a.srem(&b), ApInt::from_signed(width, &x % &y));
        }
    }

    #[test]
    fn conversions_round_as_the_machine_does(int in any::<i128>(), shift in 0..128u32, double in any::<f64>()) {
        let int = int >> shift;
        let converted = Float::from_int(FloatKind::Single, &ApInt::from_signed(128, int.into()), true);
        prop_assert_eq!(converted.raw(), (int as f32).to_bits().into());
        let float = Float::from_f64(FloatKind::Double, double);
        prop_assert_eq!(float.convert(FloatKind::Single).0.raw(), (double as f32).to_bits().into());
        for value in [double, int as f64] {
            let saturated = eval::float_to_int_saturating(Float::from_f64(FloatKind::Double, value), 32, true);
            prop_assert_eq!(saturated.to_i64(), Some((value as i32).into()));
        }
    }
}
