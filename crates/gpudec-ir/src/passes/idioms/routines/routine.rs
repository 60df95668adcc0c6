//! How a front describes a library's functions.

use crate::{Args, Builder, Geometry, Math, Op, Type, Value};

/// Functions of one library that share a body, or the start of one.
pub struct Routine {
    pub meanings: &'static [Callable],
    pub ty: Type,
    /// What every such body has, and little else does.
    pub anchor: Anchor,
    pub arguments: Arguments,
    /// All that its body may have, in the notation of `description.rs`.
    pub parts: &'static [&'static str],
    /// The vendor's test of a float's class against a constant mask.
    pub class: Op,
    pub most_operations: usize,
    /// How many units in the last place the language allows.
    pub ulps: u64,
}

impl Routine {
    pub(super) fn is_test(&self, op: Op) -> bool {
        op.is_comparison() || op == self.class
    }
}

#[derive(Clone, Copy)]
pub enum Arguments {
    /// So many values, through which all that the anchor is computed from passes.
    Cut(usize),
    /// The anchor is in the `exp` of `exp(y * log(x))`.
    Power,
    /// The anchor compares the sum of their squares.
    Squared,
    /// The anchor is in the estimate of the reciprocal of a 64-bit divisor.
    Division,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callable {
    Math(Math),
    /// Of the vector that the arguments are the lanes of.
    Geometry(Geometry),
    /// Of two 64-bit integers, whose halves the arguments are.
    Division(Op),
}

#[derive(Clone, Copy)]
pub enum Anchor {
    /// An operand of this magnitude.
    Number(f64),
    Word(u64),
    Call(Math),
}

/// How a value is one of a routine's functions. Compilers move the changes of sign around it into the body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RoutineForm {
    pub meaning: Callable,
    /// For each argument two bits: the lower takes its magnitude, and the upper then negates it.
    pub signs: usize,
    /// Of a vector. Of a quotient: the whole, the low half or the high half.
    pub lane: usize,
    pub is_negated: bool,
    /// It gives a positive zero in place of a negative one.
    pub adds_zero: bool,
}

impl RoutineForm {
    pub fn all(meaning: Callable, count: usize) -> impl Iterator<Item = RoutineForm> {
        let (signs, lanes) = match meaning {
            Callable::Math(_) => (1 << (2 * count), 1),
            Callable::Division(_) => (1, 3),
            Callable::Geometry(function) => (1, if function == Geometry::Length { 1 } else { count }),
        };
        let with = move |is_negated| {
            (0..signs * lanes).map(move |at| RoutineForm {
                meaning,
                signs: at % signs,
                lane: at / signs,
                is_negated,
                adds_zero: false,
            })
        };
        with(false).chain(with(true).filter(move |_| !matches!(meaning, Callable::Division(_))))
    }

    pub fn takes_magnitude(self) -> bool {
        self.signs & 0b0101 != 0
    }

    pub fn fits(self, own: Type, found: Type) -> bool {
        found.bits() == if own.is_int() && self.lane > 0 { 32 } else { own.bits() }
    }

    pub fn changes(self, argument: usize) -> impl Iterator<Item = Op> {
        let bits = self.signs >> (2 * argument);
        [(1, Op::Math(Math::Fabs)), (2, Op::FNeg)]
            .into_iter()
            .filter(move |change| bits & change.0 != 0)
            .map(|change| change.1)
    }

    pub fn build(self, b: &mut Builder, ty: Type, arguments: &[Value]) -> Value {
        let changed = arguments.iter().enumerate().map(|(position, &argument)| {
            let float = if ty.is_float() { b.bitcast(ty, argument) } else { argument };
            self.changes(position).fold(float, |value, op| b.apply(op, &[value]))
        });
        let args: Args = changed.collect();
        let result = match self.meaning {
            Callable::Math(function) => b.math(function, &args),
            Callable::Division(op) => {
                let operands = [0, 2].map(|low| b.pack(args[low], args[low + 1]));
                let whole = b.apply(op, &operands);
                [whole, b.low(whole), b.high(whole)][self.lane]
            }
            Callable::Geometry(function) => {
                let vector = b.vector(&args);
                let result = b.build(
                    Op::Geometry(function),
                    if function == Geometry::Length { ty } else { b[vector].ty },
                    &[vector],
                );
                b.extract(result, self.lane as u32)
            }
        };
        let signed = if self.is_negated { b.apply(Op::FNeg, &[result]) } else { result };
        if self.adds_zero { b.apply_constant(Op::FAdd, signed, 0) } else { signed }
    }
}
