//! The flags that show what was discovered, in place of running it.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::prepared::Prepared;
use crate::report::print;
use crate::script::Features;
use crate::suite::{Discovered, Suite};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Listing")]
pub(super) struct ListArgs {
    /// Show the suites, with their features and substitutions, and run nothing
    #[arg(long)]
    show_suites: bool,
    /// Show the tests, and run nothing
    #[arg(long)]
    show_tests: bool,
    /// Show the features that REQUIRES, UNSUPPORTED and XFAIL lines use, and run nothing
    #[arg(long)]
    show_used_features: bool,
}

impl ListArgs {
    /// Shows what was asked for, and says whether anything was.
    pub fn show(&self, found: &Discovered) -> bool {
        let mut text = String::new();
        if self.show_suites {
            text.push_str("-- Test Suites --\n");
            text.extend(found.suites().into_iter().map(|suite| describe(suite, found)));
        }
        if self.show_tests {
            text.push_str("-- Available Tests --\n");
            text.extend(found.tests.iter().map(|test| format!("  {}\n", test.name())));
        }
        if self.show_used_features {
            text.extend([used_features(found), "\n".to_owned()]);
        }
        print(&text);
        !text.is_empty()
    }
}

fn describe(suite: &Arc<Suite>, found: &Discovered) -> String {
    let count = found.tests.iter().filter(|test| Arc::ptr_eq(&test.suite, suite)).count();
    let substitutions = suite.config.substitutions.iter();
    let mut substitutions: Vec<String> =
        substitutions.map(|each| format!("{} => {}", each.pattern.source(), each.replacement)).collect();
    substitutions.sort();
    [
        format!("  {} - {count} tests\n", suite.name),
        format!("    Source Root: {}\n", suite.source_root.display()),
        format!("    Exec Root  : {}\n", suite.exec_root.display()),
        format!("    Available Features: {}\n", suite.config.features.names().collect::<Vec<_>>().join(" ")),
        format!("    Available Substitutions: {}\n", substitutions.join(&format!("{:30}", "\n"))),
    ]
    .concat()
}

fn used_features(found: &Discovered) -> String {
    let mut used = BTreeSet::new();
    for Prepared { script, .. } in found.tests.iter().filter_map(|test| Prepared::read(test).ok()) {
        for condition in script.requires.iter().chain(&script.unsupported).chain(&script.xfail) {
            used.extend(Features::terms(&condition.expression).into_iter().map(String::from));
        }
    }
    Vec::from_iter(used).join(" ")
}
