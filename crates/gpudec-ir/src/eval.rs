//! The meaning of the pure scalar operations. Constant folding and the interpreter share it.

use crate::{Geometry, Math, Op, Type, float_bits, float_value};

/// The result's bits, or `None` for an operation that needs more than its arguments. `source` is the first one's type.
pub fn eval(op: Op, ty: Type, source: Type, args: &[u64]) -> Option<u64> {
    eval_inline(op, ty, source, args)
}

/// With a constant operation and types, only that operation's code is left.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn eval_inline(op: Op, ty: Type, source: Type, args: &[u64]) -> Option<u64> {
    let arg = |index: usize| args.get(index).copied().unwrap_or(0);
    let (a, b, c) = (arg(0), arg(1), arg(2));
    let (signed_a, signed_b) = (source.signed(a), source.signed(b));
    let (x, y) = (|| float_value(source, a), || float_value(source, b));
    let width = source.bits().max(1);
    let count = b as u32 & (width - 1);
    let bits = match op {
        Op::Const(bits) => bits,
        Op::Copy | Op::ZExt | Op::Trunc | Op::Bitcast | Op::PtrToInt | Op::IntToPtr | Op::Stale => a,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::URem => a.checked_rem(b).unwrap_or(a),
        Op::SDiv => (if signed_b == 0 { 0 } else { signed_a.wrapping_div(signed_b) }) as u64,
        Op::SRem => (if signed_b == 0 { signed_a } else { signed_a.wrapping_rem(signed_b) }) as u64,
        Op::UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UClamp => a.max(b).min(c),
        Op::SClamp => signed_a.max(signed_b).min(source.signed(c)) as u64,
        Op::UAddSat => a.saturating_add(b).min(ty.mask()),
        Op::USubSat => a.saturating_sub(b),
        Op::SAddSat | Op::SSubSat => {
            let exact = i128::from(signed_a) + i128::from(signed_b) * if op == Op::SAddSat { 1 } else { -1 };
            exact.clamp(ty.signed(ty.sign_bit()).into(), (ty.mask() >> 1).into()) as u64
        }
        Op::Aperture(space) => space.aperture(),
        Op::Abs => signed_a.unsigned_abs(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::LShr => a >> count,
        Op::AShr => (signed_a >> count) as u64,
        Op::RotateLeft => a << count | a >> ((width - count) % width),
        Op::Clz => (a << (64 - width)).leading_zeros().min(width).into(),
        Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::PopCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::ByteSwap => a.swap_bytes() >> (64 - width),
        Op::BitSelect => a & !c | b & c,
        Op::AddCarry => a.wrapping_add(b).wrapping_add(c),
        Op::SubBorrow => a.wrapping_sub(b).wrapping_sub(c),
        Op::Carry => (u128::from(a) + u128::from(b) + u128::from(c) > source.mask().into()).into(),
        Op::Borrow => (u128::from(a) < u128::from(b) + u128::from(c)).into(),
        Op::Pack => a | b << 32,
        Op::High => a >> 32,
        Op::Eq => (a == b).into(),
        Op::ULt => (a < b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::FEq => (x() == y()).into(),
        Op::FLt => (x() < y()).into(),
        Op::FLe => (x() <= y()).into(),
        Op::FUnordered => (x().is_nan() || y().is_nan()).into(),
        Op::Select => [c, b][a as usize & 1],
        Op::Pick => args[1..].get(a as usize).copied().unwrap_or(0),
        Op::SExt => signed_a as u64,
        // Going through `f64` would round a 64-bit integer twice.
        Op::UToF if ty == Type::F32 => (a as f32).to_bits().into(),
        Op::SToF if ty == Type::F32 => (signed_a as f32).to_bits().into(),
        Op::UToF => float_bits(ty, a as f64),
        Op::SToF => float_bits(ty, signed_a as f64),
        Op::FToU => (x() as u64).min(ty.mask()),
        Op::FToS => (x() as i64).clamp(ty.signed(ty.sign_bit()), (ty.mask() >> 1) as i64) as u64,
        Op::FConvert => float_bits(ty, x()),
        Op::FAdd => float_bits(ty, x() + y()),
        Op::FSub => float_bits(ty, x() - y()),
        Op::FMul => float_bits(ty, x() * y()),
        Op::FDiv => float_bits(ty, x() / y()),
        Op::FNeg => a ^ ty.sign_bit(),
        Op::Math(function) => math(function, source, [a, b, c]),
        Op::Index(element) => a.wrapping_add(b.wrapping_mul(element.stride().into())),
        Op::Row(size) => a.wrapping_add(b.wrapping_mul(size.into())),
        Op::Field { size, offset } => a.wrapping_add(b.wrapping_mul(size.into())).wrapping_add(offset.into()),
        Op::Intrinsic(intrinsic) => (intrinsic.eval)(source, args),
        _ => return None,
    };
    Some(bits & ty.mask())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn math(function: Math, ty: Type, args: [u64; 3]) -> u64 {
    let (x, y, z) = (float_value(ty, args[0]), float_value(ty, args[1]), float_value(ty, args[2]));
    let flushed = |x: f64| if (x as f32).is_subnormal() { 0f64.copysign(x) } else { x };
    let number = match function {
        Math::Fabs => return args[0] & !ty.sign_bit(),
        Math::CopySign => return args[0] & !ty.sign_bit() | args[1] & ty.sign_bit(),
        // It serves only `frexp`, whose exponent is one more, and zero for a denormal that was flushed.
        Math::Ilogb if x == 0.0 => return u64::MAX,
        Math::Ilogb => return libm::ilogb(x) as u64,
        Math::Floor => x.floor(),
        Math::Ceil => x.ceil(),
        Math::Trunc => x.trunc(),
        Math::Rint => x.round_ties_even(),
        Math::Sqrt => x.sqrt(),
        Math::Rsqrt => x.sqrt().recip(),
        Math::Flush => flushed(x),
        Math::Reciprocal => flushed(flushed(x).recip()),
        Math::FlushingExp2 => flushed(libm::exp2(x)),
        Math::Exp2 => libm::exp2(x),
        Math::Log2 => libm::log2(x),
        Math::SinPi => sin_pi(x),
        Math::CosPi => sin_pi(0.5 - (x.abs() % 2.0 - 1.0).abs()).mul_add(-1.0, 0.0),
        Math::Sin => libm::sin(x),
        Math::Cos => libm::cos(x),
        Math::Tan => libm::tan(x),
        Math::Asin => libm::asin(x),
        Math::Acos => libm::acos(x),
        Math::Atan => libm::atan(x),
        Math::Sinh => libm::sinh(x),
        Math::Cosh => libm::cosh(x),
        Math::Tanh => libm::tanh(x),
        Math::Pow => libm::pow(x, y),
        Math::Powr if x < 0.0 || x.is_nan() || y.is_nan() || (libm::log(x) * y).is_nan() => f64::NAN,
        Math::Powr => libm::pow(x.abs(), y),
        Math::Asinh => libm::asinh(x),
        Math::Acosh if x < 1.0 => f64::NAN,
        Math::Acosh => libm::acosh(x),
        Math::Atanh => libm::atanh(x),
        Math::Exp => libm::exp(x),
        Math::Exp10 => libm::exp10(x),
        Math::Expm1 => libm::expm1(x),
        Math::Log => libm::log(x),
        Math::Log10 => libm::log10(x),
        Math::Log1p => libm::log1p(x),
        Math::Cbrt => libm::cbrt(x),
        Math::Erf => libm::erf(x),
        Math::Erfc => libm::erfc(x),
        Math::Atan2 => libm::atan2(x, y),
        Math::Hypot => libm::hypot(x, y),
        Math::Round => x.round(),
        Math::Clamp => x.max(y).min(z),
        Math::Mix => float_value(ty, float_bits(ty, y - x)).mul_add(z, x),
        Math::SmoothStep => {
            let t = saturate((z - x) / (y - x));
            t * t * (3.0 - 2.0 * t)
        }
        Math::Fmod => x % y,
        // Of two zeros the negative one is the less.
        Math::Fmin if x == y => return args[0] | args[1],
        Math::Fmax if x == y => return args[0] & args[1],
        Math::Fmin => x.min(y),
        Math::Fmax => x.max(y),
        Math::Fma if ty == Type::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
        Math::Fma => x.mul_add(y, z),
        Math::Ldexp => libm::ldexp(x, args[1] as i32),
    };
    float_bits(ty, number)
}

/// Reduces the angle exactly, so that the zeros are where they belong.
fn sin_pi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let sine = libm::sin((turn % 1.0).min(1.0 - turn % 1.0) * std::f64::consts::PI);
    (if turn > 1.0 { -sine } else { sine }) * 1f64.copysign(x)
}

pub(crate) fn saturate(x: f64) -> f64 {
    if x.is_nan() { 0.0 } else { x.clamp(0.0, 1.0) }
}

/// One lane of the result. `lane_type` is that of the arguments' lanes, and the second may be empty.
pub(crate) fn geometry(function: Geometry, lane_type: Type, args: [&[u64]; 2], lane: usize) -> u64 {
    let [x, y] = args.map(|bits| bits.iter().map(|&bits| float_value(lane_type, bits)).collect::<Vec<_>>());
    // Each step overflows and cancels as it does in the type itself.
    let rounded = |number: f64| float_value(lane_type, float_bits(lane_type, number));
    let dot = x.iter().zip(&y).fold(-0.0, |sum, (x, &y)| rounded(x.mul_add(y, sum)));
    let length =
        |x: &[f64]| if x.iter().any(|x| x.is_nan()) { f64::NAN } else { x.iter().copied().fold(0.0, libm::hypot) };
    let number = match function {
        Geometry::Dot => dot,
        Geometry::Cross => {
            rounded(x[(lane + 1) % 3] * y[(lane + 2) % 3]) - rounded(x[(lane + 2) % 3] * y[(lane + 1) % 3])
        }
        Geometry::Length => length(&x),
        Geometry::Normalize if length(&x) == 0.0 => x[lane],
        Geometry::Normalize if length(&x).is_infinite() => {
            let signs: Vec<f64> = x.iter().map(|&x| f64::from(u8::from(x.is_infinite())).copysign(x)).collect();
            signs[lane] / length(&signs)
        }
        Geometry::Normalize => x[lane] / length(&x),
        Geometry::Reflect => x[lane] - 2.0 * dot * y[lane],
    };
    float_bits(lane_type, number)
}

/// The interpreter computes idle lanes too, whose rows may hold what a wider value left there.
#[test]
fn bits_above_a_type_do_no_harm() {
    let results = [Op::SDiv, Op::SRem].map(|op| eval(op, Type::I32, Type::I32, &[7, 1 << 32]));
    assert_eq!(results, [Some(0), Some(7)]);
    assert_eq!(eval(Op::Clz, Type::I32, Type::I32, &[1 << 40 | 1]), Some(31));
}
