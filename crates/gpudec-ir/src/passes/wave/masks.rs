//! Turns lane masks into booleans, by pushing "this lane's bit" through a mask's arithmetic until it meets a ballot.
//!
//! The masks themselves stay for any use as numbers, and otherwise die.
//!
//! ```text
//! %m = xor (ballot %a) (ballot %b)   =>   %c = xor %a %b
//! %c = lanebit %m
//! ```

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::analysis::Live;
use crate::passes::pass::Pass;
use crate::passes::values::pairs::{packed_inputs, packed_phis};
use crate::{Args, Builder, Function, Op, Type, Value};

pub const PASS: Pass = Pass::new("masks", to_booleans);

fn to_booleans(b: &mut Builder) -> bool {
    let live = b.live();
    let masks = derived_from(b, &live, |value| b[value].op == Op::Ballot);
    let mut replacements = Vec::new();
    let lanes = b.signature.wave_size.unwrap_or(64);
    // A mask from which lanes are taken one by one is a number. So, more often than not, is a single register, which may
    // share a phi with a stale mask.
    let numbers = if lanes == 32 { derived_from(b, &live, |value| is_number(b, value)) } else { EntitySet::new() };
    let is_whole_mask = |f: &Function, mask: Value| {
        f[mask].ty.bits() == lanes
            && !is_made_with(f, mask, Op::Shl, 2)
            && (!numbers.contains(mask) || is_made_with(f, mask, Op::Ballot, 4))
    };
    let mut bits =
        MaskBits { live: &live, masks: &masks, numbers: &numbers, known: FxHashMap::default(), open_phis: Vec::new() };
    for value in live.with(b, |op| matches!(op, Op::LaneBit | Op::AnyBits)) {
        b.origin = b[value].origin;
        match (b[value].op, b[value].args.clone().as_slice()) {
            (Op::LaneBit, &[mask]) => replacements.push((value, bits.of(b, mask))),
            (Op::AnyBits, &[mask, active]) if masks.contains(mask) && is_whole_mask(b, mask) => {
                let bit = bits.of(b, mask);
                b[value].op = if implies(b, bit, active, 4) { Op::Any } else { Op::AnyLane };
                b[value].args = [bit].into_iter().collect();
            }
            (Op::AnyBits, &[number, _]) => replacements.push((value, b.is_nonzero(number))),
            _ => {}
        }
    }
    while let Some((phi, masks)) = bits.open_phis.pop() {
        b[phi].args = masks.into_iter().map(|mask| bits.of(b, mask)).collect();
    }
    replacements.iter().for_each(|&(old, new)| b.replace(old, new));
    !bits.known.is_empty() || !replacements.is_empty()
}

fn keeps_lanes(op: Op) -> bool {
    use Op::*;
    matches!(op, And | Or | Xor | Not | Select | Phi | Pack | Trunc | High)
}

/// The sources, and all that is made of them lane by lane.
fn derived_from(function: &Function, live: &Live, is_source: impl Fn(Value) -> bool) -> EntitySet<Value> {
    live.closure(function, is_source, |user| keeps_lanes(function[user].op))
}

fn is_number(function: &Function, value: Value) -> bool {
    match function[value].op {
        _ if function[value].ty == Type::BOOL => false,
        Op::Const(bits) => bits != 0 && bits != function[value].ty.mask(),
        Op::Ballot | Op::Undef => false,
        op => !keeps_lanes(op) || matches!(op, Op::Trunc | Op::High),
    }
}

/// Whether bitwise logic leads from an operation to the mask in a few steps.
fn is_made_with(function: &Function, mask: Value, op: Op, depth: u32) -> bool {
    let is_logic = matches!(function[mask].op, Op::And | Op::Or | Op::Xor | Op::Not) && depth > 0;
    function[mask].op == op
        || is_logic && function[mask].args.iter().any(|&operand| is_made_with(function, operand, op, depth - 1))
}

/// Whether `condition` can hold only where `active` does.
fn implies(function: &Function, condition: Value, active: Value, depth: u32) -> bool {
    let mut operands = function[condition].args.iter();
    let is_confined = |&operand: &Value| depth > 0 && implies(function, operand, active, depth - 1);
    condition == active
        || match function[condition].op {
            Op::Const(truth) => truth == 0,
            Op::And => operands.any(is_confined),
            Op::Or | Op::Xor => operands.all(is_confined),
            _ => false,
        }
}

struct MaskBits<'a> {
    live: &'a Live,
    masks: &'a EntitySet<Value>,
    numbers: &'a EntitySet<Value>,
    known: FxHashMap<Value, Value>,
    /// New phis, with the masks whose bits are to be their arguments.
    open_phis: Vec<(Value, Vec<Value>)>,
}

impl MaskBits<'_> {
    fn of(&mut self, b: &mut Builder, mask: Value) -> Value {
        let mut stack = vec![mask];
        while let Some(&top) = stack.last() {
            if self.known.contains_key(&top) {
                stack.pop();
                continue;
            }
            let bit = match self.as_lanewise(b, top) {
                Some((op, args)) => {
                    let is_missing = |arg: &&Value| b[**arg].ty != Type::BOOL && !self.known.contains_key(arg);
                    if let Some(&operand) = args.iter().find(is_missing) {
                        stack.push(operand);
                        continue;
                    }
                    let operands: Args = args.iter().map(|arg| *self.known.get(arg).unwrap_or(arg)).collect();
                    b.build(op, Type::BOOL, &operands)
                }
                None => self.of_whole(b, top),
            };
            self.known.insert(top, bit);
        }
        self.known[&mask]
    }

    /// A mask as an operation that works on each lane's bit alone.
    fn as_lanewise(&self, b: &mut Builder, mask: Value) -> Option<(Op, Args)> {
        if let op @ (Op::And | Op::Or | Op::Xor | Op::Not | Op::Select) = b[mask].op {
            return Some((op, b[mask].args.clone()));
        }
        // Half a mask may be set alone, or may have been overwritten. Each half then goes its own way.
        let [low, high] = b.as_op(Op::Pack, mask)?;
        if packed_phis(b, self.live, mask).is_some() {
            return None;
        }
        let zero = b.constant(Type::I32, 0);
        let (half, cut, lanes) = match (low == zero, high == zero) {
            (false, false) => {
                let has_mask = self.masks.contains(low) || self.masks.contains(high);
                return has_mask.then(|| (Op::Or, [b.pack(low, zero), b.pack(zero, high)].into_iter().collect()));
            }
            (true, _) => (high, Op::High, u64::MAX << 32),
            (_, true) => (low, Op::Trunc, u64::MAX >> 32),
        };
        let whole = b.as_unary(cut, half).filter(|&whole| self.masks.contains(whole))?;
        Some((Op::And, [whole, b.constant(Type::I64, lanes)].into_iter().collect()))
    }

    fn of_whole(&mut self, b: &mut Builder, mask: Value) -> Value {
        if b[mask].op == Op::Phi && (self.masks.contains(mask) || !self.numbers.contains(mask)) {
            let (origin, inputs) = (b[mask].origin, b[mask].args.to_vec());
            let phi = b.add_phi(self.live.home(mask), Type::BOOL, origin);
            self.open_phis.push((phi, inputs));
            return phi;
        }
        let is_lone_half =
            |[half, other]: [Value; 2]| b[half].op == Op::Phi && self.masks.contains(half) && b.is_constant(other, 0);
        let lone = b.either_order(Op::Pack, mask).find(|&halves| is_lone_half(halves)).map(|[half, _]| half);
        let Some(half) = packed_phis(b, self.live, mask).map(|(_, [low, _])| low).or(lone) else {
            return b.build(Op::LaneBit, Type::BOOL, &[mask]);
        };
        let (origin, halves) = (b[half].origin, [b[mask].args[0], b[mask].args[1]]);
        let phi = b.add_phi(self.live.home(half), Type::BOOL, origin);
        self.open_phis.push((phi, packed_inputs(b, halves)));
        phi
    }
}
