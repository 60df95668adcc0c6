//! `gpudec info` for people.

use std::io::{self, Write};

use gpudec::{KernelInfo, ProgramInfo};
use gpudec_core::printable;

pub fn write_text(file: &str, program: &ProgramInfo, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{file}: {}, for {}", program.container, program.target)?;
    for function in &program.functions {
        let kind = if function.kernel.is_some() { "kernel" } else { "function" };
        writeln!(out, "\n{kind} {}", printable(&function.name))?;
        writeln!(out, "  code        {} bytes at {:#x}", function.size, function.address)?;
        function.kernel.iter().try_for_each(|kernel| write_kernel(kernel, out))?;
    }
    Ok(())
}

fn write_kernel(kernel: &KernelInfo, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  registers   {} scalar, {} vector", kernel.scalar_registers, kernel.vector_registers)?;
    writeln!(out, "  memory      {} bytes local, {} bytes private", kernel.local_bytes, kernel.private_bytes)?;
    if let Some([x, y, z]) = kernel.group_size {
        writeln!(out, "  work-group  {x} x {y} x {z}")?;
    }
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let words = [&argument.address_space, &argument.type_name, &argument.name].map(Option::as_deref);
        let declaration = printable(&words.into_iter().flatten().collect::<Vec<_>>().join(" "));
        writeln!(out, "  argument {index:<2} {declaration} ({} bytes at {})", argument.size, argument.offset)?;
    }
    Ok(())
}
