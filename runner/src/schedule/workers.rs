//! The workers that run the queue, and the thread that watches the clock and Ctrl-C for them.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rir_program::interrupt;

use super::queue::Queue;
use crate::error::{Error, Result};
use crate::record::{Code, Record};
use crate::report::{Event, Reporter, emit};
use crate::suite::Test;

const TICK: Duration = Duration::from_millis(50);
/// If stopped tests have not ended after this long, a further Ctrl-C no longer waits for them.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workers: usize,
    pub max_failures: Option<usize>,
    pub max_time: Option<Duration>,
    /// A test is named each time it has run this much longer.
    pub slow_after: Duration,
}

/// Why a run ended before its queue did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Signal(i32),
    MaxFailures,
    MaxTime,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub failures: usize,
    pub stop: Option<Stop>,
}

/// A run of the queue.
pub struct Schedule<'a> {
    pub tests: &'a [&'a Test],
    /// How many tests of each parallelism group may run at once.
    pub groups: &'a BTreeMap<String, usize>,
    pub limits: Limits,
    /// Runs one test. Its time and worker are filled in afterwards.
    pub run_test: &'a (dyn Fn(&Test) -> Record + Sync),
    /// Makes the running tests return soon, as skipped.
    pub abort: &'a (dyn Fn() + Sync),
}

/// What workers share. They hold its lock once between two tests.
struct State<'a> {
    queue: Queue<'a>,
    reporters: &'a mut [Box<dyn Reporter>],
    /// What each worker is doing.
    running: Vec<Option<Running<'a>>>,
    ending: Ending,
    stopped_at: Option<Instant>,
}

#[derive(Clone, Copy)]
struct Running<'a> {
    test: &'a Test,
    since: Instant,
    times_named: u32,
}

impl<'a> Schedule<'a> {
    /// Sends the reporters every event after `Started`.
    ///
    /// Each thread of the pool takes tests until the queue is empty. Only then is it free for
    /// parallel work that another thread's test has spawned, so no test's clock ever covers another test.
    pub fn run(&self, reporters: &'a mut [Box<dyn Reporter>]) -> Result<Ending> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.limits.workers)
            .stack_size(rir_program::stack_size(self.limits.workers));
        let pool = pool.build().map_err(|cause| Error::new(format!("cannot start the workers: {cause}")))?;
        let state = Mutex::new(State {
            queue: Queue::new(self.tests, self.groups),
            reporters,
            running: vec![None; self.limits.workers],
            ending: Ending { failures: 0, stop: None },
            stopped_at: None,
        });
        interrupt::take_over();
        let began = Instant::now();
        let (done, all_done) = mpsc::channel::<()>();
        pool.in_place_scope(|scope| {
            let state = &state;
            scope.spawn_broadcast(move |_, thread| {
                // The channel closes when the last worker has left this closure.
                let _open = &done;
                self.work(state, thread.index(), began);
            });
            while all_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                self.watch(&mut lock(state), began);
            }
        });
        Ok(state.into_inner().unwrap_or_else(PoisonError::into_inner).end())
    }

    fn work(&self, state: &Mutex<State<'a>>, worker: usize, began: Instant) {
        let mut finished: Option<(&Test, Record)> = None;
        loop {
            let mut state = lock(state);
            if let Some((test, record)) = &finished {
                state.report(test, record);
                if self.limits.max_failures.is_some_and(|most| state.ending.failures >= most) {
                    self.stop(&mut state, Stop::MaxFailures);
                }
            }
            let done = finished.as_ref().map(|(test, _)| *test);
            let next = if state.ending.stop.is_none() { state.queue.next(done) } else { None };
            let since = Instant::now();
            state.running[worker] = next.map(|test| Running { test, since, times_named: 0 });
            drop(state);
            let Some(test) = next else { return };
            let mut record = (self.run_test)(test);
            record.set_time(worker, since - began, since.elapsed());
            finished = Some((test, record));
        }
    }

    fn watch(&self, state: &mut State<'a>, began: Instant) {
        if let Some(signal) = interrupt::received() {
            self.stop(state, Stop::Signal(signal));
        } else if self.limits.max_time.is_some_and(|most| began.elapsed() >= most) {
            self.stop(state, Stop::MaxTime);
        }
        if state.stopped_at.is_some_and(|at| at.elapsed() >= PATIENCE) {
            interrupt::release();
        }
        for running in state.running.iter_mut().flatten() {
            let running_for = running.since.elapsed();
            if running_for >= self.limits.slow_after.saturating_mul(running.times_named + 1) {
                running.times_named += 1;
                emit(state.reporters, Event::Slow { test: running.test, running_for });
            }
        }
        emit(state.reporters, Event::Tick);
    }

    fn stop(&self, state: &mut State<'a>, why: Stop) {
        if state.ending.stop.is_none() {
            state.ending.stop = Some(why);
            state.stopped_at = Some(Instant::now());
            (self.abort)();
        }
    }
}

impl State<'_> {
    fn report(&mut self, test: &Test, record: &Record) {
        if record.code != Code::Skipped {
            emit(self.reporters, Event::Finished { test, record });
        }
        for result in record.parts.as_deref().unwrap_or(std::slice::from_ref(record)) {
            self.ending.failures += usize::from(result.code.is_failure());
            emit(self.reporters, Event::Recorded(result));
        }
    }

    fn end(mut self) -> Ending {
        self.ending.stop = interrupt::received().map(Stop::Signal).or(self.ending.stop);
        for test in self.queue.into_rest() {
            emit(self.reporters, Event::Recorded(&test.record(Code::Skipped, "")));
        }
        let stopped_by = self.ending.stop.map(|stop| match stop {
            Stop::Signal(_) => "  interrupted by user",
            Stop::MaxFailures => "warning: reached maximum number of test failures",
            Stop::MaxTime => "warning: reached timeout",
        });
        emit(self.reporters, Event::Ended { stopped_by });
        self.ending
    }
}

fn lock<'m, 'a>(state: &'m Mutex<State<'a>>) -> MutexGuard<'m, State<'a>> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
