//! Runs a body on all the probes. A program has the same few bodies many times, so verdicts are remembered.

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::probes::{self, Domain};
use super::{Form, Routine};
use crate::{Op, Type, eval};

const FEWEST_RESULTS: usize = 24;
const MOST_VERDICTS: usize = 4096;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub op: Op,
    pub ty: Type,
    /// The numbers of earlier steps.
    pub args: SmallVec<[usize; 3]>,
    /// It compares with a constant that is not particular to the routine, so the probes must show what that is for.
    pub is_suspect: bool,
}

/// Appends the results of the steps that a run does not have yet.
pub(super) fn go_on(steps: &[Step], run: &mut Vec<u64>) {
    for step in steps.iter().skip(run.len()) {
        let mut args = [0; 4];
        args.iter_mut().zip(&step.args).for_each(|(bits, &arg)| *bits = run[arg]);
        let source = step.args.first().map_or(step.ty, |&first| steps[first].ty);
        run.push(eval(step.op, step.ty, source, &args).unwrap_or(0));
    }
}

/// The claim that the last of some steps computes a function of the first ones.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Trial {
    /// Its place among the vendor's routines.
    routine: usize,
    form: Form,
    arguments: Vec<Domain>,
    steps: Vec<Step>,
}

impl Trial {
    /// Keeps only the steps that the last needs.
    pub fn new(routine: usize, form: Form, arguments: &[Domain], steps: &[Step]) -> Trial {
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
                kept.push(Step { args: step.args.iter().map(|&arg| numbers[arg]).collect(), ..*step });
            }
        }
        Trial { routine, form, arguments: arguments.to_vec(), steps: kept }
    }

    /// Agreeing on the probes means much only if the results vary, and no comparison hides a case from them.
    fn holds(&self, routine: &Routine) -> bool {
        // An estimate of a quotient is right nearly always, but only its corrections make it so.
        if routine.ty.is_int() && self.steps.iter().filter(|step| step.op == Op::Select).count() < 2 {
            return false;
        }
        let suspects = (0..self.steps.len()).filter(|&number| self.steps[number].is_suspect);
        let mut outcomes: Vec<(usize, [bool; 2])> = suspects.map(|number| (number, [false; 2])).collect();
        let (mut run, mut results) = (Vec::new(), FxHashSet::default());
        for probe in probes::first(routine, &self.arguments).into_iter().chain(probes::all(routine, &self.arguments)) {
            run.splice(.., probe.iter().copied());
            go_on(&self.steps, &mut run);
            let found = run[run.len() - 1];
            if !probes::accepts(routine, probes::answers(routine.ty, self.form, &probe), found) {
                return false;
            }
            results.extend((results.len() < FEWEST_RESULTS).then_some(found));
            outcomes.iter_mut().for_each(|(number, seen)| seen[run[*number] as usize] = true);
        }
        results.len() == FEWEST_RESULTS && outcomes.iter().all(|outcome| outcome.1 == [true; 2])
    }
}

/// A vendor's routines, with what has been found out about the bodies of one program.
pub(in crate::passes) struct Catalogue {
    pub(super) routines: &'static [Routine],
    verdicts: Mutex<FxHashMap<Trial, bool>>,
}

impl Catalogue {
    pub fn new(routines: &'static [Routine]) -> Catalogue {
        Catalogue { routines, verdicts: Mutex::default() }
    }

    pub(super) fn judge(&self, trial: Trial) -> bool {
        let verdicts = || self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&verdict) = verdicts().get(&trial) {
            return verdict;
        }
        let verdict = trial.holds(&self.routines[trial.routine]);
        let mut verdicts = verdicts();
        if verdicts.len() < MOST_VERDICTS {
            verdicts.insert(trial, verdict);
        }
        verdict
    }
}
