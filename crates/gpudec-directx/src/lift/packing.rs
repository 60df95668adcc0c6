//! DXBC lists each row of a signature alone, and says how a value is interpolated only where a pixel shader reads it.
//! Yet arrays and interpolation decide which values share a register, so this chooses both to give the same registers.

use std::ops::Range;

use gpudec_ir::shader::Interpolation;

use super::elements::SignatureElement;

/// In the order in which they are tried.
const MODES: [Interpolation; 5] = [
    Interpolation::Linear,
    Interpolation::Nointerpolation,
    Interpolation::Centroid,
    Interpolation::Noperspective,
    Interpolation::NoperspectiveCentroid,
];

fn continues(first: &SignatureElement, next: &SignatureElement) -> bool {
    first.is(&next.name)
        && next.rows == 1
        && (first.base, first.lanes, first.column, first.stream) == (next.base, next.lanes, next.column, next.stream)
        && first.index.checked_add(first.rows) == Some(next.index)
        && first.register.is_some_and(|register| register.checked_add(first.rows) == next.register)
        && first.interpolation.zip(next.interpolation).is_none_or(|(own, other)| own == other)
}

fn in_register(
    elements: &[SignatureElement],
    stream: u32,
    register: u32,
) -> impl Iterator<Item = &SignatureElement> + Clone {
    elements.iter().filter(move |element| element.stream == stream && element.row_of(register).is_some())
}

/// What the elements in a register say of it.
fn mode_of<'a>(mut sharers: impl Iterator<Item = &'a SignatureElement>) -> Option<Interpolation> {
    sharers.find_map(|element| {
        element.interpolation.or((!element.base.ty.is_float()).then_some(Interpolation::Nointerpolation))
    })
}

/// Whether a compiler would put an element with this interpolation in an earlier register than it has.
fn fits_earlier(elements: &[SignatureElement], element: &SignatureElement, mode: Interpolation) -> bool {
    let earlier = elements.iter().filter(|other| other.stream == element.stream).filter_map(|other| other.register);
    let has_room = |register: u32| {
        let mut sharers = in_register(elements, element.stream, register);
        mode_of(sharers.clone()).unwrap_or_default() == mode
            && sharers.all(|other| {
                other.column + other.lanes + element.lanes <= 4 && (!other.is_system_value() || other.is_factor())
            })
    };
    !element.is_system_value()
        && element.rows == 1
        && earlier.filter(|&register| Some(register) < element.register).any(has_room)
}

/// `indexed` are the registers that are chosen among at run time. Some signatures are not `packed`: each of their
/// elements has a register to itself.
pub fn restore(elements: &mut Vec<SignatureElement>, indexed: &[Range<u32>], is_packed: bool) {
    let mut position = 0;
    while let Some(first) = elements.get(position) {
        let (mut whole, mut rows) = (first.clone(), Vec::new());
        while let Some(next) = elements.iter().skip(position).position(|next| continues(&whole, next)) {
            rows.push(position + next);
            whole.rows += 1;
            whole.interpolation = whole.interpolation.or(elements[position + next].interpolation);
        }
        let is_indexed = |row: &SignatureElement| {
            indexed.iter().any(|range| {
                [row, first].iter().all(|end| end.register.is_some_and(|register| range.contains(&register)))
            })
        };
        let is_displaced = |row: &SignatureElement| {
            let mode = mode_of(in_register(elements, row.stream, row.register.unwrap_or(0))).unwrap_or_default();
            is_packed && fits_earlier(elements, row, mode)
        };
        let is_needed = |&row: &usize| {
            first.is_factor() || first.column == 0 && is_indexed(&elements[row]) || is_displaced(&elements[row])
        };
        let count = rows.iter().rposition(is_needed).map_or(0, |last| last + 1);
        let count = if count == 0 && is_displaced(first) { rows.len() } else { count };
        rows.truncate(count);
        elements[position] =
            SignatureElement { rows: first.rows + count as u32, ..if count > 0 { whole } else { first.clone() } };
        rows.sort_unstable();
        rows.into_iter().rev().for_each(|row| drop(elements.remove(row)));
        position += 1;
    }
    if !is_packed {
        return;
    }
    for position in 0..elements.len() {
        let element = &elements[position];
        let Some(register) = element.register else { continue };
        if !element.base.ty.is_float() || element.is_system_value() {
            continue;
        }
        let known = mode_of(in_register(elements, element.stream, register));
        elements[position].interpolation =
            known.or_else(|| MODES.into_iter().find(|&mode| !fits_earlier(elements, element, mode)));
    }
}

/// Whether DXC was told to pack these tightly. Otherwise it takes them in order, each to the first place that has room.
pub fn is_optimised(elements: &[SignatureElement]) -> bool {
    let is_distance = |element: &SignatureElement| element.is("SV_ClipDistance") || element.is("SV_CullDistance");
    elements.iter().enumerate().any(|(position, element)| {
        let Some(register) = element.register else { return false };
        if element.is_factor() {
            return false;
        }
        let (earlier, stream) = (&elements[..position], element.stream);
        let is_plain = |other: &SignatureElement| !other.is_system_value();
        let is_out_of_order =
            |other: &SignatureElement| is_plain(element) && is_plain(other) && other.column > element.column;
        let skips = |above: u32| {
            in_register(earlier, stream, above).next().is_none() && in_register(elements, stream, above).any(is_plain)
        };
        in_register(earlier, stream, register)
            .any(|other| is_out_of_order(other) || is_distance(other) != is_distance(element))
            || !earlier.iter().any(|other| other.is_factor() || is_distance(other)) && (0..register.min(32)).any(skips)
    })
}
