//! GNU-style options, as lit's builtins read them.

use std::ffi::OsString;

pub(crate) struct Options {
    /// Each option in full, with its dashes, and its value.
    given: Vec<(String, String)>,
    pub operands: Vec<OsString>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadOption {
    #[error("option {0} not recognized")]
    Unknown(String),
    #[error("option {0} requires argument")]
    NoValue(String),
}

impl Options {
    /// `short` lists letters, with a colon after each that takes a value. `long` names flags, which
    /// may be abbreviated.
    pub fn parse(args: &[OsString], short: &str, long: &[&str]) -> Result<Self, BadOption> {
        let mut options = Self { given: Vec::new(), operands: Vec::new() };
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let text = arg.to_string_lossy();
            if text == "--" {
                options.operands.extend(args.by_ref().cloned());
            } else if text.starts_with("--") {
                let name = long.iter().find(|name| name.starts_with(&*text));
                let name = name.ok_or_else(|| BadOption::Unknown(text.to_string()))?;
                options.given.push((name.to_string(), String::new()));
            } else if let Some(letters) = text.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                options.parse_letters(letters, short, &mut args)?;
            } else {
                options.operands.push(arg.clone());
            }
        }
        Ok(options)
    }

    fn parse_letters<'a>(
        &mut self,
        letters: &str,
        short: &str,
        args: &mut impl Iterator<Item = &'a OsString>,
    ) -> Result<(), BadOption> {
        for (at, letter) in letters.char_indices() {
            let name = format!("-{letter}");
            let (_, after) =
                short.split_once(letter).filter(|_| letter != ':').ok_or_else(|| BadOption::Unknown(name.clone()))?;
            if after.starts_with(':') {
                let value = match &letters[at + 1..] {
                    "" => args.next().ok_or_else(|| BadOption::NoValue(name.clone()))?.to_string_lossy(),
                    attached => attached.into(),
                };
                self.given.push((name, value.into_owned()));
                break;
            }
            self.given.push((name, String::new()));
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// The last value that the option was given.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.given.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }
}
