//! The first line of the output, which says how to compile it so that it runs as the binary does.

use gpudec_amd::Gpu;
use gpudec_ir::{Function, Op};

/// What the compiler is told for a whole file. The first function that depends on a setting decides it.
pub struct Rebuild {
    gpu: Gpu,
    wave_size: Option<u32>,
    /// That of the first function, for when none depends on it.
    usual_wave_size: Option<u32>,
    flushes_denormals: Option<bool>,
    divides_exactly: bool,
}

impl Rebuild {
    pub fn new(gpu: Gpu) -> Rebuild {
        Rebuild { gpu, wave_size: None, usual_wave_size: None, flushes_denormals: None, divides_exactly: false }
    }

    /// Takes in what a function needs. Says why, if it cannot be compiled together with those before it.
    pub fn admit(&mut self, function: &Function, divides_exactly: bool) -> Option<&'static str> {
        let signature = &function.signature;
        self.divides_exactly |= divides_exactly;
        self.usual_wave_size = self.usual_wave_size.or(signature.wave_size);
        let crosses_lanes = |op: Op| op.crosses_lanes() || op == Op::Break;
        if let Some(lanes) = signature.wave_size
            && function.pinned().any(|(_, value)| crosses_lanes(function[value].op))
            && *self.wave_size.get_or_insert(lanes) != lanes
        {
            return Some(
                "an earlier kernel has wavefronts of another size; --function gives this one a file of its own",
            );
        }
        let flushes = signature.flushes_denormals;
        let is_settled = self.flushes_denormals == Some(flushes) || signature.frame.is_some();
        if !is_settled && function.computes_with_floats() && *self.flushes_denormals.get_or_insert(flushes) != flushes {
            return Some("an earlier kernel treats denormals otherwise; --function gives this one a file of its own");
        }
        None
    }

    pub fn first_line(&self, needs_version_2: bool) -> String {
        let lanes = self.wave_size.or(self.usual_wave_size);
        let by_default = self.gpu.flushes_by_default();
        let flags = [
            (needs_version_2, "-cl-std=CL2.0"),
            (lanes.is_some_and(|lanes| lanes > self.gpu.isa().wave_size()), "-mwavefrontsize64"),
            (self.flushes_denormals == Some(true) && !by_default, "-cl-denorms-are-zero"),
            (self.flushes_denormals == Some(false) && by_default, "-Xclang -fdenormal-fp-math-f32=ieee"),
            (self.divides_exactly, "-cl-fp32-correctly-rounded-divide-sqrt"),
        ];
        let flags: Vec<&str> = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        let flags = if flags.is_empty() { String::new() } else { format!(" flags={}", flags.join(" ")) };
        format!("// gpudec: language=opencl target={}{flags}\n", self.gpu)
    }
}
