//! The HTML report: its data, and what a browser makes of it.

use serde_json::{Value, json};

use crate::gate::{GENERATED, WRONG_OPT};
use crate::sandbox::{PASSING, Run, Sandbox};

/// The row of the first test, read as a browser would: the element ends at the first `<`.
fn first_row(sandbox: &Sandbox) -> Value {
    let page = sandbox.read("report.html");
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str::<Value>(data.split('<').next().unwrap()).unwrap()["rows"][0].take()
}

fn text(excerpt: &Value) -> String {
    excerpt["lines"].as_array().unwrap().iter().map(|line| format!("{}\n", line[1].as_str().unwrap())).collect()
}

#[test]
fn a_failure_has_the_checks_the_output_and_the_ir_of_its_function() {
    let failing =
        "define i8 @other(i8 %x) {\n; CHECK-LABEL: @other(\n; CHECK: xor\n  %y = xor i8 %x, 1\n  ret i8 %x\n}\n";
    let sandbox = Sandbox::with(&[("a.ll", &[GENERATED, failing].concat())]);
    sandbox.run("--html report.html .").exits(1);
    let evidence = first_row(&sandbox)[7]["evidence"].take();
    let after = "define i8 @other(i8 %x) {\n  ret i8 %x\n}\n";
    assert_eq!((text(&evidence["source"]), text(&evidence["checked"])), (failing.into(), after.into()));
    let transform = &evidence["transforms"][0];
    assert_eq!(text(&transform["before"]), "define i8 @other(i8 %x) {\n  %y = xor i8 %x, 1\n  ret i8 %x\n}\n");
    assert_eq!(text(&transform["after"]), after);
}

#[test]
fn a_miscompile_has_its_counterexample() {
    let sandbox = Sandbox::with(&[("wrong", WRONG_OPT), ("a.ll", &format!("{GENERATED}; CHECK: ret\n"))]);
    sandbox.run("--opt ./wrong --html report.html .").exits(1);
    let row = first_row(&sandbox);
    assert_eq!((&row[1], &row[7]["evidence"]["transforms"][0]["function"]), (&json!("MISCOMPILE"), &json!("sum")));
    assert!(text(&row[7]["evidence"]["transforms"][0]["after"]).contains("sub i32"));
    assert!(row[7]["refuted"][0]["counterexample"].as_str().unwrap().contains("%y"));
}

#[test]
fn names_and_output_stay_text_in_every_report() {
    let sandbox = Sandbox::with(&[("<!--<script>]]>\x01{{data}}.ll", "; RUN: cat %S/text && false\n")]);
    sandbox.write("text", b"</script><img src=x>]]>\n::error::\x00\x1b\xff");
    let flags =
        "--html report.html -o a.json --time-trace-output b.json --resultdb-output c.json --xunit-xml-output d.xml";
    sandbox.run(&format!("{flags} .")).exits(1);
    let (row, name) = (first_row(&sandbox), "suite :: <!--<script>]]>\x01{{data}}.ll");
    assert_eq!(row[0], name);
    assert!(row[7]["output"].as_str().unwrap().contains("</script><img src=x>]]>\n::error::\0\x1b\u{fffd}"));
    for (file, pointer) in
        [("a.json", "/tests/0/name"), ("b.json", "/traceEvents/0/name"), ("c.json", "/tests/0/testId")]
    {
        assert_eq!(serde_json::from_str::<Value>(&sandbox.read(file)).unwrap().pointer(pointer).unwrap(), name);
    }
    let xml = sandbox.read("d.xml");
    assert!(!xml.contains(['\0', '\x01', '\x1b']) && xml.matches("]]>").count() == xml.matches("<![CDATA[").count());
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_a_failure_and_makes_no_element_of_its_output() {
    let failing = format!("{GENERATED}; CHECK: <marquee>absent\n");
    let sandbox = Sandbox::with(&[("<marquee>.ll", &failing.replacen("%s", "\"%s\"", 2)), ("b.ll", PASSING)]);
    sandbox.run("--html report.html .").exits(1);
    let mut browser = sandbox.isolated("chromium");
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--disable-component-update"]);
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    browser.arg(format!("--user-data-dir={}", sandbox.outside("profile").display()));
    let output =
        browser.arg(format!("file://{}", sandbox.path("report.html").display())).output().expect("chromium on PATH");
    let page = Run::from(output).exits(0).says(">1 of 2 tests failed</h1>").says("<bdi class=\"\">b.ll</bdi>");
    page.says(">Checks</h3>").says(">IR after</h3>").says("&lt;marquee&gt;.ll").omits("</marquee>");
}
