//! Dominators and loops of random graphs, against their definitions.

use proptest::prelude::*;
use rir_ir::{Block, DomTree, Function, Loops, Module};

use crate::{read, seeded};

/// For each block but the entry's target, the blocks that it jumps to; none means that it returns.
fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (1..12usize).prop_flat_map(|size| prop::collection::vec(prop::collection::vec(0..size, 0..4), size))
}

fn build(graph: &[Vec<usize>]) -> Module {
    let blocks = graph.iter().enumerate().map(|(index, targets)| {
        let labels: Vec<String> = targets.iter().map(|target| format!("label %b{target}")).collect();
        format!("b{index}:\nindirectbr ptr null, [{}]\n", labels.join(", "))
    });
    read(format!("define void @f() {{\nbr label %b0\n{}}}", blocks.collect::<String>())).unwrap()
}

/// The blocks on paths from `start` that never enter `avoided`.
fn reach(f: &Function, start: Block, avoided: Option<Block>) -> Vec<Block> {
    let (mut seen, mut work) = (Vec::new(), vec![start]);
    while let Some(block) = work.pop() {
        if Some(block) != avoided && !seen.contains(&block) {
            seen.push(block);
            work.extend(f.successors(block));
        }
    }
    seen
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_dominator_is_on_every_path(graph in graphs()) {
        let module = build(&graph);
        let f = &module.functions[0];
        let (dom, post) = (DomTree::new(f), DomTree::post(f));
        for (above, below) in f.blocks().flat_map(|above| f.blocks().map(move |below| (above, below))) {
            prop_assert_eq!(dom.dominates(above, below), !reach(f, f.entry(), Some(above)).contains(&below));
            if post.dominates(above, below) {
                prop_assert!(reach(f, below, Some(above)).iter().all(|&block| f.successors(block).next().is_some()));
            }
        }
    }

    #[test]
    fn a_loop_is_what_reaches_its_back_edges(graph in graphs()) {
        let module = build(&graph);
        let f = &module.functions[0];
        let dom = DomTree::new(f);
        let loops = Loops::new(f, &dom);
        for header in dom.pre_order() {
            let latches: Vec<Block> = f.predecessors(header).filter(|&from| dom.is_reachable(from) && dom.dominates(header, from)).collect();
            prop_assert_eq!(loops.is_header(header), !latches.is_empty());
            for block in dom.pre_order().into_iter().filter(|&block| block != header && !latches.is_empty()) {
                let inside = reach(f, block, Some(header)).iter().any(|block| latches.contains(block));
                prop_assert_eq!(loops.contains(loops.loop_of(header).unwrap(), block), inside);
            }
        }
    }
}
