//! The parts that list a DXBC shader's inputs and outputs.

use gpudec_core::Result;
use gpudec_ir::shader::{Base, Flavour};

use super::parts::Container;
use crate::bytes::{Bytes, field};
use crate::lift::elements::{MOST_ELEMENTS, SignatureElement, Signatures};

/// The element's type, from its kind of number and its minimum precision.
fn base(kind: u32, precision: u32) -> Base {
    let base = match kind {
        1 => Base::UINT,
        2 => Base::INT,
        _ => Base::FLOAT,
    };
    base.flavoured(match precision {
        0 => Flavour::Plain,
        2 => Flavour::Least,
        _ => Flavour::Minimum,
    })
}

fn elements(part: Bytes) -> Result<Vec<SignatureElement>> {
    let (has_stream, has_precision) = match part.part.unwrap_or_default()[3] {
        b'1' => (true, true),
        version => (version == b'5', false),
    };
    let [count, start] = part.words(0)?;
    if count as usize > MOST_ELEMENTS {
        return Err(part.error(0, format_args!("{count} elements are more than a signature can have")));
    }
    let element = |record: usize| {
        let at = record + 4 * usize::from(has_stream);
        let [name, index, _, kind, register, masks] = part.words(at)?;
        let mask = field(masks, 0, 4).max(1);
        Ok(SignatureElement {
            register: (register != u32::MAX).then_some(register),
            column: mask.trailing_zeros(),
            stream: if has_stream { part.word(record)? } else { 0 },
            ..SignatureElement::new(
                part.name(name)?,
                index,
                base(kind, if has_precision { part.word(at + 24)? } else { 0 }),
                mask.ilog2() + 1 - mask.trailing_zeros(),
            )
        })
    };
    part.table(start, count, 24 + 4 * (usize::from(has_stream) + usize::from(has_precision)))?.map(element).collect()
}

pub fn read(container: &Container) -> Result<Signatures> {
    let read = |names: &[&[u8; 4]]| container.part(names).map_or(Ok(Vec::new()), elements);
    Ok([read(&[b"ISGN", b"ISG1"])?, read(&[b"OSGN", b"OSG5", b"OSG1"])?, read(&[b"PCSG", b"PSG1"])?])
}
