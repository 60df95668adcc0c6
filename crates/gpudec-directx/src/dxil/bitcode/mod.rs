//! A module in the bitcode of LLVM 3.7, which DXIL is frozen at.

mod blocks;
mod body;
mod constants;
mod metadata;
mod module;
mod node;
mod stream;
mod text;
mod types;
mod values;

use gpudec_core::Result;

use self::blocks::{ATTRIBUTE_GROUPS, BODY, CONSTANTS, METADATA, MODULE, NAMES, TYPES};
use self::constants::read_constants;
pub use self::metadata::Item;
pub use self::module::{Body, Module, ValueScope};
pub use self::node::MetadataNode;
use self::stream::{Stream, StreamEntry};
use self::text::bytes_of;
pub use self::text::{escaped, quoted};
pub use self::types::{TypeId, TypeKind};
pub use self::values::{Instruction, Operation, Value, ValueId, ValueKind};
use crate::bytes::Bytes;

impl Module {
    /// Without `has_code`, functions stay empty.
    pub fn read(bytes: Bytes, has_code: bool) -> Result<Module> {
        let (mut stream, mut module, mut defined) = (Stream::new(bytes)?, Module::default(), Vec::new());
        loop {
            match stream.next()? {
                Some(StreamEntry::Block(MODULE)) => break stream.enter(MODULE)?,
                Some(StreamEntry::Block(_)) => stream.skip()?,
                _ => return Err(stream.error("the bitcode holds no module")),
            }
        }
        while let Some(entry) = stream.next()? {
            match entry {
                StreamEntry::Record(code) => module
                    .record(code, &stream.fields, &mut defined)
                    .ok_or_else(|| stream.invalid("module's records", code))?,
                StreamEntry::Block(TYPES) => {
                    stream.records(TYPES, "types", |code, fields| module.types.record(code, fields))?
                }
                StreamEntry::Block(CONSTANTS) if module.bodies.is_empty() => {
                    module.values.extend(read_constants(&mut stream, &module.types)?)
                }
                StreamEntry::Block(METADATA) => {
                    stream.records(METADATA, "metadata", |code, fields| module.metadata.record(code, fields))?
                }
                StreamEntry::Block(NAMES) => stream.records(NAMES, "names", |_, fields| {
                    let (&id, name) = fields.split_first()?;
                    module.values.get_mut(id as usize)?.name = bytes_of(name);
                    Some(())
                })?,
                StreamEntry::Block(ATTRIBUTE_GROUPS) => {
                    stream.records(ATTRIBUTE_GROUPS, "attributes", |_, fields| {
                        module.attributes += &String::from_utf8_lossy(&bytes_of(fields));
                        Some(())
                    })?
                }
                StreamEntry::Block(BODY) if has_code => {
                    let function =
                        *defined.get(module.bodies.len()).ok_or_else(|| stream.error("code belongs to no function"))?;
                    let body = body::read(&mut stream, &mut module, function)?;
                    module.bodies.push(body);
                }
                StreamEntry::Block(_) => stream.skip()?,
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
}
