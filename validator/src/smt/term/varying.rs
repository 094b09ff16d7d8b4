//! Inputs that may have several values at once, as an undef one does.
//!
//! Such an input is one symbol, which stands for any one of its values. Whether a term over such inputs has several
//! values too is an atom of its own. Most questions about that atom are settled by finding it again elsewhere; only
//! the solver needs its meaning, which is that the term changes when each input takes a second value.

use rustc_hash::FxHashMap;

use super::{Chosen, Domain, FALSE, Op, TRUE, Term, Terms};

#[derive(Default)]
pub(super) struct Variation {
    /// The term that each atom of [`Terms::varies`] speaks of.
    subjects: FxHashMap<Term, Term>,
    second_values: FxHashMap<Term, Term>,
}

impl Terms {
    pub fn is_varying_input(&self, term: Term) -> bool {
        self.symbol(term).is_some_and(|symbol| symbol.chosen.contains(Chosen::VARYING))
    }

    /// Whether the term has more than one value.
    pub fn varies(&self, mut term: Term) -> Term {
        loop {
            // These operations give different results for different arguments.
            term = match self.view(term) {
                _ if !self.chosen(term).contains(Chosen::VARYING) => return FALSE,
                (Op::Not | Op::SExt, [inner, ..]) => inner,
                (Op::Add | Op::Sub | Op::Xor | Op::Concat, [a, b, _]) if !self.chosen(b).contains(Chosen::VARYING) => a,
                (Op::Add | Op::Sub | Op::Xor | Op::Concat, [a, b, _]) if !self.chosen(a).contains(Chosen::VARYING) => b,
                (Op::Symbol(_), _) if self.is_undef(term) => return TRUE,
                _ => break,
            };
        }
        self.variation_flag(term)
    }

    /// [`Self::varies`] for a varying input; false for any other term.
    pub fn varies_if_input(&self, term: Term) -> Term {
        if self.is_varying_input(term) { self.variation_flag(term) } else { FALSE }
    }

    /// The atom for "`term` varies", however plain the answer is.
    pub fn variation_flag(&self, term: Term) -> Term {
        let atom = self.flagged_input("varies", term, Domain::Rare, 1, &[], Chosen::VARIES);
        self.variation.borrow_mut().subjects.insert(atom, term);
        atom
    }

    pub fn is_undef(&self, term: Term) -> bool {
        self.symbol(term).is_some_and(|symbol| symbol.chosen.contains(Chosen::UNDEF))
    }

    /// Whether it is undef, or some bits of undef.
    pub fn is_undef_part(&self, term: Term) -> bool {
        self.is_undef(if let (Op::Extract(_), [whole, ..]) = self.view(term) { whole } else { term })
    }

    /// The condition under which a choice among terms comes to undef.
    pub fn where_undef(&self, root: Term) -> Term {
        if !self.chosen(root).contains(Chosen::UNDEF) {
            return FALSE;
        }
        let is_split = |term| {
            self.chosen(term).contains(Chosen::UNDEF)
                && self.width(term) == self.width(root)
                && self.view(term).0 == Op::Ite
        };
        let mut found = FxHashMap::default();
        let of = |found: &FxHashMap<Term, Term>, term| {
            found.get(&term).copied().unwrap_or_else(|| self.truth(self.is_undef_part(term)))
        };
        for term in self.cone(&[root], is_split) {
            let (_, [condition, then, otherwise]) = self.view(term);
            // Undef in a condition is a second use of it.
            let is_steady = !self.chosen(condition).contains(Chosen::UNDEF);
            found.insert(
                term,
                if is_steady { self.ite(condition, of(&found, then), of(&found, otherwise)) } else { FALSE },
            );
        }
        of(&found, root)
    }

    /// Whether two disjunctions of the flags of varying inputs have one in common.
    pub fn shares_draws(&self, a: Term, b: Term) -> bool {
        if a == FALSE || b == FALSE || a == b {
            return a == b && a != FALSE;
        }
        let own = self.atoms(a);
        self.atoms(b).iter().any(|flag| own.binary_search(flag).is_ok())
    }

    /// Another of the values of `term`, for use beside `other`; and the flag of the new input that it draws on.
    pub fn second_draw(&self, term: Term, other: Term) -> (Term, Term) {
        let (width, varies, known) = (self.width(term), self.varies(term), self.known(term));
        if varies == FALSE {
            return (term, FALSE);
        }
        let any = self.flagged_input("drawn again", (term, other), Domain::Integer, width, &[], Chosen::VARYING);
        let again = if width <= 64 {
            self.or(self.and(any, self.int(width, !known.zeros)), self.int(width, known.ones))
        } else {
            any
        };
        (self.ite(varies, again, term), self.variation_flag(any))
    }

    /// If this is an atom of [`Self::varies`], the term that it speaks of.
    pub fn subject_of_varies(&self, atom: Term) -> Option<Term> {
        self.variation.borrow().subjects.get(&atom).copied()
    }

    /// What an atom of [`Self::varies`] means; for an input it is free.
    pub fn meaning_of_varies(&self, atom: Term) -> Option<Term> {
        let subject = self.subject_of_varies(atom).filter(|&subject| !self.is_varying_input(subject))?;
        Some(self.ne(subject, self.second_value(subject)))
    }

    fn second_value(&self, root: Term) -> Term {
        let known = |term| self.variation.borrow().second_values.get(&term).copied();
        let mut work = vec![root];
        while let Some(&term) = work.last() {
            let node = self.node(term);
            let second = if known(term).is_some() {
                work.pop();
                continue;
            } else if !self.chosen(term).contains(Chosen::VARYING) {
                term
            } else if self.is_varying_input(term) {
                self.ite(self.varies(term), self.input("second value", term, Domain::Integer, node.width, &[]), term)
            } else if let Some(&missing) = node.args().iter().find(|&&arg| known(arg).is_none()) {
                work.push(missing);
                continue;
            } else {
                let args: Vec<Term> = node.args().iter().filter_map(|&arg| known(arg)).collect();
                self.build(node.op, node.width, &args)
            };
            self.variation.borrow_mut().second_values.insert(term, second);
        }
        known(root).expect("it is computed last")
    }
}
