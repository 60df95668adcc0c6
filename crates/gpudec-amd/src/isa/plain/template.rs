//! Which of an encoding's instructions are plain, and their text.

use gpudec_core::{Line, Piece, Status, Store};

use super::spellings::{CODES, LITERAL, NEEDS_SHIFT, SCALAR, Spelling, marks, spellings};
use crate::isa::bits::Bits;
use crate::isa::constants::inline_code;
use crate::isa::encoding::{Accepts, Encoding, Layout};
use crate::isa::formats::Form;
use crate::isa::registers::code;
use crate::isa::row::Row;
use crate::isa::sets::RDNA;
use crate::isa::{Class, DataType, Meaning, Modifier, Slot, Traits};

const MOST_OPERANDS: usize = 5;
/// Three in four instructions have no more.
const FEW_OPERANDS: usize = 3;

/// What a bare instruction needs fills the first two lines of the cache, and a little more if it has many operands.
#[repr(C, align(64))]
pub struct Template {
    /// The bits that must be as in `pattern` where there is no sign and no modifier.
    bare_mask: u64,
    pattern: u64,
    /// How many scalar sources are surely allowed.
    most_scalars: u16,
    mnemonic: Piece<32>,
    /// Filled up with blank ones.
    operands: [OperandField; MOST_OPERANDS],
    /// The bits that must always be as in `pattern`.
    mask: u64,
    /// The bits that negate operands or take their magnitudes.
    signs: u64,
    /// Those that are written unless they are as in `pattern`, with their masks.
    modifiers: Vec<(Modifier, Bits, u64)>,
    encoding: &'static Encoding,
}

/// What decides how an instruction is written. It is kept apart from its template, since it is needed first.
#[derive(Clone, Copy, PartialEq)]
pub struct Outline {
    has_few_operands: bool,
    pub writes_scalars: bool,
}

impl Outline {
    pub const NONE: Outline = Outline { has_few_operands: false, writes_scalars: false };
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

/// Whether any value of a modifier goes with any plain operands.
fn is_unrestricted(modifier: Modifier, row: &Row) -> bool {
    use Modifier::*;
    match modifier {
        ByteOffset | SignedOffset | Offset0 | Offset1 | Glc | Slc | Dlc | Sc0 | Sc1 | Nt | Clamp | Scale => true,
        OpSel | OpSelHi | NegLo | NegHi => row.class == Class::Vop3p && row.traits.contains(Traits::SELECT),
        _ => false,
    }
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
        if !matches!(ty, DataType::U32 | DataType::I32 | DataType::F32 | DataType::U24 | DataType::I24) {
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
        let is_arithmetic = matches!(row.class, Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Mixed);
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
        let (mut modifiers, mut signs) = (Vec::new(), 0);
        let mut mask = encoding.unused | format.mask | format.opcode.mask();
        let mut pattern = encoding.blank & mask;
        for &(modifier, bits) in &encoding.modifiers {
            pattern |= bits.place(modifier.silent_value(bits)?);
            if is_unrestricted(modifier, row) {
                modifiers.push((modifier, bits, bits.mask() as u64));
            } else {
                mask |= bits.mask();
            }
        }
        for layout in &encoding.operands {
            mask |= u128::from(layout.sext | layout.high) | layout.field.switch.map_or(0, |switch| switch.bit.mask());
            signs |= layout.neg | layout.abs;
        }
        let has_wide_result = encoding.operands.first().is_some_and(|first| first.slot == Slot::Dst && first.count > 1);
        Some(Template {
            encoding,
            mnemonic: Piece::new([encoding.mnemonic.as_str(), " "].concat().as_bytes())?,
            mask: mask as u64,
            bare_mask: modifiers.iter().fold(mask as u64 | signs, |mask, own| mask | own.2),
            pattern: pattern as u64,
            operands,
            modifiers,
            signs,
            most_scalars: if is_arithmetic { 1 + u16::from(isa.is(RDNA) && !has_wide_result) } else { LITERAL - 1 },
        })
    }

    pub fn outline(&self) -> Outline {
        let Encoding { row, operands, .. } = self.encoding;
        Outline {
            has_few_operands: operands.len() <= FEW_OPERANDS,
            writes_scalars: row.class.is_scalar() || row.has(Slot::ScalarDst) || row.has(Slot::CarryDst),
        }
    }

    /// Takes the size without a literal, and returns it with the literal, if there is one.
    #[inline(always)]
    pub fn write(&self, outline: Outline, address: u64, size: u8, bytes: &[u8; 16], out: &mut Store) -> Option<u8> {
        if outline.has_few_operands {
            self.write_with::<FEW_OPERANDS>(address, size, bytes, out)
        } else {
            self.write_with::<MOST_OPERANDS>(address, size, bytes, out)
        }
    }

    #[inline(always)]
    fn write_with<const COUNT: usize>(&self, address: u64, size: u8, bytes: &[u8; 16], out: &mut Store) -> Option<u8> {
        let bits = u128::from_le_bytes(*bytes) as u64;
        let (spellings, marks) = self.spellings::<COUNT>(bits);
        if bits & self.bare_mask != self.pattern || marks > self.most_scalars {
            return self.write_with_extras::<COUNT>(address, size, bytes, out);
        }
        let entry = out.write_line(address, size.into(), |line| {
            line.push_piece(&self.mnemonic);
            line.push_pieces(spellings.map(|spelling| &spelling.text));
            line.take_back(2);
            Status::Valid
        });
        out.push(entry);
        Some(size)
    }

    /// With the sum of their marks.
    #[inline(always)]
    fn spellings<const COUNT: usize>(&self, bits: u64) -> ([&'static Spelling; COUNT], u16) {
        let spellings: [_; COUNT] = std::array::from_fn(|index| self.operands[index].spelling(bits));
        (spellings, spellings.iter().zip(&self.operands).map(|(own, operand)| own.marks & operand.heeds).sum())
    }

    fn distinct_scalars(&self, spellings: &[&Spelling]) -> usize {
        let scalars = spellings.iter().zip(&self.operands).filter(|(own, field)| own.marks & field.heeds & SCALAR != 0);
        let addresses = scalars.map(|(&own, _)| std::ptr::from_ref(own));
        addresses.clone().enumerate().filter(|&(at, own)| addresses.clone().take(at).all(|other| other != own)).count()
    }

    /// With a literal, signs or modifiers. Apart, so that the size of any other instruction need not wait for its operands.
    #[inline(never)]
    fn write_with_extras<const COUNT: usize>(
        &self,
        address: u64,
        size: u8,
        bytes: &[u8; 16],
        out: &mut Store,
    ) -> Option<u8> {
        let (all_bits, Encoding { isa, operands: layouts, .. }) = (u128::from_le_bytes(*bytes), self.encoding);
        let (bits, literal) = (all_bits as u64, u64::from((all_bits >> (8 * size % 128)) as u32));
        let (spellings, marks) = self.spellings::<COUNT>(bits);
        let (operands, has_literal) = (spellings.iter().zip(layouts), marks >= LITERAL);
        let differences = bits ^ self.pattern;
        let has_signs = bits & self.signs != 0;
        let is_signed_constant = |(spelling, layout): (&&Spelling, &Layout)| {
            bits & (layout.neg | layout.abs) != 0 && !spelling.is_register()
        };
        if differences & self.mask != 0
            || marks >> NEEDS_SHIFT != 0
            || marks % LITERAL > self.most_scalars && self.distinct_scalars(&spellings) > self.most_scalars.into()
            || has_literal && inline_code(*isa, literal, DataType::U32).is_some()
            || has_signs && operands.clone().any(is_signed_constant)
        {
            return None;
        }
        let size = size + 4 * u8::from(has_literal);
        let entry = out.write_line(address, size.into(), |line| {
            line.push_piece(&self.mnemonic);
            if has_signs {
                for (spelling, layout) in operands {
                    let bars = usize::from(bits & layout.abs != 0);
                    line.push_many(b'-', usize::from(bits & layout.neg != 0));
                    line.push_many(b'|', bars);
                    write_operand(spelling, literal, line);
                    line.take_back(2);
                    line.push_many(b'|', bars);
                    line.push_str(", ");
                }
            } else {
                spellings.into_iter().for_each(|spelling| write_operand(spelling, literal, line));
            }
            line.take_back(2);
            for &(modifier, field, _) in self.modifiers.iter().filter(|(.., mask)| differences & mask != 0) {
                modifier.write(field.get(all_bits), field, *isa, line);
            }
            Status::Valid
        });
        out.push(entry);
        Some(size)
    }
}

#[inline(always)]
fn write_operand(spelling: &Spelling, literal: u64, line: &mut Line) {
    if spelling.marks & LITERAL != 0 {
        line.push_hex(literal);
    }
    line.push_piece(&spelling.text);
}
