//! Editing a function keeps its order, its use lists and its names right.

use proptest::prelude::*;
use rir_ir::{Flags, Function, Inst, Intrinsic, MdKind, Op, Position, Type, Value};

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

#[test]
fn each_kind_of_edit_raises_the_revision() {
    let text = "define i8 @f(i8 %x) {\na:\nbr label %b\nb:\n%p = phi i8 [%x, %a]\n%s = add i8 %p, 1\nret i8 %s\n}";
    let mut module = read(text).unwrap();
    let (ctx, f) = (&module.ctx, &mut module.functions[0]);
    let [_, phi, sum, _] = f.all_insts().collect::<Vec<_>>()[..] else { panic!("four instructions") };
    let edits: [&dyn Fn(&mut Function); 6] = [
        &|f| f.set_flags(sum, Flags::NSW),
        &|f| f.set_operand(sum, 1, ctx.small_int(Type::I8, 2)),
        &|f| f.set_metadata(sum, MdKind::ANNOTATION, Some(ctx.md_tuple([]))),
        &|f| f.set_incoming_block(phi, 0, f.block_of(phi)),
        &|f| f.place(sum, Position::Start(f.entry())),
        &|f| f.place_block(f.entry(), None),
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let before = f.revision();
        edit(f);
        assert!(f.revision() > before, "edit {index}");
    }
}

#[test]
fn assumptions_are_noticed_when_read_and_when_declared_later() {
    assert!(read("declare void @llvm.assume(i1)").unwrap().ctx.has_assumptions());
    let module = read("declare void @f()").unwrap();
    assert!(!module.ctx.has_assumptions());
    module.ctx.declare_intrinsic(Intrinsic::Assume, Type::VOID, &[Type::I1]);
    assert!(module.ctx.has_assumptions());
}

proptest! {
    #![proptest_config(seeded())]

    /// Long phis have a table of their blocks, which must agree with a search of the list.
    #[test]
    fn a_phi_finds_its_blocks_after_random_edits(edits in prop::collection::vec(any::<(u8, usize, usize)>(), 200..600)) {
        let mut module = read("define void @f(i8 %x) {\nret void\n}").unwrap();
        let (ctx, f) = (&module.ctx, &mut module.functions[0]);
        let blocks: Vec<_> = (0..30).map(|_| f.insert_block(ctx, "", None)).collect();
        let phi = f.insert(Position::Start(f.entry()), Op::Phi, Type::I8, &[]);
        let mut expected = Vec::new();
        for (kind, first, second) in edits {
            let (index, block) = (first % expected.len().max(1), blocks[second % blocks.len()]);
            match kind {
                0..40 if !expected.is_empty() => {
                    f.swap_remove_incoming(phi, index);
                    expected.swap_remove(index);
                }
                40..60 if !expected.is_empty() => {
                    f.set_incoming_block(phi, index, block);
                    expected[index] = block;
                }
                60..70 => {
                    let old = blocks[first % blocks.len()];
                    f.replace_incoming_block(f.entry(), old, block);
                    expected.iter_mut().filter(|from| **from == old).for_each(|from| *from = block);
                }
                70..73 => {
                    f.retain_incoming(phi, |_, _, from| from != block);
                    expected.retain(|&from| from != block);
                }
                _ => {
                    f.add_incoming(phi, Value::Arg(0), block);
                    expected.push(block);
                }
            }
            let places: Vec<_> = (0..expected.len()).filter(|&at| expected[at] == block).collect();
            prop_assert_eq!(f.phi_blocks(phi), &expected);
            prop_assert_eq!(f.incoming_index(phi, block), places.first().copied());
            prop_assert_eq!(f.incoming_indices(phi, block).collect::<Vec<_>>(), places);
        }
    }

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
