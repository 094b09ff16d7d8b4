//! Warm starts change nothing but the time.

use std::collections::HashSet;
use std::process::{Command, Stdio};

use rir_shell::ColdReason::*;
use rir_shell::{Launcher, LauncherOptions, Outcome, Started, Transcript};

use crate::sandbox::{Sandbox, assert_dies, run, stdout};

/// A sandbox with `probe.c` built as `./opt`.
fn with_probe() -> Sandbox {
    let sandbox = Sandbox::new();
    build(&sandbox, "opt", "-DBUILD=1");
    new_run(sandbox)
}

/// Only programs that are older than the launcher start warm.
fn new_run(mut sandbox: Sandbox) -> Sandbox {
    sandbox.launcher = Launcher::new(LauncherOptions::default());
    sandbox
}

fn build(sandbox: &Sandbox, name: &str, flags: &str) {
    sandbox.write("probe.c", include_str!("probe.c"));
    let mut cc = Command::new("cc");
    cc.current_dir(&sandbox.dir).args(["probe.c", "-pthread", "-o", name]).args(flags.split(' '));
    assert!(cc.status().unwrap().success());
}

fn warm_sh() -> Sandbox {
    Sandbox::with(LauncherOptions { warm_names: vec!["sh".into()], ..LauncherOptions::default() })
}

fn started(transcript: &Transcript) -> Started {
    transcript.commands.last().unwrap().started
}

/// Runs the script twice, which must give the same. Says how its last command started the second time.
#[track_caller]
fn second_start(sandbox: &Sandbox, script: &str) -> Started {
    let result = |transcript: &Transcript| {
        let last = transcript.commands.last().unwrap();
        (last.status, last.stdout.text(), last.stderr.text())
    };
    let (first, second) = (sandbox.run(script), sandbox.run(script));
    assert!(matches!(started(&first), Started::Cold(_)));
    assert_eq!(result(&first), result(&second));
    started(&second)
}

#[test]
fn a_fork_looks_like_a_cold_start() {
    let sandbox = with_probe();
    let script = "mkdir -p d\ncd d\numask 027\necho input | env A=1 ../opt a '' 'b c'";
    assert_eq!(second_start(&sandbox, script), Started::Warm);
    let transcript = sandbox.run(script);
    assert!(stdout(&transcript).ends_with("at exit\n"));
    assert_eq!(transcript.outcome, Outcome::Failed { line: 4, status: 3 });
    assert_eq!(second_start(&sandbox, "./opt crash"), Started::Warm);
}

#[test]
fn tests_share_a_copy_only_if_constructors_saw_the_same() {
    let sandbox = with_probe();
    sandbox.output("./opt\n./opt");
    let renamed = sandbox.run("env LIT_CURRENT_TESTCASE=other ./opt");
    assert!(started(&renamed) == Started::Warm && stdout(&renamed).contains("LIT_CURRENT_TESTCASE=other\n"));
    assert_eq!(second_start(&sandbox, "env A=1 ./opt"), Started::Warm);
    assert_eq!(second_start(&sandbox, "env -u LIT_CURRENT_TESTCASE ./opt"), Started::Warm);
}

#[test]
fn what_is_unsafe_starts_cold() {
    let sandbox = with_probe();
    for (hazard, reason) in [
        ("thread", ConstructorHoldsResource),
        ("print", ConstructorPrints),
        ("open", ConstructorHoldsResource),
        ("share", ConstructorHoldsResource),
        ("name", ConstructorReadsVariable),
        ("folder", ConstructorReadsVariable),
        ("arguments", ConstructorKeepsArguments),
        ("exit", CopyFailed),
    ] {
        assert_eq!(second_start(&sandbox, &format!("env HAZARD={hazard} ./opt")), Started::Cold(reason), "{hazard}");
    }
    sandbox.write_script("llvm-script", "echo ran >> log");
    build(&sandbox, "llvm-sanitized", "-DBUILD=1 -rdynamic -Wl,--defsym=__asan_init=main");
    let sandbox = new_run(sandbox);
    for (script, reason) in [
        ("./llvm-script", KindOfProgram),
        ("./llvm-sanitized", KindOfProgram),
        ("ulimit -n 99\n./opt", ResourceLimits),
        ("env LD_PRELOAD= ./opt", LinkerVariable),
    ] {
        assert_eq!(second_start(&sandbox, script), Started::Cold(reason), "{script}");
    }
    assert_eq!(sandbox.read("log"), "ran\nran\n");
}

#[test]
fn only_chosen_programs_start_warm() {
    let sandbox = with_probe();
    sandbox.output("mkdir -p Output/t.tmp\ncp opt Output/t.tmp/opt\ncp opt other\ncp opt llc-22");
    let sandbox = new_run(sandbox);
    sandbox.output("sleep 0.02\ncp opt llvm-new");
    assert_eq!(second_start(&sandbox, "./llvm-new"), Started::Cold(MadeByTests));
    assert_eq!(second_start(&sandbox, "./Output/t.tmp/opt"), Started::Cold(MadeByTests));
    assert_eq!(second_start(&sandbox, "./other"), Started::Cold(NotChosen));
    assert_eq!(second_start(&sandbox, "./llc-22"), Started::Warm);
    let opt = format!("{}/opt address > /dev/null", sandbox.dir.display());
    let off = LauncherOptions { warm: false, ..LauncherOptions::default() };
    let scratch = LauncherOptions { scratch_dirs: vec![sandbox.dir.clone()], ..LauncherOptions::default() };
    for (options, reason) in [(off, TurnedOff), (scratch, MadeByTests)] {
        assert_eq!(second_start(&Sandbox::with(options), &opt), Started::Cold(reason));
    }
    assert_eq!(second_start(&warm_sh(), "sh -c 'echo hi'"), Started::Warm);
}

#[test]
fn a_replaced_program_is_noticed() {
    let sandbox = with_probe();
    assert_eq!(second_start(&sandbox, "./opt"), Started::Warm);
    build(&sandbox, "opt", "-DBUILD=2");
    for _ in 0..3 {
        assert!(sandbox.output("./opt").starts_with("build 2"));
    }
}

/// A sandbox whose `./opt` finds build 1 through the link `lib/libprobe.so`. Build 2 lies in `store/` too.
fn with_library(search_path: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.output("mkdir lib store early && ln -s ../store/1.so lib/libprobe.so");
    (1..=2)
        .for_each(|number| build(&sandbox, &format!("store/{number}.so"), &format!("-DBUILD={number} -shared -fPIC")));
    let link = ["-o", "opt", "-Llib", "-lprobe", &format!("-Wl,--enable-new-dtags,-rpath,{search_path}")];
    assert!(Command::new("cc").current_dir(&sandbox.dir).args(link).status().unwrap().success());
    new_run(sandbox)
}

#[test]
fn another_library_is_noticed_however_it_comes() {
    for change in [
        "cp store/2.so store/new && mv store/new store/1.so",
        "ln -sfn ../store/2.so lib/libprobe.so",
        "mkdir new && cp store/2.so new/libprobe.so && mv lib old && ln -s new lib",
        "cp store/2.so early/libprobe.so",
        "mkdir later && cp store/2.so later/libprobe.so",
    ] {
        let sandbox = with_library("$ORIGIN/early:$ORIGIN/lib");
        let opt =
            format!("env LD_LIBRARY_PATH={} ./opt", rir_shell::quote(sandbox.dir.join("later").to_str().unwrap()));
        assert_eq!(second_start(&sandbox, &opt), Started::Warm);
        sandbox.output(change);
        assert!(sandbox.output(&opt).starts_with("build 2"), "{change}");
    }
}

#[test]
fn a_relative_search_path_is_followed_from_each_commands_folder() {
    for (own, listed) in [("$ORIGIN/lib", "/nowhere:"), ("$ORIGIN/lib", "."), (":$ORIGIN/lib", "")] {
        let sandbox = with_library(own);
        sandbox.output("cp store/2.so early/libprobe.so");
        let opt =
            format!("env LD_LIBRARY_PATH={listed} {}", rir_shell::quote(sandbox.dir.join("opt").to_str().unwrap()));
        assert_eq!(second_start(&sandbox, &opt), Started::Warm);
        let transcript = sandbox.run(&format!("cd early\n{opt}"));
        assert_eq!((&stdout(&transcript)[..7], started(&transcript)), ("build 2", Started::Cold(LibraryInFolder)));
    }
}

#[test]
fn a_stray_pointer_to_the_arguments_does_not_keep_llvms_code_cold() {
    let sandbox = Sandbox::new();
    let like_llvm = "-DBUILD=1 -rdynamic -Wl,--defsym=_ZN4llvm4outsEv=main";
    build(&sandbox, "clang", like_llvm);
    build(&sandbox, "rusty-opt", &format!("{like_llvm},--defsym=_Unwind_GetLanguageSpecificData=main"));
    let sandbox = new_run(sandbox);
    assert_eq!(second_start(&sandbox, "env HAZARD=arguments ./clang"), Started::Warm);
    assert_eq!(second_start(&sandbox, "env HAZARD=arguments ./rusty-opt"), Started::Cold(ConstructorKeepsArguments));
}

#[test]
fn renewed_copies_have_new_addresses_and_the_same_results() {
    let sandbox = with_probe();
    let cold = sandbox.output("./opt");
    let addresses: HashSet<String> = (0..1010).map(|_| sandbox.output("./opt address")).collect();
    assert_eq!(sandbox.output("./opt"), cold);
    assert_eq!(sandbox.launcher.counts().cold, 1);
    let is_randomised = std::fs::read("/proc/sys/kernel/randomize_va_space").is_ok_and(|setting| setting != b"0\n");
    assert_eq!(addresses.len() > 1, is_randomised);
}

#[test]
fn a_large_tool_is_the_same_once_it_is_on_huge_pages() {
    let sandbox = Sandbox::new();
    build(&sandbox, "opt", "-DBUILD=1 -DLARGE -Wl,-z,relro");
    let sandbox = new_run(sandbox);
    sandbox.launcher.expect_sessions(1);
    let cold = sandbox.output("./opt\n./opt memory > /dev/null\n./opt");
    let memory = Sandbox::with(LauncherOptions { warm: false, ..LauncherOptions::default() })
        .output(&format!("{} memory", rir_shell::quote(sandbox.dir.join("opt").to_str().unwrap())));
    sandbox.launcher.expect_sessions(10_000);
    for _ in 0..20 {
        assert_eq!((&sandbox.output("./opt"), &sandbox.output("./opt memory")), (&cold, &memory));
    }
    assert_eq!(sandbox.launcher.counts().cold, 1);
    // Memory errors still show.
    assert_eq!(sandbox.status("./opt write-table"), -libc::SIGSEGV);
    assert_eq!(sandbox.status("./opt free-twice"), -libc::SIGABRT);
}

#[test]
fn a_tests_own_settings_for_glibc_stay() {
    let sandbox = with_probe();
    assert_eq!(second_start(&sandbox, "env GLIBC_TUNABLES=glibc.malloc.perturb=1 ./opt"), Started::Warm);
}

#[test]
fn threads_fork_side_by_side() {
    let sandbox = warm_sh();
    sandbox.output("mkfifo fifo\nsh -c :\nsh -c :");
    std::thread::scope(|scope| {
        scope.spawn(|| sandbox.output("sh -c 'echo hi > fifo'"));
        assert_eq!(sandbox.output("sh -c 'cat fifo' | sh -c 'tr h H'"), "Hi\n");
    });
    assert_eq!(sandbox.launcher.counts().warm, 4);
}

#[test]
fn stopping_a_test_kills_its_fork_and_spares_the_copy() {
    let sandbox = warm_sh();
    let session = sandbox.session();
    let cancel = session.cancel.clone();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            sandbox.await_pid("pid");
            cancel.cancel();
        });
        let transcript = run(&session, "sh -c :\nsh -c 'sleep 1000 & echo $! > pid; wait'");
        assert_eq!((started(&transcript), transcript.outcome), (Started::Warm, Outcome::Interrupted { line: 2 }));
    });
    assert_dies(&sandbox.await_pid("pid"));
    assert_eq!(started(&sandbox.run("sh -c :")), Started::Warm);
}

#[test]
fn a_dead_copy_costs_only_a_cold_start() {
    let sandbox = warm_sh();
    let lane = sandbox.output("sh -c :\nsh -c 'echo $PPID'");
    assert_eq!(sandbox.launcher.counts().warm, 1);
    sandbox.output(&format!("/bin/sh -c 'kill -9 {}'", lane.trim()));
    assert_dies(lane.trim());
    assert_eq!(sandbox.output("sh -c 'echo hi'"), "hi\n");
}

/// Runs itself a second time, to be the runner that is killed.
#[test]
fn nothing_outlives_a_killed_runner() {
    const REPORT_TO: &str = "RIR_SHELL_TEST_REPORT_TO";
    let sandbox = warm_sh();
    if let Ok(dir) = std::env::var(REPORT_TO) {
        let report = "echo $(cut -d\" \" -f4 /proc/$PPID/stat) $PPID $$ > pids";
        sandbox.output(&format!("cd {dir}\nsh -c :\nsh -c '{report}; exec sleep 1000'"));
        return;
    }
    let mut runner = Command::new(std::env::current_exe().unwrap());
    runner.args(["--exact", "warm::nothing_outlives_a_killed_runner"]).stdout(Stdio::null());
    let mut runner = runner.env(REPORT_TO, &sandbox.dir).env("TMPDIR", &sandbox.dir).spawn().unwrap();
    let pids = sandbox.await_pid("pids");
    runner.kill().unwrap();
    runner.wait().unwrap();
    assert_eq!(pids.split(' ').count(), 3);
    pids.split(' ').for_each(assert_dies);
}
