//! The arguments that a body is tried on, and the results that are right for them.

use bitflags::bitflags;
use smallvec::{SmallVec, smallvec};

use super::routine::{Callable, Routine, RoutineForm};
use crate::Known;
use crate::eval::geometry;
use crate::{Function, Geometry, Math, Op, Type, Value, eval, float_bits, float_value};

/// The bits of each argument.
pub type Probe = SmallVec<[u64; 4]>;

const RANDOM_PROBES: u64 = 256;

bitflags! {
    /// What a float may be. A compiler drops the tests for what it knows that an argument is not.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    struct FloatClasses: u8 {
        const NEGATIVE = 1;
        const NAN = 2;
        const INFINITE = 4;
        const DENORMAL = 8;
    }
}

impl FloatClasses {
    fn of_number(ty: Type, bits: u64) -> FloatClasses {
        let (number, mut classes) = (float_value(ty, bits), FloatClasses::empty());
        classes.set(FloatClasses::NEGATIVE, number.is_sign_negative());
        classes.set(FloatClasses::NAN, number.is_nan());
        classes.set(FloatClasses::INFINITE, number.is_infinite());
        classes.set(FloatClasses::DENORMAL, flushed(ty, bits) != bits);
        classes
    }

    fn of(f: &Function, value: Value, depth: u32) -> FloatClasses {
        let node = &f[value];
        let arg = |index: usize| {
            if depth == 0 { FloatClasses::all() } else { FloatClasses::of(f, node.args[index], depth - 1) }
        };
        let computed = |inputs: FloatClasses| {
            let nan = if inputs.intersects(FloatClasses::NAN | FloatClasses::INFINITE) {
                FloatClasses::NAN
            } else {
                FloatClasses::empty()
            };
            inputs | nan | FloatClasses::INFINITE | FloatClasses::DENORMAL
        };
        let product = || if node.args[0] == node.args[1] { arg(0) - FloatClasses::NEGATIVE } else { arg(0) | arg(1) };
        match node.op {
            _ if !node.ty.is_float() => FloatClasses::all(),
            Op::Const(bits) => FloatClasses::of_number(node.ty, bits),
            Op::UToF | Op::SToF if node.ty == Type::F16 => FloatClasses::all(),
            Op::UToF => FloatClasses::empty(),
            Op::SToF => FloatClasses::NEGATIVE,
            Op::Math(Math::Fabs) => arg(0) - FloatClasses::NEGATIVE,
            Op::FConvert if f[node.args[0]].ty.bits() < node.ty.bits() => arg(0) - FloatClasses::DENORMAL,
            Op::Select => arg(1) | arg(2),
            Op::FAdd => computed(arg(0) | arg(1)),
            Op::FMul => computed(product()),
            Op::Math(Math::Fma) => computed(product() | arg(2)),
            Op::Math(Math::Fmin | Math::Fmax) => {
                let (left, right) = (arg(0), arg(1));
                let is_floor = |kinds: FloatClasses| {
                    node.op == Op::Math(Math::Fmax) && !kinds.intersects(FloatClasses::NEGATIVE | FloatClasses::NAN)
                };
                let kinds = (left | right).difference(FloatClasses::NAN) | (left & right);
                if is_floor(left) || is_floor(right) { kinds - FloatClasses::NEGATIVE } else { kinds }
            }
            _ => FloatClasses::all(),
        }
    }
}

fn flushed(ty: Type, bits: u64) -> u64 {
    if bits & float_bits(ty, f64::INFINITY) == 0 { bits & ty.sign_bit() } else { bits }
}

/// The same on every run and every machine.
pub fn random(number: u64, position: usize) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = mix(mix(mix(8 * number + position as u64 + 1)));
    bits ^ bits >> 32
}

/// All that is known of an argument, which the probes must fit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Domain {
    pub ty: Type,
    pub known: Known,
    kinds: FloatClasses,
    pub constant: Option<u64>,
    /// The position of the first argument that is the same value.
    first: usize,
}

impl Domain {
    pub fn of(f: &Function, arguments: &[Value]) -> Vec<Domain> {
        let domain = |(position, &argument): (usize, &Value)| Domain {
            ty: f[argument].ty,
            known: f.known(argument),
            kinds: FloatClasses::of(f, argument, 4),
            constant: f.as_constant(argument),
            first: arguments.iter().position(|&own| own == argument).unwrap_or(position),
        };
        arguments.iter().enumerate().map(domain).collect()
    }
}

fn fitted(ty: Type, arguments: &[Domain], mut probes: Vec<Probe>) -> Vec<Probe> {
    for (position, argument) in arguments.iter().enumerate() {
        probes.retain_mut(|probe| {
            probe[position] = argument.constant.unwrap_or(probe[argument.first]);
            argument.kinds.contains(FloatClasses::of_number(ty, probe[position]))
        });
    }
    probes
}

/// A few ordinary ones, which tell most wrong guesses.
pub fn first(routine: &Routine, arguments: &[Domain]) -> Vec<Probe> {
    if routine.ty.is_int() {
        return of_division(arguments, 0..3);
    }
    let probe = |start: f64| {
        (0..arguments.len()).map(|position| float_bits(routine.ty, start + 0.37 * position as f64)).collect()
    };
    fitted(
        routine.ty,
        arguments,
        vec![probe(1.71), probe(0.43), probe(-2.9), probe(3.0), probe(f64::INFINITY), probe(0.0)],
    )
}

/// Both sides of each limit and of each border between classes, in every combination, and a sample of what lies between.
pub fn all(routine: &Routine, limits: &[u64], arguments: &[Domain]) -> Vec<Probe> {
    if routine.ty.is_int() {
        return of_division(arguments, 3..2 * RANDOM_PROBES);
    }
    let (ty, count) = (routine.ty, arguments.len());
    let [infinity, one] = [f64::INFINITY, 1.0].map(|number| float_bits(ty, number));
    let fraction_bits = infinity.trailing_zeros();
    let plain = [0.5, 1.0, 2.0, 2.5, 3.0, f64::NAN].map(|number| float_bits(ty, number));
    let around = |bits: u64| [bits.saturating_sub(1), bits, bits + 1];
    let mut special: Vec<u64> = limits.iter().chain(&[infinity]).copied().flat_map(around).collect();
    if count == 1 {
        special.extend(plain.into_iter().chain([1 << fraction_bits]).flat_map(around));
    } else {
        special.extend(plain.into_iter().chain([(1 << fraction_bits) - 1]));
    }
    special = special.into_iter().flat_map(|bits| [bits, bits | ty.sign_bit()]).collect();
    special.sort_unstable();
    special.dedup();
    let mut probes: Vec<Probe> = match count {
        1 => special.iter().map(|&bits| smallvec![bits]).collect(),
        2 => special.iter().flat_map(|&x| special.iter().map(move |&y| smallvec![x, y])).collect(),
        _ => {
            let others = [0.0, 2.5, -0.5, f64::INFINITY].map(|number| float_bits(ty, number));
            let both = |x: u64, y: u64| [[x, y, y, x], [y, x, x, y], [x; 4]].map(|lanes| lanes[..count].into());
            special.iter().flat_map(|&x| others.into_iter().flat_map(move |y| both(x, y))).collect()
        }
    };
    if count > 2 {
        // The lanes of a vector are compared only with zero.
        let sides = [-2.5, 0.0, 0.5, f64::NAN].map(|number| float_bits(ty, number));
        let lanes = |number: usize| (0..count).map(|lane| sides[number >> (2 * lane) & 3]).collect();
        probes.extend((0..1 << (2 * count)).map(lanes));
    }
    probes.extend((0..RANDOM_PROBES).map(|number| {
        let random = |position: usize| random(number, position);
        // A quarter have any exponent, and the others one near that of one.
        let exponent = |position: usize| match number % 4 {
            0 => number * (infinity >> fraction_bits) / RANDOM_PROBES,
            spread => (one >> fraction_bits) - 3 * spread + random(position + count) % (7 * spread),
        };
        (0..count)
            .map(|position| random(position) & ty.mask() & !infinity | exponent(position) << fraction_bits)
            .collect()
    }));
    fitted(ty, arguments, probes)
}

/// The right results for the arguments as they are, and as they are taken where denormals are flushed.
pub fn answers(ty: Type, form: RoutineForm, flushes: bool, arguments: &[u64]) -> [u64; 2] {
    let plain = expected(ty, form, arguments);
    // Libraries give the zeros that lie between the turns either sign.
    if matches!(form.meaning, Callable::Math(Math::SinPi | Math::CosPi))
        && float_value(ty, plain) == 0.0
        && flushed(ty, arguments[0]) & !ty.sign_bit() != 0
    {
        return [0, ty.sign_bit()];
    }
    if !flushes || arguments.iter().all(|&bits| flushed(ty, bits) == bits) {
        return [plain; 2];
    }
    [plain, expected(ty, form, &arguments.iter().map(|&bits| flushed(ty, bits)).collect::<Vec<_>>())]
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Right,
    /// The right result is a negative zero.
    PositiveZero,
    Wrong,
}

#[inline]
pub fn compare(routine: &Routine, flushes: bool, answers: [u64; 2], found: u64) -> Match {
    let ty = routine.ty;
    let with = |answer: u64| {
        if answer == found {
            return Match::Right;
        }
        if ty.is_int() {
            return Match::Wrong;
        }
        let is_nan = |bits: u64| bits & !ty.sign_bit() > float_bits(ty, f64::INFINITY);
        let least = if flushes { flushed(ty, answer) } else { answer };
        match (is_nan(answer), is_nan(found)) {
            (true, true) => Match::Right,
            (false, false) if answer.abs_diff(found) <= routine.ulps || found == least => Match::Right,
            (false, false) if found == 0 && (1..=routine.ulps).contains(&(answer ^ ty.sign_bit())) => Match::Right,
            (false, false) if found == 0 && least == ty.sign_bit() => Match::PositiveZero,
            _ => Match::Wrong,
        }
    };
    if answers[0] == answers[1] { with(answers[0]) } else { with(answers[0]).min(with(answers[1])) }
}

/// A vector of the same direction whose length can neither overflow nor underflow.
fn rescaled(ty: Type, lanes: &[u64]) -> Probe {
    let largest = lanes.iter().map(|&bits| float_value(ty, bits).abs()).fold(0.0, f64::max);
    let power = if largest.is_finite() { -libm::frexp(largest).1 } else { 0 };
    lanes.iter().map(|&bits| float_bits(ty, libm::ldexp(float_value(ty, bits), power))).collect()
}

fn expected(ty: Type, form: RoutineForm, arguments: &[u64]) -> u64 {
    let apply = |op: Op, args: &[u64]| eval(op, ty, ty, args).unwrap_or(0);
    let changed = |(position, &bits): (usize, &u64)| form.changes(position).fold(bits, |bits, op| apply(op, &[bits]));
    let mut args = [0; 4];
    args.iter_mut().zip(arguments.iter().enumerate().map(changed)).for_each(|(arg, bits)| *arg = bits);
    let args = &args[..arguments.len()];
    let result = match form.meaning {
        Callable::Math(function) => apply(Op::Math(function), args),
        Callable::Division(op) => quotient(op, form.lane, args),
        Callable::Geometry(Geometry::Normalize) => {
            geometry(Geometry::Normalize, ty, [&rescaled(ty, args), &[]], form.lane)
        }
        Callable::Geometry(function) => geometry(function, ty, [args, &[]], form.lane),
    };
    if form.is_negated { apply(Op::FNeg, &[result]) } else { result }
}

/// Of all sizes and both signs, and many with a remainder of none or of the most, which are what needs correcting.
fn of_division(halves: &[Domain], numbers: std::ops::Range<u64>) -> Vec<Probe> {
    let probe = |number: u64| {
        let sized = |position: usize| {
            let bits = random(number, position) >> (random(number, position + 2) % 64 * u64::from(number > 1));
            if number >> position & 5 == 5 { bits.wrapping_neg() } else { bits }
        };
        let (x, y) = (sized(0), (sized(1) >> (number % 2 * 20)).max(1));
        let x = [x, x, x / y * y, (x / y * y).wrapping_sub(1)][number as usize / 8 % 4];
        let fitted = halves
            .iter()
            .zip([x, x >> 32, y, y >> 32])
            .map(|(Domain { known, .. }, bits)| (bits & known.possible()).min(known.max) | known.ones);
        fitted.collect::<Probe>()
    };
    numbers.map(probe).filter(|probe| probe[2] | probe[3] != 0).collect()
}

fn quotient(op: Op, lane: usize, halves: &[u64]) -> u64 {
    let whole = eval(op, Type::I64, Type::I64, &[0, 2].map(|low| halves[low] | halves[low + 1] << 32)).unwrap_or(0);
    [whole, whole & Type::I32.mask(), whole >> 32][lane]
}
