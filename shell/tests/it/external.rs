//! The external shell.

use rir_shell::{Outcome, Session, Shell};

use crate::sandbox::{Sandbox, run, stdout};

pub fn bash(sandbox: &Sandbox) -> Session<'_> {
    Session { shell: Shell::External { bash: None, script: sandbox.dir.join("Output/t.script") }, ..sandbox.session() }
}

#[test]
fn lines_share_one_bash() {
    let sandbox = Sandbox::new();
    let transcript = run(&bash(&sandbox), "x=$((1 + 2))\n\nfor i in a b; do echo $i$x; done\ntrue & wait $!");
    assert_eq!((stdout(&transcript).as_str(), transcript.outcome), ("a3\nb3\n", Outcome::Passed));
}

#[test]
fn the_failing_line_is_known() {
    let sandbox = Sandbox::new();
    let script = "true\n(exit 4) | true\necho last";
    let mut session = bash(&sandbox);
    assert_eq!(run(&session, script).outcome, Outcome::Failed { line: 2, status: 4 });
    session.pipefail = false;
    assert_eq!(stdout(&run(&session, script)), "last\n");
}

#[test]
fn a_syntax_error_fails() {
    let sandbox = Sandbox::new();
    assert!(matches!(run(&bash(&sandbox), "if true").outcome, Outcome::Failed { .. }));
}
