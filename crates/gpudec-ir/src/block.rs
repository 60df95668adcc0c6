//! Blocks, and how they end.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::Value;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    pub(crate) const FIRST: Block = Block(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    #[default]
    Return,
    Jump(Block),
    /// Goes to the first block if the condition holds. The two blocks differ.
    Branch(Value, [Block; 2]),
    /// Wave form: the lanes in which the condition holds are the active ones from here on.
    Mask(Value, Block),
}

impl Terminator {
    pub fn successors(&self) -> &[Block] {
        match self {
            Terminator::Return => &[],
            Terminator::Jump(next) | Terminator::Mask(_, next) => std::slice::from_ref(next),
            Terminator::Branch(_, targets) => targets,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match *self {
            Terminator::Branch(condition, _) | Terminator::Mask(condition, _) => Some(condition),
            Terminator::Return | Terminator::Jump(_) => None,
        }
    }

    pub(crate) fn map(self, value: impl FnOnce(Value) -> Value, mut block: impl FnMut(Block) -> Block) -> Terminator {
        match self {
            Terminator::Return => Terminator::Return,
            Terminator::Jump(next) => Terminator::Jump(block(next)),
            Terminator::Branch(condition, targets) => Terminator::Branch(value(condition), targets.map(block)),
            Terminator::Mask(condition, next) => Terminator::Mask(value(condition), block(next)),
        }
    }

    pub(crate) fn retarget(self, old: Block, new: Block) -> Terminator {
        self.map(|condition| condition, |target| if target == old { new } else { target })
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub predecessors: SmallVec<[Block; 2]>,
    pub phis: Vec<Value>,
    /// The pinned operations other than phis, in order.
    pub body: Vec<Value>,
    pub terminator: Terminator,
}
