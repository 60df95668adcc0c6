//! Rolls unrolled loops up again. Accesses at even steps show where the copies of a body are.
//!
//! ```text
//! %h1 = mul (xor %h0 (load (index %data 0))) 31    =>    for %i in 0..6:
//! ...                                                        %h = mul (xor %h (load (index %data %i))) 31
//! %h6 = mul (xor %h5 (load (index %data 5))) 31
//! ```

use std::collections::BTreeMap;

use super::template::{self, Column, Template, TemplatePart, Variation};
use super::{Loop, unknown_twin};
use crate::analysis::aliases::{Spot, commute};
use crate::analysis::{Layout, Linear, Term, Users};
use crate::passes::pass::Pass;
use crate::{Block, Builder, Function, Op, Terminator, Type, Value};

pub const PASS: Pass = Pass::new("rerolling", roll_up).idiom();

/// Fewer copies read as well as a loop does, and so do fewer operations in all.
const FEWEST_COPIES: usize = 4;
const FEWEST_OPERATIONS: usize = 24;
/// The most accesses from the first that goes into a loop to the last.
const MOST_ACCESSES: usize = 600;
/// A block with more series than this was not written as loops.
const MOST_SERIES: usize = 12;

/// A loop that is ready to be written.
struct RolledLoop {
    block: Block,
    parts: Vec<TemplatePart>,
    copies: usize,
    /// The parts that access memory, in order.
    accesses: Vec<usize>,
    outputs: Vec<usize>,
    /// How many of the block's operations stand before it.
    position: usize,
}

/// One loop in each block at a time.
fn roll_up(b: &mut Builder) -> bool {
    let series: Vec<_> = b.blocks().map(|block| (block, series(b, block))).filter(|own| !own.1.is_empty()).collect();
    if series.is_empty() {
        return false;
    }
    let layout = b.layout();
    let (users, loops) = (layout.schedule.users(b), Loop::all(b, &layout));
    let around: BTreeMap<Block, Loop> =
        loops.into_iter().filter(|own| layout.loops.body(own.header).len() == 2).map(|own| (own.latch, own)).collect();
    let (mut replacements, mut changed) = (Vec::new(), false);
    for (block, series) in series {
        let plans = |b: &Builder, roots: Vec<Column>| RolledLoop::new(b, &layout, users, block, &roots);
        let candidates: Vec<RolledLoop> =
            groupings(b, users, &series).into_iter().filter_map(|roots| plans(b, roots)).collect();
        let is_worth =
            |plan: &&RolledLoop| plan.copies >= FEWEST_COPIES && plan.copies * plan.parts.len() >= FEWEST_OPERATIONS;
        let whole = around.get(&block).and_then(|&own| candidates.iter().find_map(|plan| plan.step_singly(b, own)));
        let found = whole.or_else(|| Some(candidates.iter().find(is_worth)?.insert(b)));
        changed |= found.is_some();
        replacements.extend(found.into_iter().flatten());
    }
    replacements.into_iter().for_each(|(old, new)| b.replace(old, new));
    changed
}

/// The runs of loads, and of stores, whose elements lie at even steps. The longest come first.
fn series(f: &Function, block: Block) -> Vec<Column> {
    let mut families: BTreeMap<_, Vec<(i64, Value)>> = BTreeMap::new();
    for (access, Spot { base, index, .. }) in
        f[block].body.iter().filter_map(|&access| Some((access, Spot::of(f, access)?)))
    {
        families
            .entry((f[access].ty != Type::VOID, base, index.terms))
            .or_default()
            .push((index.ty.signed(index.constant), access));
    }
    // Steps that are not constant show in the scales of the terms.
    let mut lone: BTreeMap<_, Column> = BTreeMap::new();
    families
        .iter()
        .filter(|(_, family)| family.len() == 1)
        .for_each(|(key, family)| lone.entry((key.0, key.1)).or_default().push(family[0].1));
    let mut series: Vec<Column> = lone.into_values().filter(|column| column.len() >= FEWEST_COPIES).collect();
    series.iter_mut().for_each(|column| {
        column.sort_by_cached_key(|access| {
            Spot::of(f, *access).map(|spot| spot.index.terms.iter().map(|term| u128::from(term.1)).sum::<u128>())
        })
    });
    for mut family in families.into_values() {
        family.sort_unstable();
        let mut rest = family.as_slice();
        while let [first, second, ..] = rest {
            let step = second.0.wrapping_sub(first.0);
            let (run, after) =
                rest.split_at(1 + rest.windows(2).take_while(|pair| pair[1].0.wrapping_sub(pair[0].0) == step).count());
            series.extend((step != 0).then(|| run.iter().map(|entry| entry.1).collect::<Column>()));
            rest = after;
        }
    }
    series.sort_by_key(|column| std::cmp::Reverse(column.len()));
    series.truncate(MOST_SERIES);
    series
}

/// The last values of each copy that follow from a series: its users, and theirs, as long as they are alike.
fn last_users(f: &Function, users: &Users, mut column: Column) -> Column {
    let mut seen: std::collections::BTreeSet<Value> = column.iter().copied().collect();
    for _ in 0..32 {
        let next = users[column[0]].iter().find_map(|&model| {
            let is_like = |user: &&Value| f[**user].op == f[model].op && f[model].op != Op::Phi && !seen.contains(user);
            let next: Column =
                column.iter().map(|&value| users[value].iter().find(is_like).copied()).collect::<Option<_>>()?;
            next.windows(2).all(|pair| pair[0] != pair[1]).then_some(next)
        });
        let Some(next) = next else { break };
        seen.extend(&next);
        column = next;
    }
    column
}

/// The sets of roots to try. A compiler may have simplified the first copy, and a loop may count down.
fn groupings(f: &Function, users: &Users, series: &[Column]) -> Vec<Vec<Column>> {
    let mut groupings = Vec::new();
    for (skipped, is_reversed) in [(0, false), (0, true), (1, false)] {
        let roots = series.iter().filter(|column| column.len() > skipped + 1).map(|column| {
            let mut column = column[skipped..].to_vec();
            if is_reversed {
                column.reverse();
            }
            last_users(f, users, column)
        });
        let mut roots: Vec<Column> = roots.collect();
        roots.dedup();
        for equals in roots.chunk_by(|left, right| left.len() == right.len()) {
            groupings.extend((equals.len() > 1).then(|| equals.to_vec()));
            groupings.extend(equals.iter().map(|root| vec![root.clone()]));
        }
    }
    groupings
}

impl RolledLoop {
    fn new(f: &Function, layout: &Layout, users: &Users, block: Block, roots: &[Column]) -> Option<RolledLoop> {
        let (template, body) = (Template::of(f, layout, block, roots)?, &f[block].body);
        let (outputs, inputs) = (template.outputs(users)?, template.inputs());
        if !inputs.iter().all(|&input| layout.dominators.dominates(layout.schedule.earliest(input), block)) {
            return None;
        }
        let needed = template.sources(&inputs)?;
        let start = body.iter().position(|&value| template.home(value).is_some())?;
        let position = 1 + body.iter().rposition(|value| template.home(*value).is_some() || needed.contains(value))?;
        let span = Some(&body[start..position]).filter(|span| span.len() <= MOST_ACCESSES)?;
        let accesses: Vec<usize> = span
            .iter()
            .filter_map(|&value| template.home(value).filter(|home| home.1 == 0))
            .map(|home| home.0)
            .collect();
        // What is not part of the loop stays before it.
        let rank = |value: Value| {
            template.home(value).map(|(part, copy)| (copy, accesses.iter().position(|&own| own == part)))
        };
        let ranks: Vec<_> = span.iter().map(|&value| rank(value)).collect();
        let others: Vec<Value> = span
            .iter()
            .filter(|&&value| template.home(value).is_none())
            .flat_map(|&value| &f[value].args)
            .copied()
            .collect();
        template.sources(&others)?;
        let may_pass = |later: usize| {
            (0..later).all(|earlier| ranks[earlier] <= ranks[later] || commute(f, [span[earlier], span[later]]))
        };
        (0..span.len()).all(may_pass).then(|| RolledLoop {
            block,
            copies: roots[0].len(),
            parts: template.parts,
            accesses,
            outputs,
            position,
        })
    }

    /// Takes the copies' accesses out of the block, and gives those of the one body.
    fn build_accesses(&self, b: &mut Builder, values: &mut [Option<Value>]) -> Vec<Value> {
        let built = self.accesses.iter().map(|&part| template::build(b, &self.parts, values, part)).collect();
        self.accesses.iter().flat_map(|&part| &self.parts[part].column).for_each(|&old| b.remove(old));
        built
    }

    /// Returns what is to replace the values that the last copy gave.
    fn insert(&self, b: &mut Builder) -> Vec<(Value, Value)> {
        b.origin = b[self.parts[0].column[0]].origin;
        let (after, [header, body], origin) =
            (b.split_block(self.block, self.position), [b.add_block(), b.add_block()], b.origin);
        let counter = b.add_phi(header, Type::I32, origin);
        let test = b.apply_constant(Op::ULt, counter, self.copies as u64);
        for (block, terminator) in [
            (self.block, Terminator::Jump(header)),
            (header, Terminator::Branch(test, [body, after])),
            (body, Terminator::Jump(header)),
        ] {
            b.terminate(block, terminator);
        }
        b[counter].args = [b.constant(Type::I32, 0), b.apply_constant(Op::Add, counter, 1)].as_slice().into();
        // Each phi, with its first value and the part that it carries.
        let (mut values, mut carried) = (Vec::new(), Vec::new());
        for TemplatePart { column, kind } in &self.parts {
            let ty = b[column[0]].ty;
            values.push(match kind {
                Variation::Stepping(step) => {
                    let factors = [b.resize(ty, counter, false), step.build(b)];
                    let moved = b.apply(Op::Mul, &factors);
                    Some(
                        Linear::partial_sum(b, ty, &[(column[0], 1), (moved, 1)], |value, _| {
                            value == moved || b.with_constant(Op::Add, value).is_some()
                        })
                        .build(b),
                    )
                }
                &Variation::Carried(from) => {
                    carried.push((b.add_phi(header, ty, origin), column[0], from));
                    carried.last().map(|own| own.0)
                }
                Variation::Same | Variation::Operation(_) => None,
            });
        }
        for &output in
            self.outputs.iter().filter(|&&output| carried.iter().all(|own| own.2 != output)).collect::<Vec<_>>()
        {
            let ty = b[self.parts[output].column[0]].ty;
            carried.push((b.add_phi(header, ty, origin), b.undef(ty), output));
        }
        b[body].body = self.build_accesses(b, &mut values);
        for &(phi, start, from) in &carried {
            b[phi].args = [start, template::build(b, &self.parts, &mut values, from)].as_slice().into();
        }
        carried.iter().map(|&(phi, _, from)| (self.parts[from].column[self.copies - 1], phi)).collect()
    }

    /// If the copies are all that a loop does, makes that loop take them one at a time.
    fn step_singly(&self, b: &mut Builder, own: Loop) -> Option<Vec<(Value, Value)>> {
        if !b[own.header].body.is_empty() {
            return None;
        }
        let (exit, copies) = (own.exit_at(b, own.header)?, self.copies as u64);
        let counter = own.counters(b).into_iter().find(|counter| b[exit.test].args.first() == Some(&counter.phi))?;
        let (test, &limit) = (b[exit.test].op, b[exit.test].args.get(1).filter(|&&limit| !own.varies(limit))?);
        let (ty, step) = (counter.step.ty, u64::try_from(counter.constant_step()?).ok()?);
        // A counter of rounds must become one of copies.
        let scale = if step.is_multiple_of(copies) { 1 } else { (step == 1).then_some(copies)? };
        let is_whole = |bound: Value| match b.as_constant(bound) {
            Some(bits) => bits.is_multiple_of(step),
            None => step.is_power_of_two() && b.known(bound).trailing_zeros() >= step.ilog2(),
        };
        let fits = |bound: Value| is_whole(bound) && (scale == 1 || b.known(bound).max < ty.sign_bit() / scale);
        let is_counted = matches!((test, exit.stays_if), (Op::ULt | Op::SLt, true) | (Op::Eq, false))
            && fits(counter.start)
            && fits(limit);
        let is_carried = |&phi: &Value| {
            let passes = |part: &TemplatePart| matches!(part.kind, Variation::Carried(from) if part.column[0] == phi && self.parts[from].column.last() == Some(&own.next_of(b, phi)));
            phi == counter.phi || self.parts.iter().any(passes)
        };
        if !is_counted
            || b[self.block].body.len() != self.accesses.len() * self.copies
            || !b[own.header].phis.iter().all(is_carried)
        {
            return None;
        }
        let sums = self.parts.iter().map(|TemplatePart { column, kind }| match kind {
            Variation::Stepping(each) => {
                let mut sum = own.sum(b, &[(column[0], 1)]);
                let moving: Vec<_> = sum.terms.iter().copied().filter(|&(term, _)| own.term_varies(term)).collect();
                let &[(term @ Term::Value(read), factor)] = moving.as_slice() else { return None };
                let is_counter = read == counter.phi
                    || b.as_unary(Op::ZExt, read) == Some(counter.phi) && b.known(counter.phi).is_non_negative(ty);
                let is_even = each.terms.is_empty()
                    && factor.wrapping_mul(step) & sum.ty.mask() == each.constant.wrapping_mul(copies) & sum.ty.mask();
                sum.add(term, factor.wrapping_neg());
                let unit = step * scale / copies;
                let factor = if scale == 1 { factor } else { each.constant };
                (is_counter && is_even && factor.wrapping_mul(unit) & sum.ty.mask() == each.constant)
                    .then_some(Some((sum, factor)))
            }
            Variation::Same => (!own.varies(column[0])).then_some(None),
            Variation::Carried(_) => {
                (b[own.header].phis.contains(&column[0]) && column[0] != counter.phi).then_some(None)
            }
            Variation::Operation(_) => Some(None),
        });
        let sums: Vec<Option<(Linear, u64)>> = sums.collect::<Option<_>>()?;

        b.origin = b[counter.phi].origin;
        let [start, limit] = [counter.start, limit].map(|bound| b.apply_constant(Op::Mul, bound, scale));
        let single = own.add_phi(b, start, |b, phi| b.apply_constant(Op::Add, phi, step * scale / copies));
        let mut values: Vec<Option<Value>> = sums
            .into_iter()
            .map(|sum| {
                let (mut sum, factor) = sum?;
                let read = b.resize(sum.ty, single, false);
                sum.add(Term::Value(read), factor);
                Some(sum.build(b))
            })
            .collect();
        let edge = b[own.header].predecessors.iter().position(|&from| from == own.latch)?;
        let mut replacements = Vec::new();
        for (part, value) in
            self.parts.iter().zip(&mut values).filter(|(part, _)| matches!(part.kind, Variation::Carried(_)))
        {
            replacements.push((part.column[0], *value.insert(unknown_twin(b, part.column[0]))));
        }
        b[own.header].phis.extend(replacements.iter().map(|phi| phi.1));
        b[self.block].body = self.build_accesses(b, &mut values);
        for (number, part) in self.parts.iter().enumerate() {
            if let (&Variation::Carried(from), Some(phi)) = (&part.kind, values[number]) {
                b[phi].args[edge] = template::build(b, &self.parts, &mut values, from);
            }
        }
        let test = b.apply(test, &[single, limit]);
        b[own.header].terminator = b[own.header].terminator.map(|_| test, |target| target);
        replacements.push((counter.phi, b.apply_constant(Op::UDiv, single, scale)));
        Some(replacements)
    }
}
