//! The address spaces. Each buffer and object lies far from the others, so that a stray access is a fault.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::junk::junk_bits;
use super::region::{REGION_BITS, region_address};
use super::{Argument, Launch, Location, Machine, Owner, Region, Settings, mix};
use crate::{Contents, Field, Function, ObjectId, Part, Source, Space};

/// Between the arrays of a space. That of local memory is as much as a group can have.
const LOCAL_GAP_BYTES: u64 = 160 << 10;
const PRIVATE_GAP_BYTES: u64 = 128;
const PRINT_BYTES: u32 = 1 << 20;

#[derive(Clone)]
pub struct Memory {
    /// Those of the arguments, and then those of the objects.
    pub(super) global: Vec<Option<Region>>,
    /// In the order of their addresses.
    pub(super) local: Vec<Region>,
    /// The start and the size of each array that a work-item has.
    pub(super) private: Vec<(u64, u64)>,
    /// What a kernel finds in each parameter.
    pub(super) params: Vec<Vec<u8>>,
    /// For each function.
    pub(super) objects: Vec<SecondaryMap<ObjectId, u64>>,
    pub(super) junk: Arc<[u8]>,
    /// The region of each variable, and its place in that.
    variables: Vec<(usize, Part)>,
}

impl Memory {
    pub(super) fn new(machine: &Machine, launch: &Launch, settings: &Settings) -> Memory {
        let junk = (0..8)
            .flat_map(|word| if settings.junk == 0 { 0 } else { junk_bits(settings.junk + 8 * word) }.to_le_bytes());
        let (global, local, private, params, objects, variables) = Default::default();
        let mut memory = Memory { global, local, private, params, objects, junk: junk.collect(), variables };
        memory.global.resize(launch.arguments.len(), None);
        let mut data = Vec::new();
        for (number, code) in machine.codes.iter().enumerate() {
            memory.add_objects(code.function, launch, if number == 0 { launch.shared_bytes } else { 0 }, &mut data);
        }
        launch.arguments.iter().for_each(|argument| memory.add_argument(argument));
        for (number, code) in machine.codes.iter().enumerate() {
            for (id, object) in &code.function.signature.objects {
                let Contents::Record(fields) = &object.contents else { continue };
                let mut record = vec![0; object.size as usize];
                for field in fields {
                    let bytes = memory.field(code.function, number, field, launch, settings);
                    let slots = record.iter_mut().skip(field.offset as usize).take(field.size as usize);
                    slots.zip(bytes).for_each(|(slot, byte)| *slot = byte);
                }
                let address = memory.objects[number][id];
                memory.global[(address >> REGION_BITS) as usize - 1] =
                    Some(Region::new(Owner::Constants, address, object.size.into(), record.into()));
            }
        }
        memory
    }

    fn add_global(&mut self, owner: Owner, size: u64, bytes: Arc<[u8]>) -> u64 {
        let address = region_address(self.global.len());
        self.global.push(Some(Region::new(owner, address, size, bytes)));
        address
    }

    fn add_local(&mut self, owner: Owner, size: u64) -> u64 {
        let address =
            self.local.last().map_or(0, |last| (last.address + last.size + LOCAL_GAP_BYTES).next_multiple_of(128));
        self.local.push(Region::new(owner, address, size, self.junk.clone()));
        address
    }

    /// `data` has the variables that earlier functions have placed, since all functions share them.
    fn add_objects(&mut self, function: &Function, launch: &Launch, dynamic: u32, data: &mut Vec<(Arc<[u8]>, u64)>) {
        let mut addresses = SecondaryMap::new();
        for (id, object) in &function.signature.objects {
            let size = u64::from(object.size);
            addresses[id] = match (&object.contents, object.space) {
                // The first of a space is where its addresses count from. Any others were cut from that one.
                (Contents::Uninitialized, Space::Local) => {
                    self.add_local(Owner::Local, size + if self.local.is_empty() { dynamic.into() } else { 0 })
                }
                (Contents::Uninitialized, _) => {
                    let end = self.private.last().map_or(0, |(start, size)| start + size + PRIVATE_GAP_BYTES);
                    self.private.push((end.next_multiple_of(16), size));
                    end.next_multiple_of(16)
                }
                (Contents::Bytes { bytes, parts }, Space::Global) => {
                    match data.iter().find(|(placed, _)| Arc::ptr_eq(placed, bytes)) {
                        Some(&(_, address)) => address,
                        None => {
                            let address = self.add_variables(bytes, parts, launch);
                            data.push((bytes.clone(), address));
                            address
                        }
                    }
                }
                (Contents::Bytes { bytes, .. }, _) => self.add_global(Owner::Constants, size, bytes.clone()),
                (Contents::Record(_), _) => self.add_global(Owner::Constants, 0, Arc::default()),
                (Contents::Prints(_), _) => {
                    let header = [0, PRINT_BYTES].map(u32::to_le_bytes).concat();
                    self.add_global(Owner::Nothing, u64::from(PRINT_BYTES) + 8, header.into())
                }
            };
        }
        if self.local.is_empty() {
            self.add_local(Owner::Local, dynamic.into());
        }
        self.objects.push(addresses);
    }

    fn add_variables(&mut self, bytes: &Arc<[u8]>, parts: &[Part], launch: &Launch) -> u64 {
        let mut bytes = bytes.clone();
        for part in parts {
            self.variables.push((self.global.len(), part.clone()));
            for (_, set) in launch.variables.iter().filter(|(name, _)| *name == part.name) {
                let slots = Arc::make_mut(&mut bytes).iter_mut().skip(part.offset as usize).take(part.size as usize);
                slots.zip(set).for_each(|(slot, &byte)| *slot = byte);
            }
        }
        self.add_global(Owner::Variables, bytes.len() as u64, bytes)
    }

    fn add_argument(&mut self, argument: &Argument) {
        let (index, owner) = (self.params.len(), Owner::Argument(self.params.len()));
        let mut place = |size: u64, bytes: &Arc<[u8]>| {
            self.global[index] = Some(Region::new(owner, region_address(index), size, bytes.clone()));
            region_address(index)
        };
        let number = match argument {
            Argument::Value(bytes) => return self.params.push(bytes.clone()),
            Argument::Buffer { bytes, size } => place(*size, bytes),
            Argument::Image(image) => place(image.byte_count(), &image.bytes),
            &Argument::Alias(earlier) => region_address(earlier),
            &Argument::Local(size) => self.add_local(owner, size.into()),
            &Argument::Sampler(flags) => flags.into(),
        };
        self.params.push(number.to_le_bytes().to_vec());
    }

    fn field(&self, function: &Function, code: usize, field: &Field, launch: &Launch, settings: &Settings) -> Vec<u8> {
        let number = match field.source {
            Source::Param(param) | Source::Descriptor { param, .. } => {
                let start = if let Source::Descriptor { offset, .. } = field.source { offset } else { 0 };
                return self.param_bytes(function, launch, param).into_iter().skip(start as usize).collect();
            }
            Source::WorkItem(query, dimension) => launch.query(&launch.group(0), 0, query, dimension),
            Source::WholeGroups(axis) => (launch.global[axis as usize] / launch.local[axis as usize]).into(),
            Source::Remainder(axis) => (launch.global[axis as usize] % launch.local[axis as usize]).into(),
            Source::Address(object) => self.objects[code][object],
            Source::Aperture(space) => space.aperture(),
            Source::Constant(bits) => bits.into(),
            Source::SharedBytes => launch.shared_bytes.into(),
            Source::Opaque(_) => mix(settings.unknown),
        };
        number.to_le_bytes().to_vec()
    }

    /// For an image or a sampler, those of its descriptor.
    pub(super) fn param_bytes(&self, function: &Function, launch: &Launch, param: u32) -> Vec<u8> {
        match (launch.arguments.get(param as usize), function.signature.describe) {
            (Some(handle @ (Argument::Image(_) | Argument::Sampler(_))), Some(describe)) => {
                describe(handle).into_iter().flat_map(u32::to_le_bytes).collect()
            }
            _ => self.params.get(param as usize).cloned().unwrap_or_default(),
        }
    }

    /// The region that an address lies in or nearest to.
    #[inline]
    pub(super) fn region(&mut self, space: Space, address: u64) -> Result<&mut Region, Location> {
        let found = if space == Space::Local {
            let after = self.local.partition_point(|region| region.address <= address + LOCAL_GAP_BYTES / 2);
            self.local.get_mut(after.saturating_sub(1))
        } else {
            self.global.get_mut(((address >> REGION_BITS) as usize).wrapping_sub(1)).and_then(Option::as_mut)
        };
        found.ok_or(Location { owner: Owner::Nothing, offset: address as i64, size: 0 })
    }

    /// The buffer or the image that an argument is.
    pub fn argument(&self, index: usize) -> Option<&Region> {
        self.global.get(index)?.as_ref().filter(|region| region.owner == Owner::Argument(index))
    }

    /// Each variable of the program, with the region that it is a part of.
    pub fn variables(&self) -> impl Iterator<Item = (&Part, &Region)> {
        self.variables.iter().filter_map(|(index, part)| Some((part, self.global[*index].as_ref()?)))
    }

    /// Whether two runs of one launch have left the same in global memory.
    pub fn holds_the_same(&self, other: &Memory) -> bool {
        let word = |region: &Region, offset: u64| {
            let mut bytes = [0; 4];
            region.read(offset, &mut bytes);
            bytes
        };
        self.global.iter().flatten().zip(other.global.iter().flatten()).all(|(own, other)| {
            own.written_words().chain(other.written_words()).all(|offset| word(own, offset) == word(other, offset))
        })
    }

    pub(super) fn touched_bytes(&self) -> u64 {
        self.global.iter().flatten().map(|region| region.touched_bytes).sum()
    }

    /// As [`Region::merge`].
    pub(super) fn merge(&mut self, other: Memory) -> bool {
        self.global.iter_mut().flatten().zip(other.global.into_iter().flatten()).all(|(own, other)| own.merge(other))
    }
}
