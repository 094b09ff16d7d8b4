//! `llvm.assume`.

use rir_ir::Intrinsic::Assume;

use crate::memory::access::unreachable_here;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, call: Inst) -> Option<Value> {
    let &[condition, _callee] = c.f.operands(call) else { return None };
    let split = |c: &mut Combiner, parts: [Value; 2]| {
        for part in parts {
            c.intrinsic(Assume, NO_FLAGS, Type::VOID, &[part]);
        }
        c.erase(call)
    };
    let is_repeated = c.f.next_inst(call).is_some_and(|next| c.f.operands(next) == c.f.operands(call));
    rules! { c, condition:
        _ if is_repeated => { c.erase(call) };
        ordered({ Operator::Logical(And) }(a, b)) => { split(c, [a, b]) };
        !ordered({ Operator::Logical(Or) }(a, b)) => { let parts = [build!(c, !a), build!(c, !b)]; split(c, parts) };
    }
    (c.is_zero(condition) || c.is_undef(condition)).then(|| unreachable_here(c, call))
}
