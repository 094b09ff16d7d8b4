//! What a search has already tried, so that it tries nothing twice.

/// A bit for each row and position. Rows grow on demand and hold only a window of the text.
#[derive(Debug, Default)]
pub struct Visited {
    rows: Vec<Vec<u64>>,
    used_rows: Vec<usize>,
    base: usize,
    furthest: usize,
}

impl Visited {
    pub fn reset(&mut self, base: usize) {
        for row in self.used_rows.drain(..) {
            self.rows[row].clear();
        }
        (self.base, self.furthest) = (base, base);
    }

    /// Nothing before `start` will be asked about again.
    pub fn move_to(&mut self, start: usize) {
        if start > self.furthest {
            self.reset(start);
        }
    }

    /// Whether the pair is new.
    #[inline]
    pub fn insert(&mut self, row: usize, at: usize) -> bool {
        let offset = at - self.base;
        if self.rows.get(row).is_none_or(|words| words.len() <= offset / 64) {
            self.grow(row, offset / 64 + 1);
        }
        self.furthest = self.furthest.max(at);
        let (word, bit) = (&mut self.rows[row][offset / 64], 1 << (offset % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    fn grow(&mut self, row: usize, words: usize) {
        if self.rows.len() <= row {
            self.rows.resize_with(row + 1, Vec::new);
        }
        if self.rows[row].is_empty() {
            self.used_rows.push(row);
        }
        self.rows[row].resize(words, 0);
    }
}
