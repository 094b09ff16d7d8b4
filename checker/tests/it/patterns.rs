//! Regular expressions, variables and numbers.

use crate::{fails, passes, rejects};

#[test]
fn the_longest_match_wins_and_then_each_part_is_longest() {
    passes("CHECK: [[A:a|ab]][[B:b*]]\nCHECK: <[[A]],[[B]]>\n", "abb <ab,b>", &[]);
    passes("CHECK: [[A:a?]][[B:(ab)?]]\nCHECK: <[[A]],[[B]]>\n", "ab <,ab>", &[]);
}

#[test]
fn only_a_class_that_names_it_matches_a_newline() {
    fails("CHECK: a{{.*}}b\n", "a\nb", &[], &["1:8:"]);
    fails("CHECK: a{{[^x]}}b\n", "a\nb", &[], &["1:8:"]);
    passes("CHECK: a{{[[:space:]]+}}b\n", "a\n\nb", &[]);
}

#[test]
fn input_need_not_be_utf8() {
    passes("CHECK: a[[X:..]]b\nCHECK: [[X]]\n", b"a\xff\0b\n\xff\0", &[]);
}

#[test]
fn literal_and_ignore_case() {
    passes("CHECK{LITERAL}: [[a]] {{b}}\n", "[[a]] {{b}}", &[]);
    passes("CHECK: [[[X:a]]]\n", "[a]", &[]);
    passes("CHECK: Ab{{[c-d]e}}\nCHECK: F\n", "aBDE f", &["--ignore-case"]);
}

#[test]
fn a_variable_can_be_used_on_its_own_line() {
    passes("CHECK: op [[R:r[0-9]+]], [[R]]{{$}}\nCHECK-NEXT: end\n", "op r1, r12\nop r2, r2\nend", &[]);
    passes("CHECK: {{([ab])\\1}}\n", "abb", &[]);
    fails("CHECK: [[R:.]] [[R]]\n", "a b c", &[], &["1:8:"]);
}

#[test]
fn back_references_go_past_the_ninth_group() {
    let definitions: String = (0..12).map(|index| format!("[[V{index}:.]]")).collect();
    passes(&format!("CHECK: {definitions}[[V11]][[V0]]\n"), "abcdefghijklla", &[]);
}

#[test]
fn departures_from_posix_are_llvms() {
    passes("CHECK: [[X:(a*|b)c]]\nCHECK: <[[X]]>\n", "bc <c>", &[]);
    fails("CHECK: a{{[[:>:]]$}}\n", "a\n", &[], &["1:8:"]);
    fails("CHECK: {{(^|a){2}b}}\n", "b", &[], &["1:8:"]);
    fails("CHECK: a{{{}}1\n", "a{1", &[], &["1:8:"]);
}

#[test]
fn labels_forget_local_variables_if_asked() {
    let checks = "CHECK: [[A:a]][[$B:b]][[#N:]]\nCHECK-LABEL: f\nCHECK: [[$B]][[A]][[#N]]\n";
    passes(checks, "ab1 f ba1", &[]);
    let undefined = ["3:16: undefined variable: A", "3:22: undefined variable: N"];
    fails(checks, "ab1 f ba1", &["--enable-var-scope"], &undefined);
}

#[test]
fn an_undefined_variable_fails_a_not_too() {
    fails("CHECK-NOT: [[X]]\n", "text", &[], &["1:14: undefined variable: X"]);
}

#[test]
fn numbers_keep_their_format() {
    passes("CHECK: [[#%#.4x,A:]]\nCHECK: [[#A+1]] [[#%X,A]] [[#%d,5-A]]\n", "0x00ff\n0x0100 FF -250", &[]);
    passes("CHECK: [[#N:]]\nCHECK: [[#M:max(N,2)-(1+div(N,3))]]\nCHECK: [[#mul(M,0x10)]]\n", "9 5 80", &[]);
    passes("CHECK: [[#N:]]\nCHECK: [[#N+1]]\n", "18446744073709551615 18446744073709551616", &[]);
    passes("\nCHECK: [[@LINE]] [[@LINE-1]] [[#@LINE+10]]\n", "2 1 12", &[]);
}

#[test]
fn a_value_that_cannot_be_shown_is_an_error() {
    fails("CHECK: [[#0-1]]\n", "1", &[], &["1:11: unable to substitute variable or numeric expression: overflow"]);
    fails("CHECK: [[#div(1,0)]]\n", "1", &[], &["1:11: unable to substitute"]);
}

#[test]
fn malformed_patterns_have_a_place() {
    for (pattern, error) in [
        ("{{a", "1:8: found start of regex string with no end"),
        ("{{(a}}", "1:10: invalid regex: parentheses not balanced"),
        ("{{[b-a]}}", "1:10: invalid regex: invalid character range"),
        ("{{a**}}", "1:10: invalid regex: repetition-operator operand invalid"),
        ("[[X", "1:8: Invalid substitution block"),
        ("[[1X]]", "1:10: invalid variable name"),
        ("[[#%q,N:]]", "1:12: invalid format specifier"),
        ("[[#1*2]]", "1:12: unsupported operation '*'"),
        ("[[#min(1)]]", "1:11: function 'min' takes 2 arguments but 1 given"),
        ("[[#N:]] [[#N]]", "1:19: numeric variable 'N' defined earlier in the same CHECK directive"),
        ("[[N:a]] [[#N:]]", "1:19: string variable with name 'N' already exists"),
    ] {
        rejects(&format!("CHECK: {pattern}\n"), &[], error);
    }
    rejects(
        "CHECK: [[#A+B]]\n",
        &["-D#%x,A=1", "-D#B=1"],
        "1:11: implicit format conflict between 'A' (%x) and 'B' (%u)",
    );
}

#[test]
fn patterns_past_the_limits_are_refused() {
    let deep = "(".repeat(100_000);
    rejects(&format!("CHECK: {{{{{deep}}}}}\n"), &[], "1:10: invalid regex: parentheses nested more than");
    rejects(&format!("CHECK: [[#{deep}]]\n"), &[], "1:212: expression nested more than");
    rejects("CHECK: {{(((ab){255}){255}){255} }}\n", &[], "1:10: invalid regex: more than 200000 states");
}

#[test]
fn an_implicit_check_not_past_a_limit_is_not_dropped() {
    let nested = |text: &str| format!("{}{text}{}", "(".repeat(201), ")".repeat(201));
    for (pattern, error) in [
        (format!("{{{{{}}}}}", nested("x")), "parentheses nested more than"),
        (format!("[[#{}]]", nested("1")), "expression nested more than"),
        ("[[#%.65537u,1]]".into(), "the limit is 65536"),
        ("{{x|(((ab){255}){255})}}".into(), "more than 200000 states"),
        ("{{((a{255}){255})}}".repeat(20), "more than 2000000 states"),
    ] {
        let run = crate::run("CHECK: t\n", "text\n", &["--implicit-check-not", &pattern]);
        assert!(run.outcome.code == 2 && run.stderr.contains(error), "{}", run.stderr);
    }
}

#[test]
fn large_expressions_are_limited_together() {
    let large = |tail: &str| format!("{{{{((a{{255}}){{255}}){tail}}}}}");
    rejects(&format!("CHECK: {}\n", large("").repeat(20)), &[], "1:8: the regular expressions of this pattern have");
    let distinct: String = (0..20).map(|number| format!("CHECK: {}\n", large(&number.to_string()))).collect();
    rejects(&distinct, &[], "16:10: the regular expressions of this file have");
    // The same one on many lines is compiled once.
    fails(&format!("CHECK: {}\n", large("")).repeat(20), "b\n", &[], &["1:8:"]);
}

/// Each of these would run for ever in a plain backtracking matcher.
#[test]
fn hard_patterns_finish() {
    let line = "a".repeat(5000);
    fails(&format!("CHECK: {}{{{{[b]}}}}\n", "a{{.*}}".repeat(30)), &line, &["--dump-input=never"], &["1:8:"]);
    fails("CHECK: {{(a|aa)*(a+)+[b]}}\n", &line, &[], &["1:8:"]);
    fails("CHECK: [[X:b|c]]{{(a|aa)*}}[[X]]\n", &format!("b{line}c"), &[], &["1:8:"]);
}
