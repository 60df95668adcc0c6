//! Integer expressions as sums of scaled terms, modulo the width. This sees through the order in which a compiler
//! happened to add, scale and widen.

use smallvec::SmallVec;

use crate::{Builder, Function, Op, Type, Value};

/// The most operations that one analysis looks into, which keeps its callers linear.
const BUDGET: usize = 24;

/// A factor may be wider than the sum, and then only its low bits count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    Value(Value),
    Product(Value, Value),
}

#[derive(Clone, Debug)]
pub struct Linear {
    pub ty: Type,
    pub terms: SmallVec<[(Term, u64); 6]>,
    pub constant: u64,
}

impl Linear {
    pub fn zero(ty: Type) -> Linear {
        Linear { ty, terms: SmallVec::new(), constant: 0 }
    }

    /// The low bits of `value`, as many as `ty` has.
    pub fn of(function: &Function, value: Value, ty: Type) -> Linear {
        Linear::sum(function, ty, &[(value, 1)])
    }

    /// A sum of scaled values.
    pub fn sum(function: &Function, ty: Type, parts: &[(Value, u64)]) -> Linear {
        Linear::partial_sum(function, ty, parts, |_, _| true)
    }

    /// Looks only into the values that `may_open` accepts, with their scales.
    pub fn partial_sum(
        function: &Function,
        ty: Type,
        parts: &[(Value, u64)],
        may_open: impl Fn(Value, u64) -> bool,
    ) -> Linear {
        let mut sum = Linear::zero(ty);
        parts.iter().for_each(|&(value, scale)| sum.add_value(function, value, scale));
        let mut closed = None;
        for _ in 0..BUDGET {
            // Users outrank their operands, so taking the highest lets equal parts cancel before they are opened.
            let open = sum.values().filter(|&(value, _)| closed.is_none_or(|closed| function[value].rank < closed));
            let Some((value, scale)) = open.max_by_key(|term| function[term.0].rank) else { break };
            if may_open(value, scale) && sum.open(function, value, scale) {
                sum.add(Term::Value(value), scale.wrapping_neg());
            } else {
                closed = Some(function[value].rank);
            }
        }
        sum
    }

    /// Whether two values certainly agree in as many low bits as `ty` has.
    pub fn congruent(function: &Function, left: Value, right: Value, ty: Type) -> bool {
        Linear::sum(function, ty, &[(left, 1), (right, u64::MAX)]).is_zero()
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty() && self.constant == 0
    }

    /// Adds the parts of `value`, if it has any.
    fn open(&mut self, function: &Function, value: Value, scale: u64) -> bool {
        let node = &function[value];
        let [a, b] = [0, 1].map(|index| node.args.get(index).copied().unwrap_or(value));
        let mut add = |part: Value, factor: u64| self.add_value(function, part, scale.wrapping_mul(factor));
        match (node.op, function.as_constant(b)) {
            (Op::Add, _) => [a, b].into_iter().for_each(|part| add(part, 1)),
            (Op::Or, _) if function.are_disjoint(a, b) => [a, b].into_iter().for_each(|part| add(part, 1)),
            (Op::Sub, _) => [(a, 1), (b, u64::MAX)].into_iter().for_each(|(part, factor)| add(part, factor)),
            (Op::Not, _) => {
                add(a, u64::MAX);
                self.constant = self.constant.wrapping_sub(scale) & self.ty.mask();
            }
            (Op::Mul, Some(factor)) => add(a, factor),
            (Op::Shl, Some(count)) => add(a, 1 << (count % u64::from(node.ty.bits()))),
            (Op::Mul, None) => {
                let mut factors = [a, b].map(|factor| self.peel(function, factor));
                factors.sort_unstable_by_key(|&factor| (function[factor].rank, factor));
                self.add(Term::Product(factors[0], factors[1]), scale);
            }
            _ => return false,
        }
        true
    }

    /// Skips the conversions and masks that leave the bits of the sum's width alone.
    pub fn peel(&self, function: &Function, mut value: Value) -> Value {
        while match function[value].op {
            Op::ZExt | Op::SExt | Op::Trunc | Op::Pack => true,
            _ => function.with_constant(Op::And, value).is_some_and(|(_, mask)| self.ty.mask() & !mask == 0),
        } && let inner = function[value].args[0]
            && function[inner].ty.bits() >= self.ty.bits()
        {
            value = inner;
        }
        value
    }

    pub fn add_value(&mut self, function: &Function, value: Value, scale: u64) {
        let value = self.peel(function, value);
        match function.as_constant(value) {
            Some(bits) => self.constant = self.constant.wrapping_add(bits.wrapping_mul(scale)) & self.ty.mask(),
            None => {
                // Extensions of one value to different widths agree in the bits of the sum.
                let node = &function[value];
                let is_twin =
                    |&(other, _): &(Value, u64)| function[other].op == node.op && function[other].args == node.args;
                let twin = matches!(node.op, Op::ZExt | Op::SExt).then(|| self.values().find(is_twin)).flatten();
                self.add(Term::Value(twin.map_or(value, |twin| twin.0)), scale);
            }
        }
    }

    pub fn add(&mut self, term: Term, scale: u64) {
        let position = self.terms.iter().position(|entry| entry.0 == term);
        let total = position.map_or(0, |index| self.terms[index].1).wrapping_add(scale) & self.ty.mask();
        match position {
            Some(index) if total == 0 => drop(self.terms.remove(index)),
            Some(index) => self.terms[index].1 = total,
            None if total != 0 => self.terms.push((term, total)),
            None => {}
        }
    }

    pub fn scale_of(&self, term: Term) -> u64 {
        self.terms.iter().find(|entry| entry.0 == term).map_or(0, |entry| entry.1)
    }

    /// The terms that are single values, with their scales.
    pub fn values(&self) -> impl Iterator<Item = (Value, u64)> {
        self.terms.iter().filter_map(|&(term, scale)| match term {
            Term::Value(value) => Some((value, scale)),
            Term::Product(..) => None,
        })
    }

    /// The values that its terms are made of.
    pub fn factors(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().flat_map(|&(term, _)| match term {
            Term::Value(value) => [value, value],
            Term::Product(left, right) => [left, right],
        })
    }

    /// The bounds of the sum if nothing wrapped, with the scales and the terms read as signed.
    pub fn range(&self, function: &Function) -> (i128, i128) {
        let bounds = |value: Value| {
            let (low, high) = function.known(value).signed_range(function[value].ty);
            [low, high].map(i128::from)
        };
        let times = |[a, b]: [i128; 2], [c, d]: [i128; 2]| {
            let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
            [corners.into_iter().fold(i128::MAX, i128::min), corners.into_iter().fold(i128::MIN, i128::max)]
        };
        let constant = i128::from(self.ty.signed(self.constant));
        self.terms.iter().fold((constant, constant), |(low, high), &(term, scale)| {
            let term = match term {
                Term::Value(value) => bounds(value),
                Term::Product(left, right) => times(bounds(left), bounds(right)),
            };
            let [least, most] = times(term, [self.ty.signed(scale).into(); 2]);
            (low.saturating_add(least), high.saturating_add(most))
        })
    }

    pub fn build_term(&self, builder: &mut Builder, term: Term) -> Value {
        match term {
            Term::Value(value) => builder.resize(self.ty, value, false),
            Term::Product(left, right) => {
                let factors = [left, right].map(|factor| builder.resize(self.ty, factor, false));
                builder.apply(Op::Mul, &factors)
            }
        }
    }

    /// The sum as people write it: large strides first, then what is subtracted, then the constant.
    pub fn build(&self, builder: &mut Builder) -> Value {
        let mut terms = self.terms.clone();
        terms.sort_by_key(|&(term, scale)| (std::cmp::Reverse(self.ty.signed(scale)), matches!(term, Term::Value(_))));
        let starts_negative = terms.first().is_none_or(|&(_, scale)| self.ty.signed(scale) < 0);
        let (first, last) = if starts_negative { (self.constant, 0) } else { (0, self.constant) };
        let mut sum = builder.constant(self.ty, first);
        for (term, scale) in terms {
            let scale = self.ty.signed(scale);
            let term = self.build_term(builder, term);
            let scaled = builder.times(term, scale.unsigned_abs());
            sum = builder.apply(if scale < 0 { Op::Sub } else { Op::Add }, &[sum, scaled]);
        }
        builder.apply_constant(Op::Add, sum, last)
    }
}
