//! Reading and writing the operands of Direct3D 9. Outputs are registers too, until the shader returns.

use gpudec_ir::Builtin;
use gpudec_ir::shader::Shape;
use gpudec_ir::{Math, Op, Type, Value};

use super::declared::RegisterSpan;
use super::{COUNTER, Lifter, indices};
use crate::d3d9::decode::{File, Instruction, Modifier, Operand};
use crate::d3d9::formulas::{multiply, number};
use crate::lift::elements::Side;
use crate::lift::emitter::{MALFORMED, Outcome, Register, UNDECLARED};
use crate::lift::ports::Ports;

/// The most registers of inputs or outputs that `aL` chooses among.
const MOST_PORTS: u32 = 16;

pub fn register(file: File, number: u32, lane: u32) -> Register {
    (file as u8, number * 4 + lane)
}

/// The offset of the scalar at a position in a shape. It takes from `position` those that it has.
fn scalar_at(shape: &Shape, position: &mut u32) -> Option<u32> {
    if let Shape::Scalar(_) | Shape::Unknown(_) = shape {
        return std::mem::replace(position, position.saturating_sub(1)).eq(&0).then_some(0);
    }
    match shape.elements() {
        Some((element, count, stride)) => (0..count.min(*position + 1))
            .find_map(|index| Some(scalar_at(&element, position)?.wrapping_add(index.wrapping_mul(stride)))),
        None => shape
            .members()
            .iter()
            .find_map(|member| Some(scalar_at(&member.shape, position)?.wrapping_add(member.offset))),
    }
}

impl Lifter<'_, '_> {
    /// What an operand adds to the number of its register, in an array whose elements have so many `rows`.
    pub(super) fn distance(&mut self, operand: &Operand, rows: u32, may_retype: bool) -> Value {
        match operand.relative.as_deref() {
            None => self.e.int(0),
            Some(relative) if relative.file == File::Counter => self.e.get(COUNTER, Type::I32),
            Some(relative) => {
                let address = self.e.get(register(File::Address, 0, relative.swizzle()[0]), Type::F32);
                let rounding = if self.code.profile.major == 1 { Math::Floor } else { Math::Rint };
                indices::integer(self.e, address, rounding, rows, may_retype)
            }
        }
    }

    fn index(&mut self, operand: &Operand) -> Value {
        let distance = self.distance(operand, 1, false);
        self.e.scaled(distance, 1, operand.number)
    }

    pub(super) fn span(&self, operand: &Operand) -> Outcome<(RegisterSpan, Shape)> {
        let span = self.declared.span(operand.file, operand.number).ok_or(UNDECLARED)?;
        Ok((span, self.e.interface.variables[span.variable].shape.clone()))
    }

    pub(super) fn defined(&self, operand: &Operand, lane: u32) -> Option<u32> {
        if operand.relative.is_some() {
            return None;
        }
        self.declared.definitions.get(&(operand.file, operand.number)).map(|words| words[lane as usize])
    }

    /// The count, the start or the step of a loop.
    pub(super) fn integer(&mut self, operand: &Operand, lane: u32) -> Outcome<Value> {
        Ok(match self.uniform(operand, lane, Type::I32)? {
            Some(value) => value,
            None if self.declared.has_names => self.e.int(u32::from(lane == 2)),
            None => {
                self.e.unknown("loop", "the source cannot name the start and the step that the program sets", Type::I32)
            }
        })
    }

    pub(super) fn truth(&mut self, operand: &Operand, lane: u32) -> Outcome<Value> {
        if operand.file == File::Predicate {
            return Ok(self.e.get(register(File::Predicate, 0, operand.swizzle()[lane as usize]), Type::BOOL));
        }
        if let Some(bits) = self.defined(operand, 0) {
            return Ok(self.e.boolean(bits != 0));
        }
        let (span, shape) = self.span(operand)?;
        let (variable, offset) =
            (self.e.variable(span.variable), scalar_at(&shape, &mut (operand.number - span.first)).ok_or(UNDECLARED)?);
        let address = self.e.at(variable, offset);
        if shape.innermost().as_lanes().is_some_and(|(base, _)| !base.ty.is_float()) {
            let value = self.e.load(address, Type::I32);
            return Ok(self.e.is_nonzero(value));
        }
        let (value, zero) = (self.e.load(address, Type::F32), number(self.e, 0.0));
        let is_zero = self.e.apply(Op::FEq, &[value, zero]);
        Ok(self.e.not(is_zero))
    }

    pub(super) fn sampler(&mut self, number: u32) -> Outcome<Value> {
        let (span, register) = (self.declared.span(File::Sampler, number).ok_or(UNDECLARED)?, self.e.int(number));
        Ok(self.e.resource(span.variable, register, false))
    }

    pub(super) fn input(&mut self, file: File, number: u32, lane: u32) -> Outcome<Value> {
        let (ports, lane) = (&self.declared.ports, if (file, number) == (File::Pixel, 1) { 0 } else { lane });
        let mut elements = ports.elements(Side::Input).iter().zip(&self.declared.registers[0]).enumerate();
        let (position, _) = elements
            .find(|(_, (element, own))| {
                (own.0, own.1) == (file, number) && own.2 >> lane & 1 == 1 && lane < element.lanes
            })
            .ok_or(UNDECLARED)?;
        let row = self.e.int(0);
        let address = Ports::address(self.e, ports.variable(Side::Input, position)?, None, position, row, lane)?;
        Ok(self.e.load(address, Type::F32))
    }

    fn plain(&mut self, operand: &Operand, lane: u32) -> Outcome<Value> {
        let holds_colour = self.code.is_early_pixel_shader() && self.code.profile.minor < 4;
        match operand.file {
            File::Constant => self.constant(operand, lane),
            File::Texture if holds_colour => Ok(self.e.get(register(File::Texture, operand.number, lane), Type::F32)),
            File::Input if operand.relative.is_some() => {
                let (index, mut chosen) = (self.index(operand), None);
                for number in (0..MOST_PORTS).rev() {
                    let (Ok(own), is_it) =
                        (self.input(File::Input, number, lane), self.e.apply_constant(Op::Eq, index, number.into()))
                    else {
                        continue;
                    };
                    chosen = Some(chosen.map_or(own, |other| self.e.select(is_it, own, other)));
                }
                chosen.ok_or(UNDECLARED)
            }
            File::Input | File::Texture | File::Pixel => self.input(operand.file, operand.number, lane),
            File::Temporary | File::Address => Ok(self.e.get(register(operand.file, operand.number, lane), Type::F32)),
            _ => Err(MALFORMED),
        }
    }

    fn with_number(&mut self, op: Op, value: Value, constant: f64) -> Value {
        let constant = number(self.e, constant);
        self.e.apply(op, &[value, constant])
    }

    /// What an operand gives for a lane of the result.
    pub(super) fn source(&mut self, operand: &Operand, lane: u32) -> Value {
        use Modifier::*;
        let plain = |this: &mut Self, lane: u32| {
            let value = this.plain(operand, operand.swizzle()[lane as usize]);
            value.unwrap_or_else(|cause| this.e.unknown(operand.file.into(), cause, Type::F32))
        };
        let x = plain(self, lane);
        let changed = match operand.modifier() {
            Bias | NegatedBias => self.with_number(Op::FSub, x, 0.5),
            Expand | NegatedExpand => {
                let twice = self.with_number(Op::FMul, x, 2.0);
                self.with_number(Op::FSub, twice, 1.0)
            }
            Twice | NegatedTwice => self.with_number(Op::FMul, x, 2.0),
            Complement => {
                let one = number(self.e, 1.0);
                self.e.apply(Op::FSub, &[one, x])
            }
            divide @ (DivideByZ | DivideByW) => {
                let divisor = plain(self, if divide == DivideByZ { 2 } else { 3 });
                self.e.apply(Op::FDiv, &[x, divisor])
            }
            Magnitude | NegatedMagnitude => self.e.math(Math::Fabs, &[x]),
            Plain | Negate | Not => x,
        };
        if operand.modifier().negates() { self.e.apply(Op::FNeg, &[changed]) } else { changed }
    }

    pub(super) fn lanes(&mut self, operand: &Operand) -> [Value; 4] {
        [0, 1, 2, 3].map(|lane| self.source(operand, lane))
    }

    pub(super) fn assign(
        &mut self,
        instruction: &Instruction,
        operand: &Operand,
        lane: u32,
        mut value: Value,
    ) -> Outcome {
        let ty = self.e[value].ty;
        if (ty == Type::BOOL) != (operand.file == File::Predicate) || operand.file == File::Counter {
            return Err(MALFORMED);
        }
        if ty.is_float() {
            let scale = number(self.e, 2f64.powi(operand.shift()));
            value = multiply(self.e, &[value, scale]);
            value = if operand.is_saturated() { self.e.apply(Builtin::Saturate.into(), &[value]) } else { value };
            // Model 1 has no `mova`, and its `mov` rounds down.
            value = if operand.file == File::Address && self.code.profile.major == 1 {
                self.e.math(Math::Floor, &[value])
            } else {
                value
            };
        }
        let mut happens = self.e.boolean(true);
        if let Some(predicate) = &instruction.predicate {
            happens = self.truth(predicate, lane)?;
            happens = if predicate.modifier() == Modifier::Not { self.e.not(happens) } else { happens };
        }
        let index = self.index(operand);
        let is_scalar = matches!((operand.file, operand.number), (File::Raster, 1..) | (File::Depth, _));
        if is_scalar && lane != operand.mask().trailing_zeros() {
            return Ok(());
        }
        for number in if operand.relative.is_some() { 0..MOST_PORTS } else { operand.number..operand.number + 1 } {
            let (own, is_it) = (
                register(operand.file, number, if is_scalar { 0 } else { lane }),
                self.e.apply_constant(Op::Eq, index, number.into()),
            );
            let is_written = self.e.apply(Op::And, &[is_it, happens]);
            let old = if self.e.is_constant(is_written, 1) { value } else { self.e.get(own, ty) };
            self.waiting.push((own, self.e.select(is_written, value, old)));
        }
        Ok(())
    }

    pub(super) fn store_outputs(&mut self) {
        let (e, ports) = (&mut *self.e, &self.declared.ports);
        for (position, (element, &(file, number, mask))) in
            ports.elements(Side::Output).iter().zip(&self.declared.registers[1]).enumerate()
        {
            let file = if file == File::Colour && self.code.is_early_pixel_shader() { File::Temporary } else { file };
            for lane in 0..element.lanes {
                let own = if element.lanes == 1 { mask.trailing_zeros() % 4 } else { lane };
                let (value, row) = (e.get(register(file, number, own), Type::F32), e.int(0));
                if let Ok(address) = ports
                    .variable(Side::Output, position)
                    .and_then(|id| Ports::address(e, id, None, position, row, lane))
                {
                    e.store(address, value);
                }
            }
        }
    }
}
