//! Finds the identified structs that a module uses. They are printed in the order in which they are met.

use cranelift_entity::EntitySet;

use super::globals::Bodies;
use crate::{
    Attr, Attrs, Const, ConstData, Context, Function, Global, Md, MdData, MdKind, Op, RecordOperand, Sym, Type, Value,
};

pub(super) fn identified_structs(
    ctx: &Context,
    globals: &[Global],
    bodies: &Bodies<'_>,
    named: &[(Sym, Vec<Md>)],
) -> Vec<Type> {
    if !(0..ctx.types.len() as u32).any(|id| is_identified(ctx, Type(id))) {
        return Vec::new();
    }
    let mut finder = Finder {
        ctx,
        found: Vec::new(),
        types: EntitySet::new(),
        constants: EntitySet::new(),
        nodes: EntitySet::new(),
    };
    for &global in globals {
        let data = ctx.global(global);
        finder.ty(data.value_type);
        finder.attrs(&data.attrs);
        data.constants().for_each(|constant| finder.constant(constant));
        if let Some(f) = bodies.get(&global) {
            finder.body(f);
        }
    }
    named.iter().flat_map(|(_, items)| items).for_each(|&md| finder.metadata(md));
    finder.found
}

fn is_identified(ctx: &Context, ty: Type) -> bool {
    ctx.as_struct(ty).is_some_and(|data| data.name.is_some())
}

struct Finder<'a> {
    ctx: &'a Context,
    found: Vec<Type>,
    types: EntitySet<Type>,
    constants: EntitySet<Const>,
    nodes: EntitySet<Md>,
}

impl Finder<'_> {
    fn ty(&mut self, root: Type) {
        if !self.types.insert(root) {
            return;
        }
        let mut stack = vec![root];
        while let Some(ty) = stack.pop() {
            if is_identified(self.ctx, ty) {
                self.found.push(ty);
            }
            stack.extend(self.ctx.subtypes(ty).rev().filter(|&part| self.types.insert(part)));
        }
    }

    fn attrs(&mut self, attrs: &Attrs) {
        for attr in [attrs.function, attrs.ret].iter().chain(attrs.params()).flat_map(|&set| self.ctx.attrs(set)) {
            if let Attr::Type(_, ty) = attr {
                self.ty(*ty);
            }
        }
    }

    fn constant(&mut self, constant: Const) {
        if !self.constants.insert(constant) {
            return;
        }
        self.ty(self.ctx.const_type(constant));
        match self.ctx.const_data(constant) {
            ConstData::Expr(expr) => self.op(expr.op),
            ConstData::Metadata(md) => self.metadata(*md),
            _ => {}
        }
        self.ctx.const_operands(constant).iter().for_each(|&operand| self.constant(operand));
    }

    fn metadata(&mut self, root: Md) {
        if self.nodes.contains(root) {
            return;
        }
        let mut stack: smallvec::SmallVec<[Md; 16]> = smallvec::smallvec![root];
        while let Some(md) = stack.pop() {
            match self.ctx.md_data(md) {
                _ if !self.nodes.insert(md) => {}
                MdData::Value(constant) => self.constant(*constant),
                data => stack.extend(data.references().rev()),
            }
        }
    }

    fn op(&mut self, op: Op) {
        match op {
            Op::Gep(ty) | Op::Alloca { ty, .. } => self.ty(ty),
            Op::Call(site) | Op::Invoke(site) | Op::CallBr(site) => self.attrs(&self.ctx.call_data(site).attrs),
            _ => {}
        }
    }

    fn values(&mut self, values: &[Value]) {
        values.iter().filter_map(|value| value.as_const()).for_each(|constant| self.constant(constant));
    }

    fn body(&mut self, f: &Function) {
        for inst in f.all_insts() {
            self.ty(f.ty(inst));
            self.values(f.operands(inst));
            self.op(f.op(inst));
            f.metadata(inst).iter().filter(|(kind, _)| *kind != MdKind::DBG).for_each(|(_, md)| self.metadata(md));
            for record in f.records_before(inst) {
                f.record(record).operands.iter().map(RecordOperand::values).for_each(|values| self.values(values));
            }
        }
    }
}
