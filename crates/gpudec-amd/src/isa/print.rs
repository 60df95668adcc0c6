//! Instructions in LLVM's syntax.

use std::fmt::{self, Display, Formatter};

use gpudec_core::Line;

use super::constants::{inline_code, write_inline};
use super::formats::Form;
use super::registers::{code, write_registers};
use super::sets::{GFX11, GFX12, GFX803};
use super::{Class, DataType, Decoded, Half, Immediate, Instruction, Modifier, Operand, OperandKind, Slot, Traits};

impl Display for Decoded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Decoded::Valid(instruction) => instruction.fmt(f),
            Decoded::Word(word) => write!(f, ".long {word:#010x}"),
            Decoded::Byte(byte) => write!(f, ".byte {byte:#04x}"),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text().0)
    }
}

impl Instruction {
    /// Its text, and whether that assembles to the same bytes.
    pub fn text(&self) -> (String, bool) {
        Line::capture(|line| self.write(line))
    }

    /// Returns whether the text assembles to the same bytes.
    pub fn write(&self, out: &mut Line) -> bool {
        let Instruction { encoding, row, .. } = *self;
        let names_halves = self.names_halves();
        let mut is_exact = encoding.is_spelled && !self.has_stray_bits && !(names_halves && self.isa().is(GFX12));
        out.push_piece(&encoding.mnemonic);
        let listed = if encoding.format.more_addresses.is_empty() {
            0
        } else {
            self.operands.iter().filter(|operand| operand.slot == Slot::Address).count()
        };
        for (index, operand) in self.operands.iter().enumerate() {
            if let OperandKind::Number(Immediate::Optional, 0) = operand.kind {
                break;
            }
            if index > usize::from(row.class == Class::Exp) {
                out.push_str(",");
            }
            out.push_str(" ");
            if listed > 1 && index == 1 {
                out.push_str("[");
            }
            is_exact &= self.write_operand(operand, names_halves, out);
            if listed > 1 && index == listed {
                out.push_str("]");
            }
        }
        for (modifier, bits, value) in self.shown_modifiers() {
            // LLVM writes only the halves of these.
            let is_implied = modifier == Modifier::OpSel && self.isa().is(GFX12) && names_halves;
            if !is_implied {
                is_exact &= modifier.write(value, bits, self.isa(), out);
            }
        }
        if encoding.format.form == Form::First
            && let Some(second) = &self.second_half()
        {
            out.push_str(" :: ");
            return second.write(out) && is_exact && self.isa().wave_size() == 32 && self.is_permitted(Some(second));
        }
        is_exact && self.is_permitted(None)
    }

    /// LLVM 22 has no syntax for the halves of gfx12's registers, except where `op_sel` could choose them before.
    pub(super) fn names_halves(&self) -> bool {
        let is_high = || self.operands.iter().any(|operand| operand.half == Half::High);
        let has_list = || self.row.traits.contains(Traits::SELECT) && self.encoding.is_long();
        self.isa().is(GFX11)
            || self.row.traits.contains(Traits::ONLY_HALVES)
            || self.isa().is(GFX12)
                && !has_list()
                && (is_high() || self.has(Modifier::OpSel) && !self.row.traits.contains(Traits::LANE_FLAGS))
    }

    #[inline]
    pub(super) fn write_operand(&self, operand: &Operand, names_halves: bool, out: &mut Line) -> bool {
        // A minus sign would become part of a constant.
        let is_called = operand.neg && !operand.abs && !matches!(operand.kind, OperandKind::Registers { .. });
        let wrappers = [
            (operand.sext, "sext(", ")"),
            (is_called, "neg(", ")"),
            (operand.neg && !is_called, "-", ""),
            (operand.abs, "|", "|"),
        ];
        let is_wrapped = operand.sext | operand.neg | operand.abs;
        if is_wrapped {
            wrappers.iter().filter(|wrapper| wrapper.0).for_each(|wrapper| out.push_str(wrapper.1));
        }
        let is_exact = match operand.kind {
            OperandKind::Registers { first, count } => {
                write_registers(first, count, out);
                if names_halves && operand.half != Half::NoChoice && first >= code::VGPR {
                    out.push_str(if operand.half == Half::High { ".h" } else { ".l" });
                }
                // Most chips of gfx8 lack it.
                first & !1 != code::XNACK_MASK || !self.isa().is(GFX803)
            }
            OperandKind::Inline(code) => write_inline(code, operand.ty, out),
            OperandKind::Literal(bits) => self.write_literal(operand, bits, out),
            OperandKind::Number(notation, value) => notation.write(value, self.isa(), out),
            OperandKind::Off => {
                out.push_str("off");
                true
            }
        };
        if is_wrapped {
            wrappers.iter().rev().filter(|wrapper| wrapper.0).for_each(|wrapper| out.push_str(wrapper.2));
        }
        is_exact
    }

    fn write_literal(&self, operand: &Operand, word: u32, out: &mut Line) -> bool {
        let bits = if operand.ty.bits() == 16 && operand.slot != Slot::Constant { word & 0xffff } else { word };
        let value = if operand.ty == DataType::F64 { u64::from(bits) << 32 } else { bits.into() };
        match inline_code(self.isa(), value, operand.ty) {
            Some(code) if operand.slot == Slot::Constant && self.row.class == Class::Sopk => {
                write_inline(code, operand.ty, out);
                return code < 240;
            }
            Some(_) if operand.slot != Slot::Constant => {
                out.push_str("lit(");
                out.push_hex(bits.into());
                out.push_str(")");
                return bits == word && !operand.abs && !operand.neg;
            }
            _ => out.push_hex(bits.into()),
        }
        operand.ty.bits() > 16 || word >> 16 == 0
    }
}
