//! Sets of bytes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    /// What `.` matches: every byte but the newline.
    pub const DOT: Self = Self([!(1 << b'\n'), !0, !0, !0]);

    pub fn of(byte: u8) -> Self {
        let mut set = Self::default();
        set.insert(byte);
        set
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0
    }

    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    /// The complement, which like `.` never holds the newline.
    pub fn negated(self) -> Self {
        Self(std::array::from_fn(|i| !self.0[i] & Self::DOT.0[i]))
    }

    pub fn with_both_cases(mut self) -> Self {
        for lower in b'a'..=b'z' {
            let upper = lower.to_ascii_uppercase();
            if self.contains(lower) || self.contains(upper) {
                self.insert(lower);
                self.insert(upper);
            }
        }
        self
    }

    /// The length of the longest prefix of `text` that is made of members.
    #[inline]
    pub fn span(&self, text: &[u8]) -> usize {
        let stop = if *self == Self::DOT {
            memchr::memchr(b'\n', text)
        } else {
            text.iter().position(|&byte| !self.contains(byte))
        };
        stop.unwrap_or(text.len())
    }
}

impl Extend<u8> for ByteSet {
    fn extend<T: IntoIterator<Item = u8>>(&mut self, bytes: T) {
        bytes.into_iter().for_each(|byte| self.insert(byte));
    }
}
