//! Replaces the phis that have one input, or the same inputs as another.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::analysis::sized;
use crate::node::copy_args;
use crate::{Args, Function, Op, Value};

/// How often the assumptions about a cycle of phis may be corrected.
const MOST_SWEEPS: usize = 32;

/// The blocks must be numbered in reverse postorder. Returns whether any phi went.
pub fn merge(function: &mut Function) -> bool {
    let has_cycles = function
        .blocks
        .iter()
        .any(|(block, data)| !data.phis.is_empty() && data.predecessors.iter().any(|&from| from >= block));
    let mut is_changed = has_cycles && merge_cycles(function);
    while merge_plain(function) {
        is_changed = true;
        if !has_cycles {
            break;
        }
    }
    is_changed
}

fn merge_plain(function: &mut Function) -> bool {
    let (mut is_changed, mut seen) = (false, FxHashMap::<Args, Value>::default());
    for block in function.blocks() {
        let mut phis = std::mem::take(&mut function[block].phis);
        let count = phis.len();
        if count > 1 {
            seen.clear();
            seen.shrink_to(4 * count);
        }
        phis.retain(|&phi| {
            let mut args = copy_args(&function.nodes[phi].args);
            args.iter_mut().for_each(|arg| *arg = function.resolve(*arg));
            let equal = match only_input(function, phi, &args) {
                Some(only) => only,
                None if count > 1 => *seen.entry(args).or_insert(phi),
                None => phi,
            };
            function.replace(phi, equal);
            equal == phi
        });
        is_changed |= phis.len() < count;
        function[block].phis = phis;
    }
    is_changed
}

/// Replaces the phis that only pass one value round among themselves, by assuming that of all until it is disproved.
fn merge_cycles(function: &mut Function) -> bool {
    let phis: Vec<Value> = function.blocks.values().flat_map(|data| &data.phis).copied().collect();
    let mut equals: SecondaryMap<Value, PackedOption<Value>> = sized(function.value_count());
    for _ in 0..MOST_SWEEPS {
        let mut changed = false;
        for &phi in &phis {
            let (mut equal, mut differ) = (None, false);
            for index in 0..function[phi].args.len() {
                let arg = function.resolve(function.nodes[phi].args[index]);
                let input = if matches!(function[arg].op, Op::Phi) { equals[arg].expand() } else { Some(arg) };
                differ = input.is_some_and(|input| *equal.get_or_insert(input) != input);
                if differ {
                    break;
                }
            }
            let equal = if differ { Some(phi) } else { equal };
            changed |= std::mem::replace(&mut equals[phi], equal.into()).expand() != equal;
        }
        if !changed {
            phis.iter().for_each(|&phi| function.replace(phi, equals[phi].expand().unwrap_or(phi)));
            let is_phi = |phi: &Value| matches!(function.nodes[*phi].op, Op::Phi);
            function.blocks.values_mut().for_each(|data| data.phis.retain(is_phi));
            return !phis.iter().all(is_phi);
        }
    }
    false
}

fn only_input(function: &Function, phi: Value, args: &[Value]) -> Option<Value> {
    let inputs = || args.iter().copied().filter(|&arg| arg != phi);
    let defined = inputs().find(|&arg| !matches!(function[arg].op, Op::Undef)).or(inputs().next())?;
    // Junk may be taken for a value that exists everywhere.
    let is_everywhere = function[defined].args.is_empty() && !function[defined].op.is_pinned();
    inputs().all(|arg| arg == defined || is_everywhere && function[arg].op == Op::Undef).then_some(defined)
}
