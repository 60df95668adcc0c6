//! Finds accesses that nothing orders. Each word remembers its last write and a read, so some races are missed.
//!
//! Time passes only at events that order accesses. A barrier orders all that its group did before. A wavefront that polls
//! a word which another has written is taken to know all that happened until then.

use super::Race;

#[derive(Clone, Copy, Debug, Default)]
pub struct Races {
    /// The first one that lockstep does not decide: between wavefronts, or between the lanes of one store.
    pub on_hardware: Option<Race>,
    /// The first one between lanes of one wavefront, which is a race only in the program of a single work-item.
    pub between_lanes: Option<Race>,
    /// Wavefronts have waited for each other through memory.
    pub has_polled: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum AccessKind {
    #[default]
    Plain,
    /// A write of what the word held already, or a read that other lanes of the wavefront made too.
    Repeated,
    /// A read that other wavefronts of the group made too.
    Crowded,
    /// It is meant to meet the accesses of others.
    Atomic,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    /// Zero if there was no access.
    pub time: u32,
    /// The number of a step, which stops at the largest that fits.
    pub step: u16,
    pub item: u16,
    /// A bit for each byte of the word.
    pub bytes: u8,
    pub kind: AccessKind,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Shadow {
    last_write: Stamp,
    last_read: Stamp,
    /// The bytes that have ever been.
    pub written: u8,
    pub read: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conflict {
    /// A poll has met another wavefront's access.
    Signal,
    BetweenLanes,
    BetweenWaves,
}

/// What a wavefront knows to be over, for one kind of memory. An access is over if its time is before these.
#[derive(Clone, Copy, Default)]
pub(super) struct Horizon {
    /// When the group started.
    pub group_start: u32,
    /// For its own group.
    pub barrier: u32,
    /// For its own lanes.
    pub wave_barrier: u32,
    /// For everybody.
    pub signal: u32,
    /// The work-items that it has.
    pub first_item: u16,
    pub lanes: u16,
}

impl Horizon {
    #[inline]
    fn conflict(&self, earlier: Stamp, now: Stamp, is_read: bool) -> Option<Conflict> {
        if earlier.bytes & now.bytes == 0 || earlier.time < self.signal || now.time == u32::MAX {
            return None;
        }
        if earlier.time < self.group_start {
            return Some(Conflict::BetweenWaves);
        }
        if earlier.time < self.barrier {
            return None;
        }
        if earlier.item.wrapping_sub(self.first_item) >= self.lanes || is_read && earlier.kind == AccessKind::Crowded {
            return Some(Conflict::BetweenWaves);
        }
        let is_others = earlier.item != now.item || is_read && earlier.kind == AccessKind::Repeated;
        (is_others && earlier.time >= self.wave_barrier).then_some(Conflict::BetweenLanes)
    }
}

fn as_signal(conflict: Conflict) -> Option<Conflict> {
    (conflict == Conflict::BetweenWaves).then_some(Conflict::Signal)
}

/// A conflict, with the earlier access and whether that wrote.
pub(super) type FoundConflict = Option<(Conflict, Stamp, bool)>;

impl Shadow {
    #[inline]
    pub fn record_read(&mut self, mut now: Stamp, horizon: &Horizon) -> FoundConflict {
        self.read |= now.bytes;
        let (write, read) = (self.last_write, self.last_read);
        match horizon.conflict(read, now, true) {
            // Nothing will ever order that one.
            Some(_) if read.time < horizon.group_start => {}
            Some(conflict) if read.bytes == now.bytes && ![read.kind, now.kind].contains(&AccessKind::Atomic) => {
                now.kind = if conflict == Conflict::BetweenWaves { AccessKind::Crowded } else { AccessKind::Repeated };
                self.last_read = Stamp { kind: now.kind, ..if read.item == now.item { now } else { read } };
                self.last_read.time = now.time;
            }
            _ => self.last_read = now,
        }
        let conflict = horizon.conflict(write, now, false)?;
        match (write.kind, now.kind) {
            (AccessKind::Atomic, _) | (_, AccessKind::Atomic) => as_signal(conflict),
            (AccessKind::Repeated, _) => None,
            _ => Some(conflict),
        }
        .map(|conflict| (conflict, write, true))
    }

    /// `changes` says whether the word gets another value.
    #[inline]
    pub fn record_write(&mut self, mut now: Stamp, changes: bool, horizon: &Horizon) -> FoundConflict {
        self.written |= now.bytes;
        let (write, read) = (self.last_write, self.last_read);
        let after_write = horizon.conflict(write, now, false);
        if !changes && now.kind == AccessKind::Plain {
            now.kind = AccessKind::Repeated;
            // A write that is still under way stays the one that others must wait for, if it is this work-item's own.
            if after_write.is_some() || write.time < horizon.barrier.max(horizon.group_start) {
                self.last_write = now;
            }
            return None;
        }
        self.last_write = now;
        let after_write = after_write.and_then(|conflict| match (write.kind, now.kind) {
            (AccessKind::Atomic, _) | (AccessKind::Repeated, AccessKind::Atomic) => as_signal(conflict),
            _ => Some(conflict),
        });
        let after_read = horizon.conflict(read, now, true).and_then(|conflict| match (read.kind, now.kind) {
            (AccessKind::Atomic, _) | (_, AccessKind::Atomic) => as_signal(conflict),
            _ => Some(conflict),
        });
        let findings = [after_read.map(|own| (own, read, false)), after_write.map(|own| (own, write, true))];
        findings.into_iter().flatten().max_by_key(|finding| finding.0)
    }
}
