//! The names that debug information gives.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

/// What the source called its parameters and variables.
#[derive(Default)]
pub(crate) struct SourceNames {
    /// By the function's name.
    pub params: FxHashMap<String, Vec<Option<String>>>,
    /// By a register's operand code and the address from which it holds a variable: where that ends, and the name.
    pub variables: BTreeMap<(u16, u64), (u64, String)>,
}

impl SourceNames {
    /// The variable that a register holds once the instruction before this address has written it.
    pub fn variable(&self, register: u16, address: u64) -> Option<&str> {
        let (_, (end, name)) = self.variables.range((register, 0)..=(register, address)).next_back()?;
        (address < *end).then_some(name)
    }
}
