//! The shell through its public interface. Needs only a POSIX system and its C compiler.

mod builtins;
mod external;
mod faults;
mod hooks;
mod pipelines;
mod sandbox;
mod syntax;
mod utilities;
#[cfg(warm_starts)]
mod warm;
