//! Runs a function over a grid. It is the oracle of every pass: memory must end the same before and after.
//!
//! With one lane to a wavefront it runs work-items one at a time, which is what item form means. With more it runs them
//! in lockstep, which is what wave form means.

mod builtins;
mod memory;
pub mod shader;
mod storage;
mod wave;

use memory::Memory;
use wave::{Progress, Wave};

use crate::analysis::Layout;
use crate::{Function, Query, Type, Value};

/// The arguments of a call in all the lanes of a wavefront.
pub struct Lanes<'a> {
    pub name: &'a str,
    pub result: Type,
    pub types: Vec<Type>,
    pub wave_size: usize,
    /// A bit for each lane that takes part.
    pub active: u64,
    /// Takes the numbers of an argument, a lane and a component.
    pub bits: &'a dyn Fn(usize, usize, usize) -> u64,
}

/// Gives one component of a call's result in one lane, or `None` for a form whose meaning is not known.
pub type LaneFunction = fn(&Lanes, usize, usize) -> Option<u64>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bytes of a number, a vector or a struct.
    Value(Vec<u8>),
    /// A buffer in global or constant memory.
    Buffer(Vec<u8>),
    /// So many bytes of local memory.
    Local(u32),
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub offset: [u64; 3],
    pub dimensions: u32,
    /// How many work-items run in lockstep, at most 64.
    pub lanes: usize,
    pub arguments: Vec<Argument>,
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum Fault {
    #[error("{0} accesses address {1:#x}, which is in no buffer")]
    OutOfBounds(Value, u64),
    #[error("{0} has no meaning here")]
    Meaningless(Value),
    #[error("lanes in lockstep disagree on the branch condition {0}")]
    DivergentBranch(Value),
    #[error("the kernel traps")]
    Trap,
    #[error("the kernel does not end")]
    Endless,
}

/// A work-item's place in the grid.
#[derive(Clone, Copy)]
struct Item {
    group: [u32; 3],
    local: [u32; 3],
}

impl Launch {
    fn query(&self, item: Item, query: Query, dimension: u8) -> u64 {
        let axis = usize::from(dimension);
        let [group, local, size, groups] =
            [item.group, item.local, self.group_size, self.groups].map(|sizes| u64::from(sizes[axis]));
        match query {
            Query::GlobalId => self.offset[axis].wrapping_add(group * size + local),
            Query::GlobalOffset => self.offset[axis],
            Query::GridId => group * size + local,
            Query::LocalId => local,
            Query::GroupId => group,
            Query::GlobalSize => groups * size,
            Query::LocalSize => size,
            Query::NumGroups => groups,
            Query::WorkDim => self.dimensions.into(),
        }
    }
}

fn grid([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// Returns the buffers' final contents, in the order of the arguments.
pub fn run(function: &Function, launch: &Launch) -> Result<Vec<Vec<u8>>, Fault> {
    let schedule = Layout::of(function).schedule;
    let mut memory = Memory::new(function, launch);
    for group in grid(launch.groups) {
        let items: Vec<Item> = grid(launch.group_size).map(|local| Item { group, local }).collect();
        let mut waves: Vec<Wave> =
            items.chunks(launch.lanes).map(|items| Wave::new(function, &schedule, launch, items)).collect();
        memory.begin_group();
        while !waves.is_empty() {
            let mut waiting = Vec::new();
            for mut wave in waves {
                if wave.run(&mut memory, &mut |value, _| Err(Fault::Meaningless(value)))? == Progress::AtBarrier {
                    waiting.push(wave);
                }
            }
            waves = waiting;
        }
    }
    Ok(memory.into_buffers())
}
