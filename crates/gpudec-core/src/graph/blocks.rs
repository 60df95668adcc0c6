//! The blocks of a listing, and the edges between them.

use std::ops::Range;

use serde::Serialize;

use crate::{Flow, Listing};

/// Instructions that run one after the other. A call does not end a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// Of its first instruction.
    pub address: u64,
    /// The indices of its instructions in their function.
    pub instructions: Range<usize>,
    /// Where control may go next, within the function.
    pub successors: Vec<Edge>,
}

/// A way from one [`Block`] to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// The index of the block that it leads to.
    pub to: usize,
    /// False if control simply runs on.
    pub taken: bool,
}

impl Listing<'_> {
    /// In the order of their addresses, so the first is the entry. Padding is in no block.
    pub fn blocks(&self) -> Vec<Block> {
        let is_jump = |index: &usize| matches!(self.entries()[*index].flow, Flow::Jump | Flow::Branch | Flow::Switch);
        let targets = |index: usize| {
            self.target_index(index).into_iter().chain(self.cases_of(index).filter_map(|case| self.index_at(case)))
        };
        let mut is_target = vec![false; self.entries().len()];
        (0..self.entries().len()).filter(is_jump).flat_map(targets).for_each(|target| is_target[target] = true);

        let (mut blocks, mut is_open): (Vec<Block>, bool) = (Vec::new(), false);
        for (index, entry) in self.entries().iter().enumerate() {
            match blocks.last_mut() {
                _ if entry.flow == Flow::Padding => {}
                Some(block) if is_open && !is_target[index] => block.instructions.end += 1,
                _ => blocks.push(Block {
                    address: entry.address,
                    instructions: index..index + 1,
                    successors: Vec::new(),
                }),
            }
            is_open = matches!(entry.flow, Flow::Next | Flow::Call);
        }
        let starts: Vec<usize> = blocks.iter().map(|block| block.instructions.start).collect();
        for block in &mut blocks {
            let last = block.instructions.end - 1;
            let next = matches!(self.entries()[last].flow, Flow::Next | Flow::Call | Flow::Branch).then_some(last + 1);
            let mut taken: Vec<usize> = if is_jump(&last) { targets(last).collect() } else { Vec::new() };
            taken.sort_unstable();
            taken.dedup();
            let edge =
                |(index, taken): (Option<usize>, bool)| Some(Edge { to: starts.binary_search(&index?).ok()?, taken });
            block.successors =
                taken.into_iter().map(|target| (Some(target), true)).chain([(next, false)]).filter_map(edge).collect();
        }
        blocks
    }
}
