//! What orders accesses to memory: barriers, waits, cache instructions and cache bits.

use gpudec_ir::{Access, Fences, Op, Space, Type};

use super::state::Lifter;
use crate::isa::{Instruction, Meaning, Modifier, Slot};

/// What is known of the accesses that are under way.
#[derive(Default)]
pub(super) struct Pending {}

impl Lifter<'_> {
    /// A barrier, a wait or a cache instruction.
    pub(super) fn synchronise(&mut self, instruction: &Instruction) -> Option<()> {
        let number =
            instruction.operand(Slot::Imm).or(instruction.operand(Slot::Src0)).and_then(|operand| operand.constant());
        let is_whole_group =
            instruction.operands.is_empty() || number.is_some_and(|barrier| barrier as u16 == u16::MAX);
        match instruction.row.meaning {
            Meaning::Barrier if is_whole_group => {
                // The whole wavefront waits, whatever EXEC holds, so lanes that are switched off must reach the same barrier.
                self.end_detour();
                let all = self.b.boolean(true);
                self.with_lanes(all, |this| this.pinned(Op::Barrier(Fences::Both), Type::VOID, &[]));
            }
            Meaning::BarrierSignal if is_whole_group => {}
            Meaning::Wait => {}
            Meaning::Fence => drop(self.pinned(Op::Fence(Fences::Global), Type::VOID, &[])),
            _ => return None,
        }
        Some(())
    }

    /// A load, a store or an atomic, with what the instruction's cache bits add to it.
    pub(super) fn ordered(&mut self, instruction: &Instruction, space: Space, op: Op) -> Op {
        let is_coherent = [Modifier::Glc, Modifier::Sc0, Modifier::Sc1, Modifier::Scope]
            .into_iter()
            .any(|modifier| instruction.has(modifier));
        match (op, space) {
            (Op::Load(Access::Plain), Space::Global | Space::Generic) if is_coherent => Op::Load(Access::Volatile),
            _ => op,
        }
    }
}
