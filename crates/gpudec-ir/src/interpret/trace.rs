//! Which code has run and how its comparisons came out, for steering launches to the rest.

use std::collections::BTreeSet;

use super::Machine;
use super::code::CodeStep;
use crate::Type;
use crate::types::each_bit;

/// What one comparison has seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Comparison {
    pub ty: Type,
    /// A bit each for: false, true, equal operands, and both results in one wavefront.
    pub outcomes: u8,
    /// In a lane of the last wavefront.
    pub operands: [u64; 2],
}

impl Comparison {
    /// Whether it has come out both ways, and has had equal operands.
    pub fn is_explored(&self) -> bool {
        self.outcomes & 7 == 7
    }
}

/// For each function, by the numbers of its blocks and steps.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    entered: Vec<Vec<bool>>,
    comparisons: Vec<Vec<Comparison>>,
}

impl Trace {
    pub fn new(machine: &Machine) -> Trace {
        Trace {
            entered: machine.codes.iter().map(|code| vec![false; code.blocks.len()]).collect(),
            comparisons: machine.codes.iter().map(|code| vec![Comparison::default(); code.steps.len()]).collect(),
        }
    }

    pub(super) fn enter(&mut self, code: usize, block: usize) {
        self.entered[code][block] = true;
    }

    pub(super) fn compare(
        &mut self,
        code: usize,
        number: usize,
        step: &CodeStep,
        args: &[&[u64]],
        out: &[u64],
        lanes: u64,
    ) {
        let (seen, mut outcomes) = (&mut self.comparisons[code][number], 0);
        if seen.outcomes == 15 {
            return;
        }
        let Some(last) = lanes.checked_ilog2() else { return };
        for lane in each_bit(lanes) {
            outcomes |= 1 << (out[lane] & 1) | u8::from(args[0][lane] == args[1][lane]) << 2;
        }
        seen.outcomes |= outcomes | u8::from(outcomes & 3 == 3) << 3;
        (seen.ty, seen.operands) = (step.args[0].ty.lane(), [args[0][last as usize], args[1][last as usize]]);
    }

    /// Takes in another launch's, and returns whether that had anything new.
    pub fn absorb(&mut self, other: &Trace) -> bool {
        let mut is_new = false;
        for (own, &other) in self.entered.iter_mut().flatten().zip(other.entered.iter().flatten()) {
            is_new |= other && !*own;
            *own |= other;
        }
        for (own, other) in self.comparisons.iter_mut().flatten().zip(other.comparisons.iter().flatten()) {
            is_new |= other.outcomes & !own.outcomes != 0;
            own.outcomes |= other.outcomes;
        }
        is_new
    }

    /// Those that this launch reached, and that `all` launches have not explored.
    pub fn open_comparisons(&self, all: &Trace) -> Vec<Comparison> {
        let pairs = self.comparisons.iter().flatten().zip(all.comparisons.iter().flatten());
        pairs.filter(|(own, all)| own.outcomes != 0 && !all.is_explored()).map(|(own, _)| *own).collect()
    }

    /// The share of the instructions that ran for some lane, among those that can affect a result.
    pub fn coverage(&self, machine: &Machine) -> f64 {
        let (mut ran, mut all) = (BTreeSet::new(), BTreeSet::new());
        for (code, entered) in machine.codes.iter().zip(&self.entered) {
            for (block, &is_entered) in code.blocks.iter().zip(entered) {
                let steps = code.steps[block.steps.clone()].iter().filter(|step| !step.args.is_empty());
                let origins = steps.map(|step| code.function[step.value].origin);
                all.extend(origins.clone());
                if is_entered {
                    ran.extend(origins);
                }
            }
        }
        ran.len() as f64 / all.len().max(1) as f64
    }
}
