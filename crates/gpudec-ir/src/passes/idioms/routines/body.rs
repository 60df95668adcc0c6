//! The operations that follow from some arguments alone, as a program that can be run on numbers.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::accounts::{Accounts, BodyStep, Dependence};
use super::description::Description;
use super::probes::{self, Domain, Match, Probe};
use super::routine::{Routine, RoutineForm};
use super::trial::{Catalogue, MOST_OPERANDS, Trial, go_on};
use crate::analysis::Layout;
use crate::node::copy_args;
use crate::{Args, Block, Function, Op, Terminator, Type, Value, eval};

/// The most blocks on all the ways from a branch to the join whose phi it decides.
const MOST_BLOCKS: u32 = 32;

pub struct Body<'a> {
    f: &'a Function,
    layout: &'a Layout,
    catalogue: &'a Catalogue,
    routine: &'a Routine,
    description: &'a Description,
    /// Its place in the catalogue.
    number: usize,
    arguments: Vec<Domain>,
    /// The first are the arguments.
    steps: Vec<BodyStep>,
    numbers: FxHashMap<Value, Option<usize>>,
    depth: usize,
    /// On the first few probes. Each has the arguments, and then the results of as many steps as have been needed.
    runs: Vec<Vec<u64>>,
    /// Each form that the routine may take, with the answers to as many of those probes as have been needed.
    forms: Vec<(RoutineForm, SmallVec<[[u64; 2]; 1]>)>,
}

/// What a phi is chosen by, where nothing but branches lie between its block and the one that dominates that.
enum Gate {
    Input(Value),
    Choice(Value, Box<[Gate; 2]>),
}

impl Gate {
    fn of(f: &Function, layout: &Layout, phi: Value) -> Option<Gate> {
        let (join, mut budget) = (layout.schedule.block(phi), MOST_BLOCKS);
        (!layout.loops.is_header(join))
            .then(|| Gate::from(f, phi, layout.dominators.parent(join), join, &mut budget))?
    }

    fn from(f: &Function, phi: Value, block: Block, join: Block, budget: &mut u32) -> Option<Gate> {
        *budget = budget.checked_sub(1)?;
        let mut onward = |next: Block| {
            if next == join {
                Some(Gate::Input(f.incoming(phi, join, block)))
            } else {
                Gate::from(f, phi, next, join, budget)
            }
        };
        match f[block].terminator {
            Terminator::Jump(next) => onward(next),
            Terminator::Branch(test, [then, otherwise]) => {
                Some(Gate::Choice(test, Box::new([onward(then)?, onward(otherwise)?])))
            }
            _ => None,
        }
    }

    fn values(&self) -> Args {
        match self {
            Gate::Input(value) => smallvec![*value],
            Gate::Choice(test, sides) => sides.iter().flat_map(Gate::values).chain([*test]).collect(),
        }
    }
}

/// What a value is computed from, if it is a pure function of scalars.
pub fn operands(f: &Function, layout: &Layout, value: Value) -> Option<Args> {
    let node = &f[value];
    match node.op {
        Op::Phi => Some(Gate::of(f, layout, value)?.values()),
        op if op.is_pinned()
            || node.args.is_empty()
            || node.args.iter().chain([&value]).any(|&own| f[own].ty.is_vector()) =>
        {
            None
        }
        _ => Some(copy_args(&node.args)),
    }
}

/// A value, the operands of that, and so on, the nearest first. Only so many are looked into.
fn breadth_first(value: Value, most: usize, operands: impl Fn(Value) -> Option<Args>) -> Vec<Value> {
    let (mut found, mut seen) = (vec![value], FxHashSet::default());
    for next in 0..most {
        let Some(&value) = found.get(next) else { break };
        found.extend(operands(value).iter().flatten().filter(|&&operand| seen.insert(operand)));
    }
    found
}

/// The values that one is computed from by pure operations.
pub fn ancestors(f: &Function, value: Value, most: usize) -> Vec<Value> {
    breadth_first(value, most, |own| (!f[own].op.is_pinned()).then(|| copy_args(&f[own].args)))
}

/// All that a result is computed from after the arguments, with the tests that choose among its ways.
pub fn parts(f: &Function, layout: &Layout, result: Value, arguments: &[Value]) -> Vec<Value> {
    let is_part = |operand: &Value| !arguments.contains(operand);
    breadth_first(result, usize::MAX, |own| Some(operands(f, layout, own)?.into_iter().filter(is_part).collect()))
}

impl<'a> Body<'a> {
    pub fn new(
        f: &'a Function,
        layout: &'a Layout,
        catalogue: &'a Catalogue,
        number: usize,
        arguments: &[Value],
    ) -> Body<'a> {
        let (routine, domains) = (&catalogue.routines[number], Domain::of(f, arguments));
        let steps = arguments.iter().map(|&argument| BodyStep {
            op: Op::Undef,
            ty: f[argument].ty,
            args: smallvec![],
            role: Dependence::Argument,
        });
        // The body may have a constant of its own that equals an argument.
        let variables = arguments.iter().enumerate().filter(|&(_, &argument)| f.as_constant(argument).is_none());
        let numbers = variables.map(|(number, &argument)| (argument, Some(number))).collect();
        let forms = routine.meanings.iter().flat_map(|&meaning| RoutineForm::all(meaning, arguments.len()));
        let mut body = Body {
            f,
            layout,
            catalogue,
            routine,
            description: catalogue.description(number),
            number,
            steps: steps.collect(),
            numbers,
            depth: 0,
            runs: probes::first(routine, &domains).into_iter().map(Probe::into_vec).collect(),
            arguments: domains,
            forms: forms.map(|form| (form, smallvec![])).collect(),
        };
        if routine.ty.is_int() {
            for (low, halves) in arguments.chunks(2).enumerate() {
                if let Some(whole) = f.as_unary(Op::High, halves[1]) {
                    let step = body.push(Op::Pack, Type::I64, smallvec![2 * low, 2 * low + 1]);
                    body.numbers.insert(whole, step);
                }
            }
        }
        body
    }

    /// The number of the step that computes a value, if that can be part of the routine.
    pub fn take_in(&mut self, value: Value) -> Option<usize> {
        if let Some(&known) = self.numbers.get(&value) {
            return known;
        }
        self.depth += 1;
        let step = (self.depth < self.routine.most_operations).then(|| self.translate(value)).flatten();
        self.depth -= 1;
        self.numbers.insert(value, step);
        step
    }

    pub fn role_of(&mut self, value: Value) -> Option<Dependence> {
        self.take_in(value).map(|step| self.steps[step].role)
    }

    fn translate(&mut self, value: Value) -> Option<usize> {
        let (f, node) = (self.f, &self.f[value]);
        match node.op {
            Op::Const(bits) if self.may_have(node.ty, bits) => self.push(node.op, node.ty, smallvec![]),
            Op::Undef if !node.ty.is_vector() => self.push(Op::Const(0), node.ty, smallvec![]),
            Op::Phi => self.choose(&Gate::of(f, self.layout, value)?, node.ty),
            op => {
                let mut args = SmallVec::new();
                for &arg in &operands(f, self.layout, value)? {
                    // The entry for a comparison has its constant, which is not allowed elsewhere for that.
                    let is_limit =
                        f.as_constant(arg).is_some() && self.routine.is_test(op) && self.routine.ty.is_float();
                    args.push(if is_limit { self.push(f[arg].op, f[arg].ty, smallvec![]) } else { self.take_in(arg) }?);
                }
                self.push(op, node.ty, args)
            }
        }
    }

    fn may_have(&self, ty: Type, bits: u64) -> bool {
        let constants: SmallVec<[u64; 4]> = self.arguments.iter().filter_map(|argument| argument.constant).collect();
        self.description.has_constant(self.routine.ty, ty, bits, &constants)
    }

    fn choose(&mut self, gate: &Gate, ty: Type) -> Option<usize> {
        match gate {
            Gate::Input(value) => self.take_in(*value),
            Gate::Choice(test, sides) => {
                let args = smallvec![self.take_in(*test)?, self.choose(&sides[0], ty)?, self.choose(&sides[1], ty)?];
                self.push(Op::Select, ty, args)
            }
        }
    }

    fn push(&mut self, op: Op, ty: Type, args: SmallVec<[usize; 3]>) -> Option<usize> {
        let source = args.first().map_or(ty, |&first| self.steps[first].ty);
        if self.steps.len() >= self.routine.most_operations || args.len() > MOST_OPERANDS || op == Op::Stale {
            return None;
        }
        eval(op, ty, source, &[0; 4])?;
        let accounts = Accounts::new(self.routine, &self.steps);
        let role = accounts.role(op, ty, &args);
        // This only ends the search early. What a flag compares is known once the body is whole.
        if role != Dependence::Flag
            && let Some(entry) = accounts.entry(op, ty, &args)
            && !self.description.lists(entry)
        {
            return None;
        }
        self.steps.push(BodyStep { op, ty, args, role });
        Some(self.steps.len() - 1)
    }

    /// The first form in which a step computes one of the routine's functions.
    pub fn form_of(&mut self, step: usize) -> Option<RoutineForm> {
        let (routine, steps) = (self.routine, &self.steps[..=step]);
        let (own, found) = (routine.ty, steps[step].ty);
        // An argument is no call.
        if step < self.arguments.len() || found.bits() != own.bits() && own.is_float() {
            return None;
        }
        let flushes = own == Type::F32 && self.f.signature.flushes_denormals;
        let mut forms = self.forms.iter_mut().filter(|(form, _)| form.fits(own, found));
        forms.find_map(|(form, answers)| {
            let agrees = self.runs.iter_mut().enumerate().all(|(probe, run)| {
                if run.len() <= step {
                    go_on(steps, run);
                }
                if probe == answers.len() {
                    answers.push(probes::answers(own, *form, flushes, &run[..self.arguments.len()]));
                }
                probes::compare(routine, flushes, answers[probe], run[step]) != Match::Wrong
            });
            if agrees {
                self.catalogue.judge(Trial::new(self.number, *form, flushes, &self.arguments, steps))
            } else {
                None
            }
        })
    }
}
