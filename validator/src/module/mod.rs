//! The verdict on a whole module.
//!
//! `matching` pairs the globals of the two sides, and `fingerprint` tells which of them differ. `properties` judges all
//! that stands outside function bodies. Each body that differs goes to the prover, by way of `calls` if the
//! transformation may have looked across calls, and `internal` gives internal functions a second hearing. The prover takes callees' attributes and constants' contents at face
//! value, so a function *rests on* those that have changed, and its verdict is no better than theirs.

mod cache;
mod calls;
mod contents;
mod fingerprint;
mod inline;
mod internal;
mod library;
mod matching;
mod pairs;
mod promises;
mod properties;
mod symbols;

use std::time::{Duration, Instant};

use rayon::prelude::*;
use rir_ir::{AttrKind, Function, GlobalKind, Module};
use rir_tool::Cancel;
use rustc_hash::FxHashMap;

pub use self::cache::VerdictStore;
pub(crate) use self::fingerprint::{Fingerprint, Fingerprinter};
pub(crate) use self::pairs::match_within;
pub use self::pairs::{FunctionPair, changed_functions, namesakes};
pub(crate) use self::symbols::{Symbols, closure};

use self::calls::Caller;
use self::matching::Match;
use self::promises::Header;
use self::properties::{Finding, Judge};
use self::symbols::Symbol;
use crate::{Options, Report, Subject, Verdict};

/// How each pair of functions is validated.
#[derive(Clone, Copy)]
pub struct Prover<'a> {
    pub options: Options,
    /// Whether the transformation may have moved code or facts across calls. A function pass cannot, even if an
    /// analysis tells it what other functions do.
    pub crosses_calls: bool,
    /// Whether a function that is about to be removed may first lose its body, as it does in LLVM's inliner.
    pub empties_dead_functions: bool,
    pub cache: Option<&'a dyn VerdictStore>,
    /// The time for each function.
    pub timeout: Option<Duration>,
    pub cancel: &'a Cancel,
}

impl<'a> Prover<'a> {
    pub fn new(options: Options, cancel: &'a Cancel) -> Self {
        Self {
            options,
            crosses_calls: options.interprocedural,
            empties_dead_functions: false,
            cache: None,
            timeout: None,
            cancel,
        }
    }

    /// Starts the time of one function.
    pub(crate) fn clock(&self) -> Cancel {
        self.timeout.map_or_else(|| self.cancel.clone(), |limit| self.cancel.with_deadline(Instant::now() + limit))
    }
}

/// Which reports are asked for, by the names of their symbols.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// All, if empty.
    pub only: &'a [String],
    /// Those that the user answers for. They are judged, but nothing that rests on them falls with them.
    pub waived: &'a [String],
    /// Those that are judged elsewhere, and are taken to be right.
    pub ignored: &'a [String],
    /// Leaves out a function that is as it was, whatever has become of what it refers to.
    pub changed_only: bool,
}

/// A global and its counterpart.
struct Entry {
    globals: Match,
    /// On all but the bodies.
    finding: Option<Finding>,
    /// Whether it has two bodies, and they differ.
    is_edited: bool,
    /// The changed entries that it takes at face value.
    rests_on: Vec<usize>,
}

/// Two modules, and how they differ.
pub struct Comparison<'m> {
    sides: [Symbols<'m>; 2],
    entries: Vec<Entry>,
    positions: [FxHashMap<rir_ir::Global, usize>; 2],
    /// On what belongs to no global.
    finding: Option<Finding>,
}

impl<'m> Comparison<'m> {
    /// Both must have passed the verifier.
    pub fn new(source: &'m Module, target: &'m Module) -> Self {
        let (mut source, target) = (Symbols::new(source), Symbols::new(target));
        let matches = matching::match_up(&mut source, &target);
        let positions =
            [0, 1].map(|side| matches.iter().zip(0..).filter_map(|(it, at)| Some((it[side]?, at))).collect());
        let mut comparison = Self { sides: [source, target], entries: Vec::new(), positions, finding: None };
        let sides = comparison.sides.each_ref();
        let (mut judge, mut prints) = (Judge::new(sides), sides.map(Fingerprinter::of));
        let entry = |globals: Match| {
            let finding = match globals {
                [Some(before), Some(after)] => judge.kept([before, after]),
                [Some(before), None] => judge.lost(before),
                [None, after] => after.and_then(|after| judge.added(after)),
            };
            let is_edited = match [0, 1].map(|side| sides[side][globals[side]?].body) {
                [Some(before), Some(after)] => prints[0].body(before) != prints[1].body(after),
                _ => false,
            };
            Entry { globals, finding, is_edited, rests_on: Vec::new() }
        };
        let entries = matches.into_iter().map(entry).collect();
        (comparison.finding, comparison.entries) = (judge.module(), entries);
        comparison.find_premises();
        comparison
    }

    fn symbol(&self, at: usize, side: usize) -> Option<&Symbol<'m>> {
        Some(&self.sides[side][self.entries[at].globals[side]?])
    }

    /// As the target has it, unless it is lost.
    fn latest(&self, at: usize) -> &Symbol<'m> {
        self.symbol(at, 1).or_else(|| self.symbol(at, 0)).expect("one side has it")
    }

    fn bodies(&self, at: usize) -> Option<[&'m Function; 2]> {
        Some([self.symbol(at, 0)?.body?, self.symbol(at, 1)?.body?])
    }

    fn headers(&self, at: usize) -> Option<[Header<'_>; 2]> {
        let header =
            |side: usize| Some(Header { ctx: self.sides[side].ctx(), attrs: &self.symbol(at, side)?.data.attrs });
        Some([header(0)?, header(1)?])
    }

    fn has_new_signature(&self, at: usize) -> bool {
        let ty = |side: usize| Some(Fingerprinter::of(&self.sides[side]).ty(self.symbol(at, side)?.data.value_type));
        self.entries[at].is_edited && ty(0) != ty(1)
    }

    fn find_premises(&mut self) {
        for at in 0..self.entries.len() {
            let Entry { globals: [_, Some(global)], ref finding, is_edited, .. } = self.entries[at] else { continue };
            let has_new_header = || {
                let [before, after] = self.headers(at).expect("both sides have it");
                let bindings = [(0, before), (1, after)].map(|(side, header)| {
                    let mut prints = Fingerprinter::of(&self.sides[side]);
                    header
                        .with_role(promises::Role::Binding)
                        .map(|(place, it)| (place, prints.attr(it)))
                        .collect::<Vec<_>>()
                });
                after.promises_beyond(before).next().is_some()
                    || bindings[0] != bindings[1]
                    || self.has_new_signature(at)
            };
            if finding.is_some() || is_edited && has_new_header() {
                for user in self.sides[1].functions_reaching(global) {
                    self.entries[self.positions[1][&user]].rests_on.push(at);
                }
            }
        }
    }

    /// The functions that both define, in the target's order.
    pub fn functions(&self) -> Vec<FunctionPair<'m>> {
        let [source, target] = self.sides.each_ref().map(|side| side.module);
        let pair = |[before, after]: [_; 2]| FunctionPair { source: (source, before), target: (target, after) };
        (0..self.entries.len()).filter_map(|at| self.bodies(at)).map(pair).collect()
    }

    /// The names of all that either module defines or declares.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.entries.len()).map(|at| self.latest(at).label.as_str())
    }

    /// Whether the function of this name, or anything that it refers to, has changed in a way that has a meaning.
    pub fn is_changed(&self, name: &str) -> bool {
        (0..self.entries.len()).any(|at| self.latest(at).label == name && !self.is_unchanged(at))
    }

    /// Whether anything that has a meaning does.
    pub fn differs(&self) -> bool {
        self.finding.is_some() || self.entries.iter().any(|entry| entry.is_edited || entry.finding.is_some())
    }

    fn is_unchanged(&self, at: usize) -> bool {
        let Entry { globals: _, finding, is_edited, rests_on } = &self.entries[at];
        !is_edited && finding.is_none() && rests_on.is_empty() && !self.layouts_differ()
    }

    fn layouts_differ(&self) -> bool {
        self.sides[0].ctx().layout.text() != self.sides[1].ctx().layout.text()
    }

    /// A report for each function that both define, then for each other symbol that has changed, then for the module
    /// if something else has. Functions are validated in parallel, in the current thread pool.
    pub fn validate(&self, prover: &Prover<'_>, selection: Selection<'_>) -> Vec<Report> {
        let is_listed = |list: &[String], at: usize| list.contains(&self.latest(at).label);
        let is_wanted = |&at: &usize| {
            let Entry { is_edited, finding, .. } = &self.entries[at];
            (selection.only.is_empty() || is_listed(selection.only, at))
                && (!selection.changed_only || *is_edited || finding.is_some())
                && !is_listed(selection.ignored, at)
        };
        let mut needed = closure((0..self.entries.len()).filter(is_wanted), |at| &self.entries[at].rests_on);
        needed.retain(|&at| !is_listed(selection.ignored, at));
        let mut reports: Vec<Option<Report>> = vec![None; self.entries.len()];
        for (at, report) in in_parallel(&needed, |at| self.needs_proof(at), |at| self.judge_body(at, prover)) {
            reports[at] = report;
        }
        let dissolved =
            if prover.crosses_calls { self.judge_through_callers(&mut reports, prover) } else { Vec::new() };
        for &at in &needed {
            let finding =
                self.entries[at].finding.as_ref().filter(|_| self.bodies(at).is_some() || !dissolved.contains(&at));
            reports[at] = self.combine(at, reports[at].take(), finding);
        }
        self.propagate(&mut reports, &needed, |at| is_listed(selection.waived, at));

        let mut order: Vec<usize> = (0..self.entries.len()).filter(is_wanted).collect();
        order.sort_by_key(|&at| (self.bodies(at).is_none(), self.latest(at).body.is_none()));
        let whole = self.finding.iter().map(|Finding { verdict, reason }| Report {
            subject: Subject::Module,
            ..Report::new("", *verdict, reason)
        });
        order.into_iter().filter_map(|at| reports[at].take()).chain(whole).collect()
    }

    /// A body that has stayed needs no proof. But if what it uses is refuted, the prover can show how that matters.
    fn needs_proof(&self, at: usize) -> bool {
        let is_broken = |&other: &usize| {
            self.bodies(other).is_none()
                && self.entries[other].finding.as_ref().is_some_and(|it| it.verdict == Verdict::Refuted)
        };
        self.bodies(at).is_some() && (self.entries[at].is_edited || self.entries[at].rests_on.iter().any(is_broken))
    }

    fn caller<'a>(&'a self, at: usize, prover: &'a Prover<'a>) -> Option<Caller<'a>> {
        Some(Caller { sides: self.sides.each_ref(), bodies: self.bodies(at)?, prover })
    }

    fn judge_body(&self, at: usize, prover: &Prover<'_>) -> Option<Report> {
        let (caller, name) = (self.caller(at, prover)?, &self.latest(at).label);
        if self.layouts_differ() {
            return Some(Report::new(name, Verdict::Unsupported, "a change of the data layout"));
        }
        if !self.needs_proof(at) {
            return Some(Report::new(
                name,
                Verdict::Proved,
                if self.is_unchanged(at) { Report::UNCHANGED } else { "" },
            ));
        }
        let [old, new] = [self.symbol(at, 0)?, self.symbol(at, 1)?];
        if prover.empties_dead_functions && old.is_discardable() && new.is_emptied() && new.users.is_empty() {
            return Some(Report::new(name, Verdict::Proved, "nothing refers to it any more"));
        }
        if self.has_new_signature(at) {
            return Some(Report::new(name, Verdict::Unsupported, "a change of the function's signature"));
        }
        Some(self.discount(at, prover, || caller.judge()))
    }

    /// What `prove` says, as far as it can be believed. The prover pairs globals by label, and takes a variable to
    /// hold the same on both sides when the function starts.
    fn discount(&self, at: usize, prover: &Prover<'_>, prove: impl FnOnce() -> Report) -> Report {
        let name = &self.latest(at).label;
        let used = [0, 1].into_iter().flat_map(|side| {
            let symbols = &self.sides[side];
            let reached = closure(self.entries[at].globals[side], |global| match symbols[global].body {
                Some(_) if !prover.crosses_calls && self.positions[side][&global] != at => &[],
                _ => &symbols[global].refers_to,
            });
            reached.into_iter().map(move |global| self.positions[side][&global])
        });
        let used: Vec<usize> = used.collect();
        let is_renumbered = |&other: &usize| match (self.symbol(other, 0), self.symbol(other, 1)) {
            (Some(old), Some(new)) => old.label != new.label,
            (Some(old), None) => self.names().filter(|&label| label == old.label).count() > 1,
            (None, _) => false,
        };
        if used.iter().any(is_renumbered) {
            return Report::new(name, Verdict::Unsupported, "a change of the numbered globals");
        }
        let report = Report { function: name.clone(), ..prove() };
        let is_reshaped = |&&other: &&usize| {
            let verdict = self.entries[other].finding.as_ref().map(|finding| finding.verdict);
            let is_merged = self
                .symbol(other, 0)
                .is_some_and(|old| self.symbol(other, 1).is_none() && !old.identity.starts_with('\0'));
            let is_private_state =
                [0, 1].iter().filter_map(|&side| self.symbol(other, side)).any(|it| it.is_local() && it.is_mutable());
            let is_stand_in = self.symbol(other, 0).is_some_and(|old| matches!(old.data.kind, GlobalKind::Alias(_)));
            is_merged
                || prover.crosses_calls
                    && (is_private_state || is_stand_in)
                    && verdict.is_some_and(|it| it != Verdict::Refuted)
        };
        match used.iter().find(is_reshaped).filter(|_| report.verdict == Verdict::Refuted) {
            Some(&other) => {
                self.caller(at, prover).and_then(|caller| caller.refute_by_running()).unwrap_or_else(|| {
                    Report::new(name, Verdict::Unknown, format!("the change of @{}", self.latest(other).label))
                })
            }
            None => report,
        }
    }

    /// The worse of the verdicts on the body and on the rest.
    fn combine(&self, at: usize, body: Option<Report>, finding: Option<&Finding>) -> Option<Report> {
        let symbol = self.latest(at);
        let rest = finding.map(|Finding { verdict, reason }| Report::new(&symbol.label, *verdict, reason));
        let mut report = rest.into_iter().chain(body).max_by_key(|report| report.verdict.severity())?;
        report.subject = match symbol.data.kind {
            _ if self.symbol(at, 0).is_some_and(|old| old.body.is_some()) => Subject::Function,
            GlobalKind::Function(ref info) if info.has_body => Subject::Function,
            GlobalKind::Function(_) => Subject::Declaration,
            GlobalKind::Variable(_) => Subject::Variable,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => Subject::Alias,
        };
        let others = self.entries[at].rests_on.iter().filter(|&&other| other != at);
        report.rests_on = others.map(|&other| self.latest(other).label.clone()).collect();
        Some(report)
    }

    /// Lowers each verdict to the worst that it rests on.
    fn propagate(&self, reports: &mut [Option<Report>], needed: &[usize], is_waived: impl Fn(usize) -> bool) {
        for &at in needed {
            if let Some(promise) = self.circular_promise(at)
                && let Some(report) = reports[at].as_mut().filter(|report| report.verdict.holds())
            {
                report.verdict = Verdict::Unknown;
                report.reason = format!("the {} that it gains is assumed of a recursive call", promise.name());
            }
        }
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &at in needed {
                for &other in self.entries[at].rests_on.iter().filter(|&&other| !is_waived(other)) {
                    let Some(premise) = reports[other].as_ref().map(|report| report.verdict) else { continue };
                    let bound = if premise.holds() { premise } else { Verdict::Unknown };
                    let is_better =
                        |report: &&mut Report| report.verdict.holds() && report.verdict.severity() < bound.severity();
                    if let Some(report) = reports[at].as_mut().filter(is_better) {
                        report.verdict = bound;
                        report.reason = format!("it rests on @{}, which is {premise}", self.latest(other).label);
                        is_settled = false;
                    }
                }
            }
        }
    }

    /// Assuming a promise of recursive calls proves it by induction on their depth, unless it says that there is a depth.
    fn circular_promise(&self, at: usize) -> Option<AttrKind> {
        let [before, after] = self.headers(at).filter(|_| self.entries[at].is_edited)?;
        let mut gained = after.promises_beyond(before).filter_map(|(_, attr)| attr.kind());
        let promise =
            gained.find(|kind| matches!(kind, AttrKind::WillReturn | AttrKind::NoRecurse | AttrKind::Speculatable))?;
        let premises = closure(self.entries[at].rests_on.iter().copied(), |other| &self.entries[other].rests_on);
        premises.contains(&at).then_some(promise)
    }
}

/// Each item with its result. Threads are only worth starting for several that are `is_costly`.
pub(crate) fn in_parallel<T: Send>(
    items: &[usize],
    is_costly: impl Fn(usize) -> bool,
    work: impl Fn(usize) -> T + Sync,
) -> Vec<(usize, T)> {
    if items.iter().filter(|&&item| is_costly(item)).nth(1).is_none() {
        return items.iter().map(|&item| (item, work(item))).collect();
    }
    // One function can take far longer than all the others, so each is a job of its own.
    items.par_iter().with_max_len(1).map(|&item| (item, work(item))).collect()
}
