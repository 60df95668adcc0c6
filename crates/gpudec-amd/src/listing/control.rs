//! Where control goes after an instruction.

use gpudec_core::{Flow, Target};

use crate::isa::{Instruction, Meaning, Taken};

/// Where LLVM's calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;

/// As far as the instruction alone tells, wherever it stands.
#[derive(Clone, Copy)]
pub(super) struct Control {
    /// [`Flow::Next`] for a conditional branch too, which is one only where its target is an address.
    flow: Flow,
    distance: Option<i32>,
}

impl Control {
    #[inline]
    pub fn of(instruction: &Instruction) -> Control {
        let flow = match instruction.row.meaning {
            Meaning::End => Flow::End,
            Meaning::Padding => Flow::Padding,
            Meaning::Call => Flow::Call,
            Meaning::Branch(Taken::Unconditionally) => Flow::Jump,
            Meaning::SetPc if instruction.operands[0].registers().start == RETURN_ADDRESS => Flow::Return,
            Meaning::SetPc | Meaning::Resume => Flow::Indirect,
            _ => Flow::Next,
        };
        Control { flow, distance: instruction.branch_distance() }
    }

    pub fn may_leave(self) -> bool {
        self.flow != Flow::Next || self.distance.is_some()
    }

    #[inline]
    pub fn at(self, address: u64) -> (Flow, Target) {
        match self.distance.and_then(|distance| address.checked_add_signed(distance.into())) {
            Some(target) => (if self.flow == Flow::Next { Flow::Branch } else { self.flow }, Target::Relative(target)),
            None => (self.flow, Target::None),
        }
    }
}
