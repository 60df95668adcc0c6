//! The flags that say how to read an input.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gpudec::ReadOptions;

pub fn wave_sizes() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["32", "64"]).try_map(|lanes| lanes.parse::<u32>())
}

#[derive(Args)]
pub struct Reading {
    /// The GPU or profile, such as gfx803, tgllp or ps_5_0: to choose a program, or to name the GPU where the input does not
    #[arg(long, value_name = "GPU")]
    target: Option<String>,
    /// The input is bare machine code
    #[arg(long, requires = "target")]
    raw: bool,
    /// The lanes of a wavefront on RDNA, in place of what the input says
    #[arg(long, value_name = "LANES", value_parser = wave_sizes())]
    wave_size: Option<u32>,
    /// How much a file may unpack to [default: 200 times its size, at least 256]
    #[arg(long, value_name = "MIB")]
    max_unpacked: Option<u32>,
    /// How many programs a file may hold, and how many functions a program [default: 1000000]
    #[arg(long, value_name = "NUMBER")]
    max_count: Option<usize>,
}

pub fn in_bytes(mebibytes: u32) -> u64 {
    u64::from(mebibytes) << 20
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        (options.target, options.raw, options.wave_size) = (self.target.clone(), self.raw, self.wave_size);
        options.most_unpacked_bytes = self.max_unpacked.map(in_bytes);
        options.most_count = self.max_count;
        options
    }
}
