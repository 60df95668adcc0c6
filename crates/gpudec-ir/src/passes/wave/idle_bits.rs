//! Evaluates the logic of masks for a lane that is switched off.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Layout;
use crate::{Function, Node, Op, Type, Value};

/// What is known of the lane's bit. `Unreached` lies below all others, and `Unknown` above.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Bit {
    #[default]
    Unreached,
    Known(bool),
    /// Whether a value had this truth when the lane was switched off.
    Old(Value, bool),
    Unknown,
}

impl Bit {
    /// The result of an operation that is no phi.
    pub fn of(node: &Node, operand: impl Fn(Value) -> Bit) -> Bit {
        let arg = |index: usize| operand(node.args[index]);
        match node.op {
            Op::Const(truth) => Bit::Known(truth == 1),
            Op::Undef => Bit::Known(false),
            Op::Not => arg(0).not(),
            Op::And => arg(0).and(arg(1)),
            Op::Or => arg(0).not().and(arg(1).not()).not(),
            Op::Xor => arg(0).xor(arg(1)),
            Op::Select => arg(0).select(arg(1), arg(2)),
            _ => Bit::Unknown,
        }
    }

    pub fn may_be_set(self) -> bool {
        !matches!(self, Bit::Unreached | Bit::Known(false))
    }

    pub fn join(self, other: Bit) -> Bit {
        match (self, other) {
            (Bit::Unreached, only) | (only, Bit::Unreached) => only,
            _ if self == other => self,
            _ => Bit::Unknown,
        }
    }

    fn not(self) -> Bit {
        match self {
            Bit::Known(truth) => Bit::Known(!truth),
            Bit::Old(value, truth) => Bit::Old(value, !truth),
            _ => self,
        }
    }

    fn and(self, other: Bit) -> Bit {
        match (self, other) {
            (Bit::Known(false), _) | (_, Bit::Known(false)) => Bit::Known(false),
            (Bit::Unreached, _) | (_, Bit::Unreached) => Bit::Unreached,
            (Bit::Known(true), only) | (only, Bit::Known(true)) => only,
            _ => self.join(other),
        }
    }

    fn xor(self, other: Bit) -> Bit {
        match other {
            Bit::Known(_) => other.select(self.not(), self),
            _ => self.select(other.not(), other),
        }
    }

    fn select(self, then: Bit, otherwise: Bit) -> Bit {
        match self {
            Bit::Unreached => self,
            Bit::Known(true) => then,
            Bit::Known(false) => otherwise,
            _ => then.join(otherwise),
        }
    }
}

/// Some truth values and those that they are made of, each with the lane's bit so far.
pub struct IdleLogic {
    parts: Vec<Value>,
    bits: FxHashMap<Value, Bit>,
}

impl IdleLogic {
    /// `is_followed` says whether a value's operands are wanted too.
    pub fn new(f: &Function, layout: &Layout, mut roots: Vec<Value>, is_followed: impl Fn(Value) -> bool) -> IdleLogic {
        let mut parts = FxHashSet::default();
        while let Some(value) = roots.pop() {
            if f[value].ty == Type::BOOL && parts.insert(value) && is_followed(value) {
                roots.extend(&f[value].args);
            }
        }
        let mut parts = Vec::from_iter(parts);
        parts.sort_unstable_by_key(|&value| (layout.loops.position(layout.schedule.earliest(value)), f[value].rank));
        IdleLogic { parts, bits: FxHashMap::default() }
    }

    pub fn bit(&self, value: Value) -> Bit {
        self.bits.get(&value).copied().unwrap_or_default()
    }

    /// Evaluates each part once, in the order of the blocks, and returns whether any has changed.
    pub fn update(&mut self, mut evaluate: impl FnMut(&IdleLogic, Value) -> Bit) -> bool {
        let mut is_changed = false;
        for &value in &self.parts {
            let (old, found) = (self.bit(value), evaluate(self, value));
            is_changed |= old.join(found) != old;
            self.bits.insert(value, old.join(found));
        }
        is_changed
    }
}
