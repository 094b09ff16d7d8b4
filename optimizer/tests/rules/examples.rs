//! The functions of `.ll` files, each as a module of its own.

use std::path::{Path, PathBuf};

use rir_ir::{Module, ParseError};

use crate::in_crate;
use crate::run::{self, Run};

pub struct Example {
    pub pass: &'static str,
    /// The file and the line.
    pub origin: String,
    /// All of the file but its functions' definitions.
    pub surroundings: String,
    pub function: String,
}

impl Example {
    /// Its module, with `function` in place of its own.
    pub fn read(&self, function: &str) -> Result<Module, ParseError> {
        run::read(&format!("{}{function}", self.surroundings))
    }

    pub fn run(&self) -> Run {
        Run::new(self.pass, self.read(&self.function).unwrap_or_else(|error| panic!("{}: {error}", self.origin)))
    }
}

pub fn all() -> Vec<Example> {
    let within = |folder: &str| files(&in_crate(folder), "ll").flat_map(|file| of_file(&file)).collect::<Vec<_>>();
    let of_suites = ["../suites/instcombine", "../suites/instsimplify"].into_iter().flat_map(within);
    // One that calls another of its file cannot stand alone.
    let of_suites = of_suites.filter(|example| example.read(&example.function).is_ok());
    within("tests/rules/examples").into_iter().chain(of_suites).collect()
}

pub fn files(folder: &Path, extension: &str) -> impl Iterator<Item = PathBuf> {
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(move |path| path.extension().is_some_and(|own| own == extension))
}

/// The pass that the folder of a file is named after.
pub fn pass_for(file: &Path) -> &'static str {
    let within = file.strip_prefix(in_crate("")).unwrap();
    if within.iter().any(|folder| folder == "instcombine") { "instcombine" } else { "instsimplify" }
}

fn of_file(file: &Path) -> Vec<Example> {
    let text = std::fs::read_to_string(file).unwrap();
    let (mut surroundings, mut functions) = (String::new(), Vec::<(usize, String)>::new());
    for (index, line) in text.split_inclusive('\n').enumerate().filter(|(_, line)| !line.starts_with([';', '\n'])) {
        match functions.last_mut() {
            _ if line.starts_with("define ") => functions.push((index + 1, line.to_owned())),
            Some((_, open)) if !open.ends_with("\n}\n") => *open += line,
            _ => surroundings += line,
        }
    }
    let name = file.strip_prefix(in_crate("")).unwrap().display();
    let example = |(line, function)| Example {
        pass: pass_for(file),
        origin: format!("{name}:{line}"),
        surroundings: surroundings.clone(),
        function,
    };
    functions.into_iter().map(example).collect()
}
