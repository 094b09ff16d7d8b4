//! The subset of bash: what is in it, and what a random script is unlikely to try.

use rir_shell::{Line, Outcome, Session, Shell, Started, obstacle};

use crate::hooks::Tools;
use crate::sandbox::{Sandbox, run, stdout};

fn like_bash(sandbox: &Sandbox) -> Session<'_> {
    let session = sandbox.session();
    Session { shell: Shell::LikeBash { bash: sandbox.launcher.which("bash", &session.env).unwrap() }, ..session }
}

fn obstacle_in(session: &Session<'_>, text: &str) -> Option<String> {
    obstacle(&[Line { number: 1, text }], &session.env).map(|obstacle| obstacle.to_string())
}

#[test]
fn ordinary_lines_need_no_bash() {
    let sandbox = Sandbox::new();
    for line in [
        "llc < a.ll -mtriple=x86_64 2>&1 | FileCheck a.ll --check-prefixes=A,B --implicit-check-not={{.}}",
        r#"not opt -passes='loop(licm),print<da>' -o /dev/null a.ll 1>&2 && grep -v "^a$" b"#,
        "rm -rf t; mkdir t && export A=1 && B=2 env C=3 clang -DD=\\\"x\\\" t/*.c >& log",
        "! printf 'a\\n' | cmp - b || echo -e 'a\\tb' >> c",
    ] {
        assert_eq!(obstacle_in(&sandbox.session(), line), None, "{line}");
    }
}

#[test]
fn what_needs_bash_is_named() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.session();
    for (line, expected) in [
        ("echo \"$HOME\"", "a shell variable"),
        ("echo `pwd`", "a command substitution"),
        ("(cd a)", "parentheses"),
        ("a & b", "a background job"),
        ("cp a{,.old}", "a list in braces"),
        ("for a in b; do c; done", "the command for"),
        ("ulimit -s 1", "the command ulimit"),
        ("export LANG=en_US; ls *", "a glob in a locale other than C"),
    ] {
        assert_eq!(obstacle_in(&session, line).as_deref(), Some(expected), "{line}");
    }
    assert!(matches!(run(&like_bash(&sandbox), "touch a\n(b)").outcome, Outcome::Unresolved { .. }));
    assert!(!sandbox.dir.join("a").exists());
    session.env.set("BASH_ENV", "start.sh");
    assert_eq!(obstacle_in(&session, "true").as_deref(), Some("the variable BASH_ENV"));
}

#[test]
fn the_hook_sees_through_env_and_llvms_not() {
    let sandbox = Sandbox::new();
    ["llvm/not", "llvm/FileCheck", "other/not"].iter().for_each(|name| sandbox.write_script(name, "echo spawned"));
    let mut session = like_bash(&sandbox);
    session.env.set("PATH", format!("{}/llvm:/usr/bin:/bin", sandbox.dir.display()));
    let transcript = Tools::default().run(session.clone(), "echo hi | not env A=1 not copy");
    assert_eq!((stdout(&transcript).as_str(), &transcript.outcome), ("hi\n", &Outcome::Passed));
    assert!(transcript.commands.iter().all(|command| command.started == Started::InProcess));
    assert_eq!(stdout(&run(&session, "other/not true")), "spawned\n");
    assert_eq!(run(&session, "not sh -c 'kill -9 $$'").outcome, Outcome::Failed { line: 1, status: 1 });
    assert_eq!(run(&session, "not --crash sh -c 'kill -9 $$'").outcome, Outcome::Passed);
}

#[test]
fn a_writer_gets_sigpipe_only_if_its_rest_would_not_fit_the_pipe() {
    let sandbox = Sandbox::new();
    for (line, status) in [("yes | head -n 1", 141), ("seq 30000 | true", 141), ("sh -c 'sleep 0.05; echo' | true", 0)]
    {
        let expected = if status == 0 { Outcome::Passed } else { Outcome::Failed { line: 1, status } };
        assert_eq!(run(&like_bash(&sandbox), line).outcome, expected, "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_script_stays_in_a_folder_that_it_removes() {
    let sandbox = Sandbox::new();
    let dir = rir_shell::quote(sandbox.dir.to_str().unwrap());
    let script =
        format!("mkdir t && cd t\nrm -r {dir}/t && mkdir {dir}/t\n! touch lost\ncd {dir}/t && touch kept && ls");
    assert_eq!(stdout(&run(&like_bash(&sandbox), &script)), "kept\n");
}
