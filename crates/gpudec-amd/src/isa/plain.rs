//! A short cut from bits to text for the instructions that make up most code: plain registers and constants, with no
//! modifier but an offset. It skips building an [`Instruction`](super::Instruction), and declines whatever is in doubt.

use std::sync::{Mutex, PoisonError};

use gpudec_core::{Line, Piece, Text};

use super::bits::Bits;
use super::constants::{inline_code, is_inline, write_inline};
use super::encoding::{Accepts, Encoding, Layout};
use super::formats::Form;
use super::index::{Index, TOP};
use super::registers::{code, is_register_range, translate, write_registers};
use super::sets::RDNA;
use super::{Class, DataType, Isa, Meaning, Modifier, Slot, Traits};

const NOT_MET: u32 = u32::MAX;
const NOT_PLAIN: u32 = u32::MAX - 1;

/// Writes the plain instructions of one instruction set. It takes few branches that depend on them, which are hard to predict.
pub struct PlainWriter {
    index: &'static Index,
    /// By the [`TOP`] bits.
    families: Box<[Family; 1 << (32 - TOP)]>,
    /// Each an index into `known`, or one of the two marks.
    places: Vec<u32>,
    known: Vec<Plain>,
}

/// The instructions that have the same top bits. The place of one is `start + (word >> shift & mask)`.
#[derive(Clone, Copy, Default)]
struct Family {
    start: u32,
    mask: u16,
    shift: u8,
    /// Without a literal. With it here, the next instruction need not wait for this one's encoding.
    size: u8,
}

/// What makes an encoding's instructions plain.
struct Plain {
    isa: Isa,
    mnemonic: Piece<32>,
    /// The bits that must be as in `pattern`.
    mask: u128,
    pattern: u128,
    /// Filled up with blank ones.
    operands: [PlainOperand; 5],
    offsets: Vec<(Modifier, Bits)>,
    offset_mask: u128,
    /// How many scalar sources are surely allowed.
    most_scalars: u16,
    writes_scalars: bool,
}

#[derive(Clone, Copy)]
struct PlainOperand {
    /// It is `spellings[first_two_words >> shift & mask]`.
    shift: u8,
    mask: u16,
    /// Those of a spelling's marks that count.
    heeds: u16,
    spellings: &'static [Spelling; CODES],
}

const CODES: usize = 512;

/// What each operand code is for one kind of operand. There is room for a field to start at the first vector register.
type Spellings = [Spelling; CODES + code::VGPR as usize];

#[derive(Clone, Copy)]
struct Spelling {
    /// With a comma and a space after it.
    text: Piece<16>,
    marks: u16,
}

impl Spelling {
    const BLANK: Spelling = Spelling { text: Piece::EMPTY, marks: 0 };
}

/// The marks of an instruction's operands are added up, so each has room for a count. Above these two lies what an operand
/// needs its place to accept, which is everything if it is not plain.
const SCALAR: u16 = 1;
const LITERAL: u16 = 1 << 3;
const NEEDS_SHIFT: u32 = 6;

fn marks(needs: Accepts, is_scalar: bool, is_literal: bool) -> u16 {
    u16::from(needs.bits()) << NEEDS_SHIFT | (u16::from(is_scalar) * SCALAR) | (u16::from(is_literal) * LITERAL)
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
    Spelling {
        text,
        marks: marks(needs, needs.intersects(Accepts::SCALAR | Accepts::LITERAL), needs == Accepts::LITERAL),
    }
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
        let new = Box::leak(Box::new([Spelling::BLANK; _]));
        new[..CODES].iter_mut().zip(0..).for_each(|(own, raw)| *own = spelling(isa, count, ty, raw, &mut text));
        all.push(((isa, count, ty), new));
        new
    })
}

impl PlainOperand {
    const BLANK: PlainOperand = PlainOperand { shift: 0, mask: 0, heeds: 0, spellings: &[Spelling::BLANK; _] };

    fn of(isa: Isa, layout: &Layout) -> Option<PlainOperand> {
        let Layout { field, slot, ty, count, .. } = *layout;
        let is_simple = layout.high == 0
            && (field.number.is_none() && field.scale == 1 && field.base <= code::VGPR)
            && slot != Slot::Constant
            && !matches!(ty, DataType::Number(_))
            && field.switch.is_none_or(|switch| switch.bit.width() > 0);
        let (low, mask) = (field.bits.runs().next().map_or(0, |run| run.0), field.bits.largest() as u16);
        if !is_simple || low >= 64 || usize::from(field.base) + usize::from(mask) >= CODES {
            return None;
        }
        let takes_literal = matches!(ty, DataType::U32 | DataType::I32 | DataType::F32);
        let refuses =
            !layout.accepts | Accepts::STATE | if takes_literal { Accepts::empty() } else { Accepts::LITERAL };
        Some(PlainOperand {
            shift: low,
            mask,
            heeds: marks(refuses, !slot.is_written(), true),
            spellings: spellings(isa, count, ty)[field.base.into()..].first_chunk()?,
        })
    }
}

impl Plain {
    /// `None` if none of the encoding's instructions is plain.
    fn of(encoding: &Encoding) -> Option<Plain> {
        use Class::*;
        let Encoding { row, format, isa, .. } = *encoding;
        let is_arithmetic = matches!(row.class, Vop1 | Vop2 | Vopc | Vop3);
        let is_suited = (is_arithmetic && !row.traits.intersects(Traits::READS_VCC | Traits::READS_M0)
            || matches!(row.class, Sop1 | Sop2 | Sopc | Ds | DsPair | Flat | Global | Scratch))
            && is_unextended(format.form)
            && !row.traits.intersects(Traits::ATOMIC | Traits::GLOBAL_SHARE)
            && !matches!(row.meaning, Meaning::GetPc | Meaning::SetPc | Meaning::Call | Meaning::Resume)
            && encoding.is_spelled
            && !encoding.operands.is_empty();
        if !is_suited {
            return None;
        }
        let mut operands = [PlainOperand::BLANK; _];
        for (index, layout) in encoding.operands.iter().enumerate() {
            *operands.get_mut(index)? = PlainOperand::of(isa, layout)?;
        }
        let is_offset = |entry: &(Modifier, Bits)| {
            matches!(entry.0, Modifier::ByteOffset | Modifier::SignedOffset | Modifier::Offset0 | Modifier::Offset1)
        };
        let (offsets, others): (Vec<_>, Vec<_>) = encoding.modifiers.iter().copied().partition(is_offset);
        let mut mask = encoding.unused | format.mask | format.opcode.mask();
        let mut pattern = encoding.blank & mask;
        for (modifier, bits) in others {
            (mask, pattern) = (mask | bits.mask(), pattern | bits.place(modifier.silent_value(bits)?));
        }
        for layout in &encoding.operands {
            mask |= u128::from(layout.neg | layout.abs | layout.sext)
                | layout.field.switch.map_or(0, |switch| switch.bit.mask());
        }
        let has_wide_result = encoding.operands.first().is_some_and(|first| first.slot == Slot::Dst && first.count > 1);
        let most_scalars = if is_arithmetic { 1 + u16::from(isa.is(RDNA) && !has_wide_result) } else { u16::MAX };
        let writes_scalars = row.class.is_scalar() || row.has(Slot::ScalarDst) || row.has(Slot::CarryDst);
        let offset_mask = offsets.iter().fold(0, |mask, (_, bits)| mask | bits.mask());
        let mnemonic = Piece::new([encoding.mnemonic.as_str(), " "].concat().as_bytes())?;
        Some(Plain { isa, mnemonic, mask, pattern, operands, offsets, offset_mask, most_scalars, writes_scalars })
    }

    #[inline(always)]
    fn spellings(&self, bits: u128) -> [&'static Spelling; 5] {
        let code = |operand: &PlainOperand| usize::from((bits as u64 >> operand.shift) as u16 & operand.mask) % CODES;
        self.operands.each_ref().map(|operand| &operand.spellings[code(operand)])
    }

    /// Returns the size with the literal, if there is one.
    #[inline(always)]
    fn write(&self, size: u8, bits: u128, out: &mut Text) -> Option<u8> {
        if bits & self.mask != self.pattern {
            return None;
        }
        let spellings = self.spellings(bits);
        let marks: u16 = spellings.iter().zip(&self.operands).map(|(own, operand)| own.marks & operand.heeds).sum();
        if (marks >> NEEDS_SHIFT != 0) | (marks % LITERAL > self.most_scalars) {
            return None;
        }
        if marks >= LITERAL {
            return self.write_with_literal(size, bits, out);
        }
        self.write_line(bits, out, |line| line.push_pieces(spellings.map(|spelling| &spelling.text)));
        Some(size)
    }

    /// Apart, so that the size of any other instruction need not wait for its operands.
    #[inline(never)]
    fn write_with_literal(&self, size: u8, bits: u128, out: &mut Text) -> Option<u8> {
        let literal = u64::from((bits >> (8 * size % 128)) as u32);
        if inline_code(self.isa, literal, DataType::U32).is_some() {
            return None;
        }
        self.write_line(bits, out, |line| {
            for spelling in self.spellings(bits) {
                if spelling.marks & LITERAL != 0 {
                    line.push_hex(literal);
                }
                line.push_piece(&spelling.text);
            }
        });
        Some(size + 4)
    }

    #[inline(always)]
    fn write_line(&self, bits: u128, out: &mut Text, write_operands: impl FnOnce(&mut Line)) {
        out.line(|line| {
            line.push_piece(&self.mnemonic);
            write_operands(line);
            line.take_back(2);
        });
        if bits & self.offset_mask != 0 {
            self.write_offsets(bits, out);
        }
    }

    #[inline(never)]
    fn write_offsets(&self, bits: u128, out: &mut Text) {
        for &(modifier, field) in &self.offsets {
            out.line(|line| modifier.write(field.get(bits), field, self.isa, line));
        }
    }
}

impl PlainWriter {
    pub fn new(isa: Isa) -> PlainWriter {
        let families = Box::new([Family::default(); _]);
        PlainWriter { index: Index::of(isa), families, places: vec![NOT_MET], known: Vec::with_capacity(512) }
    }

    /// Writes instructions up to the first that it declines, as it does the last few, and returns the offset of that.
    /// `add` gets each one's offset, size and text. `may_write_scalars` false declines those that do.
    #[inline(never)]
    pub fn write_run(
        &mut self,
        code: &[u8],
        mut offset: usize,
        may_write_scalars: bool,
        out: &mut Text,
        mut add: impl FnMut(usize, u8, [usize; 2]),
    ) -> usize {
        while let Some(bytes) = code.get(offset..).and_then(<[u8]>::first_chunk) {
            let (bits, start) = (u128::from_le_bytes(*bytes), out.len());
            let family = self.families[(bits as u32 >> TOP) as usize];
            let number = self.places[family.place(bits as u32)];
            match self.known.get(number as usize) {
                Some(plain) if may_write_scalars | !plain.writes_scalars => {
                    let Some(size) = plain.write(family.size, bits, out) else { break };
                    add(offset, size, [start, out.len()]);
                    offset += usize::from(size);
                }
                None if number == NOT_MET => self.learn(bits as u32),
                _ => break,
            }
        }
        offset
    }

    /// The forms with an extension word are left out. The operand that announces one is not plain.
    #[cold]
    fn learn(&mut self, word: u32) {
        let formats = || self.index.formats_for(word).filter(|format| is_unextended(format.form));
        let key = formats().fold(0, |key, format| key | format.mask | format.opcode.mask()) as u32;
        let family = &mut self.families[(word >> TOP) as usize];
        if family.start == 0 {
            let lower = key % (1 << TOP);
            let (shift, size) = (lower.trailing_zeros() % 32, formats().next().map_or(0, |format| format.size));
            *family =
                Family { start: self.places.len() as u32, mask: (lower >> shift) as u16, shift: shift as u8, size };
            self.places.resize(self.places.len() + usize::from(family.mask) + 1, NOT_MET);
        }
        let encoding = self.index.matching((word & key).into()).filter(|own| own.format.size == family.size);
        self.places[family.place(word)] = encoding.and_then(Plain::of).map_or(NOT_PLAIN, |plain| {
            self.known.push(plain);
            self.known.len() as u32 - 1
        });
    }
}

impl Family {
    #[inline(always)]
    fn place(self, word: u32) -> usize {
        self.start as usize + usize::from((word >> self.shift) as u16 & self.mask)
    }
}

fn is_unextended(form: Form) -> bool {
    matches!(form, Form::Only | Form::Short | Form::Long)
}
