//! Formats that are built on ShTest, whose scripts Python hands back.

use crate::python::PythonSuite;
use crate::sandbox::FAILING;

/// Runs each test with two values of `%mode`, until it fails.
const TWICE: &str = "\
class Twice(lit.formats.ShTest):
    def execute(self, test, lit_config):
        for mode in ('one', 'two'):
            test.config.environment['MODE'] = mode
            result = lit.TestRunner.executeShTest(test, lit_config, self.execute_external, [('%mode', mode)])
            if result.code.isFailure:
                break
        return result
";

#[test]
#[ignore = "needs LLVM 22"]
fn a_subclass_gets_our_shell_for_each_of_its_runs() {
    for is_external in ["False", "True"] {
        let files = [
            ("both.ll", "; RUN: echo %mode >> %S/log && printenv MODE >> %S/log\n"),
            ("second.ll", "\n; RUN: echo %mode | FileCheck %s\n; CHECK: one\n"),
            ("xfail.ll", "; XFAIL: *\n; RUN: false\n"),
            ("xpass.ll", "; XFAIL: *\n; RUN: true\n"),
            ("absent.ll", "; REQUIRES: absent\n; RUN: false\n"),
            ("flaky.ll", "; ALLOW_RETRIES: 1\n; RUN: test -e %t%mode || ! touch %t%mode\n"),
        ];
        let suite = PythonSuite::with(&format!("{TWICE}config.test_format = Twice({is_external})\n"), &files);
        let run = suite.run("-v --time-tests -o report.json .").gives(&[
            ("both.ll", "PASS"),
            ("second.ll", "FAIL"),
            ("xfail.ll", "XFAIL"),
            ("xpass.ll", "XPASS"),
            ("absent.ll", "UNSUPPORTED"),
            ("flaky.ll", "FLAKYPASS"),
        ]);
        run.says("× CHECK: expected string").says("second.ll:3:10: error").says("6 for the format Twice");
        assert_eq!(suite.0.read("log"), "one\none\ntwo\ntwo\n");
        assert!(suite.0.read("report.json").contains(r#"second.ll","line":3"#));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_format_excuses_only_a_commands_own_failure() {
    let config = "\
class Lenient(lit.formats.ShTest):
    def execute(self, test, lit_config):
        super().execute(test, lit_config)
        return lit.Test.Result(lit.Test.PASS, '')
config.test_format = Lenient()
";
    let files = [("own.ll", FAILING), ("lacking.ll", "; RUN: not opt -S -passes=inline %s\n")];
    let suite = PythonSuite::with(config, &files);
    suite.run("-v --opt builtin .").gives(&[("own.ll", "PASS"), ("lacking.ll", "FAIL")]).says("the bundled optimizer");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_replaced_shell_keeps_its_scripts() {
    let config = "lit.TestRunner.executeScriptInternal = lambda *arguments: ('theirs', '', 1, None)\n";
    let suite = PythonSuite::with(config, &[("a.ll", "; RUN: true\n")]);
    suite
        .run("-v --time-tests .")
        .exits(1)
        .says("theirs")
        .says("1 for a replaced lit.TestRunner.executeScriptInternal");
}
