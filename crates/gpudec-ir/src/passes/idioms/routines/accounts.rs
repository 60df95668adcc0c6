//! Which entry of a description each step of a body needs.
//!
//! Sums, products, signs, selections and moves of bits need none, since they single out no argument. A side of a
//! comparison goes by the name of its operation, unless it is one of these:
//!
//! | Name | Is |
//! |---|---|
//! | `x` | an argument, up to its sign. In a division, anything that does not come from the estimate. |
//! | `remainder` | anything else in a division |
//! | `input` | what goes into `sqrt`, `rsqrt` or `ilogb`, scaled or not |
//! | `fraction` | a number less its whole part |
//! | `residual` | an `input` less a product |
//! | `quadrant` | one or both of the lowest two bits of an integer |
//! | `sum` | any other sum, difference or `fma` |

use smallvec::SmallVec;

use super::description::{ARGUMENT, Entry, EntryTerm};
use super::routine::Routine;
use crate::{Math, Op, Type, eval, float_bits};

const REMAINDER: EntryTerm = EntryTerm::Name("remainder");

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BodyStep {
    pub op: Op,
    pub ty: Type,
    /// The numbers of earlier steps.
    pub args: SmallVec<[usize; 3]>,
    pub role: Dependence,
}

/// What a step's value follows from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dependence {
    /// It is constant on each of the pieces that the limits and classes of the arguments cut the domain into.
    Guard,
    /// Up to its sign, it is an argument or a constant on each piece.
    Argument,
    /// It follows from the outcomes of comparisons alone.
    Flag,
    /// In a division, it does not come from the estimate.
    Exact,
    Computed,
}

impl Dependence {
    fn has_few_values(self) -> bool {
        matches!(self, Dependence::Guard | Dependence::Flag)
    }
}

/// An estimate of a quotient is right nearly always, but only its two corrections, of two halves each, make it so.
pub fn is_corrected(entries: &[Entry]) -> bool {
    entries.iter().filter(|&&entry| entry == Entry::new("less", [REMAINDER, ARGUMENT])).count() >= 4
}

pub struct Accounts<'a> {
    routine: &'a Routine,
    steps: &'a [BodyStep],
    /// Which steps are an `input`, once the body is whole.
    inputs: Vec<bool>,
}

impl<'a> Accounts<'a> {
    pub fn new(routine: &'a Routine, steps: &'a [BodyStep]) -> Accounts<'a> {
        Accounts { routine, steps, inputs: Vec::new() }
    }

    /// The entries that a whole body needs.
    pub fn entries(mut self) -> Vec<Entry> {
        self.inputs = vec![false; self.steps.len()];
        for (number, step) in self.steps.iter().enumerate().rev() {
            let is_scale = |arg: usize| self.steps[arg].role.has_few_values();
            let inputs = match (step.op, step.args.as_slice()) {
                (Op::Math(Math::Sqrt | Math::Rsqrt | Math::Ilogb), args) => args,
                _ if !self.inputs[number] => &[],
                (Op::Select, args) => &args[1..],
                (Op::FMul | Op::Math(Math::Ldexp), args) if args.iter().any(|&arg| is_scale(arg)) => args,
                (op, args) if self.keeps_magnitude(op, step.ty, args) => args,
                _ => &[],
            };
            inputs.iter().for_each(|&arg| self.inputs[arg] = !is_scale(arg));
        }
        self.steps.iter().filter_map(|step| self.entry(step.op, step.ty, &step.args)).collect()
    }

    /// Of a step that would follow the others.
    pub fn role(&self, op: Op, ty: Type, args: &[usize]) -> Dependence {
        let latest = args.iter().map(|&arg| self.steps[arg].role).max().unwrap_or(Dependence::Guard);
        match op {
            _ if self.has_few_values(args) => latest,
            _ if self.routine.is_test(op) && self.entry(op, ty, args).is_none_or(Entry::is_probed) => Dependence::Guard,
            _ if self.routine.is_test(op) => Dependence::Flag,
            Op::Carry | Op::Borrow if latest == Dependence::Computed => Dependence::Flag,
            _ if latest == Dependence::Argument && (op == Op::Select || self.keeps_magnitude(op, ty, args)) => {
                Dependence::Argument
            }
            _ if self.routine.ty.is_int() && !ty.is_float() && latest != Dependence::Computed => Dependence::Exact,
            _ => Dependence::Computed,
        }
    }

    pub fn entry(&self, op: Op, ty: Type, args: &[usize]) -> Option<Entry> {
        let is_plain = match op {
            _ if self.has_few_values(args) => true,
            _ if self.routine.ty.is_int() && self.is_short_cut(op, args) => true,
            _ if self.routine.is_test(op) => return Some(self.test(op, args)),
            Op::FAdd | Op::FSub | Op::FMul | Op::Math(Math::Fma | Math::CopySign) => true,
            // A bit that is not the outcome of a comparison would be a test in disguise.
            Op::Select => self.has_few_values(&args[..1]),
            Op::Trunc => ty != Type::BOOL,
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Pack | Op::High | Op::ZExt => true,
            Op::Shl => self.steps[args[1]].op == Op::Const(32),
            _ => self.keeps_magnitude(op, ty, args),
        };
        if is_plain { None } else { Some(Entry::new(name(op), [])) }
    }

    fn has_few_values(&self, steps: &[usize]) -> bool {
        steps.iter().all(|&step| self.steps[step].role.has_few_values())
    }

    fn keeps_magnitude(&self, op: Op, ty: Type, args: &[usize]) -> bool {
        match op {
            Op::FConvert => self.steps[args[0]].ty.bits() < ty.bits(),
            _ => matches!(op, Op::FNeg | Op::Math(Math::Fabs) | Op::Bitcast),
        }
    }

    fn term(&self, mut step: usize) -> EntryTerm {
        loop {
            let BodyStep { op, ty, role, ref args } = self.steps[step];
            return match op {
                _ if self.routine.ty.is_int() && role == Dependence::Computed => REMAINDER,
                _ if self.routine.ty.is_int() || role == Dependence::Argument => ARGUMENT,
                Op::Const(bits) => EntryTerm::Constant(if ty.is_float() { bits & !ty.sign_bit() } else { bits }),
                _ if self.inputs.get(step) == Some(&true) => EntryTerm::Name("input"),
                _ if self.is_fraction(step) => EntryTerm::Name("fraction"),
                Op::Math(Math::Fma) if self.inputs.get(args[2]) == Some(&true) => EntryTerm::Name("residual"),
                Op::Select if args[1..].iter().all(|&arm| self.is_quadrant(arm)) => EntryTerm::Name("quadrant"),
                _ if self.is_quadrant(step) => EntryTerm::Name("quadrant"),
                Op::FAdd | Op::FSub | Op::Math(Math::Fma) => EntryTerm::Name("sum"),
                _ if self.keeps_magnitude(op, ty, args) => {
                    step = args[0];
                    continue;
                }
                _ => EntryTerm::Name(name(op)),
            };
        }
    }

    fn is_quadrant(&self, step: usize) -> bool {
        self.steps[step].op == Op::And && matches!(self.steps[self.steps[step].args[1]].op, Op::Const(1..=3))
    }

    /// Special cases may have put a constant in its place.
    fn is_fraction(&self, mut step: usize) -> bool {
        loop {
            step = match (self.steps[step].op, self.steps[step].args.as_slice()) {
                (Op::Select, &[_, special, other] | &[_, other, special]) if self.has_few_values(&[special]) => other,
                (Op::FSub, &[number, whole]) => {
                    let whole = &self.steps[whole];
                    return matches!(whole.op, Op::Math(Math::Floor | Math::Trunc)) && whole.args[0] == number;
                }
                _ => return false,
            };
        }
    }

    fn test(&self, op: Op, args: &[usize]) -> Entry {
        let [left, right] = [args[0], args[1]].map(|arg| self.term(arg));
        let (first, ty) = (&self.steps[args[0]], self.steps[args[0]].ty);
        let infinity = EntryTerm::Constant(float_bits(ty, f64::INFINITY));
        let class =
            |kind: &'static str, term: EntryTerm| Entry::new(if term == ARGUMENT { "class" } else { kind }, [term]);
        let is_sign = op == Op::SLt && right == EntryTerm::Constant(0);
        let is_order = matches!(op, Op::FEq | Op::FLt | Op::FLe);
        match (op, left, right) {
            (_, ARGUMENT, _) if is_sign => class("class", ARGUMENT),
            _ if is_sign && first.op == Op::High && self.term(first.args[0]) == ARGUMENT => class("class", ARGUMENT),
            (Op::FUnordered, ..) if left == right => class("infinite", left),
            (Op::Intrinsic(_), _, EntryTerm::Constant(mask)) => {
                let finite = [0, 1, float_bits(ty, 1.0)].into_iter().flat_map(|bits| [bits, bits | ty.sign_bit()]);
                let members = finite.filter(|&bits| eval(op, Type::BOOL, ty, &[bits, mask]) == Some(1)).count();
                class(if members % 6 == 0 { "infinite" } else { "class" }, left)
            }
            (_, term, other) | (_, other, term) if is_order && other == infinity => class("infinite", term),
            (_, ARGUMENT, other @ (ARGUMENT | EntryTerm::Constant(_)))
            | (_, other @ EntryTerm::Constant(_), ARGUMENT)
                if is_order && ty == self.routine.ty =>
            {
                Entry::new("limit", [other])
            }
            (Op::FEq | Op::Eq, ..) => Entry::new("equal", [left, right]),
            (Op::FLt | Op::FLe | Op::ULt | Op::SLt, ..) => Entry::new("less", [left, right]),
            _ => Entry::new(name(op), [left, right]),
        }
    }

    /// Whether it asks only if the operands of a division fit in 32 bits.
    fn is_short_cut(&self, op: Op, args: &[usize]) -> bool {
        let is = |step: usize, bits: u64| self.steps[step].op == Op::Const(bits);
        if op != Op::Eq || !is(args[1], 0) {
            return false;
        }
        // Each step to look at, and whether only its high half counts.
        let mut work = vec![(args[0], false)];
        for _ in 0..self.routine.most_operations {
            let Some((step, is_high)) = work.pop() else { return true };
            match (self.steps[step].op, self.steps[step].args.as_slice(), is_high) {
                (Op::Or, &[left, right], _) => work.extend([(left, is_high), (right, is_high)]),
                (Op::High, &[whole], false) => work.push((whole, true)),
                (Op::Pack, &[_, half], true) | (Op::ZExt, &[half], false) => work.push((half, false)),
                (Op::Shl, &[wide, count], false) if is(count, 32) && self.steps[wide].op == Op::ZExt => {
                    work.push((wide, false));
                }
                // The arguments are the low and the high halves in turn.
                (Op::Undef, [], false) if step % 2 == 1 => {}
                _ => return false,
            }
        }
        false
    }
}

fn name(op: Op) -> &'static str {
    if let Op::Math(function) = op { function.into() } else { op.name() }
}
