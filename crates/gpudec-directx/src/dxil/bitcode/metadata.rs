//! Metadata, in which DXIL describes everything but code.

use super::text::bytes_of;
use super::values::ValueId;

pub enum Item {
    Text(Vec<u8>),
    Value(ValueId),
    /// Zero stands for nothing, and any other number for the item before the one that it numbers.
    List(Vec<u64>),
    /// Debug information.
    Other,
}

#[derive(Default)]
pub struct Metadata {
    pub items: Vec<Item>,
    pub named: Vec<(Vec<u8>, Vec<u64>)>,
    /// The names of what instructions may carry, with their numbers.
    pub kinds: Vec<(u64, Vec<u8>)>,
}

impl Metadata {
    pub(super) fn record(&mut self, code: u64, fields: &[u64]) -> Option<()> {
        match code {
            1 => self.items.push(Item::Text(bytes_of(fields))),
            2 => self.items.push(Item::Value(*fields.get(1)? as ValueId)),
            3 | 5 => self.items.push(Item::List(fields.into())),
            4 => self.named.push((bytes_of(fields), Vec::new())),
            10 => self.named.last_mut()?.1 = fields.iter().map(|field| field.wrapping_add(1)).collect(),
            6 => self.kinds.push((*fields.first()?, bytes_of(&fields[1..]))),
            _ => self.items.push(Item::Other),
        }
        Some(())
    }

    pub fn item(&self, number: u64) -> Option<&Item> {
        self.items.get(usize::try_from(number).ok()?.checked_sub(1)?)
    }
}
