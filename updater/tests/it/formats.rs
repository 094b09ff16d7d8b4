//! What the checks look like under each version and flag.

use crate::{RUN, assert_has, identity, update, update_runs};

const BRANCH: &str = "define i8 @f(i8 %a) #0 {\ntop:\n  br label %out\n\nout:      ; preds = %top\n  \
                      %0 = add i8 %a, 1, !note !0\n  ret i8 %0\n}\nattributes #0 = { cold }\n!0 = !{!1}\n!1 = !{}\n!2 = !{i8 2}\n";

#[test]
fn new_files_get_version_6() {
    let text = identity("", BRANCH);
    assert!(text.lines().next().unwrap().ends_with("by utils/update_test_checks.py UTC_ARGS: --version 6"));
    assert_has(
        &text,
        "define i8 @f(i8 %a) #0 {
; CHECK-LABEL: define i8 @f(
; CHECK-SAME: i8 [[A:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[TOP:.*:]]
; CHECK-NEXT:    br label %[[OUT:.*]]
; CHECK:       [[OUT]]:
; CHECK-NEXT:    [[TMP0:%.*]] = add i8 [[A]], 1, !note [[META0:![0-9]+]]
; CHECK-NEXT:    ret i8 [[TMP0]]
;
top:
",
    );
    assert!(text.ends_with(";.\n; CHECK: [[META0]] = !{[[META1:![0-9]+]]}\n; CHECK: [[META1]] = !{}\n;.\n"));
}

#[test]
fn versions_and_flags() {
    for (words, wanted) in [
        ("--version 1", "; CHECK-LABEL: @f(\n; CHECK-NEXT:  top:\n; CHECK-NEXT:    br label [[OUT:%.*]]\n"),
        ("--version 1 --function-sig", "; CHECK-LABEL: define {{[^@]+}}@f\n; CHECK-SAME: (i8 [[A:%.*]])"),
        ("--version 2", "; CHECK-LABEL: define i8 @f\n; CHECK-SAME: (i8 [[A:%.*]])"),
        ("--version 7", "%[[OUT:.*]]\n; CHECK-EMPTY:\n; CHECK-NEXT:  [[OUT]]:\n"),
        ("-p", "; CHECK-LABEL: define i8 @f(i8 %a) #0 {\n; CHECK-NEXT:  top:\n"),
        ("--check-globals", ";.\n; CHECK: attributes #[[ATTR0]] = { cold }\n;.\n"),
        ("--check-globals=all --global-value-regex 2", ";.\n; CHECK: [[META2:![0-9]+]] = !{i8 2}\n;.\n"),
        ("--filter ret", "{\n; CHECK:    ret i8 [[TMP0:%.*]]\n;\n"),
        ("--filter-out-after br", "; CHECK-NEXT:    br [[OUT:label %.*]]\n;\n"),
        ("--replace-value-regex n(o)t.", "1, !{{not.}} [[META0"),
        ("--include-generated-funcs", "!2 = !{i8 2}\n; CHECK-LABEL: define i8 @f(\n"),
    ] {
        assert_has(&identity(words, BRANCH), wanted);
    }
}

#[test]
fn version_7_indents_switch_cases() {
    let module = "define void @f() {\n  switch i8 0, label %a [\n    i8 -1, label %a\n  ]\n}\n";
    assert_has(&identity("--version 7", module), "\n    i8 -1, label %a\n");
    assert_has(&identity("--version 6", module), "\n  i8 -1, label %a\n");
}

#[test]
fn attributes_are_checked_or_scrubbed() {
    let module = "; Function Attrs: cold memory(none)\ndefine void @f() #0 {\n  call void @g() #1\n}\n";
    assert_has(&identity("--check-attributes", module), "; CHECK: Function Attrs: cold memory(none)\n; CHECK-LABEL");
    assert_has(&identity("--scrub-attributes", module), "; CHECK-NEXT:    call void @g()\n");
}

#[test]
fn globals_that_read_like_patterns_are_escaped() {
    let module = "@s = constant [9 x i8] c\"{[[a]] %.2f\"\n@h = global i8 16\ndefine void @f() {\n  \
                  call void asm \"{{x}} %a$b \"()\n}\n!0 = !{!\"My cc version 1.2 (url)\"}\n\
                  !1 = !DIFile(filename: \"a.c\", directory: \"/src\")\n";
    let text = identity("--check-globals --global-hex-value-regex h", module);
    assert_has(&text, r#"; CHECK: @s = constant [9 x i8] c"{{\{\[\[}}a]] %.2f""#);
    assert_has(&text, "; CHECK: @h = global i8 [[#0x10]]\n");
    assert_has(&text, r#"call void asm "{{\{\{}}x}} [[A_B:%.*]] "()"#);
    assert_has(&text, r#" = !{!"{{.*}}cc version {{.*}}"}"#);
    assert_has(&text, r#" = !DIFile(filename: "{{.*}}a.c", directory: {{.*}})"#);
}

#[test]
fn checks_can_be_switched_off_in_mid_file() {
    let (f, g) = ("define void @f() {\n  ret void\n}\n", "define void @g() {\n  ret void\n}\n");
    let by_hand = format!("; UTC_ARGS: --disable\n; CHECK: @f\n{f}; UTC_ARGS: --enable\n");
    let text = update("", &format!("{RUN}{by_hand}{g}"), &format!("{f}{g}")).text;
    assert_has(&text, &format!("{by_hand}define void @g() {{\n; CHECK-LABEL: define void @g() {{\n"));
}

#[test]
fn analysis_output_gets_its_own_format() {
    let text = "; RUN: opt -passes='print<x>' -disable-output %s 2>&1 | FileCheck %s\ndefine void @f() {\n}\n";
    let output = "Printing analysis 'X' for function 'f':\n  %a is {{0,+,1},+,2}\n\n  group (0x5a):\n";
    let result = update_runs("", "a.ll", text, &[("CHECK", "opt -passes=print<x>", output)]);
    assert_has(&result.text, "update_analyze_test_checks.py UTC_ARGS: --version 6\n");
    assert_has(
        &result.text,
        r"; CHECK-LABEL: 'f'
; CHECK-NEXT:    %a is {{\{\{}}0,+,1},+,2}
; CHECK-EMPTY:
; CHECK-NEXT:    group ([[GRP1:0x[0-9a-f]+]]):
;
",
    );
}

#[test]
fn the_spelling_is_that_of_the_current_script() {
    let module = "define void @f(ptr %p) !prof !0 {\n  ; Edge: [label %a]\n  call void @g() [\"x\"(), ptr %p]\n  \
                  #dbg_value(ptr %p)\n  store i8 0, ptr %p, !tbaa !1\n}\n!1 = !{!2, !2, i64 0, i64 1}\n\
                  !2 = !{!3, i64 1, !\"char\"}\n!3 = !DIFile(filename: \"src/a.c\", directory: \"\", source: \"x\")\n";
    let text = identity("--version 3", module);
    assert_has(&text, "; CHECK-SAME: ptr [[P:%.*]]) {{.*}}{\n; CHECK:         call void @g() [\"x\"(), ptr [[P]]]\n");
    assert_has(&text, "\n    #dbg_value(ptr %p)\n");
    let text = identity("--check-inst-comments", module);
    assert_has(&text, "!prof [[PROF0:![0-9]+]] {\n; CHECK-NEXT:    ; Edge: [[[A:label %.*]]]\n");
    assert_has(&text, "!tbaa [[TBAA1:");
    assert_has(&text, "(filename: \"{{.*}}a.c\", directory: {{.*}}, source: \"x\")");
}
