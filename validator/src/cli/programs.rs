//! The other programs that `rir-tv` runs: an `opt`, and clang.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Args, Failure};
use crate::VerdictStore;
use crate::pipeline::{Error, Optimizer};

/// A program to run to its end.
pub struct Command<'a> {
    /// `None` for the bundled optimizer.
    pub program: Option<&'a Path>,
    pub args: Vec<OsString>,
    pub input: &'a [u8],
    /// Gets its standard error as it comes.
    pub log: Option<&'a mut dyn Write>,
}

/// What `rir-tv` needs beyond its streams and files.
pub trait System: Sync {
    /// What the program prints, or how it failed.
    fn execute(&self, command: Command<'_>) -> Result<Vec<u8>, Error>;

    /// The file that a command of this name runs.
    fn find(&self, _program: &Path) -> Option<PathBuf> {
        None
    }

    /// The cache in `folder`, or in the usual place.
    fn cache(&self, _folder: Option<&Path>) -> Option<Box<dyn VerdictStore>> {
        None
    }

    /// Shows how far the work is: the parts that are done, of how many, and the steps. `None` when it has ended.
    fn progress(&self, _state: Option<(usize, usize, usize)>) {}

    /// For each of so many threads.
    fn stack_size(&self, _threads: usize) -> usize {
        8 << 20
    }
}

pub(super) struct Opt<'a> {
    system: &'a dyn System,
    pub program: Option<PathBuf>,
    pub flags: Vec<String>,
}

impl<'a> Opt<'a> {
    pub fn new(system: &'a dyn System, program: Option<&Path>, flags: Vec<String>) -> Self {
        Self { system, program: program.filter(|&program| program != "builtin").map(Into::into), flags }
    }

    fn execute<'c>(
        &'c self,
        flags: &[String],
        input: &'c [u8],
        log: Option<&'c mut dyn Write>,
    ) -> Result<Vec<u8>, Error> {
        let args = self.flags.iter().chain(flags).map(OsString::from).chain(["-S".into()]).collect();
        self.system.execute(Command { program: self.program.as_deref(), args, input, log })
    }
}

impl Optimizer for Opt<'_> {
    fn output(&self, flags: &[String], input: &[u8]) -> Result<Vec<u8>, Error> {
        self.execute(flags, input, None)
    }

    fn log(&self, flags: &[String], input: &[u8], log: &mut dyn Write) -> Result<(), Error> {
        self.execute(flags, input, Some(log)).map(drop)
    }
}

/// We read no bitcode, but LLVM's `opt` does.
pub(super) fn disassemble(path: &Path, bitcode: &[u8], args: &Args, system: &dyn System) -> Result<Vec<u8>, Failure> {
    let given = args.opt.clone().filter(|program| program != "builtin");
    let Some(program) = given.or_else(|| system.find("opt".as_ref())) else {
        return Err(Failure(format!("{} is bitcode; give an opt that reads it, with --opt", path.display())));
    };
    Ok(Opt::new(system, Some(&program), Vec::new()).output(&[], bitcode)?)
}

/// The program called `name` of the same LLVM as `other`: in its folder and with its version, as `opt-22` for
/// `clang-22`, or in the folder that it links to.
fn beside(other: &Path, name: &str, system: &dyn System) -> Option<PathBuf> {
    let other = system.find(other)?;
    let version = other.file_name()?.to_str()?.rsplit_once('-').filter(|(_, end)| end.parse::<u32>().is_ok());
    let versioned = version.map(|(_, version)| format!("{name}-{version}"));
    versioned.into_iter().chain([name.to_owned()]).find_map(|name| system.find(&other.with_file_name(name)))
}

/// A C or C++ file as clang hands it to its optimizer.
pub(super) struct Compiled<'a> {
    pub module: Vec<u8>,
    /// What clang would run on it.
    pub pipeline: String,
    pub opt: Opt<'a>,
}

pub(super) fn compile<'a>(args: &Args, system: &'a dyn System) -> Result<Compiled<'a>, Failure> {
    let clang = args.clang.clone().or_else(|| beside(args.opt.as_ref()?, "clang", system));
    let clang = clang.or_else(|| system.find("clang".as_ref()));
    let clang =
        clang.ok_or_else(|| Failure("there is no clang to compile it with; name one with --clang".to_owned()))?;
    let opt = args.opt.clone().or_else(|| beside(&clang, "opt", system));
    let opt = opt.ok_or_else(|| Failure(format!("there is no opt beside {}; name one with --opt", clang.display())))?;
    let (mut level, mut own, mut for_opt) = ("2", Vec::new(), Vec::new());
    let mut flags = args.flags.iter();
    while let Some(flag) = flags.next() {
        if let Some(plugin) = flag.strip_prefix("-fpass-plugin=") {
            for_opt.push(format!("-load-pass-plugin={plugin}"));
        } else if flag == "-mllvm" {
            for_opt.extend(flags.next().cloned());
        } else if flag == "-o" {
            flags.next();
        } else if flag != "-c" {
            level = flag.strip_prefix("-O").filter(|_| !flag.starts_with("-Obj")).unwrap_or(level);
            own.push(flag.into());
        }
    }
    let level = match level {
        "" | "g" => "1",
        "fast" | "4" => "3",
        other => other,
    };
    let ours = ["-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"].map(OsString::from);
    let words = ["-O2".into()].into_iter().chain(own).chain(ours).chain([args.source.clone().into()]).collect();
    let module = system.execute(Command { program: Some(&clang), args: words, input: &[], log: None })?;
    Ok(Compiled { module, pipeline: format!("default<O{level}>"), opt: Opt::new(system, Some(&opt), for_opt) })
}
