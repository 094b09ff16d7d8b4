//! Choosing and ordering the tests of a run.

use std::env;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::{History, changed, times};
use crate::error::{Error, Result};
use crate::messages::Level;
use crate::script::Pattern;
use crate::shard::Shard;
use crate::suite::{Discovered, Test};
use crate::{bazel, focus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    Lexical,
    Random,
    Smart,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionOptions {
    /// Run only the tests whose name matches, ignoring case [env: LIT_FILTER]
    #[arg(long, value_name = "REGEX")]
    filter: Option<String>,
    /// Leave out the tests whose name matches, ignoring case [env: LIT_FILTER_OUT]
    #[arg(long, value_name = "REGEX")]
    filter_out: Option<String>,
    /// Run only the tests that failed last time
    #[arg(long)]
    filter_failed: bool,
    /// Run only the tests that differ from this Git revision, or whose inputs or configs do
    #[arg(long, value_name = "REV", conflicts_with = "watch")]
    changed: Option<String>,
    /// Run at most this many tests
    #[arg(long, value_name = "N")]
    max_tests: Option<NonZeroUsize>,
    /// Split the tests into this many shards [env: LIT_NUM_SHARDS]
    #[arg(long, value_name = "M")]
    num_shards: Option<NonZeroUsize>,
    /// Run this shard, from 1 to M [env: LIT_RUN_SHARD]
    #[arg(long, value_name = "N")]
    run_shard: Option<NonZeroUsize>,
    /// Balance the shards by these times: a JSON report, or a .lit_test_times.txt
    #[arg(long, value_name = "FILE")]
    shard_times: Option<PathBuf>,
    /// The order in which tests start; smart is last time's failures first, then the slowest
    #[arg(long, default_value = "smart", overrides_with = "shuffle")]
    order: Order,
    /// The same as --order=random
    #[arg(long)]
    shuffle: bool,
    /// The same as --order=smart
    #[arg(short, long, hide = true)]
    incremental: bool,
    /// Exit with 0 if the filters leave no test
    #[arg(long)]
    allow_empty_runs: bool,
}

pub struct Selection<'a> {
    /// In the order in which they start. Empty only if that was allowed.
    pub selected: Vec<&'a Test>,
    /// Left out by a filter or by `--max-tests`.
    pub excluded: Vec<&'a Test>,
    pub of_other_shards: Vec<&'a Test>,
    pub shard: Option<Shard>,
}

impl SelectionOptions {
    pub fn order(&self) -> Order {
        if self.shuffle { Order::Random } else { self.order }
    }

    /// If there are `functions`, a test must have one of them.
    pub fn select<'a>(
        &self,
        found: &'a Discovered,
        functions: &[String],
        history: &History,
        level: Level,
    ) -> Result<Selection<'a>> {
        if self.incremental {
            level.warn("--incremental is deprecated: tests that failed last time always run first");
        }
        let shard = self.shard()?;
        let (mut selected, mut excluded) = self.filtered(found, functions, history)?;
        if selected.is_empty() {
            let since =
                self.changed.as_ref().map(|revision| format!(" that changed since {revision}")).unwrap_or_default();
            let problem = format!("filter did not match any tests{since} (of {} discovered).", found.tests.len());
            if !self.allow_empty_runs {
                return Err(Error::new(format!("{problem}  Use '--allow-empty-runs' to suppress this error.")));
            }
            level.warn(problem);
        }
        let mut of_other_shards = Vec::new();
        let shard = shard.map(|(number, of)| Shard::new(number, of, &selected));
        if let Some(shard @ Shard { number: run, of: shards, .. }) = &shard {
            // Shards are cut before the history orders them, since each machine has its own history.
            let times = self.shard_times.as_deref().map(times::read).transpose()?;
            let (all, mut owned) = (selected.len(), shard.owns(&selected, times.as_ref()).into_iter());
            of_other_shards.extend(selected.extract_if(.., |_| owned.next() == Some(false)));
            level.note(format_args!("Selecting shard {run}/{shards} = size {}/{all}", selected.len()));
            if selected.is_empty() {
                level.warn("shard does not contain any tests.  Consider decreasing the number of shards.");
            }
        }
        self.sort(&mut selected, history);
        excluded.extend(selected.drain(self.max_tests.map_or(usize::MAX, NonZeroUsize::get).min(selected.len())..));
        Ok(Selection { selected, excluded, of_other_shards, shard })
    }

    /// The tests that pass the filters, and the others.
    pub fn filtered<'a>(
        &self,
        found: &'a Discovered,
        functions: &[String],
        history: &History,
    ) -> Result<(Vec<&'a Test>, Vec<&'a Test>)> {
        let wanted = name_pattern(self.filter.clone().or_else(bazel::filter).as_deref(), "LIT_FILTER")?;
        let unwanted = name_pattern(self.filter_out.as_deref(), "LIT_FILTER_OUT")?;
        let (mut selected, mut excluded) = (Vec::with_capacity(found.tests.len()), Vec::new());
        let changed = self.changed.as_ref().map(|revision| changed::since(revision, found)).transpose()?;
        for (index, test) in found.tests.iter().enumerate() {
            let matches =
                |pattern: &Option<Pattern>| pattern.as_ref().map(|pattern| pattern.search(&test.name())).transpose();
            let passes = matches(&wanted).map_err(Error::new)? != Some(false)
                && matches(&unwanted).map_err(Error::new)? != Some(true)
                && (!self.filter_failed || history.last_run(test).0)
                && changed.as_ref().is_none_or(|changed| changed[index])
                && (functions.is_empty() || !focus::present(test, functions).is_empty());
            if passes { &mut selected } else { &mut excluded }.push(test);
        }
        Ok((selected, excluded))
    }

    fn sort(&self, tests: &mut [&Test], history: &History) {
        match self.order() {
            Order::Lexical => {}
            Order::Random => {
                let random = RandomState::new();
                tests.sort_by_cached_key(|test| random.hash_one(std::ptr::from_ref(*test)));
            }
            Order::Smart => tests.sort_by_cached_key(|test| {
                let (failed, seconds) = history.last_run(test);
                // The bits of floats that are not negative are ordered as their values are.
                std::cmp::Reverse((failed, seconds.to_bits()))
            }),
        }
    }

    /// This shard's number, from 1, and the number of shards.
    fn shard(&self) -> Result<Option<(usize, usize)>> {
        let run = count_from(self.run_shard, "LIT_RUN_SHARD")?;
        match (run, count_from(self.num_shards, "LIT_NUM_SHARDS")?) {
            (None, None) => bazel::accept_shard(),
            (Some(run), Some(shards)) if run <= shards => Ok(Some((run, shards))),
            (Some(_), Some(_)) => Err(Error::new("--run-shard must be between 1 and --num-shards (inclusive)")),
            _ => Err(Error::new("--num-shards and --run-shard must be used together")),
        }
    }
}

fn name_pattern(flag: Option<&str>, variable: &str) -> Result<Option<Pattern>> {
    let text = flag.map(str::to_owned).or_else(|| env::var(variable).ok().filter(|text| !text.is_empty()));
    text.map(|text| Pattern::python(&format!("(?i){text}")).checked().map_err(Error::new)).transpose()
}

/// How many workers `-j` asks for, or else the environment, or else the machine.
pub fn worker_count(flag: Option<NonZeroUsize>) -> Result<usize> {
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let wanted = count_from(flag, "LIT_MAX_WORKERS")?.unwrap_or_else(cores);
    let fitting = rir_shell::reserve_descriptors(wanted);
    if fitting < wanted {
        Level::Warning.warn(format_args!("using {fitting} of {wanted} workers, for lack of open files (ulimit -n)"));
    }
    Ok(fitting)
}

/// The value of a flag, or else of the environment variable that is its default.
fn count_from(flag: Option<NonZeroUsize>, variable: &str) -> Result<Option<usize>> {
    let from_variable = || {
        let text = env::var(variable).ok().filter(|text| !text.is_empty())?;
        Some(text.parse().map_err(|_| Error::new(format!("{variable} must be a positive integer, not '{text}'"))))
    };
    Ok(flag.map(Ok).or_else(from_variable).transpose()?.map(NonZeroUsize::get))
}
