//! Makes variables of a shader's signatures, and finds its inputs and outputs in them.

use gpudec_ir::Builtin;
use gpudec_ir::shader::MeshPart;
use gpudec_ir::shader::{Base, Interface, Kind, Member, Port, Shape, Variable, VariableId};
use gpudec_ir::{Op, Type, Value};

use super::elements::{MOST_ELEMENTS, ROOM, Side, SignatureElement, Signatures, fellows, member_at};
use super::emitter::{Emitter, Outcome, UNDECLARED, VariableAddress};
use super::stages::StageState;
use crate::Stage;

#[derive(Default)]
pub struct Ports {
    pub signatures: Signatures,
    /// The variable of each side, and of each stream of the output.
    variables: Vec<(Side, u32, VariableId)>,
    /// A hull shader's output, as its patch-constant function reads it.
    pub output_patch: Option<VariableId>,
    pub indices: Option<VariableId>,
    streams: Vec<(u32, VariableId)>,
    /// Of the location in a patch.
    domain_lanes: u32,
}

impl Ports {
    pub fn declare(interface: &mut Interface, stage: Stage, state: &StageState, signatures: Signatures) -> Ports {
        let [inputs, outputs, patch] = &signatures;
        let mut this =
            Ports { domain_lanes: if state.domain == StageState::TRIANGLES { 3 } else { 2 }, ..Ports::default() };
        let is_arrayed = matches!(stage, Stage::Geometry | Stage::Hull | Stage::Domain);
        let shape = |name: &str, elements: &[SignatureElement], is_in: &dyn Fn(&SignatureElement) -> bool| {
            let members = elements.iter().enumerate().filter(|(_, element)| is_in(element));
            Shape::of_members(
                Some(name.to_owned()),
                members.filter_map(|(position, _)| member_at(elements, position)).collect(),
            )
        };
        let array = |shape: Shape, count: u32| shape.repeated(count, ROOM * MOST_ELEMENTS as u32);
        let mut add = |name: &str, port: Port, shape: Shape| {
            interface.variables.push(Variable::new(name, Kind::Port(port), shape))
        };

        let input = shape("Input", inputs, &|element| !is_arrayed || element.register.is_some());
        let input = match stage {
            Stage::Geometry => state.primitive().map(|(port, vertices)| add("input", port, array(input, vertices))),
            Stage::Hull | Stage::Domain => (state.input_points > 0).then(|| {
                add(
                    "input",
                    if stage == Stage::Hull { Port::InputPatch } else { Port::OutputPatch },
                    array(input, state.input_points),
                )
            }),
            _ => (!inputs.is_empty()).then(|| add("input", Port::Input, input)),
        };
        this.variables.extend(input.map(|id| (Side::Input, 0, id)));
        let patch = (!patch.is_empty()).then(|| match stage {
            Stage::Mesh => add(
                "primitives",
                Port::Mesh(MeshPart::Primitives),
                array(shape("Primitive", patch, &|_| true), state.most_primitives),
            ),
            Stage::Hull => add("patch", Port::PatchOutput, shape("Patch", patch, &|_| true)),
            _ => add("patch", Port::Input, shape("Patch", patch, &|_| true)),
        });
        this.variables.extend(patch.map(|id| (Side::Patch, 0, id)));
        let streams = outputs.iter().map(|element| element.stream.min(3) + 1).max().unwrap_or(0).max(state.streams());
        for stream in 0..streams {
            let numbered = |name: &str| if streams > 1 { format!("{name}{stream}") } else { name.to_owned() };
            let output = shape(&numbered("Output"), outputs, &|element| element.stream == stream);
            match stage {
                Stage::Geometry => this
                    .streams
                    .push((stream, add(&numbered("stream"), Port::Stream(state.stream_type()), output.clone()))),
                Stage::Hull => {
                    this.output_patch =
                        Some(add("points", Port::OutputPatch, array(output.clone(), state.output_points)))
                }
                _ => {}
            }
            let id = match stage {
                Stage::Mesh => add("vertices", Port::Mesh(MeshPart::Vertices), array(output, state.most_vertices)),
                _ => add(&numbered("output"), Port::Output(stream), output),
            };
            this.variables.push((Side::Output, stream, id));
        }
        if stage == Stage::Mesh && state.most_primitives > 0 {
            let corners = Shape::Vector(Base::UINT, state.corners());
            this.indices =
                Some(add("indices", Port::Mesh(MeshPart::Indices), corners.repeated(state.most_primitives, 16)));
        }
        for element in inputs.iter().filter(|element| is_arrayed && element.register.is_none()) {
            system_variable(interface, element, true);
        }
        Ports { signatures, ..this }
    }

    pub fn elements(&self, side: Side) -> &[SignatureElement] {
        &self.signatures[side as usize]
    }

    pub fn variable(&self, side: Side, element: usize) -> Outcome<VariableId> {
        let stream = self.elements(side).get(element).ok_or(UNDECLARED)?.stream;
        let found = self.variables.iter().find(|own| own.0 == side && (side != Side::Output || own.1 == stream));
        Ok(found.ok_or(UNDECLARED)?.2)
    }

    /// A lane of a row of an element. `vertex` is needed where the variable is an array.
    pub fn address(
        e: &mut Emitter,
        variable: VariableId,
        vertex: Option<Value>,
        element: usize,
        row: Value,
        lane: u32,
    ) -> Outcome<VariableAddress> {
        let mut reference = e.variable(variable);
        if e.interface.variables[variable].shape.elements().is_some() {
            reference = e.reference(Op::Subscript, &[reference, vertex.ok_or(UNDECLARED)?]);
        }
        Ok(VariableAddress { reference, offset: e.scaled(row, 16, element as u32 * ROOM + 4 * lane.min(4)) })
    }

    /// The element and the row that [`Ports::address`] takes, which differ in an array of structs.
    pub fn flattened(&self, e: &mut Emitter, side: Side, element: usize, row: Value) -> Outcome<(usize, Value)> {
        let elements = self.elements(side);
        let own = elements.get(element).ok_or(UNDECLARED)?;
        if own.scattered.is_empty() {
            return Ok((element, row));
        }
        let (fellows, (run, period)) =
            fellows(elements, element).zip(own.nesting()).ok_or("its semantics lie in nested arrays of structs")?;
        let [outer, inner] = if run == 1 {
            [row, e.int(0)]
        } else {
            [Op::UDiv, Op::URem].map(|op| e.apply_constant(op, row, run.into()))
        };
        let start = e.scaled(outer, period, own.index.wrapping_sub(elements[fellows.start].index));
        Ok((fellows.start, e.apply(Op::Add, &[start, inner])))
    }

    /// A lane of the element that has this semantic.
    pub fn named(&self, e: &mut Emitter, side: Side, name: &str, lane: u32) -> Outcome<VariableAddress> {
        let (element, first) =
            (self.elements(side).iter().position(|element| element.is(name)).ok_or(UNDECLARED)?, e.int(0));
        Ports::address(e, self.variable(side, element)?, None, element, first, lane)
    }

    /// Reads a value that the pipeline gives without a register.
    pub fn system(&self, e: &mut Emitter, name: &str, lane: u32, ty: Type) -> Value {
        let address = self.named(e, Side::Input, name, lane).unwrap_or_else(|_| {
            let (base, lanes) = match name {
                "SV_DispatchThreadID" | "SV_GroupID" | "SV_GroupThreadID" => (Base::UINT, 3),
                "SV_DomainLocation" => (Base::FLOAT, self.domain_lanes),
                "SV_StartVertexLocation" => (Base::INT, 1),
                _ => (Base::UINT, 1),
            };
            let id = system_variable(e.interface, &SignatureElement::new(name, 0, base, lanes), false);
            let variable = e.variable(id);
            e.at(variable, if lanes > 1 { 4 * lane.min(4) } else { 0 })
        });
        e.load(address, ty)
    }

    pub fn emit(&self, e: &mut Emitter, stream: u32, appends: bool, restarts: bool) -> Outcome {
        let output = self.variables.iter().find(|own| own.0 == Side::Output && own.1 == stream).ok_or(UNDECLARED)?.2;
        let [stream, output] =
            [self.streams.iter().find(|own| own.0 == stream).ok_or(UNDECLARED)?.1, output].map(|id| e.variable(id));
        appends.then(|| e.effect(Builtin::Append, &[stream, output]));
        restarts.then(|| e.effect(Builtin::RestartStrip, &[stream]));
        Ok(())
    }

    /// What a hull shader does if it has no code for its control points.
    pub fn pass_through(&self, e: &mut Emitter) -> Outcome {
        let point = self.system(e, "SV_OutputControlPointID", 0, Type::I32);
        for (position, output) in self.elements(Side::Output).iter().enumerate() {
            for (row, lane) in (0..output.rows).flat_map(|row| (0..output.lanes).map(move |lane| (row, lane))) {
                let (register, column) = (output.register.ok_or(UNDECLARED)?.saturating_add(row), output.column + lane);
                let (source, source_row, source_lane) =
                    self.find(Side::Input, 0, register, column).ok_or(UNDECLARED)?;
                let [row, source_row] = [row, source_row].map(|row| e.int(row));
                let from = Ports::address(
                    e,
                    self.variable(Side::Input, source)?,
                    Some(point),
                    source,
                    source_row,
                    source_lane,
                )?;
                let (to, value) = (
                    Ports::address(e, self.variable(Side::Output, position)?, None, position, row, lane)?,
                    e.load(from, output.base.ty),
                );
                e.store(to, value);
            }
        }
        Ok(())
    }

    /// The element, row and lane that a column of a register is.
    pub fn find(&self, side: Side, stream: u32, register: u32, column: u32) -> Option<(usize, u32, u32)> {
        self.elements(side).iter().enumerate().find_map(|(position, element)| {
            let row = element.row_of(register)?;
            if !element.has_column(column) || element.stream != stream {
                return None;
            }
            Some((position, row, column - element.column))
        })
    }
}

fn system_variable(interface: &mut Interface, element: &SignatureElement, is_named: bool) -> VariableId {
    let is_it = |variable: &Variable| variable.semantic.as_ref().is_some_and(|semantic| element.is(&semantic.name));
    let known = interface.variables.iter().find(|(_, variable)| is_it(variable)).map(|(id, _)| id);
    known.unwrap_or_else(|| {
        let Member { name, shape, semantic, .. } = element.member(0);
        interface.variables.push(Variable {
            is_named,
            semantic,
            ..Variable::new(name, Kind::Port(Port::System), shape)
        })
    })
}
