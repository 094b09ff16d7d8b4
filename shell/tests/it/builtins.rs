//! The commands that the shell carries out itself.

use rir_shell::Outcome;

use crate::sandbox::Sandbox;

#[test]
fn folders() {
    let sandbox = Sandbox::new();
    let pwd =
        |script: &str| sandbox.output(&format!("{script}\nsh -c 'pwd -P'")).replace(sandbox.dir.to_str().unwrap(), "");
    assert_eq!(pwd("mkdir -p a/b\ncd a\ncd b"), "/a/b\n");
    assert_eq!(pwd("pushd a\npushd b\npopd"), "/a\n");
    assert_eq!(pwd("not cd missing\nnot pushd /missing\ncd a"), "/a\n");
    for line in ["popd", "cd", "cd a b", "cd a/b && rm -r ../b && count 0"] {
        assert_eq!(sandbox.status(line), 127, "{line}");
    }
}

#[test]
fn variables() {
    let sandbox = Sandbox::new();
    let show = "sh -c 'echo $A-$B'";
    assert_eq!(sandbox.output(&format!("export A=1\nenv B=x=y {show}")), "1-x=y\n");
    assert_eq!(sandbox.output(&format!("export A=1\nenv -u A env B=2 {show}")), "-2\n");
    assert_eq!(sandbox.output(&format!("env A=1 true\n{show}")), "-\n");
    assert_eq!(sandbox.output("env -i A=1 printenv"), "A=1\n");
    assert_eq!(sandbox.output("env -i B=2 A=1"), "A=1\nB=2\n");
    assert_eq!(sandbox.status("export A=1 B=2"), 127);
    assert_eq!(sandbox.status("env A=1 echo"), 127);
}

#[test]
fn echo() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output(r"echo -x  'a\n' b"), "-x a\\n b\n");
    assert_eq!(sandbox.output(r"echo -n -e 'a\tb\x41\101\q\xff'"), "a\tbAA\\q\u{ff}");
    assert_eq!(sandbox.output("echo a > f\necho b >> f\ncat f"), "a\nb\n");
    assert_eq!(sandbox.output("echo a  b | cat"), "a b\n");
    assert_eq!(sandbox.status("echo a 2> f"), 127);
    assert!(matches!(sandbox.run(r"echo -e '\x4'").outcome, Outcome::Unresolved { .. }));
    assert!(matches!(sandbox.run("echo *").outcome, Outcome::Unresolved { .. }));
}

#[test]
fn a_bare_env_is_a_command_like_any_other() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("env -i B=2 A=1 | tr AB ab"), "a=1\nb=2\n");
    assert_eq!(sandbox.output("env -i A=1 > f\ncat f"), "A=1\n");
    for line in ["env | false", "false | env", "not env", "env | count 0"] {
        assert_eq!(sandbox.status(line), 1, "{line}");
    }
}

#[test]
fn builtins_heed_redirections() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("echo old > f\n: a * > f\ncat f"), "");
    assert!(sandbox.output("not rm missing 2> f\ncat f").contains("'rm' command failed"));
    assert!(sandbox.output("not mkdir x/y &> f\ncat f").contains("'mkdir' command failed"));
}

#[test]
fn mkdir_and_rm() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("mkdir a a\nmkdir b/c -p\ntouch f1 f2 g\nrm f*\nrm -rf b missing\nls"), "a\ng\n");
    for (line, status) in
        [("mkdir x/y", 1), ("rm missing", 1), ("rm a", 1), ("rm", 127), ("rm -v g", 127), ("mkdir", 127)]
    {
        assert_eq!(sandbox.status(line), status, "{line}");
    }
}

#[test]
fn rm_takes_only_what_it_is_told_to() {
    assert_eq!(Sandbox::new().output("mkdir a\nln -s a link\nrm -rf link ''\nls"), "a\n");
}

#[test]
fn umask_reaches_processes_and_in_process_tools() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("umask 027\nsh -c umask"), "0027\n");
    sandbox.write("parts", ";--- f\n");
    assert!(sandbox.output("umask 077\nsplit-file parts out\nls -l out/f").starts_with("-rw-------"));
    assert_eq!(sandbox.status("umask 9"), 127);
}

#[test]
fn ulimit_reaches_processes() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.output("ulimit -n 50\nulimit -s 4096\nsh -c 'ulimit -n; ulimit -s'"), "50\n4096\n");
    assert_eq!(sandbox.status("ulimit -f 10\nnot seq 1000 > f"), 0);
    assert_eq!(sandbox.output("ulimit -n 50\nenv A=1 sh -c 'ulimit -n'"), "50\n");
    assert_eq!(sandbox.status("ulimit -q 1"), 127);
}
