//! Disassembled code, whatever its vendor.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use crate::printable;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Instruction {
    pub address: u64,
    pub size: u32,
    /// In the vendor's syntax. A direct branch ends in its operand as a number.
    pub text: String,
    /// Where a direct branch goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<u64>,
    /// False for bytes that are no instruction, whose text is a data directive.
    #[serde(skip)]
    pub is_valid: bool,
}

/// One function's instructions, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub function: String,
    pub instructions: Vec<Instruction>,
}

impl Listing {
    /// With labels in place of branch offsets. `number` keeps the labels of several listings apart.
    pub fn write_text(&self, number: usize, out: &mut dyn Write) -> io::Result<()> {
        let starts_instruction =
            |address: &u64| self.instructions.binary_search_by_key(address, |instruction| instruction.address).is_ok();
        let targets: BTreeSet<u64> =
            self.instructions.iter().filter_map(|instruction| instruction.target).filter(starts_instruction).collect();
        let targets = Vec::from_iter(targets);
        let label = |address: u64| targets.binary_search(&address).ok().map(|index| format!(".L{number}_{index}"));
        writeln!(out, "{}:", printable(&self.function))?;
        for instruction in &self.instructions {
            if let Some(label) = label(instruction.address) {
                writeln!(out, "{label}:")?;
            }
            let labelled = instruction.target.and_then(label).zip(instruction.text.rsplit_once(' '));
            let text =
                labelled.map_or_else(|| instruction.text.clone(), |(label, (start, _))| format!("{start} {label}"));
            writeln!(out, "    {text:<59} // {:#x}", instruction.address)?;
        }
        Ok(())
    }
}
