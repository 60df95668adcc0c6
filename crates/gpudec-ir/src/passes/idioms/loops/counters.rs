//! Where a loop ends because a counter reaches its limit, compilers pass on the limit instead of the counter. Passing
//! the counter again saves an assignment, and with it often a flag.
//!
//! ```text
//! latch: branch (eq %next %n) done head    =>    latch: branch (eq %next %n) done head
//! done:  %at = phi head %i, latch %n             done:  %at = phi head %i, latch %next
//! ```

use crate::passes::pass::Pass;
use crate::{Builder, Op, Terminator, Value};

pub const PASS: Pass = Pass::new("counters", pass_counters).idiom();

fn pass_counters(b: &mut Builder) -> bool {
    let layout = b.layout();
    let mut changed = false;
    for &block in &layout.dominators.order {
        let Terminator::Branch(test, [equal, _]) = b[block].terminator else { continue };
        let Some(header) = layout.loops.left_between(block, equal).next() else { continue };
        let is_inside = |value| layout.loops.contains(header, layout.schedule.block(value));
        let Some([counter, limit]) =
            b.either_order(Op::Eq, test).find(|&[counter, limit]| is_inside(counter) && !is_inside(limit))
        else {
            continue;
        };
        let (from, join) = b.skip_empty(block, equal);
        let Some(edge) = b[join].predecessors.iter().position(|&other| other == from) else { continue };
        for phi in b[join].phis.clone() {
            let is_counted = |&arg: &Value| b[arg].op == Op::Phi && (arg == counter || b[counter].args.contains(&arg));
            if b[phi].args[edge] == limit && b[phi].args.iter().any(is_counted) {
                b[phi].args[edge] = counter;
                changed = true;
            }
        }
    }
    changed
}
