//! From bytes to instructions.

use super::constants::is_inline;
use super::encoding::{Accepts, Encoding, Layout};
use super::formats::{Field, Form};
use super::index::Index;
use super::instruction::Operands;
use super::registers::{code, is_register_range};
use super::{Class, DataType, Half, Immediate, Instruction, Isa, Modifier, Operand, OperandKind, Slot, Traits};

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// The instruction that `bytes` start with, if they start with one.
pub fn decode(isa: Isa, bytes: &[u8]) -> Option<Instruction> {
    Decoder::new(isa).with(bytes, |decoded| decoded.ok().cloned())
}

/// The first four words of some code, filled up with zeros.
#[inline]
pub fn leading_bits(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    }))
}

#[derive(Clone, Copy)]
pub struct Decoder(&'static Index);

impl Decoder {
    pub fn new(isa: Isa) -> Decoder {
        Decoder(Index::of(isa))
    }

    /// Lends the instruction that `bytes` start with, since it is large to move. The error is the number of words that
    /// belong to what could not be decoded.
    #[inline]
    pub fn with<T>(self, bytes: &[u8], take: impl FnOnce(Result<&Instruction, usize>) -> T) -> T {
        let bits = leading_bits(bytes);
        let Some(encoding) = self.0.matching(bits) else { return take(Err(1)) };
        let mut instruction = Instruction::without_operands(encoding, bits);
        let is_valid = instruction.read_operands(self.0, bytes).is_some()
            && (encoding.format.form != Form::First || instruction.include_second_half(bytes).is_some());
        take(if is_valid { Ok(&instruction) } else { Err(usize::from(encoding.format.size / 4)) })
    }
}

impl Instruction {
    #[inline(always)]
    pub(super) fn without_operands(encoding: &'static Encoding, bits: u128) -> Instruction {
        let has_stray_bits = (bits ^ encoding.blank) & encoding.unused != 0;
        Instruction {
            row: encoding.row,
            encoding,
            bits,
            size: encoding.format.size,
            has_stray_bits,
            operands: Operands::new(),
        }
    }

    /// The other operation of a dual-issue pair.
    pub(crate) fn second_half(&self) -> Option<Instruction> {
        (self.encoding.format.form == Form::First).then(|| self.read_second_half(&self.bits.to_le_bytes()))?
    }

    fn include_second_half(&mut self, bytes: &[u8]) -> Option<()> {
        let second = self.read_second_half(bytes)?;
        self.size = self.size.max(second.size);
        self.has_stray_bits |= second.has_stray_bits;
        Some(())
    }

    fn read_second_half(&self, bytes: &[u8]) -> Option<Instruction> {
        let index = Index::of(self.isa());
        let mut second = Instruction::without_operands(index.second_half(self.bits)?, self.bits);
        second.read_operands(index, bytes).map(|()| second)
    }

    /// `None` if the instruction is cut off or invalid.
    #[inline]
    fn read_operands(&mut self, index: &Index, bytes: &[u8]) -> Option<()> {
        let Instruction { encoding, bits, row, .. } = *self;
        let is_sound = bytes.len() >= self.size.into()
            && (bits ^ encoding.blank) & encoding.forbidden == 0
            && self.shown_modifiers().all(|(modifier, _, value)| modifier.is_valid(value, index.isa))
            && (!row.traits.contains(Traits::GLOBAL_SHARE) || self.has(Modifier::Gds));
        if !is_sound {
            return None;
        }
        let varies = row.class.has_varying_operands();
        for layout in &encoding.operands {
            if !varies {
                self.read_operand(index, layout, &layout.field, layout.count, bytes)?;
            } else if layout.slot == Slot::Address && matches!(row.class, Class::Mimg | Class::Sample | Class::Bvh) {
                self.read_image_address(layout, bytes)?;
            } else {
                let (count, field) = (self.register_count(layout), self.field_of(layout));
                self.has_stray_bits |= layout.field.bits.get(bits) != 0 && !self.reads_field(layout, count);
                count.map_or(Some(()), |count| self.read_operand(index, layout, &field, count, bytes))?;
            }
        }
        Some(())
    }

    #[inline]
    fn read_operand(&mut self, index: &Index, layout: &Layout, field: &Field, count: u16, bytes: &[u8]) -> Option<()> {
        let (raw, flags) = (field.bits.get(self.bits), self.bits as u64);
        let notation = if let DataType::Number(notation) = layout.ty { Some(notation) } else { field.number };
        if let Some(notation) = notation {
            let value = if notation == Immediate::Displacement { field.bits.signed(raw) as u32 } else { raw };
            self.operands.push(Operand::plain(layout.slot, layout.ty, OperandKind::Number(notation, value)));
            return notation.is_valid(value, index.isa).then_some(());
        }
        let mut first = field.base + field.scale * raw as u16;
        if let Some(switch) =
            field.switch.filter(|switch| first >= code::VGPR && switch.bit.get(self.bits) == switch.bit.largest())
        {
            first = first - code::VGPR + switch.base;
        }
        let mut half = if layout.high == 0 {
            Half::NoChoice
        } else if flags & layout.high == 0 {
            Half::Low
        } else {
            Half::High
        };
        if layout.is_half && !self.encoding.is_long() {
            (first, half) = if first >= code::VGPR { (first & !0x80, half) } else { (first, Half::Low) };
        }
        let registers =
            |first: u16| is_register_range(index.isa, first, count).then_some(OperandKind::Registers { first, count });
        let (needs, kind) = match index.translate(first) {
            _ if count == 0 => (Accepts::empty(), OperandKind::Off),
            None => return None,
            Some(first @ code::VGPR..) => (Accepts::VECTOR, registers(first)?),
            Some(code::LITERAL) => {
                self.size = self.encoding.format.size + 4;
                (Accepts::LITERAL, OperandKind::Literal(word(bytes, self.encoding.format.size.into())?))
            }
            Some(first) if is_inline(first) => (Accepts::INLINE, OperandKind::Inline(first)),
            Some(first @ code::LDS_DIRECT) => (Accepts::LDS_DIRECT, registers(first)?),
            Some(first @ code::APERTURES..) => (Accepts::STATE, registers(first)?),
            Some(first) => (Accepts::SCALAR, registers(first)?),
        };
        let (neg, abs, sext) = (flags & layout.neg != 0, flags & layout.abs != 0, flags & layout.sext != 0);
        self.operands.push(Operand { slot: layout.slot, ty: layout.ty, kind, half, neg, abs, sext });
        layout.accepts.contains(needs).then_some(())
    }

    fn read_image_address(&mut self, layout: &Layout, bytes: &[u8]) -> Option<()> {
        let more = self.encoding.format.more_addresses.iter().map(|&byte| u16::from(bytes[usize::from(byte)]));
        let mut numbers = std::iter::once(layout.field.bits.get(self.bits) as u16).chain(more);
        for (count, number) in self.address_parts(layout.ty)?.into_iter().zip(&mut numbers) {
            let first = code::VGPR + number;
            if !is_register_range(self.isa(), first, count) {
                return None;
            }
            self.operands
                .try_push(Operand::plain(layout.slot, layout.ty, OperandKind::Registers { first, count }))
                .ok()?;
        }
        // An assembler takes the shortest format that will do.
        let is_too_long = self.size > 8 && !self.isa().is(super::sets::GFX12) && numbers.clone().count() >= 4;
        self.has_stray_bits |= is_too_long || numbers.any(|number| number != 0);
        Some(())
    }
}

/// What lies at an address.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly all are valid, and decoding must not allocate")]
pub enum Decoded {
    Valid(Instruction),
    Word(u32),
    /// At the end of code whose size is no multiple of four.
    Byte(u8),
}

impl Decoded {
    /// The start of some code, as data.
    pub fn invalid(code: &[u8]) -> Decoded {
        word(code, 0).map_or(Decoded::Byte(leading_bits(code) as u8), Decoded::Word)
    }
    pub fn size(&self) -> u32 {
        match self {
            Decoded::Valid(instruction) => instruction.size.into(),
            Decoded::Word(_) => 4,
            Decoded::Byte(_) => 1,
        }
    }

    pub fn branch_target(&self, address: u64) -> Option<u64> {
        if let Decoded::Valid(instruction) = self { instruction.branch_target(address) } else { None }
    }
}

/// Everything in `code`, with its address. All the words of an instruction with an illegal operand are invalid, and
/// decoding goes on after them.
pub fn decode_all(isa: Isa, mut code: &[u8], mut address: u64) -> impl Iterator<Item = (u64, Decoded)> {
    let (decoder, mut spoilt) = (Decoder::new(isa), 0);
    std::iter::from_fn(move || {
        code.first()?;
        let decoded = match if spoilt > 0 { Err(spoilt) } else { decoder.with(code, |decoded| decoded.cloned()) } {
            Ok(instruction) => Decoded::Valid(instruction),
            Err(words) => {
                spoilt = words - 1;
                Decoded::invalid(code)
            }
        };
        let start = address;
        (code, address) = (&code[decoded.size() as usize..], address.wrapping_add(decoded.size().into()));
        Some((start, decoded))
    })
}
