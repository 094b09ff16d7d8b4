//! Many small proofs about one large set of terms and facts.
//!
//! Each question is taken apart as far as it goes: a disjunction into its members, a choice into its arms, two uses of
//! one operation into their arguments. The parts are looked up among the facts, with [`Logic`] for the guards. Only
//! what is left goes to the solver. "No" means that no proof was found.

use rustc_hash::{FxHashMap, FxHashSet};

use super::logic::{Bdd, Logic, NEVER};
use super::ranges::{self, Finding};
use super::solve::{Budget, Facts, GaveUp, is_contradictory};
use super::term::{Chosen, FALSE, Model, Op, TRUE, Term, Terms, Values, hash_of};

/// How many pairs of terms one comparison may look at, and how deep they may lie.
const MAX_PAIRS: u32 = 3000;
const MAX_DEPTH: u32 = 200;
/// How many facts are tried for one condition before the solver is.
const MAX_TRIED: usize = 48;
/// How many atoms the solver starts from, when two paths are compared.
const MAX_FOCUS: usize = 12;
/// How far below a condition a choice is looked for, and how many are taken apart.
const NEARBY: u32 = 4;
const MAX_SPLITS: u32 = 3;
/// With less than this the solver settles next to nothing.
const LEAST_TICKS: u64 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effort {
    /// Without the solver.
    Glance,
    /// The answer may well be no, and little is lost then.
    Guess,
    /// All depends on it.
    Full,
}

type Answer = Result<bool, GaveUp>;

pub struct Lemmas<'t> {
    t: &'t Terms,
    budget: &'t Budget,
    logic: Logic,
    facts: Facts,
    /// The atoms that paths branch on. They are in very many facts, and are seldom the reason for one.
    path_atoms: FxHashSet<Term>,
    /// The facts about those atoms alone.
    dead_paths: Vec<Term>,
    /// The conditions of facts from this term on may be other spellings of older ones.
    pub watermark: Option<usize>,
    /// What the solver may spend on a question that all depends on. A guess gets a fifth of it.
    pub patience: u64,
    samples: [Values<'t>; 2],
    equalities: FxHashMap<(Term, Term, Bdd, bool), Result<(), Effort>>,
    pairs_left: u32,
    /// The claims that the solver left open: how many facts it had, and how many ticks.
    open: FxHashMap<Term, (usize, u64)>,
    cases: FxHashMap<Term, std::rc::Rc<[(Term, Term)]>>,
}

impl<'t> Lemmas<'t> {
    pub fn new(t: &'t Terms, budget: &'t Budget) -> Self {
        let samples = [1, 2].map(|seed| Values::new(t, Model::tame(seed)));
        let (logic, facts, path_atoms, dead_paths, equalities, open, cases) = Default::default();
        Self {
            t,
            budget,
            logic,
            facts,
            path_atoms,
            dead_paths,
            watermark: None,
            patience: u64::MAX,
            samples,
            equalities,
            pairs_left: 0,
            open,
            cases,
        }
    }

    /// Records that `condition` does not hold where `guard` does.
    pub fn rule_out(&mut self, guard: Term, condition: Term) {
        let t = self.t;
        for member in members(t, condition) {
            let is_about_paths = |atom: &Term| self.path_atoms.contains(atom);
            if member == TRUE || is_about_paths(&t.strip_not(member).0) {
                self.dead_paths.push(t.and(guard, member));
            }
            self.facts.rule_out(guard, member);
        }
    }

    /// `guard` without the paths that the latest facts rule out.
    fn live_part(&mut self, mut guard: Term) -> Term {
        for position in (0..self.dead_paths.len()).rev().take(MAX_TRIED / 2) {
            if self.may_meet(guard, self.dead_paths[position]) {
                guard = self.t.and_not(guard, self.dead_paths[position]);
            }
        }
        guard
    }

    pub fn note_branch(&mut self, condition: Term) {
        self.path_atoms.extend(self.t.atoms(condition));
    }

    /// Equal for conditions that are the same function of their atoms.
    pub fn path(&mut self, condition: Term) -> impl Copy + Eq + std::hash::Hash + use<> {
        self.logic.of(self.t, condition)
    }

    /// A number that equal paths share.
    pub fn path_key(&mut self, condition: Term) -> u64 {
        hash_of(self.path(condition))
    }

    /// False only if, going by their atoms alone, the two cannot hold together.
    pub fn may_meet(&mut self, a: Term, b: Term) -> bool {
        let [a, b] = [a, b].map(|term| self.logic.of(self.t, term));
        self.logic.ite(a, b, NEVER) != Some(NEVER)
    }

    /// A hash of a term's values on a few tame inputs.
    pub fn signature(&mut self, term: Term) -> u64 {
        hash_of(self.samples.each_mut().map(|values| values.get(term)))
    }

    pub fn support(&mut self, term: Term) -> std::rc::Rc<[Term]> {
        self.facts.support(self.t, term)
    }

    /// Whether two choices among constants come to the same one.
    pub fn same_case(&mut self, a: Term, b: Term) -> Term {
        let t = self.t;
        if a == b || t.is_const(a) && t.is_const(b) {
            return t.truth(a == b);
        }
        let [a, b] = [a, b].map(|term| self.cases(term));
        self.logic.work += a.len() as u64 / 4;
        t.any(
            a.iter().filter_map(|&(case, when)| {
                Some(t.and(when, b[b.binary_search_by_key(&case, |&(own, _)| own).ok()?].1))
            }),
        )
    }

    /// The leaves of a choice, sorted, each with the condition under which it is chosen.
    fn cases(&mut self, root: Term) -> std::rc::Rc<[(Term, Term)]> {
        let t = self.t;
        let find = || {
            let (mut pending, mut leaves) = (std::collections::BTreeMap::from([(root, TRUE)]), Vec::new());
            while let Some((term, when)) = pending.pop_last() {
                let (Op::Ite, [condition, then, otherwise]) = t.view(term) else {
                    leaves.push((term, when));
                    continue;
                };
                for (arm, taken) in [(then, t.and(when, condition)), (otherwise, t.and_not(when, condition))] {
                    pending.entry(arm).and_modify(|other| *other = t.or(*other, taken)).or_insert(taken);
                }
            }
            leaves.into_iter().rev().collect()
        };
        std::rc::Rc::clone(self.cases.entry(root).or_insert_with(find))
    }

    pub fn pay(&mut self) -> Result<(), GaveUp> {
        self.budget.spend(Budget::PER_TERM * (1 + std::mem::take(&mut self.logic.work)))
    }

    /// Whether `condition` cannot hold where `guard` does.
    pub fn never(&mut self, guard: Term, condition: Term, effort: Effort) -> Answer {
        for member in members(self.t, condition) {
            if !self.facts.guards_of(member).contains(&guard) {
                self.pairs_left = MAX_PAIRS;
                if !self.never_member(guard, member, effort, 0)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether `paths` holds wherever `guard` does. Both are conditions under which blocks run.
    pub fn implies(&mut self, guard: Term, paths: Term, effort: Effort) -> Answer {
        let t = self.t;
        if !self.may_meet(guard, t.not(paths)) {
            return Ok(true);
        }
        // The reason lies in the atoms that only one of them has, if there are such; else in the newest.
        let [own, other] = [guard, paths].map(|term| t.atoms(term));
        let apart = |x: &[Term], y: &[Term]| {
            x.iter().copied().filter(|atom| y.binary_search(atom).is_err()).collect::<Vec<_>>()
        };
        let mut focus = [apart(&own, &other), apart(&other, &own)].concat();
        focus.sort_unstable();
        focus.drain(..focus.len().saturating_sub(MAX_FOCUS));
        if focus.is_empty() {
            focus.extend(own.iter().rev().take(2));
        }
        self.pay()?;
        let claim = t.and_not(guard, paths);
        Ok(self.outside_facts(claim, TRUE).is_none() || self.solve_about(claim, &focus, effort)?)
    }

    /// The truth of a condition wherever `guard` holds, if that goes by atoms alone.
    pub fn decides(&mut self, guard: Term, condition: Term) -> Option<bool> {
        [false, true].into_iter().find(|&holds| !self.may_meet(guard, self.t.not_if(holds, condition)))
    }

    /// [`Self::decides`], on the paths that the facts leave.
    pub fn settles(&mut self, guard: Term, condition: Term) -> Option<bool> {
        let live = self.live_part(guard);
        self.decides(live, condition)
    }

    /// A choice without the arms that `guard` rules out, as far as they lie at its top.
    pub fn pruned(&mut self, guard: Term, mut term: Term) -> Term {
        while let (Op::Ite, [condition, then, otherwise]) = self.t.view(term)
            && let Some(holds) = self.decides(guard, condition)
        {
            term = if holds { then } else { otherwise };
        }
        term
    }

    /// Whether `guard` leaves it open whether an atom holds.
    pub fn is_open(&mut self, guard: Term, atom: Term) -> bool {
        self.may_meet(guard, atom) && self.may_meet(guard, self.t.not(atom))
    }

    /// Whether two terms differ on a tame input that takes the path.
    pub fn differ_on_a_sample(&mut self, guard: Term, a: Term, b: Term) -> bool {
        self.samples.iter_mut().any(|values| values.get(a) != values.get(b) && values.holds(guard))
    }

    fn never_member(&mut self, guard: Term, condition: Term, effort: Effort, depth: u32) -> Answer {
        self.pay()?;
        let Some(open) = self.outside_facts(guard, condition) else { return Ok(true) };
        let proved = self.is_spelled_otherwise(open, condition, effort)?
            || self.has_steady_parts(open, condition, effort, depth)?
            || self.holds_by_cases(open, condition, effort, depth)?
            || self.solve(open, condition, effort)?;
        if proved && condition != TRUE {
            self.facts.rule_out(guard, condition);
        }
        Ok(proved)
    }

    /// The part of `guard` where no fact rules `condition` out; `None` if, going by atoms, there is none.
    fn outside_facts(&mut self, guard: Term, condition: Term) -> Option<Term> {
        let t = self.t;
        let mut open = guard;
        for known in self.facts.guards_of(condition).to_vec() {
            if self.may_meet(open, known) {
                open = t.and_not(open, known);
            }
        }
        let mut rest = self.logic.of(t, t.and(open, condition));
        if rest == NEVER {
            return None;
        }
        let live = self.live_part(open);
        if live != open && !self.may_meet(live, condition) {
            return None;
        }
        // The paths that cannot be taken at all bear on every condition.
        let mut related = if self.facts.guards_of(TRUE).is_empty() { Vec::new() } else { vec![TRUE] };
        for atom in t.atoms(condition).into_iter().rev().filter(|atom| !self.path_atoms.contains(atom)) {
            related.extend(self.facts.with_atom(t, atom).iter().rev().take(MAX_TRIED / 4));
        }
        for fact in related.into_iter().filter(|&fact| fact != condition).take(4 * MAX_TRIED) {
            let ruled_out = self.facts.ruled_out(t, fact);
            let ruled_out = self.logic.of(t, ruled_out);
            let Some(less) = self.logic.ite(ruled_out, NEVER, rest) else { break };
            rest = less;
            if rest == NEVER {
                return None;
            }
        }
        Some(open)
    }

    /// Whether `condition` is the same as the conditions of some newer facts, wherever `guard` holds.
    fn is_spelled_otherwise(&mut self, mut guard: Term, condition: Term, effort: Effort) -> Answer {
        let (t, Some(watermark)) = (self.t, self.watermark) else { return Ok(false) };
        let kind = |term| match (t.subject_of_varies(term), t.strip_not(term)) {
            (Some(subject), _) => (None, false, t.width(subject)),
            (_, (inner, negated)) => (Some(t.view(inner).0), negated, t.width(t.view(inner).1[0])),
        };
        let subject = |term| t.subject_of_varies(term).unwrap_or(term);
        let is_alike = |&fact: &Term| fact != condition && fact.index() >= watermark && kind(fact) == kind(condition);
        let alike: Vec<Term> = self.facts.conditions().iter().copied().filter(is_alike).collect();
        self.budget.spend(self.facts.conditions().len() as u64 / 4)?;
        let mut tried = 0;
        for fact in alike {
            let known = t.any(self.facts.guards_of(fact).iter().copied());
            if !self.may_meet(guard, known) {
                continue;
            }
            let parts = |term| t.node(t.strip_not(subject(term)).0).args().to_vec();
            let is_plausible =
                parts(fact).into_iter().zip(parts(condition)).all(|(a, b)| self.signature(a) == self.signature(b));
            // Only for a function's arguments is there no other way: the solver does not relate its uses.
            let needs_solver = is_plausible && t.symbol(condition).is_some();
            let effort = if needs_solver { effort.min(Effort::Guess) } else { Effort::Glance };
            self.pairs_left = MAX_PAIRS / 8;
            if self.compare(t.and(guard, known), subject(fact), subject(condition), effort, Place::INSIDE)? {
                guard = t.and_not(guard, known);
                if !self.may_meet(guard, condition) {
                    return Ok(true);
                }
            }
            tried += 1;
            if tried == 4 * MAX_TRIED {
                break;
            }
        }
        Ok(false)
    }

    /// Whether `condition` says that a term varies, and none of that term's arguments does.
    fn has_steady_parts(&mut self, guard: Term, condition: Term, effort: Effort, depth: u32) -> Answer {
        let t = self.t;
        let Some(subject) = t.subject_of_varies(condition).filter(|&subject| !t.is_varying_input(subject)) else {
            return Ok(false);
        };
        let (op, [a, b, _]) = t.view(subject);
        // An argument that the first one has made irrelevant may vary.
        let guards = match op {
            Op::Ite => [guard, t.and(guard, a), t.and_not(guard, a)],
            Op::And | Op::Or if t.width(subject) == 1 => {
                let first_is_steady = self.outside_facts(guard, t.varies(a)).is_none();
                let needs = |other| t.and(guard, t.not_if(op == Op::Or, other));
                if first_is_steady { [guard, needs(a), FALSE] } else { [needs(b), guard, FALSE] }
            }
            _ => [guard; 3],
        };
        for (&arg, guard) in t.node(subject).args().iter().zip(guards) {
            let varies = t.varies(arg);
            if varies != FALSE
                && (depth == 40 || !self.never_member(guard, varies, effort.min(Effort::Glance), depth + 1)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether `condition` is about a choice, and the facts rule it out for each arm. Passes move operations across
    /// phis and selects, so those facts are often there.
    fn holds_by_cases(&mut self, guard: Term, condition: Term, effort: Effort, depth: u32) -> Answer {
        let t = self.t;
        let is_worth_it =
            if depth == 0 { effort == Effort::Full } else { depth < MAX_SPLITS && effort > Effort::Glance };
        let Some(choice) = is_worth_it.then(|| t.nearby_choice(condition, NEARBY)).flatten() else { return Ok(false) };
        for holds in [true, false] {
            let guard = t.and(guard, t.not_if(!holds, choice));
            for member in members(t, t.given(condition, choice, t.truth(holds), NEARBY + 2)) {
                if !self.never_member(guard, member, Effort::Guess, depth + 1)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn solve(&mut self, guard: Term, focus: Term, effort: Effort) -> Answer {
        if focus == TRUE {
            return self.implies(guard, FALSE, effort);
        }
        if effort == Effort::Glance {
            return Ok(false);
        }
        // The reason may have nothing to do with the question: that the path is never taken.
        Ok(self.solve_about(self.t.and(guard, focus), &self.t.atoms(focus), effort)?
            || effort == Effort::Full && guard != TRUE && self.implies(guard, FALSE, Effort::Guess)?)
    }

    fn solve_about(&mut self, claim: Term, focus: &[Term], effort: Effort) -> Answer {
        let ticks = match effort {
            Effort::Glance => return Ok(false),
            Effort::Guess => (self.patience / 5).max(LEAST_TICKS).min(self.budget.left() / 4),
            Effort::Full => self.patience.max(LEAST_TICKS).min(self.budget.left() / 2),
        };
        match ranges::decide(self.t, &mut self.logic, &mut self.facts, claim, focus) {
            Finding::Impossible => return Ok(true),
            Finding::Likely if effort == Effort::Guess => return self.pay().map(|()| false),
            _ => {}
        }
        // With no new fact and no more time, the answer is as before.
        if self.open.get(&claim).is_some_and(|&(facts, tried)| facts == self.facts.count() && tried >= ticks) {
            return Ok(false);
        }
        self.open.insert(claim, (self.facts.count(), ticks));
        match self.budget.with_limit(ticks, || is_contradictory(self.t, &mut self.facts, claim, focus, self.budget)) {
            Err(GaveUp::Budget) => self.pay().map(|()| false),
            Ok(true) => Ok(self.open.remove(&claim).is_some()),
            answer => answer,
        }
    }

    /// Whether `wanted` is a value that `allowed` can have, wherever `guard` holds. They must be equal, except where
    /// `allowed` is undef.
    pub fn allows(&mut self, guard: Term, allowed: Term, wanted: Term, effort: Effort) -> Answer {
        self.pairs_left = MAX_PAIRS;
        Ok(self.compare(guard, allowed, wanted, effort, Place::TOP)?
            || self.pairs_left == 0 && self.solve(guard, self.t.ne(allowed, wanted), effort)?)
    }

    pub fn equal(&mut self, guard: Term, a: Term, b: Term, effort: Effort) -> Answer {
        self.pairs_left = MAX_PAIRS;
        self.compare(guard, a, b, effort, Place { is_result: false, ..Place::TOP })
    }

    fn compare(&mut self, guard: Term, a: Term, b: Term, effort: Effort, place: Place) -> Answer {
        if a == b {
            return Ok(true);
        }
        let t = self.t;
        let path = self.logic.of(t, guard);
        if path == NEVER || place.is_result && t.is_undef_part(a) {
            return Ok(true);
        }
        if t.width(a) != t.width(b) || self.pairs_left == 0 || place.depth == MAX_DEPTH {
            return Ok(false);
        }
        let key = (a, b, path, place.is_result && t.chosen(a).contains(Chosen::UNDEF));
        match self.equalities.get(&key) {
            Some(Ok(())) => return Ok(true),
            Some(Err(tried)) if *tried >= effort && (effort == Effort::Glance || !place.is_needed) => return Ok(false),
            _ => {}
        }
        self.pairs_left -= 1;
        self.pay()?;
        let equal = self.compare_anew(guard, a, b, effort, place)?;
        if equal || self.pairs_left > 0 {
            self.equalities.insert(key, if equal { Ok(()) } else { Err(effort) });
        }
        Ok(equal)
    }

    fn compare_anew(&mut self, guard: Term, a: Term, b: Term, effort: Effort, place: Place) -> Answer {
        let t = self.t;
        let ((op, [p, q, r]), (other_op, [x, y, z])) = (t.view(a), t.view(b));
        if let (Op::IfNan(_), Op::IfNan(_)) = (op, other_op)
            && self.compare(guard, p, x, effort.min(Effort::Guess), place.inside())?
            && self.compare(
                t.and(guard, x),
                q,
                y,
                effort.min(Effort::Guess),
                Place { is_result: false, ..place.deeper() },
            )?
            && self.compare(
                t.and_not(guard, x),
                r,
                z,
                effort.min(Effort::Guess),
                Place { is_result: false, ..place.deeper() },
            )?
        {
            return Ok(true);
        }
        if t.width(a) == 1 && !self.may_meet(guard, t.xor(a, b)) {
            return Ok(true);
        }
        // Undef in a condition is a second use of it.
        let arm = Place {
            is_result: place.is_result && !(op == Op::Ite && t.chosen(p).contains(Chosen::UNDEF)),
            ..place.deeper()
        };
        if op == Op::Ite && other_op == Op::Ite {
            // Arms that are equal everywhere are compared once, not once for each path.
            for (x, y, z) in [(x, y, z), (t.not(x), z, y)] {
                let aside = Place { is_needed: false, ..arm };
                if self.compare(guard, p, x, Effort::Glance, place.inside())?
                    && self.compare(guard, q, y, Effort::Glance, aside)?
                    && self.compare(guard, r, z, Effort::Glance, aside)?
                {
                    return Ok(true);
                }
            }
        }
        if op == Op::Ite && (other_op != Op::Ite || p >= x) {
            return Ok(self.compare(t.and(guard, p), q, b, effort, arm)?
                && self.compare(t.and_not(guard, p), r, b, effort, arm)?);
        }
        if other_op == Op::Ite {
            let arm = place.deeper();
            return Ok(self.compare(t.and(guard, x), a, y, effort, arm)?
                && self.compare(t.and_not(guard, x), a, z, effort, arm)?);
        }
        let is_plausible = effort > Effort::Glance && self.signature(a) == self.signature(b);
        if op == other_op && !t.node(a).args().is_empty() {
            // The solver would take the two uses of a function to be unrelated.
            let is_function = matches!(op, Op::Symbol(_));
            let inner = Place { is_needed: place.is_needed && is_function, ..place.inside() };
            let effort = if is_function { effort } else { effort.min(Effort::Guess) };
            let commutes = matches!(op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq);
            for (x, y) in [(x, y), (y, x)].into_iter().take(1 + usize::from(commutes)) {
                if self.compare(guard, p, x, effort, inner)?
                    && self.compare(guard, q, y, effort, inner)?
                    && self.compare(guard, r, z, effort, inner)?
                {
                    return Ok(true);
                }
            }
        }
        if !place.is_needed && !is_plausible {
            return Ok(false);
        }
        let differ = t.ne(a, b);
        Ok(self.outside_facts(guard, differ).is_none() || self.solve(guard, differ, effort)?)
    }
}

/// Where a pair of terms lies in a comparison.
#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    /// Whether the first term is the compared value itself, on some path.
    is_result: bool,
    /// Whether the comparison fails if this pair does.
    is_needed: bool,
}

impl Place {
    const TOP: Self = Self { depth: 0, is_result: true, is_needed: true };
    const INSIDE: Self = Self { depth: 0, is_result: false, is_needed: false };

    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn inside(self) -> Self {
        Self { depth: self.depth + 1, ..Self::INSIDE }
    }
}

/// The terms whose disjunction is `condition`.
pub fn members(t: &Terms, condition: Term) -> smallvec::SmallVec<[Term; 4]> {
    match t.view(condition).0 {
        _ if condition == FALSE => smallvec::SmallVec::new(),
        Op::Or | Op::Not => {
            t.conjuncts(condition, false).into_iter().map(|(term, holds)| t.not_if(holds, term)).collect()
        }
        _ => smallvec::smallvec![condition],
    }
}
