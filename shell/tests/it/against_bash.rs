//! Random scripts, run by us and by a real bash. Whatever the subset takes must give the same output, files and status.
//!
//! The scripts are made of the pieces on which shells disagree, so about half lie outside the subset. None has a race:
//! only the first command of a pipeline names files, and each later one reads all its input. `PROPTEST_CASES` and
//! `PROPTEST_RNG_SEED` give a longer or another search.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rir_shell::{Line, Outcome, Session, Shell, obstacle};

use crate::sandbox::Sandbox;

/// One of the alternatives, which `¦` divides.
fn one_of(list: &'static str) -> impl Strategy<Value = String> + Clone {
    select(list.split('¦').collect::<Vec<_>>()).prop_map(String::from)
}

fn word() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        12 => one_of("a¦b¦ab¦d¦d/¦é¦1¦2¦-¦-n¦-e¦x=¦%¦+¦@¦^¦,¦:¦.x¦!¦\r¦\u{a0}"),
        10 => one_of("*¦*¦?¦??¦[¦]¦[ab]¦[!a]¦[^a]¦[a-c]¦[]a]¦[a-]¦[a'-'c]¦[\\]]¦['!'a]¦*/¦d/*¦./*¦link/*"),
        10 => one_of(r##"''¦""¦'a b'¦"a b"¦'*'¦"?"¦\*¦\ ¦\\¦\a¦\'¦\"¦'\'¦"\\"¦"\a"¦"\""¦"\$a"¦"\`"¦"'"¦'"'¦'$a'¦"a$"¦"#"¦\n¦'|'¦\;¦\>"##),
        3 => one_of("{¦}¦{}¦{a}¦{a','b}¦$¦$/¦#¦~¦=¦\t"),
        1 => one_of(r#"{a,b}¦{1..2}¦$A¦"$A"¦${A}¦$'\n'¦$"a"¦$?¦`echo a`¦$(echo a)¦$((1))¦(¦)¦[[:alpha:]]¦.*¦d//*¦'¦"¦\"#),
    ];
    vec(piece, 1..4).prop_map(|pieces| pieces.concat())
}

fn words() -> impl Strategy<Value = String> {
    vec(word(), 0..4).prop_map(|words| words.join(" "))
}

fn first_command() -> impl Strategy<Value = String> {
    let prefix = prop_oneof![
        8 => Just(String::new()),
        3 => one_of("A=1 ¦A='a b' B= ¦A=* ¦env ¦env A=2 ¦env -u A B=3 ¦env -i PATH=/bin:/usr/bin ¦env -- ¦env A=1 -u B "),
        1 => one_of("A+=1 ¦'A'=1 ¦A\\=1 ¦1A=1 ¦A=~ ¦PATH=d:/bin:/usr/bin ¦PATH=/nowhere ¦IFS=a ¦time ¦! "),
    ];
    let takes_words =
        one_of("show¦show¦show¦echo¦echo¦echo -n¦echo -e¦printf '<%s>'¦:¦true¦false¦'show'¦\\echo¦test¦missing");
    let whole = one_of(
        "variables¦variables¦pwd¦both¦both¦status 3¦status 0¦die¦headless¦./a¦./d¦./missing¦cat a¦cat missing¦cat crlf¦\
         diff a b¦rm a¦rm -r d¦rm -rf link¦mkdir d¦mkdir -p n/m¦mv d moved¦touch new¦ls¦[ -f a ]¦seq 40000",
    );
    let command = prop_oneof![(takes_words, words()).prop_map(|(name, words)| format!("{name} {words}")), whole];
    let redirect = prop_oneof![
        12 => one_of(" > o¦>p¦ >> o¦ 1>p¦ 2> o¦ 2>>p¦ 2>&1¦ 2>&1¦ >&2¦ 1>&2¦ &> o¦ >& p¦ < b¦ 0<b¦ >/dev/null¦ > 'o p'"),
        2 => one_of(" < missing¦ > d¦ > missing/o¦ > /dev/full¦ < d¦ \"2\">o¦ 2 >o¦ >&1¦ 2>&2¦ >o>p¦ 2>& 1¦ >&'2'"),
        1 => one_of(" 3>o¦ >&-¦ >|o¦ &>>o¦ <<<a¦ <>o¦ > *¦ >/dev/stdout¦ {v}>o¦ >&3¦ 2>&o¦ >"),
    ];
    (prefix, command, vec(redirect, 0..3))
        .prop_map(|(prefix, command, redirects)| prefix + &command + &redirects.concat())
}

fn pipeline() -> impl Strategy<Value = String> {
    let later =
        one_of(" | cat¦|sort¦ | tac¦ | status 0¦ | status 5¦ | A=5 status 0 2>&1¦ | env cat >&2¦ | cat >/dev/null");
    let commands = (first_command(), vec(later, 0..3)).prop_map(|(first, later)| first + &later.concat());
    let builtin = prop_oneof![
        one_of(
            "cd d¦cd d/e¦cd link¦cd link/..¦cd ./d/¦cd missing¦cd a¦cd missing/../d¦cd link/../e¦cd .¦cd d; rm -r ../d"
        ),
        one_of("export A=7¦export A='*' B=\\ ¦export B=*¦export A¦export LC_ALL=C¦A=8¦cd d && mv ../d ../moved"),
    ];
    (one_of("¦¦¦¦¦¦! "), prop_oneof![4 => commands, 1 => builtin]).prop_map(|(bang, rest)| bang + &rest)
}

fn line() -> impl Strategy<Value = String> {
    let joined = (one_of(" && ¦&&¦ || ¦ || ¦; ¦; ¦ ; "), pipeline()).prop_map(|(connector, next)| connector + &next);
    (pipeline(), vec(joined, 0..3)).prop_map(|(first, rest)| first + &rest.concat())
}

fn with_programs() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, body) in [
        ("show", r#"for word; do printf '<%s>' "$word"; done; echo "$A,$B"; cat"#),
        ("both", "echo out; echo err >&2"),
        ("status", "cat; exit $1"),
        ("die", "kill -TERM $$"),
        // As they were given, before this script's own shell changed them.
        ("variables", r"tr '\0' '\n' < /proc/$$/environ | sort"),
    ] {
        sandbox.write_script(&format!("bin/{name}"), body);
    }
    sandbox.write_script("bin/headless", "");
    sandbox.write("bin/headless", "echo no first line; exit 4\n");
    sandbox
}

#[derive(Debug, PartialEq)]
struct Effects {
    outcome: Outcome,
    stdout: Vec<String>,
    files: BTreeMap<PathBuf, Vec<String>>,
}

fn effects(sandbox: &Sandbox, shell: Shell, pipefail: bool, lines: &[Line<'_>]) -> Effects {
    let dir = sandbox.dir.join("work");
    let _ = fs::remove_dir_all(&dir);
    for name in ["a", "b", "ab", "B", "-n", "a b", "é", "]", "*", ".x", "d/a", "d/b", "d/e/b"] {
        sandbox.write(&format!("work/{name}"), format!("{name}\n"));
    }
    sandbox.write("work/crlf", "a\r\n");
    symlink("d/e", dir.join("link")).unwrap();
    let transcript = Session { shell, pipefail, dir: dir.clone(), ..session(sandbox) }.run(lines);
    let stdout: String = transcript.commands.iter().map(|command| command.stdout.text()).collect();
    let mut files = BTreeMap::new();
    collect_files(&dir, &mut files);
    Effects { outcome: transcript.outcome, stdout: without_messages(&stdout), files }
}

fn session(sandbox: &Sandbox) -> Session<'_> {
    let mut session = sandbox.session();
    session.env.set("PATH", format!("{}/bin:/usr/bin:/bin", sandbox.dir.display()));
    session
}

fn collect_files(dir: &Path, files: &mut BTreeMap<PathBuf, Vec<String>>) {
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.is_symlink() {
            collect_files(&path, files);
        }
        files.insert(path.clone(), without_messages(&String::from_utf8_lossy(&fs::read(path).unwrap_or_default())));
    }
}

/// The lines of `text`. A message of the shell's starts with the name of its script, which we have not.
/// A bash that starts in a removed folder says so, also one that we start for a single command.
fn without_messages(text: &str) -> Vec<String> {
    let is_message = |line: &str| line.contains(": line ") || line.contains("(os error ");
    text.split('\n')
        .filter(|line| !line.starts_with("shell-init: "))
        .map(|line| if is_message(line) { "a message" } else { line }.to_owned())
        .collect()
}

fn config() -> ProptestConfig {
    let given = |name| std::env::var_os(name).is_some();
    let default = ProptestConfig { failure_persistence: None, max_global_rejects: u32::MAX, ..Default::default() };
    let rng_seed = if given("PROPTEST_RNG_SEED") { default.rng_seed } else { RngSeed::Fixed(1) };
    ProptestConfig { cases: if given("PROPTEST_CASES") { default.cases } else { 150 }, rng_seed, ..default }
}

fn compare(script: &[String], pipefail: bool) -> Result<(), TestCaseError> {
    let sandbox = with_programs();
    let lines: Vec<Line<'_>> = script.iter().zip(1..).map(|(text, number)| Line { number, text }).collect();
    prop_assume!(obstacle(&lines, &session(&sandbox).env).is_none());
    let bash = sandbox.launcher.which("bash", &session(&sandbox).env).unwrap();
    let real = Shell::External { bash: Some(bash.clone()), script: sandbox.dir.join("script") };
    let expected = effects(&sandbox, real, pipefail, &lines);
    prop_assert_eq!(effects(&sandbox, Shell::LikeBash { bash }, pipefail, &lines), expected);
    Ok(())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn scripts_do_what_they_do_under_bash(script in vec(line(), 1..4), pipefail in prop::bool::weighted(0.8)) {
        compare(&script, pipefail)?;
    }

    #[test]
    fn words_are_read_as_by_bash(lines in vec(vec(word(), 1..4), 1..5)) {
        compare(&Vec::from_iter(lines.iter().map(|words| format!("show {}", words.join(" ")))), true)?;
    }
}
