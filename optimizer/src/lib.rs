//! The LLVM IR optimizer bundled with rir-lit.
