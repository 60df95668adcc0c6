//! `gpudec info`.

use std::io::{self, Write};

use std::path::Path;

use gpudec::{Contents, KernelInfo, Program, ProgramInfo, ShaderInfo};
use gpudec_core::printable;

use crate::arguments::InfoFormat;
use crate::output::Output;
use crate::report::display_name;

pub fn write(input: &Path, contents: &Contents, format: InfoFormat, out: &mut Output) -> io::Result<()> {
    let programs: Vec<ProgramInfo> = contents.programs.iter().map(Program::info).collect();
    if format == InfoFormat::Json {
        let unreadable = contents
            .unreadable
            .iter()
            .map(|entry| serde_json::json!({ "target": entry.target, "error": entry.error.to_string() }));
        let document = serde_json::json!({ "file": input.to_string_lossy(), "programs": programs, "unreadable": unreadable.collect::<Vec<_>>() });
        return writeln!(out, "{document:#}");
    }
    let name = display_name(input);
    if programs.len() > 1 {
        out.separate()?;
        writeln!(out, "{name}: {} programs", programs.len())?;
        for program in &programs {
            let kernels = program.functions.iter().filter(|function| function.kernel.is_some()).count();
            let noun = if kernels == 1 { "kernel" } else { "kernels" };
            let contents =
                if program.shader.is_some() { program.container.clone() } else { format!("{kernels:>5} {noun}") };
            writeln!(out, "  {:<24} {contents}{}", program.target, place(program))?;
        }
    }
    programs.iter().try_for_each(|program| out.separate().and_then(|()| write_text(&name, program, out)))
}

fn place(program: &ProgramInfo) -> String {
    program.inside.iter().map(|part| format!(", in {}", printable(part))).collect()
}

fn write_text(file: &str, program: &ProgramInfo, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{file}: {}, for {}{}", program.container, program.target, place(program))?;
    if let Some(shader) = &program.shader {
        return write_shader(program, shader, out);
    }
    for function in &program.functions {
        let plain = if function.kernel.is_some() { "kernel" } else { "function" };
        let kind = function.stage.as_ref().map_or(plain.to_owned(), |stage| format!("{} stage", printable(stage)));
        writeln!(out, "\n{kind} {}", printable(&function.name))?;
        function.demangled.iter().try_for_each(|name| writeln!(out, "  declared    {}", printable(name)))?;
        writeln!(
            out,
            "  code        {} bytes at {:#x}, for wavefronts of {}",
            function.size, function.address, function.wave_size
        )?;
        function.kernel.iter().try_for_each(|kernel| write_kernel(kernel, out))?;
    }
    Ok(())
}

fn write_shader(program: &ProgramInfo, shader: &ShaderInfo, out: &mut dyn Write) -> io::Result<()> {
    if !shader.parts.is_empty() {
        writeln!(out, "  parts       {}", shader.parts.join(" "))?;
    }
    program.functions.iter().try_for_each(|function| writeln!(out, "  function    {}", printable(&function.name)))?;
    shader.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))
}

fn write_kernel(kernel: &KernelInfo, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "  registers   {} scalar, {} vector", kernel.scalar_registers, kernel.vector_registers)?;
    writeln!(out, "  memory      {} bytes local, {} bytes private", kernel.local_bytes, kernel.private_bytes)?;
    if let Some([x, y, z]) = kernel.group_size {
        writeln!(out, "  work-group  {x} x {y} x {z}")?;
    }
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let words = [&argument.address_space, &argument.type_name, &argument.name].map(Option::as_deref);
        let declaration: String = words.into_iter().flatten().map(|word| printable(word) + " ").collect();
        writeln!(out, "  argument {index:<2} {declaration}({} bytes at {})", argument.size, argument.offset)?;
    }
    Ok(())
}
