//! What several copies of a loop's body have in common.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::aliases::Spot;
use crate::analysis::{Layout, Linear, Users};
use crate::{Args, Block, Builder, Function, Math, Op, Value};

const MOST_PARTS: usize = 200;

/// A value in each copy.
pub type Column = Vec<Value>;

pub enum Variation {
    Same,
    /// Each copy's is greater than the one before by this.
    Stepping(Linear),
    /// It is what this part was in the copy before.
    Carried(usize),
    /// One operation, on these parts.
    Operation(Vec<usize>),
}

pub struct TemplatePart {
    pub column: Column,
    pub kind: Variation,
}

pub struct Template<'a> {
    f: &'a Function,
    layout: &'a Layout,
    block: Block,
    pub parts: Vec<TemplatePart>,
    numbers: FxHashMap<Column, usize>,
    /// The part and the copy of each operation.
    homes: FxHashMap<Value, (usize, usize)>,
}

impl<'a> Template<'a> {
    /// The accesses must all stand in `block`.
    pub fn of(f: &'a Function, layout: &'a Layout, block: Block, roots: &[Column]) -> Option<Template<'a>> {
        let mut template = Template {
            f,
            layout,
            block,
            parts: Vec::new(),
            numbers: FxHashMap::default(),
            homes: FxHashMap::default(),
        };
        roots.iter().try_for_each(|root| template.add(root.clone()).map(drop))?;
        Some(template)
    }

    pub fn home(&self, value: Value) -> Option<(usize, usize)> {
        self.homes.get(&value).copied()
    }

    pub fn operations(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.parts
            .iter()
            .enumerate()
            .filter(|(_, part)| matches!(part.kind, Variation::Operation(_)))
            .map(|(number, part)| (number, &part.column))
    }

    fn add(&mut self, column: Column) -> Option<usize> {
        if let Some(&known) = self.numbers.get(&column) {
            return Some(known);
        }
        let (number, last) = (Some(self.parts.len()).filter(|&count| count < MOST_PARTS)?, column.len() - 1);
        let carrier =
            self.home(column[1]).map(|home| home.0).filter(|&part| self.parts[part].column[..last] == column[1..]);
        let is_same = column.iter().all(|&value| value == column[0]);
        let kind = if is_same {
            Some(Variation::Same)
        } else {
            carrier.map(Variation::Carried).or_else(|| self.step(&column).map(Variation::Stepping))
        };
        self.numbers.insert(column.clone(), number);
        let is_operation = kind.is_none();
        self.parts.push(TemplatePart { column: column.clone(), kind: kind.unwrap_or(Variation::Same) });
        if is_operation {
            let operands = self.operands(number, &column)?.into_iter().map(|operand| self.add(operand));
            self.parts[number].kind = Variation::Operation(operands.collect::<Option<_>>()?);
        }
        Some(number)
    }

    fn step(&self, column: &[Value]) -> Option<Linear> {
        let ty = Some(self.f[column[0]].ty).filter(|ty| ty.is_int())?;
        let mut steps = column.windows(2).map(|pair| {
            let mut step = Linear::sum(self.f, ty, &[(pair[1], 1), (pair[0], u64::MAX)]);
            step.terms.sort_unstable();
            step
        });
        let first = steps.next()?;
        steps.all(|step| step.terms == first.terms && step.constant == first.constant).then_some(first)
    }

    fn operands(&mut self, number: usize, column: &[Value]) -> Option<Vec<Column>> {
        let (f, &last) = (self.f, column.last()?);
        let model = &f[last];
        let must_stay = model.op.is_pinned() || matches!(model.op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
        let types = |value: Value| f[value].args.iter().map(|&arg| f[arg].ty);
        for (copy, &value) in column.iter().enumerate() {
            let is_like = f[value].op == model.op && f[value].ty == model.ty && types(value).eq(types(last));
            let is_placed = !must_stay || self.layout.schedule.block(value) == self.block;
            let may_repeat = !model.args.is_empty() && (!model.op.is_pinned() || Spot::of(f, value).is_some());
            if !is_like || !is_placed || !may_repeat || self.homes.insert(value, (number, copy)).is_some() {
                return None;
            }
        }
        let mut operands = model.args.iter().map(|_| Column::with_capacity(column.len())).collect::<Vec<_>>();
        for &value in column {
            let mut args = f[value].args.clone();
            let fit = |x: Value, y: Value| self.likeness(model.args[0], x, 3) + self.likeness(model.args[1], y, 3);
            if (model.op.is_commutative() || matches!(model.op, Op::Math(Math::Fma | Math::Fmin | Math::Fmax)))
                && fit(args[1], args[0]) > fit(args[0], args[1])
            {
                args.swap(0, 1);
            }
            operands.iter_mut().zip(args).for_each(|(operand, arg)| operand.push(arg));
        }
        Some(operands)
    }

    fn likeness(&self, left: Value, right: Value, depth: u32) -> i64 {
        const SAME: i64 = 1 << 32;
        let (f, parts) = (self.f, [left, right].map(|value| self.home(value).map(|home| home.0)));
        if left == right || parts[0].is_some() && parts[0] == parts[1] {
            return SAME;
        }
        if f[left].op != f[right].op || parts[0] != parts[1] {
            return 0;
        }
        if let Some(distance) =
            Spot::of(f, left).zip(Spot::of(f, right)).and_then(|(left, right)| left.distance(&right))
        {
            return SAME - distance.unsigned_abs().min(1 << 24) as i64;
        }
        let best =
            |&own: &Value| f[right].args.iter().map(|&other| self.likeness(own, other, depth - 1)).max().unwrap_or(0);
        let below = if depth == 0 || f[left].op == Op::Phi { 0 } else { f[left].args.iter().map(best).sum() };
        SAME / 4 + below / (2 * f[left].args.len().max(1) as i64)
    }

    /// The values from outside that it is computed from.
    pub fn inputs(&self) -> Vec<Value> {
        let of_part = |part: &TemplatePart| match &part.kind {
            Variation::Operation(_) => Vec::new(),
            Variation::Stepping(step) => step.factors().chain([part.column[0]]).collect(),
            _ => vec![part.column[0]],
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// The parts whose last values are used afterwards. `None` if an earlier one is.
    pub fn outputs(&self, users: &Users) -> Option<Vec<usize>> {
        let escapes = |&value: &Value| {
            self.layout.schedule.use_count(value) as usize
                > users[value].iter().filter(|&&user| self.home(user).is_some()).count()
        };
        let mut outputs = Vec::new();
        for (number, column) in self.operations() {
            let (last, earlier) = column.split_last()?;
            if earlier.iter().any(escapes) || escapes(last) && self.f[*last].ty.space().is_some() {
                return None;
            }
            outputs.extend(escapes(last).then_some(number));
        }
        Some(outputs)
    }

    /// The pinned values of its block that some values are computed from. `None` if they need one of its operations.
    pub fn sources(&self, values: &[Value]) -> Option<Vec<Value>> {
        let (mut work, mut seen, mut pinned) = (values.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(value) = work.pop() {
            if self.home(value).is_some() || seen.len() > 16 * MOST_PARTS {
                return None;
            }
            match self.f[value].op.is_pinned() {
                _ if self.layout.schedule.earliest(value) != self.block || !seen.insert(value) => {}
                true => pinned.push(value),
                false => work.extend(&self.f[value].args),
            }
        }
        Some(pinned)
    }
}

/// Builds a part, and what it needs. `values` has those of the parts that are no operations, and of the accesses so far.
pub fn build(b: &mut Builder, parts: &[TemplatePart], values: &mut [Option<Value>], number: usize) -> Value {
    let (Variation::Operation(operands), None) = (&parts[number].kind, values[number]) else {
        return values[number].unwrap_or(parts[number].column[0]);
    };
    let args: Args = operands.iter().map(|&operand| build(b, parts, values, operand)).collect();
    let model = b[parts[number].column[0]].clone();
    b.origin = model.origin;
    let value =
        if model.op.is_pinned() { b.unplaced(model.op, model.ty, &args) } else { b.build(model.op, model.ty, &args) };
    b.inherit(value, &parts[number].column);
    *values[number].insert(value)
}
