//! How many registers an operand takes, where that depends on the instruction's modifiers.

use arrayvec::ArrayVec;

use super::encoding::Layout;
use super::formats::{EXPORT_MASK, Field};
use super::sets::*;
use super::{DataType, Instruction, Modifier, Slot, Traits};

/// For each value of `dim`, its coordinates and its gradients.
const DIMENSIONS: [(u16, u16); 8] = [(1, 2), (2, 4), (3, 6), (3, 4), (2, 2), (3, 4), (3, 4), (4, 4)];

impl Instruction {
    /// Zero for `off`, and `None` if the operand is left out. Only the instruction's modifiers need be there yet.
    pub(super) fn register_count(&self, layout: &Layout) -> Option<u16> {
        let modifier = |modifier: Modifier| self.modifier(modifier) as u16;
        let texels =
            |count: u16| if self.has(Modifier::D16) && !self.isa().is(GFX803) { count.div_ceil(2) } else { count };
        let count = match (layout.ty, layout.slot) {
            (_, Slot::Returned) if !self.returns() => return None,
            (_, Slot::Dst) if self.has(Modifier::Lds) => return None,
            (DataType::BufferAddress, _) => {
                modifier(Modifier::Idxen) + modifier(Modifier::Offen) + 2 * modifier(Modifier::Addr64)
            }
            (DataType::Texels, _) => texels(modifier(Modifier::Dmask).count_ones().max(1) as u16),
            (DataType::Gathered, _) => texels(4),
            (DataType::Exported, slot) => (EXPORT_MASK.get(self.bits) >> slot.position()? & 1) as u16,
            (DataType::Minifloats, slot) => {
                match modifier(if slot == Slot::Src0 { Modifier::Cbsz } else { Modifier::Blgp }) {
                    2 | 3 => 6,
                    4 => 4,
                    _ => 8,
                }
            }
            _ => layout.count,
        };
        Some(count + if matches!(layout.slot, Slot::Dst | Slot::Data) { modifier(Modifier::Tfe) } else { 0 })
    }

    /// The field of an operand. A compressed export names each of its two registers twice.
    pub(super) fn field_of(&self, layout: &Layout) -> Field {
        if let Some(position) = layout.slot.position()
            && layout.ty == DataType::Exported
            && self.has(Modifier::Compr)
        {
            return self.encoding.operands[1 + usize::from(position / 2)].field;
        }
        layout.field
    }

    /// Whether anything is read from an operand's own field, given what [`Self::register_count`] says.
    pub(super) fn reads_field(&self, layout: &Layout, count: Option<u16>) -> bool {
        match layout.slot.position() {
            Some(position) if layout.ty == DataType::Exported && self.has(Modifier::Compr) => {
                EXPORT_MASK.get(self.bits) >> (2 * position) & 3 != 0
            }
            _ => count.is_some_and(|count| count > 0),
        }
    }

    /// Whether the encoding tells how many registers an image's address has. If not, the least is taken.
    pub(crate) fn knows_width(&self, ty: DataType) -> bool {
        !matches!(ty, DataType::Coordinates(_)) || self.isa().is(RDNA)
    }

    /// The registers of each separately named part of an image's address. `None` if the format cannot name them all.
    pub(super) fn address_parts(&self, ty: DataType) -> Option<ArrayVec<u16, 13>> {
        let most = self.encoding.format.more_addresses.len() as u16 + 1;
        let is_narrow = self.has(Modifier::A16);
        let total = match ty {
            DataType::Ray(node, extent, last) => {
                let parts = [node, extent, 3, 3, if is_narrow { 0 } else { last }].map(u16::from);
                if most > 1 && self.isa().is(GFX11.onward()) {
                    return Some(parts.into_iter().filter(|&count| count > 0).collect());
                }
                parts.iter().sum()
            }
            DataType::Coordinates(others) => u16::from(others) + self.coordinates(is_narrow),
            _ => 1,
        };
        let singles = total.min(most) - 1;
        let is_whole = most == 1 || total <= most || self.isa().is(GFX11.onward());
        // There are no register ranges between twelve and sixteen.
        let rest = Some(total - singles).map(|rest| if rest > 12 { 16 } else { rest });
        is_whole.then(|| (0..singles).map(|_| 1).chain(rest).collect())
    }

    fn coordinates(&self, is_narrow: bool) -> u16 {
        let traits = self.row.traits;
        let Some(dimension) = self.setting(Modifier::Dimension) else {
            return 1 + u16::from(traits.contains(Traits::GRADIENTS));
        };
        let (coordinates, gradients) = DIMENSIONS[dimension as usize];
        let coordinates = coordinates + u16::from(traits.contains(Traits::LEVEL));
        let gradients = match traits {
            _ if traits.contains(Traits::HALF_GRADIENTS) => (gradients / 2).next_multiple_of(2),
            _ if traits.contains(Traits::GRADIENTS) => gradients,
            _ => 0,
        };
        gradients + if is_narrow { coordinates.div_ceil(2) } else { coordinates }
    }
}
