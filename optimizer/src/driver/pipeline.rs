//! From the elements of `-passes=` to a flat list of what to run.

use rir_tool::pipeline::{self, Element};
use rir_transform::pass::{Kind, Pass, Settings};

use super::Error;
use crate::passes;

#[derive(Default)]
pub struct Pipeline {
    pub stages: Vec<Stage>,
    verify_each: bool,
}

pub enum Stage {
    /// All of these on one function, then on the next.
    Functions(Vec<Step>),
    Verify,
    PrintModule,
}

pub enum Step {
    Run { pass: &'static Pass, parameters: Settings, memory_ssa: bool },
    PrintFunction,
}

/// What the passes of a list work on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Module,
    Cgscc,
    Function,
    Loop { memory_ssa: bool },
}

/// Those that do nothing here: passes compute the analyses that they need, afresh.
pub const NO_OPS: &[&str] = &[
    "no-op-module",
    "no-op-cgscc",
    "no-op-function",
    "no-op-loop",
    "no-op-loopnest",
    "verify<domtree>",
    "verify<loops>",
    "verify<cycles>",
    "verify<memoryssa>",
    "verify<regions>",
    "verify<scalar-evolution>",
    "invalidate<all>",
];

/// What `require<>` and `invalidate<>` may name.
const ANALYSES: &[&str] = &[
    "aa",
    "assumptions",
    "basic-aa",
    "block-freq",
    "branch-prob",
    "callgraph",
    "cycles",
    "demanded-bits",
    "domfrontier",
    "domtree",
    "iv-users",
    "lazy-value-info",
    "lcg",
    "loops",
    "memdep",
    "memoryssa",
    "no-op-cgscc",
    "no-op-function",
    "no-op-loop",
    "no-op-module",
    "opt-remark-emit",
    "postdomtree",
    "profile-summary",
    "regions",
    "scalar-evolution",
    "target-ir",
    "target-lib-info",
    "targetir",
    "targetlibinfo",
    "verify",
];

impl Pipeline {
    pub fn parse(text: &str, verify_each: bool) -> Result<Self, Error> {
        let elements =
            pipeline::parse(text).map_err(|why| Error::Ordinary(format!("invalid pipeline '{text}': {why}")))?;
        let mut pipeline = Self { stages: Vec::new(), verify_each };
        // The first pass tells what the outermost list is of.
        let level = elements.first().map_or(Level::Module, outermost_level);
        pipeline.enter(Level::Module, level, &elements)?;
        Ok(pipeline)
    }

    fn enter(&mut self, outer: Level, level: Level, elements: &[Element]) -> Result<(), Error> {
        if outer == Level::Module && level != Level::Module {
            self.stages.push(Stage::Functions(Vec::new()));
        }
        // A loop pass makes the loops canonical itself.
        let has_loop_pass = || elements.iter().filter_map(lookup).any(|(pass, _)| pass.kind == Kind::Loop);
        if matches!(level, Level::Loop { .. }) && !matches!(outer, Level::Loop { .. }) && !has_loop_pass() {
            let canonical = ["loop-simplify", "lcssa"].map(|text| Element { text, inner: None });
            canonical.iter().try_for_each(|element| self.add(Level::Function, element))?;
        }
        elements.iter().try_for_each(|element| self.add(level, element))
    }

    fn add(&mut self, level: Level, element: &Element) -> Result<(), Error> {
        let (name, parameters) = element.split();
        let misplaced = || Error::Ordinary(format!("invalid use of '{name}' in a {} pipeline", level.name()));
        if let Some(inner) = &element.inner {
            let nested = nested_level(element).ok_or_else(|| unknown(element.text))?;
            return if nested.rank() < level.rank() { Err(misplaced()) } else { self.enter(level, nested, inner) };
        }
        match element.text {
            text if NO_OPS.contains(&text) => {}
            _ if matches!(name, "require" | "invalidate") && ANALYSES.contains(&parameters) => {}
            "verify" => self.stages.push(Stage::Verify),
            "print" if level == Level::Module => self.stages.push(Stage::PrintModule),
            "print" if level == Level::Function => self.push(Step::PrintFunction),
            text => {
                let (pass, parameters) = lookup(element).ok_or_else(|| unknown(text))?;
                match (pass.kind, level) {
                    (Kind::Loop, Level::Loop { memory_ssa }) => self.push_pass(pass, parameters, memory_ssa)?,
                    (_, Level::Loop { .. }) => return Err(misplaced()),
                    (Kind::Loop, _) => {
                        self.enter(level, Level::Loop { memory_ssa: false }, std::slice::from_ref(element))?
                    }
                    (_, Level::Module) => self.enter(level, Level::Function, std::slice::from_ref(element))?,
                    _ => self.push_pass(pass, parameters, false)?,
                }
            }
        }
        Ok(())
    }

    fn push_pass(&mut self, pass: &'static Pass, parameters: &str, memory_ssa: bool) -> Result<(), Error> {
        self.push(Step::Run { pass, parameters: settings(pass, parameters)?, memory_ssa });
        if self.verify_each {
            self.stages.push(Stage::Verify);
        }
        Ok(())
    }

    fn push(&mut self, step: Step) {
        match self.stages.last_mut() {
            Some(Stage::Functions(steps)) => steps.push(step),
            _ => self.stages.push(Stage::Functions(vec![step])),
        }
    }
}

impl Level {
    fn name(self) -> &'static str {
        match self {
            Level::Module => "module",
            Level::Cgscc => "cgscc",
            Level::Function => "function",
            Level::Loop { .. } => "loop",
        }
    }

    /// Both kinds of loop pipeline are equally deep.
    fn rank(self) -> Self {
        self.min(Level::Loop { memory_ssa: false })
    }
}

fn nested_level(element: &Element) -> Option<Level> {
    Some(match element.text {
        "module" => Level::Module,
        "cgscc" => Level::Cgscc,
        "function" | "function<eager-inv>" => Level::Function,
        "loop" => Level::Loop { memory_ssa: false },
        "loop-mssa" => Level::Loop { memory_ssa: true },
        _ => return None,
    })
}

fn outermost_level(first: &Element) -> Level {
    match (lookup(first).map(|(pass, _)| pass.kind), nested_level(first)) {
        (Some(Kind::Loop), _) => Level::Loop { memory_ssa: false },
        (Some(_), _) | (_, Some(Level::Loop { .. })) => Level::Function,
        _ => Level::Module,
    }
}

/// The pass, and the text of its parameters.
fn lookup<'a>(element: &Element<'a>) -> Option<(&'static Pass, &'a str)> {
    let (name, parameters) = element.split();
    passes::find(element.text).map(|pass| (pass, "")).or_else(|| Some((passes::find(name)?, parameters)))
}

fn settings(pass: &Pass, text: &str) -> Result<Settings, Error> {
    let mut settings = Settings::default();
    let declared = |name: &str| pass.parameters.iter().copied().find(|&declared| declared == name);
    for word in text.split(';').filter(|word| !word.is_empty()) {
        let (name, number) = word.split_at(word.find('=').map_or(word.len(), |at| at + 1));
        match (declared(name), name.strip_prefix("no-").and_then(declared)) {
            (Some(name), _) if name.ends_with('=') => {
                let invalid = |_| Error::Ordinary(format!("invalid argument to {} pass parameter '{word}'", pass.name));
                settings.set(name, number.parse().map_err(invalid)?);
            }
            (Some(name), _) => settings.set(name, 1),
            (None, Some(name)) if !name.ends_with('=') => settings.set(name, 0),
            _ => {
                let nearest = rir_tool::nearest(name.trim_start_matches("no-"), pass.parameters.iter().copied());
                return Err(Error::unsupported(format_args!("has no parameter '{word}' for {}", pass.name), nearest));
            }
        }
    }
    Ok(settings)
}

fn unknown(text: &str) -> Error {
    let own = ["module", "cgscc", "function", "loop", "loop-mssa", "verify", "print"];
    if own.contains(&text) {
        return Error::lacking(format_args!("cannot run '{text}' as it stands in this pipeline"));
    }
    let known = || passes::ALL.iter().map(|pass| pass.name).chain(NO_OPS.iter().copied()).chain(own);
    let bare = text.split('<').next().filter(|bare| !matches!(*bare, "print" | "verify"));
    let nearest = rir_tool::nearest(text, known()).or_else(|| rir_tool::nearest(bare?, known()));
    Error::unsupported(format_args!("has no pass '{text}'"), nearest)
}
