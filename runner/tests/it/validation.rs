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
        ("-S -passes=asan", "asan is exempt, since it instruments the code"),
        ("-S -internalize", "internalize is exempt, since it changes what the module exports"),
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
    let tv = |args| tv(&sandbox, args);
    tv("--passes adce a.ll").exits(0).says("proved");
    tv("--passes=adce --opt ./wrong --json a.ll").exits(1).says("\"refuted\"");
    tv("--passes no-such-pass a.ll").exits(2).says("no-such-pass");
    tv("--passes adce missing.ll").exits(2).says("missing.ll");
}

/// A suite whose `./plugged` is an `opt` with one more pass, `my-pass`, which does `edit` to the text.
fn plugged(head: &str, edit: &str) -> Sandbox {
    let script = format!(
        "#!/bin/sh\nedit=\ncase \"$*\" in *my-pass*) edit='{edit}';; esac\n\
         for word; do shift; set -- \"$@\" \"$(echo \"$word\" | sed s/my-pass/verify/)\"; done\n\
         '{}' \"$@\" | sed \"$edit\"\n",
        env!("CARGO_BIN_EXE_rir-opt")
    );
    let sandbox = suite(head);
    sandbox.write("plugged", &script);
    sandbox
}

const OFF_BY_ONE: &str = "/= add/s/, 1$/, 2/";

#[test]
fn a_pass_of_the_user_is_validated_unless_it_is_exempted() {
    let sandbox = plugged("; RUN: opt -S -passes=dce,my-pass,adce %s | FileCheck %s\n", OFF_BY_ONE);
    sandbox.run("--opt ./plugged a.ll").exits(1).says("my-pass broke @sum").says("exempt_passes: [my-pass]");
    sandbox.run("update --opt ./plugged a.ll").exits(1).says("my-pass broke @sum");
    sandbox.write("lit.yaml", "exempt_passes: [my-pass]\n");
    let run = sandbox.run("-a --validate=strict --opt ./plugged a.ll").exits(0);
    run.says("my-pass is exempt").says("Validated functions: 1 proved");
}

#[test]
fn a_config_names_other_programs_that_behave_as_opt() {
    let sandbox = suite("; RUN: %S/wrong -S -passes=adce %s | FileCheck %s\n");
    sandbox.run("a.ll").exits(0).omits("Validated");
    sandbox.write("lit.yaml", "opt_programs: [wrong]\n");
    sandbox.run("a.ll").exits(1).says("adce broke @sum");
}

#[test]
fn a_changed_constant_is_a_miscompile_though_no_function_changes() {
    let test = "; RUN: opt -S -passes=my-pass %s\n@g = constant i32 1\ndefine ptr @f() {\n  ret ptr @g\n}\n";
    let sandbox = plugged("", "s/constant i32 1/constant i32 2/");
    sandbox.write("a.ll", test);
    sandbox.run("--opt ./plugged a.ll").exits(1).says("my-pass broke @g: byte 0 of its initializer").omits("unchanged");
}

#[test]
fn undef_can_be_assumed_away() {
    let test = "; RUN: opt -S -passes=my-pass %s\ndefine i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n";
    let sandbox = plugged("", "s/mul i8 %x, 2/add i8 %x, %x/");
    sandbox.write("a.ll", test);
    sandbox.run("--opt ./plugged a.ll").exits(1).says("undef");
    sandbox.run("--no-undef --opt ./plugged a.ll").exits(0).says("1 proved");
    sandbox.run("update --no-undef --opt ./plugged a.ll").omits("MISCOMPILE");
    sandbox.write("lit.yaml", "undef: false\n");
    sandbox.run("--opt ./plugged a.ll").exits(0).says("1 proved");
}

#[test]
fn waivers_can_be_kept_in_a_file_and_stale_ones_are_reported() {
    let sandbox = suite(PLAIN);
    sandbox.write("lit.yaml", "waivers: waivers.yaml\n");
    let waiver = |test: &str, reason: &str| format!("- {{test: {test}, function: sum, reason: '{reason}'}}\r\n");
    sandbox.write("waivers.yaml", format!("\u{feff}{}{}", waiver("a.ll", "known"), waiver("gone.ll", "old")));
    let run = sandbox.run("-a --opt ./wrong a.ll").exits(0).says("@sum: waived: known");
    run.says("in gone.ll no longer applies: there is no such test").omits("Waivers that no longer apply");
    sandbox.run("a.ll").exits(0).says("Waivers that no longer apply:").says("a.ll: @sum");
    sandbox.write("waivers.yaml", waiver("a.ll", " "));
    sandbox.run("a.ll").exits(2).says("needs a function and a reason");
    sandbox.write("waivers.yaml", "- {test: a.ll, function: sum}\n");
    sandbox.run("a.ll").exits(2).says("waivers.yaml").says("reason").says("line 1");
}

#[test]
fn a_baseline_lists_the_proofs_that_are_lost() {
    let sandbox = suite(PLAIN);
    sandbox.run("-o before.json a.ll").exits(0);
    sandbox.run("--baseline before.json a.ll").exits(0).omits("No longer proved");
    sandbox.write("lit.yaml", "exempt_passes: [adce]\n");
    sandbox.run("--baseline before.json a.ll").exits(0).says("No longer proved: 1").says("@tidy: not validated");
}

#[test]
fn a_cached_proof_does_not_outlive_what_it_rests_on() {
    let test = "; RUN: opt -S -passes=my-pass %s\n@g = constant i8 1\n\
                define i8 @f() {\n  %r = load i8, ptr @g\n  ret i8 %r\n}\n";
    let sandbox = plugged("", "s/ret i8 %r/ret i8 1/");
    let kept = || std::fs::read(sandbox.path("kept/verdicts")).unwrap_or_default();
    sandbox.write("a.ll", test);
    sandbox.run("--no-cache --cache-dir kept --opt ./plugged a.ll").exits(0);
    assert!(kept().is_empty());
    sandbox.run("--cache-dir kept --opt ./plugged a.ll").exits(0).says("1 proved");
    let first = kept();
    // A second proof would have taken a second slot.
    sandbox.run("--cache-dir kept --opt ./plugged a.ll").exits(0).says("1 proved");
    assert!(!first.is_empty() && kept() == first);
    sandbox.write("a.ll", test.replace("constant i8 1", "constant i8 2"));
    sandbox.run("--cache-dir kept --opt ./plugged a.ll").exits(1).says("broke @f");
}

#[test]
fn two_runs_that_choose_otherwise_do_not_refute_each_other() {
    let opt = format!(
        "#!/bin/sh\ncase \"$*\" in *dce,*) value=1;; *) value=2;; esac\n\
         output=$('{}' \"$@\") && echo \"$output\" | sed s/undef/$value/\n",
        env!("CARGO_BIN_EXE_rir-opt")
    );
    let sandbox = Sandbox::with(&[("a.ll", "define i8 @f() {\n  ret i8 undef\n}\n"), ("opt", &opt)]);
    tv(&sandbox, "--opt ./opt --passes dce,adce a.ll").exits(3).says("another result one by one");
}

fn tv(sandbox: &Sandbox, args: &str) -> Run {
    Run::of(sandbox.isolated(env!("CARGO_BIN_EXE_rir-tv")).args(shlex::split(args).unwrap()))
}

#[test]
fn a_refuted_step_is_named_and_reduced_to_a_test() {
    let block = |at: usize| {
        let (next, step) = (at + 1, if at == 7 { 1 } else { 3 });
        format!(
            "b{at}:\n  %v{at} = load i32, ptr %p\n  %w{at} = add i32 %v{at}, {step}\n  store i32 %w{at}, ptr %p\n  \
             %c{at} = icmp eq i32 %v{at}, %stop\n  br i1 %c{at}, label %b12, label %b{next}\n"
        )
    };
    let blocks: String = (0..12).map(block).collect();
    let sandbox = plugged("", OFF_BY_ONE);
    let long = format!("define void @long(ptr %p, i32 noundef %stop) {{\n{blocks}b12:\n  ret void\n}}\n");
    sandbox.write("long.ll", &(long + "define void @other() {\n  %dead = mul i8 2, 3\n  ret void\n}\n"));
    let run = tv(&sandbox, "--passes dce,my-pass,adce --opt ./plugged --reduce small.ll long.ll").exits(1);
    run.says("dce: @other: proved").says("my-pass: @long: refuted").says("--exempt my-pass").says("%w11 = add i32");
    let small = sandbox.read("small.ll");
    assert!(small.starts_with("; RUN: opt -S -passes=my-pass %s") && small.matches("\n  ").count() <= 4, "{small}");
    sandbox.run("--opt ./plugged small.ll").exits(1).gives(&[("small.ll", "MISCOMPILE")]);
    tv(&sandbox, "--passes dce --json long.ll").exits(0).says(r#""verdict":"proved","reason":"","pass":"dce"}"#);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_real_plugin_is_caught_in_a_suite_and_in_a_whole_pipeline() {
    let llvm = Llvm::installed();
    let sandbox = suite("; RUN: opt -load-pass-plugin=%S/plugin.so -S -passes=mba-sub %s | FileCheck %s\n");
    sandbox.write("a.ll", sandbox.read("a.ll").replace("add i8 %x, 1", "sub i8 5, %x"));
    sandbox.write("plugin.cpp", include_str!("../../../docs/tutorial/plugin.cpp"));
    sandbox.write("f.c", "int f(int a, int b) { return a * a - b; }\n");
    let flags = std::process::Command::new(llvm.bin.join("llvm-config")).arg("--cxxflags").output().unwrap().stdout;
    let mut compile = sandbox.isolated(llvm.bin.join("clang++"));
    compile.args(String::from_utf8(flags).unwrap().split_whitespace());
    Run::of(compile.args(["-shared", "-fPIC", "plugin.cpp", "-o", "plugin.so"])).exits(0);
    let opt = format!("--opt {}", llvm.bin.join("opt").display());
    for shell in ["", "--external bash"] {
        sandbox.run(&format!("{opt} {shell} a.ll")).exits(1).says("MISCOMPILE: mba-sub broke @sum");
    }
    sandbox.run(&format!("update {opt} a.ll")).exits(1).says("mba-sub broke @sum");
    let run = tv(&sandbox, &format!("{opt} --reduce small.ll f.c -- -O2 -fpass-plugin=./plugin.so")).exits(1);
    run.says("mba-sub: @f: refuted").says("sroa");
    assert!(sandbox.read("small.ll").contains("function(mba-sub)"));
    sandbox.run(&format!("{opt} small.ll")).exits(1).gives(&[("small.ll", "MISCOMPILE")]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_s_own_pipelines_are_validated_step_by_step() {
    let opt = format!("--opt {}", Llvm::installed().bin.join("opt").display());
    let module = "define internal i8 @g(i8 %x) {\n  %r = add i8 %x, %x\n  ret i8 %r\n}\n\
                  define i8 @f(i8 noundef %x) {\n  %r = call i8 @g(i8 %x)\n  ret i8 %r\n}\n";
    let sandbox = Sandbox::with(&[("a.ll", &format!("; RUN: opt -S -O2 %s\n; RUN: opt %s -o %S/a.bc\n{module}"))]);
    sandbox.run(&format!("{opt} a.ll")).exits(0).says("0 refuted").omits("not validated");
    tv(&sandbox, &format!("{opt} --passes default<O2> --json a.bc")).says(r#""pass":"inline""#).omits("refuted");
    tv(&sandbox, &format!("{opt} a.ll a.bc")).exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_pass_that_wraps_others_is_no_step_of_its_own() {
    let module = "declare ptr @llvm.coro.noop()\ndefine i8 @f(i8 %x) {\n  %r = add i8 %x, 0\n  ret i8 %r\n}\n";
    let sandbox = Sandbox::with(&[("a.ll", module)]);
    let opt = Llvm::installed().bin.join("opt");
    let run =
        tv(&sandbox, &format!("--opt {} --passes 'coro-cond(function(instsimplify)),dce' --json a.ll", opt.display()));
    run.exits(0).says(r#""pass":"instsimplify""#).omits("Wrapper").omits(r#""pass":"opt""#);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_large_module_is_cut_into_parts_that_cover_each_function() {
    let function = |at: usize| {
        let padding = format!("  store volatile i32 %x, ptr @v{}\n", at % 3).repeat(20);
        format!(
            "define i32 @f{at}(i32 %x) {{\n{padding}  %r = call i32 @same(i32 %x)\n  %s = add i32 %r, 0\n  ret i32 %s\n}}\n"
        )
    };
    let shared = "@v0 = internal global i32 0\n@v1 = alias i32, ptr @v0\n@v2 = global ptr @f0\n\
                  define internal i32 @same(i32 %x) {\n  ret i32 %x\n}\n";
    let sandbox = Sandbox::with(&[("a.ll", &(0..40).map(function).chain([shared.to_owned()]).collect::<String>())]);
    let opt = Llvm::installed().bin.join("opt");
    let run = tv(&sandbox, &format!("--opt {} --passes default<O1> --budget 0.01 --json a.ll", opt.display()));
    (0..40).fold(run.says("parts").omits("refuted"), |run, at| run.says(&format!(r#""function":"f{at}""#)));
}
