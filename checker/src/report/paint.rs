//! Text with optional ANSI colours.

/// Bold colours, by their ANSI codes.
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

pub struct Painter<'a> {
    pub out: &'a mut Vec<u8>,
    pub enabled: bool,
}

impl Painter<'_> {
    pub fn plain(&mut self, text: impl AsRef<[u8]>) {
        self.out.extend_from_slice(text.as_ref());
    }

    pub fn paint(&mut self, color: Color, text: impl AsRef<[u8]>) {
        if !self.enabled {
            return self.plain(text);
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
        self.plain(text);
        self.plain("\x1b[0m");
    }
}
