//! In-process tools and observers.

use std::cell::RefCell;
use std::io;
use std::path::Path;

use rir_shell::{Call, Dispatch, HardFailure, Hook, Observed, Outcome, Session, StartCounts, Stream, Transcript};
use rir_tool::Invocation;

use crate::sandbox::{Sandbox, run, stdout};

/// A command's arguments, its three streams, and whether it is negated.
type Asked = (Vec<String>, [Stream; 3], bool);

/// A few in-process commands. Those whose environment has `OBSERVE` are observed.
#[derive(Default)]
pub struct Tools {
    calls: RefCell<Vec<Asked>>,
    observed: RefCell<Vec<Observed>>,
}

impl Hook for Tools {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        let args = call.args.iter().map(|arg| arg.display().to_string()).collect();
        self.calls.borrow_mut().push((args, [call.stdin, call.stdout, call.stderr].map(Stream::clone), call.negated));
        let dispatch = match call.name().to_str().unwrap() {
            "copy" => Dispatch::in_process(|it| Ok(i32::from(io::copy(it.stdin, it.stdout).is_err()))),
            "save" => Dispatch::in_process(save),
            "spin" => Dispatch::in_process(spin),
            "give-up" => Dispatch::in_process(|_| Err(HardFailure("unknown pass".into()))),
            "panic" => Dispatch::in_process(|_| panic!("out of range")),
            "alias" => Dispatch::program("printf"),
            _ => Dispatch::default(),
        };
        match call.env.get("OBSERVE") {
            Some(_) => dispatch.observed(|observed| self.observed.borrow_mut().push(observed)),
            None => dispatch,
        }
    }
}

/// Writes the variable `TEXT` to the file that its argument names.
fn save(it: Invocation<'_>) -> Result<i32, HardFailure> {
    it.host.write(Path::new(&it.args[1]), it.host.var("TEXT").unwrap().as_encoded_bytes()).unwrap();
    Ok(0)
}

fn spin(it: Invocation<'_>) -> Result<i32, HardFailure> {
    while !it.cancel.is_cancelled() {
        std::thread::yield_now();
    }
    Ok(0)
}

impl Tools {
    pub fn run(&self, session: Session<'_>, script: &str) -> Transcript {
        run(&Session { hook: Some(self), ..session }, script)
    }
}

#[test]
fn the_hook_sees_each_commands_place() {
    let (sandbox, tools) = (Sandbox::new(), Tools::default());
    sandbox.write("in", "");
    tools.run(sandbox.session(), "env A=1 not copy a < in 2>&1 | copy > out");
    let file = |name| Stream::File(sandbox.dir.join(name));
    assert_eq!(
        tools.calls.into_inner(),
        [
            (vec!["copy".into(), "a".into()], [file("in"), Stream::Pipe, Stream::Pipe], true),
            (vec!["copy".into()], [Stream::Pipe, file("out"), Stream::Default], false),
        ]
    );
}

#[test]
fn in_process_pipelines_spawn_nothing() {
    let sandbox = Sandbox::new();
    let transcript = Tools::default().run(sandbox.session(), "mkdir d\ncd d\nenv TEXT=hi save f\ncopy < f | copy");
    assert_eq!((stdout(&transcript), sandbox.read("d/f")), ("hi".into(), "hi".into()));
    assert_eq!(sandbox.launcher.counts(), StartCounts::default());
}

#[test]
fn dev_stdout_is_the_commands_own() {
    let sandbox = Sandbox::new();
    assert_eq!(stdout(&Tools::default().run(sandbox.session(), "env TEXT=hi save /dev/stdout | copy")), "hi");
}

#[test]
fn the_hook_may_name_another_program() {
    let sandbox = Sandbox::new();
    assert_eq!(stdout(&Tools::default().run(sandbox.session(), "alias %s- a b")), "a-b-");
}

#[test]
fn nothing_turns_a_hard_failure_green() {
    let sandbox = Sandbox::new();
    for (command, message) in [("give-up", "unknown pass"), ("panic", "panic panicked: out of range")] {
        for form in ["not @", "not --crash @", "@ || true", "@ | true", "@; true", "sleep 1000 | @"] {
            let session = Session { pipefail: false, ..sandbox.session() };
            let outcome = Tools::default().run(session, &form.replace('@', command)).outcome;
            assert_eq!(outcome, Outcome::HardFailure { line: 1, message: message.into() }, "{form}");
        }
    }
}

#[test]
fn observers_get_copies_without_changing_the_result() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "abc\n");
    for (command, output) in [("copy", "abc\n"), ("tr a x", "xbc\n")] {
        for form in ["@ < in > out", "cat in | @ | cat > out", "sort in | @ | sort > out"] {
            let tools = Tools::default();
            let transcript = tools.run(sandbox.session(), &form.replace('@', &format!("env OBSERVE=1 {command}")));
            assert_eq!((transcript.outcome, sandbox.read("out").as_str()), (Outcome::Passed, output));
            let expected = Observed { stdin: Some("abc\n".into()), stdout: Some(output.into()), status: 0 };
            assert_eq!(tools.observed.into_inner(), [expected], "{command} in {form}");
        }
    }
}

#[test]
fn an_observer_gets_the_raw_status_and_no_oversized_copy() {
    let (sandbox, tools) = (Sandbox::new(), Tools::default());
    let script = format!("not env OBSERVE=1 sh -c 'head -c {} /dev/zero; exit 3' > /dev/null", Observed::LIMIT + 1);
    assert_eq!(tools.run(sandbox.session(), &script).outcome, Outcome::Passed);
    assert_eq!(tools.observed.into_inner(), [Observed { stdin: Some(Vec::new()), stdout: None, status: 3 }]);
}

#[test]
fn no_mix_of_commands_deadlocks_or_loses_data() {
    let sandbox = Sandbox::new();
    // More than a spool holds in memory.
    sandbox.write("in", (0..1_400_000).map(|number| format!("{number}\n")).collect::<String>());
    let (process, observed) = ("tee /dev/stderr", "env OBSERVE=1 tee /dev/stderr");
    let stages = ["copy", "copy", process, process, "copy", observed, process, observed, observed, "copy"];
    let script = format!("cat < in | {} | cmp - in", stages.join(" | "));
    assert_eq!(Tools::default().run(sandbox.session(), &script).outcome, Outcome::Passed);
}
