//! Moves between branches and selections, toward whichever needs no flag.

use crate::analysis::{Dominators, Layout, Schedule};
use crate::{Args, Block, Builder, Op, Terminator, Value};

/// The most operations that the two sides may hold between them.
const MOST_COMPUTED: usize = 4;

/// A branch that only chooses one small value becomes a selection.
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

/// A selection on a flag that only tells which way a join was reached becomes a phi of that join.
pub(super) fn on_flags_to_phis(b: &mut Builder) -> bool {
    let layout = Layout::of(b);
    let mut replacements = Vec::new();
    for &select in &layout.schedule.values {
        let Some([flag, then, otherwise]) = b.as_op(Op::Select, select).filter(|&[flag, _, _]| b[flag].op == Op::Phi)
        else {
            continue;
        };
        let join = layout.schedule.block(flag);
        let Some(truths) = b[flag]
            .args
            .iter()
            .map(|&arg| b.as_constant(arg))
            .collect::<Option<Vec<u64>>>()
            .filter(|_| !layout.loops.is_header(join))
        else {
            continue;
        };
        b.origin = b[select].origin;
        let chosen = truths
            .into_iter()
            .enumerate()
            .map(|(edge, truth)| before_join(b, &layout, if truth == 1 { then } else { otherwise }, (join, edge), 2));
        if let Some(args) = chosen.collect::<Option<Args>>() {
            let (ty, origin) = (b[select].ty, b.origin);
            let phi = b.add_phi(join, ty, origin);
            b[phi].args = args;
            replacements.push((select, phi));
        }
    }
    replacements.iter().for_each(|&(select, phi)| b.replace(select, phi));
    !replacements.is_empty()
}

/// What `value` will be for a lane on one edge into a join, if that can be computed on the edge in a few steps.
fn before_join(
    b: &mut Builder,
    layout: &Layout,
    value: Value,
    (join, edge): (Block, usize),
    depth: u32,
) -> Option<Value> {
    let (node, block) = (b[value].clone(), layout.schedule.block(value));
    if block != join && layout.dominators.dominates(block, join) {
        return Some(value);
    }
    if node.op.is_pinned() {
        return (node.op == Op::Phi && block == join).then(|| node.args[edge]);
    }
    let args: Args = node
        .args
        .iter()
        .map(|&arg| before_join(b, layout, arg, (join, edge), depth.checked_sub(1)?))
        .collect::<Option<_>>()?;
    Some(b.build(node.op, node.ty, &args))
}
