//! The address spaces. Each buffer and object lies far from the others, so that a stray access is a fault.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;

use super::{Argument, Item, Launch};
use crate::{Contents, Field, Function, ObjectId, Source, Space};

const GLOBAL_SPACING: u64 = 1 << 36;
const LOCAL_SPACING: u64 = 1 << 20;
/// Buffers start just below a 4 GiB boundary, so that a lost carry shows.
const BUFFER_SKEW: u64 = (1 << 32) - 256;

pub(super) struct Memory<'a> {
    function: &'a Function,
    launch: &'a Launch,
    global: BTreeMap<u64, Vec<u8>>,
    local: BTreeMap<u64, Vec<u8>>,
    private: BTreeMap<[u32; 3], BTreeMap<u64, Vec<u8>>>,
}

impl<'a> Memory<'a> {
    pub fn new(function: &'a Function, launch: &'a Launch) -> Memory<'a> {
        let (global, local, private) = Default::default();
        let mut memory = Memory { function, launch, global, local, private };
        for (index, argument) in launch.arguments.iter().enumerate() {
            if let Argument::Buffer(bytes) = argument {
                memory.global.insert(memory.argument_address(index), bytes.clone());
            }
        }
        for (id, object) in &function.signature.objects {
            let bytes = match &object.contents {
                Contents::Bytes { bytes, .. } => bytes.to_vec(),
                Contents::Record(fields) => memory.record(fields, object.size),
                Contents::Uninitialized | Contents::Prints(_) => continue,
            };
            memory.global.insert(memory.object_address(id), bytes);
        }
        memory
    }

    fn record(&self, fields: &[Field], size: u32) -> Vec<u8> {
        let mut record = vec![0; size as usize];
        for field in fields {
            let bytes = match field.source {
                Source::Param(index) => self.argument_bytes(index as usize),
                Source::WorkItem(query, dimension) => {
                    self.launch.query(Item { group: [0; 3], local: [0; 3] }, query, dimension).to_le_bytes().to_vec()
                }
                Source::Address(object) => self.object_address(object).to_le_bytes().to_vec(),
                Source::Aperture(space) => space.aperture().to_le_bytes().to_vec(),
                Source::Constant(bits) => bits.to_le_bytes().to_vec(),
                Source::Descriptor { .. } | Source::Opaque(_) => continue,
            };
            let slots = record.iter_mut().skip(field.offset as usize).take(field.size as usize);
            slots.zip(bytes).for_each(|(slot, byte)| *slot = byte);
        }
        record
    }

    pub fn begin_group(&mut self) {
        self.private.clear();
        self.local = self.fresh(Space::Local);
        for (index, argument) in self.launch.arguments.iter().enumerate() {
            if let Argument::Local(size) = *argument {
                self.local.insert(self.argument_address(index), vec![0; size as usize]);
            }
        }
    }

    fn fresh(&self, space: Space) -> BTreeMap<u64, Vec<u8>> {
        let objects = self.function.signature.objects.iter().filter(|(_, object)| object.space == space);
        objects.map(|(id, object)| (self.object_address(id), vec![0; object.size as usize])).collect()
    }

    fn argument_address(&self, index: usize) -> u64 {
        match self.launch.arguments[index] {
            Argument::Local(_) => LOCAL_SPACING * (index as u64 + 1),
            _ => GLOBAL_SPACING * (index as u64 + 1) + BUFFER_SKEW,
        }
    }

    pub fn argument_bytes(&self, index: usize) -> Vec<u8> {
        match &self.launch.arguments[index] {
            Argument::Value(bytes) => bytes.clone(),
            _ => self.argument_address(index).to_le_bytes().to_vec(),
        }
    }

    pub fn object_address(&self, id: ObjectId) -> u64 {
        match self.function.signature.objects[id].contents {
            // The first of a space is where its addresses count from. Any others were cut from that one.
            Contents::Uninitialized => {
                let (objects, space) = (&self.function.signature.objects, self.function.signature.objects[id].space);
                objects
                    .values()
                    .take(id.index())
                    .filter(|earlier| earlier.space == space)
                    .map(|earlier| u64::from(earlier.size) + 64)
                    .sum()
            }
            _ => GLOBAL_SPACING * (self.launch.arguments.len() + id.index() + 1) as u64,
        }
    }

    pub fn bytes(&mut self, space: Space, item: Item, address: u64, length: usize) -> Option<&mut [u8]> {
        let inside = [Space::Local, Space::Private].into_iter().find(|inner| inner.aperture() == address >> 32);
        if let (Space::Generic, Some(inner)) = (space, inside) {
            return self.bytes(inner, item, address & u64::from(u32::MAX), length);
        }
        if space == Space::Private && !self.private.contains_key(&item.local) {
            self.private.insert(item.local, self.fresh(space));
        }
        let regions = match space {
            Space::Global | Space::Constant | Space::Generic => &mut self.global,
            Space::Local => &mut self.local,
            Space::Private => self.private.get_mut(&item.local)?,
        };
        let (start, region) = regions.range_mut(..=address).next_back()?;
        region.get_mut(usize::try_from(address - start).ok()?..)?.get_mut(..length)
    }

    pub fn into_buffers(self) -> Vec<Vec<u8>> {
        let addresses = (0..self.launch.arguments.len()).map(|index| self.argument_address(index));
        addresses.filter_map(|address| self.global.get(&address).cloned()).collect()
    }
}
