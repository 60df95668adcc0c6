//! Listings that `clrxdisasm` writes. Kernels may be described by `.config` (the option `-C`), by `.hsaconfig` (`-H`), or
//! by raw `.metadata` and `.setup`.

use std::borrow::Cow;

use gpudec_core::{Place, Result};
use object::elf::STT_FUNC;

use super::assembly::{Assembly, Outcome};
use super::clrx_config::Config;
use super::clrx_format::ClrxFormat;
use super::line::{Line, split_label, split_word};
use crate::container::fields::Fields;
use crate::container::image::{ObjectImage, Section, Symbol};
use crate::container::{amdcl2, catalyst, code_object, gallium, setup};
use crate::isa::{self, Decoded};
use crate::program::{Data, Kernel};
use crate::{Function, Gpu, Program};

/// Where the constant data is taken to lie, far from the code.
const DATA_ADDRESS: u64 = 1 << 40;
/// What the driver leaves in a literal that its loader fills in.
const DRIVER_PLACEHOLDER: i64 = 0x5555_5555;

const FORMATS: [(&str, ClrxFormat, &str); 5] = [
    (".amdcl2", ClrxFormat::Amdcl2, amdcl2::CONTAINER),
    (".amd", ClrxFormat::Catalyst, catalyst::CONTAINER),
    (".rocm", ClrxFormat::Rocm, "HSA code object"),
    (".gallium", ClrxFormat::Gallium, gallium::CONTAINER),
    (".rawcode", ClrxFormat::Raw, "raw code"),
];

/// Directives of `.amdcl2` that say nothing about what the code does.
const IGNORED: &str = ".arch_minor .arch_stepping .driver_version .compile_options .acl_version .inner .main \
    .sampler .samplerinit .samplerreloc .rwdata .bssdata .isametadata .stub .control_directive .skip .p2align";

/// Modifiers that CLRX leaves out at another value than LLVM does, by a part of the mnemonic.
const IMPLIED: [(&str, &str, &str); 2] = [("image_", "dmask", "1"), ("_mix", "op_sel_hi", "[1,1,1]")];

pub(super) fn is_format(code: &str) -> bool {
    FORMATS.iter().any(|format| code.eq_ignore_ascii_case(format.0))
}

#[derive(Clone, Copy, PartialEq)]
enum ListingPart {
    Other,
    Config,
    /// Whatever chunk the assembly is at.
    Bytes,
    Text,
}

#[derive(Default)]
struct ListedKernel {
    name: String,
    line: usize,
    config: Option<Config>,
    /// The chunks of its `.metadata`, `.setup` and `.text`.
    chunks: [Option<usize>; 3],
}

struct ClrxReader {
    format: ClrxFormat,
    gpu: Option<Gpu>,
    /// Whether `.gpu` only names a family, which the lines after it make exact.
    version: [Option<u32>; 2],
    has_long_pointers: bool,
    part: ListingPart,
    assembly: Assembly,
    data: Option<usize>,
    text: Option<usize>,
    kernels: Vec<ListedKernel>,
    /// The first line whose offset may have lost its sign.
    doubtful: Option<usize>,
    last_line: usize,
}

/// The first line names the format.
pub(super) fn read(lines: &[Line], target: Option<Gpu>) -> Result<Program<'static>> {
    let (_, format, container) =
        FORMATS.into_iter().find(|format| lines[0].code.eq_ignore_ascii_case(format.0)).unwrap_or(FORMATS[0]);
    let (assembly, data, text, kernels, version, has_long_pointers) = Default::default();
    let mut reader = ClrxReader {
        format,
        gpu: target,
        version,
        has_long_pointers,
        part: ListingPart::Other,
        assembly,
        data,
        text,
        kernels,
        doubtful: None,
        last_line: lines[0].number,
    };
    for line in lines[1..].iter().filter(|line| !line.code.is_empty()) {
        reader.line(line, target).map_err(|cause| Place::Line(line.number).error(cause))?;
        reader.last_line = line.number;
    }
    let has_code = !reader.kernels.is_empty() || reader.text.is_some();
    let gpu = match reader.gpu {
        Some(gpu) if has_code => gpu,
        _ => return Err(Place::Line(reader.last_line).error("the listing ends before any kernel")),
    };
    let mut program = reader.finish(gpu)?;
    program.container = format!("clrxdisasm listing ({container})");
    Ok(program)
}

impl ClrxReader {
    fn line(&mut self, line: &Line, target: Option<Gpu>) -> Outcome {
        let (label, code) = split_label(&line.code);
        if let Some(label) = label
            && matches!(self.part, ListingPart::Text | ListingPart::Bytes)
        {
            self.assembly.label(label)?;
        }
        let (word, rest) = split_word(code);
        let has_own_text = matches!(self.format, ClrxFormat::Amdcl2 | ClrxFormat::Catalyst);
        match word.as_str() {
            "" => {}
            // Without --gpuType, clrxdisasm says Cape Verde where the file says nothing.
            ".gpu" => {
                self.gpu = Some(match (target, self.format) {
                    (Some(target), ClrxFormat::Gallium | ClrxFormat::Raw) => target,
                    _ => Gpu::named(rest)?,
                })
            }
            ".arch_minor" | ".arch_stepping" if self.format == ClrxFormat::Rocm => {
                self.version[usize::from(word == ".arch_stepping")] = rest.parse().ok();
                let major = self.gpu.map(|gpu| gpu.name()).map(|name| &name[..name.len() - 2]);
                let exact = major
                    .zip(self.version[0].zip(self.version[1]))
                    .map(|(major, (minor, step))| Gpu::named(&format!("{major}{minor}{step:x}")));
                self.gpu = exact.and_then(|exact| exact.ok()).or(self.gpu);
            }
            ".target" => self.gpu = Some(Gpu::named(rest.trim_matches('"').rsplit("--").next().unwrap_or(rest))?),
            ".hsalayout" => return Err("the HSA layout is not supported; run clrxdisasm without -L".to_owned()),
            ".32bit" if self.format == ClrxFormat::Amdcl2 => {
                return Err("code for 32-bit addresses is not supported".to_owned());
            }
            ".64bit" => self.has_long_pointers = true,
            ".globaldata" | ".rodata" => self.data = Some(self.open(self.data, ".rodata", ListingPart::Bytes, line)),
            ".kernel" => {
                self.kernels.push(ListedKernel { name: rest.to_owned(), line: line.number, ..ListedKernel::default() });
                self.part = ListingPart::Other;
            }
            ".config" | ".hsaconfig" => {
                // It opens a second time after `.control_directive`.
                let config = Config::new(self.format, word == ".hsaconfig", self.has_long_pointers);
                self.kernel()?.config.get_or_insert(config);
                self.part = ListingPart::Config;
            }
            ".text" if !has_own_text => self.text = Some(self.open(self.text, ".text", ListingPart::Text, line)),
            ".metadata" | ".setup" | ".text" if word == ".text" || self.format == ClrxFormat::Amdcl2 => {
                let (index, part) = [(".metadata", 0, ListingPart::Bytes), (".setup", 1, ListingPart::Bytes)]
                    .into_iter()
                    .find(|entry| entry.0 == word)
                    .map_or((2, ListingPart::Text), |entry| (entry.1, entry.2));
                let known = self.kernel()?.chunks[index];
                self.kernel()?.chunks[index] = Some(self.open(known, &word, part, line));
            }
            _ if self.part == ListingPart::Text => return self.text_line(&word, rest, code, line),
            ".byte" | ".int" | ".long" | ".fill" | ".skip" if self.part == ListingPart::Bytes => {
                return self.assembly.data(&word, rest, line).unwrap_or(Ok(()));
            }
            ".byte" | ".int" | ".long" | ".fill" => {}
            _ if IGNORED.split_whitespace().any(|ignored| ignored == word) => {
                self.part = if rest.is_empty() || word == ".bssdata" { ListingPart::Other } else { self.part };
            }
            _ if !word.starts_with('.') => return Err(format!("`{word}` is no directive, and stands outside `.text`")),
            _ if self.part == ListingPart::Config => {
                self.kernel()?.config.as_mut().map_or(Ok(()), |config| config.set(&word, rest))?
            }
            _ if self.format == ClrxFormat::Amdcl2 => return Err(format!("the directive `{word}` is not known here")),
            // The other formats have many settings for the driver alone.
            _ => self.part = if rest.is_empty() { ListingPart::Other } else { self.part },
        }
        Ok(())
    }

    fn text_line(&mut self, word: &str, rest: &str, code: &str, line: &Line) -> Outcome {
        if let Some(outcome) = self.assembly.data(word, rest, line) {
            return outcome;
        } else if word.starts_with('.') {
            let is_harmless =
                self.format != ClrxFormat::Amdcl2 && [".global", ".size", ".kcode", ".kcodeend"].contains(&word);
            return if is_harmless { Ok(()) } else { Err(format!("the directive `{word}` is not known here")) };
        }
        let gpu = self.gpu.ok_or("no `.gpu` line comes before the code; name the GPU with --target")?;
        let lower = code.to_ascii_lowercase();
        let is_implied = |(part, name, _): &&(&str, &str, &str)| word.contains(part) && !lower.contains(name);
        let implied =
            IMPLIED.iter().find(is_implied).map_or(String::new(), |(_, name, value)| format!(" {name}:{value}"));
        let offset = lower.split_once("inst_offset:").and_then(|(_, rest)| isa::parse_number(&split_word(rest).0));
        if gpu.isa().is(isa::sets::RDNA) && line.bytes.is_empty() && offset.is_some_and(|offset| offset >= 1024) {
            self.doubtful.get_or_insert(line.number);
        }
        self.assembly.instruction(gpu.isa(), &format!("{code}{implied}"), line)
    }

    /// Goes on in a chunk, or starts it, and returns it.
    fn open(&mut self, chunk: Option<usize>, name: &str, part: ListingPart, line: &Line) -> usize {
        match chunk {
            Some(chunk) => self.assembly.current = chunk,
            None => self.assembly.start_chunk(name, part == ListingPart::Text, line.number),
        }
        self.part = part;
        self.assembly.current
    }

    fn kernel(&mut self) -> std::result::Result<&mut ListedKernel, String> {
        Ok(self.kernels.last_mut().ok_or("no `.kernel` line comes before this one")?)
    }

    fn finish(mut self, gpu: Gpu) -> Result<Program<'static>> {
        let header = if self.format == ClrxFormat::Amdcl2 { amdcl2::HEADER_SIZE } else { 0 };
        self.kernels.iter().filter_map(|kernel| kernel.chunks[2]).fold(0u64, |end, index| {
            let chunk = &mut self.assembly.chunks[index];
            chunk.address = end.next_multiple_of(256) + header;
            chunk.address + chunk.bytes.len() as u64
        });
        self.data.into_iter().for_each(|index| self.assembly.chunks[index].address = DATA_ADDRESS);
        let patches = self.assembly.link(DRIVER_PLACEHOLDER)?;
        let functions = if self.text.is_some() {
            self.shared_functions(gpu)?
        } else {
            self.kernels.iter().map(|listed| self.own_function(gpu, listed)).collect::<Result<_>>()?
        };
        let mut program = Program::new("", gpu, functions);
        let bytes = self.data.map_or(&[][..], |index| &self.assembly.chunks[index].bytes);
        program.data = Data {
            address: DATA_ADDRESS,
            size: bytes.len(),
            pieces: vec![(0, Cow::Borrowed(bytes))],
            ..Data::default()
        };
        program.relocations = ObjectImage { patches, ..ObjectImage::default() }.relocations();
        program.notes.extend(self.assembly.notes());
        program.notes.extend(self.doubtful.map(|line| format!("line {line}: clrxdisasm drops the sign of this GPU's offsets, so this one may be 2048 too high; run it with -h, or give the binary")));
        Ok(program.into_owned())
    }

    /// A kernel that has a `.text` of its own.
    fn own_function(&self, gpu: Gpu, listed: &ListedKernel) -> Result<Function<'_>> {
        let place = Place::Line(listed.line);
        let [metadata, settings, text] = listed.chunks.map(|index| index.map(|index| &self.assembly.chunks[index]));
        let fields = |chunk: Option<&'_ super::assembly::Chunk>, what| chunk.map(|chunk| (chunk.bytes.clone(), what));
        let kernel = match (
            &listed.config,
            fields(metadata, "the kernel's `.metadata`"),
            fields(settings, "the kernel's `.setup`"),
        ) {
            (Some(config), ..) => Some(config.finish()),
            (None, Some(metadata), Some(settings)) => {
                let (setup, _) = setup::from_header(Fields { bytes: &settings.0, place, what: settings.1 })?;
                Some(Kernel { setup, ..amdcl2::kernel(Fields { bytes: &metadata.0, place, what: metadata.1 })? })
            }
            _ => Some(Kernel {
                defect: Some("the listing has no `.config` for it; run clrxdisasm with -dCfs"),
                ..Kernel::default()
            }),
        };
        let function = Function::new(
            gpu,
            &listed.name,
            text.map_or(0, |text| text.address),
            text.map_or(&[], |text| &text.bytes),
            kernel,
        );
        self.check_end(&function, listed)?;
        Ok(function)
    }

    /// The kernels of a listing that has one `.text`, with a label for each.
    fn shared_functions(&self, gpu: Gpu) -> Result<Vec<Function<'_>>> {
        let chunk = &self.assembly.chunks[self.text.unwrap_or(0)];
        let section = Section {
            name: b".text",
            address: 0,
            bytes: &chunk.bytes,
            place: Place::Line(chunk.line),
            is_code: true,
            is_compressed: false,
        };
        let mut image = ObjectImage { sections: vec![section], ..ObjectImage::default() };
        let listed: rustc_hash::FxHashMap<&str, &ListedKernel> =
            self.kernels.iter().map(|listed| (listed.name.as_str(), listed)).collect();
        for (name, _, offset) in self
            .assembly
            .labels
            .iter()
            .filter(|label| Some(label.1) == self.text && !code_object::is_local_label(&label.0))
        {
            let kind = if listed.contains_key(name.as_str()) { STT_FUNC } else { object::elf::STT_OBJECT };
            image.symbols.push(Symbol { name: name.clone(), kind, section: Some(0), address: *offset as u64, size: 0 });
        }
        if let Some(missing) =
            self.kernels.iter().find(|listed| self.assembly.address_of(&listed.name, self.text).is_none())
        {
            return Err(Place::Line(self.last_line)
                .error(format!("the code of `{}` is missing, so the listing is cut off", missing.name)));
        }
        let mut functions = Vec::new();
        for symbol in code_object::function_symbols(&image, gpu.isa()) {
            let (whole, listed) = (image.contents(&symbol, "a kernel")?, listed.get(symbol.name.as_str()));
            let kernel = listed.and_then(|listed| listed.config.as_ref()).map(Config::finish);
            // With `.config`, the header is left empty.
            let skipped = if whole.bytes.starts_with(&[0; 256]) || setup::has_header(whole) { 256 } else { 0 };
            let function = Function::new(
                gpu,
                &symbol.name,
                symbol.address + skipped,
                whole.bytes.get(skipped as usize..).unwrap_or_default(),
                kernel,
            );
            if self.format == ClrxFormat::Rocm
                && let Some(listed) = listed
            {
                self.check_end(&function, listed)?;
            }
            functions.push(function);
        }
        Ok(functions)
    }

    /// Control must not run off the end of the last kernel, apart from padding.
    fn check_end(&self, function: &Function, listed: &ListedKernel) -> Result<()> {
        let meanings = isa::decode_all(function.isa, &function.code, 0).filter_map(|(_, decoded)| match decoded {
            Decoded::Valid(instruction) if instruction.row.name() != "s_nop" => Some(instruction.row.meaning),
            _ => None,
        });
        if self.kernels.last().is_some_and(|last| last.line == listed.line)
            && !meanings.last().is_some_and(|last| last.is_final())
        {
            return Err(Place::Line(self.last_line)
                .error("the kernel stops here without `s_endpgm`, so the listing is cut off"));
        }
        Ok(())
    }
}
