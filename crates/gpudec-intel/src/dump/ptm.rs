//! `PTM.txt`: the headers and the tokens of a patch-token binary, a field on each line.

use std::fmt::Write;

use gpudec_core::{Place, Result, printable};

use super::definitions::{Definitions, FieldSizes};
use super::files::lines;
use crate::container::patch_tokens::{Binary, KERNEL_HEADER, Kernel, MAGIC, PROGRAM_HEADER, TOKEN_HEADER, Token};
use crate::container::record;
use crate::container::token_kinds::TokenKind;

pub const FILE: &str = "PTM.txt";

pub fn write(binary: &Binary, definitions: &Definitions) -> String {
    let mut text = "ProgramBinaryHeader:\n".to_owned();
    write_fields(&definitions.program, &binary.header(), &mut text);
    write_tokens(&binary.tokens, definitions, &mut text);
    for (number, kernel) in binary.kernels.iter().enumerate() {
        _ = writeln!(text, "Kernel #{number}\nKernelBinaryHeader:");
        write_fields(&definitions.kernel, &kernel.header(), &mut text);
        _ = writeln!(text, "\tKernelName {}", printable(&kernel.plain_name()));
        write_tokens(&kernel.tokens, definitions, &mut text);
    }
    text
}

/// Returns the bytes that are left.
fn write_fields<'a>(fields: &FieldSizes, mut bytes: &'a [u8], text: &mut String) -> &'a [u8] {
    for (name, size) in fields {
        let Some(own) = bytes.split_off(..*size) else { break };
        _ = writeln!(text, "\t{size} {name} {}", record::number(own));
    }
    bytes
}

fn write_tokens(tokens: &[Token], definitions: &Definitions, text: &mut String) {
    for token in tokens {
        let definition = definitions.tokens.get(&token.kind);
        let name = definition.map_or("Unidentified PatchToken", |definition| &definition.0);
        _ = writeln!(text, "{name}:\n\t4 Token {}\n\t4 Size {}", token.kind, token.size());
        let rest = definition.map_or(&token.body[..], |definition| write_fields(&definition.1, &token.body, text));
        if !rest.is_empty() || !token.inline.is_empty() {
            text.push_str("\tHex");
            rest.iter().chain(&*token.inline).for_each(|byte| _ = write!(text, " {byte:x}"));
            text.push('\n');
        }
    }
}

/// A kernel without its heaps, and what its header said of their sizes.
pub struct DescribedKernel {
    pub kernel: Kernel<'static>,
    /// As it is written.
    pub name: String,
    pub name_size: u64,
    pub padded_size: u64,
    pub code_size: u64,
    pub has_general_heap: bool,
}

/// The lines from a heading on, as bytes.
struct LineGroup {
    place: Place,
    heading: String,
    bytes: Vec<u8>,
    kernel_name: Option<String>,
}

/// Sizes and counts come from what is there, not from what the text says.
pub fn read(text: &str) -> Result<(Binary<'static>, Vec<DescribedKernel>)> {
    let groups = groups(text)?;
    groups.last().map_or(Ok(()), check_last)?;
    let mut groups = groups.into_iter();
    let first = groups.next().filter(|group| group.heading == "programbinaryheader:");
    let first = first.ok_or(Place::Line(1).error("it must start with `ProgramBinaryHeader:`"))?;
    let [magic, version, core, pointer_bytes, _, stepping, _] = header(&first, PROGRAM_HEADER)?;
    if magic != record::number(MAGIC) {
        return Err(first.place.error(format!("`Magic` must be {}", record::number(MAGIC))));
    }
    let (mut binary, mut kernels) =
        (Binary { version, core, pointer_bytes, stepping, ..Binary::default() }, Vec::<DescribedKernel>::new());
    for group in groups {
        if group.heading != "kernelbinaryheader:" {
            kernels.last_mut().map_or(&mut binary.tokens, |last| &mut last.kernel.tokens).push(token(group)?);
            continue;
        }
        let [checksum, hash, name_size, _, padded_size, general, _, _, code_size] = header(&group, KERNEL_HEADER)?;
        let name = group.kernel_name.ok_or(group.place.error("this kernel has no `KernelName`"))?;
        let kernel = Kernel { checksum, hash, ..Kernel::default() };
        kernels.push(DescribedKernel {
            kernel,
            name,
            name_size,
            padded_size,
            code_size,
            has_general_heap: general > 0,
        });
    }
    Ok((binary, kernels))
}

/// A file that is cut off within its last token would still read as one with a shorter token.
fn check_last(group: &LineGroup) -> Result<()> {
    let is_token = !["programbinaryheader:", "kernelbinaryheader:"].contains(&&*group.heading);
    match record::read(&group.bytes, TOKEN_HEADER) {
        Some([_, size]) if is_token && size > group.bytes.len() as u64 => Err(group.place.error(format!(
            "the file is cut off in this token; if it is meant to be shorter, set its `Size` to {}",
            group.bytes.len()
        ))),
        _ => Ok(()),
    }
}

fn header<const N: usize>(group: &LineGroup, sizes: [u8; N]) -> Result<[u64; N]> {
    let numbers = if group.bytes.len() == record::length(sizes) { record::read(&group.bytes, sizes) } else { None };
    numbers.ok_or_else(|| {
        group.place.error(format!(
            "this header's fields have {} bytes, not {}",
            group.bytes.len(),
            record::length(sizes)
        ))
    })
}

fn token(LineGroup { place, mut bytes, .. }: LineGroup) -> Result<Token<'static>> {
    let [kind, size] =
        record::read(&bytes, TOKEN_HEADER).ok_or(place.error("a token must start with `Token` and `Size`"))?;
    let (mut body, mut inline) = (bytes.split_off(record::length(TOKEN_HEADER)), Vec::new());
    let own_size = (size as usize).saturating_sub(bytes.len());
    if let Some(range) = TokenKind::of(kind as u32)
        .and_then(|kind| kind.range_of("InlineDataSize"))
        .filter(|range| range.end <= body.len())
    {
        inline = body.split_off(own_size.clamp(range.end, body.len()));
        record::overwrite(&mut body[range], inline.len() as u64);
    }
    Ok(Token { kind: kind as u32, body: body.into(), inline: inline.into() })
}

fn groups(text: &str) -> Result<Vec<LineGroup>> {
    let mut groups: Vec<LineGroup> = Vec::new();
    for (place, line) in lines(text) {
        let (first, rest) = line.trim_start().split_once([' ', '\t']).unwrap_or((line.trim(), ""));
        let first = first.to_ascii_lowercase();
        match (groups.last_mut(), &*first) {
            (Some(group), "kernelname") => group.kernel_name = Some(rest.trim().to_owned()),
            (_, "kernel") if rest.starts_with('#') => {}
            _ if line.trim_end().ends_with(':') => {
                groups.push(LineGroup {
                    place,
                    heading: line.trim().to_ascii_lowercase(),
                    bytes: Vec::new(),
                    kernel_name: None,
                });
            }
            (None, _) => return Err(place.error("it must start with `ProgramBinaryHeader:`")),
            (Some(group), "hex") => {
                for word in rest.split_whitespace() {
                    group.bytes.push(
                        u8::from_str_radix(word, 16)
                            .map_err(|_| place.error(format!("`{word}` is no byte in hexadecimal")))?,
                    );
                }
            }
            (Some(group), size) => {
                let bytes = field(size, rest).ok_or(
                    place.error("a field is its size of 1, 2, 4 or 8 bytes, its name, and a decimal number that fits"),
                )?;
                group.bytes.extend(bytes);
            }
        }
    }
    Ok(groups)
}

fn field(size: &str, rest: &str) -> Option<Vec<u8>> {
    let [_, number] = rest.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let bytes = number.parse::<u64>().ok()?.to_le_bytes();
    let (own, above) = bytes.split_at(size.parse().ok().filter(|size| [1, 2, 4, 8].contains(size))?);
    above.iter().all(|&byte| byte == 0).then(|| own.to_vec())
}
