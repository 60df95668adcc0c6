//! A kernel's `.text`: its bytes, and the labels and data addresses to fill in.

use std::collections::BTreeMap;

use gpudec_core::{Place, Result};
use rustc_hash::FxHashMap;

use super::DATA_ADDRESS;
use crate::Gpu;
use crate::isa::{self, Decoded, Meaning, Reference, Taken, parse_number};
use crate::program::Relocation;

#[derive(Default)]
pub(super) struct Code {
    bytes: Vec<u8>,
    labels: FxHashMap<String, usize>,
    /// Each with the offset of its instruction, and its line.
    references: Vec<(Reference, usize, usize)>,
    last_line: usize,
}

impl Code {
    pub fn label(&mut self, name: &str) -> std::result::Result<(), String> {
        match self.labels.insert(name.to_ascii_lowercase(), self.bytes.len()) {
            Some(_) => Err(format!("the label `{name}` is defined twice")),
            None => Ok(()),
        }
    }

    pub fn bytes(&mut self, bytes: &[u8], line: usize) {
        self.bytes.extend(bytes);
        self.last_line = line;
    }

    pub fn instruction(&mut self, gpu: Gpu, text: &str, line: usize) -> std::result::Result<(), String> {
        // CLRX leaves out a `dmask` of one, where LLVM leaves out one of zero.
        let implied = if text.starts_with("image_") && !text.contains("dmask") { " dmask:1" } else { "" };
        let assembled = isa::assemble(gpu, &format!("{text}{implied}"))?;
        self.references.extend(assembled.reference.map(|reference| (reference, self.bytes.len(), line)));
        self.bytes(&assembled.bytes, line);
        Ok(())
    }

    pub fn link(
        mut self,
        gpu: Gpu,
        kernel_line: usize,
        address: u64,
        relocations: &mut BTreeMap<u64, Relocation>,
    ) -> Result<Vec<u8>> {
        if !ends_properly(gpu, &self.bytes) {
            return Err(Place::Line(self.last_line.max(kernel_line))
                .error("the kernel stops here without `s_endpgm`, so the listing is cut off"));
        }
        for (reference, offset, line) in self.references {
            match reference {
                Reference::Branch(label) => {
                    let target = self.labels.get(&label).ok_or_else(|| {
                        Place::Line(line).error(format!("the label `{label}` is not defined in this kernel"))
                    })?;
                    let words = i16::try_from((*target as i64 - offset as i64 - 4) / 4)
                        .ok()
                        .filter(|_| target % 4 == offset % 4);
                    let words = words
                        .ok_or_else(|| Place::Line(line).error(format!("a branch cannot reach `{label}` from here")))?;
                    self.bytes[offset..][..2].copy_from_slice(&words.to_le_bytes());
                }
                Reference::Literal(text) => {
                    let relocation = data_address(&text)
                        .ok_or_else(|| Place::Line(line).error(format!("the expression `{text}` is not understood")))?;
                    relocations.insert(address + offset as u64 + 4, relocation);
                }
            }
        }
        Ok(self.bytes)
    }
}

/// Whether control cannot run off the end, apart from padding.
fn ends_properly(gpu: Gpu, code: &[u8]) -> bool {
    let meanings = isa::decode_all(gpu, code, 0).filter_map(|(_, decoded)| match decoded {
        Decoded::Valid(instruction) if instruction.row.name != "s_nop" => Some(instruction.row.meaning),
        _ => None,
    });
    matches!(meanings.last(), Some(Meaning::End | Meaning::SetPc | Meaning::Branch(Taken::Unconditionally)))
}

/// Reads a half of an address, such as `(.gdata+32)&0xffffffff` or `.gdata>>32`.
fn data_address(text: &str) -> Option<Relocation> {
    let (symbol, is_high) = text
        .strip_suffix(">>32")
        .map(|symbol| (symbol, true))
        .or(text.strip_suffix("&0xffffffff").map(|symbol| (symbol, false)))?;
    let symbol = symbol.trim_matches(['(', ')']);
    let (name, offset) = symbol.split_at(symbol.find(['+', '-']).unwrap_or(symbol.len()));
    let offset =
        if offset.is_empty() { 0 } else { i32::try_from(parse_number(offset.trim_start_matches('+'))?).ok()? };
    match name {
        ".gdata" => Some(Relocation::Absolute { address: DATA_ADDRESS.wrapping_add_signed(offset.into()), is_high }),
        ".ddata" | ".bdata" => Some(Relocation::Unknown),
        _ => None,
    }
}
