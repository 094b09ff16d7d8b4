//! Variable names, and the slots that stand for them while matching.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::number::NumberFormat;
use crate::source::Fault;
use crate::text::Consume;

/// The numeric slot of `@LINE`.
pub const LINE_SLOT: usize = 0;

/// Takes a name such as `X`, `$X` or `@LINE`. Takes nothing if there is none.
pub fn take_name<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Fault<'a>> {
    let mut after = *rest;
    let kind = match () {
        () if after.eat("$") => "global ",
        () if after.eat("@") => "pseudo ",
        () => "",
    };
    match after.first() {
        None => Err(Fault::spaced(after, format!("empty {kind}variable name"))),
        Some(first) if first.is_ascii_alphabetic() || *first == b'_' => {
            after.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            Ok(rest.advance(rest.len() - after.len()))
        }
        Some(_) => Err(Fault::spaced(rest, "invalid variable name")),
    }
}

pub fn is_pseudo(name: &[u8]) -> bool {
    name.starts_with(b"@")
}

#[derive(Clone, Copy, Debug)]
pub struct NumericSymbol {
    pub slot: usize,
    pub format: NumberFormat,
    /// The line of the definition that introduced the name, if a definition did.
    pub line: Option<usize>,
}

#[derive(Debug)]
struct StringSymbol {
    slot: usize,
    is_defined: bool,
}

#[derive(Debug)]
pub struct Symbols<'a> {
    strings: FxHashMap<&'a [u8], StringSymbol>,
    numbers: FxHashMap<&'a [u8], NumericSymbol>,
}

impl<'a> Symbols<'a> {
    pub fn new() -> Self {
        let line = NumericSymbol { slot: LINE_SLOT, format: NumberFormat::default(), line: None };
        Self { strings: FxHashMap::default(), numbers: [(&b"@LINE"[..], line)].into_iter().collect() }
    }

    /// How many string slots and numeric slots there are.
    pub fn counts(&self) -> (usize, usize) {
        (self.strings.len(), self.numbers.len())
    }

    fn string(&mut self, name: &'a [u8]) -> &mut StringSymbol {
        let slot = self.strings.len();
        self.strings.entry(name).or_insert(StringSymbol { slot, is_defined: false })
    }

    pub fn use_string(&mut self, name: &'a [u8]) -> usize {
        self.string(name).slot
    }

    pub fn define_string(&mut self, name: &'a [u8]) -> Result<usize, Fault<'a>> {
        if self.numbers.len() > 1 && self.numbers.contains_key(name) {
            return Err(Fault::new(name, format!("numeric variable with name '{}' already exists", name.as_bstr())));
        }
        let symbol = self.string(name);
        symbol.is_defined = true;
        Ok(symbol.slot)
    }

    pub fn is_defined_string(&self, name: &[u8]) -> bool {
        self.strings.get(name).is_some_and(|symbol| symbol.is_defined)
    }

    /// The numeric variable of this name, which gets `format` and `line` if it is new.
    pub fn number(&mut self, name: &'a [u8], format: NumberFormat, line: Option<usize>) -> NumericSymbol {
        let slot = self.numbers.len();
        *self.numbers.entry(name).or_insert(NumericSymbol { slot, format, line })
    }
}
