//! Several RUN lines, with shared and separate prefixes.

use rir_updater::{Command, Flags, Skip, TestFile, Warning};

use crate::{assert_has, update};

fn returning(name: &str, value: u8) -> String {
    format!("define i8 @{name}() {{\n  ret i8 {value}\n}}\n")
}

fn test_with(prefixes: [&str; 2], module: &str) -> String {
    prefixes.map(|list| format!("; RUN: opt -S %s | FileCheck %s --check-prefixes={list}\n")).concat() + module
}

#[test]
fn a_function_goes_under_the_first_prefix_that_agrees() {
    let (first, second) = (returning("f", 0) + &returning("g", 1), returning("f", 0) + &returning("g", 2));
    let result = update("", &test_with(["ALL,A", "ALL,B,SPARE"], &first), &[&first, &second]);
    assert_has(&result.text, "; ALL-LABEL: define i8 @f() {\n; ALL-NEXT:    ret i8 0\n;\n  ret");
    assert_has(&result.text, "; A-NEXT:    ret i8 1\n;\n; B-LABEL: define i8 @g() {\n; B-NEXT:    ret i8 2\n");
    assert!(result.text.ends_with("below this line:\n; SPARE: {{.*}}\n"));
    assert_eq!((result.warnings, result.functions_checked), (vec![], 2));
}

#[test]
fn a_deleted_function_is_not_checked_under_the_shared_prefix() {
    let (both, one) = (returning("f", 0) + &returning("g", 1), returning("f", 0));
    let text = update("", &test_with(["ALL,A", "ALL,B"], &both), &[&both, &one]).text;
    assert_has(&text, "define i8 @g() {\n; A-LABEL: define i8 @g() {\n; A-NEXT:    ret i8 1\n;\n  ret");
}

#[test]
fn disagreement_under_one_prefix_is_reported() {
    let result = update("", &test_with(["A", "A"], &returning("f", 0)), &[&returning("f", 0), &returning("f", 1)]);
    assert!(!result.text.contains("LABEL"));
    assert_eq!(result.warnings, [Warning::Conflict { function: "f".into(), prefix: "A".into(), lines: vec![1, 2] }]);
}

#[test]
fn run_lines_are_used_or_skipped_as_by_the_script() {
    let text = "; RUN: sed s/a/b/ %s | \\\n; RUN:  opt -S | FileCheck %s -check-prefix A --check-prefix=B\n\
                ; RUN: opt %s\n; RUN: not opt %s | FileCheck %s\n; RUN: opt %s | count 0\n";
    let runs = TestFile::parse(text.as_bytes(), &Flags::default()).unwrap().run_lines();
    let used = Command {
        preprocess: Some("sed s/a/b/ %s".into()),
        arguments: "-S".into(),
        prefixes: vec!["A".into(), "B".into()],
    };
    assert_eq!(
        runs.into_iter().map(|run| (run.line, run.command)).collect::<Vec<_>>(),
        [(1, Ok(used)), (3, Err(Skip::NoPipe)), (4, Err(Skip::OtherTool)), (5, Err(Skip::NoFileCheck))]
    );
}
