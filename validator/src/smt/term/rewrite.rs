//! Rebuilding terms: substitution, and simplification under what is assumed.

use rir_ir::ApInt;
use rustc_hash::FxHashMap;

use super::{Chosen, Domain, FALSE, Model, Op, TRUE, Term, Terms};

pub type Substitution = FxHashMap<Term, Term>;

impl Terms {
    /// Any operation, through its normalising constructor.
    pub fn build(&self, op: Op, width: u32, args: &[Term]) -> Term {
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).copied().unwrap_or(FALSE));
        match op {
            Op::Const(_) => unreachable!("a constant has no arguments to change"),
            Op::Symbol(_) => self.apply(op, width, args),
            Op::Not => self.not(a),
            Op::And => self.and(a, b),
            Op::Or => self.or(a, b),
            Op::Xor => self.xor(a, b),
            Op::Add => self.add(a, b),
            Op::Sub => self.sub(a, b),
            Op::Mul => self.mul(a, b),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => self.divide(op, a, b),
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, a, b),
            Op::Extract(low) => self.extract(a, low, width),
            Op::Concat => self.concat(a, b),
            Op::SExt => self.sext(a, width),
            Op::Ite => self.ite(a, b, c),
            Op::IfNan(kind) => self.if_nan(kind, a, b, c),
            Op::Eq => self.eq(a, b),
            Op::Ult => self.ult(a, b),
            Op::Slt => self.slt(a, b),
            Op::UMulOverflow | Op::SMulOverflow => self.mul_overflows(op == Op::SMulOverflow, a, b),
            Op::Float(arith, kind) => self.arith(arith, kind, width, args),
        }
    }

    /// Rebuilds `order`, which lists arguments first. `replace` is offered each term with its new form.
    fn rebuild(&self, order: &[Term], mut replace: impl FnMut(Term, Term) -> Term) -> Substitution {
        let mut changed = Substitution::default();
        for &term in order {
            let node = self.node(term);
            let args = node.args.map(|arg| changed.get(&arg).copied().unwrap_or(arg));
            let rebuilt =
                if args == node.args { term } else { self.build(node.op, node.width, &args[..node.args().len()]) };
            let new = replace(term, rebuilt);
            if new != term {
                changed.insert(term, new);
            }
        }
        changed
    }

    /// Replaces each variable that has one of `flags`, in all of `roots`.
    pub fn replace_choices(&self, roots: &mut [Term], flags: Chosen, mut replace: impl FnMut(Term) -> Term) {
        if roots.iter().all(|&root| !self.chosen(root).intersects(flags)) {
            return;
        }
        let order = self.cone(roots, |term| self.chosen(term).intersects(flags));
        let changed = self.rebuild(&order, |old, new| if self.node(old).arity == 0 { replace(old) } else { new });
        roots.iter_mut().for_each(|root| *root = changed.get(root).copied().unwrap_or(*root));
    }

    /// Replaces any terms under `root`; `replace` gets each with its arguments already replaced.
    pub fn map(&self, root: Term, mut replace: impl FnMut(Term) -> Term) -> Term {
        let changed = self.rebuild(&self.cone(&[root], |_| true), |_, new| replace(new));
        changed.get(&root).copied().unwrap_or(root)
    }

    /// Replaces terms under `root`, none of which is older than the one at `first`.
    pub fn replace_from(&self, root: Term, first: usize, with: &Substitution) -> Term {
        let order = self.cone(&[root], |term| term.index() >= first);
        self.rebuild(&order, |old, new| with.get(&old).copied().unwrap_or(new)).get(&root).copied().unwrap_or(root)
    }

    /// The condition of the newest choice between numbers that lies at most `depth` operations below `root`.
    pub fn nearby_choice(&self, root: Term, depth: u32) -> Option<Term> {
        match self.view(root) {
            (Op::Ite, [condition, ..]) if self.width(root) > 1 && self.entry(root).constant_leaves == 0 => {
                Some(condition)
            }
            _ => self.node(root).args().iter().filter_map(|&arg| self.nearby_choice(arg, depth.checked_sub(1)?)).max(),
        }
    }

    /// `root` where `condition` is known to be `truth`, as far as that matters at most `depth` operations below.
    pub fn given(&self, root: Term, condition: Term, truth: Term, depth: u32) -> Term {
        let node = self.node(root);
        if root == condition {
            return truth;
        } else if root < condition || depth == 0 || node.args().is_empty() {
            return root;
        }
        let args = node.args.map(|arg| self.given(arg, condition, truth, depth - 1));
        if args == node.args { root } else { self.build(node.op, node.width, &args[..node.args().len()]) }
    }

    /// `root` with the values of `model` for all symbols but those with one of the flags `kept`.
    pub fn specialise(&self, root: Term, model: &mut Model, kept: Chosen) -> Term {
        model.settle();
        self.map(root, |term| {
            let Some(symbol) = self.symbol(term).filter(|symbol| !symbol.chosen.intersects(kept)) else { return term };
            let node = self.node(term);
            if let Some(args) = node.args().iter().map(|&arg| self.value(arg)).collect::<Option<Vec<_>>>() {
                return self.constant(model.get(&symbol, node.width, &args));
            }
            let elsewhere = match symbol.domain {
                Domain::Address => {
                    let first = self.constant(Model::plain(&symbol, node.width, &[ApInt::one(1)]));
                    self.mul(self.zext(node.args[0], node.width), first)
                }
                _ => self.constant(Model::plain(&symbol, node.width, &[])),
            };
            model.table(&symbol).into_iter().fold(elsewhere, |rest, (point, value)| {
                let here = self.all(node.args().iter().zip(point).map(|(&arg, at)| self.eq(arg, self.constant(at))));
                self.ite(here, self.constant(value), rest)
            })
        })
    }

    /// The terms whose conjunction is `root`, or with `holds` false its negation.
    pub fn conjuncts(&self, root: Term, holds: bool) -> Vec<(Term, bool)> {
        let (mut seen, mut found, mut work) = (rustc_hash::FxHashSet::default(), Vec::new(), vec![(root, holds)]);
        while let Some((term, holds)) = work.pop() {
            match self.view(term) {
                _ if !seen.insert((term, holds)) => {}
                (Op::Not, [a, ..]) => work.push((a, !holds)),
                (Op::And, [a, b, _]) if holds => work.extend([(a, true), (b, true)]),
                (Op::Or, [a, b, _]) if !holds => work.extend([(a, false), (b, false)]),
                _ => found.push((term, holds)),
            }
        }
        found
    }

    /// A term equivalent to `root`, with each of its conjuncts assumed inside the others.
    pub fn propagate(&self, mut root: Term) -> Term {
        for _ in 0..4 {
            if self.is_const(root) {
                break;
            }
            let literals = self.conjuncts(root, true);
            let mut facts = Substitution::default();
            for &(term, holds) in &literals {
                if facts.insert(term, self.truth(holds)).is_some() {
                    return FALSE;
                }
            }
            // The term that an equation replaces, and that equation, which must keep it.
            let mut definitions = FxHashMap::default();
            for &(term, holds) in &literals {
                if let (true, (Op::Eq, [a, b, _])) = (holds, self.view(term)) {
                    let (from, to) = if self.is_const(b) { (a, b) } else { (b, a) };
                    definitions.entry(from).or_insert((to, term));
                }
            }
            let roots: Vec<Term> = literals.iter().map(|&(term, _)| term).collect();
            let (mut inner, mut outer) = (Substitution::default(), Substitution::default());
            let order = self.cone(&roots, |_| true);
            self.rebuild(&order, |old, new| {
                inner.insert(old, new);
                let defined = definitions.get(&old).map(|&(to, _)| outer.get(&to).copied().unwrap_or(to));
                let result = facts.get(&old).copied().or(defined).unwrap_or(new);
                outer.insert(old, result);
                result
            });
            let mut changed = false;
            let mut simpler = TRUE;
            for &(term, holds) in &literals {
                let (_, [a, b, _]) = self.view(term);
                let defines = |side| definitions.get(&side).is_some_and(|&(_, equation)| equation == term);
                let new = match (defines(a), defines(b)) {
                    (true, _) => self.eq(inner[&a], outer[&b]),
                    (_, true) => self.eq(outer[&a], inner[&b]),
                    _ => inner[&term],
                };
                changed |= new != term;
                simpler = self.and(simpler, self.not_if(!holds, new));
            }
            if !changed {
                break;
            }
            root = simpler;
        }
        root
    }
}
