//! Noting what passes through `opt` and FileCheck while a test runs, and making [`Evidence`] of it.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use rir_checker::CommandLine;
use rir_shell::{Call, Dispatch, Hook, Observed};
use rir_tool::MemoryHost;

use super::excerpt;
use crate::focus::global_in;
use crate::record::{Evidence, Excerpt, Record, Transform};
use crate::role::{Role, Tools};

const MOST_TRANSFORMS: usize = 6;

/// One run of `opt` or of FileCheck.
struct Sighting {
    line: usize,
    role: Role,
    input: Vec<u8>,
    output: Vec<u8>,
}

/// What the tools of a test read and wrote.
#[derive(Default)]
pub struct Sightings(RefCell<Vec<Sighting>>);

/// Leaves each command to `inner`, and adds to `sightings` if they are wanted.
pub struct Witness<'a> {
    pub inner: &'a dyn Hook,
    pub tools: &'a dyn Tools,
    pub sightings: Option<&'a Sightings>,
}

impl Hook for Witness<'_> {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        let mut dispatch = self.inner.dispatch(call);
        let Some(Sightings(sightings)) = self.sightings else { return dispatch };
        let (line, role) = (call.line, self.tools.role(call));
        let (input_file, output_file) = match role {
            Role::Opt => {
                let survey = rir_optimizer::survey(call.args);
                (survey.input, survey.output)
            }
            Role::FileCheck => {
                (CommandLine::parse(call.args, &MemoryHost::default()).ok().and_then(|it| it.input_file), None)
            }
            Role::Other => return dispatch,
        };
        // Now, since the output may replace it.
        let input = input_file.and_then(|file| read(&call.dir.join(file)));
        let (output_file, earlier) = (output_file.map(|file| call.dir.join(file)), dispatch.observer.take());
        dispatch.observed(move |observed: Observed| {
            earlier.into_iter().for_each(|observer| observer(observed.clone()));
            // What a failed `opt` leaves behind is no result, and would look as if it had deleted the IR.
            if role == Role::Opt && observed.status != 0 {
                return;
            }
            let output = output_file.and_then(|file| read(&file)).or(observed.stdout).unwrap_or_default();
            let input = input.or(observed.stdin).unwrap_or_default();
            sightings.borrow_mut().push(Sighting { line, role, input, output });
        })
    }
}

/// Only a regular file: reading a pipe would take its contents from the test.
fn read(path: &Path) -> Option<Vec<u8>> {
    let file = fs::metadata(path).ok().filter(|_| !path.starts_with("/dev"))?;
    (file.is_file() && file.len() <= Observed::LIMIT as u64).then(|| fs::read(path).ok())?
}

impl Sightings {
    /// Forgets an earlier attempt.
    pub fn clear(&self) {
        self.0.take();
    }

    /// The evidence for a failure. `mismatch` is the line of FileCheck's input at which the first check failed.
    pub fn into_evidence(self, record: &Record, mismatch: Option<usize>) -> Option<Evidence> {
        let places = &record.places;
        let (sightings, first) = (self.0.into_inner(), places.first()?);
        let source = read(&first.file)?;
        let source = String::from_utf8_lossy(&source);
        let label = first.column.and_then(|_| excerpt::label_above(&source, first.line));
        // A place without a column is a RUN line.
        let is_failing = |line: usize| places.iter().any(|place| place.column.is_none() && place.line == line);
        let failing = |role| sightings.iter().filter(move |it| it.role == role && is_failing(it.line));

        let checked = failing(Role::FileCheck).next_back().filter(|_| first.column.is_some());
        let checked = checked.and_then(|it| excerpt::text_of(&it.input));
        // A check may have wanted a line after the last.
        let mismatch = mismatch.zip(checked.as_ref()).map(|(line, input)| line.min(input.lines().count()));
        let checked = checked.map(|input| Excerpt::under_label(&input, label, mismatch));
        let mut transforms = Vec::new();
        for opt in failing(Role::Opt) {
            let Some((before, after)) = excerpt::text_of(&opt.input).zip(excerpt::text_of(&opt.output)) else {
                continue;
            };
            let refuted = record.refuted().filter(|(line, _)| *line == opt.line);
            let mut functions: Vec<_> = refuted.map(|(_, it)| Some(&*it.function)).collect();
            if functions.is_empty() {
                functions.push(label.and_then(global_in));
            }
            transforms.extend(functions.into_iter().take(MOST_TRANSFORMS - transforms.len()).map(|function| {
                Transform {
                    line: opt.line,
                    function: function.map(String::from),
                    before: Excerpt::of_ir(&before, function),
                    after: Excerpt::of_ir(&after, function),
                }
            }));
        }
        Some(Evidence { source: Excerpt::around(&source, first.line), checked, mismatch, transforms })
    }
}
