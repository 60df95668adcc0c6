//! An instruction's text: IGA's, with single spaces.

use gpudec_core::Line;

use super::forms::Slot;
use super::{
    Descriptor, Grouping, Instruction, NO_ACCUMULATOR, OpcodeShape, Operand, OperandPlace, Region, Register, Type,
    floats,
};

#[inline(always)]
fn write_name(name: impl Into<&'static str>, line: &mut Line) {
    name.into().bytes().for_each(|letter| line.push_many(letter, 1));
}

fn write_hex(number: u64, least_digits: u32, line: &mut Line) {
    line.push_str("0x");
    for digit in (0..least_digits.max((number | 1).ilog2() / 4 + 1)).rev() {
        line.push_many(b"0123456789ABCDEF"[(number >> (4 * digit) & 15) as usize], 1);
    }
}

#[inline(always)]
fn write_numbered(before: &'static str, number: impl Into<i64>, line: &mut Line) {
    line.push_str(before);
    line.push_decimal(number.into());
}

#[inline(always)]
fn write_register(register: Register, line: &mut Line) {
    write_name(register.file, line);
    if register.file.is_numbered() {
        line.push_decimal(register.number.into());
    }
}

#[inline(always)]
fn write_region(region: Region, line: &mut Line) {
    let Some(horizontal) = region.horizontal else { return };
    line.push_str("<");
    for (part, end) in [(region.vertical, ";"), (region.width, ","), (Some(horizontal), ">")] {
        if let Some(part) = part {
            line.push_decimal(part.into());
            line.push_str(end);
        }
    }
}

fn write_descriptor(descriptor: Descriptor, least_digits: u32, line: &mut Line) {
    match descriptor {
        Descriptor::Immediate(bits) => write_hex(bits.into(), least_digits, line),
        Descriptor::Register(element) => write_numbered("a0.", element, line),
    }
}

impl Instruction {
    /// `label` is given a distance, and returns the number of the label there, if there is one.
    pub fn write(&self, label: impl Fn(i32) -> Option<u64>, line: &mut Line) {
        let layout = &self.form.layout;
        self.write_predicate(line);
        line.push_piece(&self.form.mnemonic);
        if layout.shows_channels() {
            write_numbered(" (", self.channels, line);
            write_numbered("|M", self.first_channel, line);
            line.push_str(")");
        }
        if let Some(condition) = self.condition {
            line.push_str(" (");
            write_name(condition, line);
            line.push_str(")");
            self.write_flag(line);
        }
        for (slot, operand, is_source) in self.operands() {
            line.push_str(" ");
            if self.saturates && !is_source {
                line.push_str("(sat)");
            }
            self.write_operand(slot, operand, &label, line);
        }

        if let Some(message) = self.message {
            message.length.into_iter().for_each(|length| write_numbered(":", length, line));
            line.push_str(" ");
            if message.offset != 0 {
                write_hex(message.offset.into(), 1, line);
                line.push_str(":");
            }
            write_descriptor(message.extended, 1, line);
            line.push_str(" ");
            write_descriptor(message.descriptor, 8, line);
        }
        self.write_options(line);
    }

    /// With distances in place of labels.
    pub fn text(&self) -> String {
        Line::capture(|line| self.write(|_| None, line)).0
    }

    /// Each with its fields, and whether it is a source.
    #[inline(always)]
    pub(super) fn operands(&self) -> impl Iterator<Item = (&'static Slot, &Operand, bool)> {
        let layout = &self.form.layout;
        let destination =
            layout.destination.iter().zip(&self.destination).map(|(slot, operand)| (slot, operand, false));
        destination.chain(layout.sources.iter().zip(&self.sources).map(|(slot, operand)| (slot, operand, true)))
    }

    fn write_flag(&self, line: &mut Line) {
        write_numbered("f", self.flag / 2, line);
        write_numbered(".", self.flag % 2, line);
    }

    #[inline]
    fn write_predicate(&self, line: &mut Line) {
        let Some(predicate) = self.predicate else {
            return if self.ignores_mask {
                line.push_str("(W) ")
            };
        };
        line.push_str(if self.ignores_mask { "(W&" } else { "(" });
        line.push_many(b'~', predicate.is_inverted.into());
        self.write_flag(line);
        if predicate.grouping != Grouping::Own {
            line.push_str(".");
            write_name(predicate.grouping, line);
        }
        line.push_str(") ");
    }

    #[inline]
    pub(super) fn write_operand(
        &self,
        slot: &Slot,
        operand: &Operand,
        label: &impl Fn(i32) -> Option<u64>,
        line: &mut Line,
    ) {
        if operand.is_negated {
            line.push_str(if self.form.row.is_logic() && !operand.is_absolute { "~" } else { "-" });
        }
        if operand.is_absolute {
            line.push_str("(abs)");
        }
        match operand.place {
            OperandPlace::Register { register, element } => {
                write_register(register, line);
                if element != 0 || !slot.hides_element && register.file.has_elements() {
                    write_numbered(".", element, line);
                }
            }
            OperandPlace::Extended { register, accumulator } => {
                write_register(register, line);
                if accumulator == NO_ACCUMULATOR {
                    line.push_str(".nomme")
                } else {
                    write_numbered(".mme", accumulator, line)
                }
            }
            OperandPlace::Indirect { address, offset } => {
                write_numbered("r[a0.", address, line);
                if offset != 0 {
                    write_numbered(",", offset, line);
                }
                line.push_str("]");
            }
            OperandPlace::Gathered { list } => {
                write_numbered("r[s0.", list, line);
                line.push_str("]");
            }
            OperandPlace::Immediate(tokens) if self.form.awaits_tokens() => {
                line.push_str("(");
                for (position, token) in (0..32).filter(|token| tokens >> token & 1 == 1).enumerate() {
                    write_numbered(if position == 0 { "$" } else { ",$" }, token, line);
                }
                return line.push_str(")");
            }
            OperandPlace::Immediate(bits) => match operand.ty.unwrap_or(Type::Ud) {
                ty if ty.is_signed_integer() => line.push_decimal(ty.sign_extend(bits)),
                ty => match floats::write(bits, ty) {
                    Some(text) => line.push_str(&text),
                    None => write_hex(bits, 1, line),
                },
            },
            OperandPlace::Label(distance) => match label(distance) {
                Some(number) => write_numbered("L", number as i64, line),
                None => line.push_decimal(distance.into()),
            },
        }
        // Older versions of IGA expect no region here, and encode another for a single channel if they find one.
        if slot.accumulator.is_empty() || operand.region != Region::rows((self.channels > 1).into(), 1, 0) {
            write_region(operand.region, line);
        }
        let is_implied = operand.ty == slot.implied_type
            && (self.form.row.shape != OpcodeShape::Sync || matches!(operand.place, OperandPlace::Immediate(_)));
        if !is_implied && let Some(ty) = operand.ty {
            line.push_str(":");
            write_name(ty, line);
        }
    }

    #[inline]
    fn write_options(&self, line: &mut Line) {
        if self.options.is_empty() && self.scoreboard == Default::default() {
            return;
        }
        line.push_str(" {");
        for (name, _) in self.options.iter_names() {
            line.extend([name, ","]);
        }
        if self.scoreboard.skips_accumulator {
            line.push_str("NoAccSBSet,");
        }
        if let Some((pipe, distance)) = self.scoreboard.distance {
            write_name(pipe, line);
            write_numbered("@", distance, line);
            line.push_str(",");
        }
        if let Some((usage, token)) = self.scoreboard.token {
            write_numbered("$", token, line);
            write_name(usage, line);
            line.push_str(",");
        }
        line.take_back(1);
        line.push_str("}");
    }
}
