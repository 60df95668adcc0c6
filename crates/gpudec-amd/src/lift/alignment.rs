//! A scalar access ignores the low bits of each part of its address. They are cleared unless they are known to be zero.
//!
//! A pointer that the kernel is given, or reads from memory, counts as aligned. What the code adds to it does not.

use gpudec_ir::analysis::{Linear, Term};
use gpudec_ir::{Op, Type, Value};
use rustc_hash::FxHashMap;

use super::state::Lifter;

const MOST_STEPS: u32 = 4096;
const MOST_DEPTH: u32 = 200;
/// In place of a number of pointers: more than an aligned sum can have.
const UNALIGNED: u32 = 2;

/// A part of an address that is aligned in a loop's first round. The later rounds are known only at the end.
pub(super) struct Unconfirmed {
    part: Value,
    unit: u32,
    is_pointer: bool,
    /// The number of the instruction.
    instruction: usize,
    accesses: Vec<Value>,
}

#[derive(Default)]
struct Walk {
    low_bits: u32,
    phis: FxHashMap<Value, u32>,
    steps: u32,
}

impl Lifter<'_> {
    /// A part of an address, rounded down to a multiple of `unit`.
    pub(super) fn aligned(&mut self, part: Value, unit: u32, is_pointer: bool) -> Value {
        let mut walk = Walk { low_bits: unit.ilog2(), ..Walk::default() };
        if self.pointers_in(part, &mut walk, 0) <= u32::from(is_pointer) {
            if walk.phis.keys().any(|phi| self.guesses.open_phis.contains(phi)) {
                let instruction = self.instructions;
                self.unconfirmed.push(Unconfirmed { part, unit, is_pointer, instruction, accesses: Vec::new() });
            }
            return part;
        }
        let (ty, mask) = (self.b[part].ty, u64::from(unit) - 1);
        let mut sum = Linear::of(&self.b, part, ty);
        let Some((pointer, _)) = sum.values().find(|&(term, scale)| scale == 1 && self.b[term].op == Op::PtrToInt)
        else {
            return if is_pointer {
                self.less_low_bits(part, part, unit)
            } else {
                self.b.apply_constant(Op::And, part, !mask)
            };
        };
        // The program's data need not start at a whole word.
        let skew = self.start_of(pointer) & mask;
        sum.add(Term::Value(pointer), u64::MAX);
        let offset = sum.build(&mut self.b);
        let offset = self.b.apply_constant(Op::Add, offset, skew);
        let offset = self.b.apply_constant(Op::And, offset, !mask);
        let (pointer, offset) = (self.b.resize(ty, pointer, false), self.b.apply_constant(Op::Sub, offset, skew));
        self.b.apply(Op::Add, &[pointer, offset])
    }

    /// The address in the program that a pointer has, or zero if it points elsewhere.
    fn start_of(&self, pointer: Value) -> u64 {
        match self.b[self.b[pointer].args[0]].op {
            Op::Address(object) if object == self.memory.data => self.program.data.address,
            Op::Address(object) if Some(object) == self.memory.variables => self.program.variables.address,
            _ => 0,
        }
    }

    /// It subtracts, since an address must stay a sum for its pointer to be found.
    fn less_low_bits(&mut self, address: Value, part: Value, unit: u32) -> Value {
        let (ty, low) = (self.b[address].ty, self.b.low(part));
        let excess = self.b.apply_constant(Op::And, low, u64::from(unit) - 1);
        let excess = self.b.resize(ty, excess, false);
        self.b.apply(Op::Sub, &[address, excess])
    }

    pub(super) fn note_scalar_access(&mut self, access: Value) {
        let own = self.unconfirmed.iter_mut().rev().take_while(|doubt| doubt.instruction == self.instructions);
        own.for_each(|doubt| doubt.accesses.push(access));
    }

    /// Once all loops are closed.
    pub(super) fn confirm_alignments(&mut self) {
        for Unconfirmed { part, unit, is_pointer, accesses, .. } in std::mem::take(&mut self.unconfirmed) {
            let mut walk = Walk { low_bits: unit.ilog2(), ..Walk::default() };
            if self.pointers_in(part, &mut walk, 0) <= u32::from(is_pointer) {
                continue;
            }
            for access in accesses {
                let pointer = self.b[access].args[0];
                self.b.origin = self.b[access].origin;
                let (ty, address) = (self.b[pointer].ty, self.b.to_bits(pointer));
                let address = self.less_low_bits(address, part, unit);
                self.b[access].args[0] = self.b.build(Op::IntToPtr, ty, &[address]);
            }
        }
    }

    /// How many values that may be pointers a sum has beside multiples of the unit.
    fn pointers_in(&self, value: Value, walk: &mut Walk, depth: u32) -> u32 {
        let value = self.copied_from(value);
        let node = &self.b[value];
        if node.known.trailing_zeros() >= walk.low_bits || node.op == Op::Undef {
            return 0;
        }
        if let Some(&count) = walk.phis.get(&value) {
            return count;
        }
        walk.steps += 1;
        if walk.steps > MOST_STEPS || depth > MOST_DEPTH {
            return UNALIGNED;
        }
        let count = |index: usize, walk: &mut Walk| self.pointers_in(node.args[index], walk, depth + 1);
        match node.op {
            Op::PtrToInt if self.start_of(value).trailing_zeros() < walk.low_bits => UNALIGNED,
            Op::PtrToInt | Op::Load(_) | Op::Param(_) | Op::Member { .. } | Op::Extract(_) | Op::ReadLane => 1,
            Op::High if self.b[node.args[0]].ty == Type::I64 && self.b[node.args[0]].op != Op::Add => 1,
            Op::Trunc | Op::ZExt | Op::SExt | Op::Pack | Op::Bitcast => count(0, walk),
            Op::Add | Op::Sub | Op::Or | Op::Xor => (count(0, walk) + count(1, walk)).min(UNALIGNED),
            Op::And => count(0, walk).min(count(1, walk)),
            Op::Shl | Op::Mul if count(0, walk) == 0 => 0,
            Op::Mul if count(1, walk) == 0 => 0,
            Op::Select | Op::Pick => (1..node.args.len()).map(|index| count(index, walk)).max().unwrap_or(0),
            Op::Phi => {
                // A loop that comes back with no more than it started with has that many in every round.
                walk.phis.insert(value, 0);
                let first = count(0, walk);
                walk.phis.insert(value, first);
                let most = (1..node.args.len()).map(|index| count(index, walk)).fold(first, u32::max);
                let grows = most > first && self.guesses.open_phis.contains(&value);
                let total = if grows && self.b[node.args[0]].op != Op::Undef { UNALIGNED } else { most };
                walk.phis.insert(value, total);
                total
            }
            _ => UNALIGNED,
        }
    }
}
