//! Tells a listing that has lost its end from one that has been edited. Either assembles.

use gpudec_core::Flow;

use crate::isa::{Instruction, OpcodeShape, OperandPlace, Register};
use crate::listing::flow_of;

/// What is known of a listing's end, as its statements are added in order.
#[derive(Default)]
pub struct Ending {
    /// The end of the furthest line, by the old offsets in the comments.
    reach: u64,
    /// Whether the last statement is an instruction of the user's own that does something.
    is_rewritten: bool,
    /// Whether threads stop, or jump away, at the last statement that does something.
    is_closed: bool,
}

/// Compilers put such after a kernel's last instruction.
fn is_filler(instruction: &Instruction) -> bool {
    let is_discarded = instruction
        .destination
        .is_some_and(|own| matches!(own.place, OperandPlace::Register { register: Register::NULL, .. }));
    let row = instruction.form.row;
    matches!(row.shape, OpcodeShape::Nop | OpcodeShape::Sync | OpcodeShape::Illegal)
        || row.name == "mov" && is_discarded
}

impl Ending {
    /// `instruction` is `None` for bare bytes, which may be anything. `line` is its whole line, with the line feed.
    pub fn add(&mut self, instruction: Option<&Instruction>, size: u64, origin: Option<u64>, line: &str) {
        self.reach = self.reach.max(origin.map_or(0, |origin| origin.saturating_add(size)));
        let does_something = !instruction.is_some_and(is_filler);
        self.is_rewritten = does_something && origin.is_none() && line.ends_with('\n');
        // An instruction that has lost its options, such as `{EOT}`, is still one.
        let is_finished = line.contains(['\n', '}', '/']);
        let leaves = instruction
            .is_none_or(|own| matches!(flow_of(own), Flow::End | Flow::Return | Flow::Jump | Flow::Indirect));
        self.is_closed = if does_something { leaves && is_finished } else { leaves || self.is_closed };
    }

    /// `old_end` is where the dump's last instruction ended, if the dump says so, and `has_offsets` whether the lines have
    /// theirs as a rule.
    pub fn is_cut(&self, old_end: Option<u64>, has_offsets: bool) -> bool {
        match old_end {
            Some(old_end) if self.reach >= old_end => false,
            Some(_) if has_offsets && !self.is_rewritten => true,
            _ => !self.is_closed,
        }
    }
}
