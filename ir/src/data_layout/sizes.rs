//! The sizes, alignments and offsets of types.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::Alignment;
use crate::{Align, Context, Type, TypeData, Value};

/// The layouts that have been worked out, by the id of the type: analyses ask for them at each access of memory.
///
/// Only a type with a size has an entry. Its layout is final, whereas an opaque struct may still get fields.
#[derive(Default)]
pub(super) struct TypeLayouts(boxcar::Vec<OnceLock<TypeLayout>>);

impl TypeLayouts {
    #[inline]
    fn entry(&self, ty: Type) -> &OnceLock<TypeLayout> {
        loop {
            match self.0.get(ty.0 as usize) {
                Some(entry) => return entry,
                None => self.0.push(OnceLock::new()),
            };
        }
    }
}

struct TypeLayout {
    bits: Size,
    align: Alignment,
    fields: Option<Arc<StructLayout>>,
}

pub struct StructLayout {
    pub size: Size,
    pub align: Align,
    /// In bytes.
    pub offsets: Vec<u64>,
}

/// A number of bits or bytes, times `vscale` if it is scalable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    pub min: u64,
    pub scalable: bool,
}

impl Size {
    pub fn fixed(self) -> Option<u64> {
        (!self.scalable).then_some(self.min)
    }

    fn map(self, change: impl FnOnce(u64) -> u64) -> Self {
        Self { min: change(self.min), ..self }
    }
}

impl Context {
    /// The type that a target type is laid out as.
    fn layout_type(&self, ty: Type) -> Type {
        let TypeData::Target { name, types, ints } = self.type_data(ty) else { return ty };
        let scalable = |element, count| self.vector_type(element, crate::Lanes { count, scalable: true });
        match self.bytes(*name) {
            b"aarch64.svcount" => scalable(Type::I1, 16),
            b"riscv.vector.tuple" => {
                let lanes = types.first().and_then(|&part| self.lanes(part)).map_or(8, |lanes| lanes.count.max(8));
                scalable(Type::I8, lanes.saturating_mul(ints.first().copied().unwrap_or(1)))
            }
            b"amdgcn.named.barrier" => self.vector_type(Type::I32, crate::Lanes::fixed(4)),
            name if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => Type::PTR,
            _ => Type::VOID,
        }
    }

    /// `None` for a type without a size.
    #[inline]
    fn type_layout(&self, ty: Type) -> Option<&TypeLayout> {
        let entry = self.layout.types.entry(ty);
        entry.get().or_else(|| self.lay_out(ty).map(|layout| entry.get_or_init(|| layout)))
    }

    #[cold]
    fn lay_out(&self, ty: Type) -> Option<TypeLayout> {
        let fields = self.lay_out_struct(ty);
        let bits =
            fields.as_ref().map(|it| it.size.map(|size| size.wrapping_mul(8))).or_else(|| self.count_bits(ty))?;
        let align = self.find_alignment(ty, bits.min, fields.as_ref().map_or(Align::ONE, |it| it.align));
        Some(TypeLayout { bits, align, fields: fields.map(Arc::new) })
    }

    /// The bits of a value; `None` for a type without a size.
    pub fn size_in_bits(&self, ty: Type) -> Option<Size> {
        Some(self.type_layout(ty)?.bits)
    }

    /// For any type but a struct.
    fn count_bits(&self, ty: Type) -> Option<Size> {
        let fixed = |bits: u32| Some(Size { min: bits.into(), scalable: false });
        match self.type_data(self.layout_type(ty)) {
            TypeData::Int(width) => fixed(*width),
            TypeData::Float(kind) => fixed(kind.width()),
            TypeData::Ptr(space) => fixed(self.layout.pointer_bits(*space)),
            TypeData::X86Amx => fixed(8192),
            TypeData::Vector { element, lanes } => {
                Some(Size { min: self.size_in_bits(*element)?.min * u64::from(lanes.count), scalable: lanes.scalable })
            }
            TypeData::Array { element, len } => {
                Some(self.alloc_size(*element)?.map(|size| size.wrapping_mul(*len).wrapping_mul(8)))
            }
            _ => None,
        }
    }

    pub fn is_sized(&self, ty: Type) -> bool {
        self.size_in_bits(ty).is_some()
    }

    /// The bits of an integer, a float or a pointer, or of the lanes of a vector; 0 for other types.
    #[inline]
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        match self.type_data(ty) {
            TypeData::Int(width) => *width,
            _ => self.other_scalar_bits(ty),
        }
    }

    fn other_scalar_bits(&self, ty: Type) -> u32 {
        match self.type_data(ty) {
            TypeData::Ptr(space) => self.layout.pointer_bits(*space),
            TypeData::Vector { element, .. } => self.scalar_bits(*element),
            TypeData::Struct(_) | TypeData::Array { .. } => 0,
            _ => self.size_in_bits(ty).map_or(0, |size| size.min as u32),
        }
    }

    /// The bytes that a store may write.
    pub fn store_size(&self, ty: Type) -> Option<Size> {
        Some(self.size_in_bits(ty)?.map(|bits| bits.div_ceil(8)))
    }

    /// The bytes from one element of an array to the next.
    pub fn alloc_size(&self, ty: Type) -> Option<Size> {
        let layout = self.type_layout(ty)?;
        Some(layout.bits.map(|bits| layout.align.abi.round_up(bits.div_ceil(8))))
    }

    pub fn abi_align(&self, ty: Type) -> Align {
        self.alignment(ty).abi
    }

    pub fn preferred_align(&self, ty: Type) -> Align {
        self.alignment(ty).preferred
    }

    fn alignment(&self, ty: Type) -> Alignment {
        self.type_layout(ty).map_or_else(|| self.find_alignment(ty, 8, Align::ONE), |layout| layout.align)
    }

    /// For a type of this many bits. If it is a struct, its fields need the alignment `own`.
    fn find_alignment(&self, ty: Type, bits: u64, own: Align) -> Alignment {
        let both = |align| Alignment { abi: align, preferred: align };
        let specified_or_natural = |letter| {
            let natural = Align::from_log2(bits.div_ceil(8).next_power_of_two().trailing_zeros());
            self.layout.specified(letter, bits).unwrap_or(both(natural))
        };
        match self.type_data(self.layout_type(ty)) {
            TypeData::Int(width) => self.layout.int_alignment(*width),
            TypeData::Ptr(space) => self.layout.pointer(*space).align,
            TypeData::Float(_) => specified_or_natural('f'),
            TypeData::Vector { .. } => specified_or_natural('v'),
            TypeData::Array { element, .. } => self.alignment(*element),
            TypeData::X86Amx => both(Align::from_log2(6)),
            TypeData::Struct(data) => {
                let least = self.layout.specified('a', 0).expect("aggregates have a default");
                Alignment {
                    abi: if data.packed { own } else { own.max(least.abi) },
                    preferred: own.max(least.preferred),
                }
            }
            _ => both(Align::ONE),
        }
    }

    /// `None` for another type, or a struct without a size.
    pub fn struct_layout(&self, ty: Type) -> Option<Arc<StructLayout>> {
        self.type_layout(ty)?.fields.clone()
    }

    fn lay_out_struct(&self, ty: Type) -> Option<StructLayout> {
        let data = self.as_struct(ty).filter(|data| !data.opaque)?;
        let (mut end, mut scalable, mut align, mut offsets) = (0u64, false, Align::ONE, Vec::new());
        for &field in &data.fields {
            let size = self.alloc_size(field)?;
            scalable |= size.scalable;
            let field_align = if data.packed { Align::ONE } else { self.abi_align(field) };
            align = align.max(field_align);
            end = field_align.round_up(end);
            offsets.push(end);
            end = end.wrapping_add(size.min);
        }
        let mixed = scalable && data.fields.iter().any(|&field| field != data.fields[0]);
        (!mixed).then(|| StructLayout { size: Size { min: align.round_up(end), scalable }, align, offsets })
    }

    /// The integer type in which `getelementptr` computes on a pointer or a vector of pointers.
    pub fn index_type(&self, pointer: Type) -> Type {
        self.with_scalar(pointer, self.int_type(self.layout.index_bits(self.address_space(pointer).unwrap_or(0))))
    }

    /// The integer type as wide as a pointer, or a vector of those.
    pub fn int_ptr_type(&self, pointer: Type) -> Type {
        self.with_scalar(pointer, self.int_type(self.layout.pointer_bits(self.address_space(pointer).unwrap_or(0))))
    }

    /// What each index of a `getelementptr` over `source` adds to the address; `None` if they do not fit the type.
    pub fn gep_steps(&self, source: Type, indices: &[Value]) -> Option<SmallVec<[GepStep; 4]>> {
        let (mut steps, mut ty) = (SmallVec::new(), source);
        let Some((_, inner)) = indices.split_first() else { return Some(steps) };
        steps.push(GepStep::Element { stride: self.alloc_size(source)?, ty });
        for &index in inner {
            let step = self.step_into(ty, index)?;
            let (GepStep::Field { ty: member, .. } | GepStep::Element { ty: member, .. }) = step;
            ty = member;
            steps.push(step);
        }
        Some(steps)
    }

    /// What an index means that picks a member of `whole`.
    fn step_into(&self, whole: Type, index: Value) -> Option<GepStep> {
        Some(match *self.type_data(whole) {
            TypeData::Array { element, .. } => GepStep::Element { stride: self.alloc_size(element)?, ty: element },
            TypeData::Vector { element, .. } => GepStep::Element { stride: self.store_size(element)?, ty: element },
            _ => {
                let field = self.as_int(index.as_const()?).filter(|field| field.width() == 32)?.to_u64()?;
                let (layout, ty) = (self.type_layout(whole)?.fields.as_ref()?, self.member_type(whole, field)?);
                GepStep::Field { offset: layout.size.map(|_| layout.offsets[field as usize]), ty }
            }
        })
    }
}

/// What one index of a `getelementptr` means, with the type that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepStep {
    /// A field of a struct, this many bytes in.
    Field { offset: Size, ty: Type },
    /// The index counts elements that are this many bytes apart.
    Element { stride: Size, ty: Type },
}
