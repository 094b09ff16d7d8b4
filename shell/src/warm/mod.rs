//! Warm starts: forking a tool from a copy that is paused just before `main`.
//!
//! Most of a short command's time goes to dynamic linking and constructors, and a fork has those behind it. `pool`
//! keeps a `paused` copy for each tool, and `channel` sends it the commands. `safety` and `libraries` check that a fork
//! would behave as a fresh process does; if not, the command starts cold, with a `reason`. For a tool that is in
//! `demand`, `images` make the forks cheaper still. `preload/` holds the half that runs inside the tool.

#[cfg_attr(not(warm_starts), allow(dead_code))]
mod demand;
mod llvm;
mod reason;

#[cfg(warm_starts)]
mod channel;
#[cfg(warm_starts)]
mod images;
#[cfg(warm_starts)]
mod libraries;
#[cfg(warm_starts)]
mod maps;
#[cfg(warm_starts)]
mod paused;
#[cfg(warm_starts)]
mod pool;
#[cfg(warm_starts)]
mod safety;

#[cfg(not(warm_starts))]
#[path = "unsupported.rs"]
mod pool;

pub(crate) use demand::Progress;
pub(crate) use llvm::is_llvm_tool;
pub(crate) use pool::{Fork, Pool};
pub use reason::ColdReason;
