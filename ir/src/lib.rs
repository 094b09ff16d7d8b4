//! LLVM IR in text form: data, parser, printer and verifier.
//!
//! A [`Module`] is a [`Context`], which interns types, constants, attributes and metadata and
//! holds the globals, and the [`Function`] bodies. Everything is referred to by a typed id.

mod attributes;
mod constant;
mod context;
mod data_layout;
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
mod predicate;
mod types;

pub use attributes::*;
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
pub use predicate::*;
pub use types::*;
