//! For each target, which lines of a function's assembly are checked.

use super::scrub::Scrub;
use crate::reading::Reading;

/// Where the checked lines start, after the function's label.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// At once, but for lines that start with these texts, in this order.
    After(&'static [&'static str]),
    /// After the first run of lines that start with any of these texts.
    Prologue(&'static [&'static str]),
    /// At the comment that names the first basic block.
    FirstBlock,
    /// At the first line that has a `#` comment.
    FirstComment,
    /// At the `{` after a list of parameters.
    Brace,
}

pub struct Target {
    /// What its triples and `-march` names start with. A `*` stands for any text.
    triples: &'static [&'static str],
    pub start: Start,
    /// What the first line after the function starts with, unless "End function" comes first.
    ends: &'static [&'static str],
    /// Lines at the end of the function that start with one of these are left out.
    pub epilogue: &'static [&'static str],
    pub scrub: Scrub,
}

/// For a target that is not in the table, too.
const PLAIN: Target = Target {
    triples: &[],
    start: Start::After(&[]),
    ends: &[".Lfunc_end", "$func_end"],
    epilogue: &[],
    scrub: Scrub::Blanks,
};
const AFTER_CFI: Start = Start::After(&[".cfi_startproc"]);

/// The first that matches counts.
const TARGETS: &[Target] = &[
    Target {
        triples: &["x86", "i386", "i486", "i586", "i686", "amd64"],
        start: Start::FirstBlock,
        ends: &[".cfi_endproc", ".globl", ".comm", ".section", ".subsection"],
        scrub: Scrub::X86,
        ..PLAIN
    },
    Target {
        triples: &["aarch64*-apple", "arm64*-apple", "arm64e-"],
        start: AFTER_CFI,
        ends: &[],
        epilogue: &[".cfi_endproc"],
        ..PLAIN
    },
    Target { triples: &["aarch64", "arm64", "bpf", "lanai", "s390x", "systemz"], start: AFTER_CFI, ..PLAIN },
    Target { triples: &["thumb*-macho"], start: AFTER_CFI, ends: &[".cfi_endproc"], ..PLAIN },
    Target { triples: &["thumbv7s-apple-darwin"], ends: &[".data_region"], ..PLAIN },
    Target { triples: &["arm*-apple", "thumb*-apple"], ends: &[], ..PLAIN },
    Target { triples: &["arm", "thumb"], start: Start::Prologue(&[".fnstart"]), ..PLAIN },
    Target { triples: &["amdgcn", "r600"], ends: &[".Lfunc_end", ".section"], ..PLAIN },
    Target { triples: &["riscv", "loongarch", "ve", "csky", "xcore", "xtensa"], start: Start::FirstBlock, ..PLAIN },
    Target {
        triples: &["mips"],
        start: Start::Prologue(&[".frame", ".mask", ".fmask", ".set"]),
        ends: &[".end\t", ".end "],
        epilogue: &[".set"],
        ..PLAIN
    },
    Target {
        triples: &["powerpc", "ppc"],
        start: Start::FirstComment,
        ends: &[".Lfunc_end", "L..func_end"],
        epilogue: &[".long", ".quad", ".byte", ".vbyte"],
        scrub: Scrub::LoopComments,
    },
    Target { triples: &["m68k"], start: Start::After(&[".L*$local:", ".type"]), ..PLAIN },
    Target { triples: &["wasm"], ends: &[".Lfunc_end", "end_function"], ..PLAIN },
    Target { triples: &["nvptx"], start: Start::Brace, ends: &[], ..PLAIN },
    Target { triples: &["avr", "hexagon", "msp430", "sparc"], ..PLAIN },
];

impl Target {
    /// Goes by `-mtriple`, the test's `target triple`, `-march` and `--default-march`, in that order.
    pub fn of(reading: Reading<'_>) -> &'static Self {
        let flag = |name| reading.run.pipeline.last()?.value_of(name);
        let in_test = || {
            let after = |line: &&'_ str| line.trim_start().starts_with("target triple");
            reading.test.lines.iter().copied().find(after)?.split('"').nth(1)
        };
        let triple = flag("mtriple").or_else(in_test).or_else(|| flag("march"));
        let triple = triple.or(reading.options.default_march.as_deref()).unwrap_or("x86");
        TARGETS.iter().find(|target| target.triples.iter().any(|start| starts_like(triple, start))).unwrap_or(&PLAIN)
    }

    /// Whether the function is over before these lines.
    pub fn ends_at(&self, lines: &[&str]) -> bool {
        let line = lines[0].trim_start();
        let next = lines.get(1).map_or("", |next| next.trim_start());
        // On AIX, the label after the code is named after the function, and the traceback table follows.
        let is_last_label = line.ends_with(':') && (next.starts_with(".size") || next.contains("# Traceback table"));
        is_last_label || line.ends_with("-- End function") || self.ends.iter().any(|end| line.starts_with(end))
    }
}

impl Start {
    /// How many of a function's lines come before those that are checked.
    pub fn offset_in(self, lines: &[&str]) -> usize {
        let starts = |at: usize, start: &str| lines.get(at).is_some_and(|line| starts_like(line.trim_start(), start));
        let first = |wanted: fn(&str) -> bool| lines.iter().position(|line| wanted(line));
        let first_block = || first(|line| line.contains(" %bb."));
        match self {
            Self::After(skipped) => skipped.iter().fold(0, |at, start| at + usize::from(starts(at, start))),
            Self::Prologue(directives) => {
                let is_directive = |at: &usize| directives.iter().any(|start| starts(*at, start));
                let start = (0..first_block().unwrap_or(lines.len())).find(is_directive);
                start.map_or(0, |start| start + (start..lines.len()).take_while(is_directive).count())
            }
            Self::FirstBlock => first_block().unwrap_or(0),
            Self::FirstComment => first(|line| line.contains('#')).unwrap_or(0),
            Self::Brace => first(|line| line.starts_with('{')).unwrap_or(0),
        }
    }
}

fn starts_like(text: &str, pattern: &str) -> bool {
    let (start, later) = pattern.split_once('*').unwrap_or((pattern, ""));
    text.strip_prefix(start).is_some_and(|rest| rest.contains(later))
}
