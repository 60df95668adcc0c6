//! Reading and writing DXBC's operands. Outputs are registers too, until the shader returns or makes a vertex.

use gpudec_ir::rules::shader::mask_of;
use gpudec_ir::shader::VariableId;
use gpudec_ir::{Args, Math, Op, Type, Value};

use super::Lifter;
use super::declarations::side_of;
use crate::dxbc::decode::{File, Operand};
use crate::lift::elements::Side;
use crate::lift::emitter::{MALFORMED, Outcome, Register, UNDECLARED, VariableAddress};
use crate::lift::ports::Ports;

fn register(file: File, number: u32, lane: u32) -> Register {
    (file as u8, number.wrapping_mul(4) + lane)
}

const SPECIAL_OUTPUTS: [File; 5] =
    [File::Depth, File::DepthAtLeast, File::DepthAtMost, File::OutputCoverage, File::Stencil];

impl Lifter<'_, '_> {
    fn index(&mut self, operand: &Operand, position: usize) -> Outcome<Value> {
        let index = operand.indices.get(position).ok_or(MALFORMED)?;
        let Some(relative) = &index.relative else { return Ok(self.e.int(index.constant)) };
        let relative = self.source(relative, 0, Type::I32);
        Ok(self.e.scaled(relative, 1, index.constant))
    }

    fn declared(&self, operand: &Operand) -> Outcome<VariableId> {
        let number = if operand.file == File::Table { 0 } else { operand.number(0) };
        self.declared.variables.get(&(operand.file, number)).copied().ok_or(UNDECLARED)
    }

    /// A resource, a sampler or shared memory.
    pub(super) fn handle(&mut self, operand: &Operand) -> Outcome<Value> {
        let position = usize::from(self.code.has_ranges() && operand.file.is_bound());
        let (id, register) = (self.declared(operand)?, self.index(operand, position)?);
        if position == 0 && operand.indices[0].relative.is_some() {
            return Err("the program chooses the resource at run time");
        }
        Ok(self.e.resource(id, register, operand.is_non_uniform))
    }

    /// Each register that an operand's last index may be, with whether it is.
    fn candidates(&mut self, operand: &Operand) -> Outcome<Vec<(u32, Value)>> {
        let last = operand.indices.len().saturating_sub(1);
        let (index, side) = (self.index(operand, last)?, side_of(operand.file, self.output == Side::Patch));
        let range = match self.e.as_constant(index) {
            Some(fixed) => fixed as u32..(fixed as u32).saturating_add(1),
            None => {
                let declared = self
                    .declared
                    .ranges
                    .iter()
                    .filter(|range| range.0 == side && range.1.contains(&operand.number(last)));
                declared
                    .map(|range| range.1.clone())
                    .reduce(|all, own| all.start.min(own.start)..all.end.max(own.end))
                    .ok_or(UNDECLARED)?
            }
        };
        Ok(range.map(|number| (number, self.e.apply_constant(Op::Eq, index, number.into()))).collect())
    }

    /// A lane of an input, in the register of this number or as far from it as the operand's index is.
    fn port(&mut self, operand: &Operand, number: u32, lane: u32, is_indexed: bool) -> Outcome<VariableAddress> {
        let (side, last) = (side_of(operand.file, false), operand.indices.len().saturating_sub(1));
        let (element, row, lane) = self.declared.ports.find(side, 0, number, lane).ok_or(UNDECLARED)?;
        let vertex = (last > 0).then(|| self.index(operand, 0)).transpose()?;
        let chosen = if is_indexed { self.index(operand, last)? } else { self.e.int(number) };
        let (row, ports) = (self.e.scaled(chosen, 1, row.wrapping_sub(number)), &self.declared.ports);
        let variable =
            if side == Side::Output { ports.output_patch.ok_or(UNDECLARED) } else { ports.variable(side, element) };
        Ports::address(self.e, variable?, vertex, element, row, lane)
    }

    /// Where a lane of an input lies, unless an index chooses among several elements.
    pub(super) fn input(&mut self, operand: &Operand, lane: u32) -> Outcome<VariableAddress> {
        let (candidates, side) = (self.candidates(operand)?, side_of(operand.file, false));
        let element =
            |candidate: &(u32, Value)| self.declared.ports.find(side, 0, candidate.0, lane).map(|found| found.0);
        match candidates.first().filter(|first| candidates.iter().all(|other| element(other) == element(first))) {
            Some(first) => self.port(operand, first.0, lane, true),
            None => Err("an index chooses among different inputs"),
        }
    }

    fn memory(&mut self, operand: &Operand, lane: u32) -> Outcome<VariableAddress> {
        let row = self.index(operand, operand.indices.len().saturating_sub(1))?;
        if operand.file == File::Constants {
            return Ok(VariableAddress { reference: self.handle(operand)?, offset: self.e.scaled(row, 16, 4 * lane) });
        }
        let array = self.e.variable(self.declared(operand)?);
        let element = self.e.reference(Op::Subscript, &[array, row]);
        Ok(self.e.at(element, 4 * lane))
    }

    fn chosen(&mut self, operand: &Operand, mut read: impl FnMut(&mut Self, u32) -> Option<Value>) -> Outcome<Value> {
        let mut chosen = None;
        for (number, is_it) in self.candidates(operand)?.into_iter().rev() {
            if let Some(own) = read(self, number) {
                chosen = Some(chosen.map_or(own, |other| self.e.select(is_it, own, other)));
            }
        }
        chosen.ok_or(UNDECLARED)
    }

    /// One word, before modifiers. `ty` is a wish.
    fn word(&mut self, operand: &Operand, lane: u32, ty: Type) -> Outcome<Value> {
        let file = operand.file;
        let is_own_output = file == File::Output || file == File::PatchConstant && self.output == Side::Patch;
        Ok(match file {
            File::Immediate | File::Immediate64 => self.e.int(*operand.words.get(lane as usize).ok_or(MALFORMED)?),
            File::Temporary => self.e.get(register(file, operand.number(0), lane), Type::I32),
            _ if is_own_output => {
                self.chosen(operand, |this, number| Some(this.e.get(register(File::Output, number, lane), Type::I32)))?
            }
            File::ForkId | File::JoinId => self.e.int(self.copy),
            File::Constants | File::Table | File::Array => {
                let address = self.memory(operand, lane)?;
                self.e.load(address, ty)
            }
            File::Input | File::InputPoint | File::OutputPoint | File::PatchConstant => match self.input(operand, lane)
            {
                Ok(address) => self.e.load(address, ty),
                Err(_) => self.chosen(operand, |this, number| {
                    this.port(operand, number, lane, false).ok().map(|address| this.e.load(address, ty))
                })?,
            },
            _ => self.declared.ports.system(
                self.e,
                file.semantic().ok_or("the source has no name for this register")?,
                lane,
                ty,
            ),
        })
    }

    /// What an operand gives for a lane of the result. A double takes two lanes.
    pub(super) fn source(&mut self, operand: &Operand, lane: u32, ty: Type) -> Value {
        let mut word = |lane: u32, ty: Type| {
            let word = self.word(operand, operand.source_lane(lane), ty);
            let word = word.unwrap_or_else(|cause| self.e.unknown(operand.file.into(), cause, ty));
            self.e.bitcast(ty, word)
        };
        let mut value = match ty {
            Type::F64 => {
                let halves = [0, 1].map(|half| word(2 * (lane % 2) + half, Type::I32));
                self.e.slice(&halves, 0, ty)
            }
            _ => word(lane, ty),
        };
        if operand.is_absolute {
            value = self.e.apply(if ty.is_float() { Op::Math(Math::Fabs) } else { Op::Abs }, &[value]);
        }
        match operand.is_negated {
            true if ty.is_float() => self.e.apply(Op::FNeg, &[value]),
            true => self.e.negate(value),
            false => value,
        }
    }

    pub(super) fn sources(&mut self, operand: &Operand, count: u32, ty: Type) -> Args {
        (0..count).map(|lane| self.source(operand, lane, ty)).collect()
    }

    /// A truth becomes a mask.
    pub(super) fn assign(&mut self, operand: &Operand, lane: u32, value: Value) -> Outcome {
        let bits = if self.e[value].ty == Type::BOOL { mask_of(self.e, value) } else { self.e.to_bits(value) };
        match operand.file {
            File::Array => {
                let address = self.memory(operand, lane)?;
                self.e.store(address, bits);
            }
            File::Output => {
                for (number, is_it) in self.candidates(operand)? {
                    let own = register(File::Output, number, lane);
                    let old = if self.e.is_constant(is_it, 1) { bits } else { self.e.get(own, Type::I32) };
                    let new = self.e.select(is_it, bits, old);
                    self.e.set(own, new);
                }
            }
            file if file == File::Temporary || SPECIAL_OUTPUTS.contains(&file) => {
                self.e.set(register(file, operand.number(0), lane), bits)
            }
            _ => return Err(MALFORMED),
        }
        Ok(())
    }

    pub(super) fn store_outputs(&mut self, stream: u32) -> Outcome {
        let (e, ports) = (&mut *self.e, &self.declared.ports);
        for (position, element) in
            ports.elements(self.output).iter().enumerate().filter(|(_, element)| element.stream == stream)
        {
            let special = SPECIAL_OUTPUTS.into_iter().find(|file| file.semantic().is_some_and(|name| element.is(name)));
            for (row, lane) in (0..element.rows).flat_map(|row| (0..element.lanes).map(move |lane| (row, lane))) {
                let own = match element.register {
                    Some(first) => register(File::Output, first.wrapping_add(row), element.column + lane),
                    None => register(special.ok_or(UNDECLARED)?, 0, 0),
                };
                let (value, row) = (e.get(own, Type::I32), e.int(row));
                if e[value].op != Op::Undef {
                    let address = Ports::address(e, ports.variable(self.output, position)?, None, position, row, lane)?;
                    e.store(address, value);
                }
            }
        }
        Ok(())
    }
}
