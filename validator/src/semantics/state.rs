//! Where one path stands, or several that have merged.

use std::rc::Rc;

use rir_ir::Inst;

use super::World;
use super::memory::{Change, MemoryId, local_index, local_number};
use super::value::{self, Val};
use crate::smt::term::{FALSE, TRUE, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalState {
    /// Its contents, if they are kept apart from all other memory.
    pub memory: MemoryId,
    pub alive: Term,
}

const UNBORN: LocalState = LocalState { memory: MemoryId::INITIAL, alive: FALSE };

#[derive(Clone, Debug)]
pub struct State {
    /// The conditions met on the way, each with the conjunction up to it.
    path: Vec<(Term, Term)>,
    pub guard: Term,
    /// All memory but that of the locals that are kept apart.
    pub memory: MemoryId,
    locals: Rc<Vec<LocalState>>,
    /// The locals that other code may know of, sorted.
    pub escaped: Vec<u16>,
    pub last_event: Term,
    /// A clock that moves on at each event that may free memory.
    pub epoch: Term,
    /// For each alias scope that has been declared: which of its declarations ran last.
    pub scopes: Vec<(u32, Term)>,
    /// The values that outlive an iteration, sorted. Paths that meet may have them from different iterations.
    carried: Rc<Vec<(Inst, Val)>>,
}

impl State {
    pub fn new(t: &Terms) -> Self {
        let (path, locals, escaped, scopes, carried) = Default::default();
        let (last_event, epoch) = (t.zero(64), t.zero(32));
        Self { path, guard: TRUE, memory: MemoryId::INITIAL, locals, escaped, last_event, epoch, scopes, carried }
    }

    pub fn assume(&mut self, t: &Terms, condition: Term) {
        if condition != TRUE {
            self.guard = t.and(self.guard, condition);
            self.path.push((condition, self.guard));
        }
    }

    pub fn assuming(&self, t: &Terms, condition: Term) -> Self {
        let mut state = self.clone();
        state.assume(t, condition);
        state
    }

    /// Writes the guard as `other` does, which must be equivalent.
    pub fn take_path_of(&mut self, other: &State) {
        (self.path, self.guard) = (other.path.clone(), other.guard);
    }

    pub fn escape(&mut self, locals: impl IntoIterator<Item = u16>) {
        self.escaped.extend(locals);
        self.escaped.sort_unstable();
        self.escaped.dedup();
    }

    pub fn local(&self, number: u16) -> LocalState {
        self.locals.get(local_index(number)).copied().unwrap_or(UNBORN)
    }

    /// The numbers of the locals whose state differs from that in `other`.
    pub fn locals_apart(&self, other: &State) -> Vec<u16> {
        let all = (0..self.locals.len().max(other.locals.len())).map(local_number);
        all.filter(|&number| self.local(number) != other.local(number)).collect()
    }

    pub fn local_mut(&mut self, number: u16) -> &mut LocalState {
        let (locals, index) = (Rc::make_mut(&mut self.locals), local_index(number));
        locals.resize(locals.len().max(index + 1), UNBORN);
        &mut locals[index]
    }

    pub fn scope(&self, t: &Terms, scope: u32) -> Term {
        self.scopes.iter().find(|&&(own, _)| own == scope).map_or_else(|| t.zero(32), |&(_, instance)| instance)
    }

    pub fn set_scope(&mut self, scope: u32, instance: Term) {
        self.scopes.retain(|&(own, _)| own != scope);
        self.scopes.push((scope, instance));
    }

    pub fn carried(&self, inst: Inst) -> Option<&Val> {
        self.carried.binary_search_by_key(&inst, |&(own, _)| own).ok().map(|index| &self.carried[index].1)
    }

    pub fn carry(&mut self, inst: Inst, value: Val) {
        let carried = Rc::make_mut(&mut self.carried);
        match carried.binary_search_by_key(&inst, |&(own, _)| own) {
            Ok(index) => carried[index].1 = value,
            Err(index) => carried.insert(index, (inst, value)),
        }
    }

    /// Makes this stand for the paths of `other` too. Returns what tells those from its own: the conditions that the two
    /// do not share.
    pub fn merge(&mut self, w: &mut World, other: State) -> Term {
        let t = w.t;
        let shared = self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count();
        let [rest, condition] =
            [&self.path, &other.path].map(|path| t.all(path[shared..].iter().map(|&(step, _)| step)));
        self.path.truncate(shared);
        self.guard = self.path.last().map_or(TRUE, |&(_, guard)| guard);
        self.assume(t, t.or(rest, condition));

        let mut either =
            |own, other| if own == other { own } else { w.memory.after(own, Change::Merge { condition, other }) };
        self.memory = either(self.memory, other.memory);
        if !Rc::ptr_eq(&self.locals, &other.locals) {
            let merged = (0..self.locals.len().max(other.locals.len())).map(|index| {
                let [own, other] =
                    [&self.locals, &other.locals].map(|locals| locals.get(index).copied().unwrap_or(UNBORN));
                // What a dead object holds is never seen.
                let memory = match (own.alive, other.alive) {
                    (FALSE, _) => other.memory,
                    (_, FALSE) => own.memory,
                    _ => either(own.memory, other.memory),
                };
                LocalState { memory, alive: t.ite(condition, other.alive, own.alive) }
            });
            self.locals = Rc::new(merged.collect());
        }
        self.last_event = t.ite(condition, other.last_event, self.last_event);
        self.epoch = t.ite(condition, other.epoch, self.epoch);
        let mut scopes: Vec<u32> = self.scopes.iter().chain(&other.scopes).map(|&(scope, _)| scope).collect();
        scopes.sort_unstable();
        scopes.dedup();
        self.scopes = scopes
            .into_iter()
            .map(|scope| (scope, t.ite(condition, other.scope(t, scope), self.scope(t, scope))))
            .collect();
        if !Rc::ptr_eq(&self.carried, &other.carried) {
            // A value that only one of them has does not dominate the meeting point.
            let both = self
                .carried
                .iter()
                .filter_map(|(inst, own)| Some((*inst, value::select(t, condition, other.carried(*inst)?, own))));
            self.carried = Rc::new(both.collect());
        }
        self.escape(other.escaped);
        condition
    }
}
