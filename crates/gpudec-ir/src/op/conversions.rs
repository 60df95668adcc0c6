//! The operations that builtins and the kinds of atomics stand for.

use super::{AtomicOp, Builtin, Call, Math, Op};

impl From<Builtin> for Op {
    fn from(builtin: Builtin) -> Op {
        builtin.with_sign(false)
    }
}

impl Builtin {
    pub const fn with_sign(self, signed: bool) -> Op {
        Op::Builtin(Call { signed, ..Call::of(self) })
    }
}

impl AtomicOp {
    const ARITHMETIC: [(AtomicOp, Op); 14] = [
        (AtomicOp::Add, Op::Add),
        (AtomicOp::Sub, Op::Sub),
        (AtomicOp::Mul, Op::Mul),
        (AtomicOp::FMul, Op::FMul),
        (AtomicOp::And, Op::And),
        (AtomicOp::Or, Op::Or),
        (AtomicOp::Xor, Op::Xor),
        (AtomicOp::SMin, Op::SMin),
        (AtomicOp::SMax, Op::SMax),
        (AtomicOp::UMin, Op::UMin),
        (AtomicOp::UMax, Op::UMax),
        (AtomicOp::FAdd, Op::FAdd),
        (AtomicOp::FMin, Op::Math(Math::Fmin)),
        (AtomicOp::FMax, Op::Math(Math::Fmax)),
    ];

    /// The operation that makes the new value from the old one and the operand.
    pub fn arithmetic(self) -> Option<Op> {
        Self::ARITHMETIC.iter().find(|pair| pair.0 == self).map(|pair| pair.1)
    }

    pub fn from_arithmetic(op: Op) -> Option<AtomicOp> {
        Self::ARITHMETIC.iter().find(|pair| pair.1 == op).map(|pair| pair.0)
    }
}
