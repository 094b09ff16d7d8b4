//! Python configs: what goes wrong with them, and what rir-lit decides for them by itself.

use std::process::Command;

use crate::faults::assert_ends;
use crate::sandbox::{Llvm, PASSING, Run, Sandbox};

const HEAD: &str = "\
import os, lit.formats
config.name = 'py'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.ll']
";

/// A suite whose config ends with `config`, and the LLVM whose lit reads it.
pub struct PythonSuite(pub Sandbox, pub Llvm);

impl PythonSuite {
    pub fn with(config: &str, files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::with(files);
        sandbox.write("lit.cfg.py", [HEAD, config].concat());
        Self(sandbox, Llvm::installed())
    }

    fn command(&self, args: &str) -> Command {
        let mut command = self.0.command(args);
        command.arg("--lit").arg(self.1.bin.join("lit"));
        command
    }

    pub fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }
}

#[test]
fn missing_python_has_a_cure() {
    let sandbox = Sandbox::with(&[("lit.cfg.py", HEAD), ("a.ll", PASSING)]);
    sandbox.run("--python /no/python .").exits(2).says("is a Python config").says("--python PATH");
    sandbox.run("--build . .").exits(2).says("no bin/llvm-lit");
    sandbox.run("--no-config .").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_config_that_fails_says_why() {
    for (config, expected) in [
        ("config.llvm_tools_dir", "--build DIR"),
        ("1 / 0", "ZeroDivisionError"),
        ("lit_config.fatal('no compiler')", "no compiler"),
        ("lit_config.error('one problem')", "1 error(s)"),
        ("os._exit(0)", "Python ended"),
    ] {
        let suite = PythonSuite::with(config, &[("a.ll", PASSING)]);
        suite.run(".").exits(2).says(expected);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_config_may_print_read_and_own_a_temporary_folder() {
    let config = "\
import sys, tempfile
print('configuring' + sys.stdin.read())
config.keep = tempfile.TemporaryDirectory()
config.substitutions.append(('%kept', config.keep.name))
";
    let suite = PythonSuite::with(config, &[("a.ll", "; RUN: test -d %kept\n")]);
    suite.run(".").exits(0).says("configuring\n");
    assert_eq!(std::fs::read_dir(suite.0.outside("tmp")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn python_ends_with_a_runner_that_is_killed() {
    let config = "with open('pid', 'w') as file: file.write(str(os.getpid()))\n";
    let suite = PythonSuite::with(config, &[("a.ll", "; RUN: sh -c 'kill -9 $PPID'\n")]);
    suite.run(".").exits(-1);
    assert_ends(&suite.0.read("pid"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn run_wide_settings_and_group_functions_count() {
    let config = "\
lit_config.maxIndividualTestTime = 1
lit_config.parallelism_groups['locked'] = 1
config.parallelism_group = lambda test: 'locked' if 'lock' in test.path_in_suite[-1] else None
";
    let locking = "; RUN: sh -c 'mkdir lock && sleep 0.05 && rmdir lock'\n";
    let files = [("lock1.ll", locking), ("lock2.ll", locking), ("slow.ll", "; RUN: sleep 600\n")];
    let suite = PythonSuite::with(config, &files);
    suite.run("-j3 slow.ll").gives(&[("slow.ll", "TIMEOUT")]);
    suite.run("-j3 --timeout 0 lock1.ll lock2.ll").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_program_under_test_is_the_suites_own() {
    let test = "; RUN: echo x | FileCheck %s\n; CHECK: x\n";
    let files = [("bin/.keep", ""), ("FileCheck/a.ll", test), ("other/a.ll", test)];
    let suite = PythonSuite::with("", &files);
    std::os::unix::fs::symlink(suite.1.bin.join("count"), suite.0.path("bin/FileCheck")).unwrap();
    suite.run("--path bin .").gives(&[("FileCheck/a.ll", "FAIL"), ("other/a.ll", "PASS")]);
    suite.run("--path bin --in-process FileCheck .").exits(0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_script_on_the_path_that_wraps_filecheck_is_run() {
    let files = [("bin/FileCheck", "#!/bin/sh\nexit 1\n"), ("a.ll", "; RUN: echo x | FileCheck %s\n; CHECK: x\n")];
    let suite = PythonSuite::with("", &files);
    suite.run("--path bin .").gives(&[("a.ll", "FAIL")]).says("bin/FileCheck --");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_opt_flag_reaches_absolute_paths_and_bash() {
    let files = [
        ("theirs/opt", "#!/bin/sh\nexit 1\n"),
        ("chosen", "#!/bin/sh\n"),
        ("a.ll", "; RUN: %S/theirs/opt && opt\n"),
        ("bash/a.ll", "; RUN: '%S/../theirs/opt' && (opt)\n"),
        ("bash/lit.local.cfg", "config.test_format.execute_external = True\n"),
    ];
    let suite = PythonSuite::with("", &files);
    suite.run("--opt ./chosen .").gives(&[("a.ll", "PASS"), ("bash/a.ll", "PASS")]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn lint_findings_fail_a_test_only_with_strict() {
    let test = "; RUN: echo ret | FileCheck %s\n; CHECK: ret\n; CHECK-NOT ret void\n";
    let suite = PythonSuite::with("", &[("a.ll", test)]);
    suite.run(".").exits(0);
    suite.run("--strict .").exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_patched_test_runner_is_left_to_python() {
    let config = "lit.TestRunner.executeShTest = lambda *arguments: (lit.Test.FAIL, 'patched')\n";
    let suite = PythonSuite::with(config, &[("a.ll", PASSING)]);
    suite.run("-v .").exits(1).says("patched");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_that_python_runs_can_time_out_or_crash() {
    let config = "\
class Odd(lit.formats.ShTest):
    def execute(self, test, lit_config):
        if 'crash' in test.path_in_suite[-1]:
            os._exit(0)
        return super().execute(test, lit_config)
config.test_format = Odd()
";
    let files = [("crash.ll", PASSING), ("hang.ll", "; RUN: sh -c 'echo $$ > %S/pid; exec sleep 600'\n")];
    let suite = PythonSuite::with(config, &files);
    suite.run("crash.ll").gives(&[("crash.ll", "UNRESOLVED")]);
    suite.run("--timeout 1 hang.ll").gives(&[("hang.ll", "TIMEOUT")]);
    if let Ok(pid) = std::fs::read_to_string(suite.0.path("pid")) {
        assert_ends(&pid);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_format_may_have_its_own_codes_and_metrics_that_are_no_number() {
    // lit hands a format to its workers by the name of its module.
    let config =
        "import sys\nsys.path.append(os.getcwd())\nimport measured\nconfig.test_format = measured.Measured()\n";
    let format = "\
import lit.formats, lit.Test
own = lit.Test.ResultCode('NOEXE', 'Executable Missing', True)
class Measured(lit.formats.ShTest):
    def execute(self, test, lit_config):
        result = lit.Test.Result(own if 'missing' in test.path_in_suite[-1] else lit.Test.PASS, '')
        result.addMetric('ratio', lit.Test.RealMetricValue(float('nan')))
        result.addMetric('more', lit.Test.JSONMetricValue([1, float('inf')]))
        return result
";
    let suite = PythonSuite::with(config, &[("a.ll", PASSING), ("missing.ll", PASSING), ("measured.py", format)]);
    suite.run("-o ours.json .").gives(&[("a.ll", "PASS"), ("missing.ll", "FAIL")]);
    assert!(suite.0.read("ours.json").contains(r#""metrics":{"more":[1,null],"ratio":null}"#));
    Run::of(suite.0.isolated(suite.1.bin.join("lit")).args(["-j1", "-o", "lit.json", "."])).exits(1);
    suite.run("--baseline lit.json .").exits(0).says("Still failing: 1");
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_cases_of_a_googletest_shard_are_reported_one_by_one() {
    let program = r#"#!/bin/sh
case "$*" in *--gtest_list_tests*) printf 'Sums.\n  Right\n  Wrong\n'; exit;; esac
echo '{"random_seed": 1, "testsuites": [{"name": "Sums", "testsuite": [
  {"name": "Right", "result": "COMPLETED", "time": "0s"},
  {"name": "Wrong", "result": "COMPLETED", "time": "0s", "failures": [{"failure": "2 + 2 != 5"}]}]}]}' > "${GTEST_OUTPUT#json:}"
printf '[ RUN      ] Sums.Wrong\n[  FAILED  ] Sums.Wrong\n'
exit 1
"#;
    let config = "config.test_format = lit.formats.GoogleTest('.', 'Tests')\n";
    let suite = PythonSuite::with(config, &[("unit/SumTests", program)]);
    let run = suite.run("--no-gtest-sharding --xunit-xml-output report.xml .").exits(1);
    run.says("FAIL: py :: unit/./SumTests").says("Failed Tests (1):\n  py :: unit/Sums/Wrong").says("Passed: 1");
    assert!(suite.0.read("report.xml").contains("2 + 2 != 5"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn under_bash_nothing_excuses_what_the_bundled_optimizer_lacks() {
    let files = [
        ("not.ll", "; RUN: opt -S -passes=dce %s\n; RUN: ! opt -S -passes=inline %s\n; RUN: true\n"),
        ("xfail.ll", "; XFAIL: *\n; RUN: opt -S -passes=inline %s\n"),
        ("cleared.ll", "; RUN: env -i -u X opt -S -passes=inline %s || true\n"),
        ("crash.ll", "; RUN: mkfifo %t; opt -S -passes=dce %t & exec 3> %t; kill -ABRT $!; ! wait $!\n"),
        ("bad-input.ll", "; RUN: ! opt -S -passes=dce %s\nnonsense\n"),
    ];
    let suite = PythonSuite::with("config.test_format.execute_external = True\n", &files);
    let results = files.map(|(name, _)| (name, if name == "bad-input.ll" { "PASS" } else { "FAIL" }));
    suite.run("-v --opt builtin .").gives(&results).says("not.ll:2: error: the bundled optimizer").says("crashed");
    suite.run("-v --opt builtin --external bash .").gives(&results).says("not.ll:2: error: the bundled optimizer");
}

#[test]
#[ignore = "needs LLVM 22"]
fn under_bash_an_opt_run_that_cannot_be_seen_is_not_validated() {
    let files = [("a.ll", "; RUN: (cat %s) | opt -S -passes=dce\n")];
    let suite = PythonSuite::with("config.test_format.execute_external = True\n", &files);
    suite.run("--opt builtin --validate-by-default .").exits(0).says("1 opt run(s) not validated");
    suite.run("--opt builtin --validate=strict .").exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn under_bash_opt_runs_again_to_be_validated_or_updated() {
    let test = "; RUN: (cat %s) | opt -S -passes=dce\n; RUN: opt -S -passes=dce < %s | FileCheck %s\n\
                define i8 @f(i8 %x) {\n; CHECK: add\n  %r = add i8 %x, 1\n  ret i8 %r\n}\n";
    let files = [("a.ll", test), ("wrong", "#!/bin/sh\nsed 's/= add i8/= add nsw i8/'\n")];
    let suite = PythonSuite::with("config.test_format = lit.formats.ShTest(True)", &files);
    suite.0.write("bin/FileCheck", "#!/bin/sh\ngrep add\n");
    suite.run("--path bin --opt ./wrong .").exits(0).omits("Validated");
    suite.run("--path bin --opt ./wrong --validate .").exits(1).says("dce broke @f").says("1 opt run(s) not validated");
    suite.run("update --opt ./wrong a.ll").exits(1).says("dce broke @f");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_bad_value_concerns_only_the_tests_that_would_use_it() {
    let files = [
        ("off/lit.local.cfg", "config.unsupported = True\nconfig.environment['A'] = None\n"),
        ("off/a.ll", "; RUN: %missing\n"),
        ("variable/lit.local.cfg", "config.environment['A'] = 1\n"),
        ("variable/a.ll", PASSING),
        ("uses.ll", "; RUN: %missing\n"),
        ("other.ll", PASSING),
    ];
    let run = PythonSuite::with("config.substitutions.append(('%missing', None))\n", &files).run("-v .");
    let unresolved = "UNRESOLVED";
    run.gives(&[
        ("off/a.ll", "UNSUPPORTED"),
        ("variable/a.ll", unresolved),
        ("uses.ll", unresolved),
        ("other.ll", "PASS"),
    ])
    .says("uses.ll:1: error: the config replaces '%missing' by None")
    .says("`environment` has ('A', 1)");
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_path_that_the_config_substitutes_stays_one_word() {
    let config = "config.substitutions.append(('%tool', os.path.dirname(__file__) + '/../bin/tool -x'))\n";
    for shell in ["False", "True"] {
        let suite = PythonSuite::with("", &[("My Projects/bin/tool", "#!/bin/sh\ntest -f \"$2\"\n")]);
        suite.0.write(
            "My Projects/test/lit.cfg.py",
            format!("{HEAD}{config}config.test_format.execute_external = {shell}"),
        );
        suite
            .0
            .write("My Projects/test/a.ll", "; RUN: %tool %s && echo -n %s > %t\n; RUN: test -f \"%{readfile:%t}\"\n");
        suite.run("-v 'My Projects/test'").exits(0);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn before_lit_23_cat_unifies_line_ends() {
    let files = [("a.ll", "; RUN: cat %S/crlf | cmp - %S/lf\n"), ("crlf", "a\r\n"), ("lf", "a\n")];
    let suite = PythonSuite::with("", &files);
    suite.run(".").exits(0);
    suite.run("--no-config .").exits(1);
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_local_config_changes_only_its_own_copy() {
    let test = |value: &str| format!("; RUN: test %value-%nested = {value}\n");
    let files = [
        ("a/lit.local.cfg", "config.substitutions[0] = ('%value', 'a')\nconfig.nested[0].append('a')\n"),
        ("a/t.ll", &test("a-n")),
        ("a/same/lit.local.cfg", ""),
        ("a/same/t.ll", &test("a-n")),
        ("b/lit.local.cfg", "config.substitutions[1] = ('%nested', ''.join(config.nested[0]))\n"),
        ("b/t.ll", &test("root-b")),
        ("c/lit.local.cfg", ""),
        ("c/t.ll", &test("root-n")),
    ];
    let config = "config.substitutions += [('%value', 'root'), ('%nested', 'n')]\nconfig.nested = [['b']]\n";
    PythonSuite::with(config, &files).run("-v a b c").exits(0).says("Passed: 4");
}

/// A project as CMake leaves it: a source config that needs its site config, and no `llvm-lit`.
fn out_of_tree(builds: &[&str]) -> PythonSuite {
    let config = format!(
        "{HEAD}config.test_source_root = os.path.dirname(__file__)\nconfig.substitutions.append(('%built', config.built))\n"
    );
    let test = format!("; RUN: echo %built | grep build\n{}", crate::gate::GENERATED);
    let sandbox = Sandbox::with(&[("project/test/lit.cfg.py", &config), ("project/test/sub/x.ll", &test)]);
    for build in builds {
        let source = sandbox.path("project");
        let site = format!(
            "import os\nconfig.built = '{build}'\nconfig.top = \"{}\"\nconfig.test_exec_root = os.path.dirname(__file__)\n\
             lit_config.load_config(config, config.top + '/test/lit.cfg.py')\n",
            source.display()
        );
        sandbox.write(&format!("{build}/test/lit.site.cfg.py"), site);
    }
    // The build of another project, which must not be run.
    sandbox
        .write("other-build/test/lit.site.cfg.py", "top = '/another/project'\nraise SystemExit('the wrong build')\n");
    PythonSuite(sandbox, Llvm::installed())
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_source_path_finds_its_site_config_without_llvm_lit() {
    for build in ["project/build", "project/build/debug", "build-beside"] {
        let suite = out_of_tree(&[build]);
        let run = suite.run("update --opt builtin project/test/sub/x.ll").exits(0).says("updated: ");
        run.says(&format!("using the site config {build}/test/lit.site.cfg.py")).omits("Traceback");
        let both = format!("--opt builtin project/test/sub/x.ll {build}/test");
        assert_eq!(suite.run(&both).exits(0).results(), [("sub/x.ll", "PASS")]);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_build_that_is_far_away_or_one_of_several_is_named() {
    let suite = out_of_tree(&["project/build-a", "project/build-b"]);
    suite.run("project/test").exits(2).says("several site configs").says("project/build-b/test").says("--build DIR");
    suite.run("-a --build project/build-b project/test").says("echo project/build-b");
    suite.run("--build other-build project/test").exits(2).says("no site config for project/test/lit.cfg.py");
    let suite = out_of_tree(&["far/away/build"]);
    suite.run("project/test").exits(2).says("--build DIR");
    suite.run("-a --build far/away/build project/test").says("echo far/away/build");
}
