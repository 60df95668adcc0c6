//! From machine code to IR in wave form: what one lane sees while it follows its wavefront.
//!
//! Calls are inlined, which needs no knowledge of the calling convention, unless the [`Library`] has the callee.

pub(crate) mod abi;
mod addresses;
mod alignment;
mod alu;
mod arithmetic;
mod buffers;
mod calls;
mod codes;
mod control;
mod corners;
mod denormals;
mod division;
mod exchange;
mod exec;
mod floats;
mod guesses;
mod image_words;
mod images;
mod lanes;
mod library;
mod matrix;
mod memory;
mod mode_register;
mod modes;
mod operands;
mod ordering;
mod packed;
mod passes;
mod products;
mod rules;
mod state;
mod survey;
mod system;
mod tracked;

use std::borrow::Cow;

use gpudec_ir::passes::{Front, Hook};
use gpudec_ir::rules::RuleSet;
use gpudec_ir::{Builder, Op, Traits, Vocabulary};

use self::division::{DIV_FIXUP, DIV_FMAS, DIV_SCALE, DIV_SCALED, FLUSHING_DIV_FIXUP};
pub use self::library::Library;
pub(crate) use self::mode_register::usual_modes;
use self::state::Lifter;
use self::survey::Surveys;
use crate::isa::{Instruction, Meaning};
use crate::program::Kernel;
use crate::{Function, Program};

pub const FRONT: Front = Front {
    traits: Traits::MACHINE_CODE,
    rules: rules::RULES,
    passes: &[(Hook::Spills, passes::lane_spills::PASS), (Hook::ControlFlow, passes::waterfalls::PASS)],
    routines: rules::ROUTINES,
    intrinsics: &[DIV_SCALE, DIV_SCALED, DIV_FMAS, DIV_FIXUP, FLUSHING_DIV_FIXUP, rules::CLASS, rules::COORDINATE],
};

/// As clang has it.
pub const VOCABULARY: Vocabulary = Vocabulary {
    ballot: "__builtin_amdgcn_ballot_w",
    read_first: "__builtin_amdgcn_readfirstlane",
    read_lane: "__builtin_amdgcn_readlane",
    lane_index: ["__builtin_amdgcn_mbcnt_hi", "~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)"],
    wave_barrier: "__builtin_amdgcn_wave_barrier",
    wave_fence: ["__builtin_amdgcn_fence", "\"wavefront\""],
    lane_register: "v",
    group_items: ("amdgpu_flat_work_group_size", 256),
};

/// Each round can find the jump tables in code that the round before did not reach.
const MOST_ROUNDS: usize = 8;
/// Code makes about two values for three bytes, but a function may reach only a part of its code.
const MOST_RESERVED_VALUES: usize = 1 << 20;

/// A function as IR.
pub struct Lifted {
    pub function: gpudec_ir::Function,
    /// The addresses of the functions that were inlined into it.
    pub callees: Vec<u64>,
    /// What was taken for granted, for want of metadata.
    pub assumptions: Vec<String>,
}

/// A kernel with all its calls inlined. `None` if the function is none and cannot be taken for one. `rules` are those for
/// wave form.
pub fn lift(program: &Program, function: &Function, rules: &RuleSet) -> Option<Lifted> {
    Library::default().lift(program, function, rules, false)
}

/// What a lane finds in a vector register that it has not set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unset {
    /// Whatever is simplest, such as what the other lanes have computed.
    Anything,
    /// A value of its own, which is slower to run.
    Unknown,
}

/// As [`lift`], for running: nothing is taken for granted of a compiler or of a launch.
pub fn lift_exactly(program: &Program, function: &Function, rules: &RuleSet, unset: Unset) -> Option<Lifted> {
    let kernel = function.kernel.clone().map(|kernel| Kernel {
        is_compiled: false,
        has_partial_groups: true,
        has_dynamic_local_memory: false,
        keeps_unset_registers: unset == Unset::Unknown,
        ..kernel
    });
    let (name, code, stage) = (function.name.clone(), Cow::Borrowed(&*function.code), None);
    lift(program, &Function { name, code, kernel, stage, ..*function }, rules)
}

/// What a kernel takes.
pub fn signature(program: &Program, function: &Function) -> Option<gpudec_ir::Signature> {
    Some(abi::signature(program, function, &abi::describe(program, function)?.0).0)
}

/// Whether a function, as it was lifted, has the steps of a correctly rounded division of floats.
pub fn divides_exactly(function: &gpudec_ir::Function) -> bool {
    let is_last_step = |op: Op| op == Op::Intrinsic(&floats::DIV_FMAS);
    function.mentions(is_last_step)
        && function.live_with(is_last_step).iter().any(|&step| function[step].ty == gpudec_ir::Type::F32)
}

impl Library {
    /// A kernel, or a function of the plan. With `calls`, the finished functions that are large enough are not inlined.
    pub fn lift(&self, program: &Program, function: &Function, rules: &RuleSet, calls: bool) -> Option<Lifted> {
        let (kernel, assumptions) = abi::describe(program, function)?;
        let summary =
            if function.is_kernel() || program.is_raw() { None } else { Some(self.summary(function.address)?) };
        let mut surveys = Surveys::starting_from(&self.surveys);
        for round in 1.. {
            let (mut signature, memory) = abi::signature(program, function, &kernel);
            summary.inspect(|summary| abi::functions::add_params(&mut signature, summary));
            let mut lifted =
                gpudec_ir::Function::with_capacity(signature, (function.code.len() * 2 / 3).min(MOST_RESERVED_VALUES));
            let mut lifter =
                Lifter::new(Builder::new(&mut lifted, rules), program, function.isa, &kernel, memory, &mut surveys);
            lifter.library = calls.then_some(self);
            lifter.run(function.address, summary);
            // A function that stands alone takes generic pointers for global ones.
            let has = |wanted: fn(Op) -> bool| lifted.mentions(wanted) && !lifted.live_with(wanted).is_empty();
            if calls
                && !lifted.signature.callees.is_empty()
                && has(|op| matches!(op, Op::Aperture(_)))
                && has(|op| matches!(op, Op::Invoke(_)))
            {
                return self.lift(program, function, rules, false);
            }
            if round == MOST_ROUNDS || !surveys.start_again() {
                lifted.release_room();
                return Some(Lifted { function: lifted, callees: surveys.entries().collect(), assumptions });
            }
        }
        None
    }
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
            Meaning::LoadToLocal(data) => self.load_to_local(instruction, data),
            Meaning::Store | Meaning::StoreHigh | Meaning::StorePair(_) => self.transfer(instruction),
            Meaning::Atomic(op) => self.atomic(instruction, op),
            Meaning::CompareStore => self.atomic(instruction, gpudec_ir::AtomicOp::CompareExchange),
            Meaning::Barrier | Meaning::BarrierSignal | Meaning::Wait | Meaning::Fence => self.synchronise(instruction),
            _ => self.system(instruction),
        }
    }
}
