//! Words, by which lines are compared and edited.

use std::ops::Range;

use rustc_hash::FxHashSet;

/// `.` and `_` part words, so that `@llvm.abs` is like `@llvm.abs.i8`.
pub fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

pub fn in_name(byte: u8) -> bool {
    in_word(byte) || matches!(byte, b'_' | b'.' | b'$')
}

/// What comes before the message in a diagnostic.
pub const ERROR_MARKER: &str = "error: ";
/// What the names of values, symbols, metadata and attribute groups start with.
pub const SIGILS: &[u8] = b"%@!#";

/// Each word, and each other byte on its own.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|&one, &next| in_word(one) && in_word(next))
}

/// Whether `at` is between two tokens.
pub fn is_boundary(text: &[u8], at: usize) -> bool {
    at == 0 || at == text.len() || !(in_word(text[at - 1]) && in_word(text[at]))
}

/// The names that start with one of `sigils`, such as `%x` and `@f`.
pub fn names<'t>(text: &'t [u8], sigils: &'t [u8]) -> impl Iterator<Item = Range<usize>> + 't {
    let name = |at: usize| at..at + 1 + text[at + 1..].iter().take_while(|&&byte| in_name(byte)).count();
    (0..text.len()).filter(|&at| sigils.contains(&text[at])).map(name).filter(|name| name.len() > 1)
}

/// The distinct words of a text, whatever their case, by their hashes.
#[derive(Default)]
pub struct Bag(FxHashSet<u64>);

impl Bag {
    pub fn of(text: &[u8]) -> Self {
        let mut bag = Self::default();
        bag.add(text);
        bag
    }

    pub fn add(&mut self, text: &[u8]) {
        let mix = |hash: u64, byte: &u8| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3);
        self.0.extend(tokens(text).filter(|token| in_word(token[0])).map(|word| word.iter().fold(1, mix)));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The share of both bags' words that are in both, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        2.0 * self.shared_with(other) as f64 / (self.len() + other.len()).max(1) as f64
    }

    pub fn shared_with(&self, other: &Self) -> usize {
        self.0.intersection(&other.0).count()
    }
}
