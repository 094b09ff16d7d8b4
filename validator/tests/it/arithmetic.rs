//! Every integer operation and flag, held against the IR crate's own arithmetic.

use rir_ir::eval::{self, Fault};
use rir_ir::{ApInt, BinOp, Flags, Op};

use crate::{one_way, proved};

const WIDTH: u32 = 3;

fn all_pairs() -> impl Iterator<Item = [ApInt; 2]> {
    (0..1 << (2 * WIDTH)).map(|both| [both, both >> WIDTH].map(|value| ApInt::new(WIDTH, value)))
}

/// A function that looks the result up, with a case for each pair of operands.
fn table(result: impl Fn(&ApInt, &ApInt) -> Result<ApInt, Fault>) -> String {
    let (mut cases, mut blocks) = (String::new(), String::new());
    for (index, [a, b]) in all_pairs().enumerate() {
        cases += &format!("i6 {}, label %c{index} ", b.concat(&a));
        blocks += &match result(&a, &b) {
            Ok(value) => format!("c{index}: ret i3 {value};"),
            Err(Fault::Poison) => format!("c{index}: ret i3 poison;"),
            Err(_) => format!("c{index}: unreachable;"),
        };
    }
    format!(
        "%x = zext i3 %a to i6; %y = zext i3 %b to i6; %s = shl i6 %y, 3; %k = or i6 %s, %x; switch i6 %k, label %c0 [{cases}]; {blocks}"
    )
}

const HEADER: &str = "define i3 @f(i3 noundef %a, i3 noundef %b)";

#[test]
fn binary_operations_match_on_all_operands() {
    for &op in BinOp::ALL.iter().filter(|op| !op.is_float()) {
        let words = Flags::WORDS.into_iter().filter(|&(_, flag)| Op::Bin(op).allowed_flags().contains(flag));
        for (word, flag) in words.chain([("", Flags::empty())]) {
            let (computed, looked_up) = (
                format!("%r = {} {word} i3 %a, %b; ret i3 %r", op.name()),
                table(|a, b| eval::int_binary(op, flag, a, b)),
            );
            proved(HEADER, &computed, &looked_up);
            proved(HEADER, &looked_up, &computed);
        }
    }
}

#[test]
fn intrinsics_match_on_all_operands() {
    use rir_ir::Intrinsic::*;
    for intrinsic in [SMax, SMin, UMax, UMin, SAddSat, UAddSat, SSubSat, USubSat, SShlSat, UShlSat] {
        let computed = format!("%r = call i3 @llvm.{}.i3(i3 %a, i3 %b); ret i3 %r", intrinsic.name());
        let looked_up = table(|a, b| eval::int_intrinsic(intrinsic, &[a, b], WIDTH).unwrap());
        proved(HEADER, &computed, &looked_up);
        proved(HEADER, &looked_up, &computed);
    }
}

#[test]
fn a_table_with_one_more_poison_is_told_apart() {
    let holed = table(|a, b| if a.is_all_ones() && b.is_one() { Err(Fault::Poison) } else { Ok(a + b) });
    one_way("poison", HEADER, &holed, "%r = add i3 %a, %b; ret i3 %r");
}
