//! LLVM's variables and pointers. A pointer is a variable and a byte offset in it.

use std::sync::Arc;

use gpudec_ir::shader::{Base, Kind, Member, Shape, Struct, Variable};
use gpudec_ir::{AtomicOp, Op, Type, Value};

use super::{DEEPEST_CONSTANT, FOREIGN_TYPE, Held, Lifter, SEVERAL_TARGETS};
use crate::dxil::bitcode::{Instruction, Operation, TypeId, TypeKind, ValueId, ValueKind};
use crate::dxil::declarations::source_name;
use crate::lift::emitter::{MALFORMED, Outcome, VariableAddress};

/// A constant zero that DXC does not fold.
const BREAK_CONDITION: &[u8] = b"dx.break.cond";
const SHARED_SPACE: u64 = 3;
const LARGEST_TABLE: u32 = 1 << 20;

/// LLVM's integers have no sign, but that of HLSL's memory decides how an atomic compares.
fn signed(shape: &Shape) -> Shape {
    let with_sign = |base: Base| Base { signed: base.ty.is_int(), ..base };
    match *shape {
        Shape::Scalar(base) => Shape::Scalar(with_sign(base)),
        Shape::Vector(base, lanes) => Shape::Vector(with_sign(base), lanes),
        Shape::Array { ref element, count, stride } => signed(element).repeated(count, stride),
        Shape::Struct(ref own) => {
            let members =
                own.members.iter().map(|member| Member { shape: signed(&member.shape), ..member.clone() }).collect();
            Shape::Struct(Arc::new(Struct { name: own.name.clone(), members, size: own.size }))
        }
        _ => shape.clone(),
    }
}

impl Lifter<'_, '_, '_> {
    /// Of what a pointer points to.
    pub(super) fn target_shape(&mut self, pointer: TypeId) -> Outcome<Shape> {
        let shape = self
            .program
            .shapes
            .plain(self.scope.module.types.part(pointer, None).ok_or(MALFORMED)?)
            .map_err(|_| FOREIGN_TYPE)?;
        // Converted DXBC has only bytes.
        Ok(if shape.innermost().as_lanes().is_some_and(|(base, _)| base.ty == Type::I8) {
            Shape::Unknown(shape.size())
        } else {
            shape
        })
    }

    fn fill(&self, id: ValueId, shape: &Shape, bytes: &mut [u8]) -> Outcome {
        let put = |bytes: &mut [u8], size: u32, bits: u64| {
            bytes.iter_mut().take(size as usize).zip(bits.to_le_bytes()).for_each(|(byte, own)| *byte = own)
        };
        let part = |index: usize| match shape.elements() {
            Some((element, count, stride)) => {
                (index < count as usize).then(|| (element, index.saturating_mul(stride as usize)))
            }
            None => shape.members().get(index).map(|member| (member.shape.clone(), member.offset as usize)),
        };
        match &self.scope.get(id).ok_or(MALFORMED)?.kind {
            ValueKind::Zero | ValueKind::Undefined => {}
            ValueKind::Bits(bits) => put(bytes, shape.size(), *bits),
            ValueKind::Data(elements) => {
                for (index, &bits) in elements.iter().enumerate() {
                    let (element, offset) = part(index).ok_or(MALFORMED)?;
                    put(bytes.get_mut(offset..).ok_or(MALFORMED)?, element.size(), bits);
                }
            }
            ValueKind::Aggregate(_) if shape.size() == 0 => {}
            ValueKind::Aggregate(parts) => {
                for (index, &own) in parts.iter().enumerate() {
                    let (inner, offset) = part(index).ok_or(MALFORMED)?;
                    self.fill(own, &inner, bytes.get_mut(offset..).ok_or(MALFORMED)?)?;
                }
            }
            _ => return Err(FOREIGN_TYPE),
        }
        Ok(())
    }

    pub(super) fn start_of(&mut self, id: gpudec_ir::shader::VariableId) -> VariableAddress {
        let variable = self.e.variable(id);
        self.e.at(variable, 0)
    }

    pub(super) fn global(&mut self, id: ValueId) -> Outcome<VariableAddress> {
        if let Some(&known) = self.program.globals.get(&id) {
            return Ok(self.start_of(known));
        }
        let value = self.scope.get(id).ok_or(MALFORMED)?;
        let (&ValueKind::Variable { is_constant, initial, .. }, &TypeKind::Pointer(_, space)) =
            (&value.kind, &self.scope.module.types[value.ty].kind)
        else {
            return Err(MALFORMED);
        };
        let kind = match space {
            SHARED_SPACE => Kind::Shared,
            _ if is_constant => Kind::Table,
            _ => Kind::Private,
        };
        let name = Some(source_name(&value.name)).filter(|name| !name.is_empty()).unwrap_or("table".to_owned());
        let mut variable = Variable::new(name, kind, self.target_shape(value.ty)?);
        if kind != Kind::Shared {
            let mut bytes = vec![
                0;
                Some(variable.shape.size())
                    .filter(|&size| size <= LARGEST_TABLE)
                    .ok_or("its table is too large to write out")? as usize
            ];
            initial.map_or(Ok(()), |initial| self.fill(initial, &variable.shape, &mut bytes))?;
            variable.data = Some(bytes.into());
        }
        let variable = self.e.interface.variables.push(variable);
        self.program.globals.insert(id, variable);
        if *value.name == *BREAK_CONDITION {
            self.program.break_condition = Some(variable);
        }
        Ok(self.start_of(variable))
    }

    pub(super) fn pointer(&mut self, id: ValueId, depth: u32) -> Outcome<VariableAddress> {
        if let Held::Pointer(address) = self.operand(id, depth.min(DEEPEST_CONSTANT))? {
            Ok(address)
        } else {
            Err(MALFORMED)
        }
    }

    /// An instruction or a constant that makes a pointer of others.
    pub(super) fn pointer_expression(&mut self, instruction: &Instruction, depth: u32) -> Outcome<Held> {
        let operands = &instruction.operands;
        if instruction.operation == Operation::Select {
            let (condition, then, otherwise) =
                (self.number(operands[0])?, self.pointer(operands[1].0, depth)?, self.pointer(operands[2].0, depth)?);
            let is_one = then.reference == otherwise.reference && self.e[condition].ty == Type::BOOL;
            return is_one
                .then(|| {
                    Held::Pointer(VariableAddress {
                        offset: self.e.select(condition, then.offset, otherwise.offset),
                        ..then
                    })
                })
                .ok_or(SEVERAL_TARGETS);
        }
        let mut address = self.pointer(operands[0].0, depth)?;
        let target =
            self.scope.module.types.part(operands[0].1, None).and_then(|ty| self.program.shapes.plain(ty).ok());
        let mut shape = target.map(|target| (target.size(), target)).map(|(size, target)| target.repeated(1, size));
        for &(id, ty) in &operands[1..] {
            let outer = shape.ok_or(FOREIGN_TYPE)?;
            let (inner, distance) = match outer.elements() {
                Some((element, _, stride)) => {
                    let Held::Number(index) = self.operand(id, depth)? else { return Err(MALFORMED) };
                    if !self.scalar(ty).is_ok_and(|ty| ty.is_int() && ty == self.e[index].ty) {
                        return Err(MALFORMED);
                    }
                    let index = self.e.resize(Type::I32, index, true);
                    (element, self.e.scaled(index, stride, 0))
                }
                None => {
                    let member =
                        self.scope.bits(id).and_then(|index| outer.members().get(index as usize)).ok_or(MALFORMED)?;
                    (member.shape.clone(), self.e.int(member.offset))
                }
            };
            (shape, address.offset) = (Some(inner), self.e.apply(Op::Add, &[address.offset, distance]));
        }
        Ok(Held::Pointer(address))
    }

    fn is_break_condition(&self, address: VariableAddress) -> bool {
        let is_zero = |variable: &Variable| variable.kind == Kind::Table && variable.data.as_deref() == Some(&[0; 4]);
        self.program.break_condition.is_some_and(|id| self.e.root_of(address.reference) == Some(id))
            && self.e.variable_of(address.reference).is_ok_and(is_zero)
    }

    /// Memory holds a truth as a word.
    pub(super) fn load(&mut self, address: VariableAddress, ty: Type) -> Value {
        let value = self.e.load(address, if ty == Type::BOOL { Type::I32 } else { ty });
        if ty == Type::BOOL { self.e.is_nonzero(value) } else { value }
    }

    pub(super) fn store(&mut self, address: VariableAddress, value: Value) {
        let value = if self.e[value].ty == Type::BOOL { self.e.convert(Op::ZExt, Type::I32, value) } else { value };
        self.e.store(address, value);
    }

    pub(super) fn access(&mut self, instruction: &Instruction) -> Outcome<Held> {
        use AtomicOp::*;
        if let Operation::Allocate { .. } = instruction.operation {
            let shape = self.target_shape(instruction.ty).and_then(|shape| {
                (self.scope.bits(instruction.operands[0].0) == Some(1)).then_some(shape).ok_or(FOREIGN_TYPE)
            })?;
            let id = self.e.interface.variables.push(Variable::new(
                if shape.elements().is_some() { "array" } else { "local" },
                Kind::Private,
                shape,
            ));
            return Ok(Held::Pointer(self.start_of(id)));
        }
        let (pointer, operands) =
            instruction.operands.split_first().filter(|(first, _)| self.is_pointer(first.1)).ok_or(FOREIGN_TYPE)?;
        let (address, mut operands) = (self.pointer(pointer.0, 0)?, self.numbers(operands)?);
        Ok(match instruction.operation {
            Operation::Load { .. } if self.is_break_condition(address) => {
                self.break_conditions.extend(instruction.result);
                Held::Number(self.e.int(0))
            }
            Operation::Load { .. } => Held::Number(self.scalar(instruction.ty).map(|ty| self.load(address, ty))?),
            Operation::Store { .. } => {
                self.store(address, operands[0]);
                Held::Nothing
            }
            Operation::Update { op, .. } if self.e[operands[0]].ty.is_int() => {
                let ops = [
                    Some(Exchange),
                    Some(Add),
                    Some(Sub),
                    Some(And),
                    None,
                    Some(Or),
                    Some(Xor),
                    Some(SMax),
                    Some(SMin),
                    Some(UMax),
                    Some(UMin),
                ];
                let op = ops.get(op as usize).copied().flatten().ok_or("the source has no such atomic operation")?;
                if matches!(op, SMin | SMax)
                    && let Some(id) = self.e.root_of(address.reference)
                {
                    self.e.interface.variables[id].shape = signed(&self.e.interface.variables[id].shape);
                }
                operands[0] = if op == Sub { self.e.negate(operands[0]) } else { operands[0] };
                Held::Number(self.e.atomic(if op == Sub { Add } else { op }, address, &operands))
            }
            Operation::Exchange { .. } if self.e[operands[0]].ty.is_int() => {
                let old = self.e.atomic(CompareExchange, address, &operands);
                Held::Parts([old, self.e.apply(Op::Eq, &[old, operands[0]])].into_iter().collect())
            }
            _ => return Err(FOREIGN_TYPE),
        })
    }
}
