//! Gives loops the shape that people write: one counter, tested at the top, and a body that says each thing once.

pub mod counters;
pub mod cursors;
pub mod induction;
pub mod rotation;
mod template;
pub mod unrolled;

use rustc_hash::FxHashMap;

use crate::analysis::{Layout, Linear, Term};
use crate::{Args, Block, Builder, Function, Op, Terminator, Value};

/// The most operations that are looked into to say a value in other terms.
const MOST_REWRITTEN: u32 = 64;

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
struct Loop<'a> {
    layout: &'a Layout,
    header: Block,
    entry: Block,
    latch: Block,
}

/// A phi that goes up by the same amount each time round.
struct LoopCounter {
    phi: Value,
    start: Value,
    step: Linear,
}

impl LoopCounter {
    fn constant_step(&self) -> Option<i64> {
        self.step.terms.is_empty().then(|| self.step.ty.signed(self.step.constant))
    }
}

/// A branch that leaves a loop.
#[derive(Clone, Copy)]
struct LoopExit {
    block: Block,
    test: Value,
    stays_if: bool,
    target: Block,
}

impl<'a> Loop<'a> {
    /// In the order of their headers, so outer loops come first.
    fn all(f: &Function, layout: &'a Layout) -> Vec<Loop<'a>> {
        let headers = layout.loops.order.iter().filter(|&&block| layout.loops.is_header(block));
        let simple = headers.filter_map(|&header| {
            let &[first, second] = f[header].predecessors.as_slice() else { return None };
            let [entry, latch] = if layout.loops.contains(header, first) { [second, first] } else { [first, second] };
            Some(Loop { layout, header, entry, latch })
        });
        simple.collect()
    }

    fn contains(self, block: Block) -> bool {
        self.layout.loops.contains(self.header, block)
    }

    /// Only for values that the layout knows.
    fn varies(self, value: Value) -> bool {
        self.contains(self.layout.schedule.earliest(value))
    }

    fn term_varies(self, term: Term) -> bool {
        match term {
            Term::Value(value) => self.varies(value),
            Term::Product(left, right) => self.varies(left) || self.varies(right),
        }
    }

    fn start_of(self, f: &Function, phi: Value) -> Value {
        f.incoming(phi, self.header, self.entry)
    }

    fn next_of(self, f: &Function, phi: Value) -> Value {
        f.incoming(phi, self.header, self.latch)
    }

    fn add_phi(self, b: &mut Builder, start: Value, next: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
        let (ty, origin) = (b[start].ty, b.origin);
        let phi = b.add_phi(self.header, ty, origin);
        let next = next(b, phi);
        b[phi].args =
            b[self.header].predecessors.iter().map(|&from| if from == self.entry { start } else { next }).collect();
        phi
    }

    /// A sum in which what the loop does not change stays whole.
    fn sum(self, f: &Function, parts: &[(Value, u64)]) -> Linear {
        Linear::partial_sum(f, f[parts[0].0].ty, parts, |value, _| self.varies(value))
    }

    fn counters(self, f: &Function) -> Vec<LoopCounter> {
        let counter = |&phi: &Value| {
            let step = f[phi].ty.is_int().then(|| self.sum(f, &[(self.next_of(f, phi), 1), (phi, u64::MAX)]))?;
            let is_steady = !step.terms.iter().any(|&(term, _)| self.term_varies(term)) && !step.is_zero();
            is_steady.then(|| LoopCounter { phi, start: self.start_of(f, phi), step })
        };
        f[self.header].phis.iter().filter(|&&phi| self.layout.schedule.is_live(phi)).filter_map(counter).collect()
    }

    fn exit_at(self, f: &Function, block: Block) -> Option<LoopExit> {
        let Terminator::Branch(test, targets) = f[block].terminator else { return None };
        let side = targets.iter().position(|&target| !self.contains(target))?;
        Some(LoopExit { block, test, stays_if: side == 1, target: targets[side] })
    }

    /// The exits that each round passes, the last first.
    fn sure_exits(self, f: &Function) -> Vec<LoopExit> {
        let above = |&block: &Block| (block != self.header).then(|| self.layout.dominators.parent(block));
        let own = std::iter::successors(Some(self.latch), above)
            .filter(|&block| self.layout.loops.enclosing(block).next() == Some(self.header));
        own.filter_map(|block| self.exit_at(f, block)).collect()
    }
}

/// A phi with the same inputs, of which nothing is known yet. It stands in no block.
fn unknown_twin(b: &mut Builder, phi: Value) -> Value {
    let node = b[phi].clone();
    let twin = b.add_node(Op::Phi, node.ty, &[], node.origin);
    (b[twin].args, b[twin].shared) = (node.args, node.shared);
    twin
}

/// Builds a value again with other operands. `replace` gives what stands for a value, `Ok(None)` to look into it, or
/// `Err` to give up.
pub fn rewrite(b: &mut Builder, value: Value, replace: &mut Replace) -> Option<Value> {
    fn visit(
        b: &mut Builder,
        value: Value,
        replace: &mut Replace,
        done: &mut FxHashMap<Value, Value>,
        budget: &mut u32,
    ) -> Option<Value> {
        if let Some(new) = done.get(&value).copied().map_or_else(|| replace(b, value), |new| Ok(Some(new))).ok()? {
            return Some(new);
        }
        *budget = budget.checked_sub(1)?;
        let node = Some(b[value].clone()).filter(|node| !node.op.is_pinned() && node.op != Op::Copy)?;
        let args: Args = node.args.iter().map(|&arg| visit(b, arg, replace, done, budget)).collect::<Option<_>>()?;
        let new = if args == node.args { value } else { b.build(node.op, node.ty, &args) };
        done.insert(value, new);
        Some(new)
    }
    visit(b, value, replace, &mut FxHashMap::default(), &mut { MOST_REWRITTEN })
}

type Replace<'a> = dyn FnMut(&mut Builder, Value) -> Result<Option<Value>, ()> + 'a;
