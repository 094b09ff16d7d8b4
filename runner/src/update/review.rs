//! `--review`: asks about each change of a repair before it is written.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use rir_tool::Cancel;
use rir_tool::diff::{Piece, pieces};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::report::colored;
use crate::files;
use crate::report::print;

/// How many unchanged lines are shown on each side of a change.
const CONTEXT: usize = 3;

/// The dialogue of a whole run. Only one file at a time may use it.
#[derive(Default)]
pub struct Review {
    has_quit: AtomicBool,
}

impl Review {
    /// The old text with the changes that the user accepts, and the number of the others.
    pub(super) fn choose(&self, file: &Path, old: &[u8], new: &[u8], color: bool, cancel: &Cancel) -> (Vec<u8>, usize) {
        let [old, new] = [old, new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        let (mut text, mut declined) = (Vec::new(), 0);
        // An answer that holds for the rest of the file.
        let mut standing = self.has_quit.load(Ordering::Relaxed).then_some(false);
        for Piece { old: from, new: to, is_equal } in pieces(&old, &new) {
            let mut is_accepted = standing.or(is_equal.then_some(true));
            if is_accepted.is_none() {
                let before = &old[from.start.saturating_sub(CONTEXT)..from.start];
                let after = &old[from.end..old.len().min(from.end + CONTEXT)];
                let mut diff = format!("\n{}:{}\n", files::shortened(file).display(), from.start + 1);
                for (sign, lines) in [(' ', before), ('-', &old[from.clone()]), ('+', &new[to.clone()]), (' ', after)] {
                    diff.extend(lines.iter().map(|line| format!("{sign}{}\n", line.trim_end().as_bstr())));
                }
                print(&if color { colored(&diff) } else { diff });
            }
            while is_accepted.is_none() {
                print("Make this change? [y]es, [n]o, [a]ll in this file, [q]uit: ");
                match answer(cancel).as_deref().map(str::trim) {
                    Some("y" | "yes") => is_accepted = Some(true),
                    Some("n" | "no") => is_accepted = Some(false),
                    Some("a" | "all") => standing = Some(true),
                    Some("q" | "quit") | None => {
                        self.has_quit.store(true, Ordering::Relaxed);
                        standing = Some(false);
                    }
                    Some(_) => {}
                }
                is_accepted = is_accepted.or(standing);
            }
            declined += usize::from(is_accepted == Some(false) && !is_equal);
            text.extend(if is_accepted == Some(true) { new[to].concat() } else { old[from].concat() });
        }
        (text, declined)
    }
}

/// A line of standard input, or `None` at its end or after a signal.
fn answer(cancel: &Cancel) -> Option<String> {
    let (stdin, mut line) = (io::stdin(), Vec::new());
    while !cancel.is_cancelled() {
        let pause = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&pause)).is_ok_and(|ready| ready > 0) {
            let mut byte = [0];
            match rustix::io::read(&stdin, &mut byte) {
                Ok(1) if byte != *b"\n" => line.extend(byte),
                Ok(count) if count == 1 || !line.is_empty() => return Some(line.to_str_lossy().into_owned()),
                _ => return None,
            }
        }
    }
    None
}
