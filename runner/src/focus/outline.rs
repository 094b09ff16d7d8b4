//! The functions of a test, and which blocks of checks are about each.
//!
//! This goes by the text alone, since a test may be in any language, and need not be valid in it. A block is about the
//! function that its label names, and about any function whose first line it checks or in whose body it has a line.
//! A label that names no function, such as that of a basic block, goes on with the function before it. In doubt a block is counted, since a
//! check that is left out could hide a failure.

use std::sync::LazyLock;

use regex::Regex;
use rir_checker::Block;
use rustc_hash::FxHashSet;

static GLOBAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"@("[^"]+"|[-\w.$]+)"#).expect("a valid regex"));

/// The global names in `text`, without `@` and quotes.
pub(super) fn globals_in(text: &str) -> impl Iterator<Item = &str> {
    GLOBAL.find_iter(text).map(|found| found.as_str()[1..].trim_matches('"'))
}

/// The first of them.
pub fn global_in(line: &str) -> Option<&str> {
    globals_in(line).next()
}

/// A function of LLVM IR. Lines are numbered from 1.
pub(super) struct Definition {
    pub name: String,
    pub first: usize,
    pub last: usize,
    /// The line that ends with the body's `{`, if one does and the `}` has a line of its own.
    pub opening: Option<usize>,
}

#[derive(Default)]
pub struct Outline {
    /// In the order of the text.
    pub(super) definitions: Vec<Definition>,
    /// The names of those, and of the functions of MLIR and MIR.
    defined: FxHashSet<String>,
    /// The names that labels give.
    labelled: FxHashSet<String>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        while let Some((number, line)) = lines.next() {
            let keyword = line.split_whitespace().next().unwrap_or_default();
            let name = match keyword {
                "name:" if line.starts_with(keyword) => line.split_whitespace().nth(1),
                _ => header_of(line),
            };
            outline.defined.extend(name.map(String::from));
            if let ("define", Some(name)) = (keyword, name) {
                outline.definitions.extend(read_definition(name, [(number, line)].into_iter().chain(&mut lines)));
            }
        }
        let labels = text.lines().filter_map(|line| Some(line.split_once("-LABEL:")?.1));
        outline.labelled = labels.filter_map(|label| outline.named_by(label)).map(String::from).collect();
        outline
    }

    /// The functions that the text defines or has a label for, each once.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.defined.union(&self.labelled).map(String::as_str)
    }

    /// For each block, whether it is about one of `functions`.
    pub(super) fn chosen(&self, blocks: &[Block], functions: &[String]) -> Vec<bool> {
        // A label may give only the start of a name, as `@_Z3foo{{.*}}` does.
        let is_wanted = |name: &str| {
            let is_partial = |wanted: &String| {
                wanted.starts_with(name) && self.defined.contains(wanted) && !self.defined.contains(name)
            };
            functions.iter().any(|wanted| wanted == name || is_partial(wanted))
        };
        let is_chosen = |(block, owners): (&Block, [Option<&str>; 2])| {
            let around =
                block.checks.iter().flat_map(|check| [self.around(check.line), header_of(&check.pattern)]).flatten();
            owners.into_iter().flatten().chain(around).any(is_wanted)
        };
        blocks.iter().zip(self.owners(blocks)).map(is_chosen).collect()
    }

    /// For each block, the function that its label names and the one that the label stands in.
    pub(super) fn owners<'a>(&'a self, blocks: &'a [Block]) -> Vec<[Option<&'a str>; 2]> {
        let mut current = [None; 2];
        let owners = |block: &'a Block| {
            let own = block.label.as_ref().map(|label| [self.named_by(&label.pattern), self.around(label.line)]);
            current = own.filter(|own| *own != [None; 2]).unwrap_or(current);
            current
        };
        blocks.iter().map(owners).collect()
    }

    fn around(&self, line: usize) -> Option<&str> {
        let definition = self.definitions.get(self.definitions.partition_point(|it| it.last < line))?;
        (definition.first <= line).then_some(&definition.name)
    }

    /// The function that the pattern of a label names: `@f(`, `name: f`, `_f:` or `'f'`.
    pub(super) fn named_by<'a>(&self, label: &'a str) -> Option<&'a str> {
        let outside_regexes = label.split("{{").map(|part| part.rsplit("}}").next().unwrap_or(part));
        let words = outside_regexes.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && !"_.$-".contains(c)));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        if words.iter().any(|word| matches!(*word, "call" | "invoke")) && !label.contains("@call") {
            return None;
        }
        let spellings = |word: &&'a str| [Some(*word), word.strip_prefix('_')].into_iter().flatten();
        let defined = || words.iter().flat_map(spellings).find(|word| self.defined.contains(*word));
        // Where no definitions are known to compare with, as in a test of C or of assembly, a label of one word is
        // taken for a function.
        let lone = || match words[..] {
            [word] if self.defined.is_empty() && !word.starts_with('.') => Some(word),
            _ => None,
        };
        global_in(label).or_else(defined).or_else(lone)
    }
}

/// The function whose first line `text` is, or matches.
fn header_of(text: &str) -> Option<&str> {
    let keyword = text.trim_start().split([' ', '{']).next()?;
    (matches!(keyword, "define" | "func") || keyword.ends_with(".func")).then(|| global_in(text))?
}

/// Takes lines up to the brace that closes the body.
fn read_definition<'t>(name: &str, lines: impl Iterator<Item = (usize, &'t str)>) -> Option<Definition> {
    let (mut first, mut opening, mut depth) = (None, None, 0_isize);
    for (number, line) in lines {
        let first = *first.get_or_insert(number);
        let code = code_of(line);
        depth += code.matches('{').count().cast_signed() - code.matches('}').count().cast_signed();
        if depth == 1 && code.ends_with('{') {
            opening.get_or_insert(number);
        } else if depth <= 0 && code.ends_with('}') {
            return Some(Definition {
                name: name.to_owned(),
                first,
                last: number,
                opening: opening.filter(|_| code == "}"),
            });
        }
    }
    None
}

/// A line of IR without its comment, its strings and the blanks around it.
fn code_of(line: &str) -> String {
    let unquoted: String = line.split('"').step_by(2).collect();
    unquoted.split(';').next().unwrap_or_default().trim().to_owned()
}
