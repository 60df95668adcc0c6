//! What must hold for any bytes at all. Each public function is a target of `fuzz/`, and panics at a fault.

use std::collections::HashMap;
use std::io;

use gpudec::{DecompileOptions, GraphFormat, Program, ReadOptions, TextOptions};
use gpudec_amd::{Gpu, isa};
use gpudec_intel::Device;
use gpudec_intel::dump::{self, Options};

/// Before the name of each file of a dump folder, which a line feed follows.
const NEXT_FILE: &[u8] = b"\x0c\x0c";

/// Every container and listing of every vendor, through `info`, `extract`, `disasm` and `cfg`.
pub fn open(bytes: &[u8]) {
    _ = gpudec::extract(bytes, &options(None));
    programs(bytes, &options(None)).for_each(|program| list(&program));
}

/// A file, or bare code after a line with its GPU. Its length says whether idioms are restored.
pub fn decompile(input: &[u8]) {
    let (gpu, bytes) = first_line(input).filter(|(gpu, _)| Gpu::named(gpu).is_ok()).unzip();
    let mut how = DecompileOptions::default();
    how.literal = input.len() % 8 == 1;
    for program in programs(bytes.unwrap_or(input), &options(gpu)) {
        if let Ok(decompiled) = program.decompile(&how) {
            assert!(decompiled.is_complete() || decompiled.source.contains("unsupported_"), "a gap has no mark");
        }
    }
}

pub fn shader(bytes: &[u8]) {
    open(bytes);
    decompile(bytes);
}

/// Bare code after a line with its GPU. What claims to be exact must assemble to the same instruction.
pub fn amd_code(input: &[u8]) {
    let Some((Ok(gpu), code)) = bare_code(input).map(|(gpu, code)| (Gpu::named(gpu), code)) else { return };
    for (address, _) in isa::decode_all(gpu.isa(), code, 0) {
        if let Some((text, true)) = isa::decode(gpu.isa(), &code[address as usize..]).map(|own| own.text()) {
            let again = isa::assemble(gpu.isa(), &text, None).map(|assembled| isa::decode(gpu.isa(), &assembled.bytes));
            assert_eq!(again.map(|again| again.map(|again| again.to_string())), Ok(Some(text)));
        }
    }
}

/// Bare code after a line with its GPU. The text of an instruction must read as the same instruction.
pub fn intel_code(input: &[u8]) {
    let Some((Some(device), code)) = bare_code(input).map(|(gpu, code)| (Device::named(gpu), code)) else { return };
    let isa = gpudec_intel::isa::Isa::of(device.platform);
    for text in (0..code.len()).step_by(8).filter_map(|at| Some(isa.decode(&code[at..])?.text())) {
        assert_eq!(isa.parse(&text).map(|parsed| parsed.instruction.text()), Ok(text.clone()));
    }
}

/// Dumping assembles the dump again.
pub fn intel_binary(bytes: &[u8]) {
    open(bytes);
    _ = dump::disassemble(bytes, &Options::default());
}

/// The files of a folder, with their listings.
pub fn intel_dump(input: &[u8]) {
    let (mut files, mut rest) = (HashMap::new(), input);
    while let Some(at) = rest.windows(NEXT_FILE.len()).rposition(|window| window == NEXT_FILE) {
        files.extend(first_line(&rest[at + NEXT_FILE.len()..]));
        rest = &rest[..at];
    }
    let read = |name: &str| files.get(name).map(|bytes| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into());
    let device = first_line(rest).and_then(|(device, _)| Device::named(device));
    _ = dump::assemble(&read, &Options { device, ..Options::default() });
}

fn first_line(input: &[u8]) -> Option<(&str, &[u8])> {
    let end = input.iter().position(|&byte| byte == b'\n')?;
    Some((str::from_utf8(&input[..end]).ok()?, &input[end + 1..]))
}

/// Lists the code, and explains its start.
fn bare_code(input: &[u8]) -> Option<(&str, &[u8])> {
    let (gpu, code) = first_line(input)?;
    let options = options(Some(gpu));
    programs(code, &options).for_each(|program| list(&program));
    _ = gpudec::explain(&hex::encode(&code[..code.len().min(16)]), &options);
    Some((gpu, code))
}

fn options(gpu_of_bare_code: Option<&str>) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.target, options.raw) = (gpu_of_bare_code.map(str::to_owned), gpu_of_bare_code.is_some());
    options.most_unpacked_bytes = Some(1 << 20);
    options
}

fn programs<'a>(bytes: &'a [u8], options: &ReadOptions) -> impl Iterator<Item = Program<'a>> + use<'a> {
    gpudec::read(bytes, options).into_iter().flat_map(|contents| contents.programs)
}

fn list(program: &Program) {
    serde_json::to_writer(io::sink(), &program.info()).unwrap();
    let functions: Vec<_> = program.disassemble(None).into_iter().flatten().collect();
    for function in &functions {
        function.write_text(&TextOptions::default(), &mut io::sink()).unwrap();
        function.write_json_lines(&mut io::sink()).unwrap();
    }
    gpudec::write_graph(&functions, GraphFormat::Svg, &mut io::sink()).unwrap();
}
