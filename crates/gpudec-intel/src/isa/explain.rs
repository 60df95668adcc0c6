//! What an instruction does and how it is encoded, for people.

use std::fmt::Write;

use super::field::{Field, field};
use super::forms::{Form, Layout, OperandKind, Slot, suffix_field};
use super::{Instruction, Isa, Operand, OperandPlace, size_of_first};

/// `what` is a mnemonic, a whole instruction, or its bytes or words in hexadecimal.
pub fn explain(isa: &'static Isa, what: &str) -> Result<String, String> {
    let what = what.split("//").next().unwrap_or_default().trim();
    let first_variant = || {
        isa.opcode_named(what)
            .and_then(|opcode| (0..opcode.variants.len()).find_map(|code| opcode.form(isa.platform, code)))
    };
    if let Some(form) = isa.form_named(what) {
        return Ok(describe(isa, form, form.mnemonic.as_str(), None));
    }
    if let Some(form) = first_variant() {
        let variants: Vec<&str> =
            isa.mnemonics().filter_map(|own| own.strip_prefix(form.row.name)?.strip_prefix('.')).collect();
        let listed = if variants.len() > 32 {
            format!("{} to {}", variants[0], variants[variants.len() - 1])
        } else {
            variants.join(" ")
        };
        return Ok(format!("{}\n  {}.\n\n  suffixes    {listed}\n", form.row.name, form.row.description));
    }
    let bytes = match gpudec_core::hex_bytes(what) {
        Some(bytes) => bytes,
        None => {
            let encoded = isa.parse(what).and_then(|mut parsed| parsed.encode(0, |name| name.get(1..)?.parse().ok()));
            encoded
                .map_err(|mistake| format!("column {}: {}", what[..mistake.at].chars().count() + 1, mistake.cause))?
                .to_vec()
        }
    };
    if bytes.len() != size_of_first(&bytes) {
        return Err(format!("this instruction has {} bytes, and {} are given", size_of_first(&bytes), bytes.len()));
    }
    let instruction = isa.decode(&bytes).ok_or(format!("these bytes are no instruction of {}", isa.platform))?;
    Ok(describe(isa, instruction.form, &instruction.text(), Some((&instruction, &bytes))))
}

fn describe(isa: &'static Isa, form: &Form, heading: &str, encoded: Option<(&Instruction, &[u8])>) -> String {
    let function = form.function.map_or(String::new(), |function| format!(": {}", function.description));
    let mut text = format!("{heading}\n  {}{function}.\n\n", form.row.description);
    let mut row = |name: &str, value: &str| _ = writeln!(text, "  {name:<11} {value}");
    let opcode = form.row.opcode(form.platform).unwrap_or_default();
    row(
        "encoding",
        &format!(
            "opcode {opcode:#04x} on {}, in 16 bytes{}",
            form.platform,
            form.compact.map_or("", |_| " or compacted to 8")
        ),
    );
    let bits = encoded.and_then(|(_, bytes)| isa.expand(bytes)).map(|expanded| expanded.0);
    if let Some((instruction, bytes)) = encoded {
        row("bytes", &bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "));
        instruction.remark().iter().for_each(|remark| row("means", remark));
        let details = instruction.details(|_| None);
        for (name, registers) in [("reads", &details.reads), ("writes", &details.writes)] {
            row(name, &if registers.is_empty() { "nothing".to_owned() } else { registers.join(" ") });
        }
    }
    let layout = &form.layout;
    let names =
        ["destination", "source 0", "source 1", "source 2"].into_iter().skip(usize::from(layout.destination.is_none()));
    let slots: Vec<(&str, &Slot)> = names.zip(layout.destination.iter().chain(&layout.sources)).collect();
    for (name, slot) in &slots {
        row(name, &choices(slot));
    }
    let mut fields = control_fields(form, layout);
    for (index, (name, slot)) in slots.iter().enumerate() {
        let operand = encoded.map(|(instruction, _)| instruction.operands().nth(index).map(|own| own.1));
        if operand != Some(None) {
            fields.extend(
                operand_fields(slot, operand.flatten()).map(|(part, field)| (format!("{name} {part}"), field.clone())),
            );
        }
    }
    text.push_str(if bits.is_some() {
        "\n  field                          value       bits, when not compacted\n"
    } else {
        "\n  field                          bits\n"
    });
    for (name, field) in fields.iter().filter(|(_, field)| !field.is_empty()) {
        let value = bits.map_or(String::new(), |bits| format!("{:<#11x} ", field.get(bits)));
        _ = writeln!(text, "  {name:<30} {value}{field}");
    }
    text
}

/// What an operand may be.
fn choices(slot: &Slot) -> String {
    let kinds = [
        (OperandKind::General, "general register"),
        (OperandKind::Architecture, "other register"),
        (OperandKind::Immediate, "number"),
        (OperandKind::Label, "label"),
    ];
    let kinds: Vec<&str> =
        kinds.into_iter().filter(|(kind, _)| slot.kind.values().any(|own| own == *kind)).map(|own| own.1).collect();
    kinds.join(", ") + if slot.address.is_empty() { "" } else { ", through a0" }
}

fn control_fields(form: &Form, layout: &Layout) -> Vec<(String, Field)> {
    let mut fields = vec![
        ("opcode", field("0-6")),
        ("suffix", suffix_field(form.platform, form.row)),
        ("scoreboard", layout.scoreboard.clone()),
        ("channels", layout.channels.field.clone()),
        ("first channel", layout.first_channel.field.clone()),
        ("ignores the mask", layout.ignores_mask.clone()),
        ("predicate", layout.predicate.field.clone()),
        ("predicate inverted", layout.is_inverted.clone()),
        ("condition", layout.condition.field.clone()),
        ("flag", layout.flag.clone()),
        ("saturates", layout.saturates.clone()),
    ];
    if let Some(message) = &layout.message {
        fields.extend([
            ("descriptor", message.descriptor.immediate.clone()),
            ("extended descriptor", message.extended.immediate.clone()),
            ("source 1 length", message.length.clone()),
        ]);
    }
    let options = layout.options.iter().flat_map(|(option, field, value)| {
        option.iter_names().map(move |(name, _)| {
            (if field.width() > 1 { format!("{name}, as {value}") } else { name.to_owned() }, field.clone())
        })
    });
    fields.into_iter().map(|(name, field)| (name.to_owned(), field)).chain(options).collect()
}

/// Those that serve an operand, or all of them.
fn operand_fields<'a>(slot: &'a Slot, operand: Option<&Operand>) -> impl Iterator<Item = (&'static str, &'a Field)> {
    let serves = |is_meant: fn(OperandPlace) -> bool| operand.is_none_or(|operand| is_meant(operand.place));
    let is_register = !slot.number.is_empty()
        && serves(|place| !matches!(place, OperandPlace::Immediate(_) | OperandPlace::Label(_)));
    let is_direct = is_register && serves(|place| !matches!(place, OperandPlace::Indirect { .. }));
    let is_indirect = serves(|place| matches!(place, OperandPlace::Indirect { .. }));
    let is_long = operand.is_some_and(|operand| operand.ty.is_some_and(|ty| ty.bits() == 64));
    let is_number = slot.kind.values().any(|kind| matches!(kind, OperandKind::Immediate | OperandKind::Label))
        && serves(|place| matches!(place, OperandPlace::Immediate(_) | OperandPlace::Label(_)));
    [
        ("kind", &slot.kind.field, true),
        ("type", &slot.ty.field, true),
        ("register", &slot.number, is_direct),
        ("byte", &slot.byte, is_direct),
        ("math accumulator", &slot.accumulator, is_direct),
        ("is indirect", &slot.is_indirect, is_register),
        ("element of a0", &slot.address, is_indirect),
        ("offset from a0", &slot.address_offset, is_indirect),
        ("negated, absolute", &slot.modifiers, is_register),
        ("vertical stride", &slot.vertical.field, is_register),
        ("width", &slot.width.field, is_register),
        ("horizontal stride", &slot.horizontal.field, is_register),
        ("components", &slot.components, is_register),
        ("replicates", &slot.replicates, is_register),
        ("number", if is_long { &slot.long_immediate } else { &slot.immediate }, is_number),
    ]
    .into_iter()
    .filter_map(|(name, field, is_used)| is_used.then_some((name, field)))
}
