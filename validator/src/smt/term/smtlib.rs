//! Terms as SMT-LIB text, for other solvers.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Chosen, Op, Term, Terms};

/// A script that is satisfiable if some inputs make `claim` hold for all of the source's choices.
pub fn script(terms: &Terms, claim: Term) -> String {
    let claim = terms.map(claim, |term| terms.float_circuit(term).unwrap_or(term));
    let order = terms.cone(&[claim], |_| true);
    let sort = |term| format!("(_ BitVec {})", terms.width(term));
    let mut out = String::from("(set-logic ALL)\n");
    let (mut bound, mut functions) = (String::new(), FxHashMap::default());
    for &term in &order {
        let node = terms.node(term);
        if !matches!(node.op, Op::Symbol(_) | Op::Float(..)) || functions.contains_key(&node.op) {
            continue;
        }
        let symbol = terms.symbol(term);
        let name = format!("|{}.{}|", symbol.map_or("float operation", |symbol| symbol.label), functions.len());
        if symbol.is_some_and(|symbol| symbol.chosen.contains(Chosen::BY_SOURCE)) {
            let _ = write!(bound, "({name} {})", sort(term));
        } else {
            let params: Vec<String> = node.args().iter().map(|&arg| sort(arg)).collect();
            let _ = writeln!(out, "(declare-fun {name} ({}) {})", params.join(" "), sort(term));
        }
        functions.insert(node.op, name);
    }
    out.push_str("(assert\n");
    if !bound.is_empty() {
        let _ = writeln!(out, "(forall ({bound})");
    }
    for &term in &order {
        let _ = writeln!(out, " (let ((t{} {}))", term.0, expression(terms, term, &functions));
    }
    let open = order.len() + 1 + usize::from(!bound.is_empty());
    let _ = writeln!(out, " (= t{} #b1){}\n(check-sat)", claim.0, ")".repeat(open));
    out
}

fn expression(terms: &Terms, term: Term, functions: &FxHashMap<Op, String>) -> String {
    let node = terms.node(term);
    let args: Vec<String> = node.args().iter().map(|arg| format!("t{}", arg.0)).collect();
    let call = |name: &str| if args.is_empty() { name.to_owned() } else { format!("({name} {})", args.join(" ")) };
    let as_bit = |test: String| format!("(ite {test} #b1 #b0)");
    let operand_width = terms.width(node.args[0]);
    let overflows = |extend: &str| {
        let wide = |bits: &str| format!("((_ {extend} {operand_width}) {bits})");
        as_bit(format!("(distinct (bvmul {} {}) {})", wide(&args[0]), wide(&args[1]), wide(&call("bvmul"))))
    };
    match node.op {
        Op::Const(_) => format!("(_ bv{} {})", terms.value(term).expect("a constant").to_unsigned(), node.width),
        Op::Symbol(_) | Op::Float(..) => call(&functions[&node.op]),
        Op::Extract(low) => call(&format!("(_ extract {} {low})", low + node.width - 1)),
        Op::Concat => call("concat"),
        Op::SExt => call(&format!("(_ sign_extend {})", node.width - operand_width)),
        Op::Ite | Op::IfNan(_) => format!("(ite (= {} #b1) {} {})", args[0], args[1], args[2]),
        Op::Eq => call("bvcomp"),
        Op::Ult => as_bit(call("bvult")),
        Op::Slt => as_bit(call("bvslt")),
        Op::UMulOverflow => overflows("zero_extend"),
        Op::SMulOverflow => overflows("sign_extend"),
        // The rest are named as in SMT-LIB.
        op => call(&format!("bv{op:?}").to_lowercase()),
    }
}
