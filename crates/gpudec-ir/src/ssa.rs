//! SSA construction from assignments to variables, without recursion.
//!
//! A read that reaches a join makes a phi there at once. The redundant ones go in the next simplification.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Block, Builder, Function, Type, Value};

pub struct SsaBuilder<Variable> {
    /// Each variable's value at the end of a block, or so far in the block that is being filled.
    values: FxHashMap<(Block, Variable), Value>,
    /// Blocks whose only predecessor was complete when they were begun.
    parents: FxHashMap<Block, Block>,
    phis: Vec<(Block, Variable, Value)>,
}

impl<Variable> Default for SsaBuilder<Variable> {
    fn default() -> Self {
        SsaBuilder { values: FxHashMap::default(), parents: FxHashMap::default(), phis: Vec::new() }
    }
}

impl<Variable: Copy + Eq + Hash> SsaBuilder<Variable> {
    /// Promises that `block` is reached only from `parent`, which has all its assignments. Reads then see through.
    pub fn continue_from(&mut self, parent: Block, block: Block) {
        self.parents.insert(block, parent);
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.values.insert((block, variable), value);
    }

    pub fn read(&mut self, builder: &mut Builder, block: Block, variable: Variable, ty: Type) -> Value {
        let mut home = block;
        let value = loop {
            if let Some(&value) = self.values.get(&(home, variable)) {
                break value;
            }
            match self.parents.get(&home) {
                Some(&parent) => home = parent,
                None if home == Function::ENTRY => break builder.undef(ty),
                None => {
                    let origin = builder.origin;
                    let phi = builder.add_phi(home, ty, origin);
                    self.phis.push((home, variable, phi));
                    self.write(home, variable, phi);
                    break phi;
                }
            }
        };
        self.write(block, variable, value);
        value
    }

    /// Gives the phis their arguments, once every block has its edges. Returns each phi with its block and variable.
    pub fn finish(mut self, builder: &mut Builder) -> Vec<(Block, Variable, Value)> {
        let mut next = 0;
        while let Some(&(block, variable, phi)) = self.phis.get(next) {
            let ty = builder[phi].ty;
            builder.origin = builder[phi].origin;
            let predecessors = builder[block].predecessors.clone();
            builder[phi].args = predecessors.iter().map(|&from| self.read(builder, from, variable, ty)).collect();
            next += 1;
        }
        self.phis
    }
}
