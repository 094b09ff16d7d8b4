//! The control-flow passes on arbitrary graphs: irreducible, endless and partly unreachable ones too.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::command_line::opt;

const ALL_OPTIONS: &str = "simplifycfg<hoist-common-insts;sink-common-insts;switch-to-lookup;switch-range-to-icmp;\
                           forward-switch-cond;no-keep-loops>";

/// A block's statement, its kind of terminator, and its targets.
type Shape = (u8, u8, [usize; 3]);

fn function(blocks: &[Shape]) -> String {
    let mut text = "target datalayout = \"n8:16:32:64\"\ndeclare void @effect(i32)\n".to_owned();
    text += "define i32 @f(i32 %x, ptr %p) {\n  %slot = alloca i32\n  br label %b0\n";
    for (n, &(statement, terminator, targets)) in blocks.iter().enumerate() {
        let [a, b, c] = targets.map(|target| format!("label %b{}", target % blocks.len()));
        let statement = match statement {
            0 => format!("store i32 {n}, ptr %slot"),
            1 => format!("call void @effect(i32 %v{n})"),
            2 => format!("store i32 %v{n}, ptr %p"),
            _ => String::new(),
        };
        let terminator = match terminator {
            0 => format!("ret i32 %v{n}"),
            1 => format!("%c{n} = icmp eq i32 %x, {n}\n  br i1 %c{n}, {a}, {b}"),
            2 => format!("%c{n} = icmp ult i32 %v{n}, 3\n  br i1 %c{n}, {a}, {b}"),
            3 => format!("switch i32 %x, {a} [ i32 1, {b} i32 2, {c} i32 3, {b} ]"),
            4 if n % 2 == 1 => "unreachable".to_owned(),
            _ => format!("br {a}"),
        };
        writeln!(text, "b{n}:\n  %v{n} = load i32, ptr %slot\n  {statement}\n  {terminator}").unwrap();
    }
    text + "}\n"
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_pass_keeps_the_function_valid(blocks in prop::collection::vec((0..5u8, 0..6u8, any::<[usize; 3]>()), 1..12)) {
        let input = function(&blocks);
        for passes in [
            "mem2reg,simplifycfg,adce".to_owned(),
            "simplifycfg,early-cse<memssa>,adce,mem2reg".to_owned(),
            "mem2reg,loop-simplify,lcssa,simple-loop-unswitch".to_owned(),
            "loop-mssa(simple-loop-unswitch<nontrivial>),mem2reg,simple-loop-unswitch<nontrivial>".to_owned(),
            "sccp,sroa,sccp".to_owned(),
            "sroa,indvars,loop-rotate,indvars".to_owned(),
            "gvn,sroa,gvn<split-backedge-load-pre>".to_owned(),
            "loop-mssa(licm,loop-rotate,licm),sroa,loop-mssa(loop-rotate,licm)".to_owned(),
            format!("mem2reg,adce,early-cse,{ALL_OPTIONS}"),
        ] {
            let result = opt(&format!("-S -verify-each -adce-remove-loops -passes={passes}"), &input);
            prop_assert!(matches!(&result, Ok((0, output, _)) if !output.contains("alloca")), "{passes}: {result:?}\n{input}");
        }
    }
}

#[test]
fn a_long_chain_of_blocks_needs_no_deep_stack() {
    let chain: Vec<Shape> = (0..20_000).map(|n| (n as u8 % 2, if n == 19_999 { 0 } else { 5 }, [n + 1; 3])).collect();
    let (code, output, _) = opt("-S -passes=adce,mem2reg,early-cse,simplifycfg", function(&chain)).unwrap();
    assert_eq!((code, output.matches("call void").count(), output.matches("br ").count()), (0, 10_000, 0));
}

#[test]
fn loops_that_nest_too_deeply_are_refused() {
    let nest = |depth: usize| {
        let headers = (0..depth).map(|n| (4, 5, [n + 1; 3]));
        let latches = (0..depth).map(|n| (4, 2, [depth - 1 - n, depth + n + 1, 0]));
        opt("-S -passes=lcssa", function(&headers.chain(latches).chain([(4, 0, [0; 3])]).collect::<Vec<_>>()))
    };
    assert_eq!(nest(256).unwrap().0, 0);
    assert!(format!("{:?}", nest(257)).contains("nested more than 256 deep"));
}
