//! Nests a reducible graph into `if` and loops, writing each node once.
//!
//! As in Ramsey's "Beyond Relooper", a node with one way in goes where that way is, and a join goes after the node that
//! dominates it. C has no jump to a later join, so such a jump falls out of the statements around it, and sets a flag
//! if it has anything to pass over. Most flags are never tested, and are removed.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use gpudec_ir::analysis::{Dominators, Loops};
use gpudec_ir::passes::MOST_LOOP_NESTING;
use gpudec_ir::{Block, Element, Function};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Exit, Graph};
use crate::syntax::{Case, Expr, Local, Locals, LoopKind, Sources, Stmt, StmtKind, Var};

/// Past this depth, branches are written one after another behind flags instead of inside each other.
const MOST_NESTING: usize = 48;
/// A row of more early exits to one place is written with `break`, instead of each inside the last.
const MOST_NESTED_EXITS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Target {
    block: Block,
    /// The jump starts the next iteration of the loop at `block`.
    repeats: bool,
}

/// Where control may be headed when it falls out of some statements.
type Pending = BTreeSet<Target>;

fn forward(block: Block) -> Target {
    Target { block, repeats: false }
}

struct Structurer<'a> {
    graph: Graph,
    dominators: Dominators,
    loops: Loops,
    /// The nodes that follow a node's own statements, and those that follow its loop.
    after_node: SecondaryMap<Block, Vec<Block>>,
    after_loop: SecondaryMap<Block, Vec<Block>>,
    /// Those that follow a row of early exits which starts in a node.
    after_exits: SecondaryMap<Block, Vec<Block>>,
    /// For each of those, once it is queued, how many loops are open around it.
    level: SecondaryMap<Block, Option<usize>>,
    /// The loops being written, each with the targets that its `break`s are for. One that runs once has no header.
    open_loops: Vec<(Option<Block>, Pending)>,
    depth: usize,
    locals: &'a mut Locals,
    flags: FxHashMap<Target, Var>,
    untested: FxHashSet<Var>,
}

/// `None` if the loops nest too deeply.
pub fn structure(mut graph: Graph, locals: &mut Locals, has_single_round: bool) -> Option<Vec<Stmt>> {
    let dominators = graph.dominators();
    // Only `break` itself keeps what precedes it in the loop, so its target goes after the loop, however little it does.
    for &block in &dominators.order {
        if let Exit::Break([target, _]) = graph.nodes[block].exit {
            graph.nodes[target].is_convergent = true;
        }
    }
    let loops = Loops::new(&dominators);
    if dominators.order.iter().any(|&block| loops.enclosing(block).nth(MOST_LOOP_NESTING).is_some()) {
        return None;
    }
    let (after_node, after_loop, after_exits, level, open_loops, flags, untested) = Default::default();
    let mut this = Structurer {
        graph,
        dominators,
        loops,
        after_node,
        after_loop,
        after_exits,
        level,
        open_loops,
        depth: 0,
        locals,
        flags,
        untested,
    };
    this.place_joins();
    if has_single_round {
        this.find_rows_of_exits();
    }
    let (mut body, _) = this.sequence(Function::ENTRY);
    drop_assignments(&mut body, &this.untested);
    Some(body)
}

fn drop_assignments(stmts: &mut Vec<Stmt>, unwanted: &FxHashSet<Var>) {
    stmts.retain(|stmt| !stmt.assigned().is_some_and(|var| unwanted.contains(&var)));
    stmts.iter_mut().flat_map(Stmt::blocks_mut).for_each(|block| drop_assignments(block, unwanted));
}

impl Structurer<'_> {
    fn place_joins(&mut self) {
        let mut convergent = EntitySet::new();
        for &block in self.dominators.order.iter().rev() {
            if self.graph.nodes[block].is_convergent || convergent.contains(block) {
                convergent.extend([block, self.dominators.parent(block)]);
            }
        }
        let headers = self.loops.order.iter().filter(|&&block| self.loops.is_header(block));
        let main_exits: BTreeSet<(Block, Block)> =
            headers.filter_map(|&header| Some((header, self.main_exit(header)?))).collect();
        for &block in self.loops.order[1..].iter().filter(|&&block| !self.graph.only_returns(block)) {
            let parent = self.dominators.parent(block);
            let is_join = self.dominators.predecessors[block]
                .iter()
                .filter(|&&from| !self.dominators.goes_back(from, block))
                .count()
                > 1;
            match self.loops.left_between(parent, block).last() {
                Some(header) if is_join || convergent.contains(block) || main_exits.contains(&(header, block)) => {
                    self.after_loop[header].push(block)
                }
                None if is_join => self.after_node[parent].push(block),
                _ => {}
            }
        }
    }

    fn find_rows_of_exits(&mut self) {
        // How many `if`s each node would stand in, not counting `else if`.
        let mut depths = SecondaryMap::<Block, usize>::new();
        for &block in &self.dominators.order[1..] {
            let (parent, node) = (self.dominators.parent(block), &self.graph.nodes[block]);
            let is_side = self.dominators.predecessors[block].len() == 1 && self.graph.successors(parent).len() == 2;
            depths[block] = depths[parent] + usize::from(is_side && !node.stmts.is_empty());
        }
        for &block in &self.dominators.order {
            let ends_row = |&join: &Block| {
                let levels: FxHashSet<usize> =
                    self.dominators.predecessors[join].iter().map(|&from| depths[from]).collect();
                levels.len() > MOST_NESTED_EXITS
            };
            if let Some(first) = self.after_node[block].iter().position(ends_row) {
                self.after_exits[block] = self.after_node[block].split_off(first);
            }
        }
    }

    /// The one exit that goes on, where the others only finish the function. Its code reads best after the loop.
    fn main_exit(&self, header: Block) -> Option<Block> {
        let edges = self.loops.body(header).iter().flat_map(|&inside| self.graph.successors(inside));
        let exits: BTreeSet<Block> = edges.copied().filter(|&target| !self.loops.contains(header, target)).collect();
        let joined = exits
            .iter()
            .find(|&&exit| exits.iter().all(|&other| other == exit || self.graph.successors(other) == [exit]));
        if let Some(&joined) = joined {
            return Some(joined);
        }
        let goes_on = |&exit: &Block| !self.graph.successors(exit).iter().all(|&next| self.graph.only_returns(next));
        match exits.iter().copied().filter(goes_on).collect::<Vec<_>>().as_slice() {
            [] => exits.into_iter().max_by_key(|&exit| {
                (self.graph.nodes[exit].stmts.len(), self.graph.successors(header).contains(&exit))
            }),
            &[only] => Some(only),
            _ => None,
        }
    }

    fn flag(&mut self, target: Target) -> Var {
        *self.flags.entry(target).or_insert_with(|| {
            let flag = self.locals.push(Local::new(if target.repeats { "again" } else { "taken" }, Element::BOOL));
            self.untested.insert(flag);
            flag
        })
    }

    fn set_flag(&mut self, target: Target, truth: bool) -> Stmt {
        Stmt::assign(self.flag(target), Expr::truth(truth))
    }

    fn if_flag(&mut self, target: Target, then: Vec<Stmt>) -> Stmt {
        let flag = self.flag(target);
        self.untested.remove(&flag);
        Stmt::when(Expr::Var(flag), then)
    }

    /// Writes `start` and all that it dominates, but for what belongs after an open loop.
    fn sequence(&mut self, start: Block) -> (Vec<Stmt>, Pending) {
        let (mut out, mut queue, mut pending) = (Vec::new(), vec![start], Pending::from([forward(start)]));
        self.depth += 1;
        while let Some(block) = queue.pop() {
            pending.remove(&forward(block));
            if pending.is_empty() {
                pending = self.node(block, &mut out, &mut queue);
                continue;
            }
            let (guarded, onward) = if self.depth < MOST_NESTING {
                self.sequence(block)
            } else {
                let (mut guarded, queued) = (Vec::new(), queue.len());
                let onward = self.node(block, &mut guarded, &mut queue);
                out.extend(queue[queued..].iter().map(|&later| self.set_flag(forward(later), false)));
                (guarded, onward)
            };
            out.push(self.if_flag(forward(block), guarded));
            pending.extend(onward);
        }
        self.depth -= 1;
        (out, pending)
    }

    fn enqueue(&mut self, blocks: &[Block], out: &mut Vec<Stmt>, queue: &mut Vec<Block>) {
        for &block in blocks.iter().rev() {
            self.level[block] = Some(self.open_loops.len());
            out.push(self.set_flag(forward(block), false));
            queue.push(block);
        }
    }

    fn node(&mut self, block: Block, out: &mut Vec<Stmt>, queue: &mut Vec<Block>) -> Pending {
        if self.loops.is_header(block) && self.open_loops.iter().rev().find_map(|open| open.0) != Some(block) {
            self.enqueue(&self.after_loop[block].clone(), out, queue);
            return self.whole_loop(block, LoopKind::Forever, out);
        }
        out.append(&mut self.graph.nodes[block].stmts);
        if let after @ [_, ..] = &std::mem::take(&mut self.after_exits[block])[..] {
            self.enqueue(after, out, queue);
            return self.whole_loop(block, LoopKind::Once, out);
        }
        self.enqueue(&self.after_node[block].clone(), out, queue);
        // Emptied, the node must not look like one that only returns.
        match std::mem::replace(&mut self.graph.nodes[block].exit, Exit::Jump(block)) {
            Exit::Return => {
                out.push(StmtKind::Return.into());
                Pending::new()
            }
            Exit::Jump(next) | Exit::Break([next, _]) => self.go_on(block, next, out, queue),
            Exit::Branch { condition, sources, targets } => self.branch(block, condition, sources, targets, out, queue),
            Exit::Switch { selector, sources, labels, targets } => {
                self.flatten_if_deep(block, &targets, out, queue);
                let (mut cases, mut pending, mut rest) = (Vec::new(), Pending::new(), None);
                for (labels, target) in labels.into_iter().zip(targets) {
                    // If no case falls out, the default needs no nesting.
                    if labels.is_empty() && pending.is_empty() {
                        rest = Some(target);
                        break;
                    }
                    let (body, onward) = self.side(block, target);
                    pending.extend(onward);
                    cases.push(Case { labels, body });
                }
                out.push(Stmt { kind: StmtKind::Switch(selector, cases), sources });
                rest.map_or(pending, |rest| self.go_on(block, rest, out, queue))
            }
        }
    }

    fn flatten_if_deep(&mut self, from: Block, targets: &[Block], out: &mut Vec<Stmt>, queue: &mut Vec<Block>) {
        if self.depth >= MOST_NESTING {
            let own: Vec<Block> =
                targets.iter().copied().filter(|&target| self.is_written_at_jump(from, target)).collect();
            self.enqueue(&own, out, queue);
        }
    }

    fn branch(
        &mut self,
        from: Block,
        condition: Expr,
        sources: Sources,
        targets: [Block; 2],
        out: &mut Vec<Stmt>,
        queue: &mut Vec<Block>,
    ) -> Pending {
        self.flatten_if_deep(from, &targets, out, queue);
        // If the smaller side never falls out, the larger one needs no nesting.
        let sizes = targets
            .map(|target| if self.is_written_at_jump(from, target) { self.dominators.subtree_size(target) } else { 0 });
        let swapped = sizes[1] < sizes[0];
        let (condition, [first, second]) =
            if swapped { (condition.negated(), [targets[1], targets[0]]) } else { (condition, targets) };
        let (then, mut pending) = self.side(from, first);
        if pending.is_empty() {
            out.push(Stmt { sources, ..Stmt::when(condition, then) });
            return self.go_on(from, second, out, queue);
        }
        let (otherwise, onward) = self.side(from, second);
        pending.extend(onward);
        // The smaller side comes first, so that a chain of tests becomes `else if`.
        out.push(Stmt { kind: StmtKind::If(condition, then, otherwise), sources });
        pending
    }

    fn is_written_at_jump(&self, from: Block, to: Block) -> bool {
        self.level[to].is_none() && !self.dominators.goes_back(from, to) && !self.graph.only_returns(to)
    }

    fn side(&mut self, from: Block, to: Block) -> (Vec<Stmt>, Pending) {
        if self.is_written_at_jump(from, to) {
            return self.sequence(to);
        }
        let mut out = Vec::new();
        let pending = self.go_on(from, to, &mut out, &mut Vec::new());
        (out, pending)
    }

    fn go_on(&mut self, from: Block, to: Block, out: &mut Vec<Stmt>, queue: &mut Vec<Block>) -> Pending {
        if self.graph.only_returns(to) {
            out.push(StmtKind::Return.into());
            return Pending::new();
        }
        if self.is_written_at_jump(from, to) {
            self.enqueue(&[to], out, queue);
        }
        let target = Target { block: to, repeats: self.dominators.goes_back(from, to) };
        match self.leave_for(target) {
            Some(StmtKind::Continue) => out.push(StmtKind::Continue.into()),
            Some(leave) => out.extend([self.set_flag(target, true), leave.into()]),
            None => {
                out.push(self.set_flag(target, true));
                return Pending::from([target]);
            }
        }
        Pending::new()
    }

    /// The statement that heads for a target outside the innermost loop's body. Any other is reached by falling out.
    fn leave_for(&mut self, target: Target) -> Option<StmtKind> {
        let level = self.open_loops.len();
        let (header, breaks) = self.open_loops.last_mut()?;
        if target.repeats && Some(target.block) == *header {
            return Some(StmtKind::Continue);
        }
        (target.repeats || self.level[target.block] != Some(level)).then(|| {
            breaks.insert(target);
            StmtKind::Break
        })
    }

    fn whole_loop(&mut self, start: Block, kind: LoopKind, out: &mut Vec<Stmt>) -> Pending {
        let header = (kind != LoopKind::Once).then_some(start);
        self.open_loops.push((header, Pending::new()));
        let (mut body, _) = self.sequence(start);
        let breaks = self.open_loops.pop().map(|open| open.1).unwrap_or_default();
        body.splice(..0, header.map(|block| self.set_flag(Target { block, repeats: true }, false)));
        out.push(StmtKind::Loop(kind, body).into());

        let mut onward: Vec<(Target, Option<StmtKind>)> =
            breaks.into_iter().map(|target| (target, self.leave_for(target))).collect();
        // What needs no test comes last: falling out if anything does, or else `continue`.
        onward.sort_by_key(|(_, leave)| (leave.is_none(), *leave == Some(StmtKind::Continue)));
        let mut pending = Pending::new();
        for (index, (target, leave)) in onward.iter().enumerate() {
            match leave.clone() {
                None => drop(pending.insert(*target)),
                Some(leave) if onward[index..].iter().all(|later| later.1.as_ref() == Some(&leave)) => {
                    out.push(leave.into());
                    break;
                }
                Some(leave) => out.push(self.if_flag(*target, vec![leave.into()])),
            }
        }
        pending
    }
}

#[cfg(test)]
mod tests;
