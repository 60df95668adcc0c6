//! A function's instructions as a listing that knows no vendor.

use gpudec_core::{Details, Entry, Flow, Lines, Listing, Machine, Status, Target};

use crate::isa::{self, Alu, Decoded, Instruction, Isa, Meaning, OperandKind, Slot, Taken, Traits};
use crate::program::Relocation;
use crate::{Function, Program};

/// Where LLVM's calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;

struct Source<'a> {
    program: &'a Program<'a>,
    isa: Isa,
}

impl Machine for Source<'_> {
    fn details(&self, bytes: &[u8]) -> Details {
        isa::decode(self.isa, bytes).map(|instruction| instruction.details()).unwrap_or_default()
    }

    fn lines(&self) -> &Lines {
        self.program.lines()
    }

    fn function_at(&self, address: u64) -> Option<&str> {
        self.program
            .function_at(address)
            .filter(|function| function.address == address)
            .map(|function| function.name.as_str())
    }
}

/// An address that is being put together in a pair of registers, as compilers do for calls and for long branches.
struct Address {
    register: u16,
    value: u64,
    /// Whether an addition to the low half waits for that to the high one, and if so what it added.
    low_addend: Option<u32>,
    /// The index of the instruction that began it.
    start: usize,
}

impl Program<'_> {
    pub fn listing<'a>(&'a self, function: &'a Function) -> Listing<'a> {
        let isa = function.isa;
        let mut text = String::with_capacity(function.code.len() * 7);
        let mut entries: Vec<Entry> = Vec::with_capacity(function.code.len() / 5);
        let (mut addresses, mut computed): (Vec<Address>, Vec<(usize, usize)>) = Default::default();
        for (address, decoded) in isa::decode_all(isa, &function.code, function.address) {
            let mut entry = Entry {
                address,
                size: decoded.size() as u8,
                status: Status::Invalid,
                flow: Flow::Next,
                target: Target::None,
                text_end: 0,
            };
            if let Decoded::Valid(instruction) = &decoded {
                entry.status = if instruction.write(&mut text) { Status::Valid } else { Status::Unspellable };
                (entry.flow, entry.target) = flow(instruction, address);
                if let Some(known) = addresses.iter().find(|known| known.is_target_of(instruction)) {
                    entry.target = Target::Computed(known.value);
                    entry.flow = if entry.flow == Flow::Call { Flow::Call } else { Flow::Jump };
                    computed.push((known.start, entries.len()));
                }
                if !addresses.is_empty() || instruction.row.meaning == Meaning::GetPc {
                    self.follow(instruction, &entry, entries.len(), &mut addresses);
                }
            } else {
                addresses.clear();
                text.push_str(&decoded.to_string());
            }
            entries.push(Entry { text_end: text.len(), ..entry });
        }
        let heading = format!("{}, wave{}", self.gpu, isa.wave_size());
        let machine = Box::new(Source { program: self, isa });
        let mut listing = Listing {
            function: &function.name,
            heading,
            address: function.address,
            code: &function.code,
            entries,
            text,
            machine,
        };
        forget_joined(&mut listing, &computed);
        listing
    }

    /// Carries the addresses past an instruction.
    fn follow(&self, instruction: &Instruction, entry: &Entry, index: usize, addresses: &mut Vec<Address>) {
        let addend = match (instruction.operand(Slot::Src1), self.relocations.get(&entry.address.wrapping_add(4))) {
            (Some(operand), Some(&Relocation::Constant(bits))) if matches!(operand.kind, OperandKind::Literal(_)) => {
                Some(bits)
            }
            (Some(operand), None) => operand.constant().map(|bits| bits as u32),
            _ => None,
        };
        addresses.retain_mut(|address| {
            matches!(entry.flow, Flow::Next | Flow::Branch) && address.survives(instruction, addend)
        });
        if let (Meaning::GetPc, Some(result)) = (instruction.row.meaning, instruction.operands.first()) {
            addresses.push(Address {
                register: result.registers().start,
                value: entry.address.wrapping_add(4),
                low_addend: None,
                start: index,
            });
        }
    }
}

impl Address {
    fn is_target_of(&self, instruction: &Instruction) -> bool {
        matches!(instruction.row.meaning, Meaning::SetPc | Meaning::Call)
            && self.low_addend.is_none()
            && instruction.operand(Slot::Src0).is_some_and(|source| source.registers().start == self.register)
    }

    /// Whether the address is still known after an instruction. `addend` is its second source, if that is a constant.
    fn survives(&mut self, instruction: &Instruction, addend: Option<u32>) -> bool {
        let (own, traits) = (self.register..self.register + 2, instruction.row.traits);
        let mut written = instruction
            .operands
            .iter()
            .filter(|operand| instruction.is_written(operand))
            .map(|operand| operand.registers());
        let Some(result) = written.find(|registers| registers.start < own.end && own.start < registers.end) else {
            return !(self.low_addend.is_some() && traits.contains(Traits::SETS_SCC)
                || instruction.row.meaning == Meaning::MoveToIndexed);
        };
        let is_in_place =
            result.len() == 1 && instruction.operand(Slot::Src0).is_some_and(|source| source.registers() == result);
        match (
            instruction.row.meaning,
            result.start - own.start.min(result.start),
            traits.contains(Traits::READS_SCC),
            self.low_addend,
            addend,
        ) {
            _ if !is_in_place => return false,
            (Meaning::Alu(Alu::Add), 0, false, None, Some(low)) if !instruction.operands[0].ty.is_signed() => {
                self.low_addend = Some(low)
            }
            (Meaning::Alu(Alu::Add), 1, true, Some(low), Some(high)) => {
                (self.value, self.low_addend) = (self.value.wrapping_add(u64::from(high) << 32 | u64::from(low)), None);
            }
            // gfx12 gives only 48 bits, whose sign compilers extend.
            (Meaning::Alu(Alu::ExtendFrom(16)), 1, _, None, _) => {}
            _ => return false,
        }
        true
    }
}

fn flow(instruction: &Instruction, address: u64) -> (Flow, Target) {
    let target = instruction.branch_target(address).map_or(Target::None, Target::Relative);
    let flow = match instruction.row.meaning {
        Meaning::End => Flow::End,
        Meaning::Padding => Flow::Padding,
        Meaning::Call => Flow::Call,
        Meaning::Branch(Taken::Unconditionally) => Flow::Jump,
        Meaning::SetPc if instruction.operands[0].registers().start == RETURN_ADDRESS => Flow::Return,
        Meaning::SetPc | Meaning::Resume => Flow::Indirect,
        _ if target != Target::None => Flow::Branch,
        _ => Flow::Next,
    };
    (flow, target)
}

/// An address is not known after all if a branch leads in between its start and its use.
fn forget_joined(listing: &mut Listing, computed: &[(usize, usize)]) {
    let labelled = if computed.is_empty() { Vec::new() } else { listing.labelled() };
    for &(start, end) in computed {
        if labelled.get(labelled.partition_point(|&label| label <= start)).is_some_and(|&label| label <= end) {
            let entry = &mut listing.entries[end];
            (entry.target, entry.flow) =
                (Target::None, if entry.flow == Flow::Call { Flow::Call } else { Flow::Indirect });
        }
    }
}
