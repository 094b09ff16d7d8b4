//! Annotations, the step summary and the log under GitHub Actions.

use std::process::Command;

use crate::gate::{GENERATED, WRONG_OPT, gate_command, generate};
use crate::sandbox::{FAILING, PASSING, Run, Sandbox};

fn in_actions(sandbox: &Sandbox, args: &str) -> Run {
    as_step(sandbox, sandbox.command(args))
}

fn as_step(sandbox: &Sandbox, mut command: Command) -> Run {
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", sandbox.outside(""));
    Run::of(command.env("GITHUB_STEP_SUMMARY", sandbox.path("summary.md")))
}

/// The lines that GitHub would act on.
fn commands(run: &Run) -> Vec<&str> {
    let lines = run.stdout.split(['\n', '\r']).chain(run.stderr.split(['\n', '\r']));
    lines.filter(|line| line.replace('\x01', "").trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[test]
fn a_failed_check_is_annotated_on_its_line() {
    let sandbox = Sandbox::with(&[("a,b.ll", "; RUN: echo a | FileCheck %s\n; CHECK: b\n"), ("ok.ll", PASSING)]);
    let run = in_actions(&sandbox, ".").exits(1);
    let [only] = commands(&run)[..] else { panic!("{}", run.stdout) };
    assert!(only.starts_with("::error file=suite/a%2Cb.ll,line=2,col=10,title=FAIL%3A suite %3A%3A a%2Cb.ll::CHECK"));
    assert!(sandbox.read("summary.md").starts_with("<h3>rir-lit: 1 failed, 1 passed</h3>"));
    assert!(commands(&in_actions(&sandbox, "--no-annotations .").exits(1)).is_empty());
    sandbox.run(".").omits("::error");
}

#[test]
fn miscompiles_findings_and_stale_files_are_annotated() {
    let sandbox = Sandbox::with(&[("lit.yaml", ""), ("wrong", WRONG_OPT), ("a.ll", GENERATED)]);
    generate(&sandbox, "a.ll");
    in_actions(&sandbox, "--opt ./wrong .").exits(1).says("::error file=suite/a.ll,line=2,title=MISCOMPILE%3A");
    let text = sandbox.read("a.ll");
    let line = text.lines().position(|line| line.contains("ret i32 [[")).unwrap() + 1;
    sandbox.write("a.ll", text.replace("ret i32 [[", "ret {{.*}} [["));
    in_actions(&sandbox, "update --check .").exits(1).says(&format!("::error file=suite/a.ll,line={line},title=Stale"));
    sandbox.write("b.ll", "; RUN: echo a | FileCheck %s\n; CHECK: a\n; CHECK-NOT b\n");
    in_actions(&sandbox, "lint .").exits(1).says("::error file=suite/b.ll,line=3,col=3,title=Lint");
    assert_eq!(sandbox.read("summary.md").matches("<h3>").count(), 3);
}

#[test]
fn names_and_output_give_no_command_and_no_markup() {
    let sandbox = Sandbox::with(&[("x\n::error::name <b>.ll", "; RUN: cat %S/text && false\n")]);
    let text =
        b"::error::one\n \t::add-mask::x\r::stop-commands::y\n\x01:\x01:error::z\na ##[error]b\n\n</pre><i>\xff %0A\n";
    sandbox.write("text", text);
    let run = in_actions(&sandbox, "-a --show-pass .").exits(1).says("error::one");
    let [only] = commands(&run)[..] else { panic!("{}", run.stdout) };
    assert!(only.starts_with("::error file=suite/x%0A") && only.contains("%250A"), "{only}");
    assert!(commands(&in_actions(&sandbox, "--show-tests .")).is_empty());
    let summary = sandbox.read("summary.md");
    assert!(summary.contains("&lt;/pre&gt;&lt;i&gt;\u{fffd}") && summary.contains("name &lt;b&gt;.ll"), "{summary}");
    assert!(summary.lines().all(|line| line.is_empty() || line.starts_with('<')) && !summary.contains('\x01'));
}

#[test]
fn a_flood_of_failures_stays_within_githubs_limits() {
    let sandbox = Sandbox::with(&[("text", &"<".repeat(20_000))]);
    (0..70).for_each(|number| sandbox.write(&format!("{number}.ll"), "; RUN: cat %S/text && false\n"));
    let run = in_actions(&sandbox, "-q .").exits(1);
    assert_eq!(commands(&run).len(), 10);
    for command in commands(&run) {
        let message = command.splitn(3, "::").last().unwrap().replace("%0A", "\n");
        assert!(message.len() <= 4096 && message.contains("\nTo reproduce: "), "{message}");
    }
    let summary = sandbox.read("summary.md");
    assert!(summary.len() < 340_000 && summary.contains("20 more"));
}

#[test]
fn the_steps_of_a_gate_share_the_ten_errors_that_github_keeps() {
    let sandbox = Sandbox::with(&[("lit.yaml", "strict: false\n"), ("stale.ll", GENERATED)]);
    generate(&sandbox, "stale.ll");
    sandbox.write("stale.ll", sandbox.read("stale.ll") + "\ndefine void @unchecked() {\n  ret void\n}\n");
    sandbox.write("dead.ll", "; RUN: echo a | FileCheck %s\n; CHECK: a\n; CHECK-NOT b\n");
    (0..12).for_each(|number| sandbox.write(&format!("{number}.ll"), FAILING));
    let run = as_step(&sandbox, gate_command(&sandbox, ".")).exits(1);
    let count = |title: &str| commands(&run).iter().filter(|line| line.contains(&format!("title={title}"))).count();
    assert_eq!([count(""), count("FAIL"), count("Lint"), count("Stale")], [10, 8, 1, 1]);
}

#[test]
fn what_failed_in_the_baseline_is_not_annotated() {
    let sandbox = Sandbox::with(&[("a.ll", FAILING)]);
    sandbox.run("-o main.json .").exits(1);
    assert!(commands(&in_actions(&sandbox, "--baseline main.json .").exits(0)).is_empty());
}
