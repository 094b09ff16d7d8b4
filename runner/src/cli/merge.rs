//! `rir-lit merge`: join the reports of shards, and check that each test ran once.

use std::path::PathBuf;
use std::time::Duration;

use super::Exit;
use super::reports::ReportArgs;
use crate::error::{Error, Result};
use crate::messages::{self, Color};
use crate::record::{Code, Place, Record};
use crate::report::json::SavedReport;
use crate::report::{Event, LeftOut, Reporter, Summary, SummaryOptions, ValidationSummary, emit, finish_all};
use crate::shard::{Flaw, audit};

const EXAMPLES: &str = "\
Examples:
  rir-lit merge shard-*.json -o all.json --html all.html
  rir-lit merge shard-*.json --baseline main.json

Exit status: 0 if green; 1 if a test failed, a shard is missing, or a test ran twice or never;
2 for bad usage or a file that is not the report of a shard.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct MergeArgs {
    /// The JSON reports that the shards wrote with -o
    #[arg(value_name = "REPORT", required = true)]
    inputs: Vec<PathBuf>,
    /// When to use colours
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: Color,
    #[command(flatten)]
    reports: ReportArgs,
}

pub(super) fn run(args: &MergeArgs) -> Result<Exit> {
    let mut shards = Vec::new();
    for path in &args.inputs {
        let mut report = SavedReport::read(path)?;
        let not_a_shard = || format!("{} is not from rir-lit --num-shards M --run-shard N", path.display());
        shards.push((report.shard.take().ok_or_else(|| Error::new(not_a_shard()))?, report));
    }
    shards.sort_by_key(|(saved, _)| saved.shard.number);
    let mut left_out = Vec::new();
    for (saved, report) in &mut shards {
        report.tests.extend(saved.omitted_records());
        // A test that ran, but whose result the report does not give, must not count as vanished from the baseline.
        left_out.extend([std::mem::take(&mut saved.excluded), LeftOut::named(saved.shard.unlisted.clone())]);
    }
    let listed = shards.iter().map(|(saved, report)| (&saved.shard, report.tests.iter().map(|it| &*it.name).collect()));
    let flaws = audit(&listed.collect::<Vec<_>>());

    let summary = Summary::new(SummaryOptions { color: args.color.is_on_for_stdout(), ..SummaryOptions::default() });
    let reporters: Vec<Box<dyn Reporter>> = vec![Box::new(summary), Box::new(ValidationSummary::new(false))];
    let mut reporters = args.reports.add_to(reporters, None, &left_out)?;
    let (mut workers, mut seconds, mut has_failure) = (0_usize, 0.0_f64, false);
    for (_, report) in shards {
        // The shards ran side by side, each with workers of its own.
        let first_worker = workers;
        seconds = seconds.max(report.elapsed);
        for record in report.tests {
            let worker = first_worker.saturating_add(record.worker);
            workers = workers.max(worker.saturating_add(1));
            has_failure |= record.code.is_failure();
            emit(&mut reporters, Event::Recorded(&Record { worker, change: None, ..record }));
        }
    }
    // Each flaw becomes a failed result, so that no joined report looks green.
    flaws.iter().for_each(|flaw| emit(&mut reporters, Event::Recorded(&record_of(flaw))));
    let are_content = finish_all(&mut reporters, Duration::try_from_secs_f64(seconds).unwrap_or_default());
    flaws.iter().for_each(|flaw| messages::error(&flaw.message));
    let is_red = !are_content || !flaws.is_empty() || has_failure && args.reports.failures_are_red();
    Ok(if is_red { Exit::Red } else { Exit::Green })
}

fn record_of(Flaw { name, message }: &Flaw) -> Record {
    let places = vec![Place { file: PathBuf::new(), line: 1, column: None, message: message.clone() }];
    Record { name: name.clone(), code: Code::Unresolved, output: message.clone(), places, ..Record::default() }
}
