//! What is known of phis: found by assuming the best around each loop, and weakening that until it is true.
//! The branches on the way to an edge bound what it passes, which is how a counter gets its limit.

use cranelift_entity::SecondaryMap;

use super::conditions::{Conditions, bounds, conditions};
use super::live::postorder;
use super::{Dominators, Marks, sized};
use crate::types::low_bits;
use crate::{Block, Function, Known, Op, Type, Value};

const PATIENT_SWEEPS: u32 = 2;
const MOST_SWEEPS: u32 = 24;

/// Returns whether any phi is now better known.
pub(crate) fn refine_phis(function: &mut Function) -> bool {
    if function.blocks().all(|block| function[block].phis.iter().all(|&phi| !function[phi].ty.is_int())) {
        return false;
    }
    let dominators = function.control_flow().dominators;
    let mut homes: SecondaryMap<Value, Block> = sized(function.value_count());
    for &block in &dominators.order {
        function[block].phis.iter().chain(&function[block].body).for_each(|&value| homes[value] = block);
    }
    let has_loops = dominators.order.iter().any(|&block| dominators.is_header(block));
    let values = between_phis(function, &dominators, has_loops);
    let before: Vec<Known> = values.iter().map(|&value| function.known(value)).collect();
    let (mut pending, mut is_stable) = (Marks::of(function, &values), false);
    for sweep in 0..MOST_SWEEPS {
        let (mut changed, mut any_changed) = (Marks::new(function), false);
        for &value in &values {
            let node = &function[value];
            let has_news = || any_changed && node.args.iter().any(|&arg| changed.contains(arg));
            let known = match node.op {
                Op::Phi if node.ty.is_int() && (sweep == 0 || has_news() || dominators.is_header(homes[value])) => {
                    let phi = Phi { function, dominators: &dominators, homes: &homes, value };
                    Some(phi.known(&pending, sweep >= PATIENT_SWEEPS))
                }
                Op::Phi => None,
                op => has_news().then(|| function.known_of(op, node.ty, &node.args)),
            };
            if let Some(known) = known.filter(|&known| known != function.known(value)) {
                (function.known[value], any_changed) = (known, true);
                changed.insert(value);
            }
            pending.remove(value);
        }
        is_stable = !has_loops || sweep > 0 && !any_changed;
        if is_stable {
            break;
        }
    }
    let mut is_better = false;
    for (&value, old) in values.iter().zip(before) {
        let Known { zeros, max, sign_bits, .. } = function.known(value);
        if !is_stable {
            function.known[value] = old;
        } else if matches!(function[value].op, Op::Phi)
            && (zeros & !old.zeros != 0 || max < old.max || sign_bits > old.sign_bits)
        {
            (function.nodes[value].settled, is_better) = (None, true);
        }
    }
    is_better
}

/// The phis of integers, and what lies between them and their inputs or the tests of loops. Each comes after its operands
/// except along back edges.
fn between_phis(function: &Function, dominators: &Dominators, has_loops: bool) -> Vec<Value> {
    let (mut order, mut seen, mut stack) = (Vec::new(), Marks::new(function), Vec::new());
    let is_tracked = |value: Value| {
        let node = &function[value];
        (node.ty.is_int() || node.ty == Type::BOOL) && !node.op.accesses_memory()
    };
    for &block in &dominators.order {
        let (data, successors) = (&function[block], function[block].terminator.successors());
        let passed = successors.iter().flat_map(|&next| function.passed(block, next)).map(|(_, value)| value);
        let integers = data.phis.iter().copied().chain(passed).filter(|&value| function[value].ty.is_int());
        let condition = if has_loops { data.terminator.condition() } else { None };
        for root in integers.chain(condition) {
            postorder(function, root, |value| seen.insert(value) && is_tracked(value), &mut stack, &mut order);
        }
    }
    let mut depends = Marks::new(function);
    order.retain(|&value| {
        let node = &function[value];
        let passes_on = node.args.iter().any(|&arg| depends.contains(arg));
        (matches!(node.op, Op::Phi) || passes_on) && depends.insert(value)
    });
    order
}

struct Phi<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    /// The block of each pinned value.
    homes: &'a SecondaryMap<Value, Block>,
    value: Value,
}

impl Phi<'_> {
    /// What is `pending` has not been reached yet.
    fn known(&self, pending: &Marks, is_impatient: bool) -> Known {
        let (f, block) = (self.function, self.homes[self.value]);
        let node = &f[self.value];
        let old = (!pending.contains(self.value)).then_some(f.known(self.value));
        let edges = node
            .args
            .iter()
            .zip(&f[block].predecessors)
            .filter(|&(&arg, _)| !pending.contains(arg) && !matches!(f[arg].op, Op::Undef));
        let inputs = edges.map(|(&arg, &from)| {
            let known = f.known(arg);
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
        inputs.chain(old).reduce(Known::join).unwrap_or_else(|| f.known_of(Op::Undef, node.ty, &[]))
    }

    /// The most that a back edge can pass, by the conditions under which it is taken.
    fn limit(&self, passed: Value, latch: Block) -> u64 {
        let (f, conditions) = (self.function, conditions(self.function, self.dominators, latch));
        let (base, step) = f.with_constant(Op::Add, passed).unwrap_or((passed, 0));
        let stepped = bounds(f, &conditions, base).1.checked_add(step).filter(|&most| most <= f[passed].ty.mask());
        let doubled = f
            .with_constant(Op::Shl, passed)
            .and_then(|(base, count)| bounds(f, &conditions, base).1.checked_mul(1 << (count % 64)));
        let met = (base == self.value && step == 1).then(|| self.meeting_point(passed, &conditions)).flatten();
        stepped.into_iter().chain(doubled).chain(met).fold(bounds(f, &conditions, passed).1, u64::min)
    }

    fn is_fixed_before(&self, value: Value, header: Block, depth: u32) -> bool {
        let node = &self.function[value];
        if node.op.is_pinned() {
            return !self.dominators.dominates(header, self.homes[value]);
        }
        node.args.iter().all(|&arg| depth > 0 && self.is_fixed_before(arg, header, depth - 1))
    }

    /// A counter that goes up by one from below a fixed end, and goes on only while it is not that end, stays below it.
    fn meeting_point(&self, next: Value, conditions: &Conditions) -> Option<u64> {
        let (f, header) = (self.function, self.homes[self.value]);
        let unequal = conditions.iter().filter(|condition| !condition.1);
        let (end, slack) = unequal
            .filter_map(|&(test, _)| {
                f.partner(Op::Eq, test, next)
                    .map(|end| (end, 1))
                    .or(f.partner(Op::Eq, test, self.value).map(|end| (end, 0)))
            })
            .find(|&(end, _)| self.is_fixed_before(end, header, 8))?;
        let (least, most) = bounds(f, &super::conditions::conditions(f, self.dominators, header), end);
        let starts_below = |&arg: &Value| arg == next || f.known(arg).max.saturating_add(slack) <= least;
        let only_here = f[self.value].args.iter().filter(|&&arg| arg == next).count() == 1;
        (only_here && f[self.value].args.iter().all(starts_below))
            .then(|| most.min(f.known(end).max).saturating_sub(slack))
    }
}
