//! Tests of the programs, as a user runs them.

mod command_line;
mod compat;
mod configs;
mod dialects;
mod expected;
mod external_shell;
mod faults;
mod formats;
mod gate;
mod github;
mod html;
mod lint;
mod python;
mod repair;
mod reports;
mod sandbox;
mod scripts;
mod shards;
mod suites;
mod templates;
mod tools;
mod update;
mod validation;
mod watch;
