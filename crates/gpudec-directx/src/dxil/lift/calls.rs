//! The operations of DXIL that take no resource, and calls of other functions.

use gpudec_ir::Builtin;
use gpudec_ir::shader::{Kind, Port, Variable};
use gpudec_ir::{Args, AtomicOp, Op, Type, Value};

use super::{Held, Lifter};
use crate::dxil::bitcode::{Instruction, TypeKind};
use crate::dxil::opcodes::{Meaning, Opcode};
use crate::dxil::print::opcode_of;
use crate::lift::elements::{Side, SignatureElement};
use crate::lift::emitter::{Emitter, MALFORMED, Outcome, UNDECLARED, VariableAddress};
use crate::lift::formulas::Formula;
use crate::lift::ports::Ports;
use crate::lift::stages::barrier;

/// The operands of an operation, by their letters.
#[derive(Default)]
pub(super) struct Operands {
    /// Without constants, pointers and descriptions.
    pub lettered: Vec<(u8, Value)>,
    pub constants: Vec<u32>,
}

impl Operands {
    pub fn all(&self, letters: &[u8]) -> Args {
        self.lettered.iter().filter(|(letter, _)| letters.contains(letter)).map(|&(_, value)| value).collect()
    }

    pub fn first(&self, letter: u8) -> Option<Value> {
        self.lettered.iter().find(|own| own.0 == letter).map(|own| own.1)
    }
}

impl Lifter<'_, '_, '_> {
    pub(super) fn call(&mut self, instruction: &Instruction) -> Outcome<Held> {
        let (callee, program) = (instruction.operands[0].0, &*self.program);
        let name = &self.scope.get(callee).ok_or(MALFORMED)?.name;
        match (opcode_of(self.scope, instruction), program.module.body_of(callee)) {
            (Some(opcode), _) => {
                let operands = self.operands(opcode, instruction)?;
                self.operation(opcode.meaning, instruction, &operands)
            }
            (_, Some(body)) if instruction.operands.len() == 1 && instruction.result.is_none() => Emitter::subroutine(
                self,
                callee,
                |this| this.e,
                |this, exit| Lifter::run(this.e, this.program, body, Some(exit)),
            )
            .map(|()| Held::Nothing),
            _ if name.starts_with(b"llvm.dbg.") || name.starts_with(b"llvm.lifetime.") => Ok(Held::Nothing),
            _ if name.to_ascii_lowercase().windows(8).any(|part| part == b"rayquery") => {
                Err("ray queries are not decompiled")
            }
            _ => Err("this function is not known"),
        }
    }

    /// Those that have one letter must have one type.
    fn operands(&mut self, opcode: &Opcode, instruction: &Instruction) -> Outcome<Operands> {
        let (given, mut operands) = (
            Some(&instruction.operands[2..]).filter(|given| given.len() == opcode.operands.len()).ok_or(MALFORMED)?,
            Operands::default(),
        );
        for (letter, &operand) in opcode.operands.bytes().zip(given) {
            let value = match letter {
                b'p' => continue,
                b'k' => {
                    operands
                        .constants
                        .push(self.scope.bits(operand.0).ok_or("an operand that must be constant is not")? as u32);
                    continue;
                }
                b'h' => {
                    if let Held::Handle(reference) = self.operand(operand.0, 0)? {
                        reference
                    } else {
                        return Err(UNDECLARED);
                    }
                }
                _ => self.number(operand)?,
            };
            let wanted = match letter {
                b'i' | b'n' | b'o' | b'w' => Some(Type::I32),
                b'b' => Some(Type::BOOL),
                b'f' => Some(Type::F32),
                _ => operands.first(letter).map(|first| self.e[first].ty),
            };
            if wanted.is_some_and(|ty| ty != self.e[value].ty) {
                return Err(MALFORMED);
            }
            operands.lettered.push((letter, value));
        }
        Ok(operands)
    }

    /// A struct of like members counts as a vector.
    pub(super) fn result_type(&self, instruction: &Instruction) -> Outcome<Type> {
        match &self.scope.module.types[instruction.ty].kind {
            TypeKind::Void => Ok(Type::VOID),
            TypeKind::Struct(members) if (2..=8).contains(&members.len()) => {
                Ok(self.scalar(members[0])?.vector(members.len() as u32))
            }
            _ => self.scalar(instruction.ty),
        }
    }

    fn builtin(&mut self, builtin: Builtin, signed: bool, ty: Type, args: &[Value]) -> Held {
        self.held(builtin.with_sign(signed), ty, args)
    }

    fn across_lanes(&mut self, op: Op, ty: Type, args: &[Value]) -> Outcome<Held> {
        let types: Vec<Type> = args.iter().map(|&arg| self.e[arg].ty).collect();
        if op.takes(&types, ty) { Ok(self.held(op, ty, args)) } else { Err(MALFORMED) }
    }

    fn held(&mut self, op: Op, ty: Type, args: &[Value]) -> Held {
        let value = self.e.make(op, ty, args);
        match ty {
            Type::VOID => Held::Nothing,
            _ if ty.is_vector() => Held::Parts(self.e.lanes(value).into()),
            _ => Held::Number(value),
        }
    }

    /// A lane of an input or an output.
    fn port(&mut self, side: Side, operands: &Operands, is_read: bool) -> Outcome<VariableAddress> {
        let (declared, id) = (&self.program.declared, operands.constants[0] as usize);
        let (ports, listed) = (&declared.ports, declared.listed[side as usize].get(id).ok_or(UNDECLARED)?);
        let (element, first_row, _) = match listed.register {
            _ if !declared.is_converted => Some((id, 0, 0)),
            Some(register) => ports.find(side, listed.stream, register, listed.column),
            None => ports.elements(side).iter().position(|own| own.is(&listed.name)).map(|position| (position, 0, 0)),
        }
        .ok_or(UNDECLARED)?;
        let variable = if side == Side::Output && is_read {
            ports.output_patch.ok_or(UNDECLARED)
        } else {
            ports.variable(side, element)
        };
        let row = self.e.scaled(operands.first(b'i').ok_or(MALFORMED)?, 1, first_row);
        let (element, row) = ports.flattened(self.e, side, element, row)?;
        Ports::address(self.e, variable?, operands.first(b'n'), element, row, operands.constants[1])
    }

    /// Whether a formula can take operands of this type, and give this result.
    fn suits(formula: Formula, operand: Type, result: Type) -> bool {
        match formula {
            Formula::To(Op::Bitcast, ty) => ty.bits() == operand.bits() && ty != operand,
            Formula::Plain(op) => {
                operand == result && result.is_float() == (matches!(op, Op::Math(_)) || op.as_builtin().is_some())
            }
            _ => operand.bits() >= 16,
        }
    }

    fn operation(&mut self, meaning: Meaning, instruction: &Instruction, operands: &Operands) -> Outcome<Held> {
        let (values, constants, ty) = (operands.all(b"x"), &operands.constants, self.result_type(instruction));
        let mask = operands.all(b"w");
        let mut args = operands.all(b"hxbif");
        args.extend((!mask.is_empty()).then(|| self.e.vector(&mask)));
        let is_precise = instruction.attachments.iter().any(|&[kind, _]| Some(kind) == self.program.precise);
        Ok(match meaning {
            Meaning::Each(formula) if Self::suits(formula, self.e[args[0]].ty, ty?) => {
                if !is_precise {
                    self.fast.extend(instruction.result);
                }
                Held::Number(formula.emit(self.e, &args, is_precise))
            }
            Meaning::Two(pair) if self.e[args[0]].ty == Type::I32 => {
                let [first, second] = [0, 1].map(|which| pair.emit(self.e, &args, which));
                let is_flag = self
                    .scope
                    .module
                    .types
                    .part(instruction.ty, Some(1))
                    .is_some_and(|ty| self.scalar(ty) == Ok(Type::BOOL));
                Held::Parts([first, if is_flag { self.e.is_nonzero(second) } else { second }].into_iter().collect())
            }
            Meaning::Split if self.e[args[0]].ty == Type::F64 => {
                Held::Parts([0, 4].iter().map(|&offset| self.e.slice(&args, offset, Type::I32)).collect())
            }
            Meaning::Each(_) | Meaning::Two(_) | Meaning::Split => return Err(MALFORMED),
            Meaning::Call(builtin) => self.builtin(builtin, false, ty?, &args),
            Meaning::Across(ops) => {
                let op = ops.get(constants.first().map_or(0, |&choice| choice as usize)).ok_or(MALFORMED)?;
                self.across_lanes(*op, ty?, &args)?
            }
            Meaning::Combine(over, ops) => {
                let op =
                    ops.get(constants[0] as usize).ok_or(MALFORMED)?.for_numbers(ty?, constants.get(1) == Some(&0));
                self.across_lanes(over(op), ty?, &args)?
            }
            Meaning::Tally(over) => {
                args.insert(0, self.e.int(1));
                self.across_lanes(over(AtomicOp::Add), ty?, &args)?
            }
            Meaning::Accumulate(builtin) => {
                let (left, right) = values.split_at(values.len() / 2);
                let args = [self.e.vector(left), self.e.vector(right), args[0]];
                self.builtin(builtin, builtin == Builtin::Dot4AddI8, ty?, &args)
            }
            Meaning::Widen => self.builtin(Builtin::Unpack, constants[0] == 1, ty?, &args),
            Meaning::Narrow => {
                let (builtins, lanes) =
                    ([Builtin::Pack, Builtin::PackClampU8, Builtin::PackClampS8], self.e.vector(&values));
                self.builtin(*builtins.get(constants[0] as usize).ok_or(MALFORMED)?, constants[0] > 0, ty?, &[lanes])
            }
            Meaning::Register => {
                let ty = Some(values.first().map_or(ty?, |&value| self.e[value].ty))
                    .filter(|ty| ty.bits() >= 16 && !ty.is_vector())
                    .ok_or(MALFORMED)?;
                let register = (ty.bits() as u8, constants[0]);
                let Some(&value) = values.first() else {
                    let bits = self.e.get(register, ty.to_int());
                    return Ok(Held::Number(self.e.bitcast(ty, bits)));
                };
                let bits = self.e.to_bits(value);
                self.e.set(register, bits);
                Held::Nothing
            }
            Meaning::Discard => {
                self.e.when(args[0], |e| e.effect(Builtin::Discard, &[]));
                Held::Nothing
            }
            Meaning::Fence => {
                self.held(barrier(constants[0] & 1 != 0, constants[0] & 8 != 0, constants[0] & 6 != 0), Type::VOID, &[])
            }
            _ => return self.on_stage(meaning, instruction, operands),
        })
    }

    fn on_stage(&mut self, meaning: Meaning, instruction: &Instruction, operands: &Operands) -> Outcome<Held> {
        let (constants, ports, ty) = (&operands.constants, &self.program.declared.ports, self.scalar(instruction.ty));
        match meaning {
            Meaning::System(name) => {
                return Ok(Held::Number(ports.system(self.e, name, constants.first().copied().unwrap_or(0), ty?)));
            }
            Meaning::Input(side) => {
                let is_apart = |element: &&SignatureElement| element.register.is_none() && element.is("SV_PrimitiveID");
                return Ok(Held::Number(
                    match self.program.declared.listed[side as usize].get(constants[0] as usize).filter(is_apart) {
                        Some(element) => ports.system(self.e, &element.name, 0, ty?),
                        None => self.port(side, operands, true).and_then(|address| Ok(self.load(address, ty?)))?,
                    },
                ));
            }
            Meaning::Evaluate(builtin) => {
                let (address, offset) = (self.port(Side::Input, operands, true)?, operands.all(b"o"));
                let mut args = operands.all(b"i");
                args[0] = self.e.place(address);
                args.extend((!offset.is_empty()).then(|| self.e.vector(&offset)));
                args.extend(constants.get(2).map(|&vertex| self.e.int(vertex)));
                return Ok(self.builtin(builtin, false, ty?, &args));
            }
            Meaning::Output(side) => {
                let address = self.port(side, operands, false)?;
                self.store(address, operands.all(b"x")[0]);
            }
            Meaning::Emit(appends, restarts) => ports.emit(self.e, constants[0], appends, restarts)?,
            Meaning::Indices => {
                let array = self.e.variable(ports.indices.ok_or(UNDECLARED)?);
                let corners = self.e.reference(Op::Subscript, &[array, operands.all(b"n")[0]]);
                let count = self
                    .e
                    .interface
                    .shape_of(self.e, corners)
                    .and_then(|shape| shape.as_lanes())
                    .map_or(0, |(_, lanes)| lanes);
                for (lane, vertex) in (0..count).zip(operands.all(b"x")) {
                    let address = self.e.at(corners, 4 * lane);
                    self.store(address, vertex);
                }
            }
            Meaning::Payload => {
                let variable =
                    Variable::new("payloadData", Kind::Port(Port::Payload), self.target_shape(instruction.ty)?);
                let id = *self.program.payload.get_or_insert_with(|| self.e.interface.variables.push(variable));
                return Ok(Held::Pointer(self.start_of(id)));
            }
            Meaning::Dispatch => {
                let (payload, ty) = instruction.operands[5];
                let (payload, shape) = (self.pointer(payload, 0)?, self.target_shape(ty)?);
                let mut args = operands.all(b"i");
                args.push(self.whole_at(payload, shape.size())?);
                self.e.effect(Builtin::DispatchMesh, &args);
            }
            _ => return self.on_resource(meaning, instruction, operands),
        }
        Ok(Held::Nothing)
    }

    /// A reference to the struct of this size that starts at an address.
    fn whole_at(&mut self, VariableAddress { mut reference, offset }: VariableAddress, size: u32) -> Outcome<Value> {
        const NO_STRUCT: &str = "its payload is no struct at a fixed place";
        let mut offset = self.e.as_constant(offset).ok_or(NO_STRUCT)? as u32;
        loop {
            let shape = self.e.interface.shape_of(self.e, reference).ok_or(NO_STRUCT)?;
            if offset == 0 && shape.size() == size && matches!(shape, gpudec_ir::shader::Shape::Struct(_)) {
                return Ok(reference);
            }
            (reference, offset) = match shape.elements().filter(|&(_, _, stride)| stride > 0) {
                Some((_, _, stride)) => {
                    let index = self.e.int(offset / stride);
                    (self.e.reference(Op::Subscript, &[reference, index]), offset % stride)
                }
                None => {
                    let index = shape
                        .members()
                        .iter()
                        .position(|member| (member.offset..member.end()).contains(&offset))
                        .ok_or(NO_STRUCT)?;
                    (self.e.reference(Op::MemberOf(index as u32), &[reference]), offset - shape.members()[index].offset)
                }
            };
        }
    }
}
