//! An instruction with typed operands: what the decoder and the parser make, and the printer and the encoder take.

use arrayvec::ArrayVec;

use super::controls::{Condition, Options, Predicate};
use super::forms::Form;
use super::operand::{Operand, OperandPlace};
use super::scoreboard::Scoreboard;

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub form: &'static Form,
    pub channels: u8,
    /// Its first channel among those of the thread.
    pub first_channel: u8,
    /// It runs in channels that control flow has switched off, too.
    pub ignores_mask: bool,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// The flag of both the predicate and the condition, counted in halves: 3 is `f1.1`.
    pub flag: u8,
    pub saturates: bool,
    pub options: Options,
    pub scoreboard: Scoreboard,
    pub destination: Option<Operand>,
    pub sources: ArrayVec<Operand, 3>,
    pub message: Option<Message>,
}

impl Instruction {
    /// With no operands yet.
    pub fn new(form: &'static Form) -> Instruction {
        Instruction {
            form,
            channels: 1,
            first_channel: 0,
            ignores_mask: false,
            predicate: None,
            condition: None,
            flag: 0,
            saturates: false,
            options: Options::empty(),
            scoreboard: Scoreboard::default(),
            destination: None,
            sources: ArrayVec::new(),
            message: None,
        }
    }

    /// In bytes.
    pub fn size(&self) -> u32 {
        if self.options.contains(Options::Compacted) { 8 } else { 16 }
    }

    /// What the numbers in its labels count from, if it lies at an address.
    pub fn label_base(&self, address: u64) -> u64 {
        if self.form.row.has_absolute_label() { 0 } else { address }
    }

    /// Where it may jump, and then where its channels meet again, if it names that.
    pub fn targets(&self, address: u64) -> impl Iterator<Item = u64> {
        self.sources.iter().filter_map(move |source| match source.place {
            OperandPlace::Label(distance) => Some(self.label_base(address).wrapping_add_signed(distance.into())),
            _ => None,
        })
    }
}

/// What a `send` asks of a shared unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    pub descriptor: Descriptor,
    pub extended: Descriptor,
    /// Bits of an extended descriptor in a register that the instruction gives nonetheless.
    pub offset: u32,
    /// The registers of the second payload, where no descriptor has their number.
    pub length: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Descriptor {
    Immediate(u32),
    /// An element of `a0`.
    Register(u8),
}
