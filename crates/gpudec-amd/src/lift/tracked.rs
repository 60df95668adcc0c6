//! What the lifter keeps track of beside the registers.

use gpudec_ir::{Block, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Compilers set EXEC to a constant, or to the lanes that are off, just to save a whole register. So such a mask does not
/// end the block until something needs it to.
#[derive(Clone, Copy)]
pub(super) struct Detour {
    pub mask: Value,
    pub own_bit: Value,
}

/// A part of an address that is aligned in a loop's first round. The later rounds are known only at the end.
pub(super) struct Unconfirmed {
    pub part: Value,
    pub unit: u32,
    pub is_pointer: bool,
    /// The number of the instruction.
    pub instruction: usize,
    pub accesses: Vec<Value>,
}

/// What is known of the accesses that are under way.
#[derive(Default)]
pub(super) struct PendingAccesses {
    /// Where the last store to global memory ends.
    pub store_end: Option<(Block, u64)>,
    /// Its cache bits, or their absence, allow it to be volatile.
    pub may_be_volatile: bool,
    pub has_local_access: bool,
}

#[derive(Default)]
pub(super) struct Guesses {
    /// The word that was last stored at each fixed place in private memory.
    pub stack: FxHashMap<u64, Value>,
    /// For a word that was loaded from such a place, what was there.
    pub loaded: FxHashMap<Value, Value>,
    /// The words that have been taken for constants. Each join after that would otherwise double the search.
    pub settled: FxHashMap<Value, Value>,
    /// The phis of loops, whose later arguments are not known yet.
    pub open_phis: FxHashSet<Value>,
}

impl Guesses {
    pub fn store(&mut self, address: u64, words: &[Value]) {
        self.stack.extend((address..).step_by(4).zip(words.iter().copied()));
    }

    pub fn load(&mut self, address: u64, words: &[Value]) {
        let found =
            words.iter().zip((address..).step_by(4)).filter_map(|(&word, at)| Some((word, *self.stack.get(&at)?)));
        self.loaded.extend(found);
    }
}
