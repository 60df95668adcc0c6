//! `gpudec info`.

use std::io::{self, Write};

use std::path::Path;

use gpudec::{Contents, KernelInfo, Program, ProgramInfo, ShaderInfo, TokenInfo, Vendor};
use gpudec_core::printable;

use crate::arguments::InfoFormat;
use crate::output::Output;
use crate::paths::display_name;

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
    write_tokens(&program.patch_tokens, out)?;
    for function in &program.functions {
        let plain = if function.kernel.is_some() { "kernel" } else { "function" };
        let kind = function.stage.as_ref().map_or(plain.to_owned(), |stage| format!("{} stage", printable(stage)));
        writeln!(out, "\n{kind} {}", printable(&function.name))?;
        function.demangled.iter().try_for_each(|name| writeln!(out, "  declared    {}", printable(name)))?;
        match (program.vendor, function.size, function.wave_size) {
            (Vendor::Intel, size, 0) => writeln!(out, "  code        {size} bytes")?,
            (Vendor::Intel, size, width) => writeln!(out, "  code        {size} bytes, SIMD{width}")?,
            (_, size, lanes) => {
                writeln!(out, "  code        {size} bytes at {:#x}, for wavefronts of {lanes}", function.address)?
            }
        }
        function.kernel.iter().try_for_each(|kernel| write_kernel(kernel, program.vendor, out))?;
        write_tokens(&function.patch_tokens, out)?;
    }
    Ok(())
}

fn write_tokens(tokens: &[TokenInfo], out: &mut dyn Write) -> io::Result<()> {
    for token in tokens {
        write!(out, "  token {:<5} {}", token.token, token.name.unwrap_or("of an unknown kind"))?;
        token.fields.iter().try_for_each(|(name, value)| write!(out, " {name}={value}"))?;
        token.strings.iter().try_for_each(|text| write!(out, " \"{}\"", printable(text)))?;
        if token.other_bytes > 0 {
            write!(out, ", and {} bytes", token.other_bytes)?;
        }
        writeln!(out)?;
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

fn write_kernel(kernel: &KernelInfo, vendor: Vendor, out: &mut dyn Write) -> io::Result<()> {
    match vendor {
        Vendor::Intel => writeln!(out, "  registers   {} general", kernel.vector_registers)?,
        _ => writeln!(out, "  registers   {} scalar, {} vector", kernel.scalar_registers, kernel.vector_registers)?,
    }
    let scratch =
        kernel.scratch_bytes.map_or(String::new(), |bytes| format!(", {bytes} bytes of scratch for each thread"));
    writeln!(out, "  memory      {} bytes local, {} bytes private{scratch}", kernel.local_bytes, kernel.private_bytes)?;
    if let Some([x, y, z]) = kernel.group_size {
        writeln!(out, "  work-group  {x} x {y} x {z}")?;
    }
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let words = [&argument.address_space, &argument.type_name, &argument.name].map(Option::as_deref);
        let declaration: String = words.into_iter().flatten().map(|word| printable(word) + " ").collect();
        let is_apart = vendor == Vendor::Intel && argument.size == 0;
        let place = if is_apart {
            "not in the payload".to_owned()
        } else {
            format!("{} bytes at {}", argument.size, argument.offset)
        };
        writeln!(out, "  argument {index:<2} {declaration}({place})")?;
    }
    Ok(())
}
