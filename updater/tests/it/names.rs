//! The names of variables, and how they last from one update to the next.

use std::collections::HashMap;

use proptest::prelude::*;

use crate::{assert_has, identity, update, update_once};

#[test]
fn a_new_instruction_renames_nothing() {
    let old = identity("", "define i8 @f() {\n  %1 = call i8 @g()\n  ret i8 %1\n}\n");
    let output = "define i8 @f() {\n  %1 = call i8 @new()\n  %2 = call i8 @g()\n  ret i8 %2\n}\n";
    let text = update("", &old, output).text;
    assert_has(&text, "[[TMP2:%.*]] = call i8 @new()\n; CHECK-NEXT:    [[TMP1:%.*]] = call i8 @g()\n");
    assert_has(&update_once("--reset-variable-names", &text, output).text, "[[TMP1:%.*]] = call i8 @new()");
}

#[test]
fn names_are_kept_under_short_labels_too() {
    let module = "define i8 @f() {\n  %1 = call i8 @g()\n  ret i8 %1\n}\n";
    let old = identity("--version 1", module).replace("TMP1", "MINE");
    assert_eq!(update("", &old, module).text, old);
}

#[test]
fn values_that_would_share_a_name_are_told_apart() {
    let module = "define i8 @f(i8 %a.b) {\n  %a_b = add i8 %a.b, 1\n  %r = sub i8 %a.b, %a_b\n}\n";
    assert_has(&identity("", module), "sub i8 [[A_B]], [[A_B1]]\n");
    let module = "define i8 @f(i8 %x, i8 %X) {\n  %r = sub i8 %x, %X\n}\n";
    assert_has(&identity("", module), "sub i8 [[X]], [[X1]]\n");
    let module = "define i8 @f() {\n  %tmp1 = call i8 @g()\n}\n";
    assert_has(&identity("--prefix-filecheck-ir-name my", module), "[[MYTMP1:%.*]]");
}

#[test]
fn a_variable_in_a_string_captures_only_its_name() {
    let module = "define void @f() {\n  call void asm \"inc %r ; nop\"()\n  call void asm \"dec %r \"()\n}\n";
    assert_has(&identity("", module), "asm \"inc [[R:%[-a-zA-Z$._0-9]+]]\n");
}

#[test]
fn version_6_names_tags_after_types_and_keeps_their_names() {
    let module = "define void @f() {\n  store i8 0, ptr null, !tbaa !0\n}\n!0 = !{!1, !1, i64 0}\n!1 = !{!\"int\"}\n";
    assert_has(&identity("--version 5", module), "!tbaa [[TBAA0:");
    let text = identity("--version 6", module);
    assert_has(&text, "!tbaa [[INT_TBAA0:![0-9]+]]\n");
    assert_has(&text, "; CHECK: [[INT_TBAA0]] = !{");
    let renamed = text.replace("INT_TBAA0", "WORD_TBAA7");
    assert_eq!(update("", &renamed, module).text, renamed);
}

/// A function of numbered values; each step picks a form and two earlier values.
fn function(steps: &[(u8, usize, usize)]) -> String {
    let mut text = String::from("define void @f(i8 %0) {\n");
    for (index, (form, a, b)) in steps.iter().enumerate() {
        let (result, a, b) = (index + 1, a % (index + 1), b % (index + 1));
        text += &match form {
            0 => format!("  br label %b{result}\n\nb{result}:\n  %{result} = phi i8 %{a}, %{b}\n"),
            1 => format!("  %{result} = call i8 @g(i8 %{a}) #0\n"),
            2 => format!("  %{result} = call i8 @g()\n"),
            _ => format!("  %{result} = add i8 %{a}, %{b}\n"),
        };
    }
    text + "}\n"
}

/// Whether each use of a variable stands for the word that its latest definition matched.
fn variables_are_consistent(text: &str, output: &str) -> bool {
    let words = |text: &str| text.split([' ', '\n', ',', '(', ')']).map(String::from).collect::<Vec<_>>();
    let is_label = |word: &String| word.ends_with(':') || word.ends_with(":]]");
    let variables =
        words(text).into_iter().filter(|word| word.contains("[[") && !word.contains('#') && !is_label(word));
    let values = words(output).into_iter().filter(|word| word.starts_with('%'));
    let mut bound = HashMap::new();
    variables.zip(values).all(|(variable, value)| {
        let name = variable.trim_matches(['%', '[', ']']);
        match name.split_once(':') {
            Some((name, _)) => {
                bound.insert(name.to_string(), value);
                true
            }
            None => bound.get(name) == Some(&value),
        }
    })
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn checks_hold_and_stay_after_any_change(
        version in 3..=7,
        before in prop::collection::vec((0..5u8, 0..99usize, 0..99usize), 0..20),
        after in prop::collection::vec((0..5u8, 0..99usize, 0..99usize), 0..20),
    ) {
        let old = identity(&format!("--version {version}"), &function(&before));
        let output = function(&after);
        let text = update("", &old, &output).text;
        prop_assert!(variables_are_consistent(&text, &output), "{text}");
    }
}
