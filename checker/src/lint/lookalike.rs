//! Characters that pass for ASCII on the screen, as text pasted from a web page or a chat has them.
//!
//! A line is read as a person sees it, with each such character replaced by what it looks like. If it is then a
//! directive or a RUN line, those in its name and around its pattern are mistakes.

use bstr::ByteSlice;

use super::names::Names;
use super::{Kind, Mistake};

/// Cyrillic and Greek capitals, and the Latin ones that they look like.
const CAPITALS: [&str; 2] = ["АВСЕНКМОРТХΑΒΕΗΚΜΝΟΡΤΧΥ", "ABCEHKMOPTXABEHKMNOPTXY"];

/// What a character that is not ASCII looks like.
fn appearance(character: char) -> Option<&'static str> {
    Some(match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{fe63}' | '\u{ff0d}' => "-",
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => " ",
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => "",
        '\u{2236}' | '\u{a789}' | '\u{fe55}' | '\u{ff1a}' => ":",
        _ => CAPITALS[0].chars().position(|capital| capital == character).map(|at| &CAPITALS[1][at..=at])?,
    })
}

struct Glyph<'a> {
    written: &'a [u8],
    character: char,
    seen: &'a [u8],
}

impl Glyph<'_> {
    fn is_lookalike(&self) -> bool {
        self.written != self.seen
    }

    fn is_space(&self) -> bool {
        matches!(self.seen, b"" | b" " | b"\t")
    }
}

fn glyphs(text: &[u8]) -> impl Iterator<Item = Glyph<'_>> {
    text.char_indices().map(|(start, end, character)| {
        let written = &text[start..end];
        // Where the text is not UTF-8, it is most likely Windows-1252.
        let character = match written {
            [0xa0] => '\u{a0}',
            [0x96] => '\u{2013}',
            [0x97] => '\u{2014}',
            _ => character,
        };
        let seen = if character.is_ascii() { None } else { appearance(character) };
        Glyph { written, character, seen: seen.map_or(written, str::as_bytes) }
    })
}

fn written_length(glyphs: &[Glyph]) -> usize {
    glyphs.iter().map(|glyph| glyph.written.len()).sum()
}

fn seen(glyphs: &[Glyph]) -> Vec<u8> {
    glyphs.iter().flat_map(|glyph| glyph.seen).copied().collect()
}

/// Skips blanks, and all that looks like them.
pub fn skip_spaces(text: &mut &[u8]) {
    *text = text.trim_ascii_start();
    if text.first().is_some_and(|first| !first.is_ascii()) {
        *text = &text[glyphs(text).take_while(Glyph::is_space).map(|glyph| glyph.written.len()).sum()..];
    }
}

/// The mistake in `line`, which starts where a directive would.
pub fn check<'a>(line: &'a [u8], names: &Names) -> Option<Mistake<'a>> {
    if line.is_ascii() {
        return None;
    }
    let glyphs: Vec<_> = glyphs(line).collect();
    let colon = glyphs.iter().position(|glyph| glyph.seen == b":")?;
    let name = String::from_utf8(seen(&glyphs[..colon])).ok()?.trim_end().to_owned();
    if name != "RUN" && !names.starts_directive(format!("{name}:").as_bytes()) {
        return None;
    }
    // A pattern that has nothing but odd spaces is meant to match them.
    let start = (colon + 1..glyphs.len()).find(|&at| !glyphs[at].is_space()).unwrap_or(colon + 1);
    let (head, pattern) = glyphs.split_at(start);
    let mistake = |culprit: &Glyph<'a>, effect: &str, edit| {
        let (code, plain) = (culprit.character as u32, culprit.seen.as_bstr());
        let (looks, fix) = match culprit.seen {
            b"" => ("cannot be seen".to_owned(), "delete it".to_owned()),
            b" " => ("only looks like a space".to_owned(), "write a plain space".to_owned()),
            _ => (format!("only looks like `{plain}`"), format!("write `{name}:` in ASCII")),
        };
        let message = format!("U+{code:04X} {looks}, {effect}");
        Mistake { at: culprit.written, kind: Kind::Lookalike, message, fix, edit }
    };
    if let Some(at) = head.iter().position(Glyph::is_lookalike) {
        let effect = match (at <= colon, name == "RUN") {
            (true, true) => "so this command never runs",
            (true, false) => "so FileCheck ignores this directive",
            (false, true) => "and is taken for part of the command",
            (false, false) => "and is taken for part of the pattern",
        };
        let plain = format!("{name}:{}", seen(&head[colon + 1..]).as_bstr());
        return Some(mistake(&head[at], effect, Some((&line[..written_length(head)], plain))));
    }
    // Later in a pattern, an odd space makes a positive check fail, which gets noticed. Only a `NOT` passes in silence.
    // The space may be intended, so there is no edit.
    let has_text = pattern.iter().any(|glyph| !glyph.is_space());
    let culprit = pattern.iter().find(|glyph| glyph.is_lookalike() && glyph.is_space())?;
    (has_text && name.ends_with("-NOT"))
        .then(|| mistake(culprit, "so this pattern misses the text that it shows", None))
}
