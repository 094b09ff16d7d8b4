//! Telling whether a function has changed.

use std::ops::{Deref, DerefMut};

use super::Function;

/// A table that counts how often it is borrowed for writing. No editing method can forget to.
#[derive(Clone, Default)]
pub(super) struct Counted<T> {
    table: T,
    edits: u64,
}

impl<T> From<T> for Counted<T> {
    fn from(table: T) -> Self {
        Self { table, edits: 0 }
    }
}

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.table
    }
}

impl<T> DerefMut for Counted<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.edits += 1;
        &mut self.table
    }
}

impl Function {
    /// Rises with every edit, other than of debug records. What an analysis has found stays true while this does not.
    #[inline]
    pub fn revision(&self) -> u64 {
        let Self { args, insts, blocks, operands, phi_blocks, metadata, .. } = self;
        args.edits + insts.edits + blocks.edits + operands.edits + phi_blocks.edits + metadata.edits
    }
}
