//! Keeps the control-flow graph in one canonical shape: no decided branch, unreachable block, needless jump or
//! negated condition, and a block of its own on each edge from a branch to phis.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

use crate::analysis::{reverse_postorder, sized};
use crate::edges::WIDE_JOIN;
use crate::{Block, Function, Op, Terminator};

/// Returns whether the shape changed. The blocks are then numbered in reverse postorder.
pub fn tidy(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.blocks() {
        let data = &mut function.blocks[block];
        data.phis.retain(|&phi| matches!(function.nodes[phi].op, Op::Phi));
        data.body.retain(|&value| function.nodes[value].op.is_pinned());
        changed |= settle_branch(function, block);
    }
    let mut order = drop_unreachable(function);
    // Later blocks come first, so that a nest of empty branches collapses from the inside.
    let headers = loop_headers(function, &order);
    if order.iter().rev().fold(false, |any, &block| any | bypass_empty_successors(function, block, &headers)) {
        (changed, order) = (true, drop_unreachable(function));
    }
    let (count, mut has_absorbed) = (function.blocks.len(), false);
    for &block in &order {
        has_absorbed |= absorb_successors(function, block);
        if let Terminator::Branch(_, targets) = function[block].terminator {
            for target in targets {
                if !function[target].phis.is_empty() && function[target].predecessors.len() > 1 {
                    function.split_edge(block, target);
                }
            }
        }
    }
    if has_absorbed || function.blocks.len() > count {
        order = reverse_postorder(|block| function[block].terminator.successors());
    }
    renumber(function, &order);
    function.blocks().for_each(|block| sort_wide_join(function, block));
    changed || has_absorbed
}

fn sort_wide_join(function: &mut Function, block: Block) {
    let data = &mut function.blocks[block];
    if data.predecessors.len() <= WIDE_JOIN || data.predecessors.is_sorted() {
        return;
    }
    let mut order: Vec<usize> = (0..data.predecessors.len()).collect();
    order.sort_unstable_by_key(|&edge| data.predecessors[edge]);
    data.predecessors.sort_unstable();
    for &phi in &data.phis {
        function.nodes[phi].args = order.iter().map(|&edge| function.nodes[phi].args[edge]).collect();
    }
}

fn renumber(function: &mut Function, order: &[Block]) {
    if function.blocks().eq(order.iter().copied()) {
        return;
    }
    let mut numbers: SecondaryMap<Block, Block> = sized(function.blocks.len());
    order.iter().enumerate().for_each(|(number, &block)| numbers[block] = Block::new(number));
    let moved = order.iter().map(|&block| {
        let mut data = std::mem::take(&mut function.blocks[block]);
        data.predecessors.iter_mut().for_each(|from| *from = numbers[*from]);
        data.terminator = data.terminator.map(|test| test, |target| numbers[target]);
        data
    });
    function.blocks = PrimaryMap::from_iter(moved);
}

fn settle_branch(function: &mut Function, block: Block) -> bool {
    let Terminator::Branch(condition, [then, otherwise]) = function[block].terminator else { return false };
    let condition = function.resolve(condition);
    match function[condition].op {
        Op::Const(truth) => function.decide_branch(block, truth == 1),
        Op::Undef => function.decide_branch(block, false),
        Op::Not => function[block].terminator = Terminator::Branch(function[condition].args[0], [otherwise, then]),
        _ => return false,
    }
    true
}

/// Returns the blocks that remain, in reverse postorder.
fn drop_unreachable(function: &mut Function) -> Vec<Block> {
    let order = reverse_postorder(|block| function[block].terminator.successors());
    if order.len() == function.blocks.len() {
        return order;
    }
    let mut reachable = EntitySet::new();
    reachable.extend(order.iter().copied());
    for block in function.blocks().filter(|&block| !reachable.contains(block)) {
        for &target in std::mem::take(&mut function[block].terminator).successors() {
            function.detach(block, target);
        }
    }
    order
}

fn loop_headers(function: &Function, order: &[Block]) -> EntitySet<Block> {
    let (mut passed, mut headers) = (EntitySet::new(), EntitySet::new());
    for &block in order {
        passed.insert(block);
        headers.extend(function[block].terminator.successors().iter().copied().filter(|&next| passed.contains(next)));
    }
    headers
}

/// Two loops are not made one, since lanes would no longer meet where the inner one ends.
fn bypass_empty_successors(function: &mut Function, block: Block, headers: &EntitySet<Block>) -> bool {
    let mut changed = false;
    let before = function[block].terminator;
    for &target in before.successors() {
        let is_empty = function[target].phis.is_empty() && function[target].body.is_empty();
        if let Terminator::Jump(next) = function[target].terminator
            && is_empty
            && next != target
            && !(headers.contains(target) && headers.contains(next))
            && function[next].phis.is_empty()
            && function[block].terminator.successors().contains(&target)
        {
            if function[block].terminator.successors().contains(&next) {
                function.decide_branch(block, function[block].terminator.successors()[0] == next);
            } else {
                function.redirect(block, target, next);
            }
            changed = true;
        }
    }
    if let Terminator::Branch(_, targets) = function[block].terminator
        && let [(left, join), (right, other)] = targets.map(|target| function.skip_empty(block, target))
        && leads_to_same(function, (left, join), (right, other))
    {
        function.decide_branch(block, true);
        changed = true;
    }
    changed
}

fn leads_to_same(function: &Function, (left, join): (Block, Block), (right, other): (Block, Block)) -> bool {
    let only_returns =
        |block: Block| function[block].body.is_empty() && function[block].terminator == Terminator::Return;
    let agree = |&phi: &_| function.incoming(phi, join, left) == function.incoming(phi, join, right);
    if join == other { function[join].phis.iter().all(agree) } else { only_returns(join) && only_returns(other) }
}

fn absorb_successors(function: &mut Function, block: Block) -> bool {
    let mut changed = false;
    while let Terminator::Jump(next) = function[block].terminator
        && function[next].predecessors.len() == 1
    {
        let absorbed = std::mem::take(&mut function[next]);
        absorbed.phis.iter().for_each(|&phi| function.replace(phi, function[phi].args[0]));
        function[block].body.extend(absorbed.body);
        function[block].terminator = absorbed.terminator;
        absorbed.terminator.successors().iter().for_each(|&target| function.rename_predecessor(target, next, block));
        changed = true;
    }
    changed
}
