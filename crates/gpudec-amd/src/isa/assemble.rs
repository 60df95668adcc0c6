//! From one line of text to bytes, in CLRX's syntax or LLVM's. Listings go this way, so that they and binaries share one
//! decoder, and offsets come from the instructions themselves.

use std::sync::LazyLock;

use gpudec_ir::{Type, float_bits};
use rustc_hash::FxHashMap;

use super::decode::{carries, export_position, field_of, has_channel_on_top, register_count};
use super::formats::{EXPORT_MASK, FORMATS, Form, Format, SMEM_IS_IMMEDIATE};
use super::immediates::{Immediate, call_arguments, parse_number};
use super::registers::{code, inline_code, parse_inline_float, parse_register};
use super::row::Row;
use super::{Class, Condition, DataType, Meaning, Slot, decode, tables};
use crate::Gpu;

#[derive(Debug, PartialEq, Eq)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub reference: Option<Reference>,
}

/// A part that the caller must fill in, since it names something outside the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reference {
    /// A label, whose distance belongs in the first two bytes.
    Branch(String),
    /// An expression, whose value belongs in the last four bytes.
    Literal(String),
}

/// Parts of CLRX's mnemonics, and LLVM's for the same.
const SPELLINGS: [(&str, &str); 4] =
    [("_lg_i", "_ne_i"), ("_lg_u", "_ne_u"), ("v_mul_lo_i32", "v_mul_lo_u32"), ("_t_f", "_tru_f")];
/// The words by which CLRX asks for an encoding.
const FORM_WORDS: [(Form, &str); 3] = [(Form::Long, "vop3"), (Form::Sdwa, "sdwa"), (Form::Dpp, "dpp")];

fn find_row(name: &str) -> Option<&'static Row> {
    static ROWS: LazyLock<FxHashMap<&str, &Row>> =
        LazyLock::new(|| tables::rows().map(|row| (row.name, row)).collect());
    ROWS.get(name)
        .or_else(|| SPELLINGS.iter().find_map(|(theirs, ours)| ROWS.get(name.replace(theirs, ours).as_str())))
        .copied()
}

/// Splits at commas and spaces outside brackets.
fn words(text: &str) -> Vec<&str> {
    let mut depth = 0i32;
    let parts = text.split(|letter: char| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        depth == 0 && (letter == ',' || letter.is_whitespace())
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// Takes the first encoding that can hold the line, which is the shortest. The error is the cause.
pub fn assemble(gpu: Gpu, line: &str) -> Result<Assembled, String> {
    let line = line.trim().to_ascii_lowercase();
    let (mnemonic, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
    let suffixed = Form::SUFFIXES.iter().find_map(|&(form, suffix)| Some((mnemonic.strip_suffix(suffix)?, Some(form))));
    let (name, mut form) = suffixed.unwrap_or((mnemonic, None));
    let row = find_row(name).filter(|row| row.opcode(gpu.generation).is_some());
    let row = row.ok_or_else(|| format!("`{mnemonic}` is not an instruction of {}", gpu.name))?;

    let takes_counters = row.operands == [(Slot::Imm, DataType::Number(Immediate::Counters))];
    let mut words = if takes_counters { vec![rest.trim()] } else { words(rest) };
    words.retain(|word| {
        FORM_WORDS.iter().find(|entry| entry.1 == *word).inspect(|entry| form = Some(entry.0)).is_none()
    });
    // CLRX shows the unused field for the part of a comparison's result.
    words.retain(|word| row.class != Class::Vopc || !word.starts_with("dst_"));
    let is_wanted = |format: &&Format| form.is_none_or(|form| format.form == form || format.form == Form::Only);
    let mut formats = FORMATS
        .iter()
        .filter(|format| format.generations.contains(gpu.generation) && carries(format, row))
        .filter(is_wanted);
    let encoded =
        formats.find_map(|format| Encoder { gpu, row, format, bits: 0, literal: None, reference: None }.encode(&words));
    encoded.ok_or_else(|| format!("`{name}` cannot take the operands `{}`", rest.trim()))
}

struct Encoder {
    gpu: Gpu,
    row: &'static Row,
    format: &'static Format,
    bits: u64,
    literal: Option<u32>,
    reference: Option<Reference>,
}

impl Encoder {
    fn encode(mut self, words: &[&str]) -> Option<Assembled> {
        let Encoder { row, format, .. } = self;
        self.bits = u64::from(format.pattern)
            | format.opcode.put((row.opcode(self.gpu.generation)? + format.opcode_base).into())?;
        let mut operands = words.to_vec();
        // Modifiers go first, since some decide how many registers an operand has.
        let least = row
            .operands
            .iter()
            .filter(|operand| !matches!(operand.0, Slot::Returned | Slot::Dst))
            .count()
            .min(operands.len());
        for &(modifier, field) in format.modifiers {
            let given = operands
                .iter()
                .enumerate()
                .skip(least)
                .find_map(|(index, word)| Some((index, modifier.parse(word, field.largest())?)));
            given.inspect(|&(index, _)| _ = operands.remove(index));
            self.bits |= field.put(given.map_or(modifier.default_value(), |given| given.1))?;
        }
        if row.class == Class::Exp {
            let used = operands.iter().skip(1).zip(0..4).map(|(&word, position)| u32::from(word != "off") << position);
            self.bits |= EXPORT_MASK.put(used.sum())?;
        }
        // CLRX names a result even where the modifiers leave none.
        let names_all = operands.len() == row.operands.len();
        let mut operands = operands.into_iter();
        for &(slot, ty) in row.operands {
            match register_count(self.gpu, format, self.bits, slot, ty) {
                Some(count) => self.operand(
                    slot,
                    ty,
                    count,
                    operands.next().or((ty == DataType::Number(Immediate::Optional)).then_some("0"))?,
                )?,
                None if names_all => _ = parse_register(operands.next()?)?,
                None => {}
            }
        }
        let mut bytes = self.bits.to_le_bytes()[..format.size.into()].to_vec();
        bytes.extend(self.literal.iter().flat_map(|literal| literal.to_le_bytes()));
        let decoded = decode(self.gpu, &bytes).filter(|_| operands.next().is_none())?;
        (decoded.row.name == row.name && usize::from(decoded.size) == bytes.len())
            .then_some(Assembled { bytes, reference: self.reference })
    }

    fn operand(&mut self, slot: Slot, ty: DataType, count: u16, text: &str) -> Option<()> {
        let field = field_of(self.format, self.bits, slot)?;
        let raw = if let DataType::Number(notation) = ty {
            let value = match notation.parse(text) {
                None if notation == Immediate::Relative => self.refer(Reference::Branch(text.to_owned()))?,
                value => value?,
            };
            if has_channel_on_top(self.format, notation) {
                u8::try_from(value).ok()?.rotate_right(2).into()
            } else {
                value
            }
        } else if let Some(offset) =
            parse_number(text).filter(|_| self.row.class == Class::Smem && slot == Slot::Offset)
        {
            self.bits |= SMEM_IS_IMMEDIATE.put(1)?;
            u32::try_from(offset).ok()?
        } else if count == 0 {
            // CLRX names the register in the field even when it is not read.
            return (text == "off" || parse_register(text).is_some()).then_some(());
        } else {
            let text = self.source_modifiers(slot, text)?;
            let offset = self.operand_code(slot, ty, count, text)?.checked_sub(field.base)?;
            offset.is_multiple_of(field.scale).then_some(u32::from(offset / field.scale))?
        };
        let is_repeat = ty == DataType::Exported && export_position(slot) % 2 == 1 && field.bits.get(self.bits) != 0;
        (!is_repeat || field.bits.get(self.bits) == raw).then_some(())?;
        self.bits |= field.bits.put(raw)?;
        Some(())
    }

    /// Sets the bits for what is wrapped around a source, and returns the source.
    fn source_modifiers<'a>(&mut self, slot: Slot, mut text: &'a str) -> Option<&'a str> {
        let source = self.format.sources.iter().find(|source| source.slot == slot);
        let called = |text: &'a str, name: &str| text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')');
        if let Some(inner) = called(text, "sext") {
            (self.bits, text) = (self.bits | source?.sext?.put(1)?, inner);
        }
        if let Some(inner) = called(text, "neg").or(text
            .strip_prefix('-')
            .filter(|&rest| rest == "0" || !rest.starts_with(|first: char| first.is_ascii_digit())))
        {
            (self.bits, text) = (self.bits | source?.neg.put(1)?, inner);
        }
        if let Some(inner) = called(text, "abs").or(text.strip_prefix('|').and_then(|rest| rest.strip_suffix('|'))) {
            let overlaps_carry = self.row.has(Slot::CarryDst) && self.format.field(Slot::Src2).is_some();
            (self.bits, text) = (self.bits | source.filter(|_| !overlaps_carry)?.abs.put(1)?, inner);
        }
        Some(text)
    }

    fn operand_code(&mut self, slot: Slot, ty: DataType, count: u16, text: &str) -> Option<u16> {
        if let Some((first, named)) = parse_register(text) {
            // The length of an image's address and resource is not encoded, and tools guess differently.
            let is_guessed = self.row.class == Class::Mimg && matches!(slot, Slot::Address | Slot::Resource);
            // CLRX gives the mask of a class test the width of the number.
            let is_guessed =
                is_guessed || self.row.meaning == Meaning::Compare(Condition::OfClass) && slot == Slot::Src1;
            return (is_guessed || named.is_none_or(|named| named == count)).then_some(first);
        }
        let forced = call_arguments(text, "lit").map(|arguments| arguments[0]);
        // Disassemblers write only literals in hexadecimal.
        let is_literal = forced.is_some() || slot == Slot::Constant || text.starts_with("0x") && self.format.size == 4;
        let text = forced.unwrap_or(text);
        let literal = if let Some(number) = parse_number(text) {
            let inline = (-16..1 << ty.bits().min(64)).contains(&number).then(|| inline_code(number as u64, ty));
            if let Some(code) = inline.flatten().filter(|_| !is_literal) {
                return Some(code);
            }
            u32::try_from(number).ok().or(i32::try_from(number).ok().map(|number| number as u32))?
        } else if let Some(number) =
            text.trim_end_matches(['f', 'h']).parse::<f64>().ok().filter(|_| text.contains('.'))
        {
            if let Some(code) = parse_inline_float(text).filter(|_| !is_literal) {
                return Some(code);
            }
            let bits = float_bits(Type::float(ty.bits().clamp(16, 64)), number);
            (if ty.bits() == 64 { bits >> 32 } else { bits }) as u32
        } else {
            text.contains(['&', '>']).then_some(())?;
            self.refer(Reference::Literal(text.to_owned()))?
        };
        self.literal.replace(literal).is_none_or(|earlier| earlier == literal).then_some(code::LITERAL)
    }

    /// Returns the placeholder for the value.
    fn refer(&mut self, reference: Reference) -> Option<u32> {
        self.reference.replace(reference).is_none().then_some(0)
    }
}
