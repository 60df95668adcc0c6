//! From words to instructions and their operands.

use gpudec_core::Result;

use super::opcodes::{self, Meaning, Opcode};
use crate::bytes::{Bytes, field};
use crate::lift::nesting::Nest;
use crate::{Profile, Stage};

/// Several numbers stand for one file in a vertex shader and another in a pixel shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum File {
    #[strum(serialize = "r")]
    Temporary,
    #[strum(serialize = "v")]
    Input,
    #[strum(serialize = "c")]
    Constant,
    #[strum(serialize = "a")]
    Address,
    #[strum(serialize = "t")]
    Texture,
    /// The position, the fog and the size of a point.
    #[strum(serialize = "oRast")]
    Raster,
    #[strum(serialize = "oD")]
    VertexColour,
    #[strum(serialize = "oT")]
    VertexTexture,
    #[strum(serialize = "o")]
    Output,
    #[strum(serialize = "i")]
    Integer,
    #[strum(serialize = "oC")]
    Colour,
    #[strum(serialize = "oDepth")]
    Depth,
    #[strum(serialize = "s")]
    Sampler,
    #[strum(serialize = "b")]
    Boolean,
    #[strum(serialize = "aL")]
    Counter,
    /// The pixel's position and its side.
    #[strum(serialize = "vMisc")]
    Pixel,
    #[strum(serialize = "l")]
    Label,
    #[strum(serialize = "p")]
    Predicate,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub file: File,
    pub number: u32,
    token: u32,
    pub relative: Option<Box<Operand>>,
}

/// What is done to a source, in the order of its numbers.
#[derive(Clone, Copy, PartialEq, strum::FromRepr)]
pub enum Modifier {
    Plain,
    Negate,
    Bias,
    NegatedBias,
    Expand,
    NegatedExpand,
    Complement,
    Twice,
    NegatedTwice,
    DivideByZ,
    DivideByW,
    Magnitude,
    NegatedMagnitude,
    Not,
}

pub struct Instruction<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub token: u32,
    /// `None` if the words are no instruction.
    pub opcode: Option<&'static Opcode>,
    pub destination: Option<Operand>,
    pub predicate: Option<Operand>,
    pub sources: Vec<Operand>,
    /// What a declaration says, or the value of a definition.
    pub words: Vec<u32>,
}

impl Modifier {
    pub fn negates(self) -> bool {
        use Modifier::*;
        matches!(self, Negate | NegatedBias | NegatedExpand | NegatedTwice | NegatedMagnitude)
    }
}

impl Operand {
    fn plain(token: u32, profile: Profile) -> Option<Operand> {
        use File::*;
        let (kind, number) = (field(token, 28, 3) | field(token, 11, 2) << 3, field(token, 0, 11));
        let file = match kind {
            3 if profile.stage == Stage::Pixel => Texture,
            6 if profile.major >= 3 => Output,
            11..=13 => Constant,
            0..=10 => [
                Temporary,
                Input,
                Constant,
                Address,
                Raster,
                VertexColour,
                VertexTexture,
                Integer,
                Colour,
                Depth,
                Sampler,
            ][kind as usize],
            _ => *[Boolean, Counter, Temporary, Pixel, Label, Predicate].get(kind as usize - 14)?,
        };
        let bank = if (11..=13).contains(&kind) { (kind - 10) << 11 } else { 0 };
        (token >> 31 == 1).then_some(Operand { file, number: number + bank, token, relative: None })
    }

    fn read(words: &mut dyn Iterator<Item = u32>, profile: Profile) -> Option<Operand> {
        /// `a0.x`, which model 1 implies.
        const FIRST_ADDRESS: u32 = 0xb000_0000;
        let mut operand = Operand::plain(words.next()?, profile)?;
        if field(operand.token, 13, 1) == 1 {
            let relative = Operand::plain(if profile.major >= 2 { words.next()? } else { FIRST_ADDRESS }, profile)?;
            operand.relative = Some(Box::new(relative));
        }
        Some(operand)
    }

    pub fn mask(&self) -> u32 {
        field(self.token, 16, 4)
    }

    pub fn is_saturated(&self) -> bool {
        field(self.token, 20, 1) == 1
    }

    pub fn is_partial(&self) -> bool {
        field(self.token, 21, 1) == 1
    }

    pub fn is_centroid(&self) -> bool {
        field(self.token, 22, 1) == 1
    }

    /// The power of two that a result is multiplied by.
    pub fn shift(&self) -> i32 {
        (self.token as i32) << 4 >> 28
    }

    pub fn swizzle(&self) -> [u32; 4] {
        [16, 18, 20, 22].map(|low| field(self.token, low, 2))
    }

    pub fn modifier(&self) -> Modifier {
        Modifier::from_repr(field(self.token, 24, 4) as usize).unwrap_or(Modifier::Plain)
    }

    /// The same register as a source, with its lanes in order.
    pub fn as_source(&self) -> Operand {
        Operand { token: 0xe4 << 16, ..self.clone() }
    }

    pub fn numbered(&self, number: u32) -> Operand {
        Operand { number, ..self.clone() }
    }

    pub fn moved(&self, distance: u32) -> Operand {
        self.numbered(self.number + distance)
    }
}

impl<'a> Instruction<'a> {
    pub fn at(code: Bytes<'a>, at: usize, profile: Profile) -> Result<Instruction<'a>> {
        let token = code.word(at)?;
        let opcode = if token >> 31 == 0 { opcodes::numbered(field(token, 0, 16)) } else { None };
        // Model 1 does not count an instruction's words, but marks those that are operands.
        let length = match opcode.map(|opcode| opcode.meaning) {
            _ if profile.major >= 2 => field(token, 24, 4) as usize,
            Some(Meaning::Define) => 5,
            _ => (1..16).take_while(|&index| code.word(at + 4 * index).is_ok_and(|word| word >> 31 == 1)).count(),
        };
        let bytes = code.slice(at, 4 + 4 * length)?.data;
        let (destination, predicate, sources, words) = Default::default();
        let mut this =
            Instruction { address: at as u64, bytes, token, opcode: None, destination, predicate, sources, words };
        match opcode.and_then(|opcode| this.decode(opcode, profile)) {
            Some(()) => this.opcode = opcode,
            None => (this.destination, this.predicate, this.sources) = Default::default(),
        }
        Ok(this)
    }

    fn decode(&mut self, opcode: &Opcode, profile: Profile) -> Option<()> {
        let mut words = self.bytes.as_chunks().0.iter().skip(1).map(|&word| u32::from_le_bytes(word));
        if let Meaning::Declare = opcode.meaning {
            self.words.push(words.next()?);
        }
        if opcode.has_destination {
            self.destination = Some(Operand::read(&mut words, profile)?);
        }
        if field(self.token, 28, 1) == 1 {
            self.predicate = Some(Operand::read(&mut words, profile)?);
        }
        if let Meaning::Define = opcode.meaning {
            self.words.extend(&mut words);
        }
        while words.len() > 0 {
            self.sources.push(
                Operand::read(&mut words, profile)
                    .filter(|source| field(source.token, 24, 4) <= Modifier::Not as u32)?,
            );
        }
        (self.sources.len() >= opcode.least_sources).then_some(())
    }

    pub fn name(&self) -> &'static str {
        self.opcode.map_or(".long", |opcode| opcode.name)
    }

    pub fn meaning(&self) -> Meaning {
        self.opcode.map_or(Meaning::Unsupported("this is no instruction"), |opcode| opcode.meaning)
    }

    /// A comparison, or the form of `texld`.
    pub fn control(&self) -> u32 {
        field(self.token, 16, 3)
    }

    /// It runs together with the instruction before it.
    pub fn is_paired(&self) -> bool {
        field(self.token, 30, 1) == 1
    }

    pub fn nest(&self) -> Nest {
        let label = self.sources.first().map_or(0, |operand| operand.number);
        match self.meaning() {
            Meaning::Control(nest) => nest.with_label(label),
            _ => Nest::Plain,
        }
    }
}
