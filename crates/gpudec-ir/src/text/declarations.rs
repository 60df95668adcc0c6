//! The lines that say what surrounds the code. Each is left out where its field has the default value.

use std::fmt::{self, Write};

use ron::Options;
use ron::extensions::Extensions;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::shader::{Interface, Kind, Shape, Variable};
use crate::{Callee, Element, Signature, Type};

fn notation() -> Options {
    Options::default().with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}

pub(super) fn write_line(out: &mut dyn Write, name: &str, value: &impl Serialize) -> fmt::Result {
    writeln!(out, "{name} {}", notation().to_string(value).map_err(|_| fmt::Error)?)
}

fn read<T: DeserializeOwned>(text: &str) -> Option<T> {
    notation().from_str(text).ok()
}

pub(super) trait Fields {
    fn write_fields(&self, default: &Self, out: &mut dyn Write) -> fmt::Result;
    fn read_field(&mut self, name: &str, text: &str) -> Option<()>;
}

macro_rules! fields {
    ($owner:ty: $($field:ident)*) => {
        impl Fields for $owner {
            fn write_fields(&self, default: &Self, out: &mut dyn Write) -> fmt::Result {
                $(if self.$field != default.$field {
                    write_line(out, stringify!($field), &self.$field)?;
                })*
                Ok(())
            }

            fn read_field(&mut self, name: &str, text: &str) -> Option<()> {
                match name {
                    $(stringify!($field) => self.$field = read(text)?,)*
                    _ => return None,
                }
                Some(())
            }
        }
    };
}

fields!(Signature: implicit_params frame group_size max_group_items has_partial_groups has_host_variables wave_size
    flushes_denormals flushing_approximations has_system_atomics writes_idle_lanes keeps_lockstep is_compiled
    is_taken_for_compiled formats);
fields!(Interface: profile model modes attributes has_native_halves is_strict signed_origins);
fields!(Variable: is_named bindings count usage is_coherent data default semantic);

pub(super) fn write_interface(interface: &Interface, out: &mut dyn Write) -> fmt::Result {
    interface.write_fields(&Interface::default(), out)?;
    interface.variables.values().try_for_each(|variable| {
        write_line(out, "variable", &(&variable.name, variable.kind, &variable.shape))?;
        variable.write_fields(&Variable::new("", variable.kind, Shape::Unknown(0)), out)
    })
}

pub(super) fn read_interface(interface: &mut Interface, name: &str, text: &str) -> Option<()> {
    if name != "variable" {
        return interface.read_field(name, text).or_else(|| interface.variables.last_mut()?.1.read_field(name, text));
    }
    let (name, kind, shape): (String, Kind, Shape) = read(text)?;
    interface.variables.push(Variable::new(name, kind, shape));
    Some(())
}

pub(super) fn write_signature(signature: &Signature, out: &mut dyn Write) -> fmt::Result {
    signature.write_fields(&Signature::default(), out)?;
    signature.objects.values().try_for_each(|object| write_line(out, "object", object))?;
    signature
        .callees
        .values()
        .try_for_each(|own| write_line(out, "callee", &(&own.name, own.signed, own.needs_varying)))
}

pub(super) fn read_signature(signature: &mut Signature, name: &str, text: &str) -> Option<()> {
    match name {
        "object" => _ = signature.objects.push(read(text)?),
        "callee" => {
            let (name, signed, needs_varying) = read(text)?;
            signature.callees.push(Callee { name, signed, needs_varying, eval: |_, _, _| None });
        }
        _ => signature.read_field(name, text)?,
    }
    Some(())
}

macro_rules! as_word {
    ($($ty:ty),*) => {$(
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<$ty, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(|_| D::Error::custom("this is no type"))
            }
        }
    )*};
}
as_word!(Type, Element, crate::shader::Base);
