//! Instructions.

use super::Printer;
use crate::{Access, AtomicOrdering, CallData, Context, Function, Inst, Op, Sym, TailKind, Type, TypeData, Value};

/// The start of a line that continues an instruction.
const CONTINUATION: &str = "\n          ";

impl Printer<'_> {
    /// An instruction of the entered function, indented and without a newline.
    pub fn instruction(&mut self, inst: Inst) {
        let (ctx, f) = (self.ctx, self.function());
        let (op, ty, operands) = (f.op(inst), f.ty(inst), f.operands(inst));
        self.put("  ");
        if ty != Type::VOID {
            self.value(inst);
            self.put(" = ");
        }
        let call = f.call_data(ctx, inst);
        if let Some(data) = call {
            self.word_if(data.tail != TailKind::None, data.tail.name());
        }
        let takes_flags = !matches!(op, Op::Select | Op::Phi | Op::Call(_)) || ctx.takes_fast_math(ty);
        self.put(op.name()).flags(if takes_flags { f.flags(inst) } else { Default::default() });
        match call {
            Some(data) => self.call(inst, data),
            None if op.is_terminator() || op.is_exception_pad() => self.control_operands(op, ty, operands),
            None => self.put(" ").value_operands(inst),
        }
        self.attachments(f.metadata(inst), ", ");
        if let Some(pointers) = call.and_then(|_| relocated_pointers(ctx, f, inst)) {
            self.put(" ; (").separated(", ", pointers, Self::value).put(")");
        }
    }

    fn typed_values(&mut self, values: &[Value]) -> &mut Self {
        self.separated(", ", values.iter().copied(), Self::typed_value)
    }

    /// `TYPE A, B`
    fn pair(&mut self, operands: &[Value]) -> &mut Self {
        self.ty(self.type_of(operands[0]));
        self.put(" ").separated(", ", operands.iter().copied(), Self::value)
    }

    /// A type and a comma.
    fn leading_type(&mut self, ty: Type) -> &mut Self {
        self.ty(ty);
        self.put(", ")
    }

    fn value_operands(&mut self, inst: Inst) {
        let (ctx, f) = (self.ctx, self.function());
        let (op, ty, operands) = (f.op(inst), f.ty(inst), f.operands(inst));
        match op {
            Op::Bin(_) => self.pair(operands).done(),
            Op::ICmp(pred) => self.put(pred.name()).put(" ").pair(operands).done(),
            Op::FCmp(pred) => self.put(pred.name()).put(" ").pair(operands).done(),
            Op::Cast(_) => self.typed_values(operands).put(" to ").ty(ty),
            Op::VaArg => self.typed_values(operands).put(", ").ty(ty),
            Op::Gep(source) => self.leading_type(source).typed_values(operands).done(),
            Op::ShuffleVector(mask) => self.typed_values(operands).shuffle_mask(ty, ctx.indices(mask)),
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                ctx.indices(path)
                    .iter()
                    .fold(self.typed_values(operands), |printer, &index| printer.put(", ").number(index));
            }
            Op::Phi => {
                self.ty(ty);
                self.put(" ").separated(", ", f.incoming(inst), |printer, (value, from)| {
                    printer.put("[ ").separated(", ", [value, from.into()], Self::value).put(" ]");
                });
            }
            Op::Alloca { ty: allocated, align, inalloca, swifterror } => {
                self.word_if(inalloca, "inalloca").word_if(swifterror, "swifterror").ty(allocated);
                if operands[0] != ctx.small_int(Type::I32, 1).into() {
                    self.put(", ").typed_values(operands);
                }
                self.put(", align ").number(align.bytes());
                if let Some(space @ 1..) = ctx.address_space(ty) {
                    self.put(", addrspace(").number(space).put(")");
                }
            }
            Op::Fence { ordering, scope } => {
                self.out.pop();
                self.ordering(scope, ordering);
            }
            _ => match op.access() {
                Some(access) => self.memory_access(op, access, ty, operands),
                None => self.typed_values(operands).done(),
            },
        }
    }

    fn ordering(&mut self, scope: Sym, ordering: AtomicOrdering) {
        if scope != Sym::EMPTY {
            self.put(" syncscope(").quoted(scope).put(")");
        }
        self.put(" ").put(ordering.name());
    }

    fn memory_access(&mut self, op: Op, access: Access, ty: Type, operands: &[Value]) {
        self.word_if(access.is_atomic() && matches!(op, Op::Load(_) | Op::Store(_)), "atomic");
        self.word_if(matches!(op, Op::CmpXchg { weak: true, .. }), "weak").word_if(access.volatile, "volatile");
        match op {
            Op::Load(_) => self.leading_type(ty),
            Op::AtomicRmw(update, _) => self.put(update.name()).put(" "),
            _ => self,
        }
        .typed_values(operands);
        if access.is_atomic() {
            self.ordering(access.scope, access.ordering);
        }
        if let Op::CmpXchg { failure, .. } = op {
            self.ordering(Sym::EMPTY, failure);
        }
        self.put(", align ").number(access.align.bytes());
    }

    fn control_operands(&mut self, op: Op, ty: Type, operands: &[Value]) {
        match (op, operands) {
            (Op::Unreachable, _) => {}
            (Op::Ret, []) => self.put(" void").done(),
            (Op::Switch, _) => {
                self.put(" ").typed_values(&operands[..2]).put(" [");
                operands[2..]
                    .chunks(2)
                    .fold(self, |printer, case| printer.put("\n    ").typed_values(case))
                    .put("\n  ]");
            }
            (Op::IndirectBr, _) => {
                self.put(" ").typed_values(&operands[..1]).put(", [").typed_values(&operands[1..]).put("]").done()
            }
            (Op::LandingPad { cleanup }, _) => {
                self.put(" ").ty(ty);
                if cleanup {
                    self.put(CONTINUATION).put("cleanup");
                }
                for &clause in operands {
                    let is_filter = matches!(self.ctx.type_data(self.type_of(clause)), TypeData::Array { .. });
                    self.put(CONTINUATION).put(if is_filter { "filter " } else { "catch " }).typed_value(clause);
                }
            }
            (Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. }, [parent, rest @ ..]) => {
                let (unwind, listed) = rest.split_at(usize::from(op == Op::CatchSwitch { unwinds: true }));
                self.put(" within ").value(*parent);
                self.put(" [").typed_values(listed).put("]");
                if op.is_terminator() {
                    self.unwind_destination(unwind);
                }
            }
            (Op::CatchRet | Op::CleanupRet, [pad, rest @ ..]) => {
                self.put(" from ").value(*pad);
                if op == Op::CatchRet {
                    self.put(" to ").typed_values(rest).done()
                } else {
                    self.unwind_destination(rest)
                }
            }
            _ => self.put(" ").typed_values(operands).done(),
        }
    }

    fn unwind_destination(&mut self, destination: &[Value]) {
        self.put(if destination.is_empty() { " unwind to caller" } else { " unwind " }).typed_values(destination);
    }

    fn call(&mut self, inst: Inst, data: &CallData) {
        let (ctx, f) = (self.ctx, self.function());
        let signature = ctx.as_function(data.signature).expect("a function type");
        self.convention_and_result(data.conv, data.attrs.ret);
        self.code_address_space(ctx.address_space(self.type_of(f.callee(inst))).unwrap_or(0));
        self.put(" ").ty(if signature.variadic { data.signature } else { signature.ret });
        self.put(" ").value(f.callee(inst));
        let args = f.call_args(ctx, inst);
        self.put("(").separated(", ", args.iter().enumerate(), |printer, (index, &arg)| {
            printer.word_if(!arg.is_const() && signature.params.get(index) == Some(&Type::METADATA), "metadata");
            printer.ty(printer.type_of(arg));
            printer.attr_set(data.attrs.param(index)).put(" ").value(arg);
        });
        let forwards = data.tail == TailKind::MustTail
            && ctx.as_function(ctx.global(f.global).value_type).is_some_and(|own| own.variadic);
        self.ellipsis(forwards, args.len()).put(")").group_reference(data.attrs.function);
        if !data.bundles.is_empty() {
            let bundle = |printer: &mut Self, (tag, operands)| {
                printer.quoted(tag).put("(").typed_values(operands).put(")").done()
            };
            self.put(" [ ").separated(", ", f.bundles(ctx, inst), bundle).put(" ]");
        }
        let destinations =
            || f.operands(inst).iter().copied().filter(|operand| operand.as_block().is_some()).collect::<Vec<_>>();
        if f.op(inst).is_terminator()
            && let [normal, others @ ..] = &destinations()[..]
        {
            self.put(CONTINUATION).put("to ").typed_value(*normal);
            if let Op::Invoke(_) = f.op(inst) {
                self.unwind_destination(others)
            } else {
                self.put(" [").typed_values(others).put("]").done()
            }
        }
    }
}

/// The base and the derived pointer that a `gc.relocate` names by their positions in its statepoint.
fn relocated_pointers(ctx: &Context, f: &Function, call: Inst) -> Option<[Value; 2]> {
    f.called_function(ctx, call)
        .filter(|&callee| ctx.global_name(callee).starts_with(b"llvm.experimental.gc.relocate"))?;
    let &[token, base, derived] = f.call_args(ctx, call) else { return None };
    let Some(mut statepoint) = token.as_inst() else { return Some([token; 2]) };
    if let Op::LandingPad { .. } = f.op(statepoint) {
        statepoint = f.terminator(f.unique_predecessor(f.block_of(statepoint))?);
    }
    let live = f.bundles(ctx, statepoint).find(|(tag, _)| ctx.bytes(*tag) == b"gc-live");
    let live = live.map_or(f.call_args(ctx, statepoint), |(_, operands)| operands);
    let at = |position: Value| live.get(ctx.as_int(position.as_const()?)?.to_u64()? as usize).copied();
    Some([at(base)?, at(derived)?])
}
