//! The action, and the templates in `ci/templates/`.

use std::fs;

use serde_json::Value;

use crate::sandbox::{FAILING, PASSING, Run, Sandbox, in_repository};

fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&fs::read_to_string(in_repository(path)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs CMake"]
fn ctest_can_run_one_shard_or_those_that_failed() {
    let sandbox = Sandbox::with(&[("tests/a.ll", PASSING), ("tests/b.ll", FAILING), ("tests/c.ll", PASSING)]);
    fs::copy(in_repository("../ci/templates/CMakeLists.txt"), sandbox.path("CMakeLists.txt")).unwrap();
    let program = concat!("-DRIR_LIT=", env!("CARGO_BIN_EXE_rir-lit"));
    Run::of(sandbox.isolated("cmake").args(["-B", "my build", program])).exits(0);
    let ctest = |args: &[&str]| Run::of(sandbox.isolated("ctest").current_dir(sandbox.path("my build")).args(args));
    ctest(&["-R", "lit-1"]).exits(0).omits("lit-merge");
    ctest(&["-R", "lit-2"]).exits(8);
    ctest(&["-j4"]).exits(8).says("lit-2 (Failed)").says("lit-merge (Failed)");
    assert!(sandbox.read("my build/lit.html").contains("b.ll"));
    sandbox.write("tests/b.ll", PASSING);
    ctest(&["--rerun-failed"]).exits(0).says("lit-merge").omits("lit-1");
    // A shard that breaks down leaves no report to be joined.
    sandbox.write("tests/lit.yaml", "no such key: 1\n");
    ctest(&["-R", "lit-2|lit-merge"]).exits(8).says("lit-merge (Failed)");
}

#[test]
fn one_job_of_the_workflow_builds_before_the_others_start() {
    let workflow = yaml("../ci/templates/github-workflow.yml");
    let jobs = workflow["jobs"].as_object().unwrap();
    assert_eq!(Vec::from_iter(jobs.keys().filter(|name| jobs[*name]["needs"].is_null())), ["build"]);
}

#[test]
fn the_action_caches_its_build_under_a_key_that_follows_the_sources() {
    let action = yaml("../action.yml");
    let step = action["runs"]["steps"].as_array().unwrap().iter().find(|step| step["id"] == "sources").unwrap();
    let sandbox = Sandbox::with(&[("runner/src/lib.rs", "one"), ("Cargo.lock", "")]);
    let key = || {
        let mut bash = sandbox.isolated("bash");
        bash.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
        bash.env("GITHUB_ACTION_PATH", sandbox.path("")).env("GITHUB_OUTPUT", "/dev/stdout");
        Run::of(&mut bash).exits(0).says("key=rir-lit-").stdout
    };
    let first = key();
    sandbox.write("target/debug/rir-lit", "built");
    assert_eq!(key(), first);
    sandbox.write("runner/src/lib.rs", "two");
    assert_ne!(key(), first);
}
