//! A made-up launch in the form that `run` takes.

use gpudec_ir::interpret::{self, Channel, Outcome};
use gpudec_ir::{ParamKind, Type};

use super::profile::{Profile, Role};
use crate::run::arguments::{Kernel, image_axes};
use crate::{Argument, Array, Launch};

/// Buffers are cut after what either side touched, but not below this.
const LEAST_BYTES: u64 = 64;

fn array(ty: Type, signed: bool, shape: Option<Vec<u64>>, bytes: Vec<u8>) -> Array {
    let ty = if bytes.len().is_multiple_of(ty.bytes().max(1) as usize) { ty } else { Type::I8 };
    let kind = if ty.is_float() { 'f' } else { ['u', 'i'][usize::from(signed)] };
    let shape = shape.unwrap_or_else(|| vec![bytes.len() as u64 / u64::from(ty.bytes())]);
    Array::new(&format!("<{kind}{}", ty.bytes()), &shape, bytes)
}

fn repeated(bytes: &[u8], size: u64) -> Vec<u8> {
    bytes.iter().copied().cycle().take(size as usize).collect()
}

pub(super) fn launch(
    made_up: &interpret::Launch,
    kernel: Kernel,
    profile: &Profile,
    outcomes: [&Outcome; 2],
) -> Launch {
    let (params, axes) = (&kernel.signature.params, made_up.dimensions as usize);
    let argument = |index: usize, argument: &interpret::Argument| {
        let declared = match params.get(index).map(|param| &param.kind) {
            Some(&(ParamKind::Value(element) | ParamKind::Pointer { pointee: Some(element), .. })) => Some(element),
            _ => None,
        };
        let signed = declared.is_some_and(|element| element.signed);
        let ty = match profile.roles.get(index) {
            Some(Role::Value(record) | Role::Buffer { element: record, .. }) => record.fields.values().next().copied(),
            _ => None,
        };
        let ty = ty.filter(|ty| ty.space().is_none()).unwrap_or(Type::I32);
        match argument {
            interpret::Argument::Value(bytes) => Argument::Array(array(ty, signed, None, bytes.clone())),
            interpret::Argument::Buffer { bytes, size } => {
                let extents = outcomes.iter().filter_map(|outcome| Some(outcome.memory.argument(index)?.extent()));
                let array = array(ty, signed, None, repeated(bytes, extents.fold(LEAST_BYTES, u64::max).min(*size)));
                if index < params.len() { Argument::Array(array) } else { Argument::Pointee(array) }
            }
            &interpret::Argument::Alias(earlier) => Argument::Same(earlier),
            &interpret::Argument::Local(bytes) => Argument::Local(bytes),
            &interpret::Argument::Sampler(flags) => Argument::Sampler(flags),
            interpret::Argument::Image(image) => {
                let axes = if let ParamKind::Handle(handle) = params[index].kind { image_axes(handle).0 } else { 3 };
                let shape = image.size[..axes].iter().rev().chain([&image.channels]).map(|&side| side.into()).collect();
                let bits = image.channel.bits();
                let ty = if image.channel == Channel::Float(bits) { Type::float(bits) } else { Type::int(bits) };
                let signed = matches!(image.channel, Channel::Signed(_) | Channel::SignedNormalized(_));
                let array = array(ty, signed, Some(shape), repeated(&image.bytes, image.byte_count()));
                match image.channel {
                    Channel::SignedNormalized(_) | Channel::UnsignedNormalized(_) => Argument::Normalized(array),
                    _ => Argument::Array(array),
                }
            }
        }
    };
    let given = made_up.arguments.iter().enumerate();
    let given = given.filter(|(index, _)| !(kernel.explicit_params()..params.len()).contains(index));
    let variable = |(name, bytes): &(String, Vec<u8>)| (name.clone(), array(Type::I32, false, None, bytes.clone()));
    Launch {
        global: made_up.global[..axes].to_vec(),
        local: made_up.local[..axes].to_vec(),
        offset: if made_up.offset == [0; 3] { Vec::new() } else { made_up.offset[..axes].to_vec() },
        shared_bytes: made_up.shared_bytes,
        arguments: given.map(|(index, own)| argument(index, own)).collect(),
        variables: made_up.variables.iter().map(variable).collect(),
    }
}
