//! Which scripts we run in bash's place. The grammar's part of the answer is in `syntax::bash_word`.

use std::ffi::OsStr;
use std::fmt;

use crate::syntax::{self, Command, Connector, Dialect, List, Pipeline, Redirect, RedirectOperator, Word};
use crate::{Environment, Line};

/// Words that start a compound command, and builtins that read or change the state of the shell.
const RESERVED: &str = "! . [[ ]] { } alias bg bind break builtin caller case command compgen complete compopt continue \
    coproc declare dirs disown do done elif else enable esac eval exec exit fc fg fi for function getopts hash help \
    history if in jobs kill let local logout mapfile popd pushd read readarray readonly return select set shift shopt \
    source suspend then time times trap type typeset ulimit umask unalias unset until wait while";

/// Variables that change what bash does, or that it does not pass on as they are. So do all that start with `BASH`.
const SPECIAL_VARIABLES: &str = "CDPATH COMP_WORDBREAKS DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID EXECIGNORE FUNCNAME \
    GLOBIGNORE GLOBSORT GROUPS HISTCMD IFS LINENO OPTERR OPTIND PIPESTATUS POSIXLY_CORRECT POSIX_PEDANTIC PPID PS1 PS2 \
    PS4 RANDOM SECONDS SHELLOPTS SRANDOM UID";
/// Those that bash keeps up to date, as we do.
const MAINTAINED_VARIABLES: [&str; 4] = ["OLDPWD", "PWD", "SHLVL", "_"];
/// They decide what a glob matches, and the order of the matches.
const LOCALE_VARIABLES: [&str; 4] = ["LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE"];

/// What makes a script need a real bash. It reads as the end of "it has ...".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle(String);

impl Obstacle {
    pub fn new(what: impl Into<String>) -> Self {
        Self(what.into())
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The first thing that keeps [`Shell::LikeBash`](crate::Shell::LikeBash) from running `lines` in `env`.
pub fn obstacle(lines: &[Line<'_>], env: &Environment) -> Option<Obstacle> {
    read(lines, env).err()
}

/// The lines that are not empty, parsed, with their numbers.
pub(crate) fn read(lines: &[Line<'_>], env: &Environment) -> Result<Vec<(usize, List)>, Obstacle> {
    refuse(env.get("PATH").is_none_or(OsStr::is_empty), "no PATH")?;
    let mut reader = Reader::default();
    env.iter().try_for_each(|(name, value)| reader.variable(&name.to_string_lossy(), value))?;
    let mut lists = Vec::with_capacity(lines.len());
    for line in lines.iter().filter(|line| !line.text.trim().is_empty()) {
        refuse(line.text.contains("%{readfile:"), "%{readfile:...}")?;
        let list = syntax::parse_as(Dialect::Bash, line.text.trim()).map_err(|error| Obstacle::new(error.message))?;
        refuse(list.rest.iter().any(|(connector, _)| *connector == Connector::Background), "a background job")?;
        list.pipelines().try_for_each(|pipeline| reader.pipeline(pipeline))?;
        lists.push((line.number, list));
    }
    refuse(reader.has_glob && reader.has_locale, "a glob in a locale other than C")?;
    Ok(lists)
}

fn refuse(is_present: bool, what: &str) -> Result<(), Obstacle> {
    if is_present { Err(Obstacle::new(what)) } else { Ok(()) }
}

/// A command, apart from its redirections.
pub(crate) struct Parts<'c> {
    pub assignments: &'c [Word],
    pub words: &'c [Word],
}

/// Whether a `!` comes first, which inverts the status of the whole pipeline.
pub(crate) fn is_inverted(pipeline: &Pipeline) -> bool {
    let first = &pipeline.commands[0].words[0];
    first.text == "!" && first.quoted.is_empty()
}

pub(crate) fn parts(pipeline: &Pipeline, position: usize) -> Parts<'_> {
    let words = &pipeline.commands[position].words[usize::from(position == 0 && is_inverted(pipeline))..];
    let (assignments, words) = words.split_at(words.iter().take_while(|word| assignment(word).is_some()).count());
    Parts { assignments, words }
}

/// The two sides of `NAME=VALUE`. Such a word is no glob, where it is taken as an assignment.
pub(crate) fn assignment(word: &Word) -> Option<(&str, &str)> {
    let (name, value) = word.text.split_once('=')?;
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && word.quoted.iter().all(|part| part.start > name.len());
    is_name.then_some((name, value))
}

#[derive(Default)]
struct Reader {
    has_glob: bool,
    has_locale: bool,
}

impl Reader {
    fn variable(&mut self, name: &str, value: &OsStr) -> Result<(), Obstacle> {
        self.has_locale |= LOCALE_VARIABLES.contains(&name) && !["", "C", "POSIX"].iter().any(|plain| value == *plain);
        let is_special = name.starts_with("BASH") || SPECIAL_VARIABLES.split(' ').any(|special| special == name);
        if is_special { Err(Obstacle(format!("the variable {name}"))) } else { Ok(()) }
    }

    fn assignment(&mut self, word: &Word) -> Result<(), Obstacle> {
        let (name, value) = assignment(word).ok_or_else(|| Obstacle::new("export without a value"))?;
        refuse(MAINTAINED_VARIABLES.contains(&name), "an assignment to a variable of bash's")?;
        self.variable(name, value.as_ref())
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Result<(), Obstacle> {
        for (position, Command { redirects, .. }) in pipeline.commands.iter().enumerate() {
            let Parts { assignments, words } = parts(pipeline, position);
            assignments.iter().try_for_each(|word| self.assignment(word))?;
            redirects.iter().try_for_each(check_redirect)?;
            let reads_file = redirects.iter().any(|redirect| redirect.operator == RedirectOperator::Read);
            refuse(position > 0 && reads_file, "a pipe that is not read")?;
            let is_alone = pipeline.commands.len() == 1 && assignments.is_empty() && redirects.is_empty();
            self.command(words, is_alone)?;
        }
        Ok(())
    }

    fn command(&mut self, words: &[Word], is_alone: bool) -> Result<(), Obstacle> {
        let (name, args) = words.split_first().ok_or_else(|| Obstacle::new("a shell variable"))?;
        let is_option = |word: &Word| word.is_glob || word.text.starts_with('-');
        let is_known = match name.text.as_str() {
            "export" if is_alone && !args.is_empty() => return args.iter().try_for_each(|word| self.assignment(word)),
            // A folder that is removed or moved is followed through `/proc`.
            "cd" if is_alone && cfg!(target_os = "linux") => {
                matches!(args, [dir] if !is_option(dir) && !dir.text.is_empty() && !dir.text.starts_with("//"))
            }
            "cd" | "export" => false,
            "pwd" => args.is_empty(),
            // `-v` sets a variable.
            "printf" => !args.first().is_some_and(is_option),
            // The order in which they print the environment is that of a table inside bash.
            "env" | "printenv" => !args.iter().all(|word| word.text.contains('=') || is_option(word)),
            // The commands of a pipeline open their files one after the other here, so two could wait for each other.
            "mkfifo" | "mknod" => false,
            // bash takes a word that starts with `%` for a job, and one like an assignment may append to a variable or
            // set an array.
            text => !text.starts_with('%') && !text.contains('=') && !RESERVED.split(' ').any(|word| word == text),
        };
        if !is_known || name.is_glob {
            return Err(Obstacle(format!("the command {}", name.text)));
        }
        for glob in args.iter().filter(|word| word.is_glob) {
            self.has_glob = true;
            check_glob(&glob.text)?;
        }
        Ok(())
    }
}

fn check_glob(pattern: &str) -> Result<(), Obstacle> {
    let in_brackets = pattern.split_once('[').map_or("", |(_, rest)| rest);
    refuse(["[:", "[=", "[."].iter().any(|class| in_brackets.contains(class)), "a character class in a glob")?;
    // Versions of bash differ on whether these match `.` and `..`, and on the slashes that they keep.
    let may_match_dots = |part: &str| part.starts_with('.') && part.contains(['*', '?', '[']);
    refuse(pattern.contains("//") || pattern.split('/').any(may_match_dots), "a glob with // or a leading dot")
}

fn check_redirect(Redirect { descriptor, operator, target }: &Redirect) -> Result<(), Obstacle> {
    use RedirectOperator::{Append, Duplicate, Read, Write, WriteBoth};
    let is_file = !target.text.starts_with(|c: char| c.is_ascii_digit() || c == '-') && !target.text.ends_with('-');
    let is_known = match (descriptor, operator) {
        (None | Some(0), Read) | (None | Some(1 | 2), Write | Append) | (None, WriteBoth) => true,
        (None | Some(1 | 2), Duplicate) if matches!(target.text.as_str(), "1" | "2") => true,
        // bash expands the name of this file twice.
        (None, Duplicate) => is_file && target.quoted.is_empty(),
        _ => false,
    };
    refuse(!is_known, "a redirection of another descriptor")?;
    refuse(target.is_glob, "a glob in a redirection")?;
    // These stand for something of the process that opens them, or for a network connection.
    let is_own = ["/dev/fd/", "/dev/std", "/dev/tcp/", "/dev/tty", "/dev/udp/", "/proc/"];
    refuse(is_own.iter().any(|start| target.text.starts_with(start)), "a redirection to /dev/stdout or its kin")
}
