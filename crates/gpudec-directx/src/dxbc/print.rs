//! Instructions in the text of Microsoft's disassembler, and their parts for programs.

use gpudec_core::{Details, OperandKind, Registers, printable};

use super::decode::{File, INTERFACE_CALL, Instruction, LaneSelection, Operand, RegisterIndex, TABLE};
use super::opcodes::{Declaration, Meaning, NumberSpelling, OPCODES, role};
use crate::bytes::{Bytes, field, nth_word};
use crate::explanation::{Explanation, longest_prefix};
use crate::lift::nesting::Nest;
use crate::page::{as_words, lane_letters, lanes_in, not_finite};

const DIMENSIONS: &str = "unknown buffer texture1d texture2d texture2dms texture3d texturecube texture1darray texture2darray texture2dmsarray texturecubearray raw_buffer structured_buffer";
const RETURN_TYPES: &str = "- unorm snorm sint uint float mixed double <continued> <unused>";
const PRECISIONS: &str = "def32 min16f min2_8f - min16i min16u";
const SYSTEM_VALUES: &str = "undefined position clip_distance cull_distance rendertarget_array_index viewport_array_index vertex_id primitive_id instance_id is_front_face sampleIndex \
    finalQuadUeq0EdgeTessFactor finalQuadVeq0EdgeTessFactor finalQuadUeq1EdgeTessFactor finalQuadVeq1EdgeTessFactor finalQuadUInsideTessFactor finalQuadVInsideTessFactor \
    finalTriUeq0EdgeTessFactor finalTriVeq0EdgeTessFactor finalTriWeq0EdgeTessFactor finalTriInsideTessFactor finalLineDetailTessFactor finalLineDensityTessFactor";
const INTERPOLATIONS: [&str; 8] = [
    "undefined",
    "constant",
    "linear",
    "linear centroid",
    "linear noperspective",
    "linear noperspective centroid",
    "linear sample",
    "linear noperspective sample",
];
/// With the bit of each, in the order in which they are written.
const FLAGS: [(u32, &str); 9] = [
    (0, "refactoringAllowed"),
    (1, "enableDoublePrecisionFloatOps"),
    (3, "enableRawAndStructuredBuffers"),
    (2, "forceEarlyDepthStencil"),
    (4, "skipOptimization"),
    (5, "enableMinimumPrecision"),
    (6, "enable11_1DoubleExtensions"),
    (7, "enable11_1ShaderExtensions"),
    (8, "allResourcesBound"),
];

fn six_places(number: f64) -> String {
    format!("{number:.6}")
}

fn number(bits: u32, spelling: NumberSpelling) -> String {
    let float = f32::from_bits(bits);
    match spelling {
        NumberSpelling::Float if !float.is_finite() => {
            format!("{:0<1$}", not_finite(bits), 8 + bits as usize / (1 << 31))
        }
        NumberSpelling::Float => six_places(float.into()),
        NumberSpelling::Bits if float.is_normal() || bits == 1 << 31 => six_places(float.into()),
        _ if (-10000..=10000).contains(&(bits as i32)) => (bits as i32).to_string(),
        _ => format!("{bits:#010x}"),
    }
}

fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}

#[derive(Clone, Copy)]
struct OperandStyle {
    spelling: NumberSpelling,
    has_ranges: bool,
}

impl OperandStyle {
    fn index(self, RegisterIndex { constant, relative }: &RegisterIndex) -> String {
        match relative {
            Some(relative) => format!("[{} + {constant}]", self.operand(relative, relative.precision)),
            None => format!("[{constant}]"),
        }
    }

    /// Without lanes and modifiers.
    fn register(self, operand: &Operand) -> String {
        let name: &str = operand.file.into();
        let mut text = if self.has_ranges && operand.file.is_bound() { name.to_uppercase() } else { name.to_owned() };
        let is_array = match operand.file {
            File::Input => operand.indices.len() > 1,
            file => matches!(file, File::Table | File::InputPoint | File::OutputPoint | File::This),
        };
        for (position, index) in operand.indices.iter().enumerate() {
            let is_number = position == 0 && !is_array && index.relative.is_none();
            text += &if is_number { index.constant.to_string() } else { self.index(index) };
        }
        text
    }

    /// `precision` is that of the result.
    fn operand(self, operand: &Operand, precision: u32) -> String {
        let double = |&[low, high]: &[u32; 2]| six_places(f64::from_bits(u64::from(high) << 32 | u64::from(low))) + "l";
        let separator = if self.spelling == NumberSpelling::Bits { "," } else { ", " };
        let plain = match (operand.file, operand.lanes) {
            (File::Immediate, _) => {
                format!("l({})", joined(operand.words.iter().map(|&word| number(word, self.spelling)), separator))
            }
            (File::Immediate64, _) => format!("d({})", joined(operand.words.as_chunks().0.iter().map(double), ", ")),
            _ => self.register(operand) + &lane_letters(lanes_of(operand)),
        };
        let (sign, bar) = (if operand.is_negated { "-" } else { "" }, if operand.is_absolute { "|" } else { "" });
        let own = nth_word(PRECISIONS, operand.precision);
        let remark = match operand.precision {
            _ if operand.precision != precision => format!(" {{{own} as {}}}", nth_word(PRECISIONS, precision)),
            0 => String::new(),
            _ => format!(" {{{own}}}"),
        };
        format!("{sign}{bar}{plain}{bar}{remark}{}", if operand.is_non_uniform { " { nonuniform }" } else { "" })
    }

    /// The registers that a declaration binds.
    fn range(self, operand: &Operand) -> String {
        let name = <&str>::from(operand.file);
        let upper = Some(operand.number(2))
            .filter(|&upper| upper != u32::MAX)
            .map_or("*".to_owned(), |upper| upper.to_string());
        match self.has_ranges {
            true => format!("{}{}[{}:{upper}]", name.to_uppercase(), operand.number(0), operand.number(1)),
            false if operand.file == File::Constants => format!("CB{}", operand.number(0)),
            false => format!("{name}{}", operand.number(0)),
        }
    }
}

fn lanes_of(operand: &Operand) -> Vec<u32> {
    match operand.lanes {
        LaneSelection::Whole => Vec::new(),
        LaneSelection::Mask(mask) => lanes_in(mask).collect(),
        LaneSelection::Swizzle(_) => (0..4).map(|lane| operand.source_lane(lane)).collect(),
        LaneSelection::One(lane) => vec![lane],
    }
}

fn return_types(token: u32) -> String {
    format!("({})", joined((0..4).map(|lane| nth_word(RETURN_TYPES, field(token, 4 * lane, 4))), ","))
}

/// The suffixes whose bits are set.
fn suffixes(instruction: &Instruction, choices: &[(u32, &str)]) -> String {
    choices.iter().filter(|choice| instruction.control(choice.0, 1) == 1).map(|choice| choice.1).collect()
}

fn resource(instruction: &Instruction, declaration: Declaration, style: OperandStyle) -> String {
    let (operand, kind) = (&instruction.operands[0], instruction.control(0, 5));
    let access = if operand.file == File::Unordered {
        suffixes(instruction, &[(5, "_glc"), (6, "_rov"), (12, "_opc")])
    } else {
        String::new()
    };
    let range = style.range(operand);
    let space = match instruction.rest.last() {
        Some(space) if style.has_ranges => format!(", space={space}"),
        _ => String::new(),
    };
    let text = match declaration {
        Declaration::Texels => {
            let samples =
                if matches!(kind, 4 | 9) { format!("({})", instruction.control(5, 7)) } else { String::new() };
            format!("_{}{samples}{access} {} {range}", nth_word(DIMENSIONS, kind), return_types(instruction.word(0)))
        }
        Declaration::Structured => format!("{access} {range}, {}", instruction.word(0)),
        Declaration::Sampler => format!(" {range}, mode_{}", nth_word("default comparison mono", kind & 15)),
        Declaration::Constants => {
            let rows = if style.has_ranges { instruction.word(0) } else { operand.number(1) };
            format!(" {range}[{rows}], {}Indexed", nth_word("immediate dynamic", kind & 1))
        }
        _ => format!("{access} {range}"),
    };
    text + &space
}

fn data(instruction: &Instruction, style: OperandStyle) -> String {
    if let Some((text, operands)) = instruction.message() {
        let style = OperandStyle { spelling: NumberSpelling::Float, ..style };
        let operands: String =
            operands.iter().map(|operand| format!(", {}", style.operand(operand, operand.precision))).collect();
        let letter = |&byte: &u8| match byte {
            b'"' | b'\'' => char::from(byte).to_string(),
            8 => "\\b".to_owned(),
            _ => byte.escape_ascii().to_string(),
        };
        let text: String = text.iter().map(letter).collect();
        return format!("{} \"{text}\"{operands}", if instruction.word(0) & 1 == 1 { "errorf" } else { "printf" });
    }
    let row =
        |row: &[u32]| format!("{{ {}}}", joined(row.iter().map(|&word| number(word, NumberSpelling::Bits)), ", "));
    match instruction.control(0, 21) {
        TABLE => format!(
            "dcl_immediateConstantBuffer {{ {} }}",
            joined(instruction.rest.chunks(4).map(row), &format!(",\n{:30}", ""))
        ),
        class => format!("// custom data of class {class}, {} words", instruction.rest.len()),
    }
}

fn declaration(instruction: &Instruction, declaration: Declaration, style: OperandStyle) -> String {
    use Declaration::*;
    let (word, setting) = (|position: usize| instruction.word(position), instruction.control(0, 6));
    let operand = instruction.operands.first().map(|operand| style.operand(operand, operand.precision));
    let list = |prefix: &str, first: usize| {
        joined(instruction.rest.iter().skip(first).map(|number| format!("{prefix}{number}")), ", ")
    };
    let port = || {
        joined(
            operand.clone().into_iter().chain(instruction.rest.first().map(|&name| nth_word(SYSTEM_VALUES, name))),
            ", ",
        )
    };
    let rest = match declaration {
        Data => return data(instruction, style),
        Texels | Raw | Structured | Constants | Sampler => {
            return instruction.name().to_owned() + &resource(instruction, declaration, style);
        }
        Interface => {
            let indexing = suffixes(instruction, &[(0, "_dynamicindexed")]);
            return format!(
                "dcl_interface{indexing} fp{}[{}][{}] = {{{}}}",
                word(0),
                word(2) >> 16,
                word(1),
                list("ft", 3)
            );
        }
        Body => list("fb", 0),
        Methods => format!("ft{} = {{{}}}", word(0), list("fb", 2)),
        Port => port(),
        PixelInput => format!("{} {}", INTERPOLATIONS[setting as usize % 8], port()),
        IndexRange => format!("{} {}", operand.unwrap_or_default(), word(0)),
        Array => format!("x{}[{}], {}", word(0), word(1), word(2)),
        Flags => {
            joined(FLAGS.iter().filter(|flag| instruction.control(flag.0, 1) == 1).map(|flag| flag.1.to_owned()), " | ")
        }
        Topology => nth_word("undefined pointlist linelist linestrip trianglelist trianglestrip", setting),
        Primitive if setting >= 8 => format!("patch{}", setting - 7),
        Primitive => nth_word("undefined point line triangle - - lineadj triangleadj", setting),
        InputPoints | OutputPoints => setting.to_string(),
        Domain => format!("domain_{}", nth_word("undefined isoline tri quad", setting)),
        Partitioning => {
            format!("partitioning_{}", nth_word("undefined integer pow2 fractional_odd fractional_even", setting))
        }
        OutputPrimitive => format!("output_{}", nth_word("undefined point line triangle_cw triangle_ccw", setting)),
        MostFactor => format!("l({})", number(word(0), NumberSpelling::Float)),
        Shared | Stream | Threads | MostVertices | Instances | Copies | Other => {
            joined(operand.into_iter().chain(instruction.rest.iter().map(u32::to_string)), ", ")
        }
    };
    format!("{} {rest}", instruction.name())
}

fn mnemonic(instruction: &Instruction) -> String {
    let (mut text, [_, kind, types]) = (instruction.name().to_owned(), instruction.extensions);
    let is_test =
        matches!(instruction.nest(), Nest::If | Nest::BreakIf | Nest::ContinueIf | Nest::ReturnIf | Nest::CallIf(_));
    if is_test || matches!(instruction.meaning(), Meaning::Discard) {
        text += if instruction.tests_nonzero() { "_nz" } else { "_z" };
    }
    text += &suffixes(instruction, &[(2, "_sat")]);
    text.extend(instruction.texel_offsets().map(|_| "_aoffimmi").into_iter().chain(kind.map(|_| "_indexable")));
    text += &match instruction.precise_mask() {
        0 => String::new(),
        15 => " [precise]".to_owned(),
        mask => format!(" [precise({})]", &lane_letters(lanes_in(mask))[1..]),
    };
    text.extend(instruction.texel_offsets().map(|[u, v, w]| format!("({u},{v},{w})")));
    text.extend(kind.map(|token| match field(token, 6, 5) {
        12 => format!("(structured_buffer, stride={})", field(token, 11, 12)),
        dimension => format!("({})", nth_word(DIMENSIONS, dimension)),
    }));
    text.extend(types.map(|token| return_types(token >> 6)));
    let choices: &[(u32, &str)] = match instruction.meaning() {
        Meaning::Measure => &[(0, "_rcpfloat"), (1, "_uint")],
        Meaning::SampleCount => &[(0, "_uint")],
        Meaning::Barrier => &[(3, "_uglobal"), (2, "_ugroup"), (1, "_g"), (0, "_t")],
        _ => &[],
    };
    text + &suffixes(instruction, choices)
}

fn operand_texts(instruction: &Instruction, has_ranges: bool) -> Vec<String> {
    let style = OperandStyle {
        spelling: instruction.opcode.map_or(NumberSpelling::Bits, |opcode| opcode.spelling),
        has_ranges,
    };
    let result =
        instruction.lettered().find(|(letter, operand)| letter.is_ascii_uppercase() && operand.file != File::Null);
    // A conversion of precision is shown where sources and result have one type.
    let keeps_type = |letter: u8| {
        let is_same = |own: u8| {
            b"fxiu".contains(&letter)
                && (role(own).1 == role(letter).1 || b"IU".contains(&own) && b"iu".contains(&letter))
        };
        matches!(instruction.meaning(), Meaning::Each(_) | Meaning::Two(_) | Meaning::Dot(_))
            && result.is_some_and(|(own, _)| is_same(own))
    };
    let precision = |letter: u8, operand: &Operand| match result {
        Some((_, result)) if keeps_type(letter) => result.precision,
        _ => operand.precision,
    };
    instruction.lettered().map(|(letter, operand)| style.operand(operand, precision(letter, operand))).collect()
}

/// `Err` has the words, if they are no instruction.
pub fn text(instruction: &Instruction, has_ranges: bool) -> Result<String, String> {
    let opcode = instruction.opcode.ok_or_else(|| as_words(instruction.bytes))?;
    if let Meaning::Declare(kind) = opcode.meaning {
        return Ok(declaration(instruction, kind, OperandStyle { spelling: opcode.spelling, has_ranges }));
    }
    let site = if opcode.number == INTERFACE_CALL { format!("[{}]", instruction.word(0)) } else { String::new() };
    Ok(format!("{} {}{site}", mnemonic(instruction), operand_texts(instruction, has_ranges).join(", "))
        .trim_end()
        .to_owned())
}

pub fn details(instruction: &Instruction, has_ranges: bool) -> Details {
    let (style, mut details) = (OperandStyle { spelling: NumberSpelling::Bits, has_ranges }, Details::default());
    let text = text(instruction, has_ranges).unwrap_or_else(|words| words);
    (details.mnemonic, details.registers_known) = (text.split([' ', '(']).take(1).collect(), true);
    let names = |operand: &Operand| {
        let (register, lanes) = (style.register(operand), lanes_of(operand));
        let is_whole = lanes.is_empty() || operand.file.is_bound() && operand.file != File::Constants;
        if is_whole {
            vec![register]
        } else {
            lanes.into_iter().map(|lane| register.clone() + &lane_letters([lane])).collect()
        }
    };
    for ((letter, operand), text) in instruction.lettered().zip(operand_texts(instruction, has_ranges)) {
        let mut part = gpudec_core::Operand::default();
        (part.text, part.data_type) = (text, role(letter).1.to_owned());
        (part.neg, part.abs) = (operand.is_negated, operand.is_absolute);
        part.written = letter.is_ascii_uppercase() && operand.file != File::Null;
        part.read = letter.is_ascii_lowercase() && letter != b'r'
            || letter == b'W' && !matches!(instruction.meaning(), Meaning::Write);
        if !operand.words.is_empty() {
            (part.kind, part.value) = (
                OperandKind::Literal,
                Some(operand.words.iter().rev().fold(0, |bits, &word| bits << 32 | i128::from(word))),
            );
        } else if operand.file != File::Null {
            let first = operand.indices.first().filter(|index| index.relative.is_none()).map(|index| index.constant);
            (part.kind, part.registers) = (OperandKind::Register, Some(Registers::one(operand.file.into(), first)));
            let relatives: Vec<&Operand> =
                operand.indices.iter().filter_map(|index| index.relative.as_deref()).collect();
            details.registers_known &= relatives.is_empty();
            details.touch(relatives.into_iter().flat_map(names), true, false);
            details.touch(names(operand), part.read, part.written);
        }
        details.operands.push(part);
    }
    details
}

/// For a mnemonic, or for the words of an instruction.
pub fn explain(what: Result<&[u8], &str>, has_ranges: bool) -> Result<Explanation, String> {
    let decoded = what
        .ok()
        .map(|bytes| Instruction::at(Bytes::new(bytes, 0), 0).map_err(|error| error.to_string()))
        .transpose()?;
    let opcode = match (&decoded, what) {
        (_, Err(text)) => longest_prefix(OPCODES, text, |opcode| opcode.name)?,
        (decoded, _) => {
            decoded.as_ref().and_then(|instruction| instruction.opcode).ok_or("these words are no instruction")?
        }
    };
    let operand = |letter: u8| format!("{} ({})", role(letter).0, role(letter).1);
    Ok(Explanation {
        heading: decoded.map_or(opcode.name.to_owned(), |decoded| {
            printable(&text(&decoded, has_ranges).unwrap_or_else(|words| words))
        }),
        description: opcode.description,
        encoding: format!(
            "opcode {} in bits 0 to 10 of the first word, whose bits 24 to 30 count the words",
            opcode.number
        ),
        operands: opcode.operands.bytes().map(operand).collect(),
    })
}
