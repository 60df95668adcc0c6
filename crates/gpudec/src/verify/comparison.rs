//! Compares what two launches wrote, and tells a real difference from one that a kernel leaves open.
//!
//! A word is left open if it depends on the order of atomics, on what the first side never set, or on rounding. Each is
//! found by running again with just that changed, so no tolerance has to fit all kernels.

use std::collections::BTreeSet;
use std::ops::Range;

use gpudec_ir::interpret::{Argument, Channel, Launch, Machine, Noise, Outcome, Region, Settings, mix};
use gpudec_ir::{Type, float_value, little_endian};

use super::profile::Profile;
use crate::run::arguments::Kernel;

/// Twice OpenCL's bound for its least exact functions.
const MOST_ULPS: u64 = 32;
const MOST_SUSPECTS: usize = 2048;
/// Runs with other junk and orders. A word that has one bit of junk stays the same in half of them, so a difference is
/// believed only after all.
const FIRST_RUNS: u64 = 4;
const ALL_RUNS: u64 = 32;
const NOISE_RUNS: u64 = 16;

/// A buffer, an image or a variable.
#[derive(Clone, PartialEq)]
enum Area {
    Argument(usize),
    Variable(String),
}

#[derive(Clone)]
struct Suspect {
    area: Area,
    /// `None` for all that was written to the area, in any order.
    offset: Option<u64>,
    ty: Type,
    is_typed: bool,
    /// On each side.
    values: [u64; 2],
    /// How often noise has moved each side.
    strays: [u64; 2],
}

pub(super) enum Finding {
    /// With how many numbers were written alike, and how many are left open.
    Agreed {
        same: usize,
        open: usize,
    },
    Differs(String),
}

pub(super) struct Judge<'a> {
    pub machines: [&'a Machine<'a>; 2],
    pub kernel: Kernel<'a>,
    pub profile: &'a Profile,
    pub launch: &'a Launch,
    pub settings: [Settings; 2],
    /// Those of the further runs.
    pub steps: u64,
}

/// The region, and the part of it that is the area.
fn find<'a>(outcome: &'a Outcome, area: &Area) -> Option<(&'a Region, u64, u64)> {
    match area {
        Area::Argument(index) => outcome.memory.argument(*index).map(|region| (region, 0, region.size())),
        Area::Variable(name) => {
            let (part, region) = outcome.memory.variables().find(|(part, _)| part.name == *name)?;
            Some((region, part.offset.into(), part.size.into()))
        }
    }
}

fn written(outcome: &Outcome, area: &Area) -> impl Iterator<Item = u64> {
    let words = |(region, start, size): (&Region, u64, u64)| {
        let inside = region.written_words().filter(|offset| (start & !3..start + size).contains(offset));
        inside.map(|offset| offset.saturating_sub(start)).collect::<Vec<_>>()
    };
    find(outcome, area).map(words).into_iter().flatten()
}

fn number_at(outcome: &Outcome, area: &Area, offset: u64, ty: Type) -> u64 {
    let mut bytes = [0; 8];
    if let Some((region, start, size)) = find(outcome, area) {
        region.read(start + offset, &mut bytes[..u64::from(ty.bytes()).min(size.saturating_sub(offset)) as usize]);
    }
    little_endian(&bytes)
}

/// One NaN stands for all. The sign of zero and denormals are left open, as OpenCL leaves them.
fn canonical(bits: u64, ty: Type, is_typed: bool) -> u64 {
    let smallest_normal = match ty.bits() {
        16 => 1 << 10,
        32 => 1 << 23,
        _ => 1 << 52,
    };
    match bits & !ty.sign_bit() {
        _ if ty.is_float() && float_value(ty, bits).is_nan() => ty.mask() >> 1,
        magnitude if ty.is_float() && magnitude < smallest_normal => 0,
        magnitude @ (0 | 0x7fc0_0000) if !is_typed => magnitude,
        _ => bits,
    }
}

impl Suspect {
    fn value_in(&self, outcome: &Outcome) -> u64 {
        let number = |offset: u64| canonical(number_at(outcome, &self.area, offset, self.ty), self.ty, self.is_typed);
        match self.offset {
            Some(offset) => number(offset),
            None => written(outcome, &self.area).fold(0, |sum, offset| mix(number(offset)).wrapping_add(sum)),
        }
    }

    /// Both sides as floats, if they are, or may be and look it.
    fn as_floats(&self, bits: [u64; 2]) -> Option<[f64; 2]> {
        let ty = if self.is_typed { self.ty } else { Type::F32 };
        let numbers = bits.map(|bits| float_value(ty, bits));
        let is_likely = |bits: u64| bits == 0 || (1e-30..1e30).contains(&float_value(ty, bits).abs());
        let is_float = ty.is_float() && self.offset.is_some() && (self.is_typed || bits.into_iter().all(is_likely));
        (is_float && numbers.iter().all(|number| number.is_finite())).then_some(numbers)
    }

    fn is_within_bounds(&self) -> bool {
        let most = if self.ty == Type::F16 { 2 } else { MOST_ULPS };
        let [own, other] = self.values;
        own == other || self.ty.is_float() && own.abs_diff(other) <= most && self.as_floats(self.values).is_some()
    }

    fn is_near(&self) -> bool {
        self.as_floats(self.values).is_some_and(|[own, other]| (own - other).abs() <= 1e-2 * own.abs().max(1.0))
    }

    /// Takes in one side's value under noise. Returns whether the sides still stand apart.
    fn survives(&mut self, side: usize, value: u64) -> bool {
        let (own, other) = (self.values[side], self.values[1 - side]);
        // Where rounding decides the sign of an infinity's factor, that factor may as well be zero.
        let passes_nan = self.ty.is_float()
            && float_value(self.ty, other).is_nan()
            && float_value(self.ty, own).is_infinite()
            && value == own ^ self.ty.sign_bit();
        let share_of_gap = match (self.as_floats([own, other]), self.as_floats([own, value])) {
            _ if value == own => 0.0,
            _ if value == other || passes_nan => 1.0,
            (Some([own, other]), Some([_, value])) => ((value - own) / (other - own)).abs(),
            _ => 0.25,
        };
        self.strays[side] += u64::from(share_of_gap > 0.1);
        share_of_gap < 0.5 && self.strays[side] <= NOISE_RUNS / 2
    }
}

impl Judge<'_> {
    fn stored_type(&self, area: &Area) -> Option<Type> {
        let &Area::Argument(index) = area else { return None };
        let types = self.launch.arguments.iter().enumerate().filter_map(|(own, argument)| match argument {
            Argument::Image(image) if own == index => Some(Some(match image.channel {
                Channel::Float(bits) => Type::float(bits),
                channel => Type::int(channel.bits()),
            })),
            _ if own == index || *argument == Argument::Alias(index) => Some(*self.profile.stored.get(own)?),
            _ => None,
        });
        types.reduce(|all, own| if all == own { all } else { None }).flatten()
    }

    /// The suspects, and how many numbers agree.
    fn differences(&self, outcomes: [&Outcome; 2]) -> (Vec<Suspect>, usize) {
        let variables = outcomes[0].memory.variables().map(|(part, _)| Area::Variable(part.name.clone()));
        let areas = (0..self.launch.arguments.len()).map(Area::Argument).chain(variables);
        let (mut suspects, mut same) = (Vec::new(), 0);
        for area in areas.filter(|area| outcomes.iter().all(|outcome| find(outcome, area).is_some())) {
            let stored = self.stored_type(&area);
            let ty = stored.map(Type::lane).filter(|ty| ty.is_float() || ty.bits() > 32).unwrap_or(Type::I32);
            let (size, is_typed) = (u64::from(ty.bytes()), stored.is_some());
            let words = outcomes.into_iter().flat_map(|outcome| written(outcome, &area));
            let offsets: BTreeSet<u64> =
                words.flat_map(|word| [word / size * size, (word + 2) / size * size]).collect();
            // The fourth of three lanes is padding.
            let is_padding = |offset: &u64| stored.is_some_and(|own| own.lanes == 3) && offset / size % 4 == 3;
            let mut suspect = Suspect { area, offset: None, ty, is_typed, values: [0; 2], strays: [0; 2] };
            let before = suspects.len();
            for offset in offsets.into_iter().filter(|offset| !is_padding(offset)) {
                suspect.offset = Some(offset);
                suspect.values = outcomes.map(|outcome| suspect.value_in(outcome));
                if suspect.is_within_bounds() { same += 1 } else { suspects.push(suspect.clone()) }
            }
            if self.profile.has_atomics && suspects.len() > before {
                suspect.offset = None;
                suspect.values = outcomes.map(|outcome| suspect.value_in(outcome));
                suspects.extend((suspect.values[0] != suspect.values[1]).then_some(suspect));
            }
        }
        (suspects, same)
    }

    fn run_again(&mut self, side: usize, change: impl FnOnce(&mut Settings)) -> Outcome {
        let mut settings = Settings { is_traced: false, ..self.settings[side] };
        change(&mut settings);
        let outcome = self.machines[side].run(self.launch, &settings);
        self.steps += outcome.steps;
        outcome
    }

    fn with_noise(&mut self, side: usize, round: u64) -> Outcome {
        let noise = Noise { seed: mix(2 * round + side as u64), amplitude: [1, 4, 2, 16][round as usize % 4] };
        self.run_again(side, |settings| settings.noise = Some(noise))
    }

    /// For a second side that faults alone: whether rounding or junk can make the first fault too, or the second not.
    pub fn is_fault_open(&mut self) -> bool {
        self.run_again(0, |settings| (settings.junk, settings.unknown) = (1, 1)).fault.is_some()
            || (0..4)
                .any(|round| self.with_noise(0, round).fault.is_some() || self.with_noise(1, round).fault.is_none())
    }

    /// Whether the sides wrote something, and the same, with no difference left open.
    pub fn compare_plainly(&self, outcomes: [&Outcome; 2]) -> bool {
        let (suspects, same) = self.differences(outcomes);
        suspects.is_empty() && same > 0
    }

    pub fn compare(&mut self, outcomes: [&Outcome; 2]) -> Finding {
        let (mut suspects, same) = self.differences(outcomes);
        let (near, all) = (suspects.iter().filter(|suspect| suspect.is_near()).count(), suspects.len());
        let stride = all.div_ceil(MOST_SUSPECTS).max(1);
        let mut position = 0..;
        suspects.retain(|suspect| position.next().is_some_and(|own| own % stride == 0) || suspect.offset.is_none());

        self.clear_unsteady(&mut suspects, 0..FIRST_RUNS);
        for (round, side) in (0..NOISE_RUNS).flat_map(|round| [(round, 0), (round, 1)]) {
            if suspects.is_empty() {
                break;
            }
            let again = self.with_noise(side, round);
            suspects.retain_mut(|suspect| {
                let value = if again.fault.is_some() { u64::MAX } else { suspect.value_in(&again) };
                suspect.survives(side, value)
            });
        }
        self.clear_unsteady(&mut suspects, FIRST_RUNS..ALL_RUNS);
        match suspects.first() {
            Some(first) => Finding::Differs(self.describe(first)),
            None => Finding::Agreed { same: same + near, open: all - near },
        }
    }

    /// Clears the suspects that depend on what the first side never set, or on the order of atomics.
    fn clear_unsteady(&mut self, suspects: &mut Vec<Suspect>, rounds: Range<u64>) {
        let sides = if self.profile.has_atomics { 0..2 } else { 0..1 };
        for (round, side) in rounds.flat_map(|round| sides.clone().map(move |side| (round, side))) {
            if suspects.is_empty() {
                break;
            }
            let has_atomics = self.profile.has_atomics;
            let again = self.run_again(side, |settings| {
                if side == 0 {
                    (settings.junk, settings.unknown) = (1 + round, 1 + round);
                }
                if has_atomics {
                    settings.order = mix(round) << 2 | round & 3;
                }
            });
            suspects.retain(|suspect| again.fault.is_none() && suspect.value_in(&again) == suspect.values[side]);
        }
    }

    fn describe(&self, suspect: &Suspect) -> String {
        let area = match &suspect.area {
            &Area::Argument(index) => self.kernel.param_name(index),
            Area::Variable(name) => format!("`{name}`"),
        };
        let Some(offset) = suspect.offset else { return format!("{area} gets other values, in whatever order") };
        let [expected, found] = suspect.values.map(|bits| match suspect.ty {
            Type::F64 => format!("{:?}", f64::from_bits(bits)),
            ty if ty.is_float() => format!("{:?}", float_value(ty, bits) as f32),
            _ => format!("{bits:#x}"),
        });
        format!("byte {offset} of {area} gets {found} instead of {expected}")
    }
}

#[test]
fn a_nan_lies_between_the_infinities_that_rounding_chooses_among() {
    let survives = |other: f32, noisy: f32| {
        let values = [f32::INFINITY, other].map(|number| number.to_bits().into());
        let mut suspect =
            Suspect { area: Area::Argument(0), offset: Some(0), ty: Type::F32, is_typed: true, values, strays: [0; 2] };
        suspect.survives(0, noisy.to_bits().into())
    };
    assert!(!survives(f32::NAN, f32::NEG_INFINITY));
    assert!(survives(f32::NAN, f32::INFINITY) && survives(1.0, f32::NEG_INFINITY));
}
