//! The kernels of one binary, whatever its container.

use std::borrow::Cow;

use gpudec_core::{
    FunctionInfo, KernelInfo, Listing, Place, ProgramInfo, Result, TokenInfo, Vendor, demangle, printable, symbol,
};

use crate::container::elf::Elf;
use crate::container::patch_tokens::{Binary, Token};
use crate::container::record::Reader;
use crate::container::{Embedded, ProgramFormat, open_cl, token_info, ze_info, zebin};
use crate::isa::Isa;
use crate::{Device, listing};

pub struct Program<'a> {
    pub device: Device,
    pub functions: Vec<Function<'a>>,
    pub notes: Vec<String>,
    container: String,
    inside: Vec<String>,
    tokens: Vec<Token<'a>>,
}

/// A kernel with the subroutines that it calls. Its addresses start at 0.
#[derive(Default)]
pub struct Function<'a> {
    pub name: String,
    code: Cow<'a, [u8]>,
    /// With its SIMD width.
    kernel: Option<(KernelInfo, u32)>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Program<'a> {
    pub fn raw(code: &'a [u8], device: Device) -> Program<'a> {
        let function = Function { name: "raw".to_owned(), code: code.into(), ..Function::default() };
        Program::new(device, "bare machine code", vec![function])
    }

    fn new(device: Device, container: &str, functions: Vec<Function<'a>>) -> Program<'a> {
        Program {
            device,
            functions,
            notes: Vec::new(),
            container: container.to_owned(),
            inside: Vec::new(),
            tokens: Vec::new(),
        }
    }

    /// `fallback` is the device if the binary names none that is known.
    pub fn read(embedded: &Embedded<'a>, fallback: Option<Device>) -> Result<Program<'a>> {
        let (mut file, mut inside) = (Reader { rest: embedded.bytes, offset: embedded.start }, Vec::new());
        if ProgramFormat::of(file.rest) == Some(ProgramFormat::OpenCl) {
            file = open_cl::device_binary(&Elf::read(file)?, file)?.1;
            inside.push("an OpenCL ELF file".to_owned());
        }
        inside.extend(embedded.member.iter().map(|name| format!("the archive member `{name}`")));
        let choose = |own: Option<Device>| {
            let cause =
                "this program is for an Intel GPU that is not known; a target can name one with the same instructions";
            own.map(|own| own.refined(embedded.device()))
                .or(embedded.device())
                .or(fallback)
                .ok_or_else(|| file.error(cause))
        };
        let program = match ProgramFormat::of(file.rest) {
            Some(ProgramFormat::Zebin) => {
                let elf = Elf::read(file)?;
                Program::of_zebin(choose(elf.device())?, elf, file.offset)
            }
            _ => {
                let binary = Binary::read(file)?;
                Program::of_tokens(choose(binary.device())?, binary)
            }
        };
        Ok(Program { inside, ..program })
    }

    fn of_tokens(device: Device, binary: Binary<'a>) -> Program<'a> {
        let mut program = Program {
            tokens: binary.tokens,
            ..Program::new(device, &format!("Intel patch tokens, version {}", binary.version), Vec::new())
        };
        for kernel in binary.kernels {
            let name = kernel.plain_name().into_owned();
            program.notes.extend(
                (kernel.checksum != kernel.right_checksum())
                    .then(|| format!("the checksum of `{name}` is wrong, so the driver will refuse it")),
            );
            program.functions.push(Function {
                name,
                kernel: Some(token_info::kernel(&kernel.tokens)),
                code: kernel.code,
                tokens: kernel.tokens,
            });
        }
        program
    }

    fn of_zebin(device: Device, elf: Elf<'a>, start: u64) -> Program<'a> {
        let mut program = Program::new(device, "Intel zebin", Vec::new());
        let described = elf.of_kind(zebin::ZE_INFO).next().map(|index| {
            let place = Place::Offset(start + elf.skeleton.sections[index].offset);
            ze_info::kernels(&elf.contents[index]).map_err(|cause| {
                program
                    .notes
                    .push(format!("{place}`.ze_info` cannot be read, so the kernels are not described: {cause}"))
            })
        });
        let mut kernels = described.and_then(|kernels| kernels.ok()).unwrap_or_default();
        for (index, code) in elf.contents.iter().enumerate() {
            // Older compilers put the functions that kernels share in a section without a kernel's name.
            let name =
                elf.kernel_name(index).or_else(|| Some(elf.name(index).into_owned()).filter(|name| name == ".text"));
            program.functions.extend(name.map(|name| Function {
                kernel: kernels.remove(&name),
                name,
                code: code.clone(),
                tokens: Vec::new(),
            }));
        }
        program
    }

    pub fn listing(&self, position: usize) -> Listing<'_> {
        let Function { name, code, kernel, .. } = &self.functions[position];
        let width = kernel.as_ref().map_or(String::new(), |(_, width)| format!(", SIMD{width}"));
        let declared = demangle(name).map_or(String::new(), |name| format!("// {}\n", printable(&name)));
        // IGA's labels have no quotes, dots or dollars, and must not pass for our own or for registers.
        let is_label =
            symbol(name) == *name && !name.contains(['.', '$']) && !name.ends_with(|last: char| last.is_ascii_digit());
        let title =
            format!("// {}{width}\n{declared}{}{}:\n", self.device, if is_label { "" } else { "// " }, printable(name));
        listing::list(Isa::of(self.device.platform), name, code, title, listing::AddressMarks::default())
    }

    pub fn info(&self) -> ProgramInfo {
        let decoded = |tokens: &[Token]| tokens.iter().map(token_info::decode).collect::<Vec<TokenInfo>>();
        let mut info = ProgramInfo::default();
        (info.vendor, info.container, info.inside) = (Vendor::Intel, self.container.clone(), self.inside.clone());
        (info.target, info.patch_tokens) = (self.device.to_string(), decoded(&self.tokens));
        for function in &self.functions {
            let (mut entry, (kernel, width)) = (FunctionInfo::default(), function.kernel.clone().unzip());
            (entry.name, entry.demangled, entry.size) =
                (function.name.clone(), demangle(&function.name), function.code.len() as u64);
            (entry.kernel, entry.wave_size, entry.patch_tokens) =
                (kernel, width.unwrap_or(0), decoded(&function.tokens));
            info.functions.push(entry);
        }
        info
    }
}
