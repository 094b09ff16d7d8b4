//! Reading single keys from the terminal, between two rounds of `--watch`.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcgetpgrp, tcsetattr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    RunAll,
    RunFailed,
    Update,
    Repair,
    Quit,
}

impl Key {
    pub const LEGEND: &str = "a: run all, f: run the failures, u: update them, r: repair them, q: quit";

    fn of(byte: u8) -> Option<Self> {
        Some(match byte {
            b'a' => Self::RunAll,
            b'f' => Self::RunFailed,
            b'u' => Self::Update,
            b'r' => Self::Repair,
            b'q' => Self::Quit,
            _ => return None,
        })
    }
}

/// While this lives, a key needs no Enter and is not echoed. Ctrl-C works as before.
pub struct Keyboard {
    /// The settings to put back, once they have been changed.
    saved: Option<Termios>,
}

impl Keyboard {
    /// After a round that `has_results`, what was typed before anybody had seen them is thrown away.
    pub fn open(has_results: bool) -> Self {
        let mut keyboard = Self { saved: None };
        keyboard.take_terminal(if has_results { OptionalActions::Flush } else { OptionalActions::Now });
        keyboard
    }

    pub fn is_present(&self) -> bool {
        self.saved.is_some()
    }

    /// The next key, if one comes within `patience`.
    pub fn next(&mut self, patience: Duration) -> Option<Key> {
        // Each time, since a shell puts its own settings back after Ctrl-Z.
        if self.take_terminal(OptionalActions::Now).is_some() {
            let (stdin, mut byte) = (io::stdin(), [0]);
            let limit = Timespec::try_from(patience).ok();
            if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], limit.as_ref()) != Ok(1) {
                return None;
            }
            if rustix::io::read(&stdin, &mut byte) == Ok(1) {
                return Key::of(byte[0]);
            }
        }
        thread::sleep(patience);
        None
    }

    fn take_terminal(&mut self, when: OptionalActions) -> Option<()> {
        let mut settings = tcgetattr(io::stdin()).ok().filter(|_| is_ours())?;
        self.saved.get_or_insert_with(|| settings.clone());
        settings.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
        settings.special_codes[SpecialCodeIndex::VMIN] = 1;
        tcsetattr(io::stdin(), when, &settings).ok()
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        if let Some(saved) = self.saved.as_ref().filter(|_| is_ours()) {
            // A terminal that has gone away needs no settings.
            let _ = tcsetattr(io::stdin(), OptionalActions::Now, saved);
        }
    }
}

/// A job in the background would be stopped for touching its terminal.
fn is_ours() -> bool {
    io::stdin().is_terminal() && tcgetpgrp(io::stdin()).ok().is_none_or(|group| group == rustix::process::getpgrp())
}
