//! Running a pipeline over a module.

use rir_analysis::effects::function_is;
use rir_ir::print::ModuleNumbers;
use rir_ir::{AttrKind, AttrPlace, Function, Module};
use rir_tool::Invocation;
use rir_transform::pass::{Env, Kind, PassError};

use super::args::CommandLine;
use super::pipeline::{Pipeline, Stage, Step};
use super::trace::function_text;
use super::{Error, Stop};

pub fn run(module: &mut Module, pipeline: &Pipeline, line: &CommandLine, io: &mut Invocation<'_>) -> Result<(), Error> {
    line.tracing.start(module, io.stderr)?;
    // The last pass that may have changed the module since it was verified.
    let mut unverified = None;
    let mut is_input_verified = line.verify;
    let last = line.verify.then_some(&Stage::Verify);
    for stage in pipeline.stages.iter().chain(last) {
        match stage {
            Stage::Functions(steps) => {
                let mut numbers = None;
                for index in 0..module.functions.len() {
                    steps.iter().try_for_each(|step| run_step(module, index, step, line, &mut numbers, io))?;
                }
                unverified = steps.iter().rev().find_map(changing_pass).or(unverified);
            }
            Stage::Verify if is_input_verified && unverified.is_none() => {}
            Stage::Verify => {
                rir_ir::verify(module).map_err(|error| match unverified.filter(|_| is_input_verified) {
                    Some(pass) => Error::Stop(Stop::Broken(format!("after {pass}: {error}"))),
                    None => Error::Ordinary(format!("{error}\nerror: Broken module found, compilation aborted!")),
                })?;
                (unverified, is_input_verified) = (None, true);
            }
            Stage::PrintModule => super::trace::write_module(module, io.stderr)?,
        }
    }
    Ok(line.tracing.finish(io.stderr)?)
}

fn changing_pass(step: &Step) -> Option<&'static str> {
    match step {
        Step::Run { pass, .. } if pass.kind != Kind::Printer => Some(pass.name),
        _ => None,
    }
}

fn run_step(
    module: &mut Module,
    index: usize,
    step: &Step,
    line: &CommandLine,
    module_numbers: &mut Option<ModuleNumbers>,
    io: &mut Invocation<'_>,
) -> Result<(), Error> {
    io.cancel.check()?;
    let Step::Run { pass, parameters, memory_ssa } = step else {
        return Ok(write!(io.stderr, "\n{}", function_text(module, index))?);
    };
    if pass.kind != Kind::Printer && function_is(&module.ctx, &module.functions[index], AttrKind::OptNone) {
        return Ok(());
    }
    let before = line.tracing.before_pass(module, index, pass, io.stderr)?;
    let stand_in = Function::new(module.functions[index].global, &[]);
    let mut function = std::mem::replace(&mut module.functions[index], stand_in);
    let (ctx, options, memory_ssa) = (&module.ctx, &line.options, *memory_ssa);
    let observer = line.tracing.observer();
    let mut env = Env {
        ctx,
        module,
        cancel: io.cancel,
        parameters,
        options,
        memory_ssa,
        result_attr: None,
        log: io.stderr,
        module_numbers,
        observer,
    };
    (pass.run)(&mut function, &mut env).map_err(|error| match error {
        PassError::Cancelled => Error::Stop(Stop::Cancelled),
        PassError::Failed(why) => Error::Ordinary(format!("error: {why}")),
        PassError::Unsupported(what) => Error::lacking(format_args!("cannot run {}: {what}", pass.name)),
    })?;
    if let Some(attr) = env.result_attr {
        let attrs = ctx.with_attr(function.attrs(ctx, AttrPlace::Return), attr);
        module.ctx.global_mut(function.global).attrs.set(AttrPlace::Return, attrs);
    }
    module.functions[index] = function;
    Ok(line.tracing.after_pass(module, index, pass, before, io.stderr)?)
}
