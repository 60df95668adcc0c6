//! What one lane knows of booleans at a point on its path.

use smallvec::SmallVec;

use crate::{Function, Op, Type, Value};

/// How far a condition is taken apart, both to find its truth and to learn from it.
const DEPTH: u32 = 5;

/// In the order of the values. There are seldom more than a few.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Facts(SmallVec<[(Value, bool); 8]>);

impl Clone for Facts {
    fn clone(&self) -> Facts {
        Facts(SmallVec::from_slice(&self.0))
    }
}

impl Facts {
    fn find(&self, value: Value) -> Result<usize, usize> {
        self.0.binary_search_by_key(&value, |fact| fact.0)
    }

    fn get(&self, value: Value) -> Option<bool> {
        match self.0.len() {
            ..=8 => self.0.iter().find(|fact| fact.0 == value).map(|fact| fact.1),
            _ => self.find(value).ok().map(|index| self.0[index].1),
        }
    }

    pub fn set(&mut self, value: Value, truth: Option<bool>) {
        match (self.find(value), truth) {
            (Ok(index), Some(truth)) => self.0[index].1 = truth,
            (Ok(index), None) => _ = self.0.remove(index),
            (Err(index), Some(truth)) => self.0.insert(index, (value, truth)),
            (Err(_), None) => {}
        }
    }

    #[inline]
    pub fn truth(&self, function: &Function, value: Value) -> Option<bool> {
        if function[value].ty == Type::BOOL { self.derive(function, value, DEPTH) } else { None }
    }

    fn derive(&self, function: &Function, value: Value, depth: u32) -> Option<bool> {
        if let Some(truth) = self.get(value) {
            return Some(truth);
        }
        let node = &function[value];
        let operand = |index: usize| self.derive(function, node.args[index], depth.checked_sub(1)?);
        match node.op {
            Op::Const(truth) => Some(truth == 1),
            Op::Undef => Some(false),
            Op::Not => operand(0).map(|truth| !truth),
            Op::Xor => Some(operand(0)? != operand(1)?),
            Op::And | Op::Or => {
                let decisive = matches!(node.op, Op::Or);
                match operand(0) {
                    Some(truth) if truth == decisive => Some(decisive),
                    Some(_) => operand(1),
                    None => operand(1).filter(|&truth| truth == decisive),
                }
            }
            Op::Select => match operand(0) {
                Some(truth) => operand(if truth { 1 } else { 2 }),
                None => operand(1).filter(|&truth| operand(2) == Some(truth)),
            },
            _ => None,
        }
    }

    /// These facts, and all that follows from the truth of a condition.
    pub fn assuming(&self, function: &Function, condition: Value, truth: bool) -> Facts {
        let mut facts = self.clone();
        facts.learn(function, condition, truth, DEPTH);
        facts
    }

    fn learn(&mut self, function: &Function, value: Value, truth: bool, depth: u32) {
        self.set(value, Some(truth));
        let node = &function[value];
        let Some(depth) = depth.checked_sub(1) else { return };
        match (node.op, node.args.as_slice()) {
            (Op::Not, &[operand]) => self.learn(function, operand, !truth, depth),
            (Op::And | Op::Or | Op::Xor, &[left, right]) => {
                for [operand, other] in [[left, right], [right, left]] {
                    let neutral = node.op == Op::And;
                    let implied = match (node.op, self.truth(function, other)) {
                        (Op::Xor, other) => other.map(|other| other != truth),
                        (_, other) => (truth == neutral || other == Some(neutral)).then_some(truth),
                    };
                    implied.inspect(|&implied| self.learn(function, operand, implied, depth));
                }
            }
            _ => {}
        }
    }

    /// Keeps what `other` agrees with, and returns whether anything was lost.
    pub fn meet(&mut self, other: &Facts) -> bool {
        let before = self.0.len();
        self.0.retain(|&mut (value, truth)| other.get(value) == Some(truth));
        self.0.len() < before
    }

    /// Those that stay for values that are `needed`, which are in order, with what follows for those.
    pub fn for_values(&self, function: &Function, needed: &[Value]) -> Facts {
        let mut kept = Facts::default();
        for &value in needed {
            if let Some(truth) = self.derive(function, value, DEPTH) {
                kept.0.push((value, truth));
            }
        }
        kept
    }
}
