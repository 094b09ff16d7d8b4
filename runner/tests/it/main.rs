//! Tests of the programs, as a user runs them.

mod command_line;
mod compat;
mod configs;
mod faults;
mod lint;
mod python;
mod reports;
mod sandbox;
mod scripts;
mod suites;
mod tools;
mod update;
mod validation;
