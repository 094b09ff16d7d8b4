//! Computing a whole expression in another width, so that the cast after it goes away.

use crate::prelude::*;

const MAX_DEPTH: u32 = 16;

/// What every width has in common: `Ok` if the answer is plain, else the instruction to look into.
fn leaf(c: &Combiner, value: Value, ty: Type, depth: u32) -> Result<bool, Inst> {
    let cancels = matches!(c.operands_in(value, class::cast), Some((ZExt | SExt | Trunc, [x])) if c.ty(x) == ty);
    match value {
        _ if c.immediate(value).is_some() || cancels => Ok(true),
        Value::Inst(inst) if c.one_use(inst) && depth < MAX_DEPTH => Err(inst),
        _ => Ok(false),
    }
}

/// The operands of a select or a phi that flow into its result.
fn choices<'f>(c: &'f Combiner, inst: Inst) -> &'f [Value] {
    &c.f.operands(inst)[usize::from(c.f.op(inst) == Select)..]
}

pub fn can_truncate(c: &Combiner, value: Value, ty: Type, depth: u32) -> bool {
    let inst = match leaf(c, value, ty, depth) {
        Ok(answer) => return answer,
        Err(inst) => inst,
    };
    let (wide, narrow) = (c.width(value), c.ctx.scalar_bits(ty));
    let fits = |part| c.masked_zero(part, &ApInt::high_bits(wide, wide - narrow));
    let small = |n| c.known(n).umax().limited(narrow) < narrow;
    let allowed = match (c.f.op(inst), c.f.operands(inst)) {
        (Op::Bin(Add | Sub | Mul | And | Or | Xor) | Select | Op::Phi, _) => true,
        (Op::Bin(UDiv | URem), &[x, y]) => [x, y]
            .into_iter()
            .all(|part| c.query().at(inst).masked_is_zero(part, &ApInt::high_bits(wide, wide - narrow))),
        (Op::Bin(Shl), &[_, n]) => small(n),
        (Op::Bin(LShr), &[x, n]) => small(n) && fits(x),
        (Op::Bin(AShr), &[x, n]) => small(n) && c.sign_bits(x) > wide - narrow,
        (Op::Cast(Trunc | ZExt | SExt), _) => return true,
        _ => false,
    };
    allowed && choices(c, inst).iter().all(|&part| can_truncate(c, part, ty, depth + 1))
}

/// If it can be computed in `ty`: how many of its own high bits then come out wrong, and should be zero.
pub fn can_zero_extend(c: &Combiner, value: Value, ty: Type, depth: u32) -> Option<u32> {
    let inst = match leaf(c, value, ty, depth) {
        Ok(answer) => return answer.then_some(0),
        Err(inst) => inst,
    };
    let (inner, width) = (|part| can_zero_extend(c, part, ty, depth + 1), c.width(value));
    match (c.f.op(inst), c.f.operands(inst)) {
        (Op::Cast(Trunc | ZExt | SExt), _) => Some(0),
        (Op::Bin(op @ (Add | Sub | Mul | And | Or | Xor)), &[x, y]) => match (inner(x)?, inner(y)?) {
            (0, 0) => Some(0),
            (wrong, 0) if op.is_bitwise() && c.masked_zero(y, &ApInt::high_bits(width, wrong)) => {
                Some(if op == And { 0 } else { wrong })
            }
            _ => None,
        },
        (Op::Bin(Shl), &[x, n]) => Some(inner(x)?.saturating_sub(shift_amount(c.int_of(n)?)?)),
        (Op::Bin(LShr), &[x, n]) => Some((inner(x)? + shift_amount(c.int_of(n)?)?).min(width)),
        (Select | Op::Phi, _) => {
            let mut parts = choices(c, inst).iter().map(|&part| inner(part));
            parts.next()?.filter(|&first| parts.all(|wrong| wrong == Some(first)))
        }
        _ => None,
    }
}

pub fn can_sign_extend(c: &Combiner, value: Value, ty: Type, depth: u32) -> bool {
    leaf(c, value, ty, depth).unwrap_or_else(|inst| match c.f.op(inst) {
        Op::Cast(Trunc | ZExt | SExt) => true,
        Op::Bin(Add | Sub | Mul | And | Or | Xor) | Select | Op::Phi => {
            choices(c, inst).iter().all(|&part| can_sign_extend(c, part, ty, depth + 1))
        }
        _ => false,
    })
}

/// Rebuilds an expression that one of the tests above allows; constants are extended by `extension`.
pub fn rebuild(c: &mut Combiner, value: Value, ty: Type, extension: CastOp) -> Value {
    let Value::Inst(inst) = value else { return c.cast(extension, value, ty) };
    let (op, mut operands) = (c.f.op(inst), c.f.operands(inst).to_vec());
    if let Op::Cast(cast) = op {
        return c.before(inst, |c| c.cast(if cast == SExt { SExt } else { ZExt }, operands[0], ty));
    }
    for operand in &mut operands[usize::from(op == Select)..] {
        *operand = rebuild(c, *operand, ty, extension);
    }
    let rebuilt = match op {
        Op::Phi => c.phi_like(inst, &operands).into(),
        _ => c.before(inst, |c| c.emit(op, when(matches!(op, Op::Bin(LShr | AShr)), c.flags(inst)), ty, &operands)),
    };
    c.f.take_name(rebuilt, inst);
    rebuilt
}
