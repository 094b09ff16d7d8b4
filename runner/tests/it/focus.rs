//! `--function`, and the command that reproduces a failure.

use crate::gate::{WRONG_OPT, gate_command};
use crate::sandbox::{PASSING, Run, Sandbox};

const RUN: &str = "; RUN: opt -S -passes=dce %s | FileCheck %s\n";

/// A function that adds, whose check expects `opcode`.
fn function(name: &str, opcode: &str) -> String {
    format!(
        "define i8 @{name}(i8 %x, i8 %y) {{\n; CHECK-LABEL: @{name}(\n; CHECK-NEXT: = {opcode} i8\n  \
         %{}_sum = add i8 %x, %y\n  ret i8 %{0}_sum\n}}\n",
        name.replace(['"', ' '], "")
    )
}

fn good_and_bad() -> String {
    [RUN, &function("good", "add"), &function("bad", "mul"), &function("good_too", "add")].concat()
}

/// An `opt` that keeps what it was given in the file `seen`.
const SPY: &str = concat!(
    "#!/bin/sh\nfor last; do :; done\ncp \"$last\" \"$(dirname \"$0\")/seen\"\nexec '",
    env!("CARGO_BIN_EXE_rir-opt"),
    "' \"$@\"\n"
);

#[test]
fn one_function_has_a_result_of_its_own() {
    let sandbox = Sandbox::with(&[("a.ll", &good_and_bad()), ("b.ll", PASSING)]);
    sandbox.run("--function good .").exits(0).gives(&[("a.ll:@good", "PASS")]).says("0 refuted, 1 unchanged");
    sandbox.run("--function @bad a.ll").exits(1).gives(&[("a.ll:@bad", "FAIL")]).says("a.ll:10:15: error: CHECK-NEXT");
    sandbox.run("--function good --function bad a.ll").exits(1).gives(&[("a.ll:@good:@bad", "FAIL")]);
}

#[test]
fn a_name_that_matches_nothing_is_an_error() {
    let unchecked = [RUN, "define void @bare() {\n  ret void\n}\n", &function("good", "add")].concat();
    let sandbox = Sandbox::with(&[("a.ll", &unchecked)]);
    sandbox.run("--function goo a.ll").exits(2).says("has no @goo; did you mean @good?");
    sandbox.run("--function good --function x --allow-empty-runs .").exits(2).says("has no @x");
    sandbox.run("--function '' .").exits(2);
    sandbox.run("--function bare a.ll").exits(1).gives(&[("a.ll:@bare", "UNRESOLVED")]).says("no check is about @bare");
}

#[test]
fn one_function_is_never_taken_for_the_whole_test() {
    let sandbox = Sandbox::with(&[("a.ll", &good_and_bad())]);
    sandbox.run("-o whole.json a.ll").exits(1);
    sandbox.run("--function good a.ll").exits(0);
    sandbox.run("--filter-failed a.ll").exits(1);
    sandbox.run("--function bad -o part.json a.ll").exits(1);
    sandbox.run("--baseline part.json a.ll").exits(1).says("1 test(s) newly fail");
    for flag in ["--baseline whole.json", "--require-all", "--update-tests", "--num-shards 1 --run-shard 1"] {
        sandbox.run(&format!("--function good {flag} a.ll")).exits(2).says("cannot be used with");
    }
    Run::of(gate_command(&sandbox, "--steps tests a.ll").env("LIT_OPTS", "--function good")).exits(2);
}

#[test]
fn the_command_to_reproduce_names_the_function_at_fault() {
    let sandbox = Sandbox::with(&[("a.ll", &good_and_bad()), ("wrong", WRONG_OPT)]);
    sandbox.run("a.ll").exits(1).says(" -v --function=bad a.ll\n");
    sandbox.write("alone.ll", [RUN, &function("bad", "mul")].concat());
    sandbox.write("label.ll", good_and_bad().replace("LABEL: @bad", "LABEL: @absent"));
    sandbox
        .write("many.ll", ["a", "b", "c", "d", "e"].iter().fold(RUN.to_owned(), |all, it| all + &function(it, "mul")));
    sandbox.run("alone.ll label.ll many.ll").exits(1).omits("--function");

    let odd = "\"an odd one\"";
    sandbox.write(
        "b.ll",
        [RUN, "define void @idle() {\n; CHECK-LABEL: @idle\n  ret void\n}\n", &function(odd, "sub")].concat(),
    );
    sandbox.run("--opt ./wrong b.ll").exits(1).says("MISCOMPILE").says(" --function='an odd one' b.ll\n");
    sandbox.run("--opt ./wrong --function 'an odd one' b.ll").exits(1).says("MISCOMPILE");
    sandbox.run("--opt ./wrong --function idle b.ll").exits(0);
}

#[test]
fn opt_sees_only_the_function_and_what_it_refers_to() {
    let caller = "@table = constant ptr @good_too\n\
                  define ptr @caller() {\n; CHECK-LABEL: @caller(\n; CHECK: ret ptr @table\n  ret ptr @table\n}\n";
    let text = [&good_and_bad(), caller].concat();
    let sandbox = Sandbox::with(&[("a.ll", &text), ("spy", SPY)]);
    sandbox.run("--opt ./spy --function caller a.ll").exits(0);
    let seen = sandbox.read("seen");
    assert!(seen.contains("%good_too_sum") && !seen.contains("%good_sum") && !seen.contains("%bad_sum"), "{seen}");
    assert_eq!(seen.lines().count(), text.lines().count());
}

#[test]
fn opt_sees_the_whole_test_where_the_checks_depend_on_it() {
    let first =
        "define void @first() {\n; CHECK-LABEL: @first(\n; CHECK: ret void, !tag [[TAG:.*]]\n  ret void, !tag !0\n}\n";
    let second = |check: &str, tag: u8| {
        format!(
            "define void @second() {{\n; CHECK-LABEL: @second(\n; CHECK: !tag {check}\n  ret void, !tag !{tag}\n}}\n"
        )
    };
    let sandbox = Sandbox::with(&[]);
    for (check, tag, status) in [("[[TAG]]", 0, 0), ("[[TAG]]", 1, 1), ("!1", 1, 0), ("!0", 1, 1)] {
        sandbox.write("a.ll", [RUN, first, &second(check, tag), "!0 = !{i8 0}\n!1 = !{i8 1}\n"].concat());
        sandbox.run("--function second a.ll").exits(status);
    }
}

#[test]
fn a_check_cannot_match_in_the_next_function_or_be_lost_behind_a_label() {
    let sandbox = Sandbox::with(&[("a.ll", &good_and_bad().replace("CHECK-NEXT: = mul i8", "CHECK: %good_too_sum"))]);
    sandbox.run("--function bad a.ll").exits(1);
    let with_blocks = "; CHECK-LABEL: @f(\n; CHECK-LABEL: exit:\n; CHECK: absent\n\
                       define void @f() {\n  br label %exit\nexit:\n  ret void\n}\n";
    sandbox.write("b.ll", [RUN, with_blocks, &function("good", "add")].concat());
    sandbox.run("--function f b.ll").exits(1).says("b.ll:4:10: error");
    sandbox.run("--function good b.ll").exits(0);
    let unlabelled = "; CHECK: define i8 @g(\ndefine void @g() {\n  ret void\n}\n";
    sandbox.write("c.ll", [RUN, &function("good", "add"), unlabelled].concat());
    sandbox.run("--function g c.ll").exits(1).gives(&[("c.ll:@g", "FAIL")]);
    sandbox.write(
        "d.ll",
        [RUN, "; CHECK-LABEL: @go{{.*}}(\n; CHECK: absent\ndefine void @good() {\n  ret void\n}\n"].concat(),
    );
    sandbox.run("--function good d.ll").exits(1).gives(&[("d.ll:@good", "FAIL")]);
}

#[test]
fn labels_of_other_languages_name_functions_too() {
    for (one, two) in [("one:", "two:"), ("name: one", "name: two"), ("func.func @one", "func.func @two")] {
        let checks = format!("// CHECK-LABEL: {one}\n// CHECK: yes\n// CHECK-LABEL: {two}\n// CHECK: no\n");
        let test = format!(
            "// RUN: FileCheck %s < %s.out\n{checks}{}",
            if one.starts_with("name") { "name: one\nname: two\n" } else { "" }
        );
        let sandbox = Sandbox::with(&[("a.ll", &test), ("a.ll.out", &format!("{one}\nyes\n{two}\n"))]);
        sandbox.run("a.ll").exits(1).says("--function=two a.ll");
        sandbox.run("--function one a.ll").exits(0);
        sandbox.run("--function two a.ll").exits(1);
    }
}

#[test]
fn xfail_and_not_are_about_the_whole_test() {
    let sandbox = Sandbox::with(&[("a.ll", &format!("; XFAIL: *\n{}", good_and_bad()))]);
    sandbox.run("--function good a.ll").exits(0).gives(&[("a.ll:@good", "PASS")]);
    sandbox.run("--function bad a.ll").exits(1).gives(&[("a.ll:@bad", "FAIL")]);
    sandbox.write("b.ll", good_and_bad().replace("| FileCheck", "| not FileCheck"));
    sandbox.run("--function good b.ll").exits(0);
}

#[test]
fn an_editor_is_sent_to_the_failed_check_first() {
    let run = Sandbox::with(&[("a.ll", &good_and_bad())]).run("a.ll").exits(1);
    let places: Vec<&str> = run.stdout.lines().filter(|line| line.starts_with("a.ll:")).collect();
    let check = "a.ll:10:15: error: CHECK-NEXT: expected string not found in input";
    assert_eq!(places, [check, "a.ll:1: note: command failed with exit status 1"]);
}

#[test]
fn a_tool_that_fails_is_blamed_and_not_the_checks() {
    let broken = "#!/bin/sh\necho 'a remark' >&2\necho 'tool: error: it broke' >&2\nexit 3\n";
    let sandbox = Sandbox::with(&[("a.ll", &good_and_bad()), ("broken", broken)]);
    let run = sandbox.run("--opt ./broken a.ll").exits(1);
    run.says("a.ll:1: error: opt failed with exit status 3: tool: error: it broke\n")
        .omits("is empty")
        .omits("--function");
    // An earlier pipeline of the line, whose failure was excused, is not to blame.
    sandbox.write("b.ll", "; RUN: %S/broken || echo x | FileCheck %s\n; CHECK: y\n");
    sandbox.run("b.ll").exits(1).says("b.ll:2:10: error: CHECK").omits("error: broken failed");
}
