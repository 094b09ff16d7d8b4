//! Shrinking a refuted step to a small test.
//!
//! This is delta debugging. Each kind of `edits` is tried on runs of its places, long runs first, and is kept if the
//! pass, run again on the smaller input, is still refuted there. It ends when nothing more can go, or time is up.

mod edits;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rir_ir::{Module, ParseOptions};
use rustc_hash::FxHashSet;

use self::edits::Edit;
use crate::module::Fingerprint;
use crate::pipeline::{Optimizer, Step, Target};
use crate::{Options, Prover, Report, Selection, Verdict};

const TIME_LIMIT: Duration = Duration::from_secs(50);
/// For one candidate. Most that take longer would not be refuted.
const CANDIDATE_LIMIT: Duration = Duration::from_secs(2);

pub(crate) struct Reduced {
    /// A pipeline that shows the fault, of one pass if that does.
    pub pipeline: String,
    pub module: Vec<u8>,
    pub instructions: usize,
    pub report: Report,
}

pub(crate) struct Reducer<'a> {
    pub optimizer: &'a dyn Optimizer,
    pub target: Target<'a>,
    pub prover: Prover<'a>,
    pub step: &'a Step,
    /// The symbol that is refuted.
    pub name: &'a str,
}

impl Reducer<'_> {
    /// `None` if the step cannot be repeated on its own.
    pub fn run(&self) -> Option<Reduced> {
        // A suite's budget is quicker, and is what the test will get.
        let budgets = [self.prover.options.budget.min(Options::QUICK.budget), self.prover.options.budget];
        let (budget, mut best) = budgets.into_iter().find_map(|budget| {
            let attempt = |pipeline: &String| self.attempt(pipeline, &self.step.before, budget, self.prover.timeout);
            Some((budget, self.step.spellings.iter().find_map(attempt)?))
        })?;
        let (deadline, mut tried) = (Instant::now() + TIME_LIMIT, FxHashSet::default());
        let is_over = || Instant::now() >= deadline || self.prover.cancel.is_cancelled();
        let mut has_shrunk = true;
        while std::mem::take(&mut has_shrunk) {
            for edit in Edit::ALL {
                let mut places = edit.count(&self.read(&best.module)?, self.name);
                let mut length = places;
                while length > 0 {
                    // From the end, so that what is removed does not move the places that are still to be tried.
                    let mut end = places;
                    while end > 0 && !is_over() {
                        let run = end.saturating_sub(length)..end;
                        end = run.start;
                        let Some(text) = edit.apply(self.read(&best.module)?, self.name, run) else { continue };
                        if text != best.module
                            && tried.insert(Fingerprint::of(&text))
                            && let Some(smaller) = self.attempt(&best.pipeline, &text, budget, Some(CANDIDATE_LIMIT))
                        {
                            (best, has_shrunk) = (smaller, true);
                            places = edit.count(&self.read(&best.module)?, self.name);
                            end = end.min(places);
                        }
                    }
                    length = if length == 1 { 0 } else { length.min(places).div_ceil(2) };
                }
            }
        }
        Some(best)
    }

    fn read(&self, text: &[u8]) -> Option<Module> {
        rir_ir::parse(text, &ParseOptions::default(), self.prover.cancel).ok()
    }

    fn attempt(&self, pipeline: &str, module: &[u8], budget: u64, timeout: Option<Duration>) -> Option<Reduced> {
        let after = self.optimizer.output(&[format!("-passes={pipeline}")], module).ok()?;
        let step = Step { before: Arc::from(module), after: after.into(), ..self.step.clone() };
        let prover = Prover { options: Options { budget, ..self.prover.options }, timeout, cache: None, ..self.prover };
        let selection = Selection { only: &[self.name.to_owned()], ..Selection::default() };
        let reports = step.validate(self.target, &prover, selection).ok()?;
        let report = reports.into_iter().find(|it| it.verdict == Verdict::Refuted && it.function == self.name)?;
        let instructions = self.read(module)?.functions.iter().map(|f| f.all_insts().count()).sum();
        Some(Reduced { pipeline: pipeline.to_owned(), module: module.to_vec(), instructions, report })
    }
}
