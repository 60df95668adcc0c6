//! For programs.

use std::io::{self, Write};

use serde::Serialize;

use super::Edge;
use crate::{Flow, Listing};

#[derive(Serialize)]
struct Document<'a> {
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    address: u64,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
struct Block {
    address: u64,
    size: u64,
    first: usize,
    count: usize,
    flow: Flow,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<u64>,
    successors: Vec<Edge>,
}

pub fn write_json(listings: &[&Listing], out: &mut dyn Write) -> io::Result<()> {
    let functions = listings.iter().map(|listing| {
        let blocks = listing.blocks().into_iter().map(|super::Block { address, instructions, successors }| {
            let last = listing.entries()[instructions.end - 1];
            let size = last.address.wrapping_sub(address) + u64::from(last.size);
            let (first, count) = (instructions.start, instructions.len());
            Block { address, size, first, count, flow: last.flow, target: last.target.address(), successors }
        });
        Function { name: listing.function, address: listing.address, blocks: blocks.collect() }
    });
    serde_json::to_writer_pretty(&mut *out, &Document { functions: functions.collect() })?;
    writeln!(out)
}
