//! The addresses that a rehearsal's lanes have touched.

use std::ops::Range;

use cranelift_entity::EntitySet;

use crate::interpret::each_lane;
use crate::passes::ordering::conflict;
use crate::{Function, Value};

/// How many visits each is held against. Past that, it is taken to meet one.
const MOST_OPEN: usize = 64;

/// One wavefront's turn at an access.
#[derive(Clone)]
pub struct Visit {
    pub access: Value,
    pub group: u8,
    pub wave: u8,
    pub barriers: u32,
    pub round: u32,
    pub lanes: u64,
    pub size: u64,
    pub addresses: Addresses,
    /// From the lowest byte to the end of the highest.
    pub span: Range<u64>,
}

#[derive(Clone, Copy)]
pub enum Addresses {
    /// That of the first lane, and the step to each next one.
    Even(u64, u64),
    /// Where those of all lanes start in [`Log::addresses`].
    Listed(usize),
}

/// One lane's bytes in a word.
#[derive(Clone, Copy)]
pub struct Touch {
    pub word: u64,
    pub bytes: u8,
    pub access: Value,
    pub group: u8,
    pub wave: u8,
    pub lane: u8,
    pub barriers: u32,
    pub round: u32,
}

#[derive(Default)]
pub struct Log {
    pub visits: Vec<Visit>,
    pub addresses: Vec<u64>,
    /// How many words the visits touch, roughly.
    pub words: u64,
}

impl Visit {
    /// Whether a lane of one may touch a byte that another lane of the other does. Their spans overlap.
    fn may_cross(&self, other: &Visit) -> bool {
        let (Addresses::Even(start, step), Addresses::Even(other_start, other_step)) = (self.addresses, other.addresses) else {
            return true;
        };
        if step != other_step || step == 0 {
            return true;
        }
        // The bytes meet if the lanes' distance, in bytes, lies strictly between these.
        let (distance, step) = (i128::from(other_start.wrapping_sub(start) as i64), i128::from(step as i64).abs());
        let (low, high) = (distance - i128::from(self.size), distance + i128::from(other.size));
        let first = low.div_euclid(step) + 1;
        (if first == 0 { 1 } else { first }) * step < high
    }
}

impl Log {
    pub fn clear(&mut self) {
        self.visits.clear();
        self.addresses.clear();
        self.words = 0;
    }

    /// The accesses at which different lanes of one wavefront may meet.
    fn crossing(&self, f: &Function) -> EntitySet<Value> {
        let (mut found, mut open) = (EntitySet::new(), Vec::<&Visit>::new());
        let stretch = |visit: &Visit| (visit.group, visit.wave, visit.barriers);
        for visits in self.visits.chunk_by(|one, other| stretch(one) == stretch(other)) {
            let mut visits: Vec<&Visit> = visits.iter().collect();
            visits.sort_unstable_by_key(|visit| visit.span.start);
            open.clear();
            for visit in visits {
                open.retain(|earlier| earlier.span.end > visit.span.start);
                if open.len() > MOST_OPEN {
                    found.extend(self.visits.iter().map(|visit| visit.access));
                    return found;
                }
                for earlier in &open {
                    let pair = [earlier.access, visit.access];
                    if pair[0] != pair[1] && conflict(f, pair) && earlier.may_cross(visit) {
                        found.extend(pair);
                    }
                }
                open.push(visit);
            }
        }
        found
    }

    /// By word, and then in the order in which they happened. Left out is what has no bearing on any exchange.
    pub fn touches(&self, f: &Function) -> Vec<Touch> {
        let crossing = self.crossing(f);
        let wanted = self.visits.iter().filter(|visit| crossing.contains(visit.access));
        let mut spans: Vec<Range<u64>> = wanted.map(|visit| visit.span.clone()).collect();
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        let mut touches = Vec::new();
        for visit in &self.visits {
            let next = spans.get(spans.partition_point(|span| span.end <= visit.span.start));
            if next.is_some_and(|span| span.start < visit.span.end) {
                self.add_touches(visit, &mut touches);
            }
        }
        touches.sort_by_key(|touch| touch.word);
        touches
    }

    fn add_touches(&self, visit: &Visit, touches: &mut Vec<Touch>) {
        let Visit { access, group, wave, barriers, round, .. } = *visit;
        let mut last = [None; 2];
        for lane in each_lane(visit.lanes) {
            let address = match visit.addresses {
                Addresses::Even(start, step) => start.wrapping_add(step.wrapping_mul(lane as u64)),
                Addresses::Listed(first) => self.addresses[first + lane],
            };
            // Two lanes stand for all that share an address.
            if last == [Some(address); 2] {
                continue;
            }
            last = [last[1], Some(address)];
            let (mut at, end) = (address, address.saturating_add(visit.size));
            while at < end {
                let count = (4 - at % 4).min(end - at);
                let bytes = ((1 << count) - 1) << (at % 4);
                touches.push(Touch { word: at / 4, bytes, access, group, wave, lane: lane as u8, barriers, round });
                at += count;
            }
        }
    }
}
