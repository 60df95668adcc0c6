//! From machine code to IR in wave form: what one lane sees while it follows its wavefront.
//!
//! Calls are inlined. That needs no knowledge of the calling convention, since the registers simply carry on.

pub(crate) mod abi;
mod addresses;
mod alu;
mod arithmetic;
mod buffers;
mod calls;
mod control;
mod exchange;
mod exec;
mod floats;
mod guesses;
mod images;
mod lanes;
mod matrix;
mod memory;
mod operands;
mod packed;
mod rules;
mod state;
mod survey;
mod system;

use gpudec_ir::Builder;
use gpudec_ir::rules::RuleSet;

pub use self::rules::RULES;
use self::state::Lifter;
use self::survey::Surveys;
use crate::isa::{Instruction, Meaning};
use crate::{Function, Program};

/// Each round can find the jump tables in code that the round before did not reach.
const MOST_ROUNDS: usize = 8;

/// A kernel as IR.
pub struct Lifted {
    pub function: gpudec_ir::Function,
    /// The addresses of the functions that were inlined into it.
    pub callees: Vec<u64>,
    /// What was taken for granted, for want of metadata.
    pub assumptions: Vec<String>,
}

/// `None` if the function is no kernel and cannot be taken for one. `rules` are those for wave form.
pub fn lift(program: &Program, function: &Function, rules: &RuleSet) -> Option<Lifted> {
    let (kernel, assumptions) = abi::describe(program, function)?;
    let mut surveys = Surveys::default();
    for round in 1.. {
        let (signature, memory) = abi::signature(program, function, &kernel);
        let mut lifted = gpudec_ir::Function::new(signature);
        Lifter::new(Builder::new(&mut lifted, rules), program, function.isa, &kernel, memory, &mut surveys)
            .run(function.address);
        if round == MOST_ROUNDS || !surveys.start_again() {
            return Some(Lifted { function: lifted, callees: surveys.entries().collect(), assumptions });
        }
    }
    None
}

impl Lifter<'_> {
    /// Lifts anything that does not change the flow of control. `None` if it has no translation.
    fn operation(&mut self, instruction: &Instruction) -> Option<()> {
        if self.indexing != 0 && !instruction.row.class.is_scalar() {
            return self.indexed_operation(instruction);
        }
        match instruction.row.meaning {
            Meaning::Nothing => Some(()),
            Meaning::Alu(alu) => self.alu(instruction, alu, false),
            Meaning::Reversed(alu) => self.alu(instruction, alu, true),
            Meaning::Mixed(alu, half) => self.mixed(instruction, alu, half),
            Meaning::Compare(condition) => self.compare(instruction, condition),
            Meaning::Swap => self.swap(instruction),
            Meaning::SaveExec(logic) => self.combine_exec(instruction, logic, true),
            Meaning::WriteExec(logic) => self.combine_exec(instruction, logic, false),
            Meaning::GetPc => {
                let next = self.relative_address(self.b.origin.wrapping_add(instruction.size.into()));
                self.write(instruction.operands.first()?, next)
            }
            Meaning::ReadFirstLane | Meaning::ReadLane | Meaning::WriteLane => self.move_lane(instruction),
            Meaning::MoveFromIndexed => self.move_indexed(instruction, true),
            Meaning::MoveToIndexed => self.move_indexed(instruction, false),
            Meaning::Indexing(is_on) => self.set_indexing(instruction, is_on),
            Meaning::Exchange(route) => self.exchange(instruction, route),
            Meaning::MatrixProduct => self.matrix_product(instruction),
            Meaning::Image(imaging) => self.image(instruction, imaging),
            Meaning::Load | Meaning::LoadInto(_) | Meaning::LoadPair(_) => self.transfer(instruction),
            Meaning::Store | Meaning::StoreHigh | Meaning::StorePair(_) => self.transfer(instruction),
            Meaning::Atomic(op) => self.atomic(instruction, op),
            Meaning::CompareStore => self.atomic(instruction, gpudec_ir::AtomicOp::CompareExchange),
            _ => self.system(instruction),
        }
    }
}
