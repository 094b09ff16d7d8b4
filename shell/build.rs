//! Compiles the library that warm starts preload, so that it ships inside the program.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload");
    println!("cargo::rustc-check-cfg=cfg(warm_starts)");
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));
    let is_supported = variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("CARGO_CFG_TARGET_ARCH") == "x86_64"
        && variable("CARGO_CFG_TARGET_ENV") == "gnu";
    if !is_supported {
        return;
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["preload/lib.rs", "--crate-name=rir_warm", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    // Its constructor must run before all others, to hide it from them.
    rustc.args(["-Clink-arg=-Wl,-z,initfirst", "-Clink-arg=-nostartfiles"]);
    rustc.arg("--target").arg(variable("TARGET"));
    rustc.arg("-o").arg(PathBuf::from(variable("OUT_DIR")).join("preload.so"));
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={}", linker.display()));
    }
    match rustc.output() {
        Ok(output) if output.status.success() => println!("cargo::rustc-cfg=warm_starts"),
        Ok(output) => panic!("cannot compile preload/lib.rs:\n{}", String::from_utf8_lossy(&output.stderr)),
        Err(error) => panic!("cannot run rustc: {error}"),
    }
}
