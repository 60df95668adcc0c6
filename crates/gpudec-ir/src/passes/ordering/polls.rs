//! Loops that wait for another work-item. A compiler takes a plain load out of a loop in which nothing changes it, so one
//! that is still there was volatile or atomic.
//!
//! ```text
//! spin: %seen = load plain %flag             spin: %seen = load volatile %flag
//!       branch (eq %seen 0) spin done   =>         branch (eq %seen 0) spin done
//! done:                                      done: fence acquire group
//! ```

use rustc_hash::FxHashSet;

use super::{shared_space, writes};
use crate::analysis::Layout;
use crate::analysis::aliases::{base_of, may_overlap};
use crate::passes::pass::Pass;
use crate::{Access, Block, Builder, Fence, Function, Op, Order, Scope, Space, Type, Value};

pub const PASS: Pass = Pass::new("polls", keep_polling);

/// The most places that are told apart. Past that, any write may be to one of them.
const MOST_FLAGS: usize = 16;

#[derive(Default)]
struct Polling {
    /// The accesses whose values decide when the loop ends.
    flags: Vec<Value>,
    /// The other loads that a compiler would have hoisted.
    samples: Vec<Value>,
    exits: Vec<(Block, Block)>,
}

fn keep_polling(b: &mut Builder) -> bool {
    if b.blocks().count() == 1 {
        return false;
    }
    let layout = b.layout();
    let headers = layout.loops.order.iter().filter(|&&block| layout.loops.is_header(block));
    let loops: Vec<Polling> = headers.filter_map(|&header| polling(b, &layout, header)).collect();
    let (mut flags, mut fences, mut acquiring) = (Vec::new(), Vec::new(), FxHashSet::default());
    for own in &loops {
        for &access in own.flags.iter().chain(&own.samples) {
            if let Op::Load(_) = b[access].op {
                b[access].op = Op::Load(Access::Volatile);
            }
        }
        flags.extend(&own.flags);
        // What the loop has waited for must not be read before it. Most GPUs need no instruction for that.
        let Some(&flag) = own.flags.first() else { continue };
        b.origin = b[flag].origin;
        for &(from, to) in &own.exits {
            let next = b.skip_empty(from, to).1;
            let is_header = layout.loops.is_header(next);
            if acquiring.insert((is_header.then_some(from), next)) {
                let block = if is_header { b.split_edge(from, to) } else { next };
                fences.push((block, b.unplaced(Op::Fence(Fence::all(Order::Acquire, Scope::Group)), Type::VOID, &[])));
            }
        }
    }
    fences.into_iter().for_each(|(block, fence)| b[block].body.insert(0, fence));
    if !flags.is_empty() {
        release_flags(b, &flags);
    }
    !loops.is_empty()
}

/// A write that a loop may be waiting for must happen, and after what it announces.
fn release_flags(b: &mut Builder, flags: &[Value]) {
    let sets_flag = |f: &Function, write: Value| {
        let is_hit = |&flag: &Value| {
            shared_space(f, flag) == shared_space(f, write)
                && base_of(f, flag) == base_of(f, write)
                && may_overlap(f, [flag, write])
        };
        flags.len() > MOST_FLAGS || !flags.contains(&write) && flags.iter().any(is_hit)
    };
    for block in b.blocks() {
        for value in std::mem::take(&mut b[block].body) {
            if shared_space(b, value).is_some() && writes(b, value) && sets_flag(b, value) {
                b.origin = b[value].origin;
                b.append(block, Op::Fence(Fence::all(Order::Release, Scope::Group)), Type::VOID, &[]);
                if let Op::Store(_) = b[value].op {
                    b[value].op = Op::Store(Access::Volatile);
                }
            }
            b[block].body.push(value);
        }
    }
}

fn polling(f: &Function, layout: &Layout, header: Block) -> Option<Polling> {
    let Layout { dominators, loops, schedule } = layout;
    let steps = || loops.body(header).iter().flat_map(|&block| f[block].body.iter().copied());
    let accesses = || steps().filter(|&value| shared_space(f, value).is_some());
    let varies = |value: Value| loops.contains(header, schedule.earliest(value));
    // A loop that carries nothing from round to round, and writes nothing, can only be waiting.
    let is_idle = f[header].phis.is_empty() && !steps().any(|value| writes(f, value));
    let is_steady = |&access: &Value| !matches!(f[access].op, Op::Store(_)) && (is_idle || !varies(f[access].args[0]));
    let steady: Vec<Value> = accesses().filter(is_steady).collect();
    if steady.is_empty() || steps().any(|value| matches!(f[value].op, Op::Barrier(_) | Op::Invoke(_))) {
        return None;
    }

    let mut found = Polling::default();
    for &block in loops.body(header) {
        let outside = f[block].terminator.successors().iter().filter(|&&next| !loops.contains(header, next));
        found.exits.extend(outside.map(|&next| (block, next)));
    }
    let mut work: Vec<Value> = found.exits.iter().filter_map(|exit| f[exit.0].terminator.condition()).collect();
    let mut tested = FxHashSet::default();
    while let Some(value) = work.pop() {
        if varies(value) && tested.insert(value) {
            work.extend(&f[value].args);
        }
    }
    // A loop around an atomic that is computed afresh each time tries an update again, and waits for nobody.
    let is_update =
        |&value: &Value| matches!(f[value].op, Op::Atomic(_)) && f[value].args[1..].iter().any(|&arg| varies(arg));
    if tested.iter().any(is_update) {
        return None;
    }
    let counts = f[header].phis.iter().any(|phi| tested.contains(phi));
    let written: FxHashSet<Space> =
        accesses().filter(|&value| writes(f, value)).filter_map(|value| shared_space(f, value)).collect();
    let has_other_writes = accesses().any(|value| writes(f, value) && !(tested.contains(&value) && is_steady(&value)));
    let latches = f[header].predecessors.iter().copied().filter(|&from| loops.contains(header, from));
    let last_sure =
        latches.chain(found.exits.iter().map(|exit| exit.0)).reduce(|one, other| dominators.meet(one, other))?;
    for access in steady {
        let is_changed = shared_space(f, access).is_some_and(|space| written.contains(&space));
        // A compiler leaves a load in a loop that may end before it, and makes no scalar load of a volatile one.
        let is_hoistable = f[access].op != Op::Load(Access::Unmasked)
            && !is_changed
            && dominators.dominates(schedule.block(access), last_sure);
        match (f[access].op, tested.contains(&access)) {
            (Op::Atomic(_), true) if !counts && !has_other_writes => found.flags.push(access),
            (Op::Atomic(_), _) => {}
            (_, is_tested) if is_idle || is_tested && (is_hoistable || !counts) => found.flags.push(access),
            (Op::Load(Access::Plain), _) if is_hoistable => found.samples.push(access),
            _ => {}
        }
    }
    (!found.flags.is_empty() || !found.samples.is_empty()).then_some(found)
}
