//! `print<loops>`: lists each loop's blocks and their roles.

use rir_ir::Function;
use rir_ir::print::Printer;

use super::Forest;
use crate::pass::{Env, Kind, Pass, PassResult};

pub const PASS: Pass =
    Pass { kind: Kind::Printer, ..Pass::new("print<loops>", "Lists the loops and their blocks", run) };

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let forest = Forest::new(f)?;
    let mut printer = Printer::new(env.ctx);
    printer.enter(f);
    writeln!(env.log, "Loop info for function '{}':", String::from_utf8_lossy(env.ctx.global_name(f.global)))?;
    // LLVM lists the outermost loops last to first, and inner ones first to last.
    let mut pending: Vec<_> = forest.children(None).iter().map(|&own| (own, 1)).collect();
    while let Some((own, depth)) = pending.pop() {
        env.cancel.check()?;
        let header = forest.header(own);
        let mut blocks = Vec::new();
        for block in forest.blocks(own) {
            let mark = |holds: bool, text| if holds { text } else { "" };
            blocks.push(format!(
                "{}{}{}{}",
                printer.text(|printer| printer.value(block)),
                mark(block == header, "<header>"),
                mark(f.successors(block).any(|next| next == header), "<latch>"),
                mark(f.successors(block).any(|next| !forest.contains(own, next)), "<exiting>"),
            ));
        }
        writeln!(env.log, "{}Loop at depth {depth} containing: {}", "    ".repeat(depth - 1), blocks.join(","))?;
        pending.extend(forest.children(Some(own)).iter().rev().map(|&child| (child, depth + 1)));
    }
    Ok(())
}
