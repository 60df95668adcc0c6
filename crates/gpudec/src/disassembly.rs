use std::io::{self, Write};

use gpudec_core::{Entry, Listing, Place, Status, graph};

use crate::{Block, Details, Error, Flow, ReadOptions, SourceLine, TextOptions};

/// One function's machine code.
pub struct Disassembly<'a> {
    pub(crate) listing: Listing<'a>,
    pub(crate) number: usize,
}

/// An instruction, or bytes that are none.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    listing: &'a Listing<'a>,
    index: usize,
}

impl Disassembly<'_> {
    /// The function's name, as the binary spells it.
    pub fn function(&self) -> &str {
        self.listing.function
    }

    /// In the order of their addresses.
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = Instruction<'_>> {
        (0..self.listing.entries().len()).map(|index| Instruction { listing: &self.listing, index })
    }

    /// Those that are not [valid](Instruction::is_valid).
    pub fn invalid_instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.listing.invalid().map(|index| Instruction { listing: &self.listing, index })
    }

    /// The control-flow graph, in the order of the addresses, so the first block is the entry. Padding is in no block.
    pub fn blocks(&self) -> Vec<Block> {
        self.listing.blocks()
    }

    /// Writes the vendor's syntax, with labels.
    pub fn write_text(&self, options: &TextOptions, out: &mut dyn Write) -> io::Result<()> {
        self.listing.write_text(self.number, options, out)
    }

    /// Writes one JSON object for each instruction, each on a line.
    pub fn write_json_lines(&self, out: &mut dyn Write) -> io::Result<()> {
        self.listing.write_json_lines(out)
    }
}

impl<'a> Instruction<'a> {
    #[inline]
    fn entry(&self) -> &Entry {
        &self.listing.entries()[self.index]
    }

    /// Its place in its function, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Bare machine code starts at 0.
    pub fn address(&self) -> u64 {
        self.entry().address
    }

    /// In bytes. DXIL counts instructions instead, in addresses too.
    pub fn size(&self) -> u32 {
        self.entry().size
    }

    /// In the order of memory. Empty for DXIL.
    pub fn bytes(&self) -> &'a [u8] {
        self.listing.bytes_of(self.index)
    }

    /// As LLVM 22, IGA or Microsoft's disassembler writes it, or a directive such as `.long 0x...` for bytes that are
    /// no instruction.
    pub fn text(&self) -> &'a str {
        self.listing.text_of(self.index)
    }

    /// False for bytes that are no instruction.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.entry().status != Status::Invalid
    }

    /// Its mnemonic, operands and registers, which are worked out anew at each call.
    pub fn details(&self) -> Details {
        self.listing.details_of(self.index)
    }

    /// Where control goes after it.
    pub fn flow(&self) -> Flow {
        self.entry().flow
    }

    /// The address that a branch or a call goes to, if that is known.
    pub fn target(&self) -> Option<u64> {
        self.entry().target.address()
    }

    /// The addresses that a switch may go to besides its target, or the other label of one of Intel's branches.
    pub fn cases(&self) -> Vec<u64> {
        self.listing.cases_of(self.index).collect()
    }

    /// The index of the instruction at that address, if it is one of this function's.
    pub fn target_index(&self) -> Option<usize> {
        self.listing.target_index(self.index)
    }

    /// Where it comes from, if the binary has debug information.
    pub fn source_line(&self) -> Option<SourceLine<'a>> {
        self.listing.machine.lines().at(self.address())
    }
}

/// A notation for control-flow graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphFormat {
    /// For Graphviz.
    Dot,
    /// A picture.
    Svg,
    /// For programs.
    Json,
}

/// Writes one document with the graphs of these functions.
pub fn write_graph(functions: &[Disassembly], format: GraphFormat, out: &mut dyn Write) -> io::Result<()> {
    let listings: Vec<&Listing> = functions.iter().map(|function| &function.listing).collect();
    match format {
        GraphFormat::Dot => graph::write_dot(&listings, out),
        GraphFormat::Svg => graph::write_svg(&listings, out),
        GraphFormat::Json => graph::write_json(&listings, out),
    }
}

/// Says for people what an instruction does and how it is encoded. `what` is a mnemonic, a whole instruction, or its
/// bytes or words in hexadecimal. `options` must name the GPU or the profile.
pub fn explain(what: &str, options: &ReadOptions) -> Result<String, Error> {
    if let Some(profile) = options.target.as_deref().and_then(gpudec_directx::Profile::named) {
        return gpudec_directx::explain(profile, what).map_err(|cause| Place::Whole.error(cause));
    }
    if let Some(device) = options.intel_device() {
        let isa = gpudec_intel::isa::Isa::of(device.platform);
        return gpudec_intel::isa::explain(isa, what).map_err(|cause| Place::Whole.error(cause));
    }
    let isa =
        options.gpu()?.ok_or(Place::Whole.error("an instruction does not name its GPU, so it needs a target"))?.isa();
    let explained = gpudec_amd::isa::explain(options.wave_size.map_or(isa, |lanes| isa.with_wave_size(lanes)), what);
    explained.map_err(|cause| Place::Whole.error(cause))
}
