//! Keeps the waits that are there for a store, and so release it. Most are there for a load, and go. Wave form.
//!
//! ```text
//! %x = load plain %in          %x = load plain %in
//! fence wait memory
//! store plain %data %x    =>   store plain %data %x
//! fence wait memory            fence wait stores
//! atomic add %flag 1           atomic add %flag 1
//! ```

use cranelift_entity::SecondaryMap;

use crate::analysis::{Live, Marks, reverse_postorder};
use crate::passes::pass::Pass;
use crate::{Access, AtomicOp, Block, Builder, Fence, Function, Op, Order, Scope, Space, Terminator, Value, Wait};

pub const PASS: Pass = Pass::new("waits", sort_waits);

/// How many blocks are searched for what follows a wait. Each change of the mask starts one.
const MOST_PASSED: usize = 8;
/// How many of the values that an atomic is made from are searched for a load.
const MOST_OPERANDS: usize = 256;

/// What may be under way in one counter, on some path.
#[derive(Clone, Copy, Default, PartialEq)]
struct Queue {
    has_store: bool,
    /// A wait for it may be a wait for the stores too, since compilers do not always count those that came later.
    has_load: bool,
}

impl Queue {
    fn union(self, other: Queue) -> Queue {
        Queue { has_store: self.has_store | other.has_store, has_load: self.has_load | other.has_load }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Queues {
    memory: Queue,
    local: Queue,
}

impl Queues {
    /// `used` holds the atomics whose results are used, if there are any atomics.
    fn pass(&mut self, f: &Function, value: Value, used: Option<&Marks>) {
        let node = &f[value];
        match node.op {
            Op::Fence(Fence::Wait(Wait::Local)) => self.local = Queue::default(),
            Op::Fence(Fence::Wait(_)) => self.memory = Queue::default(),
            Op::Builtin(_) | Op::Gap { .. } => self.memory.has_load = true,
            Op::Call(_) => self.local.has_load = true,
            op if op.accesses_memory() => {
                let space = f[node.args[0]].ty.space();
                let is_scalar = op == Op::Load(Access::Unmasked) && space != Some(Space::Private);
                let queue = if is_scalar || space == Some(Space::Local) { &mut self.local } else { &mut self.memory };
                let gives_value = matches!(op, Op::Load(_)) || used.is_some_and(|used| used.contains(value));
                queue.has_load |= gives_value;
                queue.has_store |= !gives_value && space != Some(Space::Private);
            }
            _ => {}
        }
    }
}

fn sort_waits(b: &mut Builder) -> bool {
    if !b.mentions(|op| matches!(op, Op::Fence(Fence::Wait(_)))) {
        return false;
    }
    let used = b.mentions(|op| matches!(op, Op::Atomic(_))).then(|| {
        let operands = Live::of(b).values.iter().flat_map(|&user| b[user].args.clone()).collect::<Vec<_>>();
        Marks::of(b, &operands)
    });
    let order = reverse_postorder(|block| b[block].terminator.successors());
    let mut at_start: SecondaryMap<Block, Queues> = SecondaryMap::new();
    let mut is_unsettled = true;
    while std::mem::take(&mut is_unsettled) {
        for &block in &order {
            let mut queues = at_start[block];
            b[block].body.iter().for_each(|&value| queues.pass(b, value, used.as_ref()));
            for &next in b[block].terminator.successors() {
                let old = at_start[next];
                at_start[next] =
                    Queues { memory: old.memory.union(queues.memory), local: old.local.union(queues.local) };
                is_unsettled |= at_start[next] != old && next <= block;
            }
        }
    }
    let mut verdicts = Vec::new();
    for &block in &order {
        let mut queues = at_start[block];
        for (index, &value) in b[block].body.iter().enumerate() {
            if let Op::Fence(Fence::Wait(wait)) = b[value].op {
                verdicts.push((value, meaning(b, wait, queues, block, index)));
            }
            queues.pass(b, value, used.as_ref());
        }
    }
    for (wait, fence) in verdicts {
        match fence {
            Some(fence) => b[wait].op = Op::Fence(fence),
            None => b.remove(wait),
        }
    }
    true
}

fn meaning(f: &Function, wait: Wait, queues: Queues, block: Block, index: usize) -> Option<Fence> {
    let queue = if wait == Wait::Local { queues.local } else { queues.memory };
    if !queue.has_store {
        return None;
    }
    let next = next_step(f, block, index);
    let atomic = next.filter(|&next| matches!(f[next].op, Op::Atomic(_)));
    let last = f[block].body[..index].iter().rfind(|&&value| f[value].op.accesses_memory());
    let follows_store = last.is_some_and(|&last| matches!(f[last].op, Op::Store(_)));
    let starts_write = next.is_some_and(|next| {
        (atomic.is_some() || follows_store && matches!(f[next].op, Op::Store(_)))
            && f[next].origin == f[f[block].body[index]].origin.wrapping_add(4)
    });
    let may_be_for_load = match wait {
        Wait::Memory | Wait::Operand if queue.has_load && atomic.is_some() && !starts_write => {
            atomic.is_some_and(|atomic| awaits_last_loads(f, atomic, &f[block].body[..index]))
        }
        Wait::Memory => queue.has_load && !starts_write,
        // The compiler may have seen a path with a load on it that the lifter has ruled out.
        Wait::Operand => queue.has_load || !follows_store && !starts_write,
        Wait::Local => queue.has_load,
        Wait::Stores | Wait::LastStore => false,
    };
    if may_be_for_load {
        return None;
    }
    match (wait, next.map(|next| f[next].op)) {
        (Wait::Local, _) => {
            let is_local = atomic.is_some_and(|atomic| f[f[atomic].args[0]].ty.space() == Some(Space::Local));
            (is_local && !f.signature.is_one_wavefront()).then_some(Fence::all(Order::Release, Scope::Group))
        }
        // The wait is a part of these.
        (_, Some(Op::Barrier(_) | Op::Fence(_))) => None,
        (Wait::LastStore, _) => Some(Fence::Wait(wait)),
        _ => Some(Fence::Wait(Wait::Stores)),
    }
}

/// Whether an atomic needs a load that came after all stores. Then any compiler waits for them all, release or none.
fn awaits_last_loads(f: &Function, atomic: Value, before: &[Value]) -> bool {
    // Its guess is such a load, from before its loop.
    if f[atomic].op == Op::Atomic(AtomicOp::CompareExchange) && f[f[atomic].args[1]].op == Op::Phi {
        return true;
    }
    let since_store = before.iter().rev().take_while(|&&value| !matches!(f[value].op, Op::Store(_)));
    let loads: Vec<Value> = since_store.copied().filter(|&value| matches!(f[value].op, Op::Load(_))).collect();
    let mut work = f[atomic].args.to_vec();
    for next in 0..MOST_OPERANDS {
        match work.get(next) {
            Some(value) if loads.contains(value) => return true,
            Some(&value) => work.extend(&f[value].args),
            None => break,
        }
    }
    false
}

/// The next access, barrier or fence, if no branch comes first.
fn next_step(f: &Function, mut block: Block, index: usize) -> Option<Value> {
    let mut start = index + 1;
    for _ in 0..MOST_PASSED {
        let is_step = |op: Op| op.accesses_memory() || matches!(op, Op::Barrier(_) | Op::Fence(Fence::Orders(..)));
        if let Some(&step) = f[block].body[start..].iter().find(|&&value| is_step(f[value].op)) {
            return Some(step);
        }
        let (Terminator::Jump(next) | Terminator::Mask(_, next)) = f[block].terminator else { break };
        (block, start) = (next, 0);
    }
    None
}
