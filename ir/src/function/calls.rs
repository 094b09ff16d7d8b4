//! The parts of a `call`, an `invoke` or a `callbr`.

use super::Function;
use crate::{Attr, AttrKind, AttrPlace, AttrSet, CallData, Context, Global, Inst, Intrinsic, Op, Sym, Value};

impl Function {
    /// `None` if the instruction is no call.
    #[inline]
    pub fn call_data<'c>(&self, ctx: &'c Context, inst: Inst) -> Option<&'c CallData> {
        self.op(inst).call_site().map(|site| ctx.call_data(site))
    }

    /// Changes the attributes, the tail marker or the like of a call.
    pub fn edit_call(&mut self, ctx: &Context, call: Inst, edit: impl FnOnce(&mut CallData)) {
        let mut data = self.call_data(ctx, call).expect("a call").clone();
        edit(&mut data);
        if let Op::Call(site) | Op::Invoke(site) | Op::CallBr(site) = &mut self.insts[call].op {
            *site = ctx.call_site(data);
        }
    }

    #[inline]
    pub fn callee(&self, call: Inst) -> Value {
        *self.operands(call).last().expect("a call has a callee")
    }

    /// The function that the instruction calls directly and with its own type.
    #[inline]
    pub fn called_function(&self, ctx: &Context, inst: Inst) -> Option<Global> {
        self.direct_callee(ctx, inst, self.call_data(ctx, inst)?)
    }

    fn direct_callee(&self, ctx: &Context, call: Inst, data: &CallData) -> Option<Global> {
        let global = ctx.as_global(self.callee(call).as_const()?)?;
        let callee = ctx.global(global);
        (callee.as_function().is_some() && callee.value_type == data.signature).then_some(global)
    }

    #[inline]
    pub fn intrinsic(&self, ctx: &Context, inst: Inst) -> Option<Intrinsic> {
        ctx.global(self.called_function(ctx, inst)?).intrinsic()
    }

    /// The arguments, which are the first operands; none if the instruction is no call.
    pub fn call_args(&self, ctx: &Context, inst: Inst) -> &[Value] {
        let Some(data) = self.call_data(ctx, inst) else { return &[] };
        let bundled: u32 = data.bundles.iter().map(|bundle| bundle.len).sum();
        let operands = self.operands(inst);
        let before_callee = &operands[..operands.len() - 1];
        let destinations = match self.op(inst) {
            Op::Call(_) => 0,
            Op::Invoke(_) => 2,
            _ => before_callee.iter().rev().take_while(|operand| operand.as_block().is_some()).count(),
        };
        &before_callee[..before_callee.len() - destinations - bundled as usize]
    }

    /// The tag and the operands of each operand bundle.
    pub fn bundles<'a>(&'a self, ctx: &'a Context, inst: Inst) -> impl Iterator<Item = (Sym, &'a [Value])> {
        let mut rest = &self.operands(inst)[self.call_args(ctx, inst).len()..];
        self.call_data(ctx, inst).into_iter().flat_map(|data| &data.bundles).map(move |bundle| {
            let own;
            (own, rest) = rest.split_at(bundle.len as usize);
            (bundle.tag, own)
        })
    }

    /// The attributes at `place` on the call itself, and on the function that it calls.
    #[inline]
    pub fn call_attr_sets(&self, ctx: &Context, call: Inst, place: AttrPlace) -> [AttrSet; 2] {
        let Some(data) = self.call_data(ctx, call) else { return [AttrSet::EMPTY; 2] };
        let declared = self.direct_callee(ctx, call, data).map(|callee| ctx.global(callee).attrs.at(place));
        [data.attrs.at(place), declared.unwrap_or_default()]
    }

    /// An attribute of the call, or else of the function that it calls.
    pub fn call_attr<'c>(&self, ctx: &'c Context, call: Inst, place: AttrPlace, kind: AttrKind) -> Option<&'c Attr> {
        self.call_attr_sets(ctx, call, place).into_iter().find_map(|set| ctx.attr(set, kind))
    }

    pub fn call_has_attr(&self, ctx: &Context, call: Inst, place: AttrPlace, kind: AttrKind) -> bool {
        self.call_attr_sets(ctx, call, place).into_iter().any(|set| ctx.has_attr(set, kind))
    }

    /// The attributes at `place` of this function itself.
    pub fn attrs(&self, ctx: &Context, place: AttrPlace) -> AttrSet {
        ctx.global(self.global).attrs.at(place)
    }
}
