//! The HTML report: its data, and what a browser makes of it.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::gate::{GENERATED, WRONG_OPT};
use crate::sandbox::{PASSING, Sandbox};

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
    assert!(row[7]["refuted"][0][1]["counterexample"].as_str().unwrap().contains("%y"));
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

/// A report with each kind of result.
fn mixed_report() -> Sandbox {
    let lines: String = (1..=700).map(|number| format!("row {number}\n")).collect();
    let long = "; RUN: FileCheck %s < %S/lines\n; CHECK: row 305\n; CHECK-NEXT: row 999\n";
    let two = format!("{GENERATED}; CHECK: ret\n{}", GENERATED.split_once('\n').unwrap().1.replace("@sum", "@more"));
    let waived = format!("{GENERATED}; CHECK: ret\n; rir-lit: waive @sum: known to be wrong\n");
    let marked_up =
        format!("{}; CHECK: <marquee>absent\n", GENERATED.replace("add", "xor").replacen("%s", "\"%s\"", 2));
    let sandbox = Sandbox::with(&[
        ("wrong", &WRONG_OPT.replace("#!/bin/sh\n", "#!/bin/bash\nset -o pipefail\n")),
        ("lines", &lines),
        ("<marquee>.ll", &marked_up),
        ("long.ll", long),
        ("miscompile.ll", &two),
        ("plain.ll", PASSING),
        ("tool.ll", &format!("{GENERATED}; CHECK: ret\nnonsense\n")),
        ("waived.ll", &waived),
    ]);
    sandbox.run("--opt ./wrong --html report.html .").exits(1);
    sandbox
}

fn title(browser: &mut Browser) -> String {
    browser.eval("document.querySelector('h2')?.childNodes[1].data ?? ''").as_str().unwrap().replace("suite :: ", "")
}

fn go_back(browser: &mut Browser) {
    browser.eval("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })");
}

/// One browser serves all the parts, since it takes longer to start than they take to run.
#[test]
#[ignore = "needs Chromium"]
fn the_page_works_in_a_browser() {
    let sandbox = mixed_report();
    let mut browser = Browser::open(&sandbox);
    for part in [
        output_makes_no_element,
        the_address_links_to_what_is_shown,
        a_link_to_no_test_says_so,
        the_mismatch_is_marked_and_in_sight,
        the_command_is_by_the_title_and_can_be_copied,
        a_failed_tool_has_the_headline,
        counts_of_verdicts_are_filters,
        each_counterexample_is_beside_its_function,
        slowest_first_shows_the_slowest,
        arrows_move_in_the_list_and_scroll_a_pane,
        badges_are_legible,
    ] {
        browser.load("");
        part(&mut browser);
    }
}

fn output_makes_no_element(browser: &mut Browser) {
    browser.click(".row", "<marquee>.ll");
    assert_eq!(browser.texts("h1"), ["4 of 6 tests failed"]);
    assert_eq!(browser.texts("h3")[..4], ["Checks", "Output", "IR before opt at line 1", "IR after"]);
    assert!(browser.texts("marquee").is_empty() && browser.texts(".failing")[0].contains("<marquee>absent"));
}

fn the_address_links_to_what_is_shown(browser: &mut Browser) {
    browser.click(".row", "tool.ll");
    browser.press("/");
    browser.type_in("long");
    assert_eq!(title(browser), "long.ll");
    let searched = browser.eval("location.hash");
    browser.click("#clear", "");
    browser.click("#filters button", "PASS");
    let filtered = browser.eval("location.hash");
    for (expected, rows) in [("long.ll", 6), ("long.ll", 1), ("tool.ll", 6), ("miscompile.ll", 6)] {
        go_back(browser);
        assert_eq!((&*title(browser), browser.texts(".row").len()), (expected, rows));
    }
    for (link, expected, rows) in [(searched, "long.ll", 1), (filtered, "plain.ll", 2)] {
        browser.load(link.as_str().unwrap());
        assert_eq!((&*title(browser), browser.texts(".row").len()), (expected, rows));
    }
}

fn a_link_to_no_test_says_so(browser: &mut Browser) {
    for link in ["#suite%20%3A%3A%20gone.ll", "#gone.ll%2"] {
        browser.load(link);
        assert!(title(browser).is_empty() && browser.texts("[role=alert]")[0].contains("gone.ll"));
    }
    browser.eval("location.hash = 'suite :: long.ll'");
    browser.until("document.querySelector('h2')?.textContent.includes('long.ll') ?? false");
}

fn the_mismatch_is_marked_and_in_sight(browser: &mut Browser) {
    browser.click(".row", "long.ll");
    assert_eq!(browser.texts(".failing"), ["; CHECK-NEXT: row 999", "row 306"]);
    let is_in_sight = "[...document.querySelectorAll('.failing')].every((line) => {
        const { x, y } = line.getBoundingClientRect();
        return line.contains(document.elementFromPoint(x + 5, y + 5));
    })";
    assert_eq!(browser.eval(is_in_sight), true);
}

fn the_command_is_by_the_title_and_can_be_copied(browser: &mut Browser) {
    browser.click(".row", "long.ll");
    let command = browser.texts("h2 + .command code").remove(0);
    assert!(command.contains("rir-lit -v --opt=") && command.ends_with(" long.ll"), "{command}");
    browser.click(".command button", "Copy");
    browser.until("document.querySelector('.command button').textContent == 'Copied'");
    assert_eq!(browser.eval("navigator.clipboard.readText()"), command);
}

fn a_failed_tool_has_the_headline(browser: &mut Browser) {
    browser.click(".row", "tool.ll");
    let places = browser.texts(".place");
    assert!(
        places.len() == 1 && places[0].contains("opt failed with exit status 1: ") && places[0].contains("tool.ll:8:1"),
        "{places:?}"
    );
    assert_eq!(browser.texts("h3"), ["Log", "Test"]);
}

fn counts_of_verdicts_are_filters(browser: &mut Browser) {
    assert_eq!(browser.texts("#verdicts button"), ["1proved", "2refuted", "1waived", "1unproved"]);
    browser.click("#filters button", "PASS");
    browser.click("#verdicts button", "unproved");
    assert_eq!(browser.texts(".row .name"), ["waived.ll"]);
    assert_eq!(browser.texts(".verdicts td"), ["@sum", "waived", "known to be wrong"]);
    browser.click("#clear", "");
    browser.click("#expand", "");
    assert_eq!(browser.texts("#tables td"), ["dce", "1", "2", "1", "known to be wrong", "waived", "1"]);
    browser.click("#tables button", "dce");
    assert_eq!(browser.texts(".row .name"), ["miscompile.ll", "<marquee>.ll", "waived.ll"]);
    browser.click("#tables button", "known to be wrong");
    assert_eq!(browser.texts(".row .name"), ["waived.ll"]);
}

fn each_counterexample_is_beside_its_function(browser: &mut Browser) {
    let titles = browser.texts(".refutation h3");
    for (row, name) in [(&titles[..3], "@sum"), (&titles[3..], "@more")] {
        assert!(row.iter().all(|title| title.contains(name)) && row[2].starts_with("Counterexample"), "{titles:?}");
    }
    assert_eq!(
        browser.eval("new Set([...document.querySelector('.refutation').children].map((it) => it.offsetTop)).size"),
        1
    );
}

fn slowest_first_shows_the_slowest(browser: &mut Browser) {
    let slowest =
        browser.eval("tests.reduce((a, b) => (b.seconds > a.seconds ? b : a)).name.slice('suite :: '.length)");
    browser.click(".row", if slowest == "plain.ll" { "long.ll" } else { "plain.ll" });
    browser.eval("document.getElementById('order').focus()");
    browser.press("End");
    browser.until("location.hash.includes('order=time')");
    assert_eq!([title(browser), browser.texts(".row .name").remove(0)].map(Value::from), [slowest.clone(), slowest]);
}

fn arrows_move_in_the_list_and_scroll_a_pane(browser: &mut Browser) {
    for key in ["/", "Tab", "Tab", "ArrowDown", "ArrowDown"] {
        browser.press(key);
    }
    assert_eq!(title(browser), "long.ll");
    assert_eq!(
        browser.eval("[document.activeElement.id, getComputedStyle(document.activeElement).outlineStyle]"),
        json!(["list", "solid"])
    );
    browser.click("pre", "row 400");
    let before = browser.eval("document.activeElement.scrollTop");
    browser.press("ArrowDown");
    browser.until(&format!("document.activeElement.scrollTop > {before}"));
    assert_eq!(title(browser), "long.ll");
}

/// By WCAG's formula. A canvas resolves the colours, which must be opaque.
fn badges_are_legible(browser: &mut Browser) {
    let contrasts = "[...document.querySelectorAll('.badge')].map((badge) => {
        const [dark, light] = ['color', 'backgroundColor'].map((property) => {
            const pen = new OffscreenCanvas(1, 1).getContext('2d');
            pen.fillStyle = getComputedStyle(badge)[property];
            pen.fillRect(0, 0, 1, 1);
            const [r, g, b, alpha] = [...pen.getImageData(0, 0, 1, 1).data].map((it) => it / 255);
            const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
            return alpha < 1 ? NaN : 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
        }).sort((a, b) => a - b);
        return [badge.className, light / dark];
    })";
    browser.click(".row", "waived.ll");
    for scheme in ["light", "dark"] {
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        let contrasts: std::collections::BTreeMap<String, f64> =
            serde_json::from_value::<Vec<(String, f64)>>(browser.eval(contrasts)).unwrap().into_iter().collect();
        assert!(contrasts.len() == 3 && contrasts.values().all(|contrast| *contrast >= 4.5), "{scheme}: {contrasts:?}");
    }
}
