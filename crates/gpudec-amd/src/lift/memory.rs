//! Loads, stores and atomics, in every address space.

use gpudec_ir::passes::read_fixed;
use gpudec_ir::{Access, AtomicOp, Op, Space, Type, Value};

use super::addresses::CODE;
use super::codes::ACTIVE;
use super::operands::ir_type;
use super::state::Lifter;
use crate::isa::sets::{GFX6_7, GFX9, GFX94};
use crate::isa::{
    Class, DataType, Half, Immediate, Instruction, Meaning, Modifier, OperandKind, Slot, buffer_formats, code,
};

/// All the local memory that a group has on gfx6, and that Catalyst gives one later.
const USUAL_LOCAL_BYTES: u32 = 32 << 10;

/// Where an access goes.
#[derive(Clone, Copy)]
pub(super) struct AccessAddress {
    pub space: Space,
    pub address: Value,
    /// Outside its buffer a load gives zero, and a store does nothing.
    pub is_inside: Option<Value>,
}

impl Lifter<'_> {
    /// One place for an access of so many bytes, or one for each of its words.
    fn places(&mut self, instruction: &Instruction, bytes: u32) -> Option<Vec<AccessAddress>> {
        let is_special = |modifier: Modifier| instruction.has(modifier);
        if [Modifier::Gds, Modifier::Tfe, Modifier::ScaleOffset].into_iter().any(is_special) {
            return None;
        }
        let mut displacement = instruction.displacement() as u64;
        let (space, parts) = match instruction.row.class {
            Class::Mubuf | Class::Mtbuf => return self.buffer_places(instruction, bytes),
            Class::Smem if instruction.row.has(Slot::Resource) => return self.buffer_places(instruction, bytes),
            Class::Smem => {
                let (base, offset) = (self.address_part(instruction, Slot::Address)?, self.scalar_offset(instruction)?);
                let unit = bytes.min(4);
                displacement &= !u64::from(unit - 1);
                (Space::Global, [self.aligned(base, unit, true), self.aligned(offset, unit, false)].map(Some))
            }
            class => {
                let space = match class {
                    Class::Flat => Space::Generic,
                    Class::Global => Space::Global,
                    Class::Scratch if self.b.signature.frame.is_some() && self.stack_shift() != 0 => return None,
                    Class::Scratch => Space::Private,
                    _ => Space::Local,
                };
                (space, [Slot::Base, Slot::Address].map(|slot| self.address_part(instruction, slot)))
            }
        };
        let parts = [parts[0]?, parts[1]?].map(|part| self.b.resize(space.address_type(), part, false));
        let sum = self.b.apply(Op::Add, &parts);
        let address = self.b.apply_constant(Op::Add, sum, displacement);
        // Data that lies among a function's instructions is not kept.
        let is_in_code = |part: &Value| self.b.as_constant(*part).is_some_and(|bits| bits >> 32 == CODE >> 32);
        if parts.iter().any(is_in_code) {
            return None;
        }
        let place = AccessAddress { space, address, is_inside: None };
        Some(vec![self.moved(place, 0)])
    }

    /// A place so many bytes on. Before gfx9, local memory ends where M0 says.
    fn moved(&mut self, place: AccessAddress, bytes: u32) -> AccessAddress {
        let address = self.b.apply_constant(Op::Add, place.address, bytes.into());
        if place.space != Space::Local || self.isa.is(GFX9.onward()) {
            return AccessAddress { address, ..place };
        }
        let end = self.registers[code::M0];
        let end =
            self.settled(end, |end| end >= USUAL_LOCAL_BYTES.into(), "m0", "the end of local memory is not known");
        let least = if self.b[self.likely(end)].op == Op::Undef { u64::MAX } else { self.b.known(end).ones };
        let covers_all = least >= self.kernel.setup.local_bytes.max(USUAL_LOCAL_BYTES).into();
        let is_inside = if covers_all { None } else { Some(self.b.apply(Op::ULt, &[address, end])) };
        AccessAddress { address, is_inside, ..place }
    }

    /// Zero if the instruction has no such part.
    fn address_part(&mut self, instruction: &Instruction, slot: Slot) -> Option<Value> {
        match instruction.operand(slot).filter(|operand| operand.kind != OperandKind::Off) {
            Some(operand) => self.read_bits(operand),
            None => Some(self.b.constant(Type::I32, 0)),
        }
    }

    /// In bytes.
    pub(super) fn scalar_offset(&mut self, instruction: &Instruction) -> Option<Value> {
        let unit = if instruction.row.class == Class::Smem && self.isa.is(GFX6_7) { 4 } else { 1 };
        match instruction.operand(Slot::Offset)?.kind {
            OperandKind::Number(Immediate::Displacement, bits) => {
                Some(self.b.constant(Type::I64, (i64::from(bits as i32) * unit) as u64))
            }
            OperandKind::Number(_, bits) | OperandKind::Literal(bits) => {
                Some(self.b.constant(Type::I64, u64::from(bits) * unit as u64))
            }
            _ => self.address_part(instruction, Slot::Offset),
        }
    }

    fn pointer(&mut self, space: Space, address: Value) -> Value {
        self.b.build(Op::IntToPtr, Type::pointer(space), &[address])
    }

    /// The words of an operand.
    pub(super) fn words(&mut self, instruction: &Instruction, slot: Slot) -> Option<Vec<Value>> {
        let registers = Some(instruction.operand(slot)?.registers()).filter(|registers| !registers.is_empty())?;
        Some(registers.map(|register| self.register(register)).collect())
    }

    fn access(
        &mut self,
        instruction: &Instruction,
        place: &AccessAddress,
        op: Op,
        ty: Type,
        operands: &[Value],
    ) -> Value {
        let op = self.ordered(instruction, place.space, op);
        let args = [&[self.pointer(place.space, place.address)], operands].concat();
        if instruction.row.class.is_scalar() {
            return self.scalar_access(place, op, ty, &args);
        }
        let Some(is_inside) = place.is_inside else { return self.pinned(op, ty, &args) };
        self.end_detour();
        let lanes = self.b.apply(Op::And, &[self.registers[ACTIVE], is_inside]);
        let (result, takes_part) = self.with_lanes(lanes, |this| (this.pinned(op, ty, &args), this.registers[ACTIVE]));
        if ty == Type::VOID {
            return result;
        }
        let (lanes, zero) = (self.b.lanes(result), self.b.constant(ty.lane(), 0));
        let lanes: Vec<Value> = lanes.into_iter().map(|lane| self.b.select(takes_part, lane, zero)).collect();
        self.b.vector(&lanes)
    }

    /// It does not depend on EXEC, so only a branch can pass over it.
    fn scalar_access(&mut self, place: &AccessAddress, op: Op, ty: Type, args: &[Value]) -> Value {
        let access = |this: &mut Self| {
            let access = this.pinned(op, ty, args);
            this.note_scalar_access(access);
            access
        };
        let Some(is_inside) = place.is_inside else { return access(self) };
        let lanes = self.only_if(is_inside, |this| {
            let loaded = access(this);
            this.b.lanes(loaded)
        });
        self.b.vector(&lanes)
    }

    fn load(&mut self, instruction: &Instruction, place: &AccessAddress, ty: Type) -> Value {
        if matches!(place.space, Space::Global | Space::Generic) && place.is_inside.is_none() {
            let known = self.read_relocated(place.address, ty).or_else(|| read_fixed(&mut self.b, place.address, ty));
            if let Some(value) = known {
                return value;
            }
        }
        let access = match place.space {
            _ if instruction.row.class.is_scalar() => Access::Unmasked,
            Space::Private if self.detour.is_some() => Access::Unmasked,
            _ => Access::Plain,
        };
        self.access(instruction, place, Op::Load(access), ty, &[])
    }

    fn store(&mut self, instruction: &Instruction, place: &AccessAddress, words: &[Value], ty: Type) {
        if place.space == Space::Private {
            // Nothing is lost with a register that holds nothing.
            if words.iter().all(|&word| self.b[word].op == Op::Undef) {
                return;
            }
            if let Some(address) = self.b.as_constant(place.address)
                && ty.bytes() >= 4
            {
                self.guesses.store(address, words);
            }
        }
        if let Some(detour) = self.detour
            && place.space == Space::Private
            && ty.bytes() >= 4
        {
            for (&word, offset) in words.iter().zip((0..).step_by(4)) {
                let place = AccessAddress { address: self.b.apply_constant(Op::Add, place.address, offset), ..*place };
                let old = self.access(instruction, &place, Op::Load(Access::Unmasked), Type::I32, &[]);
                let new = self.b.select(detour.own_bit, word, old);
                self.access(instruction, &place, Op::Store(Access::Unmasked), Type::VOID, &[new]);
            }
            return;
        }
        let value = if ty.bytes() < 4 { self.b.resize(ty, words[0], false) } else { self.b.vector(words) };
        let access = if instruction.row.class.is_scalar() { Access::Unmasked } else { Access::Plain };
        self.access(instruction, place, Op::Store(access), Type::VOID, &[value]);
    }

    pub(super) fn transfer(&mut self, instruction: &Instruction) -> Option<()> {
        let (result, meaning) = (instruction.operand(Slot::Dst), instruction.row.meaning);
        if instruction.has(Modifier::Lds) {
            return self.load_to_local(instruction, instruction.row.operands.iter().find(|own| own.0 == Slot::Dst)?.1);
        }
        let data = result.or(instruction.operand(Slot::Data))?.ty;
        if let Some(format) = instruction.setting(Modifier::BufferFormat)
            && buffer_formats::plain_words(format, self.isa)? * 32 != data.bits()
        {
            return None;
        }
        let mut places = self.places(instruction, data.bits() / 8)?;
        let place = places[0];
        let ty = match meaning {
            Meaning::LoadPair(stride) | Meaning::StorePair(stride) => {
                let ty = Type::int(data.bits() / if result.is_some() { 2 } else { 1 });
                let bytes = |offset: Modifier| instruction.modifier(offset) * ty.bytes() * u32::from(stride);
                places = [Modifier::Offset0, Modifier::Offset1].map(|offset| self.moved(place, bytes(offset))).into();
                ty
            }
            _ if places.len() > 1 => Type::I32,
            _ => ir_type(data),
        };
        let Some(result) = result else {
            let mut words = self.words(instruction, Slot::Data)?;
            words.extend(self.words(instruction, Slot::Data1).into_iter().flatten());
            if meaning == Meaning::StoreHigh {
                words[0] = self.b.apply_constant(Op::LShr, words[0], 16);
            }
            for (place, words) in places.iter().zip(words.chunks(ty.bytes().div_ceil(4) as usize)) {
                self.store(instruction, place, words, ty);
            }
            return Some(());
        };
        let loaded: Vec<Value> = places.iter().map(|place| self.load(instruction, place, ty)).collect();
        if let Meaning::LoadInto(half) = meaning {
            let value = self.b.resize(Type::I16, loaded[0], data.is_signed());
            let old = self.beside_loaded_half(result.registers().next()?, half);
            return self.write_half_over(result, half == Half::High, value, old);
        }
        let value =
            if ty.bytes() < 4 { self.b.resize(Type::I32, loaded[0], data.is_signed()) } else { self.b.vector(&loaded) };
        if let Some(address) = self.b.as_constant(place.address)
            && place.space == Space::Private
            && ty.bytes() >= 4
        {
            let pieces = self.b.lanes(value);
            let words: Vec<Value> = (0..ty.bytes()).step_by(4).map(|at| self.b.slice(&pieces, at, Type::I32)).collect();
            self.guesses.load(address, &words);
        }
        self.write(result, value)
    }

    pub(super) fn load_to_local(&mut self, instruction: &Instruction, data: DataType) -> Option<()> {
        let places = self.places(instruction, data.bits() / 8)?;
        let ty = if places.len() > 1 { Type::I32 } else { ir_type(data) };
        let loaded: Vec<Value> = places.iter().map(|place| self.load(instruction, place, ty)).collect();
        let value =
            if ty.bytes() < 4 { self.b.resize(Type::I32, loaded[0], data.is_signed()) } else { self.b.vector(&loaded) };

        let start_bits = if self.isa.is(GFX94) { 0x3_fffc } else { 0xfffc };
        let (start, lane) = (self.b.apply_constant(Op::And, self.registers[code::M0], start_bits), self.lane_number());
        let own = self.b.apply_constant(Op::Shl, lane, if data.bits() > 32 { 4 } else { 2 });
        let sum = self.b.apply(Op::Add, &[start, own]);
        let address = self.b.apply_constant(Op::Add, sum, instruction.displacement() as u64);
        let place = AccessAddress { space: Space::Local, address, is_inside: None };
        self.access(instruction, &place, Op::Store(Access::Plain), Type::VOID, &[value]);
        Some(())
    }

    /// With ECC a load writes the whole register, so the other half becomes zero.
    fn beside_loaded_half(&mut self, register: u16, half: Half) -> Value {
        let old = self.register(register);
        let other = if half == Half::High { 0xffff } else { 0xffff_0000 };
        match self.program.gpu.has_ecc() {
            Some(false) => old,
            None if self.b[old].op != Op::Undef && self.b.known(old).possible() & other != 0 => {
                let cause =
                    "the other half is kept or cleared as the device has ECC off or on, and the code is for either";
                let note = self.b.signature.note("sramecc", cause);
                self.b.build(Op::Opaque(note), Type::I32, &[])
            }
            _ => self.b.constant(Type::I32, 0),
        }
    }

    pub(super) fn atomic(&mut self, instruction: &Instruction, mut op: AtomicOp) -> Option<()> {
        let mut words = self.words(instruction, Slot::Data)?;
        let second = self.words(instruction, Slot::Data1);
        // Only the older local form names the expected value first.
        let is_expected_first = second.is_some() && instruction.row.meaning != Meaning::CompareStore;
        words.extend(second.into_iter().flatten());
        let count = if op == AtomicOp::CompareExchange { 2 } else { 1 };
        let bits = words.len() as u32 / count * 32;
        let [place] = *self.places(instruction, bits / 8)? else { return None };
        let ty = if matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax) {
            Type::float(bits)
        } else {
            Type::int(bits)
        };
        // No atomic of a source language has a mode of its own.
        if ty.is_float() && place.space == Space::Local && self.mode()?.flushes_inputs(ty) != self.ir_flushes(ty) {
            return None;
        }
        let mut operands: Vec<Value> = (0..count).map(|index| self.b.slice(&words, index * ty.bytes(), ty)).collect();
        if !is_expected_first {
            operands.reverse();
        }
        // A limit that cannot be passed is how compilers count without one.
        if matches!(op, AtomicOp::CountUp | AtomicOp::CountDown) && self.b.is_constant(operands[0], u64::MAX) {
            (op, operands[0]) =
                (if op == AtomicOp::CountUp { AtomicOp::Add } else { AtomicOp::Sub }, self.b.constant(ty, 1));
        }
        let old = self.access(instruction, &place, Op::Atomic(op), ty, &operands);
        for result in instruction.operands.iter().filter(|operand| instruction.is_written(operand)) {
            self.write_registers(instruction.registers_written(result), old)?;
        }
        Some(())
    }
}
