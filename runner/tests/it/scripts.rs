//! RUN scripts: odd bytes, limits, and the translation of Python's regular expressions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rir_lit::script::{Features, Pattern};

use crate::sandbox::{Run, Sandbox};

#[test]
fn line_endings_and_odd_bytes_change_nothing() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("crlf.ll", "\u{feff}; RUN: echo a \\\r\n; RUN:\tb | FileCheck %s\r\n; CHECK: a b");
    sandbox.write("latin1.ll", b"; caf\xe9\n; RUN: true");
    sandbox.write("with space/100%s.ll", "; RUN: test -f '%s'\n");
    sandbox.run(".").exits(0).says("Passed: 3");
}

#[test]
fn a_script_that_cannot_be_read_says_where_and_why() {
    let wide: Vec<u8> = "; RUN: true\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let deep = format!("; RUN: true\n; REQUIRES: {}\n", "(".repeat(100_000));
    let doubling: String = (1..40).map(|n| format!("; DEFINE: %{{n{n}}} = %{{n{0}}}%{{n{0}}}\n", n - 1)).collect();
    let doubling = doubling + "; RUN: echo %{n39}\n";
    for (source, expected) in [
        (&b"\n; RUN: echo \xff\n"[..], "a.ll:2: error: this directive is not valid UTF-8"),
        (b"; RUN: true\r; RUN: false\r", "end in a bare CR"),
        (&wide, "the file is UTF-16"),
        (b"; RUN: mkdir %T/x\n", "a.ll:1: error: %T is no longer supported"),
        (deep.as_bytes(), "a.ll:2: error: the expression nests more than 256 deep"),
        (doubling.as_bytes(), "a.ll:40: error: substitutions make this line longer"),
    ] {
        let sandbox = Sandbox::with(&[]);
        sandbox.write("a.ll", source);
        sandbox.run("a.ll").exits(1).says("UNRESOLVED").says(expected);
    }
}

#[test]
fn limits_hold_exactly_and_end_what_has_no_end() {
    let nested = |depth: usize| format!("; REQUIRES: {}true{}\n; RUN: true\n", "(".repeat(depth), ")".repeat(depth));
    let growing = format!("recursion_limit: 2000000000\nsubstitutions: {{'%a': '{}%a'}}\n", "x".repeat(100_000));
    let sandbox =
        Sandbox::with(&[("a.ll", &nested(256)), ("b.ll", &nested(257)), ("c.ll", "; RUN: %a"), ("lit.yaml", &growing)]);
    let run = sandbox.run(".").gives(&[("a.ll", "PASS"), ("b.ll", "UNRESOLVED"), ("c.ll", "UNRESOLVED")]);
    run.says("c.ll:1: error: substitutions make over 128 MiB");
    for args in ["@/dev/zero", "merge /dev/zero", "--num-shards 1 --run-shard 1 --shard-times /dev/zero a.ll"] {
        sandbox.run(args).exits(2).says("the limit for a device");
    }
}

#[test]
fn a_failure_shows_its_run_line_its_diagnostic_and_a_command_that_reproduces_it() {
    let test = "; RUN: true\n; RUN: echo '%word' | FileCheck %s\n; RUN: never-run\n; CHECK: expected\n";
    let config = "params: {word: expected}\nsubstitutions: {'%word': '${word}'}\n";
    let sandbox = Sandbox::with(&[("lit.yaml", config), ("my test.ll", &test.replace("%s", "'%s'"))]);
    let run = sandbox
        .run("-D 'word=ex pected' .")
        .exits(1)
        .says("# RUN: at line 2\necho 'ex pected'")
        .says("my test.ll:4:10");
    let command = run.stdout.lines().find_map(|line| line.strip_prefix("To reproduce: ")).unwrap();
    let again = crate::sandbox::Run::of(sandbox.isolated("sh").args(["-c", command]));
    again.exits(1).gives(&[("my test.ll", "FAIL")]).omits("echo 'expected'");
}

#[test]
fn python_syntax_that_rust_reads_otherwise() {
    for (pattern, text, matches) in [
        ("%{name}", "a %{name}", true),
        ("^a{,2}b", "aab", true),
        (r"\<a\>", "<a>", true),
        (r"\<a\>", "a", false),
        ("[[a]", "[", true),
        ("[a&&b]", "&", true),
        (r"[^]a]", "]", false),
        (r"a\Z", "ab", false),
        (r"\x41B", "AB", true),
        (r"(?P<x>a)(?P=x)\ b", "aa b", true),
        (r"(?<!(\.|\-))\bopt\b(?!(\-|\.))", "llvm-opt opt-22", false),
    ] {
        assert_eq!(Pattern::python(pattern).search(text), Ok(matches), "{pattern} on {text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The text that a pattern is said to need must never hide a match.
    #[test]
    fn the_prefilter_loses_no_match(
        pattern in r"(([abc.]|\[ab\]|\((a|bc|a\|b)\))(\*|\+|\?|\{0,2\}|\{2\})?|\||\\b){1,6}",
        texts in prop::collection::vec("[abc ]{0,8}", 20),
    ) {
        let (ours, reference) = (Pattern::python(&pattern), regex::Regex::new(&pattern).unwrap());
        for text in texts {
            prop_assert_eq!(ours.search(&text), Ok(reference.is_match(&text)), "on {:?}", text);
        }
    }

    #[test]
    fn no_pattern_or_expression_panics(text in r"[\\\[\]{}()|&!*?^,0-9axué<>= -]{0,12}") {
        let _ = Pattern::python(&text).search("a{é");
        let features: Features = ["a"].into_iter().collect();
        if let Ok(value) = features.evaluate(&text) {
            prop_assert_eq!(features.evaluate(&format!("!({text})")), Ok(!value));
        }
    }
}

#[test]
fn a_substituted_path_stays_one_word() {
    let test = r#"
RUN: cat %s "%s" '%s' %S/*.test %{here}/%{s:basename} ""\%s | grep -c ^RUN:.cat > %t
RUN: echo %{readfile:%t} | grep -x 6
RUN: echo -n >%t.a "x %s" 'y %s' z%s
RUN: printf 'x %%s y %%s z%%s' %s %s %s | diff - %t.a
"#;
    for folder in ["My Projects", "it's", r#"a "b" $c `d` \e"#, "x;y&z|(w)<v>[u]{t,s}", "tab\there"] {
        let sandbox = Sandbox::with(&[]);
        sandbox.write(&format!("{folder}/lit.yaml"), "substitutions: {'%{here}': '${here}'}\n");
        sandbox.write(&format!("{folder}/a b.test"), test);
        let mut command = sandbox.command("--output-dir 'scratch space'");
        Run::of(command.arg(folder)).exits(0).says("Passed: 1");
    }
}

#[test]
fn a_bare_env_feeds_its_pipeline() {
    let test = |name| format!("; RUN: env | FileCheck %s\n; CHECK: {name}=\n");
    let sandbox = Sandbox::with(&[("set.ll", &test("LIT_CURRENT_TESTCASE")), ("unset.ll", &test("NO_SUCH_VARIABLE"))]);
    sandbox.run(".").gives(&[("set.ll", "PASS"), ("unset.ll", "FAIL")]);
}

#[test]
fn not_does_not_excuse_a_missing_pass_behind_another_program() {
    let program = env!("CARGO_BIN_EXE_rir-opt");
    let helper = format!("'{program}' -S -passes=$1 \"$2\"\n");
    let sandbox = Sandbox::with(&[
        ("helper.sh", &helper),
        ("lacking.ll", "; RUN: true\n; RUN: not sh %S/helper.sh inline %s\n"),
        ("present.ll", "; RUN: sh %S/helper.sh dce %s\n"),
        ("refused.ll", "; RUN: not sh %S/helper.sh dce %s\nnonsense\n"),
    ]);
    let results = [("lacking.ll", "FAIL"), ("present.ll", "PASS"), ("refused.ll", "PASS")];
    sandbox.run("-v .").gives(&results).says("lacking.ll:2: error: the bundled optimizer");
}
