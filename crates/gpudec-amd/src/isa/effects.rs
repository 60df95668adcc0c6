//! The registers that an instruction reads and writes, named or not, and its operands for programs.

use gpudec_core::{Details, Line, Registers};

use super::registers::{code, numbered, write_registers};
use super::sets::*;
use super::{Class, DataType, Half, Immediate, Instruction, Modifier, Operand, OperandKind, Slot, Traits};

/// Sorted, and each once.
fn names(codes: impl IntoIterator<Item = u16>) -> Vec<String> {
    let mut codes = Vec::from_iter(codes.into_iter().filter(|&code| code != code::NULL));
    codes.sort_unstable();
    codes.dedup();
    let name = |code: u16| {
        if code == code::SCC { "scc".to_owned() } else { Line::capture(|line| write_registers(code, 1, line)).0 }
    };
    codes.into_iter().map(name).collect()
}

impl Instruction {
    pub(crate) fn is_written(&self, operand: &Operand) -> bool {
        let traits = self.row.traits;
        match operand.slot {
            Slot::Src0 | Slot::Address => traits.contains(Traits::SWAPS),
            // Only flat atomics have a field of their own for the old value.
            Slot::Data => traits.contains(Traits::ATOMIC) && !self.row.has(Slot::Returned) && self.returns(),
            slot => slot.is_written(),
        }
    }

    /// Before gfx10, most 16-bit operations clear the other half of their result's register.
    pub(crate) fn keeps_other_half(&self, result: &Operand) -> bool {
        result.half != Half::NoChoice
            || result.ty.bits() == 16 && self.isa().is(RDNA) && self.row.name().starts_with("v_")
    }

    /// A result counts as read if it is a source too, or if some of it stays in the lanes that are active.
    pub(crate) fn is_read(&self, operand: &Operand) -> bool {
        const PRESERVE: u32 = 2;
        let skips_lanes = self
            .setting(Modifier::RowMask)
            .is_some_and(|rows| rows & self.modifier(Modifier::BankMask) != 15 || !self.has(Modifier::BoundCtrl));

        !operand.slot.is_written()
            || operand.slot == Slot::Dst
                && (self.row.traits.intersects(Traits::READS_DST | Traits::KEEPS_DST | Traits::SWAPS)
                    && !self.row.class.is_data_share()
                    || self.row.traits.contains(Traits::KEEPS_DST)
                    || skips_lanes
                    || self.keeps_other_half(operand)
                    || self.modifier(Modifier::DstUnused) == PRESERVE
                        && self.modifier(Modifier::DstSel) != Modifier::WHOLE)
    }

    /// The registers that it reads, and those that it writes, without naming them.
    fn implicit(&self) -> [Vec<u16>; 2] {
        let Instruction { row, .. } = *self;
        let (isa, has) = (self.isa(), |traits: Traits| row.traits.contains(traits));
        let mask = |first: u16, lanes: u32| first..first + lanes as u16 / 32;
        // A scalar instruction takes as much of EXEC as its type has.
        let exec = row
            .operands
            .first()
            .filter(|first| row.class == Class::Sop1 && first.0 == Slot::Dst)
            .map_or(isa.wave_size(), |first| first.1.bits());
        let ignores_exec = row.class.is_scalar() || matches!(row.name(), "v_readlane_b32" | "v_writelane_b32");
        let is_bounded = row.class.is_data_share()
            && isa.is(GFX9.before())
            && row.class != Class::DsSwizzle
            && !has(Traits::LOCAL_SHARE);
        let uses_m0 = is_bounded
            || [Modifier::Gds, Modifier::Lds, Modifier::RowEnable].into_iter().any(|modifier| self.has(modifier));
        let may_be_private = matches!(row.class, Class::Flat | Class::Scratch) || row.name().starts_with("s_scratch");
        let reads = [
            (has(Traits::READS_SCC), code::SCC..code::SCC + 1),
            (has(Traits::READS_VCC), mask(code::VCC, isa.wave_size())),
            (has(Traits::READS_EXEC) || !ignores_exec, mask(code::EXEC, exec)),
            (has(Traits::READS_M0) || uses_m0, code::M0..code::M0 + 1),
            (may_be_private, mask(code::FLAT_SCRATCH, 64)),
        ];
        let writes = [
            (has(Traits::SETS_SCC), code::SCC..code::SCC + 1),
            (has(Traits::SETS_EXEC), mask(code::EXEC, exec)),
            (has(Traits::SETS_M0), code::M0..code::M0 + 1),
        ];
        [&reads[..], &writes]
            .map(|list| list.iter().filter(|entry| entry.0).flat_map(|entry| entry.1.clone()).collect())
    }

    pub(super) fn implicit_names(&self) -> (Vec<String>, Vec<String>) {
        let [reads, writes] = self.implicit();
        (names(reads), names(writes))
    }

    pub(crate) fn registers_written(&self, operand: &Operand) -> std::ops::Range<u16> {
        let all = self.registers_of(operand);
        // The old value takes the place of the new one, and not that of the expected one.
        if operand.slot == Slot::Data && self.row.name().contains("cmpswap") {
            all.start..all.start + all.len().div_ceil(2) as u16
        } else {
            all
        }
    }

    fn registers_of(&self, operand: &Operand) -> std::ops::Range<u16> {
        let all = operand.registers();
        match operand.slot {
            _ if (code::APERTURES..code::VGPR).contains(&all.start) || all.start == code::NULL => {
                all.start..all.start + 1
            }
            Slot::Resource if self.has(Modifier::R128) => all.start..all.start + 4,
            _ => all,
        }
    }

    pub fn details(&self) -> Details {
        let mut details = Details::default();
        let second = self.second_half();
        details.mnemonic = self.encoding.mnemonic.as_str().to_owned();
        details.second_mnemonic = second.as_ref().map(|second| second.encoding.mnemonic.as_str().to_owned());
        details.registers_known = !(self.row.name().contains("movrel")
            || self.row.name().contains("swaprel")
            || self.row.name().contains("_fork")
            || self.row.name().ends_with("cbranch_join"));
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for half in [Some(self), second.as_ref()].into_iter().flatten() {
            let [implicit_reads, implicit_writes] = half.implicit();
            reads.extend(implicit_reads);
            writes.extend(implicit_writes);
            for operand in
                half.operands.iter().filter(|operand| operand.kind != OperandKind::Number(Immediate::Optional, 0))
            {
                let described = half.describe(operand);
                if described.read {
                    reads.extend(half.registers_of(operand));
                }
                if described.written {
                    writes.extend(half.registers_written(operand));
                }
                details.registers_known &= half.knows_width(operand.ty);
                details.operands.push(described);
            }
        }
        (details.reads, details.writes) = (names(reads), names(writes));
        details
    }

    fn describe(&self, operand: &Operand) -> gpudec_core::Operand {
        use gpudec_core::OperandKind as Kind;
        let mut described = gpudec_core::Operand::default();
        described.text = Line::capture(|line| self.write_operand(operand, self.names_halves(), line)).0;
        // Beside a scalar base, an address is an offset of one word.
        let ty = if operand.slot == Slot::Address && operand.ty == DataType::U64 && operand.registers().len() == 1 {
            DataType::U32
        } else {
            operand.ty
        };
        (described.data_type, described.neg, described.abs) = (ty.name(), operand.neg, operand.abs);
        (described.read, described.written) =
            (self.is_read(operand) && operand.kind != OperandKind::Off, self.is_written(operand));
        described.value = operand.constant().map(i128::from);
        described.kind = match operand.kind {
            OperandKind::Registers { first, count } => {
                let (mut registers, number) = (Registers::default(), numbered(first));
                (registers.file, registers.first) =
                    number.map_or(("special", None), |(file, first)| (file, Some(first.into())));
                registers.count = self.knows_width(operand.ty).then_some(count.into());
                registers.half = [(Half::Low, "low"), (Half::High, "high")]
                    .into_iter()
                    .find(|half| half.0 == operand.half)
                    .map(|half| half.1);
                described.registers = Some(registers);
                Kind::Register
            }
            OperandKind::Inline(_) => Kind::Constant,
            OperandKind::Literal(_) => Kind::Literal,
            OperandKind::Number(notation, value) => {
                described.value = Some(match notation {
                    Immediate::Relative | Immediate::Signed => (value as i16).into(),
                    Immediate::Displacement => (value as i32).into(),
                    _ => value.into(),
                });
                if notation == Immediate::Relative { Kind::Target } else { Kind::Immediate }
            }
            OperandKind::Off => Kind::Off,
        };
        described
    }
}

impl DataType {
    /// For programs and people.
    pub(super) fn name(self) -> String {
        use DataType::*;
        match self {
            F16Twice => "f16x2",
            Words(_) | Doubles(_) | Halves(_) | Texels | Gathered | Exported => "data",
            Matrix(..) | Minifloats => "matrix",
            BufferAddress | Coordinates(_) | Ray(..) => "address",
            Number(_) => "number",
            _ => return format!("{self:?}").to_ascii_lowercase(),
        }
        .to_owned()
    }
}
