//! Writes code that has variables and jumps, block after block.

use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use crate::{Block, Builder, Function, Op, SsaBuilder, Terminator, Type, Value};

pub struct Cursor<'a, Variable> {
    b: Builder<'a>,
    variables: SsaBuilder<Variable>,
    /// `None` where control does not come.
    block: Option<Block>,
}

impl<'a, Variable: Copy + Ord + Hash> Cursor<'a, Variable> {
    pub fn new(b: Builder<'a>) -> Cursor<'a, Variable> {
        Cursor { b, variables: SsaBuilder::default(), block: Some(Function::ENTRY) }
    }

    pub fn finish(mut self) {
        self.variables.finish(&mut self.b);
    }

    pub fn is_reached(&self) -> bool {
        self.block.is_some()
    }

    pub fn end_with(&mut self, terminator: Terminator) {
        if let Some(block) = self.block.take() {
            terminator.condition().inspect(|&test| self.b.pass_on(test));
            self.b.terminate(block, terminator);
        }
    }

    pub fn jump(&mut self, target: Block) {
        self.end_with(Terminator::Jump(target));
    }

    /// Goes to `target` if a condition holds, and otherwise on.
    pub fn jump_if(&mut self, condition: Value, target: Block) {
        let next = self.add_block();
        self.end_with(Terminator::Branch(condition, [target, next]));
        self.enter(next);
    }

    /// Goes on in a block that has all its predecessors.
    pub fn enter(&mut self, block: Block) {
        if let [parent] = *self.b[block].predecessors {
            self.variables.continue_from(parent, block);
        }
        self.enter_loop(block);
    }

    /// Goes on in a block that may get more predecessors.
    pub fn enter_loop(&mut self, block: Block) {
        self.block = (!self.b[block].predecessors.is_empty()).then_some(block);
    }

    /// Goes on outside a loop, such that what came before is still a part of it.
    pub fn leave_loop(&mut self, header: Block) {
        let (leaves, next) = (self.emit(Op::Break, Type::BOOL, &[]), self.add_block());
        self.end_with(Terminator::Branch(leaves, [next, header]));
        self.enter(next);
    }

    pub fn get(&mut self, variable: Variable, ty: Type) -> Value {
        match self.block {
            Some(block) => self.variables.read(&mut self.b, block, variable, ty),
            None => self.undef(ty),
        }
    }

    /// A variable always holds one type.
    pub fn set(&mut self, variable: Variable, value: Value) {
        if let Some(block) = self.block {
            self.b.pass_on(value);
            self.variables.write(block, variable, value);
        }
    }

    /// Any operation, pinned or pure.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match self.block {
            _ if !op.is_pinned() => self.build(op, ty, args),
            Some(block) => self.append(block, op, ty, args),
            None => self.undef(ty),
        }
    }
}

impl<'a, Variable> Deref for Cursor<'a, Variable> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.b
    }
}

impl<Variable> DerefMut for Cursor<'_, Variable> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.b
    }
}
