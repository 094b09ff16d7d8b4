//! Translation validation for LLVM IR.
