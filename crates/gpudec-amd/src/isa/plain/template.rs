//! Which of an encoding's instructions are plain, and their text.

use gpudec_core::{Piece, Text};

use super::spellings::{CODES, LITERAL, NEEDS_SHIFT, Spelling, marks, spellings};
use crate::isa::bits::Bits;
use crate::isa::constants::inline_code;
use crate::isa::encoding::{Accepts, Encoding, Layout};
use crate::isa::formats::Form;
use crate::isa::registers::code;
use crate::isa::sets::RDNA;
use crate::isa::{Class, DataType, Meaning, Modifier, Slot, Traits};

const MOST_OPERANDS: usize = 5;
/// Three in four instructions have no more.
const FEW_OPERANDS: usize = 3;

pub struct Template {
    pub encoding: &'static Encoding,
    mnemonic: Piece<32>,
    /// The bits that must be as in `pattern`.
    mask: u64,
    pattern: u64,
    /// Filled up with blank ones.
    operands: [OperandField; MOST_OPERANDS],
    has_few_operands: bool,
    /// Those that may be written, which are zero otherwise.
    modifiers: Vec<(Modifier, Bits)>,
    /// The bits of those, and of the operands' signs.
    extras: u64,
    /// How many scalar sources are surely allowed.
    most_scalars: u16,
    pub writes_scalars: bool,
}

#[derive(Clone, Copy)]
struct OperandField {
    /// It is `spellings[first_two_words >> shift & mask]`.
    shift: u8,
    mask: u16,
    /// Those of a spelling's marks that count.
    heeds: u16,
    spellings: &'static [Spelling; CODES],
}

pub fn is_unextended(form: Form) -> bool {
    matches!(form, Form::Only | Form::Short | Form::Long)
}

impl OperandField {
    const BLANK: OperandField = OperandField { shift: 0, mask: 0, heeds: 0, spellings: &[Spelling::BLANK; _] };

    fn of(encoding: &Encoding, layout: &Layout, is_access: bool) -> Option<OperandField> {
        let Layout { field, slot, ty, count, .. } = *layout;
        let is_simple = !layout.is_half
            && (field.number.is_none() && field.scale == 1 && field.base <= code::VGPR)
            && slot != Slot::Constant
            && !matches!(ty, DataType::Number(_))
            && field.switch.is_none_or(|switch| switch.bit.width() > 0);
        let (low, mask) = (field.bits.runs().next().map_or(0, |run| run.0), field.bits.largest() as u16);
        if !is_simple || low >= 64 || usize::from(field.base) + usize::from(mask) >= CODES {
            return None;
        }
        let mut refuses = !layout.accepts | Accepts::LDS_DIRECT;
        // In an access, a special register may stand for none, which is another format.
        if is_access {
            refuses |= Accepts::STATE;
        }
        if !matches!(ty, DataType::U32 | DataType::I32 | DataType::F32) {
            refuses |= Accepts::LITERAL;
        }
        Some(OperandField {
            shift: low,
            mask,
            heeds: marks(refuses, !slot.is_written(), true),
            spellings: spellings(encoding.isa, count, ty)[field.base.into()..].first_chunk()?,
        })
    }

    #[inline(always)]
    fn spelling(&self, bits: u64) -> &'static Spelling {
        &self.spellings[usize::from((bits >> self.shift) as u16 & self.mask) % CODES]
    }
}

impl Template {
    /// `None` if none of the encoding's instructions is plain.
    pub fn of(encoding: &'static Encoding) -> Option<Template> {
        use Class::*;
        let Encoding { row, format, isa, .. } = *encoding;
        let is_arithmetic = matches!(row.class, Vop1 | Vop2 | Vopc | Vop3);
        let is_access = matches!(row.class, Ds | DsPair | Flat | Global | Scratch);
        let is_suited = (is_arithmetic && !row.traits.intersects(Traits::READS_VCC | Traits::READS_M0)
            || is_access
            || matches!(row.class, Sop1 | Sop2 | Sopc))
            && is_unextended(format.form)
            && format.size <= 8
            && !row.traits.intersects(Traits::ATOMIC | Traits::GLOBAL_SHARE)
            && !matches!(row.meaning, Meaning::GetPc | Meaning::SetPc | Meaning::Call | Meaning::Resume)
            && encoding.is_spelled
            && !encoding.operands.is_empty();
        if !is_suited {
            return None;
        }
        let mut operands = [OperandField::BLANK; _];
        for (index, layout) in encoding.operands.iter().enumerate() {
            *operands.get_mut(index)? = OperandField::of(encoding, layout, is_access)?;
        }
        let (mut modifiers, mut extras) = (Vec::new(), 0);
        let mut mask = encoding.unused | format.mask | format.opcode.mask();
        let mut pattern = encoding.blank & mask;
        for &(modifier, bits) in &encoding.modifiers {
            use Modifier::*;
            if matches!(modifier, ByteOffset | SignedOffset | Offset0 | Offset1 | Glc | Slc | Dlc | Sc0 | Sc1 | Nt) {
                modifiers.push((modifier, bits));
                extras |= bits.mask() as u64;
            } else {
                (mask, pattern) = (mask | bits.mask(), pattern | bits.place(modifier.silent_value(bits)?));
            }
        }
        for layout in &encoding.operands {
            mask |= u128::from(layout.sext | layout.high) | layout.field.switch.map_or(0, |switch| switch.bit.mask());
            extras |= layout.neg | layout.abs;
        }
        let has_wide_result = encoding.operands.first().is_some_and(|first| first.slot == Slot::Dst && first.count > 1);
        Some(Template {
            encoding,
            mnemonic: Piece::new([encoding.mnemonic.as_str(), " "].concat().as_bytes())?,
            mask: mask as u64,
            pattern: pattern as u64,
            operands,
            has_few_operands: encoding.operands.len() <= FEW_OPERANDS,
            modifiers,
            extras,
            most_scalars: if is_arithmetic { 1 + u16::from(isa.is(RDNA) && !has_wide_result) } else { u16::MAX },
            writes_scalars: row.class.is_scalar() || row.has(Slot::ScalarDst) || row.has(Slot::CarryDst),
        })
    }

    /// Takes the size without a literal, and returns it with the literal, if there is one.
    #[inline(always)]
    pub fn write(&self, size: u8, bytes: &[u8; 16], out: &mut Text) -> Option<u8> {
        if self.has_few_operands {
            self.write_first::<FEW_OPERANDS>(size, bytes, out)
        } else {
            self.write_first::<MOST_OPERANDS>(size, bytes, out)
        }
    }

    #[inline(always)]
    fn write_first<const COUNT: usize>(&self, size: u8, bytes: &[u8; 16], out: &mut Text) -> Option<u8> {
        let bits = u128::from_le_bytes(*bytes) as u64;
        let spellings: [_; COUNT] = std::array::from_fn(|index| self.operands[index].spelling(bits));
        let marks: u16 = spellings.iter().zip(&self.operands).map(|(own, operand)| own.marks & operand.heeds).sum();
        if bits & self.mask != self.pattern || marks % LITERAL > self.most_scalars {
            return None;
        }
        if (marks >= LITERAL) | (bits & self.extras != 0) {
            return if marks >> NEEDS_SHIFT == 0 { self.write_with_extras(size, bytes, out) } else { None };
        }
        out.line(|line| {
            line.push_piece(&self.mnemonic);
            line.push_pieces(spellings.map(|spelling| &spelling.text));
            line.take_back(2);
        });
        Some(size)
    }

    /// With a literal, signs or modifiers. Apart, so that the size of any other instruction need not wait for its operands.
    #[inline(never)]
    fn write_with_extras(&self, size: u8, bytes: &[u8; 16], out: &mut Text) -> Option<u8> {
        let (all_bits, isa, start) = (u128::from_le_bytes(*bytes), self.encoding.isa, out.len());
        let (bits, literal) = (all_bits as u64, u64::from((all_bits >> (8 * size % 128)) as u32));
        let written = out.line(|line| {
            let mut whole_size = size;
            line.push_piece(&self.mnemonic);
            for (operand, layout) in self.operands.iter().zip(&self.encoding.operands) {
                let (spelling, is_negated, is_absolute) =
                    (operand.spelling(bits), bits & layout.neg != 0, bits & layout.abs != 0);
                if (is_negated | is_absolute) && !spelling.is_register() {
                    return None;
                }
                if spelling.marks & LITERAL != 0 {
                    if inline_code(isa, literal, DataType::U32).is_some() {
                        return None;
                    }
                    line.push_hex(literal);
                    whole_size = size + 4;
                }
                line.push_many(b'-', is_negated.into());
                if is_absolute {
                    line.push_str("|");
                    line.push_piece(&spelling.text);
                    line.take_back(2);
                    line.push_str("|, ");
                } else {
                    line.push_piece(&spelling.text);
                }
            }
            line.take_back(2);
            Some(whole_size)
        });
        if written.is_none() {
            out.truncate(start);
            return None;
        }
        for &(modifier, field) in &self.modifiers {
            if let value @ 1.. = field.get(all_bits) {
                out.line(|line| modifier.write(value, field, isa, line));
            }
        }
        written
    }
}
