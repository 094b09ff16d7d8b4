//! Target triples, and the data layout that each implies.

const VENDORS: [&str; 11] = ["unknown", "pc", "apple", "ibm", "nvidia", "amd", "scei", "sie", "mesa", "suse", "oe"];
const APPLE_SYSTEMS: [&str; 7] = ["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"];
const OTHER_SYSTEMS: [&str; 12] = [
    "linux", "windows", "win32", "freebsd", "netbsd", "openbsd", "fuchsia", "solaris", "aix", "amdhsa", "cuda", "wasi",
];
const ENVIRONMENTS: [&str; 6] = ["gnu", "eabi", "android", "musl", "msvc", "elf"];

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// Moves the system and the environment to their places, as `opt` does with `-mtriple`.
pub(crate) fn normalize(triple: &str) -> String {
    let mut parts: Vec<&str> = triple.split('-').collect();
    let is_system = |part: &&str| starts_with_any(part, &APPLE_SYSTEMS) || starts_with_any(part, &OTHER_SYSTEMS);
    if parts.get(1).is_some_and(is_system) || parts.get(1) == Some(&"none") && parts.len() == 3 {
        parts.insert(1, "");
    }
    while let Some(at) =
        parts.iter().position(|part| starts_with_any(part, &ENVIRONMENTS)).filter(|at| (1..3).contains(at))
    {
        parts.insert(if VENDORS.contains(&parts[1]) { at } else { 1 }, "");
    }
    if parts.get(2).is_some_and(|system| ["win32", "windows"].contains(system)) {
        parts[2] = "windows";
        parts.resize(4, "msvc");
    }
    parts.iter().map(|part| if part.is_empty() { "unknown" } else { part }).collect::<Vec<_>>().join("-")
}

/// `None` for an architecture that is not known.
pub(crate) fn data_layout(triple: &str) -> Option<String> {
    let mut parts = triple.splitn(4, '-');
    let [arch, _, system, environment] = [(); 4].map(|()| parts.next().unwrap_or_default());
    let apple =
        starts_with_any(system, &APPLE_SYSTEMS) && !environment.ends_with("elf") || environment.ends_with("macho");
    let windows = starts_with_any(system, &["windows", "win32", "uefi"]) && !environment.ends_with("elf");
    let mangling = if apple {
        "o"
    } else if windows {
        "w"
    } else {
        "e"
    };
    let mixed_pointers = "p270:32:32-p271:32:32-p272:64:64";
    let gpu_vectors = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048";
    let endian = if arch.contains("eb") || arch.ends_with("_be") { "E" } else { "e" };
    Some(match arch {
        "x86_64" | "x86_64h" | "amd64" => {
            let pointer = if environment.ends_with("x32") { "-p:32:32" } else { "" };
            format!("e-m:{mangling}{pointer}-{mixed_pointers}-i64:64-i128:128-f80:128-n8:16:32:64-S128")
        }
        "i386" | "i486" | "i586" | "i686" if windows => {
            let long_double = if environment.starts_with("gnu") { 32 } else { 128 };
            format!("e-m:x-p:32:32-{mixed_pointers}-i64:64-i128:128-f80:{long_double}-n8:16:32-a:0:32-S32")
        }
        "i386" | "i486" | "i586" | "i686" => {
            let long_double = if apple { 128 } else { 32 };
            format!("e-m:{mangling}-p:32:32-{mixed_pointers}-i128:128-f64:32:64-f80:{long_double}-n8:16:32-S128")
        }
        "aarch64" | "aarch64_be" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" | "aarch64_32" => {
            let pointer = if arch.ends_with("_32") || environment.ends_with("ilp32") { "-p:32:32" } else { "" };
            let small = if apple {
                ""
            } else if windows {
                "-p:64:64-i32:32"
            } else {
                "-i8:8:32-i16:16:32"
            };
            format!("{endian}-m:{mangling}{pointer}-{mixed_pointers}{small}-i64:64-i128:128-n32:64-S128-Fn32")
        }
        _ if starts_with_any(arch, &["arm", "thumb"]) => match apple && !arch.ends_with('m') {
            true if arch.ends_with('k') => "e-m:o-p:32:32-Fi8-i64:64-a:0:32-n32-S128".into(),
            true => "e-m:o-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32".into(),
            false => format!("{endian}-m:{mangling}-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"),
        },
        "powerpc64le" | "ppc64le" | "powerpc64" | "ppc64" => {
            let start = match arch.ends_with("le") {
                true => "e-m:e-Fn32",
                false if system.starts_with("aix") => "E-m:a-Fi64",
                false => "E-m:e-Fi64",
            };
            let doubles = if system.starts_with("aix") { "-f64:32:64" } else { "" };
            let vectors =
                if starts_with_any(system, &["aix", "linux"]) { "-S128-v256:256:256-v512:512:512" } else { "" };
            format!("{start}-i64:64-i128:128-n32:64{doubles}{vectors}")
        }
        "powerpc" | "ppc" | "ppc32" if system.starts_with("aix") => "E-m:a-p:32:32-Fi32-i64:64-n32-f64:32:64".into(),
        "amdgcn" => format!(
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
             p9:192:256:256:32-i64:64-{gpu_vectors}-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        "r600" => format!("e-m:e-p:32:32-i64:64-{gpu_vectors}-n32:64-S32-A5-G1"),
        _ => plain_layout(arch)?.into(),
    })
}

/// The layouts that depend on the architecture alone.
fn plain_layout(arch: &str) -> Option<&'static str> {
    Some(match arch {
        "riscv64" | "loongarch64" | "bpf" | "bpfel" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "riscv32" | "loongarch32" => "e-m:e-p:32:32-i64:64-n32-S128",
        "bpfeb" => "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "powerpc" | "ppc" | "ppc32" => "E-m:e-p:32:32-Fn32-i64:64-n32",
        "s390x" | "systemz" => "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
        "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "nvptx" => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "wasm32" => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        "wasm64" => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        "mips" => "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        "mipsel" => "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        "mips64" => "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
        "mips64el" => "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
        "sparc" => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        "sparcv9" | "sparc64" => "E-m:e-i64:64-i128:128-n32:64-S128",
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        "spir64" | "spirv64" => {
            "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
        }
        "hexagon" => {
            "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-v64:64:64-\
             v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        _ => return None,
    })
}
