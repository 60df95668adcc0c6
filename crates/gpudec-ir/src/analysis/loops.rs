//! Natural loops, each named by its header.

use cranelift_entity::SecondaryMap;

use super::{Dominators, sized};
use crate::Block;

pub struct Loops {
    innermost: SecondaryMap<Block, Option<Block>>,
    /// For a header, the header of the loop around its own.
    outer: SecondaryMap<Block, Option<Block>>,
    /// Where a block comes in an order that keeps each loop together, and for a header the length of its loop.
    span: SecondaryMap<Block, (u32, u32)>,
    /// The blocks in that order, which is also a reverse postorder.
    pub order: Vec<Block>,
}

impl Loops {
    pub fn new(dominators: &Dominators) -> Loops {
        let count = dominators.order.len();
        let (innermost, outer, span) = (sized(count), sized(count), sized(count));
        let mut loops = Loops { innermost, outer, span, order: dominators.order.clone() };
        // A shortcut to the outermost loop that is known so far around each header.
        let mut tops = SecondaryMap::<Block, Option<Block>>::new();
        // Inner loops come first, and then stand for all their blocks.
        for &header in dominators.order.iter().rev() {
            let latches = dominators.predecessors[header].iter().filter(|&&from| dominators.dominates(header, from));
            let mut work: Vec<Block> = latches.copied().collect();
            loops.span[header].1 = 1;
            loops.innermost[header] = (!work.is_empty()).then_some(header);
            while let Some(block) = work.pop() {
                let mut top = loops.innermost[block].unwrap_or(block);
                while let Some(outer) = tops[top] {
                    tops[top] = tops[outer].or(Some(outer));
                    top = outer;
                }
                if top != header {
                    let link = if loops.is_header(top) { &mut loops.outer[top] } else { &mut loops.innermost[top] };
                    (*link, tops[top]) = (Some(header), Some(header));
                    loops.span[header].1 += loops.span[top].1;
                    work.extend(&dominators.predecessors[top]);
                }
            }
        }
        let (mut used, mut used_outside) = (SecondaryMap::<Block, u32>::new(), 0);
        for &block in &dominators.order {
            let around = if loops.is_header(block) { loops.outer[block] } else { loops.innermost[block] };
            let (start, used) = match around {
                Some(header) => (loops.span[header].0 + 1, &mut used[header]),
                None => (0, &mut used_outside),
            };
            loops.span[block].0 = start + *used;
            *used += loops.span[block].1;
            loops.order[loops.span[block].0 as usize] = block;
        }
        loops
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost[block] == Some(block)
    }

    /// The headers of the loops around a block, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block], |&header| self.outer[header])
    }

    /// The index in [`Loops::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.span[block].0
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        let (start, size) = self.span[header];
        (start..start + size).contains(&self.span[block].0)
    }

    pub fn body(&self, header: Block) -> &[Block] {
        let (start, size) = self.span[header];
        &self.order[start as usize..][..size as usize]
    }

    /// The loops that are left on the way from one block to another, from the inside out.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        self.enclosing(from).take_while(move |&header| !self.contains(header, to))
    }
}
