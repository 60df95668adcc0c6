//! Holds every pass against the interpreter.

use gpudec_amd::{container, lift};
use gpudec_ir::Phase;
use gpudec_ir::interpret::{Argument, Launch, run};
use gpudec_ir::passes::Pipeline;
use gpudec_ir::rules::Selection;
use gpudec_ir::{Function, Op, ParamKind, Space, Terminator, Type, float_bits, verify};
use gpudec_source::opencl::LANGUAGE;

const ELEMENTS: u32 = 4096;

/// The passes that put a function in place of a formula that rounds otherwise. The idioms first apply as the masks go.
const ROUNDING: [&str; 6] = ["unmask", "floats", "routines", "polish-rules", "crosses", "dots"];

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 >> 32
    }

    /// Floats are sixteenths and scalars are small, so that loops are short and indices in bounds.
    fn bytes(&mut self, ty: Type, count: u32, is_small: bool) -> Vec<u8> {
        let lane = ty.lane();
        let mut number = || match lane.is_float() {
            true => float_bits(lane, (self.next() % 63 + 1) as f64 / 16.0),
            false if is_small => self.next() % 11 + 1,
            false => self.next() << 32 | self.next(),
        };
        let lanes = count * u32::from(ty.lanes).next_power_of_two();
        (0..lanes).flat_map(|_| number().to_le_bytes().into_iter().take(lane.bytes() as usize)).collect()
    }
}

pub fn launch(function: &Function, seed: u64) -> Launch {
    let mut random = Random(seed);
    let arguments = function.signature.params.iter().map(|param| match param.kind {
        ParamKind::Value(element) => Argument::Value(random.bytes(element.ty, 1, true)),
        ParamKind::Pointer { space: Space::Local, .. } => Argument::Local(4096),
        ParamKind::Pointer { pointee, .. } => {
            Argument::buffer(random.bytes(pointee.map_or(Type::F32, |element| element.ty), ELEMENTS, false))
        }
        ParamKind::Struct { size, .. } => Argument::Value(random.bytes(Type::F32, size.div_ceil(4), true)),
        ParamKind::Handle(_) => Argument::Value(vec![0; 8]),
    });
    let local = function.signature.group_size.unwrap_or([128, 1, 1]);
    let (global, offset) = ([2 * local[0], local[1], local[2]], [seed % 2 * 3, 0, 0]);
    Launch { global, local, offset, dimensions: 3, ..Launch::linear(1, 1, arguments.collect()) }
}

/// Only floats may differ, and only in their last few digits.
pub fn are_close(function: &Function, expected: &[Vec<u8>], actual: &[Vec<u8>]) -> bool {
    let pointees = function.signature.params.iter().filter_map(|param| match param.kind {
        ParamKind::Pointer { space, pointee, .. } if space != Space::Local => {
            Some(pointee.map_or(Type::F32, |own| own.ty.lane()))
        }
        _ => None,
    });
    pointees.zip(expected.iter().zip(actual)).all(|(ty, (expected, actual))| {
        let tolerance = if ty == Type::F64 { 1e-13 } else { 1e-5 };
        expected.chunks(ty.bytes() as usize).zip(actual.chunks(ty.bytes() as usize)).all(|(old, new)| {
            let [x, y] = [old, new].map(|bytes| gpudec_ir::float_value(ty, gpudec_ir::little_endian(bytes)));
            old == new || ty.is_float() && ((x - y).abs() <= tolerance * x.abs().max(1.0) || x.is_nan() && y.is_nan())
        })
    })
}

/// Runs each kernel as lifted, in lockstep, and then again after each pass. Returns how many runs were compared.
pub fn check(name: &str, bytes: &[u8], literal: bool, seed: u64) -> usize {
    let program = container::read(bytes, None).unwrap();
    let pipeline = Pipeline::new(lift::FRONT, LANGUAGE, Selection { literal, ..Selection::default() });
    let mut compared = 0;
    for lifted in
        program.functions.iter().filter_map(|function| lift::lift(&program, function, pipeline.rules.at(Phase::Wave)))
    {
        let mut function = lifted.function;
        assert_eq!(verify(&function), Ok(()), "{name}, as lifted");
        let (lockstep, wave) = (launch(&function, seed), function.signature.wave_size.unwrap() as usize);
        let mut expected = run(&function, &lockstep, wave).unwrap_or_else(|fault| panic!("{name}, as lifted: {fault}"));
        let initial = lockstep.arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer { bytes, .. } => Some(&bytes[..]),
            _ => None,
        });
        assert!(initial.ne(expected.iter().map(Vec::as_slice)), "{name} writes nothing to compare");

        let mut compare = |pass: &str, function: &Function, lanes: usize| {
            assert_eq!(verify(function), Ok(()), "{name}, after {pass}");
            let actual = run(function, &lockstep, lanes);
            let actual = actual.unwrap_or_else(|fault| panic!("{name}, after {pass}: {fault}\n{function}"));
            if ROUNDING.contains(&pass) && !literal && are_close(function, &expected, &actual) {
                expected = actual.clone();
            }
            assert!(actual == expected, "{name}: memory differs after {pass}\n{function}");
            compared += 1;
        };
        pipeline.raise(&mut function, &mut |pass, function| {
            let has_masks = function.blocks().any(|block| matches!(function[block].terminator, Terminator::Mask(..)));
            // One work-item at a time is right only once any deleted barriers are back.
            let is_local = |param: &gpudec_ir::Object| param.space == Space::Local;
            let lacks_barriers = function.signature.group_items() as usize <= wave
                && function.signature.objects.values().any(is_local)
                && function.live_with(|op| matches!(op, Op::Barrier(_))).is_empty();
            if has_masks || !lacks_barriers {
                compare(pass, function, if has_masks { wave } else { 1 });
            }
        });
        compare("all passes", &function, 1);
    }
    compared
}
