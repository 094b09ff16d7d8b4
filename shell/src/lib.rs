//! lit's internal shell and a subset of bash, with process control and warm starts.
//!
//! A run has one [`Launcher`]. Each test is a [`Session`], which takes command [`Line`]s whose
//! substitutions are done and returns a [`Transcript`]. A [`Hook`] decides, command by command,
//! what is spawned and what runs in this process.
//!
//! ```
//! use rir_shell::{Environment, Launcher, LauncherOptions, Line, Outcome, Session};
//!
//! let launcher = Launcher::new(LauncherOptions::default());
//! let session = Session::new(&launcher, ".", Environment::inherited());
//! let transcript = session.run(&[Line { number: 1, text: "echo one | count 1" }]);
//! assert_eq!(transcript.outcome, Outcome::Passed);
//! ```

#![warn(clippy::undocumented_unsafe_blocks)]

mod bash;
mod builtins;
mod child;
mod environment;
mod external;
mod glob;
mod hook;
mod host;
mod interpret;
mod launcher;
mod pipeline;
mod prefix;
mod process;
#[path = "../preload/protocol.rs"]
#[cfg_attr(not(warm_starts), allow(dead_code))]
mod protocol;
mod redirect;
mod session;
mod state;
pub mod syntax;
mod tools;
mod transcript;
mod warm;
mod whole_file;

pub use bash::{Obstacle, obstacle};
pub use environment::Environment;
pub use hook::{Action, Call, Dispatch, HardFailure, Hook, Observed, Observer, Stream, Tool};
pub use host::{BoundedStdin, SystemHost};
pub use launcher::{Launcher, LauncherOptions, StartCounts};
pub use process::{Group, reserve_descriptors};
pub use session::{Session, Shell};
pub use syntax::{Line, parse, quote};
pub use tools::split_file_part;
pub use transcript::{Captured, CommandRecord, Outcome, Started, Transcript};
pub use warm::ColdReason;
