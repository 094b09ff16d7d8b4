//! What can be told of each `alloca` from its uses, and which one of the other side stands for it.

use rir_ir::{CastOp, Flags, Function, GepStep, Inst, Intrinsic, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Tags, is_plain};
use crate::semantics::{Layout, Side};
use crate::smt::term::hash_of;

/// Among more pairs of nameless allocas than this, twins are not looked for.
const MAX_WEIGHED: usize = 1 << 22;
const MAX_CELLS: usize = 64;

pub struct Survey {
    /// Twins have the same key.
    pub key: u64,
    /// Whether it is only ever accessed: its address is not compared, stored or passed on. The source's is taken to be
    /// private unless its twin is not or it [leaks](Self::leaks), so that its address may be compared, or kept in other
    /// private locals.
    pub is_private: bool,
    /// Whether a callee, an integer or shared memory plainly gets its address.
    leaks: bool,
    /// Whether its address is stored anywhere.
    pub is_stored: bool,
    /// Whether it has lifetime markers.
    pub is_scoped: bool,
    /// The offset and the type of its loads and stores, if it is read in no other way and no two overlap in part.
    pub cells: Option<Vec<(u64, Type)>>,
    /// The instructions that may write to it directly.
    pub writers: Vec<Inst>,
    /// Whether two accesses to it, or to its twin in the target, have tags that say they do not alias.
    pub has_conflicts: bool,
    size: u64,
    name: u64,
    /// A hash of the calls that it is passed to.
    callees: u64,
}

pub struct Surveys([FxHashMap<Inst, Survey>; 2]);

/// The pointer that `value` is an offset from.
pub fn underlying(f: &Function, mut value: Value) -> Value {
    // Unreachable code can hold a cycle.
    for _ in 0..64 {
        match value {
            Value::Inst(inst) if matches!(f.op(inst), Op::Gep(_)) => value = f.operand(inst, 0),
            _ => break,
        }
    }
    value
}

fn constant_offset(layout: Layout, f: &Function, gep: Inst, source: Type) -> Option<u64> {
    let indices = &f.operands(gep)[1..];
    let step = |(step, index): (&GepStep, &Value)| match *step {
        GepStep::Field { offset, .. } => Some(layout.bytes(offset)),
        GepStep::Element { stride, .. } => {
            Some(layout.bytes(stride).wrapping_mul(layout.ctx.as_int(index.as_const()?)?.to_i64()? as u64))
        }
    };
    layout
        .ctx
        .gep_steps(source, indices)?
        .iter()
        .zip(indices)
        .try_fold(0u64, |sum, each| Some(sum.wrapping_add(step(each)?)))
}

fn survey(layout: Layout, f: &Function, (tags, side): (&Tags, Side), alloca: Inst, ty: Type) -> Survey {
    use Intrinsic::*;
    let ctx = layout.ctx;
    let (name, size) = (ctx.bytes(f.name(alloca)), layout.alloc_size(ty));
    let name = if name.is_empty() { 0 } else { hash_of(name) };
    let mut found = Survey {
        key: 0,
        is_private: true,
        leaks: false,
        is_stored: false,
        is_scoped: false,
        cells: Some(Vec::new()),
        writers: Vec::new(),
        has_conflicts: false,
        size,
        name,
        callees: 0,
    };
    let (mut seen, mut work) = (FxHashSet::default(), vec![(alloca, Some(0u64))]);
    let mut used = FxHashSet::default();
    while let Some((pointer, offset)) = work.pop() {
        for user in f.users(pointer) {
            used.insert(tags.of(side, user));
            let mut access = |ty| match (&mut found.cells, offset) {
                (Some(cells), Some(offset)) if offset < size => {
                    cells.extend((!cells.contains(&(offset, ty))).then_some((offset, ty)))
                }
                _ => found.cells = None,
            };
            match (f.op(user), f.intrinsic(ctx, user)) {
                // Alone, these flags speak of the address.
                (Op::Gep(_), _) if !f.flags(user).is_empty() && !f.flags(user).contains(Flags::INBOUNDS) => {
                    found.is_private = false
                }
                (Op::Gep(source), _) if seen.insert(user) => {
                    work.push((
                        user,
                        offset.and_then(|offset| Some(offset.wrapping_add(constant_offset(layout, f, user, source)?))),
                    ));
                }
                (Op::Gep(_) | Op::Phi | Op::Select | Op::Cast(CastOp::BitCast), _) => {
                    work.extend(seen.insert(user).then_some((user, None)))
                }
                (Op::Load(kind), _) => {
                    access(f.ty(user));
                    found.is_private &= is_plain(kind);
                }
                (Op::Store(_), _) if f.operand(user, 0) == Value::Inst(pointer) => {
                    (found.is_private, found.is_stored, found.cells) = (false, true, None);
                    found.leaks |= underlying(f, f.operand(user, 1)).as_inst().is_none();
                }
                (Op::Store(kind), _) => {
                    access(f.type_of(ctx, f.operand(user, 0)));
                    found.is_private &= is_plain(kind);
                    found.writers.push(user);
                }
                (_, Some(LifetimeStart)) => found.is_scoped = true,
                (_, Some(LifetimeEnd)) => {}
                (_, Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline))
                    if f.call_args(ctx, user)
                        .last()
                        .and_then(|volatile| volatile.as_const())
                        .is_some_and(|volatile| ctx.is_zero(volatile)) =>
                {
                    found.writers.extend((f.operand(user, 0) == Value::Inst(pointer)).then_some(user));
                    found.cells = found.cells.filter(|_| f.operand(user, 1) != Value::Inst(pointer));
                    found.callees |= 1;
                }
                _ => {
                    found.is_private = false;
                    found.leaks |= f.call_data(ctx, user).is_some() || matches!(f.op(user), Op::Cast(_) | Op::Ret);
                    found.cells = found.cells.filter(|_| f.call_data(ctx, user).is_none());
                    let position = f.operands(user).iter().position(|&operand| operand == Value::Inst(pointer));
                    found.callees |= f
                        .called_function(ctx, user)
                        .map_or(0, |callee| 2 << (hash_of((ctx.global_name(callee), position)) % 63));
                }
            }
        }
    }
    found.has_conflicts = used.iter().any(|&a| used.iter().any(|&b| tags.conflict(a, b, true)));
    if let Some(cells) = &mut found.cells {
        cells.sort_by_key(|&(offset, ty)| (offset, layout.store_size(ty), ctx.address_space(ty).is_none()));
        // A vector's lanes are poison one by one, so it is no other spelling of a number.
        cells.dedup_by_key(|&mut (offset, ty)| (offset, layout.store_size(ty), ctx.member_count(ty).map(|_| ty)));
    }
    let are_apart =
        |cells: &Vec<(u64, Type)>| cells.windows(2).all(|pair| pair[0].0 + layout.store_size(pair[0].1) <= pair[1].0);
    found.cells = found.cells.filter(|cells| cells.len() <= MAX_CELLS && are_apart(cells));
    found
}

impl Survey {
    /// How likely it is that the two are twins; 0 if they are not.
    fn likeness(&self, other: &Survey) -> u32 {
        let shared = (self.callees & other.callees).count_ones().min(4);
        match (self.size == other.size, self.is_private, other.is_private) {
            (false, false, false) => 1 + shared,
            (false, ..) | (true, true, false) => 0,
            _ => {
                6 + 4 * shared
                    + 3 * u32::from(self.callees == other.callees)
                    + 2 * u32::from(self.is_private == other.is_private)
                    + u32::from(self.is_scoped == other.is_scoped)
            }
        }
    }
}

impl Surveys {
    /// Twins are found by name, and the rest by the best alignment of the two lists.
    pub fn new(sides: [(Side, Layout, &Function); 2], tags: &Tags) -> Self {
        let [mut before, mut after] = sides.map(|(side, layout, f)| {
            let of = |inst| {
                if let Op::Alloca { ty, .. } = f.op(inst) {
                    Some((inst, survey(layout, f, (tags, side), inst, ty)))
                } else {
                    None
                }
            };
            f.all_insts().filter_map(of).collect::<Vec<_>>()
        });
        let named: FxHashMap<u64, usize> = after
            .iter()
            .enumerate()
            .filter(|(_, own)| own.1.name != 0)
            .map(|(index, own)| (own.1.name, index))
            .collect();
        let mut twins: Vec<Option<usize>> = before.iter().map(|own| named.get(&own.1.name).copied()).collect();
        let taken: FxHashSet<usize> = twins.iter().flatten().copied().collect();
        let left: Vec<usize> = (0..before.len()).filter(|&index| twins[index].is_none()).collect();
        let right: Vec<usize> = (0..after.len()).filter(|index| !taken.contains(index)).collect();
        for (x, y) in align(left.len(), right.len(), |x, y| before[left[x]].1.likeness(&after[right[y]].1)) {
            twins[left[x]] = Some(right[y]);
        }
        after.iter_mut().enumerate().for_each(|(index, (_, own))| own.key = hash_of((Side::Target, index)));
        for (index, ((_, own), twin)) in before.iter_mut().zip(twins).enumerate() {
            let twin = twin.map(|twin| &after[twin].1);
            own.key = twin.map_or(hash_of((Side::Source, index)), |twin| twin.key);
            own.has_conflicts = twin.is_some_and(|twin| twin.has_conflicts);
            own.is_private = !own.leaks && twin.is_none_or(|twin| twin.is_private);
        }
        Self([before, after].map(FxHashMap::from_iter))
    }

    pub fn of(&self, side: Side, alloca: Inst) -> &Survey {
        &self.0[side as usize][&alloca]
    }
}

/// The pairs, in order on both sides, whose scores have the greatest sum.
fn align(left: usize, right: usize, score: impl Fn(usize, usize) -> u32) -> Vec<(usize, usize)> {
    if left * right > MAX_WEIGHED {
        return Vec::new();
    }
    let mut best = vec![vec![0; right + 1]; left + 1];
    for x in (0..left).rev() {
        for y in (0..right).rev() {
            best[x][y] = (best[x + 1][y + 1] + score(x, y)).max(best[x + 1][y]).max(best[x][y + 1]);
        }
    }
    let (mut x, mut y, mut pairs) = (0, 0, Vec::new());
    while x < left && y < right {
        if score(x, y) > 0 && best[x][y] == best[x + 1][y + 1] + score(x, y) {
            pairs.push((x, y));
            (x, y) = (x + 1, y + 1);
        } else if best[x][y] == best[x + 1][y] {
            x += 1;
        } else {
            y += 1;
        }
    }
    pairs
}
