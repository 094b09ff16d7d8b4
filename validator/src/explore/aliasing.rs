//! `!tbaa`, `!alias.scope` and `!noalias`, checked as a run goes.
//!
//! Each word remembers the tags under which its bytes were read and written. Two accesses to one byte, of which one
//! writes, break the promise if their tags say that they do not alias.

use rir_ir::{Attachments, Context, Md, MdKind};
use rustc_hash::FxHashMap;

use super::Side;
use super::lane::mask;
use super::machine::Machine;
use super::memory::{Place, pieces};
use super::world::World;

/// The aliasing metadata of an access. Zero is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tag(u32);

impl Tag {
    pub fn is_some(self) -> bool {
        self.0 != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TagData {
    tbaa: Option<Md>,
    scopes: Option<Md>,
    noalias: Option<Md>,
}

/// Why two tags do not alias.
#[derive(Default)]
struct Separation {
    by_type: bool,
    /// For each domain that separates them, the scopes that do.
    by_scopes: Vec<Vec<Md>>,
}

#[derive(Default)]
pub struct Tags {
    data: Vec<TagData>,
    ids: FxHashMap<TagData, Tag>,
    separations: FxHashMap<(Tag, Tag), Separation>,
}

impl Tags {
    pub fn of(&mut self, metadata: &Attachments) -> Tag {
        let [tbaa, scopes, noalias] =
            [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS].map(|kind| metadata.get(kind));
        if tbaa.or(scopes).or(noalias).is_none() {
            return Tag::default();
        }
        let data = TagData { tbaa, scopes, noalias };
        *self.ids.entry(data).or_insert_with(|| {
            self.data.push(data);
            Tag(self.data.len() as u32)
        })
    }

    fn separation(&mut self, ctx: &Context, a: Tag, b: Tag) -> &Separation {
        self.separations.entry((a, b)).or_insert_with(|| {
            let [a, b] = [a, b].map(|tag| self.data[tag.0 as usize - 1]);
            let by_type = a.tbaa.zip(b.tbaa).is_some_and(|(a, b)| !types_may_alias(ctx, a, b));
            let mut by_scopes = separating_scopes(ctx, a.scopes, b.noalias);
            by_scopes.extend(separating_scopes(ctx, b.scopes, a.noalias));
            Separation { by_type, by_scopes }
        })
    }
}

fn item(ctx: &Context, md: Md, index: usize) -> Option<Md> {
    *ctx.md_items(md).get(index)?
}

fn number(ctx: &Context, md: Md, index: usize) -> u64 {
    ctx.md_int_at(md, index).map_or(0, |value| value.low_u64())
}

fn separating_scopes(ctx: &Context, scopes: Option<Md>, noalias: Option<Md>) -> Vec<Vec<Md>> {
    let list = |md: Option<Md>| md.map_or(&[][..], |md| ctx.md_items(md)).iter().flatten().copied();
    let in_domain_of = |scope: Md| list(scopes).filter(|&other| item(ctx, other, 1) == item(ctx, scope, 1)).collect();
    let excluded = |group: &Vec<Md>| group.iter().all(|&scope| list(noalias).any(|other| other == scope));
    list(scopes).map(in_domain_of).filter(excluded).collect()
}

/// A type node of the newer format starts with its parent, and has sizes.
fn is_sized_format(ctx: &Context, ty: Md) -> bool {
    ctx.md_items(ty).len() >= 3 && item(ctx, ty, 0).is_some_and(|first| ctx.md_as_bytes(first).is_none())
}

/// The base type, the access type and the offset of a tag.
fn access_path(ctx: &Context, tag: Md) -> Option<(Md, Md, u64)> {
    if is_sized_format(ctx, tag) {
        Some((item(ctx, tag, 0)?, item(ctx, tag, 1)?, number(ctx, tag, 2)))
    } else {
        Some((tag, tag, 0))
    }
}

/// Whether the `!tbaa` tag says that the memory never changes.
pub fn is_immutable(ctx: &Context, metadata: &Attachments) -> bool {
    let Some(tag) = metadata.get(MdKind::TBAA) else { return false };
    let is_sized = item(ctx, tag, 0).is_some_and(|base| is_sized_format(ctx, base));
    number(
        ctx,
        tag,
        if is_sized {
            4
        } else if is_sized_format(ctx, tag) {
            3
        } else {
            2
        },
    ) != 0
}

/// The types that lie at `offset` of `ty`, from itself inwards and then up to the root, each with the offset in it.
fn descent(ctx: &Context, ty: Md, offset: u64) -> Vec<(Md, u64)> {
    let step = |&(ty, offset): &(Md, u64)| {
        let is_sized = is_sized_format(ctx, ty);
        let (first, stride) = if is_sized { (3, 3) } else { (1, 2) };
        let fields = (first..ctx.md_items(ty).len()).step_by(stride);
        match fields.take_while(|&field| number(ctx, ty, field + 1) <= offset).last() {
            Some(field) => Some((item(ctx, ty, field)?, offset - number(ctx, ty, field + 1))),
            None => item(ctx, ty, 0).filter(|_| is_sized).map(|parent| (parent, offset)),
        }
    };
    std::iter::successors(Some((ty, offset)), step).take(64).collect()
}

/// LangRef's rule: two tags alias if the base and offset of one can be reached from those of the other.
fn types_may_alias(ctx: &Context, a: Md, b: Md) -> bool {
    let (Some(a), Some(b)) = (access_path(ctx, a), access_path(ctx, b)) else { return true };
    let (from_a, from_b) = (descent(ctx, a.0, a.2), descent(ctx, b.0, b.2));
    let root = |path: &[(Md, u64)]| path.last().map(|&(ty, _)| ty);
    let reaches = |path: &[(Md, u64)], (base, access, offset): (Md, Md, u64)| {
        path.iter().any(|&(ty, at)| ty == base && (at == offset || base == access))
    };
    root(&from_a) != root(&from_b) || reaches(&from_a, b) || reaches(&from_b, a)
}

/// The accesses to one word under one tag, in one activation of a function.
struct Mark {
    tag: Tag,
    activation: u32,
    /// The last declaration of a scope before them.
    time: u32,
    read: u8,
    written: u8,
    next: u32,
}

#[derive(Default)]
pub struct Marks {
    marks: Vec<Mark>,
    /// When each scope was last declared.
    declared: FxHashMap<Md, u32>,
    time: u32,
}

/// How far back the marks of a word are searched.
const MAX_MARKS: usize = 24;

impl Marks {
    pub fn reset(&mut self) {
        self.marks.clear();
        self.declared.clear();
        self.time = 0;
    }

    pub fn declare(&mut self, scope: Md) {
        self.time += 1;
        self.declared.insert(scope, self.time);
    }
}

impl Machine<'_> {
    /// Records an access, and tells which promise it breaks, if any.
    pub fn mark(
        &mut self,
        w: &mut World,
        place: Place,
        len: usize,
        writes: bool,
        (tag, activation): (Tag, u32),
    ) -> Option<&'static str> {
        // Loop versioning gives scopes that hold for one run of the loop, and does not declare them.
        let trusts_undeclared =
            self.side == Side::Source || self.frames.last().is_some_and(|frame| !frame.body.has_loop);
        let Marks { marks, declared, time } = &mut self.watch.marks;
        for (at, _, len) in pieces(place, len) {
            w.work += 2;
            let index = self.memory.word(w, self.side, at);
            let (word, bytes) = (&mut self.memory.words[index], (mask(len as u32) as u8) << (at.offset & 7));
            let (mut next, mut own) = (word.marks, None);
            for _ in 0..MAX_MARKS {
                let Some(mark) = marks.get((next as usize).wrapping_sub(1)) else { break };
                if (mark.tag, mark.activation, mark.time) == (tag, activation, *time) {
                    own = Some(next as usize - 1);
                } else if mark.tag != tag && bytes & (mark.written | if writes { mark.read } else { 0 }) != 0 {
                    let separation = self.program.tags.separation(self.program.ctx, mark.tag, tag);
                    let holds = |scope| declared.get(scope).map_or(trusts_undeclared, |&since| since <= mark.time);
                    if separation.by_type {
                        return Some("an access to memory that was accessed under a !tbaa type that cannot alias it");
                    } else if mark.activation == activation
                        && separation.by_scopes.iter().any(|scopes| scopes.iter().all(holds))
                    {
                        return Some("an access to memory that its alias scopes exclude");
                    }
                }
                next = mark.next;
            }
            let own = own.unwrap_or_else(|| {
                marks.push(Mark { tag, activation, time: *time, read: 0, written: 0, next: word.marks });
                word.marks = marks.len() as u32;
                marks.len() - 1
            });
            *if writes { &mut marks[own].written } else { &mut marks[own].read } |= bytes;
        }
        None
    }
}
