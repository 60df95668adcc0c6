//! Bounds on the types that a binary describes. One may use another many times, so their size says little.

use std::sync::Arc;

use gpudec_ir::shader::Shape;

use crate::bytes::Bytes;

const DEEPEST: u32 = 64;
const MOST_PARTS: u32 = 1 << 18;

#[derive(Default)]
pub struct Budget {
    spent: u32,
    default_bytes: usize,
}

impl Budget {
    /// The default value at an offset, which is zero for none. Each has bytes of its own in the table.
    pub fn default_at(&mut self, table: Bytes, at: u32, shape: &Shape) -> Option<Arc<[u8]>> {
        if at == 0 || shape.size() == 0 {
            return None;
        }
        let bytes = table.slice(at as usize, shape.size() as usize).ok()?.data;
        self.default_bytes += bytes.len();
        (self.default_bytes <= table.data.len()).then(|| bytes.into())
    }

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
