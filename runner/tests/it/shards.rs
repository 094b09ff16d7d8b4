//! Shards, `merge`, and Bazel's test protocol.

use std::fs;

use crate::sandbox::{FAILING, PASSING, Run, Sandbox};

fn five_tests() -> Sandbox {
    Sandbox::with(&["a.ll", "b.ll", "c.ll", "d.ll", "e.ll"].map(|name| (name, PASSING)))
}

fn shard(sandbox: &Sandbox, number: usize, flags: &str) -> Run {
    sandbox.run(&format!("-j1 --order lexical --num-shards 2 --run-shard {number} -o {number}.json {flags} ."))
}

#[test]
fn a_times_file_balances_the_shards() {
    let sandbox = five_tests();
    sandbox.write("times", "\u{feff}1.0e0 a.ll\r\n-9 suite :: b.ll\n2 c.ll\n3 d.ll\n");
    assert_eq!(shard(&sandbox, 1, "--shard-times times").order(), ["b.ll"]);
    assert_eq!(shard(&sandbox, 2, "--shard-times times").order(), ["a.ll", "c.ll", "d.ll", "e.ll"]);
    sandbox.run("merge 1.json 2.json").exits(0).says("Passed: 5");
    let report = r#"{"elapsed": 9, "tests": [{"name": "suite :: e.ll", "code": "PASS", "elapsed": 9},
        {"name": "suite :: a.ll", "code": "PASS", "elapsed": 1}, {"name": "suite :: b.ll", "code": "PASS", "elapsed": 1}]}"#;
    sandbox.write("times", report);
    assert_eq!(shard(&sandbox, 1, "--shard-times times").order(), ["e.ll"]);
    sandbox.write("times", "1 a.ll\nsoon b.ll\n");
    shard(&sandbox, 1, "--shard-times times").exits(2).says("times:2");
}

#[test]
fn merge_joins_the_results_and_takes_a_baseline() {
    let sandbox = five_tests();
    sandbox.write("b.ll", FAILING);
    shard(&sandbox, 1, "--report-failures-only").exits(0);
    shard(&sandbox, 2, "").exits(1);
    sandbox.run("merge 2.json 1.json -o all.json --html all.html").exits(1).says("suite :: b.ll").omits("never");
    assert!(sandbox.read("all.html").contains(r#"[1,"; RUN: false"]"#));
    sandbox.run("merge 1.json 2.json --baseline all.json").exits(0);
    sandbox.run("merge 1.json --baseline all.json --allow-lost-tests").exits(1);
    sandbox.run("merge all.json").exits(2).says("--num-shards");
}

#[test]
fn shards_that_report_only_failures_are_compared_in_full() {
    let sandbox = five_tests();
    sandbox.write("b.ll", FAILING);
    sandbox.run("-o main.json .").exits(1);
    let merge = |flags: &str| {
        for number in [1, 2] {
            shard(&sandbox, number, &format!("--report-failures-only {flags}"));
        }
        sandbox.run("merge 1.json 2.json --baseline main.json")
    };
    merge("").exits(0).says("Passed: 4").says("Still failing: 1");
    merge("--filter-out c.ll").exits(0).says("Passed: 3");
    sandbox.write("b.ll", PASSING);
    sandbox.write("c.ll", "; REQUIRES: nothing\n; RUN: true\n");
    fs::remove_file(sandbox.path("d.ll")).unwrap();
    merge("").exits(1).says("Fixed: 1").says("Newly disabled: 1").says("Vanished: 1\n    suite :: d.ll");
    assert!(!sandbox.read("1.json").contains(r#""code":"PASS""#));
}

#[test]
fn merge_reads_a_shard_that_names_its_passes_without_their_results() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING)]);
    sandbox.run("-o main.json .").exits(0);
    let shard =
        r#"{"number": 1, "of": 1, "fingerprint": "0", "roll": ["suite :: a.ll"], "unlisted": ["suite :: a.ll"]}"#;
    sandbox.write("1.json", format!(r#"{{"rir_format": 1, "elapsed": 1, "shard": {shard}, "tests": []}}"#));
    sandbox.run("merge 1.json --baseline main.json").exits(0);
}

#[test]
fn merge_is_red_unless_each_shard_is_there_once() {
    let sandbox = five_tests();
    shard(&sandbox, 1, "");
    shard(&sandbox, 2, "");
    sandbox.run("merge 1.json --xunit-xml-output all.xml").exits(1).says("shard 2 of 2 is missing");
    assert!(sandbox.read("all.xml").contains(r#"failures="1""#));
    sandbox.run("merge 1.json 2.json 2.json").exits(1).says("is given twice");
    sandbox.run("--num-shards 3 --run-shard 2 -o third.json .");
    sandbox.run("merge 1.json third.json").exits(1).says("not part of a run with 2 shards");
    sandbox.write("f.ll", PASSING);
    shard(&sandbox, 1, "");
    sandbox.run("merge 1.json 2.json").exits(1).says("found other tests");
}

#[test]
fn merge_is_red_if_a_test_ran_twice_or_never() {
    let sandbox = five_tests();
    sandbox.write("times", "9 b.ll\n1 a.ll\n1 c.ll\n");
    shard(&sandbox, 1, "--shard-times times");
    shard(&sandbox, 2, "");
    sandbox.run("merge 1.json 2.json").exits(1).says("b.ll ran 2 times").says("a.ll never ran");
    shard(&sandbox, 1, "--max-tests 2");
    sandbox.run("merge 1.json 2.json").exits(1).says("e.ll never ran").omits("a.ll");
}

#[test]
fn bazels_protocol() {
    let sandbox = five_tests();
    sandbox.write("b.ll", "; RUN: echo %t | FileCheck %s\n; CHECK: /action/rir-lit-\n");
    fs::create_dir(sandbox.outside("action")).unwrap();
    let run = |index: &str, filter: &str| {
        let mut command = sandbox.command(".");
        command.env("TEST_TOTAL_SHARDS", "2").env("TEST_SHARD_INDEX", index).env("TESTBRIDGE_TEST_ONLY", filter);
        command.env("TEST_SHARD_STATUS_FILE", sandbox.path("status")).env("XML_OUTPUT_FILE", sandbox.path("test.xml"));
        Run::of(command.env("TEST_TMPDIR", sandbox.outside("action")).env("TMPDIR", "/no/such/folder"))
    };
    run("1", "").exits(0).gives(&[("b.ll", "PASS"), ("d.ll", "PASS")]);
    assert!(sandbox.path("status").exists() && !sandbox.outside("cache").exists());
    assert!(sandbox.read("test.xml").contains(r#"tests="2""#));
    run("0", "d.ll").exits(0).gives(&[("d.ll", "PASS")]);
    run("2", "").exits(2).says("TEST_SHARD_INDEX");
}
