//! An instruction's operands and the registers that it touches, for programs.

use gpudec_core::{Details, Line, OperandKind, Registers};

use super::forms::Slot;
use super::{
    Descriptor, File, Grouping, Instruction, NO_ACCUMULATOR, OpcodeShape, Operand, OperandPlace, Options, Register,
    Type,
};

fn type_name(ty: Type) -> String {
    let own: &str = ty.into();
    match ty {
        Type::Hf | Type::F | Type::Df => format!("f{}", ty.bits()),
        Type::Bf => "bf16".to_owned(),
        Type::Uv | Type::V | Type::Vf => ["u4x8", "i4x8", "f8x4"][ty as usize - Type::Uv as usize].to_owned(),
        Type::Bf8 | Type::Hf8 | Type::Tf32 | Type::Nf => own.to_owned(),
        _ => format!("{}{}", if ty.is_signed_integer() { 'i' } else { 'u' }, ty.bits()),
    }
}

fn names(first: Register, count: u32) -> impl Iterator<Item = String> {
    (first.number..=u8::MAX).take(count as usize).map(move |number| Register { number, ..first }.name())
}

impl Instruction {
    /// `label` is as for [`Instruction::write`].
    pub fn details(&self, label: impl Fn(i32) -> Option<u64>) -> Details {
        let mut details = Details::default();
        (details.mnemonic, details.registers_known) = (self.form.mnemonic.as_str().to_owned(), true);
        let first_source = usize::from(self.destination.is_some());
        for (index, (slot, operand, is_source)) in self.operands().enumerate() {
            let mut described = self.describe(slot, operand, is_source.then(|| index - first_source), &mut details);
            described.text = Line::capture(|line| self.write_operand(slot, operand, &label, line)).0;
            details.operands.push(described);
        }
        for descriptor in self.message.iter().flat_map(|message| [message.extended, message.descriptor]) {
            let mut described = gpudec_core::Operand::default();
            (described.data_type, described.read) = ("u32".to_owned(), true);
            match descriptor {
                Descriptor::Immediate(bits) => {
                    (described.kind, described.text, described.value) =
                        (OperandKind::Immediate, format!("0x{bits:X}"), Some(bits.into()))
                }
                Descriptor::Register(element) => {
                    (described.kind, described.text) = (OperandKind::Register, format!("a0.{element}"));
                    (described.registers, described.element) =
                        (Some(Registers::one("a", Some(0))), Some(element.into()));
                    details.touch(["a0".to_owned()], true, false);
                }
            }
            details.operands.push(described);
        }
        self.touch_implied(&mut details);
        details
    }

    /// `position` is among the sources.
    fn describe(
        &self,
        slot: &Slot,
        operand: &Operand,
        position: Option<usize>,
        details: &mut Details,
    ) -> gpudec_core::Operand {
        let mut described = gpudec_core::Operand::default();
        let is_source = position.is_some();
        (described.read, described.written, described.neg, described.abs) =
            (is_source, !is_source, operand.is_negated, operand.is_absolute);
        described.data_type = operand.ty.map_or("bits".to_owned(), type_name);
        described.region = operand
            .region
            .horizontal
            .map(|_| [operand.region.vertical, operand.region.width, operand.region.horizontal]);
        match operand.place {
            OperandPlace::Register { register: Register::NULL, .. } => {
                (described.read, described.written) = (false, false)
            }
            OperandPlace::Register { register, .. } | OperandPlace::Extended { register, .. } => {
                let extent = self.extent(slot, operand, position);
                let mut registers =
                    Registers::one(register.file.into(), register.file.is_numbered().then_some(register.number.into()));
                registers.count = extent.map(|extent| extent.0);
                let (count, is_whole) = extent.unwrap_or((1, false));
                details.registers_known &= extent.is_some();
                details.touch(
                    names(register, count),
                    is_source || !is_whole || self.predicate.is_some() && !self.selects(),
                    !is_source,
                );
                match operand.place {
                    OperandPlace::Extended { accumulator: NO_ACCUMULATOR, .. } => {}
                    OperandPlace::Extended { accumulator, .. } => {
                        details.touch([format!("mme{accumulator}")], is_source, !is_source)
                    }
                    OperandPlace::Register { element, .. } => described.element = Some(element.into()),
                    _ => {}
                }
                (described.kind, described.registers) = (OperandKind::Register, Some(registers));
            }
            OperandPlace::Indirect { .. } | OperandPlace::Gathered { .. } => {
                let mut registers = Registers::one("r", None);
                (registers.count, details.registers_known) = (None, false);
                (described.kind, described.registers) = (OperandKind::Register, Some(registers));
                details.touch(
                    [if matches!(operand.place, OperandPlace::Indirect { .. }) { "a0" } else { "s0" }.to_owned()],
                    true,
                    false,
                );
            }
            OperandPlace::Immediate(bits) => {
                (described.kind, described.value) = (OperandKind::Literal, Some(bits.into()))
            }
            OperandPlace::Label(distance) => {
                (described.kind, described.value) = (OperandKind::Target, Some(distance.into()))
            }
        }
        described
    }

    /// Its flag chooses a source, so every channel is written, and a condition leaves the flag as it is.
    fn selects(&self) -> bool {
        matches!(self.form.row.name, "sel" | "csel")
    }

    /// How many registers an operand reaches, and whether it covers all of their bytes.
    fn extent(&self, slot: &Slot, operand: &Operand, position: Option<usize>) -> Option<(u32, bool)> {
        if let Some(lengths) = self.lengths() {
            return position.map_or(lengths.response, |position| lengths.payloads[position]).map(|count| (count, true));
        }
        let (channels, bits) = (u32::from(self.channels), operand.ty.map_or(32, Type::bits));
        let (first, file) = match operand.place {
            OperandPlace::Register { register, element } => (u32::from(element) * bits, register.file),
            OperandPlace::Extended { register, .. } => (0, register.file),
            _ => return None,
        };
        let length = match (self.form.row.shape, position) {
            _ if !matches!(file, File::General | File::Accumulator) => return Some((1, false)),
            (OpcodeShape::Systolic, _) => self.matrix_bits(position)?,
            // The return address and the channels.
            (OpcodeShape::Call, None) | (OpcodeShape::Return | OpcodeShape::IndirectBranch(2), _) => 64,
            (OpcodeShape::Binary, Some(0)) if matches!(self.form.row.name, "pln" | "line") => 4 * bits,
            (OpcodeShape::Binary, Some(1)) if self.form.row.name == "pln" => 2 * channels * bits,
            (OpcodeShape::Math, None) if self.form.mnemonic.as_str() == "math.idiv" => return None,
            _ if !slot.shows_region() && !slot.accumulator.is_empty() => channels * bits,
            _ => (last_element(operand, channels) + 1) * bits,
        };
        let register_bits = 8 * self.form.platform.register_bytes();
        let is_dense = self.form.row.shape == OpcodeShape::Systolic || length == channels * bits;
        Some(((first + length).div_ceil(register_bits), is_dense && first == 0 && length.is_multiple_of(register_bits)))
    }

    fn matrix_bits(&self, position: Option<usize>) -> Option<u32> {
        let (rows, depth) = (u32::from(self.form.suffix_code % 8) + 1, 1 << (self.form.suffix_code / 8));
        let bits = |position: usize| self.sources[position].ty.map(Type::bits);
        // Each step of the depth takes a word from the wider of the two matrices, and at most eight numbers.
        let inner = depth * (32 / bits(1)?.max(bits(2)?)).min(8);
        Some(match position {
            None => rows * u32::from(self.channels) * self.destination?.ty?.bits(),
            Some(0) => rows * u32::from(self.channels) * bits(0)?,
            Some(1) => inner * u32::from(self.channels) * bits(1)?,
            _ => rows * inner * bits(2)? / if self.form.row.name == "dpasw" { 2 } else { 1 },
        })
    }

    fn touch_implied(&self, details: &mut Details) {
        let (row, flag) = (self.form.row, format!("f{}", self.flag / 2));
        match self.predicate.map(|predicate| predicate.grouping) {
            Some(Grouping::AnyV | Grouping::AllV) => {
                details.touch(names(Register { file: File::Flag, number: 0 }, 2), true, false)
            }
            Some(_) => details.touch([flag.clone()], true, false),
            None => {}
        }
        if self.condition.is_some() && !self.selects() {
            details.touch([flag], self.channels < 32, true);
        }
        let writes_accumulator = row.writes_accumulator() || self.options.contains(Options::AccWrEn);
        let bytes = u32::from(self.channels) * self.destination.and_then(|own| own.ty).map_or(4, |ty| ty.bits() / 8);
        let accumulators =
            names(Register { file: File::Accumulator, number: 0 }, bytes.div_ceil(self.form.platform.register_bytes()));
        details.touch(accumulators, row.reads_accumulator(), writes_accumulator);
        let steers_channels = row.is_branch() && row.shape != OpcodeShape::Jump;
        if self.form.layout.shows_channels() {
            details.touch(["ce".to_owned()], !self.ignores_mask || steers_channels, steers_channels);
        }
    }
}

/// The highest element that a channel takes, counted from the operand's first.
fn last_element(operand: &Operand, channels: u32) -> u32 {
    let [vertical, horizontal] =
        [operand.region.vertical, operand.region.horizontal].map(|stride| u32::from(stride.unwrap_or(0)));
    // Without a width, a row ends where the next one starts.
    let width = match (operand.region.width, operand.region.vertical) {
        (Some(width), _) => width.into(),
        (None, Some(1..)) => vertical.checked_div(horizontal).unwrap_or(1),
        _ => channels,
    };
    let width = width.clamp(1, channels);
    (channels / width - 1) * vertical + (width - 1) * horizontal
}
