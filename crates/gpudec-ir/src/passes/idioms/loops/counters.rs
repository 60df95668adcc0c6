//! Where a loop ends because a counter reaches its limit, compilers pass on the limit instead of the counter. Passing
//! the counter again saves an assignment, and with it often a flag.
//!
//! ```text
//! latch: branch (eq %next %n) done head    =>    latch: branch (eq %next %n) done head
//! done:  %at = phi head %i, latch %n             done:  %at = phi head %i, latch %next
//! ```

use crate::analysis::ControlFlow;
use crate::passes::pass::Pass;
use crate::{Builder, Op, Terminator, Value};

pub const PASS: Pass = Pass::new("counters", pass_counters).idiom();

fn pass_counters(b: &mut Builder) -> bool {
    let (ControlFlow { dominators, loops, .. }, mut exits) = (b.control_flow(), Vec::new());
    for &block in &dominators.order {
        if let Terminator::Branch(test, [equal, _]) = b[block].terminator
            && b[test].op == Op::Eq
            && !b[b.skip_empty(block, equal).1].phis.is_empty()
        {
            exits.extend(loops.left_between(block, equal).next().map(|header| (block, test, equal, header)));
        }
    }
    if exits.is_empty() {
        return false;
    }
    let (layout, mut changed) = (b.layout(), false);
    for (block, test, equal, header) in exits {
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
