//! The lifter, and the registers as it knows them.
//!
//! A vector write changes only the active lanes. Until the block ends EXEC is fixed and nothing of the other lanes can
//! be seen, so reads take the new value as it is, and the merge with the old one waits until then.

use gpudec_ir::{Block, Builder, Function, Op, Type, Value};

use super::abi::objects::MemoryObjects;
use super::codes::{ACTIVE, MODE, REGISTERS};
use super::library::Library;
use super::mode_register::ModeRegister;
use super::survey::{RegisterSet, Surveys};
use super::tracked::{Detour, Guesses, PendingAccesses, Unconfirmed};
use crate::Program;
use crate::isa::{Isa, code};
use crate::program::Kernel;

/// What each register holds, by its operand code. [`ACTIVE`] and SCC are booleans.
#[derive(Clone)]
pub(super) struct Registers(Box<[Value]>);

impl Registers {
    /// So many are compared at once, since few differ where ways meet.
    pub const GROUP: usize = 16;

    pub fn group(&self, first: u16) -> [u32; Registers::GROUP] {
        let values = &self.0[first.into()..][..Registers::GROUP];
        std::array::from_fn(|index| values[index].as_u32())
    }
}

impl std::ops::Index<u16> for Registers {
    type Output = Value;

    fn index(&self, register: u16) -> &Value {
        &self.0[usize::from(register)]
    }
}

impl std::ops::IndexMut<u16> for Registers {
    fn index_mut(&mut self, register: u16) -> &mut Value {
        &mut self.0[usize::from(register)]
    }
}

pub(super) struct Lifter<'a> {
    pub b: Builder<'a>,
    pub program: &'a Program<'a>,
    pub isa: Isa,
    pub kernel: &'a Kernel,
    pub memory: MemoryObjects,
    pub surveys: &'a mut Surveys,
    /// Without one, every call is inlined.
    pub library: Option<&'a Library>,
    pub guesses: Guesses,
    pub unconfirmed: Vec<Unconfirmed>,
    pub ordering: PendingAccesses,
    pub block: Block,
    pub registers: Registers,
    /// The vector registers written in this block, each with what it held before.
    unmerged: Vec<(u16, Value)>,
    is_unmerged: RegisterSet,
    /// EXEC as a mask, once this block has needed it, and what the current instruction sets it to.
    pub exec: Option<Value>,
    pub next_exec: Option<Value>,
    pub detour: Option<Detour>,
    /// [`ACTIVE`] as the kernel starts.
    pub all_active: Value,
    /// A bit for each operand of vector instructions that M0 offsets.
    pub indexing: u32,
    /// The functions that are being inlined.
    pub calls: Vec<u64>,
    pub instructions: usize,
    /// Where the current instruction ends.
    pub next_address: u64,
}

impl<'a> Lifter<'a> {
    pub fn new(
        mut b: Builder<'a>,
        program: &'a Program,
        isa: Isa,
        kernel: &'a Kernel,
        memory: MemoryObjects,
        surveys: &'a mut Surveys,
    ) -> Lifter<'a> {
        let mut registers = Registers(vec![b.undef(Type::I32); REGISTERS.into()].into());
        let all_active = b.boolean(true);
        (registers[code::SCC], registers[ACTIVE]) = (b.undef(Type::BOOL), all_active);
        registers[code::NULL] = b.constant(Type::I32, 0);
        registers[MODE] = b.constant(Type::I32, ModeRegister::of(&kernel.setup, isa).bits());
        let (guesses, unmerged, exec, next_exec, detour, indexing, calls, instructions) = Default::default();
        Lifter {
            b,
            program,
            isa,
            kernel,
            memory,
            surveys,
            library: None,
            guesses,
            unconfirmed: Vec::new(),
            ordering: Default::default(),
            block: Function::ENTRY,
            registers,
            unmerged,
            is_unmerged: RegisterSet::default(),
            exec,
            next_exec,
            detour,
            all_active,
            indexing,
            calls,
            instructions,
            next_address: 0,
        }
    }

    pub fn pinned(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_masked() {
            self.end_detour();
        }
        self.b.append(self.block, op, ty, args)
    }

    /// A register's value in this lane, if the lane is active.
    pub fn register(&mut self, register: u16) -> Value {
        if register & !1 != code::EXEC {
            return self.registers[register];
        }
        let exec = self.exec();
        let exec = self.b.resize(Type::I64, exec, false);
        if register == code::EXEC { self.b.low(exec) } else { self.b.high(exec) }
    }

    pub fn register_pair(&mut self, first: u16) -> Value {
        if first == code::NULL {
            return self.b.constant(Type::I64, 0);
        }
        let [low, high] = [first, first + 1].map(|register| self.register(register));
        self.b.pack(low, high)
    }

    pub fn set_register(&mut self, register: u16, value: Value) {
        if !self.program.debug_file.is_empty()
            && self.b[value].origin == self.b.origin
            && let Some(name) = self.program.names().variable(register, self.next_address)
        {
            let origin = self.b.origin;
            self.b.signature.variable_names.entry(origin).or_insert_with(|| name.to_owned());
        }
        self.b.pass_on(value);
        match (register, self.detour) {
            (code::NULL, _) => {}
            (code::VGPR.., Some(detour)) => {
                self.b.signature.writes_idle_lanes = true;
                self.registers[register] = self.b.select(detour.own_bit, value, self.registers[register]);
            }
            (code::VGPR.., None) => {
                let old = std::mem::replace(&mut self.registers[register], value);
                if !self.is_unmerged.contains(register) {
                    self.is_unmerged.insert(register..register + 1);
                    self.unmerged.push((register, old));
                }
            }
            _ if register & !1 == code::EXEC => self.set_exec_half(register == code::EXEC, value),
            _ => self.registers[register] = value,
        }
    }

    /// A register's value in this lane, even if the lane is switched off.
    pub fn in_all_lanes(&mut self, register: u16) -> Value {
        let new = self.register(register);
        let Some(&(_, old)) = self.unmerged.iter().find(|own| own.0 == register) else { return new };
        let active = self.pinned(Op::Active, Type::BOOL, &[]);
        self.b.select(active, new, old)
    }

    /// Makes the vector registers right for the lanes that are switched off too.
    pub fn merge_vector_writes(&mut self) {
        if self.unmerged.is_empty() {
            return;
        }
        let active = self.pinned(Op::Active, Type::BOOL, &[]);
        self.is_unmerged = RegisterSet::default();
        for (register, old) in self.unmerged.drain(..) {
            self.registers[register] = self.b.select(active, self.registers[register], old);
        }
    }

    pub fn gap(&mut self, name: &str, cause: impl Into<String>, args: &[Value], unmasked: bool) -> Value {
        let note = self.b.signature.note(name, cause);
        self.pinned(Op::Gap { note, unmasked }, Type::I32, args)
    }

    /// Leaves a gap unless `value` turns out to be `expected`.
    pub fn expect_equal(&mut self, value: Value, expected: Value, name: &str, cause: &str) {
        let holds = self.b.apply(Op::Eq, &[value, expected]);
        self.expect(holds, name, cause);
    }

    pub fn expect(&mut self, holds: Value, name: &str, cause: &str) {
        if !self.b.is_constant(holds, 1) {
            let note = self.b.signature.note(name, cause);
            self.b.append(self.block, Op::Expect(note), Type::VOID, &[holds]);
        }
    }
}
