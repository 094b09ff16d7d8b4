//! How the bundled optimizer, when a script runs it as a program, tells the runner of a failure that nothing may excuse.
//!
//! The runner names a folder in [`FAULT_FOLDER`]. `rir-opt` creates it, and puts a file there that it removes when it
//! ends in order, so that a crash is noticed as well as a missing pass.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

pub const FAULT_FOLDER: &str = "RIR_FAULT_FOLDER";

/// The file of one running program. It holds the arguments, each ended by a zero byte, and then the message.
pub struct FaultMarker(Option<PathBuf>);

impl FaultMarker {
    /// Until [`Self::clear`], the program counts as crashed.
    pub fn place() -> io::Result<Self> {
        let Some(folder) = env::var_os(FAULT_FOLDER) else { return Ok(Self(None)) };
        fs::create_dir_all(&folder)?;
        let marker = Self(Some(Path::new(&folder).join(process::id().to_string())));
        marker.say("the bundled optimizer crashed. Please report this as a bug.")?;
        Ok(marker)
    }

    pub fn say(&self, message: &str) -> io::Result<()> {
        let Some(file) = &self.0 else { return Ok(()) };
        let words: String = env::args_os().skip(1).map(|word| format!("{}\0", word.display())).collect();
        fs::write(file, words + message)
    }

    pub fn clear(self) -> io::Result<()> {
        self.0.map_or(Ok(()), fs::remove_file)
    }
}
