//! What a host relies on, apart from what a kernel writes.

use gpudec_ir::{ParamKind, Signature, Space};
use gpudec_source::opencl::handle_name;

use crate::run::arguments::Kernel;

/// What a host must pass for it.
fn manner(kind: &ParamKind) -> &'static str {
    match kind {
        ParamKind::Pointer { space: Space::Local, .. } => "a local pointer",
        ParamKind::Pointer { .. } => "a buffer",
        &ParamKind::Handle(handle) => handle_name(handle),
        ParamKind::Value(_) | ParamKind::Struct { .. } => "a value",
    }
}

fn sides(size: Option<[u32; 3]>) -> String {
    size.map_or("any size".to_owned(), |[x, y, z]| format!("{x}x{y}x{z}"))
}

/// The first way in which `other` does not take a launch that `own` takes.
pub(super) fn difference(own: Kernel, other: Kernel) -> Option<String> {
    let ([first, second], counts) = ([own.signature, other.signature], [own, other].map(|side| side.explicit_params()));
    if counts[0] != counts[1] {
        return Some(format!("it takes {} arguments instead of {}", counts[1], counts[0]));
    }
    for index in 0..counts[0] {
        let [expected, found] = [first, second].map(|side| manner(&side.params[index].kind));
        if expected != found {
            return Some(format!("{} is {found} instead of {expected}", own.param_name(index)));
        }
        if let [Some(expected), Some(found)] = [first, second].map(|side| side.param_places.get(index))
            && expected != found
        {
            let [expected, found] = [expected, found].map(|(offset, size)| format!("{size} bytes at offset {offset}"));
            return Some(format!("{} has {found} instead of {expected}", own.param_name(index)));
        }
    }
    if second.group_size.is_some() && second.group_size != first.group_size {
        return Some(format!(
            "it requires groups of {} instead of {}",
            sides(second.group_size),
            sides(first.group_size)
        ));
    }
    if first.max_group_items.is_some() && second.group_items() < first.group_items() {
        return Some(format!(
            "it takes groups of {} work-items instead of {}",
            second.group_items(),
            first.group_items()
        ));
    }
    if first.has_partial_groups && !second.has_partial_groups {
        return Some("it does not take a partial last group".to_owned());
    }
    if !first.has_host_variables {
        return None;
    }
    let missing =
        own.variables().find(|part| !other.variables().any(|own| (&own.name, own.size) == (&part.name, part.size)));
    missing.map(|part| format!("it has no variable `{}` of {} bytes", part.name, part.size))
}

/// Builds for two GPUs may differ in these, and two for one GPU may not.
pub(super) fn mode_difference(own: &Signature, other: &Signature, computes_with_floats: bool) -> Option<String> {
    if own.wave_size != other.wave_size {
        let [expected, found] = [own, other].map(|side| side.wave_size.unwrap_or(0));
        return Some(format!("its wavefronts have {found} lanes instead of {expected}"));
    }
    let mode = if other.flushes_denormals {
        "flushes denormals instead of keeping"
    } else {
        "keeps denormals instead of flushing"
    };
    (computes_with_floats && own.flushes_denormals != other.flushes_denormals).then(|| format!("it {mode} them"))
}
