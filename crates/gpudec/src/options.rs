//! How to read and how to decompile.

use gpudec_amd::Gpu;
use gpudec_core::{Error, Place, suggestion};
use gpudec_directx::Profile;
use gpudec_intel::Device;
use gpudec_ir::rules::Selection;

/// The largest libraries of kernels have some tens of thousands of functions.
const MOST_COUNT: usize = 1_000_000;

/// How to read an input.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// A GPU, such as `gfx90a:xnack+`, `polaris10` or `tgllp`. Only programs for it are returned. If it leaves features open and
    /// so fits several GPUs of the input, the first is taken. It also names the GPU of an input that does not name its own.
    /// Among shaders, a profile such as `ps_5_0`.
    pub target: Option<String>,
    /// The input is bare machine code, which needs a `target`.
    pub raw: bool,
    /// 32 or 64: the lanes of a wavefront on RDNA, in place of what the input says. Bare machine code has 32 by default.
    pub wave_size: Option<u32>,
    /// How much the compressed bundles of an input may unpack to. By default 200 times its size, and at least 256 MiB.
    pub most_unpacked_bytes: Option<u64>,
    /// How many programs an input may hold, and how many functions a program. By default a million.
    pub most_count: Option<usize>,
}

impl ReadOptions {
    pub(crate) fn check_count(&self, count: usize, what: &str) -> Result<(), Error> {
        match self.most_count.unwrap_or(MOST_COUNT) {
            most if count > most => Err(Place::Whole
                .error(format!("there are {count} {what}, past the limit of {most} that --max-count raises"))),
            _ => Ok(()),
        }
    }

    /// Comes before any of the programs is read.
    pub(crate) fn counted<T>(&self, programs: Vec<T>) -> Result<Vec<T>, Error> {
        self.check_count(programs.len(), "programs").map(|()| programs)
    }

    pub(crate) fn gpu(&self) -> Result<Option<Gpu>, Error> {
        let Some(target) = self.target.as_deref() else { return Ok(None) };
        Gpu::named(target).map(Some).map_err(|cause| {
            if self.intel_device().is_some() || Profile::named(target).is_some() {
                return Place::Whole.nothing_found(format!("there is no program for {target}"));
            }
            let help = suggestion(target, Device::product_names());
            Place::Whole.error(help.map_or(cause, |help| format!("the GPU `{target}` is not known; {help}")))
        })
    }

    pub(crate) fn intel_device(&self) -> Option<Device> {
        Device::named(self.target.as_deref()?)
    }
}

/// How to decompile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DecompileOptions {
    /// Only the kernel or function of this name.
    pub function: Option<String>,
    /// Leave loops, divisions, library functions and the like as they are computed.
    pub literal: bool,
    /// Follow each statement with the addresses that it comes from.
    pub annotate: bool,
    /// Fill [`Decompiled::statements`](crate::Decompiled::statements), as `annotate` does too.
    pub source_map: bool,
    /// The longest AMD function that is taken on, which bounds the memory. By default 8 MiB.
    pub most_function_bytes: Option<u64>,
}

impl DecompileOptions {
    pub(crate) fn selection(&self) -> Selection {
        Selection { keeps_history: self.annotate || self.source_map, ..Selection::literal(self.literal) }
    }
}
