//! HLSL's functions across the active lanes of a wave.

use smallvec::smallvec;

use super::wave::{Datum, JUNK};
use crate::shader::{Builtin, ShaderOp};
use crate::{Function, Math, Op, Type, Value, eval, float_bits};

pub(super) fn needs_wave(builtin: Builtin) -> bool {
    builtin.name().starts_with("Wave") || builtin.name().starts_with("Quad")
}

fn as_words(mask: u64) -> Datum {
    smallvec![mask & u64::from(u32::MAX), mask >> 32, 0, 0]
}

/// The result in the lane at `own` among the active `lanes`, each of which has its `args`. `None` for other operations.
pub(super) fn compute(
    function: &Function,
    value: Value,
    lanes: &[usize],
    args: &[Vec<Datum>],
    own: usize,
    width: usize,
) -> Option<Datum> {
    use Builtin::*;
    let (ty, lane) = (function[value].ty, lanes[own]);
    let ShaderOp::Call(call) = function[value].op.as_shader()? else { return None };
    let mask = |holds: &dyn Fn(&Datum) -> bool| {
        lanes.iter().zip(args).filter(|(_, args)| holds(&args[0])).fold(0, |mask, (lane, _)| mask | 1u64 << lane)
    };
    let (ballot, below) = (|| mask(&|truth| truth[0] != 0), (1u64 << lane) - 1);
    let read = |source: usize| match lanes.iter().position(|&lane| lane == source) {
        Some(active) => args[active][0].clone(),
        None => smallvec![JUNK & ty.mask(); ty.lanes.into()],
    };
    let pick = |float: Op, signed: Op, unsigned: Op| match () {
        () if ty.lane().is_float() => float,
        () if call.signed => signed,
        () => unsigned,
    };
    let (sum, product) = (pick(Op::FAdd, Op::Add, Op::Add), pick(Op::FMul, Op::Mul, Op::Mul));
    let one = if ty.lane().is_float() { float_bits(ty.lane(), 1.0) } else { 1 };
    let combine = |op: Op, identity: u64, among: u64| {
        let included = lanes.iter().zip(args).filter(|(lane, _)| among >> **lane & 1 == 1);
        let component = |at: usize| {
            let operands = included.clone().map(|(_, args)| args[0][at % args[0].len()]);
            operands.reduce(|all, next| eval(op, ty.lane(), ty.lane(), &[all, next]).unwrap_or(0)).unwrap_or(identity)
        };
        (0..ty.lanes.into()).map(component).collect()
    };
    let partition = || args[own][1][0] & Type::I32.mask() & below;
    let scalar = |bits: u64| smallvec![bits];
    Some(match call.builtin {
        WaveGetLaneIndex => scalar(lane as u64),
        WaveGetLaneCount => scalar(width as u64),
        WaveIsFirstLane => scalar((own == 0).into()),
        WaveActiveAnyTrue => scalar((ballot() != 0).into()),
        WaveActiveAllTrue => scalar((ballot().count_ones() as usize == lanes.len()).into()),
        WaveActiveBallot => as_words(ballot()),
        WaveMatch => as_words(mask(&|other| *other == args[own][0])),
        WaveActiveCountBits => scalar(ballot().count_ones().into()),
        WavePrefixCountBits => scalar((ballot() & below).count_ones().into()),
        WaveMultiPrefixCountBits => scalar((ballot() & partition()).count_ones().into()),
        WaveActiveAllEqual => {
            let is_equal = |at: usize| args.iter().all(|other| other[0][at] == args[own][0][at]).into();
            (0..args[own][0].len()).map(is_equal).collect()
        }
        WaveReadLaneFirst => args[0][0].clone(),
        WaveReadLaneAt => read(args[own][1][0] as usize),
        QuadReadLaneAt => read(lane & !3 | args[own][1][0] as usize & 3),
        QuadReadAcrossX => read(lane ^ 1),
        QuadReadAcrossY => read(lane ^ 2),
        QuadReadAcrossDiagonal => read(lane ^ 3),
        QuadAny => scalar((ballot() >> (lane & !3) & 15 != 0).into()),
        QuadAll => scalar((mask(&|truth| truth[0] == 0) >> (lane & !3) & 15 == 0).into()),
        WaveActiveSum => combine(sum, 0, u64::MAX),
        WaveActiveProduct => combine(product, one, u64::MAX),
        WaveActiveMin => combine(pick(Op::Math(Math::Fmin), Op::SMin, Op::UMin), 0, u64::MAX),
        WaveActiveMax => combine(pick(Op::Math(Math::Fmax), Op::SMax, Op::UMax), 0, u64::MAX),
        WaveActiveBitAnd => combine(Op::And, 0, u64::MAX),
        WaveActiveBitOr => combine(Op::Or, 0, u64::MAX),
        WaveActiveBitXor => combine(Op::Xor, 0, u64::MAX),
        WavePrefixSum => combine(sum, 0, below),
        WavePrefixProduct => combine(product, one, below),
        WaveMultiPrefixSum => combine(sum, 0, partition()),
        WaveMultiPrefixProduct => combine(product, one, partition()),
        WaveMultiPrefixBitAnd => combine(Op::And, ty.mask(), partition()),
        WaveMultiPrefixBitOr => combine(Op::Or, 0, partition()),
        WaveMultiPrefixBitXor => combine(Op::Xor, 0, partition()),
        _ => return None,
    })
}
