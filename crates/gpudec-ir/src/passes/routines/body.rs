//! The operations that follow from some arguments alone, as a program that can be run on numbers.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::probes::{self, Domain, Probe};
use super::trial::{Catalogue, Step, Trial, go_on};
use super::{Form, Routine};
use crate::analysis::Layout;
use crate::function::copy_args;
use crate::{Args, Block, Function, Op, Terminator, Type, Value, eval, float_bits};

/// The most blocks on all the ways from a branch to the join whose phi it decides.
const MOST_BLOCKS: u32 = 32;
/// Shifts, exponents and their biases are no larger.
const SMALL: u32 = 2200;

pub(super) struct Body<'a> {
    f: &'a Function,
    layout: &'a Layout,
    catalogue: &'a Catalogue,
    routine: &'a Routine,
    /// Its place in the catalogue.
    number: usize,
    arguments: Vec<Domain>,
    /// The first are the arguments.
    steps: Vec<Step>,
    numbers: FxHashMap<Value, Option<usize>>,
    depth: usize,
    /// On the first few probes. Each has the arguments, and then the results of as many steps as have been needed.
    runs: Vec<Vec<u64>>,
    /// Each form that the routine may take, with the answers to as many of those probes as have been needed.
    forms: Vec<(Form, SmallVec<[[u64; 2]; 1]>)>,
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
pub(super) fn operands(f: &Function, layout: &Layout, value: Value) -> Option<Args> {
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

impl Routine {
    fn has_number(&self, magnitude: impl Fn(u64) -> bool) -> bool {
        self.numbers.iter().copied().flatten().any(|&number| magnitude(float_bits(self.ty, number)))
    }

    /// Whether a value is a constant that is not zero, infinite or one of its own.
    pub(super) fn is_foreign_limit(&self, f: &Function, value: Value) -> bool {
        let magnitude = f.as_constant(value).map_or(0, |bits| bits & !f[value].ty.sign_bit());
        magnitude != 0
            && magnitude != float_bits(f[value].ty, f64::INFINITY)
            && !self.has_number(|own| own == magnitude)
    }

    /// Floats of few digits, small integers and masks are in any code.
    fn may_have(&self, ty: Type, bits: u64) -> bool {
        let magnitude = bits & !ty.sign_bit();
        let is_run = |word: u32| word.wrapping_add(word & word.wrapping_neg()) & word == 0;
        let is_allowed = |word: u32| {
            let is_half = |whole: u64| [whole as u32, (whole >> 32) as u32].iter().any(|&half| (half ^ word) << 1 == 0);
            word.min(word.wrapping_neg()) <= SMALL
                || is_run(word)
                || is_run(!word)
                || word.trailing_zeros() >= 20
                || self.words.iter().copied().any(is_half)
                || self.has_number(is_half)
        };
        match ty {
            Type::F32 | Type::F64 if magnitude.trailing_zeros() >= if ty == Type::F32 { 20 } else { 49 } => true,
            Type::F32 if self.words.contains(&magnitude) => true,
            Type::F32 | Type::F64 => {
                self.numbers.iter().copied().flatten().any(|&number| float_bits(ty, number) == magnitude)
            }
            _ => is_allowed(bits as u32) && is_allowed((bits >> 32) as u32),
        }
    }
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
        let steps = arguments.iter().map(|&argument| Step {
            op: Op::Undef,
            ty: f[argument].ty,
            args: smallvec![],
            is_suspect: false,
        });
        let numbers = arguments.iter().enumerate().map(|(number, &argument)| (argument, Some(number))).collect();
        let forms = routine.meanings.iter().flat_map(|&meaning| Form::all(meaning, arguments.len()));
        let mut body = Body {
            f,
            layout,
            catalogue,
            routine,
            number,
            steps: steps.collect(),
            numbers,
            depth: 0,
            runs: probes::first(routine, &domains).into_iter().map(Probe::into_vec).collect(),
            arguments: domains,
            forms: forms.map(|form| (form, smallvec![])).collect(),
        };
        for (low, halves) in arguments.chunks(2).enumerate().filter(|_| routine.ty.is_int()) {
            if let Some(whole) = f.as_unary(Op::High, halves[1]) {
                let step = body.push(Op::Pack, Type::I64, smallvec![2 * low, 2 * low + 1]);
                body.numbers.insert(whole, step);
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

    fn translate(&mut self, value: Value) -> Option<usize> {
        let (f, node) = (self.f, &self.f[value]);
        match node.op {
            Op::Const(bits) => {
                self.routine.may_have(node.ty, bits).then(|| self.push(node.op, node.ty, smallvec![]))?
            }
            Op::Undef if !node.ty.is_vector() => self.push(Op::Const(0), node.ty, smallvec![]),
            Op::Phi => self.choose(&Gate::of(f, self.layout, value)?, node.ty),
            op => {
                let mut args = SmallVec::new();
                for &arg in &operands(f, self.layout, value)? {
                    args.push(self.take_in(arg)?);
                }
                let step = self.push(op, node.ty, args)?;

                self.steps[step].is_suspect =
                    op.is_comparison() && node.args.iter().any(|&arg| self.routine.is_foreign_limit(f, arg));
                Some(step)
            }
        }
    }

    fn choose(&mut self, gate: &Gate, ty: Type) -> Option<usize> {
        match gate {
            Gate::Input(value) => self.take_in(*value),
            Gate::Choice(test, sides) => {
                let args: SmallVec<[usize; 3]> =
                    smallvec![self.take_in(*test)?, self.choose(&sides[0], ty)?, self.choose(&sides[1], ty)?];
                // A division has no special cases, so a branch that no probe takes is the caller's.

                self.steps[args[0]].is_suspect |= self.routine.ty.is_int();
                self.push(Op::Select, ty, args)
            }
        }
    }

    fn push(&mut self, op: Op, ty: Type, args: SmallVec<[usize; 3]>) -> Option<usize> {
        let source = args.first().map_or(ty, |&first| self.steps[first].ty);
        let fits = self.steps.len() < self.routine.most_operations && args.len() <= 4;
        eval(op, ty, source, &[0; 4]).filter(|_| fits && op != Op::Stale)?;
        self.steps.push(Step { op, ty, args, is_suspect: false });
        Some(self.steps.len() - 1)
    }

    /// The first form in which a step computes one of the routine's functions.
    pub fn form_of(&mut self, step: usize) -> Option<Form> {
        let (routine, steps) = (self.routine, &self.steps[..=step]);
        let (own, found) = (routine.ty, steps[step].ty);
        (found.bits() == own.bits() || own.is_int()).then_some(())?;
        let mut forms = self.forms.iter_mut().filter(|(form, _)| form.fits(own, found));
        forms.find_map(|(form, answers)| {
            let agrees = self.runs.iter_mut().enumerate().all(|(probe, run)| {
                if run.len() <= step {
                    go_on(steps, run);
                }
                if probe == answers.len() {
                    answers.push(probes::answers(routine.ty, *form, &run[..self.arguments.len()]));
                }
                probes::accepts(routine, answers[probe], run[step])
            });
            // An argument is no call.
            let is_computed = step >= self.arguments.len();
            (agrees && is_computed && self.catalogue.judge(Trial::new(self.number, *form, &self.arguments, steps)))
                .then_some(*form)
        })
    }
}
