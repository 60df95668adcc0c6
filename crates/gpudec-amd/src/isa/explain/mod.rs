//! An instruction for people: what it does, what it takes, and where each part lies in its encoding.

mod glossary;

use std::fmt::Write;

use super::bits::{Bits, bits};
use super::encoding::{Encoding, Layout};
use super::formats::Form;
use super::index::Index;
use super::row::Row;
use super::{Decoded, Instruction, Isa, Slot, assemble, decode_all};

/// `what` is a mnemonic, a whole instruction, or its bytes or words in hexadecimal. The error is the cause.
pub fn explain(isa: Isa, what: &str) -> Result<String, String> {
    let what = what.trim();
    let bytes = match gpudec_core::hex_bytes(what) {
        Some(bytes) => bytes,
        None if what.contains(char::is_whitespace) => assemble(isa, what, None)?.bytes,
        None => return explain_mnemonic(isa, &what.to_ascii_lowercase()),
    };
    let explained = decode_all(isa, &bytes, 0).map(|(offset, decoded)| match decoded {
        Decoded::Valid(instruction) => {
            Ok(explain_instruction(&instruction, &bytes[offset as usize..][..instruction.size.into()]))
        }
        other => Err(format!("`{other}`, at byte {offset}, does not start a whole and valid instruction of this GPU")),
    });
    Ok(explained.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

fn explain_mnemonic(isa: Isa, mnemonic: &str) -> Result<String, String> {
    let row = *assemble::rows_named(isa, mnemonic)
        .first()
        .ok_or_else(|| format!("`{mnemonic}` is not an instruction of this GPU"))?;
    let mut out = heading(row.name(), row);
    let encodings = Index::of(isa).encodings(row);
    let operands = encodings
        .first()
        .iter()
        .flat_map(|encoding| &encoding.operands)
        .map(|layout| {
            let access = if layout.slot.is_written() { "written" } else { "read" };
            [slot_name(layout.slot).to_owned(), layout.ty.name(), access.to_owned()]
        })
        .collect();
    table("Operands", operands, &mut out);
    if let Some(encoding) = encodings.first() {
        let (reads, writes) = Instruction::without_operands(encoding, encoding.blank).implicit_names();
        registers("Also reads", &reads, "Also writes", &writes, &mut out);
    }
    // A format that only has another marker, or more of the same, says nothing new.
    let mut shown: Vec<String> = Vec::new();
    for encoding in encodings {
        let mut text = String::new();
        fields(encoding, None, &mut text);
        if !shown.iter().any(|earlier| earlier.lines().nth(1) == text.lines().nth(1)) {
            shown.push(text);
        }
    }
    Ok(out + &shown.concat())
}

fn explain_instruction(instruction: &Instruction, bytes: &[u8]) -> String {
    let (text, is_exact) = instruction.text();
    let mut out = heading(&text, instruction.row);
    let second = instruction.second_half();
    out.extend(
        second
            .iter()
            .filter_map(|second| glossary::describe(second.row))
            .map(|description| format!("  The second: {description}\n")),
    );
    let details = instruction.details();
    let operands = details.operands.iter().map(|operand| {
        let access = [(operand.read, "read"), (operand.written, "written")].into_iter().filter(|access| access.0);
        [
            operand.text.clone(),
            operand.data_type.clone(),
            access.map(|access| access.1).collect::<Vec<_>>().join(" and "),
        ]
    });
    table("Operands", operands.collect(), &mut out);
    registers("Reads", &details.reads, "Writes", &details.writes, &mut out);
    if !details.registers_known {
        out.push_str("It may use more registers: the encoding does not tell which.\n");
    }
    let hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    _ = writeln!(out, "\nBytes: {}", hex.join(" "));
    if !is_exact {
        out.push_str("LLVM's assembler does not give these bytes for this text.\n");
    }
    for half in [Some(instruction), second.as_ref()].into_iter().flatten() {
        fields(half.encoding, Some(half.bits), &mut out);
    }
    out
}

fn heading(text: &str, row: &Row) -> String {
    format!("{text}\n  {}\n", glossary::describe(row).unwrap_or_default())
}

fn registers(first_title: &str, first: &[String], second_title: &str, second: &[String], out: &mut String) {
    for (title, names) in [(first_title, first), (second_title, second)].into_iter().filter(|list| !list.1.is_empty()) {
        _ = writeln!(out, "{title}: {}", names.join(", "));
    }
}

fn table<const COLUMNS: usize>(title: &str, rows: Vec<[String; COLUMNS]>, out: &mut String) {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    _ = if rows.is_empty() { Ok(()) } else { writeln!(out, "\n{title}") };
    for row in rows {
        let cells = row.iter().zip(widths).filter(|cell| cell.1 > 0).map(|(cell, width)| format!("  {cell:width$}"));
        _ = writeln!(out, "{}", cells.collect::<String>().trim_end());
    }
}

fn slot_name(slot: Slot) -> &'static str {
    slot.into()
}

/// The runs of set bits in a mask.
fn runs(mask: u128) -> impl Iterator<Item = Bits> {
    let starts = (0..128).filter(move |&low| mask >> low & 1 == 1 && (low == 0 || mask >> (low - 1) & 1 == 0));
    starts.flat_map(move |low: u8| {
        let end = low + (mask >> low).trailing_ones() as u8;
        (low..end)
            .filter(move |&start| start == low || start % 32 == 0)
            .map(move |start| bits(start, end.min((start / 32 + 1) * 32) - start))
    })
}

fn operand_fields(layout: &Layout) -> impl Iterator<Item = (Bits, String, String)> {
    let name = slot_name(layout.slot);
    let switch = layout.field.switch.map_or(0, |switch| switch.bit.mask());
    let flags = [
        (u128::from(layout.neg), "neg", "negates it"),
        (layout.abs.into(), "abs", "takes its magnitude"),
        (layout.sext.into(), "sext", "extends the sign of its part"),
        (switch, "file", "takes it from the other register file"),
    ];
    let flags = flags.into_iter().flat_map(move |(mask, flag, purpose)| {
        runs(mask).map(move |bit| (bit, format!("{name} {flag}"), purpose.to_owned()))
    });
    std::iter::once((layout.field.bits, name.to_owned(), String::new())).chain(flags)
}

/// With their values, if there is an instruction.
fn fields(encoding: &Encoding, instruction: Option<u128>, out: &mut String) {
    let Encoding { format, blank, .. } = *encoding;
    let fixed = runs(format.mask).map(|run| (run, "encoding", true)).chain([(format.opcode, "opcode", true)]);
    let unused = runs(instruction.map_or(0, |bits| (bits ^ blank) & encoding.unused)).map(|run| (run, "stray", false));
    let mut all: Vec<_> =
        fixed.chain(unused).map(|(bits, name, is_fixed)| (bits, name.to_owned(), String::new(), is_fixed)).collect();
    let modifiers = encoding
        .modifiers
        .iter()
        .map(|&(modifier, bits)| (bits, modifier.name().to_owned(), modifier.purpose().to_owned()));
    let addresses = format
        .more_addresses
        .iter()
        .zip(1..)
        .filter(|(byte, _)| **byte < 16)
        .map(|(&byte, number)| (bits(8 * byte, 8), format!("address {number}"), String::new()));
    let varying = encoding.operands.iter().flat_map(operand_fields).chain(modifiers).chain(addresses);
    all.extend(varying.map(|(bits, name, purpose)| (bits, name, purpose, false)));
    all.retain(|field| field.0.width() > 0);
    all.sort_by_key(|field| field.0.mask().trailing_zeros());
    let rows = all.into_iter().map(|(bits, name, purpose, is_fixed)| {
        let places = bits
            .runs()
            .map(|(low, width)| if width == 1 { low.to_string() } else { format!("{low}-{}", low + width - 1) });
        let value =
            instruction.or(is_fixed.then_some(blank)).map_or(String::new(), |word| format!("{:#x}", bits.get(word)));
        [places.collect::<Vec<_>>().join(","), name, value, purpose]
    });
    let half = match format.form {
        Form::First => ", first half",
        Form::Second => ", second half",
        _ => "",
    };
    table(
        &format!("{} as {}{half}, {} bytes, by bit", encoding.mnemonic.as_str(), format.name, format.size),
        rows.collect(),
        out,
    );
}
