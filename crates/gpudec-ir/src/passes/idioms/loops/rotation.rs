//! Undoes loop rotation: `if (c) do { ... } while (c);` is `while (c) { ... }`.
//!
//! ```text
//! start: branch (slt 0 %n) loop done        =>    head: %i = phi 0, %next
//! loop:  %i = phi 0, %next; ...                         branch (slt %i %n) body done
//!        branch (slt %next %n) loop done          body: ...; jump head
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Loop, LoopCounter, LoopExit, rewrite, unknown_twin};
use crate::analysis::Layout;
use crate::analysis::aliases::commute;
use crate::analysis::conditions::{Truth, conditions};
use crate::passes::pass::Pass;
use crate::{Access, Block, Builder, Function, Op, Terminator, Value};

pub const PASS: Pass = Pass::new("rotation", test_first).idiom();

/// A use, after a loop, of a value that is computed in it.
#[derive(Clone, Copy)]
enum Escape {
    Operand(Value, usize),
    /// Of a phi, on the edge from a block.
    Input(Value, Block),
    Condition(Block),
}

impl Escape {
    fn block(self, layout: &Layout) -> Block {
        match self {
            Escape::Operand(user, _) => layout.schedule.block(user),
            Escape::Input(_, block) | Escape::Condition(block) => block,
        }
    }

    /// `None` if the use has gone with the guard of an earlier loop.
    fn slot<'a>(self, f: &'a mut Function, layout: &Layout) -> Option<&'a mut Value> {
        match self {
            Escape::Operand(user, index) => f[user].args.get_mut(index),
            Escape::Input(phi, from) => {
                let edge = f[layout.schedule.block(phi)].predecessors.iter().position(|&block| block == from)?;
                f[phi].args.get_mut(edge)
            }
            Escape::Condition(block) => match &mut f[block].terminator {
                Terminator::Branch(test, _) => Some(test),
                _ => None,
            },
        }
    }
}

fn escapes(f: &Function, layout: &Layout) -> SecondaryMap<Block, Vec<Escape>> {
    let (mut all, schedule) = (SecondaryMap::<Block, Vec<Escape>>::new(), &layout.schedule);
    let mut note = |value: Value, escape: Escape| {
        layout
            .loops
            .left_between(schedule.block(value), escape.block(layout))
            .for_each(|header| all[header].push(escape));
    };
    for &user in &schedule.values {
        for (index, &arg) in f[user].args.iter().enumerate() {
            let from = (matches!(f[user].op, Op::Phi)).then(|| f[schedule.block(user)].predecessors[index]);
            note(arg, from.map_or(Escape::Operand(user, index), |from| Escape::Input(user, from)));
        }
    }
    for &block in &layout.dominators.order {
        f[block].terminator.condition().inspect(|&test| note(test, Escape::Condition(block)));
    }
    all
}

/// What a loop changes must be laid out again before the loops around it have their turn.
fn test_first(b: &mut Builder) -> bool {
    let layout = b.layout();
    let mut loops = Loop::all(b, &layout);
    loops.retain(|&own| last_exit(b, own).is_some());
    if loops.is_empty() {
        return false;
    }
    loops.sort_by_key(|own| {
        layout
            .loops
            .body(own.header)
            .last()
            .map(|&last| (layout.loops.position(last), layout.loops.body(own.header).len()))
    });
    let (escapes, mut outdated, mut replacements, mut changed) =
        (escapes(b, &layout), EntitySet::new(), Vec::new(), false);
    for own in loops {
        if !outdated.contains(own.header)
            && let Some(phis) = turn(b, own, &escapes[own.header])
        {
            replacements.extend(phis);
            outdated.extend(layout.loops.enclosing(own.header));
            changed = true;
        }
    }
    replacements.into_iter().for_each(|(old, new)| b.replace(old, new));
    changed
}

/// The exit after which a round does nothing more, unless the loop already starts with a test.
fn last_exit(f: &Function, own: Loop) -> Option<LoopExit> {
    let &[block] = f[own.latch].predecessors.as_slice() else { return None };
    let has_test_first = own.exit_at(f, own.header).is_some() && f[own.header].body.is_empty();
    let is_own = own.layout.loops.enclosing(block).next() == Some(own.header);
    if !is_own || !f[own.latch].body.is_empty() {
        return None;
    }
    let exit = own.exit_at(f, block)?;
    let tests_start = |&arg: &Value| matches!(f[arg].op, Op::Phi) && own.layout.schedule.block(arg) == own.header;
    let head = if has_test_first { own.exit_at(f, own.header) } else { None };
    let is_done = head.is_some_and(|head| {
        f[head.test].args.iter().any(tests_start)
            && f[head.test].args.iter().all(|arg| tests_start(arg) || !own.varies(*arg))
    });
    (!is_done).then_some(exit)
}

/// A loop whose test is about to move.
struct Turning<'a> {
    own: Loop<'a>,
    exit: LoopExit,
    counters: Vec<LoopCounter>,
    /// Each phi of the header, and a new one to stand for it. The new one is also reached once more, when the loop
    /// ends, so what is known of the old one does not hold for it.
    phis: Vec<(Value, Value)>,
}

impl Turning<'_> {
    /// A value at the end of one round, in terms of the new phis at the start of the next.
    fn at_header(&self, b: &mut Builder, value: Value) -> Option<Value> {
        rewrite(b, value, &mut |b, part| {
            if !self.own.varies(part) {
                return Ok(Some(part));
            }
            let carrier = self.phis.iter().find(|phi| self.own.next_of(b, phi.0) == part).map(|phi| phi.1);
            Ok(carrier.or_else(|| {
                let step = self.counters.iter().find(|counter| counter.phi == part)?.step.build(b);
                Some(b.apply(Op::Sub, &[self.phis.iter().find(|phi| phi.0 == part)?.1, step]))
            }))
        })
    }

    /// What a value that `at_header` gave is in the first round.
    fn at_start(&self, b: &mut Builder, value: Value) -> Option<Value> {
        rewrite(b, value, &mut |b, part| {
            let start = self.phis.iter().find(|phi| phi.1 == part).map(|phi| self.own.start_of(b, phi.0));
            Ok(start.or((b[part].op.is_pinned() || self.own.layout.schedule.is_live(part)).then_some(part)))
        })
    }

    /// The conditions for another round that are the same as the loop's own if they hold at the start, each with what
    /// it is there.
    fn tests(&self, b: &mut Builder) -> Option<Vec<[Value; 2]>> {
        let (test, mut tests) = (self.at_header(b, self.exit.test)?, Vec::new());
        for (counter, &(_, phi)) in self
            .counters
            .iter()
            .filter_map(|counter| Some((counter, self.phis.iter().find(|phi| phi.0 == counter.phi)?)))
        {
            let limit = b.partner(Op::Eq, test, phi).filter(|&limit| {
                !self.exit.stays_if && b[self.exit.test].args.contains(&limit) && !self.own.varies(limit)
            });
            let Some((limit, step)) = limit.zip(counter.constant_step()) else { continue };
            let low_bits = [counter.start, limit].map(|value| b.known(value).trailing_zeros());
            let constants = b
                .as_constant(counter.start)
                .zip(b.as_constant(limit))
                .filter(|(start, limit)| (start | limit) < b[phi].ty.sign_bit());
            if step.unsigned_abs().is_power_of_two() && low_bits[0].min(low_bits[1]) >= step.trailing_zeros()
                || constants.is_some_and(|(start, limit)| limit.abs_diff(start).is_multiple_of(step.unsigned_abs()))
            {
                tests.extend(
                    [Op::SLt, Op::ULt].map(|less| b.apply(less, &if step > 0 { [phi, limit] } else { [limit, phi] })),
                );
            }
        }
        tests.push(if self.exit.stays_if { test } else { b.not(test) });
        Some(tests.into_iter().filter_map(|test| Some([test, self.at_start(b, test)?])).collect())
    }

    /// The inputs of the join's phis once the loop is left from its header. Where no value will do, the first and the
    /// next value of a further phi.
    fn results(&self, b: &mut Builder, guard: &LoopGuard) -> Option<Vec<Result<Value, [Value; 2]>>> {
        let phis = b[guard.join].phis.clone().into_iter().map(|phi| {
            let [past, after] = guard.edges.map(|from| b.incoming(phi, guard.join, from));
            // Where a counter has met its limit, compilers pass on the limit.
            let met = if self.exit.stays_if { None } else { b.partner(Op::Eq, self.exit.test, after) };
            let same =
                self.phis.iter().find(|phi| [self.own.start_of(b, phi.0), self.own.next_of(b, phi.0)] == [past, after]);
            let found = same.map(|phi| phi.1).or_else(|| {
                [Some(after), met].into_iter().flatten().find_map(|last| {
                    let value = self.at_header(b, last)?;
                    (b[past].op == Op::Undef
                        || self.at_start(b, value).is_some_and(|first| {
                            first == past || folded(b, first).is_some_and(|bits| b.is_constant(past, bits))
                        }))
                    .then_some(value)
                })
            });
            (found.is_some() || self.own.varies(after)).then(|| found.ok_or([past, after]))
        });
        phis.collect()
    }

    /// Gives the test that takes the guard's place.
    fn drop_guard(&self, b: &mut Builder, tests: &[[Value; 2]]) -> Option<Value> {
        let guard = guard(b, self.own, self.exit)?;
        let entered = Truth::new(b, b[guard.block].terminator.condition()?, guard.enters_if);
        let &[test, _] = tests.iter().find(|&&[_, first]| Truth::new(b, first, true) == entered)?;
        let results = self.results(b, &guard)?;
        let starts = self.phis.iter().map(|phi| self.own.start_of(b, phi.0));
        let needed: Vec<Value> = starts.chain(results.iter().filter_map(|result| result.ok())).chain([test]).collect();
        if !may_sink(b, self.own, &needed) {
            return None;
        }
        let edge = b[guard.join].predecessors.iter().position(|&from| from == guard.edges[1]);
        for (phi, result) in b[guard.join].phis.clone().into_iter().zip(results) {
            b[phi].args[edge?] = result.unwrap_or_else(|[start, next]| self.own.add_phi(b, start, |_, _| next));
        }
        b.decide_branch(guard.block, guard.enters_if);
        let loads = std::mem::take(&mut b[self.own.entry].body);
        b[self.own.header].body.splice(0..0, loads);
        Some(test)
    }

    /// Gives a test that is known to hold at the start, and makes what follows the exit use the new phis.
    fn keep_guard(&self, b: &mut Builder, tests: &[[Value; 2]], escapes: &[Escape]) -> Option<Value> {
        let (own, layout, mut changes) = (self.own, self.own.layout, Vec::new());
        let known = conditions(b, &layout.dominators, own.entry);
        let &[test, _] = tests.iter().find(|&&[_, first]| Truth::new(b, first, true).follows_from(b, &known))?;
        let edges = layout.loops.body(own.header).iter().flat_map(|&block| b[block].terminator.successors());
        let private: Vec<Block> =
            edges.copied().filter(|&target| !own.contains(target) && b[target].predecessors.len() == 1).collect();
        for &escape in escapes {
            let Some(&mut value) = escape.slot(b, layout) else { continue };
            if *private.iter().find(|&&target| layout.dominators.dominates(target, escape.block(layout)))?
                == self.exit.target
            {
                changes.push((escape, self.at_header(b, value)?));
            }
        }
        for (escape, value) in changes {
            *escape.slot(b, layout)? = value;
        }
        Some(test)
    }
}

/// The result of one exact operation on constants. Rules leave floats alone, but compilers do not.
fn folded(f: &Function, value: Value) -> Option<u64> {
    let value = f.as_unary(Op::Bitcast, value).unwrap_or(value);
    let args: Vec<u64> = f[value].args.iter().map(|&arg| f.as_constant(arg)).collect::<Option<_>>()?;
    matches!(f[value].op, Op::FAdd | Op::FSub | Op::FMul)
        .then(|| crate::eval(f[value].op, f[value].ty, f[value].ty, &args))?
}

/// The branch that passes over a loop, to where its exit leads.
struct LoopGuard {
    block: Block,
    enters_if: bool,
    join: Block,
    /// The last blocks before the join, past the loop and from it.
    edges: [Block; 2],
}

fn guard(f: &Function, own: Loop, exit: LoopExit) -> Option<LoopGuard> {
    let &[block] = f[own.entry].predecessors.as_slice() else { return None };
    let Terminator::Branch(_, targets) = f[block].terminator else { return None };
    let enters_if = targets[0] == own.entry;
    let [(past, join), (after, other)] =
        [(block, targets[usize::from(enters_if)]), (exit.block, exit.target)].map(|(from, to)| f.skip_empty(from, to));
    let only_returns = |block: Block| f[block].body.is_empty() && f[block].terminator == Terminator::Return;
    let is_same = join == other || only_returns(join) && only_returns(other);
    (is_same && f[own.entry].phis.is_empty() && (join == other || f[join].phis.is_empty())).then_some(LoopGuard {
        block,
        enters_if,
        join,
        edges: [past, after],
    })
}

/// Whether the loads that a compiler took out of the loop can go back in. They must not run if the loop does not.
fn may_sink(f: &Function, own: Loop, needed_before: &[Value]) -> bool {
    let loads = &f[own.entry].body;
    let others = || own.layout.loops.body(own.header).iter().flat_map(|&block| &f[block].body);
    let is_steady =
        |&load: &Value| f[load].op == Op::Load(Access::Plain) && others().all(|&other| commute(f, [load, other]));
    loads.len() <= 4 && loads.iter().all(is_steady) && !f.depends_on(needed_before, loads)
}

fn turn(b: &mut Builder, own: Loop, escapes: &[Escape]) -> Option<Vec<(Value, Value)>> {
    let exit = last_exit(b, own)?;
    b.origin = b[exit.test].origin;
    let phis = b[own.header].phis.clone().into_iter().map(|phi| (phi, unknown_twin(b, phi))).collect();
    let turning = Turning { own, exit, counters: own.counters(b), phis };
    let tests = turning.tests(b)?;
    let test = turning.drop_guard(b, &tests).or_else(|| turning.keep_guard(b, &tests, escapes))?;
    b.inherit(test, &[exit.test]);
    let body = b.split_block(own.header, 0);
    let last = if exit.block == own.header { body } else { exit.block };
    b[last].terminator = Terminator::Jump(own.latch);
    b.rename_predecessor(exit.target, last, own.header);
    b[own.header].terminator = Terminator::Branch(test, [body, exit.target]);
    b[body].predecessors.push(own.header);
    b[own.header].phis.extend(turning.phis.iter().map(|phi| phi.1));
    Some(turning.phis)
}
