//! From DXIL to the IR. LLVM's phis become assignments at the ends of blocks, so that a switch can become branches.

mod arithmetic;
mod calls;
mod memory;
mod resources;

use gpudec_core::Result;
use gpudec_ir::Builtin;
use gpudec_ir::analysis::{Dominators, Loops};
use gpudec_ir::rules::RuleSet;
use gpudec_ir::shader::{Shader, VariableId};
use gpudec_ir::{Args, Block, Op, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Code;
use super::bitcode::{Body, Instruction, Module, Operation, TypeId, TypeKind, ValueId, ValueKind, ValueScope};
use super::declarations::Declared;
use super::print::Printer;
use super::shapes::Shapes;
use crate::Lifted;
use crate::lift::emitter::{self, Emitter, MALFORMED, Outcome, Register, VariableAddress};

/// The kind of register that carries a phi's value. Any other is numbered by its width.
const PHIS: u8 = 0;
const DEEPEST_CONSTANT: u32 = 16;
const SEVERAL_TARGETS: &str = "a pointer may lead into several variables";
const FOREIGN_TYPE: &str = "the source has no such type";

/// What one of LLVM's values is in the IR.
#[derive(Clone)]
enum Held {
    Nothing,
    Number(Value),
    Parts(Args),
    Pointer(VariableAddress),
    Handle(Value),
    /// The index of a descriptor whose kind is not yet known.
    Heap(Value),
}

/// What all functions share.
struct Program<'a> {
    module: &'a Module,
    declared: Declared,
    shapes: Shapes<'a>,
    /// The variables that have been met, by the value or the description that they come from.
    globals: FxHashMap<ValueId, VariableId>,
    descriptors: FxHashMap<[u64; 2], VariableId>,
    payload: Option<VariableId>,
    break_condition: Option<VariableId>,
    /// The kind of metadata that marks a call as precise.
    precise: Option<u64>,
    /// The values of all copies of functions so far.
    values: usize,
}

/// Lifts one copy of one function.
struct Lifter<'a, 'b, 'c> {
    e: &'a mut Emitter<'b>,
    program: &'a mut Program<'c>,
    body: &'c Body,
    scope: ValueScope<'c>,
    /// With the block that defines each. Blocks are numbered as in the binary here.
    held: FxHashMap<ValueId, (Held, Block)>,
    dominators: Dominators,
    loops: Loops,
    /// The load of `dx.break.cond`, and what is computed from it.
    break_conditions: FxHashSet<ValueId>,
    /// The results of arithmetic that may be reordered.
    fast: FxHashSet<ValueId>,
    block: Block,
    /// The members that are taken from each result, as a mask.
    taken: FxHashMap<ValueId, u32>,
    /// The variable that each phi of pointers leads into.
    roots: FxHashMap<ValueId, Value>,
    first_phi: usize,
}

impl Code<'_> {
    pub fn lift(&self, rules: &RuleSet) -> Result<Lifted> {
        let ((mut interface, declared), module) = (self.declare()?, &self.module);
        let precise = module.metadata.kinds.iter().find(|kind| kind.1 == b"dx.precise").map(|kind| kind.0);
        let (entries, (globals, descriptors, payload)) = (declared.functions.clone(), Default::default());
        let mut program = Program {
            module,
            declared,
            shapes: Shapes::new(module),
            globals,
            descriptors,
            payload,
            break_condition: None,
            precise,
            values: 0,
        };
        let lift = |(position, (name, function)): (usize, &(String, Option<ValueId>))| {
            emitter::function(name, &mut interface, rules, |e| {
                let outcome = match function.and_then(|function| module.body_of(function)) {
                    Some(body) => return Lifter::run(e, &mut program, body, None),
                    None if position == 0 && entries.len() > 1 => program.declared.ports.pass_through(e),
                    None if position > 0 => Ok(()),
                    None => Err("the entry point has no code"),
                };
                if let Err(cause) = outcome {
                    e.gap("entry", cause, Type::VOID);
                }
            })
        };
        let mut functions: Vec<_> = entries.iter().enumerate().map(lift).collect();
        if program.declared.may_pack_otherwise
            && let Some(entry) = functions.first_mut()
        {
            let cause = "this was converted from DXBC, and DXC may give its system values other registers than FXC did";
            entry.add_gap(0, "signature", cause);
        }
        Ok(Lifted { shader: Shader { interface, functions }, notes: Vec::new() })
    }
}

impl<'a, 'b, 'c> Lifter<'a, 'b, 'c> {
    /// Returns to `exit`, or from the function.
    fn run(e: &'a mut Emitter<'b>, program: &'a mut Program<'c>, body: &'c Body, exit: Option<Block>) {
        let (scope, mut taken) = (program.module.scope(Some(body)), FxHashMap::default());
        for instruction in &body.instructions {
            if let Operation::Extract(indices) = &instruction.operation {
                *taken.entry(instruction.operands[0].0).or_default() |=
                    1 << indices.first().map_or(0, |index| index % 32);
            }
        }
        let first_phi = program.values;
        program.values += body.values.len();
        let number = |block: usize| Block::from_u32(block as u32);
        let successors: Vec<Vec<Block>> = body
            .blocks
            .iter()
            .map(|range| body.instructions[range.end - 1].blocks.iter().map(|&to| number(to)).collect())
            .collect();
        let (dominators, block) = (Dominators::new(|block| &successors[block.as_u32() as usize]), number(0));
        let mut this = Lifter {
            first_phi,
            loops: Loops::new(&dominators),
            break_conditions: FxHashSet::default(),
            fast: FxHashSet::default(),
            dominators,
            block,
            e,
            program,
            body,
            scope,
            held: FxHashMap::default(),
            taken,
            roots: FxHashMap::default(),
        };
        let blocks: Vec<Block> = body.blocks.iter().map(|_| this.e.add_block()).collect();
        this.e.jump(blocks[0]);
        let (is_called_in_loop, loops_with_waves) = (this.e.is_in_loop, this.loops_with_waves());
        for block in this.dominators.order.clone().into_iter().map(|block| block.as_u32() as usize) {
            this.block = number(block);
            this.e.enter_loop(blocks[block]);
            if loops_with_waves.contains(&this.block)
                && matches!(*successors[block], [inner] if inner != this.block && this.loops.is_header(inner))
            {
                this.e.make(Builtin::LoopStart, Type::BOOL, &[]);
            }
            for index in body.blocks[block].clone() {
                this.e.is_in_loop = is_called_in_loop || this.loops.enclosing(this.block).next().is_some();
                let instruction = &body.instructions[index];
                this.e.step(body.address + index as u64);
                let outcome = match instruction.ends_block() {
                    true => this.leave(block, instruction, &blocks, exit).map(|()| Held::Nothing),
                    false => this.instruction(instruction).and_then(|held| this.checked(held, instruction.ty)),
                };
                let held = outcome.unwrap_or_else(|cause| this.gap(instruction, cause));
                if let Held::Number(value) = held {
                    this.e.pass_on(value);
                }
                this.held.extend(instruction.result.map(|id| (id, (held, number(block)))));
            }
        }
    }

    /// The headers of the loops that have a wave operation.
    fn loops_with_waves(&self) -> FxHashSet<Block> {
        let calls_wave = |instruction: &Instruction| {
            let callee = instruction.operands.first().and_then(|callee| self.scope.get(callee.0));
            callee.is_some_and(|callee| callee.name.starts_with(b"dx.op.wave"))
        };
        let mut headers = FxHashSet::default();
        for &block in &self.dominators.order {
            if self.body.instructions[self.body.blocks[block.as_u32() as usize].clone()].iter().any(calls_wave) {
                _ = self.loops.enclosing(block).all(|header| headers.insert(header));
            }
        }
        headers
    }

    /// A result has the type that the instruction says.
    fn checked(&self, held: Held, ty: TypeId) -> Outcome<Held> {
        match (&held, self.scope.module.types.scalar(ty)) {
            (Held::Number(value), Some(ty)) if self.e[*value].ty == ty => Ok(held),
            (Held::Number(_), _) | (_, Some(_)) => Err(MALFORMED),
            _ => Ok(held),
        }
    }

    fn gap(&mut self, instruction: &Instruction, cause: &str) -> Held {
        let callee = match instruction.operation {
            Operation::Call { .. } => instruction.operands.first().and_then(|callee| self.scope.get(callee.0)),
            _ => None,
        };
        let name = match callee {
            Some(callee) => {
                String::from_utf8_lossy(&callee.name).trim_start_matches("dx.op.").split('.').take(1).collect()
            }
            None => Printer::new(self.scope.module, None).head(instruction).split(' ').take(1).collect::<String>(),
        };
        let ty = self.scope.module.types.scalar(instruction.ty);
        let value = self.e.gap(&name, cause, ty.unwrap_or(Type::VOID));
        ty.map_or(Held::Nothing, |_| Held::Number(value))
    }

    fn scalar(&self, ty: TypeId) -> Outcome<Type> {
        self.scope.module.types.scalar(ty).ok_or(FOREIGN_TYPE)
    }

    fn operand(&mut self, id: ValueId, depth: u32) -> Outcome<Held> {
        if depth >= DEEPEST_CONSTANT {
            return Err(MALFORMED);
        }
        let value = self.scope.get(id).ok_or(MALFORMED)?;
        Ok(match &value.kind {
            ValueKind::Local => self
                .held
                .get(&id)
                .filter(|(_, home)| self.dominators.dominates(*home, self.block))
                .ok_or(MALFORMED)?
                .0
                .clone(),
            ValueKind::Undefined => Held::Number(self.scalar(value.ty).map(|ty| self.e.undef(ty))?),
            ValueKind::Variable { .. } => Held::Pointer(self.global(id)?),
            ValueKind::Expression(inner) => self.pointer_expression(inner, depth + 1)?,
            _ => {
                let (ty, bits) = (self.scalar(value.ty)?, self.scope.bits(id).ok_or(FOREIGN_TYPE)?);
                Held::Number(self.e.constant(ty, bits))
            }
        })
    }

    fn number(&mut self, (id, ty): (ValueId, TypeId)) -> Outcome<Value> {
        let held = self.operand(id, 0)?;
        if let Held::Number(value) = self.checked(held, ty)? { Ok(value) } else { Err(FOREIGN_TYPE) }
    }

    fn numbers(&mut self, operands: &[(ValueId, TypeId)]) -> Outcome<Args> {
        operands.iter().map(|&operand| self.number(operand)).collect()
    }

    fn is_pointer(&self, ty: TypeId) -> bool {
        matches!(self.scope.module.types[ty].kind, TypeKind::Pointer(..))
    }

    /// Each function's phis have registers of their own.
    fn carrier(&self, phi: ValueId) -> Register {
        (PHIS, (self.first_phi + phi - self.scope.module.values.len()) as u32)
    }

    /// Gives the phis of a block their values for the way from another.
    fn pass(&mut self, from: usize, to: usize) -> Outcome {
        let body = self.body;
        for phi in body.instructions[body.blocks[to].clone()].iter().take_while(|own| own.operation == Operation::Phi) {
            let (id, position) =
                (phi.result.ok_or(MALFORMED)?, phi.blocks.iter().position(|&block| block == from).ok_or(MALFORMED)?);
            let value = match self.is_pointer(phi.ty) {
                true => {
                    let address = self.pointer(phi.operands[position].0, 0)?;
                    let is_same = *self.roots.entry(id).or_insert(address.reference) == address.reference;
                    is_same.then_some(address.offset).ok_or(SEVERAL_TARGETS)?
                }
                false => self.number(phi.operands[position])?,
            };
            let carrier = self.carrier(id);
            self.e.set(carrier, value);
        }
        Ok(())
    }

    fn phi(&mut self, instruction: &Instruction) -> Outcome<Held> {
        let id = instruction.result.ok_or(MALFORMED)?;
        let ty = if self.is_pointer(instruction.ty) { Type::I32 } else { self.scalar(instruction.ty)? };
        let carrier = self.carrier(id);
        let value = self.e.get(carrier, ty);
        Ok(self
            .roots
            .get(&id)
            .map_or(Held::Number(value), |&reference| Held::Pointer(VariableAddress { reference, offset: value })))
    }

    fn leave(&mut self, block: usize, instruction: &Instruction, blocks: &[Block], exit: Option<Block>) -> Outcome {
        let mut successors = instruction.blocks.clone();
        successors.sort_unstable();
        successors.dedup();
        successors.into_iter().try_for_each(|to| self.pass(block, to))?;
        let (operands, targets) = (
            self.numbers(&instruction.operands)?,
            instruction.blocks.iter().map(|&target| blocks[target]).collect::<Vec<_>>(),
        );
        // DXC makes a `break` depend on a constant in memory, so that the code before it stays a part of the loop.
        if let (&[(id, _)], &[then, otherwise]) = (instruction.operands.as_slice(), targets.as_slice())
            && self.break_conditions.contains(&id)
            && let Some(truth) = self.e.as_constant(operands[0])
            && let Some(header) = self.loops.enclosing(self.block).next()
        {
            self.e.leave_loop(blocks[header.as_u32() as usize]);
            self.e.jump(if truth == 1 { then } else { otherwise });
            return Ok(());
        }
        match (&instruction.operation, operands.as_slice(), targets.as_slice()) {
            (Operation::Switch, [selector, cases @ ..], [default, targets @ ..]) => {
                for (&case, &target) in cases.iter().zip(targets).filter(|(_, target)| *target != default) {
                    let is_it = self.e.apply(Op::Eq, &[*selector, case]);
                    self.e.jump_if(is_it, target);
                }
                self.e.jump(*default);
            }
            (_, &[condition], &[then, otherwise]) if then != otherwise => {
                self.e.end_with(Terminator::Branch(condition, [then, otherwise]))
            }
            (_, _, &[only, ..]) => self.e.jump(only),
            _ => self.e.end_with(exit.map_or(Terminator::Return, Terminator::Jump)),
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Outcome<Held> {
        let is_on_pointers = self.is_pointer(instruction.ty);
        if instruction.operands.iter().any(|operand| self.break_conditions.contains(&operand.0)) {
            self.break_conditions.extend(instruction.result);
        }
        match &instruction.operation {
            Operation::Phi => self.phi(instruction),
            Operation::Call { .. } => self.call(instruction),
            Operation::Extract(indices) => match (self.operand(instruction.operands[0].0, 0)?, indices.as_slice()) {
                (Held::Parts(parts), &[index]) => Ok(Held::Number(*parts.get(index as usize).ok_or(MALFORMED)?)),
                _ => Err(FOREIGN_TYPE),
            },
            Operation::Offset { .. } | Operation::Cast(_) | Operation::Select if is_on_pointers => {
                self.pointer_expression(instruction, 0)
            }
            Operation::Binary(_) | Operation::Compare(_) | Operation::Cast(_) | Operation::Select => {
                self.arithmetic(instruction).map(Held::Number)
            }
            _ => self.access(instruction),
        }
    }
}
