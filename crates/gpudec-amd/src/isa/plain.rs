//! A short cut from bits to text for the instructions that make up most code: plain registers and constants, with no
//! modifier but an offset. It skips building an [`Instruction`](super::Instruction), and declines whatever is in doubt.

use std::sync::{Mutex, PoisonError};

use arrayvec::ArrayVec;
use gpudec_core::{Piece, Text};

use super::bits::Bits;
use super::constants::{inline_code, is_inline, write_inline};
use super::encoding::{Accepts, Encoding, Layout};
use super::formats::Form;
use super::registers::{code, is_register_range, translate, write_registers};
use super::sets::RDNA;
use super::{Class, DataType, Isa, Meaning, Modifier, Slot, Traits};

/// What makes an encoding's instructions plain.
#[derive(Debug)]
pub struct Plain {
    /// The bits that must be as in `pattern`.
    mask: u128,
    pattern: u128,
    operands: ArrayVec<PlainOperand, 5>,
    offsets: Vec<(Modifier, Bits)>,
    offset_mask: u128,
    /// How many scalar sources are surely allowed.
    most_scalars: u8,
    pub writes_scalars: bool,
}

#[derive(Debug)]
struct PlainOperand {
    /// Its code is `base + (word >> shift & mask)`.
    word: u8,
    shift: u8,
    mask: u16,
    base: u16,
    refuses: Accepts,
    /// One if it is a source.
    weight: u8,
    spellings: &'static Spellings,
}

/// What each operand code is for one kind of operand.
type Spellings = [Spelling; 512];

#[derive(Clone, Copy, Debug)]
struct Spelling {
    /// With a comma and a space after it.
    text: Piece<13>,
    /// All flags if it is not plain.
    needs: Accepts,
    scalars: u8,
}

fn spelling(isa: Isa, count: u16, ty: DataType, raw: u16, text: &mut Text) -> Spelling {
    text.truncate(0);
    let needs = text.line(|line| {
        let needs = match translate(isa, raw) {
            _ if count == 0 => Some(Accepts::empty()).inspect(|_| line.push_str("off")),
            Some(code::LITERAL) => Some(Accepts::LITERAL),
            // The last inline constant is written differently for different widths.
            Some(first @ ..248) if is_inline(first) => write_inline(first, ty, line).then_some(Accepts::INLINE),
            Some(first @ (..code::TTMP | code::VGPR..)) if is_register_range(isa, first, count) => {
                write_registers(first, count, line);
                Some(if first < code::VGPR { Accepts::SCALAR } else { Accepts::VECTOR })
            }
            _ => None,
        };
        line.push_str(", ");
        needs
    });
    let (text, needs) = Piece::new(text.as_bytes()).zip(needs).unwrap_or((Piece::EMPTY, Accepts::all()));
    Spelling { text, needs, scalars: u8::from(needs.intersects(Accepts::SCALAR | Accepts::LITERAL)) }
}

/// Types differ only in how an inline float is written.
fn spellings(isa: Isa, count: u16, ty: DataType) -> &'static Spellings {
    type Known = ((Isa, u16, DataType), &'static Spellings);
    static ALL: Mutex<Vec<Known>> = Mutex::new(Vec::new());
    let ty = match ty {
        DataType::I16 | DataType::U16 | DataType::F16Twice => DataType::U16,

        _ => DataType::U32,
    };
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    all.iter().find(|known| known.0 == (isa, count, ty)).map(|known| known.1).unwrap_or_else(|| {
        let mut text = Text::default();
        let new = &*Box::leak(Box::new(std::array::from_fn(|raw| spelling(isa, count, ty, raw as u16, &mut text))));
        all.push(((isa, count, ty), new));
        new
    })
}

impl PlainOperand {
    fn of(isa: Isa, layout: &Layout) -> Option<PlainOperand> {
        let Layout { field, slot, ty, count, .. } = *layout;
        let is_simple = layout.high == 0
            && (field.number.is_none() && field.scale == 1 && field.base <= code::VGPR)
            && slot != Slot::Constant
            && !matches!(ty, DataType::Number(_))
            && field.switch.is_none_or(|switch| switch.bit.width() > 0);
        if !is_simple {
            return None;
        }
        let (low, mask) = (field.bits.runs().next().map_or(0, |run| run.0), field.bits.largest() as u16);
        let takes_literal = matches!(ty, DataType::U32 | DataType::I32 | DataType::F32);
        let refuses =
            !layout.accepts | Accepts::STATE | if takes_literal { Accepts::empty() } else { Accepts::LITERAL };
        let weight = u8::from(!slot.is_written());
        Some(PlainOperand {
            word: low / 32,
            shift: low % 32,
            mask,
            base: field.base,
            refuses,
            weight,
            spellings: spellings(isa, count, ty),
        })
    }
}

impl Plain {
    /// `None` if none of the encoding's instructions is plain.
    pub fn of(encoding: &Encoding) -> Option<Plain> {
        use Class::*;
        let Encoding { row, format, isa, .. } = *encoding;
        let is_arithmetic = matches!(row.class, Vop1 | Vop2 | Vopc | Vop3);
        let is_suited = (is_arithmetic && !row.traits.intersects(Traits::READS_VCC | Traits::READS_M0)
            || matches!(row.class, Sop1 | Sop2 | Sopc | Ds | DsPair | Flat | Global | Scratch))
            && matches!(format.form, Form::Only | Form::Short | Form::Long)
            && !row.traits.intersects(Traits::ATOMIC | Traits::GLOBAL_SHARE)
            && !matches!(row.meaning, Meaning::GetPc | Meaning::SetPc | Meaning::Call | Meaning::Resume)
            && encoding.is_spelled
            && !encoding.operands.is_empty();
        if !is_suited {
            return None;
        }
        let operands = encoding.operands.iter().map(|layout| PlainOperand::of(isa, layout)).collect::<Option<_>>()?;
        let is_offset = |entry: &(Modifier, Bits)| {
            matches!(entry.0, Modifier::ByteOffset | Modifier::SignedOffset | Modifier::Offset0 | Modifier::Offset1)
        };
        let (offsets, others): (Vec<_>, Vec<_>) = encoding.modifiers.iter().copied().partition(is_offset);
        let (mut mask, mut pattern) = (encoding.unused, encoding.blank & encoding.unused);
        for (modifier, bits) in others {
            (mask, pattern) = (mask | bits.mask(), pattern | bits.place(modifier.silent_value(bits)?));
        }
        for layout in &encoding.operands {
            mask |= u128::from(layout.neg | layout.abs | layout.sext)
                | layout.field.switch.map_or(0, |switch| switch.bit.mask());
        }
        let has_wide_result = encoding.operands.first().is_some_and(|first| first.slot == Slot::Dst && first.count > 1);
        let most_scalars = if is_arithmetic { 1 + u8::from(isa.is(RDNA) && !has_wide_result) } else { u8::MAX };
        let writes_scalars = row.class.is_scalar() || row.has(Slot::ScalarDst) || row.has(Slot::CarryDst);
        let offset_mask = offsets.iter().fold(0, |mask, (_, bits)| mask | bits.mask());
        Some(Plain { mask, pattern, operands, offsets, offset_mask, most_scalars, writes_scalars })
    }

    /// Returns the instruction's size. On `None`, what was written is to be dropped.
    #[inline(always)]
    pub fn write(&self, encoding: &Encoding, bits: u128, out: &mut Text) -> Option<u8> {
        if bits & self.mask != self.pattern {
            return None;
        }
        let (words, size) = ([0, 32, 64, 96].map(|low| (bits >> low) as u32), encoding.format.size);
        let (mut scalars, mut refused, mut has_literal) = (0, Accepts::empty(), false);
        let literal = words[usize::from(size / 4) % 4];
        out.line(|line| {
            line.push_piece(&encoding.mnemonic);
            line.push_str(" ");
            for operand in &self.operands {
                let raw =
                    operand.base + ((words[usize::from(operand.word) % 4] >> operand.shift) as u16 & operand.mask);
                let spelling = &operand.spellings[usize::from(raw) % 512];
                if raw == code::LITERAL {
                    // Otherwise the optimiser works out the digits for every instruction.
                    line.push_hex(std::hint::black_box(literal).into());
                    has_literal = true;
                }
                line.push_piece(&spelling.text);
                refused |= spelling.needs & operand.refuses;
                scalars += spelling.scalars & operand.weight;
            }
            line.take_back(2);
        });
        let is_plain = refused.is_empty()
            && scalars <= self.most_scalars
            && !(has_literal && inline_code(encoding.isa, literal.into(), DataType::U32).is_some());
        if bits & self.offset_mask != 0 && is_plain {
            out.line(|line| {
                self.offsets
                    .iter()
                    .for_each(|&(modifier, field)| _ = modifier.write(field.get(bits), field, encoding.isa, line))
            });
        }
        is_plain.then_some(size + 4 * u8::from(has_literal))
    }
}
