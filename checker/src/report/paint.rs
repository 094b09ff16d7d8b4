//! Writing text with optional ANSI colours.

use std::io::{BufWriter, Write};

/// All are bold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Bold,
    Gray,
    Red,
    Green,
    Blue,
    Magenta,
    Cyan,
    OnCyan,
}

/// Output goes out as it is made, since a diagnostic can quote a huge line several times. Errors
/// are dropped: a reader that has gone away does not change the verdict.
pub struct Painter<'a> {
    out: BufWriter<&'a mut dyn Write>,
    pub has_color: bool,
}

impl<'a> Painter<'a> {
    pub fn new(out: &'a mut dyn Write, has_color: bool) -> Self {
        Self { out: BufWriter::new(out), has_color }
    }

    pub fn plain(&mut self, text: impl AsRef<[u8]>) {
        let _ = self.out.write_all(text.as_ref());
    }

    pub fn repeat(&mut self, byte: u8, count: usize) {
        let block = [byte; 256];
        (0..count / block.len()).for_each(|_| self.plain(block));
        self.plain(&block[..count % block.len()]);
    }

    pub fn paint(&mut self, color: Color, text: impl AsRef<[u8]>) {
        self.in_color(color, |out| out.plain(text));
    }

    pub fn in_color(&mut self, color: Color, write: impl FnOnce(&mut Self)) {
        if !self.has_color {
            return write(self);
        }
        self.plain(match color {
            Color::Bold => "\x1b[1m",
            Color::Gray => "\x1b[0;1;30m",
            Color::Red => "\x1b[0;1;31m",
            Color::Green => "\x1b[0;1;32m",
            Color::Blue => "\x1b[0;1;34m",
            Color::Magenta => "\x1b[0;1;35m",
            Color::Cyan => "\x1b[0;1;36m",
            Color::OnCyan => "\x1b[0;1;46m",
        });
        write(self);
        self.plain("\x1b[0m");
    }
}
