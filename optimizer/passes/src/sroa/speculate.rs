//! Turns an access through a phi or a select of pointers into an access of each pointer.

use rir_analysis::effects::{always_continues, has_side_effects, is_safe_to_load, may_write};
use rir_ir::{Align, Context, Function, Inst, MdKind, Op, Position, Value};
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::facts::drop_undefined_behaviour;
use rir_transform::split::{insert_if_then, suffixed};
use rir_transform::terminators::swap_targets;
use rustc_hash::FxHashMap;

const TAGS: [MdKind; 3] = [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS];

/// Whether [`unfold`] can deal with all the users of a phi or a select.
pub fn can_unfold(ctx: &Context, f: &Function, choice: Inst, may_branch: bool) -> bool {
    if f.op(choice) == Op::Phi {
        return can_load_on_edges(ctx, f, choice);
    }
    f.users(choice).all(|user| match f.op(user) {
        Op::Load(access) | Op::Store(access) => {
            !access.volatile && (may_branch || loadable_arms(ctx, f, choice, user) == [true; 2])
        }
        _ => false,
    })
}

pub fn unfold(ctx: &Context, f: &mut Function, choice: Inst) {
    let users: Vec<Inst> = f.users(choice).collect();
    if f.op(choice) == Op::Phi {
        load_on_edges(ctx, f, choice, &users);
    } else {
        let arms: Vec<_> = users.iter().map(|&user| loadable_arms(ctx, f, choice, user)).collect();
        for (user, arms) in users.into_iter().zip(arms) {
            if arms == [true; 2] { load_both(ctx, f, choice, user) } else { branch(ctx, f, choice, user, arms) }
        }
    }
    f.erase(ctx, choice);
}

fn simple_alignment(f: &Function, load: Inst) -> Option<Align> {
    if let Op::Load(access) = f.op(load) { access.is_simple().then_some(access.align) } else { None }
}

fn can_load_on_edges(ctx: &Context, f: &Function, phi: Inst) -> bool {
    const MAX_DISTANCE: usize = 1024;
    let Some(first) = f.users(phi).next() else { return false };
    let is_quiet = |&inst: &Inst| !may_write(ctx, f, inst) && always_continues(ctx, f, inst);
    let early = f.insts(f.block_of(phi)).take(MAX_DISTANCE).take_while(is_quiet);
    let loads = early.filter(|&inst| f.operands(inst) == [phi.into()] && f.ty(inst) == f.ty(first));
    let aligns: Vec<Align> = loads.filter_map(|load| simple_alignment(f, load)).collect();
    let Some(&align) = aligns.iter().max().filter(|_| aligns.len() == f.users(phi).count()) else { return false };
    f.incoming(phi).all(|(pointer, from)| {
        let end = f.terminator(from);
        pointer != end.into()
            && !has_side_effects(ctx, f, end)
            && (f.single_successor(from).is_some() || is_safe_to_load(ctx, f, pointer, f.ty(first), align, end))
    })
}

fn load_on_edges(ctx: &Context, f: &mut Function, phi: Inst, loads: &[Inst]) {
    let (model, ty) = (loads[0], f.ty(loads[0]));
    let align = simple_alignment(f, model).unwrap_or_default();
    let mut made = FxHashMap::default();
    let merged = Builder::before(ctx, f, phi).name_after(phi, ".sroa.speculated").phi(ty, []);
    for (pointer, from) in f.incoming(phi).collect::<Vec<_>>() {
        let load = *made.entry(from).or_insert_with(|| {
            let load = Builder::before(ctx, f, f.terminator(from)).load(ty, pointer, align);
            f.copy_metadata(model, load, &TAGS);
            load
        });
        f.add_incoming(merged, load, from);
    }
    loads.iter().for_each(|&load| replace_and_erase(ctx, f, load, merged));
}

/// For each arm of a select, whether `user` is a load that may read it whichever is chosen.
fn loadable_arms(ctx: &Context, f: &Function, select: Inst, user: Inst) -> [bool; 2] {
    let align = simple_alignment(f, user);
    [1, 2]
        .map(|arm| align.is_some_and(|align| is_safe_to_load(ctx, f, f.operand(select, arm), f.ty(user), align, user)))
}

fn load_both(ctx: &Context, f: &mut Function, select: Inst, load: Inst) {
    let (ty, align) = (f.ty(load), simple_alignment(f, load).unwrap_or_default());
    let [test, if_true, if_false] = [0, 1, 2].map(|index| f.operand(select, index));
    let mut b = Builder::before(ctx, f, load);
    let loads = [if_true, if_false].map(|pointer| b.load(ty, pointer, align));
    let chosen =
        b.name_after(load, ".sroa.speculated").insert(Op::Select, ty, &[test, loads[0].into(), loads[1].into()]);
    loads.into_iter().for_each(|new| f.copy_metadata(load, new, &TAGS));
    f.copy_metadata(select, chosen, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
    replace_and_erase(ctx, f, load, chosen);
}

/// Gives each arm that is not `loadable` a block of its own.
fn branch(ctx: &Context, f: &mut Function, select: Inst, access: Inst, loadable: [bool; 2]) {
    let head = f.block_of(access);
    let (guarded, tail) = insert_if_then(ctx, f, f.operand(select, 0), access);
    let (fork, mut homes) = (f.terminator(head), [guarded, head]);
    if loadable[0] {
        swap_targets(ctx, f, fork);
        homes.reverse();
    } else if !loadable[1] {
        homes[1] = f.insert_block(ctx, "", Some(tail));
        Builder::at_end(ctx, f, homes[1]).located_as(access).br(tail);
        f.set_operand(fork, 2, homes[1]);
    }
    f.copy_metadata(select, fork, &[MdKind::PROF]);
    f.name_after(ctx, tail, head, ".cont");
    let mut incoming = Vec::new();
    for (arm, (home, suffix)) in homes.into_iter().zip([".then", ".else"]).enumerate() {
        let copy = f.clone_inst(access);
        f.replace_operand(copy, select, f.operand(select, arm + 1));
        f.place(copy, Position::Before(f.terminator(home)));
        if home == head {
            drop_undefined_behaviour(ctx, f, copy)
        } else {
            f.set_name(ctx, home, suffixed(ctx, f, head, suffix))
        }
        incoming.push((Value::Inst(copy), home));
    }
    if let (Op::Load(_), ty) = (f.op(access), f.ty(access)) {
        let phi = Builder::new(ctx, f, Position::Before(access)).phi(ty, incoming);
        f.take_name(phi, access);
        f.replace_all_uses(access, phi);
    }
    f.erase(ctx, access);
}
