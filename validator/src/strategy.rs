//! The order in which the methods are tried on a pair of functions, and what each may spend.
//!
//! Most changes are proved by the first alignment, and most faults show in the first few runs. So those come first, and
//! the dearer methods get only what is left open.

use rir_tool::Cancel;

use crate::align::{self, Level, Outcome};
use crate::budget::{Budget, GaveUp};
use crate::explore::Explorer;
use crate::refine::{Checker, Finding};
use crate::semantics::{Pair, Result, Stop, treats_lanes_alike, vscale_range};
use crate::{FunctionPair, Options, Report, Verdict};

/// How many values of `vscale` are tried, from the least up in powers of two.
const VSCALES: usize = 3;
/// What alignment may spend on each instruction, whatever the budget. Without that, no large function could be proved.
const TICKS_PER_INSTRUCTION: u64 = 3000;
/// The same for each iteration that a vectorized or unrolled loop does at a time.
const TICKS_PER_STRIDE: u64 = 150_000;
/// A search of all inputs seldom settles a pair with more instructions than this, so it gets less and less.
const SMALL: u64 = 100;
/// A pair with no more instructions than this is searched early, for so long.
const TINY: u64 = 40;
const EARLY_TICKS: u64 = 2_000_000;
/// Only alignment can prove a loop, so it gets this much even of a small budget.
const LOOP_TICKS: u64 = 500_000;

struct Strategy<'a> {
    options: &'a Options,
    cancel: &'a Cancel,
    /// One for each value of `vscale`.
    pairs: Vec<Pair<'a>>,
    /// If `vscale` can have other values than those: what a proof is limited to.
    limit: Option<String>,
    /// Whether a proof by alignment holds for those too. One by search may not, since there the source can make a
    /// choice to suit the few lanes that there are.
    is_uniform: bool,
    size: u64,
    /// What kept alignment from a proof, if no closer look can help.
    unmodelled: Option<String>,
}

impl FunctionPair<'_> {
    /// Whether the target refines the source. Both must have passed the verifier.
    /// If `cancel` stops the work, the verdict is [`Verdict::Unknown`].
    pub fn validate(&self, options: &Options, cancel: &Cancel) -> Report {
        let mut explorer = Explorer::new(*self, options);
        let mut explore = |ticks: u64| explorer.search(&Budget::new(ticks, cancel)).map(Finding::Refuted);
        let mut finding = match explore((options.budget / 100).min(10_000)) {
            Some(refuted) => Ok(refuted),
            None => Strategy::new(self, options, cancel).and_then(|mut strategy| strategy.decide(&mut explore)),
        };
        finding = match finding {
            Ok(Finding::Proved | Finding::Refuted(_)) => finding,
            // Within its bound there is nothing to find, and what lies beyond needs few runs, only longer ones.
            Ok(Finding::Bounded(_)) => {
                explore(options.budget.min(EARLY_TICKS.max(options.budget / 16))).map_or(finding, Ok)
            }
            _ => explore(options.budget).map_or(finding, Ok),
        };
        let (verdict, reason) = match finding {
            Ok(Finding::Proved) => return Report::new(self.name(), Verdict::Proved, ""),
            Ok(Finding::Refuted(found)) => {
                let report = Report::new(self.name(), Verdict::Refuted, &found.summary);
                return Report { counterexample: Some(found), ..report };
            }
            Ok(Finding::Bounded(bound)) => (Verdict::Bounded, bound),
            Ok(Finding::Unknown(reason)) => (Verdict::Unknown, reason),
            Err(stop) => explain(stop),
        };
        Report::new(self.name(), verdict, format!("{reason}; {}", explorer.summary()))
    }

    /// An SMT-LIB script that is unsatisfiable if the target refines the source within the unrolling bound, for the least
    /// `vscale` and no undef input; or why there is none.
    pub fn smt_script(&self, options: &Options, cancel: &Cancel) -> std::result::Result<String, String> {
        let budget = &Budget::new(options.budget, cancel);
        let script = Strategy::new(self, options, cancel)
            .and_then(|strategy| Checker { pair: &strategy.pairs[0], options, budget }.script());
        script.map_err(|stop| explain(stop).1)
    }
}

fn explain(stop: Stop) -> (Verdict, String) {
    match stop {
        Stop::Unsupported(what) => (Verdict::Unsupported, what),
        Stop::TooLarge | Stop::GaveUp(GaveUp::Budget) => (Verdict::Unknown, "the budget ran out".to_owned()),
        Stop::GaveUp(GaveUp::Cancelled) => (Verdict::Unknown, "the time ran out".to_owned()),
    }
}

impl<'a> Strategy<'a> {
    fn new(functions: &FunctionPair<'a>, options: &'a Options, cancel: &'a Cancel) -> Result<Self> {
        let (least, greatest) = vscale_range(functions.source).or(vscale_range(functions.target)).unwrap_or((1, 1));
        let allowed =
            std::iter::successors(Some(least), |value| value.checked_mul(2)).take_while(|&value| value <= greatest);
        let values: Vec<u32> = allowed.clone().take(VSCALES).collect();
        let limit = (allowed.count() > VSCALES).then(|| format!("for a vscale of up to {}", values[VSCALES - 1]));
        let pairs = values
            .into_iter()
            .map(|vscale| Pair::new(functions.source, functions.target, vscale, options.interprocedural));
        let size = [functions.source, functions.target].iter().map(|(_, f)| f.all_insts().count() as u64).sum();
        let is_uniform = limit.is_some() && [functions.source, functions.target].into_iter().all(treats_lanes_alike);
        Ok(Self { options, cancel, pairs: pairs.collect::<Result<_>>()?, limit, is_uniform, size, unmodelled: None })
    }

    fn decide(&mut self, explore: &mut impl FnMut(u64) -> Option<Finding>) -> Result<Finding> {
        let (budget, levels) = (self.options.budget, align::levels(&self.pairs[0]));
        let (first, rest) = levels.split_at(1);
        let allowance = self.size * TICKS_PER_INSTRUCTION;
        let aligned = if self.is_uniform { Finding::Proved } else { self.within_limit(Finding::Proved) };
        if self.aligns(first, budget / 40 + allowance)? {
            return Ok(aligned);
        }
        if let Some(refuted) = explore(budget / 40) {
            return Ok(refuted);
        }
        // A closer alignment seldom does better than the search on a few instructions without a loop.
        let is_tiny = self.size <= TINY && !self.pairs[0].has_loops() && !self.is_uniform;
        let early = is_tiny.then(|| self.search(budget.min(EARLY_TICKS)));
        if let Some(Ok(finding @ (Finding::Proved | Finding::Refuted(_)))) = early {
            return Ok(self.within_limit(finding));
        }
        let share = (budget / 8).max(if self.pairs[0].has_loops() { budget.min(LOOP_TICKS) } else { 0 });
        if self.unmodelled.is_none()
            && self.aligns(rest, share + allowance + align::total_stride(&self.pairs[0]) * TICKS_PER_STRIDE)?
        {
            return Ok(aligned);
        }
        // For a large function, runs are far likelier to tell than the search, which may use up a time limit.
        if let Some(refuted) = (self.size > SMALL).then(|| explore(budget / 4)).flatten() {
            return Ok(refuted);
        }
        let early = early.filter(|finding| budget <= EARLY_TICKS || matches!(finding, Ok(Finding::Bounded(_))));
        let finding = early.unwrap_or_else(|| self.search(budget.saturating_mul(SMALL) / self.size.max(SMALL)));
        finding.map(|finding| self.within_limit(finding))
    }

    fn within_limit(&self, finding: Finding) -> Finding {
        match (finding, &self.limit) {
            (Finding::Proved, Some(limit)) => Finding::Bounded(limit.clone()),
            (Finding::Bounded(bound), Some(limit)) => Finding::Bounded(format!("{bound}, and {limit}")),
            (finding, _) => finding,
        }
    }

    fn aligns(&mut self, levels: &[Level], ticks: u64) -> Result<bool> {
        for pair in &self.pairs {
            match align::prove(pair, levels, self.options.undef, &Budget::new(ticks, self.cancel)) {
                Ok(Outcome::Proved) => continue,
                Ok(Outcome::Unmodelled(reason)) => self.unmodelled = Some(reason),
                Err(cancelled @ Stop::GaveUp(GaveUp::Cancelled)) => return Err(cancelled),
                _ => {}
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// Looks at every input, with loops unrolled.
    fn search(&self, ticks: u64) -> Result<Finding> {
        let (budget, mut weakest) = (&Budget::new(ticks, self.cancel), Finding::Proved);
        for pair in &self.pairs {
            match (Checker { pair, options: self.options, budget }.decide(), &self.unmodelled) {
                (Ok(Finding::Proved), _) => {}
                (Ok(bounded @ Finding::Bounded(_)), _) => weakest = bounded,
                (Err(Stop::TooLarge | Stop::GaveUp(GaveUp::Budget)), Some(reason)) => {
                    return Ok(Finding::Unknown(format!("a difference hangs on {reason}")));
                }
                (other, _) => return other,
            }
        }
        Ok(weakest)
    }
}
