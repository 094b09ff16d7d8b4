//! Every way in which the model knowingly says less than LangRef, or than what passes rely on.
//!
//! A proof must cover these cases. A counterexample of the solver's must avoid them.

use std::fmt;

macro_rules! approximations {
    ($($plain:ident = $text:literal,)* ; $($named:ident = $form:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Approximation {
            $($plain,)*
            $($named(String),)*
        }

        impl fmt::Display for Approximation {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$plain => f.write_str($text),)*
                    $(Self::$named(name) => write!(f, $form, name),)*
                }
            }
        }
    };
}

approximations! {
    // Floats.
    FastMath = "rewrites that fast-math flags allow",
    FastMathOnVectorCall = "fast-math flags on a call with vector arguments",
    FloatEnvironment = "the function's attributes for floats",
    NanBits = "the bits of a NaN that both sides compute",
    NanFromUndef = "a NaN that is computed from undef",
    SignOfZero = "the sign of a zero, which passes duplicate and move under nsz",
    SignallingMinimum = "what minnum and maxnum make of signalling NaNs and signed zeros",
    // Liberties that passes are known to take with undef and poison.
    Uninitialised = "a read of uninitialised memory, which passes may take for poison",
    UndefArithmetic = "float arithmetic on undef alone, which passes take for undef",
    UndefSplat = "a splat of undef, whose lanes passes take to be equal",
    UndefPassThrough = "an undef pass-through lane, which passes take for poison",
    UndefStore = "a store of undef, which passes drop even over poison",
    UndefInMemory = "which bytes of memory are undef",
    PartlyUndef = "an input that has only some of the values of undef",
    PartlyPoisonLoad = "a load of bytes of which only some are poison",
    PartlyPoisonByte = "a store of part of a byte as poison",
    UndefinedMask = "a mask that is poison or undef",
    UndefinedString = "a string that holds poison or undef",
    LongString = "what a string holds past its first bytes",
    // Addresses and provenance.
    LocalAddress = "the address of a local object",
    EqualAddresses = "equal addresses in different objects",
    ManyAddresses = "the addresses of very many objects",
    FunctionAlignment = "the alignment of a function",
    IntToPtr = "the provenance that inttoptr gives",
    AddressSpaceCast = "what addrspacecast does",
    StrayZeroOffset = "an inbounds offset of zero from a stray pointer",
    NullAccess = "an access through a pointer based on null or on an integer",
    PointerAsData = "memory that is used both as a pointer and as data",
    StoredProvenance = "the provenance of a pointer in memory",
    ReachesLocal = "whether a pointer from elsewhere can reach a local object",
    BasedOnParameter = "which parameter a pointer is based on",
    // Objects.
    OddAllocation = "an allocation that is empty or too large",
    FailedAllocation = "a nonnull allocation that fails",
    DeadStack = "a read of a dead stack object",
    LocalLifetime = "the lifetime of a local object",
    LocalCounterpart = "which object stands for a local one",
    ChangedLocal = "a change in the size, the alignment or the place of a local object",
    LostFree = "an object that only the source frees",
    StaysDereferenceable = "how long a pointer stays dereferenceable",
    ByvalAlignment = "the alignment of a byval parameter",
    DeclaredSize = "the true size of a declared global",
    UnknownConstant = "the contents of a constant",
    InternalGlobal = "the values that an internal global can hold",
    WeakSymbol = "whether a weak symbol is defined",
    OddSize = "an access to a value that is not made of whole bytes",
    LongFrozenRange = "a long range of memory that depends on a freeze",
    // Promises about memory.
    Aliasing = "what aliasing metadata forbids",
    ForbiddenAccess = "an access that the attributes forbid",
    ForbiddenCapture = "capturing a parameter that must not be",
    ForbiddenFree = "freeing under attributes",
    DataRace = "a store that may race with another thread",
    // Calls.
    CalleeBody = "the body of a callee",
    CalleeReads = "what memory a call reads",
    CalleeWrites = "whether a call may write to an object",
    CalleeFrees = "whether a call may free an object",
    CalleeReturns = "whether a call returns",
    CalleeRequires = "whether a call may be made with these arguments",
    CalleeGivenUndef = "what a call that only reads makes of undef",
    MovableCall = "whether a call with limited effects may be moved or dropped",
    IndirectCall = "which function an indirect call is to",
    CallAttributes = "a change in the attributes of a call",
    Convention = "a change in how a call is made",
    Convergence = "which threads make a convergent call together",
    Bundle = "what an operand bundle means",
    Ordering = "volatile and atomic accesses",
    Exceptions = "which exceptions are caught",
    TailCall = "a tail call that may use the caller's stack",
    Returned = "the attribute returned",
    OwnName = "what is known of the library function of this name",
    Outlasts = "a loop of the target that outlasts the source's",
    ;
    Intrinsic = "the intrinsic @{}, which is not modelled",
    Library = "the library function @{}, which is not modelled",
    Attribute = "the attribute {}",
    Metadata = "the metadata !{}",
    Added = "the {} that the target adds",
    Changed = "a change of {}",
    Operation = "{}, which is not modelled",
}
