//! Truth values as binary decision diagrams over their atoms.
//!
//! The conditions under which the blocks of a function run have small diagrams. So whether two of them are the same,
//! or can hold together, is found without a solver, however differently the branches were arranged.

use rustc_hash::FxHashMap;

use super::term::{FALSE, Op, TRUE, Term, Terms};

/// Equal ids mean equal truth tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bdd(u32);

pub const NEVER: Bdd = Bdd(0);
pub const ALWAYS: Bdd = Bdd(1);

/// How many steps one operation may take, and how deep it may recurse.
const MAX_STEPS: u32 = 20_000;
const MAX_DEPTH: u32 = 3000;
/// How many constants that one term is compared with are known to exclude each other.
const MAX_CASES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// The newest atom comes first, so that one more step along a path is one more node.
    atom: Term,
    otherwise: Bdd,
    then: Bdd,
}

pub struct Logic {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, Bdd>,
    results: FxHashMap<[Bdd; 3], Bdd>,
    of_term: FxHashMap<Term, Bdd>,
    /// For a term that is compared with constants: how many so far, and that it is none of them.
    other_cases: FxHashMap<Term, (usize, Bdd)>,
    steps_left: u32,
    /// The steps that nobody has paid for yet.
    pub work: u64,
}

impl Default for Logic {
    fn default() -> Self {
        let leaf = |value| Node { atom: FALSE, otherwise: value, then: value };
        Self {
            nodes: vec![leaf(NEVER), leaf(ALWAYS)],
            ids: FxHashMap::default(),
            results: FxHashMap::default(),
            of_term: FxHashMap::from_iter([(FALSE, NEVER), (TRUE, ALWAYS)]),
            other_cases: FxHashMap::default(),
            steps_left: 0,
            work: 0,
        }
    }
}

impl Logic {
    /// A part whose diagram would be too large is taken as an atom.
    pub fn of(&mut self, t: &Terms, root: Term) -> Bdd {
        if let Some(&known) = self.of_term.get(&root) {
            return known;
        }
        let mut work = vec![root];
        while let Some(&term) = work.last() {
            let node = t.node(term);
            let bdd = if self.of_term.contains_key(&term) {
                work.pop();
                continue;
            } else if !t.is_connective(term) {
                self.atom(t, term)
            } else if let Some(&missing) = node.args().iter().find(|arg| !self.of_term.contains_key(arg)) {
                work.push(missing);
                continue;
            } else {
                let [a, b, c] = t.view(term).1.map(|arg| self.of_term[&arg]);
                let combined = match node.op {
                    Op::Not => self.ite(a, NEVER, ALWAYS),
                    Op::And => self.ite(a, b, NEVER),
                    Op::Or => self.ite(a, ALWAYS, b),
                    Op::Xor => self.ite(b, NEVER, ALWAYS).and_then(|not_b| self.ite(a, not_b, b)),
                    _ => self.ite(a, b, c),
                };
                combined.unwrap_or_else(|| self.node(term, NEVER, ALWAYS))
            };
            self.of_term.insert(term, bdd);
        }
        self.of_term[&root]
    }

    /// `x == 2` is written so that it holds only if `x == 1`, seen earlier, does not.
    fn atom(&mut self, t: &Terms, atom: Term) -> Bdd {
        let own = self.node(atom, NEVER, ALWAYS);
        let (Op::Eq, [subject, constant, _]) = t.view(atom) else { return own };
        let (count, others) = self.other_cases.get(&subject).copied().unwrap_or((0, ALWAYS));
        if t.is_const(constant)
            && count < MAX_CASES
            && let (Some(case), Some(rest)) = (self.ite(own, others, NEVER), self.ite(own, NEVER, others))
        {
            self.other_cases.insert(subject, (count + 1, rest));
            return case;
        }
        own
    }

    fn node(&mut self, atom: Term, otherwise: Bdd, then: Bdd) -> Bdd {
        if otherwise == then {
            return then;
        }
        *self.ids.entry(Node { atom, otherwise, then }).or_insert_with_key(|&node| {
            self.nodes.push(node);
            Bdd(self.nodes.len() as u32 - 1)
        })
    }

    /// `None` if that takes too long.
    pub fn ite(&mut self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Option<Bdd> {
        self.steps_left = MAX_STEPS;
        let result = self.combine([condition, then, otherwise], 0);
        self.work += u64::from(MAX_STEPS - self.steps_left);
        result
    }

    fn combine(&mut self, key @ [condition, then, otherwise]: [Bdd; 3], depth: u32) -> Option<Bdd> {
        let (then, otherwise) =
            (if then == condition { ALWAYS } else { then }, if otherwise == condition { NEVER } else { otherwise });
        match (condition, then, otherwise) {
            (ALWAYS, ..) => return Some(then),
            (NEVER, ..) => return Some(otherwise),
            (_, ALWAYS, NEVER) => return Some(condition),
            _ if then == otherwise => return Some(then),
            _ => {}
        }
        if let Some(&known) = self.results.get(&key) {
            return Some(known);
        }
        self.steps_left = self.steps_left.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let parts = [condition, then, otherwise].map(|bdd| (bdd, self.nodes[bdd.0 as usize]));
        let atom = parts[0].1.atom.max(parts[1].1.atom).max(parts[2].1.atom);
        let low =
            self.combine(parts.map(|(bdd, node)| if node.atom == atom { node.otherwise } else { bdd }), depth + 1)?;
        let high = self.combine(parts.map(|(bdd, node)| if node.atom == atom { node.then } else { bdd }), depth + 1)?;
        let result = self.node(atom, low, high);
        self.results.insert(key, result);
        Some(result)
    }
}
