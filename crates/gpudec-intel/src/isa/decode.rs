//! From bits to an instruction.

use super::compaction::COMPACTED;
use super::forms::{DescriptorLayout, Form, Layout, MessageLayout, OperandKind, ROWS_BY_ADDRESS, Slot};
use super::{
    Descriptor, Instruction, Isa, Message, NO_ACCUMULATOR, OpcodeShape, Operand, OperandPlace, Options, Predicate,
    Region, Register, Type, align16,
};
use crate::Platform;

const ALIGN16: u128 = 1 << 8;

/// Of the instruction that some code starts with, valid or not. It may be more than there is.
#[inline]
pub fn size_of_first(code: &[u8]) -> usize {
    if code.get(3).is_some_and(|byte| u128::from(*byte) << 24 & COMPACTED != 0) { 8 } else { 16 }
}

impl Isa {
    /// The instruction that some code starts with. `None` if it is cut off, or has a value that is reserved.
    pub fn decode(&'static self, code: &[u8]) -> Option<Instruction> {
        let (bits, form, is_compact) = self.expand(code)?;
        let mut instruction = Instruction::new(form);
        instruction.options.set(Options::Compacted, is_compact);
        let is_align16 = self.platform < Platform::Gen11 && bits & ALIGN16 != 0;
        let wants_align16 = || form.layout.fixed.iter().any(|(field, _)| field.mask() == ALIGN16);
        let layout = match &form.align16 {
            Some(layout) if is_align16 => layout,
            None if self.platform < Platform::Gen11
                && !form.layout.sources.is_empty()
                && is_align16 != wants_align16() =>
            {
                return None;
            }
            _ => &form.layout,
        };
        read_operands(layout, bits, &mut instruction)?;
        read_controls(layout, bits, &mut instruction)?;
        if is_align16 {
            align16::read(layout, bits, &mut instruction)?;
        }
        Some(instruction)
    }

    /// The 128 bits that an instruction has or stands for, its form, and whether it is compact.
    #[inline]
    pub(super) fn expand(&'static self, code: &[u8]) -> Option<(u128, &'static Form, bool)> {
        let form_of = |bits: u128| {
            let opcode = self.opcode_of(bits)?;
            opcode.form(self.platform, opcode.suffix.get(bits) as usize)
        };
        if size_of_first(code) == 16 {
            let bits = u128::from_le_bytes(*code.first_chunk()?);
            return Some((bits, form_of(bits)?, false));
        }
        let compact = u64::from_le_bytes(*code.first_chunk()?);
        // Before Xe, a compact `math` has its function where a full one has, and that decides how many sources follow.
        let opcode = self.opcode_of(compact.into())?;
        let is_early_math = opcode.row.shape == OpcodeShape::Math && self.platform < Platform::XeLp;
        let any_form = match is_early_math {
            true => form_of(compact.into()),
            false => opcode.form(self.platform, opcode.variants.iter().position(Option::is_some)?),
        };
        let bits = any_form?.compact?.expand(compact)?;
        Some((bits, form_of(bits)?, true))
    }
}

#[inline]
fn read_controls(layout: &Layout, bits: u128, instruction: &mut Instruction) -> Option<()> {
    instruction.channels = layout.channels.get_optional(bits)?.unwrap_or(1);
    instruction.first_channel = layout.first_channel.get_optional(bits)?.unwrap_or(0);
    if layout.hides_channels {
        (instruction.channels, instruction.first_channel) = (1, 0);
    }
    instruction.ignores_mask = layout.ignores_mask.is_set(bits);
    instruction.saturates = layout.saturates.is_set(bits);
    if layout.predicate.field.is_set(bits) {
        instruction.predicate =
            Some(Predicate { grouping: layout.predicate.get(bits)?, is_inverted: layout.is_inverted.is_set(bits) });
    }
    if layout.condition.field.is_empty() {
        instruction.condition = layout.condition.get(bits);
    } else if layout.condition.field.is_set(bits) && layout.has_room_for_condition(instruction.sources.first()) {
        instruction.condition = Some(layout.condition.get(bits)?);
    }
    if instruction.predicate.is_some() || instruction.condition.is_some() {
        instruction.flag = layout.flag.get(bits) as u8;
    }
    let (mut set, mut known) = (0, 0);
    for (option, field, value) in layout.options.iter().filter(|option| option.1.is_set(bits)) {
        set |= field.mask();
        if field.get(bits) == *value {
            (instruction.options, known) = (instruction.options | *option, known | field.mask());
        }
    }
    instruction.scoreboard = instruction.form.scoreboard.decode(layout.scoreboard.get(bits) as u16)?;
    (set == known && (instruction.ignores_mask || !layout.always_ignores_mask)).then_some(())
}

#[inline]
fn read_operands(layout: &Layout, bits: u128, instruction: &mut Instruction) -> Option<()> {
    let (platform, size) = (instruction.form.platform, instruction.size());
    if let Some(slot) = &layout.destination {
        let mut destination = read_operand(slot, bits, platform, size)?;
        let is_payload = layout.message.is_some() && !matches!(destination.place, OperandPlace::Indirect { .. });
        if slot.implied_region.is_some() && (is_payload || destination.region == Region::strides(None, 1)) {
            destination.region = Region::default();
        }
        instruction.destination = Some(destination);
    }
    for (position, slot) in layout.sources.iter().enumerate() {
        if position == 1 && layout.source_count(instruction.sources.first()) == 1 {
            break;
        }
        let source = read_operand(slot, bits, platform, size)?;
        instruction.sources.push(if slot.implied_region.is_some() {
            Operand { region: Region::default(), ..source }
        } else {
            source
        });
    }
    if let (
        OpcodeShape::Sync,
        [source @ Operand { place: OperandPlace::Register { register: Register::NULL, .. }, .. }],
    ) = (instruction.form.row.shape, &mut instruction.sources[..])
    {
        source.ty = None;
    }
    let is_word = |source: &Operand| {
        !matches!(source.place, OperandPlace::Immediate(_)) || matches!(source.ty, Some(Type::Ud | Type::D))
    };
    if instruction.form.awaits_tokens() && !instruction.sources.iter().all(is_word) {
        return None;
    }
    if let Some(message) = &layout.message {
        instruction.message = Some(read_message(message, bits, instruction)?);
    }
    Some(())
}

#[inline(always)]
fn read_operand(slot: &Slot, bits: u128, platform: Platform, size: u32) -> Option<Operand> {
    let kind = slot.kind.get(bits)?;
    if matches!(kind, OperandKind::Immediate | OperandKind::Label) {
        let ty = slot.immediate_type.get_optional(bits)?;
        let place = match ty {
            _ if kind == OperandKind::Label => {
                OperandPlace::Label((slot.immediate.get(bits) as i32).checked_add(if slot.counts_from_next {
                    size as i32
                } else {
                    0
                })?)
            }
            Some(ty) if ty.is_signed_integer() && slot.immediate.width() == 16 => {
                OperandPlace::Immediate(slot.immediate.get_signed(bits) as u64 & ty.mask())
            }
            Some(ty) if ty.bits() < 64 || slot.immediate.width() == 16 => {
                OperandPlace::Immediate(slot.immediate.get(bits) & ty.mask())
            }
            _ if slot.long_immediate.is_empty() => return None,
            _ => OperandPlace::Immediate(slot.long_immediate.get(bits)),
        };
        return Some(Operand::new(place, ty));
    }
    let ty = slot.ty.get_optional(bits)?;
    let place = if slot.is_indirect.is_set(bits) {
        let offset = slot.address_offset.get_signed(bits) as i16;
        (!slot.address.is_empty()).then(|| OperandPlace::Indirect { address: slot.address.get(bits) as u8, offset })?
    } else {
        let register = Register::decode(kind == OperandKind::General, slot.number.get(bits) as u8, platform)?;
        if !slot.accumulator.is_empty() {
            let accumulator = slot.accumulator.get(bits) as u8;
            (accumulator <= NO_ACCUMULATOR).then_some(OperandPlace::Extended { register, accumulator })?
        } else if register == Register::LIST && !slot.list.is_empty() {
            OperandPlace::Gathered { list: slot.list.get(bits) as u8 }
        } else {
            let (bit, step) = (slot.byte.get(bits) as u32 * 8, register.file.element_bits(ty, platform));
            let element = (bit >> step.trailing_zeros()) as u16;
            (bit & (step - 1) == 0 || register == Register::NULL)
                .then_some(OperandPlace::Register { register, element })?
        }
    };
    let vertical = slot.vertical.get_optional(bits)?.filter(|&stride| stride != ROWS_BY_ADDRESS);
    let region =
        Region { vertical, width: slot.width.get_optional(bits)?, horizontal: slot.horizontal.get_optional(bits)? };
    let modifiers = slot.modifiers.get(bits);
    Some(Operand { place, ty, region, is_absolute: modifiers & 1 != 0, is_negated: modifiers & 2 != 0 })
}

fn read_message(layout: &MessageLayout, bits: u128, instruction: &mut Instruction) -> Option<Message> {
    let descriptor = |layout: &DescriptorLayout| match layout.is_in_register.get(bits)? {
        true => Some(Descriptor::Register(layout.element.get(bits) as u8)),
        false => Some(Descriptor::Immediate(layout.immediate.get(bits) as u32)),
    };
    let mut message = Message {
        descriptor: descriptor(&layout.descriptor)?,
        extended: descriptor(&layout.extended)?,
        offset: 0,
        length: None,
    };
    let is_in_register = matches!(message.extended, Descriptor::Register(_));
    if is_in_register {
        message.offset = layout.offset.get(bits) as u32;
        instruction.options.set(Options::ExBSO, layout.is_surface.is_set(bits));
        instruction.options.set(Options::CPS, layout.is_surface.is_set(bits) && layout.is_coarse.is_set(bits));
    }
    if layout.has_length(is_in_register, instruction.options) && instruction.sources.len() == 2 {
        message.length = Some(layout.length.get(bits) as u8);
    }
    // A list of registers takes the bits of the second payload's length, and has that payload too.
    let has_second =
        instruction.form.layout.sources.get(1).is_some_and(|slot| slot.kind.get(bits) == Some(OperandKind::General));
    let is_sound = match instruction.sources[0].place {
        OperandPlace::Gathered { list } => {
            !has_second && (list == 0 || layout.has_length(is_in_register, instruction.options))
        }
        _ => true,
    };
    is_sound.then_some(message)
}
