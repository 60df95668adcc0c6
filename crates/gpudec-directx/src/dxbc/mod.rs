//! DXBC: the register machine of shader models 4 and 5.

mod decode;
mod lift;
mod opcodes;
mod print;

use gpudec_core::{Listing, Result};

use self::decode::Instruction;
pub use self::print::explain;
use crate::bytes::Bytes;
use crate::container::Container;
use crate::container::reflection::{self, Reflected};
use crate::container::signatures;
use crate::lift::elements::Signatures;
use crate::lift::nesting::{self, Link, Nest};
use crate::page::Page;
use crate::{Profile, d3d9};

/// Among the features that the SFI0 part lists.
const LOADS_WIDE_TEXELS: u32 = 0x800;

pub struct Code<'a> {
    pub profile: Profile,
    bytes: Bytes<'a>,
    instructions: Vec<Instruction<'a>>,
    nests: Vec<Nest>,
    links: Vec<Link>,
    signatures: Signatures,
    reflection: Option<Vec<Reflected>>,
    loads_wide_texels: bool,
    /// The same shader for the feature levels of Direct3D 9, and then for the Xbox 360.
    level_9: Vec<d3d9::Code<'a>>,
}

impl<'a> Code<'a> {
    pub fn read(container: &Container<'a>, part: Bytes<'a>, profile: Profile) -> Result<Code<'a>> {
        let bytes = part.slice(0, (part.word(4)? as usize).saturating_mul(4))?;
        let (mut instructions, mut at) = (Vec::new(), 8);
        while at < bytes.data.len() {
            let instruction = Instruction::at(bytes, at)?;
            at += instruction.bytes.len();
            instructions.push(instruction);
        }
        let nests: Vec<Nest> = instructions.iter().map(Instruction::nest).collect();
        let links = nesting::link(&nests).map_err(|index| {
            bytes.error(
                instructions[index].address as usize,
                format_args!("`{}` has no partner", instructions[index].name()),
            )
        })?;
        let level_9 = |part: Bytes<'a>| d3d9::Code::read(part.from(part.word(12)? as usize)?);
        Ok(Code {
            profile,
            bytes,
            instructions,
            nests,
            links,
            signatures: signatures::read(container)?,
            reflection: container.part(&[b"RDEF"]).map(reflection::read).transpose()?,
            loads_wide_texels: container.part(&[b"SFI0"]).map_or(Ok(0), |part| part.word(0))? & LOADS_WIDE_TEXELS != 0,
            level_9: [b"Aon9", b"XNAP", b"XNAS"]
                .into_iter()
                .filter_map(|name| container.part(&[name]))
                .map(level_9)
                .collect::<Result<_>>()?,
        })
    }

    pub fn size(&self) -> usize {
        self.bytes.data.len()
    }

    fn text_of(&self, index: usize) -> std::result::Result<String, String> {
        print::text(&self.instructions[index], self.has_ranges())
    }

    /// From model 5.1 on, an operand names a declared range of registers, and then a register in it.
    fn has_ranges(&self) -> bool {
        (self.profile.major, self.profile.minor) >= (5, 1)
    }

    pub fn describe(&self, address: u64) -> String {
        let index = self.instructions.binary_search_by_key(&address, |instruction| instruction.address);
        index.map_or(String::new(), |index| self.text_of(index).unwrap_or_else(|words| words))
    }

    pub fn listing<'b>(&'b self, name: &'b str, mut page: Page) -> Listing<'b> {
        for code in &self.level_9 {
            page.text += "// For the feature levels of Direct3D 9:\n";
            let mut text = Vec::new();
            _ = code.listing(name, Page::default()).write_text(0, &Default::default(), &mut text);
            page.text += &(String::from_utf8_lossy(&text) + "\n");
        }
        page.text += &format!("{}\n", self.profile);
        let addresses = self.instructions.iter().map(|instruction| instruction.address).chain([self.size() as u64]);
        page.add_nested(&self.nests, &self.links, &addresses.collect::<Vec<_>>(), 0, |index| self.text_of(index));
        page.finish(name, self.bytes.data, |index| print::details(&self.instructions[index], self.has_ranges()))
    }
}
