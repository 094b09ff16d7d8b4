//! A variable that lived in a promoted slot is described by each value that it is given.

use std::ops::Range;

use rir_ir::{Context, DebugRecord, Function, Inst, Md, MdData, MdField, Record, RecordKind, RecordOperand, Value};
use rir_transform::debug::{EXPRESSION, expression, expression_words, lineless, linked};

use super::slot::Slot;

const DEREF: &str = "DW_OP_deref";
const FRAGMENT: &str = "DW_OP_LLVM_fragment";

fn words(ctx: &Context, record: &DebugRecord) -> Vec<String> {
    match record.operands.get(EXPRESSION) {
        Some(&RecordOperand::Md(md)) => expression_words(ctx, md),
        _ => Vec::new(),
    }
}

pub fn records_of_variable(ctx: &Context, f: &Function, alloca: Inst) -> Vec<Record> {
    let mut records = f.records_of(alloca);
    records.retain(|&id| match f.record(id).kind {
        RecordKind::Declare => true,
        kind => kind == RecordKind::Value && words(ctx, f.record(id)).first().is_some_and(|word| word == DEREF),
    });
    records
}

/// Says that the alloca `part` holds these bytes of the variables that are declared to live in `whole`.
pub fn declare_fragment(ctx: &Context, f: &mut Function, whole: Inst, part: Inst, bytes: Range<u64>) {
    for id in f.records_of(whole) {
        let mut record = f.record(id).clone();
        let (RecordKind::Declare, &RecordOperand::Md(variable)) = (record.kind, &record.operands[1]) else { continue };
        let all = variable_bits(ctx, variable);
        let (start, size) = match &words(ctx, &record)[..] {
            [] => (0, all.unwrap_or(u64::MAX)),
            [word, start, size] if word == FRAGMENT => (start.parse().unwrap_or(0), size.parse().unwrap_or(0)),
            _ => continue,
        };
        let (begin, end) = (bytes.start.saturating_mul(8), bytes.end.saturating_mul(8).min(size));
        let Some(size) = end.checked_sub(begin).filter(|&size| size > 0) else { continue };
        let fragment = [FRAGMENT.to_owned(), begin.saturating_add(start).to_string(), size.to_string()];
        record.operands[0] = RecordOperand::Value(part.into());
        record.operands[EXPRESSION] =
            RecordOperand::Md(expression(ctx, if Some(size) == all { &[] } else { &fragment }));
        f.add_record(whole, record);
    }
}

pub fn describe_store(ctx: &Context, f: &mut Function, slot: &Slot, store: Inst) {
    for &id in &slot.records {
        let mut words = words(ctx, f.record(id));
        let is_declared = f.record(id).kind == RecordKind::Declare;
        if !is_declared {
            words.remove(0);
        }
        let is_whole = !is_declared
            || words == [DEREF]
            || (words.first().is_none_or(|word| word != DEREF) && covers(ctx, f, slot, id));
        let value = if is_whole { f.operand(store, 0) } else { ctx.poison(slot.ty).into() };
        f.add_record(store, value_record(ctx, f.record(id), value, &words));
    }
}

pub fn describe_phi(ctx: &Context, f: &mut Function, slot: &Slot, phi: Inst) {
    for &id in &slot.records {
        let before = f.first_insertion_point(f.block_of(phi));
        if let Some(before) = before.filter(|_| f.record(id).kind == RecordKind::Declare && covers(ctx, f, slot, id)) {
            let record = value_record(ctx, f.record(id), phi.into(), &words(ctx, f.record(id)));
            f.add_record_first(before, record);
        }
    }
}

/// Whether one value of the slot's type is all of the variable, or of the record's fragment of it.
fn covers(ctx: &Context, f: &Function, slot: &Slot, id: Record) -> bool {
    let words = words(ctx, f.record(id));
    let fragment = words.iter().position(|word| word == FRAGMENT).and_then(|at| words.get(at + 2)?.parse().ok());
    let RecordOperand::Md(variable) = f.record(id).operands[1] else { return false };
    match fragment.or_else(|| variable_bits(ctx, variable)) {
        Some(bits) => ctx.alloc_size(slot.ty).is_some_and(|size| size.min.saturating_mul(8) >= bits),
        None => {
            f.operand(slot.alloca, 0).as_const().and_then(|count| ctx.as_int(count)).is_some_and(|count| count.is_one())
        }
    }
}

fn variable_bits(ctx: &Context, variable: Md) -> Option<u64> {
    const MAX_TYPEDEFS: usize = 64;
    let is_derived = |ty: &Md| matches!(ctx.md_data(*ty), MdData::Node { kind: "DIDerivedType", .. });
    let types = std::iter::successors(linked(ctx, variable, "type"), |ty| {
        linked(ctx, *ty, "baseType").filter(|_| is_derived(ty))
    });
    types.take(MAX_TYPEDEFS).find_map(|ty| match ctx.md_field(ty, "size")? {
        MdField::Word(bits) => ctx.text(*bits).parse().ok(),
        _ => None,
    })
}

/// It belongs to no line, but keeps the scope of `model`.
fn value_record(ctx: &Context, model: &DebugRecord, value: Value, words: &[String]) -> DebugRecord {
    let mut operands = model.operands.clone();
    operands[0] = RecordOperand::Value(value);
    operands[EXPRESSION] = RecordOperand::Md(expression(ctx, words));
    if let Some(RecordOperand::Md(location)) = operands.last_mut()
        && let Some(scope) = linked(ctx, *location, "scope")
    {
        *location = lineless(ctx, scope, linked(ctx, *location, "inlinedAt"));
    }
    DebugRecord { kind: RecordKind::Value, operands }
}
