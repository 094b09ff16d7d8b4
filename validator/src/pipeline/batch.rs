//! Validating all the steps of a pipeline on one file, in parallel and in bounded memory.
//!
//! Tracers hand steps to the provers through a short queue, so `opt` waits when it is ahead.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use rir_ir::Module;
use rir_ir::print::Printer;

use super::parts::Splitter;
use super::{Error, Optimizer, Pipeline, Promise, Step, Target, Tracer};
use crate::{Prover, Report, Selection, Subject, Verdict, namesakes};

/// How many bytes `opt` may have to print before the module is cut into parts. It prints about 30 MB a second.
const MAX_PRINTED: usize = 150_000_000;

pub(crate) struct Batch<'a> {
    pub optimizer: &'a (dyn Optimizer + Sync),
    pub pipeline: &'a Pipeline,
    pub target: Target<'a>,
    pub prover: Prover<'a>,
    /// The functions to report on; all, if empty.
    pub only: &'a [String],
    pub keeps_module_whole: bool,
    pub jobs: usize,
    pub stack_size: usize,
    /// Is told how many steps are done, and how many of how many parts.
    pub progress: &'a (dyn Fn(usize, usize, usize) + Sync),
}

/// A step that has changed something.
pub(crate) struct Judged {
    pub pass: String,
    pub promise: Promise,
    pub reports: Vec<Report>,
    pub time: Duration,
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// In the order in which they ran.
    pub steps: Vec<Judged>,
    /// With the name of the first symbol that is refuted in it.
    pub first_refuted: Option<(Step, String)>,
    /// How many the module was cut into; 0 if it was kept whole.
    pub parts: usize,
}

struct Job {
    /// The part, and the place within it.
    position: (usize, usize),
    step: Step,
    ignored: std::sync::Arc<[String]>,
}

impl Batch<'_> {
    /// `module` is what `input` reads as.
    pub fn run(&self, input: &[u8], mut module: Module) -> Result<Outcome, Error> {
        let tracer = Tracer::new(self.pipeline, self.target, self.prover.cancel);
        let passes = [format!("-passes={}", self.pipeline.text)];
        let functions = if self.only.is_empty() { module.functions.len() } else { self.only.len() };
        let printed =
            || tracer.expansion(self.optimizer).passes.len().saturating_mul(2 * functions).saturating_mul(input.len());
        if self.keeps_module_whole || self.pipeline.is_plain() || functions < 2 || printed() <= MAX_PRINTED {
            drop(module);
            let output = self.optimizer.output(&passes, input)?;
            return self.judge_all(1, &|_, emit| match self.only.is_empty() || self.pipeline.is_plain() {
                true => tracer.steps(self.optimizer, input, &output, &mut |step| emit(step, Default::default())),
                false => {
                    let (input, output) = (input.into(), output.as_slice().into());
                    tracer.dumps(self.optimizer, &input, &output, self.only, &mut |step| emit(step, Default::default()))
                }
            });
        }
        module.strip_debug_info();
        let splitter = Splitter::new(&module, self.only);
        let parts = splitter.groups.len();
        let outcome = self.judge_all(parts, &|index, emit| {
            let part = splitter.part(index);
            let output = self.optimizer.output(&passes, &part.text)?.into();
            let ignored: std::sync::Arc<[String]> = part.borrowed.into();
            tracer
                .dumps(self.optimizer, &part.text.into(), &output, &part.owned, &mut |step| emit(step, ignored.clone()))
        });
        Ok(Outcome { parts, ..outcome? })
    }

    fn judge_all(&self, parts: usize, trace: &Trace<'_>) -> Result<Outcome, Error> {
        let (sender, receiver) = mpsc::sync_channel::<Job>(2 * self.jobs);
        let (receiver, next, traced) = (Mutex::new(receiver), AtomicUsize::new(0), AtomicUsize::new(0));
        let (judged, first_refuted) = (Mutex::new(Vec::new()), Mutex::new(None::<(Job, String)>));
        let trace_parts = |sender: mpsc::SyncSender<Job>| {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&part| part < parts)
                .try_for_each(|part| {
                    let mut places = 0..;
                    let outcome = trace(part, &mut |step, ignored| {
                        // This fails only if all the provers have panicked, which is reported when they are joined.
                        _ = sender.send(Job { position: (part, places.next().unwrap_or_default()), step, ignored });
                    });
                    traced.fetch_add(1, Ordering::Relaxed);
                    outcome.inspect_err(|_| next.store(parts, Ordering::Relaxed))
                })
        };
        let prove = || {
            let jobs = std::iter::from_fn(|| lock(&receiver).recv().ok());
            for (done, job) in jobs.filter_map(|job| Some((self.judge(&job)?, job))) {
                let refuted =
                    done.reports.iter().find(|it| it.verdict == Verdict::Refuted).map(|it| it.function.clone());
                let (mut judged, mut first) = (lock(&judged), lock(&first_refuted));
                judged.push((job.position, done));
                (self.progress)(judged.len(), traced.load(Ordering::Relaxed), parts);
                if let Some(name) =
                    refuted.filter(|_| first.as_ref().is_none_or(|(first, _)| job.position < first.position))
                {
                    *first = Some((job, name));
                }
            }
        };
        std::thread::scope(|scope| {
            let cannot_start = |cause| Error::Program(format!("cannot start a thread: {cause}"));
            let thread = || std::thread::Builder::new().stack_size(self.stack_size);
            (0..self.jobs).try_for_each(|_| thread().spawn_scoped(scope, prove).map(drop)).map_err(cannot_start)?;
            let senders = vec![sender; self.jobs.min(parts)];
            let tracers = senders.into_iter().map(|sender| thread().spawn_scoped(scope, || trace_parts(sender)));
            let tracers = tracers.collect::<Result<Vec<_>, _>>().map_err(cannot_start)?;
            tracers.into_iter().try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        let mut judged = std::mem::take(&mut *lock(&judged));
        judged.sort_by_key(|(position, _)| *position);
        let first_refuted = lock(&first_refuted).take().map(|(job, name)| (job.step, name));
        Ok(Outcome { steps: judged.into_iter().map(|(_, done)| done).collect(), first_refuted, parts: 0 })
    }

    /// `None` if the step changes nothing that is asked about.
    fn judge(&self, Job { step, ignored, .. }: &Job) -> Option<Judged> {
        let start = Instant::now();
        let open = |reason| vec![Report { subject: Subject::Module, ..Report::new("", Verdict::Unsupported, reason) }];
        let validate = || match step.promise {
            Promise::Exempt(_) if !step.changes_anything(self.target, self.prover.cancel) => Vec::new(),
            Promise::Exempt(why) => open(format!("the pass is exempt, since {why}")),
            _ => {
                let selection = Selection { only: self.only, waived: &[], ignored, changed_only: true };
                step.validate(self.target, &self.prover, selection).unwrap_or_else(|error| open(error.to_string()))
            }
        };
        // A prover that died would leave the tracers waiting.
        let reports = std::panic::catch_unwind(std::panic::AssertUnwindSafe(validate));
        let mut reports = reports.unwrap_or_else(|_| open("the validator has failed on this step".to_owned()));
        reports.retain(|report| report.subject.is_function() || report.verdict != Verdict::Proved);
        self.show_in_full(step, &mut reports);
        (!reports.is_empty()).then(|| Judged {
            pass: step.pass.clone(),
            promise: step.promise,
            reports,
            time: start.elapsed(),
        })
    }

    /// A counterexample leaves out the body of a long function, but that of a step is in no file of the user's.
    fn show_in_full(&self, step: &Step, reports: &mut [Report]) {
        let has_counterexample = reports.iter().any(|report| report.counterexample.is_some());
        let read = has_counterexample.then(|| self.target.read(&step.before, &step.after, self.prover.cancel));
        let Some(Ok([before, after])) = read else { return };
        for pair in namesakes(&before, &after) {
            let own = reports.iter_mut().find(|report| report.function == pair.name());
            let Some(found) = own.and_then(|report| report.counterexample.as_mut()) else { continue };
            [found.source, found.target] = [pair.source, pair.target]
                .map(|(module, f)| Printer::new(&module.ctx).text(|printer| printer.definition(f)).trim().to_owned());
        }
    }
}

/// Traces the part of this number, and emits each step with the functions that the part does not answer for.
type Trace<'a> = dyn Fn(usize, &mut dyn FnMut(Step, std::sync::Arc<[String]>)) -> Result<(), Error> + Sync + 'a;

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
