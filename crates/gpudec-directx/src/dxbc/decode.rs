//! From words to instructions and their operands.

use gpudec_core::Result;
use smallvec::SmallVec;

use super::opcodes::{self, Meaning, Opcode};
use crate::bytes::{Bytes, field};
use crate::lift::nesting::Nest;

pub const CUSTOM_DATA: u32 = 53;
pub const INTERFACE_CALL: u32 = 120;
/// Classes of custom data.
pub const TABLE: u32 = 3;
pub const MESSAGE: u32 = 4;

/// What an operand names, with the name that a listing gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::FromRepr, strum::IntoStaticStr)]
pub enum File {
    #[strum(serialize = "r")]
    Temporary,
    #[strum(serialize = "v")]
    Input,
    #[strum(serialize = "o")]
    Output,
    #[strum(serialize = "x")]
    Array,
    #[strum(serialize = "l")]
    Immediate,
    #[strum(serialize = "d")]
    Immediate64,
    #[strum(serialize = "s")]
    Sampler,
    #[strum(serialize = "t")]
    Resource,
    #[strum(serialize = "cb")]
    Constants,
    #[strum(serialize = "icb")]
    Table,
    #[strum(serialize = "label")]
    Label,
    #[strum(serialize = "vPrim")]
    PrimitiveId,
    #[strum(serialize = "oDepth")]
    Depth,
    #[strum(serialize = "null")]
    Null,
    #[strum(serialize = "rasterizer")]
    Rasterizer,
    #[strum(serialize = "oMask")]
    OutputCoverage,
    #[strum(serialize = "m")]
    Stream,
    #[strum(serialize = "fb")]
    Body,
    #[strum(serialize = "ft")]
    Methods,
    #[strum(serialize = "fp")]
    Interface,
    #[strum(serialize = "fi")]
    Parameter,
    #[strum(serialize = "fo")]
    Result,
    #[strum(serialize = "vOutputControlPointID")]
    PointId,
    #[strum(serialize = "vForkInstanceID")]
    ForkId,
    #[strum(serialize = "vJoinInstanceID")]
    JoinId,
    #[strum(serialize = "vicp")]
    InputPoint,
    #[strum(serialize = "vocp")]
    OutputPoint,
    #[strum(serialize = "vpc")]
    PatchConstant,
    #[strum(serialize = "vDomain")]
    DomainLocation,
    #[strum(serialize = "this")]
    This,
    #[strum(serialize = "u")]
    Unordered,
    #[strum(serialize = "g")]
    Shared,
    #[strum(serialize = "vThreadID")]
    ThreadId,
    #[strum(serialize = "vThreadGroupID")]
    GroupId,
    #[strum(serialize = "vThreadIDInGroup")]
    ThreadIdInGroup,
    #[strum(serialize = "vCoverage")]
    Coverage,
    #[strum(serialize = "vThreadIDInGroupFlattened")]
    IndexInGroup,
    #[strum(serialize = "vGSInstanceID")]
    InstanceId,
    #[strum(serialize = "oDepthGE")]
    DepthAtLeast,
    #[strum(serialize = "oDepthLE")]
    DepthAtMost,
    #[strum(serialize = "vCycleCounter")]
    Cycles,
    #[strum(serialize = "oStencilRef")]
    Stencil,
    #[strum(serialize = "vInnerCoverage")]
    InnerCoverage,
}

impl File {
    /// Of an input or an output that has no register.
    pub fn semantic(self) -> Option<&'static str> {
        Some(match self {
            File::PrimitiveId => "SV_PrimitiveID",
            File::PointId => "SV_OutputControlPointID",
            File::DomainLocation => "SV_DomainLocation",
            File::ThreadId => "SV_DispatchThreadID",
            File::GroupId => "SV_GroupID",
            File::ThreadIdInGroup => "SV_GroupThreadID",
            File::IndexInGroup => "SV_GroupIndex",
            File::InstanceId => "SV_GSInstanceID",
            File::Coverage | File::OutputCoverage => "SV_Coverage",
            File::InnerCoverage => "SV_InnerCoverage",
            File::Depth => "SV_Depth",
            File::DepthAtLeast => "SV_DepthGreaterEqual",
            File::DepthAtMost => "SV_DepthLessEqual",
            File::Stencil => "SV_StencilRef",
            _ => return None,
        })
    }

    pub fn is_bound(self) -> bool {
        matches!(self, File::Sampler | File::Resource | File::Constants | File::Unordered)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneSelection {
    /// It has none, or is a scalar.
    Whole,
    Mask(u32),
    /// Two bits for each lane.
    Swizzle(u32),
    One(u32),
}

#[derive(Clone, Debug)]
pub struct RegisterIndex {
    pub constant: u32,
    pub relative: Option<Box<Operand>>,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub file: File,
    pub lanes: LaneSelection,
    pub indices: SmallVec<[RegisterIndex; 3]>,
    /// Of an immediate.
    pub words: SmallVec<[u32; 4]>,
    pub is_negated: bool,
    pub is_absolute: bool,
    pub is_non_uniform: bool,
    pub precision: u32,
}

pub struct Instruction<'a> {
    /// From the start of the program.
    pub address: u64,
    pub bytes: &'a [u8],
    pub token: u32,
    /// `None` if the words are no instruction.
    pub opcode: Option<&'static Opcode>,
    /// The further tokens with texel offsets, with the kind of resource, and with the types of its lanes.
    pub extensions: [Option<u32>; 3],
    pub operands: Vec<Operand>,
    /// The words that are neither.
    pub rest: Vec<u32>,
}

type Words<'a> = &'a mut dyn Iterator<Item = u32>;

impl Operand {
    /// An instruction has too few words for this to go deep.
    fn read(words: Words) -> Option<Operand> {
        let token = words.next()?;
        let file = File::from_repr(field(token, 12, 8) as usize)?;
        let modifiers = if token >> 31 == 1 {
            words.next().filter(|&word| word & 0x8000_003e == 0 && field(word, 8, 6) == 0)?
        } else {
            0
        };
        let lanes = match (field(token, 0, 2), field(token, 2, 2)) {
            (0 | 1, _) => LaneSelection::Whole,
            (2, 0) => LaneSelection::Mask(field(token, 4, 4)),
            (2, 1) => LaneSelection::Swizzle(field(token, 4, 8)),
            (2, 2) => LaneSelection::One(field(token, 4, 2)),
            _ => return None,
        };
        let count = match file {
            File::Immediate | File::Immediate64 if lanes != LaneSelection::Whole => 4,
            File::Immediate => 1,
            File::Immediate64 => 2,
            _ => 0,
        };
        let immediate = (0..count).map(|_| words.next()).collect::<Option<_>>()?;
        let index = |position: u32| {
            let form = Some(field(token, 22 + 3 * position, 3)).filter(|form| matches!(form, 0 | 2 | 3))?;
            let constant = if form == 2 { 0 } else { words.next()? };
            Some(RegisterIndex {
                constant,
                relative: if form == 0 { None } else { Some(Box::new(Operand::read(words)?)) },
            })
        };
        Some(Operand {
            file,
            lanes,
            words: immediate,
            indices: (0..field(token, 20, 2)).map(index).collect::<Option<_>>()?,
            is_negated: field(modifiers, 6, 1) == 1,
            is_absolute: field(modifiers, 7, 1) == 1,
            precision: field(modifiers, 14, 3),
            is_non_uniform: field(modifiers, 17, 1) == 1,
        })
    }

    /// The constant part of an index.
    pub fn number(&self, position: usize) -> u32 {
        self.indices.get(position).map_or(0, |index| index.constant)
    }

    /// The lanes that it writes.
    pub fn mask(&self) -> u32 {
        match self.lanes {
            _ if self.file == File::Null => 0,
            LaneSelection::Mask(mask) => mask,
            LaneSelection::One(lane) => 1 << lane,
            LaneSelection::Swizzle(_) => 15,
            LaneSelection::Whole => 1,
        }
    }

    /// The lane that it reads for a lane of the result.
    pub fn source_lane(&self, lane: u32) -> u32 {
        match self.lanes {
            LaneSelection::Swizzle(swizzle) => field(swizzle, 2 * lane, 2),
            LaneSelection::One(only) => only,
            LaneSelection::Mask(_) => lane,
            LaneSelection::Whole => lane % self.words.len().max(1) as u32,
        }
    }
}

impl<'a> Instruction<'a> {
    pub fn at(code: Bytes<'a>, at: usize) -> Result<Instruction<'a>> {
        let token = code.word(at)?;
        let (number, own_length) = (field(token, 0, 11), field(token, 24, 7));
        let has_length_word = number == CUSTOM_DATA || own_length == 0 && token >> 31 == 1;
        let length = if has_length_word { code.word(at + 4)? } else { own_length };
        if length <= has_length_word.into() {
            return Err(code.error(at, format_args!("an instruction claims to have {length} words")));
        }
        let bytes = code.slice(at, (length as usize).saturating_mul(4))?.data;
        let invalid = || Instruction {
            address: at as u64,
            bytes,
            token,
            opcode: None,
            extensions: [None; 3],
            operands: Vec::new(),
            rest: Vec::new(),
        };
        let mut words =
            bytes.as_chunks().0.iter().skip(1 + usize::from(has_length_word)).map(|&word| u32::from_le_bytes(word));
        let opcode = opcodes::numbered(number).filter(|opcode| opcode.operands.is_empty() || !has_length_word);
        Ok(opcode.and_then(|opcode| invalid().decoded(opcode, &mut words, !has_length_word)).unwrap_or_else(invalid))
    }

    fn decoded(mut self, opcode: &'static Opcode, words: Words, may_extend: bool) -> Option<Instruction<'a>> {
        let mut last = self.token;
        while may_extend && last >> 31 == 1 {
            last = words.next()?;
            if let Some(kind) = field(last, 0, 6).checked_sub(1) {
                *self.extensions.get_mut(kind as usize)? = Some(last);
            }
        }
        if opcode.number == INTERFACE_CALL {
            self.rest.push(words.next()?);
        }
        self.operands = opcode.operands.bytes().map(|_| Operand::read(words)).collect::<Option<_>>()?;
        self.rest.extend(words);
        Some(Instruction { opcode: Some(opcode), ..self })
    }

    pub fn name(&self) -> &'static str {
        self.opcode.map_or(".long", |opcode| opcode.name)
    }

    pub fn meaning(&self) -> Meaning {
        self.opcode.map_or(Meaning::Unsupported("this is no instruction"), |opcode| opcode.meaning)
    }

    /// Bits of the first token, from the first that is not the opcode's.
    pub fn control(&self, skipped: u32, count: u32) -> u32 {
        field(self.token, 11 + skipped, count)
    }

    pub fn word(&self, position: usize) -> u32 {
        self.rest.get(position).copied().unwrap_or(0)
    }

    pub fn is_saturated(&self) -> bool {
        self.control(2, 1) == 1
    }

    /// Whether its test holds for anything but zero, instead of for zero.
    pub fn tests_nonzero(&self) -> bool {
        self.control(7, 1) == 1
    }

    pub fn precise_mask(&self) -> u32 {
        self.control(8, 4)
    }

    pub fn texel_offsets(&self) -> Option<[i32; 3]> {
        self.extensions[0].map(|token| [9, 13, 17].map(|low| (token as i32) << (28 - low) >> 28))
    }

    /// With the letter of each.
    pub fn lettered(&self) -> impl Iterator<Item = (u8, &Operand)> + Clone {
        self.opcode.map_or("", |opcode| opcode.operands).bytes().zip(&self.operands)
    }

    /// The text of a message and its operands, if it is one.
    pub fn message(&self) -> Option<(Vec<u8>, Vec<Operand>)> {
        let [_, _, length, count, operand_words] = *self.rest.first_chunk()?;
        if self.control(0, 21) != MESSAGE || operand_words >= 1024 {
            return None;
        }
        let (operands, text) = self.rest[5..].split_at_checked(operand_words as usize)?;
        let mut words = operands.iter().copied();
        let operands = (0..count).map(|_| Operand::read(&mut words)).collect::<Option<_>>()?;
        Some((text.iter().flat_map(|word| word.to_le_bytes()).take(length as usize).collect(), operands))
    }

    pub fn nest(&self) -> Nest {
        let label = self.operands.last().map_or(0, |operand| operand.number(0));
        match self.meaning() {
            Meaning::Control(nest) => nest.with_label(label),
            _ => Nest::Plain,
        }
    }
}
