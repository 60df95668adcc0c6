//! What a function needs to have defined before it. Equal definitions of several functions are written once.

use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

use gpudec_ir::{AtomicOp, Element, Handle, Math, Space};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Procedure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefinitionId(pub u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Definition {
    Record(Record),
    Table(Table),
    /// With its flags.
    Sampler(u32),
    Helper(Helper),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Record {
    pub members: Vec<RecordMember>,
    /// One that is not that of its members, and whether they are packed for it.
    pub alignment: Option<(u32, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordMember {
    /// It is named after this. Where it lies is for the language's rules to say.
    pub offset: u32,
    pub element: Element,
    /// How many there are, if it only fills room.
    pub padding: Option<u32>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Table {
    pub space: Space,
    pub element: Element,
    pub bytes: Arc<[u8]>,
}

impl Hash for Table {
    /// Many kernels may ask for one that has megabytes.
    fn hash<H: Hasher>(&self, state: &mut H) {
        const SAMPLES: usize = 64;
        self.bytes.len().hash(state);
        self.bytes.iter().step_by((self.bytes.len() / SAMPLES) | 1).for_each(|byte| byte.hash(state));
    }
}

/// A function for what the language lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Helper {
    /// A loop around a compare-exchange.
    Atomic {
        op: AtomicOp,
        space: Space,
        element: Element,
        is_for_system: bool,
    },
    SystemAtomic(AtomicOp, Element),
    ReadTexel {
        image: Handle,
        coordinates: Element,
        has_sampler: bool,
    },
    WriteTexel {
        image: Handle,
        coordinates: Element,
    },
    WaveBarrier,
    InEachLane,
    OpaqueTrue {
        has_assembly: bool,
    },
    Combine {
        op: AtomicOp,
        element: Element,
        lanes: u32,
        is_scan: bool,
    },
    /// Saturates, and gives zero for a NaN.
    ToInteger {
        from: Element,
        to: Element,
    },
    Flushing(Math, Element),
    FromHalf,
    ToHalf,
}

/// Each comes after those that it needs.
#[derive(Clone, Default)]
pub struct Definitions {
    /// With the name that the binary has for it, and the function of a helper.
    all: IndexMap<Definition, (Option<String>, Option<Procedure>), FxBuildHasher>,
}

impl Definitions {
    pub fn add(&mut self, definition: Definition, name: Option<&str>) -> DefinitionId {
        let entry = self.all.entry(definition);
        let id = DefinitionId(entry.index() as u32);
        entry.or_insert_with(|| (name.map(str::to_owned), None));
        id
    }

    pub fn add_helper(&mut self, helper: Helper, write: impl FnOnce(&mut Definitions) -> Procedure) -> DefinitionId {
        let index = self.all.get_index_of(&Definition::Helper(helper)).unwrap_or_else(|| {
            let procedure = write(self);
            self.all.insert_full(Definition::Helper(helper), (None, Some(procedure))).0
        });
        DefinitionId(index as u32)
    }

    pub fn ids(&self) -> impl Iterator<Item = DefinitionId> + use<> {
        (0..self.all.len() as u32).map(DefinitionId)
    }

    pub fn name(&self, id: DefinitionId) -> Option<&str> {
        self.all[id.0 as usize].0.as_deref()
    }

    pub fn procedure(&self, id: DefinitionId) -> Option<&Procedure> {
        self.all[id.0 as usize].1.as_ref()
    }
}

impl Index<DefinitionId> for Definitions {
    type Output = Definition;

    fn index(&self, id: DefinitionId) -> &Definition {
        self.all.get_index(id.0 as usize).expect("an id comes from its definitions").0
    }
}
