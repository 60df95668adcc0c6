//! Where an offset into the old code lies in the edited code.
//!
//! Our listings have a label at each place that the container refers to, and each instruction's offset in its comment.
//! ocloc's have only the labels of branches, and so may leave it open.

use std::collections::BTreeMap;

use gpudec_core::{Place, Result, inside};

use crate::container::OffsetRole;
use crate::isa::{self, Isa};
use crate::listing::Starts;

/// A thread starts at a multiple of this.
pub const ENTRY_ALIGNMENT: u64 = 64;
/// Where in an instruction a 32-bit immediate lies, or the two halves of a longer one.
const IMMEDIATE_BYTES: [u64; 2] = [12, 8];

pub struct Moves {
    pub code: Vec<u8>,
    /// Of the listing.
    pub file: String,
    /// The old offsets whose new places were assumed.
    assumed: Vec<u64>,
    isa: &'static Isa,
    starts: Starts,
    /// Of the code, if the dump says it.
    old_size: Option<u64>,
    /// From the old offsets to the new.
    labels: BTreeMap<u64, u64>,
    has_offsets: bool,
    /// The old and the new offset of each line that has one in its comment, and its number. In order.
    origins: Vec<(u64, u64, usize)>,
}

impl Moves {
    /// `has_offsets` is whether its lines have them as a rule.
    pub fn new(
        isa: &'static Isa,
        code: Vec<u8>,
        mut labels: BTreeMap<u64, u64>,
        has_offsets: bool,
        mut origins: Vec<(u64, u64, usize)>,
        old_size: Option<u64>,
    ) -> Moves {
        origins.sort_unstable();
        labels.insert(0, 0);
        Moves {
            starts: Starts::of(&code),
            code,
            file: String::new(),
            assumed: Vec::new(),
            isa,
            old_size,
            labels,
            has_offsets,
            origins,
        }
    }

    pub fn has_moved(&self) -> bool {
        if self.has_offsets {
            self.origins.iter().any(|(old, new, _)| old != new)
        } else {
            self.labels.iter().any(|(old, new)| old != new)
        }
    }

    pub fn follow(&mut self, role: OffsetRole, old: u64) -> Result<u64> {
        let new = if role == OffsetRole::Relocation { self.relocation(old) } else { self.boundary(old) };
        let aligned = |new: u64| match role == OffsetRole::Entry
            && old.is_multiple_of(ENTRY_ALIGNMENT)
            && !new.is_multiple_of(ENTRY_ALIGNMENT)
        {
            true => Err(Place::Whole.error(format!(
                "threads start at what was offset {old}, which is no longer aligned; put the label `L{old}:` there"
            ))),
            false => Ok(new),
        };
        let present = |new: u64| {
            if new > self.code.len() as u64 && self.old_size.is_none_or(|size| old <= size) {
                let remedy = format!("if it is not cut off, put the label `L{old}:` where that is now");
                return Err(Place::Whole.error(format!(
                    "the binary refers to what was offset {old}, and the listing ends before it; {remedy}"
                )));
            }
            Ok(new)
        };
        new.and_then(present).and_then(aligned).map_err(|error| inside(&self.file, error))
    }

    /// What the user should check.
    pub fn note(&self) -> Option<String> {
        let labels: Vec<String> = self.assumed.iter().take(8).map(|old| format!("`L{old}:`")).collect();
        let remedy = "the binary refers to places in a stretch that changed its length, and they are taken to lie before the edit; if not, mark them with";
        (!labels.is_empty()).then(|| format!("in {}: {remedy} {}", self.file, labels.join(", ")))
    }

    /// Where it lies if it kept its distance from the label before it, and if it did from the one after it.
    fn candidates(&self, old: u64) -> [u64; 2] {
        let shifted = |(&own_old, &own_new): (&u64, &u64)| old.wrapping_add(own_new).wrapping_sub(own_old);
        let from_before = self.labels.range(..=old).next_back().map_or(old, shifted);
        [from_before, self.labels.range(old..).next().map_or(from_before, shifted)]
    }

    fn boundary(&mut self, old: u64) -> Result<u64> {
        if let Some(&new) = self.labels.get(&old) {
            return Ok(new);
        }
        if self.has_offsets {
            // It is within an instruction or after the last, or its label was removed.
            let after = self.origins.partition_point(|origin| origin.0 <= old);
            return Ok(self.origins[..after]
                .last()
                .map_or(old, |&(own_old, own_new, _)| (old - own_old).wrapping_add(own_new)));
        }
        let [from_before, from_after] = self.candidates(old);
        if from_before != from_after {
            if !self.starts.contains(from_before) {
                return Err(Place::Whole
                    .error(format!("the binary refers to what was offset {old}; put the label `L{old}:` there")));
            }
            self.assumed.extend((!self.assumed.iter().take(8).any(|&own| own == old)).then_some(old));
        }
        Ok(from_before)
    }

    fn relocation(&mut self, old: u64) -> Result<u64> {
        let size_at = |new: u64| isa::size_of_first(&self.code[new as usize..]) as u64;
        let near = self.origins.partition_point(|origin| origin.0.saturating_add(16) <= old)
            ..self.origins.partition_point(|origin| origin.0 <= old);
        let last = self.origins[near.clone()].last().map(|origin| origin.0);
        let lines: Vec<_> = self.origins[near]
            .iter()
            .filter(|origin| Some(origin.0) == last && old - origin.0 < size_at(origin.1))
            .collect();
        match lines[..] {
            [&(start, new, _)] => return Ok(new + old - start),
            [first, second, ..] => {
                return Err(Place::Line(second.2).error(format!(
                    "line {} also has the offset {:#x}, where a relocation applies; remove that comment from the copy",
                    first.2, first.0
                )));
            }
            [] if self.has_offsets && !self.has_moved() && old >= self.starts.end() as u64 => return Ok(old),
            [] => {}
        }
        let [from_before, from_after] = self.candidates(old);
        let found: Vec<(u64, u64)> = [from_before, from_after]
            .into_iter()
            .filter_map(|new| Some((new, self.unpatched_immediate(new)?)))
            .collect();
        match found[..] {
            _ if !self.has_offsets && from_before == from_after => Ok(from_before),
            [(new, byte)] if !self.has_offsets && byte <= old => {
                self.labels.insert(old - byte, new - byte);
                Ok(new)
            }
            _ => Err(Place::Whole.error(format!(
                "a relocation applies to byte {old} of the old code, and no instruction is known to have had that; give it its old offset as a comment, such as `// {:#x}`, or remove the relocation",
                old.saturating_sub(IMMEDIATE_BYTES[0])
            ))),
        }
    }

    /// If an offset is that of an immediate of 0, which compilers leave for the driver, its byte in the instruction.
    fn unpatched_immediate(&self, offset: u64) -> Option<u64> {
        IMMEDIATE_BYTES.into_iter().find(|&byte| {
            let start = offset.checked_sub(byte).filter(|&start| self.starts.contains(start));
            let instruction = start.and_then(|start| self.isa.decode(&self.code[start as usize..]));
            instruction.is_some_and(|own| {
                own.size() == 16 && own.sources.iter().any(|source| source.place == isa::OperandPlace::Immediate(0))
            })
        })
    }
}
