//! Validation of the `opt` runs in a test, and `rir-tv --passes`.

use serde_json::Value;

use crate::sandbox::{Llvm, Run, Sandbox};

const FUNCTIONS: &str = "\
define i8 @sum(i8 %x) {
; CHECK-LABEL: @sum(
; CHECK: add
  %r = add i8 %x, 1
  ret i8 %r
}
define i8 @tidy(i8 %x) {
  %dead = mul i8 %x, 3
  ret i8 %x
}
define void @same() {
  ret void
}
";
const PLAIN: &str = "; RUN: opt -S -passes=adce < %s | FileCheck %s\n";

/// A suite whose `./wrong` is an `opt` in which `adce` adds one `nsw`.
fn suite(head: &str) -> Sandbox {
    let wrong = format!(
        "#!/bin/sh\nedit=\ncase \"$*\" in *adce*) edit='s/add i8/add nsw i8/';; esac\n\
         '{}' \"$@\" | sed \"$edit\"\n",
        env!("CARGO_BIN_EXE_rir-opt")
    );
    Sandbox::with(&[("a.ll", &[head, FUNCTIONS].concat()), ("wrong", &wrong)])
}

#[test]
fn native_suites_validate_by_default() {
    let sandbox = suite(PLAIN);
    sandbox.run("a.ll").exits(0).says("Validated functions: 1 proved, 0 refuted, 2 unchanged");
    sandbox.run("--validate=strict a.ll").exits(0);
    sandbox.run("--no-validate a.ll").exits(0).omits("Validated");
    sandbox.write("lit.yaml", "validate: false\n");
    sandbox.run("--opt ./wrong a.ll").exits(0).omits("Validated");
    sandbox.run("--opt ./wrong --validate a.ll").exits(1);
    sandbox.write("lit.yaml", "validate: maybe\n");
    sandbox.run("a.ll").exits(2).says("true, false or strict");
}

#[test]
fn a_wrong_opt_is_caught_behind_passing_checks() {
    let sandbox = suite(PLAIN);
    sandbox.run("--opt ./wrong --no-validate a.ll").exits(0);
    let run = sandbox.run("--opt ./wrong -o out.json --xunit-xml-output out.xml a.ll").exits(1);
    run.gives(&[("a.ll", "MISCOMPILE")]).says("a.ll:1: error: MISCOMPILE: adce broke @sum").says("poison");
    let report: Value = serde_json::from_str(&sandbox.read("out.json")).unwrap();
    let (test, function) = (&report["tests"][0], &report["tests"][0]["validation"][0]["functions"][0]);
    assert_eq!([&test["code"], &function["verdict"], &function["pass"]], ["FAIL", "refuted", "adce"]);
    assert!(function["counterexample"].as_str().unwrap().contains("add nsw i8"));
    assert!(sandbox.read("out.xml").contains("<failure"));
}

#[test]
fn nothing_in_a_script_hides_a_miscompile() {
    for head in [
        "; XFAIL: *\n; RUN: opt -S -passes=adce %s | not FileCheck %s\n",
        "; RUN: not opt -S -passes=adce %s || FileCheck %s < %s\n",
        "; RUN: opt -S -passes adce %s > %t\n; RUN: FileCheck %s < %t\n",
        "; RUN: cat %s | opt -S -passes=adce - 2>&1 | FileCheck %s\n",
        "; RUN: cd %S && env A=1 opt -S -adce a.ll | FileCheck %s\n",
    ] {
        suite(head).run("--opt ./wrong a.ll").exits(1).gives(&[("a.ll", "MISCOMPILE")]);
    }
}

#[test]
fn a_baseline_excuses_only_a_miscompile_that_it_has() {
    let sandbox = suite(&format!("{PLAIN}; RUN: false\n"));
    sandbox.run("-o failed.json a.ll").exits(1);
    sandbox.run("--opt ./wrong --baseline failed.json -o refuted.json a.ll").exits(1);
    sandbox.run("--opt ./wrong --baseline refuted.json a.ll").exits(0);
}

#[test]
fn an_output_file_is_validated() {
    let sandbox = suite("; RUN: cp %s %t && opt -S -passes=dce %t -o %t && FileCheck %s < %t\n");
    sandbox.run("a.ll").exits(0).says("1 proved");
}

#[test]
#[ignore = "needs LLVM 22"]
fn bitcode_is_validated_as_text() {
    let llvm = Llvm::installed();
    let sandbox = suite("; RUN: opt %s -o %t\n; RUN: opt -passes=dce %t | opt -S | FileCheck %s\n");
    let mut command = sandbox.command("--validate=strict a.ll --opt");
    Run::of(command.arg(llvm.bin.join("opt"))).exits(0).says("1 proved, 0 refuted, 8 unchanged");
}

#[test]
fn the_first_pass_that_broke_a_function_is_named() {
    let sandbox = suite("; RUN: opt -S -passes='function(dce,verify,adce),dce' %s | FileCheck %s\n");
    sandbox.run("--opt ./wrong a.ll").exits(1).says("MISCOMPILE: adce broke @sum");
}

#[test]
fn what_cannot_be_validated_is_never_proved() {
    for (arguments, reason) in [
        ("-S -passes=dce,inline", "inline is not on the list of function-local passes"),
        ("-S -O2", "default<O2> is not on the list"),
        ("-S -codegenprepare", "codegenprepare is not on the list"),
        ("-S -passes=dce -enable-no-nans-fp-math", "-enable-no-nans-fp-math changes what the input means"),
        ("-passes=dce -disable-output", "it writes no IR"),
        ("-S -passes=dce", "cannot read the output"),
    ] {
        let sandbox = suite(&format!("; RUN: opt {arguments} < %s\n; RUN: FileCheck %s < %s\n"));
        sandbox.write("babble", "#!/bin/sh\necho babble\n");
        sandbox.run("-a --opt ./babble a.ll").exits(0).says(reason).says("0 proved, 0 refuted; 1 opt run(s) not");
        sandbox.run("--validate=strict --opt ./babble a.ll").exits(1).gives(&[("a.ll", "FAIL")]).says(reason);
    }
}

#[test]
fn flags_that_set_the_data_layout_apply_to_the_input() {
    let test = "; RUN: opt -S -passes=gvn -data-layout=E < %s\ndefine i8 @f() {\n  %p = alloca i16\n  \
                store i16 1, ptr %p\n  %r = load i8, ptr %p\n  ret i8 %r\n}\n";
    let folded = "#!/bin/sh\nprintf 'target datalayout = \"E\"\\ndefine i8 @f() {\\n  ret i8 0\\n}\\n'\n";
    let sandbox = Sandbox::with(&[("a.ll", test), ("right", folded), ("wrong", &folded.replace("i8 0", "i8 1"))]);
    sandbox.run("--validate=strict --opt ./right a.ll").exits(0).says("1 proved");
    sandbox.run("--opt ./wrong a.ll").exits(1).says("gvn broke @f");
}

#[test]
fn a_waiver_covers_one_function_and_needs_a_reason() {
    let run = |waiver: &str| suite(&format!("{PLAIN}; rir-lit: waive {waiver}\n")).run("-a --opt ./wrong a.ll");
    run("@sum: callers never pass 127").exits(0).says("1 waived").says("@sum: waived: callers never pass 127");
    run("@tidy: another one").exits(1).says("broke @sum");
    run("@sum").exits(1).says("a.ll:2: error: a waiver needs a function and a reason");
}

#[test]
fn update_refuses_to_bless_a_miscompile() {
    let sandbox = suite(PLAIN);
    let before = sandbox.read("a.ll");
    sandbox.run("update --opt ./wrong a.ll").exits(1).says("adce broke @sum").says("add nsw i8").says("--no-validate");
    assert_eq!(sandbox.read("a.ll"), before);
    sandbox.run("update --opt ./wrong --no-validate a.ll").exits(0);
    assert!(sandbox.read("a.ll").contains("add nsw i8 [[X]], 1"));
}

#[test]
fn rir_tv_runs_an_optimizer_and_validates() {
    let sandbox = suite("");
    let tv = |args: &str| Run::of(sandbox.isolated(env!("CARGO_BIN_EXE_rir-tv")).args(args.split(' ')));
    tv("--passes adce a.ll").exits(0).says("proved");
    tv("--passes=adce --opt ./wrong --json a.ll").exits(1).says("\"refuted\"");
    tv("--passes no-such-pass a.ll").exits(2).says("no-such-pass");
    tv("--passes adce missing.ll").exits(2).says("missing.ll");
}
