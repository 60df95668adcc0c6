//! Decides which values are written where they are used, and which share a variable.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gpudec_ir::analysis::{Layout, Liveness, sized};
use gpudec_ir::{Access, Block, Function, Op, Space, Type, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::SourceMap;

/// The most operations in one expression, not counting the slight ones.
const MOST_OPERATIONS: u32 = 12;
/// And in one that is said again to keep a loop or a `switch` in shape.
const MOST_REPEATED: u32 = 3;
/// This bounds all recursion over expressions.
const MOST_DEPTH: u32 = 48;

pub struct Plan {
    inlined: SecondaryMap<Value, bool>,
    /// The values of each variable.
    classes: Vec<SmallVec<[Value; 2]>>,
    class: SecondaryMap<Value, Option<usize>>,
    /// Of the phis and their arguments.
    liveness: Option<Liveness>,
}

impl Plan {
    pub fn new(function: &Function, layout: &Layout, is_shader: bool) -> Plan {
        let mut plan = Plan {
            inlined: choose_inlined(function, layout, is_shader),
            classes: Vec::new(),
            class: sized(function.value_count()),
            liveness: None,
        };
        let mut sharing = Sharing::new(function, layout, &plan);
        sharing.coalesce(function, layout, &plan);
        for &block in &layout.loops.order {
            for value in layout.schedule.definitions(function, block) {
                if !plan.is_inlined(value) && layout.schedule.use_count(value) > 0 {
                    let leader = sharing.leader(value);
                    let class = *plan.class[leader].get_or_insert(plan.classes.len());
                    plan.classes.resize_with(plan.classes.len().max(class + 1), SmallVec::new);
                    plan.classes[class].push(value);
                    plan.class[value] = Some(class);
                }
            }
        }
        Plan { liveness: Some(sharing.liveness), ..plan }
    }

    /// The values that share variables with phis, and are still needed on entry to a block.
    pub fn live_in(&self, block: Block) -> &[Value] {
        self.liveness.as_ref().map_or(&[], |liveness| liveness.live_in(block))
    }

    pub fn classes(&self) -> impl Iterator<Item = &[Value]> {
        self.classes.iter().map(SmallVec::as_slice)
    }

    pub fn into_source_map(self) -> SourceMap {
        SourceMap { inlined: self.inlined }
    }

    pub fn is_inlined(&self, value: Value) -> bool {
        self.inlined[value]
    }

    /// The index in [`Plan::classes`], for a value that has a variable.
    pub fn class(&self, value: Value) -> Option<usize> {
        self.class[value]
    }

    /// Visits the values whose variables are read where `value` is used.
    fn visit_reads(&self, function: &Function, value: Value, visit: &mut impl FnMut(Value)) {
        if self.is_inlined(value) {
            function[value].args.iter().for_each(|&arg| self.visit_reads(function, arg, visit));
        } else {
            visit(value);
        }
    }
}

/// What a block's last step uses: its condition, or the arguments that it passes to phis.
fn exit_operands(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let terminator = &function[block].terminator;
    let passed =
        terminator.successors().iter().flat_map(move |&next| function.passed(block, next)).map(|(_, value)| value);
    passed.chain(terminator.condition())
}

/// Whether a value takes so little to say that it is said again at each use.
fn is_slight(function: &Function, value: Value) -> bool {
    use Op::*;
    let node = &function[value];
    let is_in_buffer = |part: Value| matches!(function[part].op, Item | At);
    matches!(node.op, Const(_) | Undef | Param(_) | Member { .. } | Handle(_) | Address(_) | Extract(_) | Swizzle(_))
        || matches!(node.op, ZExt | SExt | NonUniform | Status)
        || is_address(node.op)
        || matches!(node.op, Read) && !function.path_of(node.args[0]).any(is_in_buffer)
        || matches!(node.op, Vector)
            && node.args.iter().all(|&lane| lane == node.args[0] && function.as_constant(lane).is_some())
        || matches!(node.op, Not) && node.ty == Type::BOOL
        || matches!(node.op, Bitcast) && (node.ty == Type::F16 || function[node.args[0]].ty == Type::F16)
}

/// An address is never a variable of its own, since a lane of a vector has none and a shader has no pointers.
fn is_address(op: Op) -> bool {
    op.is_offset() || op.is_reference() && !matches!(op, Op::FromHeap(_))
}

/// Whether an operation can be a part of an expression. A kernel's work on images and across lanes reads best alone.
fn may_move(op: Op, is_shader: bool) -> bool {
    match op {
        Op::Load(access) => access != Access::Volatile,
        Op::Builtin(call) if is_shader => !op.has_effect() && !call.reports && !call.builtin.fills_arguments(),
        Op::Pick | Op::Precise | Op::FromHeap(_) => false,
        Op::Ballot | Op::Any | Op::ReadFirst | Op::ReadLane | Op::Reduce(_) | Op::Scan(_) | Op::Wave(_) => is_shader,
        _ => !op.is_pinned(),
    }
}

/// Whether a block is only the test of a `for`, a `while` or a later `case`, before which no statement can stand.
fn is_bare_test(function: &Function, layout: &Layout, block: Block) -> bool {
    let test_of = |block: Block| function[block].terminator.condition().map(|test| &function[test]);
    let (Some(test), []) = (test_of(block), &function[block].body[..]) else { return false };
    match *function[block].predecessors {
        [before] => {
            test.op == Op::Eq
                && test_of(before).is_some_and(|other| other.op == Op::Eq && other.args[0] == test.args[0])
        }
        _ => layout.loops.is_header(block) && test.args.iter().any(|arg| function[block].phis.contains(arg)),
    }
}

fn choose_inlined(function: &Function, layout: &Layout, is_shader: bool) -> SecondaryMap<Value, bool> {
    let (schedule, count) = (&layout.schedule, function.value_count());
    // How often each value would be written out.
    let mut mentions = sized::<Value, u32>(count);
    schedule.values.iter().for_each(|&value| mentions[value] = schedule.use_count(value));
    for &value in schedule.values.iter().rev().filter(|&&value| is_slight(function, value)) {
        let repeats = mentions[value].saturating_sub(1);
        function[value].args.iter().for_each(|&arg| mentions[arg] = mentions[arg].saturating_add(repeats));
    }
    // What a `Break` takes must be computed before it, so it is a statement.
    for &value in schedule.values.iter().filter(|&&value| function[value].op == Op::Break) {
        function[value].args.iter().for_each(|&arg| mentions[arg] = mentions[arg].saturating_add(1));
    }
    let (mut inlined, mut sizes, mut depths) = (sized(count), sized::<Value, u32>(count), sized::<Value, u32>(count));
    for &value in &schedule.values {
        let node = &function[value];
        let size_of = |arg: &Value| if inlined[*arg] { sizes[*arg] } else { 0 };
        let size = node.args.iter().map(size_of).sum::<u32>()
            + u32::from(!node.args.is_empty() && !is_slight(function, value));
        depths[value] = 1 + node.args.iter().filter(|&&arg| inlined[arg]).map(|&arg| depths[arg]).max().unwrap_or(0);
        let is_small = size <= MOST_OPERATIONS * if matches!(node.op, Op::Vector | Op::Join) { 2 } else { 1 }
            && depths[value] <= MOST_DEPTH;
        let precedes_test = size <= MOST_REPEATED && is_bare_test(function, layout, schedule.block(value));
        if is_address(node.op)
            || node.op == Op::Break
            || may_move(node.op, is_shader)
                && is_small
                && (mentions[value] == 1 || is_slight(function, value) || precedes_test)
        {
            inlined[value] = true;
            sizes[value] = size;
        }
    }
    layout.dominators.order.iter().for_each(|&block| hold_back_loads(function, layout, block, &mut inlined));
    inlined
}

/// A load moves to its use only within its block, and not past anything that may change what it reads. So does a
/// convergent operation, which also stays out of operands that are evaluated only on a condition.
fn hold_back_loads(function: &Function, layout: &Layout, block: Block, inlined: &mut SecondaryMap<Value, bool>) {
    let list = layout.schedule.list(block);
    if !function[block].body.iter().any(|&value| inlined[value]) {
        return;
    }
    let space_of = |access: Value| function[*function[access].args.first()?].ty.space();
    let mut conditional = FxHashSet::default();
    // The position of the statement that each value ends up in, and of the next change to each space.
    let mut statement: FxHashMap<Value, usize> =
        exit_operands(function, block).map(|value| (value, list.len())).collect();
    let mut next_change: FxHashMap<Option<Space>, usize> = FxHashMap::default();
    for (position, &value) in list.iter().enumerate().rev() {
        let node = &function[value];
        if node.op.is_pinned() && inlined[value] && node.op != Op::Break {
            let changes = [space_of(value), None].into_iter().filter_map(|space| next_change.get(&space));
            let limit = if space_of(value) == Some(Space::Constant) { None } else { changes.copied().min() };
            let limit = limit.unwrap_or(list.len());
            if statement.get(&value).is_none_or(|&position| position > limit)
                || node.op.is_convergent() && conditional.contains(&value)
            {
                inlined[value] = false;
            }
        } else if node.op.has_effect() {
            next_change.insert(if node.op.accesses_memory() { space_of(value) } else { None }, position);
        }
        let own = if inlined[value] { statement.get(&value).copied().unwrap_or(usize::MAX) } else { position };
        if inlined[value] && conditional.contains(&value) {
            conditional.extend(node.args.iter().copied());
        } else if node.op == Op::Select || node.ty == Type::BOOL && matches!(node.op, Op::And | Op::Or) {
            conditional.extend(node.args[1..].iter().copied());
        }
        statement.extend(node.args.iter().map(|&arg| (arg, own)));
    }
}

/// The stretches of the code in which a variable is needed: where each starts, and where it ends.
type Life = BTreeMap<u32, u32>;

/// Puts phis and their arguments in one variable wherever their lives do not overlap.
struct Sharing {
    leaders: UnionFind<usize>,
    /// Of each leader, for all that it stands for.
    lives: SecondaryMap<Value, Life>,
    liveness: Liveness,
}

/// The value whose variable a phi's argument merely names, if any.
fn copied_from(function: &Function, plan: &Plan, arg: Value) -> Option<Value> {
    let node = &function[arg];
    let is_unmoved = matches!(node.op, Op::Index(_))
        && function.is_constant(node.args[1], 0)
        && function[node.args[0]].op == Op::Phi;
    Some(if is_unmoved { node.args[0] } else { arg }).filter(|&value| !plan.is_inlined(value))
}

impl Sharing {
    fn new(function: &Function, layout: &Layout, plan: &Plan) -> Sharing {
        let mut related = EntitySet::new();
        for &phi in layout.dominators.order.iter().flat_map(|&block| &function[block].phis) {
            related.extend(function[phi].args.iter().filter_map(|&arg| copied_from(function, plan, arg)).chain([phi]));
        }
        let reads = |operands: &mut dyn Iterator<Item = Value>| {
            let mut reads = Vec::new();
            operands.for_each(|operand| {
                plan.visit_reads(function, operand, &mut |read| reads.extend(related.contains(read).then_some(read)))
            });
            reads
        };
        let statements =
            |block: Block| layout.schedule.list(block).iter().copied().filter(|&value| !plan.is_inlined(value));
        let mut uses = Vec::new();
        for &block in &layout.dominators.order {
            let mut operands = statements(block)
                .flat_map(|value| function[value].args.iter().copied())
                .chain(exit_operands(function, block));
            uses.extend(reads(&mut operands).into_iter().map(|read| (read, block)));
        }
        let liveness = Liveness::new(function, &layout.schedule, uses);

        // Each block takes a position for its start, one for each statement, and one for its end.
        let (mut lives, mut start) = (SecondaryMap::<Value, Life>::new(), 0);
        for &block in &layout.dominators.order {
            let end = start + 2 + layout.schedule.list(block).len() as u32;
            let onward = function[block].terminator.successors().iter().flat_map(|&next| liveness.live_in(next));
            let exits = onward.copied().chain(reads(&mut exit_operands(function, block)));
            let mut last_reads: FxHashMap<Value, u32> = exits.map(|value| (value, end)).collect();
            for (value, position) in statements(block).rev().zip((start..end - 1).rev()) {
                if let Some(last) = last_reads.remove(&value) {
                    lives[value].insert(position, last);
                }
                for read in reads(&mut function[value].args.iter().copied()) {
                    last_reads.entry(read).or_insert(position);
                }
            }
            function[block].phis.iter().for_each(|&phi| _ = last_reads.entry(phi).or_insert(start + 1));
            for (value, last) in last_reads {
                match lives[value].last_entry() {
                    Some(mut before) if *before.get() == start => *before.get_mut() = last,
                    _ => _ = lives[value].insert(start, last),
                }
            }
            start = end;
        }
        Sharing { leaders: UnionFind::new(function.value_count()), lives, liveness }
    }

    fn leader(&self, value: Value) -> Value {
        Value::new(self.leaders.find(value.index()))
    }

    /// Later phis go first, since a copy inside a loop costs the reader more than one before it.
    fn coalesce(&mut self, function: &Function, layout: &Layout, plan: &Plan) {
        for &phi in layout.loops.order.iter().rev().flat_map(|&block| &function[block].phis) {
            for source in function[phi].args.iter().rev().filter_map(|&arg| copied_from(function, plan, arg)) {
                let mut pair = [phi, source].map(|value| self.leader(value));
                pair.sort_by_key(|&leader| self.lives[leader].len());
                let [small, large] = pair;
                let overlaps = |(&start, &end): (&u32, &u32)| {
                    self.lives[large].range(..end).next_back().is_some_and(|other| *other.1 > start)
                };
                if small != large && !self.lives[small].iter().any(overlaps) {
                    let [joining, mut life] = pair.map(|leader| std::mem::take(&mut self.lives[leader]));
                    life.extend(joining);
                    self.leaders.union(small.index(), large.index());
                    let leader = self.leader(large);
                    self.lives[leader] = life;
                }
            }
        }
    }
}
