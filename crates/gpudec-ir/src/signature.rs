//! What surrounds a function's code: its parameters, its memory, and notes on what could not be translated.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use crate::interpret::{Argument, LaneFunction};
use crate::shader::Dimension;
use crate::{CalleeId, Element, NoteId, ObjectId, Query, Space, Type};

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub name: String,
    pub params: Vec<Param>,
    /// How many of the last parameters stand for what the runtime passed unasked. Each is declared only if it is used.
    pub implicit_params: usize,
    /// For a pointer parameter whose type is not built in, the name of what it points to.
    pub pointee_names: std::collections::BTreeMap<u32, String>,
    /// The variable of the source that the instruction at an address computes.
    pub variable_names: std::collections::BTreeMap<u64, String>,
    /// Absent for a kernel.
    pub frame: Option<Frame>,
    /// The size of a work-group, if the kernel requires one.
    pub group_size: Option<[u32; 3]>,
    /// The most work-items that a group may have, if the binary limits them.
    pub max_group_items: Option<u32>,
    /// Whether a launch may end in groups that are smaller than the rest.
    pub has_partial_groups: bool,
    /// The offset and the size of each parameter in the block that a host fills, where the binary says.
    pub param_places: Vec<(u32, u32)>,
    /// Whether a host finds the program's variables by their symbols.
    pub has_host_variables: bool,
    /// Gives the words of the descriptor that the code finds for an image or a sampler.
    pub describe: Option<fn(&Argument) -> Vec<u32>>,
    /// The lanes of a wavefront, where the code was written for one.
    pub wave_size: Option<u32>,
    /// Arithmetic on 32-bit floats takes and gives zero in place of a denormal, throughout the function.
    pub flushes_denormals: bool,
    /// The addresses of approximations that flush denormals in any case, though the IR's operations for them do not.
    pub flushing_approximations: Vec<(u64, crate::Math)>,
    /// Some atomic operation on global memory is one for the host and other devices too.
    pub has_system_atomics: bool,
    /// In wave form: some instruction writes a vector register in lanes that the program has switched off.
    pub writes_idle_lanes: bool,
    /// In item form: every lane follows the wavefront through all its branches.
    pub keeps_lockstep: bool,
    /// The binary says that a compiler made it, and not an assembler alone.
    pub is_compiled: bool,
    /// Its code is held to keep to what compilers do: so it says, or it is bare code, which cannot.
    pub is_taken_for_compiled: bool,
    pub objects: PrimaryMap<ObjectId, Object>,
    pub callees: PrimaryMap<CalleeId, Callee>,
    pub formats: Vec<Format>,
    pub notes: PrimaryMap<NoteId, Note>,
}

impl Signature {
    /// No GPU has larger work-groups.
    const GROUP_ITEMS_LIMIT: u32 = 1024;

    /// An upper bound of the work-items in a group.
    pub fn group_items(&self) -> u32 {
        let required = self.group_size.map(|size| size.iter().fold(1u32, |items, &side| items.saturating_mul(side)));
        required.or(self.max_group_items).unwrap_or(Self::GROUP_ITEMS_LIMIT).max(1)
    }

    /// Whether all the work-items of a group are lanes of one wavefront.
    pub fn is_one_wavefront(&self) -> bool {
        self.wave_size.is_some_and(|lanes| self.group_items() <= lanes)
    }

    pub fn declare(&mut self, callee: Callee) -> CalleeId {
        let known = self.callees.iter().find(|(_, known)| known.name == callee.name).map(|(id, _)| id);
        known.unwrap_or_else(|| self.callees.push(callee))
    }

    pub fn note(&mut self, name: impl Into<String>, cause: impl Into<String>) -> NoteId {
        self.notes.push(Note { name: name.into(), cause: cause.into(), loss: None })
    }

    pub(crate) fn loss(&mut self, name: &str, loss: Loss) -> NoteId {
        self.notes.push(Note { name: name.to_owned(), cause: loss.to_string(), loss: Some(loss) })
    }
}

/// What a function that is called has in place of memory of its own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub result: Type,
    /// The parameters that local and private addresses count from.
    pub local: u32,
    pub private: u32,
    /// The parameter that is the private address of its own part of the stack.
    pub pointer: u32,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Option<String>,
    pub kind: ParamKind,
}

#[derive(Clone, Debug)]
pub enum ParamKind {
    Value(Element),
    /// The pointee is absent where the binary names no built-in type, until it is inferred.
    Pointer {
        space: Space,
        pointee: Option<Element>,
        qualifiers: Qualifiers,
    },
    /// A struct of unknown layout, passed by value.
    Struct {
        name: Option<String>,
        size: u32,
    },
    Handle(Handle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Handle {
    Sampler,
    Image { dimension: Dimension, is_written: bool },
}

impl ParamKind {
    /// The type of the parameter's value, if it has one as a whole.
    pub fn value_type(&self) -> Option<Type> {
        match self {
            ParamKind::Value(element) => Some(element.ty),
            ParamKind::Pointer { space, .. } => Some(Type::pointer(*space)),
            ParamKind::Struct { .. } | ParamKind::Handle(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
}

/// A region of memory that belongs to the function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub space: Space,
    pub size: u32,
    /// Absent until it is inferred from the accesses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<Element>,
    pub contents: Contents,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contents {
    /// All the memory of its space that the function lays out itself. Addresses in that space count from its start.
    Uninitialized,
    /// Data of the program, with the parts that symbols name. In global memory it can be written, and outlives a launch.
    Bytes { bytes: std::sync::Arc<[u8]>, parts: Vec<Part> },
    /// What the runtime writes for each launch, such as the kernel's arguments. Bytes between the fields are padding.
    Record(Vec<Field>),
    /// Where work-items leave what they print, for the host to format.
    Prints(Vec<Print>),
}

/// Of `printf`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub text: String,
    pub is_error: bool,
}

/// One call of `printf`, which writes its id and then its arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Print {
    pub id: u32,
    pub sizes: Vec<u32>,
    pub format: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub offset: u32,
    pub size: u32,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Param(u32),
    WorkItem(Query, u8),
    /// Along an axis: how many groups are whole, and how many work-items are left for a partial one.
    WholeGroups(u8),
    Remainder(u8),
    /// The size of the local memory that a launch adds.
    SharedBytes,
    /// The address of another object.
    Address(ObjectId),
    Aperture(Space),
    /// The descriptor of the image or sampler that a parameter is, from an offset on.
    Descriptor {
        param: u32,
        offset: u32,
    },
    Constant(u32),
    Opaque(NoteId),
}

/// A built-in function of the vendor's compiler, or a function of the program.
#[derive(Clone, Debug)]
pub struct Callee {
    pub name: String,
    /// Whether its integers are declared as signed.
    pub signed: bool,
    /// A compiler drops it if it sees that an operand is the same in all lanes.
    pub needs_varying: bool,
    pub eval: LaneFunction,
}

/// What a vendor's compiler calls the things that a language may have no word for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vocabulary {
    /// The number of lanes follows it.
    pub ballot: &'static str,
    pub read_first: &'static str,
    pub read_lane: &'static str,
    /// A function and its arguments.
    pub lane_index: [&'static str; 2],
    pub wave_barrier: &'static str,
    /// A function, and the argument that follows the order.
    pub wave_fence: [&'static str; 2],
    /// The constraint of inline assembly for a register that each lane has.
    pub lane_register: &'static str,
    /// The attribute for the least and the most work-items in a group, and the most where there is none.
    pub group_items: (&'static str, u32),
}

/// Something that could not be translated.
#[derive(Clone, Debug)]
pub struct Note {
    /// A short name, such as a mnemonic.
    pub name: String,
    pub cause: String,
    pub loss: Option<Loss>,
}

/// What reading code for one lane alone has lost, and keeping the lanes in lockstep would not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Loss {
    #[strum(to_string = "a lane that is switched off uses a value of other lanes")]
    IsOff,
    #[strum(to_string = "lanes reach this in turns, though none of them repeats it")]
    InTurns,
    #[strum(to_string = "whether other lanes are active is used as a value")]
    AsksForOthers,
    #[strum(to_string = "lanes exchange through memory between the two sides of a branch")]
    AcrossSides,
}
