//! Finds Intel's programs.

use gpudec_core::{Place, inside};
use gpudec_intel::container::{self, Embedded};
use gpudec_intel::{Device, Program};

use crate::found::{Found, choose};
use crate::program::Code;
use crate::{Error, ReadOptions};

/// Whether an input is for this module.
pub fn claims(bytes: &[u8], options: &ReadOptions) -> bool {
    if options.raw { options.intel_device().is_some() } else { container::is_intel(bytes) }
}

/// Each program that the target fits, or that cannot be read.
pub fn find<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Vec<Found<'a>>, Error> {
    let wanted = options.intel_device();
    let found = |bytes: &'a [u8], named: Option<Device>, program: Result<Program<'a>, Error>| Found {
        bytes,
        named: named.map(|device| device.to_string()),
        program: program.map(|program| crate::Program::new(Code::Intel(Box::new(program)))),
    };
    if let Some(device) = wanted
        && options.raw
    {
        let program = if bytes.is_empty() {
            Err(Place::Whole.error("the file is empty"))
        } else {
            Ok(Program::raw(bytes, device))
        };
        return Ok(vec![found(bytes, None, program)]);
    }
    let read = |embedded: Embedded<'a>| {
        let within = |error: Error| {
            embedded.member.iter().fold(error, |error, name| inside(format_args!("the archive member `{name}`"), error))
        };
        found(embedded.bytes, embedded.device(), Program::read(&embedded, wanted).map_err(within))
    };
    let fits = |target: &str| wanted.zip(Device::named(target)).is_some_and(|(wanted, own)| wanted.fits(own));
    choose(options.counted(container::unwrap(bytes)?)?.into_iter().map(read).collect(), options, fits)
}
