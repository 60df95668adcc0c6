//! Finds the bodies of library functions that a compiler wrote into their callers.
//!
//! The instructions of one function differ with the compiler, the GPU and what was known of its arguments, so there is
//! no one sequence to match. A graph of pure operations on the arguments alone is taken for a function in two steps:
//!
//! 1. The routine's [`description`] must account for every constant, every comparison, and every operation that is not
//!    a sum, a product or a move. So the graph cuts the domain where the library does, and nowhere else.
//! 2. A [`trial`] must find the function's values in those pieces, and on both sides of each limit of the arguments.
//!
//! ```text
//! tiny = x < -126                    =>  y = exp2(x)
//! power = exp2(x + (tiny ? 64 : 0))
//! y = ldexp(power, tiny ? -64 : 0)
//! ```

mod accounts;
mod arguments;
mod body;
mod description;
mod division;
mod probes;
pub mod routine;
pub mod trial;

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::accounts::Dependence;
use self::body::Body;
use self::routine::{Anchor, Callable, Routine, RoutineForm};
use crate::analysis::Users;
use crate::passes::pass::{Context, Pass};
use crate::{Builder, Function, Math, Op, Type, Value, float_bits, float_value};

pub const PASS: Pass = Pass::in_context("routines", recognise).idiom();

/// What an anchor is known by: the magnitude of a constant operand, or the function that it calls.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Operand(Type, u64),
    Call(Type, Math),
}

fn marks_of(f: &Function, value: Value) -> SmallVec<[Mark; 4]> {
    let node = &f[value];
    let operand = |&arg: &Value| Some(Mark::Operand(f[arg].ty, f.as_constant(arg)? & !f[arg].ty.sign_bit()));
    let call = if let Op::Math(function) = node.op { Some(Mark::Call(node.ty, function)) } else { None };
    node.args.iter().filter_map(operand).chain(call).collect()
}

impl Routine {
    /// Its anchor has one of these.
    fn marks(&self) -> [Mark; 2] {
        match self.anchor {
            Anchor::Call(function) => [Mark::Call(self.ty, function); 2],
            Anchor::Number(number) => [Mark::Operand(self.ty, float_bits(self.ty, number)); 2],
            Anchor::Word(word) => {
                [Type::I32, if self.ty.is_int() { Type::F32 } else { Type::I32 }].map(|ty| Mark::Operand(ty, word))
            }
        }
    }

    /// The first values after the anchor that are one of its functions of the body's arguments.
    fn results(&self, f: &Function, users: &Users, anchor: Value, mut body: Body) -> Vec<(Value, RoutineForm)> {
        let tested = f[anchor].args.iter().filter(|&&arg| f[anchor].ty == Type::BOOL && f.as_constant(arg).is_none());
        let mut queue: VecDeque<(Value, Option<RoutineForm>)> =
            tested.chain([&anchor]).map(|&value| (value, None)).collect();
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some((value, earlier)) = queue.pop_front() {
            let Some(step) = body.take_in(value) else { continue };
            let form = body.form_of(step).filter(|form| {
                earlier.is_none_or(|earlier| {
                    !earlier.takes_magnitude() || !form.takes_magnitude() || matches!(f[value].op, Op::Select | Op::Phi)
                })
            });
            let is_bare_call =
                matches!(f[value].op, Op::Math(function) if self.meanings.contains(&Callable::Math(function)));
            if !is_bare_call {
                found.extend(form.map(|form| (value, form)));
            }
            // What the caller does with a result is not the routine's, even where the probes cannot tell.
            let last = if is_bare_call && self.ty == Type::F64 { None } else { form.or(earlier) };
            for &user in &users[value] {
                let goes_on = last.is_none_or(|last| last.takes_magnitude() || self.is_last_step(f, &mut body, user));
                if goes_on && seen.insert(user) {
                    queue.push_back((user, last));
                }
            }
        }
        found
    }

    /// Whether a use of a result that is already right may still belong to the body: it guards against a special
    /// argument, undoes the scaling of one, moves halves, or joins a short cut.
    fn is_last_step(&self, f: &Function, body: &mut Body, user: Value) -> bool {
        match (f[user].op, f[user].args.as_slice()) {
            (Op::Select, &[test, then, otherwise]) if self.ty.is_float() => {
                let is_finite = |arm: Value| {
                    f[arm].ty.is_float()
                        && f.as_constant(arm).is_some_and(|bits| float_value(self.ty, bits).is_finite())
                };
                !is_finite(then) && !is_finite(otherwise) && body.role_of(test) == Some(Dependence::Guard)
            }
            (Op::FMul | Op::FSub | Op::Math(Math::Ldexp), &[_, scale]) => {
                f[scale].op == Op::Select && body.role_of(scale) == Some(Dependence::Guard)
            }
            (Op::Phi, _) => self.ty.is_int(),
            (op, _) => op == Op::Pack || self.ty == Type::F64 && matches!(op, Op::Bitcast | Op::Trunc | Op::High),
        }
    }
}

fn recognise(b: &mut Builder, &mut Context { routines: catalogue, .. }: &mut Context) -> bool {
    let live = b.live();
    let marks: Vec<_> = catalogue.routines.iter().map(Routine::marks).collect();
    let mut anchors = Vec::new();
    for &value in live.values.iter().filter(|&&value| b[value].args.iter().any(|&arg| b[arg].ty.is_float())) {
        let own = marks_of(b, value);
        let numbers = (0..marks.len()).take_while(|_| !own.is_empty());
        anchors.extend(
            numbers.filter(|&number| own.iter().any(|mark| marks[number].contains(mark))).map(|number| (value, number)),
        );
    }
    if anchors.is_empty() {
        return false;
    }
    let (layout, users, mut calls) = (b.layout(), live.users(b), BTreeMap::new());
    for (anchor, number) in anchors {
        let routine = &catalogue.routines[number];
        for arguments in routine.arguments.find(b, &layout, users, routine, anchor) {
            for (value, form) in routine.results(b, users, anchor, Body::new(b, &layout, catalogue, number, &arguments))
            {
                calls.entry(value).or_insert_with(|| (form, routine.ty, arguments.clone()));
            }
        }
    }
    let built = calls.into_iter().map(|(old, (form, ty, arguments))| {
        b.origin = b[old].origin;
        let call = form.build(b, ty, &arguments);
        if b.history.is_some() {
            let parts = body::parts(b, &layout, old, &arguments);
            b.inherit(call, &parts);
        }
        (old, b.bitcast(b[old].ty, call))
    });
    let built: Vec<_> = built.filter(|(old, new)| old != new).collect();
    built.iter().for_each(|&(old, new)| b.replace(old, new));
    !built.is_empty()
}
