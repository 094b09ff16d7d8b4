//! Configs, generated checks, reports and a history from the first release still open. See `tests/stored`.

use std::fs;

use serde_json::Value;
use walkdir::WalkDir;

use crate::sandbox::{Sandbox, in_repository};

fn stored() -> Sandbox {
    let (sandbox, top) = (Sandbox::with(&[]), in_repository("tests/stored"));
    for file in WalkDir::new(&top).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        sandbox.write(file.path().strip_prefix(&top).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    sandbox
}

fn entries(sandbox: &Sandbox, report: &str) -> Vec<Value> {
    serde_json::from_value(serde_json::from_str::<Value>(&sandbox.read(report)).unwrap()["tests"].take()).unwrap()
}

/// Whether `new` has all that `old` has. It may have further fields.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, old)| holds(&new[name], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(a, b)| holds(a, b))
        }
        _ => new == old,
    }
}

#[test]
fn the_suite_gives_the_results_of_its_stored_report() {
    let sandbox = stored();
    let run = sandbox.run("--baseline report.json -o now.json suite").exits(0);
    run.says("Against the baseline report.json:\n  Still failing: 2\n").omits("No longer proved").says("MISCOMPILE");
    let codes = |report| {
        let codes =
            entries(&sandbox, report).into_iter().map(|test| (test["name"].to_string(), test["code"].to_string()));
        std::collections::BTreeMap::from_iter(codes)
    };
    assert_eq!(codes("now.json"), codes("report.json"));
    sandbox.run("--num-shards 2 --run-shard 1 --shard-times report.json --ignore-fail suite").exits(0);
}

#[test]
fn stored_shards_merge_with_nothing_lost() {
    let sandbox = stored();
    sandbox.run("merge shard-1.json shard-2.json --baseline report.json -o all.json --html all.html").exits(0);
    let merged = entries(&sandbox, "all.json");
    for mut old in [entries(&sandbox, "shard-1.json"), entries(&sandbox, "shard-2.json")].concat() {
        // `merge` numbers the workers anew.
        old.as_object_mut().unwrap().remove("worker");
        assert!(merged.iter().any(|new| holds(new, &old)), "{old}");
    }
    assert_eq!(merged.len(), 8);
}

#[test]
fn generated_checks_are_fresh_and_are_written_again_alike() {
    let sandbox = stored();
    sandbox.run("update --check suite/generated.ll suite/with-flags.ll").exits(0).says("2 unchanged");
    for name in ["suite/generated.ll", "suite/with-flags.ll"] {
        let original = sandbox.read(name);
        sandbox.write(name, original.replace("-NEXT:    ret i32", "-NEXT:    ret i64"));
        sandbox.run(&format!("update {name}")).exits(0).says("1 updated");
        assert_eq!(sandbox.read(name), original);
    }
}

#[test]
fn the_history_selects_and_orders() {
    let sandbox = stored();
    sandbox.run("--no-validate suite/xfail.test").exits(0);
    let mut files = fs::read_dir(sandbox.outside("cache/rir-lit")).unwrap().map(|entry| entry.unwrap().path());
    fs::copy(sandbox.path("history.times"), files.find(|file| file.is_file()).unwrap()).unwrap();
    assert_eq!(sandbox.run("-j1 --filter-failed suite").order(), ["sub/miscompile.ll", "fails.test"]);
}
