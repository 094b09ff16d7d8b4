//! Replaces the values in lines of output by FileCheck variables.
//!
//! `scan` finds the values in each line, and each value gets a variable that is named after it. Two live values that
//! would share a name are told apart by a number. If the function had checks before, `stable` carries their names over.
//! Last, the first mention of a variable is written as its definition, and the others as uses.

mod matching;
mod scan;
mod stable;
pub mod tbaa;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use scan::Value;
pub use scan::{Class, Key, Scanner};
use stable::{FreshNames, Shape, Style};

use crate::Options;
use crate::syntax::is_number;

/// The variables for global values that the checks under some prefix have defined.
pub type Globals<'a> = FxHashMap<Key<'a>, Rc<str>>;

/// What naming needs to know of the whole file.
pub struct Naming<'a> {
    options: &'a Options,
    /// Addresses differ from run to run, so they are numbered in the order met.
    addresses: FxHashMap<&'a str, usize>,
    /// The names of tag variables that old checks have; a new tag must not get one of them by default.
    tag_names: FxHashSet<&'a str>,
}

impl<'a> Naming<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, addresses: FxHashMap::default(), tag_names: FxHashSet::default() }
    }

    fn default_name(&mut self, value: &Value<'a>) -> String {
        let (name, stem) = (value.key.name.trim_start_matches('!'), value.stem);
        let clashes =
            || name.split_at_checked(stem.len()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(stem) && is_number(b));
        match value.key.class {
            Class::Address => {
                let next = self.addresses.len() + 1;
                format!("{stem}{}", self.addresses.entry(name).or_insert(next))
            }
            Class::DottedLocal => variable_name("dot", &name[1..]),
            _ if is_number(name) => variable_name(stem, name),
            _ if clashes() => variable_name(&self.options.prefix_filecheck_ir_name, name),
            _ => variable_name("", name),
        }
    }
}

/// Joins two parts in upper case, with `_` for what FileCheck does not allow in a name.
fn variable_name(front: &str, back: &str) -> String {
    let mut name = String::with_capacity(front.len() + back.len());
    for byte in front.bytes().chain(back.bytes()) {
        if name.is_empty() && byte.is_ascii_digit() {
            name.push('_');
        }
        let is_allowed = byte.is_ascii_alphanumeric() || (byte == b'$' && name.is_empty() && back.len() > 1);
        name.push(if is_allowed { byte.to_ascii_uppercase() as char } else { '_' });
    }
    name
}

struct Variable<'a> {
    key: Key<'a>,
    name: Rc<str>,
    /// Text that stands before and after every mention, and so goes inside the variable.
    before: &'a str,
    after: &'a str,
    /// The regular expression that defines it.
    pattern: &'static str,
    /// `.*` might capture more than the name, which matters once the variable is used.
    may_overshoot: bool,
    is_defined: bool,
}

/// A line with the index of the variable for each of its values.
struct Scanned<'a> {
    text: &'a str,
    mentions: smallvec::SmallVec<[(Value<'a>, usize); 3]>,
}

/// The variables of one function, or of one global definition, under one prefix.
pub struct Scope<'a, 's> {
    naming: &'s mut Naming<'a>,
    scanner: Scanner,
    /// One table for each prefix that the RUN line has, up to and including the current one.
    known: &'s [&'s Globals<'a>],
    /// The globals that this scope's checks are the first to define.
    defined: &'s mut Globals<'a>,
    access_types: Option<&'s FxHashMap<&'a str, String>>,
    variables: Vec<Variable<'a>>,
    indices: FxHashMap<Key<'a>, usize>,
}

impl<'a, 's> Scope<'a, 's> {
    pub fn new(
        naming: &'s mut Naming<'a>,
        scanner: Scanner,
        known: &'s [&'s Globals<'a>],
        defined: &'s mut Globals<'a>,
        access_types: Option<&'s FxHashMap<&'a str, String>>,
    ) -> Self {
        Self { naming, scanner, known, defined, access_types, variables: Vec::new(), indices: FxHashMap::default() }
    }

    /// The pattern for a line on its own.
    pub fn pattern(&mut self, line: &'a str) -> String {
        let scanned = self.scan(line, &mut None);
        self.render(&[scanned]).concat()
    }

    /// The patterns for a signature and each line of a body. The body's variables keep the names that they have in
    /// the `old` patterns.
    pub fn function(&mut self, signature: &'a str, body: &[&'a str], old: &[&'a str]) -> (String, Vec<String>) {
        let mut old_tags = self.access_types.map(|_| tbaa::OldTags::new(old));
        let mut lines = vec![self.scan(signature, &mut None)];
        let in_signature = self.variables.len();
        lines.extend(body.iter().map(|line| self.scan(line, &mut old_tags)));
        self.separate_namesakes(&lines);
        let (signature, body) = lines.split_at(1);
        let signature = self.render(signature).concat();
        self.variables[..in_signature].iter_mut().for_each(|variable| variable.is_defined = true);
        (signature, if old.is_empty() { self.render(body) } else { self.render_like(body, old) })
    }

    fn render_like(&mut self, lines: &[Scanned], old: &[&str]) -> Vec<String> {
        let defaults: Vec<Rc<str>> = self.variables.iter().map(|variable| variable.name.clone()).collect();
        self.unchanged(lines, old).unwrap_or_else(|| {
            self.keep_old_names(lines, old, &defaults);
            self.render(lines)
        })
    }

    /// The patterns with the names of the `old` ones, if that makes them the same. Pairing lines as the script does
    /// would sometimes rename variables even then, and so change a file that has just been updated.
    fn unchanged(&mut self, lines: &[Scanned], old: &[&str]) -> Option<Vec<String>> {
        let checked = || lines.iter().filter(|line| !line.text.is_empty());
        if checked().count() != old.len() {
            return None;
        }
        for (line, pattern) in checked().zip(old) {
            for (&(_, index), name) in line.mentions.iter().zip(stable::variable_names(pattern)) {
                if self.can_rename(index) && *self.variables[index].name != *name {
                    self.variables[index].name = name.into();
                }
            }
        }
        let patterns = self.render(lines);
        let is_same = patterns.iter().filter(|new| !new.is_empty()).map(|new| new.trim_ascii()).eq(old.iter().copied());
        (is_same && self.clashes(lines).is_empty()).then_some(patterns)
    }

    fn scan(&mut self, line: &'a str, old_tags: &mut Option<tbaa::OldTags<'a>>) -> Scanned<'a> {
        let text = self.scanner.checked_part(line);
        let mut mentions = smallvec::SmallVec::new();
        for value in self.scanner.values(text) {
            let index = *self.indices.entry(value.key).or_insert(self.variables.len());
            if let Some(variable) = self.variables.get_mut(index) {
                variable.mention_again(&value);
            } else {
                let mut variable = self.introduce(&value, || old_tags.as_mut()?.take(text));
                variable.may_overshoot = value.key.class.is_local() && may_overshoot(line, text, &value);
                self.variables.push(variable);
            }
            mentions.push((value, index));
        }
        Scanned { text, mentions }
    }

    fn introduce(&mut self, value: &Value<'a>, old_tag: impl FnOnce() -> Option<&'a str>) -> Variable<'a> {
        let key = value.key;
        if key.class.is_local() {
            let name = self.naming.default_name(value).into();
            return Variable { before: value.before, after: value.after, ..Variable::new(key, name, false) };
        }
        let known = self.defined.get(&key).or_else(|| self.known.iter().rev().find_map(|table| table.get(&key)));
        let (name, is_defined) = match known {
            Some(name) => (name.clone(), true),
            None => {
                let name: Rc<str> = match self.access_types.filter(|_| value.stem == "TBAA") {
                    Some(types) => self.tag_name(value, types.get(key.name), old_tag()).into(),
                    None => self.naming.default_name(value).into(),
                };
                self.defined.insert(key, name.clone());
                (name, false)
            }
        };
        Variable::new(key, name, is_defined)
    }

    fn tag_name(&mut self, tag: &Value<'a>, access_type: Option<&String>, old_name: Option<&'a str>) -> String {
        let plain = self.naming.default_name(tag);
        let by_type = access_type.map_or(plain.clone(), |name| variable_name(name, &format!("_{plain}")));
        // A name without a type is from before version 6, and is not kept.
        let old_name = old_name.filter(|name| name.contains("_TBAA"));
        let wanted = old_name.unwrap_or(&by_type);
        // Only a kept name can be wanted twice, so the search is rare.
        let is_contested = old_name.is_some_and(|name| name != by_type) || self.naming.tag_names.contains(wanted);
        self.naming.tag_names.extend(old_name.filter(|name| *name != by_type));
        let in_use = || self.known.iter().flat_map(|table| table.values()).chain(self.defined.values()).map(|n| &**n);
        if is_contested && in_use().any(|name| name == wanted) {
            return FreshNames::new(in_use()).like(wanted);
        }
        wanted.into()
    }

    /// The variables that would be redefined for another value, such as `%a.b` for `%a_b`, before a use of the first.
    fn clashes(&self, lines: &[Scanned]) -> Vec<usize> {
        let mut holders: FxHashMap<&str, usize> = FxHashMap::default();
        holders.reserve(self.variables.len());
        if self.variables.iter().all(|variable| holders.insert(&variable.name, 0).is_none()) {
            return Vec::new();
        }
        let mut is_defined: Vec<bool> = self.variables.iter().map(|variable| variable.is_defined).collect();
        holders.clear();
        holders.extend((0..is_defined.len()).filter(|&i| is_defined[i]).map(|i| (&*self.variables[i].name, i)));
        let mut clashes = Vec::new();
        for &(_, index) in lines.iter().flat_map(|line| &line.mentions) {
            let holder = holders.entry(&self.variables[index].name).or_insert(index);
            if !std::mem::replace(&mut is_defined[index], true) {
                *holder = index;
            } else if *holder != index {
                clashes.extend([*holder, index].into_iter().find(|&index| self.can_rename(index)));
            }
        }
        clashes.sort_unstable();
        clashes.dedup();
        clashes
    }

    fn can_rename(&self, index: usize) -> bool {
        self.variables[index].key.class.is_local() && !self.variables[index].is_defined
    }

    /// Renames variables that share a name while both are in use. If one is no longer used when the other is defined,
    /// both keep it: the script writes them so, and its checks pass.
    fn separate_namesakes(&mut self, lines: &[Scanned]) {
        let mut clashes = self.clashes(lines);
        if clashes.is_empty() {
            return;
        }
        let names: FxHashSet<Rc<str>> = clashes.iter().map(|&index| self.variables[index].name.clone()).collect();
        let mut fresh = FreshNames::new(self.variables.iter().map(|variable| &*variable.name));
        // Of each contested name, one holder stays: the one that cannot be renamed, or else the first.
        clashes = (0..self.variables.len()).filter(|&index| names.contains(&self.variables[index].name)).collect();
        clashes.sort_by_key(|&index| self.can_rename(index));
        let mut kept = FxHashSet::default();
        for index in clashes {
            if !kept.insert(self.variables[index].name.clone()) && self.can_rename(index) {
                self.variables[index].name = fresh.like(&self.variables[index].name).into();
            }
        }
    }

    fn keep_old_names(&mut self, lines: &[Scanned], old: &[&str], defaults: &[Rc<str>]) {
        let old: Vec<Shape> = old.iter().map(|pattern| Shape::of_pattern(pattern)).collect();
        let fixed: Vec<&str> = (0..defaults.len()).filter(|&i| !self.can_rename(i)).map(|i| &*defaults[i]).collect();
        let follows_llvm19 = self.naming.options.version <= 5;
        let new: Vec<Shape> = lines.iter().map(|line| self.shape(line, defaults, follows_llvm19)).collect();
        for style in [Style::Llvm19, Style::Sound].into_iter().skip(usize::from(!follows_llvm19)) {
            let changes = stable::renamings(&old, &new, &fixed, style);
            for (variable, default) in self.variables.iter_mut().zip(defaults) {
                variable.name = changes.get(&**default).map_or_else(|| default.clone(), |name| name.as_str().into());
            }
            if changes.is_empty() || self.clashes(lines).is_empty() {
                return;
            }
        }
    }

    /// LLVM 19's script leaves out text such as `label %` here but not in old checks, so it never pairs such lines.
    fn shape<'n>(&self, line: &Scanned, names: &'n [Rc<str>], follows_llvm19: bool) -> Shape<'n> {
        let mut shape = Shape::new();
        let mut done = line.text.len() - line.text.trim_ascii_start().len();
        for (value, index) in &line.mentions {
            let span = if follows_llvm19 { value.start..value.end } else { self.variables[*index].span(value) };
            shape.push_text(line.text.get(done..span.start).unwrap_or(""));
            shape.push_variable(&names[*index]);
            done = span.end;
        }
        shape.push_text(&line.text[done..]);
        shape
    }

    fn render(&self, lines: &[Scanned]) -> Vec<String> {
        let mut is_defined: Vec<bool> = self.variables.iter().map(|variable| variable.is_defined).collect();
        let render_line = |line: &Scanned| {
            let mut pattern = String::with_capacity(line.text.len() + 12 * line.mentions.len());
            let mut done = 0;
            for (value, index) in &line.mentions {
                let variable = &self.variables[*index];
                let span = variable.span(value);
                pattern.extend([&line.text[done..span.start], "[[", &variable.name]);
                if !std::mem::replace(&mut is_defined[*index], true) {
                    pattern.extend([":", variable.before, variable.pattern, variable.after]);
                }
                pattern.push_str("]]");
                done = span.end;
            }
            pattern + &line.text[done..]
        };
        lines.iter().map(render_line).collect()
    }
}

/// Whether the value is in a string that a `;` cuts short, and the text that ends its capture recurs past the cut.
fn may_overshoot(line: &str, checked: &str, value: &Value) -> bool {
    let (after, unchecked) = (&checked[value.end..], &line[checked.len()..]);
    unchecked.contains('"')
        && !after.contains('"')
        && checked.matches('"').count() % 2 == 1
        && unchecked.contains(after.split('%').next().unwrap_or(after))
}

impl<'a> Variable<'a> {
    fn new(key: Key<'a>, name: Rc<str>, is_defined: bool) -> Self {
        Self { key, name, before: "", after: "", pattern: key.class.pattern(), may_overshoot: false, is_defined }
    }

    fn mention_again(&mut self, value: &Value) {
        if self.before != value.before {
            self.before = "";
        }
        if self.after != value.after {
            self.after = "";
        }
        if self.may_overshoot {
            self.pattern = "[-a-zA-Z$._0-9]+";
        }
    }

    /// The part of the line that this variable stands for at a mention.
    fn span(&self, value: &Value) -> std::ops::Range<usize> {
        let outside = |own: &str, mentioned: &str| if own.is_empty() { mentioned.len() } else { 0 };
        value.start + outside(self.before, value.before)..value.end - outside(self.after, value.after)
    }
}
