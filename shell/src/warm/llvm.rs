//! What is known about LLVM's own tools.

const NAMES: &str = "FileCheck apinotes-test arcmt-test bbc bugpoint c-arcmt-test c-index-test clang clang++ diagtool \
                     dsymutil fir-opt flang ld.lld ld64.lld llc lld lld-link lli obj2yaml opt sancov sanstats tco \
                     verify-uselistorder wasm-ld yaml2obj";
const PREFIXES: [&str; 5] = ["llvm-", "clang-", "flang-", "mlir-", "tblgen-"];
/// As in the tools of projects built on MLIR.
const SUFFIXES: [&str; 2] = ["-opt", "-translate"];

/// Whether a program of this file name is started warm by default.
pub(crate) fn is_llvm_tool(name: &str) -> bool {
    let name = without_version(name);
    NAMES.split(' ').any(|known| known == name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// `opt` for Debian's `opt-22`.
fn without_version(name: &str) -> &str {
    match name.rsplit_once('-') {
        Some((stem, version)) if version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => stem,
        _ => name,
    }
}

/// Functions that the tool's `main` is known to call first thing, and that do nothing the second
/// time. A paused copy calls them once for all its forks. The first gives the rest their argument.
#[cfg(warm_starts)]
pub(super) fn initialisers(name: &str) -> Vec<String> {
    const TARGETS: &str = "AArch64 AMDGPU ARM AVR BPF Hexagon Lanai LoongArch Mips MSP430 NVPTX PowerPC RISCV Sparc \
                           SPIRV SystemZ VE WebAssembly X86 XCore M68k Xtensa";
    let libraries = match without_version(name) {
        "opt" => "Core ScalarOpts Vectorization IPO Analysis TransformUtils InstCombine Target",
        "llc" => "Core CodeGen ScalarOpts Vectorization",
        _ => return Vec::new(),
    };
    let mut functions = vec!["_ZN4llvm12PassRegistry15getPassRegistryEv".to_owned()];
    for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
        functions.extend(TARGETS.split(' ').map(|target| format!("LLVMInitialize{target}{part}")));
    }
    for function in libraries.split(' ').map(|library| format!("initialize{library}")) {
        functions.push(format!("_ZN4llvm{}{function}ERNS_12PassRegistryE", function.len()));
    }
    functions
}
