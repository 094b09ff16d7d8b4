//! The pass's parameters, and the command-line options that override them.

use rir_analysis::effects::function_is;
use rir_ir::{AttrKind, Function};
use rir_transform::pass::Env;

pub const PARAMETERS: &[&str] = &[
    "bonus-inst-threshold=",
    "forward-switch-cond",
    "hoist-common-insts",
    "keep-loops",
    "simplify-cond-branch",
    "sink-common-insts",
    "speculate-blocks",
    "switch-range-to-icmp",
    "switch-to-arithmetic",
    "switch-to-lookup",
];

pub const OPTIONS: &[&str] = &[
    "bonus-inst-threshold=",
    "forward-switch-cond",
    "hoist-common-insts",
    "keep-loops",
    "phi-node-folding-threshold=",
    "simplifycfg-branch-fold-threshold=",
    "simplifycfg-hoist-common",
    "simplifycfg-hoist-common-skip-limit=",
    "simplifycfg-hoist-cond-stores",
    "simplifycfg-max-small-block-size=",
    "simplifycfg-merge-cond-stores",
    "simplifycfg-merge-cond-stores-aggressively",
    "simplifycfg-sink-common",
    "sink-common-insts",
    "speculate-one-expensive-inst",
    "switch-range-to-icmp",
    "switch-to-arithmetic",
    "switch-to-lookup",
    "two-entry-phi-node-folding-threshold=",
];

#[derive(Clone, Copy)]
pub struct Options {
    pub keep_loops: bool,
    pub simplify_branches: bool,
    pub speculate: bool,
    pub speculate_one_expensive: bool,
    pub speculate_stores: bool,
    pub merge_stores: bool,
    pub merge_stores_at_any_cost: bool,
    /// Hoisting when the successors are wholly equal.
    pub hoist_equal: bool,
    pub hoist: bool,
    pub sink: bool,
    pub forward_switch_condition: bool,
    pub switch_to_range_test: bool,
    pub switch_to_arithmetic: bool,
    pub switch_to_table: bool,
    /// How many instructions may be copied so that two branches become one.
    pub bonus_instructions: u32,
    pub branch_fold_budget: u32,
    /// What may be spent on running a `then` block always, and on flattening a whole `if`.
    pub then_budget: u32,
    pub if_budget: u32,
    pub max_threaded_size: u32,
    pub max_skipped_by_hoisting: u32,
}

impl Options {
    pub fn new(env: &Env, f: &Function) -> Self {
        let given = |name: &str| env.options.number(name).or(env.parameters.number(name));
        let switch = |name: &str, default: bool| given(name).map_or(default, |value| value != 0);
        let number = |name: &str, default: u32| given(name).map_or(default, |value| value.clamp(0, 1 << 20) as u32);
        // A fuzzer finds its way by the branches.
        let keeps_branches = function_is(env.ctx, f, AttrKind::OptForFuzzing);
        Self {
            keep_loops: switch("keep-loops", true),
            simplify_branches: switch("simplify-cond-branch", true) && !keeps_branches,
            speculate: switch("speculate-blocks", true) && !keeps_branches,
            speculate_one_expensive: switch("speculate-one-expensive-inst", true),
            speculate_stores: switch("simplifycfg-hoist-cond-stores", true),
            merge_stores: switch("simplifycfg-merge-cond-stores", true),
            merge_stores_at_any_cost: switch("simplifycfg-merge-cond-stores-aggressively", false),
            hoist_equal: switch("simplifycfg-hoist-common", true),
            hoist: switch("hoist-common-insts", false),
            sink: switch("sink-common-insts", false) && switch("simplifycfg-sink-common", true),
            forward_switch_condition: switch("forward-switch-cond", false),
            switch_to_range_test: switch("switch-range-to-icmp", false),
            switch_to_arithmetic: switch("switch-to-arithmetic", false),
            switch_to_table: switch("switch-to-lookup", false),
            bonus_instructions: number("bonus-inst-threshold", 1),
            branch_fold_budget: number("simplifycfg-branch-fold-threshold", 2),
            then_budget: number("phi-node-folding-threshold", 2),
            if_budget: number("two-entry-phi-node-folding-threshold", 4),
            max_threaded_size: number("simplifycfg-max-small-block-size", 10),
            max_skipped_by_hoisting: number("simplifycfg-hoist-common-skip-limit", 20),
        }
    }
}
