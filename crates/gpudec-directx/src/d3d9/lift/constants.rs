//! Reading the registers of constants, which the program sets unless the shader defines them.

use gpudec_ir::shader::Shape;
use gpudec_ir::{Math, Op, Type, Value};

use super::declared::RegisterSpan;
use super::operands::register;
use super::{Indexing, Lifter};
use crate::d3d9::decode::{File, Operand};
use crate::d3d9::formulas::{multiply, multiply_add, number, one_if};
use crate::lift::emitter::{Outcome, UNDECLARED, VariableAddress};

/// The most arrays, tables and single registers that one index chooses among.
const MOST_PARTS: usize = 16;

/// The lanes of the row at an offset.
fn row_lanes(shape: &Shape, offset: u32) -> u32 {
    match (shape.as_lanes(), shape.elements()) {
        (Some((_, lanes)), _) => lanes,
        (_, Some((element, _, stride))) => row_lanes(&element, offset % stride.max(1)),
        _ => shape
            .members()
            .iter()
            .rfind(|member| member.offset <= offset)
            .map_or(0, |member| row_lanes(&member.shape, offset - member.offset)),
    }
}

/// The rows of each element of the outermost array at an offset.
fn rows_at(shape: &Shape, offset: u32) -> u32 {
    match shape {
        Shape::Array { stride, .. } => stride / 16,
        _ => shape
            .members()
            .iter()
            .rfind(|member| member.offset <= offset)
            .map_or(1, |member| rows_at(&member.shape, offset - member.offset)),
    }
}

/// The offset of a register in its array, or of one like it if it lies outside.
fn offset_like(span: RegisterSpan, number: u32) -> u32 {
    16 * (number.wrapping_sub(span.first) as i32).rem_euclid(span.count as i32) as u32
}

/// Registers that one variable or one definition fills, up to `end`.
struct ArrayPart {
    first: u32,
    end: u32,
    span: Option<RegisterSpan>,
}

impl Lifter<'_, '_> {
    /// A lane of a row of a variable, which is like the register of this number. `None` if that lacks the lane.
    fn lane_in(&mut self, span: RegisterSpan, number: u32, row: Value, lane: u32, ty: Type) -> Option<Value> {
        if lane >= row_lanes(&self.e.interface.variables[span.variable].shape, offset_like(span, number)) {
            return None;
        }
        let (reference, offset) = (self.e.variable(span.variable), self.e.scaled(row, 16, 4 * lane));
        Some(self.e.load(VariableAddress { reference, offset }, ty))
    }

    fn fixed_lane_in(&mut self, span: RegisterSpan, number: u32, lane: u32, ty: Type) -> Option<Value> {
        let row = self.e.int(number - span.first);
        self.lane_in(span, number, row, lane, ty)
    }

    /// A lane of an operand without an index. `None` if its variable lacks that lane.
    pub(super) fn uniform(&mut self, operand: &Operand, lane: u32, ty: Type) -> Outcome<Option<Value>> {
        if let Some(bits) = self.defined(operand, lane) {
            return Ok(Some(self.e.constant(ty, bits.into())));
        }
        let (span, _) = self.span(operand)?;
        Ok(self.fixed_lane_in(span, operand.number, lane, ty))
    }

    pub(super) fn constant(&mut self, operand: &Operand, lane: u32) -> Outcome<Value> {
        if operand.relative.is_some() {
            return if self.indexing == Indexing::Surveyed {
                Ok(self.surveyed(operand))
            } else {
                self.indexed(operand, lane)
            };
        }
        let value = self.uniform(operand, lane, Type::F32)?.unwrap_or_else(|| number(self.e, 0.0));
        if !self.code.is_early_pixel_shader() {
            return Ok(value);
        }
        // These models keep constants from -1 to 1.
        if let Some(bits) = self.e.as_constant(value) {
            return Ok(number(self.e, f32::from_bits(bits as u32).clamp(-1.0, 1.0).into()));
        }
        let [least, most] = [-1.0, 1.0].map(|bound| number(self.e, bound));
        Ok(self.e.math(Math::Clamp, &[value, least, most]))
    }

    /// The first and the last value of `aL`, if the shader defines its loop.
    fn counter_bounds(&self) -> Option<[f64; 2]> {
        let (links, instructions) = (&self.code.links, &self.code.instructions);
        let mut loops = std::iter::successors(links[self.position].within, |&start| links[start].within);
        let settings = loops.find_map(|start| instructions[start].sources.get(1))?;
        let [count, start, step] =
            [0, 1, 2].map(|lane| self.defined(settings, lane).map(|bits| f64::from(bits as i32)));
        Some([start?, start? + step? * (count? - 1.0).max(0.0)])
    }

    fn surveyed(&mut self, operand: &Operand) -> Value {
        let index = match (operand.relative.as_deref(), self.counter_bounds()) {
            (Some(relative), _) if relative.file != File::Counter => {
                self.e.get(register(File::Address, 0, relative.swizzle()[0]), Type::F32)
            }
            (_, Some(bounds)) => {
                let (either, [first, last]) =
                    (self.e.gap("", "", Type::BOOL), bounds.map(|bound| number(self.e, bound)));
                self.e.select(either, first, last)
            }
            _ => self.e.gap("", "", Type::F32),
        };
        let (note, base) = (self.e.signature.note("", ""), self.e.int(operand.number));
        self.e.make(Op::Gap { note, unmasked: false }, Type::F32, &[base, index])
    }

    fn parts(&self, operand: &Operand) -> Outcome<Vec<ArrayPart>> {
        let reach = self.declared.reaches.get(&(self.e.origin, operand.number)).ok_or(UNDECLARED)?;
        let is_defined = |number: &u32| self.declared.definitions.contains_key(&(File::Constant, *number));
        let (mut parts, mut first) = (Vec::new(), reach.start);
        while first < reach.end {
            let span = match is_defined(&first) {
                true => self.declared.tables.iter().copied().find(|table| table.holds(first)),
                false => Some(self.declared.span(File::Constant, first).ok_or(UNDECLARED)?),
            };
            let mut end = span.map_or(first + 1, |span| reach.end.min(span.first + span.count));
            if !is_defined(&first) {
                let mut defined = self.declared.definitions.range((File::Constant, first)..(File::Constant, end));
                end = defined.next().map_or(end, |(&(_, number), _)| number);
            }
            parts.push(ArrayPart { first, end, span });
            first = end;
            if parts.len() > MOST_PARTS {
                return Err("an index chooses among too many variables and definitions");
            }
        }
        Ok(parts)
    }

    /// Where the index reaches several parts, this is a sum with weights of one and zero. The compiler would make a
    /// choice by adding a difference, which loses a small number beside a large one.
    fn indexed(&mut self, operand: &Operand, lane: u32) -> Outcome<Value> {
        let parts = self.parts(operand)?;
        let rows = parts.last().and_then(|part| part.span).map_or(1, |span| {
            rows_at(&self.e.interface.variables[span.variable].shape, offset_like(span, operand.number))
        });
        let may_retype = self.indexing == Indexing::FromIntegers && parts.len() == 1;
        let (distance, count) = (self.distance(operand, rows, may_retype), parts.len());
        let (position, mut sum) = (self.e.convert(Op::SToF, Type::F32, distance), number(self.e, 0.0));
        for (part, order) in parts.into_iter().zip(1..) {
            let value = match part.span {
                Some(span) if part.end - part.first == 1 => self.fixed_lane_in(span, part.first, lane, Type::F32),
                Some(span) => {
                    // Each part is read whatever its weight, so its index must stay inside it. And the compiler takes
                    // an index that is never positive for zero, unless a limit hides it.
                    let counts_down = !self.declared.has_names && part.end - 1 <= operand.number && order == count;
                    let limits =
                        [(order > 1 || counts_down, Op::SMax, part.first), (order < count, Op::SMin, part.end - 1)];
                    let mut row = self.e.scaled(distance, 1, operand.number.wrapping_sub(span.first));
                    for (_, op, limit) in limits.into_iter().filter(|limit| limit.0) {
                        row = self.e.apply_constant(op, row, (limit - span.first).into());
                    }
                    self.lane_in(span, operand.number, row, lane, Type::F32)
                }
                None => {
                    let words = self.declared.definitions[&(File::Constant, part.first)];
                    Some(self.e.constant(Type::F32, words[lane as usize].into()))
                }
            };
            let Some(value) = value else { continue };
            let [first, end] =
                [part.first, part.end].map(|own| number(self.e, f64::from(own) - f64::from(operand.number)));
            let one = number(self.e, 1.0);
            let from = if order > 1 { one_if(self.e, Op::FLe, first, position) } else { one };
            let to = if order < count { one_if(self.e, Op::FLt, position, end) } else { one };
            let weight = multiply(self.e, &[from, to]);
            sum = multiply_add(self.e, &[weight, value, sum]);
        }
        Ok(sum)
    }
}
