//! For checking gpudec: runs two DirectX shaders on the interpreter with the same inputs, and compares what they write.
//!
//! `cargo run --example compare_shaders -- ORIGINAL RECOMPILED` prints how many numbers were compared. It exits with 1 at
//! the first difference, and with 2 if the original cannot be run.

use std::error::Error;
use std::process::ExitCode;

use gpudec_directx::Program;

use gpudec_ir::interpret::shader::{Inputs, run};
use gpudec_ir::passes::simplify;
use gpudec_ir::shader::Shader;

const SEEDS: u64 = 6;

/// With only the rule that the lifters need, so that no other can hide a fault of its own.
fn lifted(path: &str) -> Result<Shader, Box<dyn Error>> {
    let rules = gpudec_ir::rules::folding();
    let mut shader = Program::read(&std::fs::read(path)?, 0)?.lift(&rules)?.shader;
    for function in &mut shader.functions {
        simplify(function, &rules);
    }
    Ok(shader)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [original, recompiled] = arguments.as_slice() else {
        return Err("usage: compare_shaders ORIGINAL RECOMPILED".into());
    };
    let (original, recompiled, mut compared, mut fault) = (lifted(original)?, lifted(recompiled)?, Vec::new(), None);
    for seed in 0..SEEDS {
        let mut inputs = Inputs::new(seed);
        let Ok(expected) = run(&original, &mut inputs).map_err(|own| fault = Some(own)) else { continue };
        if let Some(difference) = expected.difference(&run(&recompiled, &mut inputs)?) {
            return Err(format!("seed {seed}: {difference}").into());
        }
        compared.push(expected.count());
    }
    if let Some(fault) = fault
        && compared.is_empty()
    {
        eprintln!("the original cannot be run: {fault}");
        return Ok(ExitCode::from(2));
    }
    println!("{}", compared.iter().sum::<usize>());
    Ok(ExitCode::SUCCESS)
}
