//! Tells the formats of programs apart.

use super::{elf, patch_tokens, zebin};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ProgramFormat {
    PatchTokens,
    /// An ELF file with patch tokens or a zebin in one section.
    OpenCl,
    Zebin,
}

impl ProgramFormat {
    pub(crate) fn of(bytes: &[u8]) -> Option<ProgramFormat> {
        match elf::kind_and_machine(bytes) {
            None => bytes.starts_with(patch_tokens::MAGIC).then_some(ProgramFormat::PatchTokens),
            Some((0xff11..=0xff13, _) | (_, zebin::MACHINE)) => Some(ProgramFormat::Zebin),
            Some((0xff01..=0xff05, _)) => Some(ProgramFormat::OpenCl),
            Some(_) => None,
        }
    }
}
