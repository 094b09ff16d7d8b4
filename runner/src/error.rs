//! The error that ends a command before it has a verdict: bad usage, a bad config, no test.

use std::fmt;
use std::io;
use std::path::Path;

/// A message for the user, with the cause and, where there is one, the cure.
#[derive(Clone, Debug)]
pub struct Error(String);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// For `map_err`: "cannot `action` `path`: cause".
    pub fn io<'a>(action: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |cause| Self(format!("cannot {action} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
