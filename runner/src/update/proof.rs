//! Which of the functions whose checks change have no proof that the change is right. A reviewer must read those.

use rir_validator::Verdict;

use crate::record::RunResult;

/// A function whose new checks rest on no proof.
#[derive(Debug)]
pub struct Unproved {
    pub function: String,
    pub reason: String,
}

/// Those of the `changed` functions that are not proved for each of the RUN lines at `feeding`.
pub(super) fn unproved(changed: &[String], feeding: &[usize], results: &[RunResult]) -> Vec<Unproved> {
    let doubt_in = |run: &RunResult, function: &str| {
        let open = run.functions.iter().find(|it| it.function == function && it.verdict != Verdict::Proved);
        let open = open.map(|it| format!("{}: {}", it.verdict, it.reason));
        run.not_validated.as_ref().map(|why| format!("not validated: {why}")).or(open)
    };
    let is_validated = feeding.iter().all(|line| results.iter().any(|run| run.line == *line));
    let doubt = |function: &String| {
        let reason = match is_validated {
            true => results.iter().find_map(|run| doubt_in(run, function))?,
            false => "not validated: only what opt does is validated".to_owned(),
        };
        Some(Unproved { function: function.clone(), reason })
    };
    changed.iter().filter_map(doubt).collect()
}
