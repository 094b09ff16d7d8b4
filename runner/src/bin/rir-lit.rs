//! The test runner.

fn main() -> std::process::ExitCode {
    rir_lit::cli::main()
}
