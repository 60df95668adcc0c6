//! What the descriptors of a `send` ask for.

use std::fmt::Write;

use super::opcodes::{Subfunction, UNITS};
use super::{Descriptor, Instruction, OpcodeShape, Options, truth_table};
use crate::Platform;

/// The operations of the load and store cache, by the low bits of the descriptor.
const CACHE_OPERATIONS: &str = "load load_strided load_quad load_block2d store store_strided store_quad store_block2d \
    atomic_iinc atomic_idec atomic_load atomic_store atomic_iadd atomic_isub atomic_smin atomic_smax atomic_umin atomic_umax \
    atomic_icas atomic_fadd atomic_fsub atomic_fmin atomic_fmax atomic_fcas atomic_and atomic_or atomic_xor load_status \
    store_uncompressed ccs_update read_state fence";

/// The messages of the data cache's two ports, by bits 18 to 14.
const PORT_MESSAGES: [&str; 2] = [
    "block read,aligned block read,dual block read,dword gather,byte gather,qword gather,,fence,\
     block write,aligned block write,dual block write,dword scatter,byte scatter,qword scatter",
    ",untyped read,untyped atomic,untyped 16-bit atomic,media block read,typed read,typed atomic,typed 16-bit atomic,,\
     untyped write,media block write,counter atomic,16-bit counter atomic,typed write,,,\
     a64 gather,a64 untyped read,a64 atomic,a64 16-bit atomic,a64 block read,a64 block write,,,,\
     a64 untyped write,a64 scatter,untyped float atomic,untyped half atomic,a64 float atomic,a64 half atomic",
];

/// The registers that a message takes and gives. `None` where a descriptor in `a0` has the number.
pub struct Lengths {
    pub payloads: [Option<u32>; 2],
    pub response: Option<u32>,
}

impl Descriptor {
    fn field(self, low: u32, width: u32) -> Option<u32> {
        if let Descriptor::Immediate(bits) = self { Some(bits >> low & ((1 << width) - 1)) } else { None }
    }
}

impl Instruction {
    pub fn lengths(&self) -> Option<Lengths> {
        let message = self.message?;
        let second = if self.sources.len() < 2 {
            Some(0)
        } else {
            message.length.map(u32::from).or(message.extended.field(6, 5))
        };
        Some(Lengths { payloads: [message.descriptor.field(25, 4), second], response: message.descriptor.field(20, 5) })
    }

    fn unit(&self) -> Option<&'static Subfunction> {
        let code = self.message?.extended.field(0, 4).map(|code| code as u8);
        self.form
            .function
            .or_else(|| UNITS.iter().find(|unit| Some(unit.code) == code && unit.exists_on(self.form.platform)))
    }

    /// What its numbers mean, where the text does not show it.
    pub fn remark(&self) -> Option<String> {
        if self.form.row.shape == OpcodeShape::TruthTable {
            return Some(truth_table::formula(self.form.suffix_code).to_owned());
        }
        let Lengths { payloads: [first, second], response } = self.lengths()?;
        let mut text = String::with_capacity(64);
        for (before, length) in [("wr:", first), ("+", second), (", rd:", response)] {
            text.push_str(before);
            _ = length.map_or(Ok(()), |length| write!(text, "{length}"));
            text.extend(length.is_none().then_some('?'));
        }
        if self.form.platform < Platform::XeLp
            && let Some(unit) = self.unit()
        {
            text.extend(["; ", unit.name]);
        }
        let start = text.len();
        text.push_str("; ");
        if self.write_request(&mut text).is_none() {
            text.truncate(start);
        }
        Some(text)
    }

    fn write_request(&self, text: &mut String) -> Option<()> {
        let (message, unit) = (self.message?, self.unit()?.name);
        let field = |low: u32, width: u32| message.descriptor.field(low, width).map(|value| value as usize);
        match unit {
            "ts" | "gtwy" if self.options.contains(Options::EOT) => text.push_str("end of thread"),
            "gtwy" => text.push_str((field(0, 3)? == 4).then_some("signal the barrier")?),
            "smpl" => write!(text, "surface {}, sampler {}", field(0, 8)?, field(8, 4)?).ok()?,
            "dc0" if field(18, 1)? == 1 => text.push_str(["scratch read", "scratch write"][field(17, 1)?]),
            "dc0" | "dc1" => {
                let name = PORT_MESSAGES[usize::from(unit == "dc1")]
                    .split(',')
                    .nth(field(14, 5)?)
                    .filter(|name| !name.is_empty())?;
                text.push_str(name);
                match field(0, 8)? {
                    254 => text.push_str(" in local memory"),
                    surface @ ..240 if name != "fence" => write!(text, " of surface {surface}").ok()?,
                    _ => {}
                }
            }
            "ugm" | "ugml" | "slm" | "tgm" => {
                let operation = CACHE_OPERATIONS.split(' ').nth(field(0, 6)?)?;
                text.extend([operation, ".", unit]);
                if ["fence", "ccs_update", "read_state"].contains(&operation) {
                    return Some(());
                }
                text.extend([".", ["d8", "d16", "d32", "d64", "d8u32", "d16u32", "d16u32h"].get(field(9, 3)?)?]);
                if operation.ends_with("_quad") {
                    let components = field(12, 4)?;
                    text.extend(['.'].into_iter().chain(
                        (0..4).zip("xyzw".chars()).filter(|(bit, _)| components >> bit & 1 == 1).map(|own| own.1),
                    ));
                } else if !operation.ends_with("2d") {
                    let (count, is_transposed) = ([1, 2, 3, 4, 8, 16, 32, 64][field(12, 3)?], field(15, 1)? == 1);
                    if count > 1 || is_transposed {
                        write!(text, "x{count}{}", if is_transposed { "t" } else { "" }).ok()?;
                    }
                }
                text.push_str(["", ".a16", ".a32", ".a64"][if operation.ends_with("2d") { 0 } else { field(7, 2)? }]);
                match (field(29, 2)?, message.extended.field(24, 8)) {
                    (3, Some(surface)) => write!(text, ".bti[{surface}]").ok()?,
                    (kind, _) => text.push_str(["", ".bss", ".ss", ".bti"][kind]),
                }
            }
            _ => return None,
        }
        Some(())
    }
}
