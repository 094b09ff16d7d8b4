//! Constants. Each value has one form, so ids compare as values do.

use crate::{ApInt, Block, Const, Context, Flags, Float, Global, Md, Op, Sym, Type, TypeData};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstData {
    Int(ApInt),
    Float(Float),
    /// `null`, `none`, or the `zeroinitializer` of a struct, an array or a target type.
    Zero,
    Undef,
    Poison,
    /// A vector whose lanes are all this constant, which is not undef or poison. Zero vectors too.
    Splat(Const),
    /// A vector, a struct or an array that has none of the other forms.
    Aggregate(Box<[Const]>),
    /// An array of plain `i8`s, not all zero.
    Bytes(Box<[u8]>),
    Global(Global),
    Expr(ConstExpr),
    BlockAddress(Global, Block),
    DsoLocalEquivalent(Global),
    NoCfi(Global),
    /// Pointer, key, discriminator, address discriminator and deactivation symbol.
    PtrAuth([Const; 5]),
    InlineAsm(InlineAsm),
    /// Metadata as an argument. A local value there (`metadata i32 %x`) is the plain operand.
    Metadata(Md),
}

/// An operation on constants that only the linker can evaluate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr {
    pub op: Op,
    pub flags: Flags,
    pub operands: Box<[Const]>,
    /// The `inrange` of a `getelementptr`.
    pub in_range: Option<Box<(i64, i64)>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Sym,
    pub constraints: Sym,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

impl Context {
    #[inline]
    pub fn const_data(&self, constant: Const) -> &ConstData {
        &self.consts.get(constant.0).1
    }

    #[inline]
    pub fn const_type(&self, constant: Const) -> Type {
        self.consts.get(constant.0).0
    }

    /// `data` must be in its one form: for vectors and aggregates use [`Self::aggregate`].
    pub fn intern_const(&self, ty: Type, data: ConstData) -> Const {
        Const(self.consts.intern((ty, data)))
    }

    /// An integer of type `ty`, in every lane if that is a vector.
    pub fn int(&self, ty: Type, value: ApInt) -> Const {
        debug_assert_eq!(self.int_width(ty), Some(value.width()));
        self.splat(ty, self.intern_const(self.scalar_type(ty), ConstData::Int(value)))
    }

    /// [`Self::int`] of a number, which is sign-extended or truncated to fit.
    pub fn small_int(&self, ty: Type, value: i64) -> Const {
        self.int(ty, ApInt::from_i64(self.int_width(ty).expect("an integer type"), value))
    }

    pub fn bool(&self, value: bool) -> Const {
        self.small_int(Type::I1, value.into())
    }

    /// A float of type `ty`, in every lane if that is a vector.
    pub fn float(&self, ty: Type, value: Float) -> Const {
        debug_assert_eq!(self.float_kind(ty), Some(value.kind()));
        self.splat(ty, self.intern_const(self.scalar_type(ty), ConstData::Float(value)))
    }

    /// The constant of any type whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Const {
        match *self.type_data(ty) {
            TypeData::Int(width) => self.int(ty, ApInt::zero(width)),
            TypeData::Float(kind) => self.float(ty, Float::zero(kind, false)),
            TypeData::Vector { element, .. } => self.splat(ty, self.zero(element)),
            _ => self.intern_const(ty, ConstData::Zero),
        }
    }

    /// The integer or float (or vector of them) whose bits are all one.
    pub fn all_ones(&self, ty: Type) -> Const {
        match self.float_kind(ty) {
            Some(kind) => self.float(ty, Float::from_bits(kind, &ApInt::all_ones(kind.width()))),
            None => self.small_int(ty, -1),
        }
    }

    pub fn undef(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstData::Undef)
    }

    pub fn poison(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstData::Poison)
    }

    /// `scalar` in every lane of `ty`; `scalar` itself if `ty` is no vector.
    pub fn splat(&self, ty: Type, scalar: Const) -> Const {
        if !self.is_vector(ty) {
            return scalar;
        }
        match self.const_data(scalar) {
            ConstData::Undef => self.undef(ty),
            ConstData::Poison => self.poison(ty),
            _ => self.intern_const(ty, ConstData::Splat(scalar)),
        }
    }

    /// A fixed vector, a struct or an array of these members.
    pub fn aggregate(&self, ty: Type, members: &[Const]) -> Const {
        let all = |test: &dyn Fn(Const) -> bool| members.iter().all(|&member| test(member));
        if self.is_vector(ty) && all(&|member| member == members[0]) {
            self.splat(ty, members[0])
        } else if all(&|member| self.is_zero(member)) {
            self.zero(ty)
        } else if all(&|member| self.is_poison(member)) {
            self.poison(ty)
        } else if all(&|member| *self.const_data(member) == ConstData::Undef) {
            self.undef(ty)
        } else if matches!(self.type_data(ty), TypeData::Array { element: Type::I8, .. })
            && let Some(bytes) = members.iter().map(|&member| Some(self.as_int(member)?.low_u64() as u8)).collect()
        {
            self.intern_const(ty, ConstData::Bytes(bytes))
        } else {
            self.intern_const(ty, ConstData::Aggregate(members.into()))
        }
    }

    /// An array of `i8`.
    pub fn byte_array(&self, bytes: &[u8]) -> Const {
        let ty = self.array_type(Type::I8, bytes.len() as u64);
        if bytes.iter().all(|&byte| byte == 0) {
            self.zero(ty)
        } else {
            self.intern_const(ty, ConstData::Bytes(bytes.into()))
        }
    }

    /// The address of a global.
    pub fn global_address(&self, global: Global) -> Const {
        self.intern_const(self.ptr_type(self.global(global).address_space), ConstData::Global(global))
    }

    /// The lane of a splat; any other constant itself.
    #[inline]
    fn lane_data(&self, constant: Const) -> &ConstData {
        match self.const_data(constant) {
            ConstData::Splat(lane) => self.const_data(*lane),
            other => other,
        }
    }

    /// The value of an integer, or of each lane of a splat.
    #[inline]
    pub fn as_int(&self, constant: Const) -> Option<&ApInt> {
        if let ConstData::Int(value) = self.lane_data(constant) { Some(value) } else { None }
    }

    /// The value of a float, or of each lane of a splat.
    pub fn as_float(&self, constant: Const) -> Option<Float> {
        if let ConstData::Float(value) = self.lane_data(constant) { Some(*value) } else { None }
    }

    #[inline]
    pub fn as_global(&self, constant: Const) -> Option<Global> {
        if let ConstData::Global(global) = self.const_data(constant) { Some(*global) } else { None }
    }

    #[inline]
    pub fn as_expr(&self, constant: Const) -> Option<&ConstExpr> {
        if let ConstData::Expr(expr) = self.const_data(constant) { Some(expr) } else { None }
    }

    /// Whether all its bits are zero; `-0.0` is not.
    pub fn is_zero(&self, constant: Const) -> bool {
        match self.lane_data(constant) {
            ConstData::Int(value) => value.is_zero(),
            ConstData::Float(value) => value.is_zero() && !value.is_negative(),
            other => matches!(other, ConstData::Zero),
        }
    }

    #[inline]
    pub fn is_poison(&self, constant: Const) -> bool {
        matches!(self.const_data(constant), ConstData::Poison)
    }

    #[inline]
    pub fn is_undef_or_poison(&self, constant: Const) -> bool {
        matches!(self.const_data(constant), ConstData::Undef | ConstData::Poison)
    }

    /// A member of a vector, a struct or an array; `None` if out of range or hidden in an expression.
    pub fn member(&self, constant: Const, index: u64) -> Option<Const> {
        let ty = self.const_type(constant);
        let count = self.lanes(ty).map(|lanes| lanes.count.into()).or_else(|| self.member_count(ty))?;
        let member_type = self.member_type(ty, index).filter(|_| index < count)?;
        match self.const_data(constant) {
            ConstData::Splat(lane) => Some(*lane),
            ConstData::Aggregate(members) => Some(members[index as usize]),
            ConstData::Bytes(bytes) => Some(self.small_int(Type::I8, bytes[index as usize].into())),
            ConstData::Zero => Some(self.zero(member_type)),
            ConstData::Undef => Some(self.undef(member_type)),
            ConstData::Poison => Some(self.poison(member_type)),
            _ => None,
        }
    }

    /// All the members of a fixed vector, a struct or an array, unless there are more than [`MAX_EXPANDED`].
    pub fn members(&self, constant: Const) -> Option<Vec<Const>> {
        let count = self.member_count(self.const_type(constant)).filter(|&count| count <= MAX_EXPANDED)?;
        (0..count).map(|index| self.member(constant, index)).collect()
    }

    /// The constants that this one is written with.
    pub fn const_operands(&self, constant: Const) -> &[Const] {
        match self.const_data(constant) {
            ConstData::Splat(lane) => std::slice::from_ref(lane),
            ConstData::Aggregate(members) => members,
            ConstData::Expr(expr) => &expr.operands,
            ConstData::PtrAuth(parts) => parts,
            _ => &[],
        }
    }
}

/// A few bytes of text can denote an array of gigabytes, which is not worth taking apart.
pub const MAX_EXPANDED: u64 = 1 << 16;
