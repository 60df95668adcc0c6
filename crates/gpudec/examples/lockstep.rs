//! For checking gpudec: runs one work-group of a kernel's machine code on the interpreter, a wavefront at a time.
//!
//! `cargo run --example lockstep -- FILE KERNEL WORK-ITEMS BUFFER...`. Each buffer is a file, and is written back.

use std::error::Error;
use std::fs;

use gpudec_amd::{container, lift};
use gpudec_ir::interpret::{Argument, Launch, run};
use gpudec_ir::passes::Rules;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, name, items, buffers @ ..] = arguments.as_slice() else {
        return Err("usage: lockstep FILE KERNEL WORK-ITEMS BUFFER...".into());
    };
    let bytes = fs::read(file)?;
    let program = container::read(&bytes, None)?;
    let kernel = program.functions.iter().find(|function| function.name == *name).ok_or("no such kernel")?;
    let rules = Rules::new(lift::HABITS, Default::default());
    let function = lift::lift(&program, kernel, &rules.wave).ok_or("not a kernel")?.function;
    let launch = Launch {
        groups: [1; 3],
        group_size: [items.parse()?, 1, 1],
        offset: [0; 3],
        dimensions: 1,
        lanes: function.signature.wave_size.ok_or("no wavefront size")? as usize,
        arguments: buffers.iter().map(|path| fs::read(path).map(Argument::Buffer)).collect::<Result<_, _>>()?,
    };
    for (path, contents) in buffers.iter().zip(run(&function, &launch)?) {
        fs::write(path, contents)?;
    }
    Ok(())
}
