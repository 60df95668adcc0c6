//! A kernel and its callees, prepared for running.

use super::code::Code;
use super::{Site, rows};
use crate::{Function, Op};

/// A kernel, ready for any number of launches.
pub struct Machine<'a> {
    /// The kernel, and then the functions that it calls.
    pub(super) codes: Vec<Code<'a>>,
    /// Those that are in lockstep here, and in a wavefront.
    pub(super) lanes: usize,
    pub(super) wave_size: usize,
    pub(super) is_shader: bool,
}

impl<'a> Machine<'a> {
    /// `callees` are the functions that [`Op::Invoke`] may name.
    pub fn new(kernel: &'a Function, callees: impl Fn(&str) -> Option<&'a Function>) -> Machine<'a> {
        let mut codes = vec![Code::new(kernel)];
        let mut next = 0;
        while let Some(caller) = codes.get(next).map(|code| code.function) {
            for callee in caller.signature.callees.values().filter_map(|callee| callees(&callee.name)) {
                if codes.iter().all(|code| code.function.signature.name != callee.signature.name) {
                    codes.push(Code::new(callee));
                }
            }
            next += 1;
        }
        let lanes = kernel.signature.wave_size.map_or(rows::MOST_LANES, |lanes| lanes as usize);
        Machine { codes, lanes, wave_size: lanes, is_shader: false }
    }

    /// With so many work-items in lockstep, in place of a wavefront.
    pub fn with_lanes(self, lanes: usize) -> Machine<'a> {
        Machine { lanes: lanes.clamp(1, rows::MOST_LANES), ..self }
    }

    pub fn kernel(&self) -> &'a Function {
        self.codes[0].function
    }

    /// Whether some access may be meant to see another work-item's, so that the two are not reported as a race.
    pub fn has_polls(&self) -> bool {
        self.codes.iter().flat_map(|code| &code.steps).any(|step| step.polls || matches!(step.op, Op::Atomic(_)))
    }

    /// A value that the kernel cannot express and that might reach a result, with why.
    pub fn first_unknown_value(&self) -> Option<(Site, &'a str)> {
        let (kernel, value) = (self.kernel(), self.codes[0].first_unknown_value()?);
        let Op::Opaque(note) = kernel[value].op else { return None };
        Some((Site { origin: kernel[value].origin, item: [0; 3] }, &kernel.signature.notes[note].cause))
    }
}
