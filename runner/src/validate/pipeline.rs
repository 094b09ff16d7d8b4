//! Reading the command line of a test's `opt`: whether it promises refinement, and how to run it again.

use std::ffi::OsString;

use rir_optimizer::Survey;
use rir_tool::Flag;
use rir_validator::pipeline::{Exemption, Pass, Pipeline, Promise, is_licence};

use super::obstacle::Obstacle;

pub(super) fn changes_nothing(survey: &Survey) -> bool {
    survey.passes.iter().all(|pass| Promise::of(pass, &[]) == Promise::Inert)
}

/// Whether this `opt` prints the same for a function whatever the bodies of the others are, and writes no file.
pub fn sees_one_function_at_a_time(args: &[OsString]) -> bool {
    const WHOLE_MODULE: [&str; 5] = ["globals-aa", "stats", "debug-counter", "opt-bisect", "debugify"];
    let survey = rir_optimizer::survey(args);
    let pipeline = Pipeline::new(&Filter::new(args, &survey).pipeline, &[]);
    let is_local = |pass: &Pass| pass.promise == Promise::Local || pass.is_in_function() || pass.name() == "verify";
    let spans_module = |text: &String| WHOLE_MODULE.iter().any(|sign| text.contains(sign));
    pipeline.passes.iter().all(is_local)
        && !survey.options.iter().chain([&pipeline.text]).any(spans_module)
        && !survey.options.iter().any(|option| option.contains("output") || option.contains("file"))
        && survey.output.is_none()
}

/// The exempt pass, if the run has no other that could be validated.
pub(super) fn exemption(args: &[OsString], survey: &Survey, exempt: &[String]) -> Option<(String, Exemption)> {
    let why = |pass: &String| match Promise::of(pass, exempt) {
        Promise::Exempt(why) => Some((pass.clone(), why)),
        _ => None,
    };
    // Without `-passes`, any switch may be a pass in the old style, which cannot be run on its own.
    let has_pipeline =
        args.iter().any(|arg| matches!(Flag::of(&arg.to_string_lossy()), Some(Flag { name: "passes" | "p", .. })));
    let switch = survey.options.iter().filter(|option| !has_pipeline && !option.contains('=')).find_map(why);
    let mut active = survey.passes.iter().filter(|pass| Promise::of(pass, exempt) != Promise::Inert);
    switch.or_else(|| why(active.next()?).filter(|_| active.all(|pass| why(pass).is_some())))
}

/// Why the output of this command line need not refine its input, whatever its passes are.
pub(super) fn obstacle(survey: &Survey) -> Option<Obstacle> {
    let licence = survey.options.iter().find(|option| is_licence(option));
    licence.cloned().map(Obstacle::Licence)
}

/// An `opt` command line, taken apart so that it can run again as a filter of text, with other passes.
pub(super) struct Filter {
    /// The program and its options.
    words: Vec<String>,
    pub pipeline: String,
}

impl Filter {
    pub fn new(args: &[OsString], survey: &Survey) -> Self {
        let mut filter = Self { words: Vec::new(), pipeline: survey.passes.join(",") };
        let mut args = args.iter().map(|arg| arg.to_string_lossy().into_owned());
        filter.words.extend(args.next());
        while let Some(word) = args.next() {
            let Flag { name, value } = Flag::of(&word).unwrap_or(Flag { name: "", value: None });
            let mut value = || value.map(String::from).or_else(|| args.next());
            match name {
                "passes" | "p" => filter.pipeline = value().unwrap_or_default(),
                "o" => drop(value()),
                _ if name == "S" || word == "-" || word == "--" => {}
                _ if survey.passes.contains(&format!("default<{name}>")) => {}
                _ if survey.passes.iter().any(|pass| pass == name) => {}
                _ if survey.input.as_ref().is_some_and(|input| input.as_os_str() == &*word) => {}
                _ => filter.words.push(word),
            }
        }
        filter
    }

    /// The flag that asks for its own passes.
    pub fn passes(&self) -> Vec<String> {
        Vec::from_iter((!self.pipeline.is_empty()).then(|| format!("-passes={}", self.pipeline)))
    }

    /// The command line that filters standard input, with `flags` in place of its passes.
    pub fn words(&self, flags: &[String]) -> Vec<String> {
        self.words.iter().cloned().chain(["-S".to_owned()]).chain(flags.iter().cloned()).collect()
    }
}
