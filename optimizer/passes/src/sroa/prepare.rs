//! Rewrites that let an alloca be cut more finely: accesses of aggregates become accesses of their members, offsets
//! move into the arms of phis and selects, and an integer that is only copied is copied piece by piece.

use indexmap::IndexMap;
use rir_analysis::effects::accessed_type;
use rir_ir::{Access, CastOp, Context, Flags, Function, Inst, MdKind, Op, Position, Type, Value};
use rir_transform::bits::stored_bytes;
use rir_transform::builder::Builder;
use rir_transform::dead::{erase_if_dead, replace_and_erase};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::form::bytes_type;
use super::parts::{inherit_tags, offset_pointer};
use super::slices::Slices;
use super::{Work, alloca_under};

/// An aggregate with more members than this, at all levels, is accessed whole.
const MAX_MEMBERS: usize = 4096;
/// How many phis and selects the search for accesses passes, which keeps a web that many allocas share cheap.
const MAX_CHOICES: usize = 256;

pub fn split_aggregate_accesses(ctx: &Context, f: &mut Function, alloca: Inst) {
    let (mut seen, mut pending, mut choices) = (FxHashSet::default(), vec![alloca], 0);
    while let Some(inst) = pending.pop().filter(|_| choices <= MAX_CHOICES) {
        let pointer = match f.op(inst) {
            Op::Load(access) | Op::Store(access) => {
                split_access(ctx, f, inst, access);
                continue;
            }
            Op::Gep(_) => push_into_choice(ctx, f, inst).unwrap_or(inst),
            Op::Alloca { .. } | Op::Phi | Op::Select | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => inst,
            _ => continue,
        };
        choices += usize::from(matches!(f.op(pointer), Op::Phi | Op::Select));
        pending.extend(f.users(pointer).filter(|&user| seen.insert(user)));
    }
}

/// The path to each member that is no aggregate, with its type and offset.
fn leaves(ctx: &Context, ty: Type) -> Option<Vec<(Vec<u32>, Type, u64)>> {
    let (mut found, mut pending, mut left) = (Vec::new(), vec![(Vec::new(), ty, 0)], MAX_MEMBERS);
    while let Some((path, ty, offset)) = pending.pop() {
        if !ctx.is_aggregate(ty) {
            found.push((path, ty, offset));
            continue;
        }
        let (count, layout) = (ctx.member_count(ty)?, ctx.struct_layout(ty));
        left = left.checked_sub(count as usize)?;
        for index in (0..count).rev() {
            let member = ctx.member_type(ty, index)?;
            let stride = ctx.alloc_size(member)?.fixed()?;
            let start = layout.as_ref().map_or(index * stride, |layout| layout.offsets[index as usize]);
            pending.push(([&path[..], &[index as u32]].concat(), member, offset + start));
        }
    }
    Some(found)
}

fn split_access(ctx: &Context, f: &mut Function, inst: Inst, access: Access) -> Option<()> {
    let whole = accessed_type(ctx, f, inst).filter(|&ty| ctx.is_aggregate(ty) && access.is_simple())?;
    let (pointer, is_load) = (*f.operands(inst).last()?, f.ty(inst) == whole);
    let mut value = if is_load { ctx.poison(whole).into() } else { f.operand(inst, 0) };
    let mut b = Builder::before(ctx, f, inst);
    for (path, ty, offset) in leaves(ctx, whole)? {
        let member = (!is_load).then(|| b.extract_value(value, &path));
        let indices: Vec<Value> =
            [0].iter().chain(&path).map(|&at| ctx.small_int(Type::I32, at.into()).into()).collect();
        let address = b.flags(Flags::INBOUNDS | Flags::NUSW).gep(whole, pointer, &indices);
        let part = match member {
            Some(member) => b.store(member, address, access.align.at_offset(offset)),
            None => b.load(ty, address, access.align.at_offset(offset)),
        };
        inherit_tags(ctx, b.f, inst, part, offset);
        if is_load {
            value = b.insert_value(value, part, &path);
        }
    }
    if is_load {
        replace_and_erase(ctx, f, inst, value)
    } else {
        f.erase(ctx, inst)
    }
    Some(())
}

/// Makes a `getelementptr` of a phi or a select, with all else constant, a phi or a select of `getelementptr`s.
fn push_into_choice(ctx: &Context, f: &mut Function, gep: Inst) -> Option<Inst> {
    let is_number = |value: Value| value.as_const().and_then(|it| ctx.as_int(it)).is_some();
    let mut varying = (1..f.operands(gep).len()).filter(|&index| !is_number(f.operand(gep, index)));
    let position = varying.next().unwrap_or(0);
    let choice =
        f.operand(gep, position).as_inst().filter(|_| varying.next().is_none() && !ctx.is_vector(f.ty(gep)))?;
    let (test, ty) = (*f.operands(choice).first()?, f.ty(choice));
    let arms: SmallVec<[Value; 2]> = match f.op(choice) {
        Op::Select => f.operands(choice)[1..].into(),
        Op::Cast(CastOp::ZExt) if f.type_of(ctx, test) == Type::I1 => {
            [1, 0].map(|it| ctx.small_int(ty, it).into()).into()
        }
        Op::Phi => f.operands(choice).into(),
        _ => return None,
    };
    let is_phi = f.op(choice) == Op::Phi;
    let is_everywhere = |value: Value| {
        value.as_inst().is_none_or(|inst| matches!(f.op(inst), Op::Alloca { .. }) && f.block_of(inst) == f.entry())
    };
    let fits = match position {
        0 => !is_phi || arms.iter().all(|&arm| is_everywhere(arm)),
        _ => arms.iter().all(|&arm| is_number(arm)) && (!is_phi || is_everywhere(f.operand(gep, 0))),
    };
    let (op, flags, ty, mut operands) = (f.op(gep), f.flags(gep), f.ty(gep), f.operands(gep).to_vec());
    let place = if is_phi { f.terminator(f.entry()) } else { gep };
    let mut b = Builder::before(ctx, f, fits.then_some(place)?);
    let mut made = FxHashMap::default();
    let blocks = b.f.phi_blocks(choice).to_vec();
    let addresses = arms.iter().enumerate().map(|(index, &arm)| {
        operands[position] = arm;
        *made.entry((blocks.get(index), arm)).or_insert_with(|| b.flags(flags).operation(op, ty, &operands))
    });
    let addresses: Vec<Value> = addresses.collect();
    let new = match is_phi {
        true => Builder::before(ctx, f, choice).phi(ty, addresses.into_iter().zip(blocks)),
        false => b.insert(Op::Select, ty, &[test, addresses[0], addresses[1]]),
    };
    f.copy_metadata(choice, new, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
    replace_and_erase(ctx, f, gep, new);
    Some(new)
}

/// Cuts the loads that are only stored, and the stores of loads, where partitions end. Returns the new accesses.
pub fn split_copies(ctx: &Context, f: &mut Function, slices: &Slices, work: &mut Work) -> FxHashSet<Inst> {
    let load_of = |f: &Function, inst: Inst| match f.op(inst) {
        Op::Store(_) => f.operand(inst, 0).as_inst().filter(|&it| matches!(f.op(it), Op::Load(how) if how.is_simple())),
        op => matches!(op, Op::Load(_)).then_some(inst),
    };
    let is_only_stored = |load: Inst| f.users(load).all(|user| matches!(f.op(user), Op::Store(how) if how.is_simple()));
    let (mut cuts, mut whole) = (IndexMap::<Inst, Vec<u64>, FxBuildHasher>::default(), FxHashSet::default());
    for partition in slices.partitions() {
        for slice in partition.slices() {
            let Some(load) = load_of(f, slice.user) else { continue };
            if slice.end > partition.end && (load != slice.user || is_only_stored(load)) {
                cuts.entry(slice.user).or_default().push(partition.end - slice.begin);
            } else if !cuts.contains_key(&slice.user) {
                whole.insert(load);
            }
        }
    }
    let copies: Vec<(Inst, Inst)> = cuts.keys().filter_map(|&inst| Some((inst, load_of(f, inst)?))).collect();
    whole
        .extend(copies.iter().filter(|(inst, load)| cuts.get(load).is_some_and(|it| *it != cuts[inst])).map(|it| it.1));
    let mut made = FxHashSet::default();
    for (inst, load) in copies.into_iter().filter(|(_, load)| !whole.contains(load)) {
        if inst != load && cuts.contains_key(&load) {
            continue;
        }
        let bounds = [&[0], &cuts[&inst][..], &[stored_bytes(ctx, f.ty(load))]].concat();
        let mut piece_of = |f: &mut Function, old: Inst, bounds: &[u64], value: Option<Value>| {
            let (pointer, access) =
                (f.operand(old, usize::from(value.is_some())), f.op(old).access().unwrap_or_default());
            work.allocas.extend(alloca_under(ctx, f, pointer));
            let mut b = Builder::new(ctx, f, Position::Before(old)).located_as(old);
            let (address, align) = (offset_pointer(&mut b, pointer, bounds[0]), access.align.at_offset(bounds[0]));
            let piece = match value {
                Some(value) => b.store(value, address, align),
                None => b.load(bytes_type(ctx, bounds[1] - bounds[0]), address, align),
            };
            inherit_tags(ctx, f, old, piece, bounds[0]);
            made.insert(piece);
            Value::Inst(piece)
        };
        let pieces: Vec<Value> = bounds.windows(2).map(|bounds| piece_of(f, load, bounds, None)).collect();
        for store in if inst == load { f.users(load).collect() } else { vec![inst] } {
            for (bounds, &piece) in bounds.windows(2).zip(&pieces) {
                piece_of(f, store, bounds, Some(piece));
            }
            f.erase(ctx, store);
        }
        erase_if_dead(ctx, f, load);
    }
    made
}
