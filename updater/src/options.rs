//! The settings in force for a file, and how its NOTE line records them.

use crate::Dialect;

/// The format version of a file that has none yet.
pub const NEW_FILE_VERSION: u32 = 6;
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

/// A change in how the scripts spell the same checks since LLVM 19, which came without a new format version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Novelty {
    /// `filename: "{{.*}}a.c"` in a `!DIFile`.
    AnyFolder,
    /// `#dbg_` records in the test are indented by four.
    DeepRecords,
    /// A value in front of a `]` gets a variable.
    BracketEndsName,
    /// `{{.*}}` for `!prof !0` in a signature, if globals are not checked.
    HiddenAttachments,
}

impl Novelty {
    pub const ALL: [Self; 4] = [Self::AnyFolder, Self::DeepRecords, Self::BracketEndsName, Self::HiddenAttachments];
}

/// The command line's flags, overridden by the file's `UTC_ARGS`. Fields are named after the flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The command name in RUN lines whose output is checked, if not the dialect's own.
    pub tool: Option<String>,
    /// `--tool-binary` or `--opt-binary`: the program to run for `tool`. Take it from [`Flags::options`](crate::Flags::options): a test must not choose it.
    pub tool_binary: Option<String>,
    /// `--llc-binary`, `--clang` and the like, by the name of the tool. These too are only for the command line.
    pub programs: Vec<(&'static str, String)>,
    pub dialect: Option<Dialect>,
    pub function: Option<String>,
    pub functions: Vec<String>,
    pub default_march: Option<String>,
    /// Only recorded: what it would scrub is scrubbed wherever RUN lines disagree on it.
    pub extra_scrub: bool,
    pub x86_scrub_sp: bool,
    pub x86_scrub_rip: bool,
    pub x86_scrub_mem_shuffle: bool,
    pub print_fixed_stack: bool,
    pub preserve_names: bool,
    pub scrub_attributes: bool,
    pub check_attributes: bool,
    pub check_inst_comments: bool,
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
    /// What to spell as an older script did.
    pub(crate) lacks: Vec<Novelty>,
}

impl Options {
    pub(crate) fn new(version: u32) -> Self {
        Self {
            tool: None,
            tool_binary: None,
            programs: Vec::new(),
            dialect: None,
            function: None,
            functions: Vec::new(),
            default_march: None,
            extra_scrub: false,
            x86_scrub_sp: true,
            x86_scrub_rip: false,
            x86_scrub_mem_shuffle: true,
            print_fixed_stack: false,
            preserve_names: false,
            scrub_attributes: false,
            check_attributes: false,
            check_inst_comments: false,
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
            lacks: Vec::new(),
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

    pub(crate) fn has(&self, novelty: Novelty) -> bool {
        !self.lacks.contains(&novelty)
    }
}

/// Spells out options as the flags of a NOTE line. A dialect adds its own in the order that its script writes them.
pub(crate) struct Record<'a> {
    options: &'a Options,
    pub text: String,
}

impl<'a> Record<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, text: String::new() }
    }

    pub fn switch(mut self, flag: &str, is_given: bool) -> Self {
        if is_given {
            self.text.extend([" ", flag]);
        }
        self
    }

    pub fn value(self, flag: &str, value: Option<&str>) -> Self {
        let value = value.unwrap_or("");
        self.switch(flag, !value.is_empty()).switch(value, !value.is_empty())
    }

    pub fn list(self, flag: &str, patterns: &[String]) -> Self {
        self.value(flag, Some(&patterns.iter().map(|pattern| quoted(pattern)).collect::<Vec<_>>().join(" ")))
    }

    pub fn tool(self, default: &str) -> Self {
        let tool = self.options.tool.as_deref().filter(|tool| *tool != default);
        self.value("--tool", tool)
    }

    pub fn function(self) -> Self {
        let function = self.options.function.as_deref();
        self.value("--function", function)
    }

    pub fn function_signature(self) -> Self {
        let is_needed = self.options.function_signature && self.options.version < 2;
        self.switch("--function-signature", is_needed)
    }

    pub fn check_globals(self) -> Self {
        let (options, choice) = (self.options, self.options.check_globals());
        let is_needed = choice != options.default_check_globals();
        let needs_word = options.version >= 4 || choice != CheckGlobals::All;
        self.switch("--check-globals", is_needed).switch(choice.word(), is_needed && needs_word)
    }

    pub fn filters(mut self) -> Self {
        for filter in &self.options.filters {
            let flag = match filter.kind {
                FilterKind::Keep => "--filter",
                FilterKind::Drop => "--filter-out",
                FilterKind::DropRest => "--filter-out-after",
            };
            self = self.value(flag, Some(&quoted(&filter.pattern)));
        }
        self
    }

    /// Adds the flags that all of LLVM's scripts share.
    pub fn finish(self) -> String {
        let options = self.options;
        self.filters()
            .switch("--include-generated-funcs", options.include_generated_funcs)
            .switch("--disable", !options.enabled)
            .list("--replace-value-regex", &options.replace_value_regex)
            .value("--prefix-filecheck-ir-name", Some(&options.prefix_filecheck_ir_name))
            .list("--global-value-regex", &options.global_value_regex)
            .list("--global-hex-value-regex", &options.global_hex_value_regex)
            .switch("--no-generate-body-for-unused-prefixes", !options.generate_body_for_unused_prefixes)
            .switch(&format!("--version {}", options.version), options.version != 1)
            .text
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
