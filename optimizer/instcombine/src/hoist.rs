//! Moving an operation into the arms of a select or the inputs of a phi, where parts of it fold.

use rir_analysis::effects::{always_continues, is_safe_to_speculate, is_safe_with_any_operands};
use rir_ir::fold::identity;
use smallvec::SmallVec;

use super::prelude::*;

type Operands = SmallVec<[Value; 4]>;

/// For an operation whose first operand is a select or a phi, and whose second is a constant.
pub fn into_select_or_phi(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [chosen, _] = Some(c.operands(inst)).filter(|[_, other]| other.is_const())?;
    into_select(c, inst, chosen).or_else(|| into_phi(c, inst, chosen))
}

/// `op(test ? x : y)` is `test ? op(x) : op(y)`, if at least one of the two simplifies.
pub fn into_select(c: &mut Combiner, inst: Inst, select: Value) -> Option<Value> {
    c.one_use(select).then(|| into_shared_select(c, inst, select))?
}

/// [`into_select`], even if the select stays alive.
pub fn into_shared_select(c: &mut Combiner, inst: Inst, select: Value) -> Option<Value> {
    let [test, on_true, on_false] = c.operands_as(select, Select).filter(|_| !c.is_bool(select))?;
    if c.is_vector(test) && c.ctx.lanes(c.ty(test)) != c.ctx.lanes(c.ty(inst)) {
        return None;
    }
    // A float minimum or maximum is better left recognizable.
    if c.one_use(test) && c.orders_in(test, class::fcmp).any(|(_, pair)| pair == [on_true, on_false]) {
        return None;
    }
    let arms = [(on_true, Eq), (on_false, Ne)].map(|(arm, equal)| {
        let replaced = |&operand: &Value| if operand == select { arm } else { operand };
        let operands: Operands = c.f.operands(inst).iter().map(replaced).collect();
        let refined = |&operand: &Value| match c.operands_as(test, equal) {
            _ if operand == select => arm,
            Some([x, y]) if x == operand && c.is_int(x) && c.well_defined(y) => y,
            _ if c.operands_as(operand, ZExt) == Some([test]) => c.int_like(operand, equal == Eq),
            _ => operand,
        };
        let refined: Operands = c.f.operands(inst).iter().map(refined).collect();
        (c.query().simplify_with_operands(inst, &refined), operands)
    });
    let folded = arms.iter().filter(|(simple, _)| simple.is_some()).count();
    if folded == 0 || (folded == 1 && !is_safe_with_any_operands(c.ctx, c.f, inst)) {
        return None;
    }
    let [on_true, on_false] = arms.map(|(simple, operands)| simple.unwrap_or_else(|| speculate(c, inst, &operands)));
    let result = build!(c, Select(test, on_true, on_false));
    if let (Value::Inst(old), Value::Inst(new)) = (select, result) {
        c.f.copy_metadata(old, new, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
    }
    Some(result)
}

fn speculate(c: &mut Combiner, inst: Inst, operands: &[Value]) -> Value {
    let copy = c.copy_with(inst, operands);
    if c.f.op(copy).call_site().is_some() {
        let ctx = c.ctx;
        c.f.edit_call(ctx, copy, |call| call.attrs = Default::default());
    }
    copy.into()
}

/// `op(phi(x, y))` is `phi(op(x), op(y))`, if all but one of those simplify.
pub fn into_phi(c: &mut Combiner, inst: Inst, phi: Value) -> Option<Value> {
    let phi = phi.as_inst().filter(|&phi| c.f.op(phi) == Op::Phi && !c.f.operands(phi).is_empty())?;
    let (block, dominators) = (c.f.block_of(phi), c.dominators());
    let twins = c.few_users(phi.into()).filter(|users| users.iter().all(|&user| is_twin(c, user, inst)))?;
    let local_phi =
        |operand: Value| operand.as_inst().filter(|&own| c.f.op(own) == Op::Phi && c.f.block_of(own) == block);
    let available = |&operand: &Value| {
        local_phi(operand).is_some()
            || operand.as_inst().is_none_or(|own| dominators.strictly_dominates(c.f.block_of(own), block))
    };
    if !c.f.operands(inst).iter().all(available) {
        return None;
    }
    let mut inputs = Vec::new();
    let mut unfolded = None;
    for (index, (value, from)) in c.f.incoming(phi).enumerate() {
        let translate = |&operand: &Value| match local_phi(operand) {
            Some(own) if own == phi => Some(value),
            Some(other) => c.f.incoming_value(other, from),
            None => Some(operand),
        };
        let operands: Operands = c.f.operands(inst).iter().map(translate).collect::<Option<_>>()?;
        let simple = simplify_on_edge(c, inst, &operands, (from, block)).filter(|&simple| simple != phi.into());
        if simple.is_none() {
            let direct = c.f.op(c.f.terminator(from)) == Op::Br && dominators.is_reachable(from);
            if unfolded.is_some()
                || !direct
                || dominators.dominates(block, from)
                || !is_safe_with_any_operands(c.ctx, c.f, inst)
            {
                return None;
            }
            unfolded = Some((index, from, operands));
        }
        inputs.push(simple.unwrap_or(value));
    }
    if let Some((index, from, operands)) = unfolded {
        inputs[index] = c.before(c.f.terminator(from), |c| speculate(c, inst, &operands));
    }
    let merged = c.phi_like(phi, &inputs);
    c.f.take_name(merged, phi);
    for twin in twins {
        if twin != inst && c.f.is_placed(twin) {
            c.replace_and_erase(twin, merged.into());
        }
    }
    Some(merged.into())
}

fn is_twin(c: &Combiner, a: Inst, b: Inst) -> bool {
    c.f.op(a) == c.f.op(b) && c.ty(a) == c.ty(b) && c.flags(a) == c.flags(b) && c.f.operands(a) == c.f.operands(b)
}

fn simplify_on_edge(c: &Combiner, inst: Inst, operands: &[Value], (from, to): (Block, Block)) -> Option<Value> {
    let branch = c.f.terminator(from);
    let query = c.query().at(branch);
    let simple = query.simplify_with_operands(inst, operands);
    simple.filter(|simple| simple.as_const().is_none_or(|constant| c.ctx.as_expr(constant).is_none())).or_else(|| {
        let (Op::ICmp(pred), Some([test, taken, other])) = (c.f.op(inst), c.operands_as(branch.into(), Op::CondBr))
        else {
            return None;
        };
        let truth =
            query.implies_icmp(test, taken == to.into(), pred, operands[0], operands[1]).filter(|_| taken != other)?;
        Some(c.int_like(inst, truth))
    })
}

/// A binary operation on two phis of its own block.
pub fn binary_of_phis(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [Value::Inst(left), Value::Inst(right)]) = c.operands_in(inst.into(), class::binary)? else { return None };
    let block = c.f.block_of(inst);
    if ![left, right].iter().all(|&phi| c.f.op(phi) == Op::Phi && c.one_use(phi) && c.f.block_of(phi) == block) {
        return None;
    }
    let aligned = c.f.phi_blocks(left) == c.f.phi_blocks(right);
    if let Some(neutral) = identity(c.ctx, op, c.ty(inst)).filter(|_| op.is_commutative() && aligned) {
        let other =
            |(&x, &y): (&Value, &Value)| if x == neutral.into() { Some(y) } else { (y == neutral.into()).then_some(x) };
        if let Some(values) = c.f.operands(left).iter().zip(c.f.operands(right)).map(other).collect::<Option<Vec<_>>>()
        {
            return Some(c.phi_like(left, &values).into());
        }
    }
    let &[first, second] = c.f.phi_blocks(left) else { return None };
    let (constant_from, other_from) =
        if c.immediate(c.f.operand(left, 0)).is_some() { (first, second) } else { (second, first) };
    let inputs = |from| Some([c.f.incoming_value(left, from)?, c.f.incoming_value(right, from)?]);
    let (folded, others) = (c.fold(Op::Bin(op), c.ty(inst), &inputs(constant_from)?)?, inputs(other_from)?);
    let branch = c.f.terminator(other_from);
    let reached =
        c.f.insts(block)
            .take_while(|&earlier| earlier != inst)
            .enumerate()
            .all(|(seen, earlier)| seen < 64 && always_continues(c.ctx, c.f, earlier));
    if c.f.op(branch) != Op::Br || !c.dominators().is_reachable(other_from) || !reached {
        return None;
    }
    let moved = c.before(branch, |c| c.emit(Op::Bin(op), c.f.flags(inst), c.ty(inst), &others));
    let phi = c.phi_like(left, &[moved, folded]);
    c.f.set_phi_blocks(phi, vec![other_from, constant_from]);
    Some(phi.into())
}

/// A binary operation on one select, or on two with one condition, whose arms simplify.
pub fn binary_of_selects(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    let fast = c.flags(inst) & Flags::FAST;
    let simplify = |c: &Combiner, x, y| c.query().simplify_bin(op, fast, x, y);
    let (test, pairs, may_build) = match (c.operands_as(left, Select), c.operands_as(right, Select)) {
        (Some([test, a, b]), Some([same, d, e])) if test == same => {
            (test, [[a, d], [b, e]], c.one_use(left) && c.one_use(right))
        }
        (Some([test, a, b]), _) if c.one_use(left) => (test, [[a, right], [b, right]], false),
        (_, Some([test, d, e])) if c.one_use(right) => (test, [[left, d], [left, e]], false),
        _ => return None,
    };
    let simple = pairs.map(|[x, y]| simplify(c, x, y));
    let mut arm = |index: usize| {
        let [x, y] = pairs[index];
        simple[index].or_else(|| {
            simple[1 - index]?;
            rules! { c, x, y:
                _, _ if may_build && is_safe_to_speculate(c.ctx, c.f, inst) && !op.is_division() => op[fast](x, y);
                -n, z if op == Add && y == right => z - n;
                z, -n if op == Add && x == left => z - n;
            }
            None
        })
    };
    let (on_true, on_false) = (arm(0)?, arm(1)?);
    Some(build!(c, Select[fast](test, on_true, on_false)))
}

/// A binary operation on a select and on an extension of its condition, which each arm knows.
pub fn binary_of_select_and_its_condition(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    for (extended, select) in [(left, right), (right, left)] {
        let Some((cast, [bit])) = c.operands_in(extended, class::extension) else { continue };
        let Some([test, on_true, on_false]) = c.operands_as(select, Select) else { continue };
        if bit != test && c.as_not(bit) != Some(test) {
            continue;
        }
        let [on_true, on_false] = [(on_true, bit == test), (on_false, bit != test)].map(|(arm, set)| {
            let known = i32::from(set) * if cast == ZExt { 1 } else { -1 };
            if extended == left { build!(c, op(known, arm)) } else { build!(c, op(arm, known)) }
        });
        return Some(build!(c, Select(test, on_true, on_false)));
    }
    None
}
