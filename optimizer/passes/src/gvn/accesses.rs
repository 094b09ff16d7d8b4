//! The traced locations of loads and stores.
//!
//! The searches for neighbouring loads pass the same stores, and taking an address apart costs more than comparing two.

use std::cell::RefCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rir_analysis::alias::{Location, Traced};
use rir_ir::Inst;

use super::Gvn;

#[derive(Default)]
pub struct Accesses(RefCell<SecondaryMap<Inst, Option<Entry>>>);

/// With the revision of the function for which it is good.
type Entry = (u64, Rc<Traced>);

impl Gvn<'_> {
    /// For a load or a store.
    pub(super) fn traced(&self, access: Inst) -> Rc<Traced> {
        let (entry, revision) = (&mut self.accesses.0.borrow_mut()[access], self.f.revision());
        if entry.as_ref().is_none_or(|(made_for, _)| *made_for != revision) {
            let location = Location::of(self.ctx, self.f, access).expect("a load or a store");
            *entry = Some((revision, Rc::new(self.aliasing().trace(location))));
        }
        entry.as_ref().expect("it has just been filled").1.clone()
    }
}
