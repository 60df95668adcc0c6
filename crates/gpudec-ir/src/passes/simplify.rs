//! Rebuilds a function from its live values. That applies the rules, merges equal values and drops dead ones.

use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::MOST_ROUNDS;
use super::tidy::tidy;
use crate::analysis::{Live, Marks, live_values, refine_phis, sized};
use crate::function::copy_args;
use crate::rules::{RuleSet, Stage};
use crate::{Args, Block, Builder, Function, Node, Op, Value};

pub fn simplify(function: &mut Function, rules: &RuleSet) {
    function.forget_layout();
    for round in 0..MOST_ROUNDS {
        let (reshaped, order) = tidy(function);
        merge_phis(function, &order);
        let live = live_values(function, &order);
        let is_settled = |&value: &Value| function[value].settled.is_some();
        let outcome = if round > 0 && !reshaped && live.iter().all(is_settled) {
            sweep(function, live)
        } else {
            rebuild(function, &order, live, rules)
        };
        let has_news = reshaped || outcome.touches_phis && (round == 0 || outcome.may_go_on);
        let is_sharper = has_news && (Stage::Item..Stage::Lower).contains(&rules.stage) && refine_phis(function);
        if !(is_sharper || reshaped || outcome.may_go_on) {
            break;
        }
    }
}

/// Whether rules that are new to a simplified function change anything. Trying them costs less than a rebuild.
pub(super) fn has_work_for_new_rules(b: &mut Builder) -> bool {
    let rules = b.rules();
    b.live().values.iter().any(|&value| {
        let node = &b[value];
        if node.op.is_pinned() || node.settled.is_some_and(|stage| !rules.has_later(node.op, stage)) {
            return false;
        }
        let (op, ty, args) = (node.op, node.ty, copy_args(&node.args));
        b.origin = node.origin;
        b.build(op, ty, &args) != value
    })
}

/// What a chain of copies ends in. Shortens the chain.
pub(super) fn resolve(function: &mut Function, value: Value) -> Value {
    if !matches!(function[value].op, Op::Copy) {
        return value;
    }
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
                let mut args = copy_args(&function[phi].args);
                args.iter_mut().for_each(|arg| *arg = resolve(function, *arg));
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
    let mut equals: SecondaryMap<Value, Option<Value>> =
        sized(if phis.is_empty() { 0 } else { function.value_count() });
    for _ in 0..4 * MOST_ROUNDS {
        let mut changed = false;
        for &phi in &phis {
            let (mut equal, mut differ) = (None, false);
            for index in 0..function[phi].args.len() {
                let arg = resolve(function, function[phi].args[index]);
                let input = if matches!(function[arg].op, Op::Phi) { equals[arg] } else { Some(arg) };
                differ |= input.is_some_and(|input| *equal.get_or_insert(input) != input);
            }
            let equal = if differ { Some(phi) } else { equal };
            changed |= std::mem::replace(&mut equals[phi], equal) != equal;
        }
        if !changed {
            phis.iter().for_each(|&phi| function.replace(phi, equals[phi].unwrap_or(phi)));
            order.iter().for_each(|&block| {
                function.blocks[block].phis.retain(|&phi| matches!(function.nodes[phi].op, Op::Phi))
            });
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
    function.live = (!outcome.may_go_on).then(|| Arc::new(Live::new(function, live)));
    outcome
}

/// What became of the old function's values.
struct Renaming {
    values: Vec<PackedOption<Value>>,
    touched: Marks,
}

impl Renaming {
    fn get(&self, old: Value) -> Option<Value> {
        self.values[old.index()].expand()
    }

    /// Returns whether any of them has been touched.
    #[inline]
    fn apply(&self, args: &mut [Value]) -> bool {
        args.iter_mut().fold(false, |is_touched, arg| {
            let old = std::mem::replace(arg, self.get(*arg).expect("what a live value uses is live, and comes first"));
            is_touched | self.touched.contains(old)
        })
    }
}

/// Only what has been touched, and what is computed from that, goes through the rules again.
fn rebuild(function: &mut Function, order: &[Block], live: Vec<Value>, rules: &RuleSet) -> Outcome {
    let signature = std::mem::take(&mut function.signature);
    let mut old = std::mem::replace(function, Function::with_capacity(signature, live.len() + live.len() / 4));
    let mut b = Builder::new(function, rules);
    let mut renaming = Renaming { values: vec![None.into(); old.value_count()], touched: Marks::new(&old) };
    let mut outcome = Outcome::default();
    for value in live {
        let node = &mut old.nodes[value];
        let is_phi = matches!(node.op, Op::Phi);
        let has_touched_operand = !is_phi && renaming.apply(&mut node.args);
        let (node, args) = (&*node, if is_phi { &[] } else { node.args.as_slice() });
        let is_settled = !has_touched_operand && node.settled.is_some_and(|stage| !rules.has_later(node.op, stage));
        let copy = |function: &mut Function| {
            let (args, settled) = (copy_args(args), Some(rules.stage));
            function.nodes.push(Node { args, settled, first_user: None.into(), ..*node })
        };
        b.origin = node.origin;
        let (new, is_new) = match node.op {
            Op::Copy => {
                outcome.may_go_on = true;
                (args[0], true)
            }
            Op::Expect(_) if b.is_constant(args[0], 1) => continue,
            Op::Phi => (copy(&mut b), node.settled.is_none()),
            op if op.is_pinned() && is_settled => (copy(&mut b), false),
            op if op.is_pinned() => {
                let new = b.unplaced(op, node.ty, args);
                b.nodes[new].settled = Some(rules.stage);
                (new, node.settled.is_none() || !op.accesses_memory())
            }
            op if is_settled => (b.intern_with(op, node.ty, args, copy), false),
            op => {
                let new = b.build(op, node.ty, args);
                let is_rewritten = b[new].op != op || b[new].args.iter().ne(args);
                outcome.may_go_on |= is_rewritten;
                (new, is_rewritten || has_touched_operand || node.settled.is_none())
            }
        };
        renaming.values[value.index()] = new.into();
        if is_new {
            renaming.touched.insert(value);
        }
    }

    let mut blocks: SecondaryMap<Block, Block> = sized(old.blocks.len());
    order.iter().enumerate().for_each(|(number, &block)| blocks[block] = Block::new(number));
    b.blocks = PrimaryMap::with_capacity(order.len());
    for &block in order {
        let mut data = std::mem::take(&mut old[block]);
        let before = data.phis.len() + data.body.len();
        for (phi, copy) in data.phis.iter().filter_map(|&phi| Some((phi, renaming.get(phi)?))) {
            let node = &mut old.nodes[phi];
            let is_outdated = renaming.apply(&mut node.args) || node.settled <= Some(Stage::Wave);
            outcome.touches_phis |= is_outdated && node.ty.is_int();
            b.nodes[copy].args = std::mem::take(&mut node.args);
        }
        for list in [&mut data.phis, &mut data.body] {
            list.retain_mut(|value| renaming.get(*value).map(|new| *value = new).is_some());
        }
        data.predecessors.iter_mut().for_each(|from| *from = blocks[*from]);
        data.terminator = data.terminator.map(|test| renaming.get(test).unwrap_or(test), |target| blocks[target]);
        outcome.may_go_on |= data.phis.len() + data.body.len() < before;
        b.blocks.push(data);
    }
    outcome
}
