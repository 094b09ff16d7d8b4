//! The first failure of a check, with what is known of the directives around it.

use std::ops::Range;

use bstr::ByteSlice;
use rir_tool::Cancel;

use super::Quote;
use crate::matching::{Context, Finding, Matcher, Verdict};
use crate::parse::directive::Kind;
use crate::parse::{Directive, Script};
use crate::source::{Source, Sources};
use crate::text::line_around;

pub struct Scene<'a> {
    pub sources: &'a Sources<'a>,
    pub script: &'a Script<'a>,
    pub input: &'a Source,
    pub quote: Quote<'a>,
    pub cancel: &'a Cancel,
    pub failure: &'a Finding<'a>,
    pub context: &'a Context<'a>,
    /// The index of the directive at which matching stopped. After a `NOT` has failed, that is the next positive one.
    pub stop: usize,
    /// The matches in the failure's block, each with its directive's index.
    pub matches: Vec<(usize, &'a Finding<'a>)>,
}

impl<'a> Scene<'a> {
    pub fn of_first_failure(
        sources: &'a Sources<'a>,
        script: &'a Script<'a>,
        input: &'a Source,
        findings: &'a [Finding<'a>],
        quote: Quote<'a>,
        cancel: &'a Cancel,
    ) -> Option<Self> {
        let (earlier, later) = findings.split_at(findings.iter().position(Finding::is_failure)?);
        let (failure, context) = (&later[0], later[0].context.as_deref()?);
        let index = |finding: &Finding| script.directives.element_offset(finding.directive);
        let stop = match failure.directive.form.kind {
            Kind::Not => earlier.last().and_then(index).unwrap_or(0),
            _ => index(failure)?,
        };
        let first = script.directives[..stop].iter().rposition(|it| it.form.kind == Kind::Label).map_or(0, |at| at + 1);
        let matches = earlier.iter().filter(|finding| matches!(finding.verdict, Verdict::Matched));
        let matches = matches.filter_map(|finding| Some((index(finding)?, finding)));
        let matches = matches.filter(|(index, _)| (first..=stop).contains(index)).collect();
        Some(Self { sources, script, input, quote, cancel, failure, context, stop, matches })
    }

    pub fn directive(&self, index: usize) -> &'a Directive<'a> {
        &self.script.directives[index]
    }

    pub fn kind(&self, index: usize) -> Kind {
        self.directive(index).form.kind
    }

    /// A matcher with the variables as they were at the failure.
    pub fn matcher(&self) -> Matcher<'a> {
        Matcher::new(self.script, self.context.variables.clone(), self.cancel)
    }

    /// Where a directive matched, if it did. For a `COUNT`, that is its last match.
    pub fn match_of(&self, index: usize) -> Option<Range<usize>> {
        self.matches.iter().rfind(|(own, _)| *own == index).map(|(_, finding)| finding.range.clone())
    }

    /// Where the matches of the directives before this one end.
    pub fn search_start(&self, index: usize) -> usize {
        let is_earlier = |own: usize| own < index && self.kind(own) != Kind::Label;
        let ends = self.matches.iter().filter(|(own, _)| is_earlier(*own)).map(|(_, finding)| finding.range.end);
        ends.max().unwrap_or(self.context.block.start)
    }

    /// The whole line of the output around a place, for a message.
    pub fn shown(&self, at: usize) -> String {
        self.input.text[line_around(&self.input.text, at)].trim().to_str_lossy().into_owned()
    }
}
