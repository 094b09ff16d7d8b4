//! The shell through its public interface. Needs only a POSIX system and its C compiler.

#[cfg(target_os = "linux")]
mod against_bash;
mod builtins;
mod external;
mod faults;
mod hooks;
mod like_bash;
mod pipelines;
mod sandbox;
mod syntax;
mod utilities;
#[cfg(warm_starts)]
mod warm;
