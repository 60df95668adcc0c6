//! The values that a function needs. That is all that many passes ask, and costs a fraction of a schedule.

use std::ops::Index;
use std::sync::OnceLock;

use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashMap;

use super::{Marks, reverse_postorder};
use crate::{Block, Function, Op, Value};

/// The values that the effects and branches of `blocks` need, each after its arguments except that phis close cycles.
pub fn live_values(function: &Function, blocks: &[Block]) -> Vec<Value> {
    let (mut order, mut seen) = (Vec::with_capacity(function.value_count()), Marks::new(function));
    let mut stack = Vec::new();
    let mut roots: Vec<Value> = Vec::new();
    for &block in blocks {
        roots.extend(function[block].body.iter().filter(|&&value| function[value].op.has_effect()));
        roots.extend(function[block].terminator.condition());
    }
    let mut next = 0;
    while let Some(&root) = roots.get(next) {
        let start = order.len();
        postorder(function, root, |value| seen.insert(value), &mut stack, &mut order);
        let phis = order[start..].iter().filter(|&&value| matches!(function[value].op, Op::Phi));
        roots.extend(phis.flat_map(|&phi| &function[phi].args));
        next += 1;
    }
    order
}

/// Appends `root` after those of its operands that `enter` accepts. Does not look into phis. `stack` is only lent room.
#[inline]
pub(super) fn postorder<'a>(
    function: &'a Function,
    root: Value,
    mut enter: impl FnMut(Value) -> bool,
    stack: &mut Vec<(Value, std::slice::Iter<'a, Value>)>,
    order: &mut Vec<Value>,
) {
    if !enter(root) {
        return;
    }
    let open = |value: Value| {
        let node = &function[value];
        (value, if matches!(node.op, Op::Phi) { [].iter() } else { node.args.iter() })
    };
    let mut current = open(root);
    loop {
        if let Some(&arg) = current.1.find(|&&arg| enter(arg)) {
            stack.push(std::mem::replace(&mut current, open(arg)));
        } else {
            order.push(current.0);
            let Some(user) = stack.pop() else { return };
            current = user;
        }
    }
}

/// The operations and phis that use each value.
pub struct Users {
    /// Where each value's users start in `all`, and last where they all end.
    starts: Vec<u32>,
    all: Vec<Value>,
}

impl Index<Value> for Users {
    type Output = [Value];

    /// A value that was made since has none.
    fn index(&self, value: Value) -> &[Value] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.all[start as usize..end as usize],
            _ => &[],
        }
    }
}

pub struct Live {
    /// As [`live_values`] orders them.
    pub values: Vec<Value>,
    homes: FxHashMap<Value, Block>,
    users: OnceLock<Users>,
}

impl Live {
    pub fn of(function: &Function) -> Live {
        Live::new(function, live_values(function, &reverse_postorder(|block| function[block].terminator.successors())))
    }

    pub(crate) fn new(function: &Function, values: Vec<Value>) -> Live {
        let mut homes = FxHashMap::default();
        homes.reserve(function.blocks().map(|block| function[block].phis.len()).sum());
        homes.extend(function.blocks().flat_map(|block| function[block].phis.iter().map(move |&phi| (phi, block))));
        Live { values, homes, users: OnceLock::new() }
    }

    /// The block of a phi.
    pub fn home(&self, phi: Value) -> Block {
        self.homes.get(&phi).copied().unwrap_or_default()
    }

    /// Those that have such an operation.
    pub fn with(&self, function: &Function, is_wanted: impl Fn(Op) -> bool) -> Vec<Value> {
        self.values.iter().copied().filter(|&value| is_wanted(function[value].op)).collect()
    }

    /// For a pass to ask before it changes an operand.
    pub fn users(&self, function: &Function) -> &Users {
        self.users.get_or_init(|| self.find_users(function))
    }

    fn find_users(&self, function: &Function) -> Users {
        let uses = || {
            self.values.iter().rev().flat_map(|&user| function[user].args.iter().map(move |arg| (arg.index(), user)))
        };
        let (mut starts, mut total) = (vec![0; function.value_count() + 1], 0);
        uses().for_each(|(used, _)| starts[used] += 1);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut all = vec![Value::default(); total as usize];
        uses().for_each(|(used, user)| {
            starts[used] -= 1;
            all[starts[used] as usize] = user;
        });
        Users { starts, all }
    }

    /// The live values that are sources, and those that `passes` accepts and that use such a value.
    pub fn closure(
        &self,
        function: &Function,
        is_source: impl Fn(Value) -> bool,
        passes: impl Fn(Value) -> bool,
    ) -> EntitySet<Value> {
        let mut work: Vec<Value> = self.values.iter().copied().filter(|&value| is_source(value)).collect();
        let mut found = EntitySet::with_capacity(if work.is_empty() { 0 } else { function.value_count() });
        while let Some(value) = work.pop() {
            if found.insert(value) {
                work.extend(self.users(function)[value].iter().filter(|&&user| passes(user)));
            }
        }
        found
    }
}
