//! Shared logic gates, written to CaDiCaL as clauses.

use cadical_sys::{CaDiCal, Status, Terminator};
use rir_ir::ApInt;
use rir_tool::Cancel;
use rustc_hash::FxHashMap;

use super::{Budget, GaveUp};

/// A variable's number, negated for its complement.
pub type Lit = i32;
pub const ONE: Lit = 1;
pub const ZERO: Lit = -1;

#[derive(PartialEq, Eq, Hash)]
enum Gate {
    And(Lit, Lit),
    Xor(Lit, Lit),
    Mux(Lit, Lit, Lit),
    Majority(Lit, Lit, Lit),
}

struct Stop(Cancel);

impl Terminator for Stop {
    fn terminated(&mut self) -> bool {
        self.0.is_cancelled()
    }
}

pub struct Gates {
    sat: CaDiCal,
    shared: FxHashMap<Gate, Lit>,
    variables: Lit,
    /// How many of the variables the budget has paid for.
    paid: Lit,
}

impl Gates {
    pub fn new(cancel: &Cancel) -> Self {
        let mut sat = CaDiCal::new();
        // Factoring would number variables of its own; timing phases costs a system call each.
        for option in ["factor", "profile"] {
            sat.set(option, 0);
        }
        sat.connect_terminator(Stop(cancel.clone()));
        sat.clause1(ONE);
        Self { sat, shared: FxHashMap::default(), variables: ONE, paid: ONE }
    }

    pub fn fresh_word(&mut self, width: u32) -> Vec<Lit> {
        (0..width).map(|_| self.fresh()).collect()
    }

    /// In the last solution.
    pub fn word_value(&mut self, word: &[Lit]) -> ApInt {
        let set = word.iter().enumerate().filter(|&(_, &lit)| self.value(lit));
        set.fold(ApInt::zero(word.len() as u32), |value, (bit, _)| value.with_bit(bit as u32, true))
    }

    pub fn fresh(&mut self) -> Lit {
        self.variables += 1;
        self.variables
    }

    pub fn require(&mut self, lit: Lit) {
        self.sat.clause1(lit);
    }

    pub fn require_either(&mut self, a: Lit, b: Lit) {
        self.sat.clause2(a, b);
    }

    pub fn require_any(&mut self, [a, b, c]: [Lit; 3]) {
        self.sat.clause3(a, b, c);
    }

    pub fn require_clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        literals.into_iter().chain([0]).for_each(|literal| self.sat.add(literal));
    }

    pub fn require_equal(&mut self, a: Lit, b: Lit) {
        self.sat.clause2(a, -b);
        self.sat.clause2(-a, b);
    }

    /// Charges the budget for the gates made since the last time.
    pub fn pay(&mut self, budget: &Budget) -> Result<(), GaveUp> {
        let unpaid = self.variables - std::mem::replace(&mut self.paid, self.variables);
        budget.spend(unpaid as u64 * Budget::PER_GATE)
    }

    /// Whether the clauses can all hold.
    pub fn solve(&mut self, budget: &Budget) -> Result<bool, GaveUp> {
        self.pay(budget)?;
        self.sat.resize(self.variables);
        loop {
            let before = self.sat.get_statistic_value("ticks");
            self.sat.limit("ticks", budget.left().min(i32::MAX as u64) as i32);
            let status = self.sat.solve();
            let ticks = (self.sat.get_statistic_value("ticks") - before) as u64;
            let paid = budget.spend(ticks + self.variables as u64);
            match status {
                Status::SATISFIABLE => return Ok(true),
                Status::UNSATISFIABLE => return Ok(false),
                Status::UNKNOWN => paid?,
            }
        }
    }

    /// In the last solution.
    pub fn value(&mut self, lit: Lit) -> bool {
        (self.sat.val(lit.abs()) > 0) == (lit > 0)
    }

    /// The output of a gate; `clauses` defines it if it is new.
    fn define(&mut self, gate: Gate, clauses: impl FnOnce(&mut CaDiCal, Lit)) -> Lit {
        *self.shared.entry(gate).or_insert_with(|| {
            self.variables += 1;
            clauses(&mut self.sat, self.variables);
            self.variables
        })
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        match (a, b) {
            (ONE, other) | (other, ONE) => other,
            _ if a == ZERO || b == ZERO || a == -b => ZERO,
            _ if a == b => a,
            _ => self.define(Gate::And(a.min(b), a.max(b)), |sat, out| {
                sat.clause2(-out, a);
                sat.clause2(-out, b);
                sat.clause3(out, -a, -b);
            }),
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        -self.and(-a, -b)
    }

    pub fn any(&mut self, lits: &[Lit]) -> Lit {
        lits.iter().fold(ZERO, |any, &lit| self.or(any, lit))
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let sign = a.signum() * b.signum();
        let (a, b) = (a.abs().min(b.abs()), a.abs().max(b.abs()));
        sign * match a {
            _ if a == b => ZERO,
            ONE => -b,
            _ => self.define(Gate::Xor(a, b), |sat, out| {
                for (x, y) in [(a, b), (-a, -b)] {
                    sat.clause3(-out, x, y);
                    sat.clause3(out, -x, y);
                }
            }),
        }
    }

    pub fn mux(&mut self, select: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (then, otherwise) {
            _ if select < 0 => self.mux(-select, otherwise, then),
            _ if select == ONE || then == otherwise => then,
            _ if then < 0 => -self.mux(select, -then, -otherwise),
            _ if then == ONE || then == select => self.or(select, otherwise),
            _ if otherwise == ZERO || otherwise == select => self.and(select, then),
            _ if otherwise == ONE || otherwise == -select => self.or(-select, then),
            _ if then == -otherwise => self.xor(select, otherwise),
            _ => self.define(Gate::Mux(select, then, otherwise), |sat, out| {
                for sign in [1, -1] {
                    sat.clause3(-select, -sign * then, sign * out);
                    sat.clause3(select, -sign * otherwise, sign * out);
                    sat.clause3(-sign * then, -sign * otherwise, sign * out);
                }
            }),
        }
    }

    pub fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        let mut lits = [a, b, c];
        lits.sort_unstable_by_key(|lit| lit.abs());
        match lits {
            [a, b, c] if a < 0 => -self.majority(-a, -b, -c),
            [a, b, c] if a.abs() == b.abs() => {
                if a == b {
                    a
                } else {
                    c
                }
            }
            [a, b, c] if b.abs() == c.abs() => {
                if b == c {
                    b
                } else {
                    a
                }
            }
            [ONE, b, c] => self.or(b, c),
            [a, b, c] => self.define(Gate::Majority(a, b, c), |sat, out| {
                for (x, y) in [(a, b), (a, c), (b, c)] {
                    sat.clause3(-x, -y, out);
                    sat.clause3(x, y, -out);
                }
            }),
        }
    }
}
