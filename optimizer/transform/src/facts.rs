//! What an instruction's flags, attributes and metadata may still claim once it moves, or stands for another.

use rir_analysis::ConstantRange;
use rir_analysis::tags::common_access_tag;
use rir_ir::{ApInt, Attr, AttrKind, AttrPlace, AttrSet, Attrs, Context, Function, Inst, Md, MdKind, Op, Type, Value};

use super::debug::merge_locations;
use super::profile::weights;

/// Whether two instructions differ at most in their operands and in what [`merge`] reconciles.
pub fn is_same_operation(ctx: &Context, f: &Function, a: Inst, b: Inst) -> bool {
    let same_op = match (f.call_data(ctx, a), f.call_data(ctx, b)) {
        _ if f.op(a) == f.op(b) => true,
        (Some(x), Some(y)) => {
            f.op(a).name() == f.op(b).name()
                && (x.signature, x.conv, x.tail, &x.bundles) == (y.signature, y.conv, y.tail, &y.bundles)
                && common_attrs(ctx, &x.attrs, &y.attrs).is_some()
        }
        _ => false,
    };
    let types = |inst: Inst| f.operands(inst).iter().map(|&operand: &Value| f.type_of(ctx, operand));
    same_op && f.ty(a) == f.ty(b) && types(a).eq(types(b))
}

/// Whether two instructions do the same to the same operands, but for what [`merge`] reconciles.
pub fn is_identical(ctx: &Context, f: &Function, a: Inst, b: Inst) -> bool {
    f.operands(a) == f.operands(b) && f.phi_blocks(a) == f.phi_blocks(b) && is_same_operation(ctx, f, a, b)
}

/// Where an instruction that stands for two will run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    /// Where it ran anyway, so what it promised on pain of undefined behaviour still holds.
    InPlace,
    Moved,
}

/// Weakens `kept` so that it can stand for `dropped` too, which does the same.
pub fn merge(ctx: &Context, f: &mut Function, kept: Inst, dropped: Inst, place: Kept) {
    f.set_flags(kept, f.flags(kept) & f.flags(dropped));
    merge_attrs(ctx, f, kept, dropped);
    merge_metadata(ctx, f, kept, dropped, place);
    if place == Kept::Moved {
        merge_locations(ctx, f, kept, dropped);
    }
}

pub fn merge_attrs(ctx: &Context, f: &mut Function, kept: Inst, dropped: Inst) {
    if let (Some(a), Some(b)) = (f.call_data(ctx, kept), f.call_data(ctx, dropped))
        && let Some(attrs) = common_attrs(ctx, &a.attrs, &b.attrs)
    {
        f.edit_call(ctx, kept, |data| data.attrs = attrs);
    }
}

/// What holds of both calls; `None` if they differ in an attribute that is more than a promise.
fn common_attrs(ctx: &Context, a: &Attrs, b: &Attrs) -> Option<Attrs> {
    let params = (0..a.params().len().max(b.params().len())).map(AttrPlace::Param);
    let mut common = Attrs::default();
    for place in [AttrPlace::Function, AttrPlace::Return].into_iter().chain(params) {
        common.set(place, common_set(ctx, a.at(place), b.at(place))?);
    }
    Some(common)
}

fn common_set(ctx: &Context, a: AttrSet, b: AttrSet) -> Option<AttrSet> {
    if a == b {
        return Some(a);
    }
    let is_binding = |attr: &&Attr| {
        !attr
            .kind()
            .is_some_and(|kind| is_promise(kind) && !(kind == AttrKind::Align && ctx.has_attr(a, AttrKind::ByVal)))
    };
    if !ctx.attrs(a).iter().filter(is_binding).eq(ctx.attrs(b).iter().filter(is_binding)) {
        return None;
    }
    let weaker = |attr: &Attr| match (attr, attr.kind().map_or(Some(attr), |kind| ctx.attr(b, kind))?) {
        (x, y) if x == y => Some(x.clone()),
        (&Attr::Int(kind, x), &Attr::Int(_, y)) => Some(Attr::Int(kind, x.min(y))),
        (Attr::Memory(x), Attr::Memory(y)) => Some(Attr::Memory(x.union(*y))),
        (&Attr::NoFpClass(x), &Attr::NoFpClass(y)) => x.intersects(y).then_some(Attr::NoFpClass(x & y)),
        (Attr::Range(a, b), Attr::Range(c, d)) if a.slt(b) && c.slt(d) => Some(Attr::Range(a.smin(c), b.smax(d))),
        _ => None,
    };
    Some(ctx.attr_set(ctx.attrs(a).iter().filter_map(weaker)))
}

/// Whether leaving the attribute out only loses knowledge.
fn is_promise(kind: AttrKind) -> bool {
    use AttrKind::*;
    matches!(
        kind,
        Align | Captures | Cold | DeadOnReturn | DeadOnUnwind | Dereferenceable | DereferenceableOrNull | Hot
    ) || matches!(kind, InlineHint | Memory | MustProgress | NoAlias | NoCallback | NoCreateUndefOrPoison | NoFpClass)
        || matches!(kind, NoFree | NonNull | NoRecurse | NoReturn | NoSync | NoUndef | NoUnwind | Range | ReadNone)
        || matches!(kind, ReadOnly | Returned | Speculatable | WillReturn | Writable | WriteOnly)
}

pub fn merge_metadata(ctx: &Context, f: &mut Function, kept: Inst, dropped: Inst, place: Kept) {
    let stays = place == Kept::InPlace;
    let stays_defined = stays && f.metadata(kept).has(MdKind::NOUNDEF);
    for (kind, own) in f.metadata(kept).clone().iter() {
        let other = f.metadata(dropped).get(kind);
        let smaller = |other: Md| {
            let number = |md: Md| ctx.md_int_at(md, 0).map(ApInt::low_u64);
            if number(other) < number(own) { other } else { own }
        };
        let merged = match kind {
            MdKind::DBG | MdKind::INVARIANT_GROUP | MdKind::PRESERVE_ACCESS_INDEX | MdKind::DI_ASSIGN_ID => Some(own),
            MdKind::RANGE | MdKind::NONNULL | MdKind::ALIGN if stays_defined => Some(own),
            MdKind::TBAA
            | MdKind::ALIAS_SCOPE
            | MdKind::NOALIAS
            | MdKind::PARALLEL_LOOP_ACCESS
            | MdKind::ACCESS_GROUP
            | MdKind::INVARIANT_LOAD
            | MdKind::DEREFERENCEABLE
            | MdKind::DEREFERENCEABLE_OR_NULL
            | MdKind::NOUNDEF
            | MdKind::NOALIAS_ADDRSPACE
            | MdKind::PROF
                if stays =>
            {
                Some(own)
            }
            MdKind::TBAA => other.and_then(|other| common_access_tag(ctx, own, other)),
            MdKind::RANGE => other.and_then(|other| union_of_ranges(ctx, own, other)),
            MdKind::ALIGN | MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => other.map(smaller),
            MdKind::FPMATH => other.map(|other| stricter_accuracy(ctx, own, other)),
            MdKind::NOALIAS | MdKind::PARALLEL_LOOP_ACCESS => other.map(|other| {
                ctx.md_tuple(
                    ctx.md_items(own).iter().filter(|item| ctx.md_items(other).contains(item)).flatten().copied(),
                )
            }),
            MdKind::PROF if matches!(f.op(kept), Op::Call(_)) => total_calls(ctx, f, [kept, dropped]),
            MdKind::ALIAS_SCOPE
            | MdKind::ACCESS_GROUP
            | MdKind::INVARIANT_LOAD
            | MdKind::NONNULL
            | MdKind::NOUNDEF
            | MdKind::NONTEMPORAL
            | MdKind::NOSANITIZE
            | MdKind::MMRA
            | MdKind::NOALIAS_ADDRSPACE
            | MdKind::PROF
            | MdKind::MEMPROF
            | MdKind::CALLSITE
            | MdKind::CAPTURES => other.filter(|&other| other == own),
            _ => None,
        };
        f.set_metadata(kept, kind, merged);
    }
}

/// The `!prof` of a call that stands for two, if both are counted.
fn total_calls(ctx: &Context, f: &Function, calls: [Inst; 2]) -> Option<Md> {
    let [a, b] = calls.map(|call| weights(ctx, f, call)?.first().copied());
    let total = ctx.int(Type::I64, ApInt::new(64, a?.saturating_add(b?)));
    Some(ctx.md_tuple([ctx.md_string("branch_weights"), ctx.md_value(total)]))
}

fn stricter_accuracy(ctx: &Context, a: Md, b: Md) -> Md {
    let error = |md: Md| Some(ctx.as_float(ctx.md_as_const((*ctx.md_items(md).first()?)?)?)?.to_f64());
    if error(a) < error(b) { a } else { b }
}

/// The `!range` that allows what either allows; `None` if that is everything.
fn union_of_ranges(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    if a == b {
        return Some(a);
    }
    let ty = ctx.const_type(ctx.md_as_const((*ctx.md_items(a).first()?)?)?);
    let mut listed: Vec<_> = [a, b].into_iter().flat_map(|md| ConstantRange::listed_in(ctx, md)).collect();
    listed.iter().all(|range| Some(range.width()) == ctx.int_width(ty)).then_some(())?;
    listed.sort_by(|x, y| x.lower().scmp(y.lower()));
    let mut ranges = Vec::<ConstantRange>::new();
    for range in listed {
        match ranges.last_mut().and_then(|last| Some((last.exact_union(&range)?, last))) {
            Some((both, last)) => *last = both,
            None => ranges.push(range),
        }
    }
    // The last may wrap round into the first ones.
    while let [first, .., last] = &mut ranges[..]
        && let Some(both) = last.exact_union(first)
    {
        *last = both;
        ranges.remove(0);
    }
    let bounds = ranges.iter().flat_map(|range| [range.lower(), range.upper()]);
    ranges.iter().all(|range| !range.is_full()).then_some(())?;
    Some(ctx.md_tuple(bounds.map(|bound| ctx.md_value(ctx.int(ty, bound.clone())))))
}

/// Before an instruction runs where it did not: drops all that would make it undefined there.
pub fn drop_undefined_behaviour(ctx: &Context, f: &mut Function, inst: Inst) {
    const ONLY_POISON: [MdKind; 7] =
        [MdKind::DBG, MdKind::ANNOTATION, MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN, MdKind::FPMATH, MdKind::PROF];
    if !f.metadata(inst).is_empty() {
        f.metadata_mut(inst).retain(|kind| ONLY_POISON.contains(&kind));
    }
    if f.op(inst).call_site().is_some() {
        use AttrKind::*;
        let is_binding = |attr: &Attr| matches!(attr.kind(), Some(NoUndef | Dereferenceable | DereferenceableOrNull));
        f.edit_call(ctx, inst, |data| {
            for place in (0..data.attrs.params().len()).map(AttrPlace::Param).chain([AttrPlace::Return]) {
                data.attrs.set(place, ctx.without_attrs(data.attrs.at(place), is_binding));
            }
        });
    }
}

/// Gives `access` the alias metadata that is true of all of `models`.
pub fn copy_common_tags(ctx: &Context, f: &mut Function, models: &[Inst], access: Inst) {
    for kind in [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS] {
        let common = models.iter().map(|&model| f.metadata(model).get(kind)).reduce(|a, b| match kind {
            MdKind::TBAA => common_access_tag(ctx, a?, b?),
            _ => a.filter(|_| a == b),
        });
        f.set_metadata(access, kind, common.flatten());
    }
}
