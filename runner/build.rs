//! Links the programs so that they start quickly on Linux. On a small file, starting is most of what they do.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The SAT solver's C++ library.
const ARCHIVE: &str = "libstdc++.a";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if !env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        return Ok(());
    }
    // At a fixed address, the tables of rules and intrinsics need not be relocated.
    println!("cargo::rustc-link-arg-bins=-no-pie");

    // Loading the shared C++ library takes longer than most proofs. If there is no archive, the answer is its bare name.
    let linker = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let answer = Command::new(linker).arg(format!("-print-file-name={ARCHIVE}")).output()?.stdout;
    let answer = String::from_utf8_lossy(&answer);
    let archive = Path::new(answer.trim_end());
    if archive.is_absolute() {
        // The linker takes a library from the first folder that has it, and this one has only the archive.
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
        fs::write(folder.join(ARCHIVE), fs::read(archive)?)?;
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    Ok(())
}
