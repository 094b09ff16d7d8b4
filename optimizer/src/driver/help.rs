//! `--help`, `--print-passes` and `--version`.

use rir_transform::pass::{Kind, Pass};

use super::pipeline::NO_OPS;
use crate::passes::ALL;

const USAGE: &str = "\
Runs passes on a file of LLVM IR in text form.

Usage: rir-opt [OPTIONS] [FILE]

  FILE                      The input; standard input if it is missing or -
  -S                        Write text IR (bitcode is not supported)
  -o FILE                   Write to FILE, not to standard output
  -disable-output           Write nothing
  -passes=PIPELINE          The passes to run, as in 'mem2reg,loop(simple-loop-unswitch<nontrivial>)'
  -PASS                     The old way to name a pass, as in -instcombine
  -mtriple=TRIPLE           Override the module's target triple
  -data-layout=LAYOUT       Override the module's data layout
  -mcpu=CPU, -mattr=LIST    Give each function \"target-cpu\" and \"target-features\"
  -verify-each              Run the verifier after each pass
  -disable-verify           Do not run the verifier on the input and the output
  -print-changed[=STYLE]    Show each function that a pass changes; STYLE is quiet, diff or diff-quiet
  -print-before-all         Show each function before each pass
  -print-after-all          Show each function after each pass
  -print-rules[=count]      Show the rules behind each rewrite, or how often each rule fired
  --print-passes            List the passes, with their parameters and options
  --help, --version
";

pub fn usage() -> String {
    USAGE.to_owned()
}

pub fn version() -> String {
    format!("rir-opt {}, for the IR of LLVM 22\n", env!("CARGO_PKG_VERSION"))
}

pub fn passes() -> String {
    let mut text = String::new();
    for (title, kind) in [("Function passes", Kind::Function), ("Loop passes", Kind::Loop), ("Printers", Kind::Printer)]
    {
        text += &format!("{title}:\n");
        text.extend(ALL.iter().filter(|pass| pass.kind == kind).map(|pass| describe(pass)));
    }
    text += "Others:\n  verify\n  print\nAccepted, with nothing to do:\n  require<ANALYSIS>\n  invalidate<ANALYSIS>\n";
    text.extend(NO_OPS.iter().map(|name| format!("  {name}\n")));
    text
}

fn describe(pass: &Pass) -> String {
    let spelled = |name: &&str| if name.ends_with('=') { format!("{name}N") } else { (*name).to_owned() };
    let parameters: Vec<String> = pass.parameters.iter().map(spelled).collect();
    let parameters = if parameters.is_empty() { String::new() } else { format!("<{}>", parameters.join(";")) };
    let options: String = pass.options.iter().map(|name| format!("      -{}\n", spelled(name))).collect();
    format!("  {}{parameters}\n      {}\n{options}", pass.name, pass.summary)
}
