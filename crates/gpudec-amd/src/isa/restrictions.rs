//! What LLVM's assembler refuses though it decodes: combinations that the hardware forbids, and a few that LLVM has no
//! syntax for. A listing keeps such instructions as words, so that it always assembles.

use arrayvec::ArrayVec;

use super::formats::{EXPORT_MASK, Form};
use super::registers::code;
use super::sets::*;
use super::{Class, DataType, Immediate, Instruction, Meaning, Modifier, Operand, OperandKind, Slot, Traits};

impl Instruction {
    /// `second` is the other half of a dual-issue pair.
    #[inline]
    pub(super) fn is_permitted(&self, second: Option<&Instruction>) -> bool {
        use Class::*;
        match self.row.class {
            Sop1 | Sop2 | Sopc | Sopp | Ds | DsPair | DsSwizzle | Ldsdir => true,
            Sopk => {
                !self.row.name.starts_with(b"s_waitcnt") || self.isa().is(GFX10) || self.names(Slot::Src0, code::NULL)
            }
            Smem | Prefetch | Flat | Global | Scratch | Mubuf | Mtbuf => self.is_permitted_access(),
            Mimg | Sample | Bvh => self.is_permitted_access() && self.is_permitted_image(),
            // A compressed export has both channels of a register, or neither.
            Exp => {
                !self.has(Modifier::Compr)
                    || EXPORT_MASK.get(self.bits).is_multiple_of(3)
                        && EXPORT_MASK.get(self.bits) & 3 != 1
                        && EXPORT_MASK.get(self.bits) & 3 != 2
            }

            _ => {
                self.fits_scalar_bus(second)
                    && self.is_permitted_arithmetic()
                    && second.is_none_or(|second| self.avoids_banks_of(second))
            }
        }
    }

    fn names(&self, slot: Slot, register: u16) -> bool {
        self.operand(slot).is_some_and(|operand| operand.registers().contains(&register))
    }

    /// A vector instruction reads at most one scalar value, or two from gfx10 on.
    fn fits_scalar_bus(&self, second: Option<&Instruction>) -> bool {
        let mut values = ArrayVec::<OperandKind, 12>::new();
        for half in [Some(self), second].into_iter().flatten() {
            let is_scalar = |operand: &&Operand| match operand.kind {
                OperandKind::Registers { first, .. } => {
                    first < code::LDS_DIRECT && first != code::NULL && !operand.slot.is_written()
                }
                OperandKind::Literal(_) => true,
                _ => false,
            };
            let implicit =
                [(Traits::READS_VCC, code::VCC, self.isa().wave_size() as u16 / 32), (Traits::READS_M0, code::M0, 1)];
            let implicit = implicit.into_iter().filter(|entry| half.row.traits.contains(entry.0));
            let named = half.operands.iter().filter(is_scalar).map(|operand| operand.kind);
            for value in named.chain(implicit.map(|(_, first, count)| OperandKind::Registers { first, count })) {
                if !values.contains(&value) {
                    values.push(value);
                }
            }
        }
        let is_wide_shift = || self.row.name().contains("rev_") && self.operands[0].ty.bits() == 64;
        match values.len() {
            0 | 1 => true,
            2 if self.isa().is(RDNA) => !is_wide_shift(),
            2 => self.row.meaning == Meaning::WriteLane && self.names(Slot::Src1, code::M0),
            _ => false,
        }
    }

    #[inline]
    fn is_permitted_arithmetic(&self) -> bool {
        let is_odd = |operand: &Operand| match operand.kind {
            OperandKind::Registers { first: code::LDS_DIRECT, .. } => {
                self.row.name().contains("rev_") && self.row.has(Slot::Src1)
            }
            OperandKind::Literal(bits) => {
                operand.ty == DataType::F64 && (operand.neg || operand.abs || (1..=64).contains(&bits))
            }
            OperandKind::Inline(_) if self.row.class == Class::Mfma => self.isa().is(GFX908),
            _ => operand.sext && (operand.neg || operand.abs),
        };
        if self.operands.iter().any(is_odd) {
            return false;
        }
        match self.row.class {
            Class::Mfma | Class::ScaledMfma => {
                let [result, addend] = [0, 3].map(|index| self.operands[index].registers());
                result.len() <= 4
                    || self.operands[1].ty == DataType::Minifloats
                    || result == addend
                    || result.end <= addend.start
                    || addend.end <= result.start
            }
            // Doubles can only be broadcast.
            _ if self.encoding.format.form == Form::Dpp
                && self.operands.iter().any(|operand| {
                    operand.ty.bits() == 64
                        && operand.ty != DataType::Mask
                        && (operand.slot != Slot::Dst || self.isa().is(UNIFIED_REGISTERS))
                }) =>
            {
                self.modifier(Modifier::Lanes) >> 4 == 0x15
            }
            // VCC, and EXEC where that is the only result, have an SDWA format of their own.
            Class::Vopc if self.encoding.format.form == Form::Sdwa && self.bits >> 47 & 1 == 1 => {
                self.row.has(Slot::ScalarDst) && self.operands[0].registers().start != code::VCC
            }
            Class::Vopc => self.modifier(Modifier::OpSel) < 4,
            // An accumulator is one half, whether it is read or written.
            Class::Vop2 if self.row.traits.contains(Traits::READS_DST) => {
                matches!(self.modifier(Modifier::OpSel) >> 2, 0 | 3)
            }
            Class::Vop3 if self.row.name.starts_with(b"v_dot2") => self.modifier(Modifier::OpSel) & 3 == 0,
            Class::Vop3p if self.row.traits.contains(Traits::NEGATE) && !self.row.traits.contains(Traits::SELECT) => {
                self.has_permitted_signs()
            }
            _ => true,
        }
    }

    /// In dot products and matrix products, the lists of signs mean other things for some types, or nothing.
    fn has_permitted_signs(&self) -> bool {
        let (name, is_new) = (self.row.name(), self.isa().is(GFX12));
        let (low, high) = match () {
            _ if name.ends_with("f8") || name.ends_with("p8") => (4, 4),
            _ if name.starts_with("v_swmmac") && name.contains("_iu")
                || name.contains("_iu") && is_new && name.starts_with("v_wmma") =>
            {
                (3, 0)
            }
            _ if name.starts_with("v_swmmac") => (3, 3),
            _ => (7, 7),
        };
        self.modifier(Modifier::NegLo) & !low == 0 && self.modifier(Modifier::NegHi) & !high == 0
    }

    /// The halves of a pair read their sources from different banks of registers.
    fn avoids_banks_of(&self, second: &Instruction) -> bool {
        let ports = |half: &Instruction| {
            let register = |slot: Slot| {
                half.operand(slot).map(|operand| operand.registers().start).filter(|&first| first >= code::VGPR)
            };
            match half.operands.get(2) {
                Some(operand) if operand.slot == Slot::Constant => [register(Slot::Src0), None, register(Slot::Src1)],
                _ => [
                    register(Slot::Src0),
                    register(Slot::Src1),
                    if half.row.traits.contains(Traits::READS_DST) { register(Slot::Dst) } else { None },
                ],
            }
        };
        let are_moves = self.isa().is(GFX12) && self.operands.len() == 2 && second.operands.len() == 2;
        let mut pairs = ports(self).into_iter().zip(ports(second)).zip([4, 4, 2]);
        are_moves
            || pairs.all(|((own, other), banks)| own.zip(other).is_none_or(|(own, other)| own % banks != other % banks))
    }

    fn is_permitted_access(&self) -> bool {
        let (traits, class) = (self.row.traits, self.row.class);
        let is_special = |operand: &Operand| {
            let first = operand.registers().start;
            match operand.slot {
                Slot::Dst | Slot::Data => {
                    first == code::M0
                        || first & !1 == code::EXEC
                        || first == code::NULL && operand.registers().len() > 2 && !self.isa().is(RDNA)
                }
                Slot::Base => first == code::EXEC + u16::from(class == Class::Scratch),
                Slot::Resource | Slot::Sampler => first == code::NULL,
                _ => false,
            }
        };
        let displacement = self.operands.iter().find_map(|operand| match operand.kind {
            OperandKind::Number(Immediate::Displacement, value) => Some(value as i32),
            _ => None,
        });
        let offsets = self
            .encoding
            .modifiers
            .iter()
            .filter(|entry| matches!(entry.0, Modifier::SignedOffset | Modifier::Displacement));
        let is_negative =
            || offsets.map(|(_, bits)| bits.signed(bits.get(self.bits))).chain(displacement).any(|offset| offset < 0);
        let is_refused = self.operands.iter().any(is_special)
            || self.row.has(Slot::Resource) && is_negative()
            || self.has(Modifier::Tfe) && matches!(class, Class::Mubuf | Class::Mtbuf) && (class == Class::Mtbuf || traits.contains(Traits::STORES) || self.has(Modifier::Lds))
            || self.has(Modifier::Addr64) && (self.has(Modifier::Idxen) || self.has(Modifier::Offen))
            || self.has(Modifier::NonVolatile)
            || self.has(Modifier::ScaleOffset)
            || class == Class::Mubuf && traits.contains(Traits::ATOMIC) && self.has(Modifier::Dlc) && self.isa().is(GFX10)
|| traits.contains(Traits::FROM_LDS) && (self.has(Modifier::Idxen) || self.has(Modifier::Offen))
            || class == Class::Smem && (self.modifier(Modifier::LoadHint) >> 2 > 3 || !self.row.has(Slot::Dst) && !self.row.has(Slot::Data) && self.has_cache_policy())
            // LLVM takes this hint for the one that passes by all caches.
            || self.modifier(Modifier::AtomicHint) == 15;
        !is_refused
    }

    fn has_cache_policy(&self) -> bool {
        self.encoding.modifiers.iter().any(|&(modifier, bits)| modifier.is_cache_policy() && bits.get(self.bits) != 0)
    }

    fn is_permitted_image(&self) -> bool {
        let (name, mask) = (self.row.name(), self.modifier(Modifier::Dmask));
        let data = self.operands[0];
        match data.ty {
            _ if self.row.traits.contains(Traits::ATOMIC) => {
                matches!(mask, 1 | 3 | 15)
                    && !self.has(Modifier::D16)
                    && (data.registers().len() > 1 || !name.contains("cmpswap"))
                    && (mask < 15 || name.contains("cmpswap"))
            }
            DataType::Gathered
                if mask.count_ones() != 1
                    || self.has(Modifier::D16) && self.has(Modifier::Tfe) && !self.isa().is(GFX803) =>
            {
                false
            }
            _ if name.contains("msaa") => self.modifier(Modifier::Dimension) >= 6,
            _ => !(self.has(Modifier::D16) && (name.contains("_pck") || name.contains("_get_"))),
        }
    }
}
