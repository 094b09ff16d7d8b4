//! Giving `opt` a copy of the test in which the other functions are empty.
//!
//! Their bodies become `unreachable`, so every name and label stays valid and every line keeps its number. What the
//! chosen functions refer to is kept whole, since the validator may run it. A RUN line gets the copy only if that cannot
//! change its verdict: it pipes function passes into FileCheck, and the chosen checks depend on no other function.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;
use rir_checker::{Block, CommandLine};
use rir_shell::syntax::{self, RedirectOperator, Word};
use rir_tool::MemoryHost;
use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Outline, global_in, globals_in};
use crate::prepared::Prepared;
use crate::role::Role;
use crate::script::Command;
use crate::validate::sees_one_function_at_a_time;

/// Attribute groups and metadata are numbered across the whole module.
static MODULE_WIDE_NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[!#][0-9]").expect("a valid regex"));

/// Makes each of `commands` read the copy with emptied functions, where that is safe. `narrows` says whether a
/// FileCheck counts only the chosen blocks.
pub fn slice(
    prepared: &Prepared<'_>,
    commands: &mut [Command],
    functions: &[String],
    narrows: &dyn Fn(&str) -> bool,
) -> io::Result<()> {
    let Ok(text) = str::from_utf8(&prepared.source) else { return Ok(()) };
    // These refer to the blocks and values inside other functions, which emptying would remove.
    if ["blockaddress", "uselistorder"].iter().any(|word| text.contains(word)) {
        return Ok(());
    }
    let outline = Outline::of(text);
    for command in commands {
        let Some(line) = OptIntoFileCheck::read(&command.text, &prepared.paths.source, narrows) else { continue };
        let blocks = Block::all(&prepared.source, &line.check.options);
        let Some(needed) = needed(&outline, &blocks, functions, line.checks_messages) else { continue };
        let copy = format!("{}.line{}.ll", prepared.paths.scratch_stem, command.line.unwrap_or(0));
        fs::create_dir_all(prepared.paths.scratch_folder())?;
        fs::write(&copy, emptied(text, &outline, needed))?;
        command.text.replace_range(line.input.span, &rir_shell::quote(&copy));
    }
    Ok(())
}

/// A RUN line of the form `opt %s | opt | FileCheck %s`, with any number of `opt`s that see one function at a time.
struct OptIntoFileCheck {
    /// The word that names the test as the first `opt`'s input.
    input: Word,
    check: CommandLine,
    /// Whether FileCheck also reads what `opt` says about the functions.
    checks_messages: bool,
}

impl OptIntoFileCheck {
    fn read(text: &str, source: &str, narrows: &dyn Fn(&str) -> bool) -> Option<Self> {
        let list = rir_shell::parse(text).ok().filter(|list| list.rest.is_empty())?;
        let (last, opts) = list.first.commands.split_last()?;
        let args = |command: &syntax::Command| Vec::from_iter(command.words.iter().map(|it| OsString::from(&it.text)));
        let role = |command: &syntax::Command| Role::of(command.words[0].text.as_ref());
        let is_filter = |opt: &syntax::Command| {
            let writes_file =
                opt.redirects.iter().any(|it| it.operator != RedirectOperator::Read && it.target.text != "1");
            role(opt) == Role::Opt && !writes_file && sees_one_function_at_a_time(&args(opt))
        };
        let is_check = role(last) == Role::FileCheck && narrows(&last.words[0].text) && last.redirects.is_empty();
        let check = CommandLine::parse(&args(last), &MemoryHost::default()).ok()?;
        let reads_pipe = check.check_file.as_deref() == Some(Path::new(source)) && check.input_file.is_none();
        let first = opts.first().filter(|_| is_check && reads_pipe && opts.iter().all(is_filter))?;
        let mut words = first.words.iter().chain(first.redirects.iter().map(|redirect| &redirect.target));
        let input = words.find(|word| word.text == source)?.clone();
        let checks_messages =
            opts.iter().flat_map(|opt| &opt.redirects).any(|it| it.operator != RedirectOperator::Read);
        Some(Self { input, check, checks_messages })
    }
}

/// The functions that the chosen blocks need to see, or `None` if they may need any.
fn needed<'a>(
    outline: &'a Outline,
    blocks: &'a [Block],
    functions: &'a [String],
    checks_messages: bool,
) -> Option<Vec<&'a str>> {
    let mut needed: Vec<&str> = functions.iter().map(String::as_str).collect();
    let chosen = outline.chosen(blocks, functions);
    let named = |block: &'a Block| outline.named_by(&block.label.as_ref()?.pattern);
    for (index, block) in blocks.iter().enumerate().filter(|(index, _)| chosen[*index]) {
        // Checks that stand anywhere but in or just before their function may be about something else.
        let name = named(block)?;
        let at = outline.definitions.iter().position(|definition| definition.name == name)?;
        let own_lines = at.checked_sub(1).map_or(0, |at| outline.definitions[at].last)..outline.definitions[at].last;
        let is_own = |check: &rir_checker::Check| {
            own_lines.contains(&check.line) && !MODULE_WIDE_NUMBER.is_match(&check.pattern)
        };
        if block.inherits_variables || !block.label.iter().chain(&block.checks).all(is_own) {
            return None;
        }
        needed.push(name);
        // The label that ends the block must be found too. An empty function still has its first line.
        if let Some(next) = blocks.get(index + 1) {
            needed.extend(Some(named(next)?).filter(|_| checks_messages));
        }
    }
    Some(needed)
}

/// `text` with no bodies but those of `roots` and of what they refer to, directly or through other globals.
fn emptied<'a>(text: &'a str, outline: &'a Outline, mut roots: Vec<&'a str>) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let mut texts: FxHashMap<&str, &[&str]> = FxHashMap::default();
    for line in lines.iter().filter(|line| line.trim_start().starts_with('@')) {
        texts.extend(global_in(line).map(|name| (name, std::slice::from_ref(line))));
    }
    texts.extend(outline.definitions.iter().map(|it| (&*it.name, &lines[it.first - 1..it.last])));
    let mut kept = FxHashSet::default();
    while let Some(name) = roots.pop() {
        if let Some(own) = texts.get(name).filter(|_| kept.insert(name)) {
            roots.extend(
                own.iter().filter(|line| !line.trim_start().starts_with(';')).flat_map(|line| globals_in(line)),
            );
        }
    }
    for definition in outline.definitions.iter().filter(|definition| !kept.contains(&*definition.name)) {
        let body = definition.opening.and_then(|opening| lines[opening..definition.last - 1].split_first_mut());
        if let Some((first, rest)) = body {
            *first = "  unreachable";
            rest.fill("");
        }
    }
    lines.join("\n") + "\n"
}
