//! The edits that keep phis in step with edges.

use smallvec::smallvec;

use crate::{Block, BlockData, Function, Op, Terminator, Value};

/// A join with more predecessors is wide.
pub(crate) const WIDE_JOIN: usize = 64;

impl Function {
    /// The argument of a phi in `block` for the edge from `predecessor`.
    pub fn incoming(&self, phi: Value, block: Block, predecessor: Block) -> Value {
        self[phi].args[self.edge_index(predecessor, block)]
    }

    /// Each phi of `block`, with its argument for the edge from `predecessor`.
    pub fn passed(&self, predecessor: Block, block: Block) -> impl Iterator<Item = (Value, Value)> {
        let phis = &self[block].phis;
        let edge = if phis.is_empty() { 0 } else { self.edge_index(predecessor, block) };
        phis.iter().map(move |&phi| (phi, self[phi].args[edge]))
    }

    /// Simplification sorts the predecessors of a wide join, so that this costs little.
    pub(crate) fn edge_index(&self, from: Block, to: Block) -> usize {
        let all = self[to].predecessors.as_slice();
        let sorted = if all.len() > WIDE_JOIN { all.binary_search(&from).ok() } else { None };
        sorted.or_else(|| all.iter().rposition(|&block| block == from)).expect("the blocks are joined by an edge")
    }

    /// Ends a block that has no successors yet. The caller extends any phis in the targets.
    pub fn terminate(&mut self, block: Block, terminator: Terminator) {
        self[block].terminator = terminator;
        for &target in terminator.successors() {
            self[target].predecessors.push(block);
        }
    }

    /// Forgets an edge on its target's side, and returns the phi arguments that it carried.
    pub(crate) fn detach(&mut self, from: Block, to: Block) -> Vec<Value> {
        let index = self.edge_index(from, to);
        self[to].predecessors.remove(index);
        self.blocks[to].phis.retain(|&phi| matches!(self.nodes[phi].op, Op::Phi));
        self.blocks[to].phis.iter().map(|&phi| self.nodes[phi].args.remove(index)).collect()
    }

    /// Turns a branch into a jump to one of its targets.
    pub fn decide_branch(&mut self, block: Block, taken: bool) {
        if let Terminator::Branch(_, targets) = self[block].terminator {
            self.detach(block, targets[usize::from(taken)]);
            self[block].terminator = Terminator::Jump(targets[usize::from(!taken)]);
        }
    }

    /// Sends an edge to `new` instead of `old`, and returns the phi arguments that it carried to `old`.
    pub(crate) fn redirect(&mut self, from: Block, old: Block, new: Block) -> Vec<Value> {
        self[from].terminator = self[from].terminator.retarget(old, new);
        self[new].predecessors.push(from);
        self.detach(from, old)
    }

    /// Makes `new` stand for `old` among the predecessors of `block`.
    pub(crate) fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        let index = self.edge_index(old, block);
        self[block].predecessors[index] = new;
    }

    /// Follows empty blocks from the edge `from` to `to`, and returns the edge by which a join or any work is reached.
    pub fn skip_empty(&self, mut from: Block, mut to: Block) -> (Block, Block) {
        while let Terminator::Jump(next) = self[to].terminator
            && self[to].predecessors.len() == 1
            && self[to].body.is_empty()
        {
            (from, to) = (to, next);
        }
        (from, to)
    }

    /// Moves the end of a block, from an index in its body on, to a new block. The old one is left without successors.
    pub(crate) fn split_block(&mut self, block: Block, index: usize) -> Block {
        let (body, terminator) = (self[block].body.split_off(index), std::mem::take(&mut self[block].terminator));
        let rest = self.blocks.push(BlockData { body, terminator, ..BlockData::default() });
        terminator.successors().iter().for_each(|&target| self.rename_predecessor(target, block, rest));
        rest
    }

    /// Puts an empty block on an edge.
    pub(crate) fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let terminator = Terminator::Jump(to);
        let middle = self.blocks.push(BlockData { predecessors: smallvec![from], terminator, ..BlockData::default() });
        self[from].terminator = self[from].terminator.retarget(to, middle);
        self.rename_predecessor(to, from, middle);
        middle
    }
}
