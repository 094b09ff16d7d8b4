//! Several RUN lines, with shared and separate prefixes.

use rir_updater::{Refusal, Update, Warning};

use crate::{RUN, assert_has, identity, try_update, update_runs};

fn returning(name: &str, value: u8) -> String {
    format!("define i8 @{name}() {{\n  ret i8 {value}\n}}\n")
}

fn conflict(function: &str, prefix: &str, unchecked: &[usize]) -> Warning {
    Warning::Conflict {
        function: function.into(),
        prefix: prefix.into(),
        lines: vec![1, 2],
        unchecked: unchecked.into(),
    }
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
    assert_eq!((result.warnings, result.loss), (vec![conflict("f", "A", &[1, 2])], None));
}

#[test]
fn only_generated_checks_give_way_to_a_disagreement() {
    let (both, other) = (returning("f", 0) + &returning("g", 1), returning("f", 0) + &returning("g", 2));
    let (generated, runs) = (identity("", &both), [("CHECK", "opt", &*both), ("CHECK", "opt", &*other)]);
    let lost = Refusal::FunctionUnchecked { line: 1, function: "g".into() };
    let result = update_runs("", "a.ll", &generated, &runs);
    assert_has(&result.text, "; CHECK-NEXT:    ret i8 0\n");
    assert!(result.text.ends_with(&returning("g", 1)));
    assert_eq!((result.warnings, result.loss), (vec![conflict("g", "CHECK", &[1, 2])], Some(lost.clone())));

    let hand_written = generated.split_once('\n').unwrap().1;
    assert_eq!(try_update("", "a.ll", hand_written, &runs), Err(lost.clone()));
    assert_eq!(try_update("--function g", "a.ll", &generated, &runs), Err(lost));
    let one_has_its_own = update_runs("", "a.ll", &generated, &[("CHECK,A", "opt", &both), runs[1]]);
    assert_eq!(one_has_its_own.warnings, [conflict("g", "CHECK", &[2])]);
}

#[test]
fn a_run_line_is_left_without_checks_only_if_its_functions_are_known_to_be_gone() {
    let (generated, empty) = (identity("", &returning("f", 0)), "source_filename = \"a.ll\"\ndeclare i8 @g()\n");
    let result = update_runs("", "a.ll", &generated, &[("CHECK", "opt", empty)]);
    assert!(result.text.ends_with("below this line:\n; CHECK: {{.*}}\n"));
    assert_eq!(result.warnings, [Warning::NoFunctions { line: 1 }]);

    let with_declaration = format!("{generated}declare i8 @g()\n; CHECK: declare i8 @g()\n");
    let cut_short = format!("{empty}define i8 @f() {{\n");
    for (text, output) in [(&generated, ""), (&generated, "f:\n"), (&generated, &cut_short), (&with_declaration, empty)]
    {
        assert_eq!(try_update("", "a.ll", text, &[("CHECK", "opt", output)]), Err(Refusal::RunUnchecked { line: 1 }));
    }
}
