//! Several RUN lines, with shared and separate prefixes.

use rir_updater::{Refusal, Update, Warning};

use crate::{RUN, assert_has, identity, try_update, update_runs};

fn returning(name: &str, value: u8) -> String {
    format!("define i8 @{name}() {{\n  ret i8 {value}\n}}\n")
}

/// Updates `module` from two RUN lines.
fn update(prefixes: [&str; 2], module: &str, outputs: [&str; 2]) -> Update {
    update_runs("", "a.ll", &format!("{RUN}{module}"), &[0, 1].map(|at| (prefixes[at], "opt", outputs[at])))
}

#[test]
fn a_function_goes_under_the_first_prefix_that_agrees() {
    let (first, second) = (returning("f", 0) + &returning("g", 1), returning("f", 0) + &returning("g", 2));
    let result = update(["ALL,A", "ALL,B,SPARE"], &first, [&first, &second]);
    assert_has(&result.text, "; ALL-LABEL: define i8 @f() {\n; ALL-NEXT:    ret i8 0\n;\n  ret");
    assert_has(&result.text, "; A-NEXT:    ret i8 1\n;\n; B-LABEL: define i8 @g() {\n; B-NEXT:    ret i8 2\n");
    assert!(result.text.ends_with("below this line:\n; SPARE: {{.*}}\n"));
    assert_eq!((result.warnings, result.changed_functions), (vec![], vec!["f".into(), "g".into()]));
}

#[test]
fn a_deleted_function_is_not_checked_under_the_shared_prefix() {
    let (both, one) = (returning("f", 0) + &returning("g", 1), returning("f", 0));
    let text = update(["ALL,A", "ALL,B"], &both, [&both, &one]).text;
    assert_has(&text, "define i8 @g() {\n; A-LABEL: define i8 @g() {\n; A-NEXT:    ret i8 1\n;\n  ret");
}

#[test]
fn disagreement_under_one_prefix_is_reported() {
    let result = update(["A", "A"], &returning("f", 0), [&returning("f", 0), &returning("f", 1)]);
    assert!(!result.text.contains("LABEL"));
    assert_eq!(result.warnings, [Warning::Conflict { function: "f".into(), prefix: "A".into(), lines: vec![1, 2] }]);
}

#[test]
fn a_function_never_loses_its_checks_to_a_disagreement() {
    let (both, other) = (returning("f", 0) + &returning("g", 1), returning("f", 0) + &returning("g", 2));
    let result = try_update("", "a.ll", &identity("", &both), &[("CHECK", "opt", &both), ("CHECK", "opt", &other)]);
    assert_eq!(result, Err(Refusal::FunctionUnchecked { line: 1, function: "g".into() }));
}
