//! Guesses which values a body was called with. A wrong guess only fails the tests that follow.

use std::collections::BTreeSet;

use smallvec::smallvec;

use super::body::{ancestors, operands};
use super::routine::{Arguments, Routine};
use crate::analysis::products::sum_of_products;
use crate::analysis::{Layout, Users};
use crate::{Args, Builder, Function, Math, Op, Value};

const MOST_GUESSES: usize = 8;

impl Arguments {
    pub(super) fn find(
        self,
        f: &mut Builder,
        layout: &Layout,
        users: &Users,
        routine: &Routine,
        anchor: Value,
    ) -> Vec<Args> {
        let mut guesses = match self {
            Arguments::Division => return super::division::operands(f, users, anchor),
            Arguments::Cut(count) => cuts(f, layout, routine, anchor, count),
            Arguments::Power => powers(f, anchor),
            Arguments::Squared => {
                let products = f[anchor].args.iter().find_map(|&sum| sum_of_products(f, sum));
                products.into_iter().map(|products| products.iter().map(|factors| factors[0]).collect()).collect()
            }
        };
        if !matches!(self, Arguments::Squared) {
            guesses.iter_mut().flatten().for_each(|value| *value = without_sign(f, *value));
        }
        let mut seen = BTreeSet::new();
        guesses.retain(|guess| {
            guess.iter().all(|&value| f[value].ty.bytes() == routine.ty.bytes() && !f[value].ty.is_vector())
                && seen.insert(guess.clone())
        });
        guesses.truncate(MOST_GUESSES);
        guesses
    }
}

fn without_sign(f: &Function, mut value: Value) -> Value {
    while matches!(f[value].op, Op::FNeg | Op::Math(Math::Fabs) | Op::Bitcast) && !f[f[value].args[0]].ty.is_vector() {
        value = f[value].args[0];
    }
    value
}

/// Walks back from the anchor, latest value first, and notes each time that just so many values are left to look at.
fn cuts(f: &Function, layout: &Layout, routine: &Routine, anchor: Value, count: usize) -> Vec<Args> {
    let position = |value: Value| layout.dominators.position(layout.schedule.earliest(value));
    let key = |value: Value| (u64::from(position(value)) << 32 | u64::from(f[value].rank), value);
    let (mut open, mut closed, mut cuts) = (vec![key(anchor)], Args::new(), Vec::new());
    for _ in 0..routine.most_operations {
        if closed.len() >= count {
            break;
        }
        let Some((.., value)) = open.pop() else { break };
        match operands(f, layout, value) {
            Some(operands) => {
                for &operand in operands.iter().filter(|&&own| !matches!(f[own].op, Op::Const(_) | Op::Undef)) {
                    _ = open.binary_search(&key(operand)).map_err(|place| open.insert(place, key(operand)));
                }
            }
            None => closed.push(value),
        }
        if open.len() + closed.len() == count {
            let cut: Args = open.iter().map(|entry| entry.1).chain(closed.iter().copied()).collect();
            cuts.extend([cut.iter().rev().copied().collect(), cut]);
        }
    }
    cuts
}

fn powers(f: &Function, anchor: Value) -> Vec<Args> {
    // The special cases may have put one in place of either argument.
    let original = |mut value: Value| loop {
        value = without_sign(f, value);
        value = match (f[value].op, f[value].args.as_slice()) {
            (Op::Select, &[_, one, other] | &[_, other, one])
                if f.is_constant(one, crate::float_bits(f[one].ty, 1.0)) =>
            {
                other
            }
            (Op::FConvert, &[narrow]) if f[narrow].ty.bits() == 32 => narrow,
            _ => return value,
        };
    };
    let base = |logarithm: Value| {
        ancestors(f, logarithm, 160).into_iter().find_map(|value| f.as_unary(Op::Math(Math::Ilogb), value))
    };
    let products = ancestors(f, anchor, 24).into_iter().skip(1).flat_map(|value| f.either_order(Op::FMul, value));
    products.take(4).filter_map(|[logarithm, y]| Some(smallvec![original(base(logarithm)?), original(y)])).collect()
}
