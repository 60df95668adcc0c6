//! A branch that only chooses one small value becomes a selection.

use crate::analysis::{Dominators, Schedule};
use crate::{Builder, Terminator, Value};

/// The most operations that the two sides may hold between them.
const MOST_COMPUTED: usize = 4;

pub(super) fn from_diamonds(b: &mut Builder) -> bool {
    if b.blocks().all(|block| b[block].phis.is_empty()) {
        return false;
    }
    let dominators = Dominators::of(b);
    let schedule = Schedule::new(b, &dominators);
    let mut changed = false;
    for &block in dominators.order.iter().rev() {
        let Terminator::Branch(condition, targets) = b[block].terminator else { continue };
        let [(left, join), (right, other)] = targets.map(|target| b.skip_empty(block, target));
        if join != other
            || [left, right] != targets
            || schedule.list(left).len() + schedule.list(right).len() > MOST_COMPUTED
        {
            continue;
        }
        let differs = |phi: &&Value| b.incoming(**phi, join, left) != b.incoming(**phi, join, right);
        let &[phi] = b[join].phis.iter().filter(differs).copied().collect::<Vec<_>>().as_slice() else { continue };
        let Some(index) = b[join].predecessors.iter().position(|&from| from == left) else { continue };
        b.origin = b[condition].origin;
        let [then, otherwise] = [left, right].map(|from| b.incoming(phi, join, from));
        b[phi].args[index] = b.select(condition, then, otherwise);
        b.decide_branch(block, true);
        changed = true;
    }
    changed
}
