//! Addresses in the program. Those of data count from an object. Those of code are numbers, which only calls can use.

use gpudec_ir::analysis::Linear;
use gpudec_ir::{ObjectId, Op, Type, Value};

use super::state::Lifter;
use crate::program::Entry;

/// Is added to an address in the code.
pub(super) const CODE: u64 = 0x7a10_0000 << 32;

impl Lifter<'_> {
    pub(super) fn object_address(&mut self, object: ObjectId) -> Value {
        let ty = Type::pointer(self.b.signature.objects[object].space);
        let pointer = self.b.build(Op::Address(object), ty, &[]);
        self.b.to_bits(pointer)
    }

    /// An address of the program as a distance from its constant data, which is all that PC-relative code needs.
    pub(super) fn relative_address(&mut self, address: u64) -> Value {
        let data = self.object_address(self.memory.data);
        self.b.apply_constant(Op::Add, data, address.wrapping_sub(self.program.data.address))
    }

    /// Where an address of the program ends up when it is loaded.
    pub(super) fn program_address(&mut self, address: u64) -> Value {
        let mut areas = self.program.variables.iter().zip(&self.memory.variables);
        match areas.find(|(area, _)| address.wrapping_sub(area.address) < area.size as u64) {
            Some((area, &object)) => {
                let start = self.object_address(object);
                self.b.apply_constant(Op::Add, start, address - area.address)
            }
            None if self.is_code(address) => self.b.constant(Type::I64, CODE | address),
            None => self.relative_address(address),
        }
    }

    fn is_code(&self, address: u64) -> bool {
        let data = &self.program.data;
        self.program.function_at(address).is_some()
            && address.wrapping_sub(data.address) >= data.size as u64
            && address >> 32 == 0
    }

    fn is_data(&self, value: Value) -> bool {
        self.b.as_unary(Op::PtrToInt, value).is_some_and(|pointer| self.b[pointer].op == Op::Address(self.memory.data))
    }

    /// The address in the program that a value certainly holds.
    pub(super) fn fixed_address(&self, value: Value) -> Option<u64> {
        let (base, offset) = self.b.with_constant(Op::Add, value).unwrap_or((value, 0));
        self.is_data(base).then(|| self.program.data.address.wrapping_add(offset))
    }

    /// The start, the index and the stride of an entry in a table of the program.
    pub(super) fn indexed_address(&self, sum: &Linear) -> Option<(u64, Value, u64)> {
        sum.values().find(|&(base, scale)| scale == 1 && self.is_data(base) && sum.terms.len() == 2)?;
        let (index, stride) = sum.values().find(|&(value, _)| !self.is_data(value))?;
        Some((self.program.data.address.wrapping_add(sum.constant), index, stride))
    }

    /// Once the upper half of a PC-relative sum is in its register, the pair is known to point to code or to a variable.
    pub(super) fn settle_address(&mut self, high: u16) {
        if high == 0 {
            return;
        }
        let Some(whole) = self.b.as_unary(Op::High, self.registers[high]) else { return };
        if let Some(address) = self.fixed_address(whole)
            && self.register_pair(high - 1) == whole
        {
            let settled = self.program_address(address);
            (self.registers[high - 1], self.registers[high]) = (self.b.low(settled), self.b.high(settled));
        }
    }

    /// A pointer that the loader writes: an entry of the global offset table, or of a table of functions or strings.
    pub(super) fn read_relocated(&mut self, address: Value, ty: Type) -> Option<Value> {
        const MOST_ENTRIES: usize = 256;
        let pointers = Some(&self.program.pointers).filter(|pointers| !pointers.is_empty() && ty == Type::I64)?;
        if let Some(at) = self.fixed_address(address) {
            return pointers.get(&at).map(|&entry| self.entry(entry));
        }
        let (start, index, stride) = self.indexed_address(&Linear::of(&self.b, address, Type::I64))?;
        let known = self.b.known(index);
        let shift = known.trailing_zeros().min(32);
        let slot = |entry: u64| pointers.get(&start.wrapping_add(entry.wrapping_mul(stride << shift))).copied();
        // Past the last slot lies nothing that a correct program reads, but the slots of other tables may lie before the first.
        let stays_inside = (stride << shift).is_multiple_of(8) && (known.max >> 63 == 0 || slot(u64::MAX).is_none());
        let slots = (0..=known.max >> shift).take(MOST_ENTRIES).map_while(slot);
        let entries: Vec<Value> = slots.map(|entry| self.entry(entry)).collect();
        if !stays_inside || !(1..MOST_ENTRIES).contains(&entries.len()) {
            return None;
        }
        let index = self.b.apply_constant(Op::LShr, index, shift.into());
        let index = self.b.resize(Type::I32, index, false);
        Some(self.b.build(Op::Pick, ty, &[&[index], &entries[..]].concat()))
    }

    fn entry(&mut self, entry: Entry) -> Value {
        match entry {
            Entry::Address(target) => self.program_address(target),
            Entry::Number(bits) => self.b.constant(Type::I64, bits),
            Entry::Unknown => {
                let note = self.b.signature.note("symbol", "uses a symbol that another file defines");
                self.b.build(Op::Opaque(note), Type::I64, &[])
            }
        }
    }
}
