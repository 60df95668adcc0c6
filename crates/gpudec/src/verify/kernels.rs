//! Runs two forms of each kernel on launch after launch, and keeps those that reach new code to make more from.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Deref;

use gpudec_amd::lift::{self, Unset};
use gpudec_amd::{Function, Program};
use gpudec_core::Place;
use gpudec_ir::interpret::{Argument, Cause, Launch, Machine, Outcome, Settings, Trace, mix};
use gpudec_source::meaning::{self, Invalid};
use rayon::prelude::*;

use super::comparison::{Finding, Judge};
use super::data::Random;
use super::launches::{Fixed, Inventor};
use super::profile::Profile;
use super::verdict::{Agreement, LEAST_COVERAGE, Verdict};
use super::{VerifyOptions, interface, replay};
use crate::run::arguments::Kernel;
use crate::run::faults::Narrator;
use crate::run::machine_code;
use crate::translation::{Finished, Translation};
use crate::{DecompileOptions, Error};

/// Effort is counted in steps, so that a verdict does not depend on the machine. A kernel gets the first many, and up to
/// the second while it has not passed.
const STEPS: [u64; 2] = [3_000_000, 40_000_000];
/// What making and comparing a launch costs beside its steps.
const STEPS_PER_LAUNCH: u64 = 3_000;
const FIRST_GROUP_STEPS: u64 = 60_000;
const MOST_TOUCHED_BYTES: u64 = 4 << 20;
/// It stops after so many launches without anything new, by whether it has passed.
const PATIENCE: [usize; 2] = [400, 80];
const FIXED_LAUNCH_ORDERS: usize = 4;

/// The meaning of the source of each function that stands alone, by name.
type Callees = BTreeMap<String, Result<gpudec_ir::Function, Invalid>>;

pub(super) type Namesakes<'a> = BTreeMap<&'a str, (&'a Program<'a>, &'a Function<'a>)>;

pub(super) fn verify(
    program: &Program,
    kernels: &[&Function],
    namesakes: Option<&Namesakes>,
    options: &VerifyOptions,
    report: &mut dyn FnMut(Verdict, usize),
) -> Result<(), Error> {
    crate::decompile::check_size(kernels, options.most_function_bytes)?;
    let verdict = |finished: &Finished, callees: &Callees| {
        let name = finished.function.name.as_str();
        let second = namesakes.and_then(|namesakes| namesakes.get(name).copied());
        if namesakes.is_some() && second.is_none() {
            return Ok(Verdict::new(name, Agreement::Different, "the other has no such kernel"));
        }
        verify_kernel(program, finished, callees, second, options)
            .map_err(|cause| Place::Whole.error(format!("{name}: {cause}")))
    };
    let (mut result, mut callees) = (Ok(()), Callees::new());
    let decompiling = DecompileOptions { literal: options.literal, ..DecompileOptions::default() };
    Translation::start(program, kernels, &[], &decompiling, &mut |mut batch| {
        let called = batch.extract_if(.., |own| own.raised.signature.frame.is_some());
        callees.extend(called.map(|own| (own.function.name.clone(), meaning::of_kernel(&own.raised, &own.tree))));
        let verdicts: Vec<_> = match batch.as_slice() {
            _ if result.is_err() => Vec::new(),
            [only] => vec![verdict(only, &callees)],
            _ => batch.par_iter().map(|finished| verdict(finished, &callees)).collect(),
        };
        let reported = verdicts.into_iter().try_for_each(|own| own.map(|own| report(own, kernels.len())));
        result = result.clone().and(reported);
    });
    result
}

/// An error is a launch that the user gave and the kernel does not take.
fn verify_kernel(
    program: &Program,
    finished: &Finished,
    callees: &Callees,
    other: Option<(&Program, &Function)>,
    options: &VerifyOptions,
) -> Result<Verdict, String> {
    let (function, raised) = (finished.function, &finished.raised);
    let unknown = |detail: String| Ok(Verdict::new(&function.name, Agreement::Unknown, detail));
    let kernel = Kernel { signature: &raised.signature, has_types: function.has_typed_arguments() };
    let mut group_items = kernel.signature.group_items().min(1024);
    if kernel.signature.group_size.is_some_and(|size| size.contains(&0)) || kernel.signature.group_items() > 1024 {
        return unknown("it requires groups that no GPU has".to_owned());
    }
    if let (None, Some(gap)) = (other, finished.tree.gaps.first()) {
        return unknown(format!("the source has a gap at {:#x}: {}", gap.origin, gap.cause));
    }
    if let Some((other, namesake)) = other
        && let Some(signature) = lift::signature(other, namesake)
    {
        let modes = || interface::mode_difference(kernel.signature, &signature, raised.computes_with_floats());
        let difference = interface::difference(kernel, Kernel { signature: &signature, ..kernel });
        if let Some(difference) = difference.or_else(|| (program.gpu.rank() == other.gpu.rank()).then(modes)?) {
            return Ok(Verdict::new(&function.name, Agreement::Different, format!("in the other, {difference}")));
        }
        group_items = group_items.min(signature.group_items());
    }
    let rebuilt = other.map(|(other, namesake)| machine_code(other, namesake, Unset::Anything));
    let (Some(original), Some(Some(_)) | None) = (machine_code(program, function, Unset::Anything), &rebuilt) else {
        return unknown("nothing says how it starts".to_owned());
    };
    let second = match rebuilt
        .flatten()
        .map_or_else(|| meaning::of_kernel(raised, &finished.tree), |rebuilt| Ok(rebuilt.function))
    {
        Ok(second) => second,
        Err(cause) => return Ok(Verdict::cannot_run(&function.name, cause)),
    };
    let machines =
        [Machine::new(&original.function, |_| None), Machine::new(&second, |name| callees.get(name)?.as_ref().ok())];
    let wary = LazyCell::new(|| machine_code(program, function, Unset::Unknown));
    let wary = LazyCell::new(|| Machine::new(&wary.as_ref().unwrap_or(&original).function, |_| None));

    let given = &options.launch;
    let fixed = Fixed {
        grid: (!given.global.is_empty()).then(|| kernel.bind_grid(given)).transpose()?,
        arguments: (!given.arguments.is_empty()).then(|| kernel.bind_arguments(&given.arguments)).transpose()?,
        variables: kernel.bind_variables(&given.variables)?,
    };
    let profile = Profile::of(raised);
    let mut search = Search {
        programs: [program, other.map_or(program, |(other, _)| other)],
        machines: [&machines[0], &machines[1]],
        wary: &wary,
        is_source: other.is_none(),
        inventor: Inventor {
            kernel,
            profile: &profile,
            fixed: &fixed,
            group_items,
            // OpenCL C has no local memory of dynamic size, but for its arguments.
            may_have_shared_bytes: other.is_some() && !kernel.has_types,
            random: Random(mix(options.seed)),
            theme: None,
        },
        seen: Trace::new(&machines[0]),
        kept: Vec::new(),
        alone: None,
        obstacles: BTreeMap::new(),
        tallies: Default::default(),
        group_steps: options.most_steps.unwrap_or(FIRST_GROUP_STEPS),
        steps: 0,
        agreed: 0,
    };
    Ok(search.run(&function.name, options))
}

fn has_alias(launch: &Launch) -> bool {
    launch.arguments.iter().any(|argument| matches!(argument, Argument::Alias(_)))
}

/// Why a launch does not count, from the least telling to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Silent,
    Open,
    Race,
    Endless,
    Fault,
    Unsupported,
}

enum Trial {
    /// With the race that only the second side has, if any.
    Agreed(Option<String>),
    Void(Obstacle, String),
    Differs(String),
}

/// A launch that a kernel was never written for may have a race that lockstep or luck hides on the first side. So races on
/// the second side alone are a difference only if most launches of a kind have them.
#[derive(Default)]
struct Tally {
    launches: usize,
    with_race: usize,
    first: Option<(String, crate::Launch)>,
}

struct Search<'a> {
    programs: [&'a Program<'a>; 2],
    machines: [&'a Machine<'a>; 2],
    /// The first side with its unset registers unknown. It is made only to confirm a difference.
    wary: &'a dyn Deref<Target = Machine<'a>>,
    /// The second side is the decompiled form of the first.
    is_source: bool,
    inventor: Inventor<'a>,
    seen: Trace,
    /// The launches that reached something new.
    kept: Vec<(Launch, Trace)>,
    /// The last launch again for one work-item, which cannot race through the buffer that it has twice.
    alone: Option<Launch>,
    /// How often each has come up, and its first case.
    obstacles: BTreeMap<Obstacle, (usize, String)>,
    /// Of the tame launches, and of those that pass a buffer twice.
    tallies: [Tally; 2],
    group_steps: u64,
    steps: u64,
    agreed: usize,
}

impl Search<'_> {
    fn run(&mut self, name: &str, options: &VerifyOptions) -> Verdict {
        let is_fixed = self.inventor.fixed.grid.is_some() && self.inventor.fixed.arguments.is_some();
        if is_fixed {
            self.group_steps = options.most_steps.unwrap_or(Settings::default().most_steps);
        }
        let (mut idle, mut coverage) = (0, 0.0);
        for round in 0.. {
            let has_passed = self.agreed > 0 && coverage >= LEAST_COVERAGE;
            let is_spent = self.steps > STEPS[usize::from(!has_passed)] && round >= FIXED_LAUNCH_ORDERS;
            if is_spent || idle == PATIENCE[usize::from(has_passed)] || is_fixed && round == FIXED_LAUNCH_ORDERS {
                break;
            }
            let (launch, is_tame) = self.next_launch(round);
            let settings = Settings {
                order: if round == 0 { 0 } else { mix(round as u64) << 2 | round as u64 & 1 },
                most_steps: self.group_steps,
                most_bytes: if is_fixed { u64::MAX } else { MOST_TOUCHED_BYTES },
                is_traced: true,
                ..Settings::default()
            };
            let first = self.machines[0].run(&launch, &settings);
            self.steps += first.steps + STEPS_PER_LAUNCH;
            idle += 1;
            let (mut trial, second) = self.try_second(self.machines[0], &launch, &settings, &first, is_tame);
            if matches!(trial, Trial::Differs(_)) && self.rests_on_unset_register(&launch, &settings, is_tame) {
                trial = Trial::Void(Obstacle::Open, "it uses a register that it has not set".to_owned());
            }
            let (kernel, profile) = (self.inventor.kernel, self.inventor.profile);
            let replay = || replay::launch(&launch, kernel, profile, [&first, second.as_ref().unwrap_or(&first)]);
            let counts = match trial {
                Trial::Agreed(race) => {
                    self.agreed += 1;
                    if is_tame || is_fixed || has_alias(&launch) {
                        let tally = &mut self.tallies[usize::from(has_alias(&launch))];
                        (tally.launches, tally.with_race) =
                            (tally.launches + 1, tally.with_race + usize::from(race.is_some()));
                        tally.first = tally.first.take().or_else(|| Some((race?, replay())));
                    }
                    true
                }
                Trial::Void(obstacle, cause) => {
                    if matches!(obstacle, Obstacle::Race | Obstacle::Open) && has_alias(&launch) {
                        self.alone = self.inventor.for_one_item(&launch);
                    }
                    let count = &mut self.obstacles.entry(obstacle).or_insert((0, cause)).0;
                    *count += 1;
                    if obstacle == Obstacle::Endless
                        && !has_passed
                        && options.most_steps.is_none()
                        && count.is_multiple_of(6)
                    {
                        self.group_steps = STEPS[1].min(4 * self.group_steps);
                    }
                    obstacle == Obstacle::Silent
                }
                Trial::Differs(detail) => return self.difference(name, detail, replay()),
            };
            if counts && self.seen.absorb(&first.trace) {
                (idle, coverage) = (0, self.seen.coverage(self.machines[0]));
                self.kept.push((launch, first.trace));
            }
        }
        let mut racy =
            self.tallies.iter_mut().filter(|tally| tally.with_race >= 3 && 2 * tally.with_race > tally.launches);
        if let Some((race, launch)) = racy.find_map(|tally| tally.first.take()) {
            return self.difference(name, race, launch);
        }
        let unsupported = self.obstacles.get(&Obstacle::Unsupported);
        let obstacle = unsupported.or(self.obstacles.values().max_by_key(|(count, _)| count));
        let verdict = Verdict::without_difference(name, coverage, self.agreed, obstacle.map(|own| own.1.as_str()));
        // A part of the code that launches reach and that cannot be run is no matter of luck.
        match unsupported {
            Some((_, cause)) => Verdict { agreement: Agreement::Unknown, detail: cause.clone(), ..verdict },
            None => verdict,
        }
    }

    fn difference(&self, name: &str, detail: String, launch: crate::Launch) -> Verdict {
        let (coverage, verdict) =
            (self.seen.coverage(self.machines[0]), Verdict::new(name, Agreement::Different, detail));
        Verdict { coverage, launches: self.agreed, counterexample: Some(launch), ..verdict }
    }

    /// With whether it has only small numbers.
    fn next_launch(&mut self, round: usize) -> (Launch, bool) {
        if let Some(launch) = self.alone.take() {
            return (launch, false);
        }
        let random = &mut self.inventor.random;
        if self.kept.is_empty() || round < 4 || random.one_in(2) {
            let is_tame = round < 2 || random.one_in(if self.agreed == 0 { 2 } else { 4 });
            return (self.inventor.fresh(is_tame), is_tame);
        }
        // Later ones have come further.
        let (launch, trace) = &self.kept[random.below(self.kept.len()).max(random.below(self.kept.len()))];
        (self.inventor.mutated(launch.clone(), &trace.open_comparisons(&self.seen)), false)
    }

    fn narrator(&self, side: usize, launch: &Launch) -> Narrator<'_> {
        Narrator { program: self.programs[side], kernel: self.inventor.kernel, dimensions: launch.dimensions }
    }

    fn rests_on_unset_register(&mut self, launch: &Launch, settings: &Settings, is_tame: bool) -> bool {
        let (wary, settings): (&Machine, _) = (self.wary, Settings { is_traced: false, ..*settings });
        let (trial, _) = self.try_second(wary, launch, &settings, &wary.run(launch, &settings), is_tame);
        !matches!(trial, Trial::Differs(_) | Trial::Void(Obstacle::Unsupported, _))
    }

    fn try_second(
        &mut self,
        machine: &Machine,
        launch: &Launch,
        own: &Settings,
        first: &Outcome,
        is_tame: bool,
    ) -> (Trial, Option<Outcome>) {
        if let Some(fault) = first.fault.as_ref().filter(|fault| fault.cause != Cause::Trap) {
            let obstacle = match fault.cause {
                Cause::Meaningless(_) => Obstacle::Unsupported,
                Cause::Endless => Obstacle::Endless,
                _ => Obstacle::Fault,
            };
            return (Trial::Void(obstacle, self.narrator(0, launch).fault(fault).message), None);
        }
        // A build without optimisation takes that much longer, and lanes that retry an atomic in turn longer still.
        let most_steps =
            own.most_steps.max(first.steps.saturating_mul(if self.machines[1].has_polls() { 1024 } else { 64 }));
        let other = Settings { most_steps, most_bytes: own.most_bytes.saturating_mul(2), is_traced: false, ..*own };
        let second = self.machines[1].run(launch, &other);
        let (kernel, profile) = (self.inventor.kernel, self.inventor.profile);
        let mut judge =
            Judge { machines: [machine, self.machines[1]], kernel, profile, launch, settings: [*own, other], steps: 0 };
        let trial = self.judge(&mut judge, [first, &second], is_tame);
        self.steps += second.steps + judge.steps;
        (trial, Some(second))
    }

    fn judge(&self, judge: &mut Judge, [first, second]: [&Outcome; 2], is_tame: bool) -> Trial {
        let (launch, side) = (judge.launch, if self.is_source { "the source" } else { "the other" });
        let race = first.races.on_hardware.map(|race| self.narrator(0, launch).race(&race).message);
        match (&first.fault, &second.fault) {
            (Some(trap), Some(other)) if other.cause == trap.cause => {
                return Trial::Void(Obstacle::Silent, self.narrator(0, launch).fault(trap).message);
            }
            (_, Some(fault)) => {
                let message = format!("in {side}, {}", self.narrator(1, launch).fault(fault).message);
                return match fault.cause {
                    Cause::Meaningless(_) => Trial::Void(Obstacle::Unsupported, message),
                    Cause::TooLarge => Trial::Void(Obstacle::Fault, message),
                    // An optimiser may have worked out a long loop.
                    Cause::Endless if !(self.is_source || is_tame) => Trial::Void(Obstacle::Fault, message),
                    _ if race.is_some() || first.fault.is_some() || judge.is_fault_open() => {
                        Trial::Void(Obstacle::Fault, message)
                    }
                    _ => Trial::Differs(message),
                };
            }
            (Some(trap), None) => {
                return Trial::Differs(format!("{}, but not in {side}", self.narrator(0, launch).fault(trap).message));
            }
            (None, None) => {}
        }
        // No kernel is meant for a buffer twice if that makes its work-items race, though lockstep may hide it.
        let (by_alias, between_lanes) = match second.races.between_lanes {
            Some(race) if self.is_source && has_alias(launch) => (Some(race), None),
            Some(race) if self.is_source => (None, Some(race)),
            _ => (None, None),
        };
        if let Some(race) = race.or_else(|| by_alias.map(|race| self.narrator(1, launch).race(&race).message)) {
            return match judge.compare_plainly([first, second]) {
                true => Trial::Agreed(None),
                false => Trial::Void(Obstacle::Race, race),
            };
        }
        let race = if first.races.has_polled { None } else { second.races.on_hardware.or(between_lanes) };
        let race = race.map(|race| format!("in {side}, {}", self.narrator(1, launch).race(&race).message));
        match judge.compare([first, second]) {
            // What an atomic or a volatile load sees of another work-item is open, and is not reported as a race.
            Finding::Differs(detail)
                if self.is_source && has_alias(launch) && self.machines[1].has_polls() && launch.global != [1; 3] =>
            {
                Trial::Void(Obstacle::Open, detail)
            }
            Finding::Differs(detail) => Trial::Differs(format!("in {side}, {detail}")),
            Finding::Agreed { same: 0, open: 0 } => Trial::Void(Obstacle::Silent, "nothing was written".to_owned()),
            Finding::Agreed { same, open } if same < open => Trial::Void(
                Obstacle::Open,
                "most of what is written depends on rounding, on the order of atomics or on what was never set"
                    .to_owned(),
            ),
            Finding::Agreed { .. } => Trial::Agreed(race),
        }
    }
}

#[cfg(test)]
mod tests;
