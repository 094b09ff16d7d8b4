//! The passes on loops.
//!
//! They edit through a [`LoopEditor`], which keeps the [`Loops`](rir_ir::Loops) in step with the graph, so that
//! the cost of a change depends on the size of the loop and not on that of the function.

mod editor;
mod execution;
pub mod indvars;
pub mod lcssa;
pub mod licm;
mod metadata;
pub mod print;
pub mod rotate;
pub mod simplify;
pub mod unswitch;

use editor::LoopEditor;
