//! Finds where calls and long branches go. Compilers put such an address together in a pair of registers.

use std::collections::BTreeMap;

use gpudec_core::{Entry, Flow, Store, Target};

use crate::isa::{Alu, Instruction, Meaning, OperandKind, Slot, Traits, code};
use crate::program::Relocation;

struct Address {
    register: u16,
    value: u64,
    /// Whether an addition to the low half waits for that to the high one, and if so what it added.
    low_addend: Option<u32>,
    /// The index of the instruction that began it.
    start: usize,
}

#[derive(Default)]
pub(crate) struct Addresses {
    known: Vec<Address>,
    /// For each target that was found, the indices of the instructions that begin and use it.
    found: Vec<(usize, usize)>,
}

/// Whether an instruction that only leads to the next can change an address, or its carry.
pub(super) fn may_change_address(instruction: &Instruction) -> bool {
    instruction.row.traits.contains(Traits::SETS_SCC)
        || instruction
            .operands
            .iter()
            .any(|operand| operand.slot.is_written() && operand.registers().start < code::VGPR)
}

impl Addresses {
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }

    /// Gives an entry its target if that is known, and carries the addresses past its instruction.
    pub fn follow(
        &mut self,
        instruction: &Instruction,
        entry: &mut Entry,
        index: usize,
        relocations: &BTreeMap<u64, Relocation>,
    ) {
        if let Some(known) = self.known.iter().find(|known| known.is_target_of(instruction)) {
            (entry.target, entry.flow) =
                (Target::Computed(known.value), if entry.flow == Flow::Call { Flow::Call } else { Flow::Jump });
            self.found.push((known.start, index));
        }
        if !matches!(entry.flow, Flow::Next | Flow::Branch) {
            self.forget();
        }
        self.pass(instruction, entry.address, index, relocations);
    }

    /// Where an indirect jump or call goes, if that is known.
    pub fn target_of(&self, instruction: &Instruction) -> Option<u64> {
        self.known.iter().find(|known| known.is_target_of(instruction)).map(|known| known.value)
    }

    /// The addresses that wait for no addition.
    pub fn complete(&self) -> impl Iterator<Item = u64> {
        self.known.iter().filter(|known| known.low_addend.is_none()).map(|known| known.value)
    }

    /// Carries the addresses past an instruction.
    pub fn pass(&mut self, instruction: &Instruction, at: u64, index: usize, relocations: &BTreeMap<u64, Relocation>) {
        let addend = instruction.operand(Slot::Src1).and_then(|operand| {
            match (operand.kind, relocations.get(&at.wrapping_add(4))) {
                (OperandKind::Literal(_), Some(&Relocation::Constant(bits))) => Some(bits),
                (OperandKind::Literal(_), Some(_)) => None,
                _ => operand.constant().map(|bits| bits as u32),
            }
        });
        self.known.retain_mut(|address| address.survives(instruction, addend));
        if let (Meaning::GetPc, Some(result)) = (instruction.row.meaning, instruction.operands.first()) {
            self.known.push(Address {
                register: result.registers().start,
                value: at.wrapping_add(4),
                low_addend: None,
                start: index,
            });
        }
    }

    /// A target is not known after all if a branch leads in between the start of its address and its use.
    pub fn confirm(self, store: &mut Store) {
        let labelled = if self.found.is_empty() { Vec::new() } else { store.labelled() };
        for (start, end) in self.found {
            if labelled.get(labelled.partition_point(|&label| label <= start)).is_some_and(|&label| label <= end) {
                let is_call = store.entries()[end].flow == Flow::Call;
                store.forget_target(end, if is_call { Flow::Call } else { Flow::Indirect });
            }
        }
    }
}

impl Address {
    fn is_target_of(&self, instruction: &Instruction) -> bool {
        matches!(instruction.row.meaning, Meaning::SetPc | Meaning::Call)
            && self.low_addend.is_none()
            && instruction.operand(Slot::Src0).is_some_and(|source| source.registers().start == self.register)
    }

    /// Whether the address is still known after an instruction. `addend` is its second source, if that is a constant.
    fn survives(&mut self, instruction: &Instruction, addend: Option<u32>) -> bool {
        let (own, traits) = (self.register..self.register + 2, instruction.row.traits);
        let mut written = instruction
            .operands
            .iter()
            .filter(|operand| instruction.is_written(operand))
            .map(|operand| operand.registers());
        let Some(result) = written.find(|registers| registers.start < own.end && own.start < registers.end) else {
            return !(self.low_addend.is_some() && traits.contains(Traits::SETS_SCC)
                || instruction.row.meaning == Meaning::MoveToIndexed);
        };
        let is_in_place =
            result.len() == 1 && instruction.operand(Slot::Src0).is_some_and(|source| source.registers() == result);
        match (
            instruction.row.meaning,
            result.start - own.start.min(result.start),
            traits.contains(Traits::READS_SCC),
            self.low_addend,
            addend,
        ) {
            _ if !is_in_place => return false,
            (Meaning::Alu(Alu::Add), 0, false, None, Some(low)) if !instruction.operands[0].ty.is_signed() => {
                self.low_addend = Some(low)
            }
            (Meaning::Alu(Alu::Add), 1, true, Some(low), Some(high)) => {
                (self.value, self.low_addend) = (self.value.wrapping_add(u64::from(high) << 32 | u64::from(low)), None);
            }
            // gfx12 gives only 48 bits, whose sign compilers extend.
            (Meaning::Alu(Alu::ExtendFrom(16)), 1, _, None, _) => {}
            _ => return false,
        }
        true
    }
}
