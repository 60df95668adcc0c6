//! Block order and dominance, for any graph of blocks that starts at [`Function::ENTRY`].

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::sized;
use crate::{Block, Function};

/// The reachable blocks, each before its successors except along back edges.
pub fn reverse_postorder<'a>(successors: impl Fn(Block) -> &'a [Block]) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::with_capacity(32), EntitySet::new());
    let mut stack = Vec::with_capacity(32);
    stack.push((Function::ENTRY, successors(Function::ENTRY)));
    seen.insert(Function::ENTRY);
    while let Some((block, rest)) = stack.pop() {
        let Some((&next, rest)) = rest.split_last() else {
            order.push(block);
            continue;
        };
        stack.push((block, rest));
        if seen.insert(next) {
            stack.push((next, successors(next)));
        }
    }
    order.reverse();
    order
}

pub struct Dominators {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Among the reachable blocks.
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    position: SecondaryMap<Block, u32>,
    parent: SecondaryMap<Block, Block>,
    /// Where a block comes in a preorder walk of the tree, and how many blocks it dominates.
    span: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn of(function: &Function) -> Dominators {
        Dominators::new(|block| function[block].terminator.successors())
    }

    /// The iterative algorithm of Cooper, Harvey and Kennedy.
    pub fn new<'a>(successors: impl Fn(Block) -> &'a [Block]) -> Dominators {
        let order = reverse_postorder(&successors);
        let count = order.iter().map(|block| block.index() + 1).max().unwrap_or(0);
        let (predecessors, position, parent, span) = (sized(count), sized(count), sized(count), sized(count));
        let mut tree = Dominators { order: Vec::new(), predecessors, position, parent, span };
        for (index, &block) in order.iter().enumerate() {
            tree.position[block] = index as u32;
            for &next in successors(block) {
                tree.predecessors[next].push(block);
            }
        }
        for pass in 0.. {
            let mut changed = false;
            for &block in &order[1..] {
                let settled = tree.predecessors[block].iter().filter(|&&from| pass > 0 || !tree.goes_back(from, block));
                let parent = settled.rev().copied().reduce(|left, right| tree.meet(left, right)).unwrap_or_default();
                changed |= std::mem::replace(&mut tree.parent[block], parent) != parent;
            }
            if pass > 0 && !changed {
                break;
            }
        }
        tree.order = order;
        tree.number();
        tree
    }

    fn number(&mut self) {
        for &block in self.order.iter().rev() {
            self.span[block].1 += 1;
            if block != Function::ENTRY {
                self.span[self.parent[block]].1 += self.span[block].1;
            }
        }
        let mut used: SecondaryMap<Block, u32> = sized(self.order.len());
        for &block in &self.order[1..] {
            let parent = self.parent[block];
            self.span[block].0 = self.span[parent].0 + 1 + used[parent];
            used[parent] += self.span[block].1;
        }
    }

    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// Whether an edge runs against the order.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.position[to] <= self.position[from]
    }

    /// Whether any edge to a block runs against the order.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.goes_back(from, block))
    }

    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.parent[block]
    }

    /// A block and those that dominate it, up to the entry.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&lower| (lower != Function::ENTRY).then(|| self.parent(lower)))
    }

    /// How many blocks this one dominates, itself included.
    pub fn subtree_size(&self, block: Block) -> u32 {
        self.span[block].1
    }

    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        let (start, size) = self.span[upper];
        (start..start + size).contains(&self.span[lower].0)
    }

    /// The nearest block that dominates both.
    pub fn meet(&self, mut left: Block, mut right: Block) -> Block {
        while left != right {
            if self.position[left] > self.position[right] {
                left = self.parent[left];
            } else {
                right = self.parent[right];
            }
        }
        left
    }

    /// Whether every cycle is entered through one block.
    pub fn is_reducible(&self) -> bool {
        let is_sound = |from: Block, to: Block| !self.goes_back(from, to) || self.dominates(to, from);
        self.order.iter().all(|&block| self.predecessors[block].iter().all(|&from| is_sound(from, block)))
    }
}
