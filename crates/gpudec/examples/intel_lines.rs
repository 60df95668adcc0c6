//! Decodes or encodes Intel instructions one by one, for the conformance checks.
//!
//! `intel_lines DEVICE` answers each line of its input: bytes in hexadecimal with their text, and text with its bytes.
//! An answer that starts with `!` says why there is none.

use std::error::Error;
use std::io::{self, BufWriter, Write};

use gpudec_intel::Device;
use gpudec_intel::isa::Isa;

fn main() -> Result<(), Box<dyn Error>> {
    let device = std::env::args().nth(1).as_deref().and_then(Device::named).ok_or("usage: intel_lines DEVICE")?;
    let (isa, mut out) = (Isa::of(device.platform), BufWriter::new(io::stdout().lock()));
    for line in io::stdin().lines() {
        let line = line?;
        let answer = match hex::decode(&line) {
            Ok(bytes) => isa.decode(&bytes).map(|instruction| instruction.text()).ok_or("invalid".to_owned()),
            Err(_) => isa
                .parse(&line)
                .and_then(|mut parsed| parsed.encode(0, |_| None))
                .map(hex::encode)
                .map_err(|mistake| mistake.cause),
        };
        writeln!(out, "{}", answer.unwrap_or_else(|cause| format!("! {cause}")))?;
    }
    Ok(out.flush()?)
}
