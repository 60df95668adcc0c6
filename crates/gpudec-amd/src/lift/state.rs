//! The registers, as SSA variables.
//!
//! A vector write changes only the active lanes. Until the block ends EXEC is fixed and nothing of the other lanes can
//! be seen, so reads take the new value as it is, and the merge with the old one waits until then.

use gpudec_ir::{NoteId, Op, Type, Value};

use super::control::Lifter;
use crate::isa::code;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Register(u16),
    Scc,
    /// This lane's bit of EXEC.
    Active,
    /// One lane of a vector register, where a scalar is kept.
    Lane(u16, u8),
}

impl Lifter<'_> {
    pub(super) fn get(&mut self, variable: Variable) -> Value {
        let ty = if matches!(variable, Variable::Scc | Variable::Active) { Type::BOOL } else { Type::I32 };
        self.ssa.read(&mut self.b, self.block, variable, ty)
    }

    pub(super) fn set(&mut self, variable: Variable, value: Value) {
        self.ssa.write(self.block, variable, value);
    }

    pub(super) fn pinned(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.b.append(self.block, op, ty, args)
    }

    /// The mask of the active lanes in which a condition holds.
    pub(super) fn ballot(&mut self, condition: Value) -> Value {
        let active = self.get(Variable::Active);
        let both = self.b.apply(Op::And, &[active, condition]);
        self.pinned(Op::Ballot, Type::I64, &[both])
    }

    pub(super) fn exec(&mut self) -> Value {
        let exec = self.exec.unwrap_or_else(|| {
            let all = self.b.boolean(true);
            self.ballot(all)
        });
        *self.exec.insert(exec)
    }

    /// A mask as a condition, for a lane that is active.
    pub(super) fn own_bit(&mut self, mask: Value) -> Value {
        let (bit, active) = (self.b.build(Op::LaneBit, Type::BOOL, &[mask]), self.get(Variable::Active));
        self.b.partner(Op::And, bit, active).unwrap_or(bit)
    }

    pub(super) fn any_bits(&mut self, mask: Value) -> Value {
        let active = self.get(Variable::Active);
        self.pinned(Op::AnyBits, Type::BOOL, &[mask, active])
    }

    /// A register's value in this lane, if the lane is active.
    pub(super) fn register(&mut self, register: u16) -> Value {
        match register {
            _ if register & !1 == code::EXEC => {
                let exec = self.exec();
                if register == code::EXEC { self.b.low(exec) } else { self.b.high(exec) }
            }
            _ => self.unmerged.get(&register).copied().unwrap_or_else(|| self.get(Variable::Register(register))),
        }
    }

    pub(super) fn register_pair(&mut self, first: u16) -> Value {
        let [low, high] = [first, first + 1].map(|register| self.register(register));
        self.b.pack(low, high)
    }

    pub(super) fn set_register(&mut self, register: u16, value: Value) {
        match register {
            code::VGPR.. => drop(self.unmerged.insert(register, value)),
            _ if register & !1 == code::EXEC => {
                let old = self.next_exec.unwrap_or_else(|| self.exec());
                let mut halves = [self.b.low(old), self.b.high(old)];
                halves[usize::from(register & 1)] = value;
                self.next_exec = Some(self.b.pack(halves[0], halves[1]));
            }
            _ => self.set_for_all_lanes(register, value),
        }
    }

    pub(super) fn set_for_all_lanes(&mut self, register: u16, value: Value) {
        self.set(Variable::Register(register), value);
    }

    /// Makes the vector registers right for the lanes that are switched off too.
    pub(super) fn merge_vector_writes(&mut self) {
        if self.unmerged.is_empty() {
            return;
        }
        let active = self.pinned(Op::Active, Type::BOOL, &[]);
        for (register, new) in std::mem::take(&mut self.unmerged) {
            let old = self.get(Variable::Register(register));
            let merged = self.b.select(active, new, old);
            self.set_for_all_lanes(register, merged);
            self.forget_lanes(register, merged);
        }
    }

    pub(super) fn gap(
        &mut self,
        name: &str,
        cause: impl Into<String>,
        args: &[Value],
        unmasked: bool,
    ) -> (Value, NoteId) {
        let note = self.b.signature.note(name, cause);
        (self.pinned(Op::Gap { note, unmasked }, Type::I32, args), note)
    }

    /// Leaves a gap unless `value` turns out to be `expected`.
    pub(super) fn expect_equal(&mut self, value: Value, expected: Value, name: &str, cause: &str) {
        if value != expected {
            let (holds, note) = (self.b.apply(Op::Eq, &[value, expected]), self.b.signature.note(name, cause));
            self.pinned(Op::Expect(note), Type::VOID, &[holds]);
        }
    }
}
