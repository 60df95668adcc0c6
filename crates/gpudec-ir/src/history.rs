//! What became of the instructions that have no value of their own in the end. It is kept only for a source map.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Args, Value};

#[derive(Clone, Default)]
pub struct History {
    /// The values that each was made from, or has replaced.
    forebears: SecondaryMap<Value, Args>,
    /// The instructions that made each, or passed it on.
    origins: SecondaryMap<Value, SmallVec<[u64; 2]>>,
    /// The last pinned operation that was made for each instruction.
    pinned: FxHashMap<u64, Value>,
}

impl History {
    #[cold]
    pub(crate) fn add_forebears(&mut self, heir: Value, values: &[Value]) {
        self.forebears[heir].extend_from_slice(values);
    }

    #[cold]
    pub(crate) fn add_origin(&mut self, value: Value, origin: u64) {
        self.origins[value].push(origin);
    }

    /// One that a pass makes for an instruction takes the place of the last, if that goes.
    #[cold]
    pub(crate) fn add_pinned(&mut self, value: Value, origin: u64) {
        self.add_origin(value, origin);
        self.forebears[value].extend(self.pinned.insert(origin, value));
    }

    /// Adds the origins of a value and of its forebears that are gone. Each of those is `claimed` only once.
    pub fn claim(
        &self,
        heir: Value,
        mut is_gone: impl FnMut(Value) -> bool,
        claimed: &mut EntitySet<Value>,
        origins: &mut Vec<u64>,
    ) {
        let mut work = vec![heir];
        while let Some(value) = work.pop() {
            if claimed.insert(value) {
                origins.extend(&self.origins[value]);
                work.extend(self.forebears[value].iter().filter(|&&forebear| is_gone(forebear)));
            }
        }
    }
}
