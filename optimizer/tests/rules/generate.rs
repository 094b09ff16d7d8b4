//! Searches for examples of the rules that have none, and appends them to the files in `examples/`.
//!
//! A block's patterns often describe only operands of the instruction that is visited. A comment in the file of
//! examples gives the rest, in the notation of rules, for all of that file or for some of its Rust functions:
//!
//! ```text
//! ; SHAPE: p:icmp(left, right)
//! ; SHAPE(and or): p:icmp(value, K)
//! ```

use std::collections::BTreeSet;
use std::path::PathBuf;

use fastrand::Rng;
use rir_validator::Verdict;

use crate::instance::{Instance, Parts};
use crate::run::{self, Run};
use crate::shape::Shape;
use crate::source::{Place, Rule};
use crate::{BUDGET, examples, in_crate, mutate, setting};

const SURROUNDINGS: &str = "target datalayout = \"n8:16:32:64\"\n\ndeclare void @use(...)\n";

/// After so many examples that the validator cannot decide, the first is taken.
const MAX_UNDECIDED: usize = 4;

pub fn missing_examples(rules: &[Rule], tries: u64) {
    let mut fired: BTreeSet<Place> = examples::all().iter().flat_map(|example| example.run().rules()).collect();
    let (parts, mut random) = (Parts::new(), Rng::with_seed(setting("RIR_FIRST_SEED").unwrap_or(0)));
    // A `try` mostly fires along with the rules that it calls.
    let (last, first): (Vec<&Rule>, _) =
        rules.iter().partition(|rule| rule.patterns.iter().all(|(_, it)| it.is_open()));
    for rule in first.into_iter().chain(last) {
        if !fired.contains(&rule.place)
            && let Some((function, rules)) = search(&parts, rule, tries, &mut random)
        {
            append(rule, &function);
            fired.extend(rules);
        }
    }
}

fn file_for(rule: &Rule) -> PathBuf {
    in_crate("tests/rules/examples").join(&rule.place.file).with_extension("ll")
}

fn shapes(rule: &Rule) -> Vec<Shape> {
    let text = std::fs::read_to_string(file_for(rule)).unwrap_or_default();
    let comments = text.lines().filter_map(|line| line.strip_prefix("; SHAPE")?.split_once(": "));
    let comments: Vec<(&str, &str)> = comments.collect();
    let within = |wanted: &dyn Fn(&str) -> bool| -> Vec<Shape> {
        comments.iter().filter(|(scope, _)| wanted(scope)).map(|(_, shape)| Shape::parse(shape)).collect()
    };
    let own = within(&|scope| scope.split(['(', ' ', ')']).any(|name| name == rule.function));
    let bare = vec![Shape::Name(rule.patterns[0].0.clone())];
    [own, within(&str::is_empty), bare].into_iter().find(|shapes| !shapes.is_empty()).unwrap()
}

/// A function in which the rule fires, with all the rules that do. Plain ones are tried first.
fn search(parts: &Parts, rule: &Rule, tries: u64, random: &mut Rng) -> Option<(String, Vec<Place>)> {
    let (shapes, pass) = (shapes(rule), examples::pass_for(&file_for(rule)));
    let mut undecided = Vec::new();
    for attempt in 0..tries {
        let whim = if attempt < 8 { 0.0 } else { random.choice([0.05, 0.15, 0.3, 0.5])? };
        let shape = random.choice(&shapes)?;
        let Some(mut function) = Instance::of(parts, rule, shape, whim, random) else { continue };
        if random.f32() < whim / 3.0 {
            function = mutate::vectorized(&function);
        }
        let Ok(module) = run::read(&format!("{SURROUNDINGS}{function}")) else { continue };
        let run = Run::new(pass, module);
        let fired = run.rules();
        if !fired.contains(&rule.place) {
            continue;
        }
        // An example that is refuted is kept too, and fails the test.
        let judged = run.judge(BUDGET);
        if judged.iter().all(|it| it.verdict.holds()) || judged.iter().any(|it| it.verdict == Verdict::Refuted) {
            return Some((function, fired));
        }
        undecided.push((function, fired));
        if undecided.len() == MAX_UNDECIDED {
            break;
        }
    }
    undecided.into_iter().next()
}

fn append(rule: &Rule, function: &str) {
    let file = file_for(rule);
    let mut text = std::fs::read_to_string(&file).unwrap_or_default();
    if !text.contains(SURROUNDINGS) {
        text += SURROUNDINGS;
    }
    let name = (1..).map(|number| format!("@{}.{number}(", rule.function)).find(|name| !text.contains(name)).unwrap();
    text += &format!("\n{}", function.replace("@f(", &name));
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, text).unwrap();
}
