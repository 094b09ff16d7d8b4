//! Takes out of a line of assembly what changes for reasons that a test does not care about.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::Options;
use crate::output::Function;

#[derive(Clone, Copy, PartialEq)]
pub enum Scrub {
    /// Only runs of blanks, which all targets have in common.
    Blanks,
    /// Also the comments that say which loop a block is in.
    LoopComments,
    /// Also stack offsets, constant pool labels, and the operands of shuffles that a comment explains.
    X86,
}

pub fn line(line: &str, scrub: Scrub, options: &Options) -> String {
    // The first blank is indentation, and a tab there is two wide.
    let (indent, rest) = match line.as_bytes().first() {
        Some(b'\t') => ("  ", &line[1..]),
        Some(b' ') => (" ", &line[1..]),
        _ => ("", line),
    };
    let mut text = String::from(indent);
    if rest.starts_with([' ', '\t']) {
        text.push(' ');
    }
    text.extend(rest.split([' ', '\t']).filter(|word| !word.is_empty()).flat_map(|word| [word, " "]));
    text.truncate(text.trim_end().len());
    match scrub {
        Scrub::Blanks => text,
        Scrub::LoopComments => without_loop_comment(text),
        Scrub::X86 => x86(text, options),
    }
}

/// An x86 function that returns with either `retl` or `retq`, for a prefix that 32-bit and 64-bit runs share.
pub fn looser<'a>(function: &Function<'a>, scrub: Scrub) -> Option<Function<'a>> {
    const EITHER: &str = "ret{{[l|q]}}";
    (scrub == Scrub::X86).then(|| Function {
        name: function.name.clone(),
        signature: function.signature.clone(),
        body: function.body.replace("retl", "retq").replace("retq", EITHER),
        ..Function::default()
    })
}

/// A comment sign that is left alone on its line stays, since the line must be matched.
fn without_loop_comment(mut text: String) -> String {
    if let Some(at) = ["# =>This Inner Loop Header:", "# in Loop:"].iter().find_map(|comment| text.find(comment)) {
        text.truncate(at + 1);
    }
    match text.strip_suffix('#').map(str::trim_end) {
        Some(code) if !code.is_empty() => code.into(),
        _ => text,
    }
}

fn x86(mut text: String, options: &Options) -> String {
    static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
            r"^( *[[:word:]]+) [^#]+#+ ((?:mem|[xyz]mm[0-9]+)(?: \{%k[0-9]+\}(?: \{z\})?)? = (.*))",
            r"-?[0-9]+\(%([er])[sb]p\)(.*(?:Spill|Reload))$",
            r"[0-9]+(\(%[er]sp\))",
            r"[.[:word:]]+\(%rip\)",
            r"\.?LCPI[0-9]+_[0-9]+",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid regex"))
    });
    let [shuffle, spill, stack, relative, constant] = &*PATTERNS;
    let is_hidden = |found: regex::Captures| options.x86_scrub_mem_shuffle || !found[3].contains("mem");
    let replacements = [
        (text.contains(" = ") && shuffle.captures(&text).is_some_and(is_hidden), shuffle, "$1 {{.*#+}} $2"),
        (true, spill, "{{[-0-9]+}}(%${1}{{[sb]}}p)$2"),
        (options.x86_scrub_sp, stack, "{{[0-9]+}}$1"),
        (options.x86_scrub_rip, relative, "{{.*}}(%rip)"),
        (true, constant, r"{{\.?LCPI[0-9]+_[0-9]+}}"),
    ];
    for (_, pattern, replacement) in replacements.into_iter().filter(|(applies, ..)| *applies) {
        if let Cow::Owned(replaced) = pattern.replace_all(&text, replacement) {
            text = replaced;
        }
    }
    text
}
