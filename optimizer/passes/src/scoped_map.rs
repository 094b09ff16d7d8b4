//! A map whose entries can be taken back, as a walk leaves a subtree.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub struct ScopedMap<K, V> {
    entries: FxHashMap<K, V>,
    /// Each insertion, with its depth and the value that it hid.
    undo: Vec<(u32, K, Option<V>)>,
    depth: u32,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), undo: Vec::new(), depth: 0 }
    }
}

impl<K: Clone + Eq + Hash, V: Copy> ScopedMap<K, V> {
    /// Starts a scope, and first ends those that are as deep or deeper.
    pub fn enter(&mut self, depth: u32) {
        while let Some((_, key, hidden)) = self.undo.pop_if(|(own, ..)| *own >= depth) {
            match hidden {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
        self.depth = depth;
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.entries.get(key).copied()
    }

    pub fn insert(&mut self, key: K, value: V) {
        let hidden = self.entries.insert(key.clone(), value);
        self.undo.push((self.depth, key, hidden));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
