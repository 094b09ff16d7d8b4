//! One key for all the ways of writing an operation.

use rir_analysis::Query;
use rir_analysis::effects::{call_is, float_exceptions, function_is, may_access_memory};
use rir_analysis::pattern::{Matcher, min_max_for};
use rir_analysis::pointer::constant_step;
use rir_ir::{ApInt, AttrKind, Attrs, Block, CallData, ConstData, Flags, Inst, IntPred, Intrinsic, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    form: Form,
    ty: Type,
    operands: SmallVec<[Value; 4]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Plain(Op),
    /// A `convergent` call, which depends on the threads that are in its block.
    Convergent(Op, Block),
    /// A `select` on this comparison, with its flags: `[left, right, if_true, if_false]`.
    Choice(Op, Flags),
    MinMax(Intrinsic, Flags),
    Offset(ApInt),
}

/// The key of an instruction whose result depends on its operands alone.
pub fn pure(view: Query, inst: Inst) -> Option<Key> {
    let Query { ctx, f, .. } = view;
    let mut operands: SmallVec<[Value; 4]> = f.operands(inst).into();
    let form = match f.op(inst) {
        Op::Call(_) => return is_pure_call(view, inst).then(|| call(view, inst)),
        Op::Select => select(view, &mut operands),
        op @ (Op::ICmp(_) | Op::FCmp(_)) => {
            let is_reversed = (operands[0], rank(op)) > (operands[1], rank(swapped(op)));
            operands.sort();
            Form::Plain(if is_reversed { swapped(op) } else { op })
        }
        Op::Bin(op) if op.is_commutative() => {
            operands.sort();
            Form::Plain(Op::Bin(op))
        }
        op @ Op::Gep(_) => match constant_step(ctx, f, inst) {
            Some(offset) => {
                operands.truncate(1);
                Form::Offset(offset)
            }
            None => Form::Plain(op),
        },
        op @ (Op::Bin(_) | Op::FNeg | Op::Cast(_) | Op::Freeze | Op::ExtractElement | Op::InsertElement) => {
            Form::Plain(op)
        }
        op @ (Op::ShuffleVector(_) | Op::ExtractValue(_) | Op::InsertValue(_)) => Form::Plain(op),
        _ => return None,
    };
    Some(Key { form, ty: f.ty(inst), operands })
}

fn is_pure_call(Query { ctx, f, .. }: Query, call: Inst) -> bool {
    if let Some(exceptions) = float_exceptions(ctx, f, call) {
        let is_dynamic = |arg: &Value| match arg.as_const().map(|it| ctx.const_data(it)) {
            Some(&ConstData::Metadata(mode)) => ctx.md_as_bytes(mode) == Some(b"round.dynamic"),
            _ => false,
        };
        let name = f.called_function(ctx, call).map(|callee| ctx.global_name(callee)).unwrap_or_default();
        let operation = name.split(|&byte| byte == b'.').nth(3).unwrap_or_default();
        let is_basic = matches!(operation, b"fadd" | b"fsub" | b"fmul" | b"fdiv" | b"frem" | b"fcmp" | b"fcmps")
            || matches!(operation, b"fptosi" | b"sitofp" | b"fptoui" | b"uitofp");
        return is_basic && exceptions != b"fpexcept.strict" && !f.call_args(ctx, call).iter().any(is_dynamic);
    }
    // A coroutine can go on in another thread, and what tells threads apart counts as pure.
    f.ty(call) != Type::VOID && !may_access_memory(ctx, f, call) && !function_is(ctx, f, AttrKind::PresplitCoroutine)
}

/// The key of a call, without its attributes.
pub fn call(Query { ctx, f, .. }: Query, call: Inst) -> Key {
    let data = f.call_data(ctx, call).expect("a call");
    let op = Op::Call(ctx.call_site(CallData { attrs: Attrs::default(), ..data.clone() }));
    let mut operands: SmallVec<[Value; 4]> = f.operands(call).into();
    if f.intrinsic(ctx, call).is_some_and(Intrinsic::is_commutative) {
        operands[..2].sort();
    }
    // Two of a statepoint's live values may be the same.
    if f.called_function(ctx, call)
        .is_some_and(|callee| ctx.global_name(callee).starts_with(b"llvm.experimental.gc.relocate"))
        && let Some(statepoint) = operands[0].as_inst()
        && let Some((_, live)) = f.bundles(ctx, statepoint).find(|&(tag, _)| ctx.bytes(tag) == b"gc-live")
    {
        for index in &mut operands[1..3] {
            let position = index.as_const().and_then(|it| ctx.as_int(it)?.to_u64());
            *index = position.and_then(|at| live.get(at as usize).copied()).unwrap_or(*index);
        }
    }
    let is_convergent = call_is(ctx, f, call, AttrKind::Convergent);
    Key {
        form: if is_convergent { Form::Convergent(op, f.block_of(call)) } else { Form::Plain(op) },
        ty: f.ty(call),
        operands,
    }
}

fn select(view: Query, operands: &mut SmallVec<[Value; 4]>) -> Form {
    let (mut condition, mut if_true, mut if_false) = (operands[0], operands[1], operands[2]);
    let is_strict_not =
        |inst: Inst| view.f.operands(inst).iter().any(|&it| view.int_of(it).is_some_and(ApInt::is_all_ones));
    if let Some(inner) = view.as_not(condition).filter(|_| condition.as_inst().is_some_and(is_strict_not)) {
        (condition, if_true, if_false) = (inner, if_false, if_true);
    }
    let Some((mut op @ (Op::ICmp(_) | Op::FCmp(_)), &[left, right])) = view.parts(condition) else {
        *operands = smallvec![condition, if_true, if_false];
        return Form::Plain(Op::Select);
    };
    let picking = |pred: IntPred| match (if_true, if_false) {
        arms if arms == (left, right) => min_max_for(pred.strict()),
        arms if arms == (right, left) => min_max_for(pred.swapped().strict()),
        _ => None,
    };
    if let Op::ICmp(pred) = op
        && let Some(kind) = picking(pred)
    {
        *operands = smallvec![left.min(right), left.max(right)];
        return Form::MinMax(kind, view.flags(condition));
    }
    if rank(inverse(op)) < rank(op) {
        (op, if_true, if_false) = (inverse(op), if_false, if_true);
    }
    *operands = smallvec![left, right, if_true, if_false];
    Form::Choice(op, view.flags(condition))
}

fn rank(comparison: Op) -> u8 {
    match comparison {
        Op::ICmp(pred) => pred as u8,
        Op::FCmp(pred) => pred as u8,
        _ => 0,
    }
}

fn swapped(comparison: Op) -> Op {
    match comparison {
        Op::ICmp(pred) => Op::ICmp(pred.swapped()),
        Op::FCmp(pred) => Op::FCmp(pred.swapped()),
        other => other,
    }
}

fn inverse(comparison: Op) -> Op {
    match comparison {
        Op::ICmp(pred) => Op::ICmp(pred.inverse()),
        Op::FCmp(pred) => Op::FCmp(pred.inverse()),
        other => other,
    }
}
