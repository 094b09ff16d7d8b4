//! Keeping debug records true while the values that they describe change.

use rir_ir::{
    BinOp, CastOp, Context, DebugRecord, Function, GepStep, Inst, IntPred, Md, MdData, MdField, MdKind, Op, RecordKind,
    RecordOperand, Value,
};

/// Longer expressions and argument lists are not worth their size.
const MAX_WORDS: usize = 128;
const MAX_ARGUMENTS: usize = 16;

/// The position of the expression among a record's operands.
pub const EXPRESSION: usize = 2;

/// The words of a `!DIExpression`.
pub fn expression_words(ctx: &Context, expression: Md) -> Vec<String> {
    let MdData::Node { fields, .. } = ctx.md_data(expression) else { return Vec::new() };
    let word =
        |field: &MdField| if let MdField::Word(word) = field { Some(ctx.text(*word).into_owned()) } else { None };
    fields.iter().filter_map(|(_, field)| word(field)).collect()
}

pub fn expression(ctx: &Context, words: &[String]) -> Md {
    let fields = words.iter().map(|word| ("", MdField::Word(ctx.sym(word)))).collect();
    ctx.intern_md(MdData::Node { distinct: false, kind: "DIExpression", fields })
}

/// The node that a field of a debug-information node refers to.
pub fn linked(ctx: &Context, node: Md, field: &str) -> Option<Md> {
    if let MdField::Ref(target) = ctx.md_field(node, field)? { *target } else { None }
}

/// A location that belongs to no line.
pub fn lineless(ctx: &Context, scope: Md, inlined_at: Option<Md>) -> Md {
    let links = [("scope", Some(scope)), ("inlinedAt", inlined_at)].into_iter().filter(|link| link.1.is_some());
    let fields =
        [("line", MdField::Word(ctx.sym("0")))].into_iter().chain(links.map(|(name, md)| (name, MdField::Ref(md))));
    ctx.intern_md(MdData::Node { distinct: false, kind: "DILocation", fields: fields.collect() })
}

/// A location for code that comes from two: no line, in the innermost scope around both.
pub fn common_location(ctx: &Context, a: Option<Md>, b: Option<Md>) -> Option<Md> {
    const MAX_SCOPES: usize = 256;
    let frame = |location: Md| Some((linked(ctx, location, "scope")?, linked(ctx, location, "inlinedAt")));
    let outer = |&(scope, inlined_at): &(Md, Option<Md>)| match ctx.md_data(scope) {
        MdData::Node { kind: "DISubprogram", .. } => frame(inlined_at?),
        _ => Some((linked(ctx, scope, "scope")?, inlined_at)),
    };
    let frames = |location: Md| std::iter::successors(frame(location), outer).take(MAX_SCOPES);
    let (a, b) = a.zip(b)?;
    if a == b {
        return Some(a);
    }
    frames(a)
        .find(|&own| frames(b).any(|other| other == own))
        .map(|(scope, inlined_at)| lineless(ctx, scope, inlined_at))
}

/// For an instruction that stands for `other` too. A call must keep some location.
pub fn merge_locations(ctx: &Context, f: &mut Function, kept: Inst, other: Inst) {
    let [own, other] = [kept, other].map(|inst| f.metadata(inst).get(MdKind::DBG));
    let fallback = own.filter(|_| f.op(kept).call_site().is_some());
    f.set_metadata(kept, MdKind::DBG, common_location(ctx, own, other).or(fallback));
}

/// For an instruction that has moved to another block, where its line would mislead. A call must keep some location.
pub fn drop_location(ctx: &Context, f: &mut Function, inst: Inst) {
    let is_call = f.op(inst).call_site().is_some() && f.intrinsic(ctx, inst).is_none();
    let function =
        ctx.global(f.global).metadata.get(MdKind::DBG).filter(|_| is_call && f.metadata(inst).has(MdKind::DBG));
    f.set_metadata(inst, MdKind::DBG, function.map(|scope| lineless(ctx, scope, None)));
}

/// Before `inst` is deleted: makes the records that describe it compute it from its operands.
pub fn salvage(ctx: &Context, f: &mut Function, inst: Inst) {
    if !f.has_records() {
        return;
    }
    for id in f.records_of(inst) {
        if let Some(record) = salvaged(ctx, f, f.record(id), inst) {
            f.set_record(id, record);
        }
    }
}

fn salvaged(ctx: &Context, f: &Function, record: &DebugRecord, inst: Inst) -> Option<DebugRecord> {
    let RecordOperand::Md(old) = *record.operands.get(EXPRESSION)? else { return None };
    let mut words = expression_words(ctx, old);
    let mut values = record.operands[0].values().to_vec();
    let mut listed = matches!(record.operands[0], RecordOperand::List(_));
    let is_value = record.kind != RecordKind::Declare;
    for index in 0..values.len() {
        if values[index] != inst.into() {
            continue;
        }
        let before = values.len();
        let steps = steps(ctx, f, inst, &mut values)?;
        values[index] = f.operand(inst, 0);
        if values.len() > before && !words.iter().any(|word| word == "DW_OP_LLVM_arg") {
            words.splice(0..0, argument(0));
        }
        listed |= values.len() > before;
        let uses_index = |at: &usize| words[*at..].starts_with(&argument(index));
        let mut places: Vec<usize> = (0..words.len()).filter(uses_index).map(|at| at + 2).collect();
        if places.is_empty() && !listed {
            places.push(0);
        }
        for &at in places.iter().rev() {
            words.splice(at..at, steps.iter().cloned());
        }
        if is_value && !steps.is_empty() && !words.iter().any(|word| word == "DW_OP_stack_value") {
            let end = words.iter().position(|word| word == "DW_OP_LLVM_fragment").unwrap_or(words.len());
            words.insert(end, "DW_OP_stack_value".to_owned());
        }
    }
    if words.len() > MAX_WORDS || values.len() > MAX_ARGUMENTS || (listed && !is_value) {
        return None;
    }
    let mut record = record.clone();
    record.operands[0] = if listed { RecordOperand::List(values) } else { RecordOperand::Value(*values.first()?) };
    record.operands[EXPRESSION] = RecordOperand::Md(expression(ctx, &words));
    Some(record)
}

fn argument(index: usize) -> [String; 2] {
    ["DW_OP_LLVM_arg".to_owned(), index.to_string()]
}

/// The words that turn the first operand of `inst` into its result. Other operands join `values`.
fn steps(ctx: &Context, f: &Function, inst: Inst, values: &mut Vec<Value>) -> Option<Vec<String>> {
    let mut text = String::new();
    let mut push_value = |value: Value| {
        values.push(value);
        format!("DW_OP_LLVM_arg {}", values.len() - 1)
    };
    let constant = |value: Value| ctx.as_int(value.as_const()?)?.to_i64();
    let bits =
        |value: Value| Some(f.type_of(ctx, value)).filter(|&ty| !ctx.is_vector(ty)).map(|ty| ctx.scalar_bits(ty));
    match (f.op(inst), f.operands(inst)) {
        (Op::Cast(CastOp::BitCast), _) => {}
        (
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt | CastOp::IntToPtr)),
            &[from],
        ) => {
            let (from, to) = (bits(from)?, bits(inst.into())?);
            let sign = if op == CastOp::SExt { "DW_ATE_signed" } else { "DW_ATE_unsigned" };
            if from != to {
                text = format!("DW_OP_LLVM_convert {from} {sign} DW_OP_LLVM_convert {to} {sign}");
            }
        }
        (Op::Gep(source), [_, indices @ ..]) => {
            bits(inst.into())?;
            let mut offset = 0i64;
            for (step, &index) in ctx.gep_steps(source, indices)?.into_iter().zip(indices) {
                match (step, constant(index)) {
                    (GepStep::Field { offset: field, .. }, _) => offset = offset.wrapping_add(field.fixed()? as i64),
                    (GepStep::Element { stride, .. }, Some(count)) => {
                        offset = offset.wrapping_add(count.wrapping_mul(stride.fixed()? as i64));
                    }
                    (GepStep::Element { stride, .. }, None) => {
                        text +=
                            &format!("{} DW_OP_constu {} DW_OP_mul DW_OP_plus ", push_value(index), stride.fixed()?);
                    }
                }
            }
            text += &offset_words(offset);
        }
        (Op::Bin(op), &[_, right]) if bits(right)? <= 64 => {
            text = match (op, constant(right)) {
                (BinOp::Add, Some(amount)) => offset_words(amount),
                (BinOp::Sub, Some(amount)) => offset_words(amount.wrapping_neg()),
                (_, Some(number)) => format!("DW_OP_constu {} {}", number as u64, binary_word(op)?),
                (_, None) => format!("{} {}", push_value(right), binary_word(op)?),
            };
        }
        (Op::ICmp(pred), &[_, right]) if bits(right)? <= 64 => {
            let push = if pred.is_signed() { "DW_OP_consts" } else { "DW_OP_constu" };
            let right = constant(right).map_or_else(|| push_value(right), |number| format!("{push} {}", number as u64));
            text = format!("{right} {}", comparison_word(pred));
        }
        _ => return None,
    }
    Some(text.split_whitespace().map(str::to_owned).collect())
}

fn offset_words(offset: i64) -> String {
    match offset {
        0 => String::new(),
        1.. => format!("DW_OP_plus_uconst {offset}"),
        _ => format!("DW_OP_constu {} DW_OP_minus", offset.unsigned_abs()),
    }
}

fn binary_word(op: BinOp) -> Option<&'static str> {
    Some(match op {
        BinOp::Add => "DW_OP_plus",
        BinOp::Sub => "DW_OP_minus",
        BinOp::Mul => "DW_OP_mul",
        BinOp::SDiv => "DW_OP_div",
        BinOp::SRem => "DW_OP_mod",
        BinOp::Or => "DW_OP_or",
        BinOp::And => "DW_OP_and",
        BinOp::Xor => "DW_OP_xor",
        BinOp::Shl => "DW_OP_shl",
        BinOp::LShr => "DW_OP_shr",
        BinOp::AShr => "DW_OP_shra",
        _ => return None,
    })
}

fn comparison_word(pred: IntPred) -> &'static str {
    match pred.unsigned() {
        IntPred::Eq => "DW_OP_eq",
        IntPred::Ne => "DW_OP_ne",
        IntPred::Ugt => "DW_OP_gt",
        IntPred::Uge => "DW_OP_ge",
        IntPred::Ult => "DW_OP_lt",
        _ => "DW_OP_le",
    }
}
