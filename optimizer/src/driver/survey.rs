//! Making out the command line of any `opt`, without running it.

use std::ffi::OsString;
use std::path::PathBuf;

use rir_tool::pipeline::leaves;

use super::args::{Word, file, words};
use crate::passes;

/// What a command line reads, runs and writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// `None` for standard input.
    pub input: Option<PathBuf>,
    /// `None` for standard output.
    pub output: Option<PathBuf>,
    /// The passes in order, with their parameters but without `function(...)` and the like.
    /// `-O2` is `default<O2>`. A pipeline that is malformed is one item.
    pub passes: Vec<String>,
    /// `-S`
    pub text_output: bool,
    pub disable_output: bool,
    /// The other options, as `name` or `name=value`. Old-style passes that we lack are among them.
    pub options: Vec<String>,
}

/// `args` starts with the program's name. Unknown options and passes are no error.
pub fn survey(args: &[OsString]) -> Survey {
    let mut survey = Survey::default();
    let mut files = Vec::new();
    for word in words(args) {
        match word {
            Word::File(name) => files.push(name),
            Word::Option { name: "S", value: None } => survey.text_output = true,
            Word::Option { name: "disable-output", value: None } => survey.disable_output = true,
            Word::Option { name: "o", value } => survey.output = value.and_then(file),
            Word::Option { name: "passes" | "p", value } => {
                let text = value.unwrap_or_default().to_string_lossy();
                survey.passes.extend(leaves(&text).iter().map(|pass| pass.text.to_owned()));
            }
            Word::Option { name: level @ ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz"), value: None } => {
                survey.passes.push(format!("default<{level}>"));
            }
            Word::Option { name, value: None } if passes::find(name).is_some() => survey.passes.push(name.to_owned()),
            Word::Option { name, value: None } => survey.options.push(name.to_owned()),
            Word::Option { name, value: Some(value) } => survey.options.push(format!("{name}={}", value.display())),
        }
    }
    // The value of an unknown option, as in `-threshold 3`, looks like a file too.
    let looks_like_ir =
        |name: &&std::ffi::OsStr| [&b".ll"[..], b".bc"].iter().any(|it| name.as_encoded_bytes().ends_with(it));
    let is_number = |name: &&std::ffi::OsStr| name.to_str().is_some_and(|text| text.parse::<f64>().is_ok());
    let input =
        files.iter().copied().find(looks_like_ir).or_else(|| files.iter().copied().rfind(|name| !is_number(name)));
    survey.input = input.and_then(file);
    survey
}
