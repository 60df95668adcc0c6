//! Follows the MODE register through the code like any register.

use gpudec_ir::{Op, Value};

use super::codes::MODE;
use super::mode_register::{ModeRegister, UNDERSTOOD};
use super::state::Lifter;

impl Lifter<'_> {
    /// `None` if it depends on the way that led here, or on data.
    pub(super) fn mode(&mut self) -> Option<ModeRegister> {
        let word =
            self.settled(self.registers[MODE], |_| true, "mode", "the mode for floats changes from round to round");
        self.registers[MODE] = word;
        Some(ModeRegister(self.b.as_constant(word)? as u32))
    }

    /// Replaces so many bits, from the first of them on.
    pub(super) fn set_mode(&mut self, first: u64, width: u32, value: Value) {
        let mask = (u64::MAX >> (64 - width)) << first;
        let placed = self.b.apply_constant(Op::Shl, value, first);
        let new = self.b.apply_constant(Op::And, placed, mask);
        let others = self.b.apply_constant(Op::And, new, !u64::from(UNDERSTOOD));
        let is_understood = self.b.apply_constant(Op::Eq, others, 0);
        self.expect(is_understood, "mode", "it may turn on traps, index registers or skip instructions");
        let kept = self.b.apply_constant(Op::And, self.registers[MODE], !mask);
        self.registers[MODE] = self.b.apply(Op::Or, &[kept, new]);
    }
}
