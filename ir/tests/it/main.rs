//! Tests of the crate through its public interface.

mod editing;
mod errors;
mod graphs;
mod numbers;
mod round_trip;
mod upgrades;

use proptest::test_runner::{Config, RngSeed};
use rir_ir::{Module, ParseError, ParseOptions};
use rir_tool::Cancel;

fn read(text: impl AsRef<[u8]>) -> Result<Module, ParseError> {
    rir_ir::read(text.as_ref(), &ParseOptions::default(), &Cancel::new())
}

fn print(module: &Module) -> String {
    let mut out = Vec::new();
    rir_ir::print::module(module, &mut out);
    String::from_utf8(out).unwrap()
}

fn reprint(text: impl AsRef<[u8]>) -> String {
    print(&read(text).unwrap_or_else(|error| panic!("{error}")))
}

/// The same cases on every run; `PROPTEST_CASES` asks for more.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
