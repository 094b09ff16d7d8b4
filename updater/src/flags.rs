//! One parser for the script's flags, whether they come from the command line or from `UTC_ARGS`.

use std::fmt;

use crate::Dialect;
use crate::options::{CheckGlobals, Filter, FilterKind, Options};

/// A flag that could not be read, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlagError(String);

impl fmt::Display for FlagError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FlagError {}

/// The values that a flag takes, with its effect.
#[derive(Clone, Copy, Debug)]
enum Action {
    Switch(fn(&mut Options)),
    Text(fn(&mut Options, String)),
    List(fn(&mut Options, Vec<String>)),
    Filter(FilterKind),
    Globals,
    Dialect,
    Version,
}

const FLAGS: &[(&str, Action)] = &[
    ("--tool", Action::Text(|o, name| o.tool = Some(name))),
    ("--tool-binary", Action::Text(|o, path| o.tool_binary = Some(path))),
    ("--opt-binary", Action::Text(|o, path| o.tool_binary = Some(path))),
    ("--function", Action::Text(|o, name| o.function = Some(name))),
    ("--llc-binary", Action::Text(|o, path| o.programs.push(("llc", path)))),
    ("--llvm-mca-binary", Action::Text(|o, path| o.programs.push(("llvm-mca", path)))),
    ("--clang", Action::Text(|o, path| o.programs.push(("clang", path)))),
    ("--dialect", Action::Dialect),
    ("--functions", Action::List(|o, list| o.functions = list)),
    ("--default-march", Action::Text(|o, name| o.default_march = Some(name))),
    ("--extra_scrub", Action::Switch(|o| o.extra_scrub = true)),
    ("--x86_scrub_sp", Action::Switch(|o| o.x86_scrub_sp = true)),
    ("--no_x86_scrub_sp", Action::Switch(|o| o.x86_scrub_sp = false)),
    ("--x86_scrub_rip", Action::Switch(|o| o.x86_scrub_rip = true)),
    ("--no_x86_scrub_rip", Action::Switch(|o| o.x86_scrub_rip = false)),
    ("--no_x86_scrub_mem_shuffle", Action::Switch(|o| o.x86_scrub_mem_shuffle = false)),
    ("--print-fixed-stack", Action::Switch(|o| o.print_fixed_stack = true)),
    ("-p", Action::Switch(|o| o.preserve_names = true)),
    ("--preserve-names", Action::Switch(|o| o.preserve_names = true)),
    ("--function-signature", Action::Switch(|o| o.function_signature = true)),
    ("--scrub-attributes", Action::Switch(|o| o.scrub_attributes = true)),
    ("--check-attributes", Action::Switch(|o| o.check_attributes = true)),
    ("--check-globals", Action::Globals),
    ("--check-inst-comments", Action::Switch(|o| o.check_inst_comments = true)),
    ("--reset-variable-names", Action::Switch(|o| o.reset_variable_names = true)),
    ("--filter", Action::Filter(FilterKind::Keep)),
    ("--filter-out", Action::Filter(FilterKind::Drop)),
    ("--filter-out-after", Action::Filter(FilterKind::DropRest)),
    ("--include-generated-funcs", Action::Switch(|o| o.include_generated_funcs = true)),
    ("-v", Action::Switch(|o| o.verbose = true)),
    ("--verbose", Action::Switch(|o| o.verbose = true)),
    ("-u", Action::Switch(|o| o.update_only = true)),
    ("--update-only", Action::Switch(|o| o.update_only = true)),
    ("--force-update", Action::Switch(|o| o.force_update = true)),
    ("--enable", Action::Switch(|o| o.enabled = true)),
    ("--disable", Action::Switch(|o| o.enabled = false)),
    ("--replace-value-regex", Action::List(|o, list| o.replace_value_regex = list)),
    ("--prefix-filecheck-ir-name", Action::Text(|o, prefix| o.prefix_filecheck_ir_name = prefix)),
    ("--global-value-regex", Action::List(|o, list| o.global_value_regex = list)),
    ("--global-hex-value-regex", Action::List(|o, list| o.global_hex_value_regex = list)),
    ("--generate-body-for-unused-prefixes", Action::Switch(|o| o.generate_body_for_unused_prefixes = true)),
    ("--no-generate-body-for-unused-prefixes", Action::Switch(|o| o.generate_body_for_unused_prefixes = false)),
    ("--version", Action::Version),
];

/// Shorter words, such as `--opt` and `--check`, are left for the caller's own flags.
const SHORTEST_ABBREVIATION: usize = 8;

/// A flag with its values.
#[derive(Clone, Debug)]
enum Setting {
    Switch(fn(&mut Options)),
    Text(fn(&mut Options, String), String),
    List(fn(&mut Options, Vec<String>), Vec<String>),
    Filter(Filter),
    Globals(CheckGlobals),
    Dialect(Dialect),
    Version(u32),
}

/// Flags of LLVM's update scripts, in the order given. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Flags(Vec<(&'static str, Setting)>);

impl Flags {
    /// Takes the script's flags out of a command line. Returns them and, in order, the other words: paths, the
    /// caller's own flags with their values, and everything from `--` on.
    ///
    /// A flag that takes several patterns takes the words up to the next flag or name of a test.
    pub fn parse<S: Into<String>>(words: impl IntoIterator<Item = S>) -> Result<(Self, Vec<String>), FlagError> {
        let mut words = words.into_iter().map(Into::into).peekable();
        let (mut settings, mut rest) = (Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            if word == "--" {
                rest.push(word);
                rest.extend(words);
                break;
            }
            let (name, attached) = word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value)));
            match lookup(name) {
                Some((flag, action)) => settings.push((flag, read_setting(name, action, attached, &mut words)?)),
                None => rest.push(word),
            }
        }
        Ok((Self(settings), rest))
    }

    /// The options that these flags give a new file: where to find `tool`, `tool_binary` and `verbose`
    /// before any file is read.
    pub fn options(&self) -> Options {
        let mut options = Options::new(crate::NEW_FILE_VERSION);
        self.apply(&mut options);
        options
    }

    /// The first flag that does more than choose a program or ask for details.
    pub fn first_for_generating(&self) -> Option<&'static str> {
        let is_general =
            |flag: &&str| flag.ends_with("-binary") || ["--tool", "--clang", "-v", "--verbose"].contains(flag);
        self.0.iter().map(|(flag, _)| *flag).find(|flag| !is_general(flag))
    }

    /// Parses the text after `UTC_ARGS:`.
    pub(crate) fn parse_recorded(text: &str) -> Result<Self, FlagError> {
        let (flags, rest) = Self::parse(split_words(text)?)?;
        match rest.first() {
            Some(word) => Err(FlagError(format!("unknown flag '{word}'"))),
            None => Ok(flags),
        }
    }

    pub(crate) fn apply(&self, options: &mut Options) {
        for (_, setting) in &self.0 {
            match setting {
                Setting::Switch(set) => set(options),
                Setting::Text(set, text) => set(options, text.clone()),
                Setting::List(set, list) => set(options, list.clone()),
                Setting::Filter(filter) if options.filters.contains(filter) => {}
                Setting::Filter(filter) => options.filters.push(filter.clone()),
                Setting::Globals(choice) => options.check_globals = Some(*choice),
                Setting::Dialect(dialect) => options.dialect = Some(*dialect),
                Setting::Version(version) => options.version = *version,
            }
        }
    }
}

fn lookup(name: &str) -> Option<(&'static str, Action)> {
    if let Some(exact) = FLAGS.iter().find(|(flag, _)| *flag == name) {
        return Some(*exact);
    }
    let mut longer = FLAGS.iter().filter(|(flag, _)| name.len() >= SHORTEST_ABBREVIATION && flag.starts_with(name));
    longer.next().filter(|_| longer.next().is_none()).copied()
}

fn read_setting(
    name: &str,
    action: Action,
    attached: Option<&str>,
    words: &mut std::iter::Peekable<impl Iterator<Item = String>>,
) -> Result<Setting, FlagError> {
    let error = |problem: &str| FlagError(format!("{name} {problem}"));
    let mut value = || {
        let next = attached.map(String::from).or_else(|| words.next_if(|word| !word.starts_with("--")));
        next.ok_or_else(|| error("needs a value"))
    };
    Ok(match action {
        Action::Switch(_) if attached.is_some() => return Err(error("takes no value")),
        Action::Switch(set) => Setting::Switch(set),
        Action::Text(set) => Setting::Text(set, value()?),
        Action::Filter(kind) => Setting::Filter(Filter { kind, pattern: value()? }),
        Action::Dialect => {
            let (name, names) = (value()?, Dialect::all().map(Dialect::name).collect::<Vec<_>>().join(", "));
            let dialect = Dialect::all().find(|dialect| dialect.name() == name);
            Setting::Dialect(dialect.ok_or_else(|| error(&format!("takes one of {names}")))?)
        }
        Action::Version => {
            let version = value()?.parse().ok().filter(|&version| version >= 1);
            Setting::Version(version.ok_or_else(|| error("needs a number from 1 up"))?)
        }
        Action::List(set) => {
            let mut list = vec![value()?];
            let is_pattern = |word: &String| attached.is_none() && !word.starts_with('-') && !is_test_name(word);
            list.extend(std::iter::from_fn(|| words.next_if(is_pattern)));
            Setting::List(set, list)
        }
        Action::Globals => {
            let next = || words.next_if(|word| CheckGlobals::from_word(word).is_some());
            let word = attached.map(String::from).or_else(next);
            let choice = word.map_or(Some(CheckGlobals::All), |word| CheckGlobals::from_word(&word));
            Setting::Globals(choice.ok_or_else(|| error("takes none, smart or all"))?)
        }
    })
}

fn is_test_name(word: &str) -> bool {
    let endings = [".ll", ".mir", ".mlir", ".s", ".c", ".cpp", ".cl", ".cu", ".hip", ".m", ".mm", ".test", ".txt"];
    endings.iter().any(|ending| word.ends_with(ending))
}

/// Splits at blanks, with a POSIX shell's quotes and backslashes.
fn split_words(text: &str) -> Result<Vec<String>, FlagError> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, ' ' | '\t') => words.push(std::mem::take(&mut word)),
            (None, '"' | '\'') => quote = Some(c),
            (None, '\\') => word.extend(chars.next()),
            (Some('"'), '\\') => word.push(chars.next_if(|next| matches!(next, '"' | '\\')).unwrap_or('\\')),
            (Some(open), _) if open == c => quote = None,
            _ => word.push(c),
        }
    }
    if let Some(open) = quote {
        return Err(FlagError(format!("a {open} is not closed")));
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    Ok(words)
}
