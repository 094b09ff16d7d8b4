//! Finds the rules in the optimizer's source.

use std::fmt;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::parse::{self, Step};
use crate::shape::{Shape, words};
use crate::{examples, in_crate};

/// Where a rule starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// As its examples are named: it starts with `instcombine/` or `simplify/`.
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn new(path: &str, line: u32) -> Self {
        let (package, file) = path.rsplit_once("/src/").unwrap();
        let folder = if package.ends_with("instcombine") { "instcombine/" } else { "" };
        Self { file: format!("{folder}{file}"), line }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

pub struct Rule {
    pub place: Place,
    /// Its first line, which names it whatever moves around it.
    pub text: String,
    /// The Rust function that it is in.
    pub function: String,
    /// Each subject of its block, with the pattern for it.
    pub patterns: Vec<(String, Shape)>,
    /// The words of its guard.
    pub guard: Vec<String>,
    /// The words of the whole function.
    pub vocabulary: Vec<String>,
}

pub fn rules() -> Vec<Rule> {
    let mut rules = Vec::new();
    let folders = ["instcombine/src", "analysis/src"].map(in_crate);
    for path in folders.iter().flat_map(|folder| examples::files(folder, "rs")) {
        let text = std::fs::read_to_string(&path).unwrap();
        if text.contains("rules! {") {
            let mut file = File { path: path.to_str().unwrap(), lines: text.lines().collect(), rules: &mut rules };
            file.scan(text.parse().unwrap(), "", &[]);
        }
    }
    rules
}

struct File<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
    rules: &'a mut Vec<Rule>,
}

impl File<'_> {
    fn scan(&mut self, tokens: TokenStream, function: &str, vocabulary: &[String]) {
        let trees: Vec<TokenTree> = tokens.into_iter().collect();
        let mut declared = None;
        for (index, tree) in trees.iter().enumerate() {
            let is = |back: usize, word: &str| {
                index >= back && matches!(&trees[index - back], TokenTree::Ident(ident) if ident == word)
            };
            match tree {
                TokenTree::Ident(name) if is(1, "fn") => declared = Some(name.to_string()),
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => match declared.take() {
                    Some(name) => self.scan(group.stream(), &name, &words(&group.stream())),
                    None if is(2, "rules") => self.block(group.stream(), function, vocabulary),
                    None => self.scan(group.stream(), function, vocabulary),
                },
                TokenTree::Group(group) => self.scan(group.stream(), function, vocabulary),
                _ => {}
            }
        }
    }

    fn block(&mut self, tokens: TokenStream, function: &str, vocabulary: &[String]) {
        let set = parse::rule_set(tokens).unwrap_or_else(|error| panic!("{}: {}", self.path, error.message));
        for (start, step) in &set.steps {
            let (patterns, guard) = match step {
                Step::Rule { patterns, guard, .. } => (patterns.iter().map(Shape::of).collect(), guard.as_ref()),
                Step::Try(fold) => (vec![Shape::Free; set.subjects.len()], Some(fold)),
            };
            let line = start.start().line;
            self.rules.push(Rule {
                place: Place::new(self.path, line as u32),
                text: self.lines[line - 1].trim().to_owned(),
                function: function.to_owned(),
                patterns: set.subjects.iter().map(ToString::to_string).zip(patterns).collect(),
                guard: guard.map(words).unwrap_or_default(),
                vocabulary: vocabulary.to_vec(),
            });
        }
    }
}
