//! Bounds on the types that a binary describes. One may use another many times, so their size says little.

const DEEPEST: u32 = 64;
const MOST_PARTS: u32 = 1 << 18;

#[derive(Default)]
pub struct Budget {
    spent: u32,
}

impl Budget {
    /// For one part of a type, which lies so deep in it.
    pub fn spend(&mut self, depth: u32) -> Result<(), String> {
        self.spent = self.spent.saturating_add(1);
        match () {
            () if depth > DEEPEST => Err(format!("a type is nested more than {DEEPEST} deep")),
            () if self.spent > MOST_PARTS => Err(format!("the types have more than {MOST_PARTS} parts")),
            () => Ok(()),
        }
    }
}
