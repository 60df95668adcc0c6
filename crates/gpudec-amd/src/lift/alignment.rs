//! A scalar access ignores the low bits of each part of its address. They are cleared unless they are known to be zero.
//!
//! A pointer that the kernel is given, or reads from memory, counts as aligned. What the code adds to it does not.

use gpudec_ir::analysis::{Linear, Term};
use gpudec_ir::{Op, Value};
use rustc_hash::FxHashMap;

use super::state::Lifter;
use super::tracked::Unconfirmed;

const MOST_STEPS: u32 = 4096;
const MOST_DEPTH: u32 = 200;

/// What a sum has beside multiples of the unit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Terms {
    /// How many values that may be pointers. Of two, one is an offset.
    pointers: u32,
    has_other: bool,
}

impl Terms {
    const NONE: Terms = Terms { pointers: 0, has_other: false };
    const POINTER: Terms = Terms { pointers: 1, has_other: false };
    const OTHER: Terms = Terms { pointers: 0, has_other: true };
    const UNKNOWN: Terms = Terms { pointers: 1, has_other: true };

    fn is_aligned(self, is_pointer: bool) -> bool {
        !self.has_other && self.pointers <= u32::from(is_pointer)
    }

    fn plus(self, other: Terms) -> Terms {
        Terms { pointers: (self.pointers + other.pointers).min(2), has_other: self.has_other || other.has_other }
    }

    /// Where one way brings a pointer, another that brings a mere number does not lead to the access.
    fn or(self, other: Terms) -> Terms {
        match (self.pointers, other.pointers) {
            (0, 1..) => other,
            (1.., 0) => self,
            (own, others) => Terms { pointers: own.max(others), has_other: self.has_other || other.has_other },
        }
    }
}

#[derive(Default)]
struct AlignmentWalk {
    low_bits: u32,
    /// For the loops that the walk is in, what a round starts with.
    phis: FxHashMap<Value, Terms>,
    has_loop: bool,
    steps: u32,
}

impl Lifter<'_> {
    /// A part of an address, rounded down to a multiple of `unit`.
    pub(super) fn aligned(&mut self, part: Value, unit: u32, is_pointer: bool) -> Value {
        let mut walk = AlignmentWalk { low_bits: unit.ilog2(), ..AlignmentWalk::default() };
        if self.terms_of(part, &mut walk, 0).is_aligned(is_pointer) {
            if walk.has_loop {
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
        let Op::Address(object) = self.b[self.b[pointer].args[0]].op else { return 0 };
        let variables = self.memory.variables.iter().zip(&self.program.variables);
        let mut objects = variables.chain([(&self.memory.data, &self.program.data)]);
        objects.find(|&(&own, _)| own == object).map_or(0, |(_, data)| data.address)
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
            let mut walk = AlignmentWalk { low_bits: unit.ilog2(), ..AlignmentWalk::default() };
            if self.terms_of(part, &mut walk, 0).is_aligned(is_pointer) {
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

    fn terms_of(&self, value: Value, walk: &mut AlignmentWalk, depth: u32) -> Terms {
        let value = self.copied_from(value);
        let node = &self.b[value];
        if self.b.known(value).trailing_zeros() >= walk.low_bits || node.op == Op::Undef {
            return Terms::NONE;
        }
        if let Some(&terms) = walk.phis.get(&value) {
            return terms;
        }
        walk.steps += 1;
        if walk.steps > MOST_STEPS || depth > MOST_DEPTH {
            return Terms::UNKNOWN;
        }
        let of = |index: usize, walk: &mut AlignmentWalk| self.terms_of(node.args[index], walk, depth + 1);
        match node.op {
            Op::PtrToInt if self.start_of(value).trailing_zeros() < walk.low_bits => Terms::UNKNOWN,
            Op::PtrToInt | Op::Load(_) | Op::Param(_) | Op::Member { .. } | Op::Extract(_) | Op::ReadLane => {
                Terms::POINTER
            }
            Op::High if matches!(self.b[node.args[0]].op, Op::Load(_) | Op::Extract(_)) => Terms::POINTER,
            Op::Trunc | Op::ZExt | Op::SExt | Op::Pack | Op::Bitcast => of(0, walk),
            Op::Add | Op::Sub | Op::Or | Op::Xor => of(0, walk).plus(of(1, walk)),
            Op::Shl | Op::Mul | Op::And if of(0, walk) == Terms::NONE => Terms::NONE,
            Op::Mul | Op::And if of(1, walk) == Terms::NONE => Terms::NONE,
            Op::Select | Op::Pick => (1..node.args.len()).map(|index| of(index, walk)).fold(Terms::NONE, Terms::or),
            Op::Phi if self.guesses.open_phis.contains(&value) => {
                // If a round that starts with these terms ends with no more, every round has them.
                let mut terms = Terms::NONE;
                loop {
                    walk.phis.insert(value, terms);
                    let next = (0..node.args.len()).map(|index| of(index, walk)).fold(terms, Terms::or);
                    if std::mem::replace(&mut terms, next) == next {
                        walk.phis.remove(&value);
                        walk.has_loop = true;
                        return terms;
                    }
                }
            }
            Op::Phi => (0..node.args.len()).map(|index| of(index, walk)).fold(Terms::NONE, Terms::or),
            _ => Terms::OTHER,
        }
    }
}
