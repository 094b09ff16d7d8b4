//! The one ordered queue that workers take tests from.

use std::collections::{BTreeMap, VecDeque};

use crate::suite::Test;

/// No worker ever waits for a parallelism group. A test whose group is full is set aside, and
/// goes to the next worker that finishes a test of that group.
pub(super) struct Queue<'a> {
    fresh: std::slice::Iter<'a, &'a Test>,
    groups: BTreeMap<&'a str, Group<'a>>,
}

struct Group<'a> {
    free: usize,
    waiting: VecDeque<&'a Test>,
}

impl<'a> Queue<'a> {
    pub fn new(tests: &'a [&'a Test], limits: &'a BTreeMap<String, usize>) -> Self {
        let groups = limits.iter().map(|(name, &free)| (name.as_str(), Group { free, waiting: VecDeque::new() }));
        Self { fresh: tests.iter(), groups: groups.collect() }
    }

    /// The next test for a worker that has just finished `done`.
    pub fn next(&mut self, done: Option<&Test>) -> Option<&'a Test> {
        if let Some(group) = done.and_then(|test| self.group_of(test)) {
            match group.waiting.pop_front() {
                Some(test) => return Some(test),
                None => group.free += 1,
            }
        }
        while let Some(&test) = self.fresh.next() {
            match self.group_of(test) {
                Some(group) if group.free == 0 => group.waiting.push_back(test),
                Some(group) => {
                    group.free -= 1;
                    return Some(test);
                }
                None => return Some(test),
            }
        }
        None
    }

    /// The tests that no worker took.
    pub fn into_rest(self) -> impl Iterator<Item = &'a Test> {
        self.groups.into_values().flat_map(|group| group.waiting).chain(self.fresh.copied())
    }

    fn group_of(&mut self, test: &Test) -> Option<&mut Group<'a>> {
        self.groups.get_mut(test.group.as_deref()?)
    }
}
