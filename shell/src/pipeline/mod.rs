//! Running one pipeline.
//!
//! All its processes start at once. The in-process commands then run one after another on the calling
//! thread, and whenever one of them would block, the [`pump`] serves the processes' pipes. So no
//! thread is needed, and nothing can deadlock.

mod execute;
mod negation;
mod plan;
mod plan_bash;
mod pump;
mod spool;
mod streams;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use self::plan::{Plan, Stage, Work};
use crate::bash::subset;
use crate::process::Launch;
use crate::redirect::Redirections;
use crate::state::{Abort, State};
use crate::syntax::Pipeline;
use crate::{CommandRecord, Session, Shell};

/// How much of a failed command's redirected output the transcript shows.
const REDIRECTED_SHOWN: u64 = 1024;

/// Runs `pipeline`, adds its commands to the transcript and returns its status.
pub(crate) fn run(session: &Session<'_>, state: &mut State, pipeline: &Pipeline) -> Result<i32, Abort> {
    if session.is_stopped() {
        return Err(Abort::Stopped);
    }
    let Shell::LikeBash { bash } = &session.shell else {
        let plan = plan::plan(session, state, pipeline)?;
        return follow(session, state, plan);
    };
    let plan = plan_bash::plan(session, state, pipeline, bash)?;
    Ok(match follow(session, state, plan)? {
        status if subset::is_inverted(pipeline) => i32::from(status == 0),
        minus_signal @ ..0 => 128 - minus_signal,
        status => status,
    })
}

fn follow(session: &Session<'_>, state: &mut State, plan: Plan<'_>) -> Result<i32, Abort> {
    match plan {
        Plan::Stages(stages) => run_stages(session, state, stages),
        Plan::Done(record) => {
            let status = record.status;
            state.records.push(record);
            Ok(status)
        }
    }
}

/// Runs one program, without redirections.
pub(crate) fn run_program(session: &Session<'_>, state: &mut State, launch: Launch) -> Result<i32, Abort> {
    let stage = Stage {
        words: launch.args.clone(),
        negation: negation::Negation::default(),
        redirections: Redirections::default(),
        work: Some(Work::Process(launch)),
        observer: None,
    };
    run_stages(session, state, vec![stage])
}

fn run_stages(session: &Session<'_>, state: &mut State, mut stages: Vec<Stage<'_>>) -> Result<i32, Abort> {
    let (records, result) = execute::execute(session, state, &mut stages);
    if let Err(Abort::Refused(_)) = result {
        return result.map(|()| 0);
    }
    let mut status = 0;
    for (position, (stage, mut record)) in stages.into_iter().zip(records).enumerate() {
        if result.is_ok() {
            record.status = stage.negation.apply(record.status);
        }
        if record.status != 0 {
            record.redirected = stage.redirections.written_paths().filter_map(start_of_file).collect();
        }
        if record.status != 0 || !session.pipefail {
            status = record.status;
        }
        state.records.push(CommandRecord {
            line: state.line,
            position,
            words: stage.words,
            dir: state.dir.clone(),
            ..record
        });
    }
    result.map(|()| status)
}

fn start_of_file(path: PathBuf) -> Option<(PathBuf, Vec<u8>)> {
    let file = path.is_file().then(|| File::open(&path))?.ok()?;
    let mut start = Vec::new();
    file.take(REDIRECTED_SHOWN).read_to_end(&mut start).ok()?;
    (!start.is_empty()).then_some((path, start))
}
