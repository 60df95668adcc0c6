//! The operations of DXIL that name or take a resource.

use gpudec_ir::Builtin;
use gpudec_ir::Op;
use gpudec_ir::shader::{Binding, Kind, Shape};
use gpudec_ir::{AtomicOp, Type, Value};

use super::calls::Operands;
use super::{Held, Lifter};
use crate::bytes::field;
use crate::dxil::bitcode::Instruction;
use crate::dxil::declarations::{CLASSES, Properties};
use crate::dxil::opcodes::{HandleSource, Meaning};
use crate::lift::emitter::{MALFORMED, Outcome, UNDECLARED, VariableAddress};
use crate::lift::resources::{ResourceAccess, gather};

/// Among the members of a result.
const STATUS: u32 = 1 << 4;

impl Lifter<'_, '_, '_> {
    fn handle(&mut self, source: HandleSource, instruction: &Instruction, operands: &Operands) -> Outcome<Held> {
        let (declared, constants) = (&self.program.declared, &operands.constants);
        let (index, is_non_uniform) = (operands.first(b'i').ok_or(MALFORMED), constants.last() == Some(&1));
        let member = |position: usize, index: usize| {
            self.scope.member_bits(instruction.operands[position].0, index).ok_or(MALFORMED)
        };
        let id = match source {
            HandleSource::Range => declared.ranges.get(&(CLASSES[constants[0] as usize % 4], constants[1])),
            HandleSource::Binding => declared.bindings.get(&Binding {
                class: CLASSES[member(2, 3)? as usize % 4],
                space: member(2, 2)? as u32,
                register: member(2, 0)? as u32,
            }),
            HandleSource::Heap => return Ok(Held::Heap(self.e.resource_index(index?, is_non_uniform))),
            HandleSource::Annotation => {
                let description = [member(3, 0)?, member(3, 1)?];
                return Ok(match self.operand(instruction.operands[2].0, 0)? {
                    Held::Heap(index) => Held::Handle(self.descriptor(index, description)),
                    other => other,
                });
            }
        };
        Ok(Held::Handle(self.e.resource(*id.ok_or(UNDECLARED)?, index?, is_non_uniform)))
    }

    fn descriptor(&mut self, index: Value, description: [u64; 2]) -> Value {
        let [kind, details] = description.map(|word| word as u32);
        let [is_written, is_ordered, is_coherent, compares] = [12, 13, 14, 15].map(|bit| field(kind, bit, 1) == 1);
        let [component, lanes, samples] = [0, 8, 16].map(|low| field(details, low, 8));
        let properties = Properties {
            kind: field(kind, 0, 8),
            is_written,
            is_ordered,
            is_coherent,
            compares,
            component,
            lanes,
            samples,
            size: details,
        };
        let id = *self
            .program
            .descriptors
            .entry(description)
            .or_insert_with(|| self.e.interface.variables.push(properties.variable(&self.program.shapes)));
        self.e.reference(Op::FromHeap(id), &[index])
    }

    pub(super) fn on_resource(
        &mut self,
        meaning: Meaning,
        instruction: &Instruction,
        operands: &Operands,
    ) -> Outcome<Held> {
        let (handles, values, constants) = (operands.all(b"h"), operands.all(b"x"), &operands.constants);
        let (taken, gradients) =
            (instruction.result.and_then(|id| self.taken.get(&id).copied()).unwrap_or(0), operands.all(b"g"));
        let access = ResourceAccess {
            coordinates: operands.all(b"c"),
            offsets: operands.all(b"o"),
            scalars: operands.all(b"v"),
            gradients: (!gradients.is_empty()).then(|| [gradients[..3].into(), gradients[3..].into()]),
            clamp: operands.first(b'm'),
            reports: taken & STATUS != 0,
        };
        let (result, integer) = (self.result_type(instruction), operands.first(b'i').ok_or(MALFORMED));
        let lane = result.and_then(|ty| Some(ty.lane()).filter(|lane| lane.bits() >= 16).ok_or(MALFORMED));
        let parts = |parts: &[Value]| Held::Parts(parts.into());
        Ok(match meaning {
            Meaning::Handle(source) => self.handle(source, instruction, operands)?,
            Meaning::Constant => {
                Held::Number(self.e.load(VariableAddress { reference: handles[0], offset: integer? }, lane?))
            }
            Meaning::Row => {
                let (lanes, row, lane) = (u32::from(result?.lanes), integer?, lane?);
                let read = |index: u32| {
                    let offset = self.e.scaled(row, 16, index * 16 / lanes);
                    self.e.load(VariableAddress { reference: handles[0], offset }, lane)
                };
                Held::Parts((0..lanes).map(read).collect())
            }
            Meaning::Filter(builtin) => {
                let builtin = constants.first().map_or(builtin, |&channel| gather(channel, !access.scalars.is_empty()));
                parts(&self.e.sample(builtin, [handles[0], handles[1]], &access, lane?)?)
            }
            Meaning::Feedback(builtin) => {
                let dimension = self.e.dimension(handles[1])?;
                let rest = self.e.sampling_arguments(dimension, &access, false, true);
                self.e.effect(builtin, &[handles, rest].concat());
                Held::Nothing
            }
            Meaning::Level => Held::Number(self.e.level_of_detail(
                [handles[0], handles[1]],
                &access.coordinates,
                constants[0] != 0,
            )?),
            Meaning::Read => parts(&self.e.read(handles[0], &access, taken & 15, lane?)?),
            Meaning::Write if self.e[values[0]].ty.bits() >= 16 => {
                match access.scalars.first() {
                    Some(&sample) => self.e.write_sample(handles[0], &access.coordinates, sample, &values)?,
                    None => self.e.write(
                        handles[0],
                        &access.coordinates,
                        &values[..constants[0].trailing_ones().min(4) as usize],
                    )?,
                }
                Held::Nothing
            }
            Meaning::Atomic if self.e[values[0]].ty.is_int() => {
                use AtomicOp::*;
                let ops = [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange];
                let op =
                    constants.first().map_or(Some(&CompareExchange), |&op| ops.get(op as usize)).ok_or(MALFORMED)?;
                // Converted DXBC does not say how many lanes a texel has, but an atomic takes only one.
                let variable =
                    self.e.root_of(handles[0]).map(|id| &mut self.e.interface.variables[id]).ok_or(MALFORMED)?;
                if let (Kind::Texels(..), &Shape::Vector(base, _)) = (variable.kind, &variable.shape) {
                    variable.shape = Shape::Scalar(base);
                }
                let address = self.e.locate(handles[0], &access.coordinates)?;
                Held::Number(self.e.atomic(*op, address, &values))
            }
            Meaning::Count => Held::Number(self.e.make(
                if constants[0] == 1 { Builtin::IncrementCounter } else { Builtin::DecrementCounter },
                Type::I32,
                &handles,
            )),
            Meaning::Measure => parts(&self.e.measure(handles[0], integer?)?),
            _ => return Err(MALFORMED),
        })
    }
}
