//! A function as lists of steps, with a place for each value in a wavefront's rows.
//!
//! A row holds one component of a value for all lanes. Values whose lives do not overlap share rows, so a wavefront needs
//! room for what is live at once, and not for the whole function.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::arithmetic::{Arithmetic, quotient_estimates};
use crate::Builtin;
use crate::analysis::Layout;
use crate::{Access, AtomicOp, Block, Fences, Function, Op, Space, Terminator, Type, Value};

/// The rows of a value.
#[derive(Clone, Copy, Default)]
pub(super) struct ValueRows {
    pub first: u32,
    pub ty: Type,
}

impl ValueRows {
    /// A scalar stands for each component of a vector.
    #[inline]
    pub fn row(self, component: usize) -> usize {
        self.first as usize + if component > 0 { component % usize::from(self.ty.lanes) } else { 0 }
    }

    pub fn components(self) -> Range<usize> {
        0..self.ty.lanes.into()
    }
}

pub(super) struct CodeStep {
    pub value: Value,
    pub op: Op,
    pub result: ValueRows,
    pub args: SmallVec<[ValueRows; 3]>,
    /// For an operation that needs nothing but its arguments in the same lane.
    pub arithmetic: Option<Arithmetic>,
    /// For a barrier, the memory that it orders.
    pub waits: Option<Fences>,
    /// A load that may be waiting for another wavefront's store.
    pub polls: bool,
}

/// The way to a block, which is named by its place in the order of the loops.
pub(super) struct Edge {
    pub target: usize,
    /// Lanes that wait with the lowest key go on first. Those that go round a loop again wait for all others in it.
    pub key: (usize, usize),
    /// The rows that are set for the phis, one after another, each with the row that it gets.
    pub moves: Vec<(usize, usize)>,
}

pub(super) enum BlockExit {
    Return,
    Jump(Edge),
    Branch(usize, [Edge; 2]),
    Mask(usize, Edge),
}

pub(super) struct Stretch {
    pub steps: Range<usize>,
    pub exit: BlockExit,
    pub origin: u64,
}

pub(super) struct Code<'a> {
    pub function: &'a Function,
    pub steps: Vec<CodeStep>,
    pub blocks: Vec<Stretch>,
    pub rows: usize,
    pub is_wave_form: bool,
    /// The parameters that a caller passes, in its order.
    pub passed_params: Vec<u32>,
    layout: Layout,
}

impl<'a> Code<'a> {
    pub fn new(function: &'a Function) -> Code<'a> {
        let layout = Layout::of(function);
        let (first_rows, spare_row) = assign_rows(function, &layout);
        let operand = |value: Value| ValueRows { first: first_rows[value], ty: function[value].ty };
        let edge = |from: Block, to: Block| {
            let target = layout.loops.position(to) as usize;
            let goes_round = layout.loops.is_header(to) && layout.loops.contains(to, from);
            let key = if goes_round { (target + layout.loops.body(to).len() - 1, !target) } else { (target, 0) };
            let passed = function.passed(from, to).filter(|&(phi, _)| layout.schedule.is_live(phi));
            let moves = passed.flat_map(|(phi, value)| {
                operand(phi).components().map(move |own| (operand(phi).row(own), operand(value).row(own)))
            });
            Edge { target, key, moves: in_sequence(moves.filter(|(phi, value)| phi != value).collect(), spare_row) }
        };
        let estimates = quotient_estimates(function, &layout.schedule);
        let (mut steps, mut blocks, mut origin) = (Vec::new(), Vec::new(), 0);
        for &block in &layout.loops.order {
            let start = steps.len();
            for &value in layout.schedule.list(block) {
                let node = &function[value];
                origin = node.origin;
                steps.push(CodeStep {
                    value,
                    op: node.op,
                    result: operand(value),
                    args: node.args.iter().map(|&arg| operand(arg)).collect(),
                    arithmetic: Arithmetic::of(function, value)
                        .map(|own| if estimates.contains(value) { own.without_noise() } else { own }),
                    waits: match node.op {
                        Op::Barrier(fences) => Some(fences),
                        op => (op == Builtin::Barrier.into()).then_some(Fences::Both),
                    },
                    polls: polls(function, &layout, value),
                });
            }
            let exit = match function[block].terminator {
                Terminator::Return => BlockExit::Return,
                Terminator::Jump(next) => BlockExit::Jump(edge(block, next)),
                Terminator::Branch(test, sides) => {
                    BlockExit::Branch(operand(test).row(0), sides.map(|to| edge(block, to)))
                }
                Terminator::Mask(test, next) => BlockExit::Mask(operand(test).row(0), edge(block, next)),
            };
            blocks.push(Stretch { steps: start..steps.len(), exit, origin });
        }
        let is_wave_form = blocks.iter().any(|block| matches!(block.exit, BlockExit::Mask(..)));
        let passed_params = if function.signature.frame.is_some() { function.declared_params() } else { Vec::new() };
        Code { function, steps, blocks, rows: spare_row + 1, is_wave_form, passed_params, layout }
    }

    /// Whether groups may hand results to each other, so that their order matters.
    pub fn couples_groups(&self) -> bool {
        self.steps.iter().any(|step| {
            let is_global = step.args.first().is_some_and(|pointer| {
                matches!(pointer.ty.space(), Some(Space::Global | Space::Generic | Space::Constant))
            });
            is_global && matches!(step.op, Op::Atomic(_))
        })
    }

    /// Those that only an assumption compares do not count.
    pub fn first_unknown_value(&self) -> Option<Value> {
        let (function, mut users, mut seen) = (self.function, None, EntitySet::new());
        let tests: FxHashSet<Value> =
            function.blocks().filter_map(|own| function[own].terminator.condition()).collect();
        let mut unknown = self.steps.iter().filter(|step| matches!(step.op, Op::Opaque(_))).map(|step| step.value);
        unknown.find(|&start| {
            let (users, mut work) = (users.get_or_insert_with(|| self.layout.schedule.users(function)), vec![start]);
            while let Some(value) = work.pop() {
                let op = function[value].op;
                if tests.contains(&value) || op.has_effect() && !matches!(op, Op::Expect(_) | Op::Require(_)) {
                    return true;
                }
                work.extend(users[value].iter().filter(|&&user| seen.insert(user)));
            }
            false
        })
    }
}

/// Orders moves that are meant to happen at once. A cycle of them goes through the spare row.
fn in_sequence(moves: Vec<(usize, usize)>, spare_row: usize) -> Vec<(usize, usize)> {
    let mut readers = FxHashMap::<usize, usize>::default();
    moves.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
    let (mut sources, mut sequence) = (FxHashMap::from_iter(moves.iter().copied()), Vec::new());
    for is_cyclic in [false, true] {
        for &(start, _) in &moves {
            if is_cyclic && sources.contains_key(&start) {
                sequence.push((spare_row, start));
                readers.remove(&start);
            }
            let mut to = start;
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                sequence.push((to, if is_cyclic && from == start { spare_row } else { from }));
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
    }
    sequence
}

/// Some GPUs have no other instruction for an atomic load, so a plain one counts if a loop repeats it on one address.
fn polls(function: &Function, layout: &Layout, value: Value) -> bool {
    match function[value].op {
        Op::Load(Access::Plain | Access::Unmasked) => {
            let innermost = layout.loops.enclosing(layout.schedule.block(value)).next();
            let address = layout.schedule.earliest(function[value].args[0]);
            innermost.is_some_and(|header| !layout.loops.contains(header, address))
        }
        Op::Load(_) => true,
        Op::Atomic(op) => layout.schedule.use_count(value) > 0 || op == AtomicOp::CompareExchange,
        _ => false,
    }
}

/// A linear scan over the blocks in the order of the loops. Gives each value's first row, and the number of rows.
fn assign_rows(function: &Function, layout: &Layout) -> (SecondaryMap<Value, u32>, usize) {
    let (schedule, order) = (&layout.schedule, &layout.loops.order);
    let (mut born, mut last_used) = (SecondaryMap::<Value, usize>::new(), SecondaryMap::<Value, usize>::new());
    let (mut values, mut starts, mut jumps_back, mut time) = (Vec::new(), Vec::new(), BTreeMap::new(), 0);
    for &block in order {
        time += 1;
        starts.push(time);
        for value in schedule.definitions(function, block) {
            if function[value].op != Op::Phi {
                time += 1;
                function[value].args.iter().for_each(|&arg| last_used[arg] = time);
            }
            (born[value], last_used[value]) = (time, time);
            values.push(value);
        }
        time += 1;
        function[block].terminator.condition().inspect(|&test| last_used[test] = time);
        for &next in function[block].terminator.successors() {
            let passed = function.passed(block, next).filter(|&(phi, _)| schedule.is_live(phi));
            passed.for_each(|(_, value)| last_used[value] = time);
            if let Some(&start) = starts.get(layout.loops.position(next) as usize) {
                jumps_back.insert(start, time);
            }
        }
    }

    let (mut first_rows, mut rows) = (SecondaryMap::new(), 0);
    let mut free: BTreeMap<u8, Vec<u32>> = BTreeMap::new();
    let mut held = std::collections::BinaryHeap::new();
    for value in values {
        while let Some(&std::cmp::Reverse((end, first, count))) = held.peek()
            && end < born[value]
        {
            free.entry(count).or_default().push(first);
            held.pop();
        }
        // A value lives on to the end of each loop that it is needed in.
        let (mut end, mut from) = (last_used[value], born[value] + 1);
        while let Some((&start, &jump)) = jumps_back.range(from..).next().filter(|&(&start, _)| start <= end) {
            (end, from) = (end.max(jump), start + 1);
        }
        let count = function[value].ty.lanes;
        first_rows[value] = free.get_mut(&count).and_then(Vec::pop).unwrap_or_else(|| {
            rows += u32::from(count);
            rows - u32::from(count)
        });
        held.push(std::cmp::Reverse((end, first_rows[value], count)));
    }
    (first_rows, rows as usize)
}

#[test]
fn moves_in_sequence_do_what_they_would_at_once() {
    let moves = vec![(0, 1), (1, 2), (2, 0), (3, 0), (4, 3), (5, 6), (6, 5)];
    let mut rows = [0, 1, 2, 3, 4, 5, 6, 7];
    in_sequence(moves, 7).into_iter().for_each(|(to, from)| rows[to] = rows[from]);
    assert_eq!(rows[..7], [1, 2, 0, 0, 3, 6, 5]);
}
