//! Refuses the control flow that no compiler makes, and on which later passes would take more than linear time.
//!
//! ```text
//! b1: ...                        b0: %0 = i32 gap ; loops nest more than 64 deep
//!     (65 nested loops)    =>        return
//! ```

use crate::analysis::ControlFlow;
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function};

pub const PASS: Pass = Pass::new("limits", refuse);

/// Compilers refuse to nest much deeper.
pub const MOST_LOOP_NESTING: usize = 64;
const MOST_JUMPS_INTO_LOOPS: usize = 256;

fn refuse(b: &mut Builder) -> bool {
    if b.blocks.len() <= MOST_LOOP_NESTING {
        return false;
    }
    let ControlFlow { dominators, loops, .. } = b.control_flow();
    let is_tangled =
        |block: Block, from: Block| dominators.goes_back(from, block) && !dominators.dominates(block, from);
    let jumps =
        b.blocks().map(|block| dominators.predecessors[block].iter().filter(|&&from| is_tangled(block, from)).count());
    let cause = if jumps.sum::<usize>() > MOST_JUMPS_INTO_LOOPS {
        format!("more than {MOST_JUMPS_INTO_LOOPS} jumps lead into the middle of a loop")
    } else if b.blocks().any(|block| loops.is_header(block) && loops.enclosing(block).nth(MOST_LOOP_NESTING).is_some())
    {
        format!("loops nest more than {MOST_LOOP_NESTING} deep")
    } else {
        return false;
    };
    let origin = b.nodes.values().map(|node| node.origin).find(|&origin| origin != 0).unwrap_or(0);
    **b = Function::new(std::mem::take(&mut b.signature));
    b.add_gap(origin, "nesting", &cause);
    true
}
