//! Ctrl-C and the other signals that ask a run to stop, so that it can clean up and report first.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{process, thread};

const POLL: Duration = Duration::from_millis(50);

static RECEIVED: AtomicI32 = AtomicI32::new(0);
/// Whether tests have started, so that there is more to do about a signal than to exit.
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

extern "C" fn remember(signal: libc::c_int) {
    RECEIVED.store(signal, Ordering::Relaxed);
}

/// From now on the signals are only noted. A handler, unlike a blocked mask, is not inherited by tests.
pub fn catch() {
    for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only stores to an atomic.
        let before = unsafe { libc::signal(signal, remember as *const () as libc::sighandler_t) };
        if signal == libc::SIGHUP && before == libc::SIG_IGN {
            // SAFETY: this puts back what `nohup` asked for.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
    }
}

/// Relieves the [`Sentry`]: the caller polls [`received`] from now on.
pub fn take_over() {
    IS_RUNNING.store(true, Ordering::Relaxed);
    catch();
}

/// Until it is dropped or tests start, answers a signal by cleaning up and exiting, whatever the other threads wait for.
pub struct Sentry {
    _on_duty: Sender<()>,
}

impl Sentry {
    pub fn post(clean_up: impl FnOnce() + Send + 'static) -> Self {
        IS_RUNNING.store(false, Ordering::Relaxed);
        let (on_duty, relieved) = mpsc::channel();
        // Without the thread, a signal is still acted on when tests start.
        let _ = thread::Builder::new().spawn(move || {
            while relieved.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) && !IS_RUNNING.load(Ordering::Relaxed) {
                if let Some(signal) = received() {
                    clean_up();
                    process::exit(128 + signal);
                }
            }
        });
        Self { _on_duty: on_duty }
    }
}

/// From now on Ctrl-C ends the process at once.
pub fn release() {
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
}

pub fn received() -> Option<i32> {
    Some(RECEIVED.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}
