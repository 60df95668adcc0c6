//! Blocks of statements, before they are nested.

use cranelift_entity::{EntityRef, SecondaryMap};
use gpudec_ir::Block;
use gpudec_ir::analysis::Dominators;

use crate::syntax::{Binary, Expr, Sources, Stmt, StmtKind};

/// The most nodes in a condition made of several branches.
pub const MOST_CONDITION_SIZE: usize = 60;

/// The most statements in a node that is copied to save a flag.
const MOST_COPIED: usize = 3;

#[derive(Clone, Default, PartialEq)]
pub enum Exit {
    #[default]
    Return,
    Jump(Block),
    Branch {
        condition: Expr,
        sources: Sources,
        targets: [Block; 2],
    },
    /// The targets differ, and each has its labels. The last has none, and is the default.
    Switch {
        selector: Expr,
        sources: Sources,
        labels: Vec<Vec<Expr>>,
        targets: Vec<Block>,
    },
    /// Goes to the first block, but is written inside the loop that the second one heads.
    Break([Block; 2]),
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
            Exit::Branch { targets, .. } | Exit::Break(targets) => targets,
            Exit::Switch { targets, .. } => targets,
        }
    }

    pub fn dominators(&self) -> Dominators {
        Dominators::new(|block| self.successors(block))
    }

    pub fn only_returns(&self, block: Block) -> bool {
        self.nodes[block] == Node::default()
    }

    /// Whether one can stand for the other.
    pub(super) fn are_alike(&self, left: Block, right: Block) -> bool {
        self.successors(left).len() < 2 && !self.nodes[left].is_convergent && self.nodes[left] == self.nodes[right]
    }

    /// Reshapes the graph so that nesting it takes fewer statements and flags.
    pub fn compact(&mut self, has_switch: bool) {
        self.absorb_before_breaks();
        self.skip_empty_nodes();
        if has_switch {
            self.form_switches();
        }
        self.join_tests();
        self.copy_small_joins();
    }

    /// The assignments on the way out of a loop go before the `break`, where they need no flag.
    fn absorb_before_breaks(&mut self) {
        if !self.nodes.values().any(|node| matches!(node.exit, Exit::Break(_))) {
            return;
        }
        let dominators = self.dominators();
        for &block in &dominators.order {
            if let Exit::Break([edge, header]) = self.nodes[block].exit
                && let Node { exit: Exit::Jump(next), is_convergent: false, .. } = self.nodes[edge]
                && dominators.predecessors[edge].len() == 1
                && next != header
            {
                let stmts = std::mem::take(&mut self.nodes[edge].stmts);
                self.nodes[block].stmts.extend(stmts);
                self.nodes[block].exit = Exit::Break([next, header]);
            }
        }
    }

    fn skip_empty_nodes(&mut self) {
        let dominators = self.dominators();
        let has_lanes = self.nodes.values().any(|node| node.is_convergent);
        for &block in dominators.order.iter().rev() {
            let skip = |target: Block| match self.nodes[target].exit {
                // If two loops became one, lanes would no longer meet where the inner one ends.
                Exit::Jump(_) if has_lanes && dominators.is_header(target) => target,
                Exit::Jump(next) if self.nodes[target].stmts.is_empty() => next,
                _ => target,
            };
            let targets: Vec<Block> = self.successors(block).iter().map(|&target| skip(skip(target))).collect();
            match (&mut self.nodes[block].exit, targets.as_slice()) {
                (Exit::Branch { targets, .. }, &[then, otherwise]) if then != otherwise => *targets = [then, otherwise],
                (Exit::Break([target, header]), &[next, _]) if next != *header => *target = next,
                (Exit::Break(_), _) => {}
                (exit, &[next, ..]) => *exit = Exit::Jump(next),
                _ => {}
            }
        }
    }

    /// Joins branches into `&&` and `||`.
    fn join_tests(&mut self) {
        let dominators = self.dominators();
        let mut entries: SecondaryMap<Block, usize> = SecondaryMap::new();
        dominators.order.iter().for_each(|&block| entries[block] = dominators.predecessors[block].len());
        for &block in dominators.order.iter().rev() {
            while [0, 1].into_iter().any(|side| self.absorb_test(block, side, &mut entries)) {}
        }
    }

    /// A join that other paths pass over would need a flag. If it is only a few plain assignments, each way in gets a copy.
    fn copy_small_joins(&mut self) {
        let dominators = self.dominators();
        let mut entries = dominators.predecessors.clone();
        let mut unused = dominators.order.iter().map(|block| block.index() + 1).max().unwrap_or(0)..;
        for &block in &dominators.order {
            let Node { stmts, exit: Exit::Jump(next), is_convergent: false } = &self.nodes[block] else { continue };
            let (next, owner) = (*next, dominators.parent(block));
            let is_small = stmts.len() <= MOST_COPIED
                && stmts
                    .iter()
                    .all(|stmt| matches!(&stmt.kind, StmtKind::Assign(Expr::Var(_), value) if value.size() <= 3));
            let is_passed_over =
                || dominators.predecessors[next].iter().any(|&from| from != block && dominators.dominates(owner, from));
            let is_header = |block: Block| dominators.is_header(block);
            if entries[block].len() < 2 || !is_small || is_header(block) || is_header(next) || !is_passed_over() {
                continue;
            }
            for (from, copy) in std::mem::take(&mut entries[block]).into_iter().zip(unused.by_ref().map(Block::new)) {
                self.nodes[copy] = self.nodes[block].clone();
                entries[next].push(copy);
                let targets = match &mut self.nodes[from].exit {
                    Exit::Return => &mut [],
                    Exit::Jump(target) => std::slice::from_mut(target),
                    Exit::Branch { targets, .. } | Exit::Break(targets) => targets,
                    Exit::Switch { targets, .. } => targets.as_mut_slice(),
                };
                targets.iter_mut().filter(|target| **target == block).for_each(|target| *target = copy);
            }
            entries[next].retain(|from| *from != block);
        }
    }

    /// Takes in the bare test on one side of a branch, if that test can also lead where the other side does.
    fn absorb_test(&mut self, block: Block, side: usize, entries: &mut SecondaryMap<Block, usize>) -> bool {
        let Exit::Branch { condition: first, sources, targets } = &self.nodes[block].exit else { return false };
        let (test, other) = (targets[side], targets[1 - side]);
        let Exit::Branch { condition: second, sources: more, targets: onward } = &self.nodes[test].exit else {
            return false;
        };
        let is_like_other = |target: Block| target == other || entries[other] == 1 && self.are_alike(target, other);
        let is_bare = entries[test] == 1
            && self.nodes[test].stmts.is_empty()
            && first.size() + second.size() <= MOST_CONDITION_SIZE;
        let (true, Some(shared)) = (is_bare, onward.iter().position(|&target| is_like_other(target))) else {
            return false;
        };

        // The far target is reached only if both conditions lead to it.
        let toward =
            |condition: &Expr, side: usize| if side == 0 { condition.clone() } else { condition.clone().negated() };
        let condition = Expr::binary(Binary::And, toward(first, side), toward(second, 1 - shared));
        let sources = sources.iter().chain(more).copied().collect();
        let exit = Exit::Branch { condition, sources, targets: [onward[1 - shared], onward[shared]] };
        entries[other] -= 1;
        if entries[other] == 0 {
            self.successors(other).iter().for_each(|&next| entries[next] -= 1);
        }
        self.nodes[block].exit = exit;
        true
    }
}
