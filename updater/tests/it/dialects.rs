//! The dialects other than IR. Every output here is made up, in the shape that the real tool gives it.

use proptest::prelude::*;
use rir_checker::FileCheck;
use rir_updater::Refusal;

use crate::{assert_has, try_update, update_runs};

const FUNCTION: &str = "define void @f() {\n  ret void\n}\n";

/// The updated test, which must also be stable and pass on each output.
#[track_caller]
fn checked(words: &str, name: &str, text: &str, runs: &[(&str, &str, &str)]) -> String {
    let text = update_runs(words, name, text, runs).text;
    for (prefixes, _, output) in runs {
        let check = prefixes.split(',').fold(FileCheck::new(&*text), FileCheck::prefix);
        assert!(check.run(output).is_ok(), "{}\nin:\n{text}", check.run(output).unwrap_err());
    }
    text
}

fn assembly(words: &str, triple: &str, output: &str) -> String {
    checked(words, "a.ll", &format!("; RUN: x\n{FUNCTION}"), &[("CHECK", &format!("llc -mtriple={triple}"), output)])
}

#[test]
fn a_new_file_gets_the_dialect_of_its_run_lines() {
    let cases = [
        ("a.ll", ";", "opt -S", "ir"),
        ("a.ll", ";", "llc-22 -O1", "asm"),
        ("a.ll", ";", "llc -stop-after=isel", "mir"),
        ("a.mir", "#", "llc -run-pass none", "mir"),
        ("a.mir", "#", "llc -start-after=isel", "asm"),
        ("a.cpp", "//", "clang -cc1 -emit-llvm", "c"),
        ("a.c", "//", "clang -E", "text"),
        ("a.s", "#", "llvm-mca", "mca"),
        ("a.mlir", "//", "toy-opt", "mlir"),
        ("a.hs", "--", "compile", "text"),
    ];
    for (name, leader, command, dialect) in cases {
        let text = format!("{leader} RUN: x\n");
        let file = rir_updater::TestFile::parse(name, text.as_bytes(), &crate::flags("")).unwrap();
        assert_eq!(file.dialect(&[crate::pipeline(command)]).unwrap().name(), dialect, "{name} {command}");
    }
}

#[test]
fn each_target_has_its_first_and_last_checked_line() {
    let cases = [
        ("x86_64", "f: # @f\n\t.cfi_startproc\n# %bb.0:\n\tretq\n.Lfunc_end0:\n\t.size f\n", "# %bb.0:", "retq"),
        ("aarch64", "f: // @f\n\t.cfi_startproc\n// %bb.0:\n\tret\n.Lfunc_end0:\n\t.size f\n", "// %bb.0:", "ret"),
        (
            "arm64-apple-ios",
            "_f:\n\t.cfi_startproc\n; %bb.0:\n\tret\n\t.cfi_endproc\n ; -- End function\n",
            "; %bb.0:",
            "ret",
        ),
        ("armv7", "f:\n\t.fnstart\n@ %bb.0:\n\tbx\tlr\n.Lfunc_end0:\n\t.size f\n", "@ %bb.0:", "bx lr"),
        ("thumbv7", "f:    @ @f\n\t.fnstart\n@ %bb.0:\n\tbx\tlr\n.Lfunc_end0:\n\t.size f\n", "@ %bb.0:", "bx lr"),
        ("mips", "f:\n\t.frame $sp\n\t.set a\n# %bb.0:\n\tjr\t$ra\n\t.set b\n\t.end\tf\n", "# %bb.0:", "jr $ra"),
        ("powerpc64", "f:\n.Lfunc_begin0:\n# %bb.0:\n\tblr\n\t.long\t0\n.Lfunc_end0:\n\t.size f\n", "# %bb.0:", "blr"),
        ("unheard-of", "f:\n# %bb.0:\n\tback\n.Lfunc_end0:\n\t.size f\n", "# %bb.0:", "back"),
    ];
    for (triple, output, first, last) in cases {
        let checks = format!("{{\n; CHECK-LABEL: f:\n; CHECK:       {first}\n; CHECK-NEXT:    {last}\n  ret void\n");
        assert_has(&assembly("", triple, output), &checks);
    }
}

#[test]
fn x86_is_scrubbed_as_the_flags_say() {
    let output = "f:\n# %bb.0:\n\tmovl\t8(%esp), %eax\n\tmovq\t%rax, -16(%rsp) # 8-byte Spill\n\tleaq\tg(%rip), %rax\n\
                  \tpshufd\t$1, %xmm0, %xmm1 # xmm1 = xmm0[1,0]\n\tandps\t.LCPI0_1, %xmm0\n.Lfunc_end0:\n\t.size f\n";
    let text = assembly("", "x86_64", output);
    let scrubbed = [
        "movl {{[0-9]+}}(%esp), %eax",
        "movq %rax, {{[-0-9]+}}(%r{{[sb]}}p) # 8-byte Spill",
        "leaq g(%rip)",
        "pshufd {{.*#+}} xmm1 = xmm0[1,0]",
        r"andps {{\.?LCPI[0-9]+_[0-9]+}}, %xmm0",
    ];
    scrubbed.iter().for_each(|line| assert_has(&text, line));
    let text = assembly("--no_x86_scrub_sp --x86_scrub_rip", "x86_64", output);
    ["UTC_ARGS: --no_x86_scrub_sp --x86_scrub_rip", "movl 8(%esp)", "leaq {{.*}}(%rip)"]
        .iter()
        .for_each(|it| assert_has(&text, it));
}

#[test]
fn x86_of_both_widths_shares_a_prefix() {
    let output = |ret| format!("f:\n# %bb.0:\n\t{ret}\n.Lfunc_end0:\n\t.size f\n");
    let runs = [("CHECK", "llc -mtriple=i686", &*output("retl")), ("CHECK", "llc -mtriple=x86_64", &output("retq"))];
    assert_has(&checked("", "a.ll", &format!("; RUN: x\n{FUNCTION}"), &runs), "-NEXT:    ret{{[l|q]}}\n");
}

#[test]
fn assembly_that_cannot_be_read_gives_no_empty_checks() {
    let text = format!("; RUN: x\n{FUNCTION}");
    let refusal = try_update("", "a.ll", &text, &[("CHECK", "llc", "nothing known\n")]).unwrap_err();
    assert_eq!(refusal, Refusal::RunUnchecked { line: 1 });
}

#[test]
fn mir_registers_are_named_after_their_opcodes_and_comments_stay() {
    let body = "  bb.0:\n    liveins: $w0\n\n    ; Why this is here.\n    %0:_(s32) = COPY $w0\n";
    let text = format!("# RUN: x\n---\nname: f\nbody: |\n{body}...\n");
    let output = "---\nname:   f\nbody:   |\n  bb.0:\n    liveins: $w0\n  \n    %0:_(s32) = COPY $w0\n    \
                  %10:_(s32) = G_CONSTANT i32 1\n    %1:_(s32) = nsw G_ADD %0, %10\n    %2:_(s32) = COPY %1(s32)\n...\n";
    assert_has(
        &checked("", "a.mir", &text, &[("CHECK", "llc -run-pass=none", output)]),
        "    ; Why this is here.
    ; CHECK-LABEL: name: f
    ; CHECK: liveins: $w0
    ; CHECK-NEXT: {{  $}}
    ; CHECK-NEXT: [[COPY:%[0-9]+]]:_(s32) = COPY $w0
    ; CHECK-NEXT: [[C:%[0-9]+]]:_(s32) = G_CONSTANT i32 1
    ; CHECK-NEXT: [[ADD:%[0-9]+]]:_(s32) = nsw G_ADD [[COPY]], [[C]]
    ; CHECK-NEXT: [[COPY1:%[0-9]+]]:_(s32) = COPY [[ADD]](s32)
    %0:_(s32) = COPY $w0
",
    );
}

#[test]
fn mir_loses_the_comments_that_a_tool_wrote() {
    let module = "--- |\n  ; ModuleID = 'a.ll'\n  ; Function Attrs: nounwind\n  declare void @g()\n...\n";
    let comments = "    ; predecessors: %bb.0\n    ; TODO: more\n    ; OLD-LABEL: name: f\n    ; OLD: NOP\n";
    let function = |comments| format!("---\nname: f\nbody: |\n  bb.0:\n{comments}    RET\n...\n");
    let update = |head: &str| {
        let text = format!("# RUN: x | FileCheck %s\n{head}{module}{}", function(comments));
        checked("", "a.mir", &text, &[("CHECK", "llc -run-pass=none", &function(""))])
    };
    let text = update("");
    assert_has(&text, "--- |\n  declare");
    assert_has(&text, "  bb.0:\n    ; TODO: more\n    ; CHECK-LABEL: name: f\n");
    assert_has(&update("# RUN: y | FileCheck %s --check-prefix=OLD\n"), "; OLD-LABEL: name: f\n    ; OLD: NOP\n");
}

#[test]
fn c_checks_go_above_the_line_that_the_compiler_names() {
    let text = "// RUN: x\nint f(int);\n\n// About f.\nint f(int x) { return x; }\n";
    let dump = r#"{"kind":"FunctionDecl","loc":{"line":LINE},"name":"f","mangledName":"_Z1fi","inner":[{"kind":"CompoundStmt"}]}"#;
    let update = |text: &str| {
        let line = text.lines().position(|line| line.contains("return")).unwrap() + 1;
        let output =
            format!("define i32 @_Z1fi(i32 %x) {{\n  ret i32 %x\n}}\n\x0c{}", dump.replace("LINE", &line.to_string()));
        try_update("", "a.cpp", text, &[("CHECK", "clang -cc1 -emit-llvm", &output)]).unwrap().text
    };
    let new = update(text);
    assert_has(&new, "// About f.\n// CHECK-LABEL: define i32 @_Z1fi(\n");
    assert!(new.ends_with("// CHECK-NEXT:    ret i32 [[X]]\n//\nint f(int x) { return x; }\n"), "{new}");
    assert_eq!(update(&new), new);
    let gone = try_update("", "a.cpp", &new, &[("CHECK", "clang -emit-llvm", "source_filename = \"a.cpp\"\n")]);
    assert_has(&gone.unwrap().text, "// About f.\nint f(int x)");
    let garbled = try_update("", "a.c", text, &[("CHECK", "clang -emit-llvm", &format!("{FUNCTION}\x0c{{"))]);
    assert!(matches!(garbled, Err(Refusal::BadSurvey { line: 1, .. })));
}

#[test]
fn mca_reports_share_what_they_can() {
    let report = |cycles| format!("Iterations: 100\nCycles: {cycles}\nWidth: 2\n\nLegend:\n[1]: uOps\n");
    let runs = [("ALL,A", "llvm-mca", &*report(7)), ("ALL,B", "llvm-mca", &report(9))];
    assert_has(
        &checked("", "a.s", "# RUN: x\n\n\tnop\n", &runs),
        "  nop

# ALL:      Iterations: 100

# A-NEXT:   Cycles: 7
# B-NEXT:   Cycles: 9

# ALL-NEXT: Width: 2

# ALL:      Legend:
# ALL-NEXT: [1]: uOps
",
    );
    let runs = [("ALL", "llvm-mca", &*report(7)), ("ALL", "llvm-mca", &report(9))];
    assert_eq!(try_update("", "a.s", "# RUN: x\n", &runs).unwrap_err(), Refusal::Disagreement { line: 1 });
}

const REGIONS: &str = "module {
  func.func @f(%arg0: i32, %arg1: i32) {
    toy.when %arg0 {
      %0 = toy.sub %arg0, %arg1 : i32
      toy.use %0
    }
    %0 = toy.sub %arg1, %arg0 : i32
    toy.use %0
  }
}
";

#[test]
fn mlir_values_are_variables_of_their_region() {
    let text = "// RUN: x\n// expected-remark @below {{seen}}\nfunc.func @f() { // CHECK: by hand\n}\n";
    let text = checked("", "a.mlir", text, &[("CHECK", "toy-opt", REGIONS)]);
    assert_has(&text, "// CHECK-LABEL: func.func @f(\n// CHECK-SAME:      %[[ARG0:[a-z0-9_]+]]: i32,");
    assert_has(&text, "//\n// expected-remark @below {{seen}}\nfunc.func @f() {\n");
    let check = FileCheck::new(text);
    check.assert(REGIONS.replace(
        "\n    %0 = toy.sub %arg1, %arg0 : i32\n    toy.use %0",
        "\n%7 = toy.sub %arg1, %arg0 : i32\ntoy.use %7",
    ));
    assert!(check.run(REGIONS.replace("sub %arg0, %arg1", "sub %arg1, %arg0")).is_err());
    assert!(check.run(REGIONS.replacen("use %0", "use %01", 1)).is_err());
}

#[test]
fn mlir_checks_stay_in_their_split() {
    let module = |name| format!("func.func @{name}() {{\n  return\n}}\n");
    let text = format!("// RUN: x\n{}// -----\n{}", module("f"), module("f"));
    let output = format!("{}// -----\n{}", module("f"), module("f").replace("return", "toy.halt"));
    let text = checked("", "a.mlir", &text, &[("CHECK", "toy-opt", &output)]);
    let (first, second) = text.split_once("// -----\n").unwrap();
    assert!(!first.contains("toy.halt") && second.contains("-NEXT:    toy.halt"), "{text}");
}

#[test]
fn a_snapshot_allows_no_other_output() {
    let output = "one\n\n  two [[x]] in /work dir/a.toy\nRUN: three\n";
    let text = checked("", "a.toy", "-- RUN: x\nmain = 1\n", &[("CHECK", "toyc", output)]);
    assert!(text.starts_with("-- NOTE: ") && !text.contains("work dir") && text.matches("RUN:").count() == 1, "{text}");
    let check = FileCheck::new(text);
    check.assert(output.replace("/work dir", "/elsewhere"));
    for other in [format!("zero\n{output}"), format!("{output}four\n"), output.replace("one", "one more")] {
        assert!(check.run(other).is_err());
    }
}

#[test]
fn a_snapshot_stays_out_of_the_parts_for_split_file() {
    let text = checked("", "a.test", "# RUN: x\n#--- a.c\nint x;\n", &[("CHECK", "toyc", "out\n")]);
    assert!(text.ends_with("\n#--- a.c\nint x;\n"), "{text}");
}

const PIECES: &[&str] = &[
    "\n",
    "\n",
    " ",
    "  ",
    "\t",
    "f:",
    "a",
    "0",
    "%",
    "%0",
    " = ",
    "{",
    "}",
    "[",
    "]",
    "é",
    "@f",
    "#",
    ";",
    ":",
    "\"",
    "\\",
    "CHECK:",
    "RUN:",
    "\n---\n",
    "\n...\n",
    "name: f",
    "body: |",
    "bb.0:",
    "\n.Lfunc_end0:",
    "// -----",
    "func.func @f(",
];

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_snapshot_of_any_output_passes(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30)) {
        checked("", "a.toy", "# RUN: x\n", &[("CHECK", "toyc", &format!("x{}", pieces.concat()))]);
    }

    #[test]
    fn any_text_and_output_give_a_generated_file_or_a_refusal(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40),
    ) {
        let noise = pieces.concat();
        for (name, command) in [("a.ll", "llc"), ("a.mir", "llc -passes=a"), ("a.s", "llvm-mca"), ("a.mlir", "toy-opt")] {
            let (text, reversed) = (format!("# RUN: x\n{FUNCTION}{noise}"), pieces.iter().rev().copied().collect::<String>());
            if let Ok(update) = try_update("", name, &text, &[("A,B", command, &noise), ("A,C", command, &reversed)]) {
                prop_assert!(update.text.lines().next().unwrap().contains("NOTE: Assertions"));
            }
        }
    }
}
