//! What the metadata on an instruction means. A kind that is not named here is a promise that the target may not add.

use rir_ir::{ApInt, Attr, AttrKind, ConstData, Context, Function, Inst, Intrinsic, Md, MdData, MdField, MdKind, Op};
use rustc_hash::FxHashMap;

use super::attributes::{Facts, constrain_later, in_range};
use super::memory::{Place, is_mistagged, is_plain};
use super::{Approximation, Lane, Machine, Result, unsupported};
use crate::smt::term::{FALSE, TRUE, hash_of};

/// Attachments that have no bearing on behaviour.
const HINTS: [MdKind; 14] = [
    // For debuggers, remarks and profiles.
    MdKind::DBG,
    MdKind::DI_ASSIGN_ID,
    MdKind::ANNOTATION,
    MdKind::PROF,
    MdKind::IRR_LOOP,
    MdKind::MEMPROF,
    MdKind::CALLSITE,
    // Advice on which of several right instructions to pick.
    MdKind::NONTEMPORAL,
    MdKind::MAKE_IMPLICIT,
    MdKind::UNPREDICTABLE,
    // For instrumentation.
    MdKind::NOSANITIZE,
    MdKind::PCSECTIONS,
    MdKind::ALLOC_TOKEN,
    // Its promises are checked with the loop; see `LoopPromises`.
    MdKind::LOOP,
];

/// The kinds that say what the result is.
const OF_RESULT: [MdKind; 7] = [
    MdKind::RANGE,
    MdKind::NONNULL,
    MdKind::NOUNDEF,
    MdKind::ALIGN,
    MdKind::DEREFERENCEABLE,
    MdKind::DEREFERENCEABLE_OR_NULL,
    MdKind::FPMATH,
];

/// Makes a claim of each attachment that nothing else gives a meaning.
pub fn check(m: &mut Machine, inst: Inst) -> Result<()> {
    use Intrinsic::*;
    let (ctx, f) = (m.ctx(), m.f());
    for (kind, md) in f.metadata(inst).iter() {
        let intrinsic = f.intrinsic(ctx, inst);
        let is_plain_access = matches!(f.op(inst), Op::Load(access) | Op::Store(access) if is_plain(access))
            || matches!(intrinsic, Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline));
        let is_tag = [MdKind::TBAA, MdKind::TBAA_STRUCT, MdKind::ALIAS_SCOPE, MdKind::NOALIAS].contains(&kind);
        // No access is moved past these on the strength of a tag.
        let is_marker = matches!(intrinsic, Some(LifetimeStart | LifetimeEnd | NoAliasScopeDecl | Assume));
        let name = ctx.md_kind_name(kind);
        if HINTS.contains(&kind)
            || OF_RESULT.contains(&kind)
            || name == b"srcloc"
            || is_tag && (is_plain_access || is_marker)
        {
            continue;
        }
        // A promise about an access holds of its place, and one about anything else of its first operand.
        let operands = if f.call_data(ctx, inst).is_some() { f.call_args(ctx, inst) } else { f.operands(inst) };
        let subject =
            operands.get(usize::from(matches!(f.op(inst), Op::Store(_)))).filter(|value| value.as_block().is_none());
        let lane = subject.map(|&value| m.unobserved(value)).transpose()?.and_then(|lanes| lanes.first().copied());
        let args = lane.map(|lane| m.w.settled(lane)).map_or(Vec::new(), |lane| vec![lane.bits, lane.object]);
        let callee = f.called_function(ctx, inst).map(|callee| ctx.global_name(callee));
        let operation = if callee.is_some() { "call" } else { f.op(inst).name() };
        let what = || Approximation::Metadata(String::from_utf8_lossy(name).into_owned());
        if m.w.is_exact() {
            m.doubt(TRUE, what());
        }
        if is_tag && kind != MdKind::TBAA_STRUCT {
            let at = Place { object: FALSE, offset: m.t.int(64, hash_of((operation, callee))) };
            let mistagged = is_mistagged(m, m.w.tags.of(m.side, inst), at, m.t.zero(64), true);
            m.undefined_if(mistagged, "a promise is broken");
            continue;
        }
        m.claim((name, outline(ctx, md), operation, callee, m.layout().store_size(f.ty(inst))), &args, FALSE, what);
    }
    Ok(())
}

/// The result of an instruction under its metadata.
pub fn constrain_result(m: &mut Machine, inst: Inst, lanes: &mut [Lane]) -> Result<()> {
    let (t, ctx) = (m.t, m.ctx());
    let mut facts = Facts::default();
    for (kind, md) in m.f().metadata(inst).iter() {
        let number = |kind| Attr::Int(kind, ctx.md_int_at(md, 0).map_or(0, ApInt::low_u64));
        match kind {
            MdKind::RANGE => {
                let bounds: Vec<&ApInt> = (0..).map_while(|index| ctx.md_int_at(md, index)).collect();
                for lane in lanes.iter_mut() {
                    if bounds.iter().any(|bound| bound.width() != t.width(lane.bits)) {
                        return unsupported("a range of another type than its value");
                    }
                    let within = bounds.as_chunks().0.iter().map(|[low, high]| in_range(t, lane.bits, low, high));
                    *lane = lane.poisoned_if(t, t.not(t.any(within)));
                }
            }
            MdKind::FPMATH => {
                for lane in lanes.iter_mut() {
                    let (what, magnitude) =
                        (|| Approximation::Metadata("fpmath".to_owned()), t.magnitude(m.w.settled(*lane).bits));
                    m.doubt(TRUE, what());
                    *lane = lane.poisoned_if(t, m.broken_promise(("fpmath", outline(ctx, md)), &[magnitude], what));
                }
            }
            MdKind::NONNULL => facts.attrs.push(Attr::Flag(AttrKind::NonNull)),
            MdKind::NOUNDEF => facts.attrs.push(Attr::Flag(AttrKind::NoUndef)),
            MdKind::ALIGN => facts.attrs.push(number(AttrKind::Align)),
            MdKind::DEREFERENCEABLE => facts.attrs.push(number(AttrKind::Dereferenceable)),
            MdKind::DEREFERENCEABLE_OR_NULL => facts.attrs.push(number(AttrKind::DereferenceableOrNull)),
            _ => {}
        }
    }
    constrain_later(m, lanes, m.f().ty(inst), &facts)
}

/// What `!llvm.loop` promises. Its other properties only steer passes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct LoopPromises {
    pub must_progress: bool,
    pub is_parallel: bool,
}

impl LoopPromises {
    pub fn of(ctx: &Context, f: &Function, insts: impl Iterator<Item = Inst>) -> Self {
        let mut found = Self::default();
        for properties in insts.filter_map(|inst| f.metadata(inst).get(MdKind::LOOP)) {
            for name in ctx
                .md_items(properties)
                .iter()
                .flatten()
                .filter_map(|&item| ctx.md_as_bytes((*ctx.md_items(item).first()?)?))
            {
                found.must_progress |= name == b"llvm.loop.mustprogress";
                found.is_parallel |= name == b"llvm.loop.parallel_accesses";
            }
        }
        found
    }
}

/// The scopes of a call to `llvm.experimental.noalias.scope.decl`.
pub fn declared_scopes<'c>(ctx: &'c Context, f: &Function, call: Inst) -> impl Iterator<Item = Md> + use<'c> {
    let list = f
        .operand(call, 0)
        .as_const()
        .and_then(|list| if let ConstData::Metadata(md) = ctx.const_data(list) { Some(*md) } else { None });
    list.into_iter().flat_map(|list| ctx.md_items(list).iter().flatten().copied())
}

/// A hash of the shape of some metadata, which does not depend on its module.
pub fn outline(ctx: &Context, root: Md) -> u64 {
    let (mut hash, mut seen, mut work) = (0, FxHashMap::default(), vec![root]);
    while let Some(md) = work.pop() {
        let next = seen.len();
        let rank = *seen.entry(md).or_insert(next);
        hash = match ctx.md_data(md) {
            _ if rank != next => hash_of((hash, rank)),
            MdData::String(text) => hash_of((hash, ctx.bytes(*text))),
            MdData::Value(value) => {
                let global = ctx.as_global(*value).map(|global| ctx.global_name(global));
                hash_of((hash, ctx.as_int(*value), ctx.as_float(*value).map(|value| value.to_bits()), global))
            }
            data @ MdData::Tuple { items, .. } => {
                work.extend(data.references());
                hash_of((hash, items.len()))
            }
            // Debug information can be very large, so only its top is looked at.
            MdData::Node { kind, fields, .. } => {
                let text = |(_, field): &(_, MdField)| {
                    if let MdField::String(text) | MdField::Word(text) = field { ctx.bytes(*text) } else { b"" }
                };
                hash_of((hash, kind, fields.iter().map(text).collect::<Vec<_>>()))
            }
        };
    }
    hash
}
