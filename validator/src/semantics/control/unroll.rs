//! Running each loop a few times.

use super::{CycleId, Edge, Looping, Walker};
use crate::semantics::Result;

pub struct Unroll {
    /// How many times a loop may go round after the first.
    pub bound: u32,
    /// How many more iterations may run without counting towards the bound.
    pub fuel: u32,
}

impl Looping for Unroll {
    /// An iteration that cannot leave the loop does not count, so a loop of constant length runs in full.
    fn run(&mut self, walker: &mut Walker, cycle: CycleId, entry: Edge) -> Result<()> {
        let t = walker.m.t;
        let (mut next, mut counted) = (Some(entry), 0);
        for iteration in 0.. {
            let Some(edge) = next else { break };
            if counted > self.bound {
                walker.m.out.unfinished.push(edge.state.guard);
                break;
            }
            let (exits, terms) = (walker.exits(cycle), t.count());
            next = walker.go_round(self, cycle, edge, iteration)?;
            let cost = 1 + (t.count() - terms) as u32 / if t.is_interpreting() { 64 } else { 8 };
            if walker.exits(cycle) == exits && self.fuel >= cost {
                self.fuel -= cost;
            } else {
                counted += 1;
            }
        }
        Ok(())
    }
}
