//! Where each part of an instruction lies in its 128 bits. The decoder, the encoder, the printer, the parser and
//! `explain` all read these layouts.

mod before_xe;
mod xe;

use gpudec_core::Piece;
use strum::EnumString;

use super::compaction::CompactForm;
use super::field::{Codes, Field};
use super::opcodes::{Function, Row, Shape};
use super::scoreboard::{ScoreboardCodes, Unit};
use super::{Condition, Grouping, Operand, Options, Place, Region, Type};
use crate::Platform;

/// One mnemonic, with its suffix, on one platform.
#[derive(Debug)]
pub struct Form {
    pub platform: Platform,
    pub row: &'static Row,
    pub function: Option<&'static Function>,
    /// The number that its suffix stands for.
    pub suffix_code: u8,
    pub mnemonic: Piece<16>,
    pub layout: Layout,
    /// What Gen8 and Gen9 read in place of `layout` in Align16 mode. The syntax can only show it where both do the same.
    pub align16: Option<Layout>,
    pub scoreboard: ScoreboardCodes,
    pub compact: Option<&'static CompactForm>,
}

impl PartialEq for Form {
    fn eq(&self, other: &Form) -> bool {
        std::ptr::eq(self, other)
    }
}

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
        let is_label = |slot: &Slot| slot.kind.values().eq([Kind::Label]);
        match first.map(|first| first.place) {
            Some(Place::Gathered { .. }) => 1,
            Some(Place::Register { .. } | Place::Indirect { .. }) if self.sources.get(1).is_some_and(is_label) => 1,
            _ => self.sources.len(),
        }
    }

    /// On Xe, a 64-bit immediate takes the bits of the condition.
    pub fn has_room_for_condition(&self, first: Option<&Operand>) -> bool {
        let is_long =
            |first: &Operand| matches!(first.place, Place::Immediate(_)) && first.ty.is_some_and(|ty| ty.bits() == 64);
        !first.is_some_and(is_long) || self.sources[0].long_immediate.mask() & self.condition.field.mask() == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
pub enum Kind {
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
    pub kind: Codes<Kind>,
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
    fn label(immediate: Field) -> Slot {
        Slot { kind: super::field::codes("", "label"), immediate, ..Slot::default() }
    }

    fn without_region(self) -> Slot {
        Slot { vertical: Codes::default(), width: Codes::default(), horizontal: Codes::default(), ..self }
    }

    fn without_addresses(self) -> Slot {
        Slot { address: Field::default(), address_offset: Field::default(), ..self }
    }

    fn without_immediates(self) -> Slot {
        Slot { kind: self.kind.without(Kind::Immediate), ..self }
    }

    /// With a math accumulator in place of an element.
    fn extended(self, accumulator: Field) -> Slot {
        Slot { accumulator, byte: Field::default(), ..self }
    }

    fn implying(self, region: fn(u8, Option<Type>) -> Region) -> Slot {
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

fn takes_two_sources(math: u8) -> bool {
    (9..=14).contains(&math)
}

fn is_extended(math: u8) -> bool {
    math >= 14
}

/// Where an opcode has the number of its suffix.
pub fn suffix_field(platform: Platform, row: &Row) -> Field {
    if platform >= Platform::XeLp { xe::suffix_field(row) } else { before_xe::suffix_field(row) }
}

impl Form {
    pub fn new(
        platform: Platform,
        row: &'static Row,
        suffix_code: u8,
        function: Option<&'static Function>,
        mnemonic: &str,
    ) -> Form {
        let (layout, align16) = match platform >= Platform::XeLp {
            true => (xe::layout(platform, row, suffix_code), None),
            false => before_xe::layouts(platform, row, suffix_code),
        };
        let (layout, align16) = (layout.restricted(row), align16.map(|layout| layout.restricted(row)));
        let unit = match row.shape {
            Shape::Send => Unit::Shared,
            Shape::Math => Unit::Math,
            Shape::Systolic => Unit::Systolic,
            _ => Unit::InOrder,
        };
        Form {
            platform,
            row,
            function,
            suffix_code,
            mnemonic: Piece::new(mnemonic.as_bytes()).unwrap_or(Piece::EMPTY),
            compact: CompactForm::of(platform, row, layout.sources.len()),
            layout,
            align16,
            scoreboard: ScoreboardCodes::new(platform, unit),
        }
    }

    /// Whether its source is a set of tokens, such as `($1,$4)`.
    pub fn awaits_tokens(&self) -> bool {
        self.row.shape == Shape::Sync && self.function.is_some_and(|function| function.name.starts_with("all"))
    }
}

impl Layout {
    /// Without the fields that a row does not take.
    fn restricted(mut self, row: &Row) -> Layout {
        if !row.takes_predicate() {
            (self.predicate, self.is_inverted) = Default::default();
        }
        if !row.takes_condition() && !self.condition.field.is_empty() {
            self.condition = Codes::default();
        }
        if !row.takes_saturation() {
            self.saturates = Field::default();
        }
        if !row.takes_modifiers() {
            self.sources.iter_mut().for_each(|slot| slot.modifiers = Field::default());
        }
        self
    }
}

const GROUPINGS: &str = "- own anyv allv any2h all2h any4h all4h any8h all8h any16h all16h any32h all32h";
const CONDITIONS: &str = "- eq ne gt ge lt le - ov un";
const CHANNELS: &str = "1 2 4 8 16 32";
const QUARTERS: &str = "0 4 8 12 16 20 24 28";
const VERTICAL: &str = "0 1 2 4 8 16 32 - - - - - - - - 255";
const WIDTHS: &str = "1 2 4 8 16";
const HORIZONTAL: &str = "0 1 2 4";
