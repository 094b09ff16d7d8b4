//! What follows from comparisons being an order, said to the solver outright.
//!
//! That `a < b` and `b < c` give `a < c` takes the solver many thousands of steps to find in the circuits of the three.
//! So the terms that are compared form a graph, with literals on each edge for less, greater and equal. Edges are added
//! until every cycle is made of triangles, and each triangle gets the clauses of transitivity (Bryant and Velev, 2002).

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::{Gates, Lit};
use crate::smt::term::{Op, Term, Terms};

const MAX_EDGES: usize = 150;

#[derive(Default)]
pub struct Order {
    /// By the two terms, the older first.
    equal: BTreeMap<[Term; 2], Lit>,
    /// Whether the first is less, as a signed or an unsigned number.
    less: FxHashMap<([Term; 2], bool), Lit>,
    /// The widths at which there is a comparison, signed or not.
    kinds: FxHashSet<(u32, bool)>,
    closed: FxHashSet<([Term; 3], bool)>,
    has_grown: bool,
}

impl Order {
    pub fn is_full(&self) -> bool {
        self.equal.len() >= MAX_EDGES
    }

    pub fn equal(&mut self, gates: &mut Gates, a: Term, b: Term) -> Lit {
        *self.equal.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            self.has_grown = true;
            gates.fresh()
        })
    }

    fn less(&mut self, gates: &mut Gates, signed: bool, a: Term, b: Term) -> Lit {
        if !self.less.contains_key(&([a, b], signed)) {
            let (less, greater, equal) = (gates.fresh(), gates.fresh(), self.equal(gates, a, b));
            gates.require_any([less, greater, equal]);
            [(less, greater), (less, equal), (greater, equal)]
                .into_iter()
                .for_each(|(x, y)| gates.require_either(-x, -y));
            self.less.extend([(([a, b], signed), less), (([b, a], signed), greater)]);
            self.has_grown = true;
        }
        self.less[&([a, b], signed)]
    }

    /// Takes note that `truth` is the literal of a comparison.
    pub fn add(&mut self, t: &Terms, gates: &mut Gates, comparison: Term, truth: Lit) {
        let (op, [a, b, _]) = t.view(comparison);
        let own = if op == Op::Eq { self.equal(gates, a, b) } else { self.less(gates, op == Op::Slt, a, b) };
        self.kinds.extend((op != Op::Eq).then_some((t.width(a), op == Op::Slt)));
        gates.require_equal(own, truth);
    }

    /// Adds the clauses of the triangles that have none yet.
    pub fn close(&mut self, t: &Terms, gates: &mut Gates) {
        if !self.has_grown {
            return;
        }
        let mut neighbours = BTreeMap::<Term, BTreeSet<Term>>::new();
        for (a, b) in self.equal.keys().flat_map(|&[a, b]| [(a, b), (b, a)]) {
            neighbours.entry(a).or_default().insert(b);
        }
        while let Some((&least, _)) =
            neighbours.iter().min_by_key(|(_, around)| around.len()).filter(|_| !self.is_full())
        {
            let around = neighbours.remove(&least).unwrap_or_default();
            for &other in &around {
                let own = neighbours.entry(other).or_default();
                own.extend(&around);
                own.retain(|&term| term != least && term != other);
                around.range(..other).for_each(|&third| self.add_triangle(t, gates, [least, other, third]));
            }
        }
        self.has_grown = false;
    }

    fn add_triangle(&mut self, t: &Terms, gates: &mut Gates, mut corners: [Term; 3]) {
        corners.sort_unstable();
        let ([a, b, c], width) = (corners, t.width(corners[0]));
        let [has_unsigned, has_signed] = [false, true].map(|signed| self.kinds.contains(&(width, signed)));
        // Where there are only equations, either order makes them transitive.
        for (signed, is_used) in [(false, has_unsigned || !has_signed), (true, has_signed)] {
            if is_used && self.closed.insert((corners, signed)) {
                for [x, y, z] in [[a, b, c], [a, c, b], [b, a, c], [b, c, a], [c, a, b], [c, b, a]] {
                    let [first, second, whole] = [(x, y), (y, z), (x, z)].map(|(x, y)| self.less(gates, signed, x, y));
                    gates.require_any([first, second, -whole]);
                    // Nothing lies between a number and the next.
                    if t.distance(z, x).is_some_and(|distance| distance.is_one()) {
                        gates.require_either(-first, -second);
                    }
                }
            }
        }
    }
}
