//! The report files.

use rir_lit::record::Code;
use rir_lit::report::json::{FORMAT_VERSION, SavedReport};
use serde_json::Value;

use crate::sandbox::{FAILING, PASSING, Sandbox};

fn json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

#[test]
fn json_can_be_read_back_with_the_places_of_failures() {
    let failing = "; RUN: echo a | FileCheck %s\n; CHECK: b\n";
    let sandbox = Sandbox::with(&[("a.ll", PASSING), ("b.ll", failing), ("c.ll", PASSING)]);
    sandbox.run("-j1 --color always --filter-out c.ll -o report.json .").exits(1).says("\x1b[");
    let report = SavedReport::read(&sandbox.path("report.json")).unwrap();
    assert_eq!(report.rir_format, FORMAT_VERSION);
    let [passed, failed] = &report.tests[..] else { panic!("{report:?}") };
    assert_eq!((passed.name.as_str(), passed.code, failed.code), ("suite :: a.ll", Code::Pass, Code::Fail));
    assert!(failed.start >= passed.start + passed.elapsed.unwrap());
    assert!(!failed.output.contains('\x1b'));
    let places: Vec<_> = failed.places.iter().map(|place| (place.file.clone(), place.line)).collect();
    assert_eq!(places, [(sandbox.path("b.ll"), 2), (sandbox.path("b.ll"), 1)]);
}

#[test]
fn junit_keeps_names_and_output_as_text() {
    let sandbox = Sandbox::with(&[
        ("lit.yaml", "name: my.suite\n"),
        ("x.y/<&\">.ll", "; RUN: printf ']]\\001>\\377' && false\n"),
        ("skipped.ll", "; REQUIRES: no\n; RUN: true\n"),
    ]);
    sandbox.run("--xunit-xml-output report.xml .").exits(1);
    let xml = sandbox.read("report.xml");
    for expected in [
        r#"<testsuite name="my-suite" tests="2" failures="1" skipped="1""#,
        r#"<testcase classname="my-suite.my-suite" name="skipped.ll""#,
        r#"<skipped message="Missing required feature(s): no"/>"#,
        r#"<testcase classname="my-suite.x_y" name="&lt;&amp;&quot;&gt;.ll""#,
        "\n]]]]><![CDATA[>\u{fffd}\n",
    ] {
        assert!(xml.contains(expected), "no {expected} in {xml}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_red_and_reported() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::with(&[]);
    std::fs::write(sandbox.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9.ll")), PASSING).unwrap();
    sandbox.run("-o report.json .").exits(1).says("its name is not valid UTF-8");
    assert_eq!(json(&sandbox, "report.json")["tests"][0]["name"], "suite :: caf\u{fffd}.ll");
}

#[test]
fn time_trace_and_resultdb() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING), ("b.ll", FAILING)]);
    sandbox.run("--report-failures-only --time-trace-output trace.json --resultdb-output db.json .").exits(1);
    let events = json(&sandbox, "trace.json")["traceEvents"].take();
    assert_eq!(
        (&events[0]["name"], &events[0]["ph"], &events[1]),
        (&"suite :: b.ll".into(), &"X".into(), &Value::Null)
    );
    let test = json(&sandbox, "db.json")["tests"][0].take();
    assert_eq!((&test["status"], &test["expected"]), (&"FAIL".into(), &false.into()));
}

#[test]
fn a_report_that_cannot_be_written_makes_the_run_red() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING)]);
    sandbox
        .run("--ignore-fail -o missing/report.json --xunit-xml-output report.xml .")
        .exits(1)
        .says("cannot write the report");
    assert!(sandbox.read("report.xml").contains("a.ll"));
}

#[test]
fn an_empty_shard_still_writes_its_report() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING)]);
    sandbox.run("--num-shards 2 --run-shard 2 -o report.json .").exits(0);
    assert_eq!(json(&sandbox, "report.json")["tests"], Value::Array(Vec::new()));
}

#[test]
fn unique_names_keep_earlier_reports() {
    let sandbox = Sandbox::with(&[("a.ll", PASSING), ("out/.keep", "")]);
    for _ in 0..2 {
        sandbox.run("--use-unique-output-file-name -o out/report.json .").exits(0);
    }
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 3);
}
