//! The instructions of DXBC that do not change the flow of control. Each reads all that it needs before it writes.

use gpudec_ir::Builtin;
use gpudec_ir::Format;
use gpudec_ir::shader::{Dimension, Kind, Shape, Variable};
use gpudec_ir::{Args, Op, Type, Value};

use super::Lifter;
use crate::dxbc::decode::{File, Instruction, Operand};
use crate::dxbc::opcodes::{Declaration, Meaning};
use crate::lift::emitter::{MALFORMED, Outcome};
use crate::lift::formulas::{self, call};
use crate::lift::resources::{Fetched, ResourceAccess, gather};
use crate::lift::stages::barrier;
use crate::page::lanes_in;

/// A lane of the operand at a position, and what it gets.
type Assignment = (usize, u32, Value);

/// An operand without a type is a float if something changes it.
fn type_of(letter: u8, instruction: &Instruction) -> Type {
    let is_changed = || {
        instruction.is_saturated()
            || instruction.lettered().any(|(own, operand)| own == b'x' && (operand.is_negated || operand.is_absolute))
    };
    match letter.to_ascii_lowercase() {
        b'd' => Type::F64,
        b'f' | b'c' | b'v' | b'g' | b'm' => Type::F32,
        b'x' if is_changed() => Type::F32,
        _ => Type::I32,
    }
}

fn lettered<'a>(instruction: &'a Instruction, letters: &[u8]) -> Outcome<&'a Operand> {
    Ok(instruction.lettered().find(|(letter, _)| letters.contains(letter)).ok_or(MALFORMED)?.1)
}

impl Lifter<'_, '_> {
    pub(super) fn operation(&mut self, instruction: &Instruction) -> Outcome {
        for (position, lane, value) in self.results(instruction)? {
            self.assign(&instruction.operands[position], lane, value)?;
        }
        Ok(())
    }

    fn saturated(&mut self, instruction: &Instruction, value: Value, is_precise: bool) -> Value {
        if !instruction.is_saturated() {
            return value;
        }
        let float = if self.e[value].ty == Type::I32 { self.e.bitcast(Type::F32, value) } else { value };
        if self.e[float].ty.is_float() { call(Builtin::Saturate).emit(self.e, &[float], is_precise) } else { value }
    }

    /// `compute` takes the sources of one lane of the operand at `position`, and whether that is precise.
    fn lanewise(
        &mut self,
        instruction: &Instruction,
        position: usize,
        mut compute: impl FnMut(&mut Self, &[Value], bool) -> Value,
    ) -> Vec<Assignment> {
        let sources = instruction.lettered().filter(|(letter, _)| letter.is_ascii_lowercase());
        let is_double = instruction.lettered().next().is_some_and(|(letter, _)| letter == b'D');
        let takes_doubles = sources.clone().any(|(letter, _)| letter == b'd');
        let (mut results, mask) =
            (Vec::new(), instruction.operands[position].mask() & if is_double { 0b101 } else { 0b1111 });
        for (lane, order) in lanes_in(mask).zip(0..) {
            // A conversion from or to doubles takes its sources in order, wherever their results go.
            let source_lane = if is_double != takes_doubles { order } else { lane >> u32::from(is_double) };
            let args: Args = sources
                .clone()
                .map(|(letter, operand)| self.source(operand, source_lane, type_of(letter, instruction)))
                .collect();
            let is_precise = instruction.precise_mask() >> lane & 1 == 1;
            let value = compute(self, &args, is_precise);
            let value = self.saturated(instruction, value, is_precise);
            match is_double {
                true => results
                    .extend([0, 1].map(|half| (position, lane + half, self.e.slice(&[value], 4 * half, Type::I32)))),
                false => results.push((position, lane, value)),
            }
        }
        results
    }

    /// Gives each lane of the first operand what `value` makes for it.
    fn spread(
        &mut self,
        instruction: &Instruction,
        mut value: impl FnMut(&mut Self, u32) -> Outcome<Value>,
    ) -> Outcome<Vec<Assignment>> {
        let assign = |lane: u32| {
            let (value, is_precise) = (value(self, lane)?, instruction.precise_mask() >> lane & 1 == 1);
            Ok((0, lane, self.saturated(instruction, value, is_precise)))
        };
        lanes_in(instruction.operands[0].mask()).map(assign).collect()
    }

    /// The resource's swizzle chooses among what was fetched.
    fn fetched(&mut self, instruction: &Instruction, fetched: Fetched) -> Outcome<Vec<Assignment>> {
        let resource = lettered(instruction, b"t")?;
        let mut results = self.spread(instruction, |this, lane| {
            let value = fetched[resource.source_lane(lane) as usize];
            // No compiler may then put what was just stored in its place.
            let is_precise = resource.file == File::Unordered && instruction.precise_mask() >> lane & 1 == 1;
            Ok(if is_precise { this.e.precise(value) } else { value })
        })?;
        let status = lettered(instruction, b"S").map_or(0, Operand::mask);
        results.extend(lanes_in(status).map(|lane| (1, lane, fetched[4])));
        Ok(results)
    }

    fn access(&mut self, instruction: &Instruction) -> ResourceAccess {
        let mut access = ResourceAccess::default();
        access
            .offsets
            .extend(instruction.texel_offsets().into_iter().flatten().map(|offset| self.e.int(offset as u32)));
        for (letter, operand) in instruction.lettered() {
            let mut lanes = |count: u32| self.sources(operand, count, type_of(letter, instruction));
            match letter {
                b'c' | b'a' => access.coordinates = lanes(4),
                b'e' => access.coordinates.extend(lanes(1)),
                b'o' => access.offsets = lanes(2),
                b'v' | b'n' => access.scalars.extend(lanes(1)),
                b'm' => access.clamp = lanes(1).pop(),
                b'g' => match &mut access.gradients {
                    Some([_, second]) => *second = lanes(3),
                    none => *none = Some([lanes(3), Args::new()]),
                },
                b'S' => access.reports = operand.file != File::Null,
                _ => {}
            }
        }
        access
    }

    fn results(&mut self, instruction: &Instruction) -> Outcome<Vec<Assignment>> {
        let operands = &instruction.operands;
        match instruction.meaning() {
            Meaning::Each(formula) => {
                return Ok(
                    self.lanewise(instruction, 0, |this, args, is_precise| formula.emit(this.e, args, is_precise))
                );
            }
            Meaning::Two(pair) => {
                let result = |which: usize| {
                    self.lanewise(instruction, which, |this, args, is_precise| {
                        let value = pair.emit(this.e, args, which);
                        if is_precise && this.e[value].ty.is_float() { this.e.precise(value) } else { value }
                    })
                };
                return Ok([0, 1].map(result).concat());
            }
            Meaning::Dot(count) => {
                let [left, right] = [1, 2].map(|position| self.sources(&operands[position], count, Type::F32));
                let product = formulas::dot(self.e, &left, &right);
                let product = if instruction.precise_mask() != 0 { self.e.precise(product) } else { product };
                return self.spread(instruction, |_, _| Ok(product));
            }
            Meaning::Evaluate(builtin) => {
                let access = self.access(instruction);
                let offset = (!access.offsets.is_empty()).then(|| self.e.vector(&access.offsets));
                return self.spread(instruction, |this, lane| {
                    let address = this.input(&operands[1], operands[1].source_lane(lane))?;
                    let args: Args =
                        [this.e.place(address)].into_iter().chain(offset).chain(access.scalars.clone()).collect();
                    Ok(this.e.make(builtin, Type::F32, &args))
                });
            }
            Meaning::Declare(Declaration::Array) => {
                let (number, shape) = (instruction.word(0), Shape::Unknown(16).repeated(instruction.word(1), 16));
                let id = self.e.interface.variables.push(Variable::new("array", Kind::Private, shape));
                self.declared.variables.insert((File::Array, number), id);
            }
            Meaning::Emit(appends, restarts) => {
                let stream = operands.first().map_or(0, |operand| operand.number(0));
                appends.then(|| self.store_outputs(stream)).transpose()?;
                self.declared.ports.emit(self.e, stream, appends, restarts)?;
            }
            Meaning::Discard => {
                let holds = self.test(instruction);
                self.e.when(holds, |e| e.effect(Builtin::Discard, &[]));
            }
            Meaning::Barrier => {
                self.e.effect(
                    barrier(
                        instruction.control(0, 1) == 1,
                        instruction.control(1, 1) == 1,
                        instruction.control(2, 2) != 0,
                    ),
                    &[],
                );
            }
            Meaning::Declare(Declaration::Data) => self.print(instruction),
            Meaning::Abort => self.e.effect(Op::Trap, &[]),
            Meaning::Unsupported(cause) => return Err(cause),
            Meaning::Nothing | Meaning::Declare(_) | Meaning::Control(_) => {}
            _ => return self.on_resource(instruction),
        }
        Ok(Vec::new())
    }

    fn print(&mut self, instruction: &Instruction) {
        let Some((text, operands)) = instruction.message() else { return };
        let format = String::from_utf8_lossy(&text).into_owned();
        let letters = format
            .replace("%%", "")
            .split('%')
            .skip(1)
            .map(|rest| rest.chars().find(char::is_ascii_alphabetic))
            .collect::<Vec<_>>();
        let number = self.e.signature.formats.len() as u32;
        let mut args = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            let is_float = letters
                .get(position)
                .copied()
                .flatten()
                .is_some_and(|letter| "aefg".contains(letter.to_ascii_lowercase()));
            args.push(self.source(operand, 0, if is_float { Type::F32 } else { Type::I32 }));
        }
        self.e.signature.formats.push(Format { text: format, is_error: instruction.word(0) & 1 == 1 });
        self.e.effect(Op::Print(number), &args);
    }

    fn on_resource(&mut self, instruction: &Instruction) -> Outcome<Vec<Assignment>> {
        let (operand, mut access, zero) = (lettered(instruction, b"tW")?, self.access(instruction), self.e.int(0));
        let resource = if operand.file == File::Rasterizer { Err(MALFORMED) } else { Ok(self.handle(operand)?) };
        let sampler = lettered(instruction, b"s");
        let pair = |this: &mut Self| Outcome::Ok([resource?, this.handle(sampler?)?]);
        let as_float = |this: &mut Self, count: Value, is_float: bool| {
            if is_float { this.e.convert(Op::UToF, Type::F32, count) } else { count }
        };
        let fetched = match instruction.meaning() {
            Meaning::Filter(builtin) => pair(self).and_then(|pair| self.e.sample(builtin, pair, &access, Type::I32))?,
            Meaning::Gather => {
                let builtin = gather(sampler?.source_lane(0), !access.scalars.is_empty());
                pair(self).and_then(|pair| self.e.sample(builtin, pair, &access, Type::I32))?
            }
            Meaning::Level => {
                let pair = pair(self)?;
                return self.spread(instruction, |this, lane| match operand.source_lane(lane) {
                    lane @ (0 | 1) => this.e.level_of_detail(pair, &access.coordinates, lane == 0),
                    _ => Ok(zero),
                });
            }
            Meaning::Read => {
                let has_levels =
                    self.e.dimension(resource?).is_ok_and(|own| own != Dimension::Buffer && !own.is_multisampled());
                if has_levels && operand.file == File::Resource {
                    access.scalars.extend(access.coordinates.get(3).copied());
                }
                let mask = lanes_in(instruction.operands[0].mask())
                    .fold(0, |mask, lane| mask | 1 << operand.source_lane(lane));
                self.e.read(resource?, &access, mask, Type::I32)?
            }
            Meaning::Write => {
                let lanes = self.sources(
                    lettered(instruction, b"x")?,
                    operand.mask().trailing_ones(),
                    type_of(b'x', instruction),
                );
                return self.e.write(resource?, &access.coordinates, &lanes).map(|()| Vec::new());
            }
            Meaning::Atomic(op) => {
                let operands = instruction.lettered().filter(|(letter, _)| b"iu".contains(letter));
                let operands: Args = operands.map(|(_, operand)| self.source(operand, 0, Type::I32)).collect();
                let address = self.e.locate(resource?, &access.coordinates)?;
                let old = self.e.atomic(op, address, &operands);
                return lettered(instruction, b"IU")
                    .map_or(Ok(Vec::new()), |_| self.spread(instruction, |_, _| Ok(old)));
            }
            Meaning::Count(builtin) => {
                let count = self.e.make(builtin, Type::I32, &[resource?]);
                return self.spread(instruction, |_, _| Ok(count));
            }
            Meaning::Length => [self.e.measure(resource?, zero)?[0]; 5],
            Meaning::Measure => {
                let (mut sides, dimension) =
                    (self.e.measure(resource?, access.scalars[0])?, self.e.dimension(resource?)?);
                sides[3] = if dimension.is_multisampled() { self.e.int(1) } else { sides[3] };
                std::array::from_fn(|lane| {
                    let side = as_float(self, sides[lane % 4], instruction.control(0, 2) != 2);
                    let is_inverted =
                        instruction.control(0, 2) == 1 && lane < dimension.axes() - usize::from(dimension.is_cube());
                    if is_inverted { formulas::reciprocal(self.e, &[side]) } else { side }
                })
            }
            Meaning::SampleCount => {
                let count = match resource {
                    Ok(texture) if self.e.dimension(texture)?.is_multisampled() => self.e.measure(texture, zero)?[3],
                    Ok(_) => self.e.int(1),
                    Err(_) => self.e.make(Builtin::GetRenderTargetSampleCount, Type::I32, &[]),
                };
                [as_float(self, count, instruction.control(0, 1) == 0), zero, zero, zero, zero]
            }
            _ => {
                let [x, y] = self.e.sample_position(resource.ok(), access.scalars[0]);
                [x, y, zero, zero, zero]
            }
        };
        self.fetched(instruction, fetched)
    }
}
