//! Accesses through a buffer's descriptor, which has its address and stride, its size, and flags.

use gpudec_ir::analysis::Linear;
use gpudec_ir::{Op, Space, Type, Value};

use super::memory::Place;
use super::state::Lifter;
use crate::isa::sets::{GFX9, GFX11};
use crate::isa::{Class, Instruction, Modifier, Slot};

/// In the last word: each lane's number is added to the index.
const ADDS_LANE: u64 = 1 << 23;

impl Lifter<'_> {
    pub(super) fn buffer_place(&mut self, instruction: &Instruction) -> Option<Place> {
        let descriptor: [Value; 4] = self.words(instruction, Slot::Resource)?.try_into().ok()?;
        // Junk counts as zero, which would make an empty buffer of it.
        (self.b[descriptor[2]].op != Op::Undef || instruction.has(Modifier::Addr64)).then_some(())?;
        let mut vector = self.words(instruction, Slot::Address).unwrap_or_default().into_iter();
        let scalar = self.scalar_offset(instruction)?;
        let index = instruction.has(Modifier::Idxen).then(|| vector.next()).flatten();
        let own = instruction
            .has(Modifier::Offen)
            .then(|| vector.next())
            .flatten()
            .unwrap_or_else(|| self.b.constant(Type::I32, 0));
        let displacement = instruction.displacement() as u64;

        if let Some(scratch) = self.memory.scratch_descriptor.filter(|scratch| self.likely(descriptor[3]) == scratch[3])
        {
            for (word, expected) in descriptor.into_iter().zip(scratch) {
                self.expect_equal(word, expected, "buffer", "the buffer is not known to be private memory");
            }
            // The scalar offset counts the bytes of all lanes together.
            let scalar = self.b.low(scalar);
            let frame = self.b.apply_constant(Op::LShr, scalar, self.isa.wave_size().ilog2().into());
            let sum = self.b.apply(Op::Add, &[own, frame]);
            let address = self.b.apply_constant(Op::Add, sum, displacement);
            let is_plain = index.is_none() && vector.len() == 0 && instruction.row.class != Class::Smem;
            return is_plain.then_some(Place { space: Space::Private, address, is_inside: None });
        }

        let (base, stride) = self.base_and_stride(descriptor)?;
        let is_shared = !self.memory.short_pointers.is_empty() && self.b[base].op != Op::PtrToInt;
        let base = is_shared.then(|| self.argument_in(own)).flatten().unwrap_or(base);
        let own = self.offset_from_argument(own, base);
        let mut parts = vec![base, own, scalar];
        if let &[low, high] = vector.as_slice() {
            parts.push(self.b.pack(low, high));
        }
        parts.extend(index.map(|index| self.b.apply(Op::Mul, &[index, stride])));
        let parts: Vec<Value> = parts.into_iter().map(|part| self.b.resize(Type::I64, part, false)).collect();
        let sum = self.fold(Op::Add, &parts)?;
        let address = self.b.apply_constant(Op::Add, sum, displacement);

        let (size, unlimited) = (descriptor[2], self.b.constant(Type::I32, u64::MAX));
        let is_inside = if instruction.has(Modifier::Addr64) || instruction.row.class == Class::Smem {
            None
        } else if self.likely(size) == unlimited {
            self.expect_equal(size, unlimited, "buffer", "the buffer's size is not known");
            None
        } else {
            let offset = self.b.low(own);
            let mut offset = self.b.apply_constant(Op::Add, offset, displacement);
            // Whether the scalar offset counts toward the limit changed with gfx9.
            if self.isa.is(GFX9.before()) {
                let scalar = self.b.low(scalar);
                offset = self.b.apply(Op::Add, &[offset, scalar]);
            }
            Some(self.b.apply(Op::ULt, &[index.unwrap_or(offset), size]))
        };
        Some(Place { space: Space::Global, address, is_inside })
    }

    /// `None` if the descriptor is known to interleave the lanes' data.
    fn base_and_stride(&mut self, [low, second, _, flags]: [Value; 4]) -> Option<(Value, Value)> {
        let swizzles = if self.isa.is(GFX11.onward()) { 3 << 30 } else { 1 << 31 };
        (self.b[second].known.ones & swizzles == 0 && self.b[flags].known.ones & ADDS_LANE == 0).then_some(())?;
        let (masked, stride) =
            self.b.with_constant(Op::Or, second).filter(|&(_, bits)| bits & 0xffff == 0).unwrap_or((second, 0));
        // Code that makes a descriptor from a pointer relies on the pointer's top bits being zero.
        let (high, stride) = if self.b.as_constant(self.likely(flags)).is_some() {
            (
                self.b.with_exactly(Op::And, masked, 0xffff).unwrap_or(masked),
                self.b.constant(Type::I32, stride >> 16 & 0x3fff),
            )
        } else {
            (self.b.apply_constant(Op::And, second, 0xffff), self.field(second, 16, 14, false))
        };
        Some((self.b.pack(low, high), stride))
    }

    fn is_short_pointer(&self, address: Value) -> bool {
        let param = self.b.as_unary(Op::PtrToInt, address).map(|pointer| self.b[pointer].op);
        matches!(param, Some(Op::Param(index)) if self.memory.short_pointers.contains(&index))
    }

    /// Several arguments may share a buffer, and then only the offset tells which is meant.
    fn argument_in(&mut self, offset: Value) -> Option<Value> {
        let written = self.as_last_written(offset);
        let sum = Linear::of(&self.b, written, Type::I32);
        let pointers: Vec<(Value, u64)> = sum.values().filter(|&(term, _)| self.is_short_pointer(term)).collect();
        let [(only, 1)] = *pointers else { return None };
        self.expect_equal(offset, written, "buffer", "several pointers lie in this buffer, and cannot be told apart");
        Some(only)
    }

    /// Where a pointer argument is 32 bits that count from the start of its buffer, they are taken to be the low half of
    /// its address.
    fn offset_from_argument(&mut self, offset: Value, base: Value) -> Value {
        if !self.is_short_pointer(base) {
            return offset;
        }
        let start = self.b.low(base);
        let distance = self.b.apply(Op::Sub, &[offset, start]);
        self.b.resize(Type::I64, distance, true)
    }
}
