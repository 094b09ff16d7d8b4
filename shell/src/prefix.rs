//! Peeling `env`, `not` and `!` off the front of a command.

use std::borrow::Cow;
use std::path::Path;

use crate::Environment;
use crate::state::Abort;
use crate::syntax::Word;
use crate::{Session, whole_file};

pub(crate) struct Peeled<'w> {
    /// Each `not`, `--crash` and `!`, in order.
    pub nots: Vec<&'w str>,
    /// The command's own environment, if there was an `env`.
    pub env: Option<Environment>,
    /// Empty only after an `env`.
    pub words: &'w [Word],
}

pub(crate) fn peel<'w>(mut words: &'w [Word], shell_env: &Environment) -> Result<Peeled<'w>, Abort> {
    let (mut nots, mut env) = (Vec::new(), None);
    while let Some((first, rest)) = words.split_first() {
        match first.text.as_str() {
            "env" => words = update_env(env.get_or_insert_with(|| shell_env.clone()), rest)?,
            name @ ("not" | "!") => {
                let length =
                    if name == "not" && rest.first().is_some_and(|word| word.text == "--crash") { 2 } else { 1 };
                nots.extend(words[..length].iter().map(|word| word.text.as_str()));
                words = &words[length..];
                if words.is_empty() {
                    return Err(Abort::Refused(format!("Error: '{name}' requires a subcommand")));
                }
            }
            _ => break,
        }
    }
    Ok(Peeled { nots, env, words })
}

/// Applies the leading `-i`, `-u NAME` and `NAME=VALUE` of `words`, and returns the rest.
pub(crate) fn update_env<'w>(env: &mut Environment, words: &'w [Word]) -> Result<&'w [Word], Abort> {
    let mut unsets = false;
    for (index, word) in words.iter().enumerate() {
        match literal(word)? {
            "-u" => unsets = true,
            "-i" => *env = Environment::default(),
            name if std::mem::take(&mut unsets) => env.remove(name),
            text => match text.split_once('=') {
                Some((name, value)) => env.set(name, value),
                None => return Ok(&words[index..]),
            },
        }
    }
    Ok(&[])
}

/// The text of a word in a place where lit cannot cope with a glob.
pub(crate) fn literal(word: &Word) -> Result<&str, Abort> {
    if word.is_glob {
        return Err(Abort::Unresolved(format!("lit's shell takes no wildcard here; put {} in quotes", word.text)));
    }
    Ok(&word.text)
}

/// Replaces each `%{readfile:PATH}`, the one substitution that waits until its command runs.
pub(crate) fn read_files<'w>(words: &'w [Word], dir: &Path, session: &Session<'_>) -> Result<Cow<'w, [Word]>, Abort> {
    const OPEN: &str = "%{readfile:";
    let mut result = Cow::Borrowed(words);
    for (index, word) in words.iter().enumerate().filter(|(_, word)| !word.is_glob && word.text.contains(OPEN)) {
        let (mut text, mut rest) = (String::new(), word.text.as_str());
        while let Some((before, inside)) = rest.split_once(OPEN)
            && let Some((name, after)) = inside.split_once('}')
        {
            let path = dir.join(name);
            let contents = whole_file::read(&path, &mut |awaited| session.wait(awaited));
            let contents = contents.and_then(|bytes| String::from_utf8(bytes).map_err(std::io::Error::other));
            let contents = contents.map_err(|error| match error.kind() {
                _ if session.is_stopped() => Abort::Stopped,
                std::io::ErrorKind::NotFound => Abort::Refused(format!(
                    "File specified in readfile substitution does not exist: {}",
                    path.display()
                )),
                _ => Abort::Unresolved(format!("cannot read {}: {error}", path.display())),
            })?;
            text += before;
            text += &contents.replace("\r\n", "\n").replace('\r', "\n");
            rest = after;
        }
        result.to_mut()[index].text = text + rest;
    }
    Ok(result)
}
