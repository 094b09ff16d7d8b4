//! What `!tbaa` and alias scopes say about an access.
//!
//! A read passes over the stores that its tag says it cannot alias. That is right for the source, which would otherwise
//! be undefined. It is right for the target if each of its tags is as good as one that the source has on the same bytes.
//! So each tag on each place has an input that says "this tag is wrong", and the source answers for the target's.

use indexmap::IndexSet;
use rir_ir::{Context, Function, Inst, Intrinsic, Md, MdKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Place;
use crate::semantics::metadata::{declared_scopes, outline};
use crate::semantics::{Approximation, Machine, Schedule, Side};
use crate::smt::term::{FALSE, Term};

const MAX_PATH: usize = 64;

/// The two parts of a tag, each one more than its index, or 0 for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TagId {
    typed: u32,
    scoped: u32,
}

impl TagId {
    pub const NONE: Self = Self { typed: 0, scoped: 0 };

    fn parts(self) -> impl Iterator<Item = Self> {
        [Self { scoped: 0, ..self }, Self { typed: 0, ..self }].into_iter().filter(|&part| part != Self::NONE)
    }
}

/// A `!tbaa` tag, in a form that does not depend on the module.
#[derive(PartialEq, Eq, Hash)]
struct Typed {
    /// The base type and offset, then each that encloses less, down to the root. Empty if the tag is not understood.
    path: Vec<(u64, u64)>,
    access: u64,
    is_constant: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Scoped {
    inside: Vec<u32>,
    outside: Vec<u32>,
}

#[derive(Default)]
struct Scope {
    domain: u32,
    /// Whether it is declared twice or in a loop, so that accesses after different declarations may alias.
    is_renewed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TaggedAccess {
    part: TagId,
    len: Term,
    writes: bool,
}

#[derive(Default)]
pub struct Tags {
    typed: IndexSet<Typed, FxBuildHasher>,
    scoped: IndexSet<Scoped, FxBuildHasher>,
    scopes: Vec<Scope>,
    /// Scopes and domains are matched by their shape, and those of one shape by their order.
    numbers: IndexSet<(u64, u32), FxBuildHasher>,
    sides: [SideTags; 2],
}

#[derive(Default)]
struct SideTags {
    of_inst: FxHashMap<Inst, TagId>,
    typed: FxHashMap<Md, u32>,
    numbers: FxHashMap<Md, u32>,
    ranks: FxHashMap<u64, u32>,
}

fn read_typed(ctx: &Context, tag: Md) -> Option<Typed> {
    let node = |md, index: usize| ctx.md_items(md).get(index).copied().flatten();
    let (mut ty, access, mut offset) = (node(tag, 0)?, node(tag, 1)?, ctx.md_int_at(tag, 2)?.to_u64()?);
    let mut path = Vec::new();
    loop {
        // In the newer format a type starts with its parent. A root with no name is told from others by identity alone.
        ctx.md_as_bytes(node(ty, 0)?).filter(|_| path.len() < MAX_PATH && !ctx.md_data(ty).is_distinct())?;
        path.push((outline(ctx, ty), offset));
        let start = |field: usize| ctx.md_int_at(ty, field + 1).map_or(0, |start| start.low_u64());
        let Some(field) = (1..ctx.md_items(ty).len()).step_by(2).take_while(|&field| start(field) <= offset).last()
        else {
            break;
        };
        (ty, offset) = (node(ty, field)?, offset - start(field));
    }
    Some(Typed {
        path,
        access: outline(ctx, access),
        is_constant: ctx.md_int_at(tag, 3).is_some_and(|flag| !flag.is_zero()),
    })
}

impl Typed {
    fn may_enclose(&self, other: &Typed) -> bool {
        let (base, start) = other.path[0];
        self.path
            .iter()
            .any(|&(ty, offset)| ty == base && (offset == start || ty == self.access || base == other.access))
    }
}

impl Tags {
    pub fn add(&mut self, side: Side, ctx: &Context, f: &Function, schedule: &Schedule) {
        let listed = |inst, kind| {
            f.metadata(inst).get(kind).into_iter().flat_map(|list| ctx.md_items(list).iter().flatten().copied())
        };
        // A scope that no access is in, or that none is kept out of, says nothing. Passes leave many such behind.
        let [members, excluded] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS]
            .map(|kind| f.all_insts().flat_map(|inst| listed(inst, kind)).collect::<FxHashSet<Md>>());
        let domain = |scope| ctx.md_items(scope).get(1).copied().flatten();
        let mut declared = FxHashSet::default();
        for inst in f.all_insts() {
            if f.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl) {
                for scope in
                    declared_scopes(ctx, f, inst).filter(|scope| members.contains(scope) && excluded.contains(scope))
                {
                    let number = self.scope(side, ctx, scope);
                    self.scopes[number as usize].is_renewed |=
                        !declared.insert(scope) || schedule.around(f.block_of(inst)).next().is_some();
                }
            }
            let attached = f.metadata(inst);
            if attached.is_empty() {
                continue;
            }
            let typed = attached.get(MdKind::TBAA).map_or(0, |tag| self.typed(side, ctx, tag));
            for tag in attached
                .get(MdKind::TBAA_STRUCT)
                .into_iter()
                .flat_map(|fields| ctx.md_items(fields).iter().skip(2).step_by(3).flatten())
            {
                self.typed(side, ctx, *tag);
            }
            let [inside, outside] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS].map(|kind| {
                let says_something = |&scope: &Md| match kind {
                    MdKind::NOALIAS => members.contains(&scope),
                    _ => listed(inst, kind).all(|other| domain(other) != domain(scope) || excluded.contains(&other)),
                };
                let mut numbers: Vec<u32> =
                    listed(inst, kind).filter(says_something).map(|scope| self.scope(side, ctx, scope)).collect();
                numbers.sort_unstable();
                numbers
            });
            let scoped = if inside.is_empty() && outside.is_empty() {
                0
            } else {
                self.scoped.insert_full(Scoped { inside, outside }).0 as u32 + 1
            };
            self.sides[side as usize].of_inst.insert(inst, TagId { typed, scoped });
        }
    }

    fn typed(&mut self, side: Side, ctx: &Context, tag: Md) -> u32 {
        *self.sides[side as usize].typed.entry(tag).or_insert_with(|| {
            let typed = read_typed(ctx, tag).unwrap_or_else(|| Typed {
                path: Vec::new(),
                access: outline(ctx, tag),
                is_constant: false,
            });
            self.typed.insert_full(typed).0 as u32 + 1
        })
    }

    fn number(&mut self, side: Side, ctx: &Context, node: Md, domain: u32) -> u32 {
        let own = &mut self.sides[side as usize];
        *own.numbers.entry(node).or_insert_with(|| {
            let shape = crate::smt::term::hash_of((outline(ctx, node), domain));
            let rank = own.ranks.entry(shape).and_modify(|rank| *rank += 1).or_default();
            let (number, is_new) = self.numbers.insert_full((shape, *rank));
            self.scopes.extend(is_new.then_some(Scope { domain, is_renewed: false }));
            number as u32
        })
    }

    fn scope(&mut self, side: Side, ctx: &Context, scope: Md) -> u32 {
        let domain = ctx
            .md_items(scope)
            .get(1)
            .copied()
            .flatten()
            .map_or(u32::MAX, |domain| self.number(side, ctx, domain, u32::MAX));
        self.number(side, ctx, scope, domain)
    }

    /// `None` for a scope that no access names.
    pub fn scope_number(&self, side: Side, scope: Md) -> Option<u32> {
        self.sides[side as usize].numbers.get(&scope).copied()
    }

    pub fn of(&self, side: Side, inst: Inst) -> TagId {
        self.sides[side as usize].of_inst.get(&inst).copied().unwrap_or(TagId::NONE)
    }

    /// The tag of a field in `!tbaa.struct`.
    pub fn of_field(&self, side: Side, tag: Md) -> TagId {
        TagId { typed: self.sides[side as usize].typed[&tag], scoped: 0 }
    }

    fn typed_part(&self, id: TagId) -> Option<&Typed> {
        self.typed.get_index((id.typed as usize).checked_sub(1)?)
    }

    fn scoped_part(&self, id: TagId) -> Option<&Scoped> {
        self.scoped.get_index((id.scoped as usize).checked_sub(1)?)
    }

    fn in_domain<'a>(&'a self, scopes: &'a [u32], of: u32) -> impl Iterator<Item = &'a u32> {
        scopes.iter().filter(move |&&scope| self.scopes[scope as usize].domain == self.scopes[of as usize].domain)
    }

    /// Whether it may be relied on that two accesses with these tags are apart, wherever they are in the function.
    pub fn may_alias(&self, a: TagId, b: TagId) -> bool {
        !self.conflict(a, b, false)
    }

    /// With `renewed`, scopes count that keep accesses apart only within an iteration.
    pub fn conflict(&self, a: TagId, b: TagId, renewed: bool) -> bool {
        let by_type = self.typed_part(a).zip(self.typed_part(b)).is_some_and(|(x, y)| {
            let roots = [x, y].map(|typed| typed.path.last().map(|&(root, _)| root));
            roots[0].is_some() && roots[0] == roots[1] && !x.may_enclose(y) && !y.may_enclose(x)
        });
        let excludes = |x: &Scoped, y: &Scoped| {
            let is_excluded =
                |scope: &u32| y.outside.contains(scope) && (renewed || !self.scopes[*scope as usize].is_renewed);
            x.inside.iter().any(|&scope| self.in_domain(&x.inside, scope).all(is_excluded))
        };
        by_type || self.scoped_part(a).zip(self.scoped_part(b)).is_some_and(|(x, y)| excludes(x, y) || excludes(y, x))
    }

    /// Whether passes may know more from a tag than which other tags it conflicts with.
    pub fn says_more(&self, id: TagId) -> bool {
        self.typed_part(id).is_some_and(|typed| typed.is_constant || typed.path.is_empty())
    }

    /// Whether `weak` promises nothing that `strong` does not.
    pub fn follows_from(&self, weak: TagId, strong: TagId) -> bool {
        let typed = match (self.typed_part(weak), self.typed_part(strong)) {
            (Some(x), Some(y)) => {
                x == y || x.path.first().is_some_and(|head| y.path.contains(head)) && (y.is_constant || !x.is_constant)
            }
            (own, _) => own.is_none(),
        };
        let scoped = match (self.scoped_part(weak), self.scoped_part(strong)) {
            (Some(x), Some(y)) => {
                let covers = |&scope: &u32| {
                    let mut own = self.in_domain(&y.inside, scope).peekable();
                    own.peek().is_some() && own.all(|scope| x.inside.contains(scope))
                };
                x.outside.iter().all(|scope| y.outside.contains(scope)) && x.inside.iter().all(covers)
            }
            (own, _) => own.is_none(),
        };
        typed && scoped
    }
}

/// Whether the tag on an access is wrong.
pub fn is_mistagged(m: &mut Machine, tag: TagId, at: Place, len: Term, writes: bool) -> Term {
    let (t, tags) = (m.t, m.w.tags);
    let mut accesses: Vec<(Place, TaggedAccess)> =
        tag.parts().map(|part| (at, TaggedAccess { part, len, writes })).collect();
    if accesses.is_empty() {
        return FALSE;
    }
    // Accesses are filed without the constant part of their offset, so that neighbours find each other.
    let start = t.constant_part(at.offset);
    let known = m.w.memory.tagged.entry((at.object, t.variable_part(at.offset))).or_default();
    if m.side == Side::Target {
        known.extend(accesses.iter().filter(|access| !known.contains(access)).copied().collect::<Vec<_>>());
    } else {
        let is_inside = |place: Place, other: Term| {
            let skipped = (t.constant_part(place.offset) - &start).to_u64();
            let end = skipped.zip(t.small_value(other)).and_then(|(skipped, own)| skipped.checked_add(own));
            place == at && t.ult(len, other) == FALSE
                || end.zip(t.small_value(len)).is_some_and(|(end, len)| end <= len)
        };
        let is_implied = |(place, other): &&(Place, TaggedAccess)| {
            is_inside(*place, other.len) && tags.follows_from(other.part, tag) && (writes || !other.writes)
        };
        accesses.extend(known.iter().filter(is_implied));
    }
    let is_wrong = |(at, access): (Place, TaggedAccess)| {
        let scopes =
            tags.scoped_part(access.part).into_iter().flat_map(|scoped| scoped.inside.iter().chain(&scoped.outside));
        let renewed =
            scopes.filter(|&&scope| tags.scopes[scope as usize].is_renewed).map(|&scope| m.state.scope(t, scope));
        let extent = t.join([access.len].into_iter().chain(renewed));
        m.broken_promise((access.part, access.writes), &[at.object, at.offset, extent], || Approximation::Aliasing)
    };
    t.any(accesses.into_iter().map(is_wrong))
}
