//! Which line of the test defines which symbol, from clang's `-ast-dump=json`.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::Stage;
use crate::syntax::split_digits;

const SCOPES: [&str; 5] = ["TranslationUnitDecl", "NamespaceDecl", "LinkageSpecDecl", "CXXRecordDecl", SPECIALIZATION];
const SPECIALIZATION: &str = "ClassTemplateSpecializationDecl";
const FUNCTIONS: [&str; 5] =
    ["FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl", "CXXConversionDecl"];

pub struct Definition {
    /// Counting from 1, in the test or in a header.
    pub line: usize,
    pub name: String,
    pub symbol: String,
    /// The text that this line must contain: the function's name or, for a member of an instantiated template, that of
    /// the class.
    pub written_as: String,
}

/// The arguments with which `clang` dumps the declarations of `symbols`.
pub fn dump_arguments(clang: &Stage, symbols: &[&str], test: &[&str]) -> Vec<String> {
    let mut arguments = clang.arguments.clone();
    arguments.push("-fsyntax-only".into());
    let is_driver = !arguments.iter().any(|word| word == "-cc1");
    let filter = shared_text(symbols, test).map(|text| format!("-ast-dump-filter={text}"));
    for flag in filter.into_iter().chain(["-ast-dump=json".into()]) {
        arguments.extend(is_driver.then(|| "-Xclang".into()).into_iter().chain([flag]));
    }
    arguments
}

/// The longest text that the names of all the test's own functions have. Dumping only those is many times faster
/// where a header declares thousands of intrinsics.
fn shared_text<'s>(symbols: &[&'s str], test: &[&str]) -> Option<&'s str> {
    let mut names = symbols.iter().map(|symbol| plain_name(symbol)).collect::<Option<Vec<_>>>()?;
    names.retain(|name| test.iter().any(|line| line.contains(name)));
    let shortest = names.iter().min_by_key(|name| name.len())?;
    let parts =
        (1..=shortest.len()).rev().flat_map(|length| (length..=shortest.len()).map(move |end| end - length..end));
    parts.map(|part| &shortest[part]).find(|part| names.iter().all(|name| name.contains(part)))
}

/// The name of a function that is in no class or namespace.
fn plain_name(symbol: &str) -> Option<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return symbol.split('.').next() };
    let (length, rest) = split_digits(mangled.strip_prefix('L').unwrap_or(mangled));
    rest.get(..length.parse().ok()?)
}

/// `dump` is a series of declarations.
pub fn definitions(dump: &[u8]) -> serde_json::Result<Vec<Definition>> {
    let mut found = Vec::new();
    for declaration in serde_json::Deserializer::from_slice(dump).into_iter::<Declaration>() {
        declaration?.collect(None, &mut found);
    }
    Ok(found)
}

#[derive(Default)]
struct Declaration {
    kind: String,
    /// The dump leaves it out for a name that a macro makes, and where it is that of the last place dumped.
    line: Option<usize>,
    name: String,
    symbol: Option<String>,
    has_body: bool,
    members: Vec<Declaration>,
}

impl Declaration {
    /// `instance` is the instantiated class that this is a member of.
    fn collect(&self, instance: Option<&Self>, found: &mut Vec<Definition>) {
        let place = instance.unwrap_or(self);
        if let Some(line) = place.line.filter(|_| self.has_body) {
            let symbol = self.symbol.clone().unwrap_or_else(|| self.name.clone());
            found.push(Definition { line, name: self.name.clone(), symbol, written_as: place.name.clone() });
        }
        self.members.iter().for_each(|member| member.collect((self.kind == SPECIALIZATION).then_some(self), found));
    }
}

/// By hand, so that statements are skipped and not built: they can nest deeper than the JSON parser allows.
impl<'de> Deserialize<'de> for Declaration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Declaration {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a declaration")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Location {
            line: Option<usize>,
        }
        #[derive(Deserialize)]
        struct Child {
            kind: Option<String>,
        }
        while let Some(key) = fields.next_key::<&str>()? {
            match key {
                "kind" => self.kind = fields.next_value()?,
                "loc" => self.line = fields.next_value::<Location>()?.line,
                "name" => self.name = fields.next_value()?,
                "mangledName" => self.symbol = fields.next_value()?,
                "inner" if SCOPES.contains(&&*self.kind) => self.members = fields.next_value()?,
                "inner" if FUNCTIONS.contains(&&*self.kind) => {
                    let is_body = |child: &Child| child.kind.as_ref().is_some_and(|kind| kind.ends_with("Stmt"));
                    self.has_body = fields.next_value::<Vec<Child>>()?.iter().any(is_body);
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}
