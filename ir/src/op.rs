//! What an instruction does, apart from its operands.

use crate::keyword::keywords;
use crate::{Attrs, CallConv, CallSite, FloatPred, Indices, IntPred, Sym, Type};

/// An operation with all its fixed parameters. Each variant lists its operands, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[left, right]`
    Bin(BinOp),
    /// `[value]`
    FNeg,
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPred),
    /// `[left, right]`
    FCmp(FloatPred),
    /// `[condition, if_true, if_false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[value, ...]`; [`Function::phi_blocks`](crate::Function::phi_blocks) has the blocks.
    Phi,
    /// `[base, index, ...]`, stepping over this type.
    Gep(Type),
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[left, right]`; [`POISON_LANE`] in the mask picks poison.
    ShuffleVector(Indices),
    /// `[aggregate]`
    ExtractValue(Indices),
    /// `[aggregate, member]`
    InsertValue(Indices),
    /// `[count]`
    Alloca { ty: Type, align: Align, inalloca: bool, swifterror: bool },
    /// `[pointer]`
    Load(Access),
    /// `[value, pointer]`
    Store(Access),
    /// `[]`
    Fence { ordering: AtomicOrdering, scope: Sym },
    /// `[pointer, expected, new]`
    CmpXchg { access: Access, failure: AtomicOrdering, weak: bool },
    /// `[pointer, value]`
    AtomicRmw(RmwOp, Access),
    /// `[argument, ..., bundle operand, ..., callee]`
    Call(CallSite),
    /// `[list]`
    VaArg,
    /// `[clause, ...]`; a clause of array type is a filter, any other a catch.
    LandingPad { cleanup: bool },
    /// `[catchswitch, argument, ...]`
    CatchPad,
    /// `[parent, argument, ...]`
    CleanupPad,
    /// `[]` or `[value]`
    Ret,
    /// `[destination]`
    Br,
    /// `[condition, if_true, if_false]`
    CondBr,
    /// `[value, default, case, destination, case, destination, ...]`
    Switch,
    /// `[address, destination, ...]`
    IndirectBr,
    /// `[argument, ..., bundle operand, ..., normal, unwind, callee]`
    Invoke(CallSite),
    /// `[argument, ..., bundle operand, ..., fallthrough, indirect, ..., callee]`
    CallBr(CallSite),
    /// `[exception]`
    Resume,
    /// `[parent, unwind?, handler, ...]`
    CatchSwitch { unwinds: bool },
    /// `[catchpad, destination]`
    CatchRet,
    /// `[cleanuppad, unwind?]`
    CleanupRet,
    /// `[]`
    Unreachable,
}

/// The entry of a shuffle mask that is written `poison`.
pub const POISON_LANE: u32 = u32::MAX;

impl Op {
    /// The opcode as it is written.
    pub fn name(self) -> &'static str {
        match self {
            Op::Bin(op) => op.name(),
            Op::Cast(op) => op.name(),
            Op::FNeg => "fneg",
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::Gep(_) => "getelementptr",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector(_) => "shufflevector",
            Op::ExtractValue(_) => "extractvalue",
            Op::InsertValue(_) => "insertvalue",
            Op::Alloca { .. } => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::Fence { .. } => "fence",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::Call(_) => "call",
            Op::VaArg => "va_arg",
            Op::LandingPad { .. } => "landingpad",
            Op::CatchPad => "catchpad",
            Op::CleanupPad => "cleanuppad",
            Op::Ret => "ret",
            Op::Br | Op::CondBr => "br",
            Op::Switch => "switch",
            Op::IndirectBr => "indirectbr",
            Op::Invoke(_) => "invoke",
            Op::CallBr(_) => "callbr",
            Op::Resume => "resume",
            Op::CatchSwitch { .. } => "catchswitch",
            Op::CatchRet => "catchret",
            Op::CleanupRet => "cleanupret",
            Op::Unreachable => "unreachable",
        }
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | CondBr | Switch | IndirectBr | Invoke(_) | CallBr(_) | Unreachable)
            || matches!(self, Resume | CatchSwitch { .. } | CatchRet | CleanupRet)
    }

    /// Whether it only computes a result from its operands. A division may still be undefined.
    #[inline]
    pub fn is_computation(self) -> bool {
        use Op::*;
        matches!(self, Bin(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze | Gep(_))
            || matches!(self, ExtractElement | InsertElement | ShuffleVector(_) | ExtractValue(_) | InsertValue(_))
    }

    pub fn is_exception_pad(self) -> bool {
        matches!(self, Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. })
    }

    /// The call site of a `call`, an `invoke` or a `callbr`.
    #[inline]
    pub fn call_site(self) -> Option<CallSite> {
        if let Op::Call(site) | Op::Invoke(site) | Op::CallBr(site) = self { Some(site) } else { None }
    }

    /// How a load, a store, a `cmpxchg` or an `atomicrmw` accesses memory.
    #[inline]
    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. } | Op::AtomicRmw(_, access) => {
                Some(access)
            }
            _ => None,
        }
    }

    /// The flags that it may carry. For `select`, `phi` and `call` the type must allow them too:
    /// see [`Context::takes_fast_math`](crate::Context::takes_fast_math).
    pub fn allowed_flags(self) -> Flags {
        use BinOp::*;
        match self {
            Op::Bin(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
            Op::Bin(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Bin(Or) => Flags::DISJOINT,
            Op::Cast(CastOp::ZExt | CastOp::UIToFP) => Flags::NNEG,
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::Gep(_) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Op::Bin(FAdd | FSub | FMul | FDiv | FRem) | Op::Cast(CastOp::FPTrunc | CastOp::FPExt) => Flags::FAST,
            Op::FNeg | Op::FCmp(_) | Op::Select | Op::Phi | Op::Call(_) => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

keywords! {
    BinOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinOp {
    pub fn is_float(self) -> bool {
        self >= BinOp::FAdd
    }

    pub fn is_commutative(self) -> bool {
        self.is_associative() || matches!(self, BinOp::FAdd | BinOp::FMul)
    }

    /// Whatever its flags; float operations are associative only with `reassoc`.
    pub fn is_associative(self) -> bool {
        self.is_bitwise() || matches!(self, BinOp::Add | BinOp::Mul)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, BinOp::And | BinOp::Or | BinOp::Xor)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinOp::Shl | BinOp::LShr | BinOp::AShr)
    }

    /// Whether it is an integer division or remainder, which is undefined for some operands.
    pub fn is_division(self) -> bool {
        matches!(self, BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem)
    }
}

keywords! {
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FPTrunc = "fptrunc", FPExt = "fpext",
        FPToUI = "fptoui", FPToSI = "fptosi", UIToFP = "uitofp", SIToFP = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
        BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        self >= RmwOp::FAdd
    }
}

bitflags::bitflags! {
    /// The optional promises of an instruction. `INBOUNDS` always comes with `NUSW`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        /// All the fast-math flags.
        const FAST = 0x7f << 8;
        /// The flags that make the result poison when their promise is broken.
        const POISONING = 0xff | Self::NNAN.bits() | Self::NINF.bits();
    }
}

impl Flags {
    /// Each word with the flags that it stands for, in the order of printing.
    pub const WORDS: [(&str, Flags); 16] = [
        ("fast", Flags::FAST),
        ("reassoc", Flags::REASSOC),
        ("nnan", Flags::NNAN),
        ("ninf", Flags::NINF),
        ("nsz", Flags::NSZ),
        ("arcp", Flags::ARCP),
        ("contract", Flags::CONTRACT),
        ("afn", Flags::AFN),
        ("inbounds", Flags::INBOUNDS.union(Flags::NUSW)),
        ("nusw", Flags::NUSW),
        ("nuw", Flags::NUW),
        ("nsw", Flags::NSW),
        ("exact", Flags::EXACT),
        ("disjoint", Flags::DISJOINT),
        ("nneg", Flags::NNEG),
        ("samesign", Flags::SAMESIGN),
    ];
}

/// An alignment: a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    pub const ONE: Align = Align(0);
    pub const MAX: Align = Align(32);

    pub fn new(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= Self::MAX.bytes()).then(|| Self::from_log2(bytes.trailing_zeros()))
    }

    /// At most [`Self::MAX`].
    pub fn from_log2(log2: u32) -> Self {
        Self(log2.min(Self::MAX.log2()) as u8)
    }

    pub fn log2(self) -> u32 {
        self.0.into()
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The alignment of an address `offset` bytes past one that has this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Self::from_log2(offset.trailing_zeros()))
    }

    pub fn round_up(self, size: u64) -> u64 {
        size.wrapping_add(self.bytes() - 1) & !(self.bytes() - 1)
    }
}

keywords! {
    /// Weaker orderings compare less, though `acquire` and `release` are really incomparable.
    #[derive(Default)]
    AtomicOrdering {
        #[default] NotAtomic = "",
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

/// The manner of a memory access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub volatile: bool,
    pub ordering: AtomicOrdering,
    /// The `syncscope`; empty for the whole system.
    pub scope: Sym,
}

impl Access {
    pub fn plain(align: Align) -> Self {
        Self { align, ..Self::default() }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != AtomicOrdering::NotAtomic
    }

    /// Neither volatile nor atomic.
    pub fn is_simple(self) -> bool {
        !self.volatile && !self.is_atomic()
    }

    /// Not volatile, and at most `unordered`.
    pub fn is_unordered(self) -> bool {
        !self.volatile && self.ordering <= AtomicOrdering::Unordered
    }
}

keywords! {
    #[derive(Default)]
    TailKind { #[default] None = "", Tail = "tail", MustTail = "musttail", NoTail = "notail" }
}

/// An operand bundle: its tag, and how many of the call's operands are its.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: Sym,
    pub len: u32,
}

/// All of a call but its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallData {
    /// The type of the function as the call sees it.
    pub signature: Type,
    pub conv: CallConv,
    pub tail: TailKind,
    pub attrs: Attrs,
    pub bundles: Box<[Bundle]>,
}

impl CallData {
    pub fn plain(signature: Type) -> Self {
        Self { signature, conv: CallConv(0), tail: TailKind::None, attrs: Attrs::default(), bundles: Box::default() }
    }
}
