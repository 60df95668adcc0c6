//! Runs a body on all the probes. A program has the same few bodies many times, so verdicts are remembered.

use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::accounts::{Accounts, BodyStep, is_corrected};
use super::description::Description;
use super::probes::{self, Domain, Match};
use super::routine::{Routine, RoutineForm};
use crate::eval;

const FEWEST_RESULTS: usize = 24;
/// A table that a step picks from is no longer.
pub const MOST_OPERANDS: usize = 32;
const MOST_VERDICTS: usize = 4096;

/// Appends the results of the steps that a run does not have yet.
pub fn go_on(steps: &[BodyStep], run: &mut Vec<u64>) {
    let mut args = [0; MOST_OPERANDS];
    run.reserve(steps.len().saturating_sub(run.len()));
    for step in steps.iter().skip(run.len()) {
        let args = &mut args[..step.args.len()];
        args.iter_mut().zip(&step.args).for_each(|(bits, &arg)| *bits = run[arg]);
        let source = step.args.first().map_or(step.ty, |&first| steps[first].ty);
        run.push(eval(step.op, step.ty, source, args).unwrap_or(0));
    }
}

/// The claim that the last of some steps computes a function of the first ones.
#[derive(PartialEq, Eq, Hash)]
pub struct Trial {
    /// Its place among the vendor's routines.
    routine: usize,
    form: RoutineForm,
    /// The arithmetic takes denormals for zero.
    flushes: bool,
    arguments: Vec<Domain>,
    steps: Vec<BodyStep>,
}

impl Trial {
    /// Keeps only the steps that the last needs.
    pub fn new(routine: usize, form: RoutineForm, flushes: bool, arguments: &[Domain], steps: &[BodyStep]) -> Trial {
        let mut is_needed = vec![false; steps.len()];
        for (number, step) in steps.iter().enumerate().rev() {
            is_needed[number] |= number < arguments.len() || number + 1 == steps.len();
            if is_needed[number] {
                step.args.iter().for_each(|&arg| is_needed[arg] = true);
            }
        }
        let (mut kept, mut numbers) = (Vec::new(), Vec::with_capacity(steps.len()));
        for (step, is_needed) in steps.iter().zip(is_needed) {
            numbers.push(kept.len());
            if is_needed {
                kept.push(BodyStep { args: step.args.iter().map(|&arg| numbers[arg]).collect(), ..*step });
            }
        }
        Trial { routine, form, flushes, arguments: arguments.to_vec(), steps: kept }
    }

    /// The form in which it holds. Agreeing on the probes means something only for steps that are all accounted for.
    fn verdict(&self, routine: &Routine, description: &Description) -> Option<RoutineForm> {
        let entries = Accounts::new(routine, &self.steps).entries();
        if routine.ty.is_int() && !is_corrected(&entries) || !description.covers(&entries) {
            return None;
        }
        let (mut run, mut results, mut form) = (Vec::new(), FxHashSet::default(), self.form);
        let mut has_negative_zero = false;
        let all = probes::all(routine, &description.limits, &self.arguments);
        for probe in probes::first(routine, &self.arguments).into_iter().chain(all) {
            run.splice(.., probe.iter().copied());
            go_on(&self.steps, &mut run);
            let (found, answers) = (run[run.len() - 1], probes::answers(routine.ty, self.form, self.flushes, &probe));
            match probes::compare(routine, self.flushes, answers, found) {
                Match::Wrong => return None,
                Match::PositiveZero => form.adds_zero = true,
                Match::Right => has_negative_zero |= routine.ty.is_float() && found == routine.ty.sign_bit(),
            }
            results.extend((results.len() < FEWEST_RESULTS).then_some(found));
        }
        (results.len() == FEWEST_RESULTS && !(form.adds_zero && has_negative_zero)).then_some(form)
    }
}

/// A vendor's routines, with what has been found out about the bodies of one program.
pub struct Catalogue {
    pub routines: &'static [Routine],
    descriptions: Vec<OnceLock<Description>>,
    verdicts: Mutex<FxHashMap<Trial, Option<RoutineForm>>>,
}

impl Catalogue {
    pub fn new(routines: &'static [Routine]) -> Catalogue {
        Catalogue {
            routines,
            descriptions: routines.iter().map(|_| OnceLock::new()).collect(),
            verdicts: Mutex::default(),
        }
    }

    pub fn description(&self, routine: usize) -> &Description {
        self.descriptions[routine].get_or_init(|| Description::of(&self.routines[routine]))
    }

    pub fn judge(&self, trial: Trial) -> Option<RoutineForm> {
        let verdicts = || self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&verdict) = verdicts().get(&trial) {
            return verdict;
        }
        let verdict = trial.verdict(&self.routines[trial.routine], self.description(trial.routine));
        let mut verdicts = verdicts();
        if verdicts.len() < MOST_VERDICTS {
            verdicts.insert(trial, verdict);
        }
        verdict
    }
}
