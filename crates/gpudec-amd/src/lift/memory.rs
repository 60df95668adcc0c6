//! Loads, stores, atomics and fences, in every address space.

use gpudec_ir::{Access, AtomicOp, Fences, Op, Space, Type, Value};

use super::control::Lifter;
use super::operands::ir_type;
use crate::isa::{Class, Instruction, Meaning, Modifier, OperandKind, Slot};

impl Lifter<'_> {
    pub(super) fn memory(&mut self, instruction: &Instruction) -> Option<()> {
        match instruction.row.meaning {
            Meaning::Acquire => {
                self.pinned(Op::Fence(Fences::Global), Type::VOID, &[]);
                Some(())
            }
            Meaning::Load | Meaning::Store | Meaning::LoadPair(_) | Meaning::StorePair(_) => self.transfer(instruction),
            Meaning::Atomic(op) | Meaning::WrappingAtomic(op) => self.atomic(instruction, op),
            _ => None,
        }
    }

    /// The space and the address. A flat address is taken to be global: reaching any other space needs its aperture,
    /// which is a gap where it is read.
    fn address(&mut self, instruction: &Instruction) -> Option<(Space, Value)> {
        if [Modifier::Gds, Modifier::Idxen, Modifier::Lds, Modifier::Tfe]
            .into_iter()
            .any(|modifier| instruction.has(modifier))
        {
            return None;
        }
        let mut read = |slot: Slot| instruction.operand(slot).and_then(|operand| self.read_bits(operand));
        let (address, offset) = (read(Slot::Address), read(Slot::Offset));
        let (space, address) = match instruction.row.class {
            Class::Flat => (Space::Global, address?),
            Class::Ds | Class::DsPair => (Space::Local, address?),
            Class::Smem => {
                let offset = self.b.resize(Type::I64, offset?, false);
                (Space::Global, self.b.apply(Op::Add, &[address?, offset]))
            }
            _ => {
                self.expect_scratch(instruction)?;
                // The scalar offset counts the bytes of all lanes together.
                let frame = self.b.apply_constant(Op::LShr, offset?, self.isa.wave_size().ilog2().into());
                (Space::Private, address.map_or(frame, |address| self.b.apply(Op::Add, &[address, frame])))
            }
        };
        Some((space, self.b.apply_constant(Op::Add, address, instruction.modifier(Modifier::ByteOffset).into())))
    }

    fn expect_scratch(&mut self, instruction: &Instruction) -> Option<()> {
        let OperandKind::Registers { first, .. } = instruction.operand(Slot::Resource)?.kind else { return None };
        for (expected, register) in
            self.scratch_descriptor.filter(|_| !self.kernel.setup.has_dynamic_stack)?.into_iter().zip(first..)
        {
            let word = self.register(register);
            self.expect_equal(word, expected, "buffer", "the buffer is not known to be private memory");
        }
        Some(())
    }

    fn pointer(&mut self, space: Space, address: Value, offset: u32) -> Value {
        let address = self.b.apply_constant(Op::Add, address, offset.into());
        self.b.build(Op::IntToPtr, Type::pointer(space), &[address])
    }

    /// The words of a data operand.
    fn words(&mut self, instruction: &Instruction, slot: Slot) -> Option<Vec<Value>> {
        let OperandKind::Registers { first, count } = instruction.operand(slot)?.kind else { return None };
        Some((first..first + count).map(|register| self.register(register)).collect())
    }

    fn transfer(&mut self, instruction: &Instruction) -> Option<()> {
        let (space, address) = self.address(instruction)?;
        let access = match space {
            _ if instruction.row.class.is_scalar() => Access::Unmasked,
            Space::Global if instruction.has(Modifier::Glc) && instruction.row.meaning == Meaning::Load => {
                Access::Volatile
            }
            _ => Access::Plain,
        };
        let result = instruction.operand(Slot::Dst);
        let data = result.or(instruction.operand(Slot::Data))?.ty;
        let (ty, offsets) = match instruction.row.meaning {
            Meaning::LoadPair(stride) | Meaning::StorePair(stride) => {
                let ty = Type::int(data.bits() / if result.is_some() { 2 } else { 1 });
                (
                    ty,
                    [Modifier::Offset0, Modifier::Offset1]
                        .map(|offset| instruction.modifier(offset) * ty.bytes() * u32::from(stride))
                        .to_vec(),
                )
            }
            _ => (ir_type(data), vec![0]),
        };
        let mut loaded = Vec::new();
        for (offset, slot) in offsets.into_iter().zip([Slot::Data, Slot::Data1]) {
            let pointer = self.pointer(space, address, offset);
            if result.is_some() {
                loaded.push(self.pinned(Op::Load(access), ty, &[pointer]));
            } else {
                let words = self.words(instruction, slot)?;
                let value = if ty.bytes() < 4 { self.b.resize(ty, words[0], false) } else { self.b.vector(&words) };
                self.pinned(Op::Store(access), Type::VOID, &[pointer, value]);
            }
        }
        let Some(result) = result else { return Some(()) };
        let value =
            if ty.bytes() < 4 { self.b.resize(Type::I32, loaded[0], data.is_signed()) } else { self.b.vector(&loaded) };
        self.write(result, value)
    }

    fn atomic(&mut self, instruction: &Instruction, op: AtomicOp) -> Option<()> {
        let (space, address) = self.address(instruction)?;
        let mut words = self.words(instruction, Slot::Data)?;
        // The local form names the expected value first, and the others the new one.
        match self.words(instruction, Slot::Data1) {
            Some(new) => words.extend(new),
            None if op == AtomicOp::CompareExchange => {
                let half = words.len() / 2;
                words.rotate_left(half);
            }
            None => {}
        }
        let count = if op == AtomicOp::CompareExchange { 2 } else { 1 };
        let ty = Type::int(words.len() as u32 / count * 32);
        let mut args = vec![self.pointer(space, address, 0)];
        args.extend((0..count).map(|index| self.b.slice(&words, index * ty.bytes(), ty)));
        if let Meaning::WrappingAtomic(_) = instruction.row.meaning {
            let never = self.b.constant(ty, u64::MAX);
            self.expect_equal(
                args[1],
                never,
                instruction.row.name,
                "the atomic wraps at a limit, which OpenCL C has no function for",
            );
            args[1] = self.b.constant(ty, 1);
        }
        let old = self.pinned(Op::Atomic(op), ty, &args);
        instruction
            .operands
            .iter()
            .filter(|operand| operand.slot.is_written())
            .try_for_each(|result| self.write(result, old))
    }
}
