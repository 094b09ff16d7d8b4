//! Writes the checks for global variables, attribute groups and metadata.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checks;
use super::names::{Class, Globals, Scanner, Scope};
use crate::options::Novelty;
use crate::output::{Definition, Section};
use crate::syntax::{is_global_name_byte, is_number, split_digits, split_while, without_comment};
use crate::writer::Writer;
use crate::{CheckGlobals, Warning};

pub const BEFORE_FUNCTIONS: [Section; 2] = [Section::NumberedGlobals, Section::NamedGlobals];
pub const AFTER_FUNCTIONS: [Section; 2] = [Section::Attributes, Section::Metadata];

/// Patterns, each with the place of its line in the output.
type Group = Vec<(usize, String)>;

impl<'a> Checks<'a> {
    pub fn write_globals(&mut self, writer: &mut Writer<'a>, sections: [Section; 2]) {
        if writer.here.check_globals() == CheckGlobals::None {
            return;
        }
        let merged = writer.merged;
        // By prefix. Numbered and named globals are mixed in the output, so a group waits for both.
        let mut waiting: Vec<Option<Group>> = vec![None; merged.prefixes.len()];
        for section in sections {
            let mut written = Vec::new();
            for run in &merged.runs {
                for (at, &prefix) in run.prefixes.iter().enumerate() {
                    if written.contains(&prefix) {
                        break;
                    }
                    let patterns = self.section_patterns(writer, section, &run.prefixes[..=at]);
                    if patterns.is_empty() {
                        continue;
                    }
                    let group = waiting[prefix].get_or_insert_default();
                    if section != Section::NamedGlobals {
                        write_group(writer, prefix, group);
                    }
                    group.extend(patterns);
                    written.push(prefix);
                    break;
                }
            }
        }
        for run in &merged.runs {
            if let Some(&prefix) = run.prefixes.iter().find(|&&prefix| waiting[prefix].is_some()) {
                write_group(writer, prefix, waiting[prefix].get_or_insert_default());
            }
        }
        if waiting.iter().any(Option::is_some) {
            writer.comment(&["."]);
        }
    }

    /// The patterns under the last of `prefixes`; variables defined under the others are in scope too.
    fn section_patterns(&mut self, writer: &mut Writer<'a>, section: Section, prefixes: &[usize]) -> Group {
        let options = &*writer.here;
        let Some(&index) = prefixes.last() else { return Group::new() };
        let prefix = &writer.merged.prefixes[index];
        let definitions = prefix.sections[section as usize].unwrap_or_default();
        let known: Vec<&Globals> = prefixes.iter().map(|&prefix| &self.globals[prefix]).collect();
        let wanted = (options.check_globals() == CheckGlobals::Smart).then(|| reachable(section, definitions, &known));
        let mut defined = Globals::default();
        let mut patterns = Group::new();
        for definition in definitions {
            if wanted.as_ref().is_none_or(|names| names.contains(definition.name))
                && writer.patterns.checks_global(&definition.text)
            {
                let line = without_comment(&definition.text);
                let pattern = match options.preserve_names {
                    true => line.into(),
                    false => {
                        Scope::new(&mut self.naming, Scanner::for_definitions(options), &known, &mut defined, None)
                            .pattern(line)
                    }
                };
                let pattern = without_version(pattern);
                let pattern =
                    if options.has(Novelty::AnyFolder) { in_any_folder(pattern) } else { without_directory(pattern) };
                patterns.push((definition.offset, pattern));
            }
        }
        self.globals[index].extend(defined);
        if prefix.overruled[section as usize] && !patterns.is_empty() {
            writer.warn(Warning::GlobalsConflict { prefix: prefix.name.into(), lines: prefix.lines.clone() });
        }
        patterns
    }
}

fn write_group(writer: &mut Writer<'_>, prefix: usize, group: &mut Group) {
    if !group.is_empty() {
        writer.comment(&["."]);
    }
    group.sort_unstable();
    for (_, pattern) in group.drain(..) {
        writer.check(prefix, &[": ", &pattern]);
    }
}

/// The names in a section that the checks so far lead to. Any word that reads like a name counts as a reference.
fn reachable<'a>(section: Section, definitions: &'a [Definition], known: &[&Globals<'a>]) -> FxHashSet<&'a str> {
    let is_root = |class| match section {
        Section::Attributes => false,
        Section::Metadata => class == Class::Metadata,
        _ => matches!(class, Class::NumberedGlobal | Class::NamedGlobal),
    };
    let roots = known.iter().flat_map(|table| table.keys()).filter(|key| is_root(key.class));
    let mut pending: Vec<&str> = roots.map(|key| key.name).collect();
    let mut reached = FxHashSet::default();
    if pending.is_empty() {
        return reached;
    }
    let texts: FxHashMap<&str, &str> = definitions.iter().map(|line| (line.name, &*line.text)).collect();
    while let Some(name) = pending.pop() {
        let Some(text) = texts.get(name).filter(|_| reached.insert(name)) else { continue };
        match section {
            Section::Metadata => {
                let node = |(at, _)| &text[at..=at + split_digits(&text[at + 1..]).0.len()];
                pending.extend(text.match_indices('!').map(node));
            }
            Section::NumberedGlobals => {
                pending.extend(text.split(|c: char| !c.is_ascii_digit()).filter(|w| is_number(w)))
            }
            _ => pending.extend(text.split(|c: char| !c.is_ascii() || !is_global_name_byte(c as u8))),
        }
    }
    reached
}

/// `"Vendor clang version 19.1.0 (url)"` becomes `"{{.*}}clang version {{.*}}"`.
fn without_version(pattern: String) -> String {
    const VERSION: &str = " version ";
    let Some(start) = pattern.find('"').map(|quote| quote + 1) else { return pattern };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let replaced = pattern[start..].rmatch_indices(VERSION).find_map(|(at, _)| {
        let (front, number) = (&pattern[..start + at], &pattern[start + at + VERSION.len()..]);
        let vendor = front.trim_end_matches(is_word);
        let product = &front[vendor.len()..];
        let kept = if vendor.ends_with(' ') { &pattern[..start] } else { vendor };
        if product.is_empty() || !kept.ends_with('"') || !number.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        let rest = split_while(number, |byte| byte.is_ascii() && !matches!(byte, b'"' | b' ')).1;
        let rest = rest.strip_prefix(" (").and_then(|note| note.split_once(')')).map_or(rest, |(_, rest)| rest);
        Some([kept, "{{.*}}", product, VERSION, "{{.*}}", rest].concat())
    });
    replaced.unwrap_or(pattern)
}

/// Replaces a `!DIFile`'s directory, and the folders in its file name, by `{{.*}}`.
fn in_any_folder(pattern: String) -> String {
    const START: &str = "!DIFile(filename: \"";
    let replaced = pattern.split_once(START).and_then(|(front, fields)| {
        let (path, directory) = fields.split_once("\", directory: \"")?;
        let name = path.rsplit('/').next().filter(|name| !name.is_empty())?;
        Some([front, START, "{{.*}}", name, "\", directory: {{.*}}", directory.split_once('"')?.1].concat())
    });
    replaced.unwrap_or(pattern)
}

/// The older spelling: replaces a `!DIFile`'s directory, and any strings after it, by `{{.*}}`.
fn without_directory(pattern: String) -> String {
    const DIRECTORY: &str = "\", directory: ";
    let replaced = pattern.split_once("!DIFile(filename: \"").and_then(|(_, fields)| {
        let (_, directory) = fields.rsplit_once(DIRECTORY).filter(|(file, _)| !file.is_empty())?;
        let (_, rest) = directory.strip_prefix('"')?.rsplit_once('"').filter(|(inside, _)| !inside.is_empty())?;
        Some([&pattern[..pattern.len() - directory.len()], "{{.*}}", rest].concat())
    });
    replaced.unwrap_or(pattern)
}
