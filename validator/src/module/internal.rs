//! Judging an internal function as part of its callers.
//!
//! If all its calls are in sight, a pass may change its signature, or use what its callers give it and want of it. So one
//! that is no refinement on its own is *dissolved*: inlined into its callers on both sides, which then decide. A caller
//! that is internal too, and refuted, is dissolved in the next round.

use rir_ir::Global;

use super::symbols::closure;
use super::{Comparison, Prover, in_parallel};
use crate::{Report, Verdict};

fn verdict(reports: &[Option<Report>], at: usize) -> Option<Verdict> {
    reports[at].as_ref().map(|report| report.verdict)
}

impl Comparison<'_> {
    /// Revises `reports`, and returns the entries that were dissolved.
    pub(super) fn judge_through_callers(&self, reports: &mut [Option<Report>], prover: &Prover<'_>) -> Vec<usize> {
        let mut dissolved: Vec<usize> = Vec::new();
        loop {
            let is_next = |&at: &usize| self.needs_callers(at, verdict(reports, at)) && !dissolved.contains(&at);
            let next: Vec<usize> = (0..self.entries.len()).filter(is_next).collect();
            if next.is_empty() {
                break;
            }
            dissolved.extend(&next);
            let callers = closure(next.iter().flat_map(|&at| self.callers(at, &dissolved)), |_| &[]);
            let judge = |at| self.judge_caller(at, &dissolved, prover);
            for (at, report) in in_parallel(&callers, |_| true, judge) {
                reports[at] = report;
            }
        }
        for &at in &dissolved {
            reports[at] = Some(self.as_part_of(&self.callers(at, &dissolved), at, reports));
        }
        dissolved
    }

    fn needs_callers(&self, at: usize, alone: Option<Verdict>) -> bool {
        match (self.symbol(at, 0), self.symbol(at, 1)) {
            (None, Some(new)) => new.is_closed() && !new.users.is_empty(),
            (Some(old), Some(new)) if old.is_closed() && new.is_closed() => {
                // With no caller at all, the module is an excerpt, unless the pass has seen that the function is dead.
                let is_called = old.users.iter().any(|&user| Some(user) != self.entries[at].globals[0]);
                self.has_new_signature(at) || alone == Some(Verdict::Refuted) && (is_called || new.is_emptied())
            }
            _ => false,
        }
    }

    /// Those that call it in the target, directly or through dissolved functions, and are not dissolved.
    fn callers(&self, at: usize, dissolved: &[usize]) -> Vec<usize> {
        let is_dissolved = |global: &Global| dissolved.contains(&self.positions[1][global]);
        let users = |global| if is_dissolved(&global) { &self.sides[1][global].users[..] } else { &[] };
        let reached = closure(self.entries[at].globals[1], users).into_iter();
        reached.filter(|global| !is_dissolved(global)).map(|global| self.positions[1][&global]).collect()
    }

    fn judge_caller(&self, at: usize, dissolved: &[usize], prover: &Prover<'_>) -> Option<Report> {
        let caller = self.caller(at, prover)?;
        let is_dissolved = |side: usize, global| {
            let other = self.positions[side][&global];
            dissolved.contains(&other) || self.symbol(other, 1).is_none() && self.sides[side][global].is_closed()
        };
        Some(self.discount(at, prover, || caller.judge_with(is_dissolved)))
    }

    fn as_part_of(&self, callers: &[usize], at: usize, reports: &[Option<Report>]) -> Report {
        let name = &self.latest(at).label;
        let judged = callers.iter().map(|&caller| (verdict(reports, caller).unwrap_or(Verdict::Unknown), caller));
        let alone = reports[at].as_ref().filter(|own| own.verdict == Verdict::Refuted);
        match (judged.max_by_key(|(verdict, _)| verdict.severity()), alone) {
            (None, _) => Report::new(name, Verdict::Proved, "nothing calls it"),
            (Some((verdict, _)), _) if verdict.holds() => Report::new(name, verdict, "as part of its callers"),
            (Some((Verdict::Refuted, _)), Some(alone)) => alone.clone(),
            (Some((verdict, caller)), _) => {
                let (caller, alone) =
                    (&self.latest(caller).label, alone.map(|own| format!("; for some inputs {}", own.reason)));
                let reason = format!("it counts as part of @{caller}, which is {verdict}{}", alone.unwrap_or_default());
                Report::new(name, Verdict::Unknown, reason)
            }
        }
    }
}
