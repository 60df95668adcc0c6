//! From the text of operands to the bits of their fields.

use gpudec_ir::{Type, float_bits};

use super::words::Word;
use super::{Encoder, Reference};
use crate::isa::constants::{inline_code, parse_inline_float};
use crate::isa::encoding::{Accepts, Layout};
use crate::isa::notation::called;
use crate::isa::registers::{code, parse_register, untranslate};
use crate::isa::{Class, Condition, DataType, Immediate, Meaning, Slot, parse_number};

impl Encoder {
    pub(super) fn operands(&mut self, words: &[Word]) -> Option<()> {
        let encoding = self.draft.encoding;
        // CLRX names a result even where the modifiers leave none.
        let names_all = words.len() == encoding.operands.len();
        let mut words = words.iter().copied();
        for layout in &encoding.operands {
            let omitted =
                (layout.ty == DataType::Number(Immediate::Optional)).then_some(Word { text: "0", original: "0" });
            match self.draft.register_count(layout) {
                Some(_)
                    if layout.slot == Slot::Address
                        && matches!(encoding.row.class, Class::Mimg | Class::Sample | Class::Bvh) =>
                {
                    self.image_address(layout, words.next()?.text)?
                }
                Some(count) => self.operand(layout, count, words.next().or(omitted)?)?,
                None if names_all => _ = parse_register(words.next()?.text)?,
                None => {}
            }
        }
        words.next().is_none().then_some(())
    }

    /// Tools guess differently at the length of an address, so only where each part starts is read.
    fn image_address(&mut self, layout: &Layout, text: &str) -> Option<()> {
        let list = text.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(text);
        let numbers =
            list.split(',').map(|part| u8::try_from(parse_register(part.trim())?.0.checked_sub(code::VGPR)?).ok());
        let numbers: Vec<u8> = numbers.collect::<Option<_>>()?;
        self.draft.bits |= layout.field.bits.place(numbers[0].into());
        self.more_addresses = numbers[1..].to_vec();
        (self.draft.address_parts(layout.ty)?.len() == numbers.len()).then_some(())
    }

    fn operand(&mut self, layout: &Layout, count: u16, word: Word) -> Option<()> {
        let (field, isa) = (self.draft.field_of(layout), self.draft.isa());
        let notation = if let DataType::Number(notation) = layout.ty { Some(notation) } else { field.number };
        let raw = if let Some(notation) = notation {
            match (notation.parse(word.text, isa), notation) {
                (None, Immediate::Relative) => self.refer(Reference::Branch(word.original.to_owned()))?,
                (value, Immediate::Displacement) => field.bits.wrap(value? as i32)?,
                (value, _) => value?,
            }
        } else if count == 0 {
            // CLRX names the register in the field even when it is not read.
            let is_named = layout.field.count.is_none() && parse_register(word.text).is_some();
            return (word.text == "off" || word.text == "null" || is_named).then_some(());
        } else {
            let text = self.source_modifiers(layout, word.text)?;
            let mut code = self.operand_code(layout, count, text, word.original)?;
            if let Some(switch) = field.switch.filter(|switch| code / 256 == switch.base / 256) {
                self.draft.bits |= switch.bit.mask();
                code = untranslate(isa, code)? - switch.base + code::VGPR;
            } else {
                code = untranslate(isa, code)?;
            }
            let offset = code.checked_sub(field.base)?;
            offset.is_multiple_of(field.scale).then_some(u32::from(offset / field.scale))?
        };
        let earlier = field.bits.get(self.draft.bits);
        if layout.ty == DataType::Exported && earlier != 0 && earlier != raw {
            return None;
        }
        self.draft.bits |= field.bits.put(raw)?;
        Some(())
    }

    /// Sets the bits for what is wrapped around a source, and returns the source.
    fn source_modifiers<'a>(&mut self, layout: &Layout, mut text: &'a str) -> Option<&'a str> {
        let mut set = |mask: u64| (mask != 0).then(|| self.draft.bits |= u128::from(mask));
        if let Some(inner) = called(text, "sext") {
            (_, text) = (set(layout.sext)?, inner);
        }
        let negated = text
            .strip_prefix('-')
            .filter(|&rest| rest == "0" || !rest.starts_with(|first: char| first.is_ascii_digit()));
        if let Some(inner) = called(text, "neg").or(negated) {
            (_, text) = (set(layout.neg)?, inner);
        }
        if let Some(inner) = called(text, "abs").or(text.strip_prefix('|').and_then(|rest| rest.strip_suffix('|'))) {
            (_, text) = (set(layout.abs)?, inner);
        }
        match text.rsplit_once('.') {
            Some((register, half @ ("l" | "h"))) if parse_register(register).is_some() => {
                if half == "h" {
                    set(layout.high).map(|()| register)
                } else {
                    Some(register)
                }
            }
            _ => Some(text),
        }
    }

    fn operand_code(&mut self, layout: &Layout, count: u16, text: &str, original: &str) -> Option<u16> {
        let (&Layout { slot, ty, .. }, isa, row) = (layout, self.draft.isa(), self.draft.row);
        if let Some((first, named)) = parse_register(text) {
            // CLRX gives the mask of a class test the width of the number. Tools that do not know the size of the
            // wavefront guess at the width of masks and matrices, and AMD's at that of a resource.
            let is_guessed = row.meaning == Meaning::Compare(Condition::OfClass) && slot == Slot::Src1
                || matches!(ty, DataType::Mask | DataType::Matrix(..))
                || slot == Slot::Resource;
            // The top bit of the number would choose a half.
            let is_reachable = !(layout.is_half && !self.draft.encoding.is_long() && first >= code::VGPR + 0x80);
            return (is_reachable && (is_guessed || named.is_none_or(|named| named == count))).then_some(first);
        }
        let forced = called(text, "lit");
        // Disassemblers write only literals in hexadecimal.
        let is_literal = forced.is_some()
            || slot == Slot::Constant
            || text.starts_with("0x") && layout.accepts.contains(Accepts::LITERAL);
        let text = forced.unwrap_or(text);
        let literal = if let Some(number) = parse_number(text) {
            let inline = (-16..1 << ty.bits().min(64)).contains(&number).then(|| inline_code(isa, number as u64, ty));
            if let Some(code) = inline.flatten()
                && !is_literal
            {
                return Some(code);
            }
            // Some versions of LLVM write all 64 bits of the value that a literal gives.
            let word =
                if ty == DataType::F64 && number >> 32 > 0 && number as u32 == 0 { number >> 32 } else { number };
            let extended = u64::try_from(word).ok().and_then(|word| i32::try_from(word as i64).ok());
            u32::try_from(word).ok().or(i32::try_from(word).ok().or(extended).map(|word| word as u32))?
        } else if let Ok(number) = text.trim_end_matches(['f', 'h']).parse::<f64>()
            && text.contains('.')
        {
            if let Some(code) = parse_inline_float(isa, number)
                && !is_literal
            {
                return Some(code);
            }
            let bits = float_bits(Type::float(ty.bits().clamp(16, 64)), number);
            (if ty.bits() == 64 { bits >> 32 } else { bits }) as u32
        } else {
            // Mesa fills in the scratch resource when it loads a shader.
            if !text.contains(['&', '>', '@']) && !text.starts_with("scratch_rsrc_dword") {
                return None;
            }
            self.refer(Reference::Literal(original.to_owned()))?
        };
        self.literal.replace(literal).is_none_or(|earlier| earlier == literal).then_some(code::LITERAL)
    }

    /// Returns the placeholder for the value.
    fn refer(&mut self, reference: Reference) -> Option<u32> {
        self.reference.replace(reference).is_none().then_some(0)
    }
}
