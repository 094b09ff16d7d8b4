//! A temporary folder with a suite in it, and runs of `rir-lit` there.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use tempfile::TempDir;

pub const PASSING: &str = "; RUN: true\n";
pub const FAILING: &str = "; RUN: false\n";

pub struct Sandbox {
    home: TempDir,
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self { home: tempfile::tempdir().unwrap() };
        for folder in ["suite", "tmp"] {
            fs::create_dir(sandbox.outside(folder)).unwrap();
        }
        for (name, contents) in files {
            sandbox.write(name, contents);
        }
        sandbox
    }

    /// A path in the suite's folder, which is where commands start.
    pub fn path(&self, name: &str) -> PathBuf {
        self.outside("suite").join(name)
    }

    /// A path beside the suite's folder.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join(name)
    }

    /// What starts with `#!` is made executable.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &contents).unwrap();
        if contents.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `program`, cut off from the variables of lit and of CI systems, and from the user's history and temporary folder.
    pub fn isolated(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let is_ours =
            |name: &str| ["LIT_", "GITHUB_", "TEST_", "TESTBRIDGE_", "XML_"].iter().any(|it| name.starts_with(it));
        for (name, _) in env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.current_dir(self.path("")).env_remove("FILECHECK_OPTS").env("PYTHONDONTWRITEBYTECODE", "1");
        command.env("XDG_CACHE_HOME", self.outside("cache")).env("TMPDIR", self.outside("tmp"));
        command
    }

    /// `args` are split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_rir-lit"));
        command.args(shlex::split(args).unwrap());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The path and code of each result line, in order.
    pub fn results(&self) -> Vec<(&str, &str)> {
        fn result(line: &str) -> Option<(&str, &str)> {
            let (code, rest) =
                line.split_once(": ").filter(|(code, _)| code.bytes().all(|byte| byte.is_ascii_uppercase()))?;
            Some((rest.split_once(" :: ")?.1.rsplit_once(" (")?.0, code))
        }
        self.stdout.lines().filter_map(result).collect()
    }

    pub fn order(&self) -> Vec<&str> {
        self.results().into_iter().map(|(path, _)| path).collect()
    }

    /// Asserts which tests ran, and how each ended.
    #[track_caller]
    pub fn gives(self, expected: &[(&str, &str)]) -> Self {
        let (found, expected) = (BTreeMap::from_iter(self.results()), BTreeMap::from_iter(expected.iter().copied()));
        assert_eq!(found, expected, "{}{}", self.stdout, self.stderr);
        self
    }
}

/// An installed LLVM that has lit. A test that needs one is marked `#[ignore = "needs LLVM 22"]`.
pub struct Llvm {
    pub bin: PathBuf,
    pub lit_package: PathBuf,
}

impl Llvm {
    /// Looks in `RIR_LLVM`, or where Debian puts LLVM 22, and fails the test if it is not there.
    #[track_caller]
    pub fn installed() -> Self {
        // Otherwise a forgotten mark would show only on a machine without LLVM.
        let is_marked = env::args().any(|flag| flag == "--ignored" || flag == "--include-ignored");
        assert!(is_marked, r#"mark this test with #[ignore = "needs LLVM 22"]"#);
        let root = env::var_os("RIR_LLVM").map_or("/usr/lib/llvm-22".into(), PathBuf::from);
        let bin = root.join("bin");
        let is_there = bin.join("lit").exists() && bin.join("FileCheck").exists();
        assert!(is_there, "no lit and FileCheck in {}; install LLVM 22, or set RIR_LLVM", bin.display());
        Self { bin, lit_package: root.join("utils/lit") }
    }
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
