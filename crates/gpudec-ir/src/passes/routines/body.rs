//! The operations that follow from some arguments alone, as a program that can be run on numbers.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::probes::{self, Probe};
use super::{Form, Routine};
use crate::analysis::Layout;
use crate::{Args, Block, Function, Op, Terminator, Type, Value, eval, float_bits};

/// The most blocks on all the ways from a branch to the join whose phi it decides.
const MOST_BLOCKS: u32 = 32;
/// Shifts, exponents and their biases are no larger.
const SMALL: u32 = 2200;

const FEWEST_RESULTS: usize = 24;

struct Step {
    op: Op,
    ty: Type,
    args: SmallVec<[usize; 3]>,
    /// It compares with a constant that is not particular to the routine, so the probes must show what that is for.
    is_suspect: bool,
}

pub(super) struct Body<'a> {
    f: &'a Function,
    layout: &'a Layout,
    routine: &'a Routine,
    arguments: &'a [Value],
    /// The first are the arguments.
    steps: Vec<Step>,
    numbers: FxHashMap<Value, Option<usize>>,
    depth: usize,
    /// Each has the arguments, and then the results of as many steps as have been needed.
    runs: Vec<Probe>,
    has_all_probes: bool,
    /// By the number of the probe. Every step is held against the same ones.
    answers: FxHashMap<(Form, usize), [u64; 2]>,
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
        _ => Some(node.args.clone()),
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
    pub fn new(f: &'a Function, layout: &'a Layout, routine: &'a Routine, arguments: &'a [Value]) -> Body<'a> {
        let steps = arguments.iter().map(|&argument| Step {
            op: Op::Undef,
            ty: f[argument].ty,
            args: smallvec![],
            is_suspect: false,
        });
        let numbers = arguments.iter().enumerate().map(|(number, &argument)| (argument, Some(number))).collect();
        let runs = probes::first(f, routine, arguments);
        let mut body = Body {
            f,
            layout,
            routine,
            arguments,
            steps: steps.collect(),
            numbers,
            depth: 0,
            runs,
            has_all_probes: false,
            answers: FxHashMap::default(),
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
                let args =
                    operands(f, self.layout, value)?.into_iter().map(|arg| self.take_in(arg)).collect::<Option<_>>()?;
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
        eval(op, ty, source, &[0; 4]).filter(|_| self.steps.len() < self.routine.most_operations && op != Op::Stale)?;
        self.steps.push(Step { op, ty, args, is_suspect: false });
        Some(self.steps.len() - 1)
    }

    fn result(&mut self, probe: usize, step: usize) -> u64 {
        let run = &mut self.runs[probe];
        for step in self.steps.iter().take(step + 1).skip(run.len()) {
            let args: SmallVec<[u64; 4]> = step.args.iter().map(|&arg| run[arg]).collect();
            let source = step.args.first().map_or(step.ty, |&first| self.steps[first].ty);
            run.push(eval(step.op, step.ty, source, &args).unwrap_or(0));
        }
        run[step]
    }

    fn agrees(&mut self, mut range: std::ops::Range<usize>, step: usize, form: Form) -> bool {
        range.all(|probe| {
            let found = self.result(probe, step);
            let arguments = &self.runs[probe][..self.arguments.len()];
            let answers =
                self.answers.entry((form, probe)).or_insert_with(|| probes::answers(self.routine.ty, form, arguments));
            answers.iter().any(|&answer| probes::accepts(self.routine, answer, found))
        })
    }

    pub fn computes(&mut self, step: usize, form: Form) -> bool {
        let first = self.runs.len();
        if !self.agrees(0..first, step, form) {
            return false;
        }
        if !std::mem::replace(&mut self.has_all_probes, true) {
            self.runs.extend(probes::all(self.f, self.routine, self.arguments));
        }
        self.agrees(first..self.runs.len(), step, form) && self.is_well_tried(step)
    }

    /// Whether agreeing on the probes means much: the results vary, and no comparison hides a case from them.
    fn is_well_tried(&self, last: usize) -> bool {
        let mut needed = FxHashSet::from_iter([last]);
        for number in (0..=last).rev() {
            if needed.contains(&number) {
                needed.extend(self.steps[number].args.iter().copied());
            }
        }
        let outcomes = |number: usize| self.runs.iter().map(|run| run[number]).collect::<FxHashSet<u64>>().len();
        // An estimate of a quotient is right nearly always, but only its corrections make it so.
        let choices = needed.iter().filter(|&&number| self.steps[number].op == Op::Select).count();
        outcomes(last) >= FEWEST_RESULTS
            && (choices >= 2 || !self.routine.ty.is_int())
            && needed.iter().all(|&number| !self.steps[number].is_suspect || outcomes(number) == 2)
    }
}
