//! What is known of phis: found by assuming the best around each loop, and weakening that until it is true.
//! The branches on the way to an edge bound what it passes, which is how a counter gets its limit.

use cranelift_entity::EntitySet;

use super::conditions::{Conditions, bounds, conditions};
use super::{Dominators, Known, Schedule};
use crate::types::low_bits;
use crate::{Block, Function, Op, Value};

const PATIENT_SWEEPS: u32 = 2;
const MOST_SWEEPS: u32 = 24;

/// Returns whether any phi is now better known.
pub(crate) fn refine_phis(function: &mut Function) -> bool {
    let dominators = Dominators::of(function);
    let schedule = Schedule::new(function, &dominators);
    let values: Vec<Value> = dominators.order.iter().flat_map(|&block| schedule.definitions(function, block)).collect();
    let before: Vec<Known> = values.iter().map(|&value| function[value].known).collect();
    let mut reached = EntitySet::new();
    for sweep in 0..MOST_SWEEPS {
        let mut changed = false;
        for &value in &values {
            let node = &function[value];
            let known = match node.op {
                Op::Phi if node.ty.is_int() => {
                    let phi = Phi { function, dominators: &dominators, schedule: &schedule, value };
                    phi.known(&reached, sweep >= PATIENT_SWEEPS)
                }
                Op::Phi => node.known,
                op => Known::of(function, op, node.ty, &node.args),
            };
            changed |= reached.insert(value) | (known != node.known);
            function[value].known = known;
        }
        if !changed {
            let is_better = |(&value, old): (&Value, &Known)| {
                let Known { zeros, max, .. } = function[value].known;
                function[value].op == Op::Phi && (zeros & !old.zeros != 0 || max < old.max)
            };
            return values.iter().zip(&before).any(is_better);
        }
    }
    values.iter().zip(before).for_each(|(&value, known)| function[value].known = known);
    false
}

struct Phi<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    schedule: &'a Schedule,
    value: Value,
}

impl Phi<'_> {
    fn known(&self, reached: &EntitySet<Value>, is_impatient: bool) -> Known {
        let (f, block) = (self.function, self.schedule.block(self.value));
        let node = &f[self.value];
        let old = reached.contains(self.value).then_some(node.known);
        let edges = node
            .args
            .iter()
            .zip(&f[block].predecessors)
            .filter(|&(&arg, _)| reached.contains(arg) && f[arg].op != Op::Undef);
        let inputs = edges.map(|(&arg, &from)| {
            let known = f[arg].known;
            if !self.dominators.goes_back(from, block) {
                return known;
            }
            let limit = self.limit(arg, from);
            let bounded = Known { max: known.max.min(limit), ..known }.settle(node.ty);
            if !is_impatient || old.is_none_or(|old| old.join(bounded) == old) {
                return bounded;
            }
            // A counter would otherwise grow by one step a sweep.
            let low = low_bits(old.map_or(known, |old| old.join(known)).fixed_low_bits());
            Known { zeros: known.zeros & low, ones: known.ones & low, max: limit, sign_bits: 1 }.settle(node.ty)
        });
        inputs.chain(old).reduce(Known::join).unwrap_or(Known::of(f, Op::Undef, node.ty, &[]))
    }

    /// The most that a back edge can pass, by the conditions under which it is taken.
    fn limit(&self, passed: Value, latch: Block) -> u64 {
        let (f, conditions) = (self.function, conditions(self.function, self.dominators, latch));
        let (base, step) = f.with_constant(Op::Add, passed).unwrap_or((passed, 0));
        let stepped = bounds(f, &conditions, base).1.checked_add(step).filter(|&most| most <= f[passed].ty.mask());
        let met = (base == self.value && step == 1).then(|| self.meeting_point(passed, &conditions)).flatten();
        stepped.into_iter().chain(met).fold(bounds(f, &conditions, passed).1, u64::min)
    }

    /// A counter that goes up by one from below a fixed end, and goes on only while it is not that end, stays below it.
    fn meeting_point(&self, next: Value, conditions: &Conditions) -> Option<u64> {
        let (f, header) = (self.function, self.schedule.block(self.value));
        let unequal = conditions.iter().filter(|condition| !condition.1);
        let (end, slack) = unequal
            .filter_map(|&(test, _)| {
                f.partner(Op::Eq, test, next)
                    .map(|end| (end, 1))
                    .or(f.partner(Op::Eq, test, self.value).map(|end| (end, 0)))
            })
            .find(|&(end, _)| !self.dominators.dominates(header, self.schedule.earliest(end)))?;
        let (least, most) = bounds(f, &super::conditions::conditions(f, self.dominators, header), end);
        let starts_below = |&arg: &Value| arg == next || f[arg].known.max.saturating_add(slack) <= least;
        let only_here = f[self.value].args.iter().filter(|&&arg| arg == next).count() == 1;
        (only_here && f[self.value].args.iter().all(starts_below))
            .then(|| most.min(f[end].known.max).saturating_sub(slack))
    }
}
