//! The text of one operand.

use super::Parser;
use super::cursor::{Cursor, Result, integer};
use crate::isa::forms::{OperandKind, Slot};
use crate::isa::{NO_ACCUMULATOR, OpcodeShape, Operand, OperandPlace, Region, Register, Type, floats};

/// The text of a number without its sign, which may have an exponent or a NaN's payload.
fn literal<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    cursor.at();
    let (start, is_part) = (cursor.rest, |letter: char| letter.is_ascii_alphanumeric() || letter == '.');
    let first = cursor.take_while(is_part).to_ascii_lowercase();
    if ["nan", "qnan", "snan"].contains(&&*first) {
        cursor.attempt(|ahead| (ahead.eat("(") && !ahead.word().is_empty() && ahead.eat(")")).then_some(()));
    } else if first != "inf" && !first.starts_with(|digit: char| digit.is_ascii_digit()) {
        return None;
    } else if first.ends_with('e') && !first.starts_with("0x") && (cursor.eat("-") || cursor.eat("+")) {
        cursor.word();
    }
    Some(start[..start.len() - cursor.rest.len()].trim_end())
}

/// An integer in hexadecimal gives a float's bits. In decimal it gives its value.
fn bits_of(text: &str, is_negative: bool, ty: Type) -> Option<u64> {
    let is_raw = text.starts_with(['0']) && text[1..].starts_with(['x', 'X', 'b', 'B']);
    if floats::negated(0, ty).is_some() {
        let bits =
            if is_raw { integer(text).filter(|&bits| bits <= ty.mask()) } else { floats::read(text, ty, integer) };
        return bits.and_then(|bits| if is_negative { floats::negated(bits, ty) } else { Some(bits) });
    }
    let magnitude = integer(text)?;
    let fits = if is_negative {
        magnitude <= ty.mask() / 2 + 1
    } else {
        magnitude <= if ty.is_signed_integer() && !is_raw { ty.mask() / 2 } else { ty.mask() }
    };
    fits.then(|| if is_negative { magnitude.wrapping_neg() & ty.mask() } else { magnitude })
}

impl<'a> Parser<'a> {
    pub(super) fn source(&mut self, slot: &Slot) -> Result<Operand> {
        let (mut start, takes_label) = (self.cursor, slot.kind.values().any(|kind| kind == OperandKind::Label));
        if self.parsed.instruction.form.awaits_tokens() && self.cursor.eat("(") {
            return self.tokens();
        }
        let is_negated = self.cursor.eat("-") || self.cursor.eat("~");
        if let Some(text) = self.cursor.attempt(literal) {
            let ty = self.ty(slot, !slot.immediate_type.is_absent() || !takes_label)?;
            let is_inverted = start.eat("~");
            let bits =
                bits_of(text, is_negated && !is_inverted, if takes_label { Type::D } else { ty.unwrap_or(Type::Ud) });
            let bits = bits.ok_or_else(|| start.mistake(format_args!("`{text}` is no number of this type")))?;
            let bits = if is_inverted { !bits & ty.unwrap_or(Type::Ud).mask() } else { bits };
            return Ok(Operand::new(
                if takes_label { OperandPlace::Label(bits as i32) } else { OperandPlace::Immediate(bits) },
                ty,
            ));
        }
        let label = self.cursor.attempt(|ahead| {
            let name = ahead.word();
            let may_be_label = !name.is_empty() && !is_negated && Register::named(name).is_none();
            (may_be_label && !ahead.rest.starts_with(['[', '.', '<'])).then_some(name)
        });
        if let Some(name) = label {
            self.parsed.labels.push((self.parsed.instruction.sources.len(), name));
            let ty = self.ty(slot, !slot.immediate_type.is_absent())?;
            return Ok(Operand::new(if takes_label { OperandPlace::Label(0) } else { OperandPlace::Immediate(0) }, ty));
        }
        let is_absolute = self.cursor.eat("(abs)");
        Ok(Operand { is_negated, is_absolute, ..self.register_operand(slot, false)? })
    }

    fn tokens(&mut self) -> Result<Operand> {
        let mut tokens = 0;
        while !self.cursor.eat(")") {
            tokens |= 1
                << self.cursor.require("a token such as `$3`", |ahead| {
                    ahead.eat("$").then(|| integer(ahead.word()))?.filter(|&token| token < 32)
                })?;
            self.cursor.eat(",");
        }
        Ok(Operand::new(OperandPlace::Immediate(tokens), Some(Type::Ud)))
    }

    pub(super) fn register_operand(&mut self, slot: &Slot, is_destination: bool) -> Result<Operand> {
        let place = self.place()?;
        let written = self.region()?;
        let is_bare = self.parsed.instruction.form.row.shape == OpcodeShape::Sync
            && matches!(place, OperandPlace::Register { register: Register::NULL, .. });
        let ty = self.ty(slot, !slot.ty.is_absent() && !is_bare)?;
        let stride = u8::from(is_destination || self.parsed.instruction.channels > 1);
        let usual = match slot {
            _ if !slot.width.is_absent() => Region::rows(stride, 1, 0),
            _ if is_destination || self.parsed.instruction.sources.len() == 2 => Region::strides(None, stride),
            _ if slot.vertical.values().any(|vertical| vertical == 1) => Region::strides(Some(stride), 0),
            _ => Region::strides(Some(2 * stride), stride),
        };
        // Where the encoding has no region to choose, IGA passes over one that is written.
        let region = match written {
            _ if slot.shows_region() => written.unwrap_or(usual),
            Some(written) if is_destination && slot.implied_region.is_some() && written != usual => written,
            _ => Region::default(),
        };
        Ok(Operand { region, ..Operand::new(place, ty) })
    }

    fn place(&mut self) -> Result<OperandPlace> {
        let cursor = &mut self.cursor;
        if cursor.eat("r[") {
            let is_list = cursor.eat("s0.");
            if !is_list {
                cursor.expect("a0.")?;
            }
            let element = cursor.number("an element")?;
            let has_offset = !is_list && (cursor.eat(",") || cursor.eat("+") || cursor.rest.starts_with('-'));
            let offset = if has_offset { cursor.number("an offset")? } else { 0 };
            cursor.expect("]")?;
            return Ok(if is_list {
                OperandPlace::Gathered { list: element }
            } else {
                OperandPlace::Indirect { address: element, offset }
            });
        }
        let register = cursor.require("a register", |ahead| Register::named(ahead.word()))?;
        Ok(if cursor.eat(".nomme") {
            OperandPlace::Extended { register, accumulator: NO_ACCUMULATOR }
        } else if cursor.eat(".mme") {
            let number = |ahead: &mut Cursor| ahead.number("").ok().filter(|&number| number < NO_ACCUMULATOR);
            OperandPlace::Extended { register, accumulator: cursor.require("a number up to 7", number)? }
        } else {
            OperandPlace::Register { register, element: if cursor.eat(".") { cursor.number("an element")? } else { 0 } }
        })
    }

    fn region(&mut self) -> Result<Option<Region>> {
        let cursor = &mut self.cursor;
        if !cursor.eat("<") {
            return Ok(None);
        }
        let mut part =
            |end: &str| cursor.attempt(|ahead| ahead.number("").ok().filter(|&number| number <= 32 && ahead.eat(end)));
        let region = Region { vertical: part(";"), width: part(","), horizontal: part(">") };
        region.horizontal.map(|_| Some(region)).ok_or_else(|| cursor.expected("the rest of a region such as `<8;8,1>`"))
    }

    fn ty(&mut self, slot: &Slot, is_encoded: bool) -> Result<Option<Type>> {
        let written = self.cursor.attempt(|ahead| ahead.eat(":").then(|| ahead.word().parse().ok())?);
        match written.or(slot.implied_type) {
            _ if !is_encoded => Ok(None),
            Some(ty) if written.is_some() || !self.cursor.rest.starts_with(':') => Ok(Some(ty)),
            _ => Err(self.cursor.expected("a type such as `:f`")),
        }
    }
}
