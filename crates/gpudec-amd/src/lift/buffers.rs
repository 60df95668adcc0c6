//! Accesses through a buffer's descriptor, which has its address and stride, its size, and flags.
//!
//! Every field is read as a value. Those that are constants fold, and a descriptor that is known only at run time gives
//! all the cases.

use gpudec_ir::analysis::Linear;
use gpudec_ir::{Op, Space, Type, Value};

use super::memory::AccessAddress;
use super::state::Lifter;
use crate::isa::sets::{GFX6_7, GFX8, GFX8_9, GFX9, GFX10, GFX11, GFX12, RDNA};
use crate::isa::{Class, Instruction, Meaning, Modifier, Slot};

const LARGEST_SIZE: u64 = u32::MAX as u64;
const MOST_STEPS: u32 = 256;

struct BufferDescriptor {
    base: Value,
    stride: Value,
    /// Not zero if the lanes' data is interleaved.
    swizzle: Value,
    size: Value,
    flags: Value,
    /// Catalyst's driver made it for an argument. Its size is not known, and a correct program stays inside.
    is_bound: bool,
}

/// What an instruction asks of a buffer.
struct Request {
    has_index: bool,
    adds_lane: Value,
    index: Value,
    offset: Value,
    scalar: Value,
}

/// An access is in range if it is allowed, and either unlimited or at a position below the limit.
struct RangeCheck {
    is_allowed: Value,
    is_unlimited: Value,
    position: Value,
    limit: Value,
    /// Whether the last byte must lie below the limit, and not only the first.
    counts_last_byte: Value,
}

impl Lifter<'_> {
    /// One place for the whole access, or one for each word if those may fare differently.
    pub(super) fn buffer_places(&mut self, instruction: &Instruction, bytes: u32) -> Option<Vec<AccessAddress>> {
        let words: [Value; 4] = self.words(instruction, Slot::Resource)?.try_into().ok()?;
        let mut vector = self.words(instruction, Slot::Address).unwrap_or_default().into_iter();
        let index = if instruction.has(Modifier::Idxen) { vector.next() } else { None };
        let own = if instruction.has(Modifier::Offen) { vector.next()? } else { self.b.constant(Type::I32, 0) };
        let scalar = self.scalar_offset(instruction)?;
        let scalar = self.b.low(scalar);
        let (displacement, is_scalar) = (instruction.displacement() as u64, instruction.row.class == Class::Smem);

        if let Some(scratch) = self.memory.scratch_descriptor
            && self.likely(words[3]) == scratch[3]
        {
            if index.is_some() || vector.len() > 0 || is_scalar {
                return None;
            }
            return Some(vec![self.scratch_place(words, scratch, [own, scalar], displacement)]);
        }

        let buffer = self.buffer(instruction, words)?;
        if is_scalar {
            return Some(self.scalar_places(&buffer, scalar, displacement, bytes));
        }
        let adds_lane = self.flag(buffer.flags, 23);
        if buffer.is_bound || vector.len() == 2 {
            if self.b.is_constant(adds_lane, 1) || self.b.known(buffer.swizzle).ones != 0 {
                return None;
            }
            let (base, own) = self.base_and_offset(buffer.base, own);
            let mut parts = vec![base, own, scalar];
            if let &[low, high] = vector.as_slice() {
                parts.push(self.b.pack(low, high));
            }
            parts.extend(index.map(|index| self.b.apply(Op::Mul, &[index, buffer.stride])));
            let address = self.address_sum(&parts, displacement);
            return Some(vec![AccessAddress { space: Space::Global, address, is_inside: None }]);
        }

        let (zero, lane) = (self.b.constant(Type::I32, 0), self.lane_number());
        let lane = self.b.select(adds_lane, lane, zero);
        let request = Request {
            has_index: index.is_some(),
            adds_lane,
            index: self.b.apply(Op::Add, &[index.unwrap_or(zero), lane]),
            offset: self.b.apply_constant(Op::Add, own, displacement),
            scalar,
        };
        Some(self.vector_places(instruction, buffer, &request, bytes))
    }

    fn scratch_place(
        &mut self,
        words: [Value; 4],
        scratch: [Value; 4],
        [own, scalar]: [Value; 2],
        displacement: u64,
    ) -> AccessAddress {
        for (word, expected) in words.into_iter().zip(scratch) {
            self.expect_equal(word, expected, "buffer", "the buffer is not known to be private memory");
        }
        // The scalar offset counts the bytes of all lanes together.
        let frame = self.b.apply_constant(Op::LShr, scalar, self.isa.wave_size().ilog2().into());
        let sum = self.b.apply(Op::Add, &[own, frame]);
        AccessAddress {
            space: Space::Private,
            address: self.b.apply_constant(Op::Add, sum, displacement),
            is_inside: None,
        }
    }

    fn flag(&mut self, word: Value, position: u64) -> Value {
        let bit = self.field(word, position, 1, false);
        self.b.is_nonzero(bit)
    }

    fn address_sum(&mut self, parts: &[Value], displacement: u64) -> Value {
        let zero = self.b.constant(Type::I64, 0);
        let sum = parts.iter().fold(zero, |sum, &part| {
            let part = self.b.resize(Type::I64, part, false);
            self.b.apply(Op::Add, &[sum, part])
        });
        self.b.apply_constant(Op::Add, sum, displacement)
    }

    fn buffer(
        &mut self,
        instruction: &Instruction,
        [low, second, size, flags]: [Value; 4],
    ) -> Option<BufferDescriptor> {
        let (has_address, is_scalar) = (instruction.has(Modifier::Addr64), instruction.row.class == Class::Smem);
        // Junk counts as zero, which would make an empty buffer of it.
        if !has_address && (self.b[size].op == Op::Undef || self.b[flags].op == Op::Undef && !is_scalar) {
            return None;
        }
        let flags = self.settled(flags, |_| true, "buffer", "the buffer's flags are not known");
        let size = self.settled(size, |size| size == LARGEST_SIZE, "buffer", "the buffer's size is not known");
        let is_largest = self.b.is_constant(size, LARGEST_SIZE);
        let is_bound = self.kernel.bindings.is_some() && is_largest && self.b.is_constant(flags, 0);

        // Before there were flat instructions, a pointer and two constants made the descriptor for all memory.
        let is_all_memory = self.isa.is(GFX6_7)
            && self.b.as_constant(flags).is_some()
            && (has_address || is_largest && !instruction.has(Modifier::Idxen));
        let (high, upper) = self.address_and_rest(second, is_bound || is_all_memory);
        let swizzle = if self.isa.is(GFX11.onward()) { (30, 2) } else { (31, 1) };
        Some(BufferDescriptor {
            base: self.b.pack(low, high),
            stride: self.field(upper, 16, 14, false),
            swizzle: self.field(upper, swizzle.0, swizzle.1, false),
            size,
            flags,
            is_bound,
        })
    }

    /// The two halves of a descriptor's second word. A pointer has only 48 bits, so it needs no mask.
    fn address_and_rest(&mut self, word: Value, has_pointer: bool) -> (Value, Value) {
        let zero = self.b.constant(Type::I32, 0);
        let mut splits = self.b.either_order(Op::Or, word).chain(self.b.either_order(Op::Add, word));
        let [address, rest] =
            splits.find(|&[_, rest]| self.b.known(rest).trailing_zeros() >= 16).unwrap_or([word, zero]);
        let unmasked = self.b.with_exactly(Op::And, address, 0xffff).unwrap_or(address);
        if has_pointer || self.is_from_pointer(unmasked, &mut 0) {
            return (unmasked, rest);
        }
        (self.b.apply_constant(Op::And, word, 0xffff), word)
    }

    /// Whether a value is a pointer that was moved by some bytes, or the high half of one.
    fn is_from_pointer(&self, value: Value, steps: &mut u32) -> bool {
        *steps += 1;
        if *steps > MOST_STEPS {
            return false;
        }
        let value = self.copied_from(value);
        let node = &self.b[value];
        let mut all = |args: &[Value]| args.iter().all(|&arg| self.is_from_pointer(arg, steps));
        let sets_stride = |&arg: &Value| self.b.known(arg).trailing_zeros() >= node.ty.bits() - 16;
        match node.op {
            Op::PtrToInt | Op::Undef => true,
            Op::High | Op::Sub | Op::SubBorrow => all(&node.args[..1]),
            Op::Pack | Op::Select => all(&node.args[1..]),
            Op::Phi => all(&node.args),
            Op::Add if node.args.iter().any(sets_stride) => false,
            Op::Add | Op::AddCarry => all(&node.args[..1]) || all(&node.args[1..2]),
            _ => self.b.known(value).max >> (node.ty.bits() - 16) == 0,
        }
    }

    fn scalar_places(
        &mut self,
        buffer: &BufferDescriptor,
        scalar: Value,
        displacement: u64,
        bytes: u32,
    ) -> Vec<AccessAddress> {
        let unit = bytes.min(4);
        let displacement = displacement & !u64::from(unit - 1);
        let base = self.aligned(buffer.base, unit, true);
        if buffer.is_bound {
            let offset = self.aligned(scalar, unit, true);
            let address = self.address_sum(&[base, offset], displacement);
            return vec![AccessAddress { space: Space::Global, address, is_inside: None }];
        }
        let offset = self.b.apply_constant(Op::And, scalar, !u64::from(unit - 1));
        let position = self.b.apply_constant(Op::Add, offset, displacement);
        let mut limit = buffer.size;
        if !self.b.is_constant(buffer.stride, 0) {
            let record = self.b.apply_constant(Op::UMax, buffer.stride, 1);
            let factors = [record, buffer.size].map(|factor| self.b.resize(Type::I64, factor, false));
            let total = self.b.apply(Op::Mul, &factors);
            let total = self.b.apply_constant(Op::UMin, total, LARGEST_SIZE);
            limit = self.b.low(total);
        }
        let [is_allowed, is_unlimited, counts_last_byte] =
            [true, false, self.isa.is(GFX12)].map(|truth| self.b.boolean(truth));
        let range = RangeCheck { is_allowed, is_unlimited, position, limit, counts_last_byte };
        let address = self.address_sum(&[base, position], 0);
        self.checked(&range, bytes, true, |this, start| this.b.apply_constant(Op::Add, address, start))
    }

    fn vector_places(
        &mut self,
        instruction: &Instruction,
        mut buffer: BufferDescriptor,
        request: &Request,
        bytes: u32,
    ) -> Vec<AccessAddress> {
        let is_typed = instruction.row.class == Class::Mtbuf;
        let (position, width) = match self.isa {
            isa if isa.is(GFX11.onward()) => (12, 6),
            isa if isa.is(GFX10) => (12, 7),
            _ => (15, 4),
        };
        let format = self.field(buffer.flags, position, width, false);
        if self.isa.is(GFX12) {
            let scales = [1, 4, 8, 32].map(|scale| self.b.constant(Type::I32, scale));
            let choice = self.field(buffer.flags, 18, 2, false);
            let scale = self.b.build(Op::Pick, Type::I32, &[&[choice], &scales[..]].concat());
            buffer.stride = self.b.apply(Op::Mul, &[buffer.stride, scale]);
        } else if self.isa.is(GFX8_9) && !is_typed {
            // A buffer with a record for each lane has no use for a format, and keeps more bits of the stride there.
            let more = self.b.apply_constant(Op::Shl, format, 14);
            let wide = self.b.apply(Op::Or, &[buffer.stride, more]);
            buffer.stride = self.b.select(request.adds_lane, wide, buffer.stride);
        }

        let mut range = if self.isa.is(RDNA) {
            self.selected_range(&buffer, request)
        } else {
            self.implied_range(&buffer, request)
        };
        // A descriptor without a format stands for no buffer.
        let mut exists = self.b.is_nonzero(format);
        if !is_typed {
            exists = self.b.apply(Op::Or, &[exists, request.adds_lane]);
        }
        range.is_allowed = self.b.apply(Op::And, &[exists, range.is_allowed]);

        let is_divisible = !is_typed && !matches!(instruction.row.meaning, Meaning::Atomic(_));
        self.checked(&range, bytes, is_divisible, |this, start| this.word_address(&buffer, request, start))
    }

    /// Up to gfx9 the kind of check follows from the stride, the swizzling and the instruction.
    fn implied_range(&mut self, buffer: &BufferDescriptor, request: &Request) -> RangeCheck {
        let (has_index, counts_last_byte) = (self.b.boolean(request.has_index), self.b.boolean(false));
        let (has_stride, lacks_index) = (self.b.is_nonzero(buffer.stride), self.b.not(has_index));
        let may_count_records = match self.isa {
            isa if isa.is(GFX9) => has_index,
            isa if isa.is(GFX8) => self.b.is_nonzero(buffer.swizzle),
            _ => self.b.boolean(true),
        };
        let counts_records = self.b.apply(Op::And, &[may_count_records, has_stride]);
        let counts_bytes = self.b.not(counts_records);
        let has_record = self.b.apply(Op::ULt, &[request.index, buffer.size]);
        let is_allowed = self.b.apply(Op::Or, &[counts_bytes, has_record]);
        if self.isa.is(GFX9) {
            let is_private = self.b.apply(Op::And, &[request.adds_lane, lacks_index]);
            let is_unlimited = self.b.apply(Op::Or, &[counts_records, is_private]);
            return RangeCheck {
                is_allowed,
                is_unlimited,
                position: request.offset,
                limit: buffer.size,
                counts_last_byte,
            };
        }
        let is_indexed = self.b.apply(Op::Or, &[has_index, request.adds_lane]);
        let is_first = self.b.not(is_indexed);
        let record = self.b.apply(Op::Mul, &[request.index, buffer.stride]);
        let (in_buffer, rest) = (self.b.apply(Op::Add, &[record, request.offset]), self.rest(buffer, request));
        RangeCheck {
            is_allowed,
            is_unlimited: self.b.apply(Op::And, &[counts_records, is_first]),
            position: self.b.select(counts_records, request.offset, in_buffer),
            limit: self.b.select(counts_records, buffer.stride, rest),
            counts_last_byte,
        }
    }

    /// From gfx10 on `OOB_SELECT` names it: the index and the offset, the index alone, an empty buffer, or bytes.
    fn selected_range(&mut self, buffer: &BufferDescriptor, request: &Request) -> RangeCheck {
        let selector = self.field(buffer.flags, 28, 2, false);
        let [by_index, if_empty, by_bytes] = [1, 2, 3].map(|kind| self.b.apply_constant(Op::Eq, selector, kind));
        let lacks = [buffer.swizzle, buffer.stride].map(|field| self.b.apply_constant(Op::Eq, field, 0));
        let is_linear = self.b.apply(Op::Or, &lacks);
        let is_raw = self.b.apply(Op::And, &[by_bytes, is_linear]);
        let zero = self.b.constant(Type::I32, 0);
        let index = self.b.select(if_empty, zero, request.index);
        let (has_record, rest) = (self.b.apply(Op::ULt, &[index, buffer.size]), self.rest(buffer, request));
        RangeCheck {
            is_allowed: self.b.apply(Op::Or, &[is_raw, has_record]),
            is_unlimited: self.b.apply(Op::Or, &[by_index, if_empty]),
            position: request.offset,
            limit: self.b.select(is_raw, rest, buffer.stride),
            counts_last_byte: if self.isa.is(GFX10) { by_bytes } else { self.b.boolean(true) },
        }
    }

    /// The bytes that follow the scalar offset.
    fn rest(&mut self, buffer: &BufferDescriptor, request: &Request) -> Value {
        self.reduced(buffer.size, request.scalar)
    }

    fn reduced(&mut self, size: Value, amount: Value) -> Value {
        if self.b.is_constant(amount, 0) { size } else { self.b.apply(Op::USubSat, &[size, amount]) }
    }

    /// Whether so many bytes, which lie `start` after the access's position, are in range.
    fn is_in_range(&mut self, range: &RangeCheck, start: u64, bytes: u32) -> Value {
        let [last, first] = [start + u64::from(bytes) - 1, start].map(|byte| self.b.constant(Type::I32, byte));
        let checked = self.b.select(range.counts_last_byte, last, first);
        let limit = self.reduced(range.limit, checked);
        // Rounded to the position's alignment, the limits of neighbouring words are often one.
        let alignment = 1 << self.b.known(range.position).trailing_zeros().min(4);
        let is_below = match self.b.as_constant(limit).map(|limit| limit.next_multiple_of(alignment)) {
            Some(limit) if limit > self.b.known(range.position).max => self.b.boolean(true),
            Some(limit) => self.b.apply_constant(Op::ULt, range.position, limit),
            None => self.b.apply(Op::ULt, &[range.position, limit]),
        };
        let fits = self.b.apply(Op::Or, &[range.is_unlimited, is_below]);
        self.b.apply(Op::And, &[range.is_allowed, fits])
    }

    /// An access that is not divisible is in range only if its last word is.
    fn checked(
        &mut self,
        range: &RangeCheck,
        bytes: u32,
        is_divisible: bool,
        mut address: impl FnMut(&mut Self, u64) -> Value,
    ) -> Vec<AccessAddress> {
        let last = u64::from(bytes.saturating_sub(4));
        let mut places = Vec::new();
        for start in (0..=last).step_by(4) {
            let is_inside = self.is_in_range(range, if is_divisible { start } else { last }, bytes.min(4));
            let is_inside = if self.b.is_constant(is_inside, 1) { None } else { Some(is_inside) };
            places.push(AccessAddress { space: Space::Global, address: address(self, start), is_inside });
        }
        let first = places[0];
        let is_whole = !is_divisible
            || places.iter().zip((0..).step_by(4)).all(|(place, start)| {
                place.is_inside == first.is_inside
                    && place.address == self.b.apply_constant(Op::Add, first.address, start)
            });
        if is_whole { vec![first] } else { places }
    }

    /// The address of the word that lies `start` after the one that is asked for.
    fn word_address(&mut self, buffer: &BufferDescriptor, request: &Request, start: u64) -> Value {
        let record = self.b.apply(Op::Mul, &[request.index, buffer.stride]);
        if self.b.is_constant(buffer.swizzle, 0) {
            let first = self.address_sum(&[buffer.base, request.offset, request.scalar, record], 0);
            return self.b.apply_constant(Op::Add, first, start);
        }
        let linear = self.address_sum(&[request.offset, request.scalar, record], start);
        let mut offset = self.b.apply_constant(Op::Add, request.offset, start);
        let mut outside = request.scalar;
        if self.isa.is(GFX12) {
            (offset, outside) = (self.b.apply(Op::Add, &[offset, request.scalar]), self.b.constant(Type::I32, 0));
        }
        let interleaved = self.swizzled_offset(buffer, request.index, offset);
        let (interleaved, is_swizzled) =
            (self.address_sum(&[interleaved, outside], 0), self.b.is_nonzero(buffer.swizzle));
        let distance = self.b.select(is_swizzled, interleaved, linear);
        self.b.apply(Op::Add, &[buffer.base, distance])
    }

    /// Records are taken in groups. In each, the first elements of all come first, and then their second elements.
    fn swizzled_offset(&mut self, buffer: &BufferDescriptor, index: Value, offset: Value) -> Value {
        let [two, four, eight, sixteen] = [2, 4, 8, 16].map(|number| self.b.constant(Type::I32, number));
        let element = if self.isa.is(GFX11.onward()) {
            let is_wide = self.b.apply_constant(Op::Eq, buffer.swizzle, 3);
            self.b.select(is_wide, sixteen, four)
        } else if self.isa.is(GFX9.onward()) {
            four
        } else {
            let doublings = self.field(buffer.flags, 19, 2, false);
            self.b.apply(Op::Shl, &[two, doublings])
        };
        let doublings = self.field(buffer.flags, 21, 2, false);
        let group = self.b.apply(Op::Shl, &[eight, doublings]);
        let [[groups, in_group], [elements, in_element]] = [(index, group), (offset, element)].map(|(number, unit)| {
            let masks = [self.b.negate(unit), self.b.apply_constant(Op::Sub, unit, 1)];
            masks.map(|mask| self.b.apply(Op::And, &[number, mask]))
        });
        [[groups, buffer.stride], [elements, group], [in_group, element]].into_iter().fold(
            in_element,
            |sum, factors| {
                let product = self.b.apply(Op::Mul, &factors);
                self.b.apply(Op::Add, &[sum, product])
            },
        )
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
    fn base_and_offset(&mut self, mut base: Value, offset: Value) -> (Value, Value) {
        if !self.memory.short_pointers.is_empty() && self.b[base].op != Op::PtrToInt {
            base = self.argument_in(offset).unwrap_or(base);
        }
        if !self.is_short_pointer(base) {
            return (base, offset);
        }
        let start = self.b.low(base);
        let distance = self.b.apply(Op::Sub, &[offset, start]);
        (base, self.b.resize(Type::I64, distance, true))
    }
}
