use std::io::{self, Write};

use gpudec_core::Listing;
use serde::Serialize;

/// One function's machine code.
pub struct Disassembly {
    pub(crate) listing: Listing,
    pub(crate) number: usize,
}

/// An instruction, or bytes that are none.
#[derive(Clone, Copy)]
pub struct Instruction<'a>(&'a gpudec_core::Instruction);

impl Disassembly {
    /// The function's name.
    pub fn function(&self) -> &str {
        &self.listing.function
    }

    /// In the order of their addresses.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.listing.instructions.iter().map(Instruction)
    }

    /// Writes the vendor's syntax, with labels.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.listing.write_text(self.number, out)
    }

    /// Writes one JSON object for each instruction, each on a line.
    pub fn write_json_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Record<'a> {
            function: &'a str,
            #[serde(flatten)]
            instruction: &'a gpudec_core::Instruction,
        }
        self.listing.instructions.iter().try_for_each(|instruction| {
            serde_json::to_writer(&mut *out, &Record { function: self.function(), instruction })?;
            writeln!(out)
        })
    }
}

impl Instruction<'_> {
    /// Bare machine code starts at 0.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// In bytes.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    /// As LLVM 22 writes it, or `.long 0x...` for a word that is no instruction.
    pub fn text(&self) -> String {
        self.0.text.clone()
    }

    /// The address that a direct branch goes to.
    pub fn target(&self) -> Option<u64> {
        self.0.target
    }

    /// False for bytes that are no instruction.
    pub fn is_valid(&self) -> bool {
        self.0.is_valid
    }
}
