//! Making values. Each pure operation passes through the rules first, so what is built is already simplified.

use std::ops::{Deref, DerefMut};

use crate::node::copy_args;
use crate::rewriting::{RuleSet, Site};
use crate::{Block, Element, Function, Math, Node, Op, Type, Value};

/// Rules build values, which invokes rules. Past this depth a value is left for the next round.
const RULE_DEPTH: u32 = 12;

pub struct Builder<'a> {
    function: &'a mut Function,
    rules: &'a RuleSet,
    depth: u32,
    /// The instruction address that new values get.
    pub origin: u64,
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, rules: &'a RuleSet) -> Builder<'a> {
        if rules.keeps_history {
            function.history.get_or_insert_default();
        }
        Builder { function, rules, depth: 0, origin: 0 }
    }

    pub(crate) fn rules(&self) -> &'a RuleSet {
        self.rules
    }

    /// A pure operation.
    pub fn build(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        debug_assert!(!op.is_pinned(), "{op:?} needs a block");
        if let [left, right] = *args
            && self.is_reversed(op, args)
        {
            return self.build(op, ty, &[right, left]);
        }
        let value = self.rewrite(op, ty, args).unwrap_or_else(|| {
            let value = self.function.intern(op, ty, args, self.origin);
            if self.depth < RULE_DEPTH {
                self.function.nodes[value].settled = Some(self.rules.phase);
            }
            value
        });
        if let Some(history) = &mut self.function.history
            && self.depth == 0
        {
            history.add_forebears(value, args);
        }
        value
    }

    /// Says that the instruction gives a value or branches on it, whether or not it has made that.
    #[inline]
    pub fn pass_on(&mut self, mut value: Value) {
        let Function { history: Some(history), nodes, .. } = self.function else { return };
        // These two are shared by all their users.
        while !matches!(nodes[value].op, Op::Const(_) | Op::Undef) {
            history.add_origin(value, self.origin);
            // The form in which a register holds a result may die, though the result lives.
            value = match (nodes[value].op, nodes[value].args.as_slice()) {
                (Op::Bitcast | Op::Trunc | Op::High | Op::Extract(_), &[own]) if nodes[own].origin == self.origin => {
                    own
                }
                _ => return,
            };
        }
    }

    /// The constant of a commutative operation belongs on the right.
    #[inline]
    fn is_reversed(&self, op: Op, args: &[Value]) -> bool {
        matches!(*args, [left, right] if self.as_constant(left).is_some() && self.as_constant(right).is_none())
            && op.is_commutative()
    }

    #[inline]
    fn rewrite(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if self.depth >= RULE_DEPTH || matches!(op, Op::Const(_)) {
            return None;
        }
        self.depth += 1;
        let simpler = self.rules.apply(self, &Site { op, ty, args });
        self.depth -= 1;
        simpler
    }

    /// Gives a pure value to the rules again, and returns what is to replace it. If it `is_edited`, that may be its equal.
    pub(crate) fn revisit(&mut self, value: Value, is_edited: bool) -> Option<Value> {
        let Node { op, ty, origin, ref args, .. } = self[value];
        let mut args = copy_args(args);
        if self.is_reversed(op, &args) {
            args.swap(0, 1);
            self.nodes[value].args.swap(0, 1);
        }
        (self.origin, self.function.revisited) = (origin, Some(value));
        let simpler = self.rewrite(op, ty, &args);
        self.function.revisited = None;
        self.nodes[value].settled = Some(self.rules.phase);
        if simpler.is_some() || !is_edited {
            return simpler;
        }
        Some(self.find_or_enter(op, ty, &args, value)).filter(|&equal| equal != value)
    }

    /// A pinned operation, at the end of `block`.
    pub fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.unplaced(op, ty, args);
        self.function[block].body.push(value);
        value
    }

    /// A pinned operation, which the caller puts in a block.
    pub(crate) fn unplaced(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.function.add_node(op, ty, args, self.origin)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let value = self.function.intern(Op::Const(bits & ty.mask()), ty, &[], self.origin);
        self.nodes[value].settled = Some(self.rules.phase);
        value
    }

    pub fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, crate::float_bits(ty, number))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.build(Op::Undef, ty, &[])
    }

    /// An operation whose result has its first argument's type, or is boolean for a comparison.
    pub fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = if op.is_comparison() { Type::BOOL } else { self[args[0]].ty };
        self.build(op, ty, args)
    }

    pub fn math(&mut self, function: Math, args: &[Value]) -> Value {
        self.apply(Op::Math(function), args)
    }

    /// `op(value, constant)`.
    pub fn apply_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft);
        let constant = self.constant(if is_shift { Type::I32 } else { self[value].ty }, bits);
        self.apply(op, &[value, constant])
    }

    /// A product with a constant, as the shift that the code has if it has one.
    pub(crate) fn times(&mut self, value: Value, factor: u64) -> Value {
        let count = self.constant(Type::I32, factor.trailing_zeros().into());
        if factor.is_power_of_two()
            && let Some(shift) = self.find(Op::Shl, self[value].ty, &[value, count])
        {
            return shift;
        }
        self.apply_constant(Op::Mul, value, factor)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.apply(Op::Not, &[value])
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.constant(self[value].ty, 0);
        self.apply(Op::Sub, &[zero, value])
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let is_zero = self.apply_constant(Op::Eq, value, 0);
        self.not(is_zero)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.build(Op::Select, self[then].ty, &[condition, then, otherwise])
    }

    /// A conversion, which is left out if the type is already right.
    pub fn convert(&mut self, op: Op, ty: Type, value: Value) -> Value {
        if self[value].ty == ty { value } else { self.build(op, ty, &[value]) }
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        self.convert(Op::Bitcast, ty, value)
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, ty: Type, value: Value, signed: bool) -> Value {
        let widening = if signed { Op::SExt } else { Op::ZExt };
        self.convert(if ty.bits() < self[value].ty.bits() { Op::Trunc } else { widening }, ty, value)
    }

    pub fn pack(&mut self, low: Value, high: Value) -> Value {
        self.build(Op::Pack, Type::I64, &[low, high])
    }

    pub fn low(&mut self, value: Value) -> Value {
        self.convert(Op::Trunc, Type::I32, value)
    }

    pub fn high(&mut self, value: Value) -> Value {
        self.build(Op::High, Type::I32, &[value])
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self[vector].ty;
        if ty.is_vector() { self.build(Op::Extract(lane as u8), ty.lane(), &[vector]) } else { vector }
    }

    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.build(Op::Vector, self[lanes[0]].ty.vector(lanes.len() as u32), lanes),
        }
    }

    pub fn index(&mut self, element: Element, pointer: Value, index: Value) -> Value {
        self.apply(Op::Index(element), &[pointer, index])
    }

    pub fn reference(&mut self, op: Op, args: &[Value]) -> Value {
        self.build(op, Type::REFERENCE, args)
    }

    /// The bits of a number or pointer as integers of the same shape.
    pub fn to_bits(&mut self, value: Value) -> Value {
        let ty = self[value].ty;
        self.convert(if ty.space().is_some() { Op::PtrToInt } else { Op::Bitcast }, ty.to_int(), value)
    }

    /// Reads a value of type `ty` at a byte offset in the concatenation of `pieces`, which all have one size.
    pub fn slice(&mut self, pieces: &[Value], offset: u32, ty: Type) -> Value {
        let size = ty.lane().bytes();
        if !ty.is_vector() {
            return self.slice_scalar(pieces, offset, ty);
        }
        let lanes: Vec<Value> =
            (0..u32::from(ty.lanes)).map(|lane| self.slice_scalar(pieces, offset + lane * size, ty.lane())).collect();
        self.vector(&lanes)
    }

    fn slice_scalar(&mut self, pieces: &[Value], offset: u32, ty: Type) -> Value {
        let (size, piece_size) = (ty.bytes(), self[pieces[0]].ty.bytes());
        let bits = if size == 8 && piece_size < 8 {
            let [low, high] = [0, 4].map(|half| self.slice_scalar(pieces, offset + half, Type::I32));
            self.pack(low, high)
        } else if size == piece_size && offset.is_multiple_of(size) {
            self.to_bits(pieces[(offset / size) as usize])
        } else if size == 4 && piece_size == 8 && offset.is_multiple_of(size) {
            let whole = self.to_bits(pieces[offset as usize / 8]);
            if offset.is_multiple_of(8) { self.low(whole) } else { self.high(whole) }
        } else {
            let mut bits = self.constant(ty.to_int(), 0);
            for index in offset / piece_size..(offset + size).div_ceil(piece_size) {
                let part = self.place(pieces[index as usize], index * piece_size, offset, ty.to_int());
                bits = self.apply(Op::Or, &[bits, part]);
            }
            bits
        };
        self.bitcast(ty, bits)
    }

    /// What a scalar stored at byte `start` contributes to an integer of type `ty` that is read at byte `offset`.
    pub(crate) fn place(&mut self, scalar: Value, start: u32, offset: u32, ty: Type) -> Value {
        let bits = self.to_bits(scalar);
        let (bits, skipped) = match offset.saturating_sub(start) {
            skipped @ 4.. if ty != Type::I64 => (self.high(bits), skipped - 4),
            skipped => (bits, skipped),
        };
        let bits = self.apply_constant(Op::LShr, bits, u64::from(skipped) * 8);
        let bits = self.resize(ty, bits, false);
        self.apply_constant(Op::Shl, bits, u64::from(start.saturating_sub(offset)) * 8)
    }

    /// What a value would be if `old` were `new`. Only so many levels of pure operations are looked into.
    pub(crate) fn substitute(&mut self, value: Value, [old, new]: [Value; 2], depth: u32) -> Value {
        if value == old {
            return new;
        }
        let node = self[value].clone();
        if depth == 0 || node.op.is_pinned() || !self.depends_on(&[value], &[old]) {
            return value;
        }
        let args: Vec<Value> = node.args.iter().map(|&arg| self.substitute(arg, [old, new], depth - 1)).collect();
        self.build(node.op, node.ty, &args)
    }

    /// The lanes of a vector, or a scalar alone.
    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        (0..self[value].ty.lanes).map(|lane| self.extract(value, lane.into())).collect()
    }
}

impl Deref for Builder<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}
