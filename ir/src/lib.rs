//! LLVM IR in text form: data, parser, printer and verifier.
