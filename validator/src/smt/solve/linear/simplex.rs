//! Whether bounds on linear sums of integers can all hold: the simplex method of Dutertre and de Moura (2006), with
//! branching where a solution is not whole.

use super::fraction::Fraction;

/// How many branches deep a search may go.
const MAX_DEPTH: usize = 40;

pub type Variable = usize;
/// Sorted, with no coefficient of zero.
pub type Row = Vec<(Variable, Fraction)>;

/// Why a bound holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Always,
    /// The assumption with this number.
    Assumed(usize),
    /// It is one of the two cases of the branch at this depth.
    Case(usize),
}

/// The reasons for some bounds that cannot all hold.
pub type Conflict = Vec<Reason>;

pub enum Stop {
    Conflict(Conflict),
    /// A number overflowed, or the work ran out.
    Undecided,
}

/// That a variable does not have a value.
pub type Exclusion = (Variable, i128, Reason);

type Bound = (i128, Reason);

#[derive(Clone)]
struct Entry {
    value: Fraction,
    /// The lower, then the upper.
    bounds: [Option<Bound>; 2],
    /// What its value is a multiple of.
    step: i128,
    /// If it is a sum of others at present.
    row: Option<Row>,
}

#[derive(Default)]
pub struct Simplex {
    entries: Vec<Entry>,
    /// The bounds that have been replaced, the latest last.
    trail: Vec<(Variable, usize, Option<Bound>)>,
    /// How many coefficients have been looked at, and how many may be.
    pub work: u64,
    pub limit: u64,
}

fn checked<T>(value: Option<T>) -> Result<T, Stop> {
    value.ok_or(Stop::Undecided)
}

fn coefficient(row: &Row, variable: Variable) -> Option<Fraction> {
    row.binary_search_by_key(&variable, |&(own, _)| own).ok().map(|position| row[position].1)
}

/// `row + factor * other`.
pub fn add_multiple(row: &Row, factor: Fraction, other: &Row) -> Option<Row> {
    let (mut sum, mut own) = (Row::with_capacity(row.len() + other.len()), row.iter().copied().peekable());
    for &(variable, coefficient) in other {
        sum.extend(std::iter::from_fn(|| own.next_if(|&(earlier, _)| earlier < variable)));
        let old = own.next_if(|&(same, _)| same == variable).map_or(Fraction::ZERO, |(_, old)| old);
        sum.extend(Some((variable, old.plus(factor.times(coefficient)?)?)).filter(|(_, total)| total.signum() != 0));
    }
    sum.extend(own);
    Some(sum)
}

impl Simplex {
    /// A multiple of `step` within a range whose ends are such multiples.
    pub fn variable(&mut self, [low, high]: [i128; 2], step: i128) -> Variable {
        let bounds = [low, high].map(|bound| Some((bound, Reason::Always)));
        self.entries.push(Entry { value: 0.clamp(low, high).into(), bounds, step, row: None });
        self.entries.len() - 1
    }

    /// A variable that is always this sum, whose coefficients are whole.
    pub fn sum(&mut self, parts: &Row) -> Option<Variable> {
        let (mut row, mut value) = (Row::new(), Fraction::ZERO);
        for &(variable, factor) in parts {
            let entry = &self.entries[variable];
            row = add_multiple(&row, factor, entry.row.as_ref().unwrap_or(&vec![(variable, 1.into())]))?;
            value = value.plus(factor.times(entry.value)?)?;
            self.work += row.len() as u64;
        }
        let step = parts.iter().try_fold(0, |step: i128, &(variable, factor)| {
            Some(num_integer::gcd(step, factor.floor().checked_mul(self.entries[variable].step)?))
        })?;
        self.entries.push(Entry { value, bounds: [None; 2], step: step.max(1), row: Some(row) });
        Some(self.entries.len() - 1)
    }

    pub fn step(&self, variable: Variable) -> i128 {
        self.entries[variable].step
    }

    /// In the last solution, rounded down.
    pub fn value(&self, variable: Variable) -> i128 {
        self.entries[variable].value.floor()
    }

    /// Takes back all bounds but those that always hold.
    pub fn reset(&mut self) {
        self.undo(0);
    }

    fn undo(&mut self, kept: usize) {
        self.trail.drain(kept..).rev().for_each(|(variable, side, old)| self.entries[variable].bounds[side] = old);
    }

    /// Bounds that always hold must be set while there are no others.
    pub fn bound(&mut self, variable: Variable, is_upper: bool, bound: i128, reason: Reason) -> Result<(), Stop> {
        let (entry, side) = (&mut self.entries[variable], usize::from(is_upper));
        let is_past = |value: i128, limit: i128| if is_upper { value < limit } else { value > limit };
        let excess = if is_upper { -bound.rem_euclid(entry.step) } else { (-bound).rem_euclid(entry.step) };
        let bound = checked(bound.checked_add(excess))?;
        if entry.bounds[side].is_some_and(|(old, _)| !is_past(bound, old)) {
            return Ok(());
        } else if let Some((_, other)) = entry.bounds[1 - side].filter(|&(opposite, _)| is_past(bound, opposite)) {
            return Err(Stop::Conflict(vec![reason, other]));
        }
        let old = entry.bounds[side].replace((bound, reason));
        self.trail.extend((reason != Reason::Always).then_some((variable, side, old)));
        if self.entries[variable].row.is_none() && self.broken_side(variable) == Some(side) {
            self.assign(variable, bound.into())?;
        }
        Ok(())
    }

    fn broken_side(&self, variable: Variable) -> Option<usize> {
        let Entry { value, bounds: [low, high], .. } = self.entries[variable];
        let is_above = high.is_some_and(|(high, _)| value.floor() > high || value.floor() == high && !value.is_whole());
        if is_above { Some(1) } else { low.filter(|&(low, _)| value.floor() < low).map(|_| 0) }
    }

    /// Gives a value to a variable that is no sum. Nothing changes if that fails.
    fn assign(&mut self, variable: Variable, value: Fraction) -> Result<(), Stop> {
        let change = checked(self.entries[variable].value.negated().and_then(|old| old.plus(value)))?;
        self.work += self.entries.len() as u64 / 2;
        let moved = self.entries.iter().enumerate().filter_map(|(position, entry)| {
            let factor = coefficient(entry.row.as_ref()?, variable)?;
            Some(factor.times(change).and_then(|change| Some((position, entry.value.plus(change)?))))
        });
        let moved: Vec<(Variable, Fraction)> = checked(moved.collect())?;
        moved.into_iter().chain([(variable, value)]).for_each(|(position, value)| self.entries[position].value = value);
        Ok(())
    }

    /// Makes `entering` a sum, in place of `leaving`, which it is a part of.
    fn pivot(&mut self, leaving: Variable, entering: Variable) -> Option<()> {
        let old = self.entries[leaving].row.take()?;
        let scale = coefficient(&old, entering)?.inverse()?.negated()?;
        // It is zero, and has `entering` with the coefficient -1.
        let zero = add_multiple(&Row::new(), scale, &add_multiple(&old, (-1).into(), &vec![(leaving, 1.into())])?)?;
        self.entries[entering].row = Some(vec![(entering, 1.into())]);
        for row in self.entries.iter_mut().filter_map(|entry| entry.row.as_mut()) {
            if let Some(factor) = coefficient(row, entering) {
                self.work += (row.len() + zero.len()) as u64;
                *row = add_multiple(row, factor, &zero)?;
            }
        }
        Some(())
    }

    /// Finds fractions within all bounds. Bland's rule, to take the first variable that will do, keeps it from cycling.
    fn relax(&mut self) -> Result<(), Stop> {
        loop {
            self.work += self.entries.len() as u64 / 2;
            let broken = (0..self.entries.len()).find_map(|variable| Some((variable, self.broken_side(variable)?)));
            let Some((variable, side)) = broken else { return Ok(()) };
            let Entry { value, bounds, row, .. } = &self.entries[variable];
            let (row, (bound, reason)) =
                (checked(row.as_ref().filter(|_| self.work < self.limit))?, checked(bounds[side])?);
            // The bound that keeps a part from moving the sum towards its own.
            let obstacle = |&(part, factor): &(Variable, Fraction)| {
                let entry = &self.entries[part];
                let limit = entry.bounds[usize::from((factor.signum() > 0) == (side == 0))];
                limit.filter(|&(limit, _)| entry.value == limit.into()).map(|(_, reason)| reason)
            };
            let Some(&(part, factor)) = row.iter().find(|part| obstacle(part).is_none()) else {
                return Err(Stop::Conflict(row.iter().filter_map(obstacle).chain([reason]).collect()));
            };
            let change = || value.negated()?.plus(bound.into())?.times(factor.inverse()?);
            self.assign(part, checked(change().and_then(|change| self.entries[part].value.plus(change)))?)?;
            checked(self.pivot(variable, part))?;
        }
    }

    /// Finds values within all bounds, for which `integers` are multiples of their steps and the exclusions hold.
    /// After [`Stop::Undecided`] it must not be used again.
    pub fn solve(&mut self, integers: &[Variable], exclusions: &[Exclusion], depth: usize) -> Result<(), Stop> {
        self.relax()?;
        let uneven = integers.iter().find_map(|&variable| {
            let Entry { value, step, .. } = self.entries[variable];
            let below = value.floor() - value.floor().rem_euclid(step);
            (value != below.into()).then_some((variable, [below, below + 1], Reason::Always))
        });
        let excluded = exclusions.iter().find(|&&(variable, value, _)| self.entries[variable].value == value.into());
        let excluded = excluded.map(|&(variable, value, reason)| (variable, [value - 1, value + 1], reason));
        let Some((variable, [below, above], reason)) = uneven.or(excluded) else { return Ok(()) };
        checked((depth < MAX_DEPTH).then_some(()))?;
        let mut reasons = vec![reason];
        for (is_upper, bound) in [(true, below), (false, above)] {
            let kept = self.trail.len();
            let outcome = self.bound(variable, is_upper, bound, Reason::Case(depth));
            let outcome = outcome.and_then(|()| self.solve(integers, exclusions, depth + 1));
            self.undo(kept);
            match outcome {
                Err(Stop::Conflict(conflict)) if conflict.contains(&Reason::Case(depth)) => {
                    reasons.extend(conflict.into_iter().filter(|&other| other != Reason::Case(depth)));
                }
                outcome => return outcome,
            }
        }
        reasons.sort_unstable();
        reasons.dedup();
        Err(Stop::Conflict(reasons))
    }
}
