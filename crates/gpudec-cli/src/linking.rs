//! Leaves libc as the only shared library. Loading the unwinder and libm is a twentieth of a short run.
#![expect(unsafe_code, reason = "both are matters of the linker")]

#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// Only the progress bar calls it. Our own crates call the crate `libm`, whose results are the same on every system.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
