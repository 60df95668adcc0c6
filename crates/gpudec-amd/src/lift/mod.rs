//! From machine code to IR in wave form: what one lane sees while it follows its wavefront.
//!
//! Calls are inlined. That needs no knowledge of the calling convention, since the registers simply carry on.

pub(crate) mod abi;
mod alu;
mod arithmetic;
mod control;
mod floats;
mod lanes;
mod memory;
mod operands;
mod rules;
mod state;

use gpudec_ir::analysis::Linear;
use gpudec_ir::passes::simplify;
use gpudec_ir::rules::RuleSet;
use gpudec_ir::{Builder, Op, Type, Value};

use self::control::{Lifter, Targets};
pub use self::rules::RULES;
use crate::isa::{Instruction, Meaning};
use crate::{Function, Program};

/// Each round can find the targets of calls that the round before could not yet see.
const MOST_ROUNDS: usize = 8;

/// A kernel as IR.
pub struct Lifted {
    pub function: gpudec_ir::Function,
    /// The addresses of the functions that were inlined into it.
    pub callees: Vec<u64>,
}

/// `None` if the function is no kernel. `rules` are those for wave form.
pub fn lift(program: &Program, function: &Function, rules: &RuleSet) -> Option<Lifted> {
    let kernel = function.kernel.as_ref()?;
    let mut targets = Targets::default();
    for round in 1.. {
        let (signature, memory) = abi::signature(program, &function.name, kernel);
        let mut lifted = gpudec_ir::Function::new(signature);
        let outcome = Lifter::new(Builder::new(&mut lifted, rules), program, function.isa, kernel, memory, &targets)
            .run(function.address);
        let known = targets.len();
        if !outcome.unresolved.is_empty() && round < MOST_ROUNDS {
            let mut simple = lifted.clone();
            simplify(&mut simple, rules);
            for (_, gap) in simple.pinned() {
                let Op::Gap { note, .. } = simple[gap].op else { continue };
                let target = simple[gap].args.first().and_then(|&value| address_in(&simple, program, memory, value));
                targets.extend(outcome.unresolved.get(&note).cloned().zip(target));
            }
        }
        if targets.len() == known {
            return Some(Lifted { function: lifted, callees: outcome.callees });
        }
    }
    None
}

/// The address in the program that a value certainly holds.
fn address_in(function: &gpudec_ir::Function, program: &Program, memory: abi::Memory, value: Value) -> Option<u64> {
    let sum = Linear::of(function, value, Type::I64);
    let (base, _) = sum.values().next().filter(|&(_, scale)| scale == 1 && sum.terms.len() == 1)?;
    let is_data = function[function.as_unary(Op::PtrToInt, base)?].op == Op::Address(memory.data);
    is_data.then(|| program.data.address.wrapping_add(sum.constant))
}

impl Lifter<'_> {
    /// Lifts anything that does not change the flow of control. `None` if it has no translation.
    fn operation(&mut self, instruction: &Instruction) -> Option<()> {
        if instruction.reads_other_lanes() {
            return None;
        }
        match instruction.row.meaning {
            Meaning::Nothing => Some(()),
            Meaning::Alu(alu) => self.alu(instruction, alu, false),
            Meaning::Reversed(alu) => self.alu(instruction, alu, true),
            Meaning::Compare(condition) => self.compare(instruction, condition),
            Meaning::SaveExec(logic) => self.save_exec(instruction, logic),
            Meaning::GetPc => {
                let next = self.program_address(self.b.origin.wrapping_add(instruction.size.into()));
                self.write(instruction.operands.first()?, next)
            }
            Meaning::SetHardwareRegister => self.set_hardware_register(instruction),
            Meaning::ReadFirstLane | Meaning::ReadLane | Meaning::WriteLane => self.move_lane(instruction),
            Meaning::MoveFromIndexed | Meaning::MoveToIndexed => self.move_indexed(instruction),
            _ => self.memory(instruction),
        }
    }
}
