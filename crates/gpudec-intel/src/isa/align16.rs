//! Align16 mode, in which Gen8 and Gen9 work on groups of four components. The syntax has no swizzles or write masks, so
//! it shows those that do what a region does, and the others are invalid.

use super::field::FieldWriter;
use super::forms::Layout;
use super::{Instruction, InstructionPart, Operand, OperandPlace, Region, Type};

const UNCHANGED: u64 = 0b11_10_01_00;
/// A double takes two components. These repeat the first or the second of a group.
const DOUBLES: [u64; 2] = [0b01_00_01_00, 0b11_10_11_10];
const ALL: u64 = 0b1111;

/// The elements in a group of components.
fn group(operand: &Operand) -> u16 {
    if operand.ty == Some(Type::Df) { 2 } else { 4 }
}

/// The write mask of one element in a group.
fn mask(group: u16, element: u16) -> u64 {
    if group == 2 { 0b11 << (2 * element) } else { 1 << element }
}

fn element(operand: &mut Operand) -> Option<&mut u16> {
    if let OperandPlace::Register { element, .. } = &mut operand.place { Some(element) } else { None }
}

fn ternary_region(position: usize, is_scalar: bool) -> Region {
    Region::strides((position < 2).then_some(if is_scalar { 0 } else { 2 }), (!is_scalar).into())
}

/// Gives a decoded instruction the regions that its components stand for.
pub fn read(layout: &Layout, bits: u128, instruction: &mut Instruction) -> Option<()> {
    let is_ternary = layout.sources.len() == 3;
    let Some((slot, destination)) = layout
        .destination
        .as_ref()
        .zip(instruction.destination.as_mut())
        .filter(|(slot, _)| !slot.components.is_empty())
    else {
        return layout.sources.iter().all(|slot| !slot.replicates.is_set(bits)).then_some(());
    };
    let (written, group) = (slot.components.get(bits), group(destination));
    destination.region = Region::strides(None, 1);
    if written != ALL {
        *element(destination)? += (0..group).find(|&element| is_ternary && mask(group, element) == written)?;
        instruction.channels = (u16::from(instruction.channels) == group).then_some(1)?;
    }
    for (position, (slot, source)) in layout.sources.iter().zip(&mut instruction.sources).enumerate() {
        source.region = match slot.components.get(bits) {
            _ if matches!(source.place, OperandPlace::Immediate(_)) => continue,
            _ if slot.replicates.is_set(bits) => ternary_region(position, true),
            UNCHANGED if is_ternary => ternary_region(position, false),
            UNCHANGED => Region::PACKED,
            swizzle if is_ternary && source.ty == Some(Type::Df) => {
                *element(source)? += DOUBLES.iter().position(|&own| own == swizzle)? as u16;
                ternary_region(position, true)
            }
            _ => return None,
        };
    }
    Some(())
}

/// Writes the components that stand for an instruction's regions, and leaves it with what the other fields hold.
pub fn write(instruction: &mut Instruction, writer: &mut FieldWriter) -> Result<(), (InstructionPart, &'static str)> {
    const REGION: &str = "cannot take this region here";
    let layout = &instruction.form.layout;
    let Some((slot, destination)) = layout
        .destination
        .as_ref()
        .zip(instruction.destination.as_mut())
        .filter(|(slot, _)| !slot.components.is_empty())
    else {
        return Ok(());
    };
    if std::mem::take(&mut destination.region) != Region::strides(None, 1) {
        return Err((InstructionPart::Destination, REGION));
    }
    let (mut written, group) = (ALL, group(destination));
    if instruction.channels == 1
        && let Some(element) = element(destination)
    {
        (written, instruction.channels) = (mask(group, *element % group), group as u8);
        *element -= *element % group;
    }
    writer.put(&slot.components, written);
    for (position, (slot, source)) in layout.sources.iter().zip(&mut instruction.sources).enumerate() {
        let (region, is_double) = (std::mem::take(&mut source.region), source.ty == Some(Type::Df));
        let is_packed =
            [None, Some(2), Some(4), Some(8)].map(|vertical| Region::strides(vertical, 1)).contains(&region);
        let swizzle = match element(source) {
            _ if is_packed && region.vertical.is_some() == (position < 2) => Some(UNCHANGED),
            _ if region != ternary_region(position, true) => return Err((InstructionPart::Source(position), REGION)),
            Some(element) if is_double => Some(DOUBLES[usize::from(std::mem::replace(element, *element & !1) % 2)]),
            _ => None,
        };
        writer.put(&slot.replicates, swizzle.is_none());
        writer.put(&slot.components, swizzle.unwrap_or(UNCHANGED));
    }
    Ok(())
}
