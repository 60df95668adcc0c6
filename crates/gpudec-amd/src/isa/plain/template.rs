//! Which of an encoding's instructions are plain, and their text.

use gpudec_core::{Line, Piece, Status, Store};

use super::spellings::{CODES, LITERAL, NEEDS_SHIFT, SCALAR, SEPARATOR, Spelling, marks, spellings};
use crate::isa::bits::Bits;
use crate::isa::constants::inline_code;
use crate::isa::encoding::{Accepts, Encoding, Layout};
use crate::isa::formats::{Form, Format};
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
    /// With a space after it.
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

pub fn may_be_plain(format: &Format) -> bool {
    matches!(format.form, Form::Only | Form::Short | Form::Long) && format.size <= 8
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
            && may_be_plain(format)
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
    pub fn write(&self, outline: Outline, address: u64, size: u8, bytes: &[u8; 12], out: &mut Store) -> Option<u8> {
        if outline.has_few_operands {
            self.write_with::<FEW_OPERANDS>(address, size, bytes, out)
        } else {
            self.write_with::<MOST_OPERANDS>(address, size, bytes, out)
        }
    }

    #[inline(always)]
    fn write_with<const COUNT: usize>(&self, address: u64, size: u8, bytes: &[u8; 12], out: &mut Store) -> Option<u8> {
        let bits = u64::from_le_bytes(*bytes.first_chunk()?);
        // Copied ahead: where loads may not pass stores, as on many servers, each would wait for the last.
        let spellings: [_; COUNT] = std::array::from_fn(|index| *self.operands[index].spelling(bits));
        let marks: u16 = spellings.iter().zip(&self.operands).map(|(own, operand)| own.marks & operand.heeds).sum();
        if bits & self.bare_mask == self.pattern && marks <= self.most_scalars {
            let entry = out.write_line(address, size.into(), |line| {
                line.push_piece(&self.mnemonic);
                spellings.iter().for_each(|spelling| line.push_piece(&spelling.text));
                line.take_back(SEPARATOR.len());
                Status::Valid
            });
            out.push(entry);
            return Some(size);
        }
        self.write_with_extras::<COUNT>(address, size, bytes, marks, out)
    }

    /// With a literal, signs or modifiers. Apart, so that it takes no registers from the loop.
    #[inline(never)]
    fn write_with_extras<const COUNT: usize>(
        &self,
        address: u64,
        size: u8,
        bytes: &[u8; 12],
        marks: u16,
        out: &mut Store,
    ) -> Option<u8> {
        let bits = u64::from_le_bytes(*bytes.first_chunk()?);
        let literal = u32::from_le_bytes(*bytes.get(size.into()..)?.first_chunk()?);
        let (differences, has_literal) = (bits ^ self.pattern, marks >= LITERAL);
        if differences & self.mask != 0
            || marks >> NEEDS_SHIFT != 0
            || marks % LITERAL > self.most_scalars && self.distinct_scalars(bits) > self.most_scalars.into()
            || has_literal && inline_code(self.encoding.isa, literal.into(), DataType::U32).is_some()
            || bits & self.signs != 0 && self.has_signed_constant(bits)
        {
            return None;
        }
        let size = size + 4 * u8::from(has_literal);
        let entry = out.write_line(address, size.into(), |line| {
            line.push_piece(&self.mnemonic);
            if bits & self.signs == 0 {
                self.operands[..COUNT].iter().for_each(|operand| operand.spelling(bits).write(literal, line));
            } else {
                self.write_with_signs(bits, literal, line);
            }
            line.take_back(SEPARATOR.len());
            for &(modifier, field, _) in self.modifiers.iter().filter(|(.., mask)| differences & mask != 0) {
                modifier.write(field.get(bits.into()), field, self.encoding.isa, line);
            }
            Status::Valid
        });
        out.push(entry);
        Some(size)
    }

    fn spellings(&self, bits: u64) -> impl Iterator<Item = (&'static Spelling, &Layout)> {
        self.operands.iter().map(move |operand| operand.spelling(bits)).zip(&self.encoding.operands)
    }

    fn distinct_scalars(&self, bits: u64) -> usize {
        let scalars = self.operands.iter().filter(|field| field.spelling(bits).marks & field.heeds & SCALAR != 0);
        let addresses = scalars.map(|field| std::ptr::from_ref(field.spelling(bits)));
        addresses.clone().enumerate().filter(|&(at, own)| addresses.clone().take(at).all(|other| other != own)).count()
    }

    fn has_signed_constant(&self, bits: u64) -> bool {
        self.spellings(bits).any(|(spelling, layout)| bits & (layout.neg | layout.abs) != 0 && !spelling.is_register())
    }

    fn write_with_signs(&self, bits: u64, literal: u32, line: &mut Line) {
        for (spelling, layout) in self.spellings(bits) {
            let bars = usize::from(bits & layout.abs != 0);
            line.push_many(b'-', usize::from(bits & layout.neg != 0));
            line.push_many(b'|', bars);
            spelling.write(literal, line);
            line.take_back(SEPARATOR.len());
            line.push_many(b'|', bars);
            line.push_str(SEPARATOR);
        }
    }
}
