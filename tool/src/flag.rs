//! A flag as LLVM's tools spell it: one dash or two, and perhaps a value after `=`.

use std::fmt;

/// A word of a command line that is a flag. `T` is `str` or `[u8]`.
#[derive(Debug, PartialEq, Eq)]
pub struct Flag<'a, T: ?Sized = str> {
    /// Without its dashes.
    pub name: &'a T,
    /// If there is none and the flag needs one, it is the next word.
    pub value: Option<&'a T>,
}

impl<'a> Flag<'a> {
    /// `None` for any other word, which includes `-` and `--`.
    ///
    /// ```
    /// use rir_tool::Flag;
    ///
    /// assert_eq!(Flag::of("--passes=a<b=c>"), Some(Flag { name: "passes", value: Some("a<b=c>") }));
    /// assert_eq!(Flag::of("-S"), Some(Flag { name: "S", value: None }));
    /// assert_eq!(["-", "--", "a.ll"].map(Flag::of), [None, None, None]);
    /// ```
    pub fn of(word: &'a str) -> Option<Self> {
        let Flag { name, value } = Flag::of_bytes(word.as_bytes())?;
        // The cuts are at ASCII characters, so neither conversion fails.
        Some(Self { name: str::from_utf8(name).ok()?, value: value.map(str::from_utf8).transpose().ok()? })
    }
}

/// `name` or `name=value`
impl fmt::Display for Flag<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.value.map_or(Ok(()), |value| write!(f, "={value}"))
    }
}

impl<'a> Flag<'a, [u8]> {
    /// The same, for a word that need not be UTF-8.
    pub fn of_bytes(word: &'a [u8]) -> Option<Self> {
        let flag = word.strip_prefix(b"--").or(word.strip_prefix(b"-")).filter(|flag| !flag.is_empty())?;
        let mut parts = flag.splitn(2, |&byte| byte == b'=');
        Some(Self { name: parts.next()?, value: parts.next() })
    }
}
