//! An append-only table that can grow behind a shared reference.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

pub(crate) struct Interner<T> {
    /// The first items. A plain vector is several times faster to read, but cannot grow behind a shared reference.
    settled: Vec<T>,
    /// Those that have come since [`Self::settle`].
    added: boxcar::Vec<T>,
    /// Each id with its hash, so that growing the table does not visit the items.
    ids: Mutex<HashTable<(u32, u32)>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { settled: Vec::new(), added: boxcar::Vec::new(), ids: Mutex::default() }
    }
}

/// These tables are valid after every step, so a panic elsewhere leaves them usable.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Interner<T> {
    #[inline]
    pub fn get(&self, id: u32) -> &T {
        self.settled.get(id as usize).unwrap_or_else(|| self.get_added(id))
    }

    #[inline(never)]
    fn get_added(&self, id: u32) -> &T {
        &self.added[id as usize - self.settled.len()]
    }

    /// Makes the items so far quick to read.
    pub fn settle(&mut self) {
        self.settled.extend(std::mem::take(&mut self.added));
    }

    /// For items made by [`Self::push_with`] only: an interned item must keep its hash.
    pub fn get_mut(&mut self, id: u32) -> &mut T {
        match (id as usize).checked_sub(self.settled.len()) {
            Some(index) => self.added.get_mut(index).expect("an id of this table"),
            None => &mut self.settled[id as usize],
        }
    }

    pub fn len(&self) -> usize {
        self.settled.len() + self.added.count()
    }

    /// Adds an item that equals no other. `make` is told its id.
    pub fn push_with(&self, make: impl FnOnce(u32) -> T) -> u32 {
        let id = |index: usize| (self.settled.len() + index) as u32;
        id(self.added.push_with(|index| make(id(index))))
    }

    pub fn intern(&self, item: T) -> u32
    where
        T: Hash + Eq,
    {
        self.intern_as::<T, T>(item, |item| item)
    }

    /// The id of the item that equals `key`; `own` is called only if there is none yet.
    pub fn intern_as<Q, K>(&self, key: K, own: impl FnOnce(K) -> T) -> u32
    where
        Q: Hash + Eq + ?Sized,
        K: Borrow<Q>,
        T: Borrow<Q>,
    {
        let mut ids = lock(&self.ids);
        self.find_or_add(&mut ids, key.borrow(), None).unwrap_or_else(|hash| {
            let id = (self.settled.len() + self.added.push(own(key))) as u32;
            ids.insert_unique(spread(hash), (id, hash), |&(_, hash)| spread(hash));
            id
        })
    }

    /// Interns an item that [`Self::push_with`] made; the result is its own id unless it has an equal.
    pub fn adopt(&self, id: u32) -> u32
    where
        T: Hash + Eq,
    {
        self.find_or_add(&mut lock(&self.ids), self.get(id), Some(id)).unwrap_or(id)
    }

    /// The id of `key`, or else its hash, having entered `absent` for it if that is given.
    fn find_or_add<Q>(&self, ids: &mut HashTable<(u32, u32)>, key: &Q, absent: Option<u32>) -> Result<u32, u32>
    where
        Q: Hash + Eq + ?Sized,
        T: Borrow<Q>,
    {
        let wide = FxBuildHasher.hash_one(key);
        let hash = (wide ^ wide >> 32) as u32;
        if let Some(&(id, _)) = ids.find(spread(hash), |&(id, other)| other == hash && self.get(id).borrow() == key) {
            return Ok(id);
        }
        if let Some(id) = absent {
            ids.insert_unique(spread(hash), (id, hash), |&(_, hash)| spread(hash));
        }
        Err(hash)
    }
}
