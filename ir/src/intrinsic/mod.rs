//! Intrinsics: the ones that passes know by name, and declaring them.

pub(crate) mod table;

use crate::keyword::keywords;
use crate::{BinOp, Context, Global, Type};

keywords! {
    /// Named without `llvm.` and type suffixes. Add a variant when a pass needs to tell one apart.
    Intrinsic {
        /// Any other function whose name starts with `llvm.`.
        Other = "",
        Abs = "abs", SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin", SCmp = "scmp", UCmp = "ucmp",
        Ctlz = "ctlz", Cttz = "cttz", Ctpop = "ctpop", Bswap = "bswap", BitReverse = "bitreverse",
        Fshl = "fshl", Fshr = "fshr",
        SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat", USubSat = "usub.sat",
        SShlSat = "sshl.sat", UShlSat = "ushl.sat",
        SAddWithOverflow = "sadd.with.overflow", UAddWithOverflow = "uadd.with.overflow",
        SSubWithOverflow = "ssub.with.overflow", USubWithOverflow = "usub.with.overflow",
        SMulWithOverflow = "smul.with.overflow", UMulWithOverflow = "umul.with.overflow",
        SMulFix = "smul.fix", UMulFix = "umul.fix", SMulFixSat = "smul.fix.sat", UMulFixSat = "umul.fix.sat",
        FAbs = "fabs", CopySign = "copysign", Sqrt = "sqrt", Fma = "fma", FMulAdd = "fmuladd",
        MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum",
        MinimumNum = "minimumnum", MaximumNum = "maximumnum",
        Floor = "floor", Ceil = "ceil", Trunc = "trunc", Round = "round", RoundEven = "roundeven", Rint = "rint",
        NearbyInt = "nearbyint", LRound = "lround", LLRound = "llround", LRint = "lrint", LLRint = "llrint",
        Canonicalize = "canonicalize", IsFpClass = "is.fpclass", FpToSiSat = "fptosi.sat", FpToUiSat = "fptoui.sat",
        Ldexp = "ldexp", Frexp = "frexp", Pow = "pow", Powi = "powi", Exp = "exp", Exp2 = "exp2", Exp10 = "exp10",
        Log = "log", Log2 = "log2", Log10 = "log10", Sin = "sin", Cos = "cos", Tan = "tan",
        ArithmeticFence = "arithmetic.fence",
        ReduceAdd = "vector.reduce.add", ReduceMul = "vector.reduce.mul", ReduceAnd = "vector.reduce.and",
        ReduceOr = "vector.reduce.or", ReduceXor = "vector.reduce.xor", ReduceSMax = "vector.reduce.smax",
        ReduceSMin = "vector.reduce.smin", ReduceUMax = "vector.reduce.umax", ReduceUMin = "vector.reduce.umin",
        ReduceFAdd = "vector.reduce.fadd", ReduceFMul = "vector.reduce.fmul", ReduceFMax = "vector.reduce.fmax",
        ReduceFMin = "vector.reduce.fmin", ReduceFMaximum = "vector.reduce.fmaximum",
        ReduceFMinimum = "vector.reduce.fminimum",
        VectorReverse = "vector.reverse", VectorExtract = "vector.extract", VectorInsert = "vector.insert",
        VScale = "vscale", StepVector = "stepvector", GetActiveLaneMask = "get.active.lane.mask",
        MaskedLoad = "masked.load", MaskedStore = "masked.store", MaskedGather = "masked.gather",
        MaskedScatter = "masked.scatter",
        Memcpy = "memcpy", MemcpyInline = "memcpy.inline", Memmove = "memmove", Memset = "memset",
        MemsetInline = "memset.inline", LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end",
        InvariantStart = "invariant.start", InvariantEnd = "invariant.end",
        LaunderInvariantGroup = "launder.invariant.group", StripInvariantGroup = "strip.invariant.group",
        PtrMask = "ptrmask", ObjectSize = "objectsize", ThreadLocalAddress = "threadlocal.address",
        StackSave = "stacksave", StackRestore = "stackrestore", VaStart = "va_start", VaEnd = "va_end", VaCopy = "va_copy",
        Prefetch = "prefetch", LoadRelative = "load.relative", LocalEscape = "localescape",
        Assume = "assume", Expect = "expect", ExpectWithProbability = "expect.with.probability",
        IsConstant = "is.constant", SsaCopy = "ssa.copy", Trap = "trap", DebugTrap = "debugtrap", UbsanTrap = "ubsantrap",
        DoNothing = "donothing", SideEffect = "sideeffect", PseudoProbe = "pseudoprobe", FakeUse = "fake.use",
        AllowRuntimeCheck = "allow.runtime.check", AllowUbsanCheck = "allow.ubsan.check",
        NoAliasScopeDecl = "experimental.noalias.scope.decl", Guard = "experimental.guard",
        Deoptimize = "experimental.deoptimize", WidenableCondition = "experimental.widenable.condition",
        ObjcAutorelease = "objc.autorelease", ObjcAutoreleasePoolPop = "objc.autoreleasePoolPop",
        ObjcAutoreleasePoolPush = "objc.autoreleasePoolPush", ObjcAutoreleaseReturnValue = "objc.autoreleaseReturnValue",
        ObjcClaimAutoreleasedReturnValue = "objc.claimAutoreleasedReturnValue",
        ObjcClangArcNoopUse = "objc.clang.arc.noop.use", ObjcClangArcUse = "objc.clang.arc.use",
        ObjcCopyWeak = "objc.copyWeak", ObjcDestroyWeak = "objc.destroyWeak", ObjcInitWeak = "objc.initWeak",
        ObjcLoadWeak = "objc.loadWeak", ObjcLoadWeakRetained = "objc.loadWeakRetained", ObjcMoveWeak = "objc.moveWeak",
        ObjcRelease = "objc.release", ObjcRetain = "objc.retain", ObjcRetainAutorelease = "objc.retainAutorelease",
        ObjcRetainAutoreleaseReturnValue = "objc.retainAutoreleaseReturnValue",
        ObjcRetainAutoreleasedReturnValue = "objc.retainAutoreleasedReturnValue", ObjcRetainBlock = "objc.retainBlock",
        ObjcRetainedObject = "objc.retainedObject", ObjcStoreStrong = "objc.storeStrong",
        ObjcStoreWeak = "objc.storeWeak", ObjcSyncEnter = "objc.sync.enter", ObjcSyncExit = "objc.sync.exit",
        ObjcUnretainedObject = "objc.unretainedObject", ObjcUnretainedPointer = "objc.unretainedPointer",
        ObjcUnsafeClaimAutoreleasedReturnValue = "objc.unsafeClaimAutoreleasedReturnValue",
    }
}

impl Intrinsic {
    /// Whether its first two arguments may be exchanged.
    pub fn is_commutative(self) -> bool {
        use Intrinsic::*;
        matches!(self, SMax | SMin | UMax | UMin | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum)
            || matches!(
                self,
                SAddSat | UAddSat | SAddWithOverflow | UAddWithOverflow | SMulWithOverflow | UMulWithOverflow
            )
            || matches!(self, SMulFix | UMulFix | SMulFixSat | UMulFixSat | Fma | FMulAdd)
    }

    /// The operation of an `llvm.*.with.overflow`, and whether it is signed.
    pub fn overflow_operation(self) -> Option<(BinOp, bool)> {
        Some(match self {
            Intrinsic::SAddWithOverflow => (BinOp::Add, true),
            Intrinsic::UAddWithOverflow => (BinOp::Add, false),
            Intrinsic::SSubWithOverflow => (BinOp::Sub, true),
            Intrinsic::USubWithOverflow => (BinOp::Sub, false),
            Intrinsic::SMulWithOverflow => (BinOp::Mul, true),
            Intrinsic::UMulWithOverflow => (BinOp::Mul, false),
            _ => return None,
        })
    }
}

/// Whether a function's name is in the part of `llvm.` that belongs to a target. The table has only some of those.
pub(crate) fn is_target_intrinsic(name: &[u8]) -> bool {
    const TARGETS: &str =
        "x86 aarch64 arm amdgcn r600 nvvm riscv ppc s390 wasm hexagon mips bpf loongarch spv ve xcore";
    let second = name.split(|&byte| byte == b'.').nth(1);
    TARGETS.split(' ').any(|target| Some(target.as_bytes()) == second)
}

impl Context {
    /// The declaration of an intrinsic with this signature; it is added to the module if missing.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, ret: Type, params: &[Type]) -> Global {
        let row = table::Row::named(intrinsic.name()).expect("every named intrinsic is in the table");
        let signature = self.function_type(ret, params, row.is_variadic());
        let name = row.mangled_name(self, signature).expect("the signature fits the intrinsic");
        self.find_global(&name)
            .unwrap_or_else(|| self.declare_function(&name, signature, Some(intrinsic), row.attrs(self, signature)))
    }
}
