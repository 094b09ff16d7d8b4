//! What `!tbaa`, `!alias.scope` and `!noalias` say about two accesses.

use std::cell::RefCell;
use std::iter::successors;

use rir_ir::{Attachments, Context, Md, MdData, MdKind, Type};
use rustc_hash::FxHashMap;

/// A malformed type graph may have a cycle.
const MAX_TYPE_DEPTH: usize = 64;

/// The alias metadata of one access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tags {
    tbaa: Option<Md>,
    scopes: Option<Md>,
    noalias: Option<Md>,
}

impl Tags {
    pub fn of(metadata: &Attachments) -> Self {
        metadata.iter().fold(Self::default(), |tags, (kind, md)| match kind {
            MdKind::TBAA => Self { tbaa: Some(md), ..tags },
            MdKind::ALIAS_SCOPE => Self { scopes: Some(md), ..tags },
            MdKind::NOALIAS => Self { noalias: Some(md), ..tags },
            _ => tags,
        })
    }

    /// Whether the type tag says that the memory never changes.
    pub fn is_immutable(self, ctx: &Context) -> bool {
        let flag = self.tbaa.filter(|&tag| ctx.md_items(tag).len() == 4 && AccessTag::new(ctx, tag).is_some());
        flag.and_then(|tag| ctx.md_int_at(tag, 3)).is_some_and(|flag| flag.is_one())
    }

    /// Whether the two accesses are certain not to overlap.
    pub fn are_disjoint(self, ctx: &Context, other: Self, memo: Option<&TypeMemo>) -> bool {
        let by_type = |(a, b)| match memo {
            Some(memo) => *memo.0.borrow_mut().entry((a, b)).or_insert_with(|| are_types_disjoint(ctx, a, b)),
            None => are_types_disjoint(ctx, a, b),
        };
        excludes(ctx, self.scopes, other.noalias)
            || excludes(ctx, other.scopes, self.noalias)
            || self.tbaa.zip(other.tbaa).filter(|(a, b)| a != b).is_some_and(by_type)
    }
}

/// The verdicts on pairs of `!tbaa` tags. Metadata does not change, so they stay true whatever a pass edits.
#[derive(Default)]
pub struct TypeMemo(RefCell<FxHashMap<(Md, Md), bool>>);

fn are_types_disjoint(ctx: &Context, a: Md, b: Md) -> bool {
    AccessTag::new(ctx, a).zip(AccessTag::new(ctx, b)).is_some_and(|(a, b)| a.is_disjoint_from(ctx, b))
}

fn item(ctx: &Context, md: Md, index: usize) -> Option<Md> {
    *ctx.md_items(md).get(index)?
}

fn node_at(ctx: &Context, md: Md, index: usize) -> Option<Md> {
    item(ctx, md, index).filter(|&item| matches!(ctx.md_data(item), MdData::Tuple { .. }))
}

/// Whether, in some domain, all of an access's scopes are among those that the other does not alias.
fn excludes(ctx: &Context, scopes: Option<Md>, noalias: Option<Md>) -> bool {
    let (Some(scopes), Some(noalias)) = (scopes, noalias) else { return false };
    let (scopes, noalias) = (ctx.md_items(scopes), ctx.md_items(noalias));
    let domain = |scope: &Option<Md>| node_at(ctx, (*scope)?, 1);
    scopes
        .iter()
        .filter_map(domain)
        .any(|wanted| scopes.iter().filter(|scope| domain(scope) == Some(wanted)).all(|scope| noalias.contains(scope)))
}

/// An access to a scalar of type `access`, `offset` bytes into a `base`.
#[derive(Clone, Copy)]
struct AccessTag {
    base: Md,
    access: Md,
    offset: u64,
}

impl AccessTag {
    fn new(ctx: &Context, tag: Md) -> Option<Self> {
        let (base, access) = (node_at(ctx, tag, 0)?, node_at(ctx, tag, 1)?);
        // In the format with sizes, which is not modelled, a type starts with its parent.
        let offset = ctx.md_int_at(tag, 2)?.to_u64().filter(|_| node_at(ctx, access, 0).is_none())?;
        Some(Self { base, access, offset })
    }

    fn is_disjoint_from(self, ctx: &Context, other: Self) -> bool {
        let Some(common) = common_type(ctx, self.access, other.access) else { return false };
        let overlap = self.reaches(ctx, other, common).or_else(|| other.reaches(ctx, self, common));
        overlap != Some(true)
    }

    /// If `inner` may be part of what this accesses, whether it is the same part.
    fn reaches(self, ctx: &Context, inner: Self, common: Md) -> Option<bool> {
        if self.base == self.access && self.access == common {
            return Some(true);
        }
        let path = successors(Some((self.base, self.offset)), |&(ty, offset)| field_at(ctx, ty, offset));
        let (ty, offset) = path.take(MAX_TYPE_DEPTH).find(|&(ty, _)| ty == inner.base)?;
        Some(offset == inner.offset || ty == self.access || inner.base == inner.access)
    }
}

/// The member of a type that holds the byte at `offset`, and where in it that is. A scalar's is its parent.
fn field_at(ctx: &Context, ty: Md, offset: u64) -> Option<(Md, u64)> {
    let start = |index: usize| ctx.md_int_at(ty, index + 1).and_then(|start| start.to_u64()).unwrap_or(0);
    let index = (1..ctx.md_items(ty).len()).step_by(2).take_while(|&index| start(index) <= offset).last()?;
    Some((node_at(ctx, ty, index)?, offset - start(index)))
}

fn common_type(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    let ancestors = |ty: Md| successors(Some(ty), |&ty| node_at(ctx, ty, 1)).take(MAX_TYPE_DEPTH);
    ancestors(a).find(|&ty| ancestors(b).any(|other| other == ty))
}

/// A `!tbaa` that is true of both accesses.
pub fn common_access_tag(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    if a == b {
        return Some(a);
    }
    let common = common_type(ctx, AccessTag::new(ctx, a)?.access, AccessTag::new(ctx, b)?.access)?;
    node_at(ctx, common, 1).map(|_| ctx.md_tuple([common, common, ctx.md_value(ctx.zero(Type::I64))]))
}
