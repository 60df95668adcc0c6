//! SSA construction from assignments to variables, without recursion.
//!
//! A read that reaches a join makes a phi there at once. When the graph is complete, those that no two assignments meet
//! in are dropped, and the others get their arguments by way of the dominators.

use std::hash::Hash;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Dominators;
use crate::{Block, Builder, Function, Type, Value};

pub struct SsaBuilder<Variable> {
    /// Each variable's value at the end of a block, or so far in the block that is being filled.
    values: FxHashMap<(Block, Variable), Value>,
    /// The blocks that assign to each.
    homes: FxHashMap<Variable, SmallVec<[Block; 2]>>,
    /// Blocks whose only predecessor was complete when they were begun.
    parents: SecondaryMap<Block, Option<Block>>,
    phis: Vec<(Block, Variable, Value)>,
}

impl<Variable> Default for SsaBuilder<Variable> {
    fn default() -> Self {
        SsaBuilder {
            values: FxHashMap::default(),
            homes: FxHashMap::default(),
            parents: SecondaryMap::new(),
            phis: Vec::new(),
        }
    }
}

impl<Variable: Copy + Ord + Hash> SsaBuilder<Variable> {
    /// Promises that `block` is reached only from `parent`, which has all its assignments. Reads then see through.
    pub fn continue_from(&mut self, parent: Block, block: Block) {
        self.parents[block] = Some(parent);
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.values.insert((block, variable), value);
        self.homes.entry(variable).or_default().push(block);
    }

    pub fn read(&mut self, builder: &mut Builder, block: Block, variable: Variable, ty: Type) -> Value {
        let mut home = block;
        let value = loop {
            if let Some(&value) = self.values.get(&(home, variable)) {
                break value;
            }
            match self.parents[home] {
                Some(parent) => home = parent,
                None if home == Function::ENTRY => break builder.undef(ty),
                None => {
                    let origin = builder.origin;
                    let phi = builder.add_phi(home, ty, origin);
                    self.phis.push((home, variable, phi));
                    self.values.insert((home, variable), phi);
                    break phi;
                }
            }
        };
        if home != block {
            self.values.insert((block, variable), value);
        }
        value
    }

    /// Gives the phis their arguments, once every block has its edges. Returns each phi with its block and variable.
    pub fn finish(mut self, builder: &mut Builder) -> Vec<(Block, Variable, Value)> {
        let dominators = Dominators::of(builder);
        let (frontiers, mut finished) = (frontiers(&dominators), Vec::new());
        let (mut assigned, mut meetings) = (SecondaryMap::<Block, bool>::new(), SecondaryMap::<Block, bool>::new());
        self.phis.sort_by_key(|&(_, variable, _)| variable);
        for group in self.phis.chunk_by(|left, right| left.1 == right.1) {
            let (variable, ty) = (group[0].1, builder[group[0].2].ty);
            let mut marked = self.homes.remove(&variable).unwrap_or_default().into_vec();
            marked.iter().for_each(|&block| assigned[block] = true);
            let mut next = 0;
            while let Some(&block) = marked.get(next) {
                marked.extend(frontiers[block].iter().filter(|&&join| !std::mem::replace(&mut meetings[join], true)));
                next += 1;
            }
            let mut phis: FxHashMap<Block, Value> = group.iter().map(|&(block, _, phi)| (block, phi)).collect();
            let mut work: Vec<(Block, Value)> = group.iter().map(|&(block, _, phi)| (block, phi)).collect();
            while let Some((block, phi)) = work.pop() {
                builder.origin = builder[phi].origin;
                let mut at_end = |builder: &mut Builder, mut block: Block| loop {
                    if assigned[block] {
                        break self.values[&(block, variable)];
                    } else if meetings[block] {
                        let origin = builder.origin;
                        break *phis.entry(block).or_insert_with(|| {
                            work.push((block, builder.add_phi(block, ty, origin)));
                            work[work.len() - 1].1
                        });
                    } else if block == Function::ENTRY {
                        break builder.undef(ty);
                    }
                    block = dominators.parent(block);
                };
                if meetings[block] {
                    let predecessors = builder[block].predecessors.clone();
                    builder[phi].args = predecessors.iter().map(|&from| at_end(builder, from)).collect();
                    finished.push((block, variable, phi));
                } else {
                    let only = at_end(builder, dominators.parent(block));
                    builder.replace(phi, only);
                }
            }
            marked.into_iter().for_each(|block| (assigned[block], meetings[block]) = (false, false));
        }
        finished
    }
}

/// For each block, the joins where it stops dominating.
fn frontiers(dominators: &Dominators) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    let mut frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::with_capacity(dominators.order.len());
    for &join in dominators.order.iter().filter(|&&block| dominators.predecessors[block].len() > 1) {
        for mut block in dominators.predecessors[join].iter().copied() {
            while block != dominators.parent(join) && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = dominators.parent(block);
            }
        }
    }
    frontiers
}
