//! Instructions in the text of Microsoft's disassembler, and their parts for programs.

use gpudec_core::{Details, OperandKind, Registers};
use gpudec_ir::Builtin;

use super::decode::{File, Instruction, Modifier, Operand};
use super::opcodes::{Meaning, OPCODES};
use crate::bytes::{Bytes, field, nth_word};
use crate::explanation::{Explanation, longest_prefix};
use crate::lift::nesting::Nest;
use crate::page::{as_words, lane_letters, lanes_in, not_finite};
use crate::{Profile, Stage};

pub const USAGES: &str = "position blendweight blendindices normal psize texcoord tangent binormal tessfactor positiont color fog depth sample";

/// As `%.9g` in Microsoft's C library.
fn float(bits: u32) -> String {
    let number = f32::from_bits(bits);
    if !number.is_finite() {
        return not_finite(bits);
    }
    let scientific = format!("{number:.8e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text.to_owned() }
    };
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..9 => trimmed(&format!("{number:.*}", (8 - exponent) as usize)),
        exponent => format!("{}e{exponent:+04}", trimmed(digits)),
    }
}

fn register(operand: &Operand) -> String {
    let name = match operand.file {
        File::Raster => nth_word("oPos oFog oPts", operand.number),
        File::Pixel => nth_word("vPos vFace", operand.number),
        File::Depth | File::Counter => <&str>::from(operand.file).to_owned(),
        file => format!("{}{}", <&str>::from(file), operand.number),
    };
    name + &operand.relative.as_ref().map_or(String::new(), |relative| format!("[{}]", source(relative)))
}

fn is_scalar(operand: &Operand) -> bool {
    matches!(
        (operand.file, operand.number),
        (File::Raster, 1..) | (File::Pixel, 1) | (File::Depth | File::Counter | File::Boolean, _)
    )
}

fn destination(operand: &Operand) -> String {
    match operand.mask() {
        15 => register(operand),
        mask => register(operand) + &lane_letters(lanes_in(mask)),
    }
}

fn source(operand: &Operand) -> String {
    use Modifier::*;
    let (prefix, suffix) = match operand.modifier() {
        Bias | NegatedBias => ("", "_bias"),
        Expand | NegatedExpand => ("", "_bx2"),
        Twice | NegatedTwice => ("", "_x2"),
        Magnitude | NegatedMagnitude => ("", "_abs"),
        DivideByZ => ("", "_dz"),
        DivideByW => ("", "_dw"),
        Complement => ("1-", ""),
        Not => ("!", ""),
        Plain | Negate => ("", ""),
    };
    let swizzle = operand.swizzle();
    let count = match swizzle {
        _ if swizzle == [0, 1, 2, 3] || operand.file == File::Counter => 0,
        _ if swizzle == [swizzle[0]; 4] => 1,
        _ => 4,
    };
    let sign = if operand.modifier().negates() { "-" } else { "" };
    format!("{sign}{prefix}{}{suffix}{}", register(operand), lane_letters(swizzle.into_iter().take(count)))
}

fn declared(token: u32, operand: &Operand, profile: Profile) -> String {
    let has_usage = profile.stage == Stage::Vertex || profile.major >= 3 && operand.file == File::Input;
    match field(token, 16, 4) {
        _ if operand.file == File::Sampler => {
            format!("_{}", nth_word("unknown 1d 2d cube volume", field(token, 27, 4)))
        }
        _ if !has_usage => String::new(),
        0 => format!("_{}", nth_word(USAGES, field(token, 0, 4))),
        index => format!("_{}{index}", nth_word(USAGES, field(token, 0, 4))),
    }
}

fn mnemonic(instruction: &Instruction, profile: Profile) -> String {
    let is_late = (profile.major, profile.minor) >= (1, 4);
    let compares = matches!(instruction.nest(), Nest::If | Nest::BreakIf) && instruction.sources.len() == 2;
    let mut text = match (instruction.meaning(), &instruction.destination) {
        (Meaning::Sample(Builtin::Tex), _) if is_late => {
            nth_word("texld texldp texldb texld", instruction.control() % 4)
        }
        (Meaning::Coordinates, _) if is_late => "texcrd".to_owned(),
        (Meaning::Declare, Some(operand)) => format!("dcl{}", declared(instruction.words[0], operand, profile)),
        (meaning, _) if compares || matches!(meaning, Meaning::Compare) => {
            format!("{}_{}", instruction.name(), nth_word("- gt eq ge lt ne le", instruction.control()))
        }
        _ => instruction.name().to_owned(),
    };
    if let Some(operand) = &instruction.destination {
        let shift = operand.shift();
        text.extend((shift != 0).then(|| format!("_{}{}", if shift > 0 { 'x' } else { 'd' }, 1 << shift.abs())));
        let flags =
            [(operand.is_saturated(), "_sat"), (operand.is_partial(), "_pp"), (operand.is_centroid(), "_centroid")];
        text.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
    }
    text
}

fn values(instruction: &Instruction) -> impl Iterator<Item = (String, u32)> {
    let file = instruction.destination.as_ref().map(|operand| operand.file);
    let words = if matches!(instruction.meaning(), Meaning::Define) { &instruction.words[..] } else { &[] };
    words.iter().map(move |&word| match file {
        Some(File::Boolean) => ((word != 0).to_string(), word),
        Some(File::Integer) => ((word as i32).to_string(), word),
        _ => (float(word), word),
    })
}

/// `Err` has the words, if they are no instruction.
pub fn text(instruction: &Instruction, profile: Profile) -> Result<String, String> {
    instruction.opcode.ok_or_else(|| as_words(instruction.bytes))?;
    let written = instruction
        .destination
        .iter()
        .map(|operand| if is_scalar(operand) { register(operand) } else { destination(operand) });
    let operands: Vec<String> =
        written.chain(instruction.sources.iter().map(source)).chain(values(instruction).map(|value| value.0)).collect();
    let pairing = if instruction.is_paired() { "+ " } else { "" };
    let predicate =
        instruction.predicate.as_ref().map_or(String::new(), |predicate| format!("({}) ", source(predicate)));
    Ok(format!("{pairing}{predicate}{} {}", mnemonic(instruction, profile), operands.join(", ")).trim_end().to_owned())
}

pub fn details(instruction: &Instruction, profile: Profile) -> Details {
    let mut details = Details::default();
    (details.mnemonic, details.registers_known) = (mnemonic(instruction, profile), true);
    let names = |operand: &Operand, lanes: Vec<u32>| match is_scalar(operand)
        || matches!(operand.file, File::Sampler | File::Label)
    {
        true => vec![register(operand)],
        false => lanes.into_iter().map(|lane| register(operand) + &lane_letters([lane])).collect(),
    };
    let written = instruction.destination.iter().map(|operand| (operand, true));
    for (operand, is_first) in instruction
        .predicate
        .iter()
        .map(|operand| (operand, false))
        .chain(written)
        .chain(instruction.sources.iter().map(|operand| (operand, false)))
    {
        let mut part = gpudec_core::Operand::default();
        let lanes = if is_first { lanes_in(operand.mask()).collect() } else { operand.swizzle().into() };
        part.text = if is_first { destination(operand) } else { source(operand) };
        (part.kind, part.registers) =
            (OperandKind::Register, Some(Registers::one(operand.file.into(), Some(operand.number))));
        part.data_type = match operand.file {
            File::Integer | File::Counter | File::Address => "i32",
            File::Boolean | File::Predicate => "bool",
            File::Sampler => "sampler",
            File::Label => "name",
            _ => "f32",
        }
        .to_owned();
        part.read = !is_first || matches!(instruction.meaning(), Meaning::Kill | Meaning::Depth);
        part.written = !part.read && !matches!(instruction.meaning(), Meaning::Declare);
        part.neg = !is_first && operand.modifier().negates();
        part.abs = !is_first && matches!(operand.modifier(), Modifier::Magnitude | Modifier::NegatedMagnitude);
        details.registers_known &=
            operand.relative.is_none() && !matches!(instruction.meaning(), Meaning::Matrix(_) | Meaning::Rows(..));
        details.touch(operand.relative.as_deref().map(source), true, false);
        details.touch(names(operand, lanes), part.read, part.written);
        details.operands.push(part);
    }
    for (text, word) in values(instruction) {
        let mut part = gpudec_core::Operand::default();
        (part.text, part.kind, part.value, part.read) = (text, OperandKind::Literal, Some(word.into()), true);
        part.data_type = details.operands[0].data_type.clone();
        details.operands.push(part);
    }
    details
}

/// For a mnemonic, or for the words of an instruction.
pub fn explain(what: Result<&[u8], &str>, profile: Profile) -> Result<Explanation, String> {
    let decoded = what
        .ok()
        .map(|bytes| Instruction::at(Bytes::new(bytes, 0), 0, profile).map_err(|error| error.to_string()))
        .transpose()?;
    let opcode = match (&decoded, what) {
        (_, Err(text)) => {
            let own = [("texld", "tex"), ("texldp", "tex"), ("texldb", "tex"), ("texcrd", "texcoord")];
            let text = own.iter().find(|(late, _)| text.split('_').next() == Some(late)).map_or(text, |names| names.1);
            longest_prefix(OPCODES, text, |opcode| opcode.name)?
        }
        (decoded, _) => {
            decoded.as_ref().and_then(|instruction| instruction.opcode).ok_or("these words are no instruction")?
        }
    };
    let sources = std::iter::repeat_n("source", opcode.least_sources);
    Ok(Explanation {
        heading: decoded
            .map_or(opcode.name.to_owned(), |decoded| text(&decoded, profile).unwrap_or_else(|words| words)),
        description: opcode.description,
        encoding: format!(
            "opcode {} in bits 0 to 15 of the first word; a word follows for each operand",
            opcode.number
        ),
        operands: opcode
            .has_destination
            .then_some("destination")
            .into_iter()
            .chain(sources)
            .map(str::to_owned)
            .collect(),
    })
}
