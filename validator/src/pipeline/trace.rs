//! Getting the steps of a pipeline out of an `opt`.
//!
//! A plain list of passes is run as a chain, each pass on the output of the one before, which any `opt` can do. If the
//! chain ends elsewhere than the real run, or the pipeline interleaves its passes, `opt` is asked to dump the module
//! after each pass that changes it. Either way the steps join up, from the input to the real output.

use std::sync::{Arc, OnceLock};

use rir_tool::Cancel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dumps::{DumpReader, Event};
use super::{Error, Optimizer, Pass, Pipeline, Promise, Step, Target};
use crate::module::Fingerprint;

/// A chain is held in memory, so a longer one is only the last resort.
const MAX_CHAIN: usize = 16;

/// Every kind of pass finds something to run on here, and none can remove it.
const PROBE: &str = "define void @f(ptr %p) {\n  br label %loop\nloop:\n  %again = load volatile i1, ptr %p\n  \
    br i1 %again, label %loop, label %end\nend:\n  ret void\n}\n";

pub struct Tracer<'a> {
    pipeline: &'a Pipeline,
    target: Target<'a>,
    cancel: &'a Cancel,
    expansion: OnceLock<Pipeline>,
    /// The passes of the pipeline, by the C++ class that dumps name them by.
    classes: OnceLock<FxHashMap<String, Vec<Pass>>>,
}

fn flags(pipeline: &str, others: &[&str]) -> Vec<String> {
    others.iter().map(|&flag| flag.to_owned()).chain([format!("-passes={pipeline}")]).collect()
}

/// `pipeline` with each of its passes spelled out in its adaptors; `None` if this `opt` cannot say.
fn expand(optimizer: &dyn Optimizer, pipeline: &str, exempt: &[String]) -> Option<Pipeline> {
    let others = ["-print-pipeline-passes", "-disable-pipeline-verification", "-disable-output"];
    let text = optimizer.output(&flags(pipeline, &others), b"").ok()?;
    Some(Pipeline::new(String::from_utf8_lossy(&text).lines().next()?, exempt))
}

impl<'a> Tracer<'a> {
    pub fn new(pipeline: &'a Pipeline, target: Target<'a>, cancel: &'a Cancel) -> Self {
        Self { pipeline, target, cancel, expansion: OnceLock::new(), classes: OnceLock::new() }
    }

    pub(super) fn expansion(&self, optimizer: &dyn Optimizer) -> &Pipeline {
        let Pipeline { text, exempt, .. } = self.pipeline;
        self.expansion.get_or_init(|| expand(optimizer, text, exempt).unwrap_or_else(|| self.pipeline.clone()))
    }

    /// Calls `emit` with each step by which the pipeline makes `output` of `input`. A step may change nothing.
    pub fn steps(
        &self,
        optimizer: &dyn Optimizer,
        input: &[u8],
        output: &[u8],
        emit: &mut dyn FnMut(Step),
    ) -> Result<(), Error> {
        let (input, output): (Arc<[u8]>, Arc<[u8]>) = (input.into(), output.into());
        if self.pipeline.active().next().is_none() {
            emit(Step::whole(self.pipeline, input, output));
            return Ok(());
        }
        if let Some(only) = self.pipeline.only_pass() {
            emit(self.step_of(optimizer, only, input, output));
            return Ok(());
        }
        let rest = |chain: &[Step]| {
            let end = chain.last().map_or(&input, |step| &step.after);
            Step { is_between_runs: *end != input, ..Step::whole(self.pipeline, Arc::clone(end), Arc::clone(&output)) }
        };
        let is_short = self.pipeline.is_plain() && self.pipeline.active().count() <= MAX_CHAIN;
        let chain = is_short.then(|| self.chain(optimizer, &input));
        let arrives = |chain: &[Step]| !rest(chain).changes_anything(self.target, self.cancel);
        if !chain.iter().flatten().any(|chain| arrives(chain)) {
            let mut has_begun = false;
            let outcome = self.dumps(optimizer, &input, &output, &[], &mut |step| {
                has_begun = true;
                emit(step);
            });
            if has_begun || outcome.is_ok() {
                return outcome;
            }
        }
        let mut chain = chain.unwrap_or_else(|| self.chain(optimizer, &input)).unwrap_or_default();
        chain.extend(Some(rest(&chain)).filter(|rest| rest.changes_anything(self.target, self.cancel)));
        chain.into_iter().for_each(emit);
        Ok(())
    }

    fn step_of(&self, optimizer: &dyn Optimizer, pass: &Pass, before: Arc<[u8]>, after: Arc<[u8]>) -> Step {
        let is_function_pass = || {
            expand(optimizer, &pass.alone(), &[])
                .is_some_and(|own| own.active().next().is_some() && own.active().all(Pass::is_in_function))
        };
        let is_local = match pass.promise {
            Promise::Unknown => pass.is_in_function() || is_function_pass(),
            known => known == Promise::Local,
        };
        Step {
            pass: pass.name().to_owned(),
            promise: pass.promise,
            is_local,
            is_transient: false,
            is_between_runs: false,
            spellings: vec![pass.alone()],
            before,
            after,
        }
    }

    fn chain(&self, optimizer: &dyn Optimizer, input: &Arc<[u8]>) -> Result<Vec<Step>, Error> {
        let (mut steps, mut required, mut before) = (Vec::new(), String::new(), Arc::clone(input));
        for pass in &self.pipeline.passes {
            if pass.name() == "require" {
                required += &format!("{},", pass.alone());
            } else if pass.promise != Promise::Inert {
                let pipeline = required.clone() + &pass.alone();
                let after: Arc<[u8]> = optimizer.output(&flags(&pipeline, &[]), &before)?.into();
                let before = std::mem::replace(&mut before, Arc::clone(&after));
                steps.push(Step { spellings: vec![pipeline], ..self.step_of(optimizer, pass, before, after) });
            }
        }
        Ok(steps)
    }

    /// The steps as `opt` dumps them. If `functions` are named, what passes do to others comes in steps of no pass.
    pub(super) fn dumps(
        &self,
        optimizer: &dyn Optimizer,
        input: &Arc<[u8]>,
        output: &Arc<[u8]>,
        functions: &[String],
        emit: &mut dyn FnMut(Step),
    ) -> Result<(), Error> {
        // Unlike `-print-after-all`, which makes a system call for each word, this writes a dump at once.
        let mut flags = flags(
            &self.pipeline.text,
            &["-print-changed", "-print-before-changed", "-print-module-scope", "-disable-output"],
        );
        if !functions.is_empty()
            && functions.iter().all(|name| !name.contains([',', '\\', '"']) && name.parse::<u32>().is_err())
        {
            flags.push(format!("-filter-print-funcs={}", functions.join(",")));
        }
        let classes = self.classes.get_or_init(|| self.probe(optimizer));
        let (mut state, mut unseen) = (Arc::clone(input), Vec::<String>::new());
        let mut advance = |named: &[String], is_local: bool, after: Arc<[u8]>| {
            let before = std::mem::replace(&mut state, Arc::clone(&after));
            if before != after {
                let is_transient = after != *output;
                emit(Step { is_transient, ..self.dumped_step(classes, named, is_local, before, after) });
            }
        };
        let mut left = FxHashSet::default();
        let mut reader = DumpReader::new(|event| match event {
            Event::Invalidated { class } => unseen.extend((!unseen.contains(&class)).then_some(class)),
            // A pass that runs other passes is dumped after them, with the module as it was before them. To leave out
            // a state is always safe: the next step then starts earlier.
            Event::Before(module) if !left.insert(Fingerprint::of(&module)) => {}
            Event::Before(module) => advance(&std::mem::take(&mut unseen), false, module),
            Event::After { class, is_local, module } => advance(&[class], is_local, module),
        });
        optimizer.log(&flags, input, &mut reader)?;
        reader.end_dump();
        drop(reader);
        advance(&unseen, false, Arc::clone(output));
        Ok(())
    }

    /// What the passes of the classes `named` did together.
    fn dumped_step(
        &self,
        classes: &FxHashMap<String, Vec<Pass>>,
        named: &[String],
        is_local: bool,
        before: Arc<[u8]>,
        after: Arc<[u8]>,
    ) -> Step {
        if named.is_empty() {
            return Step::whole(self.pipeline, before, after);
        }
        let passes = |class: &String| classes.get(class).into_iter().flatten();
        let names: Vec<&str> =
            named.iter().map(|class| passes(class).next().map_or(class.as_str(), Pass::name)).collect();
        let promises = names.iter().map(|name| Promise::of(name, &self.pipeline.exempt));
        let promise =
            promises.reduce(|one, other| if one == Promise::Local { other } else { one }).unwrap_or(Promise::Unknown);
        Step {
            pass: names.join("+"),
            promise,
            is_local: promise == Promise::Local || is_local && promise != Promise::Interprocedural,
            is_transient: false,
            is_between_runs: false,
            spellings: named.iter().flat_map(passes).map(Pass::alone).chain([self.pipeline.text.clone()]).collect(),
            before,
            after,
        }
    }

    /// Runs each pass once, with a marker after it, to see what its class is called.
    fn probe(&self, optimizer: &dyn Optimizer) -> FxHashMap<String, Vec<Pass>> {
        // A plugin that has not told `opt` the name of its pass is in the expansion under its class, which `opt` does
        // not take as a name.
        let is_named = |pass: &&Pass| {
            let check = || optimizer.output(&flags(&pass.alone(), &["-disable-output"]), b"").is_ok();
            pass.promise != Promise::Unknown || check()
        };
        let spelled_out = self.expansion(optimizer).active().filter(is_named);
        let written = self.pipeline.active().filter(|pass| pass.promise == Promise::Unknown);
        let mut passes: Vec<&Pass> = spelled_out.chain(written).filter(|it| it.promise != Promise::Composite).collect();
        passes.sort_by_key(|pass| pass.alone());
        passes.dedup_by_key(|pass| pass.alone());
        let pipeline: String = passes.iter().map(|pass| format!(",{},no-op-module", pass.alone())).collect();
        let mut log = Vec::new();
        // Whatever it has logged before a failure still holds.
        _ = optimizer.log(
            &flags(&format!("no-op-module{pipeline}"), &["-print-changed", "-disable-output"]),
            PROBE.as_bytes(),
            &mut log,
        );
        let log = String::from_utf8_lossy(&log);
        let ran = log.lines().filter_map(|line| Some(line.split_once("*** IR Dump After ")?.1.split_once(" on ")?.0));
        let ran: Vec<&str> = ran.collect();
        let mut classes: FxHashMap<String, Vec<Pass>> = FxHashMap::default();
        for (group, pass) in ran.split(|&class| class == "NoOpModulePass").skip(1).zip(passes) {
            // An adaptor runs passes of its own first.
            group.last().into_iter().for_each(|&class| classes.entry(class.to_owned()).or_default().push(pass.clone()));
        }
        for (class, name) in [("LoopSimplifyPass", "loop-simplify"), ("LCSSAPass", "lcssa")] {
            classes.insert(class.to_owned(), Pipeline::new(name, &self.pipeline.exempt).passes);
        }
        classes
    }
}
