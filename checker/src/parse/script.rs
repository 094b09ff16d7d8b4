//! A whole check file, parsed.

use std::ops::Range;

use bstr::ByteSlice;

use super::directive::{Form, Found, Head, Kind, Scanner};
use super::numeric;
use super::pattern::{Capture, Patterns, Piece, UNOPENED_BRACKET, has_blocks};
use super::symbols::{is_pseudo, take_name};
use crate::number::{Expression, Term};
use crate::options::Options;
use crate::source::{Fault, Sources};
use crate::text::{Consume, trim_blanks_end};

#[derive(Debug)]
pub struct Directive<'a> {
    pub form: Form,
    pub prefix: &'a [u8],
    /// The pattern as written, which is also the directive's place.
    pub pattern: &'a [u8],
    /// `None` for a pattern from the command line.
    pub line: Option<usize>,
    pieces: Range<usize>,
}

impl Directive<'_> {
    /// What messages call it, such as `CHECK-NEXT`.
    pub fn name(&self) -> String {
        let prefix = self.prefix.as_bstr();
        let modifier = if self.form.literal { "{LITERAL}" } else { "" };
        match self.form.kind.suffix() {
            Some(suffix) => format!("{prefix}-{suffix}{modifier}"),
            None if self.form.kind == Kind::End => "implicit EOF".to_owned(),
            None if self.form.count > 1 => format!("{prefix}-COUNT{modifier}"),
            None => format!("{prefix}{modifier}"),
        }
    }
}

/// A `-D`.
#[derive(Debug)]
pub enum Define<'a> {
    String { name: &'a [u8], slot: usize, value: &'a [u8] },
    Number { name: &'a [u8], slot: usize, value: Expression<'a> },
}

/// Why there is nothing to match.
#[derive(Debug)]
pub enum Rejection<'a> {
    Faults(Vec<Fault<'a>>),
    /// An error with no place.
    Message(String),
}

impl Rejection<'_> {
    pub fn exit_code(&self) -> u8 {
        match self {
            // The one error in a check file for which LLVM does not exit with 2.
            Self::Faults(faults) if faults.last().is_some_and(|fault| fault.message == UNOPENED_BRACKET) => 1,
            _ => 2,
        }
    }
}

#[derive(Debug)]
pub struct Script<'a> {
    pub options: &'a Options,
    pub patterns: Patterns<'a>,
    pub defines: Vec<Define<'a>>,
    /// In the order of the file. The last is never a `NOT` or a `DAG`.
    pub directives: Vec<Directive<'a>>,
    /// The `NOT`s that stand before every positive directive.
    pub implicit: Vec<Directive<'a>>,
    /// Errors in `--implicit-check-not`, which LLVM reports and then goes on.
    pub tolerated: Vec<Fault<'a>>,
}

impl<'a> Script<'a> {
    pub fn parse(sources: &'a Sources<'a>) -> Result<Self, Rejection<'a>> {
        let options = sources.options;
        options.validate_prefixes().map_err(|error| Rejection::Message(error.to_string()))?;
        let mut script = Self {
            options,
            patterns: Patterns::new(options.ignore_case),
            defines: Vec::new(),
            directives: Vec::new(),
            implicit: Vec::new(),
            tolerated: Vec::new(),
        };
        let faults: Vec<_> = sources.defines().filter_map(|text| script.add_define(text).err()).collect();
        if !faults.is_empty() {
            return Err(Rejection::Faults(faults.into_iter().map(|fault| Fault { spaced: true, ..fault }).collect()));
        }
        sources.implicit_patterns().for_each(|pattern| script.add_implicit(pattern));
        // LLVM would enforce a pattern that is past our limits, so going on without it could be a false pass.
        if script.tolerated.iter().any(|fault| fault.is_past_limit || fault.message == UNOPENED_BRACKET) {
            return Err(Rejection::Faults(script.tolerated));
        }
        script.add_check_file(&sources.checks.text)?;
        Ok(script)
    }

    pub fn pieces(&self, directive: &Directive) -> &[Piece<'a>] {
        &self.patterns.pieces[directive.pieces.clone()]
    }

    /// The pieces less those that were not written: `EMPTY`'s, and the anchors of a full line.
    pub fn written_pieces(&self, directive: &Directive) -> &[Piece<'a>] {
        match (self.pieces(directive), directive.form.kind) {
            (_, Kind::Empty) => &[],
            ([_, written @ .., _], kind) if self.covers_line(kind) => written,
            (pieces, _) => pieces,
        }
    }

    /// The names of the variables that a directive defines.
    pub fn variables_defined(&self, directive: &Directive) -> impl Iterator<Item = &'a [u8]> {
        self.pieces(directive).iter().filter_map(|piece| match *piece {
            Piece::Open { name, .. } => Some(name),
            _ => None,
        })
    }

    /// The names of the variables that must have a value before a directive is matched.
    pub fn variables_used(&self, directive: &Directive) -> impl Iterator<Item = &'a [u8]> {
        self.pieces(directive).iter().flat_map(|piece| {
            let (string, terms) = match *piece {
                Piece::Use { name, .. } => (Some(name), &[][..]),
                Piece::Number(index) => (None, &self.patterns.expressions[index].terms[..]),
                _ => (None, &[][..]),
            };
            string.into_iter().chain(terms.iter().filter_map(|term| match *term {
                Term::Variable { name, .. } => Some(name),
                _ => None,
            }))
        })
    }

    fn covers_line(&self, kind: Kind) -> bool {
        self.options.match_full_lines && kind != Kind::Not
    }

    /// Whether LLVM would search for the pattern as it stands rather than as a regular expression.
    pub fn is_plain_text(&self, directive: &Directive) -> bool {
        matches!(self.pieces(directive), [Piece::Text(_)]) && (directive.form.literal || !has_blocks(directive.pattern))
    }

    fn add_define(&mut self, text: &'a [u8]) -> Result<(), Fault<'a>> {
        let symbols = &mut self.patterns.symbols;
        let missing_value = || Fault::new(text, "missing equal sign in global definition");
        if let Some(block) = text.strip_prefix(b"#") {
            let numeric::Block { expression: value, defines } = numeric::parse(block, false, None, symbols)?;
            let (name, slot) = defines.ok_or_else(missing_value)?;
            if value.terms.is_empty() {
                return Err(Fault::new(&text[text.len()..], "missing operand in expression"));
            }
            self.defines.push(Define::Number { name, slot, value });
            return Ok(());
        }
        let (written, value) = text.split_once_str("=").ok_or_else(missing_value)?;
        let name = take_name(&mut { written })?;
        if is_pseudo(name) || name != written {
            let message = format!("invalid name in string variable definition '{}'", written.as_bstr());
            return Err(Fault::new(written, message));
        }
        // Of two definitions of a string, the first counts.
        if !symbols.is_defined_string(name) {
            self.defines.push(Define::String { name, slot: symbols.define_string(name)?, value });
        }
        Ok(())
    }

    fn add_implicit(&mut self, pattern: &'a [u8]) {
        let (directive, result) = self.directive(Form::of(Kind::Not), b"IMPLICIT-CHECK", pattern, None);
        // What came before an error still counts, if it is a whole pattern.
        if !matches!(self.pieces(&directive), [] | [.., Piece::Open { .. }]) {
            self.implicit.push(directive);
        }
        self.tolerated.extend(result.err());
    }

    fn add_check_file(&mut self, text: &'a [u8]) -> Result<(), Rejection<'a>> {
        let prefixes = self.options.check_prefixes();
        let mut scanner = Scanner::new(text, &prefixes, &self.options.comment_prefixes());
        let mut used = vec![false; prefixes.len()];
        let mut has_positive = false;
        for found in &mut scanner {
            used[found.prefix_index] = true;
            match self.add_directive(&found, has_positive) {
                Ok(kind) => has_positive |= !matches!(kind, Kind::Not | Kind::Dag),
                Err(fault) => return Err(Rejection::Faults(self.tolerated.drain(..).chain([fault]).collect())),
            }
        }
        self.require_prefixes(&prefixes, &used, text)?;
        let is_open = self.directives.last().is_none_or(|last| matches!(last.form.kind, Kind::Not | Kind::Dag));
        if is_open || !self.implicit.is_empty() {
            let (form, prefix) = (Form::of(Kind::End), prefixes[0].as_bytes());
            self.directives.push(Directive { form, prefix, pattern: &scanner.rest()[..0], line: None, pieces: 0..0 });
        }
        Ok(())
    }

    fn require_prefixes(&self, prefixes: &[&str], used: &[bool], text: &[u8]) -> Result<(), Rejection<'a>> {
        let mut unused: Vec<_> = prefixes.iter().zip(used).filter(|(_, used)| !**used).map(|(name, _)| name).collect();
        let options = self.options;
        if unused.is_empty()
            || options.allow_unused_prefixes && unused.len() < prefixes.len()
            || options.prefixes.is_empty() && !options.implicit_check_not.is_empty()
        {
            return Ok(());
        }
        unused.sort();
        let plural = if unused.len() > 1 { "es" } else { "" };
        let list = unused.iter().map(|name| format!("'{name}:'")).collect::<Vec<_>>().join(", ");
        let is_utf16 = text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff");
        let cause = if is_utf16 { " (the check file is in UTF-16; save it as UTF-8)" } else { "" };
        Err(Rejection::Message(format!("no check strings found with prefix{plural} {list}{cause}")))
    }

    fn add_directive(&mut self, found: &Found<'a>, has_positive: bool) -> Result<Kind, Fault<'a>> {
        let Found { written, mut body, .. } = *found;
        let prefix = found.prefix.as_bstr();
        let fail = |at, message| Err(Fault::new(at, message));
        let form = match found.head {
            Head::Valid(form) => form,
            Head::Misspelled => return fail(written, format!("misspelled directive '{}'", written.as_bstr())),
            Head::BadNot => return fail(body, format!("unsupported -NOT combo on prefix '{prefix}'")),
            Head::BadCount => return fail(body, format!("invalid count in -COUNT specification on prefix '{prefix}'")),
        };
        if form.kind == Kind::Empty && !body.is_empty() && body.as_ptr_range().end == written.as_ptr_range().end {
            return fail(body, format!("found '{prefix}-EMPTY:' at the end of a file that has no final newline"));
        }
        if !self.keeps_outer_blanks() {
            body.skip_blanks();
        }
        let (directive, result) = self.directive(form, found.prefix, body, Some(found.line));
        result?;
        let is_variable = |piece: &Piece| {
            matches!(piece, Piece::Use { .. } | Piece::Number(_) | Piece::Open { capture: Capture::String(_), .. })
        };
        if form.kind == Kind::Label && self.pieces(&directive).iter().any(is_variable) {
            return fail(written, format!("found '{prefix}-LABEL:' with variable definition or use"));
        }
        if let (true, false, Some(suffix)) = (form.kind.is_adjacent(), has_positive, form.kind.suffix()) {
            return fail(written, format!("found '{prefix}-{suffix}' without previous '{prefix}: line"));
        }
        self.directives.push(directive);
        Ok(form.kind)
    }

    fn keeps_outer_blanks(&self) -> bool {
        self.options.strict_whitespace && self.options.match_full_lines
    }

    /// After an error, the directive has the pieces that came before it.
    fn directive(
        &mut self,
        form: Form,
        prefix: &'a [u8],
        body: &'a [u8],
        line: Option<usize>,
    ) -> (Directive<'a>, Result<(), Fault<'a>>) {
        let pattern = if self.keeps_outer_blanks() { body } else { trim_blanks_end(body) };
        let first = self.patterns.pieces.len();
        let found = |what| Err(Fault::new(pattern, format!("found {what} with prefix '{}:'", prefix.as_bstr())));
        let result = match (form.kind, pattern) {
            (Kind::Empty, []) => self.patterns.push_regex(b"(\n$)".into(), pattern, false),
            (Kind::Empty, _) => found("non-empty check string for empty check"),
            (_, []) => found("empty check string"),
            _ if form.literal => {
                self.patterns.pieces.push(Piece::Text(pattern));
                Ok(())
            }
            (kind, _) if self.covers_line(kind) => self.full_line(pattern, line),
            _ => self.patterns.parse(pattern, line),
        };
        (Directive { form, prefix, pattern, line, pieces: first..self.patterns.pieces.len() }, result)
    }

    fn full_line(&mut self, pattern: &'a [u8], line: Option<usize>) -> Result<(), Fault<'a>> {
        let (start, end) = if self.options.strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
        self.patterns.push_regex(start.as_bytes().into(), pattern, false)?;
        self.patterns.parse(pattern, line)?;
        self.patterns.push_regex(end.as_bytes().into(), pattern, false)
    }
}
