//! Undoes strength reduction. A compiler gives each address and product a counter of its own, and counts down to end
//! the loop. All of them are functions of one counter.
//!
//! ```text
//! %left   = phi %n, (sub %left 1)          =>    %i = phi 0, (add %i 1)
//! %offset = phi 0, (add %offset 3)               %offset = mul %i 3
//! branch (eq (sub %left 1) 0) done loop          branch (eq (add %i 1) %n) done loop
//! ```

use super::{Loop, LoopCounter, LoopExit};
use crate::analysis::conditions::{bounds, conditions};
use crate::analysis::{Linear, Term, Users};
use crate::passes::pass::Pass;
use crate::{Builder, Function, Op, Type, Value};

pub const PASS: Pass = Pass::new("induction", count_with_one_variable).idiom();

fn count_with_one_variable(b: &mut Builder) -> bool {
    let layout = b.layout();
    let loops = Loop::all(b, &layout);
    if loops.is_empty() {
        return false;
    }
    let users = layout.schedule.users(b);
    let replacements: Vec<(Value, Value)> =
        loops.into_iter().flat_map(|own| unify(b, own, users).unwrap_or_default()).collect();
    replacements.iter().for_each(|&(old, new)| b.replace(old, new));
    !replacements.is_empty()
}

/// An exit that is taken when a counter meets a limit.
struct Meeting<'a> {
    exit: LoopExit,
    counter: &'a LoopCounter,
    /// How often the exit is reached, times `unit`, modulo the width.
    span: Value,
    unit: u64,
}

fn meeting<'a>(b: &mut Builder, own: Loop, exit: LoopExit, counters: &'a [LoopCounter]) -> Option<Meeting<'a>> {
    let [left, right] = b.as_op(Op::Eq, exit.test).filter(|&[left, _]| !exit.stays_if && b[left].ty.is_int())?;
    let mut gap = own.sum(b, &[(left, 1), (right, u64::MAX)]);
    let ty = gap.ty;
    let counter = counters.iter().find(|counter| gap.scale_of(Term::Value(counter.phi)) != 0)?;
    let scale = gap.scale_of(Term::Value(counter.phi));
    gap.add(Term::Value(counter.phi), scale.wrapping_neg());
    let step = Some(ty.signed(scale.wrapping_mul(counter.constant_step()? as u64))).filter(|&step| step != 0)?;
    if gap.terms.iter().any(|&(term, _)| own.term_varies(term)) {
        return None;
    }
    let rest = gap.build(b);
    // The distance that the counter has to go, in the direction of its steps.
    let toward = (-step.signum()) as u64;
    let mut distance = Linear::sum(b, ty, &[(rest, toward), (counter.start, scale.wrapping_mul(toward))]);
    let stride = step.unsigned_abs();
    let unit = if distance.terms.is_empty() && distance.constant.is_multiple_of(stride) { 1 } else { stride };
    distance.constant = (distance.constant / (stride / unit)).wrapping_add(unit) & ty.mask();
    let span = distance.build(b);
    if !unit.is_power_of_two() || b.known(span).trailing_zeros() < unit.ilog2() {
        return None;
    }
    // A wide counter that meets a narrow limit needs no more than that.
    let narrow = b.as_unary(Op::ZExt, span).unwrap_or(span);
    let is_narrow =
        b.known(narrow).max >> 32 == 0 && bounds(b, &conditions(b, &own.layout.dominators, own.entry), narrow).0 > 0;
    let span = if ty == Type::I64 && is_narrow { b.resize(Type::I32, narrow, false) } else { span };
    Some(Meeting { exit, counter, span, unit })
}

fn only_counts(f: &Function, own: Loop, users: &Users, phi: Value, test: Value) -> bool {
    let parts = [phi, own.next_of(f, phi), test];
    parts[..2].iter().all(|&part| users[part].iter().all(|user| parts.contains(user)))
}

/// The counter that the others are to be said in.
#[derive(Clone, Copy)]
struct Main {
    phi: Value,
    start: Value,
    step: i64,
}

impl Main {
    fn of(counter: &LoopCounter) -> Option<Main> {
        Some(Main { phi: counter.phi, start: counter.start, step: counter.constant_step()? })
    }

    /// Where no exit counts the rounds: the one that an exit tests, or else the one with the smallest steps.
    fn among(f: &Function, own: Loop, counters: &[LoopCounter], exits: &[LoopExit]) -> Option<Main> {
        let operands = || exits.iter().flat_map(|exit| &f[exit.test].args).filter(|&&arg| f[arg].ty.is_int());
        let is_tested =
            |main: &Main| operands().any(|&arg| own.sum(f, &[(arg, 1)]).scale_of(Term::Value(main.phi)) != 0);
        counters.iter().filter_map(Main::of).min_by_key(|main| (!is_tested(main), main.step.unsigned_abs()))
    }

    /// One that counts from zero, unless the one that meets the limit looks like the source's own.
    fn for_meeting(b: &mut Builder, own: Loop, users: &Users, counters: &[LoopCounter], met: &Meeting) -> Main {
        let (ty, unit) = (b[met.span].ty, met.unit as i64);
        let zero = b.constant(ty, 0);
        let from_zero = counters.iter().filter_map(Main::of).find(|main| main.start == zero && main.step == unit);
        let is_own = |main: &Main| {
            let is_used = b[main.phi].ty == ty && !only_counts(b, own, users, main.phi, met.exit.test);
            let is_alone = counters.len() == 1 && ty == Type::I32 && !is_offset(b, users, main.phi);
            is_used && main.step % unit == 0 && (main.step == 1 || is_alone)
        };
        let fresh = |b: &mut Builder| Main {
            phi: own.add_phi(b, zero, |b, phi| b.apply_constant(Op::Add, phi, met.unit)),
            start: zero,
            step: unit,
        };
        from_zero.or(Main::of(met.counter).filter(is_own)).unwrap_or_else(|| fresh(b))
    }

    /// The exit's test, on this counter.
    fn test(self, b: &mut Builder, own: Loop, &Meeting { exit, span, unit, .. }: &Meeting) -> Value {
        let is_last = *b[own.latch].predecessors == [exit.block] && b[own.latch].body.is_empty();
        let is_first = exit.block == own.header
            && b[own.header].body.is_empty()
            && (!is_last || b[exit.test].args.contains(&self.phi));
        let (ty, ahead) = (b[span].ty, if is_first { 0 } else { self.step as u64 });
        let mut limit = Linear::sum(b, ty, &[(self.start, 1), (span, (self.step / unit as i64) as u64)]);
        limit.constant = limit.constant.wrapping_add(ahead).wrapping_sub(self.step as u64) & ty.mask();
        let operands = [b.apply_constant(Op::Add, self.phi, ahead), limit.build(b)];
        b.apply(Op::Eq, &operands)
    }

    /// `signed` says how this counter widens, if that is needed.
    fn express(self, b: &mut Builder, counter: &LoopCounter, signed: bool) -> Option<Value> {
        let (ty, step) = (counter.step.ty, counter.step.build(b));
        let mut ratio = if self.step.unsigned_abs() == 1 { counter.step.clone() } else { Linear::of(b, step, ty) };
        for scale in ratio.terms.iter_mut().map(|term| &mut term.1).chain([&mut ratio.constant]) {
            *scale = (ty.signed(*scale).checked_rem(self.step)? == 0)
                .then(|| (ty.signed(*scale) / self.step) as u64 & ty.mask())?;
        }
        let (is_constant, ratio) = (ratio.terms.is_empty(), ratio.build(b));
        let [mut now, first] = [self.phi, self.start].map(|value| b.resize(ty, value, signed));
        let mut origin = counter.start;
        if is_constant && !b.is_constant(first, 0) {
            origin = Linear::sum(b, ty, &[(origin, 1), (first, b.as_constant(ratio)?.wrapping_neg())]).build(b);
        } else {
            now = b.apply(Op::Sub, &[now, first]);
        }
        let moved = b.apply(Op::Mul, &[now, ratio]);
        Some(b.apply(Op::Add, &[origin, moved]))
    }
}

fn unify(b: &mut Builder, own: Loop, users: &Users) -> Option<Vec<(Value, Value)>> {
    let (counters, exits) = (own.counters(b), own.sure_exits(b));
    b.origin = b[counters.first()?.phi].origin;
    let met = exits.iter().find_map(|&exit| meeting(b, own, exit, &counters));
    let main = match &met {
        Some(met) => Main::for_meeting(b, own, users, &counters, met),
        None => Main::among(b, own, &counters, &exits)?,
    };
    // From zero, a counter meets its limit before it can wrap.
    let is_bounded = met.as_ref().is_some_and(|met| main.step == met.unit as i64 && b.is_constant(main.start, 0));
    let mut replacements =
        Vec::from_iter(met.map(|met| (met.exit.test, main.test(b, own, &met))).filter(|(old, new)| old != new));
    for counter in counters.iter().filter(|counter| counter.phi != main.phi) {
        let is_safe = is_bounded || counter.step.ty.bits() <= b[main.phi].ty.bits();
        let signed = if is_safe { Some(false) } else { reading_without_wrap(b, own, main.phi, main.step) };
        replacements
            .extend(signed.and_then(|signed| main.express(b, counter, signed)).map(|value| (counter.phi, value)));
    }
    Some(replacements)
}

/// Whether a value is only added to something that is used as an address.
fn is_offset(f: &Function, users: &Users, value: Value) -> bool {
    let addresses = |value: Value| users[value].iter().any(|&user| f[user].op == Op::IntToPtr);
    addresses(value) || users[value].iter().any(|&user| f[user].op == Op::Add && addresses(user))
}

/// Whether a counter is to be read as signed, if it never wraps in some reading.
fn reading_without_wrap(f: &Function, own: Loop, counter: Value, step: i64) -> Option<bool> {
    let ty = f[counter].ty;
    if step > 0 && f.known(counter).max.checked_add(step as u64).is_some_and(|most| most <= ty.mask()) {
        return Some(false);
    }
    let side = [1, -1].iter().position(|&unit| unit == step)?;
    let known = conditions(f, &own.layout.dominators, own.latch);
    let is_limit = |&(test, truth): &(Value, bool)| {
        truth && matches!(f[test].op, Op::ULt | Op::SLt) && f[test].args[side] == counter
    };
    known.into_iter().find(is_limit).map(|(test, _)| f[test].op == Op::SLt)
}
