//! Writing a path into a command line so that it stays one word, inside quotes or outside them.
//!
//! lit pastes paths as they are, so a space in one splits it. Here the line is followed from its start to know which
//! quotes are open, and the path gets what it needs at that place. lit's shell and bash read the result alike.

use rir_shell::quote;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Quotes {
    #[default]
    None,
    Single,
    Double,
}

/// A command line that is being put together.
#[derive(Default)]
pub(super) struct LineWriter {
    pub text: String,
    /// How much of `text` the two fields below account for.
    followed: usize,
    open: Quotes,
    is_escaped: bool,
}

/// Whether a shell could take `path` for anything but one plain word.
pub(super) fn needs_quotes(path: &str) -> bool {
    path.contains(|c: char| c.is_whitespace() || c.is_control() || r#"'"\`|&;<>()*?[{$"#.contains(c))
}

impl LineWriter {
    pub fn push_path(&mut self, mut path: &str) {
        if !needs_quotes(path) {
            return self.text.push_str(path);
        }
        self.follow();
        if self.is_escaped {
            // A backslash just before the path would escape the quote that we add.
            let (first, rest) = path.split_at(path.ceil_char_boundary(1));
            self.text.push_str(first);
            path = rest;
        }
        match self.open {
            Quotes::None => self.text.push_str(&quote(path)),
            Quotes::Single => self.text.push_str(&path.replace('\'', r#"'"'"'"#)),
            Quotes::Double => path.chars().for_each(|c| match c {
                '"' | '\\' | '$' => self.text.extend(['\\', c]),
                // lit's shell would keep a backslash before it.
                '`' => self.text.push_str(r#""'`'""#),
                _ => self.text.push(c),
            }),
        }
    }

    fn follow(&mut self) {
        for byte in self.text[self.followed..].bytes() {
            match (self.open, byte) {
                _ if self.is_escaped => self.is_escaped = false,
                (Quotes::None | Quotes::Double, b'\\') => self.is_escaped = true,
                (Quotes::None, b'\'') => self.open = Quotes::Single,
                (Quotes::None, b'"') => self.open = Quotes::Double,
                (Quotes::Single, b'\'') | (Quotes::Double, b'"') => self.open = Quotes::None,
                _ => {}
            }
        }
        self.followed = self.text.len();
    }
}

/// Whether bash may start its quoting afresh somewhere in `line`, which [`LineWriter`] does not follow.
pub(super) fn has_nested_quoting(line: &str) -> bool {
    ["$(", "${", "$'", "`", "<<"].iter().any(|opening| line.contains(opening))
}
