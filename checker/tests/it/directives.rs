//! Which directive may match where.

use crate::{fails, passes, rejects, run};

#[test]
fn checks_match_in_order() {
    passes("CHECK: one\nCHECK: two\n", "one, and\n\ntwo\n", &[]);
    fails("CHECK: one\nCHECK: two\n", "two\none\n", &[], &["2:8: CHECK: expected string not found"]);
}

#[test]
fn next_same_and_empty_fix_the_line() {
    passes("CHECK: a\nCHECK-SAME: b\nCHECK-NEXT: c\nCHECK-EMPTY:\nCHECK-NEXT: d\n", "a b\nc\n\nd\n", &[]);
    fails("CHECK: a\nCHECK-NEXT: b\n", "a b\nb\n", &[], &["2:13: CHECK-NEXT: is on the same line"]);
    fails("CHECK: a\nCHECK-NEXT: b\n", "a\n\nb\n", &[], &["2:13: CHECK-NEXT: is not on the line after"]);
    fails("CHECK: a\nCHECK-SAME: b\n", "a\nb\n", &[], &["2:13: CHECK-SAME: is not on the same line"]);
    fails("CHECK: a\nCHECK-EMPTY:\n", "a\n \nb", &[], &["2:13: CHECK-EMPTY: expected string not found"]);
}

#[test]
fn not_covers_only_the_text_between_its_neighbours() {
    let checks = "CHECK: a\nCHECK-NOT: x\nCHECK-NOT: y\nCHECK: b\n";
    passes(checks, "x a b y", &[]);
    fails(checks, "a y x b", &[], &["2:12: CHECK-NOT: excluded string found", "3:12:"]);
    fails("CHECK: a\nCHECK-NOT: x\n", "a\n\nx", &[], &["2:12:"]);
}

#[test]
fn dags_match_in_any_order_without_overlap() {
    passes("CHECK-DAG: a\nCHECK-DAG: b\nCHECK-DAG: a\nCHECK: c\n", "b a a c", &[]);
    fails("CHECK-DAG: ab\nCHECK-DAG: b\n", "ab", &[], &["2:12:"]);
    passes("CHECK-DAG: ab\nCHECK-DAG: b\n", "ab", &["--allow-deprecated-dag-overlap"]);
    fails("CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c\n", "b c a", &[], &["3:8:"]);
}

#[test]
fn not_orders_dag_groups() {
    let checks = "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b\nCHECK-DAG: c\n";
    passes(checks, "a c x b", &[]);
    fails(checks, "a x c b", &[], &["2:12:"]);
    fails(checks, "b a c", &[], &["3:12:"]);
}

#[test]
fn count_needs_that_many() {
    passes("CHECK-COUNT-3: a\n", "a a\na", &[]);
    fails("CHECK-COUNT-3: a\n", "a a", &[], &["1:16: CHECK-COUNT: expected string not found in input (3 out of 3)"]);
}

#[test]
fn each_label_starts_afresh() {
    let checks = "CHECK-LABEL: f:\nCHECK: a\nCHECK-LABEL: g:\nCHECK: a\nCHECK-LABEL: h:\nCHECK: b\n";
    fails(checks, "f:\ng: a\nh: a", &[], &["2:8:", "6:8:"]);
    fails(checks, "f:\nh:", &[], &["3:14: CHECK-LABEL: expected string not found"]);
}

#[test]
fn implicit_not_stands_before_every_match_and_the_end() {
    passes("CHECK: warning: a\n", "warning: a\n", &["--implicit-check-not=warning"]);
    let done = run("CHECK: a\n", "a warning", &["--implicit-check-not", "warning"]);
    assert_eq!((done.outcome.code, done.outcome.failures[0].file.as_str()), (1, "command line"));
}

#[test]
fn prefixes_are_whole_words_and_comments_hide_them() {
    passes("XCHECK: no\nCOM: CHECK: no\nRUN: CHECK: no\nCHECK: yes\n", "yes", &[]);
    passes("A: one\nA-B: two\nA-B-NEXT: three\nC: no\n", "one two\nthree", &["--check-prefixes=A,A-B"]);
    fails("OFF: CHECK: no\nCOM: CHECK: x\n", "y", &["--comment-prefixes=OFF"], &["2:13:"]);
}

#[test]
fn a_prefix_must_be_used() {
    rejects("A: text\n", &["--check-prefixes=C,A,B"], "0:0: no check strings found with prefixes 'B:', 'C:'");
    passes("A: text\n", "text", &["--check-prefixes=A,B", "--allow-unused-prefixes"]);
    rejects("\n", &["--allow-unused-prefixes"], "0:0: no check strings found with prefix 'CHECK:'");
}

#[test]
fn malformed_directives_have_a_place() {
    rejects("CHECK:\n", &[], "1:7: found empty check string");
    rejects("CHECK-EMPTY:\n", &[], "1:1: found 'CHECK-EMPTY' without previous");
    rejects("CHECK: a\nCHECK-EMPTY: b\n", &[], "2:14: found non-empty check string");
    rejects("CHECK: a\nCHECK-EMPTY:", &[], "2:6: found 'CHECK-EMPTY:' at the end of a file that has no final newline");
    rejects("CHECK_NOT: a\n", &[], "1:1: misspelled directive 'CHECK_NOT:'");
    rejects("CHECK-DAG-NOT: a\n", &[], "1:7: unsupported -NOT combo");
    rejects("CHECK-COUNT-0: a\n", &[], "1:14: invalid count");
    rejects("CHECK-LABEL: [[X:a]]\n", &[], "1:1: found 'CHECK-LABEL:' with variable");
}

#[test]
fn whitespace_and_line_ends() {
    passes("\u{feff}CHECK: a \t b\r\nCHECK-NEXT: c{{$}}", "a\tb\r\nc\r\n", &[]);
    fails("CHECK: a b\n", "a  b", &["--strict-whitespace"], &["1:8:"]);
    passes("CHECK: a b\n", "  a b \n", &["--match-full-lines"]);
    fails("CHECK: a\n", "a b\n", &["--match-full-lines"], &["1:8:"]);
    fails("CHECK: a\n", "a\n", &["--match-full-lines", "--strict-whitespace"], &["1:7:"]);
}

#[test]
fn a_failure_has_its_column_in_the_file_as_written() {
    fails("\t  CHECK:    a\r\n", "b", &[], &["1:14:"]);
}
