//! LLVM IR in text form: data, parser, printer and verifier.
//!
//! A [`Module`] is a [`Context`], which interns types, constants, attributes and metadata and
//! holds the globals, and the [`Function`] bodies. Everything is referred to by a typed id.

mod attributes;
mod call_conv;
mod constant;
mod context;
mod data_layout;
mod debug_schema;
mod dominators;
mod entities;
pub mod eval;
pub mod fold;
mod function;
mod global;
mod intern;
mod intrinsic;
mod keyword;
mod loops;
mod metadata;
mod module;
mod number;
mod op;
mod parse;
mod predicate;
pub mod print;
mod target;
mod types;
mod typing;
mod verify;

pub use attributes::*;
pub use call_conv::CallConv;
pub use constant::*;
pub use context::Context;
pub use data_layout::*;
pub use dominators::DomTree;
pub use entities::*;
pub use function::*;
pub use global::*;
pub use intrinsic::Intrinsic;
pub use loops::{Loop, Loops};
pub use metadata::*;
pub use module::*;
pub use number::*;
pub use op::*;
pub use parse::{MAX_INPUT, MAX_NESTING, ParseError, ParseOptions, is_bitcode, parse};
pub use predicate::*;
pub use types::*;
pub use typing::is_valid_cast;
pub use verify::{VerifyError, verify, verify_function};

/// Parses a module and verifies it.
pub fn read(text: &[u8], options: &ParseOptions<'_>, cancel: &rir_tool::Cancel) -> Result<Module, ParseError> {
    let module = parse(text, options, cancel)?;
    verify(&module).map_err(|error| error.locate(text))?;
    Ok(module)
}
