//! Leaves one fence for each place where the code orders its accesses, and none where there is nothing to order.
//!
//! ```text
//! store %data %x         =>    store %data %x
//! fence wait.stores            fence release.device
//! atomic add %count 1          atomic add %count 1
//! fence wait.memory
//! return                       return
//! ```

use super::{Around, shared_space, writes};
use crate::analysis::aliases::{qualifiers, root};
use crate::passes::pass::Pass;
use crate::{Access, Block, Builder, Fence, Function, Op, Order, Scope, Value, Wait};

pub const PASS: Pass = Pass::new("fences", settle_fences);

fn settle_fences(b: &mut Builder) -> bool {
    if !b.pinned().any(|(_, value)| matches!(b[value].op, Op::Fence(_))) {
        return false;
    }
    for block in b.blocks() {
        explain_waits(b, block);
        merge_neighbours(b, block);
    }
    drop_idle(b);
    true
}

/// A wait for stores releases them, unless it is a part of what follows. Straight after a store it is also how a volatile
/// one ends, and a volatile store is as good where no other is under way.
fn explain_waits(b: &mut Builder, block: Block) {
    let is_step =
        |&value: &Value| shared_space(b, value).is_some() || matches!(b[value].op, Op::Fence(_) | Op::Barrier(_));
    let steps: Vec<Value> = b[block].body.iter().copied().filter(is_step).collect();
    for (index, &wait) in steps.iter().enumerate() {
        let Op::Fence(Fence::Wait(kind)) = b[wait].op else { continue };
        let next = steps.get(index + 1).map(|&next| b[next].op);
        if let Some(Op::Barrier(_) | Op::Fence(_)) = next {
            b.remove(wait);
            continue;
        }
        if kind != Wait::LastStore {
            b[wait].op = Op::Fence(Fence::all(Order::Release, Scope::Device));
            continue;
        }
        // One instruction may have become several stores.
        let last = index.checked_sub(1).map(|last| b[steps[last]].origin);
        let is_last = |step: &&Value| matches!(b[**step].op, Op::Store(_)) && Some(b[**step].origin) == last;
        let (earlier, stores) =
            steps[..index].split_at(index - steps[..index].iter().rev().take_while(is_last).count());
        let is_declared = stores.iter().any(|&store| is_volatile(b, store));
        let is_alone =
            !stores.is_empty() && earlier.last().is_none_or(|&other| b[other].op != Op::Store(Access::Plain));
        let publishes = matches!(next, Some(Op::Atomic(_)));
        if is_declared {
            b.remove(wait);
        } else if is_alone && !publishes {
            stores.iter().for_each(|&store| b[store].op = Op::Store(Access::Volatile));
            // Volatile accesses keep their order among themselves.
            let is_next_volatile = steps.get(index + 1).is_some_and(|&next| is_volatile(b, next))
                || steps.get(index + 2).is_some_and(|&later| b[later].op == b[wait].op);
            match is_next_volatile {
                true => b.remove(wait),
                false => b[wait].op = Op::Fence(Fence::all(Order::Release, Scope::Group)),
            }
        } else {
            b[wait].op = Op::Fence(Fence::all(Order::Release, Scope::Device));
        }
    }
}

fn is_volatile(f: &Function, access: Value) -> bool {
    matches!(f[access].op, Op::Load(Access::Volatile) | Op::Store(Access::Volatile))
        || f[access].args.first().is_some_and(|&pointer| qualifiers(f, root(f, pointer)).volatile)
}

/// A barrier is a fence for its group already, and one fence is as good as two.
fn merge_neighbours(b: &mut Builder, block: Block) {
    let is_step = |&step: &Value| b[step].op.has_effect() || b[step].op.accesses_memory();
    let steps: Vec<(Value, Op)> =
        b[block].body.iter().copied().filter(is_step).map(|step| (step, b[step].op)).collect();
    for run in steps.split(|step| !matches!(step.1, Op::Fence(_) | Op::Barrier(_))) {
        let has_barrier = run.iter().any(|step| matches!(step.1, Op::Barrier(_)));
        for side in run.split(|step| matches!(step.1, Op::Barrier(_))) {
            let fences = side.iter().filter_map(|step| match step.1 {
                Op::Fence(Fence::Orders(order, scope, _)) => Some((order, scope)),
                _ => None,
            });
            let Some((order, scope)) = fences.reduce(|all, own| (all.0.union(own.0), all.1.max(own.1))) else {
                continue;
            };
            b[side[0].0].op = Op::Fence(Fence::all(order, scope));
            side[usize::from(!has_barrier || scope > Scope::Group)..].iter().for_each(|step| b.remove(step.0));
        }
    }
}

/// A release needs an access on each side. An acquire at the group's scope needs one after it.
fn drop_idle(b: &mut Builder) {
    if b.signature.frame.is_some() {
        return;
    }
    let f: &Function = b;
    let is_unknown = |value: Value| matches!(f[value].op, Op::Gap { .. } | Op::Invoke(_) | Op::Builtin(_));
    let accesses = Around::new(f, |value| is_unknown(value) || shared_space(f, value).is_some());
    let stores = Around::new(f, |value| is_unknown(value) || shared_space(f, value).is_some() && writes(f, value));
    let mut changes = Vec::new();
    for block in f.blocks() {
        for (index, &value) in f[block].body.iter().enumerate() {
            let Op::Fence(Fence::Orders(order, scope, _)) = f[value].op else { continue };
            if !accesses.follows(block, index) || order == Order::Release && !accesses.precedes(block, index) {
                changes.push((value, None));
            } else if order == Order::AcquireRelease && !stores.precedes(block, index) {
                changes.push((value, Some(Fence::all(Order::Acquire, scope))));
            }
        }
    }
    for (value, fence) in changes {
        match fence {
            Some(fence) => b[value].op = Op::Fence(fence),
            None => b.remove(value),
        }
    }
}
