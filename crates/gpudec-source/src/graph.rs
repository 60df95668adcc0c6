//! Blocks of statements, before they are nested.

use cranelift_entity::SecondaryMap;
use gpudec_ir::Block;
use gpudec_ir::analysis::Dominators;

use crate::syntax::{Binary, Expr, Stmt};

/// The most nodes in a condition made of several branches.
pub const MOST_CONDITION_SIZE: usize = 60;

#[derive(Clone, Default, PartialEq)]
pub enum Exit {
    #[default]
    Return,
    Jump(Block),
    Branch {
        condition: Expr,
        origin: u64,
        targets: [Block; 2],
    },
}

#[derive(Clone, Default, PartialEq)]
pub struct Node {
    pub stmts: Vec<Stmt>,
    pub exit: Exit,
    /// It has an operation that all work-items must reach together.
    pub is_convergent: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: SecondaryMap<Block, Node>,
}

impl Graph {
    pub fn successors(&self, block: Block) -> &[Block] {
        match &self.nodes[block].exit {
            Exit::Return => &[],
            Exit::Jump(next) => std::slice::from_ref(next),
            Exit::Branch { targets, .. } => targets,
        }
    }

    pub fn dominators(&self) -> Dominators {
        Dominators::new(|block| self.successors(block))
    }

    pub fn only_returns(&self, block: Block) -> bool {
        self.nodes[block] == Node::default()
    }

    /// Skips empty nodes, and joins branches into `&&` and `||`.
    pub fn compact(&mut self) {
        let dominators = self.dominators();
        for &block in dominators.order.iter().rev() {
            let skip = |target: Block| match self.nodes[target].exit {
                Exit::Jump(next) if self.nodes[target].stmts.is_empty() => next,
                _ => target,
            };
            let targets: Vec<Block> = self.successors(block).iter().map(|&target| skip(skip(target))).collect();
            match (&mut self.nodes[block].exit, targets.as_slice()) {
                (Exit::Branch { targets, .. }, &[then, otherwise]) if then != otherwise => *targets = [then, otherwise],
                (exit, &[next, ..]) => *exit = Exit::Jump(next),
                _ => {}
            }
        }
        let dominators = self.dominators();
        let mut entries: SecondaryMap<Block, usize> = SecondaryMap::new();
        dominators.order.iter().for_each(|&block| entries[block] = dominators.predecessors[block].len());
        for &block in dominators.order.iter().rev() {
            while [0, 1].into_iter().any(|side| self.absorb_test(block, side, &mut entries)) {}
        }
    }

    /// Takes in the bare test on one side of a branch, if that test can also lead where the other side does.
    fn absorb_test(&mut self, block: Block, side: usize, entries: &mut SecondaryMap<Block, usize>) -> bool {
        let Exit::Branch { condition: first, origin, targets } = &self.nodes[block].exit else { return false };
        let (test, other) = (targets[side], targets[1 - side]);
        let Exit::Branch { condition: second, targets: onward, .. } = &self.nodes[test].exit else { return false };
        let is_like_other = |target: Block| {
            let (left, right) = (&self.nodes[target], &self.nodes[other]);
            target == other
                || left == right && !left.is_convergent && self.successors(other).len() < 2 && entries[other] == 1
        };
        let is_bare = entries[test] == 1
            && self.nodes[test].stmts.is_empty()
            && first.size() + second.size() <= MOST_CONDITION_SIZE;
        let Some(shared) = onward.iter().position(|&target| is_like_other(target)).filter(|_| is_bare) else {
            return false;
        };

        // The far target is reached only if both conditions lead to it.
        let toward =
            |condition: &Expr, side: usize| if side == 0 { condition.clone() } else { condition.clone().negated() };
        let condition = Expr::binary(Binary::And, toward(first, side), toward(second, 1 - shared));
        let exit = Exit::Branch { condition, origin: *origin, targets: [onward[1 - shared], onward[shared]] };
        entries[other] -= 1;
        if entries[other] == 0 {
            self.successors(other).iter().for_each(|&next| entries[next] -= 1);
        }
        self.nodes[block].exit = exit;
        true
    }
}
