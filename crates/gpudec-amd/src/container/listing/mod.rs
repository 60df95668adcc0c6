//! Listings as input. Their instructions are assembled again, so offsets and sizes come from the instructions themselves,
//! and a listing and its binary share one decoder.

mod assembly;
mod clrx;
mod clrx_config;
mod clrx_format;
mod descriptors;
mod expression;
mod line;
mod llvm;

use gpudec_core::{Place, Result};

use self::line::Line;
use crate::isa::{self, sets};
use crate::{Gpu, Program};

const NO_LISTING: &str = "this is no GPU binary, shader or AMD listing; bare machine code needs --raw and --target";

/// `target` names the GPU if the listing does not.
pub(super) fn read(bytes: &[u8], target: Option<Gpu>) -> Result<Program<'static>> {
    // Most files of a folder are no text, and may be huge.
    if encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1024)]).0.matches(['\0', char::REPLACEMENT_CHARACTER]).count()
        > 128
    {
        return Err(Place::Offset(0).nothing_found(NO_LISTING));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // Lines are large, so growing step by step would more than double the memory.
    let mut lines = Vec::with_capacity(text.bytes().filter(|byte| b"\n\r".contains(byte)).count() + 1);
    lines.extend(text.lines().flat_map(|line| line.split('\r')).zip(1..).map(|(text, number)| Line::new(text, number)));
    // Anything above the first line that a tool wrote is a title.
    if let Some(start) = lines.iter().position(|line| clrx::is_format(&line.code)) {
        return clrx::read(&lines[start..], target);
    }
    let start = match lines.iter().position(llvm::is_start) {
        Some(start) if lines.iter().any(Line::is_instruction) => start,
        _ => return Err(Place::Offset(0).nothing_found(NO_LISTING)),
    };
    let named = llvm::named_gpu(&lines)?.or(target);
    let gpu = named.or_else(|| likeliest_gpu(&lines));
    let mut program = llvm::read(
        &lines,
        start,
        gpu.ok_or(Place::Line(lines[start].number).error("the listing does not name its GPU, so it needs --target"))?,
    )?;
    if named.is_none() {
        program.notes.push(format!(
            "the listing does not name its GPU; its bytes read as those of {}, and --target names another",
            program.gpu
        ));
    }
    Ok(program)
}

/// The oldest GPU on which the bytes in the comments are most often the instructions beside them.
fn likeliest_gpu(lines: &[Line]) -> Option<Gpu> {
    let mut samples: Vec<&Line> = lines.iter().filter(|line| line.is_instruction() && !line.bytes.is_empty()).collect();
    samples.sort_by_key(|line| line.word());
    samples.dedup_by_key(|line| line.word());
    samples.truncate(4096);
    let agreement = |gpu: &Gpu| {
        let agrees = |line: &&&Line| {
            let decoded =
                isa::decode(gpu.isa(), &line.bytes).filter(|decoded| usize::from(decoded.size) == line.bytes.len());
            decoded.is_some_and(|decoded| {
                isa::rows_named(gpu.isa(), &line.word()).iter().any(|row| row.name() == decoded.row.name())
            })
        };
        samples.iter().filter(agrees).count()
    };
    // Wavefronts of 32 show in the operands only.
    let is_rdna = lines
        .iter()
        .map(|line| line.code.to_ascii_lowercase())
        .any(|code| code.contains("exec_lo, exec_lo") || code.contains("saveexec_b32"));
    let real = Gpu::all().filter(|gpu| !gpu.name().ends_with("generic") && (!is_rdna || gpu.isa().is(sets::RDNA)));
    let (agreeing, gpu) =
        real.map(|gpu| (agreement(&gpu), gpu)).min_by_key(|&(agreeing, _)| std::cmp::Reverse(agreeing))?;
    (agreeing * 4 > samples.len() * 3).then_some(gpu)
}
