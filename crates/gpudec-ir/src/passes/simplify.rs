//! Rebuilds a function from its live values. That applies the rules, merges equal values and drops dead ones.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::MOST_ROUNDS;
use super::tidy::tidy;
use crate::analysis::{Marks, live_values, refine_phis, reverse_postorder};
use crate::rules::{RuleSet, Stage};
use crate::{Args, Block, Builder, Function, Node, Op, Value};

pub fn simplify(function: &mut Function, rules: &RuleSet) {
    function.forget_layout();
    for round in 0..MOST_ROUNDS {
        let reshaped = tidy(function);
        let order = reverse_postorder(|block| function[block].terminator.successors());
        merge_phis(function, &order);
        let live = live_values(function, &order);
        let is_settled = |&value: &Value| function[value].settled.is_some();
        let outcome = if round > 0 && !reshaped && live.iter().all(is_settled) {
            sweep(function, live)
        } else {
            rebuild(function, &order, live, rules)
        };
        let is_sharper = (outcome.touches_phis || reshaped) && rules.stage > Stage::Wave && refine_phis(function);
        if !(is_sharper || reshaped || outcome.may_go_on) {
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
fn merge_phis(function: &mut Function, order: &[Block]) {
    merge_cycles(function, order);
    let (mut changed, mut seen) = (true, FxHashMap::<Args, Value>::default());
    while std::mem::take(&mut changed) {
        for &block in order {
            seen.clear();
            for phi in std::mem::take(&mut function[block].phis) {
                let args: Args =
                    (0..function[phi].args.len()).map(|edge| resolve(function, function[phi].args[edge])).collect();
                let equal = only_input(function, phi, &args).unwrap_or_else(|| *seen.entry(args).or_insert(phi));
                function.replace(phi, equal);
                function[block].phis.extend((equal == phi).then_some(phi));
                changed |= equal != phi;
            }
        }
    }
}

/// Replaces the phis that only pass one value round among themselves, by assuming that of all until it is disproved.
fn merge_cycles(function: &mut Function, order: &[Block]) {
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
            return;
        }
    }
}

fn only_input(function: &Function, phi: Value, args: &[Value]) -> Option<Value> {
    let inputs = || args.iter().copied().filter(|&arg| arg != phi);
    let defined = inputs().find(|&arg| function[arg].op != Op::Undef).or(inputs().next())?;
    // Junk may be taken for a value that exists everywhere.
    let is_everywhere = function[defined].args.is_empty() && !function[defined].op.is_pinned();
    inputs().all(|arg| arg == defined || is_everywhere && function[arg].op == Op::Undef).then_some(defined)
}

#[derive(Default)]
struct Outcome {
    /// Something changed that can decide a branch, merge phis, or leave a value unused.
    may_go_on: bool,
    /// What is known of some phi may be out of date.
    touches_phis: bool,
}

/// Takes what has died out of the blocks. That is all that is left to do when no value has changed.
fn sweep(function: &mut Function, live: Vec<Value>) -> Outcome {
    let (is_live, mut outcome) = (Marks::of(function, &live), Outcome::default());
    for list in function.blocks.values_mut().flat_map(|data| [&mut data.phis, &mut data.body]) {
        let before = list.len();
        list.retain(|&value| is_live.contains(value));
        outcome.may_go_on |= list.len() < before;
    }
    function.live = Some(live).filter(|_| !outcome.may_go_on);
    outcome
}

/// Only what has been touched, and what is computed from that, goes through the rules again.
fn rebuild(function: &mut Function, order: &[Block], live: Vec<Value>, rules: &RuleSet) -> Outcome {
    let signature = std::mem::take(&mut function.signature);
    let old = std::mem::replace(function, Function::with_capacity(signature, live.len() + live.len() / 8));
    let mut b = Builder::new(function, rules);
    let mut blocks: SecondaryMap<Block, Block> = SecondaryMap::new();
    order[1..].iter().for_each(|&block| blocks[block] = b.add_block());

    let mut values: Vec<Option<Value>> = vec![None; old.value_count()];
    let mapped = |values: &[Option<Value>], args: &[Value]| -> Args {
        let mut args = Args::from_slice(args);
        args.iter_mut()
            .for_each(|arg| *arg = values[arg.index()].expect("what a live value uses is live, and comes first"));
        args
    };
    let (mut touched, mut outcome) = (Marks::new(&old), Outcome::default());
    for value in live {
        let node = &old[value];
        let args = if node.op == Op::Phi { Args::new() } else { mapped(&values, &node.args) };
        let has_touched_operand = node.op != Op::Phi && node.args.iter().any(|&arg| touched.contains(arg));
        let is_settled = node.settled.is_some_and(|stage| !rules.has_later(node.op, stage)) && !has_touched_operand;
        let copy = |function: &mut Function, args: Args| {
            function.nodes.push(Node { args, settled: Some(rules.stage), ..*node })
        };
        b.origin = node.origin;
        let (new, is_new) = match node.op {
            Op::Copy => (args[0], true),
            Op::Expect(_) if b.is_constant(args[0], 1) => continue,
            Op::Phi => (copy(&mut b, args), node.settled.is_none()),
            op if op.is_pinned() && is_settled => (copy(&mut b, args), false),
            op if op.is_pinned() => {
                let new = b.unplaced(op, node.ty, &args);
                b.nodes[new].settled = Some(rules.stage);
                (new, node.settled.is_none() || !op.accesses_memory())
            }
            op if is_settled => {
                (b.intern_with(op, node.ty, &args, |function| copy(function, Args::from_slice(&args))), false)
            }
            op => {
                let new = b.build(op, node.ty, &args);
                let is_rewritten = b[new].op != op || b[new].args != args;
                outcome.may_go_on |= is_rewritten;
                (new, is_rewritten || has_touched_operand || node.settled.is_none())
            }
        };
        outcome.may_go_on |= node.op == Op::Copy;
        values[value.index()] = Some(new);
        if is_new {
            touched.insert(value);
        }
    }
    for &block in order {
        let (data, new) = (&old[block], blocks[block]);
        for &phi in &data.phis {
            let Some(copy) = values[phi.index()] else { continue };
            b.nodes[copy].args = mapped(&values, &old[phi].args);
            b[new].phis.push(copy);
            let is_outdated =
                old[phi].settled <= Some(Stage::Wave) || old[phi].args.iter().any(|&arg| touched.contains(arg));
            outcome.touches_phis |= is_outdated && old[phi].ty.is_int();
        }
        b[new].body = data.body.iter().filter_map(|&value| values[value.index()]).collect();
        b[new].predecessors = data.predecessors.iter().map(|&from| blocks[from]).collect();
        b[new].terminator = data.terminator.map(|test| values[test.index()].unwrap_or(test), |target| blocks[target]);
        outcome.may_go_on |= b[new].phis.len() + b[new].body.len() < data.phis.len() + data.body.len();
    }
    outcome
}
