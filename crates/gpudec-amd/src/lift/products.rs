//! What matrix instructions compute, for the interpreter. Each kind of number and shape has a function of its own.
//!
//! A lane holds a part of one row of A and the same part of one column of B, so the order within a part does not matter.

use gpudec_ir::interpret::{LaneFunction, Lanes};
use gpudec_ir::{Type, float_bits, float_value};

/// A format of the elements of A or B.
pub(super) trait ElementFormat {
    const BITS: usize;

    fn value(bits: u64) -> f64;
}

pub(super) struct Double;
pub(super) struct Single;
/// A float of which only ten bits of the fraction count.
pub(super) struct Truncated;
pub(super) struct Half;
pub(super) struct Brain;
pub(super) struct Byte;
/// A float of eight bits with so many bits of fraction. In CDNA 3 it has another bias, and negative zero is its only NaN.
pub(super) struct Mini<const FRACTION: u32, const IS_CDNA3: bool>;
/// With zero in place of a denormal.
pub(super) struct Flushed<N, const LEAST_EXPONENT: i32>(N);

impl ElementFormat for Double {
    const BITS: usize = 64;

    fn value(bits: u64) -> f64 {
        f64::from_bits(bits)
    }
}

impl ElementFormat for Single {
    const BITS: usize = 32;

    fn value(bits: u64) -> f64 {
        float_value(Type::F32, bits)
    }
}

impl ElementFormat for Truncated {
    const BITS: usize = 32;

    fn value(bits: u64) -> f64 {
        if Single::value(bits).is_nan() { f64::NAN } else { Single::value(bits & !0x1fff) }
    }
}

impl ElementFormat for Half {
    const BITS: usize = 16;

    fn value(bits: u64) -> f64 {
        float_value(Type::F16, bits)
    }
}

impl ElementFormat for Brain {
    const BITS: usize = 16;

    fn value(bits: u64) -> f64 {
        Single::value(bits << 16)
    }
}

impl ElementFormat for Byte {
    const BITS: usize = 8;

    fn value(bits: u64) -> f64 {
        (bits as i8).into()
    }
}

impl<const FRACTION: u32, const IS_CDNA3: bool> ElementFormat for Mini<FRACTION, IS_CDNA3> {
    const BITS: usize = 8;

    fn value(bits: u64) -> f64 {
        if !IS_CDNA3 && FRACTION == 2 {
            return Half::value(bits << 8);
        }
        if if IS_CDNA3 { bits == 0x80 } else { bits & 0x7f == 0x7f } {
            return f64::NAN;
        }
        let (exponent, fraction) = ((bits as i32 & 0x7f) >> FRACTION, bits as i32 & ((1 << FRACTION) - 1));
        let significand = fraction + if exponent == 0 { 0 } else { 1 << FRACTION };
        let bias = (1 << (6 - FRACTION)) - i32::from(!IS_CDNA3);
        let magnitude = f64::from(significand) * 2f64.powi(exponent.max(1) - bias - FRACTION as i32);
        if bits & 0x80 == 0 { magnitude } else { -magnitude }
    }
}

impl<N: ElementFormat, const LEAST_EXPONENT: i32> ElementFormat for Flushed<N, LEAST_EXPONENT> {
    const BITS: usize = N::BITS;

    fn value(bits: u64) -> f64 {
        let value = N::value(bits);
        if value.abs() < 2f64.powi(LEAST_EXPONENT) { 0f64.copysign(value) } else { value }
    }
}

/// The elements of so many bits that a lane has in an argument.
fn elements<'a>(lanes: &'a Lanes, argument: usize, lane: usize, bits: usize) -> impl Iterator<Item = u64> + 'a {
    let ty = lanes.types[argument];
    (0..usize::from(ty.lanes)).flat_map(move |component| {
        let word = (lanes.bits)(argument, lane, component);
        (0..ty.bits() as usize).step_by(bits).map(move |position| word >> position & u64::MAX >> (64 - bits))
    })
}

/// Adds the products of the part of a row that one lane has and the part of a column that another has.
fn add_products<A: ElementFormat, B: ElementFormat>(
    lanes: &Lanes,
    [row, column]: [usize; 2],
    sum: f64,
    sign: f64,
) -> f64 {
    let pairs = elements(lanes, 0, row, A::BITS).zip(elements(lanes, 1, column, B::BITS));
    pairs.fold(sum, |sum, (a, b)| match A::BITS {
        // These are plain fused multiply-adds, one after the other.
        64 => (sign * A::value(a)).mul_add(B::value(b), sum),
        32 => (A::value(a) as f32).mul_add(B::value(b) as f32, sum as f32).into(),
        _ => sum + A::value(a) * B::value(b),
    })
}

/// The hardware ignores EXEC, so with lanes switched off it uses and changes registers that a call cannot reach.
fn is_whole(lanes: &Lanes) -> bool {
    lanes.active.count_ones() as usize == lanes.wave_size
}

/// The function for blocks of this side.
pub(super) fn mfma_of<A: ElementFormat, B: ElementFormat>(side: usize) -> LaneFunction {
    match side {
        4 => mfma::<A, B, 4>,
        16 => mfma::<A, B, 16>,
        _ => mfma::<A, B, 32>,
    }
}

/// Takes A, B and C, and then CBSZ, ABID and BLGP.
fn mfma<A: ElementFormat, B: ElementFormat, const SIDE: usize>(
    lanes: &Lanes,
    lane: usize,
    component: usize,
) -> Option<u64> {
    let ty = lanes.result.lane();
    let blocks = 64 * usize::from(lanes.result.lanes) / (SIDE * SIDE);
    let (block, row) = match (ty == Type::F64, SIDE) {
        (true, 4) => (lane / 4 % 4, lane / 16),
        (true, _) => (0, 4 * component + lane / 16),
        (false, 4) => (lane / 4, component),
        (false, 16) => (component / 4, lane / 16 * 4 + component % 4),
        (false, _) => (component / 16, component % 16 / 4 * 8 + lane / 32 * 4 + component % 4),
    };
    let [mut broadcast, mut source, mut pattern] = [3, 4, 5].map(|setting| (lanes.bits)(setting, lane, 0) as usize);
    // For doubles the first two are ignored, and the third has a bit to negate each matrix.
    let mut negated = 0;
    if ty == Type::F64 {
        (broadcast, source, negated) = (0, 0, std::mem::take(&mut pattern));
    }
    if !is_whole(lanes) || 1 << broadcast > blocks || source >> broadcast != 0 {
        return None;
    }
    let sign = |bits: usize| if (negated & bits).count_ones() == 1 { -1.0 } else { 1.0 };
    let addend = (lanes.bits)(2, lane, component);
    let start = if ty.is_float() { sign(4) * float_value(ty, addend) } else { 0.0 };
    let block_of_a = (block >> broadcast << broadcast) + source;
    let sum = (0..64).step_by(SIDE * blocks).fold(start, |sum, part| {
        let column = part + block * SIDE + lane % SIDE;
        let column = match pattern {
            0 => column,
            1 | 2 => column % 32 + 32 * (pattern - 1),
            3 => (column + 16) % 64,
            _ => column % 16 + 16 * (pattern - 4),
        };
        add_products::<A, B>(lanes, [part + block_of_a * SIDE + row, column], sum, sign(3))
    });
    Some(if ty.is_float() { float_bits(ty, sum) } else { addend.wrapping_add(sum as i64 as u64) & ty.mask() })
}

/// The row of the result that a lane has in its register, or half of one, of this number.
fn wmma_row<const IS_GFX12: bool>(lanes: &Lanes, lane: usize, number: usize) -> usize {
    if IS_GFX12 { lane / 16 % 2 * 8 + lane / 32 * 4 + number } else { number * (lanes.wave_size / 16) + lane / 16 }
}

/// The first lanes of the groups of sixteen that together hold so many bits of a row.
fn wmma_parts(input: Type, bits: usize) -> impl Iterator<Item = usize> {
    (0..bits / (8 * input.bytes() as usize)).map(|part| 16 * part)
}

/// Takes A, B and C. On gfx11 a result of 16 bits fills one half of each register, which a fourth argument chooses.
pub(super) fn wmma<A: ElementFormat, B: ElementFormat, const IS_GFX12: bool>(
    lanes: &Lanes,
    lane: usize,
    component: usize,
) -> Option<u64> {
    let (ty, addend, mut number) = (lanes.result.lane(), (lanes.bits)(2, lane, component), component);
    if !is_whole(lanes) {
        return None;
    }
    if ty.bits() == 16 && !IS_GFX12 {
        if component % 2 != (lanes.bits)(3, lane, 0) as usize {
            return Some(addend);
        }
        number /= 2;
    }
    let (row, start) = (
        wmma_row::<IS_GFX12>(lanes, lane, number),
        if ty.is_float() { float_value(ty, addend) } else { Brain::value(addend) },
    );
    let sum = wmma_parts(lanes.types[0], 16 * A::BITS)
        .fold(start, |sum, part| add_products::<A, B>(lanes, [part + row, part + lane % 16], sum, 1.0));
    if ty.is_float() {
        return Some(float_bits(ty, sum));
    }
    let single = float_bits(Type::F32, sum);
    Some(if sum.is_nan() { 0x7fc0 } else { (single + 0x7fff + (single >> 16 & 1)) >> 16 })
}

/// Takes whether A is signed and A, the same for B, C, and whether the result saturates.
pub(super) fn integer_wmma<const BITS: usize, const DEPTH: usize, const IS_GFX12: bool>(
    lanes: &Lanes,
    lane: usize,
    component: usize,
) -> Option<u64> {
    if !is_whole(lanes) {
        return None;
    }
    let [a_is_signed, b_is_signed, saturates] = [0, 2, 5].map(|flag| (lanes.bits)(flag, lane, 0) == 1);
    let value = |bits: u64, is_signed: bool| if is_signed { Type::int(BITS as u32).signed(bits) } else { bits as i64 };
    let row = wmma_row::<IS_GFX12>(lanes, lane, component);
    let products = wmma_parts(lanes.types[1], DEPTH * BITS)
        .flat_map(|part| elements(lanes, 1, part + row, BITS).zip(elements(lanes, 3, part + lane % 16, BITS)))
        .map(|(a, b)| value(a, a_is_signed) * value(b, b_is_signed));
    let sum = products.sum::<i64>() + Type::I32.signed((lanes.bits)(4, lane, component));
    Some((if saturates { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum }) as u64 & Type::I32.mask())
}
