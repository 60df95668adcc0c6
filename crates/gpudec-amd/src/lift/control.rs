//! Walks the code block by block, into the functions that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gpudec_ir::{Block, Builder, Fences, Function, NoteId, Op, SsaBuilder, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::abi::Memory;
use super::address_in;
use super::state::Variable;
use crate::Program;
use crate::isa::{self, Decoded, Instruction, Isa, Meaning, Slot, Taken, code};
use crate::program::Kernel;

/// Inlining can multiply code without bound. Past this many instructions, calls are gaps.
const MOST_INLINED: usize = 500_000;
const MOST_CALL_DEPTH: usize = 32;

/// An instruction, in one inlined copy of its function.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Position {
    /// Where the calls that led here return to.
    returns: Rc<[u64]>,
    address: u64,
}

/// Where indirect jumps and calls were found to go.
pub(super) type Targets = FxHashMap<Position, u64>;

#[derive(Default)]
pub(super) struct Outcome {
    /// The gaps that stand for jumps with unknown targets.
    pub unresolved: FxHashMap<NoteId, Position>,
    pub callees: Vec<u64>,
}

pub(super) struct Lifter<'a> {
    pub b: Builder<'a>,
    pub program: &'a Program<'a>,
    pub isa: Isa,
    pub kernel: &'a Kernel,
    pub memory: Memory,
    pub scratch_descriptor: Option<[Value; 4]>,
    pub ssa: SsaBuilder<Variable>,
    pub block: Block,
    /// The vector writes of this block.
    pub unmerged: BTreeMap<u16, Value>,
    /// EXEC as a mask, once this block has needed it, and what the current instruction sets it to.
    pub exec: Option<Value>,
    pub next_exec: Option<Value>,
    /// The lanes of vector registers that are written one at a time.
    pub spill_lanes: BTreeSet<(u16, u8)>,
    targets: &'a Targets,
    /// The branch targets in the functions that have been surveyed.
    labels: BTreeSet<u64>,
    blocks: FxHashMap<Position, Block>,
    queue: BTreeSet<Position>,
    lifted: usize,
    outcome: Outcome,
}

impl<'a> Lifter<'a> {
    pub fn new(
        b: Builder<'a>,
        program: &'a Program,
        isa: Isa,
        kernel: &'a Kernel,
        memory: Memory,
        targets: &'a Targets,
    ) -> Lifter<'a> {
        let (ssa, unmerged, spill_lanes, blocks, queue, outcome) = Default::default();
        let (block, labels) = (Function::ENTRY, targets.values().copied().collect());
        let (scratch_descriptor, exec, next_exec, lifted) = (None, None, None, 0);
        Lifter {
            b,
            program,
            isa,
            kernel,
            memory,
            scratch_descriptor,
            ssa,
            block,
            unmerged,
            exec,
            next_exec,
            spill_lanes,
            targets,
            labels,
            blocks,
            queue,
            lifted,
            outcome,
        }
    }

    pub fn run(mut self, address: u64) -> Outcome {
        self.b.origin = address;
        self.set_up_registers();
        let all = self.b.boolean(true);
        self.switch_lanes(all);
        self.survey(address);
        self.lift_from(Position { returns: Rc::new([]), address });
        while let Some(position) = self.queue.pop_first() {
            self.block = self.blocks[&position];
            self.lift_block(position);
        }
        self.ssa.finish(&mut self.b);
        self.outcome.callees.remove(0);
        self.outcome
    }

    /// Looks over the function at an address before any of it is lifted.
    fn survey(&mut self, address: u64) {
        let start = self.program.function_at(address).map_or(address, |function| function.address);
        if self.outcome.callees.contains(&start) {
            return;
        }
        self.outcome.callees.push(start);
        let code = self.program.function_at(start).map_or(&[][..], |function| &function.code);
        for (address, decoded) in isa::decode_all(self.isa, code, start) {
            self.labels.extend(decoded.branch_target(address));
            if let Decoded::Valid(instruction) = decoded {
                self.spill_lanes.extend(
                    super::lanes::fixed_lane(&instruction).filter(|_| instruction.row.meaning == Meaning::WriteLane),
                );
            }
        }
    }

    fn block_at(&mut self, position: Position) -> Block {
        *self.blocks.entry(position.clone()).or_insert_with(|| {
            self.queue.insert(position);
            self.b.add_block()
        })
    }

    fn end_block(&mut self, terminator: Terminator) {
        self.merge_vector_writes();
        self.b.terminate(self.block, terminator);
        self.exec = None;
    }

    /// Ends the block and goes on in a new one, which `terminator` is made for.
    fn split(&mut self, terminator: impl FnOnce(Block) -> Terminator) {
        let next = self.b.add_block();
        self.end_block(terminator(next));
        self.ssa.continue_from(self.block, next);
        self.block = next;
    }

    fn switch_lanes(&mut self, condition: Value) {
        self.split(|next| Terminator::Mask(condition, next));
        let active = self.pinned(Op::Active, Type::BOOL, &[]);
        self.set(Variable::Active, active);
    }

    fn jump(&mut self, position: Position) {
        let target = self.block_at(position);
        self.end_block(Terminator::Jump(target));
    }

    fn lift_from(&mut self, position: Position) {
        if self.labels.contains(&position.address) { self.jump(position) } else { self.lift_block(position) }
    }

    /// Lifts up to the next label or jump.
    fn lift_block(&mut self, mut position: Position) {
        while let Some(size) = self.instruction(&position) {
            position.address = position.address.wrapping_add(size);
            if self.labels.contains(&position.address) {
                return self.jump(position);
            }
        }
    }

    fn dead_end(&mut self, name: &str, cause: &str, args: &[Value]) -> NoteId {
        let (_, note) = self.gap(name, cause, args, true);
        self.end_block(Terminator::Return);
        note
    }

    /// Returns the instruction's size if control can pass to the next one.
    fn instruction(&mut self, position: &Position) -> Option<u64> {
        let address = position.address;
        let function =
            self.program.function_at(address).filter(|function| self.outcome.callees.contains(&function.address));
        let Some(code) = function.and_then(|function| function.code_at(address)) else {
            self.dead_end("jump", "control leaves the function's code", &[]);
            return None;
        };
        (self.b.origin, self.lifted) = (address, self.lifted + 1);
        let Some(instruction) = isa::decode(self.isa, code) else {
            self.gap("word", "these bytes are no instruction", &[], true);
            return Some(4);
        };
        let next = Position { address: address.wrapping_add(instruction.size.into()), ..position.clone() };
        match instruction.row.meaning {
            Meaning::End => self.end_block(Terminator::Return),
            Meaning::Branch(taken) => {
                let target = Position { address: instruction.branch_target(address).unwrap_or(u64::MAX), ..next };
                return self.branch(taken, target).then_some(4);
            }
            Meaning::Barrier => {
                self.barrier();
                return Some(4);
            }
            Meaning::SetPc | Meaning::Call => {
                return self.indirect_jump(&instruction, position, next.address).then_some(4);
            }
            _ => {
                if self.operation(&instruction).is_none() {
                    self.untranslated(&instruction);
                }
                self.apply_exec(&instruction);
                return Some(instruction.size.into());
            }
        }
        None
    }

    /// The whole wavefront waits, whatever EXEC holds, so lanes that are switched off must reach the same barrier.
    fn barrier(&mut self) {
        let (active, all) = (self.get(Variable::Active), self.b.boolean(true));
        self.switch_lanes(all);
        self.pinned(Op::Barrier(Fences::Both), Type::VOID, &[]);
        self.switch_lanes(active);
        self.set(Variable::Active, active);
    }

    fn apply_exec(&mut self, instruction: &Instruction) {
        let Some(exec) = self.next_exec.take() else { return };
        let own = self.b.build(Op::LaneBit, Type::BOOL, &[exec]);
        self.switch_lanes(own);
        if super::alu::tests_whole_exec(instruction) {
            let any = self.pinned(Op::AnyActive, Type::BOOL, &[]);
            self.set(Variable::Scc, any);
        }
    }

    /// Returns whether control can also pass to the next instruction.
    fn branch(&mut self, taken: Taken, target: Position) -> bool {
        let (condition, truth) = match taken {
            Taken::WhenDebugged => return true,
            Taken::Unconditionally => {
                self.jump(target);
                return false;
            }
            Taken::Scc(truth) => (self.get(Variable::Scc), truth),
            Taken::AnyExec(truth) => (self.pinned(Op::AnyActive, Type::BOOL, &[]), truth),
            Taken::AnyVcc(truth) => {
                let vcc = self.register_pair(code::VCC);
                (self.any_bits(vcc), truth)
            }
        };
        let target = self.block_at(target);
        self.split(|next| Terminator::Branch(condition, if truth { [target, next] } else { [next, target] }));
        true
    }

    /// A call, a return or a far jump. The target is a guess at first, which the passes must confirm.
    /// Returns whether control passes to the next instruction instead.
    fn indirect_jump(&mut self, instruction: &Instruction, position: &Position, next: u64) -> bool {
        let is_call = instruction.row.meaning == Meaning::Call;
        let value = instruction
            .operand(Slot::Src0)
            .and_then(|source| self.read_bits(source))
            .unwrap_or_else(|| self.b.undef(Type::I64));
        let known = address_in(&self.b, self.program, self.memory, value).or(self.targets.get(position).copied());
        let returns = position.returns.to_vec();
        let target = match known.or(returns.last().copied().filter(|_| !is_call)) {
            Some(address) if !is_call && returns.last() == Some(&address) => {
                Ok((&returns[..returns.len() - 1], None, address))
            }
            Some(_) if returns.contains(&next) || returns.len() >= MOST_CALL_DEPTH => {
                Err("calls are recursive or nest too deeply")
            }
            Some(_) if self.lifted > MOST_INLINED => Err("the kernel is too large with its calls inlined"),
            Some(address) if self.program.function_at(address).is_some() => {
                Ok((&returns[..], is_call.then_some(next), address))
            }
            _ => Err("the target is not known"),
        };
        let (outer, inner, address) = match target {
            Ok(target) => target,
            Err(cause) => {
                let note = if is_call {
                    self.gap("call", cause, &[value], true).1
                } else {
                    self.dead_end("jump", cause, &[value])
                };
                self.outcome.unresolved.insert(note, position.clone());
                return is_call;
            }
        };
        let expected = self.program_address(address);
        self.expect_equal(value, expected, "jump", "the target cannot be confirmed");
        if let Some(link) = instruction.operand(Slot::Dst) {
            let return_address = self.program_address(next);
            self.write(link, return_address);
        }
        self.survey(address);
        self.jump(Position { returns: outer.iter().copied().chain(inner).collect(), address });
        false
    }
}
