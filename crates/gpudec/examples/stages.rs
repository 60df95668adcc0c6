//! For working on gpudec: prints each kernel's IR after every pass that changes it.
//!
//! `cargo run --example stages -- FILE [RULE...]` switches the named rules off, which finds a wrong one by bisection.

use std::error::Error;

use gpudec_amd::{container, lift};
use gpudec_ir::Phase;
use gpudec_ir::passes::Pipeline;
use gpudec_source::opencl::LANGUAGE;

use gpudec_ir::rules::Selection;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (file, disabled) = arguments.split_first().ok_or("usage: stages FILE [RULE...]")?;
    let bytes = std::fs::read(file)?;
    let program = container::read(&bytes, None)?;
    let pipeline =
        Pipeline::new(lift::FRONT, LANGUAGE, Selection { disabled: disabled.to_vec(), ..Selection::default() });
    for mut lifted in
        program.functions.iter().filter_map(|function| lift::lift(&program, function, pipeline.rules.at(Phase::Wave)))
    {
        pipeline.raise(&mut lifted.function, &mut |pass, function| println!("; after {pass}\n{function:#}"));
    }
    Ok(())
}
