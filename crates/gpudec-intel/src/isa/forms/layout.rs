//! The fields that an instruction and each of its operands may have.

use strum::EnumString;

use crate::isa::field::{Codes, Field, codes};
use crate::isa::{Condition, Grouping, Operand, OperandPlace, Options, Region, Type};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Bits that the text does not show, but that must be so.
    pub fixed: Vec<(Field, u64)>,
    pub channels: Codes<u8>,
    pub first_channel: Codes<u8>,
    /// The instruction is for the whole thread, whatever those two say.
    pub hides_channels: bool,
    pub ignores_mask: Field,
    pub always_ignores_mask: bool,
    /// The number 0 is no predicate.
    pub predicate: Codes<Grouping>,
    pub is_inverted: Field,
    /// The number 0 is no condition, unless the field is empty and lists one.
    pub condition: Codes<Condition>,
    pub flag: Field,
    pub saturates: Field,
    /// Each with the number that it has in its field.
    pub options: Vec<(Options, Field, u64)>,
    pub scoreboard: Field,
    pub destination: Option<Slot>,
    pub sources: Vec<Slot>,
    /// Where the first source is written again, as a destination.
    pub mirror: Option<Slot>,
    pub message: Option<MessageLayout>,
}

impl Layout {
    pub fn shows_channels(&self) -> bool {
        !self.channels.is_absent() && !self.hides_channels
    }

    /// A register has both labels of a branch, and a list both payloads of a message.
    pub fn source_count(&self, first: Option<&Operand>) -> usize {
        let is_label = |slot: &Slot| slot.kind.values().eq([OperandKind::Label]);
        match first.map(|first| first.place) {
            Some(OperandPlace::Gathered { .. }) => 1,
            Some(OperandPlace::Register { .. } | OperandPlace::Indirect { .. })
                if self.sources.get(1).is_some_and(is_label) =>
            {
                1
            }
            _ => self.sources.len(),
        }
    }

    /// On Xe, a 64-bit immediate takes the bits of the condition.
    pub fn has_room_for_condition(&self, first: Option<&Operand>) -> bool {
        let is_long = |first: &Operand| {
            matches!(first.place, OperandPlace::Immediate(_)) && first.ty.is_some_and(|ty| ty.bits() == 64)
        };
        !first.is_some_and(is_long) || self.sources[0].long_immediate.mask() & self.condition.field.mask() == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
pub enum OperandKind {
    #[strum(serialize = "grf")]
    General,
    #[strum(serialize = "arf")]
    Architecture,
    #[strum(serialize = "imm")]
    Immediate,
    #[strum(serialize = "label")]
    Label,
}

/// The number of a vertical stride that gives each row its own address.
pub const ROWS_BY_ADDRESS: u8 = 255;

/// The fields of one operand.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub kind: Codes<OperandKind>,
    pub ty: Codes<Type>,
    /// The text leaves this type out.
    pub implied_type: Option<Type>,
    pub number: Field,
    pub byte: Field,
    /// The text has an element only if that is not 0.
    pub hides_element: bool,
    pub accumulator: Field,
    pub is_indirect: Field,
    pub address: Field,
    pub address_offset: Field,
    /// The byte of `s0` at which a list of registers starts.
    pub list: Field,
    /// Absolute in the lower bit, and negated in the higher.
    pub modifiers: Field,
    pub vertical: Codes<u8>,
    pub width: Codes<u8>,
    pub horizontal: Codes<u8>,
    /// Given the channels and the type, the region that is encoded where the text has none. Only a destination can have
    /// another.
    pub implied_region: Option<fn(u8, Option<Type>) -> Region>,
    /// In Align16 mode, a source's swizzle or a destination's write mask.
    pub components: Field,
    pub replicates: Field,
    pub immediate_type: Codes<Type>,
    /// Or a label.
    pub immediate: Field,
    pub long_immediate: Field,
    /// A label counts from the next instruction.
    pub counts_from_next: bool,
}

impl Slot {
    pub(super) fn label(immediate: Field) -> Slot {
        Slot { kind: codes("", "label"), immediate, ..Slot::default() }
    }

    pub(super) fn without_region(self) -> Slot {
        Slot { vertical: Codes::default(), width: Codes::default(), horizontal: Codes::default(), ..self }
    }

    pub(super) fn without_addresses(self) -> Slot {
        Slot { address: Field::default(), address_offset: Field::default(), ..self }
    }

    pub(super) fn without_immediates(self) -> Slot {
        Slot { kind: self.kind.without(OperandKind::Immediate), ..self }
    }

    /// With a math accumulator in place of an element.
    pub(super) fn extended(self, accumulator: Field) -> Slot {
        Slot { accumulator, byte: Field::default(), ..self }
    }

    pub(super) fn implying(self, region: fn(u8, Option<Type>) -> Region) -> Slot {
        Slot { implied_region: Some(region), ..self }
    }

    /// Whether the text has a region.
    pub fn shows_region(&self) -> bool {
        self.implied_region.is_none() && !(self.horizontal.is_absent() && self.components.is_empty())
    }
}

#[derive(Clone, Debug, Default)]
pub struct MessageLayout {
    pub descriptor: DescriptorLayout,
    pub extended: DescriptorLayout,
    /// Of the second payload.
    pub length: Field,
    /// The rest serve only with an extended descriptor in a register. This one is `ExBSO`: that descriptor is a surface's
    /// offset, and so does not have the length.
    pub is_surface: Field,
    pub is_coarse: Field,
    pub offset: Field,
}

impl MessageLayout {
    pub fn has_length(&self, is_in_register: bool, options: Options) -> bool {
        !self.length.is_empty() && (!is_in_register || self.is_surface.is_empty() || options.contains(Options::ExBSO))
    }
}

#[derive(Clone, Debug, Default)]
pub struct DescriptorLayout {
    pub is_in_register: Codes<bool>,
    pub immediate: Field,
    pub element: Field,
    /// Where `a0` is named as any register is.
    pub register: Field,
}
