//! Lists, pipes, redirections, globs and negation.

use rir_shell::Outcome;

use crate::sandbox::{Sandbox, run, stderr, stdout};

const BOTH: &str = "sh -c 'echo out; echo err >&2'";
const CRASH: &str = "sh -c 'kill -9 $$'";

#[test]
fn a_script_stops_at_the_first_failing_line() {
    let transcript = Sandbox::new().run("true\n\nsh -c 'exit 3'\ntrue");
    assert_eq!(transcript.outcome, Outcome::Failed { line: 3, status: 3 });
    assert_eq!(transcript.commands.iter().map(|it| (it.line, it.status)).collect::<Vec<_>>(), [(1, 0), (3, 3)]);
    assert_eq!(transcript.commands[1].words, ["sh", "-c", "exit 3"]);
}

#[test]
fn a_syntax_error_anywhere_runs_nothing() {
    let transcript = Sandbox::new().run("true\necho 'open");
    assert!(matches!(transcript.outcome, Outcome::SyntaxError { line: 2, .. }));
    assert!(transcript.commands.is_empty());
}

#[test]
fn connectors_bind_from_the_left() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("false && echo a || echo b"), "b\n");
    assert_eq!(sandbox.output("true || echo a && echo b"), "b\n");
    assert_eq!(sandbox.status("false; true"), 0);
    assert_eq!(sandbox.status("true; false"), 1);
}

#[test]
fn what_the_shell_refuses_cannot_be_caught() {
    let sandbox = Sandbox::new();
    for line in ["no-such-program || true", "not no-such-program", "true 1>f", "true 3>&1", "not", "cd . | cat"] {
        let transcript = sandbox.run(line);
        assert_eq!(transcript.outcome, Outcome::Failed { line: 1, status: 127 }, "{line}");
        assert!(!stderr(&transcript).is_empty());
    }
}

#[test]
fn pipefail_takes_the_last_failure() {
    let sandbox = Sandbox::new();
    let line = "sh -c 'exit 2' | sh -c 'exit 3' | true";
    assert_eq!(sandbox.status(line), 3);
    let mut session = sandbox.session();
    session.pipefail = false;
    assert_eq!(run(&session, line).outcome, Outcome::Passed);
}

#[test]
fn a_writer_never_sees_its_reader_leave() {
    assert_eq!(Sandbox::new().output("seq 200000 | head -n 1"), "1\n");
}

#[test]
fn input_is_empty_by_default() {
    assert_eq!(Sandbox::new().output("wc -c").trim(), "0");
}

#[test]
fn redirections_to_files() {
    let sandbox = Sandbox::new();
    sandbox.output(&format!("{BOTH} > o 2> e\n{BOTH} >> o 2>> e\n{BOTH} > a 2>&1\n{BOTH} &> b\n{BOTH} >& c"));
    assert_eq!([sandbox.read("o"), sandbox.read("e")], ["out\nout\n", "err\nerr\n"]);
    assert_eq!(["a", "b", "c"].map(|name| sandbox.read(name)), ["out\nerr\n"; 3]);
    assert_eq!(sandbox.output("echo ignored | sort < e"), "err\nerr\n");
}

#[test]
fn redirections_in_pipes() {
    let sandbox = Sandbox::new();
    for reader in ["cat", "sed s/x/x/"] {
        assert_eq!(sandbox.output(&format!("{BOTH} | {reader}")), "out\n");
        assert_eq!(sandbox.output(&format!("{BOTH} 2>&1 | {reader}")), "out\nerr\n");
        assert_eq!(sandbox.output(&format!("{BOTH} 2>&1 >/dev/null | {reader}")), "err\n");
        assert_eq!(sandbox.output(&format!("{BOTH} >/dev/null 2>&1 | {reader}")), "");
    }
}

#[test]
fn an_overridden_redirection_opens_nothing() {
    assert_eq!(Sandbox::new().output("true > a > b\nls"), "b\n");
}

#[test]
fn what_cannot_be_set_up_leaves_the_test_unresolved() {
    let sandbox = Sandbox::new();
    for line in ["not sort < missing", "true > missing/f", "not cat < .", "true & true"] {
        assert!(matches!(sandbox.run(line).outcome, Outcome::Unresolved { line: 1, .. }), "{line}");
    }
}

#[test]
fn a_failed_command_shows_its_redirected_output() {
    let sandbox = Sandbox::new();
    let transcript = sandbox.run("sh -c 'echo why; exit 1' > log");
    assert_eq!(transcript.commands[0].redirected, [(sandbox.dir.join("log"), b"why\n".to_vec())]);
}

#[test]
fn globs() {
    let sandbox = Sandbox::new();
    for name in ["b.x", "a.x", ".c.x", "d/e.x", "ab.y"] {
        sandbox.write(name, name);
    }
    let expand = |pattern: &str| {
        sandbox.output(&format!("printf '%s ' {pattern}")).replace(&format!("{}/", sandbox.dir.display()), "")
    };
    assert_eq!(expand("*.x"), "a.x b.x ");
    assert_eq!(expand(".*.x */?.x */"), ".c.x d/e.x d/ ");
    assert_eq!(expand("[!a]*.x [a-b]?.*"), "b.x ab.y ");
    assert_eq!(expand("*.none '*.x'"), "*.none *.x ");
    assert_eq!(sandbox.output("cat < *.y"), "ab.y");
    assert_eq!(sandbox.status("cat < *.x"), 127);
}

#[test]
fn negation() {
    let sandbox = Sandbox::new();
    let cases = [
        ("not false", 0),
        ("not true", 1),
        ("! false", 0),
        ("not not sh -c 'exit 5'", 1),
        ("not env A=1 not true", 0),
        ("not rm missing", 0),
        ("not --crash false", 1),
        ("not --crash true", 1),
        ("not --crash no-such-program", 1),
        ("not not --crash false", 0),
        ("not --crash echo", 127),
    ];
    for (line, status) in cases {
        assert_eq!(sandbox.status(line), status, "{line}");
    }
}

#[test]
fn a_crash_is_not_an_ordinary_failure() {
    let sandbox = Sandbox::new();
    let statuses = ["", "not", "!", "not --crash"].map(|prefix| sandbox.status(&format!("{prefix} {CRASH}")));
    assert_eq!(statuses, [-9, 1, 0, 0]);
    let mut session = sandbox.session();
    session.not_accepts_crash = true;
    assert_eq!(run(&session, &format!("not {CRASH}")).outcome, Outcome::Passed);
}

#[test]
fn llvms_utilities_are_recognised_by_path_beside_filecheck() {
    let sandbox = Sandbox::new();
    for name in ["bin/not", "bin/count", "bin/FileCheck", "other/count"] {
        sandbox.write_script(name, "echo real");
    }
    let dir = sandbox.dir.display();
    let line = format!("{dir}/bin/not false | {dir}/bin/count 0");
    assert_eq!(sandbox.output(&line), "");
    assert_eq!(sandbox.status(&format!("{dir}/bin/not {CRASH}")), 1);
    assert_eq!(sandbox.output(&format!("{dir}/other/count 1")), "real\n");
    let external = ["count".to_owned()];
    let mut session = sandbox.session();
    session.external = &external;
    assert_eq!(stdout(&run(&session, &line)), "real\n");
}

#[test]
fn programs_are_found_in_the_shells_folder_and_path() {
    let sandbox = Sandbox::new();
    sandbox.write_script("sub dir/tool", "echo found");
    assert_eq!(sandbox.output("cd 'sub dir' && ./tool"), "found\n");
    assert_eq!(sandbox.output(&format!("env 'PATH={}/sub dir' tool", sandbox.dir.display())), "found\n");
}

#[test]
fn readfile_sees_what_earlier_commands_wrote() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("echo -n 'a b' > f && printf '[%s]' x%{readfile:f}y"), "[xa by]");
    assert_eq!(sandbox.status("echo %{readfile:missing}"), 127);
}
