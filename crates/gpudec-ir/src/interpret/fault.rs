//! What can go wrong in a launch, and where.

/// An instruction, as one work-item ran it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub origin: u64,
    /// The global id.
    pub item: [u64; 3],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at {:#x}, in work-item {:?}: {cause:?}", site.origin, site.item)]
pub struct Fault {
    pub cause: Cause,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    BadAccess {
        is_write: bool,
        bytes: u32,
        location: Location,
    },
    Trap,
    /// Source code does this, which its language leaves undefined.
    Undefined(String),
    /// The group has used up its steps.
    Endless,
    /// The launch has touched more memory than it may.
    TooLarge,
    /// The interpreter cannot go on, for this reason. The kernel may well be right.
    Meaningless(String),
}

impl Cause {
    pub(super) fn no_meaning() -> Cause {
        Cause::Meaningless("the operation has no meaning yet".to_owned())
    }
}

/// A place, counted from the start of the memory that it lies in or nearest to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub owner: Owner,
    pub offset: i64,
    /// Of the owner.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Argument(usize),
    Variables,
    /// Tables, or what the runtime writes for a launch.
    Constants,
    Local,
    Private,
    /// The offset is the address.
    Nothing,
}

/// Two accesses to one place that nothing orders, of which at least one changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Race {
    pub location: Location,
    /// The earlier and the later one, each with whether it wrote.
    pub accesses: [(Site, bool); 2],
}
