//! The substitutions that every test has: `%s`, `%S`, `%t` and their variants.

use std::borrow::Cow;
use std::path::Path;

use super::SubstitutionError;
use super::quoting::{LineWriter, has_nested_quoting, needs_quotes};
use crate::files;

/// The absolute paths of one test.
#[derive(Debug)]
pub struct TestPaths {
    /// `%s`.
    pub source: String,
    /// `%t` without its `.tmp`.
    pub scratch_stem: String,
    /// The version of lit that the suite was written for, if it has a Python config. `%T` was the
    /// folder of `%t` before 22 and is an error in 22. `%{s:stem}` came with 23.
    pub lit_version: Option<u32>,
    /// Whether the commands are written for bash.
    pub is_for_bash: bool,
    /// The result of [`Self::awkward_folders`] for the test's config.
    pub awkward_folders: Vec<String>,
}

/// The spellings of a path substitution around its letter.
const FORMS: [(&str, &str); 6] =
    [("%", ""), ("%/", ""), ("%:", ""), ("%{", ":real}"), ("%{/", ":real}"), ("%{/", ":regex_replacement}")];

impl TestPaths {
    /// The folder that commands start in.
    pub fn working_folder(&self) -> &str {
        folder(self.scratch_folder())
    }

    /// The folder of `%t`.
    pub fn scratch_folder(&self) -> &str {
        folder(&self.scratch_stem)
    }

    /// The folders among and above `paths` that need quotes in a command, the longest first. A config's own
    /// substitutions insert such paths unquoted, so we find them in the line by their text.
    pub fn awkward_folders<'p>(paths: impl Iterator<Item = &'p Path>) -> Vec<String> {
        let awkward = |path: &'p Path| path.ancestors().map_while(|it| it.to_str().filter(|it| needs_quotes(it)));
        let mut folders: Vec<&str> = paths.filter(|path| path.is_absolute()).flat_map(awkward).collect();
        folders.sort_by_key(|folder| (std::cmp::Reverse(folder.len()), *folder));
        folders.dedup();
        folders.into_iter().map(String::from).collect()
    }

    /// Whether `name` is one of these substitutions.
    pub(super) fn defines(&self, name: &str) -> bool {
        self.lookup(name).is_some_and(|(_, rest)| rest.is_empty())
    }

    /// Replaces them all in one pass, so that a `%` in a path stays as it is. Each path stays one word.
    pub(super) fn expand(&self, line: &str) -> Result<String, SubstitutionError> {
        let mut result = LineWriter::default();
        result.text.reserve(line.len() + 2 * self.source.len());
        let can_quote = !(self.is_for_bash && has_nested_quoting(line));
        let starts: &[char] = if self.awkward_folders.is_empty() { &['%'] } else { &['%', '/'] };
        let mut rest = line;
        while let Some(at) = rest.find(starts) {
            result.text.push_str(&rest[..at]);
            rest = &rest[at..];
            let found = self.awkward_folder(rest).or_else(|| self.lookup(rest));
            if found.is_none() && rest.starts_with("%T") && self.lit_version.is_none_or(|version| version == 22) {
                return Err(SubstitutionError::RemovedTempFolder);
            }
            let (value, after) = found.unwrap_or((rest[..1].into(), &rest[1..]));
            if can_quote {
                result.push_path(&value)
            } else {
                result.text.push_str(&value)
            }
            rest = after;
        }
        Ok(result.text + rest)
    }

    fn awkward_folder<'a>(&self, text: &'a str) -> Option<(Cow<'_, str>, &'a str)> {
        self.awkward_folders.iter().find_map(|folder| Some((folder.into(), text.strip_prefix(folder)?)))
    }

    /// The value of the substitution that `text` starts with, and the text after it.
    fn lookup<'a>(&self, text: &'a str) -> Option<(Cow<'_, str>, &'a str)> {
        self.path_form(text).or_else(|| {
            let fixed = [
                ("%{pathsep}", ":"),
                ("%basename_t", file_name(&self.scratch_stem)),
                ("%{t:stem}", file_name(&self.scratch_stem)),
                ("%{s:basename}", file_name(&self.source)),
                ("%{fs-src-root}", "/"),
                ("%{fs-tmp-root}", "/"),
                ("%{fs-sep}", "/"),
            ];
            let fixed = fixed.into_iter().find_map(|(name, value)| Some((value.into(), text.strip_prefix(name)?)));
            fixed.or_else(|| Some((self.path('t')?, text.strip_prefix("%/et")?))).or_else(|| self.source_stem(text))
        })
    }

    fn source_stem<'a>(&self, text: &'a str) -> Option<(Cow<'_, str>, &'a str)> {
        let rest = text.strip_prefix("%{s:stem}").filter(|_| self.lit_version.is_none_or(|version| version >= 23))?;
        Some((Path::new(&self.source).file_stem()?.to_string_lossy(), rest))
    }

    fn path_form<'a>(&self, text: &'a str) -> Option<(Cow<'_, str>, &'a str)> {
        FORMS.into_iter().find_map(|(open, close)| {
            let mut chars = text.strip_prefix(open)?.chars();
            let letter = chars.next()?;
            let rest = chars.as_str().strip_prefix(close)?;
            let path = self.path(letter)?;
            let value = match (open, close) {
                ("%:", _) => path.trim_start_matches('/').to_owned().into(),
                (_, ":real}") => files::real(Path::new(&*path)).to_string_lossy().into_owned().into(),
                (_, ":regex_replacement}") => path.replace('@', r"\@").replace('&', r"\&").into(),
                _ => path,
            };
            Some((value, rest))
        })
    }

    fn path(&self, letter: char) -> Option<Cow<'_, str>> {
        match letter {
            's' => Some(self.source.as_str().into()),
            'S' | 'p' => Some(folder(&self.source).into()),
            't' => Some(format!("{}.tmp", self.scratch_stem).into()),
            'T' if self.lit_version.is_some_and(|version| version < 22) => Some(self.scratch_folder().into()),
            _ => None,
        }
    }
}

fn folder(path: &str) -> &str {
    path.rfind('/').map_or(path, |at| &path[..at.max(1)])
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
