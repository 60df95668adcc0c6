//! From an instruction to bits.

use arrayvec::ArrayVec;

use super::field::{FieldWriter, field};
use super::forms::{DescriptorLayout, MessageLayout, OperandKind, ROWS_BY_ADDRESS, Slot, suffix_field};
use super::part::InstructionPart;
use super::{
    Descriptor, File, Instruction, Message, OpcodeShape, Operand, OperandPlace, Options, Region, Register, Type,
    align16,
};
use crate::Platform;

type EncodingFault = (InstructionPart, String);

fn require(holds: bool, cause: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(cause) }
}

impl Instruction {
    pub fn encode(&self) -> Result<ArrayVec<u8, 16>, EncodingFault> {
        let writer = self.write_bits()?;
        if !self.options.contains(Options::Compacted) {
            return Ok(writer.bits.to_le_bytes().into());
        }
        let compact = self.form.compact.and_then(|compact| compact.compact(writer));
        let compact =
            compact.ok_or((InstructionPart::Options, "it has no compact form; remove `Compacted`".to_owned()))?;
        Ok(compact.to_le_bytes().into_iter().collect())
    }

    fn write_bits(&self) -> Result<FieldWriter, EncodingFault> {
        let (form, layout, mut writer) = (self.form, &self.form.layout, FieldWriter::default());
        let at = |part: InstructionPart| {
            move |cause: &str| (part, format!("`{}` on {} {cause}", form.mnemonic.as_str(), form.platform))
        };
        writer.put(&field("0-6"), form.row.opcode(form.platform).unwrap_or_default());
        writer.put(&suffix_field(form.platform, form.row), form.suffix_code);
        layout.fixed.iter().for_each(|(field, value)| _ = writer.put(field, *value));

        let mut plain = self.clone();
        align16::write(&mut plain, &mut writer).map_err(|(part, cause)| at(part)(cause))?;
        let mut operand = |slot: &Slot, operand: &Operand| plain.put_operand(slot, operand, &mut writer);
        for (position, (slot, source)) in layout.sources.iter().zip(&plain.sources).enumerate() {
            operand(slot, source).map_err(at(InstructionPart::Source(position)))?;
        }
        if let Some((slot, destination)) = layout.destination.as_ref().zip(plain.destination) {
            operand(slot, &destination).map_err(at(InstructionPart::Destination))?;
        }
        if let Some((slot, &source)) = layout.mirror.as_ref().zip(plain.sources.first()) {
            operand(slot, &Operand { region: Region::strides(None, 1), ..source })
                .map_err(at(InstructionPart::Source(0)))?;
        }
        plain.write_controls(&mut writer).map_err(|(part, cause)| at(part)(cause))?;
        let mut options = self.options - Options::Compacted;
        if let Some((message_layout, message)) = layout.message.as_ref().zip(self.message) {
            options =
                self.write_message(message_layout, message, &mut writer).map_err(|(part, cause)| at(part)(cause))?;
        }
        for (_, field, value) in layout.options.iter().filter(|option| options.contains(option.0)) {
            require(writer.put(field, *value), "cannot take these options together")
                .map_err(at(InstructionPart::Options))?;
        }
        for (option, field, _) in &layout.options {
            writer.used |= field.mask();
            options -= *option;
        }
        match options.iter_names().next() {
            Some((name, _)) => Err(at(InstructionPart::Options)(&format!("cannot take `{name}` here"))),
            None => Ok(writer),
        }
    }

    fn write_controls(&self, writer: &mut FieldWriter) -> Result<(), (InstructionPart, &'static str)> {
        let (layout, has_flag) = (&self.form.layout, self.predicate.is_some() || self.condition.is_some());
        let check = |part: InstructionPart, holds: bool, cause: &'static str| {
            require(holds, cause).map_err(|cause| (part, cause))
        };
        let channels = Some(self.channels).filter(|&count| count != 1 || !layout.channels.is_absent());
        let first = Some(self.first_channel).filter(|&first| first != 0 || !layout.first_channel.is_absent());
        check(
            InstructionPart::Channels,
            writer.put_optional(&layout.channels, channels),
            "cannot have this many channels",
        )?;
        check(
            InstructionPart::Channels,
            writer.put_optional(&layout.first_channel, first),
            "cannot start at this channel",
        )?;
        check(InstructionPart::Predicate, writer.put(&layout.ignores_mask, self.ignores_mask), "cannot take `(W)`")?;
        let fits = match self.predicate {
            Some(predicate) => {
                writer.put_code(&layout.predicate, predicate.grouping)
                    && writer.put(&layout.is_inverted, predicate.is_inverted)
            }
            None => writer.put(&layout.predicate.field, false),
        };
        check(InstructionPart::Predicate, fits, "cannot take this predicate")?;
        let has_room = layout.has_room_for_condition(self.sources.first());
        let fits = match self.condition {
            Some(condition) => has_room && writer.put_code(&layout.condition, condition),
            None => !has_room || writer.put(&layout.condition.field, false),
        };
        check(InstructionPart::Condition, fits, "cannot take this condition")?;
        if has_flag || self.form.platform < Platform::XeHpc {
            let part = if self.predicate.is_some() { InstructionPart::Predicate } else { InstructionPart::Condition };
            check(part, writer.put(&layout.flag, self.flag), "has no such flag")?;
            writer.used |= layout.is_inverted.mask();
        }
        check(InstructionPart::Destination, writer.put(&layout.saturates, self.saturates), "cannot saturate")?;
        let code = self.form.scoreboard.encode(self.scoreboard);
        check(
            InstructionPart::Options,
            code.is_some_and(|code| writer.put(&layout.scoreboard, code)),
            "cannot take these distances and tokens",
        )
    }

    fn put_operand(&self, slot: &Slot, operand: &Operand, writer: &mut FieldWriter) -> Result<(), &'static str> {
        const TYPE: &str = "cannot take this type here, or not with those of the other operands";
        let modifiers = u8::from(operand.is_absolute) | u8::from(operand.is_negated) << 1;
        match operand.place {
            OperandPlace::Label(distance) => {
                require(writer.put_code(&slot.kind, OperandKind::Label), "cannot take a label here")?;
                require(writer.put_optional(&slot.immediate_type, operand.ty), TYPE)?;
                let distance = i64::from(distance) - if slot.counts_from_next { self.size().into() } else { 0 };
                return require(writer.put_signed(&slot.immediate, distance), "cannot reach this far");
            }
            OperandPlace::Immediate(bits) => {
                require(writer.put_code(&slot.kind, OperandKind::Immediate), "cannot take a number here")?;
                require(writer.put_optional(&slot.immediate_type, operand.ty), TYPE)?;
                // The bit that tells general registers from others means nothing for a number.
                writer.used &= !slot.kind.field.place(if self.form.platform < Platform::XeLp { 0 } else { 1 });
                let signed = operand.ty.filter(|ty| ty.is_signed_integer() && slot.immediate.width() == 16);
                let fits = match operand.ty.map(Type::bits) {
                    _ if signed.is_some() => {
                        signed.is_some_and(|ty| writer.put_signed(&slot.immediate, ty.sign_extend(bits)))
                    }
                    Some(64) if slot.immediate.width() == 32 => {
                        !slot.long_immediate.is_empty() && writer.put(&slot.long_immediate, bits)
                    }
                    Some(16) if slot.immediate.width() == 32 => writer.put(&slot.immediate, bits << 16 | bits),
                    _ => writer.put(&slot.immediate, bits),
                };
                return require(fits, "has no room for this number");
            }
            OperandPlace::Indirect { address, offset } => {
                require(
                    !slot.address.is_empty() && writer.put(&slot.is_indirect, true),
                    "cannot address registers through `a0` here",
                )?;
                require(writer.put(&slot.address, address), "has no such element of `a0`")?;
                require(writer.put_signed(&slot.address_offset, offset.into()), "cannot take this offset")?;
                // On Xe, the offset takes the bit that tells general registers from others.
                writer.put_code(&slot.kind, OperandKind::General);
                writer.used |= slot.kind.field.mask();
            }
            OperandPlace::Gathered { list } => {
                require(!slot.list.is_empty() && writer.put(&slot.list, list), "cannot take this list of registers")?;
                self.write_register(slot, Register::LIST, writer)?;
            }
            OperandPlace::Extended { register, accumulator } => {
                require(
                    !slot.accumulator.is_empty() && writer.put(&slot.accumulator, accumulator),
                    "cannot take a math accumulator",
                )?;
                self.write_register(slot, register, writer)?;
            }
            OperandPlace::Register { register: Register::NULL, .. } if self.form.row.shape == OpcodeShape::Sync => {
                return require(writer.put_code(&slot.kind, OperandKind::Architecture), "cannot take `null`");
            }
            OperandPlace::Register { register, element } => {
                require(slot.accumulator.is_empty(), "needs a math accumulator, such as `.mme0` or `.nomme`")?;
                let bit = u32::from(element) * register.file.element_bits(operand.ty, self.form.platform);
                require(bit.is_multiple_of(8) && writer.put(&slot.byte, bit / 8), "cannot start at this element")?;
                self.write_register(slot, register, writer)?;
            }
        }
        require(writer.put_optional(&slot.ty, operand.ty), TYPE)?;
        require(writer.put(&slot.modifiers, modifiers), "cannot take a sign or `(abs)` here")?;
        let region = match slot.implied_region {
            Some(implied) if operand.region == Region::default() => implied(self.channels, operand.ty),
            _ => operand.region,
        };
        let vertical = region.vertical.or(region.width.map(|_| ROWS_BY_ADDRESS));
        let fits = writer.put_optional(&slot.vertical, vertical)
            && writer.put_optional(&slot.width, region.width)
            && writer.put_optional(&slot.horizontal, region.horizontal);
        require(fits, "cannot take this region here")
    }

    fn write_register(&self, slot: &Slot, register: Register, writer: &mut FieldWriter) -> Result<(), &'static str> {
        let kind = if register.file == File::General { OperandKind::General } else { OperandKind::Architecture };
        let code = register.encode(self.form.platform).ok_or("has no such register")?;
        writer.put(&slot.is_indirect, false);
        require(writer.put_code(&slot.kind, kind) && writer.put(&slot.number, code), "cannot take this register here")
    }

    /// Returns the options that are left.
    fn write_message(
        &self,
        layout: &MessageLayout,
        message: Message,
        writer: &mut FieldWriter,
    ) -> Result<Options, (InstructionPart, &'static str)> {
        const ENDS_THREAD: u32 = 1 << 5;
        let mut options = self.options - Options::Compacted;
        let mut descriptor = |layout: &DescriptorLayout, descriptor: Descriptor| match descriptor {
            Descriptor::Immediate(bits) => {
                writer.put_code(&layout.is_in_register, false) && writer.put(&layout.immediate, bits)
            }
            Descriptor::Register(element) => {
                writer.put(
                    &layout.register,
                    Register { file: File::Address, number: 0 }.encode(self.form.platform).unwrap_or_default(),
                );
                writer.put_code(&layout.is_in_register, true) && writer.put(&layout.element, element)
            }
        };
        let extended = match message.extended {
            // Before Xe, the option is a bit of this descriptor.
            Descriptor::Immediate(bits) if self.form.platform < Platform::XeLp && options.contains(Options::EOT) => {
                Descriptor::Immediate(bits | ENDS_THREAD)
            }
            extended => extended,
        };
        require(descriptor(&layout.descriptor, message.descriptor), "cannot take this descriptor")
            .map_err(|cause| (InstructionPart::Descriptor, cause))?;
        let is_in_register = matches!(extended, Descriptor::Register(_));
        let fits = descriptor(&layout.extended, extended)
            && if is_in_register { writer.put(&layout.offset, message.offset) } else { message.offset == 0 };
        require(fits, "cannot take this extended descriptor").map_err(|cause| (InstructionPart::Extended, cause))?;
        if is_in_register && options.contains(Options::ExBSO) && writer.put(&layout.is_surface, true) {
            options -= Options::ExBSO;
            options.set(Options::CPS, !writer.put(&layout.is_coarse, options.contains(Options::CPS)));
        }
        // Gen9 takes the size of the data from here even if the descriptor is in a register.
        let has_halves = self.destination.iter().chain(&self.sources).any(|payload| payload.ty == Some(Type::Hf));
        if self.form.platform == Platform::Gen9 && has_halves && matches!(message.descriptor, Descriptor::Register(_)) {
            writer.put(&field("126"), true);
        }
        let is_null =
            |source: &Operand| matches!(source.place, OperandPlace::Register { register: Register::NULL, .. });
        let (fits, cause) = match (message.length, layout.has_length(is_in_register, self.options)) {
            (_, false) if matches!(self.sources[0].place, OperandPlace::Gathered { list: 1.. }) => {
                (false, "needs `ExBSO` to take a list of registers")
            }
            (Some(length), true) => (writer.put(&layout.length, length), "cannot take a payload this long"),
            (None, true) => (self.sources.get(1).is_none_or(is_null), "needs the payload's length, as in `r8:2`"),
            (length, false) => (length.is_none(), "has the payload's length in the extended descriptor"),
        };
        require(fits, cause).map(|()| options).map_err(|cause| (InstructionPart::Source(1), cause))
    }
}
