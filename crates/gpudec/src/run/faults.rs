//! Faults and races, in words.

use std::fmt;

use gpudec_core::printable;
use gpudec_ir::interpret::{self, Cause, Location, Owner, Race, Site};

use super::arguments::Kernel;

/// Why a launch did not end well.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Of the instruction.
    pub address: u64,
    /// The global id.
    pub work_item: [u64; 3],
    /// In words that name both, and which may change between releases.
    pub message: String,
}

/// What a [`Fault`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access outside its buffer or array.
    BadAccess,
    /// The kernel aborts.
    Trap,
    /// Nothing orders two accesses to one place, of which one changes it.
    Race,
    /// A group has used up its steps.
    Endless,
    /// gpudec has no meaning for an instruction or a value. The kernel may well be right.
    Unsupported,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.message))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Narrator<'a> {
    pub program: &'a gpudec_amd::Program<'a>,
    pub kernel: Kernel<'a>,
    pub dimensions: u32,
}

impl Narrator<'_> {
    fn site(&self, site: Site) -> String {
        let id: Vec<String> = site.item.iter().take(self.dimensions as usize).map(u64::to_string).collect();
        format!("at {:#x}: {}: work-item {}", site.origin, self.program.describe(site.origin), id.join(","))
    }

    fn location(&self, Location { owner, offset, size }: Location) -> String {
        let owner = match owner {
            Owner::Argument(index) => self.kernel.param_name(index),
            Owner::Variables => "the program's variables".to_owned(),
            Owner::Constants => "constant data".to_owned(),
            Owner::Local => "local memory".to_owned(),
            Owner::Private => "private memory".to_owned(),
            Owner::Nothing => return format!("address {offset:#x}, which is in no buffer"),
        };
        format!("byte {offset} of {owner}, which has {size}")
    }

    pub fn fault(&self, fault: &interpret::Fault) -> Fault {
        let (kind, what) = match &fault.cause {
            Cause::Undefined(what) => (FaultKind::Trap, format!("does what its language leaves undefined: {what}")),
            &Cause::BadAccess { is_write, bytes, location } => {
                (FaultKind::BadAccess, format!("{} {bytes} bytes at {}", verb(is_write), self.location(location)))
            }
            Cause::Trap => (FaultKind::Trap, "traps".to_owned()),
            Cause::Endless => {
                (FaultKind::Endless, "is in a loop that does not end within the limit of steps".to_owned())
            }
            Cause::TooLarge => (FaultKind::Unsupported, "touches too much memory".to_owned()),
            Cause::Meaningless(cause) => (FaultKind::Unsupported, format!("cannot go on: {cause}")),
        };
        self.at(kind, fault.site, &what)
    }

    pub fn race(&self, &Race { location, accesses: [earlier, later] }: &Race) -> Fault {
        let (place, other) = (self.location(location), self.site(earlier.0));
        let what =
            format!("{} {place}, in a race with the access {other}, which {} it", verb(later.1), verb(earlier.1));
        self.at(FaultKind::Race, later.0, &what)
    }

    fn at(&self, kind: FaultKind, site: Site, what: &str) -> Fault {
        Fault { kind, address: site.origin, work_item: site.item, message: format!("{} {what}", self.site(site)) }
    }
}

fn verb(is_write: bool) -> &'static str {
    if is_write { "writes" } else { "reads" }
}
