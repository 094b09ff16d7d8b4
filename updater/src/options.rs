//! The settings in force for a file, and how its NOTE line records them.

use std::fmt::Write;

/// The format version of a file that has none yet: the newest that LLVM 19's script can regenerate.
pub const NEW_FILE_VERSION: u32 = 5;
/// Files of a higher format version are refused.
pub const NEWEST_VERSION: u32 = 7;

/// Which global variables, attribute groups and metadata nodes get checks of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckGlobals {
    None,
    /// Those that a checked line refers to, directly or not, except attribute groups.
    Smart,
    All,
}

impl CheckGlobals {
    pub(crate) fn from_word(word: &str) -> Option<Self> {
        [Self::None, Self::Smart, Self::All].into_iter().find(|choice| choice.word() == word)
    }

    fn word(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Smart => "smart",
            Self::All => "all",
        }
    }
}

/// What a [`Filter`] does with a line of a function that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterKind {
    /// `--filter`
    Keep,
    /// `--filter-out`
    Drop,
    /// `--filter-out-after`
    DropRest,
}

/// A regular expression that selects the lines to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub kind: FilterKind,
    pub pattern: String,
}

/// The command line's flags, overridden by the file's `UTC_ARGS`. Fields are named after the flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The command name in RUN lines whose output is checked.
    pub tool: String,
    /// `--tool-binary` or `--opt-binary`: the program to run for `tool`. Never taken from a file.
    pub tool_binary: Option<String>,
    pub function: Option<String>,
    pub preserve_names: bool,
    pub scrub_attributes: bool,
    pub check_attributes: bool,
    pub reset_variable_names: bool,
    pub filters: Vec<Filter>,
    pub include_generated_funcs: bool,
    pub verbose: bool,
    pub update_only: bool,
    pub force_update: bool,
    /// False from `--disable` up to `--enable`.
    pub enabled: bool,
    pub replace_value_regex: Vec<String>,
    pub prefix_filecheck_ir_name: String,
    pub global_value_regex: Vec<String>,
    pub global_hex_value_regex: Vec<String>,
    pub generate_body_for_unused_prefixes: bool,
    pub version: u32,
    pub(crate) function_signature: bool,
    pub(crate) check_globals: Option<CheckGlobals>,
}

impl Options {
    pub(crate) fn new(version: u32) -> Self {
        Self {
            tool: "opt".into(),
            tool_binary: None,
            function: None,
            preserve_names: false,
            scrub_attributes: false,
            check_attributes: false,
            reset_variable_names: false,
            filters: Vec::new(),
            include_generated_funcs: false,
            verbose: false,
            update_only: false,
            force_update: false,
            enabled: true,
            replace_value_regex: Vec::new(),
            prefix_filecheck_ir_name: String::new(),
            global_value_regex: Vec::new(),
            global_hex_value_regex: Vec::new(),
            generate_body_for_unused_prefixes: true,
            version,
            function_signature: false,
            check_globals: None,
        }
    }

    /// Whether signatures are checked, by flag or by version.
    pub fn function_signature(&self) -> bool {
        self.function_signature || self.version >= 2
    }

    /// Which globals are checked, by flag or by version.
    pub fn check_globals(&self) -> CheckGlobals {
        self.check_globals.unwrap_or(self.default_check_globals())
    }

    fn default_check_globals(&self) -> CheckGlobals {
        if self.version >= 4 { CheckGlobals::Smart } else { CheckGlobals::None }
    }

    /// Whether checked lines may have unchecked ones between them.
    pub(crate) fn leaves_gaps(&self) -> bool {
        self.filters.iter().any(|filter| filter.kind != FilterKind::DropRest)
    }

    /// The flags that a later update needs, each after a space, in the order that the script writes them.
    pub(crate) fn recorded_flags(&self) -> String {
        let mut text = String::new();
        let mut add = |wanted: bool, flag: std::fmt::Arguments| {
            if wanted {
                let _ = write!(text, " {flag}");
            }
        };
        add(self.tool != "opt", format_args!("--tool {}", self.tool));
        add(self.function.is_some(), format_args!("--function {}", self.function.as_deref().unwrap_or("")));
        add(self.preserve_names, format_args!("-p"));
        add(self.function_signature && self.version < 2, format_args!("--function-signature"));
        add(self.scrub_attributes, format_args!("--scrub-attributes"));
        add(self.check_attributes, format_args!("--check-attributes"));
        let globals = self.check_globals();
        if globals != self.default_check_globals() {
            add(true, format_args!("--check-globals"));
            add(self.version >= 4 || globals != CheckGlobals::All, format_args!("{}", globals.word()));
        }
        for filter in &self.filters {
            let flag = match filter.kind {
                FilterKind::Keep => "--filter",
                FilterKind::Drop => "--filter-out",
                FilterKind::DropRest => "--filter-out-after",
            };
            add(true, format_args!("{flag} {}", quoted(&filter.pattern)));
        }
        add(self.include_generated_funcs, format_args!("--include-generated-funcs"));
        add(!self.enabled, format_args!("--disable"));
        let list = |patterns: &[String]| patterns.iter().map(|pattern| quoted(pattern)).collect::<Vec<_>>().join(" ");
        let valued = [
            ("--replace-value-regex", list(&self.replace_value_regex)),
            ("--prefix-filecheck-ir-name", self.prefix_filecheck_ir_name.clone()),
            ("--global-value-regex", list(&self.global_value_regex)),
            ("--global-hex-value-regex", list(&self.global_hex_value_regex)),
        ];
        for (flag, value) in valued {
            add(!value.is_empty(), format_args!("{flag} {value}"));
        }
        add(!self.generate_body_for_unused_prefixes, format_args!("--no-generate-body-for-unused-prefixes"));
        add(self.version != 1, format_args!("--version {}", self.version));
        text
    }
}

/// Quotes a pattern so that it reads back the same, with no more backslashes than that takes.
fn quoted(pattern: &str) -> String {
    let mut text = String::from('"');
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '"' || (c == '\\' && matches!(chars.peek(), None | Some('"' | '\\'))) {
            text.push('\\');
        }
        text.push(c);
    }
    text + "\""
}
