//! Reads the instructions of a function.

use gpudec_core::Result;

use super::blocks::{ATTACHMENTS, BODY, CONSTANTS, NAMES};
use super::constants::{read_constants, signed};
use super::module::{Body, Module, ValueScope};
use super::stream::{Stream, StreamEntry};
use super::text::bytes_of;
use super::types::{TypeId, TypeKind};
use super::values::{Instruction, Operation, Value, ValueId, ValueKind};

/// The fields of one record.
struct InstructionRecord<'a> {
    rest: std::slice::Iter<'a, u64>,
    module: &'a mut Module,
    locals: &'a [Value],
    operands: Vec<(ValueId, TypeId)>,
    blocks: Vec<usize>,
}

impl InstructionRecord<'_> {
    fn next(&mut self) -> Option<u64> {
        self.rest.next().copied()
    }

    fn ty(&mut self) -> Option<TypeId> {
        self.next().and_then(|field| self.module.types.id(field))
    }

    fn scope(&self) -> ValueScope<'_> {
        ValueScope { module: self.module, locals: self.locals }
    }

    fn relative(&self, distance: u64) -> ValueId {
        ((self.module.values.len() + self.locals.len()) as u32).wrapping_sub(distance as u32) as ValueId
    }

    /// An operand whose type is known.
    fn like(&mut self, ty: TypeId) -> Option<()> {
        self.next().map(|distance| self.operands.push((self.relative(distance), ty)))
    }

    /// An operand, with its type if it is defined later.
    fn typed(&mut self) -> Option<TypeId> {
        let id = self.next().map(|distance| self.relative(distance))?;
        let ty = self.scope().get(id).map(|value| value.ty).or_else(|| self.ty())?;
        self.operands.push((id, ty));
        Some(ty)
    }

    fn block(&mut self) -> Option<()> {
        self.next().map(|block| self.blocks.push(block as usize))
    }

    fn intern(&mut self, kind: TypeKind) -> Option<TypeId> {
        self.module.types.intern(kind)
    }

    fn two_alike(&mut self) -> Option<TypeId> {
        self.typed().and_then(|ty| self.like(ty).map(|()| ty))
    }

    fn offset(&mut self) -> Option<(Operation, TypeId)> {
        let (is_inside, _) = (self.next()? != 0, self.next()?);
        let mut ty = self.typed()?;
        let TypeKind::Pointer(_, space) = self.module.types[ty].kind else { return None };
        while self.rest.len() > 0 {
            self.typed()?;
            ty = self.module.types.part(ty, self.scope().bits(self.operands.last()?.0))?;
        }
        Some((
            Operation::Offset { is_inside },
            if self.operands.len() > 1 { self.intern(TypeKind::Pointer(ty, space))? } else { ty },
        ))
    }

    fn call(&mut self) -> Option<(Operation, TypeId)> {
        let (_, convention) = (self.next()?, self.next()?);
        if convention >> 15 & 1 == 1 {
            self.next()?;
        }
        let callee = self.typed()?;
        let signature = self.module.signature(callee)?.to_vec();
        signature[1..].iter().try_for_each(|&ty| self.like(ty))?;
        Some((Operation::Call { is_tail: convention & 1 == 1 }, signature[0]))
    }

    fn control(&mut self, code: u64) -> Option<Operation> {
        Some(match code {
            10 => (if self.rest.len() > 0 { self.typed().map(drop) } else { Some(()) }).map(|()| Operation::Return)?,
            11 => {
                self.block()?;
                if self.block().is_some() {
                    self.intern(TypeKind::Int(1)).and_then(|ty| self.like(ty))?;
                }
                Operation::Branch
            }
            12 => {
                let ty = self.ty()?;
                self.like(ty).and_then(|()| self.block())?;
                while let Some(case) = self.next() {
                    self.operands.push((case as ValueId, ty));
                    self.block()?;
                }
                Operation::Switch
            }
            15 => Operation::Unreachable,
            _ => return None,
        })
    }

    fn instruction(mut self, code: u64) -> Option<Instruction> {
        let mut flags = None;
        let (operation, ty) = match code {
            2 => self.two_alike().and_then(|ty| Some((Operation::Binary(self.next()?), ty)))?,
            9 | 28 => self
                .two_alike()
                .and_then(|_| Some((Operation::Compare(self.next()?), self.intern(TypeKind::Int(1))?)))?,
            3 => self.typed().and_then(|_| self.ty()).and_then(|ty| Some((Operation::Cast(self.next()?), ty)))?,
            43 => self.offset()?,
            29 => {
                let (ty, _) = (self.two_alike()?, self.typed()?);
                self.operands.rotate_right(1);
                (Operation::Select, ty)
            }
            6 => (
                Operation::ExtractElement,
                [self.typed()?, self.typed()?].first().and_then(|&vector| self.module.types.part(vector, None))?,
            ),
            7 => {
                let vector = self.typed()?;
                self.like(self.module.types.part(vector, None)?).and_then(|()| self.typed())?;
                (Operation::InsertElement, vector)
            }
            8 => {
                let (vector, mask) = (self.two_alike()?, self.typed()?);
                let TypeKind::Vector(_, lanes) = self.module.types[mask].kind else { return None };
                (Operation::Shuffle, self.intern(TypeKind::Vector(self.module.types.part(vector, None)?, lanes))?)
            }
            26 => {
                let (whole, indices): (_, Vec<u64>) = (self.typed()?, self.rest.by_ref().copied().collect());
                let ty = indices.iter().try_fold(whole, |ty, &index| self.module.types.part(ty, Some(index)))?;
                (Operation::Extract(indices), ty)
            }
            27 => {
                let (whole, _) = (self.typed()?, self.typed()?);
                (Operation::Insert(self.rest.by_ref().copied().collect()), whole)
            }
            16 => {
                let ty = self.ty()?;
                while let Some(distance) = self.next() {
                    self.operands.push((self.relative(signed(distance)), ty));
                    self.block()?;
                }
                (Operation::Phi, ty)
            }
            34 => self.call()?,
            19 => {
                let (ty, count_type) = (self.ty()?, self.ty()?);
                let (count, alignment) = (self.next()?, self.next()?);
                self.operands.push((count as ValueId, count_type));
                (
                    Operation::Allocate { alignment: alignment & 31 },
                    if alignment & 64 != 0 { self.intern(TypeKind::Pointer(ty, 0))? } else { ty },
                )
            }
            20 => {
                let pointer = self.typed()?;
                let ty = if self.rest.len() == 3 { self.ty() } else { self.module.types.part(pointer, None) }?;
                (Operation::Load { alignment: self.next()? }, ty)
            }
            44 => self
                .typed()
                .and_then(|_| self.typed())
                .and_then(|_| Some((Operation::Store { alignment: self.next()? }, self.intern(TypeKind::Void)?)))?,
            38 => {
                let ty = self.typed().and_then(|pointer| self.module.types.part(pointer, None))?;
                let op = self.like(ty).and_then(|()| self.next())?;
                flags = self.next();
                (Operation::Update { op, ordering: self.next()? }, ty)
            }
            46 => {
                let parts = vec![self.typed().and_then(|_| self.two_alike())?, self.intern(TypeKind::Int(1))?];
                flags = self.next();
                let [success, _, failure] = [self.next()?, self.next()?, self.next()?];
                (Operation::Exchange { orderings: [success, failure] }, self.intern(TypeKind::Struct(parts))?)
            }
            _ => (self.control(code)?, self.intern(TypeKind::Void)?),
        };
        let flags = flags.or_else(|| self.next()).unwrap_or(0);
        Some(Instruction { blocks: self.blocks, flags, ..Instruction::new(operation, ty, self.operands) })
    }
}

impl Body {
    fn add(&mut self, module: &mut Module, code: u64, fields: &[u64]) -> Option<()> {
        // The number of blocks, and places in the source.
        if matches!(code, 1 | 33 | 35) {
            return Some(());
        }
        let fields = InstructionRecord {
            rest: fields.iter(),
            module,
            locals: &self.values,
            operands: Vec::new(),
            blocks: Vec::new(),
        };
        let mut instruction = fields.instruction(code)?;
        if module.types[instruction.ty].kind != TypeKind::Void {
            instruction.result = Some(module.values.len() + self.values.len());
            self.values.push(Value { ty: instruction.ty, kind: ValueKind::Local, name: Vec::new() });
        }
        if instruction.ends_block() {
            self.blocks.push(self.blocks.last().map_or(0, |last| last.end)..self.instructions.len() + 1);
            self.block_names.push(Vec::new());
        }
        self.instructions.push(instruction);
        Some(())
    }
}

pub fn read(stream: &mut Stream, module: &mut Module, function: ValueId) -> Result<Body> {
    let address = module.bodies.last().map_or(0, |last| last.address + last.instructions.len() as u64);
    let signature =
        module.signature(module.values[function].ty).ok_or_else(|| stream.error("a function has no valid type"))?;
    let values = signature[1..].iter().map(|&ty| Value { ty, kind: ValueKind::Local, name: Vec::new() }).collect();
    let mut body = Body { function, address, values, ..Body::default() };
    stream.enter(BODY)?;
    while let Some(entry) = stream.next()? {
        match entry {
            StreamEntry::Record(code) => {
                body.add(module, code, &stream.fields).ok_or_else(|| stream.invalid("instructions", code))?
            }
            StreamEntry::Block(CONSTANTS) => body.values.extend(read_constants(stream, &module.types)?),
            StreamEntry::Block(NAMES) => stream.records(NAMES, "names", |code, fields| {
                let (&id, name) = fields.split_first()?;
                *match code {
                    1 => &mut body.values.get_mut((id as usize).checked_sub(module.values.len())?)?.name,
                    _ => body.block_names.get_mut(id as usize)?,
                } = bytes_of(name);
                Some(())
            })?,
            StreamEntry::Block(ATTACHMENTS) => stream.records(ATTACHMENTS, "attachments", |_, fields| {
                // A record of even length is about the function itself.
                if let Some((&index, pairs)) = fields.split_first().filter(|(_, pairs)| pairs.len() % 2 == 0) {
                    let pairs = pairs.as_chunks().0.iter().map(|&[kind, item]| [kind, item.wrapping_add(1)]);
                    body.instructions.get_mut(index as usize)?.attachments = pairs.collect();
                }
                Some(())
            })?,
            StreamEntry::Block(_) => stream.skip()?,
        }
    }
    let has_all_blocks =
        body.instructions.iter().flat_map(|instruction| &instruction.blocks).all(|&block| block < body.blocks.len());
    match body.instructions.last().is_some_and(Instruction::ends_block) && has_all_blocks {
        true => Ok(body),
        false => Err(stream.error("a function lacks a block that it names, or the end of its last")),
    }
}
