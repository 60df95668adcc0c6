//! A module in the bitcode of LLVM 3.7, which DXIL is frozen at.

mod body;
mod metadata;
mod stream;
mod types;

use gpudec_core::Result;

pub use self::body::{Body, Instruction, Operation};
pub use self::metadata::{Item, Metadata, Node};
use self::stream::{Entry, Stream};
pub use self::types::{TypeId, TypeKind, Types};
use crate::bytes::Bytes;

const MODULE: u64 = 8;
const ATTRIBUTE_GROUPS: u64 = 10;
const CONSTANTS: u64 = 11;
const BODY: u64 = 12;
const NAMES: u64 = 14;
const METADATA: u64 = 15;
const TYPES: u64 = 17;
const LONGEST_NAME: usize = 2048;

/// The module's values come first, and then those of one function.
pub type ValueId = usize;

pub enum ValueKind {
    Variable {
        is_constant: bool,
        initial: Option<ValueId>,
        alignment: u64,
    },
    Function,
    /// A parameter, or the result of an instruction.
    Local,
    Zero,
    Undefined,
    Bits(u64),
    Aggregate(Vec<ValueId>),
    /// The bits of each element.
    Data(Vec<u64>),
    Expression(Box<Instruction>),
}

pub struct Value {
    pub ty: TypeId,
    pub kind: ValueKind,
    pub name: Vec<u8>,
}

#[derive(Default)]
pub struct Module {
    pub triple: String,
    pub layout: String,
    pub types: Types,
    pub values: Vec<Value>,
    pub bodies: Vec<Body>,
    pub metadata: Metadata,
    /// The fields of all attributes, among which are their names and settings.
    pub attributes: String,
}

/// The values that a function sees.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub module: &'a Module,
    pub locals: &'a [Value],
}

impl<'a> Scope<'a> {
    pub fn get(self, id: ValueId) -> Option<&'a Value> {
        self.module.values.get(id).or_else(|| self.locals.get(id - self.module.values.len()))
    }

    pub fn bits(self, id: ValueId) -> Option<u64> {
        match self.get(id)?.kind {
            ValueKind::Bits(bits) => Some(bits),
            ValueKind::Zero => Some(0),
            _ => None,
        }
    }

    /// Of a member of a constant struct.
    pub fn member_bits(self, id: ValueId, index: usize) -> Option<u64> {
        match &self.get(id)?.kind {
            ValueKind::Aggregate(members) => self.bits(*members.get(index)?),
            _ => self.bits(id),
        }
    }
}

fn bytes_of(fields: &[u64]) -> Vec<u8> {
    fields.iter().take(LONGEST_NAME).map(|&field| field as u8).collect()
}

/// As LLVM writes a string.
pub fn escaped(text: &[u8]) -> String {
    let letter = |&byte: &u8| {
        if matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:02X}")
        }
    };
    text.iter().map(letter).collect()
}

/// As LLVM writes a name.
pub fn quoted(name: &[u8]) -> String {
    let is_plain = !name.first().is_some_and(u8::is_ascii_digit)
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte));
    if is_plain { String::from_utf8_lossy(name).into_owned() } else { format!("\"{}\"", escaped(name)) }
}

/// The sign is in the lowest bit.
fn signed(field: u64) -> u64 {
    match field {
        1 => 1 << 63,
        _ if field & 1 == 1 => (field >> 1).wrapping_neg(),
        _ => field >> 1,
    }
}

fn read_constants(stream: &mut Stream, types: &Types) -> Result<Vec<Value>> {
    let (mut constants, mut current) = (Vec::new(), None);
    stream.records(CONSTANTS, "constants", |code, fields| {
        if let (1, &[ty]) = (code, fields) {
            return types.id(ty).map(|ty| current = Some(ty));
        }
        let ty = current.or_else(|| types.iter().position(|ty| ty.kind == TypeKind::Int(32)))?;
        current = Some(ty);
        let expression = |operation: Operation, pairs: &[u64]| {
            let operands = pairs.as_chunks().0.iter().map(|&[ty, value]| Some((value as ValueId, types.id(ty)?)));
            Some(ValueKind::Expression(Box::new(Instruction::new(
                operation,
                ty,
                operands.collect::<Option<_>>().filter(|all: &Vec<_>| !all.is_empty())?,
            ))))
        };
        let kind = match (code, fields) {
            (2, _) => ValueKind::Zero,
            (3, _) => ValueKind::Undefined,
            (4, &[number]) => ValueKind::Bits(signed(number) & types.scalar(ty).map_or(u64::MAX, |ty| ty.mask())),
            (6, &[bits]) => ValueKind::Bits(bits),
            (7, _) => ValueKind::Aggregate(fields.iter().map(|&field| field as ValueId).collect()),
            (8 | 22, _) => ValueKind::Data(fields.into()),
            (9, _) => ValueKind::Data(fields.iter().copied().chain([0]).collect()),
            (11, &[cast, ref pair @ ..]) => expression(Operation::Cast(cast), pair)?,
            (12 | 20, _) => expression(Operation::Offset { is_inside: code == 20 }, &fields[fields.len() % 2..])?,
            _ => return None,
        };
        constants.push(Value { ty, kind, name: Vec::new() });
        Some(())
    })?;
    Ok(constants)
}

impl Module {
    /// Without `has_code`, functions stay empty.
    pub fn read(bytes: Bytes, has_code: bool) -> Result<Module> {
        let (mut stream, mut module, mut defined) = (Stream::new(bytes)?, Module::default(), Vec::new());
        loop {
            match stream.next()? {
                Some(Entry::Block(MODULE)) => break stream.enter(MODULE)?,
                Some(Entry::Block(_)) => stream.skip()?,
                _ => return Err(stream.error("the bitcode holds no module")),
            }
        }
        while let Some(entry) = stream.next()? {
            match entry {
                Entry::Record(code) => module
                    .record(code, &stream.fields, &mut defined)
                    .ok_or_else(|| stream.invalid("module's records", code))?,
                Entry::Block(TYPES) => {
                    stream.records(TYPES, "types", |code, fields| module.types.record(code, fields))?
                }
                Entry::Block(CONSTANTS) if module.bodies.is_empty() => {
                    module.values.extend(read_constants(&mut stream, &module.types)?)
                }
                Entry::Block(METADATA) => {
                    stream.records(METADATA, "metadata", |code, fields| module.metadata.record(code, fields))?
                }
                Entry::Block(NAMES) => stream.records(NAMES, "names", |_, fields| {
                    let (&id, name) = fields.split_first()?;
                    module.values.get_mut(id as usize)?.name = bytes_of(name);
                    Some(())
                })?,
                Entry::Block(ATTRIBUTE_GROUPS) => stream.records(ATTRIBUTE_GROUPS, "attributes", |_, fields| {
                    module.attributes += &String::from_utf8_lossy(&bytes_of(fields));
                    Some(())
                })?,
                Entry::Block(BODY) if has_code => {
                    let function =
                        *defined.get(module.bodies.len()).ok_or_else(|| stream.error("code belongs to no function"))?;
                    let body = body::read(&mut stream, &mut module, function)?;
                    module.bodies.push(body);
                }
                Entry::Block(_) => stream.skip()?,
            }
        }
        Ok(module)
    }

    fn record(&mut self, code: u64, fields: &[u64], defined: &mut Vec<ValueId>) -> Option<()> {
        let text = || String::from_utf8_lossy(&bytes_of(fields)).into_owned();
        match (code, fields) {
            // Only this version numbers operands from the instruction that takes them.
            (1, _) if fields != [1] => return None,
            (2, _) => self.triple = text(),
            (3, _) => self.layout = text(),
            (7..=9 | 14, _) if !self.bodies.is_empty() => return None,
            (7, &[ty, flags, initial, _, alignment, ..]) => {
                let ty = self.types.id(ty)?;
                let ty = if flags & 2 != 0 { self.types.intern(TypeKind::Pointer(ty, flags >> 2))? } else { ty };
                let kind = ValueKind::Variable {
                    is_constant: flags & 1 == 1,
                    initial: (initial as ValueId).checked_sub(1),
                    alignment,
                };
                self.values.push(Value { ty, kind, name: Vec::new() });
            }
            (8, &[ty, _, is_declaration, ..]) => {
                let ty = self.types.id(ty)?;
                let ty = self.types.intern(TypeKind::Pointer(self.types.part(ty, None).unwrap_or(ty), 0))?;
                defined.extend((is_declaration == 0).then_some(self.values.len()));
                self.values.push(Value { ty, kind: ValueKind::Function, name: Vec::new() });
            }
            (7..=9 | 14, _) => return None,
            _ => {}
        }
        Some(())
    }

    pub fn scope<'a>(&'a self, body: Option<&'a Body>) -> Scope<'a> {
        Scope { module: self, locals: body.map_or(&[], |body| &body.values) }
    }

    pub fn body_of(&self, function: ValueId) -> Option<&Body> {
        self.bodies.binary_search_by_key(&function, |body| body.function).ok().map(|index| &self.bodies[index])
    }

    /// The result and the parameters of what a pointer to a function points to.
    pub fn signature(&self, pointer: TypeId) -> Option<&[TypeId]> {
        if let TypeKind::Function(parts) = &self.types[self.types.part(pointer, None)?].kind {
            Some(parts)
        } else {
            None
        }
    }
}
