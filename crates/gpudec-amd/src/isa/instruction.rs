//! A decoded instruction.

use arrayvec::ArrayVec;

use super::bits::Bits;
use super::constants::inline_bits;
use super::encoding::Encoding;
use super::formats::Form;
use super::row::Row;
use super::{DataType, Half, Immediate, Isa, Modifier, Slot};

/// A ray query has the most: its result, twelve addresses and a resource.
pub(super) type Operands = ArrayVec<Operand, 15>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub(crate) row: &'static Row,
    pub(super) encoding: &'static Encoding,
    /// Its first four words, and whatever follows a shorter one.
    pub(super) bits: u128,
    /// Of a dual-issue pair, that of both halves.
    pub(crate) size: u8,
    /// Whether a field that is not read holds something.
    pub(super) has_stray_bits: bool,
    pub(crate) operands: Operands,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub slot: Slot,
    pub ty: DataType,
    pub kind: OperandKind,
    pub half: Half,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Registers {
        first: u16,
        count: u16,
    },
    Inline(u16),
    Literal(u32),
    Number(Immediate, u32),
    /// An address or an export that is not used.
    Off,
}

impl Operand {
    pub(super) fn plain(slot: Slot, ty: DataType, kind: OperandKind) -> Operand {
        Operand { slot, ty, kind, half: Half::NoChoice, neg: false, abs: false, sext: false }
    }

    /// The bits of a constant, as wide as the operand's type.
    pub fn constant(&self) -> Option<u64> {
        match (self.kind, self.ty) {
            (OperandKind::Inline(code), ty) => Some(inline_bits(code, ty)),
            (OperandKind::Literal(bits), DataType::F64) => Some(u64::from(bits) << 32),
            (OperandKind::Literal(bits), DataType::I64) => Some(i64::from(bits as i32) as u64),
            (OperandKind::Number(Immediate::Signed, bits), _) => Some((bits as i16 as u32).into()),
            (OperandKind::Literal(bits) | OperandKind::Number(_, bits), _) => Some(bits.into()),
            (OperandKind::Registers { .. } | OperandKind::Off, _) => None,
        }
    }

    pub fn registers(&self) -> std::ops::Range<u16> {
        if let OperandKind::Registers { first, count } = self.kind { first..first + count } else { 0..0 }
    }
}

impl Instruction {
    pub(crate) fn isa(&self) -> Isa {
        self.encoding.isa
    }

    /// The modifiers that may be in its text, with their places and values.
    #[inline]
    pub(super) fn shown_modifiers(&self) -> impl Iterator<Item = (Modifier, Bits, u32)> {
        let is_silent = self.encoding.silent.is_some_and(|(mask, defaults)| self.bits & mask == defaults);
        let modifiers = if is_silent { &[][..] } else { &self.encoding.modifiers };
        modifiers.iter().map(|&(modifier, bits)| (modifier, bits, bits.get(self.bits)))
    }

    /// `None` if the instruction has no such modifier.
    pub(crate) fn setting(&self, modifier: Modifier) -> Option<u32> {
        self.encoding.modifier(modifier).map(|bits| bits.get(self.bits))
    }

    /// Zero if the instruction has no such modifier.
    pub(crate) fn modifier(&self, modifier: Modifier) -> u32 {
        self.setting(modifier).unwrap_or(0)
    }

    pub(crate) fn has(&self, modifier: Modifier) -> bool {
        self.modifier(modifier) != 0
    }

    /// The constant that is added to a memory instruction's address.
    pub(crate) fn displacement(&self) -> i64 {
        let signed = [Modifier::SignedOffset, Modifier::Displacement]
            .into_iter()
            .find_map(|offset| self.encoding.modifier(offset));
        signed.map_or(self.modifier(Modifier::ByteOffset).into(), |bits| bits.signed(bits.get(self.bits)).into())
    }

    /// Whether an atomic gives the old value.
    pub(crate) fn returns(&self) -> bool {
        self.has(Modifier::Glc) || self.has(Modifier::Sc0) || self.modifier(Modifier::AtomicHint) >> 2 & 1 == 1
    }

    pub(crate) fn operand(&self, slot: Slot) -> Option<&Operand> {
        self.operands.iter().find(|operand| operand.slot == slot)
    }

    pub(crate) fn reads_other_lanes(&self) -> bool {
        matches!(self.encoding.format.form, Form::Dpp | Form::LongDpp)
    }

    /// Where a direct branch at `address` goes.
    pub(crate) fn branch_target(&self, address: u64) -> Option<u64> {
        address.checked_add_signed(self.branch_distance()?.into())
    }

    /// In bytes, from its own start.
    #[inline]
    pub(crate) fn branch_distance(&self) -> Option<i32> {
        let OperandKind::Number(Immediate::Relative, words) = self.operands.last()?.kind else { return None };
        Some(4 + 4 * i32::from(words as i16))
    }
}
