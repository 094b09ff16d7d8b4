//! Edit distance from one text to many, 64 cells at a time (Myers, 1999).
//!
//! In the usual table of edit distances, neighbouring cells of a column differ by at most one. So a column is stored as
//! two sets of bits, one for where it rises and one for where it falls, and a few operations on words give the next
//! column. The distance is the sum of the rises and falls in the last.

pub struct Distance {
    length: usize,
    /// For each byte, a bit for each place where the text has it.
    places: Vec<u64>,
    /// Where the current column of the table rises and falls by one.
    column: Vec<(u64, u64)>,
}

impl Distance {
    pub fn from(text: &[u8]) -> Self {
        let words = text.len().div_ceil(64);
        let mut places = vec![0; 256 * words];
        for (index, &byte) in text.iter().enumerate() {
            places[usize::from(byte) * words + index / 64] |= 1 << (index % 64);
        }
        Self { length: text.len(), places, column: vec![(0, 0); words] }
    }

    /// The fewest insertions, deletions and replacements that turn the text into `other`.
    pub fn to(&mut self, other: &[u8]) -> usize {
        let words = self.column.len();
        self.column.fill((!0, 0));
        for &byte in other {
            let (mut carry_rise, mut carry_fall) = (1, 0);
            for ((rises, falls), &equal) in self.column.iter_mut().zip(&self.places[usize::from(byte) * words..]) {
                let vertical = equal | *falls;
                let equal = equal | carry_fall;
                let horizontal = ((equal & *rises).wrapping_add(*rises) ^ *rises) | equal;
                let (rise, fall) = (*falls | !(horizontal | *rises), *rises & horizontal);
                let shifted = (rise << 1 | carry_rise, fall << 1 | carry_fall);
                (carry_rise, carry_fall) = (rise >> 63, fall >> 63);
                (*rises, *falls) = (shifted.1 | !(vertical | shifted.0), shifted.0 & vertical);
            }
        }
        self.column.iter().enumerate().fold(other.len(), |total, (index, (rises, falls))| {
            let used = u64::MAX >> (64 * (index + 1)).saturating_sub(self.length);
            total + (rises & used).count_ones() as usize - (falls & used).count_ones() as usize
        })
    }
}
