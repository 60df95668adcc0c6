//! The names that debug information gives.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// What the source called its parameters and variables.
#[derive(Default)]
pub(crate) struct SourceNames {
    /// By the function's name.
    pub params: FxHashMap<String, Vec<Option<String>>>,
    /// By a register's operand code: the addresses at which it holds a variable, in the order of their starts.
    pub variables: FxHashMap<u16, Vec<(Range<u64>, String)>>,
}

impl SourceNames {
    /// The variable that a register holds once the instruction before this address has written it.
    pub fn variable(&self, register: u16, address: u64) -> Option<&str> {
        let all = self.variables.get(&register)?;
        let (addresses, name) = all[..all.partition_point(|own| own.0.start <= address)].last()?;
        addresses.contains(&address).then_some(name)
    }
}
