//! Writes the text form.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use super::declarations::{write_interface, write_signature};
use crate::analysis::Layout;
use crate::shader::Interface;
use crate::{Block, Function, Handle, Op, ParamKind, Qualifiers, Terminator, Type, Value};

/// Functions, after the interface that they share.
pub fn print_all(interface: &Interface, functions: &[Function]) -> String {
    let mut text = String::new();
    _ = write_interface(interface, &mut text);
    text.extend(functions.iter().map(Function::to_string));
    text
}

impl Display for ParamKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            ParamKind::Value(element) => write!(f, "{element}"),
            ParamKind::Pointer { space, pointee, qualifiers: Qualifiers { constant, volatile, restrict } } => {
                write!(f, "{space}")?;
                pointee.iter().try_for_each(|element| write!(f, " {element}"))?;
                let qualifiers = [(constant, " const"), (volatile, " volatile"), (restrict, " restrict")];
                qualifiers.iter().filter(|own| own.0).try_for_each(|own| f.write_str(own.1))
            }
            ParamKind::Struct { size, .. } => write!(f, "struct {size}"),
            ParamKind::Handle(Handle::Sampler) => write!(f, "sampler"),
            ParamKind::Handle(Handle::Image { dimension, is_written }) => {
                write!(f, "image {dimension}{}", if is_written { " written" } else { "" })
            }
        }
    }
}

/// Values are numbered as they come. The alternate form has their own numbers instead, and their origins.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params: Vec<String> = self.signature.params.iter().map(|param| param.kind.to_string()).collect();
        let name = shlex::try_quote(&self.signature.name).map_err(|_| fmt::Error)?;
        writeln!(f, "kernel {name}({})", params.join(", "))?;
        write_signature(&self.signature, f)?;
        let Layout { dominators, schedule, .. } = Layout::of(self);
        let listed =
            |block: Block| schedule.definitions(self, block).filter(|&value| self.as_constant(value).is_none());
        let (mut names, mut count) = (Names { function: self, of: SecondaryMap::new() }, 0..);
        for value in dominators.order.iter().flat_map(|&block| listed(block)) {
            let number = if f.alternate() {
                Some(value.as_u32())
            } else {
                self.has_result(value).then(|| count.next()).flatten()
            };
            names.of[value] = number;
        }
        for &block in &dominators.order {
            writeln!(f, "{block}:")?;
            listed(block).try_for_each(|value| names.write_definition(f, block, value))?;
            match self[block].terminator {
                Terminator::Return => writeln!(f, "  return"),
                Terminator::Jump(next) => writeln!(f, "  jump {next}"),
                Terminator::Branch(test, [then, otherwise]) => {
                    writeln!(f, "  branch {} {then} {otherwise}", names.operand(test))
                }
                Terminator::Mask(test, next) => writeln!(f, "  mask {} {next}", names.operand(test)),
            }?;
        }
        Ok(())
    }
}

impl Function {
    fn has_result(&self, value: Value) -> bool {
        self[value].ty != Type::VOID || !self[value].op.has_effect()
    }
}

struct Names<'a> {
    function: &'a Function,
    of: SecondaryMap<Value, Option<u32>>,
}

impl Names<'_> {
    fn write_definition(&self, f: &mut Formatter<'_>, block: Block, value: Value) -> fmt::Result {
        let node = &self.function[value];
        match self.of[value] {
            Some(number) => write!(f, "  %{number} = {} {}", node.ty, node.op),
            None => write!(f, "  {}", node.op),
        }?;
        if let Some(note) = node.op.note().map(|note| &self.function.signature.notes[note]) {
            write!(f, " {}", shlex::try_join([note.name.as_str(), &note.cause]).map_err(|_| fmt::Error)?)?;
        }
        for (index, &arg) in node.args.iter().enumerate() {
            if node.op == Op::Phi {
                write!(f, " {}", self.function[block].predecessors[index])?;
            }
            write!(f, " {}", self.operand(arg))?;
        }
        f.write_str(if node.shared { " shared" } else { "" })?;
        if f.alternate() { writeln!(f, " at {:#x}", node.origin) } else { writeln!(f) }
    }

    fn operand(&self, value: Value) -> String {
        let ty = self.function[value].ty;
        match self.function.as_constant(value) {
            Some(bits) if ty == Type::F32 && f32::from_bits(bits as u32).is_normal() => {
                format!("{ty}:{:?}", f32::from_bits(bits as u32))
            }
            Some(bits @ 0..1024) => format!("{ty}:{bits}"),
            Some(bits) if ty.is_int() && (-1024..0).contains(&ty.signed(bits)) => format!("{ty}:{}", ty.signed(bits)),
            Some(bits) => format!("{ty}:{bits:#x}"),
            None => format!("%{}", self.of[value].unwrap_or(value.as_u32())),
        }
    }
}
