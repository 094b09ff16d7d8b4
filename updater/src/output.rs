//! A tool's output, cut into the parts that get checks. Each dialect cuts in its own way.

use std::borrow::Cow;

/// A function as far as the options check it, in text that FileCheck can match.
#[derive(Default, PartialEq)]
pub struct Function<'a> {
    pub name: Cow<'a, str>,
    /// From the `Function Attrs:` comment.
    pub attributes: &'a str,
    /// What stands between `define` and the name.
    pub result: &'a str,
    /// What follows the name, up to the body.
    pub signature: String,
    pub body: String,
    /// The same with less detail, for a prefix whose RUN lines disagree on that detail.
    pub looser: Option<Box<Self>>,
}

/// The kinds of global definition, in the order that their checks are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Attributes,
    NumberedGlobals,
    NamedGlobals,
    Metadata,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Attributes, Self::NumberedGlobals, Self::NamedGlobals, Self::Metadata];
}

/// A line that defines a global variable, an attribute group or a metadata node.
#[derive(PartialEq)]
pub struct Definition<'a> {
    /// Its place in the output. The script takes the same text at another place for a disagreement.
    pub offset: usize,
    /// Without `@` or `#`, but with `!`.
    pub name: &'a str,
    pub text: Cow<'a, str>,
}

#[derive(Default)]
pub struct Module<'a> {
    pub functions: Vec<Function<'a>>,
    /// The names of functions that the format has no checks for.
    pub uncheckable: Vec<&'a str>,
    /// The output is known to have no function, as opposed to none that the dialect can find.
    pub defines_nothing: bool,
    pub sections: [Vec<Definition<'a>>; 4],
}

impl<'a> Module<'a> {
    pub fn section(&self, section: Section) -> &[Definition<'a>] {
        &self.sections[section as usize]
    }

    pub fn defines(&self, name: &str) -> bool {
        self.uncheckable.contains(&name) || self.functions.iter().any(|function| function.name == name)
    }
}

impl<'a> FromIterator<Function<'a>> for Module<'a> {
    fn from_iter<I: IntoIterator<Item = Function<'a>>>(functions: I) -> Self {
        Self { functions: functions.into_iter().collect(), ..Self::default() }
    }
}
