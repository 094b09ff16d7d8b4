//! `print<loops>`: lists each loop's blocks and their roles.

use rir_ir::print::Printer;
use rir_ir::{DomTree, Function};
use rir_transform::pass::{Env, Kind, Pass, PassResult, find_loops};

pub const PASS: Pass =
    Pass { kind: Kind::Printer, ..Pass::new("print<loops>", "Lists the loops and their blocks", run) };

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let loops = find_loops(f, &DomTree::new(f))?;
    let mut printer = Printer::new(env.ctx);
    printer.enter(f);
    writeln!(env.log, "Loop info for function '{}':", String::from_utf8_lossy(env.ctx.global_name(f.global)))?;
    // LLVM lists the outermost loops last to first, and inner ones first to last.
    let mut pending: Vec<_> = loops.children(None).iter().map(|&own| (own, 1)).collect();
    while let Some((own, depth)) = pending.pop() {
        env.cancel.check()?;
        let header = loops.header(own);
        let mut blocks = Vec::new();
        for block in loops.blocks(own) {
            let mark = |holds: bool, text| if holds { text } else { "" };
            blocks.push(format!(
                "{}{}{}{}",
                printer.text(|printer| printer.value(block)),
                mark(block == header, "<header>"),
                mark(f.successors(block).any(|next| next == header), "<latch>"),
                mark(f.successors(block).any(|next| !loops.contains(own, next)), "<exiting>"),
            ));
        }
        writeln!(env.log, "{}Loop at depth {depth} containing: {}", "    ".repeat(depth - 1), blocks.join(","))?;
        pending.extend(loops.children(Some(own)).iter().rev().map(|&child| (child, depth + 1)));
    }
    Ok(())
}
