//! Metadata, in which DXIL describes everything but code.

use super::{Module, ValueId, bytes_of};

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

/// An item or nothing. What is missing or of another kind reads as empty.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    module: &'a Module,
    item: Option<&'a Item>,
}

impl Module {
    pub fn named(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        let lists = self.metadata.named.iter().filter(move |own| own.0 == name.as_bytes());
        lists.flat_map(|own| &own.1).map(|&number| Node { module: self, item: self.metadata.item(number) })
    }

    pub fn first_named(&self, name: &str) -> Node<'_> {
        self.named(name).next().unwrap_or(Node { module: self, item: None })
    }
}

impl<'a> Node<'a> {
    fn numbers(self) -> &'a [u64] {
        if let Some(Item::List(numbers)) = self.item { numbers } else { &[] }
    }

    pub fn at(self, index: usize) -> Node<'a> {
        Node { item: self.numbers().get(index).and_then(|&number| self.module.metadata.item(number)), ..self }
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> {
        (0..self.numbers().len()).map(move |index| self.at(index))
    }

    /// In a list of tags and their values.
    pub fn tagged(self, tag: u32) -> Option<Node<'a>> {
        (0..self.numbers().len().min(256))
            .step_by(2)
            .find(|&index| self.at(index).number() == tag)
            .map(|index| self.at(index + 1))
    }

    pub fn value(self) -> Option<ValueId> {
        if let Some(&Item::Value(id)) = self.item { Some(id).filter(|&id| id < self.module.values.len()) } else { None }
    }

    pub fn number(self) -> u32 {
        self.value().and_then(|id| self.module.scope(None).bits(id)).unwrap_or(0) as u32
    }

    pub fn text(self) -> String {
        if let Some(Item::Text(text)) = self.item { String::from_utf8_lossy(text).into_owned() } else { String::new() }
    }
}
