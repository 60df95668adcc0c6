//! The control-flow graph of a listing, and its three notations.

mod blocks;
mod dot;
mod json;
mod routes;
mod svg;

pub use self::blocks::{Block, Edge};
pub use self::routes::{Route, routes};
pub use self::{dot::write_dot, json::write_json, svg::write_svg};
use crate::{Listing, demangle, printable};

impl Listing<'_> {
    fn title(&self) -> String {
        printable(&demangle(self.function).unwrap_or_else(|| self.function.to_owned()))
    }

    /// A block's address, and then its instructions, with the address that each branch goes to.
    fn lines_of(&self, block: &Block) -> impl Iterator<Item = String> {
        let line = |index: usize| match self.entries()[index].target.address() {
            Some(address) => {
                let name = if address == self.address { None } else { self.machine.function_at(address) };
                format!("{} -> {}", self.text_of(index), name.map_or_else(|| format!("{address:#x}"), printable))
            }
            None => self.text_of(index).to_owned(),
        };
        std::iter::once(format!("{:#x}:", block.address)).chain(block.instructions.clone().map(line))
    }
}
