//! The least and the greatest number that a float can be.

use crate::{Builtin, Function, Geometry, Math, Op, Type, Value, float_value};

/// How many values one question looks at.
const MOST_VISITS: u32 = 64;

/// It says nothing of NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub least: f32,
    pub most: f32,
}

impl Range {
    pub const ALL: Range = Range { least: f32::NEG_INFINITY, most: f32::INFINITY };
    const NOT_NEGATIVE: Range = Range { least: 0.0, ..Range::ALL };

    pub fn of(f: &Function, value: Value) -> Range {
        Range::within(f, value, &mut { MOST_VISITS })
    }

    pub fn around(numbers: &[f32]) -> Range {
        if numbers.iter().any(|number| number.is_nan()) {
            return Range::ALL;
        }
        let numbers = numbers.iter().copied();
        Range { least: numbers.clone().fold(f32::INFINITY, f32::min), most: numbers.fold(f32::NEG_INFINITY, f32::max) }
    }

    pub fn union(self, other: Range) -> Range {
        Range::around(&[self.least, self.most, other.least, other.most])
    }

    pub fn is_never_negative(self) -> bool {
        self.least >= 0.0
    }

    /// For a function that only rises or only falls in each argument.
    fn combine(self, other: Range, function: fn(f32, f32) -> f32) -> Range {
        let corners = [self.least, self.most].map(|x| [other.least, other.most].map(|y| function(x, y)));
        Range::around(corners.as_flattened())
    }

    fn within(f: &Function, value: Value, visits: &mut u32) -> Range {
        let node = &f[value];
        if *visits == 0 || node.ty != Type::F32 {
            return Range::ALL;
        }
        *visits -= 1;
        let mut arg = |position: usize| Range::within(f, node.args[position], visits);
        let mut unary = |function: fn(f32) -> f32| {
            let Range { least, most } = arg(0);
            Range::around(&[function(least), function(most)])
        };
        match node.op {
            Op::Const(bits) => Range::around(&[float_value(Type::F32, bits) as f32]),
            Op::FNeg => unary(|x| -x),
            Op::Math(Math::Floor) => unary(f32::floor),
            Op::Math(Math::Ceil) => unary(f32::ceil),
            Op::Math(Math::Trunc) => unary(f32::trunc),
            // The oldest models leave open where a tie goes.
            Op::Math(Math::Rint) => {
                let Range { least, most } = arg(0);
                Range { least: (least - 0.5).ceil(), most: (most + 0.5).floor() }
            }
            Op::Math(Math::Fabs) => Range { least: 0.0, ..unary(f32::abs) },
            Op::FAdd => arg(0).combine(arg(1), |x, y| x + y),
            Op::FSub => arg(0).combine(arg(1), |x, y| x - y),
            Op::FMul if node.args[0] == node.args[1] => Range::NOT_NEGATIVE,
            // Zero times the greatest number is still zero.
            Op::FMul => arg(0).combine(arg(1), |x, y| if x == 0.0 || y == 0.0 { 0.0 } else { x * y }),
            Op::FDiv if arg(0).is_never_negative() && arg(1).is_never_negative() => Range::NOT_NEGATIVE,
            Op::Math(Math::Fmin) => arg(0).combine(arg(1), f32::min),
            Op::Math(Math::Fmax) => arg(0).combine(arg(1), f32::max),
            Op::Math(Math::Clamp) => arg(0).combine(arg(1), f32::max).combine(arg(2), f32::min),
            Op::Select => arg(1).union(arg(2)),
            Op::Phi => (0..node.args.len()).map(arg).reduce(Range::union).unwrap_or(Range::ALL),
            Op::Math(Math::Sin | Math::Cos) => Range { least: -1.0, most: 1.0 },
            Op::Geometry(Geometry::Dot) if node.args[0] == node.args[1] => Range::NOT_NEGATIVE,
            Op::UToF | Op::Math(Math::Sqrt | Math::Rsqrt | Math::Exp2 | Math::Exp) | Op::Geometry(Geometry::Length) => {
                Range::NOT_NEGATIVE
            }
            Op::Math(Math::Pow) if arg(0).is_never_negative() => Range::NOT_NEGATIVE,
            op => match op.as_builtin() {
                Some(Builtin::Saturate) => Range { least: 0.0, most: 1.0 },
                Some(Builtin::Frac) => Range { least: 0.0, most: 1f32.next_down() },
                _ => Range::ALL,
            },
        }
    }
}
