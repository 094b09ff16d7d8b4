//! Editing a function keeps its order, its use lists and its names right.

use proptest::prelude::*;
use rir_ir::{Inst, Op, Position, Type, Value};

use crate::{read, seeded};

#[test]
fn a_taken_name_gets_the_functions_next_number() {
    let mut module = read("define void @f(i8 %x, i8 %y, i8, i8) {\nret void\n}").unwrap();
    let (ctx, f) = (&module.ctx, &mut module.functions[0]);
    f.set_name(ctx, Value::Arg(2), "x");
    f.set_name(ctx, Value::Arg(3), "y");
    let names: Vec<_> = f.args().map(|arg| ctx.text(f.name(arg))).collect();
    assert_eq!(names, ["x", "y", "x1", "y2"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn order_and_uses_follow_random_edits(edits in prop::collection::vec(any::<(u8, usize, usize)>(), 1..150)) {
        let mut module = read("define void @f(i8 %x) {\nret void\n}").unwrap();
        let (ctx, f) = (&module.ctx, &mut module.functions[0]);
        let mut order: Vec<Inst> = f.all_insts().collect();
        for (kind, first, second) in edits {
            // Most insertions go to the front, which uses up the gaps between ranks.
            let at = if kind % 8 < 3 { 0 } else { first % order.len() };
            let other = order[second % order.len()].into();
            match kind % 8 {
                0..5 => order.insert(at, f.insert(Position::Before(order[at]), Op::Phi, Type::I8, &[other, Value::Arg(0)])),
                5 => f.push_operand(order[at], other),
                6 => f.replace_all_uses(order[at], other),
                _ if order.len() > 1 => {
                    f.replace_all_uses(order[at], Value::Arg(0));
                    f.erase(ctx, order.remove(at));
                }
                _ => {}
            }
        }
        prop_assert_eq!(&f.all_insts().collect::<Vec<_>>(), &order);
        prop_assert!(order.windows(2).all(|pair| f.comes_before(pair[0], pair[1])));
        for value in order.iter().map(|&inst| Value::Inst(inst)).chain(f.args()) {
            let slots = order.iter().flat_map(|&user| f.operands(user)).filter(|&&operand| operand == value);
            prop_assert_eq!(f.uses(value).count(), slots.count());
            prop_assert!(f.uses(value).all(|slot| f.operand(f.user(slot), f.operand_index(slot)) == value));
        }
    }
}
