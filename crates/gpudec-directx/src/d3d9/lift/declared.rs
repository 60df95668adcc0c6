//! Which variable each register of a Direct3D 9 shader belongs to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gpudec_ir::shader::VariableId;

use crate::d3d9::decode::File;
use crate::lift::ports::Ports;

/// An operand with an index, by the address of its instruction and the register that it names.
pub type Indexed = (u64, u32);

/// Registers that one variable fills.
#[derive(Clone, Copy)]
pub struct RegisterSpan {
    pub file: File,
    pub first: u32,
    pub count: u32,
    pub variable: VariableId,
}

impl RegisterSpan {
    pub fn holds(self, number: u32) -> bool {
        number.wrapping_sub(self.first) < self.count
    }
}

#[derive(Default)]
pub struct Declared {
    pub ports: Ports,
    /// The register of each element of the inputs, and of the outputs, and the lanes that it has there.
    pub registers: [Vec<(File, u32, u32)>; 2],
    pub spans: Vec<RegisterSpan>,
    pub definitions: BTreeMap<(File, u32), [u32; 4]>,
    /// The runs of constants that the shader defines and an index reaches.
    pub tables: Vec<RegisterSpan>,
    pub reaches: BTreeMap<Indexed, Range<u32>>,
    /// It has a constant table, so a compiler made it.
    pub has_names: bool,
    /// The samplers of model 1 that read whatever kind of texture the program binds.
    pub open_samplers: BTreeSet<u32>,
}

impl Declared {
    pub fn span(&self, file: File, number: u32) -> Option<RegisterSpan> {
        self.spans.iter().copied().find(|span| span.file == file && span.holds(number))
    }
}
