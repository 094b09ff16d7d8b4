//! `rir-opt`'s command line: what is an ordinary error, and what the bundled optimizer lacks.

use std::ffi::OsString;

use rir_optimizer::{Stop, Survey, Teardown};
use rir_tool::{Cancel, Invocation, MemoryHost};

const INPUT: &str = "define i32 @f(i32 %x) {\n  %unused = add i32 %x, 1\n  ret i32 %x\n}\n";

fn words(line: &str) -> Vec<OsString> {
    ["opt"].into_iter().chain(line.split_whitespace()).map(OsString::from).collect()
}

/// The exit code, standard output and standard error.
fn opt_with(line: &str, mut input: &[u8], cancel: &Cancel) -> Result<(u8, String, String), Stop> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (args, host) = (&words(line), &MemoryHost::default());
    let invocation = Invocation { args, host, stdin: &mut input, stdout: &mut stdout, stderr: &mut stderr, cancel };
    let code = rir_optimizer::run(invocation, Teardown::Free)?;
    Ok((code, String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap()))
}

pub fn opt(line: &str, input: impl AsRef<[u8]>) -> Result<(u8, String, String), Stop> {
    opt_with(line, input.as_ref(), &Cancel::new())
}

#[test]
fn the_rules_that_fire_are_shown_by_their_place_and_counted() {
    let input = "define i8 @f(i8 %x, i8 %y) {\n  %a = add i8 %x, %x\n  %b = add i8 %y, %y\n  %c = udiv i8 %a, %b\n  ret i8 %c\n}\n";
    let rules = include_str!("../../instcombine/src/arithmetic/add.rs");
    let place = format!("add.rs:{}\n", 1 + rules.lines().position(|line| line.trim().starts_with("x + x =>")).unwrap());
    let (_, output, shown) = opt("-S -passes=instcombine -print-rules", input).unwrap();
    assert!(shown.starts_with("*** Rules Of InstCombinePass on f ***\n%a = add\n  "), "{shown}");
    assert_eq!(shown.matches(&place).count(), 2, "{shown}");
    let (_, _, counts) = opt("-S -passes=instcombine -print-rules=count", input).unwrap();
    assert!(
        counts.split_inclusive('\n').any(|line| line.starts_with("      2 ") && line.ends_with(&place)),
        "{counts}"
    );
    assert_eq!(opt("-S -passes=instcombine", input).unwrap(), (0, output, String::new()));
    assert_eq!(opt("-S -print-rules=all", input).unwrap().0, 1);
}

#[test]
fn what_is_lacking_stops_the_run_and_names_the_way_out() {
    for (line, said) in [
        ("-S -passes=dse", "has no pass 'dse'"),
        ("-S -passes=simplfycfg", "did you mean 'simplifycfg'?"),
        ("-S -passes=default<O2>", "has no pass 'default<O2>'"),
        ("-S -passes=early-cse<memsa>", "did you mean 'memssa'?"),
        ("-S -passes=require<nothing>", "has no pass 'require<nothing>'"),
        ("-S -verify-eachh", "did you mean '-verify-each'?"),
        ("-S -O2", "has no option '-O2'"),
        ("-S -aa-pipeline=scev-aa", "scev-aa"),
        ("-passes=dce", "cannot write bitcode"),
    ] {
        let message = opt(line, INPUT).expect_err(line).to_string();
        assert!(message.contains(said) && message.contains("--opt"), "{line}: {message}");
    }
    assert!(matches!(opt("-S", b"BC\xC0\xDE"), Err(Stop::Unsupported(_))));
}

#[test]
fn errors_that_llvm_has_too_exit_with_one() {
    for (line, said) in [
        ("-S -passes=function(dce", "is not closed"),
        ("-S -passes=dce,,dce", "has no name"),
        ("-S -passes=function(module(dce))", "invalid use of 'module'"),
        ("-S -passes=simplifycfg<bonus-inst-threshold=x>", "invalid argument"),
        ("-S -keep-loops=perhaps", "boolean"),
        ("-S -o", "requires a value"),
        ("-S a.ll b.ll", "only one input"),
        ("-S -dce -passes=dce", "together with -passes"),
        (&format!("-S -passes={}", "module(".repeat(10_000)), "nested more than"),
    ] {
        let (code, output, errors) = opt(line, INPUT).unwrap();
        assert!(code == 1 && output.is_empty() && errors.contains(said), "{line}: {errors}");
    }
}

#[test]
fn invalid_input_is_an_ordinary_error_even_without_text_output() {
    let (code, _, errors) = opt("", "define void @f() {").unwrap();
    assert!(code == 1 && errors.starts_with("opt: <stdin>:1:"), "{errors}");
}

#[test]
fn a_cancelled_run_has_no_result() {
    let cancel = Cancel::new();
    cancel.cancel();
    assert_eq!(opt_with("-S -passes=dce", INPUT.as_bytes(), &cancel), Err(Stop::Cancelled));
}

#[test]
fn a_difference_shows_what_a_pass_removed() {
    let (_, _, errors) = opt("-disable-output -passes=dce,dce -print-changed=diff-quiet", INPUT).unwrap();
    let expected =
        "*** IR Dump After DCEPass on f ***\n define i32 @f(i32 %x) {\n-  %unused = add i32 %x, 1\n   ret i32 %x\n }\n";
    assert_eq!(errors, expected);
}

#[test]
fn every_listed_pass_runs_with_each_of_its_parameters() {
    let (_, listing, _) = opt("--print-passes", "").unwrap();
    for pass in rir_optimizer::passes::ALL {
        assert!(listing.contains(pass.name), "{}", pass.name);
        let spelled = |name: &&str| format!("{}<{name}{}>", pass.name, if name.ends_with('=') { "2" } else { "" });
        for text in pass.parameters.iter().map(spelled).chain([pass.name.to_owned()]) {
            assert_eq!(opt(&format!("-S -passes={text}"), INPUT).map(|result| result.0), Ok(0), "{text}");
        }
    }
}

#[test]
fn a_survey_takes_any_command_line() {
    let line = "-inline-threshold 3 in.ll -O2 --passes=function(gvn<pre>,loop-mssa(licm)) -dce -S -o out.ll -x=1";
    let expected = Survey {
        input: Some("in.ll".into()),
        output: Some("out.ll".into()),
        passes: ["default<O2>", "gvn<pre>", "licm", "dce"].map(String::from).into(),
        text_output: true,
        disable_output: false,
        options: ["inline-threshold", "x=1"].map(String::from).into(),
    };
    assert_eq!(rir_optimizer::survey(&words(line)), expected);
    assert_eq!(rir_optimizer::survey(&words("- -o -")), Survey::default());
}
