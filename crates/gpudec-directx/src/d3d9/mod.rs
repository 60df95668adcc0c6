//! The bytecode of Direct3D 9: shader models 1 to 3.

mod constants;
mod decode;
mod formulas;
mod lift;
mod opcodes;
mod print;
pub mod rules;

use gpudec_core::{Listing, Result};

use self::constants::Constant;
use self::decode::Instruction;
pub use self::print::explain;
use crate::bytes::{Bytes, field};
use crate::lift::nesting::{self, Link, Nest};
use crate::page::Page;
use crate::{Profile, Stage};

const COMMENT: u32 = 0xfffe;
const END: u32 = 0xffff;

pub struct Code<'a> {
    pub profile: Profile,
    pub bytes: Bytes<'a>,
    instructions: Vec<Instruction<'a>>,
    nests: Vec<Nest>,
    links: Vec<Link>,
    constants: Option<Vec<Constant>>,
    preshader: Option<Preshader>,
}

/// A program in an effect's shader, which the runtime runs on the CPU to fill some of the constant registers.
struct Preshader {
    address: u64,
    parameters: Vec<String>,
}

impl Preshader {
    /// After its tag and its version, it has a comment with a constant table of its own.
    fn read(comment: Bytes, address: u64) -> Preshader {
        let has_table = comment.data.get(12..16) == Some(b"CTAB");
        let table = if has_table { comment.from(16).and_then(constants::read).ok() } else { None };
        Preshader { address, parameters: table.into_iter().flatten().map(|constant| constant.name).collect() }
    }
}

/// If a word is one that a shader starts with.
pub fn profile(word: u32) -> Option<Profile> {
    let stage = [Stage::Vertex, Stage::Pixel].into_iter().nth((word >> 16).checked_sub(0xfffe)? as usize)?;
    let (major, minor) = (field(word, 8, 8) as u8, field(word, 0, 8) as u8);
    matches!((major, minor), (1, 0..=4) | (2, 0 | 1) | (3, 0) | (2 | 3, Profile::SOFTWARE)).then_some(Profile {
        stage,
        major,
        minor,
    })
}

/// Whether a word is a comment or an instruction.
pub fn may_come_first(word: u32) -> bool {
    word >> 31 == 0 && (word & END == COMMENT || word & END != 0 && opcodes::numbered(word & END).is_some())
}

impl<'a> Code<'a> {
    /// More bytes may follow it.
    pub fn read(bytes: Bytes<'a>) -> Result<Code<'a>> {
        let profile = profile(bytes.word(0)?).ok_or_else(|| bytes.error(0, "this is no shader of Direct3D 9"))?;
        let (mut instructions, mut constants, mut preshader, mut at) = (Vec::new(), None, None, 4);
        loop {
            let token = bytes.word(at).map_err(|_| bytes.error(at, "the shader is cut off before its end token"))?;
            if token == END {
                break;
            } else if token & END == COMMENT {
                let comment = bytes.slice(at + 4, 4 * field(token, 16, 15) as usize)?;
                if comment.data.starts_with(b"CTAB") && constants.is_none() {
                    constants = Some(constants::read(Bytes { part: Some(*b"CTAB"), ..comment.from(4)? })?);
                } else if comment.data.starts_with(b"PRES") {
                    preshader = Some(Preshader::read(comment, at as u64));
                }
                at += 4 + comment.data.len();
            } else {
                let instruction = Instruction::at(bytes, at, profile)?;
                at += instruction.bytes.len();
                instructions.push(instruction);
            }
        }
        let nests: Vec<Nest> = instructions.iter().map(Instruction::nest).collect();
        let links = nesting::link(&nests).map_err(|index| {
            bytes.error(
                instructions[index].address as usize,
                format_args!("`{}` has no partner", instructions[index].name()),
            )
        })?;
        Ok(Code { profile, bytes: bytes.slice(0, at + 4)?, instructions, nests, links, constants, preshader })
    }

    /// Whether it is unlikely to be other data that only happens to start like a shader.
    pub fn is_plausible(&self) -> bool {
        let does_work = self.instructions.iter().any(|instruction| !instruction.sources.is_empty());
        does_work && self.instructions.iter().all(|instruction| instruction.opcode.is_some())
    }

    fn text_of(&self, index: usize) -> std::result::Result<String, String> {
        print::text(&self.instructions[index], self.profile)
    }

    pub fn describe(&self, address: u64) -> String {
        if let Some(preshader) = self.preshader.as_ref().filter(|preshader| preshader.address == address) {
            return format!("preshader({})", preshader.parameters.join(", "));
        }
        let index = self.instructions.binary_search_by_key(&address, |instruction| instruction.address);
        index.map_or(String::new(), |index| self.text_of(index).unwrap_or_else(|words| words))
    }

    pub fn listing<'b>(&'b self, name: &'b str, mut page: Page) -> Listing<'b> {
        page.text += &format!("    {}\n", self.profile);
        let addresses =
            self.instructions.iter().map(|instruction| instruction.address).chain([self.bytes.data.len() as u64 - 4]);
        page.add_nested(&self.nests, &self.links, &addresses.collect::<Vec<_>>(), 2, |index| self.text_of(index));
        page.finish(name, self.bytes.data, |index| print::details(&self.instructions[index], self.profile))
    }
}
