//! Rebuilds a function from its live values. That applies the rules, merges equal values and drops dead ones.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::MOST_ROUNDS;
use super::tidy::tidy;
use crate::analysis::{live_values, refine_phis, reverse_postorder};
use crate::rules::RuleSet;
use crate::{Args, Block, Builder, Function, Op, Value};

pub fn simplify(function: &mut Function, rules: &RuleSet) {
    for round in 0..MOST_ROUNDS {
        let reshaped = tidy(function);
        let order = reverse_postorder(|block| function[block].terminator.successors());
        let merged = merge_phis(function, &order);
        let rewritten = rebuild(function, &order, rules);
        let has_phis = function.blocks().any(|block| !function[block].phis.is_empty());
        if has_phis && (round == 0 || rewritten) && refine_phis(function) {
            continue;
        }
        if !(reshaped || merged || rewritten) {
            break;
        }
    }
}

/// What a chain of copies ends in. Shortens the chain.
pub(super) fn resolve(function: &mut Function, value: Value) -> Value {
    let mut end = value;
    while let Some(next) = function.as_unary(Op::Copy, end) {
        end = next;
    }
    function.replace(value, end);
    end
}

/// Replaces the phis that have one input, or the same inputs as another.
fn merge_phis(function: &mut Function, order: &[Block]) -> bool {
    let mut merged = merge_cycles(function, order);
    loop {
        let mut changed = false;
        for &block in order {
            let mut seen: FxHashMap<Args, Value> = FxHashMap::default();
            for phi in std::mem::take(&mut function[block].phis) {
                let args: Args = function[phi].args.clone().into_iter().map(|arg| resolve(function, arg)).collect();
                let equal = only_input(function, phi, &args).unwrap_or_else(|| *seen.entry(args).or_insert(phi));
                function.replace(phi, equal);
                function[block].phis.extend((equal == phi).then_some(phi));
                changed |= equal != phi;
            }
        }
        if !changed {
            return merged;
        }
        merged = true;
    }
}

/// Replaces the phis that only pass one value round among themselves, by assuming that of all until it is disproved.
fn merge_cycles(function: &mut Function, order: &[Block]) -> bool {
    let phis: Vec<Value> = order.iter().flat_map(|&block| &function[block].phis).copied().collect();
    let mut equals: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for _ in 0..4 * MOST_ROUNDS {
        let mut changed = false;
        for &phi in &phis {
            let (mut equal, mut differ) = (None, false);
            for index in 0..function[phi].args.len() {
                let arg = resolve(function, function[phi].args[index]);
                let input = if function[arg].op == Op::Phi { equals[arg] } else { Some(arg) };
                differ |= input.is_some_and(|input| *equal.get_or_insert(input) != input);
            }
            let equal = if differ { Some(phi) } else { equal };
            changed |= std::mem::replace(&mut equals[phi], equal) != equal;
        }
        if !changed {
            phis.iter().for_each(|&phi| function.replace(phi, equals[phi].unwrap_or(phi)));
            order
                .iter()
                .for_each(|&block| function.blocks[block].phis.retain(|&phi| function.nodes[phi].op == Op::Phi));
            return phis.iter().any(|&phi| function[phi].op != Op::Phi);
        }
    }
    false
}

fn only_input(function: &Function, phi: Value, args: &[Value]) -> Option<Value> {
    let inputs = || args.iter().copied().filter(|&arg| arg != phi);
    let defined = inputs().find(|&arg| function[arg].op != Op::Undef).or(inputs().next())?;
    // Junk may be taken for a value that exists everywhere.
    let is_everywhere = function[defined].args.is_empty() && !function[defined].op.is_pinned();
    inputs().all(|arg| arg == defined || is_everywhere && function[arg].op == Op::Undef).then_some(defined)
}

/// Returns whether anything was rewritten or dropped.
fn rebuild(function: &mut Function, order: &[Block], rules: &RuleSet) -> bool {
    let signature = std::mem::take(&mut function.signature);
    let old = std::mem::replace(function, Function::new(signature));
    let mut b = Builder::new(function, rules);
    let mut blocks: SecondaryMap<Block, Block> = SecondaryMap::new();
    order[1..].iter().for_each(|&block| blocks[block] = b.add_block());

    let mut values: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mapped = |values: &SecondaryMap<Value, Option<Value>>, args: &[Value]| -> Args {
        args.iter().filter_map(|&arg| values[arg]).collect()
    };
    let mut changed = false;
    for value in live_values(&old, order) {
        let node = &old[value];
        let args = if node.op == Op::Phi { Args::new() } else { mapped(&values, &node.args) };
        b.origin = node.origin;
        values[value] = match node.op {
            Op::Copy => {
                changed = true;
                Some(args[0])
            }
            Op::Expect(_) if b.is_constant(args[0], 1) => None,
            Op::Phi => {
                let phi = b.unplaced(Op::Phi, node.ty, &[]);
                (b[phi].known, b[phi].shared) = (node.known, node.shared);
                Some(phi)
            }
            op if op.is_pinned() => Some(b.unplaced(op, node.ty, &args)),
            op => {
                let new = b.build(op, node.ty, &args);
                changed |= b[new].op != op || b[new].args != args;
                Some(new)
            }
        };
    }
    for &block in order {
        let (data, new) = (&old[block], blocks[block]);
        for &phi in &data.phis {
            let Some(copy) = values[phi] else { continue };
            b[copy].args = mapped(&values, &old[phi].args);
            b[new].phis.push(copy);
        }
        b[new].body = mapped(&values, &data.body).into_vec();
        b[new].predecessors = data.predecessors.iter().map(|&from| blocks[from]).collect();
        b[new].terminator = data.terminator.map(|test| values[test].unwrap_or(test), |target| blocks[target]);
        changed |= b[new].phis.len() + b[new].body.len() < data.phis.len() + data.body.len();
    }
    changed
}
