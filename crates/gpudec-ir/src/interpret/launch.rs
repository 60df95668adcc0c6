//! A grid of work-items, and the arguments that they get.

use super::Argument;
use crate::Query;

#[derive(Clone, Debug)]
pub struct Launch {
    /// In work-items. The last group along an axis may be partial.
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u64; 3],
    pub dimensions: u32,
    /// Local memory of dynamic size, which follows the kernel's own.
    pub shared_bytes: u32,
    /// Buffers past the last parameter can be reached by their addresses.
    pub arguments: Vec<Argument>,
    /// What the host has written to variables of the program, by name.
    pub variables: Vec<(String, Vec<u8>)>,
}

/// A work-group's place in the grid, and its own size.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub number: u64,
    pub id: [u32; 3],
    pub size: [u32; 3],
}

fn coordinates(number: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = sizes.map(|side| u64::from(side.max(1)));
    [number % width, number / width % height, number / width / height].map(|place| place as u32)
}

impl Group {
    pub fn items(&self) -> u32 {
        self.size.iter().product()
    }

    /// Those of the work-items from one on. The last repeats, for the lanes that have none.
    pub fn local_ids(&self, first: u32) -> impl Iterator<Item = [u32; 3]> {
        let size = self.size;
        std::iter::successors(Some(self.local_id(first)), move |&[x, y, z]| {
            Some(match () {
                () if x + 1 < size[0] => [x + 1, y, z],
                () if y + 1 < size[1] => [0, y + 1, z],
                () if z + 1 < size[2] => [0, 0, z + 1],
                () => [x, y, z],
            })
        })
    }

    pub fn local_id(&self, item: u32) -> [u32; 3] {
        coordinates(item.into(), self.size)
    }
}

impl Launch {
    /// Along one axis.
    pub fn linear(global: u32, local: u32, arguments: Vec<Argument>) -> Launch {
        Launch {
            global: [global, 1, 1],
            local: [local, 1, 1],
            offset: [0; 3],
            dimensions: 1,
            shared_bytes: 0,
            arguments,
            variables: Vec::new(),
        }
    }

    /// Where the buffer of an argument starts. It is just below a 4 GiB boundary, so that a lost carry shows.
    pub fn buffer_address(argument: usize) -> u64 {
        super::region::region_address(argument)
    }

    fn groups(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis].max(1)))
    }

    pub(super) fn group_count(&self) -> u64 {
        self.groups().iter().fold(1, |count, &side| count.saturating_mul(side.into()))
    }

    pub(super) fn group(&self, number: u64) -> Group {
        let id = coordinates(number, self.groups());
        let size = std::array::from_fn(|axis| self.local[axis].min(self.global[axis] - id[axis] * self.local[axis]));
        Group { number, id, size }
    }

    pub(super) fn global_id(&self, group: &Group, item: u32) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.query(group, item, Query::GlobalId, axis))
    }

    pub(super) fn query(&self, group: &Group, item: u32, query: Query, dimension: u8) -> u64 {
        let axis = usize::from(dimension);
        let local_id = || u64::from(group.local_id(item)[axis]);
        let start = u64::from(group.id[axis]) * u64::from(self.local[axis]);
        match query {
            Query::GlobalId => self.offset[axis].wrapping_add(start + local_id()),
            Query::GlobalOffset => self.offset[axis],
            Query::GridId => start + local_id(),
            Query::LocalId => local_id(),
            Query::GroupId => group.id[axis].into(),
            Query::GlobalSize => self.global[axis].into(),
            Query::EnqueuedLocalSize => self.local[axis].into(),
            Query::LocalSize => group.size[axis].into(),
            Query::NumGroups => self.groups()[axis].into(),
            Query::WorkDim => self.dimensions.into(),
        }
    }
}
