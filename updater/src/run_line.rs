//! The RUN lines of a test as LLVM's script reads them, and the output that the caller got from them.

use std::fmt;

use crate::syntax::comment_text;

/// A RUN line, joined with those that continue it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunLine {
    /// Where it starts, counting from 1.
    pub line: usize,
    pub text: String,
    pub command: Result<Command, Skip>,
}

/// A RUN line of the form `[PREPROCESS |] TOOL ARGUMENTS | FileCheck ...`.
///
/// The script runs `TOOL ARGUMENTS` in a shell and captures its standard output; standard error counts only
/// with `2>&1`. The tool always reads **standard input**: the output of `preprocess`, or else the test itself, even
/// where the RUN line names the file as an argument. So its module is called `<stdin>`, and the test's path
/// never reaches a check by way of `source_filename` or a name derived from it. A tool that fails stops the update.
///
/// Of `%if COND %{ ... %}`, the script takes the first braces whatever the condition. It ignores `REQUIRES`,
/// `UNSUPPORTED` and `XFAIL`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The commands in front of the tool, with `%s` still in them.
    pub preprocess: Option<String>,
    /// The tool's arguments as shell text, with `< %s` and `%s` removed.
    pub arguments: String,
    pub prefixes: Vec<String>,
}

/// Why the script passes over a RUN line, with a warning. Checks under prefixes that only such lines use are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NoPipe,
    /// The last command but one is not the tool: `not opt ...`, `opt ... | llvm-dis | FileCheck`.
    OtherTool,
    NoFileCheck,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NoPipe => "it has no pipe",
            Self::OtherTool => "its last command but one is not the tool",
            Self::NoFileCheck => "it does not end in FileCheck",
        })
    }
}

/// What one RUN line would have piped into FileCheck.
#[derive(Clone, Copy, Debug)]
pub struct RunOutput<'a> {
    /// The RUN line's number, for warnings.
    pub line: usize,
    /// FileCheck's prefixes in the order given, as from [`check_prefixes`].
    pub prefixes: &'a [String],
    /// The tool's arguments. They only help to choose the format of a file that has no NOTE line yet.
    pub arguments: &'a str,
    pub output: &'a [u8],
}

/// The prefixes that FileCheck's arguments select, in order; `CHECK` if they name none.
pub fn check_prefixes<S: AsRef<str>>(arguments: impl IntoIterator<Item = S>) -> Vec<String> {
    let mut prefixes = Vec::new();
    let mut is_value = false;
    for word in arguments {
        let word = word.as_ref();
        let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        let is_flag = matches!(flag.trim_start_matches('-'), "check-prefix" | "check-prefixes");
        if let Some(list) = if is_value { Some(word) } else { attached.filter(|_| is_flag) } {
            prefixes.extend(list.trim_matches(['"', '\'']).split(',').filter(|p| !p.is_empty()).map(String::from));
        }
        is_value = is_flag && attached.is_none();
    }
    if prefixes.is_empty() {
        prefixes.push("CHECK".into());
    }
    prefixes
}

pub(crate) fn find_run_lines(lines: &[&str], tool: &str) -> Vec<RunLine> {
    let mut joined: Vec<(usize, String)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some(text) = comment_text(line).and_then(|text| text.strip_prefix("RUN:")) else { continue };
        match joined.last_mut() {
            Some((_, last)) if last.ends_with('\\') => {
                *last = format!("{} {}", last.trim_end_matches('\\'), text.trim())
            }
            _ => joined.push((index + 1, text.trim().into())),
        }
    }
    joined.into_iter().map(|(line, text)| RunLine { line, command: parse_command(&text, tool), text }).collect()
}

fn parse_command(text: &str, tool: &str) -> Result<Command, Skip> {
    let braces = text.contains("%if").then(|| text.split_once("%{")?.1.split_once("%}")).flatten();
    let stages: Vec<&str> = braces.map_or(text, |(inside, _)| inside).split('|').map(str::trim).collect();
    let [front @ .., producer, checker] = &stages[..] else { return Err(Skip::NoPipe) };
    let arguments = producer.strip_prefix(tool).filter(|rest| rest.starts_with(' ')).ok_or(Skip::OtherTool)?;
    let checker = checker.strip_prefix("FileCheck ").ok_or(Skip::NoFileCheck)?;
    Ok(Command {
        preprocess: (!front.is_empty()).then(|| front.join(" | ")),
        arguments: arguments.replace("< %s", "").replace("<%s", "").replace("%s", "").trim().into(),
        prefixes: check_prefixes(checker.split_whitespace()),
    })
}
