//! What a shader's variables hold. A place goes by its register or its semantic, so that two shaders' places agree.

use std::collections::BTreeMap;

use smallvec::smallvec;

use super::storage::{Inputs, StorageKey, Written};
use crate::interpret::junk::JUNK;
use crate::interpret::rows::Datum;
use crate::shader::{Base, Interface, Kind, Port, Variable, VariableId};
use crate::{Type, float_bits, float_value, little_endian};

#[derive(Clone)]
pub struct VariablePlace {
    pub variable: VariableId,
    pub place: StorageKey,
}

pub struct InterfaceState<'a> {
    pub interface: &'a Interface,
    pub inputs: &'a mut Inputs,
    pub references: Vec<VariablePlace>,
    /// What others see, and what only the shader does.
    pub memory: [Written; 2],
    /// How often each thing has happened, by a name for it.
    pub counts: BTreeMap<String, u32>,
    /// For a variable that was filled by consuming, the item.
    pub consumed: BTreeMap<String, VariablePlace>,
    pub local_id: [u32; 3],
    pub thread: u32,
    /// Each thread is another vertex or pixel.
    pub has_own_inputs: bool,
    pub has_left_array: bool,
}

/// A number by its value.
fn convert(bits: u64, from: Type, to: Type, is_signed: bool) -> u64 {
    match (from.is_float(), to.is_float()) {
        (true, _) if to == Type::BOOL => (float_value(from, bits) != 0.0).into(),
        (true, true) => float_bits(to, float_value(from, bits)),
        (true, false) => float_value(from, bits).round() as i64 as u64 & to.mask(),
        (false, true) => float_bits(to, if from == Type::BOOL { bits as f64 } else { from.signed(bits) as f64 }),
        _ if to == Type::BOOL => (bits != 0).into(),
        _ => (if is_signed { from.signed(bits) as u64 } else { bits }) & to.mask(),
    }
}

impl InterfaceState<'_> {
    pub fn refer(&mut self, variable: VariableId, name: String, offset: u32) -> Datum {
        self.references.push(VariablePlace { variable, place: (name, offset) });
        smallvec![self.references.len() as u64 - 1]
    }

    pub fn name_of(&self, id: VariableId, index: u32) -> String {
        let variable = &self.interface.variables[id];
        match (variable.kind, variable.bindings.first()) {
            (_, Some(first)) => {
                format!("{}{} of space {}", first.class, first.register.wrapping_add(index), first.space)
            }
            (Kind::Port(Port::OutputPatch), _) if self.interface.profile.starts_with("hs") => {
                "output 0 of thread ".to_owned()
            }
            (Kind::Port(Port::Output(stream)), _) => format!("output {stream} of thread {}", self.thread),
            (Kind::Port(Port::Input | Port::System), _) if self.has_own_inputs => format!("input {}", self.thread),
            (Kind::Port(Port::Input | Port::System), _) => "input".to_owned(),
            (Kind::Port(port), _) => format!("{port:?}"),
            (Kind::Private, _) => format!("{id} of thread {}", self.thread),
            (Kind::Shared | Kind::Table, _) => id.to_string(),
            _ => format!("descriptor {index}"),
        }
    }

    /// An input or an output goes by its semantic, and is a number of the type that it is declared with.
    pub fn place(&self, reference: &VariablePlace, ty: Type) -> (StorageKey, Type) {
        let (variable, (name, offset)) = (&self.interface.variables[reference.variable], &reference.place);
        let members = variable.shape.innermost().members().iter();
        let member = members
            .filter(|member| (member.offset..member.end()).contains(offset))
            .map(|member| (&member.semantic, &member.shape, offset - member.offset));
        let mut found = member.chain([(&variable.semantic, &variable.shape, *offset)]);
        match found
            .find_map(|(semantic, shape, inside)| Some((semantic.as_ref()?, shape.innermost().as_lanes()?.0, inside)))
        {
            Some((semantic, base, inside)) => {
                let name =
                    format!("{name} {}{}", semantic.name.to_uppercase(), semantic.index.wrapping_add(inside / 16));
                ((name, inside % 16), if base.ty.bits() == ty.bits() { base.ty } else { ty })
            }
            None => (reference.place.clone(), ty),
        }
    }

    pub fn memory_of(&mut self, variable: &Variable) -> &mut Written {
        &mut self.memory[usize::from(matches!(variable.kind, Kind::Shared | Kind::Private))]
    }

    /// The type that is declared for the number at a place.
    pub fn declared(&self, reference: &VariablePlace) -> Option<Base> {
        let (mut shape, mut offset) = (self.interface.variables[reference.variable].shape.clone(), reference.place.1);
        loop {
            if let Some((base, _)) = shape.as_lanes() {
                return Some(base);
            }
            (shape, offset) = match shape.elements() {
                Some((element, _, stride)) => (element, offset.checked_rem(stride)?),
                None => {
                    let member =
                        shape.members().iter().find(|member| (member.offset..member.end()).contains(&offset))?;
                    (member.shape.clone(), offset - member.offset)
                }
            };
        }
    }

    /// The type in which memory holds what is accessed as `ty`, if that is another.
    fn held_as(&self, reference: &VariablePlace, ty: Type) -> Option<Type> {
        let is_uniform = self.interface.variables[reference.variable].kind == Kind::Uniform;
        let is_widened = || self.declared(reference).is_some_and(|base| base.size == 4 && base.ty.bits() == 16);
        match ty {
            Type::BOOL | Type::I32 if is_uniform || self.interface.model < 4 => Some(Type::F32),
            Type::BOOL => Some(Type::I32),
            Type::F16 if is_widened() => Some(Type::F32),
            Type::I16 if is_widened() => Some(Type::I32),
            _ => None,
        }
    }

    pub fn read(&mut self, reference: &VariablePlace, ty: Type) -> u64 {
        let reference = &self.resolve(reference);
        if let Some(held) = self.held_as(reference, ty) {
            let bits = self.read_as_held(reference, held);
            return convert(bits, held, ty, false);
        }
        self.read_as_held(reference, ty)
    }

    /// What was consumed lies in its buffer.
    fn resolve(&self, reference: &VariablePlace) -> VariablePlace {
        match self.consumed.get(&reference.place.0) {
            Some(item) => VariablePlace { variable: item.variable, place: (item.place.0.clone(), reference.place.1) },
            None => reference.clone(),
        }
    }

    /// What a program stores for a truth is one of two values, and for a count before model 4 a whole number.
    fn as_stored(&self, reference: &VariablePlace, ty: Type, bits: u64) -> u64 {
        match self.declared(reference).map(|base| base.ty) {
            Some(Type::BOOL) if ty == Type::F32 => float_bits(ty, (bits & 1) as f64),
            Some(Type::BOOL) => self.truth(reference, bits & 1 == 1) & ty.mask(),
            Some(Type::I32) if ty == Type::F32 && self.interface.model < 4 => {
                float_bits(ty, (float_value(ty, bits).abs() * 3.0).floor().min(64.0))
            }
            _ => bits,
        }
    }

    /// Before model 6, a truth in a structured buffer is as it is in a register.
    fn truth(&self, reference: &VariablePlace, holds: bool) -> u64 {
        let is_structured = matches!(self.interface.variables[reference.variable].kind, Kind::Structured(_));
        u64::from(holds) * if is_structured && self.interface.model < 6 { Type::I32.mask() } else { 1 }
    }

    fn read_as_held(&mut self, reference: &VariablePlace, ty: Type) -> u64 {
        let (variable, (place, ty)) = (&self.interface.variables[reference.variable], self.place(reference, ty));
        let old = match (place.0.strip_prefix("input SV_"), &variable.data) {
            (Some("GROUPTHREADID0" | "DISPATCHTHREADID0"), _) => self.local_id[place.1 as usize / 4 % 3].into(),
            (Some("GROUPINDEX0" | "OUTPUTCONTROLPOINTID0"), _) => self.thread.into(),
            (_, Some(data)) => little_endian(
                data.get(place.1 as usize..).and_then(|rest| rest.get(..ty.bytes() as usize)).unwrap_or_default(),
            ),
            _ if matches!(variable.kind, Kind::Shared | Kind::Private) => 0,
            _ => {
                let fresh = self.inputs.read(&place, ty);
                self.as_stored(reference, ty, fresh)
            }
        };
        self.memory_of(variable).read(&place, ty, old)
    }

    pub fn write(&mut self, reference: &VariablePlace, ty: Type, bits: u64) {
        let (ty, bits) = match self.held_as(reference, ty) {
            Some(Type::I32) if ty == Type::BOOL => (Type::I32, self.truth(reference, bits == 1)),
            Some(held) if bits != JUNK & ty.mask() => {
                (held, convert(bits, ty, held, self.declared(reference).is_some_and(|base| base.signed)))
            }
            _ => (ty, bits),
        };
        let (variable, (place, ty)) = (&self.interface.variables[reference.variable], self.place(reference, ty));
        if bits != JUNK & ty.mask() {
            self.memory_of(variable).write(place, ty, bits);
        }
    }
}
