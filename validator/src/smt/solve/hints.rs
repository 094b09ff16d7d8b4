//! Guesses at how the source should choose in order to follow the target.
//!
//! A wrong guess costs time, never soundness: any value is one that the source may pick.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::smt::term::{Chosen, Op, Substitution, Term, Terms};

/// Where a choice arose and what it has flowed through.
#[derive(Clone, Debug)]
pub struct Site {
    /// Choices of one origin stand for the same thing, such as one undef argument.
    pub origin: u64,
    /// Marks of the instructions that used it, the latest last.
    pub trail: SmallVec<[u64; 6]>,
    /// A value that it can always take.
    pub fallback: Term,
}

impl Site {
    pub fn through(&self, mark: u64) -> Self {
        let mut site = self.clone();
        if site.trail.len() == 12 {
            site.trail.remove(2);
        }
        site.trail.push(mark);
        site
    }

    fn likeness(&self, other: &Site) -> usize {
        let shared = self.trail.iter().enumerate().filter(|(_, mark)| other.trail.contains(mark));
        shared.map(|(age, _)| 4 + age).sum::<usize>() + if self.trail.last() == other.trail.last() { 16 } else { 0 }
    }
}

#[derive(Default)]
pub struct Hints {
    pub sites: FxHashMap<Term, Site>,
    /// Terms of the target that are not choices themselves but may answer one.
    pub offers: Vec<(Term, Site)>,
    /// Values of the source and of the target that ought to be equal.
    pub goals: Vec<(Term, Term)>,
}

const MAX_CANDIDATES: usize = 8;
/// How many of the target's choices of one origin are weighed for each of the source's.
const MAX_WEIGHED: usize = 256;

/// For each choice of the source, terms to try, the likeliest first.
pub type Candidates = FxHashMap<Term, Vec<Term>>;

impl Hints {
    pub fn candidates(&self, t: &Terms, roots: &[Term]) -> Candidates {
        let (mut own, mut offered) = (Vec::new(), FxHashMap::<u64, Vec<(Term, &Site)>>::default());
        for choice in t.choices_in(roots, Chosen::BY_SOURCE | Chosen::BY_TARGET) {
            if t.chosen(choice).contains(Chosen::BY_SOURCE) {
                own.push(choice);
            } else {
                offered.entry(self.sites[&choice].origin).or_default().push((choice, &self.sites[&choice]));
            }
        }
        if !own.is_empty() {
            self.offers.iter().for_each(|(term, site)| offered.entry(site.origin).or_default().push((*term, site)));
        }
        let mut taken = FxHashMap::<Term, usize>::default();
        let rank = |choice: Term| {
            let site = &self.sites[&choice];
            let offers = offered.get(&site.origin).into_iter().flatten().take(MAX_WEIGHED);
            let mut ranked: Vec<(usize, usize, Term)> = offers
                .filter(|&&(term, _)| t.width(term) == t.width(choice))
                .map(|&(term, other)| (usize::MAX - site.likeness(other), taken.get(&term).copied().unwrap_or(0), term))
                .collect();
            ranked.sort_unstable();
            let mut terms: Vec<Term> = ranked.iter().take(MAX_CANDIDATES).map(|&(.., term)| term).collect();
            terms.push(site.fallback);
            *taken.entry(terms[0]).or_default() += 1;
            (choice, terms)
        };
        own.into_iter().map(rank).collect()
    }

    /// `base`, changed so that each goal holds where the way from a choice to it can be run backwards.
    /// The choices with the flag `kept` stay as they are.
    pub(super) fn solved(&self, t: &Terms, base: &Substitution, kept: Chosen) -> Substitution {
        let mut solved = base.clone();
        solved.retain(|&choice, _| t.chosen(choice).intersects(kept));
        let mut pieces = Substitution::default();
        let mut seen = FxHashSet::default();
        let mut work: Vec<(Term, Term)> = self.goals.iter().rev().copied().collect();
        while let Some((term, wanted)) = work.pop() {
            let is_open = |term| t.chosen(term).contains(Chosen::BY_SOURCE);
            if !is_open(term) || !seen.insert(term) {
                continue;
            }
            let (op, [a, b, c]) = t.view(term);
            let mut pinned = |other| {
                let mut other = [other];
                t.replace_choices(&mut other, Chosen::BY_SOURCE, |choice| {
                    *solved
                        .entry(choice)
                        .or_insert_with(|| base.get(&choice).copied().unwrap_or(self.sites[&choice].fallback))
                });
                other[0]
            };
            let is_free = |term| is_open(term) && !t.chosen(term).intersects(kept);
            let prefers_second = is_open(b) && (!is_open(a) || t.symbol(b).is_some());
            let (open, other) =
                if is_free(a) == is_free(b) && prefers_second || is_free(b) && !is_free(a) { (b, a) } else { (a, b) };
            match op {
                Op::Symbol(_) if t.node(term).args().is_empty() => _ = solved.entry(term).or_insert(wanted),
                Op::Not => work.push((a, t.not(wanted))),
                Op::Add => work.push((open, t.sub(wanted, pinned(other)))),
                Op::Sub if open == a => work.push((a, t.add(wanted, pinned(b)))),
                Op::Sub => work.push((b, t.sub(pinned(a), wanted))),
                Op::Xor => work.push((open, t.xor(wanted, pinned(other)))),
                Op::And | Op::Or => work.extend([(b, wanted), (a, wanted)]),
                Op::Mul if let Some(log) = t.value(b).and_then(|factor| factor.exact_log2()) => {
                    work.push((a, t.shift_by(Op::LShr, wanted, log)));
                }
                Op::Ite => work.extend([(c, wanted), (b, wanted)]),
                // The NaN may have been passed along from any operation before.
                Op::IfNan(_) => {
                    let is_alike = |&choice: &Term| {
                        t.width(choice) == t.width(term) && t.symbol(choice).is_some_and(|symbol| symbol.label == "nan")
                    };
                    let passed = t.choices_in(&[b], Chosen::BY_SOURCE).into_iter().filter(is_alike);
                    work.extend(passed.chain([c]).map(|choice| (choice, wanted)));
                }
                Op::Concat => {
                    work.extend([
                        (a, t.extract(wanted, t.width(b), t.width(a))),
                        (b, t.extract(wanted, 0, t.width(b))),
                    ]);
                }
                Op::SExt => work.push((a, t.extract(wanted, 0, t.width(a)))),
                Op::Extract(low) => {
                    let placed = t.shift_by(Op::Shl, t.zext(wanted, t.width(a)), low);
                    if t.symbol(a).is_some() {
                        pieces.entry(a).and_modify(|others| *others = t.or(*others, placed)).or_insert(placed);
                    } else {
                        work.push((a, placed));
                    }
                }
                _ => {}
            }
        }
        base.iter()
            .map(|(&choice, &term)| (choice, solved.get(&choice).or(pieces.get(&choice)).copied().unwrap_or(term)))
            .collect()
    }
}
