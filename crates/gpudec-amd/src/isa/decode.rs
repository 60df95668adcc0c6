//! From bytes to instructions.

use std::sync::LazyLock;

use arrayvec::ArrayVec;

use super::formats::{EXPORT_MASK, FORMATS, Field, Form, Format, SMEM_IS_IMMEDIATE};
use super::immediates::Immediate;
use super::registers::{code, inline_bits, is_register_range};
use super::row::Row;
use super::{Class, DataType, Modifier, Slot, Traits, tables};
use crate::{Generations, Gpu};

#[derive(Clone, Debug)]
pub struct Instruction {
    pub(crate) row: &'static Row,
    pub(crate) format: &'static Format,
    bits: u64,
    pub(crate) size: u8,
    pub(crate) operands: ArrayVec<Operand, 5>,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub slot: Slot,
    pub ty: DataType,
    pub kind: OperandKind,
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
    /// The bits of a constant, as wide as the operand's type.
    pub fn constant(&self) -> Option<u64> {
        match (self.kind, self.ty) {
            (OperandKind::Inline(code), ty) => inline_bits(code, ty),
            (OperandKind::Literal(bits), DataType::F64) => Some(u64::from(bits) << 32),
            (OperandKind::Literal(bits), DataType::I64) => Some(i64::from(bits as i32) as u64),
            (OperandKind::Number(Immediate::Signed, bits), _) => Some((bits as i16 as u32).into()),
            (OperandKind::Literal(bits) | OperandKind::Number(_, bits), _) => Some(bits.into()),
            (OperandKind::Registers { .. } | OperandKind::Off, _) => None,
        }
    }
}

impl Instruction {
    /// Zero if the format has no such modifier.
    pub(crate) fn modifier(&self, modifier: Modifier) -> u32 {
        self.format.modifier(modifier).map_or(0, |bits| bits.get(self.bits))
    }

    pub(crate) fn has(&self, modifier: Modifier) -> bool {
        self.modifier(modifier) != 0
    }

    pub(crate) fn operand(&self, slot: Slot) -> Option<&Operand> {
        self.operands.iter().find(|operand| operand.slot == slot)
    }

    pub(crate) fn reads_other_lanes(&self) -> bool {
        self.format.form == Form::Dpp
    }

    /// Where a direct branch at `address` goes.
    pub(crate) fn branch_target(&self, address: u64) -> Option<u64> {
        let OperandKind::Number(Immediate::Relative, words) = self.operand(Slot::Imm)?.kind else { return None };
        address.checked_add_signed(4 + 4 * i64::from(words as i16))
    }
}

/// Whether a format can hold a row.
pub(super) fn carries(format: &Format, row: &Row) -> bool {
    let is_narrow = || {
        let may_be_wide = |slot: Slot| slot == Slot::Dst && format.form == Form::Dpp;
        row.operands.iter().all(|&(slot, ty)| ty == DataType::Mask || ty.bits() <= 32 || may_be_wide(slot))
    };
    format.class == row.class
        && match format.form {
            Form::Only | Form::Short => true,
            Form::Long => !row.traits.contains(Traits::ONE_FORM),
            Form::Sdwa | Form::Dpp => !row.traits.intersects(Traits::ONE_FORM | Traits::NO_EXTENSIONS) && is_narrow(),
        }
}

/// The formats of one generation, each with its rows by opcode, for each value of a word's top six bits.
struct Index(Vec<Vec<(&'static Format, RowsByOpcode)>>);

type RowsByOpcode = &'static [Option<&'static Row>];

impl Index {
    fn of(generation: Generations) -> &'static Index {
        static GFX8: LazyLock<Index> = LazyLock::new(|| Index::new(Generations::GFX8));
        debug_assert_eq!(generation, Generations::GFX8);
        &GFX8
    }

    fn new(generation: Generations) -> Index {
        let mut index = vec![Vec::new(); 64];
        for format in FORMATS.iter().filter(|format| format.generations.contains(generation)) {
            let rows = vec![None; format.opcode.largest() as usize + 1].leak();
            for row in tables::rows().filter(|row| carries(format, row)) {
                row.opcode(generation).inspect(|opcode| rows[usize::from(opcode + format.opcode_base)] = Some(row));
            }
            let tops = (0..64).filter(|top| (top << 26 ^ format.pattern) & format.mask & 0xfc00_0000 == 0);
            tops.for_each(|top| index[top as usize].push((format, &*rows)));
        }
        Index(index)
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// The instruction that `bytes` start with, if they start with one.
pub fn decode(gpu: Gpu, bytes: &[u8]) -> Option<Instruction> {
    let first = word(bytes, 0)?;
    let candidates = Index::of(gpu.generation).0[first as usize >> 26].iter();
    candidates.filter(|(format, _)| first & format.mask == format.pattern).find_map(|&(format, rows)| {
        let row = rows[format.opcode.get(first.into()) as usize]?;
        let bits = u64::from(first) | if format.size == 8 { u64::from(word(bytes, 4)?) << 32 } else { 0 };
        let mut instruction = Instruction { row, format, bits, size: format.size, operands: ArrayVec::new() };
        for &(slot, ty) in row.operands {
            if let Some(count) = register_count(gpu, format, bits, slot, ty) {
                let kind = operand_kind(&instruction, slot, ty, count, word(bytes, 4))?;
                instruction.size = if matches!(kind, OperandKind::Literal(_)) { 8 } else { instruction.size };
                instruction.operands.push(with_modifiers(
                    &instruction,
                    Operand { slot, ty, kind, neg: false, abs: false, sext: false },
                )?);
            }
        }
        format.modifiers.iter().all(|&(modifier, field)| modifier.is_valid(field.get(bits))).then_some(instruction)
    })
}

/// How many registers an operand takes under the modifiers in `bits`: zero for `off`, and `None` if it is left out.
pub(super) fn register_count(gpu: Gpu, format: &Format, bits: u64, slot: Slot, ty: DataType) -> Option<u16> {
    let modifier = |modifier: Modifier| format.modifier(modifier).map_or(0, |field| field.get(bits) as u16);
    let packed = |halves: u16| if gpu.packs_d16 { halves.div_ceil(2) } else { halves };
    let texels = |count: u16| if modifier(Modifier::D16) == 1 { packed(count) } else { count };
    let count = match ty {
        _ if slot == Slot::Returned && modifier(Modifier::Glc) == 0
            || slot == Slot::Dst && modifier(Modifier::Lds) == 1 =>
        {
            return None;
        }
        DataType::Halves(count) => packed(count.into()),
        DataType::BufferAddress => modifier(Modifier::Idxen) + modifier(Modifier::Offen),
        DataType::Texels => texels(modifier(Modifier::Dmask).count_ones().max(1) as u16),
        DataType::Gathered => texels(4),
        DataType::Exported => (EXPORT_MASK.get(bits) >> export_position(slot) & 1) as u16,
        _ => ty.bits().div_ceil(32) as u16,
    };
    Some(count + if matches!(slot, Slot::Dst | Slot::Data) { modifier(Modifier::Tfe) } else { 0 })
}

pub(super) fn export_position(slot: Slot) -> u32 {
    slot as u32 - Slot::Src0 as u32
}

/// The field of an operand. A compressed export names each of its two registers twice.
pub(super) fn field_of(format: &Format, bits: u64, slot: Slot) -> Option<Field> {
    let is_compressed = slot != Slot::Imm && format.modifier(Modifier::Compr).is_some_and(|field| field.get(bits) == 1);
    format.field(if is_compressed { [Slot::Src0, Slot::Src1][export_position(slot) as usize / 2] } else { slot })
}

/// Whether an attribute's channel lies above its number, and not below as [`Immediate::Attribute`] has it.
pub(super) fn has_channel_on_top(format: &Format, notation: Immediate) -> bool {
    notation == Immediate::Attribute && format.size == 8
}

fn operand_kind(
    instruction: &Instruction,
    slot: Slot,
    ty: DataType,
    count: u16,
    literal: Option<u32>,
) -> Option<OperandKind> {
    let Instruction { format, bits, .. } = *instruction;
    let field = field_of(format, bits, slot)?;
    let raw = field.bits.get(bits);
    let is_scalar_offset = format.class == Class::Smem && slot == Slot::Offset;
    if let DataType::Number(notation) = ty {
        let value = if has_channel_on_top(format, notation) { (raw as u8).rotate_left(2).into() } else { raw };
        let is_checked = matches!(notation, Immediate::ExportTarget | Immediate::Vertex);
        return (!is_checked || notation.text(value).is_some()).then_some(OperandKind::Number(notation, value));
    } else if is_scalar_offset && SMEM_IS_IMMEDIATE.get(bits) == 1 {
        return Some(OperandKind::Number(Immediate::Unsigned, raw));
    }
    let first = field.base + field.scale * if is_scalar_offset { raw as u16 & 0x7f } else { raw as u16 };
    let takes_constants = !slot.is_written() && ty.bits() <= 64 && ty != DataType::Mask;
    match first {
        _ if count == 0 => Some(OperandKind::Off),
        code::LITERAL if takes_constants && format.size == 4 => literal.map(OperandKind::Literal),
        _ if takes_constants && inline_bits(first, ty).is_some() => Some(OperandKind::Inline(first)),
        code::LDS_DIRECT if format.class.is_scalar() || slot != Slot::Src0 => None,
        code::VGPR.. if ty == DataType::Mask => None,
        _ => is_register_range(first, count).then_some(OperandKind::Registers { first, count }),
    }
}

/// Adds a source's modifiers, unless they are of a kind that its type cannot take.
fn with_modifiers(instruction: &Instruction, operand: Operand) -> Option<Operand> {
    let Instruction { row, format, bits, .. } = *instruction;
    let Some(source) = format.sources.iter().find(|source| source.slot == operand.slot) else { return Some(operand) };
    // The field of a carry covers that of the magnitudes.
    let has_abs = format.form == Form::Sdwa || format.form == Form::Dpp || !row.has(Slot::CarryDst);
    let (neg, abs) = (source.neg.get(bits) == 1, has_abs && source.abs.get(bits) == 1);
    let sext = source.sext.is_some_and(|field| field.get(bits) == 1);
    let is_float = operand.ty.is_float() || row.traits.contains(Traits::FLOAT_MODIFIERS);
    (!(operand.ty.is_float() && sext) && (is_float || !(neg || abs))).then_some(Operand { neg, abs, sext, ..operand })
}

/// What lies at an address.
#[derive(Clone, Debug)]
pub enum Decoded {
    Valid(Instruction),
    Word(u32),
    /// At the end of code whose size is no multiple of four.
    Byte(u8),
}

impl Decoded {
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

/// Everything in `code`, with its address. Decoding goes on after a word that is no instruction.
pub fn decode_all(gpu: Gpu, mut code: &[u8], mut address: u64) -> impl Iterator<Item = (u64, Decoded)> {
    std::iter::from_fn(move || {
        let first = *code.first()?;
        let decoded =
            decode(gpu, code).map(Decoded::Valid).or(word(code, 0).map(Decoded::Word)).unwrap_or(Decoded::Byte(first));
        let start = address;
        (code, address) = (&code[decoded.size() as usize..], address.wrapping_add(decoded.size().into()));
        Some((start, decoded))
    })
}
