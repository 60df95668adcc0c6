//! Where each part of an instruction lies in its 128 bits. The decoder, the encoder, the printer, the parser and
//! `explain` all read these layouts.

mod before_xe;
mod common;
mod layout;
mod xe;

use gpudec_core::Piece;

pub use self::layout::{DescriptorLayout, Layout, MessageLayout, OperandKind, ROWS_BY_ADDRESS, Slot};
use super::compaction::CompactForm;
use super::field::{Codes, Field};
use super::opcodes::{OpcodeShape, Row, Subfunction};
use super::scoreboard::{ExecutingUnit, ScoreboardCodes};
use crate::Platform;

/// One mnemonic, with its suffix, on one platform.
#[derive(Debug)]
pub struct Form {
    pub platform: Platform,
    pub row: &'static Row,
    pub function: Option<&'static Subfunction>,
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

/// Where an opcode has the number of its suffix.
pub fn suffix_field(platform: Platform, row: &Row) -> Field {
    if platform >= Platform::XeLp { xe::suffix_field(row) } else { before_xe::suffix_field(row) }
}

impl Form {
    pub fn new(
        platform: Platform,
        row: &'static Row,
        suffix_code: u8,
        function: Option<&'static Subfunction>,
        mnemonic: &str,
    ) -> Form {
        let (layout, align16) = match platform >= Platform::XeLp {
            true => (xe::layout(platform, row, suffix_code), None),
            false => before_xe::layouts(platform, row, suffix_code),
        };
        let (layout, align16) = (layout.restricted(row), align16.map(|layout| layout.restricted(row)));
        let unit = match row.shape {
            OpcodeShape::Send => ExecutingUnit::Shared,
            OpcodeShape::Math => ExecutingUnit::Math,
            OpcodeShape::Systolic => ExecutingUnit::Systolic,
            _ => ExecutingUnit::InOrder,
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
        self.row.shape == OpcodeShape::Sync && self.function.is_some_and(|function| function.name.starts_with("all"))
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
