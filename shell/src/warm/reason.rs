//! Why a command did not start warm.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColdReason {
    TurnedOff,
    UnsupportedSystem,
    NotChosen,
    MadeByTests,
    FirstUse,
    ResourceLimits,
    LongCommand,
    LinkerVariable,
    LibraryInFolder,
    KindOfProgram,
    ConstructorPrints,
    ConstructorHoldsResource,
    ConstructorKeepsArguments,
    ConstructorReadsVariable,
    Changed,
    CopyFailed,
}

impl fmt::Display for ColdReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TurnedOff => "--no-warm",
            Self::UnsupportedSystem => "this system has no warm starts",
            Self::NotChosen => "not named with --warm",
            Self::MadeByTests => "made during the run, or where tests write",
            Self::FirstUse => "first use with its name and environment",
            Self::ResourceLimits => "under ulimit, or not --crash with core files on",
            Self::LongCommand => "too many arguments",
            Self::LinkerVariable => "LD_PRELOAD, LD_AUDIT, LD_DEBUG or LD_PROFILE is set",
            Self::LibraryInFolder => "a relative search path leads to a library",
            Self::KindOfProgram => "a script, or a static, set-uid or instrumented program",
            Self::ConstructorPrints => "it prints before main",
            Self::ConstructorHoldsResource => "it has a thread, child, file or shared memory before main",
            Self::ConstructorKeepsArguments => "it keeps argv before main",
            Self::ConstructorReadsVariable => "it reads PWD or LIT_CURRENT_TESTCASE before main",
            Self::Changed => "it or a library changed",
            Self::CopyFailed => "the paused copy did not start, or ended",
        })
    }
}
