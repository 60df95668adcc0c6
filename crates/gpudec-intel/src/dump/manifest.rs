//! `gpudec.json`. Users store it, so a change to these types needs a new format number and a way to read the old one.

use std::collections::BTreeMap;

use gpudec_core::{Place, Result};
use serde::{Deserialize, Serialize};

use crate::container::elf::Skeleton;

pub const FILE: &str = "gpudec.json";
pub const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Manifest {
    pub format: u32,
    /// The one whose instructions the listings have.
    pub device: Option<String>,
    pub container: Container,
    /// By the names of their files.
    pub listings: BTreeMap<String, Unlisted>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Container {
    PatchTokens(PatchTokens),
    OpenCl { sections: Sections, binary: Box<Container> },
    Zebin(Sections),
    Archive { members: Vec<Member>, tail: Bytes },
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Bytes(#[serde(with = "hex")] pub Vec<u8>);

#[derive(Default, Deserialize, Serialize)]
pub struct PatchTokens {
    pub kernels: Vec<Kernel>,
    pub tail: Bytes,
}

#[derive(Deserialize, Serialize)]
pub struct Kernel {
    /// With the zeros after it.
    pub name: Bytes,
    /// What the names of its files start with.
    pub stem: String,
    pub padding: Bytes,
    /// While the kernel still has this one, its header keeps the checksum that it had, right or wrong.
    pub right_checksum: u64,
}

#[derive(Deserialize, Serialize)]
pub struct Sections {
    pub elf: Skeleton,
    /// For each section, the file with its contents. That of a listing has `.asm` after this name.
    pub files: Vec<Option<String>>,
    /// By the index of a table of symbols, its bytes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub symbols: BTreeMap<usize, Bytes>,
}

#[derive(Deserialize, Serialize)]
pub struct Member {
    /// Everything since the last member's contents, which ends with this one's header.
    pub before: Bytes,
    /// A folder with a dump of its own, or a plain file.
    pub name: String,
    pub is_dump: bool,
}

/// What a listing's text does not have.
#[derive(Default, Deserialize, Serialize)]
pub struct Unlisted {
    /// By their offsets, the instructions whose text assembles to other bytes that mean the same.
    pub spellings: BTreeMap<u64, Bytes>,
    /// How many zeros follow the last whole instruction.
    pub zeros: u8,
}

impl Manifest {
    pub fn write(&self) -> Vec<u8> {
        (serde_json::to_string_pretty(self).unwrap_or_default() + "\n").into_bytes()
    }

    pub fn read(bytes: &[u8]) -> Result<Manifest> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let damaged = |error: serde_json::Error| Place::Whole.error(error);
        match serde_json::from_str::<Version>(&text).map_err(damaged)?.format {
            FORMAT => serde_json::from_str(&text).map_err(damaged),
            other => {
                Err(Place::Whole
                    .error(format!("this dump has format {other}, and this gpudec reads only format {FORMAT}")))
            }
        }
    }
}
