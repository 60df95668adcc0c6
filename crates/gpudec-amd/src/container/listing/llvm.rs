//! Listings in the syntax of LLVM or close to it: those of `clang -S`, `llvm-objdump -d`, amdgpu-dis, Radeon GPU Analyzer
//! and gpudec. They are assembled into what an object file would hold, and then read as one.

use gpudec_core::{Lines, Place, Result};
use object::elf::{STT_FUNC, STT_NOTYPE, STT_OBJECT};
use rustc_hash::FxHashMap;

use super::assembly::{Assembly, Outcome};
use super::descriptors::Structure;
use super::line::{Line, split_label, split_word, strings};
use crate::container::code_object::{self, NOTE_YAML, OS_ABI_HSA, OS_ABI_PAL, is_local_label};
use crate::container::dwarf::join_path;
use crate::container::image::{ElfNote, ObjectImage, STT_KERNEL, Section, Symbol};
use crate::isa::parse_number;
use crate::{Gpu, Program};

/// Directives that would change what the other lines mean.
const UNSUPPORTED: [&str; 9] = [".macro", ".rept", ".irp", ".irpc", ".if", ".ifdef", ".ifndef", ".include", ".incbin"];
const METADATA: [&str; 3] = [".amdgpu_metadata", ".amd_amdgpu_hsa_metadata", ".amdgpu_pal_metadata"];
/// The families that AMD's tools name in `asic(...)`, and a GPU that has the instructions of each.
const FAMILIES: [(&str, &str); 12] = [
    ("si", "gfx600"),
    ("ci", "gfx700"),
    ("vi", "gfx803"),
    ("gfx9", "gfx900"),
    ("gfx10", "gfx1011"),
    ("gfx10_1", "gfx1011"),
    ("gfx10_3", "gfx1030"),
    ("gfx11", "gfx1100"),
    ("gfx11_5", "gfx1150"),
    ("gfx12", "gfx1200"),
    ("mi200", "gfx90a"),
    ("mi300", "gfx942"),
];

/// Whether a line is one that a listing can start with.
pub(super) fn is_start(line: &Line) -> bool {
    let is_directive =
        line.code.strip_prefix('.').is_some_and(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()));
    is_directive
        || matches!(split_label(&line.code), (Some(_), ""))
        || line.is_instruction()
        || shader_name(&line.code).is_some()
}

fn shader_name(code: &str) -> Option<&str> {
    let (word, name) = split_word(code);
    (word == "shader" && !name.is_empty() && !name.contains(' ')).then_some(name)
}

/// The GPU and the size of wavefront in the comment that gpudec puts above a function.
fn own_heading(line: &Line) -> Option<(Gpu, u32)> {
    let (gpu, lanes) = line
        .whole
        .trim()
        .strip_prefix("// ")?
        .to_ascii_lowercase()
        .split_once(", wave")
        .map(|(gpu, lanes)| (Gpu::named(gpu), lanes.parse()))?;
    gpu.ok().zip(lanes.ok())
}

pub(super) fn named_gpu(lines: &[Line]) -> Result<Option<Gpu>> {
    let name = |line: &Line| {
        let (word, rest) = split_word(&line.code);
        let text = line.whole.to_ascii_lowercase();
        let after = |mark: &str| {
            text.split_once(mark).and_then(|(_, rest)| rest.split(['"', '\'', ' ', ')']).next()).map(str::to_owned)
        };
        match word.as_str() {
            ".amdgcn_target" | ".amd_amdgpu_isa" | "amdhsa.target:" => after("-gfx").map(|name| format!("gfx{name}")),
            ".hsa_code_object_isa" => match rest.split(',').map_while(parse_number).collect::<Vec<_>>()[..] {
                [major, minor, step] => Some(format!("gfx{major}{minor}{step:x}")),
                _ => None,
            },
            _ if line.code.is_empty() => after("-mcpu=").or(own_heading(line).map(|heading| heading.0.to_string())),
            _ => after("asic(")
                .map(|name| FAMILIES.iter().find(|family| family.0 == name).map_or(name, |family| family.1.to_owned()))
                .filter(|name| Gpu::named(name).is_ok()),
        }
    };
    let first = lines.iter().filter(|line| !line.is_instruction()).find_map(|line| Some((name(line)?, line.number)));
    first.map(|(name, line)| Gpu::named(&name).map_err(|cause| Place::Line(line).error(cause))).transpose()
}

struct SettingsBlock {
    structure: Structure,
    chunk: usize,
    offset: usize,
    line: usize,
    settings: FxHashMap<String, String>,
}

#[derive(Default)]
struct LlvmReader {
    assembly: Assembly,
    /// The chunk that each section goes on in.
    sections: FxHashMap<String, usize>,
    /// Whether lines belong to a section that says nothing of the code, or stand after a shader's `end`.
    is_skipping: bool,
    /// Whether a function or an object starts at the next bytes, which may then lie anywhere.
    labels_waiting: Vec<String>,
    /// Whether llvm-objdump has left out zeros.
    has_gap: bool,
    shader: Option<String>,
    kinds: FxHashMap<String, u8>,
    sizes: FxHashMap<String, String>,
    blocks: Vec<SettingsBlock>,
    metadata: Vec<(String, usize)>,
    comment: Vec<u8>,
    files: FxHashMap<String, String>,
    /// The chunk and offset of each `.loc`, with its file's number and its line.
    locations: Vec<(usize, usize, String, u32)>,
    version: Option<u8>,
    wave_sizes: FxHashMap<String, u32>,
    next_wave_size: Option<u32>,
}

pub(super) fn read(all: &[Line], start: usize, gpu: Gpu) -> Result<Program<'static>> {
    let mut reader = LlvmReader {
        next_wave_size: all[..start].iter().rev().find_map(own_heading).map(|heading| heading.1),
        ..LlvmReader::default()
    };
    reader.enter_section(".text", "", all[start].number);
    let mut lines = all[start..].iter();
    while let Some(line) = lines.next() {
        reader.line(gpu, line, &mut lines).map_err(|cause| Place::Line(line.number).error(cause))?;
    }
    reader.place_labels(None).map_err(|cause| Place::Line(all.len()).error(cause))?;
    let is_dump = all.iter().any(|line| line.code.to_ascii_lowercase().starts_with("disassembly of section"));
    let dialect = match () {
        _ if reader.shader.is_some() => "listing of AMD's shader compiler",
        _ if is_dump => "llvm-objdump listing",
        _ => "assembly listing",
    };
    // A mask of 64 lanes is written `vcc`, and one of 32 `vcc_lo`.
    let has_wide_masks = all.iter().any(|line| line.names("vcc") && line.word().starts_with("v_"));
    let mut program = reader.finish(gpu, has_wide_masks)?;
    program.container = dialect.to_owned();
    Ok(program)
}

impl LlvmReader {
    fn enter_section(&mut self, name: &str, flags: &str, line: usize) {
        let (name, flags) = (name.to_ascii_lowercase(), flags.to_ascii_lowercase());
        let is_code = name.starts_with(".text")
            || flags.contains("#execinstr")
            || flags.split('"').nth(1).is_some_and(|flags| flags.contains('x'));
        self.is_skipping = !is_code && ![".rodata", ".comment"].iter().any(|known| name.starts_with(known));
        match self.sections.get(&name) {
            Some(&chunk) => self.assembly.current = chunk,
            None => self.start_chunk(&name, is_code, line),
        }
    }

    fn start_chunk(&mut self, name: &str, is_code: bool, line: usize) {
        self.assembly.start_chunk(name, is_code, line);
        self.sections.insert(name.to_owned(), self.assembly.current);
    }

    /// Defines the labels that wait for the next bytes, which are those of `line`.
    fn place_labels(&mut self, line: Option<&Line>) -> Outcome {
        if let Some((address, line)) = line.and_then(|line| Some((line.address?, line.number))) {
            let starts_symbol = self.labels_waiting.iter().any(|label| !is_local_label(label));
            let chunk = self.assembly.chunk();
            let end = chunk.stated.map(|start| start + chunk.bytes.len() as u64);
            if chunk.bytes.is_empty() {
                chunk.stated = Some(address);
            } else if starts_symbol && end.is_some_and(|end| end != address) {
                let (name, is_code) = (chunk.name.clone(), chunk.is_code);
                self.start_chunk(&name, is_code, line);
                self.assembly.chunk().stated = Some(address);
            } else if self.has_gap
                && let Some(zeros) = end.and_then(|end| address.checked_sub(end))
            {
                self.assembly.push(&[0], zeros as usize)?;
            }
        }
        self.has_gap = false;
        std::mem::take(&mut self.labels_waiting).iter().try_for_each(|label| self.assembly.label(label))
    }

    fn line(&mut self, gpu: Gpu, line: &Line, following: &mut std::slice::Iter<Line>) -> Outcome {
        self.next_wave_size = own_heading(line).map(|heading| heading.1).or(self.next_wave_size);
        let (label, code) = split_label(&line.code);
        let (word, rest) = split_word(code);
        if let Some(name) = shader_name(code) {
            self.place_labels(None)?;
            self.start_chunk(".text", true, line.number);
            // The shaders of a pipeline are all called `main`.
            let name =
                if self.kinds.contains_key(name) { format!("{name}.{}", self.kinds.len()) } else { name.to_owned() };
            self.kinds.insert(name.clone(), STT_FUNC);
            self.labels_waiting.push(name.clone());
            (self.shader, self.is_skipping) = (Some(name), false);
            return Ok(());
        }
        if !self.is_skipping
            && let Some(label) = label
        {
            self.labels_waiting.push(label.to_owned());
            self.wave_sizes
                .extend(self.next_wave_size.take_if(|_| !is_local_label(label)).map(|lanes| (label.to_owned(), lanes)));
        }
        let first = rest.split(',').next().unwrap_or_default().trim().trim_matches('"');
        let after_first = rest.split_once(',').map_or("", |parts| parts.1.trim());
        match word.as_str() {
            "" if label.is_some() && line.address.is_some() && !self.is_skipping => self.place_labels(Some(line))?,
            "" => {}
            ".text" | ".rodata" | ".data" | ".bss" | ".section" => {
                self.place_labels(None)?;
                self.enter_section(if word == ".section" { first } else { &word }, after_first, line.number);
            }
            "disassembly" if rest.to_ascii_lowercase().starts_with("of section") => {
                self.place_labels(None)?;
                self.sections.clear();
                self.enter_section(rest["of section".len()..].trim().trim_end_matches(':'), "", line.number);
            }
            ".type" => {
                let kind = if after_first.to_ascii_lowercase().contains("function") { STT_FUNC } else { STT_OBJECT };
                self.kinds.entry(first.to_owned()).or_insert(kind);
            }
            ".amdgpu_hsa_kernel" => _ = self.kinds.insert(first.to_owned(), STT_KERNEL),
            ".size" => _ = self.sizes.insert(first.to_owned(), after_first.to_owned()),
            ".set" | ".equ" => _ = self.assembly.definitions.insert(first.to_owned(), after_first.to_owned()),
            ".ident" => self.comment.extend(strings(rest).concat()),
            ".amdhsa_code_object_version" => self.version = rest.parse().ok(),
            ".file" => {
                let path = strings(rest)
                    .iter()
                    .take(2)
                    .fold(String::new(), |path, part| join_path(&path, &String::from_utf8_lossy(part)));
                self.files.insert(split_word(rest).0, path);
            }
            ".amdhsa_kernel" | ".amd_kernel_code_t" => self.block(&word, first, line, following)?,
            _ if METADATA.contains(&word.as_str()) => {
                let text: Vec<&str> = until_end(&word, following)?.iter().map(|line| line.whole).collect();
                self.metadata.push((text.join("\n"), line.number));
            }
            _ if UNSUPPORTED.contains(&word.as_str()) => {
                return Err(format!("`{word}` is not supported; assemble the file, and give the object"));
            }
            _ if self.is_skipping => {}
            _ => return self.contents(gpu, &word, rest, code, line),
        }
        Ok(())
    }

    /// A line that may make bytes.
    fn contents(&mut self, gpu: Gpu, word: &str, rest: &str, code: &str, line: &Line) -> Outcome {
        if let Some(shader) = self.shader.clone()
            && (word == "end" || word.contains('('))
        {
            self.wave_sizes.extend(
                word.strip_prefix("wave_size(")
                    .and_then(|rest| rest.trim_end_matches(')').parse().ok())
                    .map(|lanes| (shader.clone(), lanes)),
            );
            if word == "end" {
                self.place_labels(None)?;
                self.sizes.insert(shader, self.assembly.chunk().bytes.len().to_string());
                self.is_skipping = true;
            }
            return Ok(());
        }
        if word == "..." {
            self.has_gap = true;
            return Ok(());
        } else if let Some((name, value)) = code.split_once('=').filter(|(name, _)| !name.trim().contains(' ')) {
            self.assembly.definitions.insert(name.trim().to_owned(), value.to_owned());
            return Ok(());
        } else if word == ".loc" {
            let (file, rest) = split_word(rest);
            let offset = self.assembly.chunk().bytes.len();
            self.locations.push((self.assembly.current, offset, file, split_word(rest).0.parse().unwrap_or(0)));
            return Ok(());
        }
        self.place_labels(Some(line))?;
        match self.assembly.data(word, rest, line) {
            Some(outcome) => outcome,
            None if word.starts_with('.') => Ok(()),
            None => self.assembly.instruction(gpu.isa(), code, line),
        }
    }

    fn block(&mut self, directive: &str, name: &str, line: &Line, following: &mut std::slice::Iter<Line>) -> Outcome {
        let structure = if directive == ".amdhsa_kernel" { Structure::Descriptor } else { Structure::Header };
        if structure == Structure::Descriptor {
            let symbol = format!("{name}.kd");
            self.kinds.insert(symbol.clone(), STT_OBJECT);
            self.labels_waiting.retain(|label| *label != symbol);
            self.labels_waiting.push(symbol);
        }
        self.place_labels(None)?;
        let setting = |line: &Line| {
            let (name, value) = split_word(&line.code);
            (name.trim_start_matches(".amdhsa_").to_owned(), value.trim_start_matches('=').to_owned())
        };
        let settings = until_end(directive, following)?.iter().map(setting).collect();
        let offset = self.assembly.chunk().bytes.len();
        self.blocks.push(SettingsBlock {
            structure,
            chunk: self.assembly.current,
            offset,
            line: line.number,
            settings,
        });
        self.assembly.push(&[0], structure.size())
    }

    fn finish(mut self, gpu: Gpu, has_wide_masks: bool) -> Result<Program<'static>> {
        let assembly = &mut self.assembly;
        assembly.lay_out();
        let patches = assembly.link(0)?;
        for block in &self.blocks {
            let built = block.structure.build(gpu.isa(), &mut |name| {
                Some(assembly.value(block.settings.get(name)?).map(|value| value as u64))
            });
            let bytes = built
                .map_err(|name| Place::Line(block.line).error(format!("the value of `{name}` is not understood")))?;
            assembly.chunks[block.chunk].bytes[block.offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        let mut symbols = Vec::new();
        for (name, chunk, offset) in assembly.labels.clone() {
            let size = self.sizes.get(&name).and_then(|size| assembly.value(size)).map_or(0, |size| size as u64);
            let (size, kind) = if name.ends_with(".kd") {
                (64, STT_OBJECT)
            } else {
                (size, self.kinds.get(&name).copied().unwrap_or(STT_NOTYPE))
            };
            symbols.push(Symbol {
                name,
                kind,
                section: Some(chunk),
                address: assembly.chunks[chunk].address + offset as u64,
                size,
            });
        }
        let section = |name: &'static [u8], bytes| Section {
            name,
            address: 0,
            bytes,
            place: Place::Whole,
            is_code: false,
            is_compressed: false,
        };
        let sections = assembly.chunks.iter().map(|chunk| Section {
            name: if chunk.bytes.is_empty() { b"" } else { chunk.name.as_bytes() },
            address: chunk.address,
            place: Place::Line(chunk.line),
            is_code: chunk.is_code,
            ..section(b"", &chunk.bytes)
        });
        let notes = self.metadata.iter().map(|(text, line)| ElfNote {
            owner: b"AMD",
            kind: NOTE_YAML,
            bytes: text.as_bytes(),
            place: Place::Line(*line),
        });
        let is_pal = self.metadata.iter().any(|(text, _)| text.contains(".hardware_stages"));
        let image = ObjectImage {
            os_abi: if is_pal { OS_ABI_PAL } else { OS_ABI_HSA },
            abi_version: self.version.map_or(0, |version| version.saturating_sub(2)),
            sections: sections.chain([section(b".comment", &self.comment)]).collect(),
            notes: notes.collect(),
            symbols,
            patches,
            ..ObjectImage::default()
        };
        let mut program = code_object::read(&image, gpu)?.into_owned();
        for function in
            program.functions.iter_mut().filter(|function| !function.is_kernel() && function.stage.is_none())
        {
            let stated = self.wave_sizes.get(&function.name).copied().or(has_wide_masks.then_some(64));
            function.isa = function.isa.with_wave_size(stated.unwrap_or(function.isa.wave_size()));
        }
        let numbers: FxHashMap<&String, usize> = self.files.keys().zip(0..).collect();
        let rows = self.locations.iter().filter_map(|(chunk, offset, file, line)| {
            Some((assembly.chunks[*chunk].address + *offset as u64, Some((*numbers.get(file)?, *line))))
        });
        let located = if self.locations.is_empty() { &[] } else { &program.functions[..] };
        let ends = located.iter().map(|function| (function.address + function.code.len() as u64, None));
        program.lines = Lines::new(self.files.values().cloned().collect(), rows.chain(ends)).into();
        program.notes.extend(assembly.notes());
        Ok(program)
    }
}

/// The lines up to the one that ends a directive's block.
fn until_end<'a, 'b>(
    directive: &str,
    lines: &mut std::slice::Iter<'a, Line<'b>>,
) -> std::result::Result<&'a [Line<'b>], String> {
    let (end, all) = (format!(".end_{}", &directive[1..]), lines.as_slice());
    let count = lines
        .position(|line| line.word() == end)
        .ok_or_else(|| format!("no `{end}` follows, so the listing is cut off"))?;
    Ok(&all[..count])
}
