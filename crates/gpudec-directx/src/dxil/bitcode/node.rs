//! Finds its way through a module's metadata.

use super::metadata::Item;
use super::module::Module;
use super::values::ValueId;

/// An item or nothing. What is missing or of another kind reads as empty.
#[derive(Clone, Copy)]
pub struct MetadataNode<'a> {
    module: &'a Module,
    item: Option<&'a Item>,
}

impl Module {
    pub fn named(&self, name: &str) -> impl Iterator<Item = MetadataNode<'_>> {
        let lists = self.metadata.named.iter().filter(move |own| own.0 == name.as_bytes());
        lists.flat_map(|own| &own.1).map(|&number| MetadataNode { module: self, item: self.metadata.item(number) })
    }

    pub fn first_named(&self, name: &str) -> MetadataNode<'_> {
        self.named(name).next().unwrap_or(MetadataNode { module: self, item: None })
    }
}

impl<'a> MetadataNode<'a> {
    fn numbers(self) -> &'a [u64] {
        if let Some(Item::List(numbers)) = self.item { numbers } else { &[] }
    }

    pub fn at(self, index: usize) -> MetadataNode<'a> {
        MetadataNode { item: self.numbers().get(index).and_then(|&number| self.module.metadata.item(number)), ..self }
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = MetadataNode<'a>> {
        (0..self.numbers().len()).map(move |index| self.at(index))
    }

    /// In a list of tags and their values.
    pub fn tagged(self, tag: u32) -> Option<MetadataNode<'a>> {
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
