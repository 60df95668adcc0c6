//! Finds the bodies of library functions that a compiler wrote into their callers.
//!
//! The instructions of one function differ with the compiler, the GPU and what was known of its arguments, so there is
//! no one sequence to match. A graph of pure operations on the arguments alone is taken for a function in two steps:
//!
//! 1. The routine's [`description`] must account for every constant, every comparison, and every operation that is not
//!    a sum, a product or a move. So the graph cuts the domain where the library does, and nowhere else.
//! 2. A [`trial`] must find the function's values in those pieces, and on both sides of each limit of the arguments.

mod accounts;
mod arguments;
mod body;
mod description;
mod division;
mod probes;
mod trial;

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::accounts::Role;
pub use self::arguments::Arguments;
use self::body::Body;
pub(super) use self::trial::Catalogue;
use crate::analysis::Users;
use crate::{Args, Builder, Function, Geometry, Math, Op, Type, Value, float_bits, float_value};

/// Functions of one library that share a body, or the start of one.
pub struct Routine {
    pub meanings: &'static [Meaning],
    pub ty: Type,
    /// What every such body has, and little else does.
    pub anchor: Anchor,
    pub arguments: Arguments,
    /// All that its body may have, in the notation of `description.rs`.
    pub parts: &'static [&'static str],
    /// The vendor's test of a float's class against a constant mask.
    pub class: Op,
    pub most_operations: usize,
    /// How many units in the last place the language allows.
    pub ulps: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Meaning {
    Math(Math),
    /// Of the vector that the arguments are the lanes of.
    Geometry(Geometry),
    /// Of two 64-bit integers, whose halves the arguments are.
    Division(Op),
}

#[derive(Clone, Copy)]
pub enum Anchor {
    /// An operand of this magnitude.
    Number(f64),
    Word(u64),
    Call(Math),
}

/// How a value is one of a routine's functions. Compilers move the changes of sign around it into the body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Form {
    meaning: Meaning,
    /// For each argument two bits: the lower takes its magnitude, and the upper then negates it.
    signs: usize,
    /// Of a vector. Of a quotient: the whole, the low half or the high half.
    lane: usize,
    is_negated: bool,
    /// It gives a positive zero in place of a negative one.
    adds_zero: bool,
}

impl Form {
    fn all(meaning: Meaning, count: usize) -> impl Iterator<Item = Form> {
        let (signs, lanes) = match meaning {
            Meaning::Math(_) => (1 << (2 * count), 1),
            Meaning::Division(_) => (1, 3),
            Meaning::Geometry(function) => (1, if function == Geometry::Length { 1 } else { count }),
        };
        let with = move |is_negated| {
            (0..signs * lanes).map(move |at| Form {
                meaning,
                signs: at % signs,
                lane: at / signs,
                is_negated,
                adds_zero: false,
            })
        };
        with(false).chain(with(true).filter(move |_| !matches!(meaning, Meaning::Division(_))))
    }

    fn takes_magnitude(self) -> bool {
        self.signs & 0b0101 != 0
    }

    fn fits(self, own: Type, found: Type) -> bool {
        found.bits() == if own.is_int() && self.lane > 0 { 32 } else { own.bits() }
    }

    fn changes(self, argument: usize) -> impl Iterator<Item = Op> {
        let bits = self.signs >> (2 * argument);
        [(1, Op::Math(Math::Fabs)), (2, Op::FNeg)]
            .into_iter()
            .filter(move |change| bits & change.0 != 0)
            .map(|change| change.1)
    }

    fn build(self, b: &mut Builder, ty: Type, arguments: &[Value]) -> Value {
        let changed = arguments.iter().enumerate().map(|(position, &argument)| {
            let float = if ty.is_float() { b.bitcast(ty, argument) } else { argument };
            self.changes(position).fold(float, |value, op| b.apply(op, &[value]))
        });
        let args: Args = changed.collect();
        let result = match self.meaning {
            Meaning::Math(function) => b.math(function, &args),
            Meaning::Division(op) => {
                let operands = [0, 2].map(|low| b.pack(args[low], args[low + 1]));
                let whole = b.apply(op, &operands);
                [whole, b.low(whole), b.high(whole)][self.lane]
            }
            Meaning::Geometry(function) => {
                let vector = b.vector(&args);
                let result = b.build(
                    Op::Geometry(function),
                    if function == Geometry::Length { ty } else { b[vector].ty },
                    &[vector],
                );
                b.extract(result, self.lane as u32)
            }
        };
        let signed = if self.is_negated { b.apply(Op::FNeg, &[result]) } else { result };
        if self.adds_zero { b.apply_constant(Op::FAdd, signed, 0) } else { signed }
    }
}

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
    fn is_test(&self, op: Op) -> bool {
        op.is_comparison() || op == self.class
    }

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
    fn results(&self, f: &Function, users: &Users, anchor: Value, mut body: Body) -> Vec<(Value, Form)> {
        let tested = f[anchor].args.iter().filter(|&&arg| f[anchor].ty == Type::BOOL && f.as_constant(arg).is_none());
        let mut queue: VecDeque<(Value, Option<Form>)> = tested.chain([&anchor]).map(|&value| (value, None)).collect();
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some((value, earlier)) = queue.pop_front() {
            let Some(step) = body.take_in(value) else { continue };
            let form = body.form_of(step).filter(|form| {
                earlier.is_none_or(|earlier| {
                    !earlier.takes_magnitude() || !form.takes_magnitude() || matches!(f[value].op, Op::Select | Op::Phi)
                })
            });
            let is_bare_call =
                matches!(f[value].op, Op::Math(function) if self.meanings.contains(&Meaning::Math(function)));
            found.extend(form.filter(|_| !is_bare_call).map(|form| (value, form)));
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
                !is_finite(then) && !is_finite(otherwise) && body.role_of(test) == Some(Role::Guard)
            }
            (Op::FMul | Op::FSub | Op::Math(Math::Ldexp), &[_, scale]) => {
                f[scale].op == Op::Select && body.role_of(scale) == Some(Role::Guard)
            }
            (Op::Phi, _) => self.ty.is_int(),
            (op, _) => op == Op::Pack || self.ty == Type::F64 && matches!(op, Op::Bitcast | Op::Trunc | Op::High),
        }
    }
}

pub(super) fn recognise(b: &mut Builder, catalogue: &Catalogue) -> bool {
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
        for arguments in routine.arguments.find(b, &layout, &users, routine, anchor) {
            for (value, form) in
                routine.results(b, &users, anchor, Body::new(b, &layout, catalogue, number, &arguments))
            {
                calls.entry(value).or_insert_with(|| (form, routine.ty, arguments.clone()));
            }
        }
    }
    let built = calls.into_iter().map(|(old, (form, ty, arguments))| {
        b.origin = b[old].origin;
        let call = form.build(b, ty, &arguments);
        (old, b.bitcast(b[old].ty, call))
    });
    let built: Vec<_> = built.filter(|(old, new)| old != new).collect();
    built.iter().for_each(|&(old, new)| b.replace(old, new));
    !built.is_empty()
}
