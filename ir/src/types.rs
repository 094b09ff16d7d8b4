//! Types. Pointers are opaque: typed ones are upgraded as they are read.

use crate::{Context, FloatKind, Sym, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    Vector {
        element: Type,
        lanes: Lanes,
    },
    Array {
        element: Type,
        len: u64,
    },
    Struct(StructType),
    Function(FunctionType),
    Target {
        name: Sym,
        types: Box<[Type]>,
        ints: Box<[u32]>,
    },
}

/// The length of a vector: `count`, times `vscale` if it is scalable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    pub count: u32,
    pub scalable: bool,
}

impl Lanes {
    pub fn fixed(count: u32) -> Self {
        Self { count, scalable: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    /// `None` for a literal struct, [`Sym::EMPTY`] for a numbered one.
    pub name: Option<Sym>,
    pub fields: Box<[Type]>,
    pub packed: bool,
    pub opaque: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub ret: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

impl Type {
    pub const VOID: Type = Type(0);
    pub const LABEL: Type = Type(1);
    pub const METADATA: Type = Type(2);
    pub const TOKEN: Type = Type(3);
    pub const I1: Type = Type(4);
    pub const I8: Type = Type(5);
    pub const I16: Type = Type(6);
    pub const I32: Type = Type(7);
    pub const I64: Type = Type(8);
    pub const FLOAT: Type = Type(9);
    pub const DOUBLE: Type = Type(10);
    /// A pointer into address space 0.
    pub const PTR: Type = Type(11);
}

impl Context {
    pub(crate) fn intern_common_types(&self) {
        use TypeData::*;
        let (float, double) = (Float(FloatKind::Single), Float(FloatKind::Double));
        for data in [Void, Label, Metadata, Token, Int(1), Int(8), Int(16), Int(32), Int(64), float, double, Ptr(0)] {
            self.intern_type(data);
        }
    }

    #[inline]
    pub fn type_data(&self, ty: Type) -> &TypeData {
        self.types.get(ty.0)
    }

    pub fn intern_type(&self, data: TypeData) -> Type {
        Type(self.types.intern(data))
    }

    #[inline]
    pub fn int_type(&self, width: u32) -> Type {
        match width {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern_type(TypeData::Int(width)),
        }
    }

    pub fn float_type(&self, kind: FloatKind) -> Type {
        self.intern_type(TypeData::Float(kind))
    }

    pub fn ptr_type(&self, space: u32) -> Type {
        if space == 0 { Type::PTR } else { self.intern_type(TypeData::Ptr(space)) }
    }

    pub fn vector_type(&self, element: Type, lanes: Lanes) -> Type {
        self.intern_type(TypeData::Vector { element, lanes })
    }

    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.intern_type(TypeData::Array { element, len })
    }

    /// A literal struct.
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        self.intern_type(TypeData::Struct(StructType { name: None, fields: fields.into(), packed, opaque: false }))
    }

    pub fn function_type(&self, ret: Type, params: &[Type], variadic: bool) -> Type {
        self.intern_type(TypeData::Function(FunctionType { ret, params: params.into(), variadic }))
    }

    /// A vector's element type; any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        if let TypeData::Vector { element, .. } = self.type_data(ty) { *element } else { ty }
    }

    /// `scalar`, in a vector if `shape` is one: the type of a comparison is `with_scalar(ty, Type::I1)`.
    #[inline]
    pub fn with_scalar(&self, shape: Type, scalar: Type) -> Type {
        self.lanes(shape).map_or(scalar, |lanes| self.vector_type(scalar, lanes))
    }

    #[inline]
    pub fn lanes(&self, ty: Type) -> Option<Lanes> {
        if let TypeData::Vector { lanes, .. } = self.type_data(ty) { Some(*lanes) } else { None }
    }

    /// The length of a vector that is not scalable.
    pub fn fixed_lanes(&self, ty: Type) -> Option<u32> {
        self.lanes(ty).filter(|lanes| !lanes.scalable).map(|lanes| lanes.count)
    }

    #[inline]
    pub fn is_vector(&self, ty: Type) -> bool {
        self.lanes(ty).is_some()
    }

    #[inline]
    fn scalar_data(&self, ty: Type) -> &TypeData {
        match self.type_data(ty) {
            TypeData::Vector { element, .. } => self.type_data(*element),
            other => other,
        }
    }

    /// The width of an integer, or of the lanes of a vector of integers.
    #[inline]
    pub fn int_width(&self, ty: Type) -> Option<u32> {
        if let TypeData::Int(width) = self.scalar_data(ty) { Some(*width) } else { None }
    }

    /// The format of a float, or of the lanes of a vector of floats.
    #[inline]
    pub fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        if let TypeData::Float(kind) = self.scalar_data(ty) { Some(*kind) } else { None }
    }

    /// The address space of a pointer, or of the lanes of a vector of pointers.
    #[inline]
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        if let TypeData::Ptr(space) = self.scalar_data(ty) { Some(*space) } else { None }
    }

    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        if let TypeData::Struct(data) = self.type_data(ty) { Some(data) } else { None }
    }

    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if let TypeData::Function(data) = self.type_data(ty) { Some(data) } else { None }
    }

    /// Whether it is a struct or an array.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Struct(_) | TypeData::Array { .. })
    }

    /// How many members a struct, an array or a fixed vector has.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.type_data(ty) {
            TypeData::Struct(data) => Some(data.fields.len() as u64),
            TypeData::Array { len, .. } => Some(*len),
            _ => self.fixed_lanes(ty).map(u64::from),
        }
    }

    /// The type of a struct's field, or of any element of an array or a vector.
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_data(ty) {
            TypeData::Struct(data) => data.fields.get(usize::try_from(index).ok()?).copied(),
            TypeData::Array { element, .. } | TypeData::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }

    /// The type that `extractvalue` yields, if the indices are in range.
    pub fn extracted_type(&self, aggregate: Type, indices: &[u32]) -> Option<Type> {
        indices.iter().try_fold(aggregate, |ty, &index| {
            let in_range = self.is_aggregate(ty) && u64::from(index) < self.member_count(ty)?;
            in_range.then(|| self.member_type(ty, index.into()))?
        })
    }

    /// The types that this one is made of.
    pub fn subtypes(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> + '_ {
        let (first, rest): (Option<Type>, &[Type]) = match self.type_data(ty) {
            TypeData::Vector { element, .. } | TypeData::Array { element, .. } => (Some(*element), &[]),
            TypeData::Struct(data) => (None, &data.fields),
            TypeData::Function(data) => (Some(data.ret), &data.params),
            TypeData::Target { types, .. } => (None, types),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// The bits of an integer, a float or a vector of those (the least, if scalable); needs no layout.
    pub fn primitive_bits(&self, ty: Type) -> Option<u64> {
        let scalar = self.int_width(ty).or_else(|| self.float_kind(ty).map(FloatKind::width))?;
        Some(u64::from(scalar) * self.lanes(ty).map_or(1, |lanes| u64::from(lanes.count)))
    }

    /// Whether an operation with a result of this type may carry fast-math flags.
    pub fn takes_fast_math(&self, mut ty: Type) -> bool {
        match self.type_data(ty) {
            TypeData::Struct(data) if data.name.is_none() && !data.fields.is_empty() => {
                data.fields.iter().all(|&field| field == data.fields[0]) && self.float_kind(data.fields[0]).is_some()
            }
            _ => {
                while let TypeData::Array { element, .. } = self.type_data(ty) {
                    ty = *element;
                }
                self.float_kind(ty).is_some()
            }
        }
    }
}
