//! Runs a pass on one function, and has the validator judge each rewrite by itself, so that a later one cannot hide
//! the fault of an earlier one.

use std::cell::RefCell;

use rir_analysis::rule_log::{Observer, Rewrite};
use rir_ir::{Context, Function, Module, ParseError, ParseOptions};
use rir_tool::Cancel;
use rir_transform::pass::{Env, Settings};
use rir_validator::{Options, Verdict};

use crate::source::Place;

pub fn read(text: &str) -> Result<Module, ParseError> {
    rir_ir::read(text.as_bytes(), &ParseOptions::default(), &Cancel::new())
}

struct Step {
    rules: Vec<Place>,
    result: Function,
}

#[derive(Default)]
struct Steps(RefCell<Vec<Step>>);

impl Observer for Steps {
    fn rewritten(&self, _: &Context, rewrite: Rewrite<'_>) {
        let rules = rewrite.rules.iter().rev().map(|rule| Place::new(rule.file, rule.line)).collect();
        self.0.borrow_mut().push(Step { rules, result: rewrite.result.clone() });
    }
}

pub struct Run {
    /// With the function as it was.
    pub module: Module,
    steps: Vec<Step>,
    warnings: String,
}

pub struct Judged {
    pub rules: Vec<Place>,
    /// Invalid IR, and rules that undo each other, count as refuted.
    pub verdict: Verdict,
    /// The rules, and what the validator says.
    pub account: String,
}

impl Run {
    /// `module` defines one function.
    pub fn new(pass: &str, module: Module) -> Self {
        let (steps, none, mut log) = (Steps::default(), Settings::default(), Vec::new());
        let mut result = module.functions[0].clone();
        let mut env = Env {
            ctx: &module.ctx,
            module: &module,
            cancel: &Cancel::new(),
            parameters: &none,
            options: &none,
            memory_ssa: false,
            log: &mut log,
            module_numbers: &mut None,
            observer: Some(&steps),
            result_attr: None,
        };
        (rir_optimizer::passes::find(pass).unwrap().run)(&mut result, &mut env).unwrap();
        // What the pass deletes or moves without a rule goes with the last step.
        let mut steps = steps.0.take();
        let rules = steps.pop().map_or_else(Vec::new, |last| last.rules);
        steps.push(Step { rules, result });
        Self { module, steps, warnings: String::from_utf8(log).unwrap() }
    }

    pub fn result(&self) -> &Function {
        &self.steps.last().unwrap().result
    }

    pub fn rules(&self) -> Vec<Place> {
        self.steps.iter().flat_map(|step| step.rules.iter().cloned()).collect()
    }

    pub fn judge(mut self, budget: u64) -> Vec<Judged> {
        let mut before = text(&self.module);
        if !self.warnings.is_empty() {
            let account = format!("{}{before}", self.warnings);
            return vec![Judged { rules: Vec::new(), verdict: Verdict::Refuted, account }];
        }
        let mut judged = Vec::new();
        for Step { rules, result } in self.steps {
            self.module.functions[0] = result;
            let after = text(&self.module);
            if after != before {
                let (verdict, why) = verdict(&before, &after, budget);
                let account = format!("{}\n{why}", rules.iter().map(Place::to_string).collect::<Vec<_>>().join(" > "));
                judged.push(Judged { rules, verdict, account });
            }
            before = after;
        }
        judged
    }
}

fn text(module: &Module) -> String {
    let mut text = Vec::new();
    rir_ir::print::module(module, &mut text);
    String::from_utf8(text).unwrap()
}

fn verdict(before: &str, after: &str, budget: u64) -> (Verdict, String) {
    let options = Options { budget, ..Options::QUICK };
    match rir_validator::validate_texts(before.as_bytes(), after.as_bytes(), &options, &Cancel::new()) {
        Ok(reports) => {
            let worst = reports.iter().max_by_key(|report| report.verdict.severity()).unwrap();
            (worst.verdict, worst.to_string())
        }
        Err(error) => (Verdict::Refuted, format!("invalid IR: {error}\n{before}=>\n{after}")),
    }
}
