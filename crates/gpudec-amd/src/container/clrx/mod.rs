//! Listings that `clrxdisasm` writes for AMD OpenCL 2 binaries.
//!
//! The instructions are assembled again, so the comments that hold their offsets and bytes are not needed. Kernels may
//! be described by `.config` (the option `-C`), by `.hsaconfig` (`-H`), or by raw `.metadata` and `.setup`.

mod code;
mod config;

use std::borrow::Cow;
use std::collections::BTreeMap;

use gpudec_core::{Place, Result};

use self::code::Code;
use self::config::Config;
use super::{Fields, amdcl2, setup};
use crate::isa::parse_number;
use crate::program::{Data, Kernel};
use crate::{Function, Gpu, Program};

/// Where the constant data is taken to lie, far from the code.
const DATA_ADDRESS: u64 = 1 << 40;
/// Each kernel's code follows a header of this size, and that is aligned to it.
const HEADER_SIZE: u64 = 256;
/// `.fill` lets a short line ask for any amount of memory.
const MOST_DATA_BYTES: usize = 64 << 20;

/// Directives that say nothing about what the code does.
const IGNORED: &str = ".64bit .arch_minor .arch_stepping .driver_version .compile_options .acl_version .inner .main \
    .sampler .samplerinit .samplerreloc .rwdata .bssdata .isametadata .stub .control_directive .skip .p2align";

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Other,
    Data,
    Config,
    Metadata,
    Setup,
    Text,
}

struct ListedKernel {
    name: String,
    line: usize,
    config: Option<Config>,
    metadata: Vec<u8>,
    setup: Vec<u8>,
    code: Code,
}

struct Reader {
    gpu: Option<Gpu>,
    section: Section,
    data: Vec<u8>,
    filled: usize,
    kernels: Vec<ListedKernel>,
}

pub(super) fn read(bytes: &[u8], target: Option<Gpu>) -> Result<Program<'static>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(without_comments).zip(1..);
    // Anything above the directive that names the format is a title.
    let is_format = |line: &str| {
        [".amdcl2", ".amd", ".rocm", ".gallium", ".rawcode"].iter().any(|name| line.eq_ignore_ascii_case(name))
    };
    let mut lines = lines.skip_while(|(line, _)| !is_format(line));
    match lines.next() {
        Some((format, _)) if format.eq_ignore_ascii_case(".amdcl2") => {}
        Some((format, line)) => {
            return Err(Place::Line(line).error(format!("`{format}` listings are not supported, only `.amdcl2` ones")));
        }
        None => {
            return Err(Place::Offset(0).error(
                "this is no HSA code object, AMD OpenCL 2 binary or clrxdisasm listing (which has a line `.amdcl2`)",
            ));
        }
    }
    let mut reader = Reader { gpu: target, section: Section::Other, data: Vec::new(), filled: 0, kernels: Vec::new() };
    let mut last = 0;
    for (text, line) in lines.filter(|(text, _)| !text.is_empty()) {
        reader.line(&text, line).map_err(|cause| Place::Line(line).error(cause))?;
        last = line;
    }
    let gpu = reader
        .gpu
        .filter(|_| !reader.kernels.is_empty())
        .ok_or(Place::Line(last.max(1)).error("the listing ends before any kernel"))?;

    let (mut functions, mut relocations, mut end) = (Vec::new(), BTreeMap::new(), 0u64);
    for listed in reader.kernels {
        let (kernel, address) = (listed.kernel()?, end.next_multiple_of(HEADER_SIZE) + HEADER_SIZE);
        let code = listed.code.link(gpu, listed.line, address, &mut relocations)?;
        end = address + code.len() as u64;
        functions.push(Function { name: listed.name, address, code: Cow::Owned(code), kernel: Some(kernel) });
    }
    let data = Data { address: DATA_ADDRESS, bytes: reader.data.into(), parts: Vec::new() };
    Ok(Program {
        container: format!("clrxdisasm listing of an {}", amdcl2::CONTAINER),
        gpu,
        functions,
        data,
        relocations,
    })
}

fn without_comments(line: &str) -> String {
    let mut pieces = line.split("/*");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    pieces.for_each(|piece| kept.extend([" ", piece.split_once("*/").map_or("", |(_, after)| after)]));
    kept.split(['#', ';']).next().and_then(|code| code.split("//").next()).unwrap_or_default().trim().to_owned()
}

/// The numbers after a directive.
fn numbers(text: &str) -> std::result::Result<Vec<u32>, String> {
    let number = |word: &str| parse_number(&word.to_ascii_lowercase()).and_then(|number| u32::try_from(number).ok());
    text.split(',').map(|word| number(word).ok_or_else(|| format!("`{}` is not a number", word.trim()))).collect()
}

impl Reader {
    /// The error is the cause.
    fn line(&mut self, mut text: &str, line: usize) -> std::result::Result<(), String> {
        if let Some((label, rest)) = text.split_once(':').filter(|(label, _)| !label.contains([' ', '\t', '[', '('])) {
            if self.section == Section::Text {
                self.kernel()?.code.label(label)?;
            }
            text = rest.trim();
        }
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (word, rest) = (word.to_ascii_lowercase(), rest.trim());
        match word.as_str() {
            "" => {}
            ".gpu" => self.gpu = Some(Gpu::named(rest)?),
            ".hsalayout" => return Err("the HSA layout is not supported; run clrxdisasm without -L".to_owned()),
            ".32bit" => return Err("code for 32-bit addresses is not supported".to_owned()),
            ".globaldata" => self.section = Section::Data,
            ".kernel" => {
                let (name, code) = (rest.to_owned(), Code::default());
                self.kernels.push(ListedKernel {
                    name,
                    line,
                    config: None,
                    metadata: Vec::new(),
                    setup: Vec::new(),
                    code,
                });
                self.section = Section::Other;
            }
            ".config" | ".hsaconfig" => {
                // `.hsaconfig` opens a second time after `.control_directive`.
                self.kernel()?.config.get_or_insert(Config::new(word == ".hsaconfig"));
                self.section = Section::Config;
            }
            ".metadata" => self.section = Section::Metadata,
            ".setup" => self.section = Section::Setup,
            ".text" => self.section = Section::Text,
            ".byte" | ".int" | ".long" | ".fill" => self.bytes(&word, &numbers(rest)?, line)?,
            _ if IGNORED.split_whitespace().any(|ignored| ignored == word) && self.section != Section::Text => {
                let opens_section = rest.is_empty() || word == ".bssdata";
                self.section = if opens_section { Section::Other } else { self.section };
            }
            _ if self.section == Section::Config && word.starts_with('.') => {
                self.kernel()?.config.get_or_insert(Config::new(false)).set(&word, rest)?
            }
            _ if word.starts_with('.') => return Err(format!("the directive `{word}` is not known here")),
            _ if self.section != Section::Text => {
                return Err(format!("`{word}` is no directive, and stands outside `.text`"));
            }
            _ => {
                let gpu = self.gpu.ok_or("no `.gpu` line comes before the code; name the GPU with --target")?;
                self.kernel()?.code.instruction(gpu, text, line)?;
            }
        }
        Ok(())
    }

    fn kernel(&mut self) -> std::result::Result<&mut ListedKernel, String> {
        Ok(self.kernels.last_mut().ok_or("no `.kernel` line comes before this one")?)
    }

    fn bytes(&mut self, directive: &str, numbers: &[u32], line: usize) -> std::result::Result<(), String> {
        let (repeats, size, values) = match (directive, numbers) {
            (".fill", [repeats, size @ 1..=4, _]) => (*repeats as usize, *size as usize, &numbers[2..]),
            (".fill", _) => return Err("`.fill` takes a count, a size of up to 4 and a value".to_owned()),
            _ => (1, if directive == ".byte" { 1 } else { 4 }, numbers),
        };
        if let Some(value) = values.iter().find(|&&value| u64::from(value) >> (8 * size) != 0) {
            return Err(format!("{value:#x} is too large for `{directive}`"));
        }
        self.filled = self.filled.saturating_add(repeats.saturating_mul(size));
        if self.filled > MOST_DATA_BYTES {
            return Err(format!("the listing asks for more than {} MiB of data", MOST_DATA_BYTES >> 20));
        }
        let bytes = values
            .iter()
            .flat_map(|value| value.to_le_bytes().into_iter().take(size))
            .collect::<Vec<u8>>()
            .repeat(repeats);
        match self.section {
            Section::Data => self.data.extend(bytes),
            Section::Metadata => self.kernel()?.metadata.extend(bytes),
            Section::Setup => self.kernel()?.setup.extend(bytes),
            Section::Text => self.kernel()?.code.bytes(&bytes, line),
            Section::Config | Section::Other => {}
        }
        Ok(())
    }
}

impl ListedKernel {
    fn kernel(&self) -> Result<Kernel> {
        let place = Place::Line(self.line);
        match &self.config {
            Some(config) => Ok(config.finish()),
            None if self.metadata.is_empty() => {
                Err(place.error(format!("the kernel `{}` has no `.config`; run clrxdisasm with -dCfs", self.name)))
            }
            None => {
                let (setup, _) =
                    setup::from_header(Fields { bytes: &self.setup, place, what: "the kernel's `.setup`" })?;
                Ok(Kernel {
                    setup,
                    ..amdcl2::kernel(Fields { bytes: &self.metadata, place, what: "the kernel's `.metadata`" })?
                })
            }
        }
    }
}
