//! Types as rows of scalars, and constants as lanes and bytes.

use std::rc::Rc;

use rir_ir::{BinOp, CastOp, Const, ConstData, Flags, GepStep, GlobalKind, Op, Size, Type, TypeData, Value};

use super::lane::{Lane, MAX_WIDTH, Scalar, State, mask, signed};
use super::memory::{Byte, Place, encode};

use super::program::Program;
use super::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub scalar: Scalar,
    /// In bytes.
    pub offset: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub parts: Vec<Part>,
    /// The bytes that a store writes.
    pub size: usize,
    /// Whether it has a vector whose lanes do not start at bytes.
    pub is_bit_packed: bool,
}

const MAX_LANES: usize = 1024;

impl<'m> Program<'m> {
    pub fn bytes(&mut self, size: Size) -> u64 {
        self.uses_vscale |= size.scalable;
        size.min.wrapping_mul(if size.scalable { self.vscale.into() } else { 1 })
    }

    /// `None` for a type that runs cannot hold.
    pub fn shape(&mut self, ty: Type) -> Option<Rc<Shape>> {
        if let Some(shape) = self.shapes.get(&ty) {
            return shape.clone();
        }
        let mut shape = Shape::default();
        let shape = self.flatten(ty, 0, &mut shape).map(|()| {
            shape.size = self.ctx.store_size(ty).map_or(0, |size| self.bytes(size)) as usize;
            Rc::new(shape)
        });
        self.shapes.insert(ty, shape.clone());
        shape
    }

    fn flatten(&mut self, ty: Type, offset: usize, shape: &mut Shape) -> Option<()> {
        let ctx = self.ctx;
        let scalar = match ctx.type_data(ty) {
            TypeData::Void | TypeData::Metadata | TypeData::Label => return Some(()),
            &TypeData::Int(width) if width <= MAX_WIDTH => Scalar::Int(width),
            &TypeData::Float(kind) => Scalar::Float(kind),
            &TypeData::Ptr(space) => {
                let width = ctx.layout.pointer_bits(0);
                let is_usual = ctx.layout.pointer_bits(space) == width && ctx.layout.index_bits(space) == width;
                is_usual.then_some(Scalar::Pointer(width))?
            }
            TypeData::Vector { element, .. } | TypeData::Array { element, .. } => {
                let count = self.member_count(ty).filter(|&count| count <= MAX_LANES as u64)?;
                shape.is_bit_packed |= ctx.is_vector(ty) && !ctx.scalar_bits(ty).is_multiple_of(8);
                let stride = self.stride(ty)? as usize;
                return (0..count as usize)
                    .try_for_each(|index| self.flatten(*element, offset + index * stride, shape));
            }
            TypeData::Struct(data) => {
                let layout = ctx.struct_layout(ty)?;
                return data.fields.iter().zip(&layout.offsets).try_for_each(|(&field, &min)| {
                    let start = self.bytes(Size { min, scalable: layout.size.scalable }) as usize;
                    self.flatten(field, offset + start, shape)
                });
            }
            _ => return None,
        };
        shape.parts.push(Part { scalar, offset });
        (shape.parts.len() <= MAX_LANES).then_some(())
    }

    pub fn member_count(&mut self, ty: Type) -> Option<u64> {
        match self.ctx.lanes(ty) {
            Some(lanes) => Some(self.bytes(Size { min: lanes.count.into(), scalable: lanes.scalable })),
            None => self.ctx.member_count(ty),
        }
    }

    /// The bytes between the members of a vector or an array.
    fn stride(&mut self, ty: Type) -> Option<u64> {
        if self.ctx.is_vector(ty) {
            return Some(self.ctx.scalar_bits(ty).div_ceil(8).into());
        }
        Some(self.bytes(self.ctx.alloc_size(self.ctx.member_type(ty, 0)?)?))
    }

    /// Appends the lanes of a constant whose type has a shape.
    pub fn constant(&mut self, w: &mut World<'m>, constant: Const, out: &mut Vec<Lane>) {
        let ctx = self.ctx;
        let Some(shape) = self.shape(ctx.const_type(constant)) else { return };
        let scalars = shape.parts.iter().map(|part| part.scalar);
        match ctx.const_data(constant) {
            ConstData::Zero => out.extend(scalars.map(|_| Lane::known(0))),
            ConstData::Undef => out.extend(scalars.map(Lane::undef)),
            ConstData::Poison => out.extend(scalars.map(|_| Lane::POISON)),
            ConstData::Splat(lane) => scalars.for_each(|_| self.constant(w, *lane, out)),
            ConstData::Aggregate(members) => members.iter().for_each(|&member| self.constant(w, member, out)),
            ConstData::Bytes(bytes) => out.extend(bytes.iter().map(|&byte| Lane::known(byte.into()))),
            _ if shape.parts.len() == 1 => out.push(self.scalar_constant(w, constant, 0).unwrap_or(Lane::UNSURE)),
            _ => out.extend(scalars.map(|_| Lane::UNSURE)),
        }
    }

    fn scalar_constant(&mut self, w: &mut World<'m>, constant: Const, depth: u32) -> Option<Lane> {
        let ctx = self.ctx;
        let width = self.shape(ctx.const_type(constant)).filter(|_| depth < 32)?.parts.first()?.scalar.width();
        let expr = match ctx.const_data(constant) {
            ConstData::Int(value) => return Some(Lane::of_int(value)),
            ConstData::Float(value) => return Some(Lane::known(value.raw())),
            ConstData::Zero => return Some(Lane::known(0)),
            &ConstData::Global(global) => {
                return match ctx.global(global).kind {
                    GlobalKind::Alias(_) if ctx.global(global).linkage.is_interposable() => None,
                    GlobalKind::Alias(aliasee) => self.scalar_constant(w, aliasee, depth + 1),
                    GlobalKind::IFunc(_) => None,
                    GlobalKind::Function(_) | GlobalKind::Variable(_) => {
                        let id = w.globals.object(&mut w.objects, self.side, global).ok()?;
                        Some(Lane::pointer(w.objects.base(id), id.into()))
                    }
                };
            }
            ConstData::Expr(expr) if expr.in_range.is_none() => expr,
            _ => return None,
        };
        let operands: Option<Vec<Lane>> =
            expr.operands.iter().map(|&operand| self.scalar_constant(w, operand, depth + 1)).collect();
        let operands = operands.filter(|operands| operands.iter().all(|lane| lane.is_known()))?;
        let first = operands[0];
        let keeps_width = ctx.scalar_bits(ctx.const_type(expr.operands[0])) == width;
        match expr.op {
            Op::Gep(source) => {
                let indices: Vec<Value> = expr.operands[1..].iter().map(|&index| index.into()).collect();
                let mut offset = 0i128;
                for (position, step) in ctx.gep_steps(source, &indices)?.into_iter().enumerate() {
                    let index = Some(operands[position + 1]).filter(|index| index.is_plain())?;
                    let index = signed(index.bits, ctx.scalar_bits(ctx.const_type(expr.operands[position + 1])));
                    offset = offset.checked_add(match step {
                        GepStep::Field { offset, .. } => self.bytes(offset).into(),
                        GepStep::Element { stride, .. } => index.checked_mul(self.bytes(stride).into())?,
                    })?;
                }
                let result = Lane { bits: first.bits.wrapping_add(offset as u128) & mask(width), ..first };
                let is_inside = w.objects.of(first.provenance).is_some_and(|id| {
                    (0..=w.objects[id].on(self.side).bounds.end).contains(&w.objects.offset(id, result.address()))
                });
                (expr.flags.is_empty() || is_inside && (offset >= 0 || !expr.flags.contains(Flags::NUW)))
                    .then_some(result)
            }
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) if keeps_width => Some(first),
            Op::Cast(CastOp::IntToPtr | CastOp::PtrToInt | CastOp::Trunc) if first.is_plain() => {
                Some(Lane::known(first.bits & mask(width)))
            }
            Op::Bin(BinOp::Add) if operands[1].is_plain() && expr.flags.is_empty() => {
                Some(Lane { bits: first.bits.wrapping_add(operands[1].bits) & mask(width), ..first })
            }
            _ => None,
        }
    }

    /// The word of a global's initializer that holds `place`.
    pub fn initial_word(&mut self, w: &mut World<'m>, place: Place) -> [Byte; 8] {
        let key = (place.object, place.offset >> 3);
        if let Some(&word) = self.initial_words.get(&key) {
            return word;
        }
        w.work += 30;
        // Padding is zero in the object file, and undef to some of LLVM's folds.
        let mut word = [Byte::in_state(State::Unsure); 8];
        if let Some(initializer) =
            w.globals.data(place.object, self.side).and_then(|data| data.definitive_initializer())
        {
            self.lay_out(w, initializer, -(place.offset & !7), &mut word);
        }
        self.initial_words.insert(key, word);
        word
    }

    /// Writes those bytes of a constant that fall into `word`, from whose start it begins at `start`.
    fn lay_out(&mut self, w: &mut World<'m>, constant: Const, start: i64, word: &mut [Byte; 8]) -> Option<()> {
        let (ctx, ty) = (self.ctx, self.ctx.const_type(constant));
        let size = i64::try_from(ctx.store_size(ty)?.fixed()?).ok()?;
        let overlap = start.max(0)..start.saturating_add(size).min(8);
        if overlap.is_empty() || ctx.is_vector(ty) && !ctx.scalar_bits(ty).is_multiple_of(8) {
            return None;
        }
        let mut set = |byte: &dyn Fn(usize) -> Byte| {
            overlap.clone().for_each(|at| word[at as usize] = byte((at - start) as usize))
        };
        match (ctx.const_data(constant), ctx.type_data(ty)) {
            (ConstData::Zero, _) => set(&|_| Byte::in_state(State::Known)),
            (ConstData::Undef | ConstData::Poison, _) => {}
            (ConstData::Bytes(bytes), _) => set(&|index| Byte { data: bytes[index], ..Byte::in_state(State::Known) }),
            (ConstData::Aggregate(members), TypeData::Struct(_)) => {
                for (&member, &offset) in members.iter().zip(&ctx.struct_layout(ty)?.offsets) {
                    self.lay_out(w, member, start + offset as i64, word);
                }
            }
            (_, TypeData::Array { .. } | TypeData::Vector { .. }) => {
                let stride = self.stride(ty)?.max(1) as i64;
                for index in (overlap.start - start) / stride..=(overlap.end - 1 - start) / stride {
                    self.lay_out(w, ctx.member(constant, index as u64)?, start + index * stride, word);
                }
            }
            _ => {
                let scalar = self.shape(ty)?.parts.first()?.scalar;
                let lane = self.scalar_constant(w, constant, 0)?;

                let bytes = encode(lane, scalar, self.big_endian);
                set(&|index| bytes[index]);
            }
        }
        Some(())
    }
}
