//! The ELF file in which OpenCL keeps a device's binary beside the code and the options that it was compiled from.

use gpudec_core::Result;

use super::elf::Elf;
use super::format::ProgramFormat;
use super::record::Reader;

pub const EXECUTABLE: u16 = 0xff04;
pub const DEVICE_BINARY: (u32, &str) = (0xff00_0005, "Intel(R) OpenCL Device Binary");
pub const DEBUG_DATA: u32 = 0xff00_0008;
/// The type and the name of each section that ocloc dumps, and its file.
pub const SOURCES: [(u32, &str, &str); 3] = [
    (0xff00_0006, "BuildOptions", "build.bin"),
    (0xff00_0003, "Intel(R) OpenCL LLVM Object", "llvm.bin"),
    (0xff00_0009, "SPIRV Object", "spirv.bin"),
];

/// Its section and its bytes, which are patch tokens or a zebin. `file` is what `elf` was read from.
pub fn device_binary<'a>(elf: &Elf, file: Reader<'a>) -> Result<(usize, Reader<'a>)> {
    let index = elf
        .of_kind(DEVICE_BINARY.0)
        .last()
        .ok_or_else(|| file.error("this OpenCL ELF file has no device binary, only code to compile"))?;
    let section = &elf.skeleton.sections[index];
    let binary = file.at(section.offset, section.size, "the device binary")?;
    match ProgramFormat::of(binary.rest) {
        Some(ProgramFormat::PatchTokens | ProgramFormat::Zebin) => Ok((index, binary)),
        _ => Err(binary.error("the device binary is neither patch tokens nor a zebin")),
    }
}
